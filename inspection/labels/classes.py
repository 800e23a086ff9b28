"""Class names: which spellings are one class, and which classes are faults."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

from inspection.samples import Dataset

# The fastener paper's pinyin initials.
STATE_CODES = {"zc": "normal", "ds": "missing", "dl": "broken", "wy": "displaced", "yw": "foreign object"}
HARMLESS = frozenset({"normal", "good", "moving", "moving part", "harmless change", "dirt", "water"})
PART = "part:"  # starts the name of a region that marks a part of a car, such as `part:door`
FAULTS = frozenset({"missing", "broken", "displaced", "foreign object", "damaged", "other", "abnormal"})


def class_key(name: str) -> str:
    """Equal for two spellings of one class, such as `Foreign_Object`, `foreign object` and `yw`."""
    key = re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()
    return STATE_CODES.get(key, key)


def is_fault(name: str, normal: Collection[str] = ()) -> bool:
    key = class_key(name)
    return key not in HARMLESS and not key.startswith(PART) and key not in map(class_key, normal)


def is_part(name: str, fault: bool) -> bool:
    """Is this class a part in good order, such as a sound clip, rather than a fault or a harmless mark?"""
    return not fault and class_key(name) not in HARMLESS - {"normal", "good"}


def is_background(name: str) -> bool:
    """Labelling tools' own entries, which mark no object."""
    return class_key(name) in {"background", "ignore", "unlabeled", "unlabelled", "void"}


def spellings(names: Iterable[str]) -> dict[str, str]:
    """Each name's stored form: ours for the classes we know, else the user's commonest spelling."""
    counts = Counter(names)
    chosen = {key: key for key in HARMLESS | FAULTS}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        chosen.setdefault(class_key(name), " ".join(unicodedata.normalize("NFC", name).split()))
    return {name: chosen[class_key(name)] for name in counts}


def class_counts(dataset: Dataset) -> dict[str, int]:
    """How many regions, or whole pictures, each class has."""
    counts = Counter(name for sample in dataset.samples for name in sample.names)
    return {name: counts[name] for name in dataset.labels}
