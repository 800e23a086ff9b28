import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspection.errors import InputError
from webapp.fleet.models import Car
from webapp.fleet.numbers import car_for, car_number, check_digit, number_key, train_for

quick = settings(max_examples=60)


def test_spellings_of_one_number_are_one_car():
    first = car_for("21 81 2471 217-3")
    spellings = ["218124712173", " 2181-2471-217–3 ", "２１ ８１ ２４７１ ２１７－３", "21\xa081 2471 217-3\u200b"]
    assert {car_for(text) for text in spellings} == {first}
    assert first.number == "21 81 2471 217-3"


def test_leading_zeros_are_kept_and_tell_cars_apart():
    assert car_for("0101").number == "0101"
    assert car_for("0101") != car_for("101")


def test_trains_match_regardless_of_case_spaces_and_hyphens():
    assert train_for("g-101") == train_for("G 101") == train_for("G101")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("21 81 2471 217-4", "end in 3"),
        (" - ", "empty"),
        ("2.18125E+11", "spreadsheet"),
        ("1" * 41, "40"),
        ("1\0", "40"),
    ],
)
def test_a_bad_number_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        car_for(text)
    assert not Car.objects.exists()


@quick
@given(st.text("0123456789", min_size=11, max_size=11), st.integers(0, 11), st.integers(1, 9))
def test_the_uic_check_catches_any_one_misread_digit(digits, place, error):
    number = digits + str(check_digit(digits))
    assert car_number(number) == number
    with pytest.raises(InputError):
        car_number(number[:place] + str((int(number[place]) + error) % 10) + number[place + 1 :])


@quick
@given(st.text(max_size=12))
def test_any_text_is_refused_or_finds_the_same_car_again(text):
    try:
        car = car_for(text)
    except InputError:
        return
    assert Car.objects.get(pk=car.pk).key == number_key(text)
    assert car_for(car.number) == car
