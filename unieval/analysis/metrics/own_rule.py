"""AP and its curves by whichever rule of matching is in force."""

from collections.abc import Callable

import numpy as np

from unieval.analysis.metrics.coco_matches import coco_matches
from unieval.analysis.metrics.precision import all_point_ap
from unieval.matching.arrays import running_total, stable_order
from unieval.matching.best_only import claim_best
from unieval.matching.overlaps import Overlaps


class RankedHits:
    """The predictions that are judged, by class and then rank, where each tries only its best object."""

    def __init__(self, overlaps: Overlaps, iou: float) -> None:
        hits, ignores = claim_best(overlaps, iou)
        is_hit, is_judged = np.zeros(len(overlaps.order), bool), ~overlaps.unjudged
        is_hit[overlaps.rank[hits]], is_judged[overlaps.rank[ignores]] = True, False
        ranks = np.flatnonzero(is_judged | is_hit)
        ranks = ranks[stable_order(overlaps.label[ranks])]
        self._label, self._image, self._is_hit = overlaps.label[ranks], overlaps.image[ranks], is_hit[ranks]
        self._objects = overlaps.dataset.objects

    def __call__(self, images: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, ...]:
        """On some images and classes, what `interpolated_precision` takes."""
        objects, kept = self._objects, images[self._image] & classes[self._label]
        label, is_hit = self._label[kept], self._is_hit[kept]
        at, found = np.flatnonzero(is_hit), running_total(is_hit)
        start = np.searchsorted(label, label[at])
        true = found[at + 1] - found[start]
        counted = objects.label[images[objects.image] & ~objects.ignored]
        wanted = np.bincount(counted, minlength=len(classes)) * classes
        return label[at].astype(np.intp), true, at + 1 - start - true, wanted


def own_hits(overlaps: Overlaps) -> Callable[..., tuple[np.ndarray, ...]] | None:
    """The `ranked_hits` of the protocol in force; None where it matches by COCO's rule."""
    return next(filter(None, (each.ranked_hits(overlaps) for each in overlaps.dataset.protocols)), None)


def ap_of(overlaps: Overlaps) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """From whether each image and each class counts, to the values whose mean is the leading AP."""
    if hits := own_hits(overlaps):
        return lambda images, classes: all_point_ap(*hits(images, classes))
    matches = coco_matches(overlaps)
    return lambda images, classes: matches.curves(images, classes).ap
