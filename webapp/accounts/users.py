"""Adding people and changing what they may do. Nobody is ever deleted, since verdicts name them."""

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from webapp.accounts.models import Role, User
from webapp.accounts.passwords import reset_password
from webapp.refusals import Refused
from webapp.trail.models import record


@transaction.atomic
def save_user(user: User, by: User) -> None:
    supervisors = User.objects.filter(role=Role.SUPERVISOR, is_active=True)
    list(supervisors.select_for_update(no_key=True).order_by("pk"))  # two supervisors may be demoting each other
    if user.pk is None:
        user.set_unusable_password()
    user.save()
    if not supervisors.exists():
        raise Refused(_("The depot needs at least one active supervisor."))
    record(by, gettext_noop("Saved a user"), user, role=user.role, active=user.is_active)


def issue_password(user: User, by: User) -> str:
    record(by, gettext_noop("Issued a password"), user)
    return reset_password(user.username)
