"""The truth, or one model's predictions, as its files wrote it. Every format makes one of these."""

import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from unieval.core.answers import Answer
from unieval.core.errors import AmbiguousInput, InputError
from unieval.core.reading import Note
from unieval.core.shapes import Shapes
from unieval.geometry.boxes import Boxes
from unieval.geometry.masks import Masks
from unieval.geometry.skeletons import Skeleton
from unieval.geometry.tags import Tags
from unieval.geometry.whole_images import WholeImages
from unieval.readers.keys import Key, as_key, factorize, places
from unieval.readers.origin import TruthFiles

# How sure the box format is: its fields are named; its format has a standard; or it is only a habit.
Convention = Literal["named", "standard", "habit"]
NO_CLASS = "object"  # what the objects of a file with no classes are called

_BY_ROW = ("image", "label", "boxes", "score", "class_scores", "crowd", "difficult", "stated_area", "record")


@dataclass(eq=False, kw_only=True)
class RawAnnotations:
    source: str  # what messages call the files
    format: str
    where: Callable[[int], str]  # the file and record of a row. It ends in the record's number

    image: np.ndarray  # each row's place in the lists of images
    image_names: Sequence[str] | None = None
    image_ids: Sequence[Key] | None = None
    image_count: int = 0  # with neither names nor ids, images go by their order
    listed_rows: np.ndarray | None = None  # from a list in memory: each item's place in the lists of images
    image_keys: dict[str, list[Key]] = field(default_factory=dict)  # a table's columns that could name them
    sizes: np.ndarray | None = None  # (images, 2): width and height, NaN where unknown
    image_metadata: pd.DataFrame = field(default_factory=pd.DataFrame)
    omits_empty_images: bool = False
    home: str = ""  # the folder in which the pictures would lie, going by where the annotations do
    splits: dict[str, list[str]] = field(default_factory=dict)  # the folders or pictures that each lists

    label: np.ndarray  # each row's place in the lists of classes
    class_names: Sequence[str] | None = None
    class_ids: Sequence[Key] | None = None
    groups: Sequence[tuple[str, ...]] | None = None
    listed_names: dict[Key, str] | None = None  # from a file of class names beside the annotations
    is_named_by_user: bool = False  # `classes` named the truth's numbers, and so the model's alike
    has_classes: bool = True
    numbers_are_names: bool = False  # folders called 1, 2 and 10, which a model numbers in its own way
    if_copy: AmbiguousInput | None = None  # to ask if these classes turn out to repeat the truth's

    boxes: np.ndarray | None = None  # (rows, 4) as written, NaN for a row that has only a shape
    box_format: str = "xywh"
    convention: Convention = "standard"
    score: np.ndarray | None = None
    score_position: Literal["first", "last"] | None = None  # on a line of bare numbers, where both are usual
    class_scores: np.ndarray | None = None
    # A row is one of its image's several labels: from a list of them, a column of 0 and 1, or one of scores.
    label_sets: Literal["listed", "flagged", "scored"] | None = None

    shapes: Callable[[], list[Any]] | None = None  # by row: polygons, runs or None; parsed on demand
    shapes_are_normalised: bool = False  # then each polygon is an array of points
    has_masks: bool = False
    # By row, for each further kind of shape: what its `read` takes, in the unit of `boxes`, their bounds.
    coordinates: dict[type[Shapes], np.ndarray] = field(default_factory=dict)
    # YOLO's lines of four points can be masks or oriented boxes. Turned rectangles settle it.
    four_points: Literal["turned", "upright", "uneven"] | None = None
    skeleton: Skeleton | None = None  # what its files say of their keypoints
    has_boxes: bool = True  # otherwise `boxes` only bound its keypoints
    crowd: np.ndarray | None = None
    difficult: np.ndarray | None = None
    stated_area: np.ndarray | None = None
    record: np.ndarray | None = None
    metadata: pd.DataFrame = field(default_factory=pd.DataFrame)

    voc: bool = False
    protocol: str | None = None  # the one that its layout calls for
    # By the image's place, each class's id or name. They are as in `Images`.
    checked: Mapping[int, Collection[Key]] | None = None
    partly_labelled: Mapping[int, Collection[Key]] | None = None
    frequency: Mapping[Key, str | None] | None = None  # by the class's id
    document: Callable[[], bytes] | None = None
    files: TruthFiles | None = None
    columns: dict[str, Any] = field(default_factory=dict)  # a table's header for each role
    notes: list[Note] = field(default_factory=list)
    settled: dict[str, Any] = field(default_factory=dict)  # each choice made, as the option that makes it

    def __len__(self) -> int:
        return len(self.image)

    @property
    def is_classification(self) -> bool:
        return self.boxes is None

    @property
    def scores_every_class(self) -> bool:
        return self.class_scores is not None or self.label_sets == "scored"

    @property
    def kinds_of_shape(self) -> set[type[Shapes]]:
        if self.is_classification:
            return {Tags if self.label_sets else WholeImages}
        return {*[Boxes] * self.has_boxes, *[Masks] * self.has_masks, *self.coordinates}

    @property
    def names_its_images(self) -> bool:
        return self.image_names is not None or self.image_ids is not None

    @property
    def written_images(self) -> list[str]:
        keys = self.image_names if self.image_names is not None else self.image_ids
        return [str(key) for key in (range(self.image_count) if keys is None else keys)]

    @property
    def written_classes(self) -> list[str]:
        return [str(key) for key in self.class_names or self.class_ids or ()]

    def classes_in_use(self) -> np.ndarray:
        """Whether each has a row, or a column of scores."""
        has_rows = np.bincount(self.label, minlength=len(self.written_classes)) > 0
        return has_rows | (self.class_scores is not None)

    def tidy_class_names(self) -> None:
        """Names that look the same are the same, whatever their outer spaces or accents' encoding."""
        if self.class_names is None:
            return
        names = [unicodedata.normalize("NFC", name).strip() for name in self.class_names]
        if self.class_ids is None and self.class_scores is None:
            distinct = list(dict.fromkeys(names))
            self.label, names = places(names, distinct)[self.label], distinct
        self.class_names = names

    def note(self, finding: str, answer: Answer | None = None) -> None:
        self.notes.append(Note(f"{self.source}: {finding}", False, answer))

    def alert(self, finding: str, answer: Answer | None = None) -> None:
        self.notes.append(Note(f"{self.source}: {finding}", True, answer))

    def first_of(self, faulty: np.ndarray | np.bool) -> str:
        others = np.count_nonzero(faulty) - 1
        return self.where(int(faulty.argmax())) + (f" (and {others:,} more)" if others else "")

    def refuse(self, faulty: np.ndarray | np.bool, cause: str) -> None:
        """Stop at the first faulty row, if there is one."""
        if faulty.any():
            raise InputError(f"{self.first_of(faulty)}: {cause}")

    def keep(self, kept: np.ndarray) -> "RawAnnotations":
        """Only the rows where `kept` holds."""
        return self if kept.all() else self.take(np.flatnonzero(kept))

    def take(self, rows: np.ndarray) -> "RawAnnotations":
        shapes, where = self.shapes, self.where
        columns = {name: value[rows] for name in _BY_ROW if (value := getattr(self, name)) is not None}
        return replace(
            self,
            **columns,
            where=lambda row: where(int(rows[row])),
            shapes=(lambda: list(map(shapes().__getitem__, rows.tolist()))) if shapes else None,
            metadata=take_rows(self.metadata, rows),
            coordinates={kind: values[rows] for kind, values in self.coordinates.items()},
        )


