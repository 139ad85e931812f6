"""The grid, for scripts and notebooks."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from unieval.analysis.distribution import Distribution
from unieval.imaging.grid import Grid, Order, Plan, lay_out, zoom
from unieval.imaging.layout import cell_places
from unieval.matching.pairs import PairTable
from unieval.model.errors import InputError
from unieval.views.grid import Look, count_line, mosaic
from unieval.views.markup import standalone

PairsAt = Callable[[np.ndarray], pd.DataFrame]


def grid(
    distribution: Distribution,
    pairs_at: PairsAt,
    *,
    tiles: int = 144,
    columns: int | None = None,
    order: Order = "similarity",
    page: int = 0,
    outlines: bool = True,
    seed: int = 0,
) -> "PictureGrid":
    """Up to `tiles` of the selected pairs. Without `columns`, the grid is about 16 wide to 9 high."""
    members = distribution.members
    if columns is None:
        columns = math.ceil(math.sqrt(max(tiles, 1) * 16 / 9))
    elif tiles > len(members) > 0 and order != "images":
        tiles = len(members)  # or the few would spread over fewer columns than were asked for
    laid_out = lay_out(distribution.table, members, Plan(tiles, columns, order, seed), page)
    return PictureGrid(distribution.table, laid_out, pairs_at, outlines)


@dataclass(frozen=True, eq=False, repr=False)
class PictureGrid:
    _table: PairTable
    _grid: Grid
    _pairs_at: PairsAt
    _outlines: bool

    @property
    def total(self) -> int:
        """How many pairs, or whole images, the tiles stand for."""
        return self._grid.total

    @cached_property
    def cells(self) -> pd.DataFrame:
        """A row for each tile: its `row` and `column`, then its pair's columns."""
        column, row = cell_places(len(self), self._grid.columns).T
        pairs = self._pairs_at(self._grid.rows).reset_index(drop=True)
        pairs = pairs.rename(columns={"row": "metadata row", "column": "metadata column"})
        return pd.concat([pd.DataFrame({"row": row, "column": column}), pairs], axis=1)

    def zoom(self, rows: tuple[int, int], columns: tuple[int, int]) -> "PictureGrid":
        """The tiles in these closed ranges of rows and columns, with the pairs that they stood for."""
        region = (rows[0], columns[0], rows[1], columns[1])
        if not self._grid.plan.by_likeness:
            raise InputError("A ranked grid has pages, not regions: pass `page` instead of zooming.")
        if not self._grid.within(region).any():
            raise InputError(f"There is no tile in rows {rows} and columns {columns}.")
        return PictureGrid(self._table, zoom(self._table, self._grid, region), self._pairs_at, self._outlines)

    def __len__(self) -> int:
        return len(self._grid.rows)

    def __repr__(self) -> str:
        return f"<PictureGrid: {len(self):,} of {self.total:,}>"

    def _repr_html_(self) -> str:
        tiles, legend = mosaic(self._table, self._grid, Look(self._outlines))
        return standalone(count_line(self._grid) + legend + tiles, "tiles", "grid")
