"""Joins the truth and the predictions into one dataset."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from unieval.core.dataset import Classes, Dataset, Images, Objects, Predictions
from unieval.core.errors import AmbiguousInput, InputError
from unieval.core.reading import Reading
from unieval.core.shapes import Shapes
from unieval.core.words import counted, examples
from unieval.geometry.keypoints import Keypoints
from unieval.geometry.whole_images import WholeImages
from unieval.readers.boxes import are_reversed, layout
from unieval.readers.io.files import Files
from unieval.readers.io.pictures import PictureFiles
from unieval.readers.keys import places
from unieval.readers.linking import geometry, images, protocol, splits
from unieval.readers.linking.classes import link_classes, true_classes
from unieval.readers.linking.label_sets import one_row_a_label, telling_pairs
from unieval.readers.linking.pictures import add_predicted_sizes, find_pictures, true_sizes
from unieval.readers.linking.scores import settle_scores
from unieval.readers.linking.task_choice import default_task, note_unused_shapes, possible_tasks
from unieval.readers.linking.truth_boxes import settle_truth_boxes, settle_units
from unieval.readers.options import Options
from unieval.readers.origin import Origin
from unieval.readers.raw import RawAnnotations, no_predictions, take_rows
from unieval.readers.shared_truth import measured_once


@dataclass(frozen=True)
class Linked:
    dataset: Dataset
    listed_images: list[str]  # as the truth lists them, evaluated or not
    object_image: np.ndarray  # each listed object's row among those
    image_rows: np.ndarray  # each evaluated image's


def link(
    truth: RawAnnotations,
    predicted: RawAnnotations,
    options: Options,
    files: Files | None,
    files_are_given: bool,
) -> Linked:
    tasks = protocol.scored(possible_tasks(truth, predicted), options)
    name = options.task or default_task(tasks, truth, predicted)
    if name not in tasks:
        raise InputError(
            f'The task cannot be "{name}": {truth.source} and {predicted.source} allow {" or ".join(tasks)}.'
        )
    task = protocol.in_force(name, truth, options)
    _refuse_swapped(truth, predicted)
    note_unused_shapes(name, truth, predicted)
    predicted.tidy_class_names()
    as_read = replace(copy.copy(truth), notes=[], settled={})
    listed_images, object_image = truth.written_images, truth.image
    classes = true_classes(truth)

    names = find_pictures(truth, files, files_are_given)
    pictures = PictureFiles(files, names) if files and any(names) else None
    sizes = measured_once(true_sizes, truth, pictures, key=tuple(names)).copy()
    was_pixels = task.has_shapes and _settle_boxes(truth, predicted, sizes, options)
    by_split = splits.find_splits(
        truth, splits.with_label_folders(listed_images, truth.written_images, names)
    )
    rows = images.find_images(truth, predicted, by_split, sizes, options)
    add_predicted_sizes(predicted, rows, sizes)
    predicted, is_predicted = images.on_true_images(truth, predicted, rows, pictures is not None)
    added = len(is_predicted) - len(sizes)
    sizes, names = np.vstack([sizes, np.full((added, 2), np.nan)]), names + [None] * added

    is_evaluated = splits.evaluated_images(truth, by_split, is_predicted, options.only_predicted_images)
    image_rows, whole_truth = np.flatnonzero(is_evaluated), None
    if not is_evaluated.all():
        whole_truth = _whole_truth(as_read, replace(options, task=name), files)
        truth, predicted = _on_images(truth, predicted, is_evaluated)
        sizes, names = sizes[image_rows], [names[row] for row in image_rows]

    if not task.has_shapes:
        true_label = np.full(len(sizes), -1)
        true_label[truth.image] = truth.label
        whole = WholeImages.of(len(truth)), WholeImages.of(len(predicted))
        pairs = true_label[predicted.image], predicted.label
        if task.is_multilabel:
            pairs = telling_pairs(truth, predicted, len(sizes))
        shapes = geometry.Geometry(*whole, predicted, pairs, sizes, False)
    else:
        shapes = geometry.measure(truth, predicted, sizes, task, options, was_pixels)
    predicted = shapes.predicted
    settle_scores(predicted)
    linked = link_classes(truth, classes, predicted, shapes.pairs, options)
    classes, predictions, mapping = _predictions(predicted, linked, classes, shapes.predictions)
    if predicted.if_copy and (predictions.label == shapes.pairs[0]).mean() >= 0.95:
        raise predicted.if_copy

    image_names = tuple(images.unique_names(truth))
    origin = truth.files and Origin(
        truth=truth.files,
        options=options,
        box_format=truth.box_format,
        is_expanded=len(as_read) > truth.files.listed_objects,
        image_names=image_names,
        image_rows=image_rows,
    )
    dataset = Dataset(
        task=task,
        images=Images(
            image_names,
            shapes.sizes[:, 0].copy(),
            shapes.sizes[:, 1].copy(),
            truth.image_metadata,
            None if truth.image_ids is None else tuple(truth.image_ids),
            is_predicted[image_rows],
        ),
        classes=classes,
        objects=_objects(truth, shapes),
        predictions=predictions,
        reading=Reading(
            truth.format,
            predicted.format,
            tasks,
            mapping,
            (*truth.notes, *predicted.notes),
            settled=_settled(truth, predicted, mapping),
        ),
        normalised=shapes.normalised,
        voc=truth.voc,
        max_predictions=options.max_predictions,
        pictures=pictures and replace(pictures, files=pictures.files.only(filter(None, names)), names=names),
        coco_truth=truth.document,
        whole_truth=whole_truth,
        origin=origin,
    )
    if task.is_multilabel:
        dataset = one_row_a_label(dataset)
    return Linked(
        protocol.with_its_labels(dataset, truth, image_rows), listed_images, object_image, image_rows
    )


def _refuse_swapped(truth: RawAnnotations, predicted: RawAnnotations) -> None:
    def has_scores(one: RawAnnotations) -> bool:
        return one.scores_every_class or (
            one.score is not None and bool((one.score < 1).any() or (one.score > 1).any())
        )

    if not has_scores(truth):
        return
    if not has_scores(predicted) or truth.scores_every_class or truth.format == "COCO results":
        raise InputError(
            f"{truth.source} was given as the ground truth, but it has scores, as predictions do. Are the "
            "two sides swapped? Give the ground truth first."
        )
    truth.note("the ground truth has scores, which were not used.")


def _settle_boxes(
    truth: RawAnnotations, predicted: RawAnnotations, sizes: np.ndarray, options: Options
) -> bool:
    """The truth's box format, and the predictions' unit. Says whether those turned out not to be pixels."""
    was_pixels = not options.box_format and settle_units(predicted)
    predicted.box_format = options.box_format or predicted.box_format
    try:
        settle_truth_boxes(truth, sizes, options.truth_box_format)
    except AmbiguousInput as question:
        # Where one table was modelled on the other, one answer is for both.
        is_alike = (
            predicted.convention == truth.convention == "habit" and predicted.box_format == truth.box_format
        )
        if is_alike and not options.box_format and predicted.boxes is not None:
            question.answers = tuple(
                answer
                if are_reversed(predicted.boxes, name := answer.options["truth_box_format"]).any()
                else replace(
                    answer,
                    title=answer.title.replace("The truth's", "Both sides'"),
                    options={**answer.options, "box_format": name},
                )
                for answer in question.answers
            )
        raise
    return was_pixels


def _whole_truth(truth: RawAnnotations, options: Options, files: Files | None) -> Callable[[], Dataset]:
    whole = Options(
        task=options.task,
        protocol=options.protocol,
        truth_box_format=options.truth_box_format,
        sigmas=options.sigmas,
    )
    return lambda: link(replace(truth, notes=[], settled={}), no_predictions(), whole, files, False).dataset


def _on_images(
    truth: RawAnnotations, predicted: RawAnnotations, is_kept: np.ndarray
) -> tuple[RawAnnotations, RawAnnotations]:
    rows, renumbered = np.flatnonzero(is_kept), (np.cumsum(is_kept) - 1).astype(np.int32)
    written, truth = truth.written_images, truth.keep(is_kept[truth.image])
    truth = replace(
        truth,
        image=renumbered[truth.image],
        image_names=[written[row] for row in rows],
        image_ids=truth.image_ids and [truth.image_ids[row] for row in rows.tolist()],
        image_metadata=take_rows(truth.image_metadata, rows),
    )
    return truth, replace(predicted, image=renumbered[predicted.image])


def _settled(
    truth: RawAnnotations, predicted: RawAnnotations, mapping: tuple[tuple[str, str], ...]
) -> dict[str, Any]:
    settled = truth.settled | predicted.settled | {"class_mapping": dict(mapping)}
    if not truth.is_classification:
        settled |= {"truth_box_format": truth.box_format, "box_format": predicted.box_format}
    return {
        name: value
        for name, value in (settled | {"score_position": predicted.score_position}).items()
        if value
    }


def _objects(truth: RawAnnotations, shapes: geometry.Geometry) -> Objects:
    stated_area = truth.stated_area
    if isinstance(shapes.objects, Keypoints):
        stated_area = shapes.objects.body_area
    elif stated_area is not None:
        # Some tools write an area of 0 for every object.
        is_stated = np.isfinite(stated_area) & (
            (stated_area > 0) | (stated_area == 0) & (stated_area > 0).any()
        )
        # A file that has corners or shares in the place of COCO's boxes has its areas wrong too.
        is_as_coco = truth.box_format == layout(truth.box_format) != "xyxy"
        if not ((is_as_coco or truth.listed_rows is not None) and is_stated.any()):
            stated_area = None
        else:
            stated_area = np.where(is_stated, stated_area, shapes.objects.area)
    return Objects(
        image=truth.image,
        label=truth.label,
        shapes=shapes.objects,
        crowd=np.zeros(len(truth), bool) if truth.crowd is None else truth.crowd,
        difficult=np.zeros(len(truth), bool) if truth.difficult is None else truth.difficult,
        stated_area=stated_area,
        record=truth.record,
        metadata=truth.metadata,
    )


def _predictions(
    predicted: RawAnnotations, names: list[str], classes: Classes, shapes: Shapes
) -> tuple[Classes, Predictions, tuple[tuple[str, str], ...]]:
    """The predictions on the truth's classes, to which any that are only predicted are added."""
    mapping = tuple(compress(zip(predicted.written_classes, names, strict=True), predicted.classes_in_use()))
    known = set(classes.names)
    if added := tuple(dict.fromkeys(name for _, name in mapping if name not in known)):
        predicted.note(f"the truth lacks {counted(len(added), 'predicted class')}: {examples(added)}.")
        classes = classes.plus(added)
    rows, class_scores = places(names, classes.names), predicted.class_scores
    label, score = rows[predicted.label], predicted.score
    if class_scores is not None and not np.array_equal(rows, np.arange(len(classes))):
        if len(set(names)) == len(names):
            source = places(classes.names, names)
            class_scores = class_scores.take(source, axis=1)
            class_scores[:, source < 0] = 0
        else:  # several of the model's classes were mapped to one, whose probability is their sum
            merged = np.zeros((len(predicted), len(classes)), class_scores.dtype)
            np.add.at(merged.T, rows, class_scores.T)
            class_scores = np.minimum(merged, 1)
            label, score = merged.argmax(axis=1).astype(np.int32), class_scores.max(axis=1).astype(float)
    predictions = Predictions(
        image=predicted.image, label=label, score=score, class_scores=class_scores, shapes=shapes
    )
    return classes, predictions, mapping
