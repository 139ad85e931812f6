"""A logistic model of failure, and whether some trials fail more often than it predicts.

Every term is a code for each trial, so fitting needs only `bincount`: one Newton step a term, in turn.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from unieval.analysis.groups import over_pairs

RIDGE = 1.0  # shrinks each level towards the whole, as a prior with a deviation of 1 in log odds would
_SWEEPS, _LONGEST_STEP, _SETTLED = 12, 2.0, 0.01
_FREEDOM = 2 / 3  # of a group: counts of errors have heavier tails than Student's t assumes
_TINY = 1e-9


class Excess(NamedTuple):
    """Some trials' failures, against a model that does not know what sets them apart."""

    trials: int
    failures: int
    expected: float
    gain: float  # how much better the model would fit if it knew
    p: float

    @property
    def errors(self) -> float:
        return self.failures - self.expected


@dataclass(frozen=True, eq=False)
class Odds:
    failed: np.ndarray
    group: np.ndarray
    side: np.ndarray  # each side has effects of its own
    weight: np.ndarray  # in units that make them add up to as many independent trials as they are worth
    unit: float
    logit: np.ndarray
    terms: tuple[np.ndarray, ...] = ()
    effects: tuple[np.ndarray, ...] = ()

    @classmethod
    def of(
        cls,
        failed: np.ndarray,
        group: np.ndarray,
        weight: np.ndarray,
        *,
        side: np.ndarray | None = None,
        offset: np.ndarray | float = 0,
    ) -> "Odds":
        """One rate for each side, on top of the log odds in `offset`."""
        unit = float(np.average(weight, weights=weight))
        side = np.zeros(len(failed), np.intp) if side is None else side.astype(np.intp)
        return cls(failed, group, side, weight / unit, unit, np.zeros(len(failed)) + offset).given(side * 0)

    def given(self, *more: np.ndarray) -> "Odds":
        """The model with more terms."""
        from scipy.special import expit

        added = [codes.astype(np.intp) * 2 + self.side for codes in more]
        terms = (*self.terms, *added)
        effects = (*map(np.copy, self.effects), *(np.zeros(codes.max(initial=0) + 1) for codes in added))
        logit, ridges = self.logit.copy(), self._ridges(terms)
        for _ in range(_SWEEPS):
            moved = 0.0
            for codes, effect, ridge in reversed(list(zip(terms, effects, ridges, strict=True))):
                rate = expit(logit)
                slope = np.bincount(codes, self.weight * (self.failed - rate), len(effect)) - ridge * effect
                step = slope / (np.bincount(codes, self.weight * rate * (1 - rate), len(effect)) + ridge)
                step = step.clip(-_LONGEST_STEP, _LONGEST_STEP)
                effect += step
                logit += step[codes]
                moved = max(moved, np.abs(step).max())
            if moved < _SETTLED:
                break
        return replace(self, logit=logit, terms=terms, effects=effects)

    def _ridges(self, terms: tuple[np.ndarray, ...]) -> list[np.ndarray | float]:
        """The first term is each side's own rate, which is not shrunk. Others are, by how few they hold and
        not how light: small regions would otherwise lose their class's rate to the background's.
        """
        if self.unit == 1:
            return [1e-3, *[RIDGE] * (len(terms) - 1)]
        sums = (
            [np.bincount(codes, each, 1) + _TINY for each in (self.weight**2, self.weight)]
            for codes in terms[1:]
        )
        return [1e-3, *(RIDGE * squares / weights for squares, weights in sums)]

    @cached_property
    def rate(self) -> np.ndarray:
        """Each trial's chance of failing."""
        return 1 / (1 + np.exp(-self.logit))

    @cached_property
    def residual(self) -> np.ndarray:
        return self.weight * (self.failed - self.rate)

    @cached_property
    def _information(self) -> np.ndarray:
        return self.weight * self.rate * (1 - self.rate)

    @cached_property
    def variance(self) -> np.ndarray:
        """Of each residual."""
        return self.weight * self._information

    @cached_property
    def _counted(self) -> np.ndarray:
        return np.stack([self.weight, self.weight * self.failed, self.weight * self.rate])

    @cached_property
    def whole(self) -> np.ndarray:
        """The `totals` of all trials."""
        return self._counted.sum(1)

    def correlation(self, among: np.ndarray | float = 1) -> float:
        """How alike two trials of one group fare, from 0 to 1."""
        alike, at_most = (
            over_pairs(self.group, each * among) for each in (self.residual, np.sqrt(self.variance))
        )
        return float(np.clip(alike / max(at_most, _TINY), 0, 1))

    @cached_property
    def _usual_correlation(self) -> float:
        return self.correlation()

    def totals(self, codes: np.ndarray) -> np.ndarray:
        """For each code: its trials, its failures, and the failures that the model expects."""
        return np.stack([np.bincount(codes, weights) for weights in self._counted])

    def gains(self, totals: np.ndarray) -> np.ndarray:
        """The deviance that each set of trials would take away, from its `totals`; 0 unless it is worse."""
        from scipy.special import rel_entr

        trials, failures, expected = totals
        rest = self.whole[0] - trials, self.whole[1] - failures, self.whole[2] - expected
        deviance = sum(
            2 * rel_entr(np.maximum(seen, 0), np.maximum(usual, _TINY))
            for count, wrong, mean in ((trials, failures, expected), rest)
            for seen, usual in ((wrong, mean), (count - wrong, count - mean))
        )
        return np.where(failures > expected, deviance, 0)

    def _news(self, members: np.ndarray) -> np.ndarray:
        """What is left of membership once the model's terms have predicted it as well as they can."""
        left = members.astype(float)
        fitted, ridges = [np.zeros(len(each)) for each in self.effects], self._ridges(self.terms)
        for _ in range(4):
            for codes, part, weight, ridge in zip(
                self.terms, fitted, self._level_weights, ridges, strict=True
            ):
                step = (np.bincount(codes, self._information * left, len(part)) - ridge * part) / (
                    weight + ridge
                )
                part += step
                left -= step[codes]
        return left

    @cached_property
    def _level_weights(self) -> list[np.ndarray]:
        return [np.bincount(codes, self._information, 1) for codes in self.terms]

    def excess(self, members: np.ndarray) -> Excess:
        """A score test. Its variance is the largest of three: that of independent trials, that of trials as
        alike as those of one group usually are, and the scatter seen between the groups.
        """
        from scipy.special import stdtr

        trials, failures, expected = totals = self._counted @ members
        news, score = self._news(members), failures - expected
        independent = float((self._information * news) @ members)
        if score <= 0 or independent < 1e-3:
            return self.as_excess(totals, 1)

        weight = self.variance * news**2
        independent *= weight.sum() / (self._information @ news**2)
        scatter = news * self.residual
        scatter -= weight * scatter.sum() / weight.sum()  # a real effect is no scatter
        usual = self._usual_correlation * over_pairs(self.group, news * np.sqrt(self.variance)) / weight.sum()
        # The fewer groups bear the weight, the more of their scatter went into the effect, and the less
        # is known of it.
        shared = np.clip(over_pairs(self.group, weight) / weight.sum() ** 2, _TINY, 1 - _TINY)
        seen = (1 + over_pairs(self.group, scatter) / max(scatter @ scatter, _TINY)) / (1 - shared) - 1
        variance = independent * (1 + max(usual, seen, 0))
        p = max(
            binomial_tail(trials, failures, expected, variance),
            stdtr(_FREEDOM * (1 / shared - 1), -score / variance**0.5),
        )
        return self.as_excess(totals, float(p))

    def as_excess(self, totals: np.ndarray, p: float) -> Excess:
        trials, failures, expected = (totals * self.unit).tolist()
        return Excess(round(trials), round(failures), expected, float(self.gains(totals)), p)


def binomial_tail(trials: float, failures: float, expected: float, variance: float) -> float:
    """The mid-p chance of so many failures, from the binomial with that mean and variance. Unlike the normal
    curve, it keeps the skew that a few groups, or rare failures, give the tail.
    """
    from scipy.special import betainc

    rate = expected / trials
    worth = expected * (1 - rate) / max(variance, _TINY)  # how many independent trials one of these is
    wrong, right = failures * worth, (trials - failures) * worth
    return float(betainc(wrong + _TINY, right + 1, rate) + betainc(wrong + 1, right + _TINY, rate)) / 2
