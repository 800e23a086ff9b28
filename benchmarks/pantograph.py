"""Teaches the pantograph method and prints what it finds in real stills and video, in drawn arcs and in real ones.

python -m benchmarks.pantograph DATA [--sets pantograph rendered] [--validation]

With --validation only stills carved out of train are judged.
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.track import arguments, report, timed_teaching
from inspection.evaluation import hits
from inspection.findings import Finding, Prediction, Threshold
from inspection.frames import Source
from inspection.geometry import Box, iou
from inspection.images import read_image
from inspection.labels.reading import read_dataset
from inspection.merging import video_events
from inspection.model import Model
from inspection.rates import describe, rate
from inspection.samples import Dataset, Sample
from inspection.scenes import pantograph as scenes
from inspection.scenes.export import write_scene
from inspection.scoring import inspect

SETS = ("pantograph", "rendered")
ARC_SIZES = (0.01, 0.02, 0.035, 0.05, 0.08)  # an arc's reach, in head widths
VISIBLE = 20  # grey levels between the darkest and brightest hundredth of a head's box


def predict(model: Model, paths: Sequence[Path]) -> list[Prediction]:
    return [prediction for _, prediction in inspect(model, map(Source, paths))]


def alarms(model: Model, prediction: Prediction) -> list[Finding]:
    return [finding for finding in prediction.findings if Threshold(model.card.calibration.threshold).alarms(finding)]


def show(title: str, outcomes: Sequence[bool]) -> None:
    print(f"  {title}: {describe(rate(sum(outcomes), len(outcomes)))}", flush=True)


def is_visible(sample: Sample) -> bool:
    x0, y0, x1, y1 = map(int, sample.regions[0].box)
    return bool(np.ptp(np.quantile(read_image(sample.path).pixels[y0:y1, x0:x1].mean(axis=2), (0.01, 0.99))) >= VISIBLE)


def report_stills(model: Model, test: Dataset) -> None:
    results = list(zip(test.samples, predict(model, [sample.path for sample in test.samples]), strict=True))
    found = {
        sample: any(iou(f.box, sample.regions[0].box) >= 0.5 for f in prediction.findings if not f.fault)
        for sample, prediction in results
        if sample.regions
    }
    show("head found, boxed stills", list(found.values()))
    show("head found, where visible", [hit for sample, hit in found.items() if is_visible(sample)])
    show("stills inspected", [prediction.reason is None for _, prediction in results])
    show("stills that alarm", [bool(alarms(model, prediction)) for _, prediction in results])
    for sample, prediction in results:
        if prediction.reason or alarms(model, prediction) or not found.get(sample, True):
            print(f"    {sample.path.name}: {prediction.reason or 'inspected'}, score {prediction.score or 0:.2f}")


def report_drawn_arcs(model: Model, test: Dataset, scratch: Path) -> None:
    """The scenes' forked filaments, which teaching never draws, on the contact strip of each boxed still."""
    rng, outcomes = np.random.default_rng(0), []
    for size in ARC_SIZES:
        boxes = {}
        for number, sample in enumerate(sample for sample in test.samples if sample.regions):
            pixels, (x0, y0, x1, _) = read_image(sample.path).pixels.copy(), sample.regions[0].box
            contact = x0 + (x1 - x0) * rng.uniform(0.25, 0.75), y0 + (x1 - x0) * rng.uniform(0, 0.03)
            path = scratch / f"arc-{number}.jpg"
            boxes[path] = scenes.draw_arc(pixels, contact, size * (x1 - x0), rng)
            Image.fromarray(pixels).save(path, quality=90)
        predictions = predict(model, list(boxes))
        found = [hits(alarms(model, p), [box]) for p, box in zip(predictions, boxes.values(), strict=True)]
        show(f"drawn arcs reaching {size:.1%} of the head's width", found)
        outcomes += found
    show("drawn arcs", outcomes)