def take_rows(table: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    """Rows by position; a position that the table lacks gives an empty row."""
    return table.reindex(rows).reset_index(drop=True) if len(table.columns) else pd.DataFrame()


def class_columns(labels: Any) -> dict[str, Any]:
    """The class fields, from one label a row: ids if all are whole numbers, else names."""
    codes, distinct = factorize(labels)
    keys: list[Any] = [as_key(value) for value in distinct]
    numbered = all(isinstance(key, int) for key in keys)
    if not numbered:
        keys = [str(value) for value in distinct]
    ordered = sorted(set(keys))
    label = places(keys, ordered)[codes]
    return {"label": label, "class_ids" if numbered else "class_names": ordered}


def no_predictions() -> RawAnnotations:
    rows = np.zeros(0, np.int32)
    return RawAnnotations(source="The predictions", format="", where=str, image=rows, label=rows)


def no_classes(rows: int) -> dict[str, Any]:
    """The class fields of a file that names no classes."""
    return {"label": np.zeros(rows, np.int32), "class_names": [NO_CLASS], "has_classes": False}


def supercategories(parents: Sequence[Any]) -> list[tuple[str, ...]] | None:
    """Each class's group. One group for all is no hierarchy."""
    groups: list[tuple[str, ...]] = [
        () if str(parent or "").lower() in ("", "none") else (str(parent),) for parent in parents
    ]
    return groups if len(set(groups) - {()}) > 1 else None
