"""Pictures with their labels, whatever format they came in."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from inspection.geometry import Box, Outline


@dataclass(frozen=True)
class Region:
    label: str
    box: Box
    outline: Outline = ()


@dataclass(frozen=True)
class Sample:
    path: Path
    group: str  # the place, car or source photo; a group is never split between fitting and validation
    regions: tuple[Region, ...] = ()
    labelled: bool = True  # False: nobody said what is in it, so it is never background
    whole_label: str = ""  # a class given to the whole picture, as MVTec-style folders do
    mask: Path | None = None  # a PNG mask, more exact than the regions traced from it
    ignored: tuple[Outline, ...] = ()  # its camera's ignored zones, in which no finding will ever alarm

    @property
    def names(self) -> list[str]:
        """The whole picture's class, if it has one, and each region's."""
        return [name for name in (self.whole_label, *(region.label for region in self.regions)) if name]

    def renamed(self, names: Mapping[str, str]) -> "Sample":
        regions = tuple(replace(region, label=names[region.label]) for region in self.regions)
        return replace(self, regions=regions, whole_label=names.get(self.whole_label, ""))


@dataclass(frozen=True)
class Dataset:
    samples: tuple[Sample, ...]  # within a group, in the order they were taken
    labels: Mapping[str, bool]  # class name -> is it a fault

    def faulty(self, sample: Sample) -> bool:
        return any(self.labels.get(name) for name in sample.names)
