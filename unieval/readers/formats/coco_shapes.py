"""What COCO's records can hold besides a box and a mask.

A faulty record gets NaN, and stops the reading only if its shape is the one that is judged.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

import msgspec
import numpy as np

from unieval.geometry.batches import by_rows
from unieval.geometry.boxes import bounds_of
from unieval.geometry.keypoints import Keypoints
from unieval.geometry.oriented import OrientedBoxes, turned
from unieval.readers.raw import RawAnnotations

FIELDS = ("poly", "rbox", "obb", "keypoints")
_DECODER = msgspec.json.Decoder(tuple[float, ...] | None, strict=False)


@dataclass(frozen=True)
class Numbers:
    """One field, for the records that have it."""

    rows: np.ndarray
    lengths: np.ndarray
    flat: np.ndarray

    @classmethod
    def of_table(cls, table: np.ndarray) -> "Numbers":
        return cls(np.arange(len(table)), np.full(len(table), table.shape[1]), table.ravel())

    @classmethod
    def of_texts(cls, texts: Mapping[int, msgspec.Raw]) -> "Numbers":
        found = {row: values for row, text in texts.items() if (values := _decoded(text))}
        lengths = np.fromiter(map(len, found.values()), int, len(found))
        flat = np.fromiter(chain.from_iterable(found.values()), float, lengths.sum())
        return cls(np.fromiter(found, int, len(found)), lengths, flat)

    @property
    def usual_length(self) -> int:
        as_many = np.bincount(self.lengths)[self.lengths]
        return int(self.lengths[as_many.argmax()]) if len(as_many) else 0

    def table(self, length: int) -> np.ndarray:
        if (fits := self.lengths == length).all():
            return self.flat.reshape(-1, length)
        table = np.full((len(self.rows), length), np.nan)
        table[fits] = self.flat[np.repeat(fits, self.lengths)].reshape(-1, length)
        return table


def add_shapes(raw: RawAnnotations, fields: Mapping[str, Numbers]) -> None:
    polys, rboxes, obbs, keypoints = (fields.get(name) or Numbers.of_texts({}) for name in FIELDS)
    if len(rboxes.rows) or len(obbs.rows) or polys.usual_length == 8:
        _add_oriented(raw, polys, rboxes, obbs)
    if len(keypoints.rows):
        _add_keypoints(raw, keypoints)


def turn_boxes(raw: RawAnnotations, degrees: np.ndarray) -> None:
    """CVAT writes each box as it was before it was turned about its centre."""
    assert raw.boxes is not None
    if (is_turned := degrees % 180 != 0).any():
        corners = raw.coordinates.setdefault(OrientedBoxes, turned(raw.boxes, 0))
        corners[is_turned] = turned(raw.boxes[is_turned], degrees[is_turned])
        raw.boxes = np.where(is_turned[:, None], bounds_of(corners), raw.boxes)
        raw.convention = "named"


def _add_oriented(raw: RawAnnotations, polys: Numbers, *rboxes: Numbers) -> None:
    """`poly` has four corners; `rbox` and `obb` a centre, a size and radians. Other records are upright."""
    assert raw.boxes is not None
    corners, is_upright = np.empty((len(raw), 4, 2)), np.ones(len(raw), bool)
    for each in rboxes:
        corners[each.rows] = by_rows(_corners, each.table(5))
        is_upright[each.rows] = False
    corners[polys.rows], is_upright[polys.rows] = polys.table(8).reshape(-1, 4, 2), False
    corners[is_upright] = turned(raw.boxes[is_upright], 0)
    raw.coordinates[OrientedBoxes] = corners
    _bound(raw, corners)


def _corners(rboxes: np.ndarray) -> np.ndarray:
    x, y, width, height, radians = rboxes.T
    return turned(np.array([x - width / 2, y - height / 2, width, height]).T, np.degrees(radians))


def _add_keypoints(raw: RawAnnotations, keypoints: Numbers) -> None:
    """A record without them has no labelled points."""
    assert raw.boxes is not None
    count = -(-keypoints.usual_length // 3)
    points = written = keypoints.table(3 * count).reshape(-1, count, 3)
    if len(written) < len(raw):
        points = np.zeros((len(raw), count, 3))
        points[keypoints.rows] = written
    raw.coordinates[Keypoints] = points
    raw.has_boxes = raw.has_masks or not np.isnan(raw.boxes).all()
    if not raw.has_masks:
        _bound(raw, points[..., :2])


def _bound(raw: RawAnnotations, points: np.ndarray) -> None:
    """A record with no box gets the bounds of its points."""
    assert raw.boxes is not None
    lacks_box = np.isnan(raw.boxes).all(axis=1)
    if lacks_box.any():
        raw.boxes = np.where(lacks_box[:, None], bounds_of(points), raw.boxes)
    if lacks_box.all():
        raw.convention = "named"


def _decoded(text: msgspec.Raw) -> tuple[float, ...] | None:
    try:
        return _DECODER.decode(text)
    except msgspec.ValidationError:
        return (np.nan,)
