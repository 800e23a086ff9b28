"""Settings, all read from the environment. docs/administration.md lists the variables."""

import os
from datetime import time, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import dj_database_url
import django_stubs_ext
from django.utils.csp import CSP
from django.utils.translation import gettext_lazy
from tzlocal import get_localzone_name

django_stubs_ext.monkeypatch()

env = os.environ.get
BASE_DIR = Path(__file__).resolve().parent.parent
HOME = Path(env("WHEELTAPPER_HOME") or "~/.local/share/wheeltapper").expanduser()
PUBLIC_URL = (env("WHEELTAPPER_URL") or "http://127.0.0.1:8000").rstrip("/")
DEMO = env("WHEELTAPPER_DEMO") == "1"
REDIS_URL = env("REDIS_URL", "")
LEASE = timedelta(seconds=float(env("WHEELTAPPER_LEASE_SECONDS") or 15))
SHIFT_STARTS = sorted(
    time.fromisoformat(start.strip().zfill(5))
    for start in (env("WHEELTAPPER_SHIFTS") or "06:00,14:00,22:00").split(",")
)

DEBUG = False
SECRET_KEY = env("WHEELTAPPER_SECRET_KEY", "")
ALLOWED_HOSTS = [urlsplit(PUBLIC_URL).hostname, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
# Browsers share cookies between ports, and the demo may run beside a real depot.
SESSION_COOKIE_NAME = "wheeltapper_demo" if DEMO else "wheeltapper"
SESSION_COOKIE_AGE = 12 * 3600
if PUBLIC_URL.startswith("https:"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^health/"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
# No inline script or style, and nothing from another host.
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "img-src": [CSP.SELF, "data:", "blob:"],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
}

DEPOT_APPS = [
    "webapp.accounts",
    "webapp.captures",
    "webapp.defects",
    "webapp.demo",
    "webapp.fleet",
    "webapp.home",
    "webapp.inspections",
    "webapp.intake",
    "webapp.jobs",
    "webapp.layout",
    "webapp.lines",
    "webapp.maps",
    "webapp.notifications",
    "webapp.operations",
    "webapp.pictures",
    "webapp.rates",
    "webapp.reports",
    "webapp.scenarios",
    "webapp.search",
    "webapp.signoff",
    "webapp.teaching",
    "webapp.trail",
    "webapp.triage",
    "webapp.tuning",
]
INSTALLED_APPS = [
    *DEPOT_APPS,
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "webapp.layout.middleware.whole_page_sign_in",
    "webapp.refusals.RefusalMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "webapp.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "webapp.layout.navigation.navigation",
            ],
            "builtins": ["django.templatetags.i18n", "django.templatetags.static", "webapp.layout.tags"],
        },
    }
]
FORM_RENDERER = "webapp.layout.forms.Renderer"

DATABASES = {"default": dj_database_url.config(conn_max_age=600, conn_health_checks=True)}

STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "webapp.storage.DurableStorage", "OPTIONS": {"location": HOME / "files"}},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if bucket := env("WHEELTAPPER_S3_BUCKET"):
    STORAGES["default"] = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": {"bucket_name": bucket}}
STATIC_URL = "/static/"
STATICFILES_DIRS = [BASE_DIR / "webapp" / "static"]
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "accounts:sign_in"
LOGIN_REDIRECT_URL = "/"
# A depot's staff share terminals and one proxy, so locking an address alone would lock out the whole shift.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=10)
AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [BASE_DIR / "webapp" / "locale"]
FORMAT_MODULE_PATH = "webapp.layout.formats"
TIME_ZONE = env("WHEELTAPPER_TIME_ZONE") or get_localzone_name() or "UTC"

MAILERS: dict[str, dict[str, Any]] = {}
SILENCED_SYSTEM_CHECKS = ["mail.W001"]  # a depot may have no mail server, and is told so where it would need one
if (mail := urlsplit(env("WHEELTAPPER_EMAIL_URL", ""))).hostname:
    MAILERS["default"] = {
        "OPTIONS": {
            "host": mail.hostname,
            "port": mail.port,
            "use_ssl": mail.scheme == "smtps",
            "use_tls": mail.scheme == "smtp+starttls",
            "username": unquote(mail.username or ""),
            "password": unquote(mail.password or ""),
            "timeout": 10,
        }
    }
DEFAULT_FROM_EMAIL = env("WHEELTAPPER_EMAIL_FROM") or f"wheeltapper@{urlsplit(PUBLIC_URL).hostname}"

FILTERS_EMPTY_CHOICE_LABEL = gettext_lazy("All")
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "webapp.accounts.tokens.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["webapp.accounts.access.HasRole"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "webapp.layout.paging.NewestFirst",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "webapp.refusals.api_exception_handler",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Wheeltapper",
    "VERSION": "1",
    "DESCRIPTION": "Send `Authorization: Bearer TOKEN`, with a token from [your account](/account/).",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {
        "AlarmStateEnum": "webapp.triage.models.AlarmState",
        "BatchKindEnum": "webapp.captures.models.Batch.Kind",
        "BatchStateEnum": "webapp.captures.models.Batch.State",
        "CaptureReasonEnum": "webapp.captures.reasons.Reason",
        "CoverageStateEnum": "webapp.signoff.states.State",
        "DefectStateEnum": "webapp.defects.models.Defect.State",
        "HarmlessEnum": "webapp.triage.models.Harmless",
        "SectionKindEnum": "webapp.lines.models.Section.Kind",
        "SeverityEnum": "webapp.defects.models.Severity",
        "VerdictDecisionEnum": "webapp.triage.models.Decision",
    },
    "SERVE_PERMISSIONS": ["webapp.accounts.access.HasRole"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"validatorUrl": None},
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
}
