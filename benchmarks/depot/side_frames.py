"""Real frames with pasted objects, taught and uploaded through the browser."""

import argparse
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.depot.running import CAMERA, launched
from inspection.findings import Finding
from inspection.labels.reading import read_dataset
from tests.chromium import FLAGS
from tests.launched import wait_for
from wheeltapper import programs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path)


@contextmanager
def signed_in(scratch: Path) -> Iterator[Page]:
    with launched(scratch) as depot, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=programs.find("chromium"), args=FLAGS)
        page = browser.new_page(base_url=depot.url)
        page.set_default_timeout(300_000)
        page.goto("/")
        page.get_by_label("Username").fill("supervisor")
        page.get_by_label("Password").fill(depot.password)
        page.get_by_role("button", name="Sign in").click()
        yield page


def upload(page: Page, files: list[Path], kind: str) -> int:
    page.goto(f"/upload/?kind={kind}")
    page.select_option("#id_camera", CAMERA)
    page.set_input_files("#pick-files", files)
    page.click("#start")
    page.wait_for_url("**/batches/*/")
    return int(page.url.split("/")[-2])


def teach(page: Page, files: list[Path]) -> None:
    batch, scenario = upload(page, files, "teaching"), get(page, f"cameras/?name={CAMERA}")["results"][0]["scenario"]
    page.goto(f"/scenarios/{scenario}/teach/")
    page.check(f"[name=batches][value='{batch}']")
    started = time.perf_counter()
    page.get_by_role("button", name="Start teaching").click()
    page.wait_for_url("**/models/*/")
    print(
        f"taught on {len(files)} pictures in {time.perf_counter() - started:.0f} s, from the button to the model's page"
    )


def get(page: Page, route: str) -> dict:
    return page.request.get(f"/api/v1/{route}").json()


def finished(page: Page, batch: int) -> bool:
    return get(page, f"batches/{batch}/")["progress"]["finished"]


def run(args: argparse.Namespace, scratch: Path) -> None:
    from inspection.evaluation import hits

    frames = sorted((args.data / "tfds/side-frame").glob("*.jpg"))
    pasted = {s.path.name: s for s in read_dataset("bogie", [args.data / "tfds/side-frame-pasted"], "test").samples}
    with signed_in(scratch) as page:
        teach(page, [path for path in frames if path.stem != "28"])
        batch = upload(
            page, [*(s.path for s in pasted.values()), *(path for path in frames if path.stem == "28")], "pass"
        )
        wait_for(lambda: finished(page, batch), 120)
        names = {capture["id"]: capture["name"] for capture in get(page, f"captures/?batch={batch}")["results"]}
        alarmed = {names[alarm["capture"]] for alarm in get(page, f"alarms/?batch={batch}")["results"]}
        on_object = 0
        for inspection in get(page, f"inspections/?capture__batch={batch}")["results"]:
            if sample := pasted.get(names[inspection["capture"]]):
                top = max(inspection["findings"], key=lambda finding: finding["score"])
                on_object += hits([Finding(top["label"], top["score"], top["box"])], [r.box for r in sample.regions])
    print(f"top finding on the object: {on_object} of {len(pasted)}; alarmed: {len(alarmed & set(pasted))}")
    print(f"the clean 28.jpg alarms: {'28.jpg' in alarmed}")
