"""The tables that several reports have."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import batched
from typing import Any

from django.db.models import Case, Count, F, Prefetch, QuerySet, When
from django.utils.translation import gettext as _

from webapp.captures.models import Batch, Capture, Status
from webapp.defects.models import Defect, DefectQuerySet, Severity
from webapp.maps.places import place, with_places
from webapp.reports.document import PHOTOS_SHOWN, Column, Marked, Photo, Table
from webapp.scenarios.labels import label_name
from webapp.signoff.coverage import Coverage, coverages
from webapp.signoff.fates import IGNORED, WAITING, fate_name
from webapp.signoff.states import State
from webapp.triage.models import UNSETTLED, Alarm, AlarmQuerySet, AlarmState, Verdict


def _name(thing: Alarm | Defect) -> Marked:
    letter = "A" if isinstance(thing, Alarm) else "D"
    return Marked(f"{letter}{thing.pk}", url=thing.get_absolute_url())


def _state(thing: Alarm | Defect) -> Marked:
    text = thing.get_state_display()
    return Marked(_("%(state)s, overdue") % {"state": text} if thing.overdue else text, thing.tone)


def _severity(thing: Alarm | Defect) -> Marked:
    words = thing.severity_in_words if isinstance(thing, Alarm) else thing.get_severity_display()
    return Marked(words, "fault" if thing.severity == Severity.STOP else "")


def _verdict(alarm: Any, field: str) -> Any:
    verdict = alarm.standing[0] if alarm.standing else None
    if verdict and field == "by":
        return _("%(who)s (simulated)") % {"who": verdict.by} if verdict.simulated else str(verdict.by)
    if verdict and field == "why":
        return " · ".join(filter(None, [verdict.get_reason_display(), verdict.note]))
    return verdict and verdict.at


def alarm_table(alarms: AlarmQuerySet, title: str, empty: str = "", *, printed: bool = True) -> Table:
    standing = Prefetch("verdicts", Verdict.objects.standing().select_related("by"), to_attr="standing")
    rows = with_places(alarms.distinct_events(), "capture").select_related("batch", "threshold__model")
    columns = [
        Column(_("Alarm"), _name),
        Column(_("Batch"), lambda alarm: alarm.batch.name, printed=False),
        Column(_("Place"), place, wide=True),
        Column(_("Scenario"), lambda alarm: str(alarm.scenario), printed=False),
        Column(_("Class"), lambda alarm: label_name(alarm.label)),
        Column(_("Severity"), _severity),
        Column(_("Score"), lambda alarm: alarm.score),
        Column(_("Threshold"), lambda alarm: alarm.threshold.rule.for_label(alarm.label), printed=False),
        Column(_("Model"), lambda alarm: f"v{alarm.threshold.model.number}", printed=False),
        Column(_("Raised"), lambda alarm: alarm.raised_at, printed=False),
        Column(_("State"), _state),
        Column(_("Judged by"), lambda alarm: _verdict(alarm, "by")),
        Column(_("Judged"), lambda alarm: _verdict(alarm, "at"), printed=False),
        Column(_("Reason"), lambda alarm: _verdict(alarm, "why"), printed=False),
        Column(_("File"), lambda alarm: alarm.capture.name, printed=False),
    ]
    rows = rows.defer("look", "threshold__model__card_data").prefetch_related(standing, "scenario")
    # What still needs a person comes first, then real faults, so that a cut-off table loses only dismissals.
    order = Case(When(state__in=UNSETTLED, then=0), When(state=AlarmState.DISMISSED, then=2), default=1)
    return Table(
        "alarms", title, columns, rows.order_by(order, "-severity", "-stops_once_confirmed", "pk"), empty, printed
    )


def defect_table(defects: DefectQuerySet, title: str, empty: str) -> Table:
    columns = [
        Column(_("Defect"), _name),
        Column(_("Place"), place, wide=True),
        Column(_("Class"), lambda defect: label_name(defect.label)),
        Column(_("Severity"), _severity),
        Column(_("State"), _state),
        Column(_("Opened"), lambda defect: defect.opened_at, printed=False),
        Column(_("Due"), lambda defect: defect.due_at),
        Column(_("Closed"), lambda defect: defect.closed_at, printed=False),
    ]
    return Table(
        "defects",
        title,
        columns,
        with_places(defects, "capture").select_related("scenario").order_by("-severity", "pk"),
        empty,
    )


def _capture_state(capture: Capture) -> Marked:
    if capture.status == Status.INSPECTED:
        return Marked(fate_name(IGNORED) if vars(capture)["zones"] else capture.get_status_display())
    return Marked(State.NOT_INSPECTED.label, "unknown")


def capture_table(key: str, captures: QuerySet[Capture], title: str, *, printed: bool) -> Table:
    def why(capture: Capture) -> str:
        return "" if capture.status == Status.INSPECTED else fate_name(capture.reason or WAITING)

    columns = [
        Column(_("File"), lambda capture: Marked(capture.name, url=capture.get_absolute_url()), wide=True),
        Column(_("Camera"), lambda capture: capture.camera and capture.camera.name, printed=False),
        Column(_("Place"), place, wide=True),
        Column(_("Taken"), lambda capture: capture.taken_at, printed=False),
        Column(_("State"), _capture_state),
        Column(_("Reason"), why),
        Column(_("Score"), lambda capture: capture.score, printed=False),
        Column(_("Model"), lambda capture: capture.version and f"v{capture.version}", printed=False),
        Column("SHA-256", lambda capture: capture.sha256, printed=False),
    ]
    known = {
        "zones": F("inspection__ignored"),
        "version": F("inspection__model__number"),
        "sha256": F("original__sha256"),
    }
    return Table(key, title, columns, with_places(captures).annotate(**known).order_by("pk"), printed=printed)


@dataclass(frozen=True)
class _BatchRow:
    batch: Batch
    coverage: Coverage
    alarms: int
    unsettled: int


def _covered(batches: Iterable[Batch]) -> Iterator[_BatchRow]:
    for chunk in batched(batches, 200, strict=False):
        covered, alarms = coverages(chunk), Alarm.objects.distinct_events().filter(batch__in=chunk)
        raised, unsettled = (
            dict(each.values_list("batch").annotate(Count("pk"))) for each in (alarms, alarms.unsettled())
        )
        yield from (_BatchRow(b, covered[b.pk], raised.get(b.pk, 0), unsettled.get(b.pk, 0)) for b in chunk)


def never_arrived(coverage: Coverage) -> int:
    """At least this many pictures. A listed file that did not come is usually a car's missing picture too."""
    return max(coverage.missing_pictures, coverage.awaited, len(coverage.silent_cameras))


