"""COCO's ten numbers for keypoints."""

from unieval.analysis.metrics.coco import COCO_METRICS, Coco
from unieval.core.task import Metric

_METRICS = {
    "AP": COCO_METRICS["AP"],
    "AP50": Metric(
        "AP50", "Average precision when an OKS of 0.5 is enough.", COCO_METRICS["AP50"].gloss, precedence=8
    ),
    "AP75": Metric("AP75", "Average precision when the fit must be tight (OKS 0.75)."),
    **{name: COCO_METRICS[name] for name in ("AP_medium", "AP_large")},
    "AR": Metric("AR", "Average recall, from loose to tight fits."),
    "AR50": Metric("AR50", "Average recall when an OKS of 0.5 is enough."),
    "AR75": Metric("AR75", "Average recall when the fit must be tight (OKS 0.75)."),
    **{name: COCO_METRICS[name] for name in ("AR_medium", "AR_large")},
}


class CocoKeypoints(Coco):
    TITLE = "COCO keypoints"
    METRICS = _METRICS
