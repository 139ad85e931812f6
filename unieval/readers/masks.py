"""Polygons and run-length masks, checked and turned into pycocotools' compressed form."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import msgspec
import numpy as np
from pycocotools import mask as coco_mask

from unieval.core.errors import InputError
from unieval.core.reading import Role
from unieval.core.words import counted
from unieval.geometry import rle
from unieval.readers import limits
from unieval.readers.raw import RawAnnotations

UNSIZED = (0, 0)  # of run lengths that leave their size to their image
_NOWHERE = (0.0,) * 6
_BATCH = 256  # polygons a call: pycocotools holds up every other thread while it draws


class Runs(msgspec.Struct, gc=False):
    """A run-length mask as COCO writes it."""

    size: tuple[int, int]  # height and width
    counts: str | list[int]


@dataclass(frozen=True)
class PixelRuns:
    """Kaggle's mask: where each run of pixels starts and stops, down the columns of an image of any size."""

    edges: np.ndarray


@dataclass(frozen=True)
class Patch:
    """A brush mask within its own box: the column and the two rows between which each run of pixels lies."""

    column: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, pixels: np.ndarray, left: int, top: int) -> "Patch":
        column, row = np.nonzero(np.diff(pixels.T, axis=1, prepend=False, append=False))
        return cls(column[::2] + left, row.reshape(-1, 2) + top)

    def on_image(self, height: int, width: int) -> PixelRuns:
        rows = self.rows.clip(0, height)
        is_inside = (self.column >= 0) & (self.column < width) & (rows[:, 0] < rows[:, 1])
        return PixelRuns((self.column[:, None] * height + rows)[is_inside].ravel())


# Polygons, one flat polygon, runs, or nothing.
Shape = tuple[tuple[float, ...] | float, ...] | Runs | None


@dataclass(frozen=True)
class Encoded:
    counts: np.ndarray
    size: np.ndarray
    box: np.ndarray
    area: np.ndarray
    is_bare: np.ndarray  # it has no outline; in the truth, its box only marks the place


def stated_sizes(raw: RawAnnotations, shapes: list[Any], sizes: np.ndarray) -> None:
    """Fill in unknown image sizes from run-length masks, which state their own."""
    for row in np.flatnonzero(np.isnan(sizes).any(axis=1)[raw.image]).tolist():
        if isinstance(shapes[row], Runs) and 0 < min(shapes[row].size) <= max(shapes[row].size) < 2**31:
            sizes[raw.image[row]] = shapes[row].size[::-1]


def encode(raw: RawAnnotations, shapes: list[Any], sizes: np.ndarray, role: Role) -> Encoded:
    """The masks of a side, given each image's width and height."""
    raw.refuse(
        np.isnan(sizes).any(axis=1)[raw.image],
        "a polygon or mask needs its image's size, which is unknown. Add the images, or evaluate the boxes.",
    )
    is_huge = np.maximum(sizes, 1).prod(axis=1) > limits.PIXELS
    raw.refuse(is_huge[raw.image], f"its image is over the limit of {limits.PIXELS:,} pixels.")
    pixels = np.where(is_huge[:, None], 1, np.fmax(sizes, 1)).astype(np.int64)[:, ::-1]
    image_sizes, size = list(map(tuple, pixels.tolist())), pixels[raw.image]
    row_sizes = list(map(image_sizes.__getitem__, raw.image.tolist()))

    counts = [
        _unquoted(shape.counts).encode()
        if type(shape) is Runs and shape.size in (own, UNSIZED) and type(shape.counts) is str
        else None
        for shape, own in zip(shapes, row_sizes, strict=True)
    ]
    outlined: dict[int, Any] = {}
    brushed = {}
    for row in [row for row, text in enumerate(counts) if text is None]:
        if isinstance(shapes[row], Runs):
            counts[row] = _compressed(raw, row, shapes[row], row_sizes[row])
        elif isinstance(shapes[row], PixelRuns):
            counts[row] = _from_edges(raw, row, shapes[row], row_sizes[row])
        elif isinstance(shapes[row], list) and Patch in map(type, shapes[row]):
            patches = [part.on_image(*row_sizes[row]) for part in shapes[row] if isinstance(part, Patch)]
            brushed[row] = [_from_edges(raw, row, patch, row_sizes[row]) for patch in patches]
            if polygons := [part for part in shapes[row] if not isinstance(part, Patch)]:
                outlined[row] = polygons
        else:
            outlined[row] = shapes[row] or ()
    is_bare = np.zeros(len(raw), bool)
    for row, text in _rasterise(raw, *_usable_polygons(raw, outlined, role, is_bare), size):
        counts[row] = text
    for row, pieces in brushed.items():
        every = [{"size": row_sizes[row], "counts": text} for text in [*pieces, counts[row]] if text]
        counts[row] = coco_mask.merge(every)["counts"]

    measures = rle.measure(counts, *size.T)  # type: ignore[arg-type]
    raw.refuse(
        ~measures.valid,
        "the mask's run lengths overrun its image, stop short or are damaged. Encode it again.",
    )
    return Encoded(np.fromiter(counts, object, len(counts)), size, measures.box, measures.area, is_bare)


