"""Square crops round objects, cut by a few threads and kept in a cache of bounded size."""

import math
import os
import threading
from collections import defaultdict
from collections.abc import Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import LRUCache
from PIL import Image

from unieval.core.dataset import Dataset
from unieval.core.outcomes import Outcome
from unieval.imaging.features import THUMBNAIL
from unieval.imaging.marks import Box, bounds, box_of
from unieval.imaging.pictures import Opened, Size, declared_size, open_scaled
from unieval.matching.pairs import PairTable

BACKDROP = (36, 42, 53)
CACHE_BYTES = 64 * 2**20
_CONTEXT = 1.3  # a crop's side over that of what it frames
_FEWEST_PIXELS = 48  # a speck gets more of its surroundings, rather than a blur
_ENOUGH_DETAIL = 0.7  # a slight enlargement does not show, and often lets a JPEG decode at half size
_DARK, _MOST_GAIN = 170, 4.0  # a picture whose highlights are below this level is brightened towards it

# Shared by all visitors, so that only a few large pictures are ever in memory at once.
_workers = ThreadPoolExecutor(min(os.cpu_count() or 1, 4), "crops")
_lock = threading.Lock()
_cache: LRUCache[Hashable, "Crop"] = LRUCache(CACHE_BYTES, lambda crop: crop.bytes)
_tokens: WeakKeyDictionary[Dataset, object] = WeakKeyDictionary()  # keys that keep no dataset alive


class Framing(NamedTuple):
    image: int
    around: Box | None = None  # what has to be in view; None is the whole image
    subject: Box | None = None  # what the features describe


@dataclass(frozen=True, eq=False)
class Crop:
    window: Box  # what it shows, in the dataset's coordinates
    pixels: np.ndarray | None = None  # None where there is no picture
    thumbnail: np.ndarray | None = None  # of the subject alone, and never brightened
    brightened: bool = False

    @property
    def bytes(self) -> int:
        return 1024 + sum(each.nbytes for each in (self.pixels, self.thumbnail) if each is not None)


def framing_of(table: PairTable, row: int, also: Sequence[Box] = ()) -> Framing:
    """Both sides of a pair in view, with its object as the subject, or else its prediction."""
    dataset, image = table.dataset, int(table.image[row])
    if not dataset.task.has_shapes:
        return Framing(image)
    found = -1 if table.outcome[row] == Outcome.IGNORED else table.object[row]  # a crowd can fill the image
    sides = ((dataset.objects, found), (dataset.predictions, table.prediction[row]))
    boxes = [box_of(side, at) for side, at in sides if at >= 0]
    return Framing(image, bounds([*boxes, *also]), boxes[0])


def cut(dataset: Dataset, framings: Sequence[Framing], pixels: int) -> list[Crop]:
    """A crop of `pixels` by `pixels` for each framing. Each image is decoded once."""
    with _lock:
        token = _tokens.setdefault(dataset, object())
        crops = {framing: _cache.get((token, framing, pixels)) for framing in framings}
    wanted = defaultdict(list)
    for framing, crop in crops.items():
        if crop is None:
            wanted[framing.image].append(framing)
    done = {framing: crop for framing, crop in crops.items() if crop is not None}
    for new in _workers.map(lambda group: _cut_image(dataset, group, pixels), wanted.values()):
        done |= new
        with _lock:
            _cache.update({(token, framing, pixels): crop for framing, crop in new.items()})
    return [done[framing] for framing in framings]


