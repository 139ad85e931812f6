"""Labels that are there twice."""

import numpy as np
import pandas as pd

from unieval.analysis.label_issues.blame import SHARES
from unieval.analysis.label_issues.evidence import blamed, suspects_of
from unieval.analysis.label_issues.shapes import LOOSE, TIGHT, highest, ramp, shapes_at, trust_in
from unieval.matching.overlaps import Overlaps, similar_pairs

SAME_SHAPE = 0.8  # IoU from which two labels may be one label twice
_IDENTICAL = 0.999  # and from which they are, however crowded the images
# Of the pairs expected by chance, for the probability and SHARES.
_DEVIATIONS = np.array([0, 0, 1.645, -1.645])


def repeated_labels(overlaps: Overlaps) -> pd.DataFrame:
    """The later of two labels of one class on one spot, unless the model sees two things there."""
    objects = overlaps.dataset.objects
    rows = np.flatnonzero(~objects.ignored)
    shapes = shapes_at(objects, rows)
    later, earlier, iou = similar_pairs(shapes, shapes, LOOSE)
    is_copy = (later > earlier) & (shapes.label[later] == shapes.label[earlier])
    likeness = highest(rows[later[is_copy]], iou[is_copy], len(objects))
    neighbours = int(np.count_nonzero((likeness > 0) & (likeness < SAME_SHAPE)))
    likeness[likeness < SAME_SHAPE] = 0
    copies = np.flatnonzero(likeness)

    trust = trust_in(overlaps)
    on_copy = np.flatnonzero(
        (likeness > 0)[overlaps.object]
        & overlaps.same_class
        & (overlaps.iou >= TIGHT)
        & (overlaps.rank < len(trust))
    )
    seen = pd.Series(overlaps.object[on_copy])
    second = on_copy[seen.groupby(seen).cumcount() == 1]
    doubt = highest(overlaps.object[second], trust[overlaps.rank[second]], len(objects))
    # The closer the two are, the less a second prediction can tell them apart.
    score = likeness * (1 - doubt * (1 - ramp(likeness, SAME_SHAPE, 1)))
    suspects = suspects_of("repeated_label", image=objects.image[copies], object=copies, score=score[copies])
    shares = _beyond_chance(likeness[copies], neighbours)
    return blamed(suspects, shares.mul(score[copies] / likeness[copies], axis=0).assign(high=shares["high"]))


def _beyond_chance(likeness: np.ndarray, neighbours: int) -> pd.DataFrame:
    """How far close pairs of labels outnumber the pairs of two real things, as in a crowd.

    Those thin out towards an IoU of 1, so the `neighbours`, which overlap less, say how many to expect.
    """
    band, wider = 1 - SAME_SHAPE, 1 - LOOSE
    expected = (neighbours + 1) * band**2 / (wider**2 - band**2)
    spread = np.sqrt(expected * (1 + expected / (neighbours + 1)))
    natural = np.maximum(expected + spread * _DEVIATIONS, 0)
    copies = np.maximum(len(likeness) - natural, 0)
    chance = natural * 2 * (1 - likeness[:, None]) / band
    copies = np.maximum(copies, np.count_nonzero(likeness > _IDENTICAL))
    shares = np.divide(copies, copies + chance, out=np.ones_like(chance), where=chance > 0)
    return pd.DataFrame(shares, columns=["probability", *SHARES]).assign(floor=0.0)
