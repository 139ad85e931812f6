"""One model's suspects, weighed by what other models say, likeliest first."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.label_issues.blame import COLUMNS, LIKELY, SHARES, cautious
from unieval.analysis.label_issues.evidence import SAME_PLACE, Evidence, gather
from unieval.analysis.label_issues.repeats import repeated_labels
from unieval.core.dataset import Annotations, Dataset
from unieval.core.errors import InputError
from unieval.geometry.boxes import Boxes
from unieval.matching.arrays import rank_in_group
from unieval.matching.overlaps import Overlaps, similar_pairs

FEWEST_LABELS = 100  # for probabilities and an estimate
_VETO = 0.75  # how much of its score a suspect loses if every other model is sure that the label is right


def rank_suspects(overlaps: Overlaps, others: Sequence[Overlaps] = ()) -> pd.DataFrame:
    """The columns of `Evidence.suspects`, less `floor`, and `models`: how many point at the same fix."""
    suspects = gather(overlaps).suspects
    own = suspects["score"].to_numpy()
    innocence, dissent = np.ones(len(suspects)), np.zeros(len(suspects))
    models = np.ones(len(suspects), int)
    for other in others:
        vote, support = _opinion(overlaps, suspects, gather(other))
        innocence = innocence * (1 - vote)
        dissent += np.where(vote > 0, 0, support) / len(others)
        models += vote > 0
    score = (own + (1 - own) * (1 - innocence)) * (1 - _VETO * dissent)
    suspects = _dealt_by_score(suspects.assign(score=score, models=models))
    repeats = [repeated_labels(overlaps).assign(models=0)] if overlaps.dataset.task.has_shapes else []
    has_repeats = any(each["low"].sum() >= 1 for each in repeats)
    ranked = pd.concat([cautious(suspects, has_repeats), *repeats]).drop(columns="floor")
    if len(overlaps.dataset.objects) < FEWEST_LABELS:
        ranked[["probability", *SHARES]] = np.nan
    elif not overlaps.dataset.task.is_single_label:  # only the probability compares one kind with another
        ranked["score"] = ranked["probability"]
    return ranked.sort_values("score", ascending=False, kind="stable", ignore_index=True)


def likely(suspects: pd.DataFrame, at_least: float = LIKELY) -> pd.DataFrame:
    """The default list. It keeps the suspects of a data set too small to give them a probability."""
    return suspects[~(suspects["probability"] < at_least)]


def _dealt_by_score(suspects: pd.DataFrame) -> pd.DataFrame:
    """Within each kind, the highest score gets the highest probability.

    The score knows more than the confidence does, so it is the better order. The totals stay as they are:
    models share their mistakes, so a second one's agreement is no measure of how many labels are wrong.
    """
    by_score = suspects.sort_values(["kind", "score"], ascending=False, kind="stable")
    by_blame = suspects.sort_values(["kind", "probability"], ascending=False, kind="stable")
    return by_score.assign(**{name: by_blame[name].to_numpy() for name in COLUMNS})


def within(suspects: pd.DataFrame, distribution: Distribution) -> pd.DataFrame:
    """The suspects whose object or prediction is selected."""
    if distribution.whole_images:
        return suspects[distribution.images[suspects["image"]]]
    table, selected = distribution.table, np.append(distribution.selected, False)
    object_row = np.append(table.row_of_object, -1)[suspects["object"]]
    prediction_row = table.row_of_rank(suspects["rank"].to_numpy())
    return suspects[selected[object_row] | selected[prediction_row]]


def _opinion(overlaps: Overlaps, suspects: pd.DataFrame, other: Evidence) -> tuple[np.ndarray, np.ndarray]:
    """For each suspect, another model's score for the same fix, and its support for the label as it is."""
    dataset, theirs = overlaps.dataset, other.overlaps.dataset
    if dataset.task.has_shapes != theirs.task.has_shapes:
        raise InputError("A classifier and a detector cannot judge the same labels. Give models of one kind.")
    image = pd.Index(dataset.images.names).get_indexer(pd.Index(theirs.images.names))
    label = pd.Index(dataset.classes.names).get_indexer(pd.Index(theirs.classes.names))
    found = _same_objects(dataset, theirs, image, label)
    support = np.zeros(len(dataset.objects) + 1)  # the last stands for "no object"
    support[found] = other.support
    support[-1] = 0

    said = other.suspects
    said = said.assign(
        image=image[said["image"]], label=label[said["label"]], object=np.append(found, -1)[said["object"]]
    )
    said = said[said["image"] >= 0]
    same_fix = ["kind", "image", "object", "label"]
    votes = suspects[same_fix].merge(
        said[(said["object"] >= 0) | (said["kind"] == "forgotten_label")], "left", same_fix
    )
    vote = np.array(votes["score"].fillna(0))

    strays = np.flatnonzero(suspects["kind"] == "missing_object")
    said = said[said["kind"] == "missing_object"]
    if len(strays) and len(said):
        own, others = _boxes(overlaps, suspects.iloc[strays]), _boxes(other.overlaps, said)
        mine, yours, _ = similar_pairs(own, others, SAME_PLACE)
        agree = own.label[mine] == others.label[yours]
        np.maximum.at(vote, strays[mine[agree]], said["score"].to_numpy()[yours[agree]])
    return vote, support[suspects["object"]]


def _boxes(overlaps: Overlaps, suspects: pd.DataFrame) -> Annotations:
    """Boxes are what a model of boxes and a model of masks have in common."""
    boxes = Boxes.of(overlaps.dataset.predictions.box[overlaps.order[suspects["rank"]]])
    return Annotations(image=suspects["image"].to_numpy(), label=suspects["label"].to_numpy(), shapes=boxes)


def _same_objects(dataset: Dataset, theirs: Dataset, image: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Our row for each of their objects, or -1 on an image that we lack."""

    def places(objects: Annotations, images: np.ndarray) -> pd.Index:
        return pd.Index((images.astype(np.int64) << 32) + rank_in_group(objects.image))

    their_image = image[theirs.objects.image]
    found = places(dataset.objects, dataset.objects.image).get_indexer(places(theirs.objects, their_image))
    shared = their_image >= 0
    same_class = np.append(dataset.objects.label, np.int32(-2))[found] == label[theirs.objects.label]
    if not (image >= 0).any() or not same_class[shared].all():
        raise InputError(
            "These models were evaluated against different ground truth. Give them the same one."
        )
    return found
