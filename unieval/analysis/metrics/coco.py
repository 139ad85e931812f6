"""COCO's twelve numbers."""

import numpy as np

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import Tally
from unieval.analysis.metrics.coco_matches import MAX_PREDICTIONS, Curves, coco_matches
from unieval.analysis.metrics.precision import defined_mean
from unieval.analysis.metrics.protocol import MetricValues, ScoringProtocol
from unieval.core.task import Metric

_SIZES = {"small": "under 32×32 pixels", "medium": "32×32 to 96×96 pixels", "large": "over 96×96 pixels"}

COCO_METRICS = {
    "AP": Metric(
        "AP",
        "Average precision, over all thresholds and from loose to tight fits.",
        "the standard COCO score",
        precedence=9,
    ),
    "AP50": Metric(
        "AP50",
        "Average precision when half an overlap (IoU 0.5) is enough.",
        "AP when a loose fit will do",
        precedence=8,
    ),
    "AP75": Metric("AP75", "Average precision when the fit must be tight (IoU 0.75)."),
    **{f"AP_{size}": Metric(f"AP {size}", f"AP on objects of {span}.") for size, span in _SIZES.items()},
    **{
        f"AR{cap}": Metric(f"AR{cap}", f"Average recall, from the top {cap} of each class in each image.")
        for cap in (1, 10, MAX_PREDICTIONS)
    },
    **{
        f"AR_{size}": Metric(f"AR {size}", f"Average recall on objects of {span}.")
        for size, span in _SIZES.items()
    },
}


class Coco(ScoringProtocol):
    NAME, TITLE = "coco", "COCO"
    METRICS = COCO_METRICS
    HAS_AP = True

    def score(self, chosen: np.ndarray, tally: Tally) -> MetricValues:
        distribution = self.distribution
        if not has_ap(distribution):
            return MetricValues(dict.fromkeys(self.METRICS), {})
        matches, images = coco_matches(distribution.table.matches.overlaps), self.images(chosen)
        curves, cap = matches.curves(images, distribution.classes), distribution.dataset.task.cap
        values = {f"AR{most}": recall for most, recall in curves.recall.items()} | self.more(curves)
        for name, each in (("AP", curves.ap), ("AR", curves.recall[cap])):
            values |= {name: each, f"{name}50": each[0], f"{name}75": each[5]}
        for size in () if self.is_brief or distribution.dataset.normalised else _SIZES:
            if f"AP_{size}" in self.METRICS:
                sized = matches.curves(images, distribution.classes, size)
                values |= {f"AP_{size}": sized.ap, f"AR_{size}": sized.recall[cap]}
        overall = {name: defined_mean(values[name]) if name in values else None for name in self.METRICS}
        return MetricValues(overall, by_class(curves))

    def more(self, curves: Curves) -> dict[str, np.ndarray]:
        """For a variant's own metrics, the values to take the mean of."""
        return {}

    @staticmethod
    def class_columns(distribution: Distribution, tally: Tally) -> dict[str, np.ndarray]:
        curves = precision_curves(distribution)
        return (
            by_class(curves) if curves else dict.fromkeys(("AP", "AP50"), np.full(len(tally.objects), np.nan))
        )


def by_class(curves: Curves) -> dict[str, np.ndarray]:
    return {"AP": curves.ap.mean(axis=0), "AP50": curves.ap[0]}


def has_ap(distribution: Distribution) -> bool:
    """AP needs shapes, scores to rank them by, and whole images and classes."""
    dataset = distribution.dataset
    return dataset.task.has_ap and dataset.predictions.score is not None and distribution.whole_classes


def precision_curves(distribution: Distribution) -> Curves | None:
    """COCO's precision-recall curves, where AP is defined."""
    if not has_ap(distribution):
        return None
    return coco_matches(distribution.table.matches.overlaps).curves(distribution.images, distribution.classes)
