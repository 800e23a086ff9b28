import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from inspection.frames import Frame
from inspection.video import write_video
from tests import alarms, depot
from tests.launched import wait_for
from webapp.captures.originals import keep_originals
from webapp.inspections.models import Overlay
from webapp.triage.models import Verdict
from webapp.triage.verdicts import judge, pass_clean

MIDDLE = """canvas => [...canvas.getContext("2d").getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data]"""


def open_alarm(page, alarm):
    page.goto(alarm.get_absolute_url())
    shown(page, alarm)


def shown(page, alarm):
    expect(page.locator("#desk")).to_have_attribute("data-shown", str(alarm.pk))


def wait_for_middle(page, canvas, wanted):
    wait_for(lambda: wanted(page.locator(".viewer canvas").nth(canvas).evaluate(MIDDLE)))


def test_the_viewer_shows_the_originals_detail_its_heat_the_clean_pass_and_clips(page, sign_in, tmp_path):
    earlier = depot.inspected(depot.batch(), depot.camera(), pixels=np.full((400, 8000), 40, np.uint8), car=depot.car())
    pass_clean(earlier, depot.user(), "browsing")
    pixels = np.full((400, 8000), 100, np.uint8)
    pixels[:, 6000:6002] = 255  # lost when the whole line scan is fitted to the screen
    alarm = alarms.on_car(depot.finding(box=(5991, 190, 6011, 210)), pixels=pixels)
    heat = cv2.imencode(".png", np.full((4, 80), 200, np.uint8))[1].tobytes()
    Overlay.objects.create(inspection=alarm.finding.inspection, kind="heat", content=heat)
    sign_in(depot.user("viewer"))
    open_alarm(page, alarm)
    wait_for_middle(page, 0, lambda pixel: pixel[0] > 220)
    page.keyboard.press("h")
    wait_for_middle(page, 1, lambda pixel: pixel[3] > 100)
    page.keyboard.press("r")
    wait_for_middle(page, 2, lambda pixel: pixel[0] == 40)
    expect(page.locator(".beside")).to_contain_text("Earlier clean pass")
    page.keyboard.press("l")
    wait_for_middle(page, 0, lambda pixel: pixel[0] == 40)
    page.keyboard.press("b")
    expect(page.locator(".pane").first.locator("rect")).to_have_count(0)

    write_video((Frame(np.full((48, 64, 3), n, np.uint8), (64, 48), n / 25) for n in range(100)), tmp_path / "run.mp4")
    video, (job,) = alarms.waiting_video(depot.batch(), original=keep_originals([tmp_path / "run.mp4"])[0])
    alarms.store_frames(job, {50: ("arcing", 0.9)}, box=(10, 10, 30, 30))
    open_alarm(page, video.alarms.get())
    expect(page.locator("video")).to_have_js_property("readyState", 4)
    assert page.locator("video").evaluate("v => [v.paused, Math.round(v.duration)]") == [False, 2]


def test_an_exterior_alarm_opens_beside_the_clean_pass_until_that_is_turned_off(page, sign_in):
    earlier = depot.inspected(depot.batch(), depot.camera("car-roof"), car=depot.car())
    pass_clean(earlier, depot.user(), "browsing")
    sign_in(depot.user("viewer"))
    open_alarm(page, alarms.on_car(depot.finding(label="missing"), camera="car-roof"))
    expect(page.locator(".beside")).to_contain_text("Earlier clean pass")
    page.keyboard.press("r")
    expect(page.locator(".beside")).to_be_hidden()


def test_an_outline_to_label_carries_its_number_and_class(page, sign_in):
    outline = ((100, 100), (180, 100), (140, 160))
    capture = depot.inspected(depot.batch(), depot.camera(), depot.finding(outline=outline))
    sign_in(depot.user())
    page.goto(f"/captures/{capture.pk}/label/")
    expect(page.locator(".pane g:has(polygon) text")).to_have_text("1 foreign object")


def test_keys_give_each_verdict_and_one_that_is_not_saved_is_reported(page, sign_in, page_problems):
    batch = depot.batch()
    first, second, third, fourth = (
        alarms.on_car(depot.finding(0.9 - n / 10, "other"), camera="car-roof", car=f"{n}", batch=batch)
        for n in range(4)
    )
    sign_in(depot.user("inspector"))
    open_alarm(page, first)
    page.keyboard.type("tc1 bent\nk")
    page.get_by_role("dialog").get_by_role("button", name="Missing").wait_for()
    page.keyboard.press("2")
    shown(page, second)
    page.keyboard.down("n")
    shown(page, third)
    page.keyboard.down("n")  # still held, so it repeats
    page.keyboard.up("n")
    page.keyboard.press("e")
    shown(page, fourth)

    page.route(
        "**/verdict/", lambda route: route.abort() if f"/{fourth.pk}/" in route.request.url else route.continue_()
    )
    page.keyboard.press("1")
    expect(page.get_by_role("alert").filter(has_text=f"Not saved (A{fourth.pk} Other)")).to_be_visible()
    shown(page, fourth)
    page.unroute("**/verdict/")
    with page.expect_response("**/verdict/"):
        judge(fourth, depot.user(), "confirmed")
        page.evaluate("document.querySelector('[data-reason=water]').click()")
    expect(page.get_by_text(f"supervisor has already judged A{fourth.pk}")).to_be_visible()
    assert [(v.alarm, v.decision, v.label, v.note) for v in Verdict.objects.order_by("pk")] == [
        (first, "confirmed", "missing", "c1 bent"),
        (second, "unsure", "other", ""),
        (third, "escalated", "other", ""),
        (fourth, "confirmed", "other", ""),
    ]
    assert len(page_problems) == 2
    page_problems.clear()


def test_an_alarm_escalated_while_the_next_ones_are_dealt_does_not_come_back(page, sign_in):
    alarm, dealing = alarms.on_car(), []
    sign_in(depot.user("inspector"))
    page.route("**/alarms/next/", lambda route: route.continue_() if dealing else dealing.append(route))
    open_alarm(page, alarm)
    with page.expect_response("**/verdict/") as saved:
        page.keyboard.press("e")
    saved.value.finished()
    page.wait_for_timeout(200)  # for the page to read that answer
    dealing[0].continue_()
    expect(page.get_by_text("Nothing more for you in this queue")).to_be_visible()


def test_a_missed_fault_is_drawn_where_the_pointer_went(page, sign_in, check_accessibility):
    capture = depot.inspected(depot.batch(), depot.camera(), car=depot.car())
    sign_in(depot.user("inspector"))
    page.goto(f"{capture.get_absolute_url()}#mark")
    expect(page.get_by_text("Drag a box around it")).to_be_visible()
    pane = page.locator(".pane").first.bounding_box()
    scale, x, y = (
        min(pane["width"] / 640, pane["height"] / 480),
        pane["x"] + pane["width"] / 2,
        pane["y"] + pane["height"] / 2,
    )
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 100 * scale, y - 50 * scale, steps=3)
    page.mouse.up()
    check_accessibility()
    page.get_by_role("button", name="Open a defect").click()
    expect(page.locator("aside")).to_contain_text("Missed fault: Foreign object")
    assert capture.defects.get().box == pytest.approx([320, 190, 420, 240], abs=1.5)
