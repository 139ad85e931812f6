"""How well a reading of the predictions explains the truth, judged on a bounded sample of images."""

from dataclasses import dataclass

import numpy as np
from pycocotools import mask as coco_mask

FOUND_AT = 0.5
_IMAGES = 200
_OBJECTS_AN_IMAGE = 100


@dataclass(frozen=True)
class Sample:
    """Some of the truth's images, with their objects."""

    images: np.ndarray
    rows: list[np.ndarray]  # each image's objects
    boxes: list[np.ndarray]
    image_count: int


@dataclass(frozen=True)
class Fit:
    iou: np.ndarray  # each sampled object's best overlap with a confident prediction
    finder: np.ndarray  # the most confident prediction that finds it, or -1
    chance: int  # the objects found by another image's predictions
    possible: int  # the most objects that so many predictions could find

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


def sample_truth(image: np.ndarray, boxes: np.ndarray, predicted: np.ndarray) -> Sample:
    """Images spread evenly over those that have both objects and predictions."""
    usable = np.flatnonzero(predicted & (np.bincount(image, minlength=len(predicted)) > 0))
    images = usable[:: -(-len(usable) // _IMAGES) or 1]
    rows = [rows[:_OBJECTS_AN_IMAGE] for rows in _rows_by_image(image, images, len(predicted))]
    return Sample(images, rows, [boxes[part] for part in rows], len(predicted))


def _rows_by_image(image: np.ndarray, images: np.ndarray, image_count: int) -> list[np.ndarray]:
    is_sampled = np.zeros(image_count + 1, bool)  # the last is for -1, no image
    is_sampled[images] = True
    rows = np.flatnonzero(is_sampled[image])
    rows = rows[np.argsort(image[rows], kind="stable")]
    return np.split(rows, np.searchsorted(image[rows], images[1:])) if len(images) else []


def confident_rows(sample: Sample, image: np.ndarray, score: np.ndarray | None) -> list[np.ndarray]:
    """Each sampled image's most confident predictions: few enough that they do not find objects by luck."""
    ranked = _rows_by_image(image, sample.images, sample.image_count)
    if score is not None:
        ranked = [rows[np.argsort(-score[rows], kind="stable")] for rows in ranked]
    return [rows[: 2 * len(objects) + 1] for rows, objects in zip(ranked, sample.rows, strict=True)]


def fit(sample: Sample, rows: list[np.ndarray], boxes: np.ndarray) -> Fit:
    """Overlaps with the predictions in `rows`, whose boxes are given in the same order."""
    predicted = np.split(boxes, np.cumsum([len(part) for part in rows])[:-1])
    ious, finders, chance, possible = [np.zeros(0)], [np.zeros(0, int)], 0, 0
    for index, objects in enumerate(sample.boxes):
        overlap = _iou(predicted[index], objects)
        finds = overlap >= FOUND_AT
        ious.append(overlap.max(axis=0))
        finders.append(np.where(finds.any(axis=0), np.append(rows[index], -1)[finds.argmax(axis=0)], -1))
        possible += min(len(objects), len(rows[index]))
        if len(rows) > 1:
            chance += np.count_nonzero(_iou(predicted[index - 1], objects).max(axis=0) >= FOUND_AT)
    return Fit(np.concatenate(ious), np.concatenate(finders), int(chance), possible)


def _iou(predicted: np.ndarray, objects: np.ndarray) -> np.ndarray:
    if not len(predicted):
        return np.zeros((1, len(objects)))
    return np.fmax(coco_mask.iou(predicted, objects, [0] * len(objects)), 0)


def joined(rows: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.zeros(0, int), *rows])
