"""Models side by side at one precision: each at the one threshold that promises it on new images."""

import math
from typing import NamedTuple

import numpy as np

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.groups import groups_of
from unieval.analysis.thresholds.goal import Goal
from unieval.analysis.thresholds.promises import promise
from unieval.analysis.thresholds.sweep import Sweep

USUAL_PRECISION = 0.9


class AtPrecision(NamedTuple):
    threshold: float
    recall: float


def at_precision(distribution: Distribution, precision: float) -> AtPrecision | None:
    """None without scores, under conditions that would flatter it, or if no threshold can promise it."""
    Goal(precision=precision)  # It refuses an impossible one.
    if distribution.dataset.predictions.score is None or not distribution.has_both_sides:
        return None
    sweep = Sweep.of(distribution, groups_of(distribution.table.matches).of_image)
    if not sweep.total or math.isnan(threshold := promise(sweep, "precision", precision).threshold):
        return None
    found = sweep.correct[np.count_nonzero(sweep.score >= threshold) - 1]
    return AtPrecision(threshold, float(found / sweep.total))
