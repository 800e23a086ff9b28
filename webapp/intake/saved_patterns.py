"""Keeping a pattern under a name."""

from django.db import transaction
from django.utils.translation import gettext_noop

from webapp.accounts.models import User
from webapp.intake.models import Pattern
from webapp.trail.models import record


@transaction.atomic
def save_pattern(pattern: Pattern, by: User) -> None:
    pattern.save()
    record(by, gettext_noop("Saved a pattern"), pattern, template=pattern.template)


@transaction.atomic
def delete_pattern(pattern: Pattern, by: User) -> None:
    record(by, gettext_noop("Deleted a pattern"), pattern, template=pattern.template)
    pattern.delete()
