"""Range controls over small histograms."""

import math
from functools import partial

import numpy as np

from unieval.analysis.distribution.histograms import BARS, Histogram, places
from unieval.analysis.distribution.variables import Variable
from unieval.analysis.wording import number
from unieval.core.conditions import Condition
from unieval.core.errors import InputError
from unieval.core.words import number_in
from unieval.views.common.markup import Markup, tag

_HEIGHT = 30
_KEYS = (tag("i.swatch.chosen"), "Selected"), (tag("i.swatch.all"), "All"), "Drag, or type"
LEGEND = tag("div.legend", (tag("span", key) for key in _KEYS))


def range_control(histogram: Histogram, variable: Variable, chosen: Condition | None) -> Markup:
    """Two sliders, which also serve the keyboard, lie under the bars. Their values are edges' positions."""
    edges, title = histogram.edges, variable.title
    first, last = places(edges, chosen)
    labels = [number(edge, variable) for edge in edges]
    low, high = (chosen.low, chosen.high) if chosen else (None, None)
    field = partial(tag, "input", type="text", inputmode="decimal")
    lowest, highest = (
        field(value=_typed(end, variable), placeholder=labels[at], aria_label=f"{word} {title}")
        for word, end, at in (("Lowest", low, 0), ("Highest", high, BARS))
    )
    slider = partial(tag, "input", type="range", min=0, max=BARS)
    sliders = (
        slider(value=at, aria_label=f"{title}, {end}", aria_valuetext=labels[at])
        for end, at in (("from", first), ("to", last))
    )
    peak = max(histogram.everything.max(), 1)
    bars = tag("path.all", d=_bars(histogram.everything / peak))
    bars += tag("path.chosen", d=_bars(np.minimum(histogram.selected / peak, 1)))
    return tag(
        "div.range.active" if chosen else "div.range",
        tag("div.label", tag("span", title, tip=variable.help), tag("span.typed", lowest, " – ", highest)),
        tag("svg", bars, viewBox=f"0 0 {BARS} {_HEIGHT}", preserveAspectRatio="none", aria_hidden=True),
        tag("div.track", sliders),
        data_variable=variable.name,
        data_labels="|".join(labels),
        data_count=histogram.selected.sum(),
        style=f"--from:{first};--to:{last};--bars:{BARS}",
    )


def _typed(bound: float | None, variable: Variable) -> str:
    """In full, since it is read back when the other bound is typed."""
    if bound is None:
        return ""
    return f"{bound * 100:.12g}%" if variable.unit == "share" else f"{bound:.12g}"


def read_bound(text: str, variable: Variable) -> float | None:
    """What a visitor typed, in the unit that the control shows. Nothing leaves that end open."""
    digits = text.strip().removesuffix("%").removesuffix("px²").strip()
    if not digits:
        return None
    if not math.isfinite(value := number_in(digits)):
        raise InputError(f"{variable.title}: “{text}” is not a number such as 0.5 or 1200.")
    return float(f"{value / 100:.12g}") if variable.unit == "share" or "%" in text else value


def _bars(shares: np.ndarray) -> str:
    """Heights follow the square root, and never vanish, so that a small selection still shows."""
    heights = np.maximum(np.sqrt(shares) * _HEIGHT, 1.5)
    return "".join(f"M{at}.07 {_HEIGHT}v-{heights[at]:.1f}h.86V{_HEIGHT}z" for at in np.flatnonzero(shares))
