"""What a model's shapes say against the labels: a wrong class, a bad shape, or a label missing."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from unieval.analysis.label_issues.blame import blame
from unieval.analysis.label_issues.evidence import SAME_PLACE, Evidence, blamed, suspects_of
from unieval.core.dataset import Annotations, Dataset
from unieval.matching.overlaps import Overlaps, similar_pairs

_TOUCHING, _NEARBY, _CLEARLY_OFF, LOOSE, TIGHT = 0.1, 0.3, 0.4, 0.6, 0.75  # IoUs
_LEAST_CONFIDENCE = 0.05
_COUNTED, _LISTED = 0.03, 0.1  # of clarity times trust. The faintest are counted, to show how errors fall
_DEFENCE = 0.8  # how much of a suspicion a label sheds if any prediction, however weak, fits it


class _Kind(NamedTuple):
    prevalence: float  # beside the other kinds: a thing is overlooked more easily than it is mislabelled
    trust: float  # the power of the trust in the prediction, in the score
    size: float  # the same of its size: small things are hard to see, and harder to outline


_KINDS = {"wrong_class": _Kind(1, 0.5, 0), "bad_box": _Kind(1, 0.5, 0.5), "missing_object": _Kind(2, 2, 0.15)}


def about_shapes(overlaps: Overlaps) -> Evidence:
    """A suspect's clarity is how plainly label and prediction conflict, however sure the model is."""
    dataset, objects = overlaps.dataset, overlaps.dataset.objects
    trust = trust_in(overlaps)
    heard = len(trust)
    near = np.flatnonzero((overlaps.rank < heard) & (overlaps.iou >= _TOUCHING))
    rank, found, iou = overlaps.rank[near], overlaps.object[near], overlaps.iou[near]
    same, sure, counts = overlaps.same_class[near], trust[rank], ~(objects.ignored | objects.groups)[found]

    own_fit = highest(rank, iou * same, heard)  # each prediction's best overlap with its own class
    is_own = same & (iou == own_fit[rank])
    fits = is_own * ramp(iou, SAME_PLACE, TIGHT)
    confirmed = highest(found, sure * is_own * ramp(iou, _NEARBY, SAME_PLACE), len(objects))
    support = highest(found, sure * fits, len(objects))
    undefended = 1 - _DEFENCE * highest(found, fits, len(objects))[found]

    unexplained = 1 - ramp(own_fit, _CLEARLY_OFF, TIGHT)
    wrong_class = (unexplained[rank] - confirmed[found] / sure) * ramp(iou, _CLEARLY_OFF, LOOSE) * ~same
    misfit = ramp(iou, _TOUCHING, _NEARBY) * (1 - ramp(iou, _CLEARLY_OFF, TIGHT))
    bad_box = (1 - support[found] / sure) * misfit * is_own
    # Any label may account for a prediction, but one of another class has to fit it closely.
    accounts = np.where(same, ramp(iou, _TOUCHING, SAME_PLACE), ramp(iou, SAME_PLACE, TIGHT) * counts)
    missing = (1 - highest(rank, accounts, heard)) * _labelled(dataset)[overlaps.label[:heard]]
    # The truth does not claim to have labelled what goes unjudged.
    is_judged = ~overlaps.unjudged[:heard]
    missing, wrong_class = missing * is_judged, wrong_class * is_judged[rank]

    def claims(kind: str, clarity: np.ndarray) -> pd.DataFrame:
        at = np.flatnonzero((clarity * sure >= _COUNTED) & counts)
        return suspects_of(kind, object=found[at], rank=rank[at], clarity=clarity[at])

    strays = np.flatnonzero(missing * trust >= _COUNTED)
    suspects = pd.concat(
        [
            claims("wrong_class", wrong_class * undefended),
            claims("bad_box", bad_box * undefended),
            suspects_of("missing_object", rank=strays, clarity=missing[strays]),
        ]
    )
    suspects = _one_each(overlaps, suspects.assign(score=suspects["clarity"] * trust[suspects["rank"]]))

    confidence = trust if overlaps.score is None else overlaps.score
    agreed = highest(found, confidence[rank] * (is_own & counts & (iou >= SAME_PLACE)), len(objects))
    # A second guess at a confirmed label's class is no suspect, but shows how the model's confusions fall.
    is_hedge = (sure < confirmed[found]) & counts & (iou >= SAME_PLACE) & (own_fit[rank] < _CLEARLY_OFF)
    hedged = {"wrong_class": confidence[np.setdiff1d(rank[is_hedge], suspects["rank"])]}
    parts = []
    for name, kind in _KINDS.items():
        part = suspects[suspects["kind"] == name]
        ranks, clarity = part["rank"].to_numpy(), part.pop("clarity").to_numpy()
        score = clarity * trust[ranks] ** kind.trust * _size(overlaps, ranks) ** kind.size
        verdicts = blame(
            confidence[ranks], agreed[agreed > 0], clarity, kind.prevalence, hedged.get(name, ())
        )
        parts.append(blamed(part.assign(score=score), verdicts)[part["score"].to_numpy() >= _LISTED])
    return Evidence(overlaps, pd.concat(parts, ignore_index=True), support)


