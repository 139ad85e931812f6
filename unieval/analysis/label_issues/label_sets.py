"""What a model says against images' several labels: one is forgotten, does not apply, or is another."""

import numpy as np
import pandas as pd

from unieval.analysis.label_issues.blame import LIKELY, blame
from unieval.analysis.label_issues.evidence import Evidence, blamed, suspects_of
from unieval.matching.arrays import rank_in_group
from unieval.matching.label_sets import in_turn
from unieval.matching.overlaps import Overlaps

_PLAIN, _FAINT = 0.5, 0.1  # the belief or doubt that makes a suspect, and that may make one
_MOST_SILENCES = 50  # for each true label, so that thousands of classes stay cheap


def about_label_sets(overlaps: Overlaps) -> Evidence:
    objects = overlaps.dataset.objects
    is_false = np.ones(len(overlaps.order), bool)
    is_false[overlaps.rank] = False
    own = np.zeros(len(objects))  # the model's score for each true label
    own[overlaps.object] = 1 if overlaps.score is None else overlaps.score[overlaps.rank]
    belief, doubt = _belief_and_doubt(overlaps, is_false, own)
    if_absent, if_present = _verdicts(overlaps, is_false, own)
    ranks, found = _strongest(belief * is_false), _strongest(doubt)
    # A likely fix is not tied to an unlikely one.
    at, partner = in_turn(
        2 * overlaps.image[ranks] + (if_absent["probability"][ranks].to_numpy() >= LIKELY),
        2 * objects.image[found] + (if_present["probability"][found].to_numpy() >= LIKELY),
    )
    forgotten = np.append(np.delete(ranks, at), _runners_up(overlaps, belief * is_false))
    stray, ranks, found = np.delete(found, partner), ranks[at], found[partner]
    # A slip lands on any class, however rare, so the doubted labels are ordered by their own scores.
    against = doubt if overlaps.score is None else 1 - own
    either = 1 - (1 - belief[ranks]) * (1 - against[found])

    def adding(kind: str, rank: np.ndarray, **columns: np.ndarray) -> pd.DataFrame:
        return suspects_of(kind, image=overlaps.image[rank], rank=rank, label=overlaps.label[rank], **columns)

    suspects = [
        adding("wrong_class", ranks, object=found, score=either),
        adding("forgotten_label", forgotten, score=belief[forgotten]),
        suspects_of(
            "stray_label",
            image=objects.image[stray],
            object=stray,
            label=objects.label[stray],
            score=against[stray],
        ),
    ]
    # The labels are at fault if either half of a swap is.
    swaps = 1 - (1 - if_absent.loc[ranks]) * (1 - if_present.loc[found].to_numpy())
    swaps["floor"] = np.maximum(if_absent["floor"][ranks].to_numpy(), if_present["floor"][found].to_numpy())
    verdicts = pd.concat([swaps, if_absent.loc[forgotten], if_present.loc[stray]])
    return Evidence(overlaps, blamed(pd.concat(suspects, ignore_index=True), verdicts), 1 - doubt)


def _strongest(scores: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(scores >= _PLAIN)
    return rows[np.argsort(-scores[rows], kind="stable")]


def _runners_up(overlaps: Overlaps, belief: np.ndarray) -> np.ndarray:
    """The faint false predictions among each class's strongest, which are as many as it has labels.

    Where a model tells a class well from the rest, a forgotten label leads them even with a low score.
    """
    dataset, ranks = overlaps.dataset, np.flatnonzero(belief >= _FAINT)
    labels, label = np.bincount(dataset.objects.label, minlength=len(dataset.classes)), overlaps.label[ranks]
    return ranks[(rank_in_group(label) < labels[label]) & (belief[ranks] < _PLAIN)]


def _place(rising: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How many lie below each value. A tie counts half."""
    return (np.searchsorted(rising, values) + np.searchsorted(rising, values, "right")) / 2


def _verdicts(overlaps: Overlaps, is_false: np.ndarray, own: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`blame` for each false prediction, by rank, and for each true label.

    A true label bears out a high score, and an absent one a low score. Classes on one side only say nothing.
    """
    dataset, objects = overlaps.dataset, overlaps.dataset.objects
    score = np.ones(len(is_false)) if overlaps.score is None else overlaps.score
    shared = np.intersect1d(np.unique(objects.label), np.unique(overlaps.label))
    false = np.flatnonzero(is_false & np.isin(overlaps.label, shared))
    true = np.flatnonzero(np.isin(objects.label, shared))
    unsaid = min(len(dataset.images) * len(shared) - len(true) - len(false), _MOST_SILENCES * len(true))
    absent = np.append(score[false], np.zeros(max(unsaid, 0)))
    if_absent = blame(score[false], score[~is_false])
    if_present = blame(1 - own[true], 1 - absent, prevalence=len(true) / max(len(absent), 1))
    return (
        if_absent.set_axis(false).reindex(range(len(is_false)), fill_value=0),
        if_present.set_axis(true).reindex(range(len(objects)), fill_value=0),
    )


def _belief_and_doubt(
    overlaps: Overlaps, is_false: np.ndarray, own: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How far to believe each prediction, by rank, and to doubt each true label.

    A rare class scores low everywhere, so half of each is the score's place among the class's own: how many
    of its true labels a prediction outscores, and how many images without it outscore a true label.
    """
    dataset, objects = overlaps.dataset, overlaps.dataset.objects
    if overlaps.score is None:
        return np.full(len(is_false), _PLAIN), (1 - own) * _PLAIN
    positives = np.bincount(objects.label, minlength=len(dataset.classes))
    negatives = np.maximum(len(dataset.images) - positives, 1)

    # Scores lie within 0 to 1, so adding twice the class sorts by class and then by score.
    said, true = 2.0 * overlaps.label + overlaps.score, 2.0 * objects.label + own
    rising, false = np.sort(true), np.sort(said[is_false])
    outscores = _place(rising, said) - np.searchsorted(rising, 2.0 * overlaps.label)
    is_outscored = np.searchsorted(false, 2.0 * objects.label + 1.5) - _place(false, true)
    belief = (overlaps.score + outscores / np.maximum(positives, 1)[overlaps.label]) / 2
    doubt = (1 - own + is_outscored / negatives[objects.label]) / 2
    is_scored = np.bincount(overlaps.label, minlength=len(positives)) > 0
    return belief * (positives > 0)[overlaps.label], doubt * is_scored[objects.label]