def seen_state(coverage: Coverage) -> Marked:
    """Of the pictures alone, so it never says "clear"."""
    if coverage.seen == State.CLEAR:
        return Marked(_("All inspected"))
    return Marked(_("Not all inspected") if coverage.seen == State.NOT_INSPECTED else coverage.seen.label, "unknown")


def batch_table(batches: QuerySet[Batch], title: str, empty: str) -> Table:
    columns = [
        Column(_("Batch"), lambda row: Marked(row.batch.name, url=row.batch.get_absolute_url()), wide=True),
        Column(_("Train or track"), lambda row: str(row.batch.train or row.batch.track or ""), printed=False),
        Column(_("Time"), lambda row: row.batch.taken_at),
        Column(_("Sign-off"), lambda row: row.batch.get_state_display()),
        Column(_("Captures"), lambda row: row.coverage.arrived),
        Column(_("Coverage"), lambda row: seen_state(row.coverage)),
        Column(_("Not inspected"), lambda row: row.coverage.not_inspected, printed=False),
        Column(_("Never arrived"), lambda row: never_arrived(row.coverage), printed=False),
        Column(_("Alarms"), lambda row: row.alarms),
        Column(_("Open"), lambda row: Marked(row.unsettled, "alarm" if row.unsettled else "")),
    ]
    rows = batches.exclude(kind=Batch.Kind.TEACHING).select_related("train", "track__line").order_by("-taken_at", "pk")
    return Table("batches", title, columns, rows, empty, prepare=_covered)


def photos(defects: DefectQuerySet, alarms: AlarmQuerySet) -> Iterator[Photo]:
    """The worst first."""
    found: list[Any] = []
    for rows in (defects, alarms.select_related("finding", "batch")):
        placed = with_places(rows, "capture").select_related("capture__original", "scenario")
        found += placed.order_by("-severity", "pk")[:PHOTOS_SHOWN]
    for thing in sorted(found, key=lambda each: -each.severity):
        region = thing.finding if isinstance(thing, Alarm) else thing
        title = Marked(f"{_name(thing)} · {label_name(thing.label)}", url=thing.get_absolute_url())
        yield Photo(thing.capture, region.box, region.time, title, _state(thing), place(thing))
