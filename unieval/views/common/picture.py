"""A whole image, or a part of it, with labelled marks. It needs no script, and its styles are "tiles"."""

import math
from collections.abc import Sequence

import numpy as np

from unieval.core.dataset import Dataset
from unieval.core.outcomes import ERRORS, OUTCOME_TITLES, OUTCOMES
from unieval.imaging.crops import view_through, whole_image, window_round
from unieval.imaging.marks import Box, Mark, bounds, object_mark, prediction_mark
from unieval.imaging.pictures import Size, declared_size, open_scaled
from unieval.matching.pairs import PairTable
from unieval.views.common.markup import NOTHING, Markup, join, tag
from unieval.views.common.outlines import (
    SIGNS,
    ModelAndRival,
    colour,
    data_uri,
    line_keys,
    lines,
    outcome_keys,
)

__all__ = ["Mark", "legend", "marked", "object_mark", "other_marks", "prediction_mark"]

MOST_MARKS = 300  # of each side, in one picture
_MOST_LABELS = 16
_LETTER, _LINE = 7, 19  # about the pixels that a label takes
_SHARPNESS = 1.5
_ZOOM_CONTEXT = 1.8


def other_marks(table: PairTable, image: int, row: int | None) -> list[Mark]:
    """Everything in an image but the pair `row`, and faint if there is such a pair."""
    dataset, faint = table.dataset, row is not None
    if not dataset.task.has_objects:
        return []
    objects = np.flatnonzero(dataset.objects.image == image)[:MOST_MARKS]
    rows = np.flatnonzero(table.image[: table.kept] == image)[:MOST_MARKS]
    own = -1 if row is None else table.object[row]
    return [object_mark(dataset, found, faint) for found in objects if found != own] + [
        prediction_mark(dataset, table.prediction[other], OUTCOMES[table.outcome[other]], faint=faint)
        for other in rows
        if other != row
    ]


def legend(marks: Sequence[Mark], names: ModelAndRival | None = None) -> Markup:
    outcomes = [outcome for outcome in OUTCOMES if any(mark.outcome == outcome for mark in marks)]
    return tag("div.legend.crop-legend", line_keys(names), outcome_keys(outcomes)) if marks else NOTHING


def marked(
    dataset: Dataset, image: int, marks: Sequence[Mark], zoom: bool = False, height: int = 420
) -> Markup:
    """An image with any marks, as wide as there is room for and at most `height` pixels high.

    With `zoom` it is a square round the marks that are not faint.
    """
    around = bounds([mark.box for mark in marks if not mark.faint]) if zoom else None

    def window_for(size: Size | None) -> Box:
        if around:
            return window_round(dataset, around, size, _ZOOM_CONTEXT)
        return whole_image(dataset, size or room_for([mark.box for mark in marks]))

    def pixels_for(size: Size | None) -> tuple[int, int]:
        shape = 1 if around else np.divide(*(size or window_for(None)[2:]))
        sharp = height * _SHARPNESS * min(1, 2 / shape)
        return max(round(sharp * shape), 1), max(round(sharp), 1)

    def scale_for(size: Size) -> float:
        return pixels_for(size)[1] / size[1] * whole_image(dataset, size)[3] / window_for(size)[3]

    opened = open_scaled(dataset, image, scale_for)
    size = opened.size if opened else declared_size(dataset, image)
    window, pixels = window_for(size), pixels_for(size)
    if opened:
        in_file = opened.picture.height * window[3] / whole_image(dataset, opened.size)[3]
        shrink = min(2 * in_file / pixels[1], 1)  # a browser can enlarge a small picture itself
        sent = math.ceil(pixels[0] * shrink), math.ceil(pixels[1] * shrink)
        picture = data_uri(view_through(dataset, opened, window, sent))
        inside = tag("img", src=picture, alt=dataset.images.names[image])
    else:
        inside = tag("span.absent", why_absent(dataset))
    shape = pixels[0] / pixels[1]
    inside += lines(marks, window, pixels)
    inside += _names(marks, window, (pixels[0] / _SHARPNESS, pixels[1] / _SHARPNESS))
    style = f"aspect-ratio:{shape:.4f};max-width:min({height * shape:.0f}px,var(--tallest,200vh)*{shape:.4f})"
    return tag("div.marked-picture", inside, style=style)


def why_absent(dataset: Dataset) -> str:
    return "No pictures were given" if dataset.pictures is None else "This picture is missing or unreadable"


def room_for(boxes: list[Box]) -> Size:
    """A stand-in for the size of an image that nobody stated."""
    x, y, width, height = bounds(boxes) or (0, 0, 1, 1)
    return max(x + width, 1) * 1.05, max(y + height, 1) * 1.05


def _names(marks: Sequence[Mark], window: Box, size: Size) -> Markup:
    """Every mark in view is named on hover, and as many as have room get a label, errors first."""
    scale = np.tile(np.divide(size, window[2:]), 2)
    boxes = {mark: tuple((np.array(mark.box) - (*window[:2], 0, 0)) * scale) for mark in marks if mark.label}
    in_view = [mark for mark, box in boxes.items() if _overlap(box, (0, 0, *size))]
    largest_first = sorted(in_view, key=lambda mark: -mark.box[2] * mark.box[3])
    overlays = [_hover_area(mark, boxes[mark], size) for mark in largest_first]
    taken: list[Box] = []
    for mark in sorted(in_view, key=lambda mark: (mark.faint, mark.outcome not in ERRORS)):
        words = f"{SIGNS[mark.outcome]} {mark.label}" if mark.outcome else mark.label
        for room in _rooms(mark, boxes[mark], len(words) * _LETTER + 10, size):
            if len(taken) < _MOST_LABELS and not any(_overlap(room, other) for other in taken):
                taken.append(room)
                place = f"left:{room[0] / size[0]:.1%};top:min({room[1] / size[1]:.1%},100% - {_LINE}px)"
                style = f"{colour(mark.outcome)};{place}"
                overlays.append(
                    tag(f"span.mark-label.{mark.role}{'.faint' * mark.faint}", words, style=style)
                )
                break
    return join(overlays)


def _hover_area(mark: Mark, box: Box, size: Size) -> Markup:
    left, top, width, height = np.divide(box, (*size, *size))
    place = f"left:{left:.1%};top:{top:.1%};width:{width:.1%};height:{height:.1%}"
    words = f"{OUTCOME_TITLES[mark.outcome] if mark.outcome else mark.role.capitalize()}: {mark.label}"
    return tag("span.mark-area", style=place, tip=words)


def _rooms(mark: Mark, box: Box, length: float, size: Size) -> list[Box]:
    """Where a label may go, best first: above the truth, and below a prediction."""
    left, above, below = max(min(box[0], size[0] - length), 0), box[1] - _LINE, box[1] + box[3] + 2
    tops = [above, below] if mark.role == "truth" else [below, above]
    tops += [] if mark.faint else [below + _LINE, above - _LINE, size[1] - 2 * _LINE]
    return [(left, max(min(top, size[1] - _LINE), 0), length, _LINE - 1) for top in tops]


def _overlap(a: Box, b: Box) -> bool:
    return all(a[axis] < b[axis] + b[axis + 2] and b[axis] < a[axis] + a[axis + 2] for axis in (0, 1))
