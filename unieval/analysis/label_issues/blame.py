"""Where a model and the labels disagree, how likely it is that the label is at fault.

A model errs less often the surer it is. A slip in the labels does not care how sure the model is. So the
odds of a disagreement are the model's errors, which fall with its confidence, on top of a floor, which is
the labels' errors. Odds that never fall, or never level off, show no floor.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

LIKELY = 0.5  # the probability from which a fault is more likely the label's than the model's
SHARES = ["estimate", "low", "high"]  # what a suspect adds to the count of wrong labels, and to its range
COLUMNS = ["probability", *SHARES, "floor"]  # the last is the belief that its kind has a floor at all

_QUANTILES = (0.5, 0.05, 0.95)  # of the floor, for SHARES
_FLOORS = np.append(0, np.geomspace(1e-4, 0.5, 40))  # wrong labels for each right one
_USUAL_FLOOR, _NO_FLOOR = 0.05, 0.4  # the prior: the scale of a floor, and the chance that there is none
_CONVINCING, _JUST_UNLIKELY = 0.8, 0.49
_FALLS = np.append(0, np.geomspace(0.5, 40, 40))  # of the log odds, from the least sure bin to the surest
_ODDNESS = (0, 0, 1, 2, 2, 2, 2)  # the log likelihood that each scale of `_curves` has to make up
_EDGES = 1 / (1 + np.exp(np.linspace(4.6, -4.6, 24)))  # of the bins, as quantiles of the agreements
_MISFIT = 0.15  # by how much a bin may miss the curve, however many cases it holds
_SUREST, _NEARLY_SURE = 1 - 1e-7, 0.99
_AT_MOST = 0.95  # a floor can also be a mistake that the model is always sure of
# Labels that are wrong on hard examples show no floor. They are allowed for about as CIFAR-10's test set has
# them: at most this share of the disagreements at any confidence, and this share of the labels.
_HARD_SHARE, _HARD_RATE = 0.33, 0.01


def blame(
    disputed: np.ndarray,
    agreed: np.ndarray,
    clarity: np.ndarray | float = 1.0,
    prevalence: float = 1.0,
    hedged: np.ndarray | Sequence[float] = (),
) -> pd.DataFrame:
    """`COLUMNS` for each disagreement.

    `disputed` and `agreed` are the model's confidence, from 0 to 1, where it disagrees and agrees; neither
    may depend on the label. `hedged` is the same for disagreements that are known to be the model's fault.
    `clarity` is the share of each disagreement that has no innocent explanation. `prevalence` scales how
    many errors to expect for each agreement.
    """
    if not len(agreed) or not len(disputed):
        return pd.DataFrame(0.0, range(len(disputed)), COLUMNS)
    weight, floors = np.broadcast_to(clarity, disputed.shape), _FLOORS * prevalence
    # Curves are read at a bounded number of confidences, since there may be millions of disagreements.
    knots = np.unique(np.quantile(disputed, np.linspace(0, 1, 2000) ** 0.25, method="nearest"))
    belief, errors = _fitted(
        np.append(disputed, hedged), np.append(weight, np.ones(len(hedged))), np.sort(agreed), floors, knots
    )
    odds = floors[:, None] + errors
    shares = floors[:, None] / odds
    mean, (middle, low, high) = belief @ shares, shares[np.searchsorted(np.cumsum(belief), _QUANTILES)]
    hard = 1 / (1 / _HARD_SHARE + belief @ odds / (_HARD_RATE * prevalence))
    probability = _AT_MOST * mean + hard * (1 - mean)
    high = np.maximum(high, middle)
    curves = (probability, middle, np.minimum(low, middle), high + 2 * hard * (1 - high))
    columns = [weight * np.interp(disputed, knots, curve) for curve in curves]
    return pd.DataFrame(dict(zip(COLUMNS, [*columns, 1 - belief[0]], strict=True)))


def cautious(suspects: pd.DataFrame, has_errors: bool) -> pd.DataFrame:
    """The suspects of all kinds, with no label blamed unless some kind shows that there are slips.

    By chance, a few disagreements at the top often look like a floor. `has_errors` is proof from elsewhere.
    """
    probability, kind = suspects["probability"], suspects["kind"]
    if not has_errors and not (suspects["floor"] >= _CONVINCING).any():
        probability = probability * (_JUST_UNLIKELY / probability.groupby(kind).transform("max")).clip(
            upper=1
        )
    is_likely = probability >= LIKELY
    # With neither a likely error nor a floor for certain, all that speaks for a kind's estimate is the prior.
    is_shown = (is_likely | (suspects["low"] > 0)).groupby(kind).transform("any")
    estimate = np.maximum(suspects["estimate"], probability * is_likely) * is_shown
    return suspects.assign(
        probability=probability, estimate=estimate, high=np.maximum(suspects["high"], estimate)
    )


def _fitted(
    disputed: np.ndarray, weight: np.ndarray, agreed: np.ndarray, floors: np.ndarray, knots: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How far to believe in each floor, and the odds of the model's errors above it, at the `knots`."""
    edges = np.unique(np.quantile(agreed, _EDGES, method="lower"))
    against = np.bincount(np.searchsorted(edges, disputed, "right"), weight, len(edges) + 1)
    agreeing = np.diff(np.searchsorted(agreed, edges), prepend=0, append=len(agreed))

    # The first bin is left out: a model's junk lies below its agreements, and would pass for a fall.
    centres = agreed[np.cumsum(agreeing)[:-1] + agreeing[1:] // 2]
    level, fit = _levels(against[1:], agreeing[1:], _curves(centres, centres, agreed), floors)
    fit -= np.tile(_ODDNESS, len(_FALLS))
    best, rows = fit.argmax(axis=1), np.arange(len(floors))
    belief = _prior() * np.exp(fit[rows, best] - fit.max())

    errors = level[rows, best, None] * _curves(knots, centres, agreed)[best]
    junk = np.where(knots < edges[0], against[0] / max(agreeing[0], 1), 0)
    return belief / belief.sum(), np.maximum(errors, junk)


def _prior() -> np.ndarray:
    some = np.sqrt(_FLOORS[1:]) * np.exp(-_FLOORS[1:] / _USUAL_FLOOR)
    return np.append(_NO_FLOOR, (1 - _NO_FLOOR) * some / some.sum())


def _curves(at: np.ndarray, centres: np.ndarray, agreed: np.ndarray) -> np.ndarray:
    """The ways in which a model's odds of error may change with its confidence, a row each.

    Their logarithm is a line in the score's logit, its rank or the score itself, or a parabola that turns
    among the highest scores. A floor counts only as far as none of them explains the disagreements.
    """
    sure = np.clip(np.concatenate([centres, at]), 1 - _SUREST, _SUREST)
    surer = 1 - np.searchsorted(agreed, sure) / (len(agreed) + 1)
    endless = [np.log(sure / (1 - sure)), sure - np.log(surer)]
    turns = [*np.quantile(agreed, (0.6, 0.8, 1)), 2 * agreed[-1] - np.median(agreed)]
    binned, scales = np.hsplit(
        np.stack([*endless, sure, *(-((sure - turn) ** 2) for turn in turns)]), [len(centres)]
    )
    span = np.ptp(binned, axis=1, keepdims=True)
    places = np.divide(scales - binned[:, :1], span, out=np.zeros_like(scales), where=span > 0)
    curves = np.exp(np.clip(-_FALLS[:, None, None] * places, -50, 50))
    # The raw score hides the difference between 0.99 and 0.9999, so there the model is taken at its word.
    curves[:, len(endless) :] *= np.minimum(1, (1 - sure[len(centres) :]) / (1 - _NEARLY_SURE))
    return curves.reshape(-1, len(at))


def _levels(
    against: np.ndarray, agreeing: np.ndarray, curves: np.ndarray, floors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each floor and curve, the factor at which the curve fits the bins best, and the log likelihood."""
    say = 1 / (1 + _MISFIT**2 * against)
    against, cases = against * say, (against + agreeing) * say
    floor = floors[:, None, None]
    level = np.full((len(floors), len(curves), 1), -5.0)
    for step in 7.0 / 2 ** np.arange(10):  # bisection on the likelihood's slope
        errors = np.exp(level) * curves
        slope = errors * (against / (floor + errors) - cases / (1 + floor + errors))
        level += step * np.sign(slope.sum(axis=2, keepdims=True))
    odds = floor + np.exp(level) * curves
    return np.exp(level[..., 0]), (against * np.log(odds) - cases * np.log1p(odds)).sum(axis=2)
