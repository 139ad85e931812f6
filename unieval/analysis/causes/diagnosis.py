"""One search for subsets, and all that follows from it: the causes, and what stands out beyond them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from heapq import merge

import numpy as np
import pandas as pd

from unieval.analysis.causes import outliers, signatures
from unieval.analysis.causes.factors import Factor, attribute_factor, can_be_cause, rule_factors
from unieval.analysis.causes.odds import Excess, Odds
from unieval.analysis.causes.selection import Choice, choose, matters, rivals, split_totals
from unieval.analysis.causes.signatures import Signature
from unieval.analysis.causes.verdicts import Split, causes_first, verdicts, with_rules_of
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.subsets.items import lengths
from unieval.analysis.subsets.search import FoundRules
from unieval.analysis.subsets.settings import SubsetSettings
from unieval.analysis.subsets.significance import FALSE_DISCOVERY_RATE
from unieval.analysis.subsets.weak import subset_table, weak_rules
from unieval.core.conditions import OBJECTS, PREDICTIONS, Condition, Conditions, one_of
from unieval.core.outcomes import OUTCOMES, Outcome
from unieval.matching.matches import LEADING_OUTCOMES

SIDES = {"objects": OBJECTS, "predictions": PREDICTIONS}
# The chance of a false cause among objects. The user's own columns are the likeliest, and get most of it.
METADATA_RISK, _MEASURED_RISK, _RULE_RISK = 0.03, 0.008, 0.003
_PREDICTIONS_PART = 0.2  # predictions get this much of those risks
# A cause with this share of its members in another tells the same story. Brightness, contrast and the like
# are all rough measures of one look, and need less.
_TWINS, _TWIN_LOOKS = 0.7, 0.5
_OF_OBJECTS = (Outcome.MISSED, *LEADING_OUTCOMES[1:])  # errors that are described by their object


@dataclass(frozen=True)
class Cause:
    rule: str
    side: str
    attributes: tuple[str, ...]
    conditions: Conditions  # without the side
    excess: Excess
    stronger: tuple[str, ...]  # the attributes that `expected` allows for, beside the class
    also: tuple[tuple[Condition, Excess], ...]  # its attribute's other values, or far end, if clearly bad
    rivals: tuple[Conditions, ...]  # what the data cannot tell it from
    # By row of the pair table: the chance of being right that the classes and stronger causes give it.
    chances: np.ndarray = field(compare=False, repr=False)


@dataclass(frozen=True)
class Outlier:
    """One class, or one group, by its number."""

    code: int
    side: str
    excess: Excess
    allowed_for: tuple[str, ...]  # the attributes that `expected` allows for


@dataclass(frozen=True, eq=False)
class Diagnosis:
    rules: pd.DataFrame
    causes: list[Cause]
    signatures: list[Signature]
    weak_classes: list[Outlier]
    bad_groups: list[Outlier]

    def cause_table(self) -> pd.DataFrame:
        rows = [
            (
                *(each.rule, each.side, each.attributes, each.excess.trials),
                *(1 - wrong / each.excess.trials for wrong in (each.excess.failures, each.excess.expected)),
                *(each.excess.errors, (*each.conditions, SIDES[each.side])),
            )
            for each in self.causes
        ]
        names = ["rule", "side", "attributes", "count", "observed", "expected", "excess_errors", "conditions"]
        return pd.DataFrame(rows, columns=names)

    def signature_table(self) -> pd.DataFrame:
        rows = [
            (
                *(each.outcome, each.side, each.attributes, each.count, each.errors, each.usual, each.lift),
                (*each.conditions, SIDES[each.side], one_of("outcome", each.outcome)),
            )
            for each in self.signatures
        ]
        names = ["outcome", "side", "attributes", "count", "errors", "among_correct", "lift", "conditions"]
        return pd.DataFrame(rows, columns=names)


def diagnose(distribution: Distribution, attributes: Sequence[str], settings: SubsetSettings) -> Diagnosis:
    found = weak_rules(distribution, attributes, settings)
    singles = [
        attribute_factor(each, distribution.dataset)
        for each in found.space.attributes
        if can_be_cause(each.variable)
    ]
    factors = _with_risks(singles, found)
    sides: list[_Side] = []
    for at, count in enumerate(lengths(found.space.trials.rows)):
        # A classifier's wrong prediction is its image's error again.
        if count and not (sides and found.space.trials.mirrored):
            sides.append(_Side(found, at, factors, sides[0].causes if sides else [], settings.min_count))

    chosen = list(_told_once(sides))
    splits = [(side.whole_factor[choice.factor], choice.split) for side, choice in chosen]
    q = [min(each.excess.p * each.factor.tests / each.factor.risk, 1) for _, each in chosen]
    found, rows = with_rules_of(found, splits, [each * FALSE_DISCOVERY_RATE for each in q])
    rules = verdicts(subset_table(distribution, found), found, splits, rows)
    causes = [
        side.cause(choice, rules["rule"][row], rules["conditions"][row])
        for (side, choice), row in zip(chosen, rows, strict=True)
    ]
    marks = [each for side in sides for each in side.signatures(distribution, singles)]
    return Diagnosis(
        causes_first(rules, [each.rule for each in causes]),
        causes,
        sorted(marks, key=lambda each: -each.gap * each.errors),
        sorted((each for side in sides for each in side.weak_classes()), key=lambda each: -each.excess.gain),
        [each for side in sides for each in side.bad_groups()],
    )


def _with_risks(singles: Sequence[Factor], found: FoundRules) -> list[Factor]:
    """Every attribute of a kind gets the same share of the risk, however many values it has."""
    metadata = sum(each.variables[0].is_metadata for each in singles)
    measured = len(singles) - metadata
    spare = 0 if metadata else METADATA_RISK / 2
    rules = rule_factors(found, np.flatnonzero(found.q <= FALSE_DISCOVERY_RATE))
    return [
        *(
            replace(each, risk=METADATA_RISK / metadata)
            if each.variables[0].is_metadata
            else replace(each, risk=(_MEASURED_RISK + spare) / measured)
            for each in singles
        ),
        *(replace(each, risk=_RULE_RISK, tests=len(found.mined.frequent)) for each in rules),
    ]


class _Side:
    """The objects, found or not, or else the predictions, right or not."""

    def __init__(
        self, found: FoundRules, at: int, factors: Sequence[Factor], earlier: Sequence[Factor], least: int
    ) -> None:
        trials = found.space.trials
        self._at, self.name, self._rows = at, list(SIDES)[at], trials.rows[at]
        self._span = span = slice(at * lengths(trials.rows)[0], None if at else lengths(trials.rows)[0])
        self._label, self._weight = trials.label[span], trials.weights[span]
        self._plain = Odds.of(trials.failed[span], trials.group[span], self._weight)
        # A wrong prediction's own size or place is a result of its being wrong, and so a signature.
        self._allowed = [each for each in earlier if self._has(each) and not self._can_cause(each)]
        self.whole_factor = {
            replace(each.of_trials(span), risk=each.risk * (_PREDICTIONS_PART if at else 1)): each
            for each in factors
            if self._has(each) and self._can_cause(each)
        }
        start = self._plain.given(self._label, *(each.levels[span] for each in self._allowed))
        self.chosen, self._odds = choose(start, list(self.whole_factor), least)
        self.causes = [self.whole_factor[each.factor] for each in self.chosen]
        self._known = [each for each in dict.fromkeys([*earlier, *self.causes]) if self._has(each)]

    def _has(self, factor: Factor) -> bool:
        return all(each.values[self._at] is not None for each in factor.attributes)

    def _can_cause(self, factor: Factor) -> bool:
        return not self._at or all(each.subject == "image" for each in factor.variables)

    def cause(self, choice: Choice, rule: str, conditions: Conditions) -> Cause:
        stronger = [*self._allowed, *(each.factor for each in self.chosen[: self.chosen.index(choice)])]
        far_ends = (each for each in self.chosen if each.factor is choice.factor and each is not choice)
        attributes = _names([choice.factor])
        also = (*_also(choice), *((each.conditions[0], each.excess) for each in far_ends))
        assert self._rows is not None
        chances = np.zeros(self._rows.max() + 1, np.float32)
        chances[self._rows] = 1 - choice.before.rate
        taken = {variable for each in self.chosen for variable in each.factor.variables}
        alike = tuple(
            rivals(choice, [each for each in self.whole_factor if taken.isdisjoint(each.variables)])
        )
        return Cause(
            rule, self.name, attributes, conditions, choice.excess, _names(stronger), also, alike, chances
        )

    def weak_classes(self) -> Iterator[Outlier]:
        odds = self._plain.given(*(each.levels[self._span] for each in self._known))
        for code, excess in outliers.weak_classes(odds, self._label):
            yield Outlier(code, self.name, excess, _names(self._known))

    def bad_groups(self) -> Iterator[Outlier]:
        for code, excess in outliers.bad_groups(self._odds):
            yield Outlier(code, self.name, excess, _names([*self._allowed, *self.causes]))

    def signatures(self, distribution: Distribution, singles: Sequence[Factor]) -> Iterator[Signature]:
        outcome = distribution.table.outcome[self._rows]
        told = {variable for each in self._known for variable in each.variables}
        factors = [each for each in singles if self._has(each) and each.variables[0] not in told]
        known = [self._label, *(each.levels[self._span] for each in self._known if self._can_cause(each))]
        for kind in np.unique(outcome[self._plain.failed]).tolist():
            if (kind in _OF_OBJECTS) != (self.name == "objects"):
                continue
            kept = np.flatnonzero((outcome == kind) | ~self._plain.failed)
            if found := signatures.signature(
                OUTCOMES[kind],
                self.name,
                Odds.of(self._plain.failed[kept], self._plain.group[kept], self._weight[kept]),
                [each[kept] for each in known],
                [each.of_trials(kept + self._span.start) for each in factors],
                signatures.RISK / len(OUTCOMES[Outcome.LOCATION :]),
            ):
                yield found


def _names(factors: Sequence[Factor]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.name for factor in factors for each in factor.variables))


def _also(choice: Choice) -> Iterator[tuple[Condition, Excess]]:
    """The model takes in every value of a cause's attribute, so no other could become a cause of its own."""
    factor = choice.factor
    if factor.is_rule or not factor.variables[0].discrete:
        return
    odds, left = choice.before.given(choice.members), np.arange(len(factor.splits)) != choice.split
    while left.sum() > 1:
        totals = split_totals(odds, factor)
        split = int(np.argmax(odds.gains(totals) * matters(odds, totals) * left))
        excess = odds.excess(factor.members(split))
        if not (left & matters(odds, totals))[split] or excess.p * factor.tests > factor.risk:
            return
        yield factor.conditions[split][0], excess
        odds, left[split] = odds.given(factor.members(split)), False


def _told_once(sides: Sequence[_Side]) -> Iterator[tuple[_Side, Choice]]:
    """Both sides' causes in one order. An attribute that harms both speaks for the side it harms more."""
    told: list[Split] = []
    every = ([(side, each) for each in side.chosen] for side in sides)
    for side, choice in merge(*every, key=lambda each: -each[1].excess.errors):
        split = side.whole_factor[choice.factor], choice.split
        if not any(_repeats(split, each) for each in told):
            told.append(split)
            yield side, choice


def _repeats(later: Split, earlier: Split) -> bool:
    if not set(later[0].variables).isdisjoint(earlier[0].variables):
        return True
    own, other = (factor.members(split) for factor, split in (later, earlier))
    shared = np.count_nonzero(own & other)
    if shared >= _TWINS * np.count_nonzero(own | other):
        return True
    if later[0].is_look and earlier[0].is_look and max(own.mean(), other.mean()) < 1 / 3:
        return shared >= _TWIN_LOOKS * min(own.sum(), other.sum())
    return other.mean() < 1 / 3 and shared >= _TWINS * own.sum()  # anything lies mostly within a wide one
