"""A pair in its scene. An object too small to make out there is also shown enlarged."""

import numpy as np
from PIL import Image

from unieval.core.outcomes import OUTCOMES, Outcome
from unieval.imaging.crops import Crop, cut, framing_of
from unieval.imaging.marks import Box, Mark, pair_marks
from unieval.imaging.scenes import SHAPE, scene_of
from unieval.matching.pairs import PairTable
from unieval.views.common import tiles
from unieval.views.common.markup import NOTHING, Markup, tag
from unieval.views.common.outlines import colour, data_uri, lines

_SMALL = 0.16  # of a scene's width
_LOUPE = 0.36  # likewise
_LABEL = 0.2  # of a scene's height


def scenes(table: PairTable, sample: np.ndarray, count: int, pixels: int) -> Markup:
    """`count` rows of a `sample` that has its errors first, each `pixels` wide."""
    drawn = (_scene(table, row, pixels) for row in legible(table, sample, count))
    return tag("div.scenes", drawn, style=f"--scenes:{count}")


def legible(table: PairTable, sample: np.ndarray, count: int) -> list[int]:
    """Of the first few, from different images if there are enough, those that are largest."""
    is_repeat = np.ones(len(sample), bool)
    is_repeat[np.unique(table.image[sample], return_index=True)[1]] = False
    rank = 2 * (table.outcome[sample] == Outcome.CORRECT) + is_repeat
    few = np.argsort(rank, kind="stable")[: 2 * count]
    areas = [np.prod((framing_of(table, row).subject or (0, 0, 0, 0))[2:]) for row in sample[few]]
    return sample[few[np.lexsort((np.negative(areas), rank[few]))[:count]]].tolist()


def _scene(table: PairTable, row: int, pixels: int) -> Markup:
    framing, outcome = framing_of(table, row), OUTCOMES[table.outcome[row]]
    picture, window = scene_of(table.dataset, framing, pixels)
    marks = pair_marks(table, [row])
    place = _place(framing.around or window, window)
    inside = [
        tag("img", src=data_uri(picture, 78), alt="") if picture else NOTHING,
        lines(marks, window, (pixels, round(pixels / SHAPE))),
    ]
    if max(place[2], place[3] / SHAPE) < _SMALL:
        (close,) = cut(table.dataset, [framing], round(pixels * _LOUPE))
        inside += [_ring(place), _loupe(close, marks, place)]
    words = tiles.summary(table, row)
    lost = NOTHING if picture else tag("span.absent", "This picture is missing or unreadable")
    label = tag(f"div.label{_corner(place)}", tiles.signs(table, row), tiles.caption(table, row))
    return tag(
        "div.scene", inside, lost, label, style=colour(outcome), role="img", aria_label=words, tip=words
    )


def _place(box: Box, window: Box) -> Box:
    """In shares of the window."""
    x, y, width, height = window
    return (box[0] - x) / width, (box[1] - y) / height, box[2] / width, box[3] / height


def _corner(place: Box) -> str:
    """A label lies at the bottom left, unless the object is that low. Then it goes up, where no loupe is."""
    left, top, width, height = place
    if top + height < 1 - _LABEL or top < _LABEL:
        return ""
    return ".top.right" if left + width / 2 > 0.5 else ".top"


def _loupe(close: Crop, marks: list[Mark], place: Box) -> Markup:
    if close.pixels is None:
        return NOTHING
    enlarged = tag("img", src=data_uri(Image.fromarray(close.pixels)), alt="")
    side = "left" if place[0] + place[2] / 2 > 0.5 else "right"  # away from the object
    return tag(f"div.loupe.{side}", enlarged, lines(marks, close.window, close.pixels.shape[:2]))


def _ring(place: Box) -> Markup:
    across = np.hypot(place[2], place[3] / SHAPE) + 0.07
    centre = f"left:{place[0] + place[2] / 2:.1%};top:{place[1] + place[3] / 2:.1%}"
    return tag("i.ring", style=f"{centre};width:{across:.1%}")
