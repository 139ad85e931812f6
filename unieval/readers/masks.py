"""Polygons and run-length masks, checked and turned into pycocotools' compressed form."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from unieval.model.errors import InputError
from unieval.readers import limits, rle
from unieval.readers.side import Role, Side, counted

Size = tuple[int, int]  # height and width, in pycocotools' order


@dataclass(frozen=True)
class Masks:
    encoded: np.ndarray
    box: np.ndarray
    area: np.ndarray


def stated_sizes(side: Side, shapes: list[Any], sizes: np.ndarray) -> None:
    """Fill in unknown image sizes from run-length masks, which state their own."""
    for row in np.flatnonzero(np.isnan(sizes).any(axis=1)[side.image]):
        size = shapes[row].get("size") if isinstance(shapes[row], dict) else None
        if isinstance(size, list) and len(size) == 2 and all(type(n) is int and 0 < n < 2**31 for n in size):
            sizes[side.image[row]] = size[::-1]


def encode(side: Side, shapes: list[Any], sizes: np.ndarray, role: Role) -> Masks:
    """The masks of a side, given the width and height of each row's image."""
    side.refuse(
        np.isnan(sizes).any(axis=1),
        "a polygon needs its image's size, which is unknown. Add the images, or evaluate the boxes.",
    )
    side.refuse(
        sizes.prod(axis=1) > limits.PIXELS, f"its image is over the limit of {limits.PIXELS:,} pixels."
    )
    width, height = np.maximum(sizes, 1).astype(np.int64).T
    row_sizes: list[Size] = list(zip(height.tolist(), width.tolist(), strict=True))
    counts = [b""] * len(shapes)
    outlined = {}
    for row, (shape, size) in enumerate(zip(shapes, row_sizes, strict=True)):
        if isinstance(shape, dict):
            counts[row] = _compressed(side, row, shape, size)
        else:
            outlined[row] = _polygons(side, row, shape)
    _replace_degenerate(side, outlined, sizes, role)
    for row, text in _rasterise(side, outlined, sizes, row_sizes).items():
        counts[row] = text

    measures = rle.measure(counts, height, width)
    side.refuse(
        ~measures.valid,
        "the mask's run lengths overrun its image, stop short or are damaged. Encode it again.",
    )
    size_lists = {size: list(size) for size in set(row_sizes)}
    encoded = np.empty(len(counts), object)
    encoded[:] = [
        {"size": size_lists[size], "counts": text} for size, text in zip(row_sizes, counts, strict=True)
    ]
    return Masks(encoded, measures.box, measures.area)


def _compressed(side: Side, row: int, shape: dict[str, Any], size: Size) -> bytes:
    counts = shape.get("counts")
    if shape.get("size") != list(size):
        raise InputError(
            f"{side.where(row)}: the mask's size is {str(shape.get('size'))[:40]}, but its image's height and "
            f"width are {list(size)}. Resize masks to the original image before encoding them."
        )
    if isinstance(counts, str):
        return counts.encode()
    is_runs = isinstance(counts, list) and all(
        type(run) in (int, float) and run >= 0 == run % 1 for run in counts
    )
    if is_runs and sum(counts or ()) == size[0] * size[1]:
        return coco_mask.frPyObjects(shape, *size)["counts"]
    return b""


def _polygons(side: Side, row: int, shape: Any) -> list[list[float]]:
    if not shape:
        return []
    if not isinstance(shape, list):
        raise InputError(f"{side.where(row)}: its segmentation is neither polygons nor RLE. Export it again.")
    return shape if all(isinstance(part, list) for part in shape) else [shape]


def _replace_degenerate(side: Side, outlined: dict[int, list[Any]], sizes: np.ndarray, role: Role) -> None:
    """Drop polygons of under three points. An object with no other keeps its box as its outline."""
    dropped = bare = 0
    for row, polygons in outlined.items():
        usable = [polygon for polygon in polygons if len(polygon) >= 6]
        dropped += len(polygons) - len(usable)
        bare += not usable
        if not usable and role == "truth" and side.boxes is not None and np.isfinite(side.boxes[row]).all():
            x, y, width, height = side.boxes[row].tolist()
            usable = [[x, y, x + width, y, x + width, y + height, x, y + height]]
        outlined[row] = usable or [[0.0] * 6]
    if dropped:
        side.note(f"left out {counted(dropped, 'polygon')} of fewer than three points.")
    if bare and role == "truth":
        side.note(f"the box stands in for the mask of {counted(bare, 'object')} with no outline.", True)
    elif bare:
        side.note(f"{counted(bare, 'prediction')} with no outline got an empty mask, which matches nothing.")


def _rasterise(
    side: Side, outlined: dict[int, list[Any]], sizes: np.ndarray, row_sizes: list[Size]
) -> dict[int, bytes]:
    if not outlined:
        return {}
    owner = np.array([row for row, polygons in outlined.items() for _ in polygons])
    polygons = list(chain.from_iterable(outlined.values()))
    _check_polygons(side, polygons, owner, sizes)
    by_size = defaultdict(list)
    for index, row in enumerate(owner.tolist()):
        by_size[row_sizes[row]].append(index)
    pieces = defaultdict(list)
    for size, indexes in by_size.items():
        drawn = coco_mask.frPyObjects([polygons[index] for index in indexes], *size)
        for row, piece in zip(owner[indexes].tolist(), drawn, strict=True):
            pieces[row].append(piece)
    return {
        row: (parts[0] if len(parts) == 1 else coco_mask.merge(parts))["counts"]
        for row, parts in pieces.items()
    }


def _check_polygons(side: Side, polygons: list[Any], owner: np.ndarray, sizes: np.ndarray) -> None:
    def refuse(faulty: Any, cause: str) -> None:
        side.refuse(np.bincount(owner[faulty], minlength=len(side)) > 0, f"{cause} Correct or remove it.")

    lengths = np.fromiter(map(len, polygons), np.int64, len(polygons))
    refuse(lengths % 2 == 1, "its polygon has an odd count of numbers.")
    try:
        points = np.fromiter(chain.from_iterable(polygons), float, lengths.sum()).reshape(-1, 2)
    except (TypeError, ValueError, OverflowError):
        is_plain = [all(type(n) in (int, float) and abs(n) < 1e18 for n in polygon) for polygon in polygons]
        refuse(~np.array(is_plain), "its polygon is not a flat list of numbers.")
        raise
    starts = (np.cumsum(lengths) - lengths) // 2
    reach = np.maximum.reduceat(np.abs(points), starts)
    refuse(np.isnan(reach).any(axis=1), "its polygon holds NaN.")
    refuse((reach > 4 * sizes[owner] + 1000).any(axis=1), "its polygon reaches far outside the image.")
    steps = np.abs(np.diff(points, axis=0, prepend=points[:1]))
    steps[starts] = 0
    too_long = np.add.reduceat(steps, starts).sum(axis=1) + 2 * reach.sum(axis=1) > limits.OUTLINE_PIXELS
    refuse(too_long, f"its polygon's edge is over the limit of {limits.OUTLINE_PIXELS:,} pixels.")
