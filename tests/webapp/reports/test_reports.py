import csv
import io
import subprocess
from datetime import datetime, time

import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from openpyxl import load_workbook

from tests import alarms, depot, reviewed
from webapp.home.shifts import shift_at
from webapp.rates.counting import catch_up
from webapp.reports import spreadsheets

NAME = '=1+1 #read("report.json") *转向架* <b>'


@pytest.fixture
def batch():
    """Car 01 has a defect, 02 is clear, 03 was too dark and 04 never arrived."""
    camera = depot.camera()
    batch = depot.batch(cars=["01", "02", "03", "04"], cameras=[camera], train="G1", name=NAME)
    alarms.confirmed(alarms.on_car(car="01", batch=batch, name="@SUM(A1)\x07.jpg"))
    depot.inspected(batch, camera, car=depot.car("02"))
    depot.inspected(batch, camera, car=depot.car("03"), reason="too_dark")
    return batch


def content(client, url):
    response = client.get(url)
    assert response.status_code == 200
    return b"".join(response.streaming_content)


def rows(client, url):
    return list(csv.DictReader(io.StringIO(content(client, url).decode("utf-8-sig"))))


def poppler(pdf, *command):
    return subprocess.run(command, input=pdf, capture_output=True, check=True).stdout.decode()


def test_a_car_that_was_not_inspected_is_never_clear(viewer, batch):
    cars = rows(viewer, f"/reports/batches/{batch.pk}/?as=csv&table=cars")
    assert [car["State"] for car in cars] == ["Faulty", "Clear", "Not inspected", "Not inspected"]
    assert [car["Not inspected"] for car in cars[2:]] == ["bogie-bottom: Too dark", "bogie-bottom: Never arrived"]


def test_a_run_names_the_stretch_that_never_arrived(viewer):
    run = depot.batch(track=depot.track(), start_m=1000, end_m=1100)
    depot.inspected(run, depot.camera("trough"), start_m=1000, end_m=1040)
    report = viewer.get(f"/api/v1/reports/batches/{run.pk}/").json()
    stretches = next(table for table in report["tables"] if table["key"] == "stretches")
    assert (report["state"], stretches["rows"][0]) == (
        "Not inspected",
        ["trough", "K1+040", "K1+100", "60", "Never arrived"],
    )


def test_the_pdf_has_pictures_and_shows_names_as_typed(viewer, batch):
    pdf = content(viewer, f"/reports/batches/{batch.pk}/?as=pdf")
    text = "".join(poppler(pdf, "pdftotext", "-", "-").split())
    assert "".join(NAME.split()) in text and "Neverarrived" in text
    assert "jpeg" in poppler(pdf, "pdfimages", "-list", "-")
    assert "CJK" in poppler(pdf, "pdffonts", "-")


def test_a_pdf_is_still_made_when_a_picture_is_gone(viewer, batch):
    default_storage.delete(batch.alarms.get().capture.original.file_name)
    assert "no longer kept" in poppler(content(viewer, "/reports/handover/?as=pdf"), "pdftotext", "-", "-")


def test_spreadsheets_hold_no_formula(viewer, batch):
    (alarm,) = rows(viewer, f"/api/v1/reports/batches/{batch.pk}/?as=csv")
    assert (alarm["Batch"], alarm["File"][:2], alarm["Score"]) == (f"'{NAME}", "'@", "0.9")
    book = load_workbook(io.BytesIO(content(viewer, f"/reports/batches/{batch.pk}/?as=xlsx")))
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    assert (book["Alarms"]["B2"].value, book["Alarms"]["G2"].value, book["Cars"]["B2"].value) == (NAME, 0.9, "01")


def test_too_large_a_workbook_is_refused(viewer, batch, monkeypatch):
    monkeypatch.setattr(spreadsheets, "MOST_XLSX_ROWS", 3)
    assert "Use CSV" in viewer.get(f"/api/v1/reports/batches/{batch.pk}/?as=xlsx").json()["detail"]


def test_the_summary_gives_no_number_for_an_unknown_rate(viewer, batch):
    (rates,) = rows(viewer, "/reports/period/?as=csv")
    assert (rates["Miss rate"], rates["Miss rate: estimate"], rates["Miss rate: high"]) == ("Unknown", "", "")


def test_the_handover_carries_what_earlier_shifts_left_open(viewer):
    earlier = depot.days_ago(2)
    reviewed.inspected(depot.camera(), 0.9, taken_at=earlier, due_at=earlier, name="Left open")
    reviewed.inspected(depot.camera(), 0.2, taken_at=earlier, state="released")
    assert [row["Batch"] for row in rows(viewer, "/reports/handover/?as=csv&table=batches")] == ["Left open"]
    assert viewer.get("/api/v1/reports/handover/").json()["facts"]["Open alarms"] == "1"


@pytest.mark.parametrize(("starts", "hours"), [((6, 14, 22), 7), ((6,), 23)])
def test_a_shift_ends_when_the_next_starts_on_the_night_that_clocks_change(settings, starts, hours):
    settings.SHIFT_STARTS, settings.TIME_ZONE = [time(hour) for hour in starts], "Europe/Berlin"
    start, end = shift_at(timezone.make_aware(datetime(2027, 3, 28, 1)))
    assert end.timestamp() - start.timestamp() == hours * 3600


def test_reports_take_no_more_queries_for_more_rows(viewer, batch):
    counts = []
    for _ in range(2):
        alarms.on_car(car="02", batch=batch)
        reviewed.confirm(*reviewed.inspected(depot.camera(), 0.9, 0.9))
        catch_up()
        with CaptureQueriesContext(connection) as queries:
            for url in ("", f"batches/{batch.pk}/", "handover/", "period/"):
                assert viewer.get(f"/reports/{url}").status_code == 200
            content(viewer, "/reports/period/?as=csv&table=alarms")
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_bad_request_is_named(viewer):
    for query in ("handover/?at=soon", "handover/?at=0001-01-01", "period/?as=doc", "period/?as=csv&table=none"):
        assert viewer.get(f"/api/v1/reports/{query}").status_code == 400
