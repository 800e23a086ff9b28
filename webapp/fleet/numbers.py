"""Car and train numbers as people write them."""

import re
import unicodedata

from django.utils.translation import gettext as _

from inspection.errors import InputError
from webapp.fleet.models import Car, Train

LONGEST = 40
_SPREADSHEET_ROUNDED = re.compile(r"\d[.,]\d+E\+?\d+|\dE\+\d+")


def tidy(text: str) -> str:
    """Upper case, with plain digits, hyphens and spaces, and none of the invisible marks that pasting brings."""
    letters = unicodedata.normalize("NFKC", text).upper()
    kinds = ((letter, unicodedata.category(letter)) for letter in letters)
    plain = ("-" if kind == "Pd" or letter == "−" else letter for letter, kind in kinds if kind != "Cf")
    return " ".join("".join(plain).split())


def number_key(text: str) -> str:
    """Equal for two spellings of one number, and to the `key` of its car or train."""
    return re.sub(r"[ -]", "", tidy(text))


def check_digit(digits: str) -> int:
    """Of the first eleven digits of a UIC number."""
    products = (int(digit) * (1 if place % 2 else 2) for place, digit in enumerate(digits))
    return -sum(product // 10 + product % 10 for product in products) % 10


def train_number(text: str) -> str:
    """The number as it is stored. Raises InputError."""
    number = tidy(text)
    if not number_key(number):
        raise InputError(_("The number is empty."))
    if len(number) > LONGEST or not number.isprintable():
        raise InputError(_("A number has at most %(most)d characters, all printable.") % {"most": LONGEST})
    if _SPREADSHEET_ROUNDED.fullmatch(number):
        raise InputError(
            _("%(number)s was rounded by a spreadsheet. Format the column as text and enter the number again.")
            % {"number": number}
        )
    return number


def car_number(text: str) -> str:
    """The number as it is stored. Twelve digits are a UIC number and must pass its check. Raises InputError."""
    number = train_number(text)
    key = number_key(number)
    if re.fullmatch(r"[0-9]{12}", key) and (digit := check_digit(key[:11])) != int(key[11]):
        raise InputError(
            _("%(number)s fails the UIC check: these digits would end in %(digit)d, so one of them is misread.")
            % {"number": number, "digit": digit}
        )
    return number


def car_for(text: str) -> Car:
    """Finds the car, or adds it to the fleet."""
    number = car_number(text)
    return Car.objects.get_or_create(key__exact=number_key(number), defaults={"number": number})[0]


def train_for(text: str) -> Train:
    """Finds the train, or adds it to the fleet."""
    number = train_number(text)
    return Train.objects.get_or_create(key__exact=number_key(number), defaults={"number": number})[0]
