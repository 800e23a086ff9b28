"""Finds what someone typed into the one search box."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlencode

from django.db import models
from django.db.models.functions import Length
from django.utils.formats import date_format
from django.utils.timezone import localtime
from django.utils.translation import gettext_lazy as _

from inspection.errors import InputError
from webapp.captures.models import Batch
from webapp.defects.models import Defect
from webapp.fleet.models import Car, Train
from webapp.fleet.numbers import number_key
from webapp.lines.chainage import label, possible_places
from webapp.lines.models import Line, Section
from webapp.maps.places import window_around
from webapp.scenarios.labels import label_name
from webapp.triage.models import Alarm

LONGEST_QUERY = 200
OF_A_KIND = 10


class Kind(models.TextChoices):
    CAR = "car", _("Car")
    TRAIN = "train", _("Train")
    BATCH = "batch", _("Batch")
    PLACE = "place", _("Place")
    LINE = "line", _("Line")
    SECTION = "section", _("Section")
    ALARM = "alarm", _("Alarm")
    DEFECT = "defect", _("Defect")


@dataclass(frozen=True)
class Hit:
    kind: Kind
    id: int  # of a place: its line's
    title: str
    detail: str
    url: str
    exact: bool


def find(query: str) -> list[Hit]:
    """Exact matches first."""
    text = " ".join(query.replace("\0", "").split())[:LONGEST_QUERY]
    hits = [*_stock(number_key(text)), *_on_lines(text), *_batches(text), *_faults(text)] if text else []
    return sorted(hits, key=lambda hit: not hit.exact)


def _stock(key: str) -> Iterator[Hit]:
    if not key:
        return
    for car in Car.objects.filter(key__contains=key).select_related("train").order_by(Length("key"), "key")[:OF_A_KIND]:
        detail = " · ".join(str(word) for word in (car.type, car.train) if word)
        yield Hit(Kind.CAR, car.pk, car.number, detail, car.get_absolute_url(), car.key == key)
    for train in Train.objects.filter(key__contains=key).order_by(Length("key"), "key")[:OF_A_KIND]:
        yield Hit(Kind.TRAIN, train.pk, train.number, "", train.get_absolute_url(), train.key == key)


def _batches(text: str) -> Iterator[Hit]:
    for batch in Batch.objects.filter(name__icontains=text).order_by("-taken_at")[:OF_A_KIND]:
        detail = f"{date_format(localtime(batch.taken_at), 'DATETIME_FORMAT')} · {batch.get_state_display()}"
        yield Hit(Kind.BATCH, batch.pk, batch.name, detail, batch.get_absolute_url(), _same(batch.name, text))


def _on_lines(text: str) -> Iterator[Hit]:
    for line in Line.objects.prefetch_related("breaks"):
        if text.casefold() in line.name.casefold():
            yield Hit(Kind.LINE, line.pk, line.name, "", line.get_absolute_url(), _same(line.name, text))
        # The line's name may stand before or after the place.
        place = re.sub(re.escape(line.name), "", text, flags=re.IGNORECASE).strip(" ,·") or text
        try:
            places = possible_places(line, place)
        except InputError:
            continue
        for at in places:
            yield Hit(Kind.PLACE, line.pk, label(line, at), line.name, _window(line, at, at), exact=True)
    for section in Section.objects.filter(name__icontains=text).select_related("line")[:OF_A_KIND]:
        url = _window(section.line, section.start_m, section.end_m)
        yield Hit(Kind.SECTION, section.pk, section.name, section.line.name, url, _same(section.name, text))


def _faults(text: str) -> Iterator[Hit]:
    if found := re.fullmatch(r"([AD]) ?([0-9]{1,18})", text.upper()):
        kind, faults = (Kind.ALARM, Alarm.objects.all()) if found[1] == "A" else (Kind.DEFECT, Defect.objects.all())
        if fault := faults.filter(pk=found[2]).first():
            title = f"{found[1]}{fault.pk} {label_name(fault.label)}"
            yield Hit(kind, fault.pk, title, fault.get_state_display(), fault.get_absolute_url(), exact=True)


def _window(line: Line, start_m: float, end_m: float) -> str:
    return f"{line.get_absolute_url()}?{urlencode(window_around(start_m, end_m))}"


def _same(name: str, text: str) -> bool:
    return name.casefold() == text.casefold()
