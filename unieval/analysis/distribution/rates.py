"""Precision, recall and F1 from counts, and how sure a share is."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from unieval.analysis.distribution.joint import Distribution
from unieval.core.outcomes import OUTCOMES, Outcome

Z_95 = 1.959963984540054


def share(part: ArrayLike, whole: ArrayLike) -> np.ndarray:
    """part / whole, and NaN of nothing."""
    return np.asarray(part) / np.where(np.asarray(whole) > 0, whole, np.nan)


def f1_score(precision: ArrayLike, recall: ArrayLike) -> np.ndarray:
    """The harmonic mean. It is 0 when either is 0, even if the other has nothing to count."""
    precision, recall = np.asarray(precision), np.asarray(recall)
    return np.where((precision == 0) | (recall == 0), 0.0, share(2 * precision * recall, precision + recall))


def wilson_interval(part: ArrayLike, whole: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval of a share of independent items."""
    rate, spread = share(part, whole), share(Z_95**2, whole)
    centre, half = rate + spread / 2, np.sqrt(rate * (1 - rate) * spread + spread**2 / 4)
    return np.clip((centre - half) / (1 + spread), 0, 1), np.clip((centre + half) / (1 + spread), 0, 1)


def defined(value: ArrayLike) -> float | None:
    number = float(np.asarray(value))
    return None if np.isnan(number) else number


@dataclass(frozen=True, eq=False)
class Tally:
    """Counts for each class, or any other grouping. A rate that the conditions would flatter is NaN."""

    objects: np.ndarray
    found: np.ndarray  # objects with a correct prediction
    predictions: np.ndarray
    correct: np.ndarray  # predictions that are correct
    has_precision: bool = True
    has_recall: bool = True

    @property
    def precision(self) -> np.ndarray:
        return share(self.correct, self.predictions * self.has_precision)

    @property
    def recall(self) -> np.ndarray:
        return share(self.found, self.objects * self.has_recall)

    @property
    def f1(self) -> np.ndarray:
        return np.where(self.has_precision and self.has_recall, f1_score(self.precision, self.recall), np.nan)

    def summed(self, add_up: Callable[[np.ndarray], np.ndarray]) -> "Tally":
        """The same counts in a coarser grouping."""
        counts = add_up(self.objects), add_up(self.found), add_up(self.predictions), add_up(self.correct)
        return Tally(*counts, self.has_precision, self.has_recall)

    def total(self) -> "Tally":
        return self.summed(np.sum)


def tallied(distribution: Distribution) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each count of a `Tally`: every row's class, and whether the row is counted."""
    table = distribution.table
    is_correct = table.outcome == Outcome.CORRECT
    sides = (table.true_class, distribution.objects), (table.predicted_class, distribution.predictions)
    return [(labels, rows) for labels, side in sides for rows in (side, side & is_correct)]


def class_tally(distribution: Distribution) -> Tally:
    objects, found, predictions, correct = (
        distribution.table.count_by(labels.compress(rows), rows, len(distribution.dataset.classes))
        for labels, rows in tallied(distribution)
    )
    return Tally(objects, found, predictions, correct, distribution.has_precision, distribution.has_recall)


def outcome_counts(distribution: Distribution) -> dict[str, int]:
    table, selected = distribution.table, distribution.selected
    counts = table.count_by(table.outcome.compress(selected), selected, len(OUTCOMES))
    possible = distribution.dataset.task.outcomes
    return {name: int(counts[OUTCOMES.index(name)]) for name in possible}
