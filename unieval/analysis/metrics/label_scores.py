"""How well each label's score ranks the images that have it above those that do not."""

import numpy as np

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import share
from unieval.analysis.metrics.class_scores import curve_rates
from unieval.core.outcomes import Outcome
from unieval.matching.arrays import inverse, running_total, stable_order, starts_run
from unieval.matching.matches import Matches


class LabelScores:
    """Sorted once, so that any choice of images only takes counting. A label that is not listed scores 0."""

    def __init__(self, matches: Matches) -> None:
        dataset, overlaps = matches.dataset, matches.overlaps
        assert overlaps.score is not None
        self._objects, self._classes = dataset.objects, len(dataset.classes)
        ranks = stable_order(overlaps.label[: np.count_nonzero(overlaps.score)])
        label, score = overlaps.label[ranks], overlaps.score[ranks]
        self._image, self._is_hit = overlaps.image[ranks], matches.outcome[ranks] == Outcome.CORRECT

        # For each true label, where its class starts in that order, and where its own score starts and ends.
        own = matches.contenders[0]
        self._is_scored = own < len(ranks)
        is_new = starts_run(label) | starts_run(score)
        starts = np.append(np.flatnonzero(is_new), len(ranks))
        run = (np.cumsum(is_new) - 1)[inverse(ranks)[own[self._is_scored]]]
        self._first = np.searchsorted(label, self._objects.label)
        self._above = np.searchsorted(label, self._objects.label, "right")
        self._through = self._above.copy()
        self._above[self._is_scored], self._through[self._is_scored] = starts[run], starts[run + 1]

    @classmethod
    def of(cls, distribution: Distribution) -> "LabelScores | None":
        """None without scores, or when the conditions choose by more than image and class."""
        score = distribution.dataset.predictions.score
        is_defined = score is not None and len(score) and distribution.whole_classes
        return cls(distribution.table.matches) if is_defined else None

    def points(self, images: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Each true label's class, and that class's rates with the threshold at the label's own score."""
        objects, is_kept = self._objects, images[self._image]
        rows = np.flatnonzero(images[objects.image] & classes[objects.label])
        label, first, is_scored = objects.label[rows], self._first[rows], self._is_scored[rows]
        positives = np.bincount(label)[label]
        negatives = np.count_nonzero(images) - positives
        hits, alarms = running_total(is_kept & self._is_hit), running_total(is_kept & ~self._is_hit)
        true = np.where(is_scored, hits[self._through[rows]] - hits[first], positives)
        false = np.where(is_scored, alarms[self._through[rows]] - alarms[first], negatives)
        false_above = alarms[self._above[rows]] - alarms[first]
        return label, curve_rates(true, false, false_above, positives, negatives)

    def areas(self, images: np.ndarray, classes: np.ndarray) -> dict[str, np.ndarray]:
        """Each class's area under its ROC curve, and its average precision."""
        label, points = self.points(images, classes)
        count = np.bincount(label, minlength=self._classes)
        return {
            name: share(np.bincount(label, points[rate], self._classes), count)
            for name, rate in (("roc_auc", "outscored"), ("AP", "precision"))
        }

    def curves(self, images: np.ndarray, classes: np.ndarray) -> dict[int, dict[str, np.ndarray]]:
        """Each class that has true labels, at the score of each of them, falling."""
        label, points = self.points(images, classes)
        order = np.lexsort((points["recall"], label))
        present, starts = np.unique(label[order], return_index=True)
        return {
            own: {rate: values[rows] for rate, values in points.items()}
            for own, rows in zip(present.tolist(), np.split(order, starts)[1:], strict=True)
        }