def _unquoted(counts: str) -> str:
    """Run lengths that were saved as Python prints bytes. No quote is among their own characters."""
    return counts[2:-1].replace("\\\\", "\\") if counts.endswith("'") and counts.startswith("b'") else counts


def _from_edges(raw: RawAnnotations, row: int, shape: PixelRuns, size: tuple[int, ...]) -> bytes:
    runs = np.diff(shape.edges, prepend=0, append=size[0] * size[1])
    return _compressed(raw, row, Runs((size[0], size[1]), runs.tolist()), size)


def _compressed(raw: RawAnnotations, row: int, shape: Runs, size: tuple[int, ...]) -> bytes:
    """A list of runs as a string; an empty one if they do not cover the image."""
    if shape.size != size:
        raise InputError(
            f"{raw.where(row)}: the mask's size is {list(shape.size)}, but its image's height and width are "
            f"{list(size)}. Resize masks to the original image before encoding them."
        )
    assert isinstance(shape.counts, list)
    if sum(shape.counts) != size[0] * size[1] or min(shape.counts) < 0:
        return b""
    return coco_mask.frPyObjects({"size": size, "counts": shape.counts}, *size)["counts"]


def _usable_polygons(
    raw: RawAnnotations, outlined: dict[int, Any], role: Role, is_bare: np.ndarray
) -> tuple[list[Any], np.ndarray]:
    """Each polygon of three points or more, and its row. Marks the rows that have none."""
    usable, parts, dropped = [], [], 0
    for row, written in outlined.items():
        polygons = (written,) if float in map(type, written) else written
        kept = [polygon for polygon in polygons if len(polygon) >= 6]
        dropped += len(polygons) - len(kept)
        if not kept:
            is_bare[row], kept = True, [_box_outline(raw, row) if role == "truth" else _NOWHERE]
        usable += kept
        parts.append(len(kept))
    if dropped:
        raw.note(f"left out {counted(dropped, 'polygon')} of fewer than three points.")
    return usable, np.repeat(np.array(list(outlined), int), parts)


def _box_outline(raw: RawAnnotations, row: int) -> tuple[float, ...]:
    if raw.boxes is None or np.isnan(raw.boxes[row]).any():
        return _NOWHERE
    x, y, width, height = raw.boxes[row].tolist()
    return x, y, x + width, y, x + width, y + height, x, y + height


def _rasterise(
    raw: RawAnnotations, polygons: list[Any], owner: np.ndarray, sizes: np.ndarray
) -> Iterator[tuple[int, bytes]]:
    if not polygons:
        return
    _check_polygons(raw, polygons, owner, sizes[owner, ::-1])
    is_in_parts = (np.bincount(owner) > 1).tolist()
    size_key = sizes[owner] @ [2**32, 1]
    order = np.argsort(size_key, kind="stable")
    for alike in np.split(order, np.flatnonzero(np.diff(size_key[order])) + 1):
        batches = (
            [polygons[at] for at in batch.tolist()]
            for batch in np.array_split(alike, len(alike) // _BATCH + 1)
        )
        encodings = chain.from_iterable(
            coco_mask.frPyObjects(batch, *sizes[owner[alike[0]]]) for batch in batches
        )
        parts: dict[int, list[Any]] = {}
        for row, piece in zip(owner[alike].tolist(), encodings, strict=True):
            if is_in_parts[row]:
                parts.setdefault(row, []).append(piece)
            else:
                yield row, piece["counts"]
        yield from ((row, coco_mask.merge(pieces)["counts"]) for row, pieces in parts.items())


def _check_polygons(raw: RawAnnotations, polygons: list[Any], owner: np.ndarray, sizes: np.ndarray) -> None:
    def refuse(faulty: Any, cause: str) -> None:
        raw.refuse(np.bincount(owner[faulty], minlength=len(raw)) > 0, f"{cause} Correct or remove it.")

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
    limits.check(edge.sum(), limits.ALL_OUTLINES_PIXELS, raw.source, "pixels of polygon edges")
