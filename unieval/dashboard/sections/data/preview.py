"""A few images with both sides drawn."""

from collections import Counter
from dataclasses import replace

import numpy as np
import streamlit as st

from unieval.core.dataset import Dataset
from unieval.dashboard import widgets
from unieval.dashboard.state import caches
from unieval.dashboard.widgets import component
from unieval.evaluation import Evaluation
from unieval.views.common import picture, tiles
from unieval.views.common.maps import panels
from unieval.views.common.markup import Markup, tag

_PICTURES, _TILES = 4, 9
_LABELS_A_SIDE = 2
UNCLUTTERED = 4  # objects in an image


def draw(evaluation: Evaluation) -> None:
    has_shapes = evaluation.dataset.task.has_shapes
    with widgets.card("A quick check"):
        st.caption(
            "Maps should fit their picture and names. If all are off, so is the reading."
            if evaluation.dataset.task.is_dense
            else "Outlines should sit on their objects, rightly named. If all are off, so is the reading."
            if has_shapes
            else "Most pictures should carry the right name. If hardly any does, check the classes above."
        )
        component.show(_markup(evaluation), "tiles", "reading", key="preview")


@caches.analysis("Drawing a few images")
def _markup(evaluation: Evaluation) -> Markup:
    distribution, dataset = evaluation.distribution, evaluation.dataset
    if not dataset.task.has_shapes:
        return tiles.strip(distribution, _spread(np.arange(len(distribution.table)), _TILES), size=112)
    if dataset.task.is_dense:
        return tag("div", (panels(dataset, image) for image in _telling_images(dataset)[:2]))
    figures, every_mark = [], []
    for image in _telling_images(dataset):
        marks = with_few_labels(picture.other_marks(distribution.table, image, None))
        marked = picture.marked(dataset, image, marks, height=230)
        figures.append(tag("figure", marked, tag("figcaption", dataset.images.names[image])))
        every_mark += marks
    return tag("div.reading-check", figures) + picture.legend(every_mark)


def with_few_labels(marks: list[picture.Mark]) -> list[picture.Mark]:
    """In a small picture, more than the largest shapes' labels would hide the outlines."""
    named: Counter[str] = Counter()
    sparse = []
    for mark in sorted(marks, key=lambda mark: -mark.box[2] * mark.box[3]):
        named[mark.role] += 1
        sparse.append(mark if named[mark.role] <= _LABELS_A_SIDE else replace(mark, label=""))
    return sorted(sparse, key=lambda mark: mark.role != "truth")


def _telling_images(dataset: Dataset) -> np.ndarray:
    """Images that have a picture, both sides and little clutter, chosen without regard to success."""
    count = len(dataset.images)
    objects = np.bincount(dataset.objects.image, minlength=count)
    wishes = (
        dataset.pictures.found if dataset.pictures else objects > 0,
        objects > 0,
        np.bincount(dataset.predictions.image, minlength=count) > 0,
    )
    rows = np.arange(count)
    for wish in wishes:
        rows = rows[wish[rows]] if wish[rows].any() else rows
    few = max([UNCLUTTERED, *np.sort(objects[rows])[:_PICTURES]])
    return _spread(rows[objects[rows] <= few], _PICTURES)


def _spread(rows: np.ndarray, count: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(int)]
