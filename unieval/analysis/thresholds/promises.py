"""The threshold that keeps a promised precision or recall on new images.

The first threshold whose rate reaches the target falls short on new images half the time. So the low end of
the rate's 95% interval must reach it: Clopper and Pearson's, on as many independent cases as the groups of
images are worth.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from unieval.analysis.distribution.rates import share
from unieval.analysis.thresholds.goal import Rate
from unieval.analysis.thresholds.sweep import Sweep
from unieval.matching.arrays import run_lengths, stable_order

RISK = 0.025
_RISK_OF_LUCK = 0.05
_MOST_STOPS = 1000


@dataclass(frozen=True, eq=False)
class RateAlongSweep:
    """A rate at some stops of a sweep."""

    stops: np.ndarray
    rate: np.ndarray
    cases: np.ndarray  # how many independent ones it is worth

    def low(self, risk: float = RISK, times: float = 1) -> np.ndarray:
        """What the true rate exceeds, but for `risk`; or would, with so many `times` the cases."""
        right = self.rate * self.cases * times
        return np.nan_to_num(betaincinv(right, self.cases * times - right + 1, risk))


def evidence(sweep: Sweep, rate: Rate, stops: np.ndarray | None = None) -> RateAlongSweep:
    if stops is None:
        stops = sweep.stops[::-1][:: len(sweep.stops) // _MOST_STOPS + 1][::-1]
    group, weight = sweep.predictions.group, sweep.predictions.weight.astype(float)
    hit = weight * sweep.is_correct
    hits_before = _before_in_group(hit, group)
    # A group has h hits in t trials. Each sum over the groups grows a little with each prediction.
    hh = np.cumsum(hit * (2 * hits_before + hit))[stops]
    if rate == "precision":
        before = _before_in_group(weight, group)
        ht = np.cumsum(hit * (before + weight) + hits_before * weight)[stops]
        tt, ww = np.cumsum(weight * (2 * before + weight))[stops], np.cumsum(weight**2)[stops]
        trials, groups = sweep.kept[stops], np.cumsum(before == 0)[stops]
    else:
        _, place = np.unique(np.append(sweep.objects.group, group), return_inverse=True)
        in_group = np.bincount(
            place[: len(sweep.objects.group)], sweep.objects.weight, place.max(initial=0) + 1
        )
        ht = np.cumsum(hit * in_group[place[len(sweep.objects.group) :]])[stops]
        tt, ww = in_group @ in_group, np.sum(sweep.objects.weight**2.0)
        trials, groups = sweep.total, np.count_nonzero(in_group)
    value = share(sweep.correct[stops], trials)
    spread, if_independent = hh - 2 * value * ht + value**2 * tt, trials * value * (1 - value)
    # How many cases fail together: between a row, and a whole group.
    seen = np.fmax(share(spread, if_independent), share(ww, trials))
    # Few failures say little of that, so one whole group's failure is counted with them.
    failures = if_independent / seen
    together = (failures * seen + share(tt, trials)) / (failures + 1)
    few_groups = (ndtri(RISK) / stdtrit(np.maximum(groups - 1, 1), RISK)) ** 2
    return RateAlongSweep(stops, value, trials / together * few_groups)


def _before_in_group(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """For each value, the sum of the earlier ones of its group."""
    order = stable_order(group)
    earlier = values[order].cumsum() - values[order]
    starts, lengths = run_lengths(group[order])
    before = np.empty(len(values))
    before[order] = earlier - np.repeat(earlier[starts], lengths)
    return before


@dataclass(frozen=True)
class Promise:
    threshold: float = math.nan
    low: float = math.nan
    more_needed: float = math.nan  # objects, where it is for want of them that nothing is promised


def fewest_cases(target: float) -> int:
    """That a promise takes, even if every one is right."""
    return math.ceil(math.log(RISK) / math.log(target))


def promise(sweep: Sweep, rate: Rate, target: float) -> Promise:
    """The lowest threshold that keeps a precision, or the highest that keeps a recall."""
    found = evidence(sweep, rate)
    fewest = fewest_cases(target)
    low = found.low()
    passing = np.flatnonzero(low >= target)
    # Recall only rises. Precision wanders, and among many thresholds one may pass by luck: so some threshold
    # must also pass at a risk that is divided among them.
    tries = 1 if rate == "recall" else 1 + math.log(max(found.cases.max(initial=0) / fewest, 1))
    strictest = min(RISK, _RISK_OF_LUCK / tries)
    if len(passing) and (found.low(strictest) >= target).any():
        best = passing[-1 if rate == "precision" else 0]
        return Promise(sweep.threshold_at(found.stops[best]), float(low[best]))
    return Promise(more_needed=_more_needed(found, sweep.total, target, fewest, strictest))


def _more_needed(found: RateAlongSweep, objects: int, target: float, fewest: int, risk: float) -> float:
    """If new objects fare as well as these did at best. NaN if these give no hope."""
    doubt = 0.5 * (objects >= fewest)  # in a large class, a few right answers at the top are no hope
    is_hopeful = found.rate * share(found.cases, found.cases + doubt) > target
    hopeful = RateAlongSweep(found.stops[is_hopeful], found.rate[is_hopeful], found.cases[is_hopeful])
    enough = (times for times in np.geomspace(1.1, 2000, 64) if (hopeful.low(risk, times) >= target).any())
    more = objects * (next(enough, math.nan) - 1)
    return more if math.isnan(more) else float(f"{math.ceil(more):.2g}")
