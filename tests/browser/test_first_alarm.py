"""From an empty depot to a confirmed alarm on the car's page, with nothing but a browser and `wheeltapper up`."""

import re
import shutil

from PIL import Image
from playwright.sync_api import expect

from inspection.geometry import overlap
from inspection.scenes import bogie
from tests.launched import Launched

SLOW = 180_000  # milliseconds, for whatever waits on a worker


def save(scene, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(scene.pixels).save(path, quality=90)


def start_upload(page, picker, files):
    page.wait_for_load_state()  # a click returns before the new page's script listens for files
    page.locator(picker).set_input_files(files)
    page.get_by_role("button", name="Start the upload").click()
    page.wait_for_url(re.compile(r"/batches/\d+/"), timeout=SLOW)


def test_sign_in_teach_upload_confirm_and_find_it_on_the_car(browser, new_depot, tmp_path):
    for place in range(12):
        save(bogie.render("side", place, 0), tmp_path / "normal" / f"{place}.jpg")
    faulty = bogie.render("side", 100, 1, "foreign object")
    save(faulty, tmp_path / "pass" / "1.jpg")
    (tmp_path / "pass" / "2.jpg").write_bytes(b"")
    archive = shutil.make_archive(str(tmp_path / "pass"), "zip", tmp_path / "pass")

    with Launched(new_depot, tmp_path / "up.log") as depot, browser.new_context(base_url=depot.url) as context:
        page = context.new_page()
        page.goto("/")
        page.get_by_label("Username").fill("supervisor")
        page.get_by_label("Password").fill(depot.password)
        page.get_by_role("button", name="Sign in").click()

        page.get_by_role("navigation").get_by_role("link", name="Upload").click()
        page.locator("[name=camera]").select_option(label="bogie-side-left")
        page.locator("[name=cars]").fill("0417")
        start_upload(page, "#pick-files", archive)
        expect(page.get_by_text("Waiting for a model").first).to_be_visible()
        batch = page.url

        page.get_by_role("link", name="Scenarios").click()
        page.get_by_role("link", name="Bogie side").click()
        page.get_by_role("link", name="Teach this scenario").click()
        teach = page.url
        page.get_by_role("link", name="Upload normal pictures").click()
        start_upload(page, "#pick-folder", tmp_path / "normal")
        page.goto(teach)
        page.get_by_role("row", name="Pictures to teach from").get_by_role("checkbox").check()
        page.get_by_role("button", name="Start teaching").click()
        expect(page.get_by_role("progressbar")).to_be_visible()
        expect(page.get_by_text("Too few pictures to support a false-alarm rate of 2%")).to_be_visible(timeout=SLOW)

        page.goto(batch)
        expect(page.get_by_text("The file is empty").first).to_be_visible(timeout=SLOW)
        page.locator("a[href^='/alarms/']").first.click()
        page.locator("#desk[data-shown]").wait_for()
        with page.expect_response("**/verdict/") as verdict:
            page.keyboard.press("c")
        assert verdict.value.ok
        (defect,) = page.request.get("/api/v1/defects/").json()["results"]
        assert overlap(defect["box"], faulty.regions[0].box) > 0.25

        page.get_by_role("searchbox").fill("0417")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", level=1)).to_contain_text("Car 0417")
        expect(page.locator(f"main a[href='/defects/{defect['id']}/']").first).to_be_visible()
