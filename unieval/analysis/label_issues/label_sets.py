"""What a model says against images' several labels: one is forgotten, does not apply, or is another."""

import numpy as np
import pandas as pd

from unieval.analysis.label_issues.blame import LIKELY, blame
from unieval.analysis.label_issues.evidence import Evidence, blamed, suspects_of
from unieval.matching.label_sets import in_turn
from unieval.matching.overlaps import Overlaps

_LEAST_SCORE = 0.5
_MOST_SILENCES = 50  # for each true label, so that thousands of classes stay cheap


def about_label_sets(overlaps: Overlaps) -> Evidence:
    objects = overlaps.dataset.objects
    is_false = np.ones(len(overlaps.order), bool)
    is_false[overlaps.rank] = False
    belief, doubt, denied = _belief_and_doubt(overlaps, is_false)
    # A true label bears out the belief in it, and an absent one the doubt about it.
    if_absent = blame(belief[is_false], belief[~is_false]).set_axis(np.flatnonzero(is_false))
    if_present = blame(doubt, denied, prevalence=len(doubt) / max(len(denied), 1))
    ranks, found = _strongest(belief * is_false), _strongest(doubt)
    # A likely fix is not tied to an unlikely one.
    at, partner = in_turn(
        2 * overlaps.image[ranks] + (if_absent["probability"][ranks].to_numpy() >= LIKELY),
        2 * objects.image[found] + (if_present["probability"][found].to_numpy() >= LIKELY),
    )
    forgotten, stray = np.delete(ranks, at), np.delete(found, partner)
    ranks, found = ranks[at], found[partner]

    def adding(kind: str, rank: np.ndarray, **columns: np.ndarray) -> pd.DataFrame:
        return suspects_of(kind, image=overlaps.image[rank], rank=rank, label=overlaps.label[rank], **columns)

    suspects = [
        adding("wrong_class", ranks, object=found, score=(belief[ranks] + doubt[found]) / 2),
        adding("forgotten_label", forgotten, score=belief[forgotten]),
        suspects_of(
            "stray_label",
            image=objects.image[stray],
            object=stray,
            label=objects.label[stray],
            score=doubt[stray],
        ),
    ]
    swaps = (if_absent.loc[ranks] + if_present.loc[found].to_numpy()) / 2
    verdicts = pd.concat([swaps, if_absent.loc[forgotten], if_present.loc[stray]])
    return Evidence(overlaps, blamed(pd.concat(suspects, ignore_index=True), verdicts), 1 - doubt)


def _strongest(scores: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(scores >= _LEAST_SCORE)
    return rows[np.argsort(-scores[rows], kind="stable")]


def _place(rising: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How many lie below each value. A tie counts half."""
    return (np.searchsorted(rising, values) + np.searchsorted(rising, values, "right")) / 2


def _belief_and_doubt(overlaps: Overlaps, is_false: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The belief in each prediction, by rank, and the doubt about each true label and each absent one.

    A rare class scores low everywhere, so half of each is the score's place among the class's own: how many
    of its true labels a prediction outscores, and how many images without it outscore a true label.
    """
    dataset, objects, classes = overlaps.dataset, overlaps.dataset.objects, len(overlaps.dataset.classes)
    positives = np.bincount(objects.label, minlength=classes)
    negatives = len(dataset.images) - positives
    silences = negatives - np.bincount(overlaps.label[is_false], minlength=classes)
    unsaid = np.repeat(np.arange(classes), np.clip(silences, 0, _MOST_SILENCES * positives))
    own = np.zeros(len(objects))
    if overlaps.score is None:
        own[overlaps.object] = 1
        return (
            np.full(len(is_false), _LEAST_SCORE),
            (1 - own) * _LEAST_SCORE,
            np.full(len(unsaid), _LEAST_SCORE),
        )
    own[overlaps.object] = overlaps.score[overlaps.rank]

    # Scores lie within 0 to 1, so adding twice the class sorts by class and then by score.
    said = 2.0 * overlaps.label + overlaps.score
    true, false = np.sort(2.0 * objects.label + own), np.sort(said[is_false])
    outscores = _place(true, said) - np.searchsorted(true, 2.0 * overlaps.label)
    belief = (overlaps.score + outscores / np.maximum(positives, 1)[overlaps.label]) / 2
    is_judged = (np.bincount(overlaps.label, minlength=classes) > 0) & (positives > 0)

    def doubt(label: np.ndarray, score: np.ndarray) -> np.ndarray:
        ends = np.searchsorted(false, 2.0 * np.arange(classes) + 1.5)
        is_outscored = ends[label] - _place(false, 2.0 * label + score)
        return (1 - score + is_outscored / np.maximum(negatives, 1)[label]) / 2 * is_judged[label]

    denied = doubt(
        np.append(overlaps.label[is_false], unsaid),
        np.append(overlaps.score[is_false], np.zeros(len(unsaid))),
    )
    return belief * is_judged[overlaps.label], doubt(objects.label, own), denied[denied > 0]
