"""Issuing, checking and revoking API tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed

from webapp.accounts.models import Token, User
from webapp.trail.models import record


def _hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def issue_token(user: User, name: str, scope: str) -> tuple[Token, str]:
    """The token and its secret, which cannot be shown again."""
    secret = f"wt_{secrets.token_urlsafe(32)}"
    token = Token.objects.create(user=user, name=name, scope=scope, sha256=_hashed(secret))
    record(user, gettext_noop("Issued a token"), token, scope=scope)
    return token, secret


def revoke_token(token: Token, by: User) -> None:
    if Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        record(by, gettext_noop("Revoked a token"), token)


class TokenAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        live = Token.objects.filter(revoked_at=None, user__is_active=True).select_related("user")
        token = live.filter(sha256=_hashed(key)).first()
        if token is None:
            raise AuthenticationFailed(_("This token is unknown or has been revoked."))
        now = timezone.now()
        if token.used_at is None or now - token.used_at > timedelta(minutes=1):
            Token.objects.filter(pk=token.pk).update(used_at=now)
        return token.user, token


def tokens_managed_by(user: User) -> QuerySet[Token]:
    """The live tokens that this user may see and revoke: a supervisor has everyone's."""
    live = Token.objects.filter(revoked_at=None).select_related("user").order_by("-pk")
    return live if user.supervises else live.filter(user=user)


class TokenScheme(OpenApiAuthenticationExtension):
    target_class = TokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
