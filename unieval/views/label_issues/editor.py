"""The label editor's dialog, and the data that its script draws in it. Styles: "grid" and "editor"."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from PIL import Image

from unieval.analysis.label_issues.edits import LONGEST_CLASS, LONGEST_COMMENT, Edits, Label
from unieval.core.dataset import Dataset
from unieval.core.shapes import Shapes
from unieval.core.task import Task
from unieval.geometry.boxes import Boxes
from unieval.geometry.keypoints import Keypoints
from unieval.imaging.marks import prediction_mark
from unieval.imaging.pictures import Size, declared_size, open_scaled
from unieval.matching.pairs import PairTable
from unieval.views.common.markup import Content, Markup, tag
from unieval.views.common.outlines import data_uri
from unieval.views.common.picture import room_for, why_absent

_MOST_PIXELS, _MOST_PREDICTIONS, _LIKELIEST, _STEPS = 2400, 200, 5, 160
_UNKNOWN_SIDE = 1000.0


@dataclass(frozen=True, eq=False)
class Canvas:
    """What no edit changes. The script works in pixels, also where the dataset has shares of the image."""

    image: str
    size: Size
    scale: Size  # the pixels in one step of the dataset's coordinates
    markup: Markup
    predictions: list[dict[str, Any]]
    classes: list[str]  # those that are predicted here come first

    def from_pixels(self, box: Sequence[float]) -> list[float]:
        return [value / self.scale[at % 2] for at, value in enumerate(box)]


def sheet(table: PairTable, image: str, prediction: int) -> Canvas:
    """It has the image's most confident predictions, and the one that is asked for."""
    dataset, row = table.dataset, table.dataset.images.names.index(image)
    opened = open_scaled(dataset, row, lambda size: _MOST_PIXELS / max(size))
    size = opened.size if opened else declared_size(dataset, row) or _likely_size(dataset, row)
    scale = size if dataset.normalised else (1.0, 1.0)
    if opened:
        opened.picture.thumbnail((_MOST_PIXELS, _MOST_PIXELS), Image.Resampling.BILINEAR)
    ranked = Edits(dataset).predictions(image)
    rows = dict.fromkeys([*ranked.index[:_MOST_PREDICTIONS], *ranked.index.intersection([prediction])])
    predictions = [_prediction(table, int(each), scale) for each in rows if dataset.task.has_shapes]
    likely, scores = ranked["class"].tolist(), dataset.predictions.class_scores
    if scores is not None and len(ranked):
        likely = [dataset.classes.names[at] for at in np.argsort(-scores[ranked.index[0]])]
    classes = [*list(dict.fromkeys(likely))[:_LIKELIEST], *sorted(dataset.classes.names, key=str.casefold)]
    markup = _dialog(dataset, image, size, opened.picture if opened else None)
    return Canvas(image, size, scale, markup, predictions, list(dict.fromkeys(classes)))


def contents(sheet: Canvas, edits: Edits, found: int, prediction: int) -> dict[str, Any]:
    """Plain values for the script. The object `found`, or else the `prediction`, is chosen at first."""
    task, labels = edits.dataset.task, edits.on_image(sheet.image)
    chosen = next(({"label": label.id} for label in labels if label.row == found >= 0), None)
    return {
        "size": list(map(float, sheet.size)),
        "can": _abilities(task),
        "chosen": chosen or ({"prediction": prediction} if task.has_shapes and prediction >= 0 else {}),
        "labels": [
            {"id": label.id, "name": label.name, "state": label.state, "note": _note(edits.dataset, label)}
            | (_drawn(label.shape, sheet.scale) if task.has_shapes else {})
            for label in labels
        ],
        "predictions": sheet.predictions,
        "classes": [*sheet.classes, *edits.new_classes],
        "flag": edits.flags.get(sheet.image),
    }


def _abilities(task: Task) -> dict[str, bool]:
    return {
        "locate": task.has_shapes,
        "draw": task.shapes is Boxes,
        "replace": task.can_redraw or task.shapes is Keypoints,
        "delete": not task.is_single_label,
    }


def _likely_size(dataset: Dataset, image: int) -> Size:
    if dataset.normalised or not dataset.task.has_shapes:
        return _UNKNOWN_SIDE, _UNKNOWN_SIDE
    boxes = np.vstack([side.box[side.image == image] for side in (dataset.objects, dataset.predictions)])
    return room_for(boxes.tolist())


def _drawn(shape: Shapes, scale: Size) -> dict[str, Any]:
    box = shape.box[0] * np.tile(scale, 2)
    across, down = np.clip(box[2:], 40, _STEPS).astype(int).tolist()
    outline = shape.outline(0, (across, down))
    lines = outline and [(line * scale).round(1).ravel().tolist() for line in outline]
    return {"box": box.tolist(), "outline": lines or None}


