"""Both sides' shapes in one unit, and the predictions that lie on objects."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unieval.core.answers import Answer
from unieval.core.errors import AmbiguousInput, InputError
from unieval.core.reading import Role
from unieval.core.shapes import Shapes
from unieval.core.task import Task
from unieval.core.words import counted, examples
from unieval.geometry.boxes import Boxes
from unieval.geometry.keypoints import Keypoints
from unieval.geometry.masks import Masks
from unieval.readers import masks
from unieval.readers.boxes import BOX_FORMATS, NORMALISED, are_reversed, laid_out, layout, to_xywh
from unieval.readers.linking import keypoints, overlaps
from unieval.readers.linking.box_choice import choose_box_format, fit_of
from unieval.readers.linking.truth_boxes import answer_for
from unieval.readers.options import Options, option_for
from unieval.readers.raw import RawAnnotations
from unieval.readers.shared_truth import measured_once

_GRID = 640.0  # the side of the square on which polygons are drawn when their image's size is unknown


@dataclass(frozen=True)
class Geometry:
    objects: Shapes
    predictions: Shapes
    predicted: RawAnnotations  # as they were finally read
    pairs: tuple[np.ndarray, np.ndarray]  # the labels of objects, and of predictions on them
    sizes: np.ndarray
    normalised: bool


def measure(
    truth: RawAnnotations,
    predicted: RawAnnotations,
    sizes: np.ndarray,
    task: Task,
    options: Options,
    was_pixels: bool,
) -> Geometry:
    sizes = sizes.copy()
    shapes = [_needed_shapes(one, task) for one in (truth, predicted)]
    for one, own in zip((truth, predicted), shapes, strict=True):
        if own is not None:
            masks.stated_sizes(one, own, sizes)
    normalised = _is_normalised(truth, predicted, sizes)
    if task.shapes is Keypoints:
        keypoints.settle(truth, predicted, options.sigmas, normalised)
    if normalised:
        sizes[:] = np.nan
    scale = np.ones_like(sizes) if normalised else sizes

    objects = _shapes(truth, shapes[0], scale, task, "truth", normalised)
    is_predicted = np.bincount(predicted.image, minlength=len(sizes)) > 0
    sample = overlaps.sample_truth(truth.image, objects.box, is_predicted)
    if shapes[1] is None and task.shapes is Boxes:
        predicted = choose_box_format(truth, predicted, sample, scale, options, was_pixels)
        if not options.box_format:
            _count_pixels_like(truth, predicted)
    predictions = _shapes(predicted, shapes[1], scale, task, "predictions", normalised)

    found, finder = overlaps.fit(
        sample, predicted.image, predicted.score, predictions.box.__getitem__
    ).finds()
    pairs = truth.label[found], predicted.label[finder]
    return Geometry(objects, predictions, predicted, pairs, sizes, normalised)


def fits_by_image(
    truth: RawAnnotations, predicted: RawAnnotations, choices: list[np.ndarray], sizes: np.ndarray
) -> list[overlaps.Fit]:
    """How the predictions fit, on one sample, under each way to find their images in the truth."""
    assert truth.boxes is not None
    sizes = np.nan_to_num(sizes, nan=1)
    boxes = to_xywh(truth.boxes, truth.box_format, sizes, truth.image)
    is_predicted = np.isin(np.arange(len(sizes)), np.concatenate(choices))
    sample = overlaps.sample_truth(truth.image, boxes, is_predicted)
    return [fit_of(predicted, rows[predicted.image], sample, sizes) for rows in choices]


def _count_pixels_like(truth: RawAnnotations, predicted: RawAnnotations) -> None:
    """Text with corners counts from 1, as VOC does, unless the model learnt from VOC files that do not."""
    if predicted.box_format != "voc" or truth.box_format == "voc" or predicted.convention == "named":
        return
    if truth.voc and truth.box_format == "xyxy":
        predicted.box_format = "xyxy"
        predicted.note(
            "corners were counted from 0, as the truth's are.",
            Answer("If they count from 1", {"box_format": "voc"}),
        )
    else:
        predicted.note(
            "corners were counted from 1, as in Pascal VOC.",
            Answer("If they count from 0", {"box_format": "xyxy"}),
        )


def _needed_shapes(raw: RawAnnotations, task: Task) -> list[Any] | None:
    if task.shapes is Masks:
        return raw.shapes() if raw.shapes else [None] * len(raw)
    lacks_boxes = raw.shapes is not None and raw.boxes is not None and np.isnan(raw.boxes[:, 0]).any()
    return raw.shapes() if raw.shapes and lacks_boxes and task.shapes is Boxes else None


def _is_normalised(truth: RawAnnotations, predicted: RawAnnotations, sizes: np.ndarray) -> bool:
    """Whether coordinates have to stay shares of the image, for want of its size."""
    is_unknown = np.isnan(sizes).any(axis=1)
    if not is_unknown.any():
        return False
    in_shares = [one for one in (truth, predicted) if one.box_format.endswith(NORMALISED)]
    unsized = [one for one in in_shares if is_unknown[one.image].any()]
    lacking = f"the size of {counted(int(is_unknown.sum()), 'image')} is unknown"
    if not unsized:
        truth.note(f"{lacking}, so objects' sizes as a share of it are n/a. Add the images to get them.")
        return False
    if in_pixels := [one for one in (truth, predicted) if one not in in_shares and len(one)]:
        unknown = (
            name for name, is_lacking in zip(truth.written_images, is_unknown, strict=True) if is_lacking
        )
        raise InputError(
            f"{unsized[0].source} gives boxes as shares of the image and {in_pixels[0].source} in pixels, "
            f"but {lacking} ({examples(unknown)}). Add the images."
        )
    truth.note(
        f"{lacking}, so what needs pixels (AP by size, aspect ratios) is n/a. Add the images to get it."
    )
    return True


def _shapes(
    raw: RawAnnotations, shapes: list[Any] | None, sizes: np.ndarray, task: Task, role: Role, normalised: bool
) -> Shapes:
    assert raw.boxes is not None
    if shapes is None and task.shapes is Boxes:
        return Boxes.of(_checked_boxes(raw, sizes, role))
    if task.shapes is Keypoints:
        return keypoints.read_keypoints(raw, _checked_boxes(keypoints.boxed(raw), sizes, role), sizes, role)
    if shapes is None:
        scale = sizes[raw.image] if raw.box_format.endswith(NORMALISED) else np.ones((len(raw), 2))
        return task.shapes.read(raw.coordinates[task.shapes], scale, raw.refuse)
    grid = sizes * _GRID if normalised else sizes
    written = to_xywh(raw.boxes, raw.box_format, grid, raw.image)
    if raw.shapes_are_normalised:
        shapes = [
            shape and [(np.reshape(points, (-1, 2)) * size).ravel().tolist() for points in shape]
            for shape, size in zip(shapes, grid[raw.image], strict=True)
        ]
    placed = replace(raw, boxes=written)
    if role == "truth":
        key = raw.image.tobytes(), written.tobytes(), grid.tobytes(), tuple(raw.written_images)
        rasterised = measured_once(masks.encode, placed, shapes, grid, role, key=key)
    else:
        rasterised = masks.encode(placed, shapes, grid, role)
    unit = _GRID if normalised else 1
    if task.shapes is Masks:
        _without_outlines(raw, rasterised.is_bare, role)
        return Masks(
            rasterised.box / unit, rasterised.area / unit**2, rasterised.counts, rasterised.size, normalised
        )
    is_bare = np.isnan(written).any(axis=1) & np.array([bool(shape) for shape in shapes], bool)
    boxes = np.where(is_bare[:, None], rasterised.box, written) / unit
    named = replace(raw, boxes=boxes, box_format="xywh", convention="named")
    return _shapes(named, None, sizes, task, role, normalised)


def _without_outlines(raw: RawAnnotations, is_bare: np.ndarray, role: Role) -> None:
    """A box is no mask, so an object that has only a box cannot be judged on masks: it becomes a crowd."""
    count = int(is_bare.sum())
    if count and role == "truth":
        raw.crowd = is_bare if raw.crowd is None else raw.crowd | is_bare
        say = raw.alert if count > len(raw) / 20 else raw.note
        say(
            f"{counted(count, 'object')} with no outline, and the predictions on them, do not count on "
            "masks.",
            Answer("To judge everything by its box", {"task": "detection"}),
        )
    elif count:
        raw.note(f"{counted(count, 'prediction')} with no outline got an empty mask, which matches nothing.")


def _checked_boxes(raw: RawAnnotations, sizes: np.ndarray, role: Role) -> np.ndarray:
    """Boxes as left, top, width and height, all of them finite and the right way round."""
    assert raw.boxes is not None
    if len(raw) and not -1e9 < raw.boxes.min() <= raw.boxes.max() < 1e9:
        faulty = ~(np.abs(raw.boxes) < 1e9).all(axis=1)
        raw.refuse(faulty, "its box is missing, NaN or absurdly large. Correct or remove it.")
    is_reversed = are_reversed(raw.boxes, raw.box_format)
    if is_reversed.any():
        cause = f"read as {BOX_FORMATS[raw.box_format]}, its corners are reversed."
        sized = laid_out(raw.box_format, "xywh")
        if (
            layout(raw.box_format) == "xyxy"
            and raw.convention != "named"
            and not are_reversed(raw.boxes, sized).any()
        ):
            answer = answer_for(option_for(role, "box_format"), sized)
            raise AmbiguousInput(f"{raw.first_of(is_reversed)}: {cause}", [answer], "Otherwise correct it.")
        raw.refuse(is_reversed, f"{cause} Correct it.")
    return to_xywh(raw.boxes, raw.box_format, sizes, raw.image)
