"""Masks and keypoints as libraries hold them, in the form that a record keeps."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
from pycocotools import mask as coco_mask

from unieval.core.errors import InputError, refused
from unieval.readers.io.arrays import as_array, is_array
from unieval.readers.masks import Runs, Shape


def as_masks(masks: Any) -> list[Shape]:
    """N × H × W or N × 1 × H × W, of flags or probabilities; or COCO's run lengths or polygons."""
    if not len(masks):
        return []
    if isinstance(masks, list | tuple) and not _is_bitmap(masks[0]):
        return _as_written(masks)
    if is_array(masks) and masks.ndim == 2:
        masks = masks[None]
    # One at a time: a hundred masks of a large image take gigabytes as floats.
    return [as_runs(masks[at]) for at in range(len(masks))]


def as_runs(mask: Any) -> Runs:
    values = as_array(mask, "masks")
    values = values[0] if values.ndim == 3 and len(values) == 1 else values
    if values.ndim != 2 or not values.size or values.dtype.kind not in "fiub":
        raise InputError(f"a mask has the shape {values.shape}, not its image's height and width.")
    if values.dtype.kind == "f" and not -1e-3 <= values.min() <= values.max() <= 1.001:
        raise InputError(
            f"a mask runs from {values.min():.3g} to {values.max():.3g}. Give 0 and 1, or probabilities: "
            "for logits, masks > 0."
        )
    flags = values if values.dtype.kind == "b" else values > (0.5 if values.dtype.kind == "f" else 0)
    counts = coco_mask.encode(np.asfortranarray(flags).view(np.uint8))["counts"]
    return Runs((values.shape[0], values.shape[1]), counts.decode())


def _is_bitmap(mask: Any) -> bool:
    """Polygons are lists of lists too, but of coordinates."""
    if is_array(mask):
        return True
    rows = mask if isinstance(mask, list | tuple) else ()
    return len(rows) > 1 and all(isinstance(row, list | tuple) and set(row) <= {0, 1} for row in rows)


def _as_written(masks: Any) -> list[Shape]:
    def as_text(mask: Any) -> Any:
        is_bytes = isinstance(mask, Mapping) and isinstance(mask.get("counts"), bytes)
        return {**mask, "counts": mask["counts"].decode("latin-1")} if is_bytes else mask

    with refused(
        "its masks are neither arrays, nor COCO's run lengths or polygons.", msgspec.ValidationError
    ):
        return msgspec.convert(list(map(as_text, masks)), list[Shape])


def size_of(masks: list[Shape] | None) -> tuple[float, float] | None:
    return masks[0].size[::-1] if masks and isinstance(masks[0], Runs) else None


def without_letterbox(mask: np.ndarray, height: int, width: int) -> np.ndarray:
    """A mask of the model's padded input, at its image's size: cut and stretched as Ultralytics does."""
    gain = min(mask.shape[0] / height, mask.shape[1] / width)
    for axis, length in enumerate((height, width)):
        inner = max(round(length * gain), 1)
        start = round((mask.shape[axis] - inner) / 2 - 0.1)
        source = ((np.arange(length) + 0.5) * inner / length - 0.5).clip(0, inner - 1)
        low, share = source.astype(int), np.expand_dims(source % 1, 1 - axis).astype(np.float32)
        near, far = (mask.take(start + each, axis) for each in (low, np.minimum(low + 1, inner - 1)))
        mask = near * (1 - share) + far * share
    return mask


def as_keypoints(given: Any, objects: int | None) -> np.ndarray:
    """N × K × 3. Without a third number, a point at 0, 0 or at NaN is not labelled."""
    points = as_array(given, "keypoints")
    if points.dtype.kind not in "fiu" or not points.size:
        return points
    if points.ndim == 2 and objects and points.size % (3 * objects) == 0 and points.shape[1] != 2:
        points = points.reshape(objects, -1, 3)  # COCO's flat rows, or Hugging Face's row a point
    if points.shape[-1:] == (2,):
        is_labelled = np.isfinite(points).all(axis=-1, keepdims=True) & points.any(axis=-1, keepdims=True)
        points = np.concatenate([np.where(is_labelled, points, 0), 2 * is_labelled], axis=-1)
    return points
