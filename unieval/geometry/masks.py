"""Masks, kept as compressed run lengths."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from unieval.core.shapes import Shapes
from unieval.geometry.boxes import highest_iou, iou
from unieval.geometry.rle import run_ends, shared_pixels


@dataclass(frozen=True, eq=False)
class Masks(Shapes):
    counts: np.ndarray  # of bytes
    size: np.ndarray  # (n, 2): the height and width of each one's image
    normalised: bool = False  # bounds and areas are shares of the one grid that all are drawn on

    def encoded(self, row: int) -> dict[str, Any]:
        """As pycocotools takes it."""
        return {"size": self.size[row].tolist(), "counts": self.counts[row]}

    def ceiling(self, rows: np.ndarray, true: Self, found: np.ndarray, crowd: np.ndarray) -> np.ndarray:
        return highest_iou(self, rows, true, found, crowd)

    def similarity(self, rows: np.ndarray, true: Self, found: np.ndarray, crowd: np.ndarray) -> np.ndarray:
        order, shared = np.argsort(found), np.empty(len(rows))
        is_new = np.diff(found[order], prepend=-1) > 0
        shared[order] = shared_pixels(
            self.counts[rows[order]].tolist(),
            true.counts[found[order[is_new]]].tolist(),
            np.cumsum(is_new) - 1,
        )
        pixels = true.size[0].prod() if self.normalised and len(found) else 1
        return iou(shared, np.rint(self.area[rows] * pixels), np.rint(true.area[found] * pixels), crowd)

    def coco_fields(self, row: int) -> dict[str, Any]:
        return {"segmentation": self.encoded(row) | {"counts": self.counts[row].decode()}}

    def outline(self, row: int, steps: tuple[int, int]) -> list[np.ndarray]:
        height, width = self.size[row].tolist()
        unit = np.array([width, height] if self.normalised else [1, 1])
        left, top, across, down = np.rint(self.box[row] * np.tile(unit, 2)).astype(int)
        if not across or not down:
            return []
        steps = (min(steps[0], across), min(steps[1], down))
        x, y = (
            start + ((np.arange(2 * count) + 0.5) * length / (2 * count)).astype(int)
            for start, length, count in ((left, across, steps[0]), (top, down, steps[1]))
        )
        # Two by two probes a step, looked up in the runs: a large mask is never unpacked.
        inside = np.searchsorted(run_ends(self.counts[row]), x[:, None] * height + y, side="right").T & 1
        cover = inside[::2, ::2] + inside[1::2, ::2] + inside[::2, 1::2] + inside[1::2, 1::2]
        # Half covered is the true edge. A mask too thin to cover half of any step is traced lower.
        lines = contours(cover, max(cover.max() / 2 - 0.01, 0.5))
        step = np.array([across, down]) / steps
        stride = 1 if steps == (across, down) else 2  # short of full detail, every other point will do
        return [((line[:-1:stride] + 0.5) * step + (left, top)) / unit for line in lines]


def contours(values: np.ndarray, level: float) -> Any:
    """Lines at a level, closed by a border of zeros. contourpy's factory takes longer than the tracing."""
    from contourpy import FillType, LineType, SerialContourGenerator, ZInterp

    bordered = np.zeros((len(values) + 2, values.shape[1] + 2))
    bordered[1:-1, 1:-1] = values
    y, x = np.indices(bordered.shape, float) - 1
    kinds: Any = {"line_type": LineType.Separate, "fill_type": FillType.OuterCode, "z_interp": ZInterp.Linear}
    no_mask = np.zeros(bordered.shape, bool)
    tracer = SerialContourGenerator(x, y, bordered, no_mask, corner_mask=False, quad_as_tri=False, **kinds)
    return tracer.lines(level)
