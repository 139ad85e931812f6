"""Precision, recall and F1 at the confidence threshold."""

from functools import partial

import numpy as np

from unieval.analysis.distribution.rates import Tally, defined
from unieval.analysis.metrics.protocol import MetricValues, ScoringProtocol
from unieval.core.task import Metric

counted_metric = partial(Metric, is_counted=True, needs_scores=False)
RATES = {
    "precision": counted_metric(
        "Precision", "The share of predictions that are correct.", "of predictions are correct", precedence=1
    ),
    "recall": counted_metric(
        "Recall",
        "The share of the ground truth that it gets right.",
        "of the objects are found",
        precedence=2,
    ),
    "f1": counted_metric(
        "F1",
        "Precision and recall in one number: high only when both are.",
        "the balance of those two",
        precedence=3,
    ),
}


def rates_of(tally: Tally) -> dict[str, np.ndarray]:
    return {rate: getattr(tally, rate) for rate in RATES}


class Rates(ScoringProtocol):
    METRICS = RATES

    def score(self, chosen: np.ndarray, tally: Tally) -> MetricValues:
        overall = {rate: defined(value) for rate, value in rates_of(tally.total()).items()}
        return MetricValues(overall, rates_of(tally))
