"""Each app lists its pages in `urls` and its API routes in `api`."""

from importlib.util import find_spec

from django.conf import settings
from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView


def _routes(module: str) -> list[URLResolver]:
    names = (f"{app}.{module}" for app in settings.DEPOT_APPS)
    return [path("", include(name)) for name in names if find_spec(name)]


api: list[URLPattern | URLResolver] = [
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", SpectacularSwaggerSplitView.as_view(url_name="api:schema"), name="docs"),
    *_routes("api"),
]
urlpatterns = [path("api/v1/", include((api, "api"))), *_routes("urls")]
