"""Metrics on resamples of the groups of images.

Each resample counts every group twice or not at all, for all models alike (the double-or-nothing bootstrap;
Owen and Eckles, 2012). An interval is an estimate ± Student's t times its spread over the resamples, which
takes far fewer of them than percentiles would.
"""

from collections.abc import Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import share
from unieval.analysis.metrics.protocol import Lots, MetricValues
from unieval.analysis.metrics.scorer import Scorer, measures
from unieval.core.cores import core_count
from unieval.core.progress import Progress, silent

ALPHA = 0.05
FEWEST_UNITS = 6  # fewer can all favour one model by chance, and say too little of the spread
FEWEST_RESAMPLES, MOST_RESAMPLES = 40, 100
LOTS = 4096
_WORK = 20_000_000  # predictions that all resamples together may recount, between those bounds
_CLASS_WORK = 400  # a class's precision curves take as long as this many predictions
_WORTH_THREADS = 100_000  # with less work, threads mostly wait for each other

# Each model's last resamples, since one baseline is often compared with many others in turn.
_latest: WeakKeyDictionary[Distribution, dict[Hashable, tuple[MetricValues, ...]]] = WeakKeyDictionary()


def resamples_for(models: Sequence[Distribution], effort: float = 1) -> int:
    """As many as `effort` times the usual work pays for."""
    return int(np.clip(effort * _WORK // max(_work(models), 1), FEWEST_RESAMPLES, MOST_RESAMPLES))


def _work(models: Sequence[Distribution]) -> int:
    return max(len(each.dataset.predictions) + _CLASS_WORK * len(each.dataset.classes) for each in models)


def resampled(
    models: Sequence[Distribution],
    group_of_image: Sequence[np.ndarray],
    progress: Progress = silent,
    *,
    resamples: int | None = None,
    is_brief: bool = False,
    only_counts: bool = False,
) -> list[tuple[MetricValues, ...]]:
    """For each model: its metrics on the data as it is, and then on each resample.

    The same groups give the same resamples in every call. `is_brief` is as for `Scorer`, and so is
    `only_counts`, for the resamples alone.
    """
    groups = max(int(each.max(initial=0)) for each in group_of_image) + 1
    resamples = resamples or resamples_for(models)

    how = groups, resamples, is_brief, only_counts
    keys = [(*how, each.tobytes()) for each in group_of_image]
    found = [_latest.get(model, {}).get(key) for model, key in zip(models, keys, strict=True)]
    if new := [at for at, values in enumerate(found) if values is None]:
        measured = _resampled([models[at] for at in new], [group_of_image[at] for at in new], progress, *how)
        for at, values in zip(new, measured, strict=True):
            found[at], _latest[models[at]] = values, {keys[at]: values}
    return list(filter(None, found))


def _resampled(
    models: Sequence[Distribution],
    group_of_image: Sequence[np.ndarray],
    progress: Progress,
    groups: int,
    resamples: int,
    is_brief: bool,
    only_counts: bool,
) -> list[tuple[MetricValues, ...]]:
    is_large = _work(models) > _WORTH_THREADS and not only_counts
    with ThreadPoolExecutor(core_count() if is_large else 1) as pool:
        lot_of_group = np.random.default_rng(0).permutation(groups) % LOTS
        lots = [Lots(lot_of_group[at], LOTS) for at in group_of_image]
        scorers = list(pool.map(partial(Scorer, is_brief=is_brief, only_counts=only_counts), models, lots))

        def measure(resample: int) -> list[MetricValues]:
            chosen = np.random.default_rng(resample).random(LOTS) < 0.5
            return [scorer(chosen) for scorer in scorers]

        measured = [list(pool.map(partial(measures, is_brief=is_brief), models))]
        for each in pool.map(measure, range(1, resamples + 1)):
            measured.append(each)
            progress("Resampling the images", len(measured) / (resamples + 1))
    return list(zip(*measured, strict=True))


def spread_of(values: np.ndarray, units: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
    """Each column's standard deviation over the resamples that define it, and its degrees of freedom."""
    usable = np.count_nonzero(~np.isnan(values), axis=0)
    deviations = values - share(np.nansum(values, axis=0), usable)
    spread = np.sqrt(share(np.nansum(deviations**2, axis=0), usable - 1))
    return spread, np.maximum(np.minimum(usable, units) - 1, 1)
