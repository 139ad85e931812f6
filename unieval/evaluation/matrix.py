"""The matrix as the library hands it out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.matrix.counts import Counts, count_cells
from unieval.analysis.matrix.options import NO_GEOMETRY, MatrixOptions
from unieval.analysis.matrix.table import MatrixTable, class_ap, difference_table, shared_tree, table
from unieval.analysis.matrix.tree import class_tree
from unieval.core.conditions import one_of
from unieval.core.errors import InputError, check_keywords
from unieval.export import spreadsheet
from unieval.views.common.markup import Markup, standalone
from unieval.views.matrix import matrix_html, matrix_svg
from unieval.views.matrix.layout import NO_CLASS

MOST_CSV_CLASSES = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Matrix:
    """True against predicted class. Nothing is counted or drawn before it is asked for."""

    distribution: Distribution
    options: MatrixOptions

    @cached_property
    def _cells(self) -> Counts:
        return count_cells(self.distribution, self.options.all_pairs)

    @cached_property
    def _table(self) -> MatrixTable:
        distribution = self.distribution
        return table(distribution, self.options, class_tree(distribution), class_ap(distribution))

    def _labels(self, side: str) -> pd.Index:
        """The last label is always (extra) or (missed); a class of that very name gives way."""
        names, last = list(self.distribution.dataset.classes.names), NO_CLASS[side]
        renamed = last
        while renamed in names:
            renamed += " class"
        labels = [renamed if name == last else name for name in names]
        return pd.Index([*labels, last], dtype=object, name=f"{side}_class")

    @cached_property
    def counts(self) -> pd.DataFrame:
        """Every true class and (extra), by every predicted class and (missed), however it is drawn."""
        cells = self._cells
        values = np.zeros((cells.classes + 1, cells.classes + 1), np.int64)
        values[cells.true, cells.predicted] = cells.count
        return pd.DataFrame(values, self._labels("true"), self._labels("predicted"), copy=False)

    def to_csv(self) -> bytes:
        """`counts`; with too many classes for a spreadsheet, a line for each cell that is not empty."""
        cells = self._cells
        if cells.classes <= MOST_CSV_CLASSES:
            return spreadsheet.to_csv(self.counts, index=True)
        true, predicted = self._labels("true")[cells.true], self._labels("predicted")[cells.predicted]
        return spreadsheet.to_csv(
            pd.DataFrame({true.name: true, predicted.name: predicted, "count": cells.count})
        )

    def to_svg(self) -> str:
        """A standalone file."""
        return str(matrix_svg(self._table))

    def _repr_html_(self) -> str:
        return standalone(matrix_html(self._table), "matrix")

    def __repr__(self) -> str:
        return f"<Matrix: {self.options.mode}, {len(self.distribution.dataset.classes):,} classes>"


def matrix(distribution: Distribution, mode: str = "confusion", **options: Any) -> Matrix:
    """`options` are the fields of `MatrixOptions`."""
    check_keywords(options, MatrixOptions.__struct_fields__, "The matrix")
    try:
        chosen = msgspec.convert({"mode": mode, **options}, MatrixOptions)
    except msgspec.ValidationError as error:
        raise InputError(
            f"The matrix cannot use that option ({error}). mode is confusion, size or direction; "
            "share is count, row, column or total; order is tree, name or count; "
            "pinned and opened are lists of names."
        ) from None
    if chosen.mode not in distribution.dataset.task.modes:
        raise InputError(NO_GEOMETRY)
    if chosen.pinned:
        distribution.where([one_of("true_class", *chosen.pinned)])  # refuses a class that is not there
    return Matrix(distribution, chosen)


def difference_html(a: Distribution, b: Distribution) -> Markup:
    """b's matrix minus a's, and its legend, for a page that has the "matrix" styles."""
    return matrix_html(difference_table(a, b, MatrixOptions(), shared_tree(a, b)))
