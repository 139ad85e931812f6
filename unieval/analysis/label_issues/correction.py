"""Accepted fixes, settled into one change for each object, and the dataset that they make."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from pycocotools import mask as rle

from unieval.analysis.label_issues.evidence import NEW_SHAPES, SAME_PLACE
from unieval.analysis.label_issues.fixes import ADDITIONS, REMOVALS, Box, Fix, Labels
from unieval.core.dataset import Classes, Dataset, Objects
from unieval.geometry.boxes import Boxes
from unieval.geometry.keypoints import Keypoints
from unieval.geometry.masks import Masks
from unieval.geometry.oriented import OrientedBoxes

APPLIED, OVERRULED, STALE = "applied", "overruled by another fix", "no longer fits the truth"
BOX_ONLY, NO_MASK = "changes the box only, not the mask", "left out until it has a mask"
UNKNOWN_SIDE = 640  # pixels, for masks on an image whose size is unknown
_SHAPE_FIELDS = ("new_box", "new_mask", "new_corners", "new_points", "new_area")


@dataclass(frozen=True, eq=False)
class Correction:
    """A label can get both a new class and a new shape. Of two of a kind, the later fix holds.

    A mask overrules a suggested box, whichever came first, and removing a label overrules every other fix
    to it. Edits to a label that was itself added are folded into its entry in `added`.
    """

    dataset: Dataset
    boxes_as_masks: bool = False  # a label that was added from a box gets that box as its mask
    relabelled: dict[int, Fix] = field(default_factory=dict)  # by the object's row
    redrawn: dict[int, Fix] = field(default_factory=dict)
    removed: dict[int, Fix] = field(default_factory=dict)
    new_labels: dict[str, Fix] = field(default_factory=dict)  # by the `id` of the fix that added each
    flags: dict[str, str] = field(default_factory=dict)  # the comment, by the image's name
    found: dict[Fix, int | None] = field(default_factory=dict)  # every fix, and what `Labels.find` said
    _holding: set[Fix] = field(default_factory=set)

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        fixes: Iterable[Fix],
        boxes_as_masks: bool = False,
        labels: Labels | None = None,
    ) -> "Correction":
        """`fixes` are in the order in which they were made."""
        labels, made = labels or Labels(dataset), cls(dataset, boxes_as_masks)
        for fix in fixes:
            if fix.kind != "flag":
                made.found[fix] = labels.find(fix)
            elif fix.comment is None:
                made.flags.pop(fix.image, None)
            elif fix.image in labels.image_rows:
                made.flags[fix.image] = fix.comment
        about = defaultdict(list)
        for fix, row in made.found.items():
            if row is not None and row >= 0:
                about[row].append(fix)
        for row, own in about.items():
            made._change(row, own)
        for own in made._by_new_label():
            made._add(own, labels)
        return made

    def _change(self, row: int, fixes: list[Fix]) -> None:
        if removal := _last(fixes, REMOVALS):
            self.removed[row] = removal
            self._holding.add(removal)
            return
        if relabel := _last(fixes, ("wrong_class",)):
            self._holding.add(relabel)
            if relabel.new_class != relabel.true_class:
                self.relabelled[row] = relabel
        shape = self._shape(fixes)
        if shape and (shape.new_box != shape.box or shape.new_mask or shape.new_corners or shape.new_points):
            self.redrawn[row] = shape

    def _by_new_label(self) -> list[list[Fix]]:
        """For each new label, the fix that adds it and then the edits to it.

        Suggestions on one thing make one label. What is drawn by hand over another new label is a second.
        """
        turn = {fix: at for at, (fix, row) in enumerate(self.found.items()) if row == -1}
        additions = [fix for fix in turn if fix.kind in ADDITIONS]
        on_image: dict[str, dict[Fix, list[Fix]]] = defaultdict(dict)  # each with those that it stands for
        for fix in sorted(additions, key=lambda fix: _weight(fix, self.dataset)):
            standing = on_image[fix.image]
            same = [o for o in standing if not (max(o, fix, key=turn.__getitem__).edit or _apart(o, fix))]
            standing[fix] = [fix, *(each for other in same for each in standing.pop(other))]
        groups: list[list[Fix]] = []
        by_id: dict[str, list[Fix]] = {}
        for fix, stands_for in (each for standing in on_image.values() for each in standing.items()):
            groups.append([fix])
            by_id |= {each.id: groups[-1] for each in stands_for}
        for fix in turn:
            if fix.of_added in by_id:
                by_id[fix.of_added].append(fix)
            elif fix.of_added:
                self.found[fix] = None
        return groups

    def _add(self, fixes: list[Fix], labels: Labels) -> None:
        if removal := _last(fixes, REMOVALS):
            self._holding.add(removal)
            return
        first, relabel = fixes[0], _last(fixes, ("wrong_class",)) or fixes[0]
        shape = self._shape(fixes) or first
        drawn = {name: getattr(shape, name) for name in _SHAPE_FIELDS}
        new = msgspec.structs.replace(first, new_class=relabel.new_class, **drawn)
        repeated = (row for row in labels.like_new(new).tolist() if not self._is_changed(row))
        if next(repeated, None) is None:
            self._holding.update((first, relabel))
            self.new_labels[first.id] = new
        else:
            self.found.update(dict.fromkeys(fixes))

    def _is_changed(self, row: int) -> bool:
        return row in self.removed or row in self.relabelled or row in self.redrawn

    def _shape(self, fixes: list[Fix]) -> Fix | None:
        """One label's new shape. Its keypoints, and a box that is moved by hand, go with any mask."""
        drawn = [fix for fix in fixes if fix.kind in NEW_SHAPES]
        if not drawn:
            return None
        outlines = [fix for fix in drawn if fix.kind in ADDITIONS or not fix.new_points] or drawn
        shape, last = max(reversed(outlines), key=lambda fix: _weight(fix, self.dataset)), outlines[-1]
        if last.edit and last is not shape and self.dataset.task.shapes is Boxes:
            self._holding.update([last, shape] if shape.new_mask else [last])
            area = shape.new_area if shape.new_mask else last.new_area
            shape = msgspec.structs.replace(last, new_mask=shape.new_mask, new_area=area)
        else:
            self._holding.add(shape)
        if points := next((fix for fix in reversed(drawn) if fix.new_points), None):
            self._holding.add(points)
            return msgspec.structs.replace(shape, new_points=points.new_points)
        return shape

    def _lacks_mask(self, fix: Fix) -> bool:
        return self.dataset.task.shapes is Masks and not self.boxes_as_masks and fix.new_mask is None

    @cached_property
    def added(self) -> list[Fix]:
        """The new labels, each with the class and shape that it has in the end."""
        return [fix for fix in self.new_labels.values() if not self._lacks_mask(fix)]

    def statuses(self) -> dict[Fix, str]:
        return {fix: self._status(fix) for fix in self.found}

    def _status(self, fix: Fix) -> str:
        if self.found[fix] is None:
            return STALE
        if fix not in self._holding:
            return OVERRULED
        new = self.new_labels.get(fix.of_added or fix.id) if self.found[fix] == -1 else None
        if new and self._lacks_mask(new):
            return NO_MASK
        is_box_only = fix.kind == "bad_box" and fix.new_mask is None and not new
        return BOX_ONLY if is_box_only and self.dataset.task.shapes is Masks else APPLIED

    @property
    def classes(self) -> Classes:
        """The dataset's classes, and any that only another model's fix names."""
        classes = self.dataset.classes
        named = dict.fromkeys(fix.new_class for fix in (*self.relabelled.values(), *self.added))
        more = tuple(name for name in named if name is not None and name not in classes.names)
        return classes.plus(more)

    def corrected(self) -> Dataset:
        """The same predictions against the corrected truth: kept objects in their order, then new ones."""
        dataset, classes, labels = self.dataset, self.classes, Labels(self.dataset)
        class_rows, count = {name: row for row, name in enumerate(classes.names)}, len(dataset.objects)
        columns: dict[str, Any] = {
            name: np.concatenate([values, np.zeros((len(self.added), *values.shape[1:]), values.dtype)])
            for name, values in (vars(dataset.objects) | vars(dataset.objects.shapes)).items()
            if isinstance(values, np.ndarray) and name != "record"
        }
        added = dict(enumerate(self.added, count))
        columns["image"][count:] = [labels.image_rows[fix.image] for fix in self.added]
        for row, fix in (self.relabelled | added).items():
            columns["label"][row] = class_rows[fix.new_class or ""]
        for row, fix in (self.redrawn | added).items() if dataset.task.has_shapes else ():
            self._draw(columns, row, fix)

        kept = np.setdiff1d(np.arange(count + len(added)), list(self.removed))
        if dataset.task.is_multilabel:  # two fixes can give an image the same label
            kept = kept[
                ~pd.MultiIndex.from_arrays([columns["image"][kept], columns["label"][kept]]).duplicated()
            ]
        metadata = dataset.objects.metadata
        shapes = dataset.objects.shapes
        shapes = replace(shapes, **{name: columns.pop(name) for name in vars(shapes) if name in columns})
        objects = Objects(
            shapes=shapes[kept],
            **{name: values[kept] for name, values in columns.items()},
            metadata=metadata.reindex(kept).reset_index(drop=True)
            if len(metadata.columns)
            else pd.DataFrame(),
        )
        predictions, scores = dataset.predictions, dataset.predictions.class_scores
        if scores is not None and len(classes) > scores.shape[1]:
            scores = np.pad(scores, ((0, 0), (0, len(classes) - scores.shape[1])))
            predictions = replace(predictions, class_scores=scores)
        return replace(
            dataset,
            classes=classes,
            objects=objects,
            predictions=predictions,
            embeddings=None,
            coco_truth=None,
        )

    def _draw(self, columns: dict[str, Any], row: int, fix: Fix) -> None:
        assert fix.new_box is not None
        if fix.new_area is not None and "stated_area" in columns:
            columns["stated_area"][row] = fix.new_area
        if self.dataset.task.shapes is OrientedBoxes:
            for name, values in vars(fix.new_oriented).items():
                columns[name][row] = values[0]
        elif self.dataset.task.shapes is Keypoints:
            assert fix.new_points is not None
            points = np.reshape(fix.new_points, (-1, 3))
            columns["points"][row], columns["visibility"][row] = points[:, :2], points[:, 2]
            if fix.kind == "missing_object":
                columns["box"][row], columns["area"][row] = fix.new_box, fix.new_box[2] * fix.new_box[3]
                columns["body_area"][row] = fix.new_area
        elif self.dataset.task.shapes is not Masks:
            columns["box"][row], columns["area"][row] = fix.new_box, fix.new_box[2] * fix.new_box[3]
        elif fix.new_mask is not None or fix.kind == "missing_object":
            unit = UNKNOWN_SIDE if self.dataset.normalised else 1
            mask = self._mask(fix, columns["image"][row], unit)
            columns["counts"][row], columns["size"][row] = mask["counts"], mask["size"]
            columns["box"][row], columns["area"][row] = rle.toBbox(mask) / unit, rle.area(mask) / unit**2

    def _mask(self, fix: Fix, image: int, unit: int) -> Any:
        if fix.new_mask is not None:
            return fix.new_mask.encoded()
        assert fix.new_box is not None
        sides = (self.dataset.images.height[image], self.dataset.images.width[image])
        height, width = (int(np.nan_to_num(side, nan=UNKNOWN_SIDE)) for side in sides)
        return rle.frPyObjects([[value * unit for value in outline(fix.new_box)]], height, width)[0]


def _last(fixes: list[Fix], kinds: tuple[str, ...]) -> Fix | None:
    return next((fix for fix in reversed(fixes) if fix.kind in kinds), None)


def _weight(fix: Fix, dataset: Dataset) -> tuple[bool, ...]:
    """Of two new shapes for one label, the weightier holds: on oriented boxes, an oriented one."""
    is_oriented = fix.new_corners is not None
    return is_oriented and dataset.task.shapes is OrientedBoxes, fix.new_mask is not None, is_oriented


def outline(box: Box) -> list[float]:
    """A box as a polygon: the mask, on request, of a label that was added from a box."""
    x, y, width, height = box
    return [x, y, x + width, y, x + width, y + height, x, y + height]


def _apart(one: Fix, other: Fix) -> bool:
    """Whether two new labels are on different things. Masks can be, within the same bounds."""
    if one.new_box is None:
        return one.new_class != other.new_class
    if one.new_mask and other.new_mask:
        masks = [mask.encoded() for mask in (one.new_mask, other.new_mask)]
        return bool(rle.iou(masks[:1], masks[1:], [0])[0, 0] < SAME_PLACE)
    return one.is_apart_from(other)
