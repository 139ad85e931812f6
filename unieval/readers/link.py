"""Joins the truth and the predictions into one dataset."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unieval.model.dataset import Classes, Dataset, Images, Objects, Predictions, Reading, Task
from unieval.model.errors import InputError
from unieval.model.words import counted, examples
from unieval.readers import geometry, image_link, side_files
from unieval.readers.box_choice import settle_units
from unieval.readers.class_link import link_classes, truth_classes
from unieval.readers.pictures import PictureFiles
from unieval.readers.scores import settle_scores
from unieval.readers.side import Key, Side, places, take_rows
from unieval.readers.sources import Files


@dataclass(frozen=True, kw_only=True)
class Options:
    pictures: Files | None
    pictures_are_given: bool
    task: Task | None
    truth_names: Mapping[Key, str] | None  # class names by number, for a truth that has only numbers
    predicted_names: Mapping[Key, str] | None
    chosen_classes: Mapping[str, str]
    box_format: str | None
    only_predicted_images: bool
    embeddings: Any


def link(truth: Side, side: Side, options: Options) -> Dataset:
    tasks = _possible_tasks(truth, side)
    task = options.task or tasks[-1]
    if task not in tasks:
        raise InputError(
            f'The task cannot be "{task}": {truth.source} and {side.source} allow {" or ".join(tasks)}.'
        )
    _refuse_swapped(truth, side)
    truth.tidy_class_names()
    side.tidy_class_names()
    if task != "classification":
        settle_units(truth)
        if options.box_format:
            side.box_format = options.box_format
        else:
            settle_units(side)
    predicted_names = options.predicted_names
    names_both = predicted_names and predicted_names is options.truth_names and truth.class_names is None
    classes = truth_classes(truth, options.truth_names)
    if names_both:  # the truth may have shown that the list counts from 1
        predicted_names = dict(zip(truth.class_ids or (), truth.written_classes, strict=True))
    listed_images, listed_objects = len(truth.written_images), len(truth)

    files = image_link.find_pictures(truth, options.pictures, options.pictures_are_given)
    pictures = PictureFiles(options.pictures, files) if options.pictures and any(files) else None
    rows, rule = _choose_images(truth, side, pictures)
    sizes = image_link.image_sizes(truth, side, rows, pictures)
    image_link.note_other_sizes(side, rows, sizes)
    side, is_predicted = image_link.link_images(truth, side, rows, rule, pictures is not None)
    added = len(is_predicted) - len(sizes)
    sizes, files = np.vstack([sizes, np.full((added, 2), np.nan)]), files + [None] * added

    is_evaluated = image_link.evaluated_images(truth, is_predicted, options.only_predicted_images)
    image_rows, object_rows = np.flatnonzero(is_evaluated), np.flatnonzero(is_evaluated[truth.image])
    if not is_evaluated.all():
        truth, side = _on_images(truth, side, is_evaluated)
        sizes, files = sizes[image_rows], [files[row] for row in image_rows]
    _note_coverage(truth, side, is_predicted[image_rows])

    if task == "classification":
        true_label = np.full(len(sizes), -1)
        true_label[truth.image] = truth.label
        shapes = geometry.Geometry({}, {}, side, (true_label[side.image], side.label), sizes, False)
    else:
        shapes = geometry.measure(truth, side, sizes, task, bool(options.box_format))
    side = shapes.side
    if side.box_format == "voc" and not truth.voc and not options.box_format:
        side.note(
            'corners were counted from 1, as in Pascal VOC. If they count from 0, set "box_format" to xyxy.'
        )
    settle_scores(side)
    names = link_classes(truth, classes, side, shapes.pairs, predicted_names, options.chosen_classes)
    classes, predictions, mapping = _predictions(side, names, classes, shapes.predictions)

    embeddings = options.embeddings
    if embeddings is not None:
        embeddings = side_files.read_embeddings(
            embeddings, image_rows, listed_images, object_rows, listed_objects
        )
    return Dataset(
        task=task,
        images=Images(
            tuple(image_link.unique_names(truth)),
            shapes.sizes[:, 0].copy(),
            shapes.sizes[:, 1].copy(),
            truth.image_metadata,
            None if truth.image_ids is None else tuple(truth.image_ids),
        ),
        classes=classes,
        objects=_objects(truth, shapes),
        predictions=predictions,
        reading=Reading(truth.format, side.format, tasks, mapping, (*truth.notes, *side.notes)),
        normalised=shapes.normalised,
        voc=truth.voc and task == "detection",
        pictures=replace(pictures, files=pictures.files.only(filter(None, files)), names=files)
        if pictures
        else None,
        embeddings=embeddings,
        coco_truth=truth.document,
    )


def _possible_tasks(truth: Side, side: Side) -> tuple[Task, ...]:
    if not truth.written_images:
        raise InputError(f"{truth.source} lists no images. Check that it is the ground truth.")
    if not len(side) and not truth.written_classes:
        raise InputError(
            f"{truth.source} lists no objects or classes, and there are no predictions. Check both files."
        )
    if not len(side):
        side.boxes, side.has_masks = None if truth.boxes is None else np.zeros((0, 4)), truth.has_masks
        side.image_names, side.score = side.image_names or [], np.zeros(0)
    if truth.is_classification != side.is_classification:
        labels, boxes = (truth, side) if truth.is_classification else (side, truth)
        raise InputError(
            f"{boxes.source} holds boxes or masks, but {labels.source} holds one class an "
            "image. Bring two files "
            'for the same task; if both have boxes, name their columns with the option "columns".'
        )
    if truth.is_classification:
        return ("classification",)
    has_masks = side.has_masks and (truth.has_masks or not len(truth))
    return ("detection", "segmentation") if has_masks else ("detection",)


def _refuse_swapped(truth: Side, side: Side) -> None:
    def has_scores(one: Side) -> bool:
        return one.class_scores is not None or (
            one.score is not None and bool((one.score < 1).any() or (one.score > 1).any())
        )

    if not has_scores(truth):
        return
    if not has_scores(side) or truth.class_scores is not None or truth.format == "COCO results":
        raise InputError(
            f"{truth.source} was given as the ground truth, but it has scores, as "
            "predictions do. Are the two "
            "sides swapped? Give the ground truth first."
        )
    truth.note("the ground truth has scores, which were not used.")


def _choose_images(truth: Side, side: Side, pictures: PictureFiles | None) -> tuple[np.ndarray, str]:
    """A number can be an image's id or its file's name. Where both could be meant, the overlaps decide."""
    literal, *others = (
        image_link.image_readings(truth, side) if side.written_images else [(np.zeros(0, np.int32), "")]
    )
    if not others or truth.is_classification:
        return literal
    sizes = np.nan_to_num(image_link.image_sizes(truth, side, literal[0], pictures), nan=1)
    first, second = (
        geometry.objects_found(truth, side, rows[side.image], sizes) for rows, _ in (literal, others[0])
    )
    if second.is_convincing and second.found * first.possible >= 2 * first.found * second.possible + 1:
        side.note(
            f"image ids were read as {'file names' if others[0][1] else 'ids, not file names'}: that finds "
            f"{second.found:,} of the objects checked, against {first.found:,}.",
            True,
        )
        return others[0][0], ""
    return literal


def _on_images(truth: Side, side: Side, is_kept: np.ndarray) -> tuple[Side, Side]:
    rows, renumbered = np.flatnonzero(is_kept), (np.cumsum(is_kept) - 1).astype(np.int32)
    written, truth = truth.written_images, truth.keep(is_kept[truth.image])
    truth = replace(
        truth,
        image=renumbered[truth.image],
        image_names=[written[row] for row in rows],
        image_ids=truth.image_ids and [truth.image_ids[row] for row in rows.tolist()],
        image_metadata=take_rows(truth.image_metadata, rows),
    )
    return truth, replace(side, image=renumbered[side.image])


def _note_coverage(truth: Side, side: Side, is_predicted: np.ndarray) -> None:
    has_objects = np.bincount(truth.image, minlength=len(is_predicted)) > 0
    total, lacking = np.count_nonzero(has_objects), np.count_nonzero(has_objects & ~is_predicted)
    if not len(side):
        side.note("there are no predictions, so everything is missed.")
    elif lacking > (0 if truth.is_classification else max(2, total / 4)):
        side.note(
            f"there are no predictions for {lacking:,} of "
            f"{counted(int(total), 'labelled image')}, which count as "
            f"missed. If the model was not run on them, {'accuracy' if truth.is_classification else 'AP'} is "
            'understated: keep only the predicted images ("only_predicted_images").'
        )


def _objects(truth: Side, shapes: geometry.Geometry) -> Objects:
    stated_area = truth.stated_area
    if stated_area is not None:
        is_stated = np.isfinite(stated_area) & (stated_area >= 0)
        if truth.box_format != "xywh" or not is_stated.any():
            stated_area = None
        else:
            stated_area = np.where(is_stated, stated_area, shapes.objects["area"])
    return Objects(
        image=truth.image,
        label=truth.label,
        **shapes.objects,
        crowd=np.zeros(len(truth), bool) if truth.crowd is None else truth.crowd,
        difficult=np.zeros(len(truth), bool) if truth.difficult is None else truth.difficult,
        stated_area=stated_area,
        record=truth.record,
        metadata=truth.metadata,
    )


def _predictions(
    side: Side, names: list[str], classes: Classes, shapes: dict[str, Any]
) -> tuple[Classes, Predictions, tuple[tuple[str, str], ...]]:
    """The predictions on the truth's classes, to which any that are only predicted are added."""
    is_used = (np.bincount(side.label, minlength=len(names)) > 0) | (side.class_scores is not None)
    mapping = tuple(
        pair
        for pair, used in zip(zip(side.written_classes, names, strict=True), is_used, strict=True)
        if used
    )
    known = set(classes.names)
    if added := tuple(dict.fromkeys(name for _, name in mapping if name not in known)):
        side.note(f"the truth lacks {counted(len(added), 'predicted class')}: {examples(added)}.")
        classes = Classes(
            classes.names + added,
            classes.groups and classes.groups + ((),) * len(added),
            classes.ids and classes.ids + (None,) * len(added),
        )
    rows, class_scores = places(names, classes.names), side.class_scores
    label, score = rows[side.label], side.score
    if class_scores is not None and not np.array_equal(rows, np.arange(len(classes))):
        if len(set(names)) == len(names):
            source = places(classes.names, names)
            class_scores = class_scores.take(source, axis=1)
            class_scores[:, source < 0] = 0
        else:  # several of the model's classes were mapped to one, whose probability is their sum
            merged = np.zeros((len(side), len(classes)), class_scores.dtype)
            np.add.at(merged.T, rows, class_scores.T)
            class_scores = np.minimum(merged, 1)
            label, score = merged.argmax(axis=1).astype(np.int32), class_scores.max(axis=1).astype(float)
    return (
        classes,
        Predictions(image=side.image, label=label, score=score, class_scores=class_scores, **shapes),
        mapping,
    )
