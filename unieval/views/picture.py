"""A whole image, or a part of it, with labelled marks. It needs no script, and its styles are "tiles"."""

from collections.abc import Sequence

import numpy as np

from unieval.analysis.distribution import Distribution
from unieval.imaging.crops import view_through, whole_image, window_round
from unieval.imaging.marks import Box, Mark, bounds, object_mark, pair_marks, prediction_mark
from unieval.imaging.pictures import Size, declared_size, open_scaled
from unieval.matching.pairs import PairTable
from unieval.model.dataset import Dataset
from unieval.model.outcomes import OUTCOMES
from unieval.views.markup import escape
from unieval.views.outlines import SIGNS, colour, data_uri, line_keys, lines, outcome_keys

__all__ = ["Mark", "legend", "marked", "object_mark", "other_marks", "prediction_mark", "whole"]

MOST_MARKS = 300  # of each side, in one picture
_MOST_LABELS = 24
_ZOOM_CONTEXT = 1.8


def whole(distribution: Distribution, image: int, row: int | None = None, height: int = 420) -> str:
    """An image with all its objects and predictions, and a legend. The pair `row`, if given, stands out."""
    table = distribution.table
    marks = other_marks(table, image, row) + ([] if row is None else pair_marks(table, [row]))
    return marked(table.dataset, image, marks, height=height) + legend(marks)


def other_marks(table: PairTable, image: int, row: int | None) -> list[Mark]:
    """Everything in an image but the pair `row`, and faint if there is such a pair."""
    dataset, faint = table.dataset, row is not None
    if dataset.task == "classification":
        return []
    objects = np.flatnonzero(dataset.objects.image == image)[:MOST_MARKS]
    rows = np.flatnonzero(table.image[: table.kept] == image)[:MOST_MARKS]
    own = -1 if row is None else table.object[row]
    return [object_mark(dataset, found, faint) for found in objects if found != own] + [
        prediction_mark(dataset, table.prediction[other], OUTCOMES[table.outcome[other]], faint=faint)
        for other in rows
        if other != row
    ]


def legend(marks: Sequence[Mark]) -> str:
    outcomes = [outcome for outcome in OUTCOMES if any(mark.outcome == outcome for mark in marks)]
    return f'<div class="legend crop-legend">{line_keys()}{outcome_keys(outcomes)}</div>' if marks else ""


def marked(dataset: Dataset, image: int, marks: Sequence[Mark], zoom: bool = False, height: int = 420) -> str:
    """An image with any marks, as wide as there is room for and at most `height` pixels high.

    With `zoom` it is a square round the marks that are not faint.
    """
    around = bounds([mark.box for mark in marks if not mark.faint]) if zoom else None

    def window_for(size: Size | None) -> Box:
        if around:
            return window_round(dataset, around, size, _ZOOM_CONTEXT)
        return whole_image(dataset, size or _room_for(marks))

    def pixels_for(size: Size | None) -> tuple[int, int]:
        shape = 1 if around else np.divide(*(size or window_for(None)[2:]))
        sharp = height * 1.5 * min(1, 2 / shape)
        return max(round(sharp * shape), 1), max(round(sharp), 1)

    def scale_for(size: Size) -> float:
        return pixels_for(size)[1] / size[1] * whole_image(dataset, size)[3] / window_for(size)[3]

    opened = open_scaled(dataset, image, scale_for)
    size = opened.size if opened else declared_size(dataset, image)
    window, pixels = window_for(size), pixels_for(size)
    if opened:
        picture = data_uri(view_through(dataset, opened, window, pixels))
        inside = f'<img src="{picture}" alt="{escape(dataset.images.names[image])}">'
    else:
        why = (
            "No pictures were given" if dataset.pictures is None else "This picture is missing or unreadable"
        )
        inside = f'<span class="absent">{why}</span>'
    inside += lines(marks, window, pixels, dataset.normalised) + _labels(marks, window)
    shape = pixels[0] / pixels[1]
    style = f"aspect-ratio:{shape:.4f};max-width:min({height * shape:.0f}px,var(--tallest,200vh)*{shape:.4f})"
    return f'<div class="marked-picture" style="{style}">{inside}</div>'


def _room_for(marks: Sequence[Mark]) -> Size:
    """A stand-in for the size of an image that nobody stated."""
    x, y, width, height = bounds([mark.box for mark in marks]) or (0, 0, 1, 1)
    return max(x + width, 1) * 1.05, max(y + height, 1) * 1.05


def _labels(marks: Sequence[Mark], window: Box) -> str:
    """Truth is named above its shape, a prediction below, and a rival's one line further down."""
    named = [mark for mark in marks if mark.label]
    if len(named) > _MOST_LABELS:
        named = [mark for mark in named if not mark.faint and mark.outcome != "correct"][:_MOST_LABELS]
    return "".join(_label(mark, window) for mark in named)


def _label(mark: Mark, window: Box) -> str:
    x, y, width, height = mark.box
    left, right = ((end - window[0]) / window[2] for end in (x, x + width))
    top, bottom = ((end - window[1]) / window[3] for end in (y, y + height))
    if right < 0 or left > 1 or bottom < 0 or top > 1:
        return ""
    if left > 0.75 or (mark.role == "rival" and right > 0.25):
        place = f"right:{max(1 - right, 0):.1%}"
    else:
        place = f"left:{max(left, 0):.1%}"
    if mark.role == "truth":
        place += f";top:max(0px,{top:.1%} - 19px)"
    else:
        place += f";top:min(100% - 18px,{bottom:.1%} + {21 if mark.role == 'rival' else 2}px)"
    sign = f"{SIGNS[mark.outcome]} " if mark.outcome else ""
    return (
        f'<span class="mark-label {mark.role}{" faint" * mark.faint}" style="{colour(mark.outcome)};{place}">'
        f"{sign}{escape(mark.label)}</span>"
    )
