"""The Open Images challenge's mean AP: all points at IoU 0.5, with groups and verified classes."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import Tally
from unieval.analysis.metrics.coco import has_ap
from unieval.analysis.metrics.own_rule import RankedHits
from unieval.analysis.metrics.precision import all_point_ap, defined_mean
from unieval.analysis.metrics.protocol import MetricValues, ScoringProtocol
from unieval.analysis.metrics.unjudged import is_unchecked
from unieval.core.dataset import Dataset
from unieval.core.task import Metric
from unieval.matching.best_only import claim_best
from unieval.matching.overlaps import Overlaps

IOU = 0.5


class OpenImages(ScoringProtocol):
    NAME, TITLE = "open_images", "Open Images"
    METRICS: ClassVar = {
        "OI_AP": Metric(
            "Open Images mAP",
            "The Open Images challenge's mean average precision at IoU 0.5, over all points.",
            "the challenge's score",
            precedence=9,
        )
    }
    CLASS_METRICS: ClassVar = {"AP": Metric("AP", "Average precision at IoU 0.5, by Open Images' rule.")}
    HAS_AP = HAS_ALL_POINTS = True
    HAS_CLASS_CAP = False
    CLAIM = staticmethod(claim_best)

    @staticmethod
    def reasons(dataset: Dataset) -> dict[str, np.ndarray]:
        return {"no area": dataset.predictions.area <= 0, "class not checked": is_unchecked(dataset)}

    @staticmethod
    def left_out(dataset: Dataset) -> np.ndarray:
        return np.logical_or.reduce(list(OpenImages.reasons(dataset).values()))

    @cached_property
    def _ranking(self) -> RankedHits:
        return self.ranked_hits(self.distribution.table.matches.overlaps)

    def score(self, chosen: np.ndarray, tally: Tally) -> MetricValues:
        if not has_ap(self.distribution):
            return MetricValues({"OI_AP": None}, {})
        ap = all_point_ap(*self._ranking(self.images(chosen), self.distribution.classes))
        return MetricValues({"OI_AP": defined_mean(ap)}, {"AP": ap})

    @staticmethod
    def class_columns(distribution: Distribution, tally: Tally) -> dict[str, np.ndarray]:
        if not has_ap(distribution):
            return {"AP": np.full(len(tally.objects), np.nan)}
        hits = RankedHits(distribution.table.matches.overlaps, IOU)(distribution.images, distribution.classes)
        return {"AP": all_point_ap(*hits)}

    @staticmethod
    def ranked_hits(overlaps: Overlaps) -> RankedHits:
        return RankedHits(overlaps, IOU)
