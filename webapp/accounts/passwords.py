"""Generated passwords: there is never a fixed one."""

from axes.utils import reset as lift_lockout
from django.utils.crypto import get_random_string
from django.utils.translation import gettext as _

from webapp.accounts.models import Role, User
from webapp.refusals import Refused

_UNMISTAKABLE = "abcdefghjkmnpqrstuvwxyz23456789"


def reset_password(name: str) -> str:
    """Sets and returns a new password, which also signs the user out everywhere."""
    user = User.objects.filter(username=name).first()
    if user is None:
        raise Refused(_("There is no user named %(name)s.") % {"name": name})
    password = "-".join(get_random_string(4, _UNMISTAKABLE) for _group in range(4))
    user.set_password(password)
    user.save(update_fields=["password"])
    lift_lockout(username=name)
    return password


def first_account() -> tuple[str, str] | None:
    """The name and password of a new supervisor, if the depot has nobody yet."""
    if User.objects.exists():
        return None
    user = User.objects.create_user("supervisor", role=Role.SUPERVISOR)
    return user.username, reset_password(user.username)
