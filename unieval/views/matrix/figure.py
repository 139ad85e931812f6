"""The panes put together: as HTML whose labels stay put while the cells scroll, or as one SVG file."""

from typing import Any, NamedTuple

from unieval.analysis.matrix.selection import Pick
from unieval.analysis.matrix.table import MatrixTable
from unieval.views.common.markup import NOTHING, Markup, tag
from unieval.views.matrix.cells import cells
from unieval.views.matrix.labels import Margins
from unieval.views.matrix.layout import FONT, TOTALS, Layout, sides
from unieval.views.matrix.legend import legend_html, legend_svg

_KEYS = "Arrow keys move between cells, Space steps through a cell's parts, and Enter selects."
_WIDEST_TO_FIT = 908  # a wider matrix scrolls rather than shrinks
_MARGIN, _NARROWEST_FILE = 12, 640
_IN_A_FILE = {"xmlns": "http://www.w3.org/2000/svg", "color": "#1b2330", "fill": "#1b2330"}
_IN_A_FILE |= {"font_family": "Helvetica, Arial, sans-serif", "font_size": str(FONT)}


class Pane(NamedTuple):
    x: int
    y: int
    width: int
    height: int
    content: Markup


def _panes(table: MatrixTable, layout: Layout, live: bool) -> dict[str, Pane]:
    labels = Margins(table, layout, live)
    left, top, width, height = layout.left, layout.top, layout.width, layout.height
    return {
        "cells": Pane(left, top, width, height, cells(table, layout)),
        "rows": Pane(0, top, left, height, labels.rows()),
        "columns": Pane(left, 0, width, top, labels.columns()),
        "corner": Pane(0, 0, left, top, labels.corner()),
        "bars": Pane(left + width, top, layout.right, height, labels.bars()),
        "bar-titles": Pane(left + width, 0, layout.right, top, labels.bar_titles()),
        "totals": Pane(left, top + height, width, TOTALS, labels.totals()),
    }


def _description(table: MatrixTable) -> str:
    return "Matrix of {} class by {} class.".format(*sides(table))


def matrix_html(table: MatrixTable, *, live: bool = False, chosen: Pick | None = None) -> Markup:
    """The matrix and its legend. With `live` it is made for the dashboard, which marks what is `chosen`."""
    layout = Layout.of(table)
    width, height = layout.size
    boxes = []
    for name, pane in _panes(table, layout, live).items():
        more: dict[str, Any] = {"font_size": FONT, "style": f"--w:{pane.width};--h:{pane.height}"}
        content = pane.content
        if name == "cells" and live:
            more |= {"tabindex": 0, "role": "application", "aria_label": f"{_description(table)} {_KEYS}"}
            more |= {"data_cell": layout.cell, "data_tops": layout.tops.tolist()}
            content += _outline(layout, chosen) + tag("rect.cursor", visibility="hidden")
        elif name == "cells":
            more |= {"role": "img", "aria_label": _description(table)}
        boxes.append(tag(f"svg.matrix-{name}", content, viewBox=f"0 0 {pane.width} {pane.height}", **more))
    sizes = (
        f"--width:{width};--height:{height};--left:{layout.left};--top:{layout.top};--right:{layout.right};"
        f"--least:{0.72 if width <= _WIDEST_TO_FIT else 0.95}px"
    )
    spoken = tag("output.matrix-spoken", aria_live="polite") * live
    parts = tag("div.matrix-panes", boxes, style=sizes), legend_html(table), spoken
    return tag(f"div.matrix{'.live' * live}", parts, data_mode=table.options.mode)


def _outline(layout: Layout, chosen: Pick | None) -> Markup:
    if chosen is None or (chosen.row or 0) >= len(layout.tops):
        return NOTHING
    x, width = (0, layout.width) if chosen.column is None else (chosen.column * layout.cell, layout.cell)
    y, height = (0, layout.height) if chosen.row is None else (layout.tops[chosen.row], layout.cell)
    return tag("rect.picked", x=x + 1, y=y + 1, width=width - 2, height=height - 2, rx=2)


def matrix_svg(table: MatrixTable) -> Markup:
    """A file that needs no style sheet."""
    layout = Layout.of(table)
    width, height = max(layout.size[0], _NARROWEST_FILE), layout.size[1] + 8
    legend, legend_height = legend_svg(table, width)
    panes = [*_panes(table, layout, live=False).values(), Pane(0, height, width, legend_height, legend)]
    content = [
        tag("g", each.content, transform=f"translate({each.x + _MARGIN} {each.y + _MARGIN})")
        for each in panes
    ]
    width, height = width + 2 * _MARGIN, height + legend_height + 2 * _MARGIN
    backdrop = tag("rect", width="100%", height="100%", fill="#fff")
    size = {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
    return tag("svg", tag("title", _description(table)), backdrop, content, **size, **_IN_A_FILE)
