"""Upright boxes, as x, y, width and height."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from unieval.core.shapes import Shapes
from unieval.geometry.batches import by_rows, rows_last


class Boxes(Shapes):
    @classmethod
    def of(cls, box: np.ndarray) -> Self:
        return cls(box, box[:, 2] * box[:, 3])

    def similarity(self, rows: np.ndarray, true: Self, found: np.ndarray, crowd: np.ndarray) -> np.ndarray:
        return box_iou(self.box.take(rows, axis=0), true.box.take(found, axis=0), crowd)


def bounds_of(points: np.ndarray) -> np.ndarray:
    """The box round each set of (x, y) points."""

    def bounds(part: np.ndarray) -> np.ndarray:
        across = rows_last(part)
        low = across.min(axis=1)
        return np.concatenate([low, across.max(axis=1) - low]).T

    return by_rows(bounds, points)


def intersection(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The area that each pair of boxes shares, in pycocotools' order of operations."""
    width, height = (
        np.minimum(a[..., at] + a[..., at + 2], b[..., at] + b[..., at + 2])
        - np.maximum(a[..., at], b[..., at])
        for at in (0, 1)
    )
    return np.maximum(width, 0) * np.maximum(height, 0)


def iou(shared: np.ndarray, own: np.ndarray, other: np.ndarray, crowd: np.ndarray | bool) -> np.ndarray:
    """From areas. Where the other is a crowd, it is the share of one's own area."""
    whole = np.where(crowd, own, own + other - shared)
    return np.divide(shared, whole, out=np.zeros(whole.shape), where=whole > 0)


def highest_iou(
    some: Shapes, rows: np.ndarray, true: Shapes, found: np.ndarray, crowd: np.ndarray
) -> np.ndarray:
    """The most that each pair's bounds and areas allow."""
    own, other = some.area.take(rows), true.area.take(found)
    shared = intersection(some.box.take(rows, axis=0), true.box.take(found, axis=0))
    return iou(np.minimum(shared, np.minimum(own, other)), own, other, crowd)


def box_iou(some: ArrayLike, others: ArrayLike, crowd: np.ndarray | bool = False) -> np.ndarray:
    """Pair by pair, or as the two broadcast: many with one, or a column with a row."""
    a, b = np.asarray(some), np.asarray(others)
    return iou(intersection(a, b), a[..., 2] * a[..., 3], b[..., 2] * b[..., 3], crowd)
