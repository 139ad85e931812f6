"""What the page shows, for Share to export. Whatever draws a count offers the very pairs behind it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from unieval.analysis.wording import counted
from unieval.dashboard.state import session
from unieval.evaluation import Evaluation
from unieval.export.labelling.batch import TaskBatch
from unieval.export.selection import images_of, selection_coco, selection_csv


@dataclass(frozen=True)
class Offer:
    """The files are only made on a click."""

    words: str
    csv: Callable[[], bytes]
    coco: Callable[[], bytes] | None = None
    images: TaskBatch | None = None  # as tasks for a labelling tool


def pairs(
    evaluation: Evaluation, where: str, rows: np.ndarray | None = None, baseline: Evaluation | None = None
) -> Offer:
    """An evaluation's pairs, or just some `rows` of its pair table. `where` says which they are."""
    shown, other = evaluation.distribution, None if baseline is None else baseline.distribution
    count = len(shown.members if rows is None else rows)
    coco = None if not evaluation.dataset.task.has_objects else partial(selection_coco, shown, rows)
    images = None if shown.dataset.task.is_dense else TaskBatch(shown.table, images_of(shown, rows))
    return Offer(
        f"The {counted(count, 'pair')} {where}", partial(selection_csv, shown, rows, other), coco, images
    )


def offer(make: Callable[[], Offer]) -> None:
    """`make` is only called while Share is open."""
    session.collected("offers").append(make)


def offers() -> list[Offer]:
    return [make() for make in session.collected("offers")]
