"""Figures in words, the same on every page and in every report."""

from django.utils.translation import gettext as _

from webapp.rates.intervals import Rate


def percent(share: float) -> str:
    """Never rounded to 0% or 100%."""
    if 0 < share < 0.0001:
        return "<0.01%"
    if 0.999 < share < 1:
        return ">99.9%"
    places = 0 if share in (0, 1) or 0.1 <= share < 0.99 else 2 if share < 0.01 else 1
    return f"{share:.{places}%}"


def headline(rate: Rate) -> str:
    ends = {"low": percent(rate.low), "high": percent(rate.high)}
    if not rate.known:
        return _("Unknown")
    if rate.value is not None:
        return percent(rate.value)
    if rate.high == 1:
        return _("At least %(low)s") % ends if rate.low else _("Unknown")
    return _("%(low)s to %(high)s") % ends if rate.low else _("At most %(high)s") % ends


def interval(rate: Rate) -> str:
    if not rate.known:
        return ""
    return _("%(level)s interval %(low)s to %(high)s") % {
        "level": "95%",
        "low": percent(rate.low),
        "high": percent(rate.high),
    }


def counts(rate: Rate) -> str:
    seen = {"count": f"{rate.count:,}", "of": f"{rate.of:,}"}
    if rate.estimated_count is None and rate.estimated_of is not None:
        return _("%(count)s seen, of at most %(whole)s") % {
            "count": seen["count"],
            "whole": f"{rate.estimated_of:,.0f}",
        }
    if rate.value is None and rate.of:
        return _("%(count)s of the %(of)s seen") % seen
    if rate.estimated_count is None or round(rate.estimated_of or 0) == rate.of:
        return _("%(count)s of %(of)s") % seen
    return _("about %(part)s of %(whole)s (%(count)s of %(of)s seen)") % {
        "part": f"{rate.estimated_count:,.0f}",
        "whole": f"{rate.estimated_of:,.0f}",
        **seen,
    }


def amount(number: float | None) -> str:
    return (
        "–" if number is None else f"{number:,.0f}" if number >= 100 or not number else f"{number:.{3 - (number < 1)}g}"
    )


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    if seconds < 90:
        return _("%(number).0f s") % {"number": seconds}
    if seconds < 5400:
        return _("%(number).0f min") % {"number": seconds / 60}
    return _("%(number).1f h") % {"number": seconds / 3600}
