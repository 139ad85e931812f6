"""Features that put look-alikes near each other, and need no model: colours, edges and coarse layout."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

THUMBNAIL = 32
_HUES, _GREYS, _DIRECTIONS = 12, 6, 8
_WEIGHTS = {"colours": 1.0, "edges": 1.15, "layout": 0.5}
_BATCH = 256


def look_alike_features(pictures: Sequence[Image.Image]) -> np.ndarray:
    """One float32 row for each RGB picture, to compare by Euclidean distance. No row depends on another."""
    return thumbnail_features([thumbnail(picture) for picture in pictures])


def thumbnail(picture: Image.Image) -> np.ndarray:
    return np.asarray(picture.resize((THUMBNAIL, THUMBNAIL), Image.Resampling.BILINEAR, reducing_gap=2))


def thumbnail_features(thumbnails: Sequence[np.ndarray]) -> np.ndarray:
    starts = range(0, max(len(thumbnails), 1), _BATCH)
    return np.concatenate([_features(thumbnails[start : start + _BATCH]) for start in starts])


def _features(thumbnails: Sequence[np.ndarray]) -> np.ndarray:
    rgb = np.array(thumbnails, np.float32).reshape(-1, THUMBNAIL, THUMBNAIL, 3) / 255
    red, green, blue = np.ascontiguousarray(rgb.transpose(3, 0, 1, 2))
    light, redness, yellowness = (red + green + blue) / 3, red - (green + blue) / 2, (green - blue) * 0.866
    parts = {
        "colours": _colours(light, redness, yellowness),
        "edges": _edges(light),
        "layout": np.hstack([_blocks(light, 8) / 4, _blocks(redness, 2), _blocks(yellowness, 2)]),
    }
    return np.hstack([_WEIGHTS[name] * part for name, part in parts.items()]).astype(np.float32)


def _colours(light: np.ndarray, redness: np.ndarray, yellowness: np.ndarray) -> np.ndarray:
    """How much there is of each hue and each grey. The middle counts most: the corners are background."""
    bell = np.exp(-2 * np.linspace(-1, 1, THUMBNAIL, dtype=np.float32) ** 2)
    centred = np.outer(bell, bell)
    vivid = np.minimum(np.sqrt(redness**2 + yellowness**2) / (light * 0.7 + 0.08), 1)
    hue = np.arctan2(yellowness, redness) * np.float32(_HUES / (2 * np.pi))
    hues = _soft_histogram(hue, vivid * centred, _HUES)
    greys = _soft_histogram(light * (_GREYS - 1), (1 - vivid) * centred, _GREYS)
    # Hue says more about what a thing is than its shade of grey does.
    return _root_shares(np.hstack([hues, greys])) * np.repeat([1, 0.45], [_HUES, _GREYS])


def _edges(light: np.ndarray) -> np.ndarray:
    """How much edge runs in each direction, in each sixteenth and in each quarter of the picture."""
    down, across = np.gradient(light, axis=(1, 2))
    direction = np.arctan2(down, across) * np.float32(_DIRECTIONS / np.pi)
    strength = np.sqrt(down**2 + across**2)
    fine = _soft_histogram(direction, strength, _DIRECTIONS, cells=4)
    coarse = fine.reshape(-1, 2, 2, 2, 2, _DIRECTIONS).sum(axis=(2, 4)).reshape(-1, 4 * _DIRECTIONS)
    return np.hstack([_root_shares(fine), _root_shares(coarse)]) / np.sqrt(2)


def _blocks(channel: np.ndarray, cells: int) -> np.ndarray:
    side = THUMBNAIL // cells
    return channel.reshape(-1, cells, side, cells, side).mean(axis=(2, 4)).reshape(-1, cells**2)


def _soft_histogram(position: np.ndarray, weight: np.ndarray, bins: int, cells: int = 1) -> np.ndarray:
    """A histogram for each picture and cell. Bins wrap round, and a value is shared by its nearest two."""
    count, stripe = len(position), np.arange(THUMBNAIL) * cells // THUMBNAIL
    start = (np.arange(count)[:, None, None] * cells**2 + stripe[:, None] * cells + stripe) * bins
    below = np.floor(position)
    upper_share = (position - below) * weight
    slot, length = (start + below.astype(np.int32) % bins).ravel(), count * cells**2 * bins
    lower, upper = (
        np.bincount(slot, share.ravel(), length).reshape(-1, bins)
        for share in (weight - upper_share, upper_share)
    )
    return (lower + np.roll(upper, 1, axis=1)).reshape(count, cells**2 * bins)


def _root_shares(histograms: np.ndarray) -> np.ndarray:
    """Square roots of shares, whose Euclidean distance is Hellinger's."""
    return np.sqrt(np.maximum(histograms, 0) / (histograms.sum(axis=1, keepdims=True) + 1e-6))
