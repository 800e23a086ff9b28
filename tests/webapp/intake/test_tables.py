import csv
import io
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspection.errors import InputError
from webapp.intake.manifests import read_manifest
from webapp.intake.tables import read_table
from webapp.intake.times import date_order, parse_time

quick = settings(max_examples=40)


@pytest.fixture(autouse=True)
def _database():
    """Not needed here."""


def rows(content, encoding=""):
    content = content.encode() if isinstance(content, str) else content
    return [(row.path, row.cells) for row in read_manifest(content, "m.csv", encoding)]


@pytest.mark.parametrize(
    "text",
    [
        "file,car\na/1.jpg,0101\nTotal,1\n---\n",
        "\ufeffCar No.;FILE NAME\r\n0101;a\\1.jpg\r\n;\r\n",
        'Pass of Monday, early shift\n\nnote\tFile\tcar\nx\t ./a/1.jpg \t="0101"\n',
        "sep=|\n文件名|车号\na/1.jpg|'0101\n文件名|车号\n",
        'folder, image, vehicle\ra, "1.jpg", 0101',
    ],
)
def test_a_manifest_reads_alike_however_it_was_saved(text):
    assert rows(text) == [("a/1.jpg", {"car": "0101"})]


def test_a_workbook_keeps_leading_zeros_long_numbers_and_dates():
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    sheet.append(["File", "Car", "Date", "Time"])
    sheet.append(["1.jpg", 101, datetime(2026, 2, 1), datetime(2026, 2, 1, 8, 30).time()])
    sheet.append(["2.jpg", 218124712173.0])
    sheet["B2"].number_format = "0000"
    book.save(content := io.BytesIO())
    assert rows(content.getvalue()) == [
        ("1.jpg", {"car": "0101", "time": "2026-02-01 08:30:00"}),
        ("2.jpg", {"car": "218124712173"}),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("文件\n1.jpg".encode("gbk"), "not UTF-8 text. State its encoding"),
        ("file\n1.jpg".encode("utf-16-le"), "State its encoding"),
        (b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
        (b"PK\x03\x04", "not a whole .xlsx"),
        (b"name,car\n1.jpg,1", "no header row with “file”"),
        (b"file,car,Car no\n", "two columns"),
        (b"file,km\n1.jpg,12,5\n", "Row 2 of m.csv has more cells"),
        (b'file,car\n1.jpg,"01\n2.jpg,02\n', "never closed"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(content, cause):
    with pytest.raises(InputError, match=cause):
        rows(content)


@pytest.mark.parametrize(
    ("others", "text", "value"),
    [
        ("", "1.234", 1.234),
        ("2,5", "1,234", 1.234),
        ("2,5", "1.234", 1234),
        ("2.5", "1,234", 1234),
        ("", "1 234,5", 1234.5),
    ],
)
def test_a_number_takes_the_decimal_mark_of_its_table(others, text, value):
    assert read_table(f"m|n\n{others}|1\n".encode(), "t", {"m": (), "n": ()}, ["m"]).number(text) == value


@quick
@given(st.lists(st.text('ab1 ,;"\t|车', min_size=1).map(str.strip).filter(bool), max_size=5), st.sampled_from(",;\t|"))
def test_cells_come_back_as_they_were_written(cells, delimiter):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(
        [("file", "car"), *((cell, "1") for cell in cells)]
    )
    table = read_table(text.getvalue().encode(), "t", {"file": (), "car": ()}, ["file"])
    assert [row.cells["file"] for row in table.rows] == cells


@pytest.mark.parametrize(
    "text",
    [
        *("2026-12-31T14:30:00", "2026/12/31 14:30", "31/12/2026 14:30", "12/31/2026 2:30 PM", "31.12.26 14.30"),
        *("2026年12月31日 下午2:30", "2026年12月31日14时30分", "20261231_143000", "31 Dec 2026 14:30", "46387.6041667"),
        *("December 31, 2026 2:30 pm", "2026-12-31 06:30Z", "2026-12-31 14:30 GMT+8", "1798698600", "1798698600000"),
    ],
)
def test_times_without_a_zone_are_the_depots(text, settings):
    settings.TIME_ZONE = "Asia/Shanghai"
    assert parse_time(text) == datetime.fromisoformat("2026-12-31T14:30+08:00")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("01/02/2026", "date order"),
        ("2026-12-31 14:30 CST", "zone"),
        ("Dec 31", "not a date"),
        ("31/31/2026", "not a date"),
    ],
)
def test_a_time_in_doubt_is_not_guessed(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_time(text)


def test_one_clear_date_settles_its_column():
    assert [date_order(["01/02/2026", other]) for other in ("13/02/2026", "02/13/2026", "03/02/2026")] == [
        "dmy",
        "mdy",
        "",
    ]


@quick
@given(st.text("0123456789-/.:+ TZ年", max_size=25))
def test_any_text_is_a_time_or_a_message(text):
    try:
        assert parse_time(text).tzinfo
    except InputError as error:
        assert "“" in str(error)
