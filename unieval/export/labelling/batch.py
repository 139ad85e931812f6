"""Some images, and what is to be drawn on each, in terms that every labelling tool has."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from PIL import Image

from unieval.core.dataset import Annotations, Dataset
from unieval.export.formats.outlines import as_rectangle, joined
from unieval.geometry.keypoints import Keypoints
from unieval.geometry.masks import Masks
from unieval.geometry.oriented import OrientedBoxes
from unieval.matching.pairs import PairTable
from unieval.readers.io.files import Entry, is_picture, suffix
from unieval.readers.io.pictures import PictureFiles

PICTURES = "images/"
_DETAIL = 48, 48  # steps across and down a mask: few enough points to correct by hand


@dataclass(frozen=True, eq=False)
class Region:
    """One prediction or label. That of a whole image has neither a box nor a polygon."""

    name: str
    score: float | None = None
    box: np.ndarray | None = None  # before it is turned about its centre
    degrees: float = 0
    polygon: np.ndarray | None = None
    points: Mapping[str, np.ndarray] = field(default_factory=dict)  # keypoints, by name


@dataclass(frozen=True, eq=False)
class TaskBatch:
    table: PairTable
    images: np.ndarray  # rows of the dataset's
    with_labels: bool = False
    image_url: str | None = None  # what comes before each picture's name, where a tool needs its address
    comments: Mapping[str, str] = field(default_factory=dict)  # of the flagged images, by name

    @property
    def dataset(self) -> Dataset:
        return self.table.dataset

    def comment(self, image: int) -> str | None:
        return self.comments.get(self.dataset.images.names[image])

    def size(self, image: int) -> np.ndarray:
        return np.array([self.dataset.images.width[image], self.dataset.images.height[image]])

    def predictions(self, image: int) -> list[Region]:
        """All that the thresholds keep, selected or not: one left out would look forgotten."""
        side = self.dataset.predictions
        scores = ((row, None if side.score is None else float(side.score[row])) for row in self._kept[image])
        return [_region(self.dataset, side, row, score) for row, score in scores]

    def labels(self, image: int) -> list[Region]:
        rows = self._labelled[image] if self.with_labels else []
        return [_region(self.dataset, self.dataset.objects, row, None) for row in rows]

    @cached_property
    def _kept(self) -> dict[int, list[int]]:
        rows = self.table.prediction
        return self._by_image(self.dataset.predictions, np.unique(rows[rows >= 0]))

    @cached_property
    def _labelled(self) -> dict[int, list[int]]:
        return self._by_image(self.dataset.objects, np.flatnonzero(~self.dataset.objects.crowd))

    def _by_image(self, side: Annotations, rows: np.ndarray) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {image: [] for image in self.images.tolist()}
        rows = rows[np.isin(side.image[rows], self.images)]
        for row, image in zip(rows.tolist(), side.image[rows].tolist(), strict=True):
            found[image].append(row)
        return found

    @cached_property
    def file_names(self) -> dict[int, str]:
        """Each image's name as a path that stays inside a folder, with its picture's ending."""
        names: dict[str, int] = {}
        for image in self.images.tolist():
            steps = self.dataset.images.names[image].replace("\\", "/").split("/")
            name = "/".join(step.replace(":", "") for step in steps if step.strip(".:")) or str(image)
            name += "" if is_picture(name) else self._ending(image)
            names[f"{image}/{name}" if name in names else name] = image
        return {image: name for name, image in names.items()}

    def _ending(self, image: int) -> str:
        pictures = self.dataset.pictures
        if isinstance(pictures, PictureFiles):
            return suffix(pictures.names[image] or ".jpg")
        content = pictures.read(image) if pictures else None
        return f".{Image.open(io.BytesIO(content)).format}".lower() if content else ".jpg"

    def pictures(self) -> dict[str, Entry]:
        pictures = self.dataset.pictures
        found: dict[str, Entry | None] = {}
        for image, name in self.file_names.items() if pictures else ():
            if isinstance(pictures, PictureFiles):  # then they are only read as they are written
                found[name] = pictures.files.entries.get(pictures.names[image] or "")
            elif pictures:
                found[name] = pictures.read(image)
        return {PICTURES + name: entry for name, entry in found.items() if entry is not None}


@dataclass(frozen=True)
class Tool:
    title: str
    files: Callable[[TaskBatch], dict[str, bytes]]  # the tasks come first
    needs_pixels: bool


def _region(dataset: Dataset, side: Annotations, row: int, score: float | None) -> Region:
    name, shapes = dataset.classes.names[side.label[row]], side.shapes
    if not dataset.task.has_shapes:
        return Region(name, score)
    if isinstance(shapes, Masks):
        if lines := [line for line in shapes.outline(row, _DETAIL) if len(line) > 2]:
            return Region(name, score, polygon=joined(lines))
    elif isinstance(shapes, OrientedBoxes):
        rectangle = None if dataset.normalised else as_rectangle(shapes.corners[row])
        return (
            Region(name, score, *rectangle) if rectangle else Region(name, score, polygon=shapes.corners[row])
        )
    elif isinstance(shapes, Keypoints):
        every = zip(shapes.skeleton.names, shapes.points[row], shapes.visibility[row], strict=True)
        return Region(
            name, score, side.box[row], points={own: at for own, at, seen in every if seen and at.any()}
        )
    return Region(name, score, side.box[row])
