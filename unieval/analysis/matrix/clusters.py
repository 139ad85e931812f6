"""Groups for classes that come without any: those that the model mixes up go together.

This is agglomerative clustering of the sparse confusions, a level at a time and with a cap on a group's
members. A linkage would need a distance for every two classes, and gives trees too lopsided to browse.
"""

import math
from collections.abc import Sequence

import numpy as np

from unieval.analysis.matrix.counts import Counts

_TOP_LEVEL = 16  # clusters, at most
_FEWEST, _MOST = 6, 12  # the cap on a cluster's members lies between these


def cluster(counts: Counts, names: Sequence[str]) -> tuple[tuple[str, ...], ...]:
    """Each class's clusters, outermost first. One is named after its commonest class: "cat (+5)"."""
    objects = counts.totals(counts.true)
    weight = objects + counts.totals(counts.predicted)
    confused = counts.is_confusion
    true, predicted, count = counts.true[confused], counts.predicted[confused], counts.count[confused]
    commonest_first = np.argsort(-objects, kind="stable")

    paths: list[tuple[str, ...]] = [()] * len(names)
    item = np.arange(len(names))  # each class's cluster, at the level reached
    while item.max(initial=0) >= _TOP_LEVEL:
        item_weight = np.bincount(item, weight)
        links = _links(item[true], item[predicted], count, item_weight)
        item = _merge(links, len(item_weight))[item]
        _, first, sizes = np.unique(item[commonest_first], return_index=True, return_counts=True)
        titles = [
            f"{names[top]} (+{size - 1})" for top, size in zip(commonest_first[first], sizes, strict=True)
        ]
        paths = [
            path if path[:1] == (titles[at],) else (titles[at], *path)
            for at, path in zip(item.tolist(), paths, strict=True)
        ]
    return tuple(paths)


def _links(one: np.ndarray, other: np.ndarray, count: np.ndarray, weight: np.ndarray) -> list[list[int]]:
    """The pairs of items that are confused either way, strongest for their sizes first."""
    pair = np.minimum(one, other) * len(weight) + np.maximum(one, other)
    pairs, pair_of_entry = np.unique(pair, return_inverse=True)
    low, high = np.divmod(pairs, len(weight))
    strength = np.bincount(pair_of_entry, count) / np.sqrt(weight[low] * weight[high])
    return np.column_stack([low, high])[np.argsort(-strength, kind="stable")].tolist()


def _merge(links: list[list[int]], items: int) -> np.ndarray:
    """Each item's cluster, one level up."""
    cap = min(max(math.ceil(items / 8), _FEWEST), _MOST)
    members = [[item] for item in range(items)]  # the items of a cluster share one list
    for one, other in links:
        kept, joining = members[one], members[other]
        if kept is not joining and len(kept) + len(joining) <= cap:
            kept += joining
            for item in joining:
                members[item] = kept
    head = np.array([cluster[0] for cluster in members])
    # Items that found no cluster are bundled in order, so that each level is half the last at most.
    alone = np.flatnonzero([len(cluster) == 1 for cluster in members])
    head[alone] = alone[np.arange(len(alone)) // cap * cap]
    return np.unique(head, return_inverse=True)[1]
