"""Pages and the API on a million captures, and on a tenth of that: `python -m benchmarks.pages FOLDER`.

FOLDER holds a private PostgreSQL. It is filled with generated rows the first time, and used again after that.
"""

import argparse
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from django.core.management import call_command
from django.db import connection
from django.test import Client

from tests import conftest  # sets Django up on a scratch home, so it comes before anything with models

# isort: split
from benchmarks import large_depot
from tests import depot
from webapp.captures.models import Batch, Capture
from webapp.fleet.models import Car, Train
from webapp.lines.models import Line
from webapp.rates.days import forget_days
from webapp.triage.models import Alarm
from webapp.tuning import history, replay
from wheeltapper import servers

COPIES = {"tenth": 25, "whole": 250}  # of the sample, in the database of each name
API = "/api/v1"


@dataclass(frozen=True)
class Page:
    name: str
    request: Callable[[], Any]  # each call asks for another car, alarm or place
    target_ms: int = 150
    before: Callable[[], Any] = lambda: None  # not timed


def use(database: str) -> None:
    connection.close()
    connection.settings_dict["NAME"] = database


@contextmanager
def filled(folder: Path) -> Iterator[None]:
    (folder / "logs").mkdir(parents=True, exist_ok=True)
    connection.settings_dict["HOST"] = str(folder / "postgres")
    done = folder / "filled"
    if not done.exists():
        with servers.postgres(folder, durable=False), connection.cursor() as cursor:
            for database in ("sample", *COPIES):
                cursor.execute(f"DROP DATABASE IF EXISTS {database}")
            cursor.execute("CREATE DATABASE sample")
            _fill()
        done.touch()
    with servers.postgres(folder):
        for database in COPIES:
            use(database)
            call_command("migrate", verbosity=0)
        yield
        connection.close()


def _fill() -> None:
    use("sample")
    call_command("migrate", verbosity=0)
    large_depot.make_sample()
    for database, copies in COPIES.items():
        use("postgres")
        connection.cursor().execute(f"CREATE DATABASE {database} TEMPLATE sample")
        use(database)
        large_depot.multiply(copies)
    connection.close()


def signed_in() -> Client:
    return depot.signed_in(depot.user(), SERVER_NAME="localhost")


def forget_previews() -> None:
    history._kept.cache_clear()
    replay._sightings.cache_clear()


def pages(client: Client) -> list[Page]:
    rng, line = np.random.default_rng(0), Line.objects.get()

    def any_of(rows: Any) -> Callable[[], Any]:
        return partial(rng.choice, list(rows.order_by("pk").values_list("pk", flat=True)))

    def get(address: str, pick: Callable[[], Any] = str) -> Callable[[], Any]:
        return lambda: client.get(address.format(pick()))

    def window(metres: int) -> Callable[[], Any]:
        def pick() -> str:
            start = rng.uniform(0, line.end_m - metres)
            return f"start={start}&end={start + metres}"

        return get(f"{API}/lines/{line.pk}/map/?{{}}", pick)

    waiting, car = any_of(Alarm.objects.unsettled()), any_of(Car.objects.all())
    train_pass, run = (any_of(Batch.objects.filter(kind=kind)) for kind in ("pass", "run"))
    judged: list[int] = []

    def verdict(decision: str) -> Any:
        response = client.post(f"{API}/alarms/{waiting()}/verdict/", {"decision": decision, "reason": "dirt"})
        judged.append(response.json()["id"])
        return response

    def undo() -> None:
        while judged:
            client.post(f"{API}/verdicts/{judged.pop()}/undo/")

    found = [
        Page("Home", get("/")),
        Page("Alarm queue", get("/triage/")),
        Page("Alarm queue, all states", get("/triage/?state=all")),
        Page("Look-alike gallery", get("/triage/gallery/")),
        Page("Next alarms for the desk", partial(client.post, f"{API}/alarms/next/")),
        Page("An alarm's card", get("/alarms/{}/card", waiting)),
        Page("Verdict: dismiss", partial(verdict, "dismissed"), before=undo),
        Page("Verdict: confirm", partial(verdict, "confirmed"), before=undo),
        Page("Defect queue", get("/defects/")),
        Page("Audit queue", get("/audit/")),
        Page("Batches", get("/batches/")),
        Page("Sign-off of a pass", get("/batches/{}/sign-off/", train_pass)),
        Page("Sign-off of a run", get("/batches/{}/sign-off/", run)),
        Page("Car map", get("/cars/{}/", car)),
        Page("Train map", get("/trains/{}/", any_of(Train.objects.all()))),
        Page("Pass map", get("/batches/{}/map/", train_pass)),
        Page("Kilometre map, page", get(f"/lines/{line.pk}/")),
        Page("Kilometre map, whole line", get(f"{API}/lines/{line.pk}/map/")),
        Page("Kilometre map, 20 km", window(20_000)),
        Page("Kilometre map, 20 m", window(20)),
        Page("Search, part of a number", get("/search/?q={}", partial(rng.integers, 10, 100))),
        Page("Search, a place", get(f"{API}/search/?q=K{{}}%2B300", partial(rng.integers, 100))),
    ]
    for name in ("alarms", "verdicts", "defects", "batches", "captures", "inspections", "cars", "trains", "audits"):
        found.append(Page(f"API list of {name}", get(f"{API}/{name}/")))
    # As in a working depot, a day has changed since the statistics were last read.
    changed = partial(forget_days, [Batch.objects.latest("taken_at").taken_at - timedelta(hours=12)])
    found.append(Page("Statistics, all scenarios", get("/rates/"), 300, changed))
    for name, camera in (("bogies", "bogie-side-left"), ("fasteners", "fasteners-slab")):
        scenario = depot.camera(camera).scenario
        address = f"/models/{scenario.active_model_id}/threshold/preview/?value={{:.3f}}"
        preview = get(address, partial(rng.uniform, 0.1, 0.9))
        found += [
            Page(f"Statistics, {name}", get(f"/rates/{scenario.pk}/"), 300, changed),
            Page(f"Threshold preview, {name}, cold", preview, 300, forget_previews),
            Page(f"Threshold preview, {name}, dragging", preview, 300),
        ]
    return found


