"""Why a subset does worse: each condition's share of the gap, and its errors by type."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import Tally, defined, outcome_counts, tallied
from unieval.analysis.subsets.settings import MOST_CONDITIONS
from unieval.core.conditions import OBJECTS, PREDICTIONS, Condition, Conditions

_CLASSES = ("class", "true_class", "predicted_class")


@dataclass(frozen=True, eq=False)
class Explanation:
    metric: str  # F1, or the one of precision and recall that the subset has
    value: float | None
    baseline: Conditions  # its class, or nothing for the whole
    baseline_value: float | None
    shares: dict[Condition, float]  # these add up to the gap
    # For OBJECTS and for PREDICTIONS, where the subset has a rate: its outcomes, and its baseline's.
    outcomes: dict[Condition, tuple[dict[str, int], dict[str, int]]]

    def excess(self, side: Condition) -> float:
        """One side's errors beyond those that the baseline's rate would give."""
        own, usual = self.outcomes[side]
        rate = usual.get("correct", 0) / max(sum(usual.values()), 1)
        return sum(own.values()) * rate - own.get("correct", 0)


def explain(distribution: Distribution, conditions: Conditions) -> Explanation:
    baseline = tuple(each for each in conditions if each.variable in _CLASSES)
    others = tuple(dict.fromkeys(each for each in conditions if each not in baseline))
    if not others:
        baseline, others = (), baseline
    context = distribution.reaching(conditions).where(baseline)
    subset = context.where(others)
    metric = (
        "f1" if subset.has_recall and subset.has_precision else "recall" if subset.has_recall else "precision"
    )

    def score(some: Conditions) -> float:
        part = context.where(some)
        objects, found, predictions, correct = (
            np.asarray(part.table.count(rows)) for _, rows in tallied(part)
        )
        tally = Tally(objects, found, predictions, correct, subset.has_precision, subset.has_recall)
        return float(getattr(tally, metric))

    sizes = range(len(others) + 1) if len(others) <= MOST_CONDITIONS else (0, len(others))
    scores = {frozenset(some): score(some) for size in sizes for some in combinations(others, size)}
    can_share = len(others) <= MOST_CONDITIONS and not np.isnan(list(scores.values())).any()
    return Explanation(
        metric,
        defined(scores[frozenset(others)]),
        baseline,
        defined(scores[frozenset()]),
        {each: _shapley(each, scores, len(others)) for each in others if can_share},
        {side: (_outcomes(subset, side), _outcomes(context, side)) for side in counted_sides(subset)},
    )


def _shapley(condition: Condition, scores: dict[frozenset[Condition], float], count: int) -> float:
    """What a condition changes, averaged over every order in which the conditions could be added."""
    return sum(
        (scores[before | {condition}] - score) / (count * math.comb(count - 1, len(before)))
        for before, score in scores.items()
        if condition not in before
    )


def counted_sides(subset: Distribution) -> Conditions:
    """What a subset's row counts: its objects, its predictions, or both."""
    return (OBJECTS,) * subset.has_recall + (PREDICTIONS,) * subset.has_precision


def _outcomes(distribution: Distribution, side: Condition) -> dict[str, int]:
    return {name: count for name, count in outcome_counts(distribution.where([side])).items() if count}
