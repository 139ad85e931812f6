"""LVIS's thirteen numbers: COCO's rule, on the classes that were looked for in each image."""

from typing import ClassVar

import numpy as np
import pandas as pd

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import share
from unieval.analysis.distribution.variables import class_column
from unieval.analysis.metrics.coco import COCO_METRICS, Coco
from unieval.analysis.metrics.coco_matches import Curves
from unieval.analysis.metrics.scorer import class_table
from unieval.analysis.metrics.unjudged import is_listed, is_unchecked
from unieval.core.dataset import FREQUENCIES, Dataset
from unieval.core.task import Metric
from unieval.matching.arrays import rank_in_group
from unieval.matching.overlaps import ranking

IMAGE_CAP = 300
_SIZES = ("small", "medium", "large")


class Lvis(Coco):
    NAME, TITLE = "lvis", "LVIS"
    METRICS: ClassVar = {
        "AP": Metric(
            "AP",
            "Average precision by LVIS's rule, over all thresholds and from loose to tight fits.",
            "the standard LVIS score",
            precedence=COCO_METRICS["AP"].precedence,
        ),
        **{name: COCO_METRICS[name] for name in ("AP50", "AP75", *(f"AP_{size}" for size in _SIZES))},
        **{
            f"AP_{name}": Metric(f"AP {name}", f"AP on the classes that are in {span} training images.")
            for name, span in FREQUENCIES.items()
        },
        "AR": Metric("AR", "Average recall, from loose to tight fits."),
        **{f"AR_{size}": COCO_METRICS[f"AR_{size}"] for size in _SIZES},
    }
    HAS_CLASS_CAP = False

    @staticmethod
    def reasons(dataset: Dataset) -> dict[str, np.ndarray]:
        return _left_out(dataset) | {"class partly labelled": Lvis.excused(dataset)}

    @staticmethod
    def left_out(dataset: Dataset) -> np.ndarray:
        return np.logical_or.reduce(list(_left_out(dataset).values()))

    @staticmethod
    def excused(dataset: Dataset) -> np.ndarray:
        return is_listed(dataset, dataset.images.partly_labelled)

    def more(self, curves: Curves) -> dict[str, np.ndarray]:
        frequency = class_column(self.distribution.dataset.classes, "frequency").values
        return {f"AP_{name}": curves.ap[:, frequency == code] for code, name in enumerate(FREQUENCIES)}


def _left_out(dataset: Dataset) -> dict[str, np.ndarray]:
    """The cap is filled first, so a prediction that goes unjudged still takes a place under it."""
    predictions, cap = dataset.predictions, dataset.max_predictions or IMAGE_CAP
    is_over = np.zeros(len(predictions), bool)
    if predictions.score is not None and np.bincount(predictions.image, minlength=1).max() > cap:
        order = ranking(predictions)
        is_over[order] = rank_in_group(predictions.image[order]) >= cap
    return {
        "over the cap": is_over,
        "no area": predictions.area <= 0,
        "class not checked": is_unchecked(dataset),
    }


def by_frequency(distribution: Distribution) -> pd.DataFrame:
    """For rare, common and frequent classes: how many have objects, their counts, recall and mean AP."""
    classes, rows = class_table(distribution), {}
    frequency = class_column(distribution.dataset.classes, "frequency").values
    for code, name in enumerate(FREQUENCIES):
        own = classes[frequency == code]
        objects, found = own["objects"].sum(), (own["objects"] * own["recall"]).sum(min_count=1)
        rows[name] = {
            "classes": int(np.count_nonzero(own["objects"])),
            "objects": int(objects),
            "predictions": int(own["predictions"].sum()),
            "recall": float(share(found, objects)),
            "AP": own["AP"].mean(),
        }
    return pd.DataFrame.from_dict(rows, orient="index")
