"""The report of a train pass or a track run."""

from typing import Any

from django.utils.translation import gettext as _

from webapp.captures.models import Batch, Status
from webapp.captures.runs import arcs_of, bad_stretches
from webapp.lines.chainage import label, stretch_label
from webapp.rates.wording import percent
from webapp.reports import tables
from webapp.reports.document import Column, Marked, Report, Table, shown
from webapp.scenarios.labels import label_name
from webapp.signoff.cars import CarCoverage
from webapp.signoff.coverage import Coverage, coverage_of
from webapp.signoff.obstacles import obstacles
from webapp.signoff.states import State
from webapp.triage.models import REAL, Alarm


def batch_report(batch: Batch) -> Report:
    coverage = coverage_of(batch)
    alarms = Alarm.objects.filter(batch=batch)
    # Its own faults that were since repaired belong to the record of this pass too.
    closed = alarms.filter(state__in=REAL, defect__closed_at__isnull=False)
    standing = [
        Column(_("What"), lambda obstacle: Marked(obstacle.kind.label, url=obstacle.url), wide=True),
        Column(_("How many"), lambda obstacle: Marked(obstacle.count, obstacle.tone)),
    ]
    signing = [
        Column(_("When"), lambda signoff: signoff.at),
        Column(_("Decision"), lambda signoff: signoff.get_decision_display()),
        Column(_("Who"), lambda signoff: str(signoff.by or "Wheeltapper")),
        Column(_("Reason"), lambda signoff: signoff.reason if signoff.by else _(signoff.reason), wide=True),
    ]
    unseen = batch.captures.exclude(status=Status.INSPECTED)
    return Report(
        title=_("Track run report") if batch.kind == Batch.Kind.RUN else _("Train pass report"),
        subtitle=f"{batch.name} · {shown(batch.taken_at)}",
        file_name=f"batch-{batch.pk}",
        state=Marked(coverage.state.label, coverage.state.tone),
        note=_("Defects and alarms are as they stand now, whether or not this batch saw them."),
        facts=[*_facts(batch, coverage), (_("Alarms"), alarms.distinct_events().count()), *_arcs(batch)],
        tables=[
            Table("outstanding", _("Outstanding"), standing, obstacles(coverage)),
            _cars(coverage),
            _stretches(coverage),
            _bad_stretches(batch),
            tables.defect_table(coverage.defects, _("Open defects"), _("No defect is open.")),
            tables.alarm_table(alarms, _("Alarms"), _("No alarm was raised.")),
            tables.capture_table("not-inspected", unseen, _("Captures not inspected"), printed=True),
            Table("sign-off", _("Sign-off"), signing, batch.signoffs.select_related("by"), _("Not signed off.")),
            tables.capture_table("captures", batch.captures.all(), _("All captures"), printed=False),
        ],
        main_table="alarms",
        find_photos=lambda: tables.photos(coverage.defects, alarms.unsettled() | closed),
    )


def _facts(batch: Batch, coverage: Coverage) -> list[tuple[str, Any]]:
    def unknown(count: int) -> Marked:
        return Marked(count, "unknown" if count else "")

    facts: list[tuple[str, Any]] = [(_("Train"), str(batch.train))] if batch.train else []
    if batch.track:
        facts.append((_("Track"), str(batch.track)))
        if coverage.extent:
            facts.append((_("Stretch"), stretch_label(batch.track.line, *coverage.extent)))
    facts += [
        (_("Sign-off"), batch.get_state_display()),
        (
            _("Coverage"),
            tables.seen_state(coverage) if batch.completed_at else Marked(_("Upload not complete"), "unknown"),
        ),
        (_("Captures"), coverage.arrived),
        (_("Not inspected"), unknown(coverage.not_inspected)),
    ]
    if batch.track:
        return [*facts, (_("Metres that never arrived"), unknown(round(coverage.missing_metres + 0.499)))]
    return [*facts, (_("Never arrived"), unknown(tables.never_arrived(coverage)))]


def _arcs(batch: Batch) -> list[tuple[str, Any]]:
    if not (arcs := arcs_of(batch)):
        return []
    share = _("Unknown") if arcs.rate is None else percent(arcs.rate)
    return [(_("Arcs"), arcs.count), (_("Longest arc, seconds"), arcs.longest), (_("Share of time arcing"), share)]


def _post(batch: Batch, metres: float) -> str:
    return label(batch.track.line, metres) if batch.track else ""


def _bad_stretches(batch: Batch) -> Table:
    columns = [
        Column(_("Class"), lambda stretch: label_name(stretch.label), wide=True),
        Column(_("From"), lambda stretch: _post(batch, stretch.start_m)),
        Column(_("To"), lambda stretch: _post(batch, stretch.end_m)),
        Column(_("Metres"), lambda stretch: round(stretch.length, 1)),
        Column(_("Fasteners"), lambda stretch: stretch.fasteners),
        Column(_("Square metres"), lambda stretch: stretch.area),
    ]
    return Table("bad-stretches", _("Bad covers and runs of bad fasteners"), columns, bad_stretches(batch))


def _cars(coverage: Coverage) -> Table:
    def gaps(car: CarCoverage) -> str:
        listed = "; ".join([*(f"{view.camera}: {', '.join(view.reasons)}" for view in car.gaps), *map(str, car.doubts)])
        return listed or ("" if car.seen == State.CLEAR else _("No picture"))

    columns = [
        Column(_("Position"), lambda car: car.seat.position),
        Column(_("Car"), lambda car: Marked(car.seat.car.number, url=car.seat.car.get_absolute_url())),
        Column(_("Leading"), lambda car: _("B end") if car.seat.reversed else _("A end")),
        Column(_("State"), lambda car: Marked(car.state.label, car.state.tone)),
        Column(_("Defects"), lambda car: car.defects),
        Column(_("Open alarms"), lambda car: car.alarms),
        Column(_("Not inspected"), gaps, wide=True),
    ]
    return Table("cars", _("Cars"), columns, coverage.cars)


def _stretches(coverage: Coverage) -> Table:
    columns = [
        Column(_("Camera"), lambda stretch: stretch.camera.name, wide=True),
        Column(_("From"), lambda stretch: _post(coverage.batch, stretch.start_m)),
        Column(_("To"), lambda stretch: _post(coverage.batch, stretch.end_m)),
        Column(_("Metres"), lambda stretch: round(stretch.end_m - stretch.start_m, 1)),
        Column(_("Coverage"), lambda stretch: Marked(stretch.reason, "" if stretch.seen == State.CLEAR else "unknown")),
    ]
    gaps_first = sorted(coverage.stretches, key=lambda stretch: stretch.seen == State.CLEAR)
    return Table("stretches", _("Stretches"), columns, gaps_first)
