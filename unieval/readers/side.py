"""One side, truth or predictions, as its files wrote it. Every format makes one of these."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from unieval.model.dataset import Note
from unieval.model.errors import InputError

Role = Literal["truth", "predictions"]
Key = int | str

_BY_ROW = ("image", "label", "boxes", "score", "class_scores", "crowd", "difficult", "stated_area", "record")


@dataclass(eq=False, kw_only=True)
class Side:
    source: str  # what messages call the files
    format: str
    where: Callable[[int], str]  # the file and record of a row

    image: np.ndarray  # each row's place in the lists of images
    image_names: Sequence[str] | None = None  # with neither names nor ids, images go by row order
    image_ids: Sequence[Key] | None = None
    sizes: np.ndarray | None = None  # (images, 2): width and height, NaN where unknown
    image_metadata: pd.DataFrame = field(default_factory=pd.DataFrame)
    omits_empty_images: bool = False
    headers: tuple[str, ...] = ()  # if it was read from a table
    home: str = ""  # the folder in which the pictures would lie, going by where the annotations do

    label: np.ndarray  # each row's place in the lists of classes
    class_names: Sequence[str] | None = None
    class_ids: Sequence[Key] | None = None
    groups: Sequence[tuple[str, ...]] | None = None
    listed_names: dict[Key, str] | None = None  # from a file of class names beside the annotations

    boxes: np.ndarray | None = None  # (rows, 4) as written, NaN for a row that has only a shape
    box_format: str = "xywh"
    box_format_is_stated: bool = False  # by named fields, so that no other reading is tried
    score: np.ndarray | None = None
    score_place: Literal["first", "last"] | None = None  # on a line of bare numbers, where either is usual
    class_scores: np.ndarray | None = None

    shapes: Callable[[], list[Any]] | None = None  # by row: polygons, an RLE or None; parsed on demand
    shapes_are_normalised: bool = False  # then each polygon is an array of points
    has_masks: bool = False
    crowd: np.ndarray | None = None
    difficult: np.ndarray | None = None
    stated_area: np.ndarray | None = None
    record: np.ndarray | None = None
    metadata: pd.DataFrame = field(default_factory=pd.DataFrame)

    voc: bool = False
    document: Callable[[], bytes] | None = None
    notes: list[Note] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.image)

    @property
    def is_classification(self) -> bool:
        return self.boxes is None

    @property
    def written_images(self) -> list[str]:
        keys = self.image_names if self.image_names is not None else self.image_ids
        return [str(key) for key in (range(len(self)) if keys is None else keys)]

    @property
    def written_classes(self) -> list[str]:
        return [str(key) for key in self.class_names or self.class_ids or ()]

    def tidy_class_names(self) -> None:
        """Names that look the same are the same, whatever their outer spaces or accents' encoding."""
        if self.class_names is None:
            return
        names = [unicodedata.normalize("NFC", name).strip() for name in self.class_names]
        if self.class_ids is None and self.class_scores is None:
            distinct = list(dict.fromkeys(names))
            self.label, names = places(names, distinct)[self.label], distinct
        self.class_names = names

    def note(self, text: str, changes_numbers: bool = False) -> None:
        self.notes.append(Note(f"{self.source}: {text}", changes_numbers))

    def refuse(self, faulty: np.ndarray | np.bool, cause: str) -> None:
        """Stop at the first faulty row, if there is one."""
        if faulty.any():
            others = np.count_nonzero(faulty) - 1
            more = f" (and {others:,} more)" if others else ""
            raise InputError(f"{self.where(int(faulty.argmax()))}{more}: {cause}")

    def keep(self, kept: np.ndarray) -> "Side":
        """The side with only the rows where `kept` holds."""
        if kept.all():
            return self
        rows, shapes, where = np.flatnonzero(kept), self.shapes, self.where
        columns = {name: value[rows] for name in _BY_ROW if (value := getattr(self, name)) is not None}

        def kept_shapes() -> list[Any]:
            return [shape for shape, keep in zip(shapes(), kept, strict=True) if keep] if shapes else []

        return replace(
            self,
            **columns,
            where=lambda row: where(int(rows[row])),
            shapes=kept_shapes if shapes else None,
            metadata=take_rows(self.metadata, rows),
        )


def take_rows(table: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    """Rows by position; a position that the table lacks gives an empty row."""
    return table.reindex(rows).reset_index(drop=True) if len(table.columns) else pd.DataFrame()


def as_key(value: Any) -> Key:
    """An id in one spelling: "7", 7.0 and 7 are the same, and "007" stays text."""
    if type(value) is int:
        return value
    if isinstance(value, str):
        whole = value.removesuffix(".0")
        digits = whole.removeprefix("-")
        is_number = digits.isascii() and digits.isdigit() and len(digits) < 30 and str(int(whole)) == whole
        return int(whole) if is_number else value
    if isinstance(value, bool | np.bool_) or not isinstance(value, int | float | np.number):
        return str(value)
    return int(value) if float(value).is_integer() else str(value)


def factorize(values: Any) -> tuple[np.ndarray, list[Any]]:
    """Each value's place among the distinct values, and those, in order of appearance."""
    codes, distinct = pd.factorize(np.array(values, object) if isinstance(values, list) else values)
    return codes.astype(np.int32), distinct.tolist()


def class_columns(labels: Any) -> dict[str, Any]:
    """The class fields of a Side, from one label a row: ids if all are whole numbers, else names."""
    codes, distinct = factorize(labels)
    keys: list[Any] = [as_key(value) for value in distinct]
    numbered = all(isinstance(key, int) for key in keys)
    if not numbered:
        keys = [str(value) for value in distinct]
    ordered = sorted(set(keys))
    label = places(keys, ordered)[codes]
    return {"label": label, "class_ids" if numbered else "class_names": ordered}


def places(keys: Iterable[Any], among: Iterable[Any]) -> np.ndarray:
    """Each key's place among others, or -1."""
    place = {key: index for index, key in enumerate(among)}
    return np.array([place.get(key, -1) for key in keys], np.int32)


def supercategories(parents: Sequence[Any]) -> list[tuple[str, ...]] | None:
    """Each class's group. One group for all is no hierarchy."""
    groups: list[tuple[str, ...]] = [
        () if str(parent or "").lower() in ("", "none") else (str(parent),) for parent in parents
    ]
    return groups if len(set(groups) - {()}) > 1 else None


def repeated(keys: Iterable[Any]) -> Any | None:
    """The first key that occurs twice."""
    seen = set()
    for key in keys:
        if key in seen:
            return key
        seen.add(key)
    return None
