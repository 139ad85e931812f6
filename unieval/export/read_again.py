"""Reading a truth's files once more: to see that they are as they were, and that fixes came out right."""

from dataclasses import replace

import numpy as np

from unieval.core.dataset import Dataset, Objects
from unieval.core.errors import InputError
from unieval.geometry.keypoints import Keypoints
from unieval.geometry.masks import Masks
from unieval.geometry.oriented import OrientedBoxes
from unieval.matching.arrays import stable_order
from unieval.readers.choose import read_annotations
from unieval.readers.contents import Contents
from unieval.readers.formats.format import Request
from unieval.readers.io.files import Files
from unieval.readers.keys import places
from unieval.readers.linking.classes import name_true_classes, true_classes
from unieval.readers.linking.link import link
from unieval.readers.options import Options
from unieval.readers.raw import RawAnnotations, no_predictions

_PIXELS, _SHARE = 0.1, 1e-5  # how far writing may move a point


def read_truth(files: Files, options: Options) -> tuple[RawAnnotations, Request]:
    request = Request(files=files, role="truth", options=options)
    raw = read_annotations(Contents(files, options), request)
    name_true_classes(raw, options)
    return raw, request


def rows_as_read(
    dataset: Dataset, raw: RawAnnotations, image_rows: np.ndarray, box_format: str, but_crowds: bool = False
) -> np.ndarray | None:
    """For each of a dataset's objects, the row of `raw` that it is. None unless they hold the same labels.

    `image_rows` has the dataset's row for each image that `raw` lists, or -1.
    """
    objects = dataset.objects
    image = image_rows[raw.image]
    label = places(true_classes(raw).names, dataset.classes.names)[raw.label]
    is_wanted = (image >= 0) & ((label >= 0) | (not dataset.task.is_multilabel))
    if but_crowds and raw.crowd is not None:
        is_wanted &= ~raw.crowd
    rows, own = np.flatnonzero(is_wanted), np.flatnonzero(~(objects.crowd & but_crowds))
    if dataset.task.is_multilabel:  # in any order
        rows = rows[np.lexsort([label[rows], image[rows]])]
        own = own[np.lexsort([objects.label[own], objects.image[own]])]
    rows, own = rows[stable_order(image[rows])], own[stable_order(objects.image[own])]
    if not np.array_equal([image[rows], label[rows]], [objects.image[own], objects.label[own]]):
        return None
    if dataset.task.has_shapes and len(rows):
        try:
            measured = _measured(replace(raw.take(rows), image=image[rows]), dataset, box_format)
        except InputError:
            return None
        if not _are_alike(measured, objects, own, _SHARE if dataset.normalised else _PIXELS):
            return None
    found = np.full(len(objects), -1)
    found[own] = rows
    return found


def _measured(raw: RawAnnotations, dataset: Dataset, box_format: str) -> Objects:
    """Its shapes on the dataset's images, whose sizes may have come from pictures or from predictions."""
    images, shapes = dataset.images, dataset.objects.shapes
    placed = replace(
        raw,
        image_names=images.names,
        image_ids=None,
        sizes=np.column_stack([images.width, images.height]),
        splits={},
        protocol=None,
        files=None,
        notes=[],
        settled={},
    )
    sigmas = shapes.skeleton.sigmas if isinstance(shapes, Keypoints) else None
    options = Options(task=dataset.task.name, truth_box_format=box_format, sigmas=sigmas)
    return link(placed, no_predictions(), options, None, False).dataset.objects


def _are_alike(read: Objects, objects: Objects, own: np.ndarray, slack: float) -> bool:
    one, other, rows = read.shapes, objects.shapes[own], np.arange(len(own))
    flags = [read.crowd, read.difficult], [objects.holds_several[own], objects.difficult[own]]
    if not np.array_equal(*flags) or not np.allclose(one.box, other.box, 0, slack):
        return False
    if isinstance(one, Keypoints) and isinstance(other, Keypoints):
        is_labelled = other.visibility > 0
        is_alike = np.array_equal(one.visibility > 0, is_labelled)
        return is_alike and np.allclose(one.points[is_labelled], other.points[is_labelled], 0, slack)
    if isinstance(one, Masks | OrientedBoxes):
        is_same = one.similarity(rows, other, rows, np.zeros(len(own), bool)) > 0.98  # type: ignore[arg-type]
        return bool((is_same | (other.area == 0)).all() and np.allclose(one.area, other.area, 0.02))
    return True
