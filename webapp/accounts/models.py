from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils.translation import gettext_lazy as _


class Role(models.TextChoices):
    """In rising order: each role may do all that the ones before it may."""

    VIEWER = "viewer", _("Viewer")
    INSPECTOR = "inspector", _("Inspector")
    SUPERVISOR = "supervisor", _("Supervisor")


class User(AbstractUser):
    role = models.CharField(_("role"), max_length=16, choices=Role, default=Role.VIEWER)

    def __str__(self) -> str:
        return self.get_full_name() or self.username

    def has_role(self, role: Role) -> bool:
        return Role.values.index(self.role) >= Role.values.index(role)

    @property
    def inspects(self) -> bool:
        return self.has_role(Role.INSPECTOR)

    @property
    def supervises(self) -> bool:
        return self.has_role(Role.SUPERVISOR)


def inspectors() -> models.QuerySet[User]:
    """Those who can be given a batch or an alarm: active inspectors and supervisors."""
    return User.objects.filter(is_active=True).exclude(role=Role.VIEWER).order_by("username")


class Token(models.Model):
    """An API token. Only its hash is kept."""

    class Scope(models.TextChoices):
        FULL = "full", _("Everything my role allows")
        UPLOAD = "upload", _("Upload only, for a camera host")

    user = models.ForeignKey(User, models.PROTECT, related_name="tokens")
    name = models.CharField(_("name"), max_length=100)
    scope = models.CharField(_("scope"), max_length=8, choices=Scope, default=Scope.UPLOAD)
    sha256 = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name
