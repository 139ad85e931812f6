"""The metrics of several labels an image, as scikit-learn defines them."""

from dataclasses import replace

import numpy as np

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import Tally, defined, share
from unieval.analysis.metrics.classification import Classification, averaged_rates, two_by_two
from unieval.analysis.metrics.label_scores import LabelScores
from unieval.analysis.metrics.precision import defined_mean
from unieval.analysis.metrics.protocol import Lots, Metrics, MetricValues, ScoringProtocol
from unieval.analysis.metrics.rates import counted_metric, rates_of
from unieval.core.outcomes import Outcome
from unieval.core.task import Metric

_RATES = {
    "precision": ("The share of predicted labels that are true.", "of predicted labels are true"),
    "recall": ("The share of true labels that are predicted.", "of the true labels are found"),
    "f1": ("Precision and recall in one number: high only when both are.", "the balance of those two"),
}
_SHARED = Classification.METRICS
_METRICS = {
    "mAP": Metric(
        "mAP",
        "Mean average precision: how well each class's score ranks the images that have it above the rest.",
        "over all thresholds",
        precedence=10,
    ),
    "roc_auc": _SHARED["roc_auc"],
    **{
        f"micro_{rate}": replace(_SHARED[f"micro_{rate}"], help=f"{help} All classes together.", gloss=gloss)
        for rate, (help, gloss) in _RATES.items()
    },
    **{
        f"macro_{rate}": replace(_SHARED[f"macro_{rate}"], help=f"{help} Every class counts the same.")
        for rate, (help, _) in _RATES.items()
    },
    "hamming_loss": counted_metric(
        "Hamming loss",
        "Of all the decisions, a yes or no for each image and class, the share that is wrong.",
        lower_is_better=True,
    ),
    "subset_accuracy": counted_metric(
        "Exact match",
        "Subset accuracy: the share of images that get all their labels, and no other.",
        "of images are wholly right",
    ),
}


class Multilabel(ScoringProtocol):
    METRICS = _METRICS
    CLASS_METRICS = Classification.CLASS_METRICS | {
        "specificity": counted_metric(
            "Specificity", "Of the images without this label, the share not given it."
        )
    }

    def __init__(self, distribution: Distribution, lots: Lots) -> None:
        super().__init__(distribution, lots)
        self._scores = LabelScores.of(distribution)
        table = distribution.table
        is_wrong = (distribution.objects | distribution.predictions) & (table.outcome != Outcome.CORRECT)
        self._is_exact = np.bincount(table.image[is_wrong], minlength=len(lots.of_image)) == 0

    def score(self, chosen: np.ndarray, tally: Tally) -> MetricValues:
        distribution, images = self.distribution, self.images(chosen)
        overall: Metrics = averaged_rates(tally, tally.has_precision and tally.has_recall)
        if self._scores is not None:
            areas = self._scores.areas(images, distribution.classes)
            overall |= {"mAP": defined_mean(areas["AP"]), "roc_auc": defined_mean(areas["roc_auc"])}
        if distribution.has_both_sides:
            count = np.count_nonzero(images)
            wrong = (tally.objects - tally.found + tally.predictions - tally.correct).sum()
            overall["hamming_loss"] = defined(share(wrong, count * np.count_nonzero(distribution.classes)))
            overall["subset_accuracy"] = defined(share(np.count_nonzero(self._is_exact & images), count))
        return MetricValues({name: overall.get(name) for name in _METRICS}, rates_of(tally))

    @staticmethod
    def class_columns(distribution: Distribution, tally: Tally) -> dict[str, np.ndarray]:
        columns = two_by_two(distribution, tally, int(np.count_nonzero(distribution.images)))
        if scores := LabelScores.of(distribution):
            return columns | scores.areas(distribution.images, distribution.classes)
        return columns | dict.fromkeys(("roc_auc", "AP"), np.full(len(tally.objects), np.nan))
