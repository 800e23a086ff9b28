"""One shift: a wet train pass, judged by two inspectors and signed off, and a repaired fault that comes back."""

import re

import cv2
import numpy as np
import pytest
from django.db.models.functions import Now
from playwright.sync_api import expect

from tests import alarms, depot
from tests.launched import wait_for
from webapp.captures.originals import keep_originals
from webapp.defects.models import Defect
from webapp.triage.models import Alarm, Verdict

BOLT = (200, 200, 260, 260)
WET = [f"02{number:02}" for number in range(8)]


@pytest.fixture
def colleagues_page(page, browser, live_server, page_problems):
    with browser.new_context(base_url=live_server.url) as context:
        context.add_cookies([depot.session_cookie(depot.user("inspector", "second inspector"), live_server.url)])
        context.on("console", lambda message: message.type == "error" and page_problems.append(message.text))
        context.on("weberror", lambda error: page_problems.append(str(error.error)))
        yield context.new_page()


def bogie(batch, car, mark=None, camera="bogie-side-left", **place):
    """A picture with a raindrop, a bolt or nothing, and the finding that a model would give for it."""
    pixels = np.random.default_rng(int(car)).normal(100, 4, (480, 640)).astype(np.uint8)
    if mark == "drop":
        cv2.circle(pixels, (230, 230), 28, 180, -1)
    elif mark == "bolt":
        cv2.line(pixels, BOLT[:2], BOLT[2:], 10, 20)
    findings = [depot.finding(0.9 if mark == "bolt" else 0.6, box=BOLT)] if mark else []
    return depot.inspected(batch, depot.camera(camera), *findings, pixels=pixels, car=depot.car(car), **place)


def on_screen(page):
    return int(page.locator("#desk[data-shown]").get_attribute("data-shown"))


def press(page, key):
    """Judges the alarm on screen, waits until that is saved, and returns the alarm's id."""
    shown = on_screen(page)
    with page.expect_response(f"**/alarms/{shown}/verdict/") as answer:
        page.keyboard.press(key)
    assert answer.value.status == 201
    return shown


def finished(page):
    expect(page.get_by_role("heading", name="Nothing more for you")).to_be_visible()


