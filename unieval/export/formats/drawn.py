"""What the writers for labelling tools share: which elements make an object, and what becomes of each."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np

from unieval.export.formats import outlines
from unieval.export.formats.writer import NewShape, WriteJob
from unieval.readers.formats.drawings import Drawing, Shape
from unieval.readers.masks import Patch

Element = TypeVar("Element")


@dataclass(frozen=True)
class Piece(Generic[Element]):
    element: Element
    outline: list[float] | Patch | None


@dataclass
class _Traced(Drawing):
    """Notes which object each element becomes a piece of."""

    element: Any = None
    pieces: dict[int, list[Piece]] = field(default_factory=dict)

    def add(self, shape: Shape, group: Any) -> None:
        piece = Piece(self.element, shape.outline[0] if shape.outline else None)
        super().add(shape, group)
        whole = shape if group is None else self.groups[shape.label, group]
        self.pieces.setdefault(id(whole), []).append(piece)


def objects_among(
    elements: Iterable[Element], draw: Callable[[Drawing, Element], None], size: Any = (None, None)
) -> list[list[Piece[Element]]]:
    """One image's objects, in the order in which its reader's `draw` makes them."""
    drawing = _Traced("", "", size)
    for drawing.element in elements:
        draw(drawing, drawing.element)
    return list(drawing.pieces.values())


def new_polygons(job: WriteJob, shape: NewShape, pieces: list[Piece]) -> list[np.ndarray | None]:
    """What the first pieces become: a polygon, or for None the new box itself. Any further pieces go."""
    old = [piece.outline for piece in pieces if piece.outline is not None]
    if shape.corners is not None:
        return [shape.corners if old else None]
    if shape.mask is not None and (old or job.raw.has_masks):
        return [outlines.polygon_of(shape)]
    if not old:
        return [None]
    job.note(outlines.STRETCHED)
    moved = iter(outlines.stretched(list(map(_points, old)), shape.box))
    return [None if piece.outline is None else next(moved) for piece in pieces]


def _points(outline: list[float] | Patch) -> np.ndarray:
    if isinstance(outline, Patch):
        return outlines.joined(outlines.rings(*outlines.patch_pixels(outline)))
    return np.reshape(outline, (-1, 2))


def rectangle(shape: NewShape) -> tuple[np.ndarray, float] | None:
    """A box and how far it is turned. None for four corners that make no rectangle."""
    return (shape.box, 0) if shape.corners is None else outlines.as_rectangle(shape.corners)
