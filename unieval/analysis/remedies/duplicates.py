"""Non-maximum suppression, within classes or across them.

Every setting is tried at once: each is a lane, one bit of an integer, in suppression and in matching alike.
"""

from dataclasses import dataclass, replace
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import cached

from unieval.analysis.remedies.trial import LEAST_GAIN, Applied, OutputFix, Trial, only
from unieval.analysis.thresholds import tuning
from unieval.analysis.thresholds.sweep import Items, Sweep
from unieval.analysis.thresholds.tuning import FOLDS, Gain
from unieval.core.dataset import Annotations, Dataset, Predictions
from unieval.geometry.boxes import Boxes
from unieval.geometry.masks import Masks
from unieval.matching.arrays import run_lengths, stable_order
from unieval.matching.greedy import ALMOST_ONE, claim_then_ignore
from unieval.matching.overlaps import Overlaps, ranking, similar_pairs

_IOUS = (0.8, 0.7, 0.6, 0.5, 0.4, 0.3)
_WORTH_MORE = 0.001  # of F1: what a setting must gain over a gentler one
_FIRST_DEPTH = 3  # predictions an object, until it turns out that less confident ones matter


@dataclass(frozen=True)
class Duplicates(OutputFix):
    KIND = "duplicates"
    TITLE = "suppressing duplicates"
    NEEDS = "predictions that have a place in their image"

    iou: float  # of two predictions' boxes, above which the less confident goes
    across_classes: bool

    @staticmethod
    def applies_to(dataset: Dataset) -> bool:
        return dataset.task.has_objects

    @classmethod
    def tuned(cls, trial: Trial) -> Self:
        lanes = _lanes_of(trial)
        return cls(*_SETTINGS[lanes.best(lanes.merits)])

    def measure(self, trial: Trial) -> tuple[str, Gain] | None:
        lanes = _lanes_of(trial)
        if max(lanes.merits[:-1]) - lanes.merits[-1] < LEAST_GAIN:
            return None
        chosen = [
            lanes.best([_f1(trial, each.in_groups(trial.fold != held)) for each in lanes.sweeps])
            for held in range(FOLDS)
        ]
        after = trial.held_out([lanes.sweeps[lane] for lane in chosen])
        return "f1", tuning.gain_between(trial.held_out(lanes.sweeps[-1]), after)

    def apply(self, dataset: Dataset) -> Applied:
        order, is_kept = ranking(dataset.predictions), np.ones(len(dataset.predictions), bool)
        is_kept[order] = _suppressed(dataset.predictions, order, [(self.iou, self.across_classes)]) == 0
        return only(dataset.predictions, is_kept)

    def sentence(self, dataset: Dataset) -> str:
        of = "" if dataset.task.shapes in (Boxes, Masks) else " of their upright bounds"
        return f"Suppress duplicates, {self._among}: non-maximum suppression at IoU {self.iou:g}{of}."

    @property
    def _among(self) -> str:
        return "whatever their class" if self.across_classes else "within each class"

    def settings(self) -> dict[str, Any]:
        return {"nms_iou": self.iou, "class_agnostic": self.across_classes}

    def steps(self, dataset: Dataset) -> list[tuple[str, str]]:
        first = "an earlier" if dataset.predictions.score is None else "a more confident"
        return [
            (f"Drop a prediction whose upright box overlaps {first} one's by", f"IoU above {self.iou:g}"),
            ("Compare predictions", self._among),
        ]


_SETTINGS = [(iou, across) for across in (False, True) for iou in _IOUS]  # the gentlest first


def _suppressed(
    predictions: Predictions, order: np.ndarray, settings: list[tuple[float, bool]]
) -> np.ndarray:
    """For each of `order`, the lanes in which an earlier one that is itself kept overlaps it."""
    image, label = predictions.image[order], predictions.label[order]
    if not any(across for _, across in settings):  # classes never meet, so each may as well be an image
        image = np.unique(image.astype(np.int64) * (label.max(initial=0) + 1) + label, return_inverse=True)[1]
    boxes = Annotations(image=image, label=label, shapes=Boxes.of(predictions.box[order]))
    loser, winner, iou = similar_pairs(boxes, boxes, min(limit for limit, _ in settings))
    edges = np.flatnonzero(winner < loser)
    edges = edges[stable_order(loser[edges])]
    loser, winner, iou = loser[edges], winner[edges], iou[edges]
    is_same, lanes = label[loser] == label[winner], np.zeros(len(edges), np.uint16)
    for lane, (limit, across) in enumerate(settings):
        lanes |= ((iou > limit) & (is_same | across)).astype(np.uint16) << lane
    suppressed, (starts, _) = np.zeros(len(order), np.uint16), run_lengths(loser)
    while len(edges):  # Each pass settles one more link of every chain of overlaps.
        now = np.bitwise_or.reduceat(lanes & ~suppressed[winner], starts)
        if np.array_equal(now, suppressed[loser[starts]]):
            break
        suppressed[loser[starts]] = now
    return suppressed


