"""Groups of images that look alike."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from unieval.analysis.distribution.columns import Column
from unieval.analysis.findings.phrases import LOOKS
from unieval.core.dataset import Dataset

MOST_CLUSTERS = 10
IMAGES_A_CLUSTER = 30
EXAMPLES = 6
_FITTED_ON = 5000
_UNUSUAL = 0.7  # standard deviations from the mean look
# A class names a cluster with this share of it, and this many times its usual share.
_COMMON, _OVER_USUAL = 0.15, 1.3


@dataclass(frozen=True, eq=False)
class Clusters:
    """From the largest down. They are numbered until `described`."""

    column: Column  # by image
    examples: tuple[np.ndarray, ...]  # each cluster's most typical images


def find_clusters(features: np.ndarray) -> Clusters:
    """K-means on a row for each image. A row with a NaN is in no cluster."""
    from sklearn.cluster import KMeans

    codes = np.full(len(features), -1, np.int8)
    known = np.flatnonzero(np.isfinite(features).all(axis=1))
    sample = features[np.random.default_rng(0).permutation(known)[:_FITTED_ON]]
    count = min(len(known) // IMAGES_A_CLUSTER, MOST_CLUSTERS, len({row.tobytes() for row in sample}))
    if count < 2:
        return Clusters(Column(codes, ()), ())
    distances = KMeans(count, n_init=2, random_state=0).fit(sample).transform(features[known])
    nearest = distances.argmin(axis=1)
    sizes = np.bincount(nearest)
    examples = []
    for code, cluster in enumerate(np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]):
        members = np.flatnonzero(nearest == cluster)
        codes[known[members]] = code
        examples.append(known[members[np.argsort(distances[members, cluster], kind="stable")[:EXAMPLES]]])
    return Clusters(Column(codes, tuple(range(len(examples)))), tuple(examples))


def described(clusters: Clusters, dataset: Dataset, statistics: Mapping[str, np.ndarray]) -> Clusters:
    """Each named by what is in it, such as "dark, often cat and frog"."""
    codes, names = clusters.column.values, list[str]()
    for code in range(len(clusters.examples)):
        inside = codes == code
        words = [*_looks(inside, statistics), *_contents(inside, dataset)]
        name = ", ".join(words) or "ordinary, of mixed content"
        twins = sum(each.partition(" #")[0] == name for each in names)
        names.append(f"{name} #{twins + 1}" if twins else name)
    return replace(clusters, column=Column(codes, tuple(names)))


def _looks(inside: np.ndarray, statistics: Mapping[str, np.ndarray]) -> list[str]:
    """The two that are most unusual, at most."""
    away = {}
    for name, values in statistics.items():
        is_known = ~np.isnan(values)
        if (inside & is_known).any() and (spread := values[is_known].std()):
            away[name] = (values[inside & is_known].mean() - values[is_known].mean()) / spread
    farthest = sorted(away, key=lambda name: -abs(away[name]))[:2]
    return [LOOKS[name][int(away[name] > 0)] for name in farthest if abs(away[name]) >= _UNUSUAL]


def _contents(inside: np.ndarray, dataset: Dataset) -> list[str]:
    objects = dataset.objects
    own, usual = (
        np.bincount(objects.label[rows], minlength=len(dataset.classes)) / max(int(rows.sum()), 1)
        for rows in (inside[objects.image], np.ones(len(objects), bool))
    )
    typical = [
        at for at in np.argsort(-own, kind="stable") if own[at] >= max(_COMMON, _OVER_USUAL * usual[at])
    ][:2]
    how = "mostly" if own[typical].sum() > 0.5 else "often"
    return [f"{how} {' and '.join(dataset.classes.names[at] for at in typical)}"] if typical else []
