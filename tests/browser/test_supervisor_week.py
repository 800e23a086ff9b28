"""A supervisor audits, tunes the bottom without moving the side, reverts, labels, retrains, promotes and exports."""

import json
import re

from openpyxl import load_workbook
from playwright.sync_api import expect

from inspection.scenes import bogie
from tests import alarms, depot, reviewed
from tests.launched import wait_for
from webapp.rates import audits
from webapp.teaching.models import Comparison
from webapp.teaching.runs import start_teaching
from webapp.triage.models import Alarm
from webapp.triage.verdicts import report_miss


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
    page.get_by_role("button", name="Recommend").click()
    expect(page.locator("#advice")).not_to_be_empty()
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


def test_label_retrain_compare_promote_roll_back_and_export(page, sign_in, worker, check_accessibility):
    camera, by = depot.camera(), depot.user()
    scenario, normal = camera.scenario, depot.batch(kind="teaching")
    for place in range(6):
        depot.capture(
            normal, camera, bogie.render("bottom", place, 0).pixels, status="not_inspected", reason="for_teaching"
        )
    start_teaching(scenario, by, [normal.pk], steps=20, options={"size": "256"})
    wait_for(scenario.versions.exists, 180)
    faulty = bogie.render("bottom", 50, 1, "foreign object")
    # A car's id decides whether it is held out from teaching, and this one is not.
    confirmed = depot.capture(depot.batch(), camera, faulty.pixels, car=depot.car(id=1))
    unlabelled = depot.capture(depot.batch(), camera, bogie.render("bottom", 51, 1).pixels)
    report_miss(confirmed, by, "foreign object", faulty.regions[0].box, "field")
    sign_in(by)

    page.goto(f"/captures/{unlabelled.pk}/label/")
    expect(page.locator(".viewer")).not_to_have_class(re.compile("loading"))
    while page.get_by_role("button", name="Remove").count():
        page.get_by_role("button", name="Remove").first.click()
    page.get_by_role("button", name="Draw boxes").click()
    drag(page, page.locator(".pane").first.bounding_box(), (0.4, 0.4), (0.5, 0.5))
    page.keyboard.press("Escape")
    page.get_by_role("combobox", name="Class", exact=True).fill("rag")
    check_accessibility()
    page.get_by_role("button", name="Save and go to the next").click()
    page.wait_for_url(f"**/captures/{confirmed.pk}/label/")

    page.goto(f"/scenarios/{scenario.pk}/teach/")
    expect(page.get_by_text("1 verdict since v1 was taught")).to_be_visible()
    check_accessibility()
    page.get_by_role("button", name="Retrain with the verdicts").click()
    expect(page.get_by_role("heading", name="Against the active model, v1")).to_be_visible(timeout=180_000)
    expect(page.get_by_role("button", name="Promote this model")).to_be_visible(timeout=180_000)
    check_accessibility()
    assert scenario.runs.latest("pk").classes == {"foreign object": 1, "normal": 6, "rag": 1}
    assert (alarms.fresh(scenario).active_model.number, Comparison.objects.get().faults_checked) == (1, 1)
    page.get_by_label("Reason").fill("It has learned the rag")
    page.get_by_role("button", name="Promote this model").click()
    expect(page.get_by_text("Bogie bottom v2 now inspects new captures")).to_be_visible()
    with page.expect_download() as model:
        page.get_by_role("link", name="Download").click()

    page.goto(scenario.get_absolute_url())
    page.get_by_role("link", name="Model v1").click()
    page.get_by_role("button", name="Roll back to this model").click()
    expect(page.get_by_text("Bogie bottom v1 now inspects new captures")).to_be_visible()

    page.goto(f"/scenarios/{scenario.pk}/models/new/")
    page.get_by_label("File").set_input_files(model.value.path())
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("heading", name="Bogie bottom v3")).to_be_visible()

    page.goto(f"/scenarios/{scenario.pk}/pictures/")
    with page.expect_download() as labels:
        page.get_by_role("link", name="Export labels as COCO").click()
    assert {kind["name"] for kind in json.loads(labels.value.path().read_text())["categories"]} == {
        "foreign object",
        "rag",
    }

    page.goto(f"/cameras/{camera.pk}/zones/")
    expect(page.locator(".viewer")).not_to_have_class(re.compile("loading"))
    page.get_by_role("button", name="Draw boxes").click()
    drag(page, page.locator(".pane").first.bounding_box(), (0.3, 0.3), (0.4, 0.4))
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("1 zone not inspected")).to_be_visible()
    check_accessibility()
