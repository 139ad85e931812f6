"""The thresholds for a goal, and what they give, as a table by class."""

from dataclasses import asdict, dataclass

import msgspec
import numpy as np
import pandas as pd

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import Tally, share
from unieval.analysis.groups import Groups, groups_of
from unieval.analysis.metrics.rates import rates_of
from unieval.analysis.thresholds import tuning
from unieval.analysis.thresholds.goal import Goal, Rate
from unieval.analysis.thresholds.promises import Promise, evidence, promise
from unieval.analysis.thresholds.sweep import Sweep
from unieval.core.errors import InputError
from unieval.core.task import Task
from unieval.core.threshold import Threshold

NO_SCORES = "These predictions have no scores, so there is no threshold to choose."


@dataclass(frozen=True, eq=False)
class ThresholdAdvice:
    goal: Goal
    classes: pd.DataFrame  # each class that has objects or predictions
    overall: dict[str, float]  # the same columns, for the classes with a threshold together
    usual: dict[str, float]  # those classes at the default threshold
    gain: tuning.Gain | None  # of tuning by class; a cost is for 100 images
    groups: Groups
    images: int
    task: Task
    is_of_every_class: bool
    # The one threshold that keeps the promise over all classes, if some class has none; or NaN.
    for_all: float
    in_force: Threshold
    every_class: tuple[str, ...]  # also those that a filter leaves out

    @property
    def thresholds(self) -> dict[str, float | None]:
        """None where nothing can be promised."""
        column = self.classes["threshold"]
        return {str(name): None if np.isnan(value) else float(value) for name, value in column.items()}

    def to_json(self) -> bytes:
        """A pipeline needs a number for every class."""
        used = self.applied_to(self.in_force)
        numbers = dict.fromkeys(self.every_class, float(used.overall or 0)) | dict(used.by_class)
        return msgspec.json.format(msgspec.json.encode(numbers)) + b"\n"

    def applied_to(self, before: Threshold) -> Threshold:
        """Classes that a filter left out keep their own thresholds; those with no promise lose them."""
        if self.is_of_every_class and not np.isnan(self.overall["threshold"]):
            return Threshold(self.overall["threshold"])
        others = tuple(each for each in before.by_class if each[0] not in self.classes.index)
        return Threshold(before.overall, others).changed_to(self.thresholds)


def advise(distribution: Distribution, goal: Goal) -> ThresholdAdvice:
    sweep, groups = _sweep(distribution), groups_of(distribution.table.matches)
    names, images = distribution.dataset.classes.names, int(distribution.images.sum())
    parts = sweep.by_class(len(names))
    is_listed = np.array([bool(part.total or len(part.score)) for part in parts])
    rate: Rate = goal.promise[0] if goal.promise else "precision"
    gain, together = None, Promise()
    if goal.promise and goal.by_class:
        promises = [promise(part, *goal.promise) for part in parts]
    else:
        if goal.promise:
            together = promise(sweep, *goal.promise)
            chosen = np.full(len(names), together.threshold)
        else:
            chosen, gain = _tuned(sweep, goal, len(names))
            together = together if np.ptp(chosen) else Promise(float(chosen[0]))
        promises = [Promise(at, _low(part, rate, at)) for part, at in zip(parts, chosen, strict=True)]
    frame = pd.DataFrame(map(asdict, promises), pd.Index(names, name="class"), dtype=float)
    thresholds = frame["threshold"].to_numpy()
    is_set = is_listed & ~np.isnan(thresholds)

    default = distribution.table.matches.best_confidence
    tally, usual = (sweep.tally(at, "label", len(names)) for at in (thresholds, np.full(len(names), default)))
    results = pd.DataFrame(_results(tally, images), frame.index).where(pd.Series(is_set, frame.index), axis=0)
    frame = frame.join(results).assign(
        objects=tally.objects, default_precision=usual.precision, default_recall=usual.recall
    )
    if gain and goal.costs:
        gain = tuning.Gain(*(100 * each / images for each in gain))
    falls_short = goal.by_class and is_listed.sum() > max(is_set.sum(), 1)
    first = ["threshold", "precision", "recall", "low"]
    return ThresholdAdvice(
        goal,
        frame.loc[is_listed, [*first, *frame.columns.drop(first)]],
        asdict(together) | _totals(tally, is_set, images),
        {"threshold": default} | _totals(usual, is_set, images),
        gain,
        groups,
        images,
        distribution.dataset.task,
        bool(distribution.classes.all()),
        promise(sweep, *goal.promise).threshold if goal.promise and falls_short else np.nan,
        distribution.table.threshold,
        tuple(names),
    )


def _sweep(distribution: Distribution) -> Sweep:
    if distribution.dataset.predictions.score is None:
        raise InputError(NO_SCORES)
    if not distribution.has_both_sides:
        raise InputError(
            "Thresholds follow filters on images, their metadata and Class. Any other would leave out misses "
            "or false alarms, and flatter the promise: remove it."
        )
    sweep = Sweep.of(distribution, groups_of(distribution.table.matches).of_image)
    if not sweep.total:
        raise InputError("Nothing is labelled here, so there is no threshold to choose.")
    return sweep


def _tuned(sweep: Sweep, goal: Goal, classes: int) -> tuple[np.ndarray, tuning.Gain | None]:
    """Classes get their own thresholds only if that clearly helps on held-out images."""
    is_choice = goal.by_class and len(np.unique(sweep.predictions.label)) > 1
    gain = tuning.held_out_gain(sweep, goal.costs, classes) if is_choice else None
    if gain and gain.low > 0:
        return tuning.class_thresholds(sweep, goal.costs, classes), gain
    return np.full(classes, tuning.one_threshold(sweep, goal.costs)), gain


def _low(sweep: Sweep, rate: Rate, threshold: float) -> float:
    kept = np.count_nonzero(sweep.score >= threshold)
    is_defined = kept and (sweep.total or rate == "precision")
    return float(evidence(sweep, rate, np.array([kept - 1])).low()[0]) if is_defined else np.nan


def _results(tally: Tally, images: int) -> dict[str, np.ndarray]:
    return rates_of(tally) | {
        "predictions": tally.predictions,
        "misses_per_100_images": 100 * share(tally.objects - tally.found, images),
        "false_alarms_per_100_images": 100 * share(tally.predictions - tally.correct, images),
    }


def _totals(tally: Tally, is_counted: np.ndarray, images: int) -> dict[str, float]:
    total = tally.summed(lambda counts: counts[is_counted].sum())
    results = _results(total, images)
    return {"objects": int(total.objects)} | {
        name: float(value) if is_counted.any() else np.nan for name, value in results.items()
    }


def curve(distribution: Distribution, goal: Goal, name: str | None) -> pd.DataFrame:
    """By threshold, one class's or all classes' precision and recall, and the bound on the promised one."""
    sweep = _sweep(distribution)
    if name is not None:
        label = distribution.dataset.classes.names.index(name)
        sweep = sweep.take(sweep.objects.label == label, sweep.predictions.label == label)
    found = evidence(sweep, goal.promise[0] if goal.promise else "precision")
    correct = sweep.correct[found.stops]
    columns = {"precision": share(correct, sweep.kept[found.stops]), "recall": share(correct, sweep.total)}
    return pd.DataFrame(columns | {"low": found.low()}, pd.Index(sweep.score[found.stops], name="threshold"))
