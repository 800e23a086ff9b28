"""The threshold that meets a target, or what evidence is lacking for one."""

from dataclasses import dataclass, replace

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from webapp.rates.estimators import audits_needed, faults_needed
from webapp.rates.wording import amount, headline, percent
from webapp.tuning.previews import Preview
from webapp.tuning.replay import loads

FEWEST_BATCHES = 3
FLOOD = 0.2  # of captures; alarming on everything misses nothing, and is no advice


@dataclass(frozen=True)
class Advice:
    text: str
    value: float | None = None  # None: no threshold can be shown to meet the target
    more_audits: int | None = None
    more_faults: int | None = None


def _tidy_stops(preview: Preview) -> list[float]:
    """Highest first, with three figures, and none below the floor."""
    stops = {float(f"{value:.3g}") for value in preview.stops} | {preview.version.rule.value}
    return sorted((value for value in stops if value >= preview.stops[0]), reverse=True)


def for_miss_rate(preview: Preview, target: float) -> Advice:
    """The highest threshold whose whole interval is within the target. Classes that are set apart stay as they are."""
    dial = preview.dial
    bearable = max(FLOOD * preview.history.captures, 2 * dial.alarmed(preview.version.rule.value))
    curve = [(value, dial.estimate(value)) for value in _tidy_stops(preview) if dial.alarmed(value) <= bearable]
    words: dict[str, object] = {"target": percent(target)}
    for value, found in curve:
        if found.miss.known and found.miss.high <= target:
            text = _("At %(value).3g the miss rate is at most %(high)s, and the false-alarm rate is %(false)s.")
            words = {"value": value, "high": percent(found.miss.high), "false": headline(found.false_alarm).lower()}
            return Advice(text % words, value)

    at_floor = curve[-1][1]
    if at_floor.miss.low > target:
        text = _("No workable threshold reaches %(target)s: the best misses at least %(low)s. Retrain the model.")
        return Advice(text % (words | {"low": percent(at_floor.miss.low)}))
    options = [(audits, -value) for value, found in curve if (audits := audits_needed(found, target))]
    if options:
        # The lowest threshold needs the fewest audits but raises the most alarms, so a tenth more is accepted.
        more, negated = min((each for each in options if each[0] <= 1.1 * min(options)[0]), key=lambda each: each[1])
        text = ngettext(
            "The evidence is too thin. About %(count)s more audit would show that %(value).3g misses at most "
            "%(target)s, if it finds no more than those so far.",
            "The evidence is too thin. About %(count)s more audits would show that %(value).3g misses at most "
            "%(target)s, if they find no more than those so far.",
            more,
        )
        text %= words | {"count": f"{more:,}", "value": -negated}
        if any(design.told < design.answered for design in preview.history.designs.values()):
            text += " " + _("Settle the audits that were answered with “cannot tell” too: each counts as a miss.")
        return Advice(text, more_audits=more)

    have, needed = at_floor.miss.of, faults_needed(target)
    words |= {"needed": f"{needed:,}", "have": f"{have:,}", "audits": f"{at_floor.unverified:,}"}
    if have >= needed:
        text = _(
            "The evidence is too thin, and audits are unlikely to mend that: even at the lowest threshold the misses "
            "found so far come close to %(target)s or pass it. Retrain, or choose a looser target."
        )
        return Advice(text % words)
    text = _(
        "The evidence is too thin. Showing at most %(target)s takes at least %(needed)s faults with none missed, and "
        "%(have)s are known, so even auditing all %(audits)s unseen captures would not do. Wait for more, or choose a "
        "looser target."
    )
    return Advice(text % words, more_faults=needed - have)


def for_alarm_load(preview: Preview, target: float) -> Advice:
    """The lowest threshold that keeps to this many alarms a train, or a kilometre."""
    if (batches := len(preview.history.batches)) < FEWEST_BATCHES:
        text = _("The evidence is too thin. This model has inspected %(have)s batches, and it takes %(needed)s.")
        return Advice(text % {"have": batches, "needed": FEWEST_BATCHES})
    best = None
    # From the top, since events run together at a low threshold and would pass for few.
    for value in _tidy_stops(preview):
        (load,) = loads(preview.version, preview.history, replace(preview.rule, value=value))
        if load.each is None:
            return Advice(_("These runs have no kilometres to count alarms by. Give their captures a place."))
        if load.each > target:
            break
        best = value, load.each
    if best is None:
        return Advice(_("Even the highest threshold raises more alarms than that. Retrain, or choose a looser target."))
    value, each = best
    words = {"value": value, "each": amount(each), "miss": headline(preview.dial.estimate(value).miss).lower()}
    text = (
        _("At %(value).3g there were %(each)s alarms a kilometre, and the miss rate is %(miss)s.")
        if preview.version.scenario.on_track
        else _("At %(value).3g there were %(each)s alarms a train, and the miss rate is %(miss)s.")
    ) % words
    if lost := len(preview.dial.changed_faults(value, caught=True)):
        warning = ngettext(
            "It would have lost %(count)s confirmed fault.", "It would have lost %(count)s confirmed faults.", lost
        )
        text += " " + warning % {"count": lost}
    return Advice(text, value)
