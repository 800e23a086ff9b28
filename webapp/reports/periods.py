"""The summary of a period."""

from collections.abc import Callable
from typing import Any

from django.urls import reverse
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from webapp.captures.models import Batch
from webapp.defects.models import Defect
from webapp.rates import wording
from webapp.rates.counting import WHILE_YOU_WAIT, catch_up, uncounted
from webapp.rates.intervals import Rate
from webapp.rates.periods import Period
from webapp.rates.summaries import Scope, Summary, by_scenario
from webapp.reports import tables
from webapp.reports.document import Column, Marked, Report, Table
from webapp.scenarios.models import Scenario, Threshold
from webapp.triage.models import Alarm
from webapp.tuning.changes import in_words

type Row = tuple[Scope, Summary]


def period_report(period: Period) -> Report:
    catch_up(WHILE_YOU_WAIT)
    start, end = period.bounds
    found = by_scenario(period)
    rows = [(Scope(scenario, period), found[scenario.pk]) for scenario in Scenario.objects.filter(pk__in=list(found))]
    batches = Batch.objects.filter(taken_at__gte=start, taken_at__lt=end).exclude(kind=Batch.Kind.TEACHING)
    defects = Defect.objects.filter(opened_at__gte=start, opened_at__lt=end).exclude(state=Defect.State.WITHDRAWN)

    def total(name: str, tone: str = "") -> Marked:
        count = sum(getattr(summary, name) for summary in found.values())
        return Marked(count, tone if count else "")

    facts: list[tuple[str, Any]] = [
        (_("Batches"), batches.count()),
        (_("Captures"), total("captures")),
        (_("Not inspected"), total("not_inspected", "unknown")),
        (_("Never arrived"), total("missing", "unknown")),
        (_("Alarms"), total("alarms")),
        (_("Open alarms"), total("unsettled", "alarm")),
        (_("Defects opened"), defects.count()),
        (_("Known misses"), total("known_misses", "fault")),
    ]
    if behind := uncounted().filter(pk__in=batches).count():
        facts.append((_("Batches not counted yet"), Marked(behind, "unknown")))
    return Report(
        title=_("Period summary"),
        subtitle=f"{date_format(period.first)} – {date_format(period.last)}",
        file_name=f"summary-{period.first}-{period.last}",
        note=_("The miss rate comes from random audits of captures that did not alarm; without them it is unknown."),
        facts=facts,
        tables=[
            _rates(rows),
            _work(rows),
            _changes(period),
            tables.defect_table(defects, _("Defects opened"), _("No defect was opened.")),
            tables.batch_table(batches, _("Batches"), _("No batch came in.")),
            tables.alarm_table(Alarm.objects.filter(batch__in=batches), _("All alarms"), printed=False),
        ],
        main_table="rates",
        find_photos=lambda: tables.photos(defects, Alarm.objects.none()),
    )


def _scenario(row: Row) -> Marked:
    return Marked(str(row[0].scenario), url=f"{reverse('rates:rates_of', args=[row[0].scenario.pk])}?{row[0].query}")


def _rate_columns(title: str, rate_of: Callable[[Summary], Rate]) -> list[Column]:
    """In words for people, and as numbers for spreadsheets."""

    def in_words(row: Row) -> Marked:
        rate = rate_of(row[1])
        lines = filter(None, [wording.headline(rate), wording.interval(rate), wording.counts(rate)])
        return Marked("\n".join(lines)) if rate.known else Marked(_("Unknown"), "unknown")

    def number(name: str, field: str) -> Column:
        def read(row: Row) -> Any:
            return getattr(rate, field) if (rate := rate_of(row[1])).known else None

        return Column(f"{title}: {name}", read, printed=False)

    parts = {"value": _("estimate"), "low": _("low"), "high": _("high"), "count": _("seen"), "of": _("seen, of")}
    return [Column(title, in_words, wide=True), *(number(name, field) for field, name in parts.items())]


def _rates(rows: list[Row]) -> Table:
    columns = [
        Column(_("Scenario"), _scenario),
        *_rate_columns(_("Miss rate"), lambda summary: summary.estimate.miss),
        *_rate_columns(_("False-alarm rate"), lambda summary: summary.estimate.false_alarm),
        Column(_("Known misses"), lambda row: row[1].known_misses),
        Column(_("Audits"), lambda row: row[1].audits_answered),
    ]
    return Table("rates", _("Rates"), columns, rows, _("Nothing was inspected."))


def _work(rows: list[Row]) -> Table:
    def load(row: Row) -> str:
        if row[0].scenario.on_track:
            return _("%(count)s a km") % {"count": wording.amount(row[1].alarms_per_kilometre)}
        return _("%(count)s a train") % {"count": wording.amount(row[1].alarms_per_batch)}

    columns = [
        Column(_("Scenario"), _scenario),
        *_rate_columns(_("Coverage"), lambda summary: summary.coverage),
        Column(_("Kilometres inspected"), lambda row: row[1].kilometres, printed=False),
        Column(_("Kilometres that never arrived"), lambda row: row[1].missing_kilometres, printed=False),
        Column(_("Alarms"), load),
        *_rate_columns(_("Alarms dismissed"), lambda summary: summary.dismissed_share),
        Column(_("Time to verdict"), lambda row: wording.duration(row[1].median_wait)),
    ]
    return Table("work", _("Coverage and workload"), columns, rows)


def _changes(period: Period) -> Table:
    columns = [
        Column(_("When"), lambda setting: setting.set_at),
        Column(_("Model"), lambda setting: str(setting.model)),
        Column(_("Threshold"), lambda setting: in_words(setting.rule)),
        Column(_("Who"), lambda setting: str(setting.set_by)),
        Column(_("Reason"), lambda setting: setting.reason, wide=True),
    ]
    settings = Threshold.objects.filter(set_at__range=period.bounds, set_by__isnull=False).order_by("pk")
    return Table("thresholds", _("Threshold changes"), columns, settings.select_related("model__scenario", "set_by"))
