"""Saves rendered scenes as a depot would keep its own labelled pictures."""

from pathlib import Path

from PIL import Image

from inspection.labels.labelme import write_labelme
from inspection.scenes import Scene


def write_scene(scene: Scene, path: Path) -> None:
    """Writes a JPEG at `path` and its LabelMe file beside it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = Image.fromarray(scene.pixels)
    picture.save(path, "JPEG", quality=90)
    write_labelme(path, picture.size, scene.regions)
