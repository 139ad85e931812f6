"""Oriented boxes: any quadrilateral whose sides do not cross."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from unieval.core.cores import on_all_cores
from unieval.core.shapes import Refuse, Shapes
from unieval.geometry.batches import by_rows, rows_last
from unieval.geometry.boxes import bounds_of, highest_iou, iou

_BATCH = 2**11  # pairs; few enough for their sides to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class OrientedBoxes(Shapes):
    corners: np.ndarray  # (n, 4, 2), in order round the box

    @classmethod
    def of(cls, corners: np.ndarray) -> Self:
        return cls(bounds_of(corners), by_rows(_area, corners), corners)

    @classmethod
    def read(cls, coordinates: np.ndarray, scale: np.ndarray, refuse: Refuse) -> Self:
        """`coordinates` are (n, 4, 2)."""
        corners = coordinates if (scale == 1).all() else coordinates * scale[:, None]
        faults = by_rows(_faults, corners).T
        refuse(
            faults[0], "an oriented box needs four corners, each of two finite numbers. Correct or remove it."
        )
        refuse(faults[1], "the sides of its oriented box cross. List the corners in order round the box.")
        refuse(faults[2], "its oriented box has no area. Correct or remove it.")
        return cls.of(corners)

    def ceiling(self, rows: np.ndarray, true: Self, found: np.ndarray, crowd: np.ndarray) -> np.ndarray:
        return highest_iou(self, rows, true, found, crowd) + 1e-9  # a little for rounding

    def similarity(self, rows: np.ndarray, true: Self, found: np.ndarray, crowd: np.ndarray) -> np.ndarray:
        shared = np.empty(len(rows))

        def intersect(start: int) -> None:
            part = slice(start, start + _BATCH)
            shared[part] = _shared_area(self.corners.take(rows[part], 0), true.corners.take(found[part], 0))

        on_all_cores(intersect, range(0, len(rows), _BATCH))
        return np.minimum(iou(shared, self.area[rows], true.area[found], crowd), 1)

    def outline(self, row: int, steps: tuple[int, int]) -> list[np.ndarray]:
        return [self.corners[row]]

    def coco_fields(self, row: int) -> dict[str, Any]:
        return {"poly": self.corners[row].ravel().tolist()}

    @property
    def angle(self) -> np.ndarray:
        """Of the long side, in degrees clockwise from level: from −90 up to 90."""
        return (np.degrees(np.angle(self._sides()[0])).round(9) + 90) % 180 - 90

    @property
    def elongation(self) -> np.ndarray:
        """The long side over the short one."""
        long, short = np.abs(self._sides())
        return long / short

    def _sides(self) -> np.ndarray:
        """The long and the short side as complex numbers, each the mean of two opposite ones."""
        a, b, c, d = (self.corners @ np.array([1, 1j])).T
        sides = np.array([b - a + c - d, d - a + c - b]) / 2
        return np.where(np.abs(sides[0]) >= np.abs(sides[1]), sides, sides[::-1])


def turned(box: ArrayLike, degrees: ArrayLike, pivot: float = 0.5) -> np.ndarray:
    """The corners of upright boxes once turned clockwise: about their centre, or at 0 their top left."""
    x, y, width, height = rows_last(np.asarray(box, float))
    across = np.multiply.outer(np.array([0, 1, 1, 0]) - pivot, width)
    down = np.multiply.outer(np.array([0, 0, 1, 1]) - pivot, height)
    cos, sin = (each(np.radians(degrees)).round(15) for each in (np.cos, np.sin))  # a quarter turn is exact
    xs = x + pivot * width + (across * cos - down * sin)
    ys = y + pivot * height + (across * sin + down * cos)
    return rows_last(np.stack([xs, ys]))


def _area(corners: np.ndarray) -> np.ndarray:
    x, y = corners.T
    return np.abs((x[2] - x[0]) * (y[3] - y[1]) - (y[2] - y[0]) * (x[3] - x[1])) / 2


@np.errstate(invalid="ignore", over="ignore")
def _faults(corners: np.ndarray) -> np.ndarray:
    """Whether each is not finite, whether its sides cross, and whether it is flat."""
    points = rows_last(corners)
    run, rise = np.roll(points, -1, axis=1) - points
    turns = run * np.roll(rise, -1, axis=0) - rise * np.roll(run, -1, axis=0)
    noise = 1e-12 * (run**2 + rise**2).sum(axis=0)
    crosses = (turns > noise).sum(axis=0) * (turns < -noise).sum(axis=0) == 4
    return np.column_stack([~(np.abs(points) < 1e9).all(axis=(0, 1)), crosses, _area(points.T) <= noise])


def _shared_area(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Pair by pair, convex or not.

    A polygon is the signed sum of the strips under its sides, so two share the signed sum of what their
    strips share. Unlike clipping, this has no special case for sides that touch or coincide.
    """
    some, others = rows_last(some), rows_last(others)
    (ax, ay), (bx, by) = some - some[:, :1], others - some[:, :1]
    a_run, a_rise, b_run, b_rise = (np.roll(each, -1, axis=0) - each for each in (ax, ay, bx, by))
    ax, ay, a_run, a_rise = (each[:, None] for each in (ax, ay, a_run, a_rise))
    left = np.maximum(ax + np.minimum(a_run, 0), bx + np.minimum(b_run, 0))
    right = np.minimum(ax + np.maximum(a_run, 0), bx + np.maximum(b_run, 0))
    width = np.maximum(right - left, 0) * np.sign(a_run) * np.sign(b_run)
    a_slope, b_slope = (rise / np.where(run, run, 1) for rise, run in ((a_rise, a_run), (b_rise, b_run)))
    start, end = (ay + (x - ax) * a_slope - by - (x - bx) * b_slope for x in (left, right))
    # The lower of two sides is their mean less half their gap, and over a closed polygon the means cancel.
    span = np.abs(start) + np.abs(end)
    gap = (span - 2 * np.maximum(-start * end, 0) / np.where(span, span, 1)) / 2
    return np.abs((width * gap).sum(axis=(0, 1))) / 2
