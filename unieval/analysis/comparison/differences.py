"""Differences between two models' metrics, with paired bootstrap intervals over groups of images."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from unieval.analysis.comparison.truth import united
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import tallied
from unieval.analysis.groups import shared_groups
from unieval.analysis.metrics import METRICS
from unieval.analysis.metrics.resampling import ALPHA, FEWEST_UNITS, resampled, spread_of
from unieval.core.progress import Progress, silent


@dataclass(frozen=True, eq=False)
class Differences:
    """Tables with the columns a, b, difference (b − a), low, high and p_value."""

    overall: pd.DataFrame  # by metric
    by_class: dict[str, pd.DataFrame]  # for each metric, by class; `clear` allows for their number


def differences(a: Distribution, b: Distribution, progress: Progress = silent) -> Differences:
    group_places = shared_groups(a.table.matches, b.table.matches)
    groups = max(int(each.max(initial=0)) for each in group_places) + 1
    classes, *class_places = united(a.dataset.classes.names, b.dataset.classes.names)
    sides = resampled((a, b), group_places, progress)
    labelled, changed = _evidence((a, b), group_places, class_places, (groups, len(classes)))
    names = pd.Index(list(sides[0][0].overall | sides[1][0].overall), name="metric")
    values = np.array(
        [[[each.overall.get(name) for name in names] for each in side] for side in sides], float
    )
    units = np.array([changed.groups if METRICS[name].is_counted else labelled.groups for name in names])
    table = paired_table(values, units, names, np.array([METRICS[name].span for name in names]))

    by_class = {}
    for name in (name for name in sides[0][0].by_class if name in sides[1][0].by_class):
        values = np.full((2, len(sides[0]), len(classes)), np.nan)
        for at, (side, places) in enumerate(zip(sides, class_places, strict=True)):
            values[at][:, places] = [each.by_class[name] for each in side]
        units = (changed if METRICS[name].is_counted else labelled).by_class
        frame = paired_table(values, units, classes.rename("class"), METRICS[name].span)
        frame.loc[np.maximum(units, labelled.by_class) < FEWEST_UNITS, ["low", "high"]] = np.nan
        frame["clear"] = discoveries(frame["p_value"].to_numpy())
        by_class[name] = frame
    return Differences(table, by_class)


def discoveries(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's rule; NaN is no test. Importing scipy.stats for it would take 0.3 s."""
    ordered = np.sort(p_values[~np.isnan(p_values)])
    passing = ordered[ordered * len(ordered) < ALPHA * np.arange(1, len(ordered) + 1)]
    return p_values <= passing.max(initial=-1)


@dataclass(frozen=True, eq=False)
class _Evidence:
    """How many groups of images a difference rests on."""

    groups: int
    by_class: np.ndarray


def _evidence(
    models: tuple[Distribution, Distribution],
    group_places: tuple[np.ndarray, np.ndarray],
    class_places: list[np.ndarray],
    shape: tuple[int, int],
) -> tuple[_Evidence, _Evidence]:
    """The groups that hold objects, and those in which the two models' counts are not the same."""
    from scipy.sparse import csr_array

    counted = [tallied(each) for each in models]

    def by_group_and_class(side: int, count: int) -> csr_array:
        labels, rows = counted[side][count]
        image, label = models[side].table.image[rows], labels[rows]
        return csr_array((np.ones(len(image)), (group_places[side][image], class_places[side][label])), shape)

    def evidence(cells: csr_array) -> _Evidence:
        is_filled = cells != 0
        return _Evidence(int(np.count_nonzero(is_filled.sum(axis=1))), is_filled.sum(axis=0))

    unequal = sum(abs(by_group_and_class(0, count) - by_group_and_class(1, count)) for count in range(4))
    return evidence(by_group_and_class(0, 0)), evidence(unequal)


def paired_table(
    values: np.ndarray, units: np.ndarray, index: pd.Index, reach: np.ndarray | float
) -> pd.DataFrame:
    """`values` is by model, resample and row. `units` is how many groups each row's difference rests on,
    and `reach` how large it can be at most.
    """
    from scipy.special import stdtr, stdtrit

    a, b = values[:, 0]
    difference, (spread, freedom) = b - a, spread_of(values[1, 1:] - values[0, 1:], units)
    margin = stdtrit(freedom, 1 - ALPHA / 2) * spread
    p_value = 2 * stdtr(freedom, -np.abs(difference) / np.maximum(spread, 1e-300))
    # However well a few groups agree, they would do so this often by chance. So they get no interval.
    by_chance = 0.5 ** np.maximum(units - 1, 0)
    margin[(p_value < ALPHA) & (by_chance >= ALPHA)] = np.nan
    margin[margin >= reach] = np.nan  # so wide an interval says nothing
    columns = {
        "a": a,
        "b": b,
        "difference": difference,
        "low": np.maximum(difference - margin, -reach),
        "high": np.minimum(difference + margin, reach),
    }
    return pd.DataFrame(columns | {"p_value": np.maximum(p_value, by_chance)}, index)
