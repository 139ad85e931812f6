"""One side as a list with an item an image, which is how libraries hand over what is in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import msgspec
import numpy as np
from msgspec.structs import replace

from unieval.core.errors import InputError, refused
from unieval.readers.io.arrays import as_array
from unieval.readers.masks import Shape
from unieval.readers.raw import Convention

# The columns with an entry for each object, and the shape of one entry. None stands for any length.
_ENTRY_SHAPES: dict[str, tuple[int | None, ...]] = {
    "boxes": (4,),
    "labels": (),
    "scores": (),
    "crowd": (),
    "difficult": (),
    "area": (),
    "keypoints": (None, 3),
    "corners": (4, 2),
    "table": (None,),
}


class Record(msgspec.Struct, kw_only=True, gc=False):
    """What one image holds. Without any shape, its labels are those of the whole image."""

    format: str = ""
    id: int | str | None = None
    name: str | None = None
    size: tuple[float, float] | None = None  # width and height
    box_format: str = "xyxy"
    convention: Convention = "standard"
    boxes: Any = None
    labels: Any = None  # whole numbers, or names
    scores: Any = None
    crowd: Any = None
    difficult: Any = None
    area: Any = None
    keypoints: Any = None
    corners: Any = None
    table: Any = None  # a row a box, with columns whose roles only all images together can show
    masks: list[Shape] | None = None
    class_scores: Any = None  # a classifier's, by class number
    names: dict[int, str] | None = None  # of the class numbers
    metadata: dict[str, Any] | None = None
    object_metadata: dict[str, list[Any]] | None = None
    note: str | None = None
    count: int = 0

    @property
    def key(self) -> int | str | None:
        return self.name if self.id is None else self.id

    @property
    def has_shapes(self) -> bool:
        return any(
            each is not None for each in (self.boxes, self.masks, self.table, self.keypoints, self.corners)
        )

    def fill(self, columns: Mapping[str, Any]) -> Self:
        """Take a copy of each column, so that no tensor is held and no later change to one shows."""
        count, first = (-1, "") if self.masks is None else (len(self.masks), "masks")
        for name, given in columns.items():
            if given is None:
                continue
            values = as_array(given, name)
            # This runs for every column of every image, so the usual case is let through first.
            if values.shape[1:] != _ENTRY_SHAPES[name] or values.dtype.kind not in "fiub" or not values.ndim:
                values = _shaped(name, values)
            if count < 0:
                count, first = len(values), name
            elif len(values) != count:
                raise InputError(
                    f'"{first}" has {count} entries, but "{name}" has {len(values)}. Give each box one.'
                )
            setattr(self, name, values.copy())
        self.count = max(count, 0)
        return self


def _shaped(name: str, values: np.ndarray) -> np.ndarray:
    entry = _ENTRY_SHAPES[name]
    if not values.size:
        return np.zeros((0, *(length or 0 for length in entry)))
    if values.ndim == len(entry):  # one object
        values = values[None]
    if not entry and values.shape[1:] == (1,):
        values = values[:, 0]
    if values.ndim != len(entry) + 1 or any(
        length not in (None, own) for length, own in zip(entry, values.shape[1:], strict=True)
    ):
        wanted = " × ".join(["N", *(str(length or "K") for length in entry)])
        raise InputError(f'"{name}" has the shape {values.shape}, not {wanted} for one image\'s N objects.')
    if values.dtype.kind in "fiub":
        return values
    if name == "labels" and all(isinstance(each, str) for each in values.tolist()):
        return values.astype(str)
    with refused(f'"{name}" holds something other than numbers.', ValueError, TypeError):
        return values.astype(float)


@dataclass(frozen=True)
class Records:
    """One side, in the order of its list."""

    items: Sequence[Record]
    pictures: Sequence[Any] | None = None  # those that came with them
    keys: Sequence[int | str] | None = None  # in the place of their own ids and names; if empty, none count

    @property
    def are_of_objects(self) -> bool:
        """As opposed to whole images. Records that hold nothing can be."""
        return any(record.has_shapes for record in self.items) or not any(
            record.count or record.class_scores is not None for record in self.items
        )

    def with_class_names(self) -> tuple[Sequence[Record], dict[int, str]]:
        """Where one number has several names, as with a prompt for each image, only the names count."""
        lists = {id(record.names): record.names for record in self.items if record.names}
        pairs = {pair for names in lists.values() for pair in names.items()}
        names = dict(sorted(pairs))
        return (self.items, names) if len(names) == len(pairs) else (list(map(_by_name, self.items)), {})


@dataclass(frozen=True)
class Keyed:
    """Labels or scores with a row an image, and each image's id or name."""

    values: Any
    keys: Sequence[int | str]


def _by_name(record: Record) -> Record:
    names = record.names or {}
    labels = () if record.labels is None else record.labels.tolist()
    return replace(record, names=None, labels=np.array([str(names.get(each, each)) for each in labels]))
