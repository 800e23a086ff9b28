"""What a shift did, and what it leaves to the next."""

from datetime import datetime

from django.db.models import Count, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from webapp.accounts.models import User
from webapp.captures.models import Batch, Capture, Status
from webapp.defects.models import Defect, Severity
from webapp.home.shifts import shift_at
from webapp.reports import tables
from webapp.reports.document import Column, Marked, Report, Table, shown
from webapp.triage.models import Alarm, Decision, Verdict


def handover_report(at: datetime) -> Report:
    start, end = shift_at(at)
    work = Batch.objects.exclude(kind=Batch.Kind.TEACHING)
    during, unreleased = Q(taken_at__gte=start, taken_at__lt=end), ~Q(state=Batch.State.RELEASED) & Q(taken_at__lt=end)
    batches = work.filter(during | unreleased)
    alarms = Alarm.objects.unsettled().filter(raised_at__lt=end)
    pressing = Q(severity=Severity.STOP) | Q(pk__in=Defect.objects.overdue()) | Q(opened_at__gte=start)
    defects = Defect.objects.open().filter(pressing, opened_at__lt=end)
    unseen = Capture.objects.filter(batch__in=batches).exclude(status=Status.INSPECTED)

    def counted(count: int, tone: str) -> Marked:
        return Marked(count, tone if count else "")

    return Report(
        title=_("Shift handover"),
        subtitle=f"{shown(start)} – {shown(end)}",
        file_name=f"handover-{timezone.localtime(start):%Y-%m-%d-%H%M}",
        note=_("What is open is as it stands now, of all that had come in by the end of this shift."),
        facts=[
            (_("Batches this shift"), work.filter(during).count()),
            (_("Not released"), counted(work.filter(unreleased).count(), "alarm")),
            (_("Open alarms"), counted(alarms.count(), "alarm")),
            (_("Critical alarms"), counted(alarms.critical().count(), "fault")),
            (_("Overdue alarms"), counted(alarms.overdue().count(), "fault")),
            (_("Open stop defects"), counted(defects.filter(severity=Severity.STOP).count(), "fault")),
            (_("Overdue defects"), counted(defects.overdue().count(), "fault")),
            (_("Captures not inspected"), counted(unseen.count(), "unknown")),
        ],
        tables=[
            tables.batch_table(batches, _("Batches of this shift, or not yet released"), _("No batch came in.")),
            tables.alarm_table(alarms, _("Open alarms"), _("No alarm is open.")),
            tables.defect_table(defects, _("Open defects: stop, overdue or new this shift"), _("There is none.")),
            tables.capture_table("not-inspected", unseen, _("Captures not inspected"), printed=True),
            _work_done(start, end),
        ],
        main_table="alarms",
        find_photos=lambda: tables.photos(defects, alarms),
    )


def _work_done(start: datetime, end: datetime) -> Table:
    verdicts = Verdict.objects.standing().filter(at__gte=start, at__lt=end).exclude(source=Verdict.Source.TEACHING)
    counts = {(by, decision): n for by, decision, n in verdicts.values_list("by", "decision").annotate(Count("pk"))}

    def column(decision: Decision) -> Column:
        return Column(str(decision.label), lambda user: counts.get((user.pk, decision), 0))

    columns = [Column(_("Who"), str, wide=True), *(column(each) for each in Decision if each != Decision.UNDONE)]
    people = User.objects.filter(pk__in={by for by, _decision in counts}).order_by("username")
    return Table("verdicts", _("Verdicts this shift"), columns, people)
