"""Scores that say how often the model is right: Platt's scaling, or a temperature for a softmax."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit, log_softmax, logit, softmax

from unieval.analysis.metrics.confidence import CALIBRATION_BINS, bin_of
from unieval.analysis.remedies.trial import Applied, OutputFix, Trial, changed
from unieval.analysis.thresholds.tuning import FOLDS, Gain
from unieval.core.dataset import Dataset, Predictions
from unieval.core.outcomes import Outcome
from unieval.core.threshold import Threshold

_EDGE = 1e-12  # of a score, from 0 and 1
_MOST_SCORES, _MOST_CELLS = 20_000, 500_000  # two numbers are tuned on no more
_SLOPES = (0.05, 20)  # always rising, so that the order stays
_MOSTLY = 0.75
_LEAST_ERROR = 0.02  # the chart of calibration hardly shows less


@dataclass(frozen=True)
class Calibration(OutputFix):
    KIND = "calibration"
    TITLE = "calibrating the scores"
    NEEDS = "scores"

    slope: float
    intercept: float | None  # None for a softmax, whose temperature is 1 / slope
    claimed: float = 0  # the mean confidence before
    correct: float = 0  # and the share that is right,
    is_overall: bool = True  # of all predictions, or else of those with the scores that are most off

    @staticmethod
    def applies_to(dataset: Dataset) -> bool:
        return dataset.predictions.score is not None

    @classmethod
    def tuned(cls, trial: Trial) -> Self:
        return cls._on(trial, _rows(trial))

    @classmethod
    def _on(cls, trial: Trial, rows: np.ndarray) -> Self:
        table, predictions = trial.table, trial.dataset.predictions
        assert predictions.score is not None
        if not len(rows):
            return cls(1, 0)
        score, is_correct = predictions.score[table.prediction[rows]], table.outcome[rows] == Outcome.CORRECT
        means = _plainest_gap(score, is_correct)
        if (values := _softmax_scores(trial.dataset)) is not None:
            rows = rows[:: len(rows) * values.shape[1] // _MOST_CELLS + 1]
            return cls(
                _inverse_temperature(values[table.prediction[rows]], table.true_class[rows]), None, *means
            )
        step = len(rows) // _MOST_SCORES + 1
        slope, intercept = _platt(_logit(score[::step]), is_correct[::step])
        return cls(slope, intercept, *means)

    def measure(self, trial: Trial) -> tuple[str, Gain] | None:
        table, predictions, rows = trial.table, trial.dataset.predictions, _rows(trial)
        assert predictions.score is not None
        own, is_correct = table.prediction[rows], table.outcome[rows] == Outcome.CORRECT
        group = np.searchsorted(trial.present, trial.groups.of_image[table.image[rows]])
        before = _error_parts(predictions.score[own], is_correct, group, len(trial.present))
        if before.sum() < _LEAST_ERROR:
            return None
        fold, score = trial.fold_of_image[table.image[rows]], np.empty(len(rows))
        for held in range(FOLDS):
            tuned = self._on(trial, rows[fold != held])
            score[fold == held], _ = tuned._scores(predictions, own[fold == held])
        after = _error_parts(score, is_correct, group, len(trial.present))
        gain = Gain.of_parts(before - after)
        # What is left may all be the noise of a small sample, which new images would not bear out.
        return "ece", gain._replace(high=gain.high + float(after.sum()))

    def _scores(self, predictions: Predictions, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        assert predictions.score is not None
        values = None if predictions.class_scores is None else predictions.class_scores[rows]
        if self.intercept is not None or values is None:
            return self._mapped(predictions.score[rows]), None if values is None else self._mapped(values)
        values = softmax(self.slope * np.log(np.maximum(values, _EDGE)), axis=1)
        return values[np.arange(len(rows)), predictions.label[rows]].astype(float), values

    def _mapped(self, score: Any) -> Any:
        return expit(self.slope * _logit(score) + (self.intercept or 0))

    def apply(self, dataset: Dataset) -> Applied:
        score, class_scores = self._scores(dataset.predictions, np.arange(len(dataset.predictions)))
        return changed(dataset.predictions, score=score, class_scores=class_scores)

    def threshold(self, before: Threshold) -> Threshold:
        """It moves with the scores, and so keeps the same predictions."""
        if self.intercept is None:
            return before
        by_class = tuple((name, value and float(self._mapped(value))) for name, value in before.by_class)
        return Threshold(before.overall and float(self._mapped(before.overall)), by_class)

    def sentence(self, dataset: Dataset) -> str:
        claimed, correct = f"{self.claimed:.0%}", f"{self.correct:.0%}"
        if self.is_overall:
            return f"Calibrate the scores: they average {claimed}, but {correct} are right."
        return f"Calibrate the scores: those of about {claimed} are right {correct} of the time."

    def settings(self) -> dict[str, Any]:
        if self.intercept is None:
            return {"scores": "softmax(log(scores) / temperature)", "temperature": 1 / self.slope}
        formula = "sigmoid(slope * logit(score) + intercept)"
        return {"score": formula, "slope": self.slope, "intercept": self.intercept}

    def steps(self, dataset: Dataset) -> list[tuple[str, str]]:
        if self.intercept is None:
            return [("Divide the logits by a temperature of", f"{1 / self.slope:.3g}")]
        return [(f"A score of {at:g} becomes", f"{self._mapped(at):.2f}") for at in (0.5, 0.7, 0.9, 0.99)]


def _rows(trial: Trial) -> np.ndarray:
    """The predictions that reach the threshold: a detector's many hopeless ones would drown the rest."""
    return np.flatnonzero(trial.distribution.predictions)


