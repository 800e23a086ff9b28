"""The default bogie method beside anomalib's PatchCore (WRN-50, 1% coreset): same files, same input size, one run.

pip install '.[benchmark]'
python -m benchmarks.peer DATA [--size 256]

Rates are from file to score, after warming up. PatchCore gets our own reader, and runs as a bare
network without its trainer, which both favour it.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import torch

from benchmarks.timing import frames_a_second
from inspection import scoring
from inspection.frames import Source
from inspection.images import Size, read_image
from inspection.labels.reading import read_dataset
from inspection.lesson import Lesson
from inspection.methods.bogie.tiles import resized
from inspection.model import Model
from inspection.rates import auroc
from inspection.scenes import bogie as scenes
from inspection.scenes.export import write_scene
from inspection.teaching import teach

CORESET = 0.01
MEAN, DEVIATION = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])


class PatchCore:
    def __init__(self, size: Size) -> None:
        from anomalib.models.image.patchcore.torch_model import PatchcoreModel  # after `inspection`: no telemetry

        self.size, self.network = size, PatchcoreModel(layers=("layer2", "layer3"))

    @torch.no_grad()
    def run(self, path: Path) -> Any:
        pixels = torch.from_numpy(resized(read_image(path, lambda _: self.size).pixels, self.size))
        return self.network(((pixels / 255 - MEAN) / DEVIATION).permute(2, 0, 1)[None])

    def teach(self, paths: Sequence[Path]) -> None:
        for path in paths:
            self.run(path)
        self.network.subsample_embedding(CORESET)
        self.network.eval()

    def fill(self, paths: Sequence[Path], as_if: int) -> None:
        """A memory as large as the coreset of `as_if` frames, without the half hour that choosing it takes."""
        patches = [self.run(path) for path in paths]
        self.network.memory_bank = torch.cat(patches)[: round(CORESET * as_if * len(patches[0]))]
        self.network.eval()

    def scores(self, paths: Iterable[Path]) -> list[float]:
        return [float(self.run(path).pred_score) for path in paths]


def our_scores(model: Model) -> Callable[[Iterable[Path]], list[float]]:
    return lambda paths: [prediction.score or 0.0 for _, prediction in scoring.inspect(model, map(Source, paths))]


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def transistor(data: Path, side: int) -> None:
    train, test = (read_dataset("bogie", [data / "transistor"], split) for split in ("train", "test"))
    peer = PatchCore((side, side))
    model, ours = timed(lambda: teach("bogie", train, Lesson(options={"size": str(side)})))
    _, theirs = timed(lambda: peer.teach([sample.path for sample in train.samples]))
    for name, score, seconds in (("Wheeltapper", our_scores(model), ours), ("PatchCore", peer.scores, theirs)):
        paths = [sample.path for sample in test.samples]
        rate, scores = frames_a_second(score, paths), score(paths)
        normal, faulty = (
            [value for sample, value in zip(test.samples, scores, strict=True) if test.faulty(sample) == wanted]
            for wanted in (False, True)
        )
        figures = f"AUROC {auroc(normal, faulty):.4f}, {rate:.1f} frames/s, teaching {seconds:.0f} s"
        print(f"transistor at {side} x {side}, {name}: {figures}", flush=True)


def wayside_frames(folder: Path) -> None:
    paths = [folder / f"{number}.jpg" for number in range(200)]
    for number, path in enumerate(paths):
        write_scene(scenes.render("side", number, number), path)
    model = teach("bogie", read_dataset("bogie", paths[:20], "train"), Lesson(steps=10))  # rates do not depend on it
    width, height = model.card.settings["tile"]
    peer = PatchCore((width, height))
    peer.fill(paths[:3], as_if=len(paths))
    ours, theirs = frames_a_second(our_scores(model), paths), frames_a_second(peer.scores, paths[:15])
    print(f"1400 x 1024 at {width} x {height}: {ours:.1f} against {theirs:.2f} frames/s, {ours / theirs:.1f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds `transistor`")
    parser.add_argument("--size", type=int, default=256, help="of the transistor pictures; 0 leaves them out")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        wayside_frames(Path(folder))
    if args.size:
        transistor(args.data, args.size)


if __name__ == "__main__":
    main()
