"""Masks as polygons along their pixels' edges, which give the very same pixels when they are drawn."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pycocotools import mask as rle

from unieval.export.formats.writer import NewShape, Unwritable
from unieval.geometry.masks import contours
from unieval.geometry.rle import run_ends
from unieval.readers.masks import Patch

STRETCHED = "An outline has no box of its own, so it was stretched to fit its new box."


def pixels_of(mask: Mapping[str, Any]) -> tuple[np.ndarray, int, int]:
    """The pixels within a mask's bounds, and their left and top."""
    left, top, width, height = rle.toBbox(mask).astype(int).tolist()
    places = np.arange(left, left + width) * mask["size"][0] + np.arange(top, top + height)[:, None]
    return np.searchsorted(run_ends(mask["counts"]), places, side="right") % 2 == 1, left, top


def patch_pixels(patch: Patch) -> tuple[np.ndarray, int, int]:
    left, top = int(patch.column.min()), int(patch.rows.min())
    pixels = np.zeros((patch.rows.max() - top, patch.column.max() - left + 1), bool)
    for column, (start, stop) in zip(patch.column - left, patch.rows - top, strict=True):
        pixels[start:stop, column] = True
    return pixels, left, top


def rings(pixels: np.ndarray, left: int, top: int) -> list[np.ndarray]:
    """The corners of each part, and of each hole."""
    if not pixels.any():
        raise Unwritable("a new mask is empty, and so has no outline")
    found = []
    for line in contours(pixels.astype(float), 0.5):
        # The line joins the middles of the pixels' edges, so a corner lies between each two of its points.
        corners = np.rint((line[:-1] + line[1:]) / 2 + 0.5)
        turns = np.abs(np.roll(corners, 1, axis=0) - np.roll(corners, -1, axis=0)).all(axis=1)
        found.append(corners[turns] + (left, top))
    return found


def has_holes(parts: Sequence[np.ndarray]) -> bool:
    """Holes run the other way round."""
    areas = [x @ np.roll(y, -1) - y @ np.roll(x, -1) for x, y in (ring.T for ring in parts)]
    return min(areas) < 0 < max(areas)


def joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    """One polygon, which goes to each further ring and back along a line with no width."""
    from scipy.spatial import KDTree  # slow to import, and the dashboard's first screen would wait for it

    whole, *others = sorted(parts, key=len, reverse=True)
    for ring in others:
        distances, nearest = KDTree(whole).query(ring)
        start = int(distances.argmin())
        at = nearest[start]
        whole = np.vstack([whole[: at + 1], ring[start:], ring[: start + 1], whole[at:]])
    return whole


def stretched(parts: Sequence[np.ndarray], box: np.ndarray) -> list[np.ndarray]:
    """Moved and scaled together, so that `box` bounds them."""
    low, size = np.vstack(parts).min(axis=0), np.ptp(np.vstack(parts), axis=0)
    return [box[:2] + (part - low) * (box[2:] / np.where(size, size, 1)) for part in parts]


def polygon_of(shape: NewShape) -> np.ndarray:
    """A new mask as one polygon, in the unit and the bounds of its box."""
    assert shape.mask is not None
    return stretched([joined(rings(*pixels_of(shape.mask)))], shape.box)[0]


def as_rectangle(corners: np.ndarray) -> tuple[np.ndarray, float] | None:
    """The upright box that gives the corners when turned clockwise about its centre by so many degrees."""
    a, b, c, d = points = corners @ np.array([1, 1j])
    along, centre = (b - a + c - d) / 2, points.mean()
    upright = (points - centre) * np.exp(-1j * np.angle(along))
    across, down = np.abs(upright.real), np.abs(upright.imag)
    if max(np.ptp(across), np.ptp(down)) > 0.1:
        return None
    half = np.array([across.mean(), down.mean()])
    return np.array([*((centre.real, centre.imag) - half), *2 * half]), float(
        np.degrees(np.angle(along)) % 360
    )
