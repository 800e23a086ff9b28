"""The whole product, as `wheeltapper up` runs it: `python -m benchmarks.depot throughput | side-frames DATA`."""

import argparse
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, Popen
from tempfile import TemporaryDirectory

import psutil
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from inspection import scoring
from inspection.evaluation import hits
from inspection.findings import Finding
from inspection.frames import Source
from inspection.labels.reading import read_dataset
from inspection.model import Model
from inspection.scenes import bogie
from tests.chromium import FLAGS
from tests.launched import COMMAND, Launched, wait_for
from wheeltapper import programs

CAMERA = "bogie-side-left"
SCENES = 100


@contextmanager
def signed_in(scratch: Path) -> Iterator[tuple[Launched, Page]]:
    environment = {key: value for key, value in os.environ.items() if key not in ("DATABASE_URL", "REDIS_URL")}
    environment["WHEELTAPPER_HOME"] = str(scratch / "home")
    with Launched(environment, scratch / "up.log") as depot, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=programs.find("chromium"), args=FLAGS).new_page(
            base_url=depot.url
        )
        page.set_default_timeout(300_000)
        page.goto("/")
        page.get_by_label("Username").fill("supervisor")
        page.get_by_label("Password").fill(depot.password)
        page.get_by_role("button", name="Sign in").click()
        yield depot, page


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
    page.goto("about:blank")


def get(page: Page, route: str) -> dict:
    return page.request.get(f"/api/v1/{route}").json()


def finished(page: Page, batch: int) -> bool:
    return get(page, f"batches/{batch}/")["progress"]["finished"]


def side_frames(args: argparse.Namespace, scratch: Path) -> None:
    """Real frames with pasted objects, taught and uploaded through the browser."""
    frames = sorted((args.data / "tfds/side-frame").glob("*.jpg"))
    pasted = {s.path.name: s for s in read_dataset("bogie", [args.data / "tfds/side-frame-pasted"], "test").samples}
    with signed_in(scratch) as (_, page):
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


def rendered(folder: Path, count: int, first_place: int, faulty_every: int = 0) -> list[Path]:
    """Beyond the first scenes, a JPEG comment makes each file's bytes its own."""
    folder.mkdir()
    paths = [folder / f"{number}.jpg" for number in range(count)]
    for number, path in enumerate(paths[: 2 * SCENES]):
        fault = bogie.FAULTS[0] if faulty_every and number % faulty_every == 0 else None
        Image.fromarray(bogie.render("side", first_place + number, number, fault).pixels).save(path, quality=90)
    for number, path in enumerate(paths[2 * SCENES :]):
        jpeg = paths[number % (2 * SCENES)].read_bytes()
        path.write_bytes(jpeg[:2] + b"\xff\xfe\x00\x0a" + f"{number:8}".encode() + jpeg[2:])
    return paths


def throughput(args: argparse.Namespace, scratch: Path) -> None:
    """Rendered 1400x1024 frames through `wheeltapper upload`, Celery and PostgreSQL, against the bare library."""
    normal, frames = rendered(scratch / "normal", 60, 0), rendered(scratch / "pass", args.pictures, 1000, 100)
    with signed_in(scratch) as (depot, page):
        teach(page, normal)
        warming = upload(page, normal[:1], "pass")
        wait_for(lambda: finished(page, warming), 120)
        page.goto("/account/")
        page.get_by_label("Name").fill("benchmark")
        page.get_by_role("button", name="Make a token").click()
        environment = {**os.environ, "WHEELTAPPER_URL": depot.url, "WHEELTAPPER_TOKEN": page.inner_text(".secret")}
        (scratch / "model").write_bytes(page.request.get("/api/v1/models/1/file/").body())
        worker = max(depot.part("--queues=inspect").children(), key=lambda child: child.memory_info().rss)

        started, batch, first_alarm, memory = time.perf_counter(), warming + 1, 0.0, []
        with Popen(
            [*COMMAND, "upload", scratch / "pass", "--camera", CAMERA], env=environment, stdout=DEVNULL
        ) as sender:
            while not first_alarm or sender.poll() is None or not finished(page, batch):
                if not first_alarm and get(page, f"alarms/?batch={batch}").get("results"):
                    first_alarm = time.perf_counter() - started
                memory.append(psutil.Process(worker.pid).memory_info().rss >> 20)
                time.sleep(1 if first_alarm else 0.2)
        seconds = time.perf_counter() - started

    model, sources = Model.load(scratch / "model"), [Source(path) for path in frames[:400]]
    list(scoring.inspect(model, sources[:8]))
    started = time.perf_counter()
    bare = sum(1 for _ in scoring.inspect(model, sources)) / (time.perf_counter() - started)
    rate = len(frames) / seconds
    print(f"{len(frames)} frames in {seconds:.0f} s: {rate:.1f} frames/s, {rate / bare:.0%} of the bare {bare:.1f}")
    print(f"first alarm after {first_alarm:.1f} s")
    print(f"worker memory: {memory[len(memory) // 4]} MB at a quarter, {memory[-1]} at the end, {max(memory)} at most")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    speed, real = commands.add_parser("throughput"), commands.add_parser("side-frames")
    speed.add_argument("--pictures", type=int, default=4400)
    speed.set_defaults(run=throughput)
    real.add_argument("data", type=Path)
    real.set_defaults(run=side_frames)
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        args.run(args, Path(scratch))


if __name__ == "__main__":
    main()
