"""What is learned from all of a run's pictures. Each part is worked out once, when it is first wanted."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeVar
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd
from cachetools import LRUCache
from PIL import Image

from unieval.cache.shelves import key_of, remembered
from unieval.core.dataset import Dataset
from unieval.core.progress import Progress
from unieval.imaging import semantic, statistics
from unieval.imaging.clusters import Clusters, find_clusters
from unieval.imaging.copies import copies
from unieval.imaging.features import look_alike_features
from unieval.imaging.jobs import Job
from unieval.imaging.measuring import Measurement, measured, picture_origins, picture_stamps
from unieval.readers.io.files import Deferred, Entry, Member
from unieval.readers.io.pictures import PictureFiles

Result = TypeVar("Result")
_CONCEPTS_KEPT = 64

_jobs: WeakValueDictionary[Hashable, Job] = WeakValueDictionary()
_sharing = threading.Lock()


@dataclass(frozen=True, eq=False)
class Looks:
    statistics: dict[str, np.ndarray]  # by image; NaN with no picture
    clusters: Clusters


class Survey:
    """A dataset's jobs. Models that are judged on the same picture files share them."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self._held: dict[Hashable, Job] = {}
        self._concepts: LRUCache[Hashable, Job[np.ndarray]] = LRUCache(_CONCEPTS_KEPT)

    def looks(self) -> Job[Looks]:
        return self._shared("looks", partial(_study, self.dataset))

    def copies(self) -> Job[dict[str, str]]:
        assert self.dataset.training is not None
        return self._shared(self._copies_key, partial(copies, self.dataset, self.dataset.training.labels))

    @cached_property
    def _copies_key(self) -> Hashable:
        assert self.dataset.training is not None
        labels = self.dataset.training.labels
        return "copies", _identity(labels), hash((self.dataset.images.names, labels.images.names))

    def concept(self, concept: str, model: str) -> Job[np.ndarray]:
        meanings = self._shared(("meanings", model), partial(_embed, self.dataset, model))
        with _sharing:
            fresh = Job(partial(_concept_ranks, meanings, concept, model))
            return self._concepts.setdefault((concept, model), fresh)

    def _shared(self, name: Hashable, compute: Callable[[Progress], Result]) -> Job[Result]:
        if name not in self._held:
            key = name, _identity(self.dataset)
            with _sharing:
                self._held[name] = _jobs.setdefault(key, Job(compute))
        return self._held[name]


def _identity(dataset: Dataset) -> Hashable:
    pictures = dataset.pictures
    if not isinstance(pictures, PictureFiles):
        return object()
    stamps = [
        name and (stamp or _in_memory(pictures.files.entries[name]))
        for name, stamp in zip(pictures.names, picture_stamps(dataset), strict=True)
    ]
    return key_of(repr(stamps), dataset.images.width)


def _in_memory(entry: Entry) -> Hashable:
    if isinstance(entry, Member):
        return entry.info.filename, entry.info.CRC, entry.info.file_size
    if isinstance(entry, Deferred):
        return entry.token
    return (len(entry), hash(entry)) if isinstance(entry, bytes) else None


def _looks(pictures: list[Image.Image]) -> np.ndarray:
    return np.hstack([list(map(statistics.measure, pictures)), look_alike_features(pictures)])


def _study(dataset: Dataset, progress: Progress) -> Looks:
    count, width = len(dataset.images), len(statistics.STATISTICS)
    levels = np.full((count, width), np.nan)
    features = np.full((count, look_alike_features([]).shape[1]), np.nan, np.float32)
    measure = Measurement("looks", "Measuring the pictures", statistics.PIXELS, _looks)
    for image, row in measured(dataset, measure, progress):
        levels[image], features[image] = row[:width], row[width:]
    progress("Grouping look-alikes", 1.0)
    clusters = remembered("clusters", features, picture_origins(dataset), partial(find_clusters, features))
    return Looks(dict(zip(statistics.STATISTICS, levels.T, strict=True)), clusters)


def _embed(dataset: Dataset, model: str, progress: Progress) -> np.ndarray:
    """Each image's vector in an image-text model; NaN with no picture."""
    progress("Loading the image-text model", 0.0)
    found = dict(measured(dataset, semantic.meanings(model), progress))
    vectors = np.full((len(dataset.images), len(next(iter(found.values()), ()))), np.nan, np.float32)
    for image, row in found.items():
        vectors[image] = row
    return vectors


def _concept_ranks(meanings: Job[np.ndarray], concept: str, model: str, progress: Progress) -> np.ndarray:
    """For each image, the share of images that fit the concept no better. Raw scores have no common scale."""
    vectors = meanings.result(progress)
    if not vectors.shape[1]:
        return np.full(len(vectors), np.nan)
    fit = vectors @ semantic.embed_concept(concept, model)
    return pd.Series(fit).rank(pct=True).to_numpy(float)
