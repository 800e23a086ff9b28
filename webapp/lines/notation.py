"""Chainage as people write it. A chainage is the metres that the posts show, whatever the line's breaks."""

import re
import unicodedata

from django.utils.translation import gettext as _

from inspection.errors import InputError

CHAIN = 20.1168
MILE = 80 * CHAIN
FARTHEST = 1e8  # metres
_METRES = {"km": 1000, "m": 1, "miles": MILE, "chains": CHAIN, "yards": 0.9144}
_WORDS = {
    "km": r"km|kms|kilomet(?:re|er)s?|公里|千米",
    "miles": r"mi|miles?|英里",
    "chains": r"c|ch|chs|chains?",
    "yards": r"y|yds?|yards?",
    "m": r"m|met(?:re|er)s?|米",
}
_PREFIX = r"(?:[a-z]{0,3}k|km|ch)\.? ?"  # K, the design prefixes DK, ZDK and YDK, PK, km and Ch
_DECIMAL = r"[0-9]{1,6}(?:[.,][0-9]+)?"
_POST = re.compile(rf"(?:{_PREFIX})?([0-9]{{1,5}}) ?(?:km)? ?\+ ?({_DECIMAL}) ?m?")
_MILES_AND = re.compile(
    rf"([0-9]{{1,5}}) ?(?:{_WORDS['miles']}|m)\.?,? ?({_DECIMAL}) ?(?:({_WORDS['chains']})|{_WORDS['yards']})\.?"
)
_AMOUNT = re.compile(r"(km?\.? ?)?([0-9](?:[0-9.,' ]{0,30}[0-9])?) ?([^\W\d]*)")
_POINT_DECIMAL = re.compile(r"([0-9]+|[1-9][0-9]{0,2}(?:[,' ][0-9]{3})+)(?:\.([0-9]+))?")
_COMMA_DECIMAL = re.compile(r"([0-9]+|[1-9][0-9]{0,2}(?:[.' ][0-9]{3})+),([0-9]+)")


def readings(text: str, *, in_miles: bool) -> set[float]:
    """Every chainage that the text can mean. Raises InputError."""
    plain = _plain(text)
    if found := _POST.fullmatch(plain):
        return {int(found[1]) * 1000 + _part(text, found[2], 1, 1000)}
    if found := _MILES_AND.fullmatch(plain):
        return {int(found[1]) * MILE + _part(text, found[2], _METRES["chains" if found[3] else "yards"], MILE)}
    if (found := _AMOUNT.fullmatch(plain)) and (numbers := _numbers(found[2])):
        word = found[3] or (found[1] and "km")
        if not word:
            raise InputError(
                _("“%(text)s” has no unit. Write it like K12+300, 12.3 km or 12300 m, or name the unit in the column.")
                % {"text": text}
            )
        # Where posts are in miles, "12m" is as likely twelve miles.
        words = {word, "miles"} if word == "m" and in_miles else {word}
        units = [unit for unit, names in _WORDS.items() if any(re.fullmatch(names, each) for each in words)]
        if units and not (found[1] and units != ["km"]):
            return {number * _METRES[unit] for number in numbers for unit in units}
    raise InputError(
        _("“%(text)s” is not a place. Write it like K12+300, 12.3 km, 12300 m or 7 mi 51 ch.") % {"text": text[:60]}
    )


def rounded(chainage: float, *, in_miles: bool) -> float:
    """To what `written` shows."""
    step = CHAIN / 100 if in_miles else 0.1
    return round(chainage / step) * step


def written(chainage: float, *, in_miles: bool) -> str:
    sign = "−" if rounded(chainage, in_miles=in_miles) < 0 else ""
    if in_miles:
        miles, hundredths = divmod(round(abs(chainage) / (CHAIN / 100)), 8000)
        return f"{sign}{miles} mi {hundredths / 100:g} ch"
    kilometres, tenths = divmod(round(abs(chainage) / 0.1), 10_000)
    return f"{sign}K{kilometres}+{tenths / 10:05.1f}".removesuffix(".0")


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def _part(text: str, amount: str, metres_each: float, whole: float) -> float:
    metres = float(amount.replace(",", ".")) * metres_each
    if round(metres, 6) >= round(whole, 6):
        raise InputError(
            _("In “%(text)s” the second part reaches past the next post. Count from the nearest post before it.")
            % {"text": text}
        )
    return metres


def _numbers(text: str) -> set[float]:
    """Two for "12,345", whose comma may mark decimals or thousands."""
    matches = (pattern.fullmatch(text) for pattern in (_POINT_DECIMAL, _COMMA_DECIMAL))
    return {float(re.sub(r"\D", "", found[1]) + "." + (found[2] or "0")) for found in matches if found}
