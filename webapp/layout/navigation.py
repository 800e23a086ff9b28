"""The side menu."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from webapp.accounts.models import Role, User


@dataclass(frozen=True)
class Link:
    route: str
    title: StrOrPromise
    icon: str
    covers: tuple[str, ...]  # it is shown as current on routes that start with one of these
    role: Role = Role.VIEWER


MENU = [
    (
        _("Shift"),
        [
            Link("home:home", _("Home"), "home", ("home:",)),
            Link("triage:queue", _("Triage"), "bell-ringing", ("triage:",)),
            Link("captures:batches", _("Batches"), "stack-2", ("captures:", "signoff:", "intake:files", "intake:add")),
            Link("intake:upload", _("Upload"), "upload", ("intake:upload", "intake:pattern"), Role.INSPECTOR),
            Link("defects:defects", _("Defects"), "tool", ("defects:",)),
        ],
    ),
    (
        _("Maps"),
        [
            Link("fleet:trains", _("Fleet"), "train", ("fleet:", "maps:car", "maps:train", "maps:pass")),
            Link("lines:lines", _("Lines"), "route", ("lines:", "maps:line")),
        ],
    ),
    (
        _("Quality"),
        [
            Link("rates:rates", _("Rates"), "chart-dots", ("rates:rate",)),
            Link("rates:audit", _("Audit"), "checklist", ("rates:audit",), Role.INSPECTOR),
            Link("scenarios:scenarios", _("Scenarios"), "adjustments", ("scenarios:", "teaching:", "tuning:")),
            Link("reports:reports", _("Reports"), "file-text", ("reports:",)),
        ],
    ),
    (
        _("Depot"),
        [
            Link("accounts:users", _("Users"), "users", ("accounts:user",), Role.SUPERVISOR),
            Link("notifications:channels", _("Notifications"), "mail", ("notifications:",), Role.SUPERVISOR),
            Link("operations:queue", _("Work queue"), "server", ("operations:",), Role.SUPERVISOR),
            Link("trail:trail", _("Audit trail"), "history", ("trail:",), Role.SUPERVISOR),
        ],
    ),
]


def navigation(request: HttpRequest) -> dict[str, Any]:
    user = getattr(request, "user", None)
    route = request.resolver_match.view_name if request.resolver_match else ""
    groups = [
        (title, [(link, route.startswith(link.covers)) for link in links if user.has_role(link.role)])
        for title, links in MENU
        if isinstance(user, User)
    ]
    return {"menu": [group for group in groups if group[1]], "demo": settings.DEMO}
