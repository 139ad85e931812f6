"""Classification's metrics, as scikit-learn defines them, from counts and from the score table."""

from functools import partial
from typing import NamedTuple

import numpy as np

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import Tally, defined, share
from unieval.analysis.metrics.class_scores import Scores
from unieval.analysis.metrics.confidence import CALIBRATION_BINS, bin_of
from unieval.analysis.metrics.precision import defined_mean
from unieval.analysis.metrics.protocol import Lots, Metrics, MetricValues, ScoringProtocol
from unieval.analysis.metrics.rates import RATES, counted_metric, rates_of
from unieval.core.outcomes import Outcome
from unieval.core.task import Metric

_AVERAGES = {
    "micro": "Every image counts the same.",
    "macro": "Every class counts the same.",
    "weighted": "Each class counts by its number of images.",
}
_agreeing = partial(counted_metric, is_share=False, span=2)
_FROM_COUNTS = {
    "accuracy": counted_metric(
        "Accuracy",
        "The share of images that get the right class.",
        "of images get the right class",
        precedence=9,
    ),
    **{
        f"{average}_{name}": counted_metric(
            f"{average.capitalize()} {rate.title if name == 'f1' else name}",
            f"{rate.help} {how}",
            how.lower().rstrip("."),
            precedence=8 if (average, name) == ("macro", "f1") else 0,
        )
        for average, how in _AVERAGES.items()
        for name, rate in RATES.items()
    },
    "specificity": counted_metric(
        "Specificity", "The share of other classes' images that are not given this class."
    ),
    "kappa": _agreeing("Cohen's kappa", "Agreement beyond chance: 0 is guessing, 1 is perfect."),
    "mcc": _agreeing("MCC", "Matthews' correlation of truth and prediction: 0 is guessing, 1 is perfect."),
}
_FROM_SCORES = {
    "top5_accuracy": Metric(
        "Top-5 accuracy",
        "The share of images whose true class is among the five likeliest.",
        "right within five guesses",
        precedence=7,
        is_counted=True,
    ),
    "roc_auc": Metric(
        "ROC AUC",
        "How often a class's own image outscores another's: 50% is guessing.",
        "50% would be guessing",
        precedence=6,
    ),
    "log_loss": Metric(
        "Log loss",
        "The penalty for giving the true class a low score. Lower is better.",
        lower_is_better=True,
        is_share=False,
        span=np.inf,
    ),
    "ece": Metric(
        "Calibration error",
        "The mean gap between confidence and how often it is right. Lower is better.",
        "confidence is off by this much",
        lower_is_better=True,
    ),
}
_OF_CLASSES = {
    "AP": Metric("AP", "Average precision: how well a class's score ranks its own images above the rest.")
}


class Classification(ScoringProtocol):
    METRICS = _FROM_COUNTS | _FROM_SCORES
    CLASS_METRICS = _OF_CLASSES

    def __init__(self, distribution: Distribution, lots: Lots) -> None:
        super().__init__(distribution, lots)
        self._means = _score_means(distribution, lots) | _calibration_error(distribution, lots)

    def score(self, chosen: np.ndarray, tally: Tally) -> MetricValues:
        overall = _count_metrics(tally, self.distribution.whole_images) | dict.fromkeys(_FROM_SCORES)
        return MetricValues(
            overall | {name: mean.over(chosen) for name, mean in self._means.items()}, rates_of(tally)
        )

    @staticmethod
    def class_columns(distribution: Distribution, tally: Tally) -> dict[str, np.ndarray]:
        samples = int(distribution.images[distribution.dataset.objects.image].sum())
        columns, scores = two_by_two(distribution, tally, samples), Scores.of(distribution)
        undefined = np.full(len(tally.objects), np.nan)
        return columns | (scores.areas if scores else dict.fromkeys(("roc_auc", "AP"), undefined))


def _count_metrics(tally: Tally, whole_images: bool) -> Metrics:
    total = tally.total()
    agreement = _agreement(tally) if whole_images else dict.fromkeys(("kappa", "mcc"), np.array(np.nan))
    return (
        {"accuracy": defined(total.recall if tally.has_recall else total.precision)}
        | averaged_rates(tally, whole_images)
        | {name: defined(value) for name, value in agreement.items()}
    )