def report_real_arcs(model: Model, folder: Path, scratch: Path) -> None:
    """Someone's boxes (red) and captions (blue) are printed on these. They are painted out, and then say where a hit
    must lie."""
    found, reasons = [], Counter[str]()
    for path in sorted(folder.glob("*.jpg")):
        pixels = read_image(path).pixels
        red, green, blue = np.moveaxis(pixels.astype(int), 2, 0)
        lines = ((red - green > 70) & (red - blue > 50)).astype(np.uint8)
        captions = cv2.morphologyEx(
            ((blue - red > 70) & (green < 115)).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((7, 7))
        )
        printed = lines.copy()
        for x, y, width, height, _ in cv2.connectedComponentsWithStats(captions)[2][1:]:
            if width > 50:
                printed[y : y + height, x : x + width] = 1
        clean = cv2.inpaint(pixels, cv2.dilate(printed, np.ones((7, 7))), 3, cv2.INPAINT_TELEA)
        Image.fromarray(clean).save(scratch / f"{path.stem}.png")
        (prediction,) = predict(model, [scratch / f"{path.stem}.png"])
        frames = cv2.connectedComponentsWithStats(lines)[2][1:]
        burnt = [f for f in alarms(model, prediction) if _brightest(clean, f.box) >= 245]
        found.append(hits(burnt, [(x, y, x + w, y + h) for x, y, w, h, _ in frames if min(w, h) > 20]))
        reasons[prediction.reason or "inspected"] += 1
    show(f"real arcs, from another camera ({_counts(reasons)})", found)


def _brightest(pixels: np.ndarray, box: Box) -> int:
    x0, y0, x1, y1 = map(int, box)
    return int(pixels[y0 : y1 + 1, x0 : x1 + 1].min(axis=2).max())


def _counts(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.most_common())


def report_video(model: Model, path: Path) -> None:
    predict(model, [path])  # the first frames build the fast path
    started, spent = time.perf_counter(), time.process_time()
    frames = predict(model, [path])
    seconds, cpu = time.perf_counter() - started, time.process_time() - spent
    events = video_events("pantograph", frames, Threshold(model.card.calibration.threshold))
    spans = [(event.peak.finding.label, *np.round(event.span, 2).tolist()) for event in events]
    heads = sum(any(not finding.fault for finding in frame.findings) for frame in frames)
    print(
        f"  {path.name}: {len(events)} events {spans}; "
        f"{_counts(Counter(frame.reason or 'inspected' for frame in frames))}; head found in {heads}; "
        f"{len(frames) / seconds:.0f} frames/s, {1000 * cpu / len(frames):.1f} ms of CPU a frame"
    )


def run_real(options: argparse.Namespace, scratch: Path) -> None:
    folder = options.data / "pantograph"
    train = read_dataset("pantograph", [folder], "train")
    if options.validation:
        # The stills of one run are named in order, so the last third is another stretch of line.
        ordered = sorted(train.samples, key=lambda sample: sample.path.name)
        edge = 2 * len(ordered) // 3
        train, test = (Dataset(tuple(part), train.labels) for part in (ordered[:edge], ordered[edge:]))
    else:
        test = read_dataset("pantograph", [folder], "test")
    model = timed_teaching("pantograph", "pantograph", train, options)
    report_stills(model, test)
    report_drawn_arcs(model, test, scratch)
    if not options.validation:
        report_real_arcs(model, folder / "arcs-overprinted", scratch)
        for path in sorted(folder.glob("*.mp4")):
            report_video(model, path)


def run_rendered(options: argparse.Namespace, scratch: Path) -> None:
    """Taught on arc-free scenes; a fifth of all scenes look into the sun, and a fifth are in a tunnel."""
    for seed in range(60):
        write_scene(scenes.render("roof", seed, seed), scratch / "train" / f"{seed:05}.jpg")
    for seed in range(10_000, 10_200):
        fault = scenes.FAULTS[0] if seed % 2 else None
        write_scene(scenes.render("roof", seed, seed, fault), scratch / "test" / f"{seed:05}.jpg")
    model = timed_teaching("pantograph", "rendered", read_dataset("pantograph", [scratch], "train"), options)
    report("rendered", model, read_dataset("pantograph", [scratch], "test"))
    scenes.render_video(scratch / "run.mp4", 10_000, 4, 8, arcs=[(1, 1.04), (2, 2.6)], lost=[(4, 7)])
    report_video(model, scratch / "run.mp4")


def main() -> None:
    options = arguments(__doc__, SETS)
    for name in options.sets:
        with tempfile.TemporaryDirectory() as scratch:
            (run_rendered if name == "rendered" else run_real)(options, Path(scratch))


if __name__ == "__main__":
    main()
