"""A classifier's score for every class: top-5, losses, and each class's curves against the rest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import share
from unieval.matching.arrays import run_lengths

_BLOCK = 4_000_000  # scores handled at a time


def curve_rates(
    true: np.ndarray, false: np.ndarray, false_above: np.ndarray, positives: ArrayLike, negatives: ArrayLike
) -> dict[str, np.ndarray]:
    """From the true and false samples that reach each threshold, and the false ones that exceed it."""
    return {
        "recall": share(true, positives),
        "precision": true / (true + false),
        "false_positive_rate": share(false, negatives),
        "outscored": 1 - share((false + false_above) / 2, negatives),  # a tie counts half
    }


@dataclass(frozen=True, eq=False)
class Scores:
    """Each scored sample's probability for every class, whatever the threshold."""

    values: np.ndarray
    label: np.ndarray
    image: np.ndarray
    classes: np.ndarray  # whether each class is measured; the others' samples are still its negatives

    @classmethod
    def of(cls, distribution: Distribution) -> "Scores | None":
        """None without a score for each class, or when the conditions choose by more than image and class."""
        dataset = distribution.dataset
        values, image = dataset.predictions.class_scores, dataset.predictions.image
        if values is None or not distribution.whole_classes:
            return None
        label = np.full(len(dataset.images), -1)
        label[dataset.objects.image] = dataset.objects.label
        label[~distribution.images] = -1
        kept = label[image] >= 0
        values = values if kept.all() else values[kept]
        return cls(values, label[image[kept]], image[kept], distribution.classes)

    @cached_property
    def is_measured(self) -> np.ndarray:
        return self.classes[self.label]

    @cached_property
    def of_true_class(self) -> np.ndarray:
        return self.values[np.arange(len(self.label)), self.label]

    @cached_property
    def in_top5(self) -> np.ndarray:
        """Among equal scores the later class is ahead, as in scikit-learn."""
        ahead = np.empty(len(self.label), int)
        classes = np.arange(self.values.shape[1])
        step = max(_BLOCK // len(classes), 1)
        for rows in (slice(start, start + step) for start in range(0, len(ahead), step)):
            block, own = self.values[rows], self.of_true_class[rows, None]
            ahead[rows] = (block > own).sum(1) + ((block == own) & (classes > self.label[rows, None])).sum(1)
        return ahead < 5

    @cached_property
    def losses(self) -> np.ndarray:
        least = np.finfo(self.values.dtype).eps
        return -np.log(np.clip(self.of_true_class, least, 1 - least).astype(float))

    @cached_property
    def curves(self) -> dict[int, dict[str, np.ndarray]]:
        """Each class that has samples against the rest, at the score of each of its samples, falling."""
        return {label: self._curve(label) for label in np.unique(self.label[self.is_measured]).tolist()}

    def _curve(self, label: int) -> dict[str, np.ndarray]:
        every, own = np.sort(self.values[:, label]), np.sort(self.of_true_class[self.label == label])
        negatives, cuts = len(every) - len(own), own[::-1]
        true = len(own) - np.searchsorted(own, cuts)
        false = negatives - (np.searchsorted(every, cuts) - np.searchsorted(own, cuts))
        false_above = negatives - (
            np.searchsorted(every, cuts, "right") - np.searchsorted(own, cuts, "right")
        )
        return curve_rates(true, false, false_above, len(own), negatives)

    @cached_property
    def areas(self) -> dict[str, np.ndarray]:
        """Each class against the rest: the area under its ROC curve, and its average precision."""
        roc_auc, ap = np.full((2, self.values.shape[1]), np.nan)
        for label, curve in self.curves.items():
            roc_auc[label], ap[label] = curve["outscored"].mean(), curve["precision"].mean()
        return {"roc_auc": roc_auc, "AP": ap}

    def auc_shares(self) -> np.ndarray:
        """A value a sample, whose mean is the mean ROC AUC and varies as it does (DeLong et al., 1988)."""
        count, present = len(self.label), np.unique(self.label[self.is_measured])
        if not len(present) or len(np.unique(self.label)) < 2:
            return np.full(count, np.nan)
        total = np.zeros(count)
        for label in present.tolist():
            column = np.ascontiguousarray(self.values[:, label])
            rising = np.argsort(column)
            is_own = (self.label == label)[rising]
            starts, ties = run_lengths(column[rising])
            own = np.add.reduceat(is_own, starts, dtype=int)
            others = ties - own
            # At each score, the share of the others below it, and of the class's own above. A tie is half.
            outscores = (others.cumsum() - others / 2) / others.sum()
            is_outscored = 1 - (own.cumsum() - own / 2) / own.sum()
            auc = (outscores * own).sum() / own.sum()
            as_own, as_other = (outscores - auc) / own.sum(), (is_outscored - auc) / others.sum()
            total[rising] += auc + count * np.where(is_own, as_own.repeat(ties), as_other.repeat(ties))
        return total / len(present)
