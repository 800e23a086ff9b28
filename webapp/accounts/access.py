"""Who may open a page or call an API route."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, cast

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from webapp.accounts.models import Role, Token, User

if TYPE_CHECKING:
    from rest_framework.views import APIView

type View = Callable[..., HttpResponseBase]


def user_of(request: HttpRequest | Request) -> User:
    """The signed-in user; no view runs without one."""
    return cast(User, request.user)


def needs(role: Role, *, to_change: Role | None = None) -> Callable[[View], View]:
    """Guards a page. `to_change` is a higher role for requests other than GET."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if not user_of(request).has_role(role if request.method in SAFE_METHODS else to_change or role):
                raise PermissionDenied
            return view(request, *args, **kwargs)

        vars(guarded).update(read_role=role, write_role=to_change or role)
        return guarded

    return decorate


class HasRole(BasePermission):
    """Guards an API view by its `read_role` and `write_role`. Camera tokens reach only views with `for_cameras`."""

    def has_permission(self, request: Request, view: APIView) -> bool:
        if not request.user.is_authenticated:
            return False
        upload_only = isinstance(request.auth, Token) and request.auth.scope == Token.Scope.UPLOAD
        if upload_only and not getattr(view, "for_cameras", False):
            return False
        if request.method in SAFE_METHODS:
            return request.user.has_role(getattr(view, "read_role", Role.VIEWER))
        return request.user.has_role(getattr(view, "write_role", Role.SUPERVISOR))
