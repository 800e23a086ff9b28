"""Rendered 1400x1024 bogie frames, each of its own place, and a model taught on others."""

import argparse
import hashlib
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

import inspection
from inspection.scenes import bogie
from tests.launched import COMMAND

TAUGHT = range(60)
SPARE = range(100, 116)
FIRST_OF_PASS = 1000
FAULTY_EVERY = 50
PER_CAR = 80


@dataclass(frozen=True)
class Material:
    model: Path
    folder: Path  # one train's pass, named {car}_{shot}
    frames: list[Path]
    spare: list[Path]  # normal, and neither taught nor in the pass


def add_arguments(parser: argparse.ArgumentParser, pictures: int) -> None:
    parser.add_argument("--pictures", type=int, default=pictures)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="holds the frames and the model between runs")
    parser.add_argument("--model", type=Path, metavar="FILE", help="use this bogie model, and teach none")


def prepare(args: argparse.Namespace, scratch: Path) -> Material:
    kept = (args.keep or scratch).resolve()
    frames = rendered(kept, range(FIRST_OF_PASS, FIRST_OF_PASS + args.pictures))
    (folder := scratch / "pass").mkdir()
    for number, frame in enumerate(frames):
        (folder / f"{number // PER_CAR + 1:04}_{number % PER_CAR + 1}.jpg").symlink_to(frame)
    return Material(args.model or _taught(kept), folder, frames, rendered(kept, SPARE))


def rendered(kept: Path, places: Sequence[int]) -> list[Path]:
    def render(place: int) -> Path:
        if not (path := kept / "frames" / f"{place}.jpg").exists():
            faulty = place >= FIRST_OF_PASS and place % FAULTY_EVERY == 0
            scene = bogie.render("side", place, place, bogie.FAULTS[0] if faulty else None)
            Image.fromarray(scene.pixels).save(draft := path.with_suffix(".part"), "JPEG", quality=90)
            draft.replace(path)
        return path

    (kept / "frames").mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(render, places))


def _taught(kept: Path) -> Path:
    """It is named for the library's source, so a kept model is never one that older code taught."""
    source = b"".join(path.read_bytes() for path in sorted(Path(inspection.__file__).parent.rglob("*.py")))
    model = kept / f"bogie-{hashlib.sha256(source).hexdigest()[:12]}.safetensors"
    if not model.exists():
        subprocess.run([*COMMAND, "train", "bogie", *rendered(kept, TAUGHT), "--out", model], check=True)
    return model
