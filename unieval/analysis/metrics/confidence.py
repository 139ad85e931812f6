"""How results depend on confidence: curves against the threshold, outcomes by score, and calibration."""

import numpy as np
import pandas as pd

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import Tally, share
from unieval.analysis.metrics.rates import rates_of
from unieval.core.outcomes import OUTCOMES, Outcome
from unieval.matching.arrays import count_before

CALIBRATION_BINS = 10


def _scored(distribution: Distribution) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The confidence, outcome and row of the selected predictions, most confident first."""
    table, score = distribution.table, distribution.table.matches.overlaps.score
    rows = np.flatnonzero(distribution.predictions & (score is not None))
    return np.empty(0) if score is None else score[table.ranks][rows], table.outcome[rows], rows


def bin_of(score: np.ndarray, bins: int) -> np.ndarray:
    """Bins of equal width that include their upper edge."""
    return np.searchsorted(np.linspace(0, 1, bins + 1)[1:-1], score)


def threshold_curve(unthresholded: Distribution, thresholds: np.ndarray) -> pd.DataFrame:
    """Precision, recall and F1 at each threshold, from a distribution that keeps every prediction."""
    table = unthresholded.table
    kept = np.array([table.matches.kept_at(threshold) for threshold in thresholds])
    is_correct = table.outcome == Outcome.CORRECT

    def above(rows: np.ndarray) -> np.ndarray:
        return count_before(np.flatnonzero(rows), kept, table.weight)

    tally = Tally(
        np.full(len(kept), table.count(unthresholded.objects)),
        above(unthresholded.objects & is_correct),
        above(unthresholded.predictions),
        above(unthresholded.predictions & is_correct),
        unthresholded.has_precision,
        unthresholded.has_recall,
    )
    return pd.DataFrame(rates_of(tally), index=pd.Index(thresholds, name="threshold"))


def outcomes_by_confidence(
    distribution: Distribution, bins: int = 20, within: tuple[float, float] = (0, 1)
) -> pd.DataFrame:
    """A row for each bin of confidence, by its centre, and a column for each outcome that occurs."""
    (low, high), scored = within, _scored(distribution)
    score, outcome, rows = (each[scored[0] >= low] for each in scored)
    cells = bin_of((score - low) / (high - low), bins) * len(OUTCOMES) + outcome
    counts = distribution.table.count_by(cells, rows, bins * len(OUTCOMES))
    centres = low + (high - low) * (np.arange(bins) + 0.5) / bins
    frame = pd.DataFrame(counts.reshape(bins, -1), index=centres, columns=OUTCOMES)
    return frame.loc[:, frame.any()]


def calibration(distribution: Distribution) -> pd.DataFrame:
    """For each bin of confidence that has predictions: their number, mean confidence and share correct."""
    score, outcome, rows = _scored(distribution)
    table, bins = distribution.table, bin_of(score, CALIBRATION_BINS)
    count, weight = table.count_by(bins, rows), 1 if table.weight is None else table.weight[rows]
    frame = pd.DataFrame(
        {
            "predictions": count,
            "confidence": share(np.bincount(bins, score * weight), count),
            "correct": share(np.bincount(bins, (outcome == Outcome.CORRECT) * weight), count),
        }
    )
    return frame[(count > 0) & distribution.has_precision]
