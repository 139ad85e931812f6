"""What one model's predictions say against the labels. No threshold or setting changes it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from unieval.analysis.label_issues.blame import COLUMNS, blame
from unieval.core.errors import InputError
from unieval.core.task import Task
from unieval.matching.overlaps import Overlaps

SAME_PLACE = 0.5  # IoU from which two shapes are on one thing
NEW_SHAPES = ("bad_box", "missing_object")  # the kinds of fix that draw one
_AT_RANDOM = 0.3  # the share of wrong classes that are no look-alike
_LEAST_PROBABILITY = 1e-12


@dataclass(frozen=True, eq=False)
class Evidence:
    """`suspects` has a kind, rows of the dataset (image, object, rank, label; -1 for none), a score that
    ranks them within a kind, and the columns of `blame`."""

    overlaps: Overlaps
    suspects: pd.DataFrame
    support: np.ndarray  # for each object, how firmly the model confirms its label, from 0 to 1


def no_evidence(task: Task) -> str:
    return (
        f"No fixes are suggested for {task.title.lower()}: with no confidence, a wrong label cannot be told "
        "from a wrong prediction. To look for faulty labels, order the grid by its worst images."
    )


def gather(overlaps: Overlaps) -> Evidence:
    """Where a fix cannot hold the task's shapes, none that needs a new shape is suggested."""
    task = overlaps.dataset.task
    if task.label_evidence is None:
        raise InputError(no_evidence(task))
    evidence: Evidence = task.label_evidence(overlaps)
    is_kept = task.can_redraw | ~evidence.suspects["kind"].isin(NEW_SHAPES)
    return replace(evidence, suspects=evidence.suspects[is_kept])


def suspects_of(kind: str, **columns: np.ndarray | int) -> pd.DataFrame:
    return pd.DataFrame({"kind": kind, "object": -1, "rank": -1, "label": -1} | columns)


def blamed(suspects: pd.DataFrame, verdicts: pd.DataFrame) -> pd.DataFrame:
    return suspects.assign(**{name: verdicts[name].to_numpy() for name in COLUMNS})


def about_classes(overlaps: Overlaps) -> Evidence:
    """What a classifier says against each image's one label."""
    dataset, objects = overlaps.dataset, overlaps.dataset.objects
    rank, found, agrees = overlaps.rank, overlaps.object, overlaps.same_class
    scores = dataset.predictions.class_scores
    sure = np.full(len(rank), 0.5) if overlaps.score is None else overlaps.score[rank]
    support = np.zeros(len(objects))
    support[found] = sure * agrees if scores is None else scores[overlaps.order[rank], objects.label[found]]
    agreed, rank, found, sure = sure[agrees], rank[~agrees], found[~agrees], sure[~agrees]
    said, score = overlaps.label[rank], sure
    if scores is not None:
        score = _slip_score(said, objects.label[found], sure, support[found], len(dataset.classes))
    suspects = suspects_of(
        "wrong_class", image=objects.image[found], object=found, rank=rank, label=said, score=score
    )
    return Evidence(overlaps, blamed(suspects, blame(sure, agreed)), support)


def _slip_score(
    said: np.ndarray, given: np.ndarray, sure: np.ndarray, own: np.ndarray, classes: int
) -> np.ndarray:
    """How much better a slip explains each disputed label than its `own` probability does, from 0 to 1.

    A slip lands on any class, or on a look-alike: one that the disputes often pair with the class `said`.
    """
    disputes, others = pd.Series(said), max(classes - 1, 1)
    alike, of_class = (disputes.groupby(by).transform("size").to_numpy() for by in ([said, given], said))
    look_alike = (others * alike + 1) / (of_class + 1)  # 1 where disputes fall evenly on the other classes
    slip = _AT_RANDOM * (1 - own) + (1 - _AT_RANDOM) * look_alike * sure
    # The root keeps scores away from 1, where other models' votes could not move them.
    return 1 - (1 + slip / np.maximum(own, _LEAST_PROBABILITY)) ** -0.25
