"""One model's metrics on any choice of images, from stored matches."""

from typing import NamedTuple

import numpy as np

from unieval.analysis.classification import Scores, count_metrics
from unieval.analysis.coco import coco_matches
from unieval.analysis.confidence import CALIBRATION_BINS, _bin_of
from unieval.analysis.distribution import Distribution
from unieval.analysis.metrics import RATES, Metrics, has_ap
from unieval.analysis.rates import Tally, defined, share
from unieval.analysis.voc import voc_metrics
from unieval.model.outcomes import Outcome


class Measures(NamedTuple):
    overall: Metrics  # a metric that the model does not have is left out
    by_class: dict[str, np.ndarray]


class Recount:
    def __init__(self, distribution: Distribution) -> None:
        self._distribution = distribution
        table = distribution.table
        is_correct = table.outcome == Outcome.CORRECT
        # The image and the class of each thing that a Tally counts.
        self.counted = [
            (table.image[rows].astype(np.intp), labels[rows].astype(np.intp))
            for labels, side in (
                (table.true_class, distribution.objects),
                (table.predicted_class, distribution.predictions),
            )
            for rows in (side, side & is_correct)
        ]
        is_classification = table.dataset.task == "classification"
        self._calibration = _Calibration(distribution.unthresholded()) if is_classification else None
        scores = Scores.of(distribution)
        self._scores = scores and _ScoreMetrics(scores, distribution)

    def __call__(self, chosen: np.ndarray) -> Measures:
        """`chosen` has a flag for each image."""
        distribution, dataset = self._distribution, self._distribution.dataset
        objects, found, predictions, correct = (
            np.bincount(label, chosen.take(image), len(dataset.classes)) for image, label in self.counted
        )
        tally = Tally(
            objects, found, predictions, correct, distribution.has_precision, distribution.has_recall
        )
        by_class = {rate: getattr(tally, rate) for rate in RATES}
        if self._calibration:
            overall = count_metrics(tally, distribution.whole_images) | {"ece": self._calibration(chosen)}
            return Measures(overall | (self._scores(chosen) if self._scores else {}), by_class)

        overall = {rate: defined(getattr(tally.total(), rate)) for rate in RATES}
        if has_ap(distribution):
            overlaps, chosen = distribution.table.matches.overlaps, chosen & distribution.images
            curves = coco_matches(overlaps).curves(chosen)
            overall |= coco_matches(overlaps).metrics(chosen, curves)
            overall |= voc_metrics(overlaps, chosen) if dataset.voc else {}
            by_class |= {"AP": curves.ap.mean(axis=0), "AP50": curves.ap[0]}
        return Measures(overall, by_class)


class _Calibration:
    def __init__(self, unthresholded: Distribution) -> None:
        table, score = unthresholded.table, unthresholded.table.matches.overlaps.score
        ranks = np.flatnonzero(
            unthresholded.predictions & (score is not None and unthresholded.has_precision)
        )
        confidence = np.empty(0) if score is None else score[ranks]
        self._image, self._bin = table.image[ranks], _bin_of(confidence, CALIBRATION_BINS)
        self._excess = confidence - (table.outcome[ranks] == Outcome.CORRECT)

    def __call__(self, chosen: np.ndarray) -> float | None:
        counts = chosen.take(self._image)
        return defined(share(np.abs(np.bincount(self._bin, self._excess * counts)).sum(), counts.sum()))


class _ScoreMetrics:
    """Each is a mean over the samples, so the score table is read once and not for every resample."""

    def __init__(self, scores: Scores, distribution: Distribution) -> None:
        self._scores = scores
        self._labelled = distribution.table.image[distribution.objects]
        self._auc = _auc_shares(scores)

    def __call__(self, chosen: np.ndarray) -> Metrics:
        counts = chosen.take(self._scores.image)
        scored, labelled = np.count_nonzero(counts), np.count_nonzero(chosen.take(self._labelled))
        return {
            "top5_accuracy": defined(share(np.count_nonzero(self._scores.in_top5 & counts), labelled)),
            "roc_auc": defined(share((self._auc * counts).sum(), scored)),
            "log_loss": defined(share((self._scores.losses * counts).sum(), scored)),
        }


def _auc_shares(scores: Scores) -> np.ndarray:
    """A value for each sample, whose mean is the mean ROC AUC and varies as it does (DeLong et al., 1988)."""
    count, present = len(scores.label), np.unique(scores.label)
    if len(present) < 2:
        return np.full(count, np.nan)
    total = np.zeros(count)
    for label in present.tolist():
        column, is_own = np.ascontiguousarray(scores.values[:, label]), scores.label == label
        own, others = column[is_own], column[~is_own]
        outscores, is_outscored = _share_below(own, others), 1 - _share_below(others, own)
        auc = outscores.mean()
        total[is_own] += auc + (outscores - auc) * count / len(own)
        total[~is_own] += auc + (is_outscored - auc) * count / len(others)
    return total / len(present)


def _share_below(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """A tie counts half."""
    among = np.sort(among)
    return (np.searchsorted(among, values) + np.searchsorted(among, values, "right")) / (2 * len(among))
