"""Chooses the causes: the factor that most improves the model, again and again, while one is significant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from unieval.analysis.causes.factors import Factor
from unieval.analysis.causes.odds import Excess, Odds
from unieval.core.conditions import Conditions

MOST_CAUSES = 5
_LEAST_GAIN = 4.0  # with less, no test could pass
_MOST_TESTED = 8  # in a round
_STILL_NEEDED = 0.01  # a cause is dropped if a later one leaves it a p-value above this
_TAKEN_OVER = 0.5  # and only if the other causes, as they are stated, explain this share of its excess
_RIVAL_GAIN, _RIVAL_OVERLAP = 0.5, 0.4  # a rival fits half as well at least, and shares this much
_INSIDE = 0.7  # a split with this share of its errors in an earlier cause only sharpens that one
# On a large set even a trifle is significant. A cause adds this many errors, this share of all errors, and
# makes failure likelier, or success rarer, by this share. One that holds most trials is close to what is
# expected however strong it is, so it may instead differ from the rest by the last share.
_FEWEST_ERRORS, _LEAST_SHARE, _LEAST_RISE, _LEAST_RISE_OVER_REST = 5, 0.01, 0.2, 0.75


@dataclass(frozen=True, eq=False)
class Choice:
    factor: Factor
    split: int
    excess: Excess
    before: Odds  # the classes and the stronger causes
    levels: np.ndarray  # what the model takes in with it

    @property
    def conditions(self) -> Conditions:
        return self.factor.conditions[self.split]

    @property
    def members(self) -> np.ndarray:
        return self.factor.members(self.split)


def choose(odds: Odds, factors: Sequence[Factor], least: int) -> tuple[list[Choice], Odds]:
    """The causes with `least` members or more, strongest first, and the model that holds them all."""
    start, left = odds, list(factors)
    chosen: list[Choice] = []
    tried: list[Choice] = []  # also those that were dropped
    while len(chosen) < MOST_CAUSES and (choice := _strongest(odds, left, chosen, tried, least)):
        left = [
            each
            for each in left
            if set(each.variables).isdisjoint(choice.factor.variables)
            or (each is choice.factor and each.is_ordered)
        ]
        tried.append(choice)
        chosen.append(choice)
        needed = list(chosen)
        for each in reversed(chosen[:-1]):  # one at a time, or two twins would each make the other needless
            if not _is_needed(start, each, needed):
                needed.remove(each)
        if len(needed) == len(chosen):
            odds = odds.given(choice.levels)
        else:
            chosen, odds = _strongest_first(start, needed)
    return chosen, odds


def _strongest_first(odds: Odds, left: list[Choice]) -> tuple[list[Choice], Odds]:
    """A late cause that makes an early one needless takes over its errors, and may now be the strongest."""
    ordered = []
    while left:
        excess, choice = max(
            ((odds.excess(each.members), each) for each in left), key=lambda pair: pair[0].gain
        )
        left.remove(choice)
        ordered.append(replace(choice, excess=excess, before=odds))
        odds = odds.given(choice.levels)
    return ordered, odds


def _is_needed(start: Odds, choice: Choice, chosen: Sequence[Choice]) -> bool:
    """A proxy can come first by luck, or by standing for two causes at once."""
    others = [each for each in chosen if each is not choice]
    if start.given(*(each.levels for each in others)).excess(choice.members).p <= _STILL_NEEDED:
        return True
    # Levels that no sentence speaks of can absorb it unseen.
    left = start.given(*(each.members for each in others)).excess(choice.members).errors
    return left > (1 - _TAKEN_OVER) * start.excess(choice.members).errors


def rivals(choice: Choice, factors: Sequence[Factor]) -> Iterator[Conditions]:
    """Other attributes, as plain as its own, that mark much the same trials and would leave it needless."""
    members = choice.members
    for factor in factors:
        if factor.is_rule or factor.plainness < choice.factor.plainness:
            continue
        gains = choice.before.gains(split_totals(choice.before, factor))
        if gains.max() < choice.excess.gain * _RIVAL_GAIN:
            continue
        own = factor.members(split := int(gains.argmax()))
        is_alike = (own & members).sum() >= _RIVAL_OVERLAP * (own | members).sum()
        if is_alike and choice.before.given(own).excess(members).p > _STILL_NEEDED:
            yield factor.conditions[split]


def split_totals(odds: Odds, factor: Factor) -> np.ndarray:
    totals = odds.totals(factor.levels)
    return totals @ factor.splits[:, : totals.shape[1]].T


def _strongest(
    odds: Odds, factors: Sequence[Factor], chosen: Sequence[Choice], tried: Sequence[Choice], least: int
) -> Choice | None:
    best: dict[Factor, tuple[float, int]] = {}
    for factor in factors:
        totals = split_totals(odds, factor)
        is_possible = (totals[0] >= least) & matters(odds, totals)
        for earlier in tried:  # a number can be a cause at both ends
            if earlier.factor is factor:
                is_possible &= ~factor.splits[:, factor.splits[earlier.split]].any(1)
        gains = np.where(is_possible, odds.gains(totals), 0)
        # Of two cuts that fit about as well, the narrower shows better where the model breaks down.
        split = int(np.argmax(gains * (1 - totals[0] / odds.whole[0]).clip(0) ** 0.5))
        best[factor] = float(gains.max()), split
    alone = {factor.variables[0]: gain for factor, (gain, _) in best.items() if not factor.is_rule}

    def beats_its_parts(factor: Factor) -> bool:
        return not factor.is_rule or best[factor][0] > sum(alone.get(each, 0) for each in factor.variables)

    hopeful = [each for each in factors if best[each][0] >= _LEAST_GAIN and beats_its_parts(each)]
    hopeful.sort(key=lambda factor: -best[factor][0] * factor.plainness)
    for is_rule in (True, False):  # so that many rules cannot crowd out the attributes
        for factor in [each for each in hopeful if each.is_rule == is_rule][_MOST_TESTED:]:
            hopeful.remove(factor)
    for factor in hopeful:
        members = factor.members(best[factor][1])
        if any(each.members[members & odds.failed].mean() >= _INSIDE for each in chosen if _is_narrow(each)):
            continue
        excess = odds.excess(members)
        if excess.p * factor.tests <= factor.risk:
            return Choice(factor, best[factor][1], excess, odds, _slope(odds, factor, best[factor][1]))
    return None


def _slope(odds: Odds, factor: Factor, split: int) -> np.ndarray:
    """Its levels, pooled wherever errors rise again away from the split (an isotonic fit).

    A number's far end is another story, and must not hide another cause: dark pictures are noisy, and so the
    sharpest, yet what sharpness has to say is about blurred ones.
    """
    if not factor.is_ordered:
        return factor.levels
    trials, failures, expected = odds.totals(factor.levels)
    inside, pooled = np.flatnonzero(factor.splits[split]), np.arange(len(trials))
    for away in (range(inside[0] - 1, 0, -1), range(inside[-1] + 1, len(trials))):
        pools: list[list[int]] = []
        for level in filter(trials.__getitem__, away):
            pools.append([level])
            while len(pools) > 1 and np.less(
                *((failures[at].sum() / expected[at].sum()) for at in pools[-2:])
            ):
                pools[-2:] = [pools[-2] + pools[-1]]
        for levels in pools:
            pooled[levels] = levels[0]
    return pooled[factor.levels]


def _is_narrow(choice: Choice) -> bool:
    """Most errors lie in a cause that holds most errors, whatever else they have in common."""
    return choice.excess.failures < choice.before.whole[1] * choice.before.unit / 2


def matters(odds: Odds, totals: np.ndarray) -> np.ndarray:
    """Whether each set of trials is worse by enough to be worth saying."""
    trials, failures, expected = totals
    errors, rest = failures - expected, 1 - trials / odds.whole[0]
    is_large = errors >= max(_FEWEST_ERRORS, _LEAST_SHARE * odds.whole[1])
    least_rise = np.minimum(_LEAST_RISE, _LEAST_RISE_OVER_REST * rest)
    return is_large & (errors >= least_rise * np.minimum(expected, trials - expected))
