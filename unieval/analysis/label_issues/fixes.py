"""A fix to the ground truth, and its key: the form in which decisions about it are stored."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Literal

import msgspec
import numpy as np
import pandas as pd

from unieval.analysis.label_issues.evidence import NEW_SHAPES, SAME_PLACE
from unieval.core.dataset import Dataset
from unieval.core.errors import InputError, refused
from unieval.core.shapes import Shapes
from unieval.core.task import Task
from unieval.geometry.boxes import Boxes, box_iou
from unieval.geometry.keypoints import Keypoints
from unieval.geometry.masks import Masks
from unieval.geometry.oriented import OrientedBoxes, turned
from unieval.matching.arrays import rank_in_group, running_total, stable_order
from unieval.matching.overlaps import Overlaps

Kind = Literal[
    "wrong_class",
    "missing_object",
    "bad_box",
    "repeated_label",
    "forgotten_label",
    "stray_label",
    "deleted_label",  # this and the next are only made by hand
    "flag",
]
Box = tuple[float, float, float, float]
KIND_TITLES = {
    "wrong_class": "Wrong class",
    "missing_object": "Missing label",
    "bad_box": "Badly drawn",
    "repeated_label": "Repeated label",
    "forgotten_label": "Missing label",
    "stray_label": "Does not apply",
    "deleted_label": "Deleted label",
    "flag": "Flag",
}
OF_LABEL_SETS = ("forgotten_label", "stray_label")  # the kinds for an image with several labels
ADDITIONS = ("missing_object", "forgotten_label")
REMOVALS = ("repeated_label", "stray_label", "deleted_label")
_DIGITS = 6
_ALREADY_THERE = 0.9
_RECOUNTED = np.outer([0, 1, -1], [1, 1, -1, -1])


class Mask(msgspec.Struct, frozen=True):
    size: tuple[int, int]
    counts: str

    def encoded(self) -> dict[str, object]:
        """As a dataset holds it."""
        return {"size": list(self.size), "counts": self.counts.encode()}


class Fix(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """The whole of a change, in names and coordinates, so that it needs no model and no ranking.

    Saved runs hold these as JSON: add fields with defaults, and never change or remove one.
    """

    kind: Kind
    image: str
    true_class: str | None = None
    place: int = 0  # among its image's labels
    box: Box | None = None
    of_masks: bool = False  # the boxes are masks' bounds
    of_oriented: bool = False  # or those of oriented boxes
    new_class: str | None = None
    new_box: Box | None = None
    new_mask: Mask | None = None
    new_corners: tuple[float, ...] | None = None  # of an oriented box
    new_area: float | None = None  # for COCO's `area`, if that changes
    new_points: tuple[float, ...] | None = None  # keypoints, as in COCO: x, y and visibility of each
    edit: int = 0  # made by hand: its number among its image's edits, so that a repeat has a key of its own
    of_added: str | None = None  # it is about no given label, but the one added by the fix with this `id`
    comment: str | None = None  # of a flag; None takes the flag away
    by: str | None = None  # in a decision's key, who made it: two people's decisions never share a key

    @property
    def key(self) -> str:
        return msgspec.json.encode(self).decode()

    @property
    def id(self) -> str:
        """A short name, the same whoever decides on it."""
        return hashlib.sha256(msgspec.structs.replace(self, by=None).key.encode()).hexdigest()[:12]

    @property
    def subject(self) -> tuple[object, ...]:
        """Equal for fixes to one label, and for an image's new labels and flags."""
        return self.image, self.of_added or (self.true_class, self.place)

    @property
    def new_oriented(self) -> OrientedBoxes:
        """One row. Without corners of its own, the new box is upright."""
        assert self.new_box is not None
        return OrientedBoxes.of(np.reshape(self.new_corners or turned(self.new_box, 0), (1, 4, 2)))

    def new_shape(self, dataset: Dataset) -> Shapes | None:
        """One row of the dataset's kind of shape, if the fix holds one."""
        own = dataset.objects.shapes
        if self.new_box is None:
            return None
        box, area = np.array([self.new_box], float), np.array([self.new_area], float)
        if isinstance(own, Masks):
            if self.new_mask is None:
                return None
            counts, size = np.array([self.new_mask.counts.encode()], object), np.array([self.new_mask.size])
            return Masks(box, area, counts, size, own.normalised)
        if isinstance(own, Keypoints) and self.new_points:
            points = np.reshape(self.new_points, (1, -1, 3))
            return Keypoints(box, area, points[..., :2], points[..., 2], area, own.skeleton)
        return self.new_oriented if isinstance(own, OrientedBoxes) else Boxes.of(box)

    def is_apart_from(self, other: "Fix") -> bool:
        """Whether two new boxes are on different things. Oriented ones can be, within the same bounds."""
        one, another, first = self.new_oriented, other.new_oriented, np.zeros(1, int)
        if self.of_oriented and other.of_oriented:
            return bool(one.similarity(first, another, first, np.zeros(1, bool))[0] < SAME_PLACE)
        return bool(box_iou(one.box, another.box)[0] < SAME_PLACE)

    @classmethod
    def of_key(cls, key: str) -> "Fix":
        with refused(
            f"{str(key)[:80]!r} is not a fix. Take it from the label issues.", msgspec.DecodeError, TypeError
        ):
            return msgspec.json.decode(key, type=cls)


