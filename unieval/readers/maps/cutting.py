"""Reads each image's two maps and cuts them into pieces, on all cores."""

import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from weakref import ref

import numpy as np
import pandas as pd
from cachetools import LRUCache

from unieval.core.cores import in_order
from unieval.core.errors import InputError
from unieval.core.progress import Progress
from unieval.geometry.regions import cut
from unieval.readers.linking.pictures import size_text
from unieval.readers.maps.decoding import ABSENT
from unieval.readers.maps.finding import MapSet
from unieval.readers.maps.shots import sketch
from unieval.readers.shared_truth import shared_dict

_MOST_VALUES = 2000  # in a sample of one map
_BATCH = 16
_SHARED_BYTES = 256 * 2**20  # of all true maps' runs
# The last few that were drawn, for all datasets together: a page's tiles often share their image.
_recent: LRUCache[tuple[object, int], np.ndarray] = LRUCache(64 * 2**20, lambda values: values.nbytes)
_lock = threading.Lock()


@dataclass(frozen=True, eq=False)
class Side:
    """One side's map of each of the truth's images. Call it to read one again, to draw or compare it."""

    maps: MapSet
    colours: list[int]  # those that have a class
    place: np.ndarray  # each image's among `maps`, or -1
    sizes: np.ndarray  # each image's width and height, once its true map is read
    checksums: dict[int, int] = field(default_factory=dict)

    def title(self, image: int) -> str:
        return self.maps.title(self.place[image])

    def read(self, image: int) -> np.ndarray:
        """By the second time, the next epoch may have written its own maps there."""
        if self.place[image] < 0:
            return np.broadcast_to(np.int32(ABSENT), self.sizes[image, ::-1].tolist())
        values = np.ascontiguousarray(self.maps.read(self.place[image], self.colours))
        if self.checksums.setdefault(image, checksum := zlib.crc32(values.data)) != checksum:
            raise InputError(
                f"{self.title(image)} has changed since it was evaluated. Keep each model's maps apart, and "
                "evaluate them again."
            )
        return values

    def __call__(self, image: int) -> np.ndarray:
        with _lock:
            values = _recent.get(key := (ref(self), image))
        if values is None:
            values = self.read(image).copy()
            with _lock, suppress(ValueError):  # too large to keep
                _recent[key] = values
        return values


def cut_maps(
    true: Side, predicted: Side, images: list[int], progress: Progress
) -> tuple[pd.DataFrame, list[np.ndarray]]:
    """The pieces, and a sketch of each true map."""
    read_true, sketches = _decoded_once(true, len(images)), {}

    def both(batch: list[int]) -> Iterator[tuple[int, list[np.ndarray]]]:
        for at in batch:
            true.sizes[at] = (truth := read_true(at)).shape[::-1]
            if (said := predicted.read(at)).shape != truth.shape:
                raise InputError(
                    f"{predicted.title(at)} is {size_text(said.shape[::-1])}, but {true.title(at)} is "
                    f"{size_text(true.sizes[at])}. Save the predictions at the truth's size, with "
                    "nearest-neighbour resizing."
                )
            for values, side in ((truth, true), (said, predicted)):
                if values.dtype != np.uint8 and len(np.unique(values[::4, ::4])) > _MOST_VALUES:
                    raise InputError(f"{side.title(at)} has so many colours that it is no label map.")
            sketches[at] = sketch(truth)
            yield at, [truth, said]

    parts: list[pd.DataFrame] = []
    batches = [images[start : start + _BATCH] for start in range(0, len(images), _BATCH)]
    progress("Reading the label maps", 0.0)
    for part in in_order(lambda batch: cut(both(batch), 2), batches):
        parts.append(part)
        progress("Reading the label maps", 0.85 * len(parts) / len(batches))
    return pd.concat(parts, ignore_index=True), [sketches[at] for at in images]


def _decoded_once(true: Side, count: int) -> Callable[[int], np.ndarray]:
    """Models that share their truth get its maps from their runs of equal values, which are small."""
    known = shared_dict((_decoded_once, tuple(true.maps.names), tuple(true.colours)))
    if known is None or true.maps.files is None:
        return true.read

    def read(image: int) -> np.ndarray:
        if image in known:
            values, lengths, shape, true.checksums[image] = known[image]
            return np.repeat(values, lengths).reshape(shape)
        flat = (whole := true.read(image)).ravel()
        starts = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
        values, lengths = flat[starts], np.diff(starts, append=len(flat)).astype(np.int32)
        if values.nbytes + lengths.nbytes <= _SHARED_BYTES / count:
            known[image] = values, lengths, whole.shape, true.checksums[image]
        return whole

    return read
