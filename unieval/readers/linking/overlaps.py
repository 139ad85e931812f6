"""How well a reading of the predictions explains the truth, judged on a bounded sample of images."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unieval.geometry.boxes import box_iou
from unieval.matching.arrays import rank_in_group, starts_run

FOUND_AT = 0.5
_IMAGES = 200
_PAIRS = 100_000  # of objects in one image: the work grows with their square
_OBJECTS_AN_IMAGE = 100


@dataclass(frozen=True)
class Sample:
    """One side's rows in some of the images, image by image."""

    images: np.ndarray
    rows: np.ndarray
    counts: np.ndarray  # for each of the images
    boxes: np.ndarray


@dataclass(frozen=True)
class Fit:
    objects: Sample
    predictions: Sample  # within an image, the most confident first

    def _overlaps(self, shift: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each object with each prediction of its image, or of one `shift` images on, and their IoU."""
        counts = self.predictions.counts
        first, count = (
            np.roll(each, -shift).repeat(self.objects.counts) for each in (counts.cumsum() - counts, counts)
        )
        found = np.arange(len(count)).repeat(count)
        finder = np.arange(len(found)) + (first - count.cumsum() + count).repeat(count)
        iou = box_iou(self.predictions.boxes.take(finder, axis=0), self.objects.boxes.take(found, axis=0))
        return found, finder, iou

    @cached_property
    def iou(self) -> np.ndarray:
        """Each sampled object's best overlap."""
        (found, _, iou), best = self._overlaps(), np.zeros(len(self.objects.rows))
        np.fmax.at(best, found, iou)
        return best

    def finds(self) -> tuple[np.ndarray, np.ndarray]:
        """The row of each object that is found, and of the most confident prediction that finds it."""
        found, finder, iou = self._overlaps()
        found, finder = found[iou >= FOUND_AT], finder[iou >= FOUND_AT]
        is_first = starts_run(found)
        return self.objects.rows[found[is_first]], self.predictions.rows[finder[is_first]]

    @property
    def chance(self) -> int:
        """How many objects another image's predictions find."""
        found, _, iou = self._overlaps(shift=1)
        return len(np.unique(found[iou >= FOUND_AT])) if len(self.objects.images) > 1 else 0

    @property
    def possible(self) -> int:
        """The most objects that so many predictions could find."""
        return int(np.minimum(self.predictions.counts, self.objects.counts).sum())

    @property
    def found(self) -> int:
        return int(np.count_nonzero(self.iou >= FOUND_AT))

    @property
    def is_convincing(self) -> bool:
        """Whether it finds a fair share of the objects, and not as random boxes would."""
        if not self.found or self.found < 0.25 * self.possible:
            return False
        return self.found >= 2 * self.chance + 3 or np.median(self.iou[self.iou >= FOUND_AT]) >= 0.9

    def wins_over(self, other: "Fit") -> int:
        """How many objects it finds with a clearly closer box."""
        return int(np.count_nonzero((self.iou >= FOUND_AT) & (self.iou > other.iou + 0.03)))


BoxesOf = Callable[[np.ndarray], np.ndarray]  # some rows' left, top, width and height


def sample_truth(image: np.ndarray, boxes: np.ndarray, predicted: np.ndarray) -> Sample:
    """Images spread evenly over those that have both objects and predictions."""
    counts = np.bincount(image, minlength=len(predicted)).clip(max=_OBJECTS_AN_IMAGE)
    usable = np.flatnonzero(predicted & (counts > 0))
    images = usable[:: math.ceil(max(len(usable) / _IMAGES, (counts[usable] ** 2).sum() / _PAIRS, 1))]
    return _sample(images, counts[images], image, None, boxes.__getitem__)


def fit(objects: Sample, image: np.ndarray, score: np.ndarray | None, boxes_of: BoxesOf) -> Fit:
    """Of each image's most confident predictions: few enough that they do not find objects by luck."""
    return Fit(objects, _sample(objects.images, 2 * objects.counts + 1, image, score, boxes_of))


def _sample(
    images: np.ndarray, most: np.ndarray, image: np.ndarray, score: np.ndarray | None, boxes_of: BoxesOf
) -> Sample:
    is_sampled = np.zeros(max(images.max(initial=0), image.max(initial=0)) + 2, bool)  # -1 is no image
    is_sampled[images] = True
    rows = np.flatnonzero(is_sampled.take(image))
    rows = rows[np.lexsort((rows if score is None else -score[rows], image[rows]))]
    place = np.searchsorted(images, image[rows])
    is_kept = rank_in_group(place) < most[place]
    rows, counts = rows[is_kept], np.bincount(place[is_kept], minlength=len(images))
    return Sample(images, rows, counts, boxes_of(rows))
