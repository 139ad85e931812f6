"""Pascal VOC's and Open Images' rule: a prediction tries only its best object, and fails if that is taken."""

import numpy as np

from unieval.matching.arrays import first_highest, first_of_each
from unieval.matching.overlaps import Overlaps


def claim_best(overlaps: Overlaps, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """The overlaps that are hits, and those whose prediction is ignored.

    Ordinary objects match first. A prediction that is left over then tries the group that holds most of it.
    The first in a group is its one hit, and the rest are ignored.
    """
    objects = overlaps.dataset.objects
    edges = np.flatnonzero(overlaps.can_match & (overlaps.iou >= threshold))
    in_group = objects.groups[overlaps.object[edges]]

    best, is_first = _best(overlaps, edges[~in_group])
    is_ignored = objects.ignored[overlaps.object[best]]
    hits, ignores = best[is_first & ~is_ignored], best[is_ignored]

    edges = edges[in_group]
    is_left = ~np.isin(overlaps.rank[edges], overlaps.rank[best[is_first | is_ignored]])
    best, is_first = _best(overlaps, edges[is_left])
    is_hit = is_first & ~objects.ignored[overlaps.object[best]]
    return np.append(hits, best[is_hit]), np.append(ignores, best[~is_hit])


def _best(overlaps: Overlaps, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each prediction's highest of `edges`, and whether no more confident one has the same object."""
    best = edges[first_highest(overlaps.iou[edges], overlaps.rank[edges])]
    rank, found = overlaps.rank[best], overlaps.object[best]
    return best, first_of_each(found, rank, len(overlaps.dataset.objects), len(overlaps.order))[found] == rank
