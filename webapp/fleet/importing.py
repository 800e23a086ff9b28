"""Reads a fleet list: a table with a row for each car."""

import re
from collections import Counter
from dataclasses import asdict, dataclass

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from inspection.errors import InputError
from webapp.accounts.models import User
from webapp.fleet.changes import LONGEST_TRAIN
from webapp.fleet.models import Car, Train
from webapp.fleet.numbers import LONGEST, car_number, number_key, tidy, train_number
from webapp.intake.tables import Row, plain, read_table
from webapp.trail.models import record

PROBLEMS_SHOWN = 8
COLUMNS = {
    "car": (
        "car number", "car no", "number", "vehicle", "vehicle number", "vehicle no", "wagon", "wagon number",
        "wagon no", "coach", "uic", "uic number", "evn", "车号", "车辆", "车辆号", "车辆编号", "车厢号",
    ),
    "type": ("car type", "vehicle type", "wagon type", "class", "车型", "车种", "类型"),
    "train": (
        "train number", "train no", "unit", "unit number", "set", "trainset",
        "车组", "车组号", "列车", "列车号", "编组", "车次",
    ),
    "position": ("pos", "order", "position in train", "辆序", "顺位", "位置"),
    "pantograph": ("has pantograph", "panto", "受电弓"),
}  # fmt: skip
_TOTALS = ("total", "totals", "subtotal", "sum", "合计", "总计", "小计")
_ANSWERS = {
    **dict.fromkeys(("yes", "y", "true", "1", "2", "x", "是", "有"), True),
    **dict.fromkeys(("no", "n", "false", "0", "否", "无", ""), False),
}


@dataclass(frozen=True)
class Imported:
    added: int
    changed: int
    unchanged: int


@transaction.atomic
def import_fleet(content: bytes, name: str, encoding: str, by: User) -> Imported:
    """Adds and updates cars; an empty cell changes nothing. If any row is wrong, nothing is imported."""
    listed = _listed(read_table(content, name, COLUMNS, ["car"], encoding).rows, name)
    trains = _trains({str(fields["train"]) for fields in listed.values() if "train" in fields})
    known = {car.key: car for car in Car.objects.filter(key__in=listed)}
    added, changed = [], []
    for key, fields in listed.items():
        if "train" in fields:
            fields["train_id"] = trains[number_key(str(fields.pop("train")))]
        if (car := known.get(key)) is None:
            added.append(Car(**fields))
        elif any(getattr(car, field) != value for field, value in fields.items()):
            vars(car).update(fields)
            changed.append(car)
    Car.objects.bulk_create(added, batch_size=1000)
    Car.objects.bulk_update(changed, ["number", "type", "pantograph", "train", "position"], batch_size=200)
    result = Imported(len(added), len(changed), len(listed) - len(added) - len(changed))
    if first := next(iter(added + changed), None):
        record(by, gettext_noop("Imported a fleet list"), first, file=name, **asdict(result))
    return result


def _listed(rows: list[Row], name: str) -> dict[str, dict[str, object]]:
    """Each car's fields by its key."""
    listed: dict[str, dict[str, object]] = {}
    lengths: Counter[str] = Counter()
    problems = []
    for row in rows:
        if plain(row.cells["car"]) in _TOTALS:
            continue
        try:
            fields = _fields(row.cells)
            if (key := number_key(row.cells["car"])) in listed:
                raise InputError(_("Car %(number)s is listed twice.") % fields)
        except InputError as error:
            problems.append(_("Row %(row)d: %(problem)s") % {"row": row.number, "problem": error})
            continue
        if train := number_key(row.cells["train"]):
            lengths[train] += 1
            fields.setdefault("position", min(lengths[train], LONGEST_TRAIN))
        listed[key] = fields
    if problems:
        words = {"name": name, "count": len(problems), "problems": " ".join(problems[:PROBLEMS_SHOWN])}
        raise InputError(_("Nothing was imported from %(name)s. Rows to put right: %(count)d. %(problems)s") % words)
    if not listed:
        raise InputError(_("%(name)s lists no cars.") % {"name": name})
    return listed


def _fields(cells: dict[str, str]) -> dict[str, object]:
    fields: dict[str, object] = {"number": car_number(cells["car"])}
    if not any(letter.isdigit() for letter in cells["car"]):
        raise InputError(_("“%(text)s” has no digit, so it is not a car number.") % {"text": cells["car"]})
    if cells["train"]:
        fields["train"] = train_number(cells["train"])
    if text := cells["type"]:
        if len(text) > LONGEST:
            raise InputError(_("A type has at most %(most)d characters.") % {"most": LONGEST})
        fields["type"] = text
    if text := cells["position"]:
        whole = re.fullmatch(r"([0-9]{1,3})(?:[.,]0*)?", tidy(text))
        if not whole or not 1 <= int(whole[1]) <= LONGEST_TRAIN:
            raise InputError(_("“%(text)s” is not a position in a train.") % {"text": text[:20]})
        fields["position"] = int(whole[1])
    if text := cells["pantograph"]:
        answer = "yes" if text in "✓✔√" else plain(text)
        if answer not in _ANSWERS:
            raise InputError(_("Write yes or no for the pantograph, not “%(text)s”.") % {"text": text[:20]})
        fields["pantograph"] = _ANSWERS[answer]
    return fields


def _trains(numbers: set[str]) -> dict[str, int]:
    Train.objects.bulk_create([Train(number=number) for number in sorted(numbers)], ignore_conflicts=True)
    return dict(Train.objects.filter(key__in=map(number_key, numbers)).values_list("key", "pk"))
