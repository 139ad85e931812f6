"""Keypoints, compared by object keypoint similarity (OKS)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from unieval.core.shapes import Shapes
from unieval.geometry.batches import by_rows, rows_last
from unieval.geometry.skeletons import Skeleton

_BATCH_POINTS = 2**16
_DOT = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])


@dataclass(frozen=True, eq=False)
class Keypoints(Shapes):
    """`box` and `area` are those of the whole object's box."""

    points: np.ndarray  # (n, K, 2)
    visibility: np.ndarray  # (n, K): 0 is not labelled, 1 hidden and 2 visible. A prediction's are all 2
    body_area: np.ndarray  # what distances are measured against
    skeleton: Skeleton

    SIMILARITY = "OKS"
    SIMILARITY_HELP = (
        "Object keypoint similarity: how near the predicted points are to the labelled ones, for the "
        "object's size. 1 is exact."
    )

    @property
    def is_blank(self) -> np.ndarray:
        return self.visibility.max(axis=1) == 0

    def reach(self, at_least: float) -> np.ndarray:
        """For the mean over the points to reach so much, one of them has to."""
        low, high = np.hsplit(by_rows(_labelled_extent, self.points, self.visibility), 2)
        blank = np.flatnonzero(np.isnan(low[:, 0]))
        low[blank], high[blank] = _around(self.box[blank])
        margin = 2.001 * max(self.skeleton.sigmas) * np.sqrt(-2 * np.log(at_least) * self.body_area)[:, None]
        return np.hstack([low - margin, high - low + 2 * margin])

    def similarity(self, rows: np.ndarray, true: Self, found: np.ndarray, crowd: np.ndarray) -> np.ndarray:
        oks, step = np.empty(len(rows)), _BATCH_POINTS // self.points.shape[1] + 1
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            oks[part] = true._oks(found[part], self.points.take(rows[part], axis=0))
        return oks

    def _oks(self, rows: np.ndarray, points: np.ndarray) -> np.ndarray:
        """With no labelled points, the distances are to the object's surroundings."""
        gap, counts = points - self.points.take(rows, axis=0), self.visibility.take(rows, axis=0) > 0
        blank = np.flatnonzero(~counts.any(axis=1))
        low, high = _around(self.box[rows[blank]][:, None])
        gap[blank], counts[blank] = points[blank] - np.clip(points[blank], low, high), True
        nearness = closeness(gap, np.array(self.skeleton.sigmas), self.body_area[rows, None])
        return (nearness * counts).sum(axis=1) / counts.sum(axis=1)

    def outline(self, row: int, steps: tuple[int, int]) -> list[np.ndarray] | None:
        """The limbs, and a dot on each point. Ultralytics writes a point that it is unsure of as (0, 0)."""
        points = self.points[row]
        is_drawn = (self.visibility[row] > 0) & points.any(axis=1)
        if not is_drawn.any():
            return None
        limbs = [points[list(limb)] for limb in self.skeleton.limbs if is_drawn[list(limb)].all()]
        radius = 0.6 * (self.box[row, 2:] / steps).max()
        return [*limbs, *(point + _DOT * radius for point in points[is_drawn])]

    def coco_fields(self, row: int) -> dict[str, Any]:
        visibility = self.visibility[row]
        return {
            "keypoints": np.column_stack([self.points[row], visibility]).ravel().tolist(),
            "num_keypoints": int(np.count_nonzero(visibility)),
            "area": float(self.body_area[row]),
        }

    def coco_class_fields(self) -> dict[str, Any]:
        names, limbs = self.skeleton.names, [[one + 1, other + 1] for one, other in self.skeleton.limbs]
        return {"keypoints": names, "skeleton": limbs, "sigmas": self.skeleton.sigmas}


def closeness(gap: np.ndarray, sigma: np.ndarray | float, area: np.ndarray) -> np.ndarray:
    """One point's part in OKS, from its (x, y) gap, in pycocotools' order of operations."""
    return np.exp(-((gap[..., 0] ** 2 + gap[..., 1] ** 2) / (2 * sigma) ** 2 / (area + np.spacing(1)) / 2))


def _labelled_extent(points: np.ndarray, visibility: np.ndarray) -> np.ndarray:
    """Left, top, right and bottom; NaN with no labelled point."""
    points = rows_last(points) if visibility.all() else np.where(visibility.T > 0, rows_last(points), np.nan)
    return np.concatenate([np.fmin.reduce(points, axis=1), np.fmax.reduce(points, axis=1)]).T


def _around(box: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The corners of each box once grown by its own size each way."""
    return box[..., :2] - box[..., 2:], box[..., :2] + 2 * box[..., 2:]
