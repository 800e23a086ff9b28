"""What in a batch's upload needs a person."""

from django.db.models import Count, Min, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from webapp.captures.models import Batch, Capture


def doubtful(batch: Batch) -> QuerySet[Capture]:
    return batch.captures.exclude(problem="")


def problems_of(batch: Batch, most: int = 5) -> list[str]:
    """In sentences, the commonest first. A file is missing only once the upload is complete."""
    problems = list(batch.sheets.exclude(problem="").values_list("problem", flat=True)[:most])
    groups = doubtful(batch).values_list("problem").annotate(count=Count("pk"), first=Min("name")).order_by("-count")
    for problem, count, first in groups[:most]:
        files = _("%(name)s and %(more)d more") % {"name": first, "more": count - 1} if count > 1 else first
        problems.append(f"{files}: {problem}")
    if batch.completed_at and (missing := batch.awaited.aggregate(count=Count("pk"), name=Min("name")))["count"]:
        text = ngettext("%(name)s never arrived.", "%(count)d files never arrived, such as %(name)s.", missing["count"])
        problems.append(text % missing)
    return problems
