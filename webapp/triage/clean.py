"""Which captures a person has passed as clean. Unalarmed is not clean."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from webapp.captures.models import Capture
from webapp.triage.models import Alarm, AlarmState, Decision, Verdict


def doubted() -> Q:
    """Captures with a fault, an unsettled alarm, a "cannot tell" or a dismissal that nobody looked at singly."""
    verdicts = Verdict.objects.standing().filter(capture=OuterRef("pk"))
    against = verdicts.filter(~Q(decision__in=[Decision.CLEAN, Decision.DISMISSED]) | Q(source=Verdict.Source.BULK))
    alarms = Alarm.objects.exclude(state__in=[AlarmState.DISMISSED, AlarmState.MERGED])
    return Q(Exists(against)) | Q(Exists(alarms.filter(members__finding__inspection__capture=OuterRef("pk"))))


def passed_clean(captures: QuerySet[Capture]) -> QuerySet[Capture]:
    """Only these are taught as normal or serve as references."""
    return captures.filter(Exists(Verdict.objects.standing().filter(capture=OuterRef("pk")))).exclude(doubted())
