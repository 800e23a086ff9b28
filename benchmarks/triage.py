"""From a verdict's key press to the next picture on screen, in Chromium: `python -m benchmarks.triage`.

It starts its own PostgreSQL and gunicorn, with alarms on rendered 1400x1024 bogie pictures.
"""

import argparse
import socket
from contextlib import closing

import numpy as np
from django.core.management import call_command
from playwright.sync_api import Page, sync_playwright

from tests import conftest  # sets Django up on a scratch home, so it comes before anything with models

# isort: split
from inspection.scenes import bogie
from tests import depot
from tests.chromium import FLAGS
from tests.launched import free_port
from webapp.triage.models import Verdict
from wheeltapper import programs, servers, services
from wheeltapper.processes import Process

# A task queued from an animation frame runs once that frame has been painted.
STOPWATCH = """() => {
  window.times = [];
  const desk = document.querySelector("#desk");
  let pressed;
  addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
  new MutationObserver(() => {
    if (desk.dataset.shown) requestAnimationFrame(() => setTimeout(() => times.push(performance.now() - pressed)));
  }).observe(desk, { attributeFilter: ["data-shown"] });
}"""


def raise_alarms(count: int) -> None:
    batch, camera = depot.batch(), depot.camera("bogie-side-left")
    for place in range(count):
        scene = bogie.render("side", place, 0, bogie.FAULTS[0])
        found = depot.finding(box=scene.regions[0].box, outline=scene.regions[0].outline)
        depot.inspected(batch, camera, found, pixels=scene.pixels, car=depot.car(f"{place:04}"))


def judge(page: Page, count: int, look_ms: int) -> list[float]:
    page.locator("#desk[data-shown]").wait_for()
    page.wait_for_timeout(1000)
    page.evaluate(STOPWATCH)
    for done in range(count):
        page.keyboard.press("c" if done % 4 == 0 else "1")
        page.wait_for_timeout(look_ms)
        while page.evaluate("times.length") <= done:
            page.wait_for_timeout(20)
    page.wait_for_timeout(1000)
    return page.evaluate("times")


def listening(port: int) -> bool:
    with closing(socket.socket()) as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def measure(count: int, look_ms: int) -> list[float]:
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    web = Process("web", services.web(f"127.0.0.1:{port}"), conftest.HOME / "web.log", ready=lambda: listening(port))
    with web, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=programs.find("chromium"), args=FLAGS)
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        page.context.add_cookies([depot.session_cookie(depot.user("inspector"), address)])
        page.goto(f"{address}/triage/next/")
        return judge(page, count, look_ms)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verdicts", type=int, default=100)
    parser.add_argument("--look", type=int, default=500, help="milliseconds between key presses")
    options = parser.parse_args()
    try:
        with servers.postgres(conftest.HOME), servers.redis(conftest.HOME):
            call_command("migrate", verbosity=0)
            raise_alarms(options.verdicts + 1)
            times = measure(options.verdicts, options.look)
            saved = Verdict.objects.count()
    finally:
        conftest.pytest_unconfigure()
    median, p95, worst = np.percentile(times, [50, 95, 100])
    print(f"{len(times)} key presses {options.look} ms apart, {saved} verdicts saved")
    print(f"key to picture: median {median:.0f} ms, p95 {p95:.0f} ms, worst {worst:.0f} ms")
    print(f"within 100 ms: {sum(time <= 100 for time in times)} of {len(times)}")


if __name__ == "__main__":
    main()