def averaged_rates(tally: Tally, has_both_sides: bool) -> Metrics:
    """Averages cover the classes that occur on either side; a rate with nothing to count adds 0."""
    total = tally.total()
    weights = {"macro": (tally.objects + tally.predictions > 0), "weighted": tally.objects}
    if not has_both_sides:  # a class that the conditions cut off on one side must not add a 0
        weights["macro"] = tally.objects > 0 if tally.has_recall else tally.predictions > 0
    valid = {"precision": tally.has_precision, "recall": tally.has_recall}
    valid["f1"] = tally.has_precision and tally.has_recall
    metrics = {f"micro_{rate}": getattr(total, rate) for rate in valid}
    for average, weight in weights.items():
        for rate, is_valid in valid.items():
            metrics[f"{average}_{rate}"] = share(
                np.nansum(getattr(tally, rate) * weight), weight.sum() * is_valid
            )
    return {name: defined(value) for name, value in metrics.items()}


def _agreement(tally: Tally) -> dict[str, np.ndarray]:
    """Cohen's kappa and Matthews' correlation. "No prediction" counts as one more predicted class."""
    true, predicted = tally.objects.astype(float), tally.predictions.astype(float)
    samples = true.sum()
    beyond_chance = tally.found.sum() * samples - true @ predicted
    predicted_spread = samples**2 - predicted @ predicted - (samples - predicted.sum()) ** 2
    return {
        "kappa": share(beyond_chance, samples**2 - true @ predicted),
        "mcc": share(beyond_chance, np.sqrt(max(predicted_spread * (samples**2 - true @ true), 0))),
    }


def two_by_two(distribution: Distribution, tally: Tally, samples: int) -> dict[str, np.ndarray]:
    """Each class's four counts, and its specificity."""
    false_positives = tally.predictions - tally.correct
    negatives = samples - tally.objects
    is_whole = distribution.classes & distribution.has_both_sides
    columns = {
        "tp": tally.found,
        "fp": false_positives,
        "fn": tally.objects - tally.found,
        "tn": negatives - false_positives,
        "specificity": share(negatives - false_positives, negatives),
    }
    return {
        name: each if is_whole.all() else np.where(is_whole, each, np.nan) for name, each in columns.items()
    }


class _Mean(NamedTuple):
    """A metric that is a mean over samples. Only calibration has several bins, whose gaps all add up."""

    sums: np.ndarray  # by bin and lot
    samples: np.ndarray  # by lot

    def over(self, chosen: np.ndarray) -> float | None:
        return defined(
            share(np.abs(self.sums.sum(axis=1, where=chosen)).sum(), self.samples.sum(where=chosen))
        )


def _score_means(distribution: Distribution, lots: Lots) -> dict[str, _Mean]:
    def mean(image: np.ndarray, values: np.ndarray, among: np.ndarray) -> _Mean:
        sums = np.bincount(lots.of_image[image], values, lots.number)
        return _Mean(sums[None], np.bincount(lots.of_image[among], minlength=lots.number))

    scores = Scores.of(distribution)
    if scores is None:
        return {}
    measured, labelled = scores.image[scores.is_measured], distribution.table.image[distribution.objects]
    if lots.number == 1:  # its samples' shares would give the same, more slowly
        roc_auc = _Mean(np.array([[defined_mean(scores.areas["roc_auc"])]], float), np.ones(1))
    else:
        roc_auc = mean(scores.image, scores.auc_shares(), scores.image)
    if not distribution.has_recall:  # the others are means over the images of a true class
        return {"roc_auc": roc_auc}
    return {
        "top5_accuracy": mean(measured, scores.in_top5[scores.is_measured], labelled),
        "roc_auc": roc_auc,
        "log_loss": mean(measured, scores.losses[scores.is_measured], measured),
    }


def _calibration_error(distribution: Distribution, lots: Lots) -> dict[str, _Mean]:
    """ECE: the mean gap between confidence and the share that is correct."""
    score = distribution.table.matches.overlaps.score
    if score is None or not distribution.has_precision:
        return {}
    everything = distribution.unthresholded()
    ranks = np.flatnonzero(everything.predictions)
    lot = lots.of_image[everything.table.image[ranks]]
    excess = score[ranks] - (everything.table.outcome[ranks] == Outcome.CORRECT)
    cell = bin_of(score[ranks], CALIBRATION_BINS) * lots.number + lot
    sums = np.bincount(cell, excess, CALIBRATION_BINS * lots.number).reshape(-1, lots.number)
    return {"ece": _Mean(sums, np.bincount(lot, minlength=lots.number))}
