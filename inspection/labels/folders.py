"""MVTec-style folders, where a folder's name is the class of the pictures in it."""

from collections.abc import Collection, Sequence
from pathlib import Path

from inspection.labels.classes import FAULTS, class_key, is_fault
from inspection.labels.layout import PICTURE_FOLDERS
from inspection.labels.splits import split_named

# Pictures in a folder of such a name must never be taken for normal ones, even with no `good` beside it.
FAULT_FOLDERS = FAULTS | {
    "anomaly",
    "anomalous",
    "bad",
    "defect",
    "defects",
    "defective",
    "fault",
    "faults",
    "faulty",
    "ng",
}


def class_folder(folder: Path, roots: Sequence[Path], normal: Collection[str]) -> Path | None:
    """This folder or the one above it, within the named ones, whose name is a class."""
    for candidate in (folder, *folder.parents):
        if not any(candidate.is_relative_to(root) for root in roots):
            break
        if split_named(candidate.name) or candidate.name.lower() in PICTURE_FOLDERS:
            continue
        if class_key(candidate.name) in FAULT_FOLDERS or any(
            not is_fault(peer.name, normal) for peer in _peers(candidate, roots)
        ):
            return candidate
    return None


def _peers(folder: Path, roots: Sequence[Path]) -> list[Path]:
    """The folders that stand on a level with it, itself included."""
    parent = folder.parent
    if split_named(parent.name):
        splits = [path for path in parent.parent.iterdir() if split_named(path.name) and path.is_dir()]
        # `test/scratch` is a class beside `train/good`, but `train/car-12` is not one beside `test/good`.
        sides = [path for path in splits if path == parent or split_named(path.name) == "train"]
        return [path for side in sides for path in side.iterdir() if path.is_dir()]
    if any(parent.is_relative_to(root) for root in roots):
        return [path for path in parent.iterdir() if path.is_dir()]
    return [root for root in roots if root.parent == parent]
