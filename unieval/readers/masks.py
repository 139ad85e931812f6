"""Polygons and run-length masks, checked and turned into pycocotools' compressed form."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import msgspec
import numpy as np
from pycocotools import mask as coco_mask

from unieval.model.errors import InputError
from unieval.model.words import counted
from unieval.readers import limits, rle
from unieval.readers.side import Role, Side

_NOWHERE = (0.0,) * 6
_BATCH = 256  # polygons a call: pycocotools holds up every other thread while it draws


class Runs(msgspec.Struct, gc=False):
    """A run-length mask as COCO writes it."""

    size: tuple[int, int]  # height and width
    counts: str | list[int]


# Polygons, one flat polygon, runs, or nothing.
Shape = tuple[tuple[float, ...] | float, ...] | Runs | None


@dataclass(frozen=True)
class Masks:
    encoded: np.ndarray
    box: np.ndarray
    area: np.ndarray


def stated_sizes(side: Side, shapes: list[Any], sizes: np.ndarray) -> None:
    """Fill in unknown image sizes from run-length masks, which state their own."""
    for row in np.flatnonzero(np.isnan(sizes).any(axis=1)[side.image]).tolist():
        if isinstance(shapes[row], Runs) and 0 < min(shapes[row].size) <= max(shapes[row].size) < 2**31:
            sizes[side.image[row]] = shapes[row].size[::-1]


def encode(side: Side, shapes: list[Any], sizes: np.ndarray, role: Role) -> Masks:
    """The masks of a side, given each image's width and height."""
    side.refuse(
        np.isnan(sizes).any(axis=1)[side.image],
        "a polygon needs its image's size, which is unknown. Add the images, or evaluate the boxes.",
    )
    is_huge = np.maximum(sizes, 1).prod(axis=1) > limits.PIXELS
    side.refuse(is_huge[side.image], f"its image is over the limit of {limits.PIXELS:,} pixels.")
    pixels = np.where(is_huge[:, None], 1, np.fmax(sizes, 1)).astype(np.int64)[:, ::-1]
    image_sizes, images = list(map(tuple, pixels.tolist())), side.image.tolist()
    row_sizes = list(map(image_sizes.__getitem__, images))

    counts = [
        shape.counts.encode()
        if type(shape) is Runs and shape.size == size and type(shape.counts) is str
        else None
        for shape, size in zip(shapes, row_sizes, strict=True)
    ]
    outlined = {}
    for row in [row for row, text in enumerate(counts) if text is None]:
        if isinstance(shapes[row], Runs):
            counts[row] = _compressed(side, row, shapes[row], row_sizes[row])
        else:
            outlined[row] = shapes[row] or ()
    for row, text in _rasterise(side, _usable_polygons(side, outlined, role), pixels[side.image]):
        counts[row] = text

    measures = rle.measure(counts, *pixels[side.image].T)  # type: ignore[arg-type]
    side.refuse(
        ~measures.valid,
        "the mask's run lengths overrun its image, stop short or are damaged. Encode it again.",
    )
    size_lists = pixels.tolist()
    encoded = (
        {"size": size_lists[image], "counts": text} for image, text in zip(images, counts, strict=True)
    )
    return Masks(np.fromiter(encoded, object, len(counts)), measures.box, measures.area)


def _compressed(side: Side, row: int, shape: Runs, size: tuple[int, ...]) -> bytes:
    """A list of runs as a string; an empty one if they do not cover the image."""
    if shape.size != size:
        raise InputError(
            f"{side.where(row)}: the mask's size is {list(shape.size)}, but its image's height and width are "
            f"{list(size)}. Resize masks to the original image before encoding them."
        )
    assert isinstance(shape.counts, list)
    if sum(shape.counts) != size[0] * size[1] or min(shape.counts) < 0:
        return b""
    return coco_mask.frPyObjects({"size": size, "counts": shape.counts}, *size)["counts"]


