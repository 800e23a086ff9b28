"""The upload page, from choosing files to the batch's page."""

import re

from playwright.sync_api import expect

from inspection.findings import Prediction
from tests import depot
from tests.sending import by_name, pictures, zipped
from webapp.captures.models import Batch
from webapp.inspections.results import store_results
from webapp.jobs import leases


def test_a_folder_is_previewed_inspected_while_it_uploads_and_resumed(
    page, sign_in, page_problems, check_accessibility, tmp_path
):
    depot.taught(depot.camera())
    folder = tmp_path / "G1"
    folder.mkdir()
    files = pictures(*(f"{n}.jpg" for n in range(1, 39))) | {
        "z.zip": zipped(pictures("1.jpg", "2.jpg", seed=1)),
        "Thumbs.db": b"x",
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)

    def fill_in(cars):
        page.goto("/upload/")
        page.select_option("#id_camera", "bogie-bottom")
        page.fill("#id_cars", cars)

    sign_in(depot.user("inspector"))
    fill_in("A1, A2, A3")
    page.set_input_files("#pick-folder", folder)
    expect(page.locator("#troubles")).to_contain_text("40 files from this camera do not divide between 3 cars")
    page.fill("#id_cars", "A1, A2*")
    page.press("#id_cars", "Enter")
    expect(page.locator("#summary")).to_have_text("Files: 40. Placed: 40.")
    expect(page.locator("#preview tbody tr").nth(1)).to_contain_text("G1/2.jpg")
    check_accessibility()
    assert not Batch.objects.exists()

    # The network lets the announcement and either group of pictures through, and then goes down.
    passes = iter(range(2))
    page.route("**/files/", lambda route: route.abort() if next(passes, None) is None else route.continue_())
    page.click("#start")
    expect(page.locator("#retrying")).to_be_visible()
    expect(page.locator("#awaited strong")).to_have_text(re.compile("^(6|32)$"))
    job = leases.claim("inspect", "test")
    with leases.finishing(job):
        store_results(
            job, {pk: [Prediction([depot.finding(box=(5, 5, 30, 30))], None, (64, 48))] for pk in job.inspections}, {}
        )
    expect(page.locator("#triage")).to_have_text("Triage 2 alarms")
    expect(page.locator("#sending")).to_be_visible()

    page.on("dialog", lambda dialog: dialog.accept())
    fill_in("A1, A2*")
    mouse, dragged = page.context.new_cdp_session(page), {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        mouse.send("Input.dispatchDragEvent", {"type": step, "x": 900, "y": 300, "data": dragged})
    page.unroute("**/files/")
    page.click("#start")
    batch = Batch.objects.get()
    page.wait_for_url(f"**/batches/{batch.pk}/")
    expect(page.locator("#progress")).to_contain_text("2 of 40 inspected")
    check_accessibility()
    placed = by_name(batch, "car__number", "shot")
    assert (len(placed), placed["G1/20.jpg"], placed["G1/21.jpg"], placed["G1/z/2.jpg"]) == (
        40,
        ("A1", 19),
        ("A2", 19),
        ("A2", 0),
    )
    assert all("ERR_FAILED" in problem for problem in page_problems)
    page_problems.clear()
