"""The tasks that both sides allow, and which of them is meant."""

import numpy as np

from unieval.core.answers import Answer
from unieval.core.errors import AmbiguousInput, InputError
from unieval.geometry.boxes import Boxes
from unieval.geometry.keypoints import Keypoints
from unieval.geometry.oriented import OrientedBoxes
from unieval.readers.raw import RawAnnotations
from unieval.tasks import TASKS, oriented, segmentation


def possible_tasks(truth: RawAnnotations, predicted: RawAnnotations) -> tuple[str, ...]:
    if not truth.written_images:
        raise InputError(f"{truth.source} lists no images. Check that it is the ground truth.")
    if not len(predicted) and not truth.written_classes:
        raise InputError(
            f"{truth.source} lists no objects or classes, and there are no predictions. Check both files."
        )
    if not len(predicted):
        predicted.boxes, predicted.has_masks = (
            None if truth.boxes is None else np.zeros((0, 4)),
            truth.has_masks,
        )
        predicted.coordinates = {kind: values[:0] for kind, values in truth.coordinates.items()}
        predicted.image_names, predicted.score = predicted.image_names or [], np.zeros(0)
        predicted.label_sets = truth.label_sets
    if truth.is_classification != predicted.is_classification:
        labels, boxes = (truth, predicted) if truth.is_classification else (predicted, truth)
        raise InputError(
            f"{boxes.source} holds boxes or masks, but {labels.source} holds one class an image. Bring two "
            'files for the same task; if both have boxes, name their columns with the option "columns".'
        )
    if not len(truth):  # it has any shape that the predictions have
        truth.has_masks = predicted.has_masks
        truth.coordinates = {kind: values[:0] for kind, values in predicted.coordinates.items()}
    kinds = truth.kinds_of_shape & predicted.kinds_of_shape
    if not kinds:
        points, other = (predicted, truth) if truth.has_boxes else (truth, predicted)
        raise InputError(
            f"{points.source} holds only keypoints, and {other.source} has no keypoints. Bring two files for "
            "the same task."
        )
    return tuple(name for name, task in TASKS.items() if task.shapes in kinds)


def default_task(tasks: tuple[str, ...], truth: RawAnnotations, predicted: RawAnnotations) -> str:
    """The last, unless its masks are only YOLO's lines of four points, which are oriented boxes too."""
    four_points = {truth.four_points, predicted.four_points} - {None}
    if oriented.TASK.name not in tasks or not four_points:
        return tasks[-1]
    is_stated = len(predicted) and None in (truth.four_points, predicted.four_points)
    if "turned" in four_points or is_stated:
        return oriented.TASK.name
    if "uneven" in four_points and len(predicted):
        raise AmbiguousInput(
            f"Every line of {truth.source} and {predicted.source} has four points, which YOLO writes alike "
            "for oriented boxes and for polygons.",
            [
                Answer("They are oriented boxes", {"task": oriented.TASK.name}),
                Answer("They are the outlines of masks", {"task": segmentation.TASK.name}),
            ],
        )
    return tasks[-1]


def note_unused_shapes(name: str, truth: RawAnnotations, predicted: RawAnnotations) -> None:
    """Says where one side has more than the other lets it be judged by."""
    for own, other in ((truth, predicted), (predicted, truth)):
        if Keypoints in own.coordinates and Keypoints not in other.coordinates:
            own.note(f"{other.source} has no keypoints, so these were left out.")
        is_unused = OrientedBoxes in own.coordinates and OrientedBoxes not in other.coordinates
        if is_unused and TASKS[name].shapes is Boxes and own.four_points != "upright":
            own.note(f"{other.source} has no oriented boxes, so these were judged by their upright bounds.")