def _f1(trial: Trial, sweep: Sweep) -> float:
    if trial.follows_best_f1:
        return tuning.best_f1(sweep)
    thresholds = trial.table.class_confidence
    return float(np.nan_to_num(sweep.tally(thresholds, "label", len(thresholds)).total().f1))


class _Lanes:
    """A sweep of the confident predictions for each setting, and last one with nothing suppressed."""

    def __init__(self, trial: Trial) -> None:
        depth = trial.matches.kept_at(trial.table.class_confidence.min())
        if trial.follows_best_f1:
            depth = max(2 * depth, _FIRST_DEPTH * len(trial.dataset.objects))
        while True:
            self.sweeps = _sweeps(trial, min(depth, len(trial.dataset.predictions)))
            self.merits = [_f1(trial, each) for each in self.sweeps]
            if not trial.follows_best_f1 or depth >= len(trial.dataset.predictions):
                break
            lowest = tuning.one_threshold(self.sweeps[self.best(self.merits)], None)
            if trial.matches.kept_at(lowest) < 0.75 * depth:
                break
            depth *= 3

    @staticmethod
    def best(merits: list[float]) -> int:
        return int(np.argmax(np.array(merits[:-1]) > max(merits[:-1]) - _WORTH_MORE))


@cached(WeakKeyDictionary(), key=lambda trial: trial)
def _lanes_of(trial: Trial) -> _Lanes:
    return _Lanes(trial)


def _rematched(overlaps: Overlaps, kept: np.ndarray, iou: float) -> np.ndarray:
    """For each of the first ranks, the lanes in which it is correct, and those in which it is ignored."""
    edges = overlaps.by_preference
    edges = edges[(overlaps.rank[edges] < len(kept)) & (overlaps.iou[edges] >= iou)]
    rank, results = overlaps.rank[edges], np.zeros((2, len(kept)), np.uint16)
    if claim := overlaps.dataset.task.own_claim:
        for lane in range(len(_SETTINGS) + 1):
            own = edges[kept[rank] >> lane & 1 > 0]
            left = replace(
                overlaps, rank=overlaps.rank[own], object=overlaps.object[own], iou=overlaps.iou[own]
            )
            for lanes, won in zip(results, claim(left, iou), strict=True):
                lanes[left.rank[won]] |= 1 << lane
        return results
    ignored = overlaps.dataset.objects.ignored * np.uint16(0xFFFF)
    for lanes, won in zip(results, claim_then_ignore(overlaps, edges, kept[rank], ignored), strict=True):
        np.bitwise_or.at(lanes, rank, won)
    return results


def _sweeps(trial: Trial, depth: int) -> list[Sweep]:
    """What is left is matched again: an object that loses its prediction may be found by another."""
    overlaps, distribution = trial.matches.overlaps, trial.distribution
    kept = ~_suppressed(trial.dataset.predictions, overlaps.order[:depth], _SETTINGS)
    correct, excused = _rematched(overlaps, kept, min(trial.matches.settings.iou, ALMOST_ONE))
    excused |= overlaps.unjudged[:depth] * ~correct
    image, label = overlaps.image[:depth], overlaps.label[:depth]
    judged = (kept & ~excused) * (distribution.images[image] & distribution.classes[label])
    items = Items(label, trial.groups.of_image[image], np.ones(depth, int))
    score = np.ones(depth) if overlaps.score is None else overlaps.score
    sweeps = []
    for lane in range(len(_SETTINGS) + 1):
        rows = np.flatnonzero(judged >> lane & 1)
        sweeps.append(
            Sweep(trial.sweep.objects, items.take(rows), score[rows], correct[rows] >> lane & 1 > 0)
        )
    return sweeps