def p95_ms(page: Page, requests: int) -> float:
    """One request comes first and is not counted: it compiles the templates, which a process does once."""
    times = []
    for _ in range(requests + 1):
        page.before()
        started = time.perf_counter()
        response = page.request()
        times.append(time.perf_counter() - started)
        assert response.status_code in (200, 201), (page.name, response.status_code)
    page.before()
    return 1000 * float(np.percentile(times[1:], 95))


def export() -> None:
    """The CSV of every alarm. If it streams, its first rows come early and the process does not grow with the rest."""
    for database in COPIES:
        use(database)
        client, process, lines, progress = signed_in(), psutil.Process(), 0, []
        started, before = time.perf_counter(), process.memory_info().rss
        for chunk in client.get("/reports/period/?as=csv&table=alarms").streaming_content:
            if lines := lines + chunk.count(b"\n"):
                progress.append((time.perf_counter() - started, (process.memory_info().rss - before) >> 20))
        (first, _), (last, _), grown = progress[0], progress[-1], [megabytes for _, megabytes in progress]
        print(
            f"{database}: {lines - 1:,} rows, the first after {first:.1f} s and the last after {last:.0f} s; "
            f"the process grew by {max(grown[: len(grown) // 2])} MB in the first half, and {max(grown)} MB in all"
        )


def measure(only: str, requests: int) -> None:
    times: dict[tuple[str, int], list[float]] = {}
    for database in COPIES:
        use(database)
        forget_previews()
        counts = (f"{kind.objects.count():,} {kind._meta.verbose_name_plural}" for kind in (Capture, Alarm, Car))
        print(f"{database}: {', '.join(counts)}, {Line.objects.get().end_m / 1000:,.0f} km", flush=True)
        for page in pages(signed_in()):
            if re.search(only, page.name, re.IGNORECASE):
                times.setdefault((page.name, page.target_ms), []).append(p95_ms(page, requests))
    print("\n| p95 of | a tenth, ms | the whole, ms | ratio | target |\n| --- | --- | --- | --- | --- |")
    for (name, target), (tenth, whole) in times.items():
        missed = [what for what, over in ((f"{target} ms", whole > target), ("2x", whole > 2 * tenth)) if over]
        outcome = f"misses {' and '.join(missed)}" if missed else "met"
        print(f"| {name} | {tenth:.0f} | {whole:.0f} | {whole / tenth:.1f} | {outcome} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="a regular expression for the pages' names")
    parser.add_argument("--requests", type=int, default=30, help="for each page at each size")
    parser.add_argument("--export", action="store_true", help="read a CSV export instead")
    options = parser.parse_args()
    import_module("webapp.wsgi")  # prepares the process as the web server does
    try:
        with servers.redis(conftest.HOME), filled(options.folder.resolve()):
            if options.export:
                export()
            else:
                measure(options.only, options.requests)
    finally:
        conftest.pytest_unconfigure()


if __name__ == "__main__":
    main()
