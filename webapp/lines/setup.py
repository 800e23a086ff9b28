"""Setting up a line. Places come in as people write them."""

from django.db import transaction
from django.db.models import F, ProtectedError, Q
from django.db.models.functions import Greatest
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from inspection.errors import InputError
from webapp.accounts.models import User
from webapp.captures.models import Batch, Capture
from webapp.lines import notation
from webapp.lines.chainage import ROUNDING, chains, in_miles, parse_place
from webapp.lines.models import ChainageBreak, Line, Section, Track
from webapp.refusals import Refused
from webapp.trail.models import record


def end_posts(line: Line) -> dict[str, str]:
    """The `start` and `end` that `save_line` would leave as they are."""
    ends = {"start": line.start_m, "end": chains(line)[-1].end_chainage}
    return {name: notation.written(chainage, in_miles=in_miles(line)) for name, chainage in ends.items()}


@transaction.atomic
def save_line(line: Line, start: str, end: str, by: User) -> None:
    """A new line gets one track. `end` is counted on the posts after the last break."""
    new = line.pk is None
    breaks = [] if new else list(line.breaks.all())
    start_m = _chainage(line, start)
    end_m = _chainage(line, end) + (breaks[-1].at_m - breaks[-1].chainage if breaks else 0)
    if not start_m < end_m or any(not start_m < each.at_m < end_m for each in breaks):
        raise InputError(_("A line must start before it ends, with all its chainage breaks in between."))
    if not new:
        # Only an end that moves inwards can cut something off.
        low = start_m - ROUNDING if start_m > line.start_m + ROUNDING else None
        high = end_m + ROUNDING if end_m < line.end_m - ROUNDING else None
        if _used_outside(line, low, high) or line.sections.filter(_outside(low, high)).exists():
            raise Refused(_("Runs or sections lie on the part that would be cut off."))
    line.start_m, line.end_m = start_m, end_m
    line.save()
    if new:
        line.tracks.create(name=_("Main"))
    record(by, gettext_noop("Saved a line"), line, start=start, end=end)


def save_track(track: Track, by: User) -> None:
    if track.line.tracks.exclude(pk=track.pk).filter(name__iexact=track.name).exists():
        raise Refused(_("%(line)s already has a track of that name.") % {"line": track.line})
    track.save()
    record(by, gettext_noop("Saved a track"), track)


def save_section(section: Section, start: str, end: str, by: User) -> None:
    """With no `end` it is a point, such as a halt."""
    section.start_m, section.end_m = sorted(parse_place(section.line, text) for text in (start, end or start))
    section.save()
    record(by, gettext_noop("Saved a section"), section, line=section.line.name, start=start, end=end)


@transaction.atomic
def add_break(line: Line, back: str, ahead: str, by: User) -> ChainageBreak:
    """At the place that the posts so far call `back`, they start again from `ahead`."""
    at_m, chainage = parse_place(line, back), _chainage(line, ahead)
    chain = next((each for each in chains(line) if each.start_m < at_m < each.end_m), None)
    if chain is None:
        raise InputError(_("A break cannot lie at an end of the line or on another break."))
    longer = chain.chainage + at_m - chain.start_m - chainage
    if abs(longer) <= 2 * ROUNDING:
        raise InputError(_("The chainage is the same on both sides, so this is no break."))
    _stretch(line, at_m, longer, chain.end_m)
    record(by, gettext_noop("Added a chainage break"), line, back=back, ahead=ahead)
    return line.breaks.create(at_m=at_m, chainage=chainage)


def _remove_break(removed: ChainageBreak, by: User) -> None:
    line = removed.line
    back, ahead = [each for each in chains(line) if each.start_m <= removed.at_m][-2:]
    _stretch(line, removed.at_m, ahead.chainage - back.end_chainage, ahead.end_m)
    record(by, gettext_noop("Removed a chainage break"), line, at_m=removed.at_m)
    removed.delete()


@transaction.atomic
def remove(part: Line | Track | Section | ChainageBreak, by: User) -> None:
    if isinstance(part, ChainageBreak):
        _remove_break(part, by)
        return
    record(by, gettext_noop("Removed part of the network"), part)
    try:
        if isinstance(part, Line):
            part.tracks.all().delete()
        part.delete()
    except ProtectedError:
        raise Refused(_("%(name)s has runs, which are evidence, so it stays.") % {"name": part}) from None


def _stretch(line: Line, at_m: float, longer: float, next_edge: float) -> None:
    """Makes the line longer at a place, and moves all that lies beyond so that it keeps its chainage."""
    if _used_outside(line, None, at_m):
        raise Refused(
            _("Runs are recorded beyond this place, and their faults would move. Enter breaks before a line's runs.")
        )
    if next_edge + longer <= at_m:
        raise InputError(_("That would skip past the next break or the end of the line."))
    # One at a time, and in this order, so that no two breaks are ever at one place.
    for later in line.breaks.filter(at_m__gt=at_m).order_by("-at_m" if longer > 0 else "at_m"):
        line.breaks.filter(pk=later.pk).update(at_m=later.at_m + longer)
    for edge in ("end_m", "start_m") if longer > 0 else ("start_m", "end_m"):
        line.sections.filter(**{f"{edge}__gt": at_m}).update(**{edge: Greatest(F(edge) + longer, at_m)})
    line.end_m += longer
    line.save()


def _outside(low: float | None, high: float | None) -> Q:
    outside = Q(pk__in=[])
    for edge in ("start_m", "end_m"):
        for lookup, limit in (("lt", low), ("gt", high)):
            if limit is not None:
                outside |= Q(**{f"{edge}__{lookup}": limit})
    return outside


def _used_outside(line: Line, low: float | None, high: float | None) -> bool:
    runs = Batch.objects.filter(track__line=line)
    return any(rows.filter(_outside(low, high)).exists() for rows in (runs, Capture.objects.filter(batch__in=runs)))


def _chainage(line: Line, text: str) -> float:
    readings = notation.readings(text, in_miles=in_miles(line))
    if len(readings) > 1 or max(readings) > notation.FARTHEST:
        raise InputError(_("Write “%(text)s” like K12+300 or 7 mi 51 ch.") % {"text": text})
    return readings.pop()
