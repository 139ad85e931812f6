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
    """The margin between the predicted class's probability and the label's."""
    objects, scores = overlaps.dataset.objects, overlaps.dataset.predictions.class_scores
    rank, found, agrees = overlaps.rank, overlaps.object, overlaps.same_class
    sure = np.full(len(rank), 0.5) if overlaps.score is None else overlaps.score[rank]
    support = np.zeros(len(objects))
    support[found] = sure * agrees if scores is None else scores[overlaps.order[rank], objects.label[found]]
    suspects = suspects_of(
        "wrong_class",
        image=objects.image[found],
        object=found,
        rank=rank,
        label=overlaps.label[rank],
        score=np.maximum(sure - support[found], 0),
    )
    return Evidence(overlaps, blamed(suspects[~agrees], blame(sure[~agrees], sure[agrees])), support)