def _usable_polygons(side: Side, outlined: dict[int, Any], role: Role) -> list[tuple[int, Any]]:
    """Each polygon of three points or more, with its row. An object with none is outlined by its box."""
    usable: list[tuple[int, Any]] = []
    dropped = bare = 0
    for row, polygons in outlined.items():
        before = len(usable)
        for polygon in (polygons,) if float in map(type, polygons) else polygons:
            if len(polygon) >= 6:
                usable.append((row, polygon))
            else:
                dropped += 1
        if len(usable) == before:
            bare += 1
            usable.append((row, _box_outline(side, row) if role == "truth" else _NOWHERE))
    if dropped:
        side.note(f"left out {counted(dropped, 'polygon')} of fewer than three points.")
    if bare and role == "truth":
        side.note(f"the box stands in for the mask of {counted(bare, 'object')} with no outline.", True)
    elif bare:
        side.note(f"{counted(bare, 'prediction')} with no outline got an empty mask, which matches nothing.")
    return usable


def _box_outline(side: Side, row: int) -> tuple[float, ...]:
    if side.boxes is None or np.isnan(side.boxes[row]).any():
        return _NOWHERE
    x, y, width, height = side.boxes[row].tolist()
    return x, y, x + width, y, x + width, y + height, x, y + height


def _rasterise(side: Side, owned: list[tuple[int, Any]], sizes: np.ndarray) -> Iterator[tuple[int, bytes]]:
    if not owned:
        return
    owner, polygons = np.array([row for row, _ in owned]), [polygon for _, polygon in owned]
    _check_polygons(side, polygons, owner, sizes[owner, ::-1])
    is_in_parts = (np.bincount(owner) > 1).tolist()
    size_key = sizes[owner] @ [2**32, 1]
    order = np.argsort(size_key, kind="stable")
    for alike in np.split(order, np.flatnonzero(np.diff(size_key[order])) + 1):
        batches = (
            [polygons[at] for at in batch.tolist()]
            for batch in np.array_split(alike, len(alike) // _BATCH + 1)
        )
        drawn = chain.from_iterable(
            coco_mask.frPyObjects(batch, *sizes[owner[alike[0]]]) for batch in batches
        )
        parts: dict[int, list[Any]] = {}
        for row, piece in zip(owner[alike].tolist(), drawn, strict=True):
            if is_in_parts[row]:
                parts.setdefault(row, []).append(piece)
            else:
                yield row, piece["counts"]
        yield from ((row, coco_mask.merge(pieces)["counts"]) for row, pieces in parts.items())


def _check_polygons(side: Side, polygons: list[Any], owner: np.ndarray, sizes: np.ndarray) -> None:
    def refuse(faulty: Any, cause: str) -> None:
        side.refuse(np.bincount(owner[faulty], minlength=len(side)) > 0, f"{cause} Correct or remove it.")

    lengths = np.fromiter(map(len, polygons), np.int64, len(polygons))
    try:
        numbers = np.fromiter(chain.from_iterable(polygons), float, lengths.sum())
    except ValueError:
        refuse([tuple in map(type, polygon) for polygon in polygons], "its polygon mixes numbers and lists.")
        raise
    refuse(lengths % 2 == 1, "its polygon has an odd count of numbers.")
    starts = np.cumsum(lengths) - lengths
    reach = np.maximum.reduceat(np.abs(numbers), starts)
    refuse(np.isnan(reach), "its polygon holds NaN.")
    refuse(reach > 4 * sizes.max(axis=1) + 1000, "its polygon reaches far outside the image.")
    steps = np.abs(numbers - np.roll(numbers, 2))
    steps[starts] = steps[starts + 1] = 2 * reach  # at most, back to the first point
    edge = np.add.reduceat(steps, starts)
    refuse(
        edge > limits.OUTLINE_PIXELS,
        f"its polygon's edge is over the limit of {limits.OUTLINE_PIXELS:,} pixels.",
    )
    limits.check(edge.sum(), limits.ALL_OUTLINES_PIXELS, side.source, "pixels of polygon edges")
