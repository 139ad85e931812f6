"""Another confidence threshold: one for all, one for each class, or one for each range of size."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from unieval.analysis.remedies.trial import LEAST_GAIN, Applied, OutputFix, Trial, changed, only
from unieval.analysis.thresholds import tuning
from unieval.analysis.thresholds.sweep import Sweep
from unieval.analysis.thresholds.tuning import Gain
from unieval.core.dataset import Dataset
from unieval.core.threshold import Threshold

_BANDS = 4


@dataclass(frozen=True)
class Thresholds(OutputFix):
    KIND = "thresholds"
    TITLE = "other thresholds"
    NEEDS = "scores, and a task in which an image can have several labels"

    chosen: Threshold
    gain: Gain  # which form is best can only be told on held-out groups, so tuning measures it too
    sides: tuple[float, ...] = ()  # where one range of size ends and the next starts: the root of an area
    by_size: tuple[float, ...] = ()

    @staticmethod
    def applies_to(dataset: Dataset) -> bool:
        return dataset.predictions.score is not None and not dataset.task.is_single_label

    @classmethod
    def tuned(cls, trial: Trial) -> Self:
        """A form with more thresholds must gain more than a simpler one."""
        sweep, names = trial.sweep, trial.dataset.classes.names
        shared, before = tuning.one_threshold(sweep, None), trial.held_out(sweep)
        is_listed = np.bincount(sweep.predictions.label, minlength=len(names)) > 0
        sides = _sides(trial)
        risk = 0.05 / max((not trial.follows_best_f1) + int(is_listed.sum() > 1) + bool(sides), 1)

        def gain_of(labelled: Sweep, count: int) -> Gain:
            after = tuning.held_out_tally(labelled, trial.fold, lambda part: _by_label(part, count))
            return tuning.gain_between(before, after, risk=risk)

        as_one = Gain(0, 0, 0) if trial.follows_best_f1 else gain_of(_relabelled(sweep, 0, 0), 1)
        forms = [cls(Threshold(shared), as_one)]
        if is_listed.sum() > 1:
            own = _by_label(sweep, len(names)).tolist()
            by_class = {names[label]: own[label] for label in np.flatnonzero(is_listed)}
            forms.append(cls(Threshold(shared).changed_to(by_class), gain_of(sweep, len(names))))
        if sides:
            banded = _by_size(trial, sides)
            by_size = tuple(_by_label(banded, len(sides) + 1).tolist())
            forms.append(cls(Threshold(min(by_size)), gain_of(banded, len(by_size)), sides, by_size))
        clear = [each for each in forms if each.gain.low > 0 and each.gain.value >= LEAST_GAIN] or forms[:1]
        best = max(each.gain.value for each in clear)
        return next(each for each in clear if each.gain.value > best - LEAST_GAIN)

    def measure(self, trial: Trial) -> tuple[str, Gain]:
        return "f1", self.gain

    def apply(self, dataset: Dataset) -> Applied:
        predictions = dataset.predictions
        if not self.sides or predictions.score is None:
            return changed(predictions)
        needed = np.array(self.by_size)[_band(predictions.area, self.sides)]
        return only(predictions, predictions.score >= needed)

    @property
    def changes_predictions(self) -> bool:
        return bool(self.sides)

    def threshold(self, before: Threshold) -> Threshold:
        return self.chosen

    def sentence(self, dataset: Dataset) -> str:
        if self.sides:
            return (
                f"Let the confidence threshold follow the size: {self.by_size[0]:g} for the smallest "
                f"predictions, {self.by_size[-1]:g} for the largest."
            )
        if not self.chosen.by_class:
            return f"Set the confidence threshold to {self.chosen}."
        ordered = sorted(self.chosen.by_class, key=lambda each: each[1])
        ends = (f"{value:g} for {name}" for name, value in (ordered[0], ordered[-1]))
        return f"Give each class its own confidence threshold, from {' to '.join(ends)}."

    def settings(self) -> Any:
        """Unless they go by size, as `confidence` reads them."""
        if not self.sides:
            return dict(self.chosen.by_class) or self.chosen.overall
        starts = zip((0, *self.sides), self.by_size, strict=True)
        return {"by_size": [{"from_area": side**2, "confidence": value} for side, value in starts]}

    def steps(self, dataset: Dataset) -> list[tuple[str, str]]:
        if not self.sides:
            own = [(name, f"{value:g}") for name, value in self.chosen.by_class]
            return own or [("Every class", f"{self.chosen.overall:g}")]
        areas = [
            f"{100 * side**2:.2g}%" if dataset.normalised else f"{side:g}×{side:g}" for side in self.sides
        ]
        ranges = [f"under {areas[0]}", *map(" to ".join, pairwise(areas)), f"from {areas[-1]}"]
        unit = "of the image" if dataset.normalised else "pixels"
        return [(f"Area {span} {unit}", f"{at:g}") for span, at in zip(ranges, self.by_size, strict=True)]


def _by_label(sweep: Sweep, count: int) -> np.ndarray:
    if count == 1:
        return np.array([tuning.one_threshold(sweep, None)])
    return tuning.class_thresholds(sweep, None, count)


def _sides(trial: Trial) -> tuple[float, ...]:
    if not trial.dataset.task.has_shapes:
        return ()
    areas = trial.dataset.objects.area[trial.table.object[trial.distribution.objects]]
    sides = np.quantile(np.sqrt(areas), np.arange(1, _BANDS) / _BANDS)
    return tuple(sorted({float(f"{side:.2g}") for side in sides if side > 0}))


def _band(area: np.ndarray, sides: tuple[float, ...]) -> np.ndarray:
    return np.searchsorted(np.square(sides), area, side="right")


def _by_size(trial: Trial, sides: tuple[float, ...]) -> Sweep:
    """With ranges of size in place of classes."""
    every, dataset = trial.every, trial.dataset
    true = dataset.objects.area[every.table.object[every.objects]]
    predicted = dataset.predictions.area[every.table.prediction[every.predictions]]
    return _relabelled(trial.sweep, _band(true, sides), _band(predicted, sides))


def _relabelled(sweep: Sweep, true: np.ndarray | int, predicted: np.ndarray | int) -> Sweep:
    objects, predictions = (
        side._replace(label=np.broadcast_to(label, side.label.shape))
        for side, label in ((sweep.objects, true), (sweep.predictions, predicted))
    )
    return replace(sweep, objects=objects, predictions=predictions)
