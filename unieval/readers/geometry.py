"""Both sides' boxes or masks in one unit, and the predictions that lie on objects."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unieval.model.dataset import Task
from unieval.model.errors import InputError
from unieval.model.words import counted, examples
from unieval.readers import masks, overlaps
from unieval.readers.box_choice import choose_box_format, fit_of, settle_truth_corners, settle_truth_format
from unieval.readers.boxes import NORMALISED, checked_boxes, to_xywh
from unieval.readers.side import Role, Side

_GRID = 640.0  # the side of the square on which polygons are drawn when their image's size is unknown
_HARDLY_ANY = 0.1  # boxes at the wrong scale still find a few objects by chance


@dataclass(frozen=True)
class Geometry:
    objects: dict[str, Any]  # the fields `box`, `area` and `masks`
    predictions: dict[str, Any]
    side: Side  # the predictions, as they were finally read
    pairs: tuple[np.ndarray, np.ndarray]  # the labels of objects, and of predictions on them
    sizes: np.ndarray
    normalised: bool


def measure(truth: Side, side: Side, sizes: np.ndarray, task: Task, format_is_given: bool) -> Geometry:
    sizes = sizes.copy()
    shapes = [_needed_shapes(one, task) for one in (truth, side)]
    for one, own in zip((truth, side), shapes, strict=True):
        if own is not None:
            masks.stated_sizes(one, own, sizes)
    normalised = _is_normalised(truth, side, sizes)
    if normalised:
        sizes[:] = np.nan
    scale = np.ones_like(sizes) if normalised else sizes

    settle_truth_corners(truth, sizes)
    if shapes == [None, None]:
        settle_truth_format(truth, side, scale)
    objects = _columns(truth, shapes[0], scale, task, "truth", normalised)
    sample = overlaps.sample_truth(
        truth.image, objects["box"], np.bincount(side.image, minlength=len(sizes)) > 0
    )
    if shapes[1] is None:
        side = choose_box_format(side, sample, scale, format_is_given)
    predictions = _columns(side, shapes[1], scale, task, "predictions", normalised)

    fit = fit_of(replace(side, boxes=predictions["box"], box_format="xywh"), side.image, sample, scale)
    pairs = truth.label[overlaps.joined(sample.rows)[fit.iou >= overlaps.FOUND_AT]], side.label[fit.finder]
    if fit.found < _HARDLY_ANY * fit.possible and len(fit.iou) >= 20:
        side.note(
            f"a prediction lies on only {fit.found:,} of the {len(fit.iou):,} objects checked. See that both "
            "sides use the same image sizes and ids, and that x comes before y."
        )
    return Geometry(objects, predictions, side, pairs, sizes, normalised)


def objects_found(truth: Side, side: Side, image: np.ndarray, sizes: np.ndarray) -> overlaps.Fit:
    """How the predictions fit if they are for the given images."""
    assert truth.boxes is not None
    boxes = to_xywh(truth.boxes, truth.box_format, sizes, truth.image)
    sample = overlaps.sample_truth(
        truth.image, boxes, np.bincount(image[image >= 0], minlength=len(sizes)) > 0
    )
    return fit_of(side, image, sample, sizes)


def _needed_shapes(side: Side, task: Task) -> list[Any] | None:
    if task == "segmentation":
        return side.shapes() if side.shapes else [None] * len(side)
    lacks_boxes = side.shapes is not None and side.boxes is not None and np.isnan(side.boxes[:, 0]).any()
    return side.shapes() if side.shapes and lacks_boxes else None


def _is_normalised(truth: Side, side: Side, sizes: np.ndarray) -> bool:
    """Whether coordinates have to stay shares of the image, for want of its size."""
    is_unknown = np.isnan(sizes).any(axis=1)
    if not is_unknown.any():
        return False
    in_shares = [one for one in (truth, side) if one.box_format.endswith(NORMALISED)]
    unsized = [one for one in in_shares if is_unknown[one.image].any()]
    lacking = f"the size of {counted(int(is_unknown.sum()), 'image')} is unknown"
    if not unsized:
        truth.note(f"{lacking}, so objects' sizes as a share of it are n/a. Add the images to get them.")
        return False
    if in_pixels := [one for one in (truth, side) if one not in in_shares and len(one)]:
        unknown = (
            name for name, is_lacking in zip(truth.written_images, is_unknown, strict=True) if is_lacking
        )
        raise InputError(
            f"{unsized[0].source} gives boxes as shares of the image and "
            f"{in_pixels[0].source} in pixels, but "
            f"{lacking} ({examples(unknown)}). Add the images."
        )
    truth.note(
        f"{lacking}, so what needs pixels (AP by size, aspect ratios) is n/a. Add the images to get it."
    )
    return True


def _columns(
    side: Side, shapes: list[Any] | None, sizes: np.ndarray, task: Task, role: Role, normalised: bool
) -> dict[str, Any]:
    assert side.boxes is not None
    if shapes is None:
        box = checked_boxes(side, sizes)
        return {"box": box, "area": box[:, 2] * box[:, 3]}
    grid = sizes * _GRID if normalised else sizes
    written = to_xywh(side.boxes, side.box_format, grid, side.image)
    if side.shapes_are_normalised:
        shapes = [
            shape and [(points * size).ravel().tolist() for points in shape]
            for shape, size in zip(shapes, grid[side.image], strict=True)
        ]
    drawn = masks.encode(replace(side, boxes=written), shapes, grid, role)
    unit = _GRID if normalised else 1
    if task == "segmentation":
        return {"box": drawn.box / unit, "area": drawn.area / unit**2, "masks": drawn.encoded}
    is_bare = np.isnan(written).any(axis=1) & np.array([bool(shape) for shape in shapes], bool)
    boxes = np.where(is_bare[:, None], drawn.box, written) / unit
    return _columns(replace(side, boxes=boxes, box_format="xywh"), None, sizes, task, role, normalised)