class Labels:
    """A dataset's labels, looked up the way that fixes name them."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    @cached_property
    def _by_image(self) -> tuple[np.ndarray, np.ndarray]:
        images = self.dataset.objects.image
        return stable_order(images), running_total(np.bincount(images, minlength=len(self.dataset.images)))

    @cached_property
    def image_rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.dataset.images.names)}

    @cached_property
    def class_rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.dataset.classes.names)}

    def on_image(self, image: int) -> np.ndarray:
        order, starts = self._by_image
        return order[starts[image] : starts[image + 1]]

    def of_class(self, image: str, name: str | None) -> np.ndarray:
        rows = self.on_image(self.image_rows[image])
        return rows[self.dataset.objects.label[rows] == self.class_rows.get(name or "", -1)]

    @cached_property
    def _ignored(self) -> np.ndarray:
        return self.dataset.objects.ignored

    def alike(self, image: str, name: str | None, box: Box | None, at_least: float) -> np.ndarray:
        """An image's labels of one class that overlap a box by so much."""
        objects, rows = self.dataset.objects, self.of_class(image, name)
        rows = rows[~self._ignored[rows]]
        return rows if box is None else rows[box_iou(objects.box[rows], box) >= at_least]

    def like_new(self, fix: Fix) -> np.ndarray:
        """The labels that a new one would only repeat."""
        return self.alike(fix.image, fix.new_class, fix.new_box, _ALREADY_THERE)

    def find(self, fix: Fix) -> int | None:
        """The object that a fix is about: -1 for a new one, None if the fix no longer fits the truth."""
        boxes, task = self.dataset.objects.box, self.dataset.task
        if fix.image not in self.image_rows or task.has_shapes == ((fix.box or fix.new_box) is None):
            return None
        if fix.kind in NEW_SHAPES and not (task.can_redraw or self._takes_points(fix)):
            return None
        if fix.kind in OF_LABEL_SETS and not task.is_multilabel:
            return None
        if fix.of_added:
            return -1
        if fix.kind in ADDITIONS:  # an edit may put back what an earlier one took away
            return -1 if fix.edit or not len(self.like_new(fix)) else None
        rows = self.of_class(fix.image, fix.true_class)
        rows = rows if fix.edit else rows[~self._ignored[rows]]
        in_place = self.on_image(self.image_rows[fix.image])[fix.place :][:1]
        if fix.box is not None:
            if (fix.of_masks, fix.of_oriented) == (task.shapes is Masks, task.shapes is OrientedBoxes):
                rows = rows[_is_same_box(boxes[rows], fix.box)]
            else:  # a box and its mask's bounds differ a little
                rows = np.intersect1d(rows[box_iou(boxes[rows], fix.box) > 0], in_place)
        if not len(rows):
            return None
        row = int(in_place[0] if np.isin(in_place, rows).any() else rows[-1])
        if fix.kind == "repeated_label" and self.twin(row, fix) is None:
            return None
        return row

    def states_outline_area(self, row: int) -> bool:
        """An `area` that is not the box's belongs to an outline, which a new box leaves alone."""
        stated, own = self.dataset.objects.stated_area, self.dataset.objects.area
        return row >= 0 and stated is not None and abs(stated[row] - own[row]) > 0.01 * own[row]

    def _takes_points(self, fix: Fix) -> bool:
        shapes = self.dataset.objects.shapes
        return isinstance(shapes, Keypoints) and len(fix.new_points or ()) == 3 * shapes.points.shape[1]

    def twin(self, row: int, fix: Fix) -> int | None:
        """The earlier label that a repeated one copies."""
        boxes = self.dataset.objects.box
        if not self.dataset.task.has_shapes:
            return None
        box = rounded(boxes[row])
        rows = self.alike(fix.image, fix.true_class, box, SAME_PLACE)
        rows = rows[rows < row]
        return int(rows[box_iou(boxes[rows], box).argmax()]) if len(rows) else None