def test_a_shift(page, colleagues_page, sign_in, check_accessibility, tmp_path):
    inspector = depot.user("inspector")
    yesterday = depot.batch(cars=["0101"], train="G1", taken_at=depot.days_ago(1))
    known = alarms.confirmed(bogie(yesterday, "0101", "bolt", end="A").alarms.get())
    batch = depot.batch(cars=["0101", "0102", "0103", *WET], reversed=["0101"], train="G1", name="G1 morning")
    turned_round = bogie(batch, "0101", "bolt", "bogie-side-right", end="A", side="left", reversed=True)
    bolt = bogie(batch, "0102", "bolt").alarms.get()
    for car in WET:
        bogie(batch, car, "drop")
    (broken := tmp_path / "broken.jpg").write_bytes(b"not a picture")
    unreadable = depot.inspected(
        batch,
        depot.camera("bogie-side-left"),
        reason="unreadable",
        car=depot.car("0103"),
        original=keep_originals([broken])[0],
    )

    # The reversed car's bolt is the one that the depot knows: it needs nobody, and lies where it lay.
    sign_in(inspector)
    page.goto(f"/cars/{turned_round.car_id}/")
    expect(page.locator("#pass")).to_contain_text("reversed")
    expect(page.locator(".faults li")).to_have_count(1)
    expect(page.locator(".faults li")).to_contain_text("A end · Left")
    assert turned_round.alarms.get().defect == known

    # The rain is dismissed together, undone, and dismissed again. The bolt is not among it.
    page.goto(f"/triage/?batch={batch.pk}")
    expect(page.locator(".alarm-tile")).to_have_count(9)
    check_accessibility()
    page.get_by_role("link", name="Look-alikes").click()
    expect(page.locator("[data-group] [name=alarms]")).to_have_count(8)
    expect(page.locator(".alarm-tile")).to_contain_text("Car 0102")
    check_accessibility()
    page.get_by_label("Tick all").check()
    page.get_by_role("button", name="Water or snow").click()
    expect(page.get_by_role("heading", name="5 alarms dismissed together")).to_be_visible()
    page.get_by_role("button", name="Undo all").click()
    expect(page.get_by_text("5 alarms are open again.")).to_be_visible()

    # Two inspectors at once are given different alarms.
    page.goto(f"/triage/next/?batch={batch.pk}")
    assert on_screen(page) == bolt.pk
    colleagues_page.goto(f"/triage/next/?batch={batch.pk}")
    on_screen(colleagues_page)
    holders = list(Alarm.objects.exclude(held_by=None).values_list("held_by", flat=True))
    assert (len(holders), holders.count(inspector.pk)) == (8, 4)
    press(colleagues_page, "1")
    colleagues_page.goto(bolt.get_absolute_url(), wait_until="networkidle")
    expect(colleagues_page.get_by_text("inspector is working on this alarm.")).to_be_visible()
    colleagues_page.goto("/defects/")
    wait_for(lambda: not Alarm.objects.filter(held_until__gt=Now()).exclude(held_by=inspector).exists())

    # One key dismisses the bolt by mistake, one undoes that, and one confirms it.
    check_accessibility()
    press(page, "2")
    page.keyboard.press("z")
    expect(page.locator("#desk")).to_have_attribute("data-shown", str(bolt.pk))
    assert press(page, "c") == bolt.pk
    assert [verdict.decision for verdict in bolt.history()] == ["dismissed", "undone", "confirmed"]
    page.goto(f"/triage/gallery/?batch={batch.pk}")
    page.get_by_label("Tick all").check()
    page.get_by_role("button", name="Water or snow").click()
    page.get_by_role("link", name="Judge the spot checks").click()
    checks = list(Alarm.objects.unsettled().exclude(spot_check_of=None))
    assert {press(page, "1") for _ in checks} == {alarm.pk for alarm in checks} != set()
    finished(page)
    assert not Alarm.objects.unsettled().exists()
    assert Verdict.objects.standing().filter(alarm__batch=batch).count() == 9
    page.goto(f"/cars/{bolt.capture.car_id}/")
    expect(page.locator(".faults li")).to_contain_text("Confirmed")

    # The unreadable capture and the stop defects bar an inspector's release; a supervisor gives a reason.
    page.goto(f"/batches/{batch.pk}/sign-off/")
    expect(page.get_by_role("button", name="Release")).to_be_disabled()
    check_accessibility()
    page.locator(f"#not-inspected a[href='{unreadable.get_absolute_url()}']").click()
    expect(page.locator("aside")).to_contain_text("Not inspected: Not a readable picture or video")
    sign_in(depot.user("supervisor"))
    page.goto(f"/batches/{batch.pk}/sign-off/")
    page.get_by_label("Reason").fill("Both bolts taken off and car 0103 checked by eye.")
    page.get_by_role("button", name="Release anyway").click()
    expect(page.get_by_text("Released by exception")).to_be_visible()

    # The known defect is repaired and verified on a later picture, and then it returns.
    sign_in(inspector)
    page.goto(known.get_absolute_url())
    page.get_by_role("button", name="Order the repair").click()
    page.get_by_role("button", name="Repaired").click()
    expect(page.get_by_text("It stays open until")).to_be_visible()
    bogie(depot.batch(cars=["0101"]), "0101", end="A")
    page.reload()
    page.get_by_role("link", name="Open the latest picture").click()
    expect(page).to_have_url(re.compile(r"\?picture="))
    check_accessibility()
    page.get_by_role("button", name="Verify on this picture").click()
    expect(page.locator("aside header")).to_contain_text("Verified")
    bogie(depot.batch(cars=["0101"]), "0101", "bolt", end="A")
    page.goto("/triage/next/")
    expect(page.locator("aside")).to_contain_text(f"It has returned after being closed: D{known.pk}")
    press(page, "c")
    finished(page)
    assert Defect.objects.open().filter(earlier=known).count() == 1