def _prediction(table: PairTable, row: int, scale: Size) -> dict[str, Any]:
    found = table.dataset.predictions
    score = None if found.score is None else float(found.score[row])
    return _drawn(found.shapes[[row]], scale) | {
        "id": row,
        "name": table.dataset.classes.names[found.label[row]],
        "words": prediction_mark(table.dataset, row).label,
        "confidence": "" if score is None else f"{score:.2f}",
        "kept": score is None or bool(score >= table.class_confidence[found.label[row]]),
    }


def _note(dataset: Dataset, label: Label) -> str:
    if label.row < 0:
        is_only_a_box = dataset.task.has_shapes and type(label.shape) is not dataset.task.shapes
        return "added, box only" * is_only_a_box
    kind = "crowd" * bool(dataset.objects.crowd[label.row]) or "difficult" * bool(
        dataset.objects.difficult[label.row]
    )
    return kind and kind + ", changed" * (label.state == "changed")


def _button(words: str, does: str, key: str = "", kind: str = "", **attributes: Any) -> Markup:
    inside: Content = (words, tag("kbd", key, aria_hidden=True) if key else None)
    action = msgspec.json.encode([does]).decode()
    return tag(f"button.grid-button.{kind}", inside, data_does=action, **attributes)


def _dialog(dataset: Dataset, image: str, size: Size, picture: Image.Image | None) -> Markup:
    can = _abilities(dataset.task)
    zooms = (("−", "out", "Zoom out (-)"), ("+", "in", "Zoom in (+)"), ("⤢", "fit", "The whole image (0)"))
    tools = [
        _button("New box", "new", "N") * can["draw"],
        _button("Predictions", "predictions", "P", "predictions-switch") * can["locate"],
        [_button(sign, does, kind="icon", aria_label=help, tip=help) for sign, does, help in zooms],
        _button("Undo", "undo", "Z", "undo"),
        _button("Done", "close", "Esc", "accent"),
    ]
    bar = tag("div.grid-bar", tag("b.file", image), tag("span.grid-options", tools))
    whole = {"width": float(size[0]), "height": float(size[1])}
    shown = tag("image", href=data_uri(picture, 88), preserveAspectRatio="none", **whole) if picture else None
    canvas = tag(
        "svg.canvas", tag("rect.frame", **whole), shown, tag("g.shapes"), role="img", aria_label=image
    )
    absent = None if picture else tag("span.absent", why_absent(dataset))
    stage = tag("div.stage", canvas, absent, tag("p.refusal", role="alert"))
    foot = tag("p.foot", tag("span.muted", _how(can)), tag("span.status", role="status"))
    kind = "dialog.label-editor" + ".whole" * (not can["locate"])
    return tag(kind, bar, tag("div.sides", stage, _aside(can)), foot, tabindex=-1, aria_label=f"Edit {image}")


def _aside(can: dict[str, bool]) -> Markup:
    search = tag(
        "input.class-search",
        placeholder="Type a class (C)",
        aria_label="Class",
        role="combobox",
        aria_controls="classes",
        aria_expanded=True,
        maxlength=LONGEST_CLASS,
    )
    hint = "Click a label to change it." + (
        " Drag on the picture to draw a missing one."
        if can["draw"]
        else " To add a missing one, show the predictions and click it." * can["replace"]
    )
    chosen = [
        tag("p.muted.hint", hint),
        tag("h3", tag("span.chosen-name"), tag("span.muted.chosen-box")),
        tag("div.picker", search, tag("ul.choices", id="classes", role="listbox", tabindex=-1)),
        _button("Delete", "delete", "Del", "delete") * can["delete"],
        _button("Add as a label", "adopt", "A", "adopt.accent") * can["replace"],
        tag("div.rows.replacements", data_title="Take a prediction's shape (R)"),
    ]
    comment = tag("input.comment", placeholder="Comment (F)", aria_label="Comment", maxlength=LONGEST_COMMENT)
    flag = [comment, _button("Flag", "flag", kind="flag"), _button("Unflag", "unflag", kind="unflag")]
    lists = tag("div.rows.labels", data_title="Labels"), tag("div.rows.predictions", data_title="Predictions")
    flagging = tag("section.flagging", tag("b", "⚑ This image is flagged"), flag)
    return tag("aside", tag("section.chosen", chosen), tag("section.lists", lists, tabindex=-1), flagging)


def _how(can: dict[str, bool]) -> str:
    if can["draw"]:
        return (
            "[ and ] choose · arrows move, with Alt resize, with Shift by 10 · Shift+drag always draws · "
            "the wheel zooms, a right drag pans"
        )
    return "[ and ] choose · " * can["delete"] + "the wheel zooms, a drag pans"
