"""What is waiting, running and failed, and trying the failed again."""

from datetime import datetime
from typing import TypedDict

from django.db import transaction
from django.db.models import BigIntegerField, Count, Exists, Min, OuterRef, Q, QuerySet
from django.db.models.expressions import Func
from django.db.models.functions import Now
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from webapp.accounts.models import User
from webapp.captures.models import Capture
from webapp.inspections.scheduling import inspect_again
from webapp.jobs.models import Job, Queue
from webapp.jobs.wakeups import wake_on_commit
from webapp.refusals import Refused
from webapp.teaching.models import Comparison, Run
from webapp.trail.models import record


class Depth(TypedDict):
    waiting: int
    running: int
    oldest: datetime | None


def unfinished() -> QuerySet[Job]:
    return Job.objects.filter(state__in=Job.UNFINISHED)


def depth(queue: str) -> Depth:
    waiting = Q(state=Job.State.WAITING)
    counts = unfinished().filter(queue=queue)
    found = counts.aggregate(
        waiting=Count("pk", filter=waiting),
        running=Count("pk", filter=~waiting),
        oldest=Min("created_at", filter=waiting),
    )
    return Depth(waiting=found["waiting"], running=found["running"], oldest=found["oldest"])


def failed() -> QuerySet[Job]:
    """Those still worth another try: not if the capture was inspected, or the scenario taught, again since."""
    # A chunk is split before it is given up, so a failed job has one inspection.
    only = Func("inspections", template="(%(expressions)s)[1]", output_field=BigIntegerField())
    current = Capture.objects.filter(inspection=OuterRef("only"))
    retaught = Run.objects.filter(scenario=OuterRef("run__scenario"), job__gt=OuterRef("pk"))
    compared = Comparison.objects.filter(candidate=OuterRef("comparison__candidate"), job__gt=OuterRef("pk"))
    teaching = Q(queue=Queue.TEACH) & ~Exists(retaught) & ~Exists(compared)
    return Job.objects.filter(state=Job.State.FAILED).alias(only=only).filter(teaching | Exists(current))


@transaction.atomic
def retry(jobs: QuerySet[Job], by: User) -> int:
    chosen = list(failed().filter(pk__in=jobs.values("pk")).order_by("pk").select_for_update(of=["self"]))
    if not chosen:
        raise Refused(_("Nothing to try again: it has not failed, or someone has already done so."))
    inspect_again(Capture.objects.filter(inspection__in=[pk for job in chosen for pk in job.inspections]))
    if teaching := [job.pk for job in chosen if job.queue == Queue.TEACH]:
        fresh = {"attempts": 0, "error": "", "finished_at": None, "not_before": Now()}
        Job.objects.filter(pk__in=teaching).update(state=Job.State.WAITING, **fresh)
        wake_on_commit(Queue.TEACH, len(teaching))
    record(by, gettext_noop("Tried failed work again"), chosen[0], jobs=len(chosen))
    return len(chosen)
