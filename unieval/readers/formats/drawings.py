"""Collects the rectangles and polygons that labelling tools write, one at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from unieval.core.errors import InputError
from unieval.core.words import counted, examples
from unieval.geometry.oriented import OrientedBoxes, turned
from unieval.readers import limits
from unieval.readers.formats.attributes import scalar_columns
from unieval.readers.io.files import base, below_shared_folder, suffix, without_ending
from unieval.readers.keys import places, repeated
from unieval.readers.masks import Patch
from unieval.readers.raw import RawAnnotations

_RIM_POINTS = 64


@dataclass(slots=True)
class Shape:
    label: str
    corners: tuple[float, ...]
    outline: list[list[float] | Patch] | None = None  # its parts: polygons and brush masks
    score: float | None = None
    difficult: bool = False
    attributes: dict[str, Any] = field(default_factory=dict)
    oriented: np.ndarray | None = None  # a turned box's four corners, which `corners` bound

    def orient(self, points: np.ndarray) -> None:
        self.oriented, self.corners = points, (*points.min(axis=0), *points.max(axis=0))

    def turn(self, degrees: float, pivot: float = 0.5) -> None:
        """Clockwise, about its centre, or at a `pivot` of 0 its top left."""
        if degrees % 360:
            self.orient(_turned(self.corners, degrees, pivot))


@dataclass(slots=True)
class Drawing:
    """One image and what is drawn on it."""

    name: str
    title: str  # what messages call its file, or its place in one
    size: tuple[float | None, float | None]
    shapes: list[Shape] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # the kinds of shape that have no area
    groups: dict[tuple[str, Any], Shape] = field(default_factory=dict)

    def add(self, shape: Shape, group: Any) -> None:
        """Shapes of one class and group are parts of one object. A box among outlines only bounds them."""
        whole = shape if group is None else self.groups.setdefault((shape.label, group), shape)
        if whole is shape:
            self.shapes.append(shape)
            return
        if shape.outline:
            whole.outline = (whole.outline or []) + shape.outline
        every = np.reshape([*whole.corners, *shape.corners], (-1, 2))
        whole.corners, whole.oriented = (*every.min(axis=0), *every.max(axis=0)), None

    def add_polygon(self, shape: Shape, points: list[float], group: Any) -> None:
        if len(points) < 6:
            self.skipped.append("polygon of fewer than three points")
            return
        across, down = points[0::2], points[1::2]
        shape.outline, shape.corners = [points], (min(across), min(down), max(across), max(down))
        self.add(shape, group)


def _turned(corners: Sequence[float], degrees: float = 0, pivot: float = 0.5) -> np.ndarray:
    left, top, right, bottom = corners
    return turned([left, top, right - left, bottom - top], degrees, pivot)


def ellipse(centre: Sequence[float], radii: Sequence[float], degrees: float = 0) -> list[float]:
    """An ellipse as a polygon, from its centre, its two radii, and how far it is turned clockwise."""
    (x, y), (across, down) = centre, radii
    angles = np.linspace(0, 2 * np.pi, _RIM_POINTS, endpoint=False)
    rim = (across * np.cos(angles) + 1j * down * np.sin(angles)) * np.exp(1j * np.radians(degrees))
    return np.column_stack([x + rim.real, y + rim.imag]).ravel().tolist()


def image_names(files: list[str], stated: list[str]) -> list[str]:
    """Images named after their annotation files, because the names inside go stale when files are renamed."""
    names = []
    for file, name in zip(below_shared_folder(files), stated, strict=True):
        own, name = without_ending(file), base(name.replace("\\", "/"))
        names.append(own + name[len(without_ending(name)) :] if suffix(name) else own)
    return names


def from_drawings(
    drawings: list[Drawing], source: str, format: str, box_format: str, classes: list[str]
) -> RawAnnotations:
    """`classes` are those that the tool lists, in its order."""
    drawings = sorted(drawings, key=lambda drawing: drawing.name)
    if (twice := repeated(drawing.name for drawing in drawings)) is not None:
        raise InputError(f'{source}: the image "{twice}" is annotated twice. Keep one.')
    shapes = [shape for drawing in drawings for shape in drawing.shapes]
    limits.check(len(shapes), limits.ANNOTATIONS, source, "objects")
    counts = [len(drawing.shapes) for drawing in drawings]
    image, titles = np.repeat(np.arange(len(drawings), dtype=np.int32), counts), [d.title for d in drawings]
    labels, outlines = [shape.label for shape in shapes], [shape.outline for shape in shapes]
    classes = list(dict.fromkeys([*classes, *sorted(set(labels))]))
    score = np.array([shape.score for shape in shapes], float)
    attributes = dict.fromkeys(chain.from_iterable(shape.attributes for shape in shapes))
    limits.check(len(attributes) * len(shapes), limits.TABLE_CELLS // 10, source, "attribute values")
    with_outline = sum(map(bool, outlines))
    raw = RawAnnotations(
        source=source,
        format=format,
        where=lambda row: f"{titles[image[row]]}, object {row - np.searchsorted(image, image[row]) + 1}",
        image=image,
        image_names=[drawing.name for drawing in drawings],
        sizes=np.array([drawing.size for drawing in drawings], float).reshape(-1, 2),
        label=places(labels, classes),
        class_names=classes,
        boxes=np.array([shape.corners for shape in shapes], float).reshape(-1, 4),
        box_format=box_format,
        convention="named",
        score=None if np.isnan(score).all() else score,
        shapes=(lambda: outlines) if with_outline else None,
        has_masks=2 * with_outline >= max(len(shapes), 1),
        difficult=np.array([shape.difficult for shape in shapes], bool),
        metadata=scalar_columns({key: [shape.attributes.get(key) for shape in shapes] for key in attributes}),
    )
    if any(shape.oriented is not None for shape in shapes):
        _add_oriented(raw, shapes)
    if skipped := Counter(kind for drawing in drawings for kind in drawing.skipped):
        raw.note(f"left out {counted(skipped.total(), 'shape')} that are no objects: {examples(skipped, 5)}.")
    return raw


def _add_oriented(raw: RawAnnotations, shapes: list[Shape]) -> None:
    corners, bounded = [], 0
    for shape in shapes:
        parts = shape.outline or []
        if shape.oriented is not None:
            corners.append(shape.oriented)
        elif len(parts) == 1 and isinstance(parts[0], list) and len(parts[0]) == 8:
            corners.append(np.reshape(parts[0], (4, 2)))
        else:
            corners.append(_turned(shape.corners))
            bounded += bool(parts)
    raw.coordinates[OrientedBoxes] = np.array(corners)
    if bounded:
        raw.note(f"among oriented boxes, upright bounds stand for its {counted(bounded, 'outline')}.")
