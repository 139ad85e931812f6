"""Pascal VOC's mean AP at IoU 0.5, from the same overlaps as everything else."""

from functools import cached_property

import numpy as np

from unieval.analysis.distribution.rates import Tally
from unieval.analysis.metrics.coco import has_ap
from unieval.analysis.metrics.own_rule import RankedHits
from unieval.analysis.metrics.precision import all_point_ap, defined_mean
from unieval.analysis.metrics.protocol import MetricValues, ScoringProtocol
from unieval.core.dataset import Dataset
from unieval.core.task import Metric

VOC_METRICS = {
    "VOC_AP": Metric(
        "VOC mAP",
        "Pascal VOC's mean average precision at IoU 0.5, over all points.",
        "the Pascal VOC score",
        precedence=7,
    ),
    "VOC07_AP": Metric("VOC07 mAP", "Pascal VOC 2007's mean average precision, over eleven points."),
}


class Voc(ScoringProtocol):
    TITLE = "Pascal VOC"
    METRICS = VOC_METRICS
    HAS_AP = True
    LEAST_IOU = 0.5
    RECALL_POINTS = np.arange(11) / 10

    @staticmethod
    def applies_to(dataset: Dataset) -> bool:
        return dataset.voc

    def score(self, chosen: np.ndarray, tally: Tally) -> MetricValues:
        if not has_ap(self.distribution):
            return MetricValues(dict.fromkeys(VOC_METRICS), {})
        hits = self._hits(self.images(chosen), self.distribution.classes)
        curve, true, false, objects = hits
        # The best precision at or beyond each of the eleven points.
        best = np.zeros((len(objects), len(self.RECALL_POINTS)))
        reached = np.searchsorted(self.RECALL_POINTS, true / objects[curve], side="right") - 1
        np.maximum.at(best, (curve, reached), true / (true + false))
        eleven = np.where(objects > 0, np.maximum.accumulate(best[:, ::-1], axis=1).mean(axis=1), np.nan)
        return MetricValues(
            {"VOC_AP": defined_mean(all_point_ap(*hits)), "VOC07_AP": defined_mean(eleven)}, {}
        )

    @cached_property
    def _hits(self) -> RankedHits:
        return RankedHits(self.distribution.table.matches.overlaps, self.LEAST_IOU)
