from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from webapp.accounts.access import user_of
from webapp.accounts.models import Role, Token, User
from webapp.accounts.tokens import issue_token, revoke_token, tokens_managed_by
from webapp.accounts.users import issue_password, save_user
from webapp.saving import SavedByRule


class UserSerializer(serializers.ModelSerializer):
    class Meta:
        model = User
        fields = ["id", "username", "first_name", "last_name", "email", "role", "is_active", "last_login"]
        read_only_fields = ["last_login"]


class Users(SavedByRule, mixins.CreateModelMixin, mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet):
    queryset = User.objects.all()
    serializer_class = UserSerializer
    read_role = Role.SUPERVISOR

    def save(self, row: User, **rest: Any) -> None:
        save_user(row, user_of(self.request))

    @extend_schema(request=None, responses=inline_serializer("Password", {"password": serializers.CharField()}))
    @action(detail=True, methods=["post"])
    def password(self, request: Request, pk: str) -> Response:
        """Generates the user's password. It is shown only here."""
        return Response({"password": issue_password(self.get_object(), user_of(request))})


class TokenSerializer(serializers.ModelSerializer):
    secret = serializers.CharField(read_only=True, allow_null=True, help_text="Given only when the token is made.")

    class Meta:
        model = Token
        fields = ["id", "user", "name", "scope", "secret", "created_at", "used_at"]
        read_only_fields = ["user", "used_at"]


class Tokens(mixins.CreateModelMixin, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    queryset = Token.objects.none()
    serializer_class = TokenSerializer
    write_role = Role.VIEWER

    def get_queryset(self) -> QuerySet[Token]:
        return tokens_managed_by(user_of(self.request))

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        asked = serializer.validated_data
        token, secret = issue_token(user_of(self.request), asked["name"], asked.get("scope", Token.Scope.UPLOAD))
        vars(token)["secret"] = secret
        serializer.instance = token

    def perform_destroy(self, instance: Token) -> None:
        revoke_token(instance, user_of(self.request))


router = SimpleRouter()
router.register("users", Users)
router.register("tokens", Tokens)
urlpatterns = router.urls
