"""The subsets where one model does worst, as a table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import f1_score, share
from unieval.analysis.groups import groups_of
from unieval.analysis.subsets.items import lengths
from unieval.analysis.subsets.rules import baselines, sizes
from unieval.analysis.subsets.search import CLASS, FoundRules, attributes_of, search
from unieval.analysis.subsets.settings import SubsetSettings
from unieval.analysis.subsets.significance import success_intervals
from unieval.analysis.subsets.trials import Trials
from unieval.core.outcomes import Outcome

MEAN = "mean_"  # in front of an attribute's name, for the column of its means
_CELLS_AT_ONCE = 2**22
_ENOUGH_FOR_A_MEAN = 2500  # with twice as many members or more, means come from an even sample


def weak_rules(distribution: Distribution, attributes: Sequence[str], settings: SubsetSettings) -> FoundRules:
    trials = _trials(distribution)
    cut = attributes_of(distribution, attributes, trials.rows, settings)
    return search(trials, cut, settings, classes=CLASS in attributes)


def subset_table(distribution: Distribution, found: FoundRules) -> pd.DataFrame:
    """A row for each rule, in rank order. A count or a rate that a rule cannot speak of is missing."""
    terms, counts = found.rules.terms, found.rules.counts
    sides = found.space.speaks_of(terms)
    baseline = baselines(terms)
    baseline_counts = found.mined.counted.counts_of(baseline)
    names = np.array([*distribution.dataset.classes.names, None], object)

    own = _rates(share(counts[..., 0], sizes(counts)), sides)
    usual = _rates(share(baseline_counts[..., 0], sizes(baseline_counts)), sides)
    low, high = (_rates(bound, sides) for bound in success_intervals(found.space, terms))
    gaps = {name: own[name] - usual[name] for name in own}
    size = [pd.Series(sizes(counts)[:, side], dtype="Int64").where(sides[:, side]) for side in range(2)]
    columns = {
        "objects": size[0],
        "predictions": size[1],
        **{name: own[name] for name in ("precision", "recall", "f1")},
        "gap": np.select([sides.all(1), sides[:, 0]], [gaps["f1"], gaps["recall"]], gaps["precision"]),
        "excess_errors": found.excess,
        "baseline": pd.Series(names[baseline[:, 0]], dtype=object),
    }
    details = {
        **{f"{name}_{end}": bound[name] for name in own for end, bound in (("low", low), ("high", high))},
        **{f"baseline_{name}": rate for name, rate in usual.items()},
        **_means(found),
    }
    return found.frame(distribution, distribution.dataset.classes.names, sides, columns | details)


def _trials(distribution: Distribution) -> Trials:
    table = distribution.table
    objects = np.flatnonzero(distribution.objects & distribution.has_recall)
    predictions = np.flatnonzero(distribution.predictions & distribution.has_precision)
    rows = np.concatenate([objects, predictions])
    return Trials(
        (objects if distribution.has_recall else None, predictions if distribution.has_precision else None),
        table.outcome[rows] != Outcome.CORRECT,
        groups_of(table.matches).of_image[table.image[rows]],
        np.concatenate([table.true_class[objects], table.predicted_class[predictions]]),
        len(table.dataset.classes),
        mirrored=table.dataset.task.has_mirrored_errors or table.weight is not None,
        weight=None if table.weight is None else table.weight[rows],
    )


def _rates(by_side: np.ndarray, sides: np.ndarray) -> dict[str, np.ndarray]:
    recall, precision = np.where(sides, by_side, np.nan).T
    f1 = np.where(sides.all(1), f1_score(precision, recall), np.nan)
    return {"precision": precision, "recall": recall, "f1": f1}


def _means(found: FoundRules) -> dict[str, np.ndarray]:
    """Each number's mean over a rule's objects; over its predictions where only they have one."""
    numbers = {each.variable: each for each in found.space.attributes if not each.variable.discrete}
    means = np.full((len(found.rules), len(numbers)), np.nan)
    has_objects = sizes(found.rules.counts)[:, 0] > 0
    of_objects, of_predictions = (
        {at: column.values for at, each in enumerate(numbers.values()) if (column := each.values[side])}
        for side in range(2)
    )
    shared = {at: of_predictions.pop(at) for at in of_objects if at in of_predictions}
    for side, columns, rows in (
        (0, of_objects, np.flatnonzero(has_objects)),
        (1, shared, np.flatnonzero(~has_objects)),
        (1, of_predictions, np.arange(len(means))),
    ):
        step = _CELLS_AT_ONCE // max(lengths(found.space.trials.rows)[side], 1) + 1
        for start in range(0, len(columns) if len(rows) else 0, step):
            some = list(columns)[start : start + step]
            values = np.column_stack([columns[at] for at in some])
            means[rows[:, None], some] = _means_over(found, rows, side, values)
    return {MEAN + variable.name: column for variable, column in zip(numbers, means.T, strict=True)}


def _means_over(found: FoundRules, rows: np.ndarray, side: int, values: np.ndarray) -> np.ndarray:
    """Of all the columns of `values` at once: one by one, hundreds of them would take ten seconds."""
    trials, is_missing = found.space.trials, np.isnan(values)
    weights = np.split(trials.weights, lengths(trials.rows)[:1])[side]
    patchy = np.flatnonzero(is_missing.any(0))
    values, is_known = np.where(is_missing, 0.0, values), ~is_missing[:, patchy]
    sums, totals = np.zeros((2, len(rows), values.shape[1]))
    for at, (terms, size) in enumerate(
        zip(found.rules.terms[rows], sizes(found.rules.counts)[rows, side].tolist(), strict=True)
    ):
        stride = size // _ENOUGH_FOR_A_MEAN if trials.weight is None else 1
        members = found.space.trials_of(terms, side, stride or 1)
        weight = weights[members]
        sums[at], totals[at] = weight @ values.take(members, 0), weight.sum()
        totals[at, patchy] = weight @ is_known[members]
    return share(sums, totals)
