import json
import zlib

import numpy as np
import pytest
from PIL import Image

from inspection.labels.reading import read_dataset


class Folder:
    """A data set under construction. Its pictures are 200x100, and each is unlike the others."""

    def __init__(self, root):
        self.root = root

    def _path(self, name):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def pictures(self, *names, size=(200, 100), **saving):
        for name in names:
            blocks = np.random.default_rng(zlib.crc32(name.encode())).integers(0, 255, (4, 4, 3), np.uint8)
            Image.fromarray(blocks).resize(size).save(self._path(name), **saving)

    def write(self, name, content):
        if isinstance(content, np.ndarray):
            content = Image.fromarray(content)
        if isinstance(content, Image.Image):
            content.save(self._path(name))
        else:
            content = json.dumps(content) if isinstance(content, dict | list) else content
            self._path(name).write_bytes(content.encode() if isinstance(content, str) else content)

    def labelme(self, name, *shapes, **fields):
        """Each shape is a class name, for the box (20, 10, 60, 50), or the entries that differ from that."""
        plain = {"label": "pit", "points": [[20, 10], [60, 50]], "shape_type": "rectangle"}
        shapes = [plain | ({"label": shape} if isinstance(shape, str) else shape) for shape in shapes]
        self.write(name, {"shapes": shapes, "imageWidth": 200, "imageHeight": 100} | fields)

    def read(self, task="fastener", split="train", normal=(), inside=("",)):
        return read_dataset(task, [self.root / name for name in inside], split, normal)

    def boxes(self, *arguments, **options):
        """Picture -> its (class, box) pairs."""
        return {
            sample.path.relative_to(self.root).as_posix(): [(r.label, tuple(map(round, r.box))) for r in sample.regions]
            for sample in self.read(*arguments, **options).samples
        }


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "set")
