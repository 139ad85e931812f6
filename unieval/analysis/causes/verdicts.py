"""Says of each mined rule whether it is a cause, or which one explains it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from unieval.analysis.causes.factors import Factor, attribute_factor, can_be_cause, rule_factors
from unieval.analysis.causes.odds import Odds
from unieval.analysis.causes.selection import choose
from unieval.analysis.subsets.rules import Rules, Space, baselines, excess, failure_rates
from unieval.analysis.subsets.search import FoundRules
from unieval.analysis.subsets.significance import FALSE_DISCOVERY_RATE
from unieval.analysis.subsets.trials import ANY
from unieval.core.conditions import Condition
from unieval.core.dataset import Dataset

ITS_CLASSES = "its classes"
STANDING_HELP = (
    "A cause still predicts errors once the class and the stronger causes are allowed for. A rule that is "
    "explained does not. One with no clear cause is neither: it is too slight, or it describes wrong "
    "predictions rather than what misled the model."
)
_EXPLAINED = 0.5  # the share of a rule's excess errors that the classes and causes must account for
_CHANGE_RISK = 0.005  # lenient, because a changed subset has passed its own search already

Split = tuple[Factor, int]  # over the trials of both sides


def with_rules_of(
    found: FoundRules, causes: Sequence[Split], q: Sequence[float]
) -> tuple[FoundRules, list[int]]:
    """The rules with one for each cause, and which that is. A cause may cut a number where no range ends."""
    space, terms = found.space, np.full((len(causes), found.rules.terms.shape[1]), ANY, np.int32)
    known, more = list(space.conditions), []
    for row, (factor, split) in zip(terms, causes, strict=True):
        for attribute, condition in zip(factor.attributes, factor.conditions[split], strict=True):
            if condition not in known:
                known.append(condition)
                more.append(replace(attribute, conditions=[condition]))
        row[: 1 + len(factor.attributes)] = factor.label, *map(known.index, factor.conditions[split])
    if more:
        space = Space(space.trials, [*space.attributes, *more], classes=space.has_classes)
    new = terms[[not (found.rules.terms == row).all(1).any() for row in terms]]
    counts, usual = space.block_counts(new).sum(1), found.mined.counted.counts_of(baselines(new))
    errors = excess(counts, failure_rates(usual)) / (
        space.speaks_of(new).sum(1) if space.trials.mirrored else 1
    )
    found = replace(found, space=space).plus(Rules(new, counts), errors)
    rows = [int((found.rules.terms == row).all(1).argmax()) for row in terms]
    least = found.q.copy()
    least[rows] = np.minimum(least[rows], q)
    return replace(found, q=least), rows


def causes_of_change(found: FoundRules, dataset: Dataset) -> tuple[list[Split], list[int]]:
    """Among the significant rules of a comparison, the causes and their rows."""
    space, significant = found.space, np.flatnonzero(found.q <= FALSE_DISCOVERY_RATE)
    items = found.rules.terms[significant[found.rules.lengths[significant] == 1], 1]
    alone = {(space.conditions[at],) for at in items[items != ANY]}
    factors = rule_factors(found, significant)
    for attribute in space.attributes:
        if can_be_cause(attribute.variable) and any((each,) in alone for each in attribute.conditions):
            factor = attribute_factor(attribute, dataset)
            kept = [at for at, each in enumerate(factor.conditions) if each in alone]
            factors.append(
                replace(factor, splits=factor.splits[kept], conditions=[factor.conditions[at] for at in kept])
            )
    if not factors:
        return [], []
    start = _whole(space).given(space.trials.label)
    chosen, _ = choose(start, [replace(each, tests=1, risk=_CHANGE_RISK) for each in factors], 1)
    causes = [(each.factor, each.split) for each in chosen]
    return causes, with_rules_of(found, causes, [1] * len(causes))[1]


def _whole(space: Space) -> Odds:
    return Odds.of(space.trials.failed, space.trials.group, space.trials.weights, side=space.trials.side)


def verdicts(
    frame: pd.DataFrame, found: FoundRules, causes: Sequence[Split], rows: Sequence[int]
) -> pd.DataFrame:
    """Adds `cause` and `explained_by` to the table of `found`. Only a significant rule needs explaining."""
    is_cause = np.isin(np.arange(len(frame)), rows)
    has_attributes = (found.rules.terms[:, 1:] != ANY).any(1)
    asked = np.flatnonzero(frame["significant"].to_numpy() & has_attributes & ~is_cause)
    names, explained_by = [ITS_CLASSES, *frame["rule"].iloc[list(rows)]], np.full(len(frame), None)
    if len(asked):
        models = [_whole(found.space)]
        for levels in (found.space.trials.label, *(factor.levels for factor, _ in causes)):
            models.append(models[-1].given(levels))
        residuals = np.stack([each.residual for each in models], 1).astype(np.float32)
        for row in asked.tolist():
            terms = found.rules.terms[row]
            left = residuals.take(found.space.members(terms), axis=0).sum(0)
            left[0] = left[int(terms[0] != ANY)]  # a rule within a class is measured against that class
            if left[-1] <= (1 - _EXPLAINED) * left[0]:
                explained_by[row] = names[int(np.argmin(np.diff(left)))]
    return frame.assign(cause=is_cause, explained_by=pd.Series(explained_by, frame.index, object))


def standing(rule: Mapping[Any, Any]) -> str:
    """A rule's verdict in words; empty for a class, or a rule that could be chance."""
    if rule["cause"]:  # Among easy classes, a cause can still do better than the whole.
        return "Cause" if rule.get("excess_errors", 1) > 0 else "Cause: it does worse than its classes should"
    if isinstance(rule["explained_by"], str):
        return f"Explained by {rule['explained_by']}"
    is_class = all(_stem(each) == "class" for each in rule["conditions"])
    return "No clear cause" if rule["significant"] and not is_class else ""


def _stem(condition: Condition) -> str:
    return condition.variable.removeprefix("true_").removeprefix("predicted_")


def causes_first(frame: pd.DataFrame, rules: Sequence[str]) -> pd.DataFrame:
    """`rules` lead, in that order. Another cut of a cause's own attributes is folded under it."""
    frame = frame[frame["cause"] | ~frame["rule"].isin(rules)]  # a range that rounds to a cause's own bound
    names = frame["rule"].tolist()
    about = {
        rule: set(map(_stem, conditions)) for rule, conditions in zip(names, frame["conditions"], strict=True)
    }
    moved = {
        rule: cause
        for rule, cause in zip(names, frame["explained_by"], strict=True)
        if cause in rules and about[rule] - {"class"} <= about[cause]
    }
    under = [
        None if rule in rules else moved.get(rule) or moved.get(lead, lead)
        for rule, lead in zip(names, frame["folded_under"], strict=True)
    ]
    place = [rules.index(rule) if rule in rules else len(rules) for rule in names]
    frame = frame.assign(folded_under=pd.Series(under, frame.index, object))
    return frame.iloc[np.argsort(place, kind="stable")].reset_index(drop=True)