def _size(overlaps: Overlaps, ranks: np.ndarray) -> np.ndarray:
    """The share of the labels that are no larger than each prediction."""
    areas = np.sort(overlaps.dataset.objects.area)
    smaller = np.searchsorted(areas, overlaps.dataset.predictions.area[overlaps.order[ranks]], "right")
    return (smaller + 1) / (len(areas) + 1)


def _one_each(overlaps: Overlaps, suspects: pd.DataFrame) -> pd.DataFrame:
    """The strongest claim of each prediction, on each label, and on each unlabelled thing."""
    suspects = suspects.sort_values("score", ascending=False, kind="stable").drop_duplicates("rank")
    suspects = suspects.assign(image=overlaps.image[suspects["rank"]], label=overlaps.label[suspects["rank"]])
    is_stray = suspects["object"] < 0
    parts = [suspects[~is_stray].drop_duplicates(["kind", "object"]), _distinct(overlaps, suspects[is_stray])]
    return pd.concat(parts, ignore_index=True)


def trust_in(overlaps: Overlaps) -> np.ndarray:
    """How far to believe each prediction that is worth hearing, by rank.

    One model's 0.6 is another's 0.99, so half of it is the confidence's place among the model's own hits.
    """
    if overlaps.score is None:
        return np.full(len(overlaps.order), 0.5)
    score = overlaps.score[: np.count_nonzero(overlaps.score >= _LEAST_CONFIDENCE)]
    is_hit = overlaps.same_class & (overlaps.iou >= SAME_PLACE)
    objects = len(overlaps.dataset.objects)
    best = highest(overlaps.object[is_hit], overlaps.score[overlaps.rank[is_hit]], objects)
    hits = np.sort(best[best > 0])
    return (score + np.searchsorted(hits, score, "right") / len(hits)) / 2 if len(hits) else score


def _labelled(dataset: Dataset) -> np.ndarray:
    """Whether the truth sets out to label each class: a model may know many more."""
    has_objects = np.bincount(dataset.objects.label, minlength=len(dataset.classes)) > 0
    ids = dataset.classes.ids
    return has_objects if ids is None else np.array([id is not None for id in ids], bool)


def _distinct(overlaps: Overlaps, strays: pd.DataFrame) -> pd.DataFrame:
    """Of several predictions on one unlabelled thing, the strongest. `strays` is in falling score."""
    shapes = shapes_at(overlaps.dataset.predictions, overlaps.order[strays["rank"]])
    one, other, _ = similar_pairs(shapes, shapes, SAME_PLACE)
    return strays[np.bincount(one[one > other], minlength=len(strays)) == 0]


def shapes_at(side: Annotations, rows: np.ndarray) -> Annotations:
    return Annotations(image=side.image[rows], label=side.label[rows], shapes=side.shapes[rows])


def highest(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    highest = np.zeros(count)
    np.maximum.at(highest, groups, values.astype(float))
    return highest


def ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """0 up to `low`, 1 from `high`, and a straight line between."""
    return np.clip((values - low) / (high - low), 0, 1)