def _plainest_gap(score: np.ndarray, is_correct: np.ndarray) -> tuple[float, float, bool]:
    """The mean score and the share that is right: overall, unless too high and too low scores cancel out."""
    bins = bin_of(score, CALIBRATION_BINS)
    gaps = np.bincount(bins, score - is_correct)
    is_overall = bool(abs(gaps.sum()) >= _MOSTLY * np.abs(gaps).sum())
    among = is_overall | (bins == np.argmax(gaps**2 / np.maximum(np.bincount(bins), 1)))
    return float(score[among].mean()), float(is_correct[among].mean()), is_overall


def _logit(score: Any) -> np.ndarray:
    return logit(np.clip(np.asarray(score, float), _EDGE, 1 - _EDGE))


def _softmax_scores(dataset: Dataset) -> np.ndarray | None:
    values = dataset.predictions.class_scores
    if values is None or not dataset.task.is_single_label:
        return None
    return values if np.allclose(values[:1000].sum(axis=1), 1, atol=0.02) else None


def _inverse_temperature(values: np.ndarray, label: np.ndarray) -> float:
    from scipy.optimize import minimize_scalar

    logits = np.log(np.maximum(values, _EDGE), dtype=float)

    def loss(slope: float) -> float:
        return -log_softmax(slope * logits, axis=1)[np.arange(len(label)), label].mean()

    return round(float(minimize_scalar(loss, bounds=_SLOPES, options={"xatol": 1e-3}).x), 3)


def _platt(logits: np.ndarray, is_correct: np.ndarray) -> tuple[float, float]:
    """Platt's targets stop short of 0 and 1, so a model that is always right has a finite fit."""
    from scipy.optimize import minimize

    right, wrong = is_correct.sum(), (~is_correct).sum()
    target = np.where(is_correct, (right + 1) / (right + 2), 1 / (wrong + 2))

    def loss(terms: np.ndarray) -> tuple[float, np.ndarray]:
        z = terms[0] * logits + terms[1]
        error = expit(z) - target
        return (np.logaddexp(0, z) - target * z).mean(), np.array([(error * logits).mean(), error.mean()])

    slope, intercept = minimize(loss, [1.0, 0.0], jac=True, bounds=[_SLOPES, (None, None)]).x
    return round(float(slope), 4), round(float(intercept), 4)


def _error_parts(score: np.ndarray, is_correct: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
    """Parts by group that add up to the calibration error, and that spread as the whole would."""
    excess, bins = score - is_correct, bin_of(score, CALIBRATION_BINS)
    gaps = excess * np.sign(np.bincount(bins, excess))[bins]
    error = gaps.sum() / max(len(gaps), 1)
    return error / groups + np.bincount(group, gaps - error, groups) / max(len(gaps), 1)
