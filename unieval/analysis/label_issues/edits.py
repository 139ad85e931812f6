"""Edits by hand. Each is a fix like a suggested one, so it is stored, undone and written back alike."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from unieval.analysis.label_issues.correction import STALE, Correction
from unieval.analysis.label_issues.fixes import Box, Fix, Labels, drawn_like, naming, rounded
from unieval.core.dataset import Dataset
from unieval.core.errors import InputError
from unieval.core.shapes import Shapes
from unieval.geometry.boxes import Boxes, intersection

LabelId = int | str  # a given label's place in its image, or the `id` of the fix that added it
LONGEST_CLASS, LONGEST_COMMENT = 200, 1000
_BOX_COLUMNS = ["x", "y", "width", "height"]


@dataclass(frozen=True, eq=False)
class Label:
    """A label as the fixes leave it."""

    id: LabelId
    name: str  # of its class
    shape: Shapes  # one row
    state: Literal["given", "changed", "added"]
    row: int = -1  # of the dataset's objects, unless it was added


class Edits:
    """Changes to the truth, in order. Hand it to `Evaluation.corrected`; the original is untouched.

    An image is named as in `Evaluation.pairs`, a label by its index in `labels`, and a box is x, y, width and
    height.
    """

    def __init__(self, dataset: Dataset, fixes: Iterable[Fix] = ()) -> None:
        self.dataset, self._labels, self._fixes = dataset, Labels(dataset), list(fixes)

    def __iter__(self) -> Iterator[str]:
        return (fix.key for fix in self._fixes)

    def __len__(self) -> int:
        return len(self._fixes)

    @property
    def last(self) -> Fix:
        return self._fixes[-1]

    @property
    def flags(self) -> dict[str, str]:
        """The comment on each flagged image."""
        flags = (fix for fix in self._fixes if fix.kind == "flag")
        return Correction.of(self.dataset, flags, labels=self._labels).flags

    @property
    def new_classes(self) -> list[str]:
        """Those that fixes have named, and that the dataset lacks."""
        named = dict.fromkeys(fix.new_class for fix in self._fixes if fix.new_class)
        return [name for name in named if name not in self._labels.class_rows]

    def labels(self, image: str) -> pd.DataFrame:
        """An image's labels as they are now: `class`, the box, and `state`: given, changed or added."""
        labels = self.on_image(image)
        index = pd.Index([label.id for label in labels], object, name="label")
        table = pd.DataFrame({"class": [label.name for label in labels]}, index)
        if self.dataset.task.has_shapes:
            table[_BOX_COLUMNS] = np.reshape([label.shape.box for label in labels], (-1, 4))
        return table.assign(state=[label.state for label in labels])

    def predictions(self, image: str) -> pd.DataFrame:
        """An image's predictions, most confident first, with the index that `replace` and `adopt` take."""
        found, names = self.dataset.predictions, np.array(self.dataset.classes.names, object)
        rows = np.flatnonzero(found.image == self._image_row(image))
        scores = np.full(len(rows), np.nan) if found.score is None else found.score[rows]
        table = pd.DataFrame({"class": names[found.label[rows]], "confidence": scores}, rows)
        if self.dataset.task.has_shapes:
            table[_BOX_COLUMNS] = found.box[rows]
        return table.rename_axis("prediction").sort_values("confidence", ascending=False, kind="stable")

    def on_image(self, image: str) -> list[Label]:
        objects, names = self.dataset.objects, self.dataset.classes.names
        rows, made, labels = self._labels.on_image(self._image_row(image)), self._correction(image), []
        for place, row in enumerate(rows.tolist()):
            if row in made.removed:
                continue
            relabel, redraw = made.relabelled.get(row), made.redrawn.get(row)
            name = (relabel and relabel.new_class) or names[objects.label[row]]
            shape = (redraw and redraw.new_shape(self.dataset)) or objects.shapes[[row]]
            labels.append(Label(place, name, shape, "changed" if relabel or redraw else "given", row))
        for id, fix in made.new_labels.items():
            shape = fix.new_shape(self.dataset) or Boxes.of(np.array([fix.new_box or (np.nan,) * 4]))
            labels.append(Label(id, fix.new_class or "", shape, "added"))
        return labels

    def relabel(self, image: str, label: LabelId, name: str) -> None:
        """Give a label any class, even one that the truth does not have yet."""
        found, name = self._label(image, label), self._class(name)
        if name != found.name:
            self._refuse_repeat(image, name)
            self._make("wrong_class", image, found, new_class=name)

    def move(self, image: str, label: LabelId, box: Sequence[float]) -> None:
        """Move or resize a box."""
        found, new = self._label(image, label), self._box(image, box)
        if new != rounded(found.shape.box[0]):
            area = None if self._labels.states_outline_area(found.row) else new[2] * new[3]
            self._make("bad_box", image, found, new_box=new, new_area=area)

    def replace(self, image: str, label: LabelId, prediction: int) -> None:
        """Give a label a prediction's box, mask or keypoints. It keeps its class."""
        found = self._label(image, label)
        drawn = self._drawn_like(image, prediction, found.row)
        if "new_points" in drawn:  # the box and area are the body's, which the points do not show
            drawn = {"new_points": drawn["new_points"], "new_box": rounded(found.shape.box[0])}
        self._make("bad_box", image, found, **drawn)

    def delete(self, image: str, label: LabelId) -> None:
        found = self._label(image, label)
        if self.dataset.task.is_single_label:
            raise InputError("An image needs its one label. Give it another class, or flag the image.")
        self._make("deleted_label", image, found)

    def add(self, image: str, name: str, box: Sequence[float] | None = None) -> str:
        """Add a box, or with no `box` one of an image's several labels. Returns the new label's index."""
        task, name = self.dataset.task, self._class(name)
        if task.is_single_label:
            raise InputError("An image has one label. Give that one another class.")
        if task.is_multilabel and box is None:
            self._refuse_repeat(image, name)
            return self._make("forgotten_label", image, new_class=name).id
        new = self._box(image, box)
        return self._make("missing_object", image, new_class=name, new_box=new, new_area=new[2] * new[3]).id

    def adopt(self, image: str, prediction: int) -> str:
        """Add a prediction as a label. Returns the new label's index."""
        drawn = self._drawn_like(image, prediction, -1)
        name = self.dataset.classes.names[self.dataset.predictions.label[prediction]]
        return self._make("missing_object", image, new_class=name, **drawn).id

    def flag(self, image: str, comment: str = "") -> None:
        """Mark an image for another look. An image has one flag, and the latest comment."""
        if not isinstance(comment, str) or len(comment) > LONGEST_COMMENT:
            raise InputError(f"A comment is text of at most {LONGEST_COMMENT:,} characters.")
        if self.flags.get(image) != comment.strip():
            self._make("flag", image, comment=comment.strip())

    def unflag(self, image: str) -> None:
        self._image_row(image)
        if image in self.flags:
            self._make("flag", image)

    def undo(self) -> None:
        """Take back the latest change."""
        if not self._fixes:
            raise InputError("There is nothing to undo.")
        self._fixes.pop()

    def _make(self, kind: Any, image: str, label: Label | None = None, **changes: Any) -> Fix:
        row = self._image_row(image)
        if label and isinstance(label.id, str):
            changes |= {"of_added": label.id, "true_class": label.name}
            changes["box"] = rounded(label.shape.box[0]) if self.dataset.task.has_shapes else None
        if kind != "flag":
            place = label.id if label and isinstance(label.id, int) else 0
            changes = naming(self.dataset, label.row if label else -1, place) | changes
        number = 1 + max((fix.edit for fix in self._fixes if fix.image == image), default=0)
        fix = Fix(kind=kind, image=self.dataset.images.names[row], edit=number, **changes)
        if self._correction(image, fix).statuses().get(fix) == STALE:
            raise InputError("The image already has a label of that class in that place.")
        self._fixes.append(fix)
        return fix

    def _correction(self, image: str, *more: Fix) -> Correction:
        own = (fix for fix in (*self._fixes, *more) if fix.image == image)
        return Correction.of(self.dataset, own, labels=self._labels)

    def _image_row(self, image: str) -> int:
        if self.dataset.task.is_dense:
            raise InputError("Label maps cannot be edited here. Repaint them in your labelling tool.")
        if image not in self._labels.image_rows:
            raise InputError(f"There is no image {image!r}. Name it as in the column “image” of the pairs.")
        return self._labels.image_rows[image]

    def _label(self, image: str, id: LabelId) -> Label:
        found = next((label for label in self.on_image(image) if label.id == id), None)
        if found is None:
            raise InputError(f"{image} has no such label: it may have been deleted.")
        return found

    def _class(self, name: str) -> str:
        if isinstance(name, str) and name in self._labels.class_rows:
            return name
        if not isinstance(name, str) or not 0 < len(name.strip()) <= LONGEST_CLASS or not name.isprintable():
            raise InputError(f"A class is named by one line of at most {LONGEST_CLASS} characters.")
        return name.strip()

    def _refuse_repeat(self, image: str, name: str) -> None:
        if self.dataset.task.is_multilabel and any(label.name == name for label in self.on_image(image)):
            raise InputError(f"{image} already has “{name}”.")

    def _box(self, image: str, box: Any) -> Box:
        dataset, row = self.dataset, self._image_row(image)
        if dataset.task.shapes is not Boxes:
            instead = " Take a prediction's shape instead." * dataset.task.has_shapes
            raise InputError(f"No box can be drawn when the task is “{dataset.task.name}”.{instead}")
        try:
            values = np.array(box, float).reshape(4).round(6)
        except (TypeError, ValueError):
            values = np.full(4, np.nan)
        if not np.isfinite(values).all() or (values[2:] <= 0).any():
            raise InputError("A box is four numbers: x, y, and a width and height above 0.")
        size = (1, 1) if dataset.normalised else (dataset.images.width[row], dataset.images.height[row])
        if intersection(values, np.array([0, 0, *size])) == 0:
            unit = "shares of its size" if dataset.normalised else "pixels"
            raise InputError(f"That box lies outside {image}. Give x, y, width and height in {unit}.")
        return rounded(values)

    def _drawn_like(self, image: str, prediction: int, found: int) -> dict[str, Any]:
        if prediction not in self.predictions(image).index:
            raise InputError(f"{image} has no prediction {prediction!r}.")
        drawn = drawn_like(self._labels, int(prediction), found)
        if not (self.dataset.task.can_redraw or "new_points" in drawn):
            raise InputError(f"A label cannot take a prediction's shape in “{self.dataset.task.name}”.")
        return drawn