def _is_same_box(boxes: np.ndarray, box: Box) -> np.ndarray:
    """A label stays the same one when its corners come to be counted from 0 rather than 1, or back."""
    is_same = np.abs(boxes[:, None] - box - _RECOUNTED).max(axis=2) < 10**-_DIGITS
    return is_same[:, 0] if is_same[:, 0].any() else is_same.any(axis=1)


def kinds_of(task: Task) -> list[str]:
    """The kinds of fix that a task's labels can need."""
    if task.is_multilabel:
        return ["wrong_class", *OF_LABEL_SETS]
    if not task.has_shapes:
        return ["wrong_class"]
    return ["wrong_class", *(("missing_object", "bad_box") if task.can_redraw else ()), "repeated_label"]


def fixes_of(suspects: pd.DataFrame, overlaps: Overlaps) -> Iterator[Fix]:
    dataset, labels = overlaps.dataset, Labels(overlaps.dataset)
    place = np.append(rank_in_group(dataset.objects.image), 0)
    columns = (suspects[name].tolist() for name in ("kind", "image", "object", "rank", "label"))
    for kind, image, found, rank, label in zip(*columns, strict=True):
        fields = naming(dataset, found, int(place[found]))
        if kind in ("wrong_class", *ADDITIONS):
            fields["new_class"] = dataset.classes.names[label]
        if kind in NEW_SHAPES:
            fields |= drawn_like(labels, overlaps.order[rank], found)
        yield Fix(kind=kind, image=dataset.images.names[image], **fields)


def fixes_in(given: pd.DataFrame | Iterable[str]) -> list[Fix]:
    """From rows of the label issues, or from keys."""
    if isinstance(given, pd.DataFrame) and "fix" not in given:
        raise InputError('The fixes have no column "fix". Give rows of the label issues, with all columns.')
    return list(map(Fix.of_key, given["fix"] if isinstance(given, pd.DataFrame) else given))


def naming(dataset: Dataset, row: int, place: int) -> dict[str, Any]:
    """The fields by which a fix names the object in a row, or with -1 none."""
    task, objects = dataset.task, dataset.objects
    fields: dict[str, Any] = {"of_masks": task.shapes is Masks, "of_oriented": task.shapes is OrientedBoxes}
    if row >= 0:
        fields |= {"true_class": dataset.classes.names[objects.label[row]], "place": place}
        fields["box"] = rounded(objects.box[row]) if task.has_shapes else None
    return fields


def drawn_like(labels: Labels, prediction: int, row: int) -> dict[str, Any]:
    """The fields that give a prediction's shape to the object in a row, or with -1 to a new one."""
    true, shapes = labels.dataset.objects.shapes, labels.dataset.predictions.shapes
    fields: dict[str, Any] = {"new_box": rounded(shapes.box[prediction])}
    area = float(shapes.area[prediction])
    if isinstance(shapes, Masks):
        mask = shapes.encoded(prediction)
        fields["new_mask"] = Mask(tuple(mask["size"]), mask["counts"].decode())
    elif isinstance(shapes, OrientedBoxes):
        fields["new_corners"] = tuple(shapes.corners[prediction].round(_DIGITS).ravel().tolist())
    elif isinstance(shapes, Keypoints) and isinstance(true, Keypoints):
        points = shapes.points[prediction].round(_DIGITS)  # Ultralytics puts an unsure one at (0, 0)
        fields["new_points"] = tuple(np.column_stack([points, 2 * points.any(axis=1)]).ravel().tolist())
        # A body fills part of its box.
        area *= float(np.median(true.body_area / np.maximum(true.area, 1e-12)))
    if isinstance(shapes, Masks) or not labels.states_outline_area(row):
        fields["new_area"] = round(area, 2 * _DIGITS)
    return fields


def rounded(box: np.ndarray) -> Box:
    x, y, width, height = (round(value, _DIGITS) for value in box.tolist())
    return x, y, width, height
