"""Where the rows, columns and labels lie."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from unieval.analysis.matrix.table import MatrixTable
from unieval.views.matrix.text import width

FONT = 13
INDENT, HEADING, CHEVRON, BAR, TOTALS = 8, 16, 13, 40, 18
_BODY, _SCROLLS = 544, 750  # the cells' usual width, and one that will not fit whatever the names take
_NAMES, _LONG_NAMES, _LARGEST_CELL = 112, 210, 96
_SMALLEST_CELL = {"confusion": 28, "size": 28, "direction": 34}

Side = Literal["true", "predicted"]
NO_CLASS = {"true": "(extra)", "predicted": "(missed)"}


@dataclass(frozen=True, eq=False)
class Layout:
    """Each pane has its own origin. Open groups take a slim row of their own, and a band over the columns."""

    cell: int
    tops: np.ndarray  # of each row
    width: int  # of the cells' pane
    height: int
    left: int  # the panes around it
    top: int
    right: int
    bands: int  # how much of `top` the open groups take
    upright: bool  # whether the columns' names are narrow enough not to be turned

    @classmethod
    def of(cls, table: MatrixTable) -> "Layout":
        (rows, columns), axis = table.cells.shape, table.axis
        headings_above = np.cumsum(np.bincount([each.start for each in axis.headings], minlength=rows))
        depth = max((len(line.inside) for line in axis.lines), default=0)
        widths = [width(line.name[:60], FONT) + CHEVRON * (line.kind == "group") for line in axis.lines]
        if max(rows, columns) > len(axis):
            widths.append(width(NO_CLASS["predicted"], FONT))
        widest = int(max(widths, default=0)) + 1
        groups = [
            width(each.group.name[:60], FONT - 1) + CHEVRON + each.depth * INDENT for each in axis.headings
        ]
        cell, room = _cell_and_room(max(rows, columns, 1), _SMALLEST_CELL[table.options.mode], widest)
        upright = widest <= cell - 4
        return cls(
            cell=cell,
            tops=np.arange(rows) * cell + headings_above * HEADING,
            width=columns * cell,
            height=rows * cell + len(axis.headings) * HEADING,
            left=max(min(widest, room) + depth * INDENT + 8, min(int(max(groups, default=0)) + 1, room), 78),
            top=max(24 if upright else min(widest, room, 140) + 8, 36 - depth * HEADING) + depth * HEADING,
            right=BAR * (1 + len(table.rates)) + 14,
            bands=depth * HEADING,
            upright=upright,
        )

    @property
    def size(self) -> tuple[int, int]:
        return self.left + self.width + self.right, self.top + self.height + TOTALS

    def corner(self, row: int, column: int) -> tuple[int, int]:
        return column * self.cell, int(self.tops[row])


def _cell_and_room(lines: int, smallest: int, widest: int) -> tuple[int, int]:
    """A cell's side, and the room for names. Long ones take what the cells can spare."""
    if lines * smallest > _SCROLLS:
        return smallest, _LONG_NAMES
    spare = max(_BODY - lines * _SMALLEST_CELL["direction"], 0)
    room = min(_NAMES + spare, _LONG_NAMES)
    body = _BODY - max(min(widest, room) - _NAMES, 0)
    return min(max(body // lines, smallest), _LARGEST_CELL), room


def sides(table: MatrixTable) -> tuple[Side, Side]:
    """Of the rows, and of the columns."""
    return ("predicted", "true") if table.options.transpose else ("true", "predicted")
