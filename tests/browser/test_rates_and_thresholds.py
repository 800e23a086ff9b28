"""A supervisor audits, tunes the bottom camera without moving the side, reverts, and exports."""

import re

from openpyxl import load_workbook
from playwright.sync_api import expect

from tests import alarms, depot, reviewed
from webapp.rates import audits
from webapp.triage.models import Alarm


def drag(page, box, start, end):
    """Between two points given as shares of the box."""
    points = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end)]
    page.mouse.move(*points[0])
    page.mouse.down()
    page.mouse.move(*points[1], steps=4)
    page.mouse.up()


def test_audit_tune_revert_and_export(page, sign_in, check_accessibility, tmp_path):
    bottom, side = depot.camera(), depot.camera("bogie-side-left")
    bottom_model, side_model = depot.taught(bottom), depot.taught(side)
    strong, faint, false, *_ = reviewed.inspected(bottom, 0.9, 0.6, 0.55, 0.42, 0.42, name="G1 morning")
    reviewed.confirm(strong, faint)
    reviewed.dismiss(false)
    reviewed.confirm(*reviewed.inspected(side, 0.6))
    sign_in(depot.user())

    page.goto("/rates/")
    miss_rate = page.get_by_role("article", name="Bogie bottom").locator("[data-rate=missed]")
    expect(miss_rate).to_contain_text("Unknown")
    page.get_by_role("link", name="Answer 2 audits").click()
    expect(page.get_by_role("button", name="No fault")).to_be_enabled()
    check_accessibility()
    page.keyboard.press("g")
    expect(page.get_by_text("Your last answer: Passed as clean")).to_be_visible()
    expect(page.get_by_role("button", name="Mark a fault")).to_be_enabled()
    page.keyboard.press("m")
    # The picture is 640 by 480, and fills the pane's height or width; the model's finding is at 100..180, 100..160.
    pane = page.locator(".pane").first.bounding_box()
    scale = min(pane["width"] / 640, pane["height"] / 480)
    picture = {"width": 640 * scale, "height": 480 * scale}
    picture |= {"x": pane["x"] + (pane["width"] - 640 * scale) / 2, "y": pane["y"] + (pane["height"] - 480 * scale) / 2}
    drag(page, picture, (100 / 640, 100 / 480), (180 / 640, 160 / 480))
    page.get_by_role("button", name="Report as missed").click()
    expect(page.get_by_text("No audit is waiting")).to_be_visible()
    assert not audits.waiting().exists()

    page.get_by_role("link", name="See the rates").click()
    expect(miss_rate).to_contain_text(re.compile(r"33%.*95% interval.*1 of 3", re.S))
    check_accessibility()
    miss_rate.click()
    expect(page.locator(".tile")).to_have_count(1)

    page.goto(f"/scenarios/{bottom.scenario_id}/threshold/")
    drag(page, page.locator("#dial").bounding_box(), (0.5, 0.5), (0.8, 0.5))
    expect(page.get_by_text("1 confirmed fault would have had no alarm")).to_be_visible()
    expect(page.locator("#outlook .tile img")).to_have_attribute("src", re.compile(f"/{faint.pk}/picture"))
    check_accessibility()
    page.get_by_label("Threshold", exact=True).fill("0.4")
    expect(page.get_by_text("1 known miss would have alarmed")).to_be_visible()
    expect(page.locator("[data-rate=load] strong")).to_have_text("5")
    page.get_by_label("Reason").fill("An audit found a fault just under the threshold")
    page.get_by_role("button", name="Put in force").click()
    page.get_by_role("button", name="Raise alarms on the last day").click()
    expect(page.get_by_text("2 alarms were raised.")).to_be_visible()
    assert [alarms.fresh(model).rule.value for model in (bottom_model, side_model)] == [0.4, 0.5]

    still_open = Alarm.objects.unsettled().count()
    page.get_by_label("Why revert?").fill("Too many false alarms")
    page.get_by_role("button", name="Revert").click()
    expect(page.get_by_text("Bogie bottom v1 is now 0.5")).to_be_visible()
    assert Alarm.objects.unsettled().count() == still_open > 0

    page.get_by_role("link", name="Reports").click()
    page.get_by_role("button", name="Summarise").click()
    expect(page.locator("#thresholds")).to_contain_text("Too many false alarms")
    check_accessibility()
    for kind in ("PDF", "XLSX"):
        with page.expect_download() as download:
            page.get_by_role("link", name=kind).click()
        download.value.save_as(tmp_path / f"summary.{kind.lower()}")
    assert (tmp_path / "summary.pdf").read_bytes().startswith(b"%PDF")
    assert [row[2].value for row in load_workbook(tmp_path / "summary.xlsx")["Threshold changes"]][1:] == ["0.4", "0.5"]