def _cut_image(dataset: Dataset, framings: list[Framing], pixels: int) -> dict[Framing, Crop]:
    def scale_for(size: Size) -> float:
        windows = (window_round(dataset, framing.around, size) for framing in framings)
        return _ENOUGH_DETAIL * pixels / min(window[2] * _unit(dataset, size)[0] for window in windows)

    image = framings[0].image
    opened = open_scaled(dataset, image, scale_for)
    if opened is None:
        size = declared_size(dataset, image)
        return {framing: Crop(window_round(dataset, framing.around, size)) for framing in framings}
    gain = 1.0 if not dataset.task.has_shapes else _gain(opened.picture)
    crops = {}
    for framing in framings:
        window = window_round(dataset, framing.around, opened.size)
        picture = view_through(dataset, opened, window, (pixels, pixels))
        if gain > 1:
            picture = picture.point(_brightening(gain))
        subject = framing.subject or whole_image(dataset, opened.size)
        thumbnail = view_through(dataset, opened, subject, (THUMBNAIL, THUMBNAIL))
        crops[framing] = Crop(window, np.asarray(picture), np.asarray(thumbnail), gain > 1)
    return crops


def _unit(dataset: Dataset, size: Size | None) -> Size:
    """The pixels in one step of the dataset's coordinates. With no size known, an image is square."""
    return (size or (1000.0, 1000.0)) if dataset.normalised else (1.0, 1.0)


def whole_image(dataset: Dataset, size: Size) -> Box:
    return (0, 0, 1, 1) if dataset.normalised else (0, 0, *size)


def window_round(
    dataset: Dataset,
    around: Box | None,
    size: Size | None,
    context: float = _CONTEXT,
    least: float = _FEWEST_PIXELS,
    shape: float = 1,
) -> Box:
    """A box with some context, moved to lie inside the image where it can.

    It is `shape` times as wide as high, and `least` pixels wide if the image has room for that.
    """
    across, down = _unit(dataset, size)
    if around is None:
        around, context, least = whole_image(dataset, size or (1, 1)), 1, 0
    x, y, width, height = around[0] * across, around[1] * down, around[2] * across, around[3] * down
    needed = max(width, height * shape, 1e-6)
    wide = max(needed * context, least)
    if size:  # give up context before showing what lies outside the image
        wide = min(wide, max(needed * 1.06, min(size[0], size[1] * shape)))
    high = wide / shape
    left, top = x + (width - wide) / 2, y + (height - high) / 2
    if size:
        left, top = _inside(left, wide, x, width, size[0]), _inside(top, high, y, height, size[1])
    return left / across, top / down, wide / across, high / down


def _inside(start: float, side: float, box_start: float, box_length: float, length: float) -> float:
    """Along one axis: a window moved into the image, but never off its box."""
    start = (length - side) / 2 if side >= length else min(max(start, 0), length - side)
    return min(max(start, box_start + box_length - side), box_start)


def view_through(dataset: Dataset, opened: Opened, window: Box, size: tuple[int, int]) -> Image.Image:
    """What a window shows, at `size` pixels. Where it reaches past the image is backdrop."""
    picture, whole = opened.picture, whole_image(dataset, opened.size)
    canvas = Image.new("RGB", size, BACKDROP)
    spans = []
    for axis in (0, 1):
        scale = picture.size[axis] / whole[2 + axis]
        start, length = window[axis] * scale, max(window[2 + axis] * scale, 1e-3)
        low, high = max(start, 0), min(start + length, picture.size[axis])
        first, last = (round((end - start) / length * size[axis]) for end in (low, high))
        if last <= first:
            return canvas
        spans.append((low, high, first, last - first))
    (left, right, x, width), (top, bottom, y, height) = spans
    part = picture.resize((width, height), Image.Resampling.BILINEAR, (left, top, right, bottom), 2.0)
    canvas.paste(part, (x, y))
    return canvas


def _gain(picture: Image.Image) -> float:
    """How much to brighten a dark scene. The whole picture decides, so a black cat at noon stays black."""
    levels = np.sort(np.asarray(picture.resize((24, 24), Image.Resampling.NEAREST)).max(axis=2), axis=None)
    gain = _DARK / max(int(levels[-6]), 1)
    return min(gain, _MOST_GAIN) if gain > 1.4 else 1.0


def _brightening(gain: float) -> list[int]:
    """A curve that starts at `gain` and flattens, so that a lamp in the dark keeps its detail."""
    return [math.floor(255 - 255 * (1 - level / 255) ** gain) for level in range(256)] * 3
