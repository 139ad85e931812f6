"""Scores as probabilities. Their scale is decided once for a whole file, and their order never changes."""

import numpy as np

from unieval.readers.side import Side

_ROUNDING = 1e-3
_HIGH_CUT = 0.2


def settle_scores(side: Side) -> None:
    if side.class_scores is not None:
        side.class_scores = _probabilities(side, side.class_scores)
        side.score = side.class_scores[np.arange(len(side)), side.label].astype(float)
    elif side.score is not None:
        side.score = _confidences(side, side.score) if len(side) else side.score
    elif len(side) and not side.is_classification:
        side.note("there are no scores. Counts, precision and recall work; AP needs scores, and is n/a.")
    if (
        not side.is_classification
        and side.score is not None
        and len(side) >= 20
        and side.score.min() >= _HIGH_CUT
    ):
        side.note(
            f"no score is below {side.score.min():.2g}. If weaker predictions were cut, AP is understated: "
            "export them down to about 0.001."
        )


def _range(side: Side, values: np.ndarray, least: float = -1e300) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    if not (low >= least and high <= 1e300):
        faulty = ~((values >= np.float64(least)) & (values <= np.float64(1e300))).reshape(len(side), -1).all(
            axis=1
        )
        side.refuse(faulty, "a score is missing, NaN or infinite. Correct or remove it.")
    return low, high


def _confidences(side: Side, score: np.ndarray) -> np.ndarray:
    low, high = _range(side, score)
    if low >= 0 and high <= 1:
        return score
    if low >= 0:
        top = high if high > 100 or high <= 1 + _ROUNDING else 100
        if high > 1 + _ROUNDING:
            side.note(f"scores reach {high:.4g}, so they were divided by {top:.4g}.")
        return score / top
    span = f"scores run from {low:.4g} to {high:.4g}"
    if side.is_classification or max(high, -low) > 30:  # the sigmoid would round such scores into ties
        side.note(
            f"{span}, so they were stretched over 0 to 1, in the same order. They are no probabilities."
        )
        return (score - low) / ((high - low) or 1)
    side.note(f"{span}, so they were read as logits and turned into probabilities.")
    return 1 / (1 + np.exp(-score))


def _probabilities(side: Side, scores: np.ndarray) -> np.ndarray:
    if not len(scores):
        return scores
    low, high = _range(side, scores, least=-np.inf)  # the logarithm of a probability of 0
    if low >= 0:
        totals = scores @ np.ones(scores.shape[1], scores.dtype)
        if np.abs(totals - 1).max() <= 0.05 and high <= 1 + _ROUNDING:
            return scores if high <= 1 else np.minimum(scores, 1)
        if np.abs(totals - 100).max() <= 5 and high <= 100:
            side.note("each image's scores sum to 100, so they were read as percentages.")
            return scores / 100
        if high <= 1:
            side.refuse(totals == 0, "every score is 0, so no class is predicted. Correct or remove it.")
            side.note("an image's scores do not always sum to 1, so each row was scaled to that.")
            return scores / totals[:, None]
    top = scores.max(axis=1, keepdims=True)
    side.refuse(np.isinf(top[:, 0]), "every score is minus infinity. Correct or remove it.")
    side.note(
        f"scores run from {low:.4g} to {high:.4g}, so they were read as logits and put through softmax."
    )
    shares = scores - top
    np.exp(shares, out=shares)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares
