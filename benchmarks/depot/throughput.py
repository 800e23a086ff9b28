"""One train through upload, Celery and PostgreSQL, with inspectors at work and an urgent batch on the way."""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.depot import material
from benchmarks.depot.inspectors import Shift
from benchmarks.depot.material import Material
from benchmarks.depot.running import Person, family, launched, supervisor_of, uploading
from benchmarks.timing import frames_a_second

SHIFT = (0.25, 0.5)  # the inspectors work while this part of the train is inspected; the urgent batch comes after
URGENT_FRAMES = 8
BARE_FRAMES = 400


@dataclass(frozen=True)
class Moment:
    seconds: float
    done: int
    alarms: int
    megabytes: int


def add_arguments(parser: argparse.ArgumentParser) -> None:
    material.add_arguments(parser, 4400)
    parser.add_argument("--inspectors", type=int, default=20)


def run(args: argparse.Namespace, scratch: Path) -> None:
    train = material.prepare(args, scratch)
    with launched(scratch) as depot, ThreadPoolExecutor(1) as aside:
        supervisor = supervisor_of(depot, train)
        other_desk, shift = Person(depot.url, "supervisor", depot.password), Shift(supervisor, args.inspectors)
        worker = max(family(depot.part("--queues=inspect").pid), key=lambda process: process.memory_info().rss)
        moments: list[Moment] = []
        shift_began = shift_ended = None
        started = time.perf_counter()
        with uploading(supervisor, train) as sender:
            while True:
                time.sleep(1 if moments and moments[-1].alarms else 0.2)
                sent = sender.poll() is not None
                batches = supervisor.api("GET", "batches/?name=T1")["results"]
                if sent and not (batches and batches[0]["completed_at"]):
                    raise SystemExit("The upload failed.")
                if not batches:
                    continue
                progress = batches[0]["progress"]
                done, megabytes = progress["captures"] - progress["waiting"], worker.memory_info().rss >> 20
                moments.append(now := Moment(time.perf_counter() - started, done, progress["alarms"], megabytes))
                if not shift_began and done >= SHIFT[0] * args.pictures:
                    shift_began = now
                    shift.start()
                if not shift_ended and done >= SHIFT[1] * args.pictures:
                    shift_ended = now
                    shift.over.set()
                    urgent = aside.submit(_urgent_seconds, other_desk, train)
                if progress["finished"]:
                    break
        assert shift_began and shift_ended
        shift.report()
        print(f"they worked from {shift_began.seconds:.0f} s to {shift_ended.seconds:.0f} s, ", end="")
        print(f"while frames {shift_began.done} to {shift_ended.done} were inspected")
        print(f"an urgent batch of {URGENT_FRAMES}, posted then, was inspected after {urgent.result():.1f} s")
    print(f"inspected {progress['inspected']}, not inspected {progress['not_inspected']}, alarms {progress['alarms']}")
    _report(moments, shift_ended, _bare_rate(train))


def _urgent_seconds(person: Person, train: Material) -> float:
    started = time.perf_counter()
    person.inspect(train.spare[-URGENT_FRAMES:], urgent=True)
    return time.perf_counter() - started


def _bare_rate(train: Material) -> float:
    from inspection import scoring
    from inspection.frames import Source
    from inspection.model import Model

    sources = [Source(path) for path in train.frames[:BARE_FRAMES]]
    return frames_a_second(partial(scoring.inspect, Model.load(train.model)), sources)


def _report(moments: list[Moment], shift_ended: Moment, bare: float) -> None:
    last = moments[-1]
    rate = last.done / last.seconds
    print(f"{last.done} frames in {last.seconds:.0f} s: {rate:.1f} frames/s, {rate / bare:.0%} of the bare {bare:.1f}")
    if last is not shift_ended:
        later = (last.done - shift_ended.done) / (last.seconds - shift_ended.seconds)
        print(f"after the inspectors left: {later:.1f} frames/s, {later / bare:.0%}")
    print("first alarm:", next((f"after {moment.seconds:.1f} s" for moment in moments if moment.alarms), "none"))
    seconds, megabytes = [moment.seconds for moment in moments], [moment.megabytes for moment in moments]
    quarters = np.interp(np.linspace(0, last.seconds, 5), seconds, megabytes)
    print(f"worker memory at each quarter: {', '.join(f'{mb:.0f}' for mb in quarters)} MB; {max(megabytes)} at most")
