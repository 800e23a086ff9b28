"""Both maps, used as an inspector uses them."""

import re

import pytest
from playwright.sync_api import expect

from inspection.findings import Reason
from tests import alarms, depot
from tests.depot import days_ago

CAMERA = "fasteners-slab"


@pytest.fixture(autouse=True)
def _inspector(sign_in):
    sign_in(depot.user("inspector"))


def test_the_car_map_follows_a_car_through_its_passes(page, check_accessibility):
    bottom = depot.camera(pictures_per_car=2)
    first = depot.batch(["0101", "0102"], train="G1", taken_at=days_ago(2))
    second = depot.batch(["0201", "0101"], train="G2", reversed=["0101"], taken_at=days_ago(1))
    for shot, end in enumerate("AB"):
        depot.inspected(first, bottom, car=depot.car(), end=end, shot=shot)
    defect = alarms.confirmed(alarms.on_car(batch=second, end="B", shot=1, reversed=True))
    depot.inspected(second, bottom, car=depot.car(), end="A", reason=Reason.BLURRED, reversed=True)

    page.goto("/")
    page.get_by_role("searchbox").fill("01-01")
    page.keyboard.press("Enter")
    a_bogie, b_bogie = (page.locator(f'[data-zone="bogie_bottom//{end}"]') for end in "AB")
    expect(a_bogie).to_contain_text("Not inspected · Blurred")
    expect(b_bogie).to_contain_text("Faulty")
    expect(page.locator("#pass")).to_contain_text("reversed")
    pin, bogie = page.locator(".drawing .pin").bounding_box(), b_bogie.locator("use").bounding_box()
    assert bogie["x"] < pin["x"] + pin["width"] / 2 < bogie["x"] + bogie["width"]
    check_accessibility()

    page.get_by_role("slider").press("ArrowLeft")
    expect(b_bogie).to_contain_text("Clear")
    expect(page.locator(".strip strong")).to_have_text(["0101", "0102"])
    expect(page.locator("h1")).to_contain_text("Faulty")
    page.keyboard.press("ArrowRight")
    page.locator(".drawing .pin").click()
    page.wait_for_url(f"**{defect.get_absolute_url()}")


def test_the_kilometre_map_zooms_to_a_sleeper_and_compares_runs(page, check_accessibility):
    track = depot.track()
    track.line.sections.create(name="Central", kind="station", start_m=12_000, end_m=12_400)
    up = depot.batch(track=track, start_m=12_300, end_m=12_307.2, taken_at=days_ago(7))
    down = depot.batch(track=track, start_m=12_307.2, end_m=12_300)
    alarms.on_track(up, CAMERA, 12_300, ("missing", 12_301, 12_301.2))
    alarms.on_track(down, CAMERA, 12_300, down=True)
    new = alarms.on_track(down, CAMERA, 12_304.8, ("broken", 12_306, 12_306.2), down=True).alarms.get()

    page.goto(track.line.get_absolute_url())
    pins, window = page.locator(".diagram .pin"), page.locator("#window")
    expect(page.locator(".diagram")).to_contain_text("Central")
    expect(page.locator("#gaps")).to_contain_text("K12+302.4 – K12+304.8")
    expect(pins.locator("text")).to_have_text("2")
    check_accessibility()
    pins.press("Enter")
    expect(pins).to_have_count(2)
    expect(page.locator(".diagram image")).to_have_count(2)
    for state in ("clear", "alarm", "not_inspected"):
        expect(page.locator(f'[data-task="fastener"] .band.{state}').first).to_be_visible()

    page.get_by_label("Run", exact=True).select_option(str(down.pk))
    page.get_by_label("Compared with").select_option(str(up.pk))
    expect(page.locator("#changes .tile .badge")).to_have_text(["Gone", "New"])

    pins.last.hover()
    page.mouse.wheel(0, -3000)
    expect(window).to_have_text(re.compile(r"K12\+30(5\.[6-9]|6) – K12\+306\.[2-6]"))
    page.reload()
    pins.click()
    page.wait_for_url(f"**{new.get_absolute_url()}")

    page.go_back()
    page.locator(".diagram").press("0")
    expect(window).to_have_text("K0+000 – K20+000")
    page.get_by_label("Go to").fill("K3+500")
    page.keyboard.press("Enter")
    expect(window).to_have_text("K3+494 – K3+506")


def test_dragging_moves_the_kilometre_map_and_opens_nothing(page):
    run = depot.batch(track=depot.track(), start_m=0, end_m=3000)
    depot.inspected(run, depot.camera(CAMERA), start_m=0, end_m=3000)
    page.goto(f"{run.track.line.get_absolute_url()}?start=1000&end=2000")
    band, window = page.locator(".band.clear"), page.locator("#window")

    def drag(share):
        """From the middle of the band, which a click would open, by this share of the window."""
        expect(page.locator("#line-map")).not_to_have_attribute("aria-busy", "true")
        band.hover()
        box, width = band.bounding_box(), float(page.locator(".diagram > svg").get_attribute("width"))
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] / 2 + share * width, box["y"] + box["height"] / 2, steps=4)
        page.mouse.up()

    expect(band).to_be_visible()
    drag(0.25)
    expect(window).to_have_text(re.compile(r"K0\+7(49|50)\S* – K1\+7(49|50)"))
    drag(-0.4)
    expect(window).to_have_text(re.compile(r"K1\+1(49|50)\S* – K2\+1(49|50)"))
    band.click()
    page.wait_for_url(f"**{run.captures.get().get_absolute_url()}")


def test_home_updates_by_itself_and_leads_to_sign_off(page, check_accessibility):
    page.goto("/")
    expect(page.get_by_role("heading", name="From nothing to your first alarm")).to_be_visible()
    batch = depot.batch(["0101"], name="Morning pass")
    depot.inspected(batch, depot.camera(), car=depot.car())
    page.get_by_role("link", name="Sign off").click()
    check_accessibility()
    page.get_by_role("button", name="Release").click()
    expect(page.get_by_role("status")).to_have_text("Morning pass is released.")
