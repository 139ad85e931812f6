"""The cells that are not empty. Nothing here grows with the square of the classes."""

from dataclasses import dataclass

import numpy as np

from unieval.analysis.distribution import Distribution


@dataclass(frozen=True, eq=False)
class Counts:
    """An entry for each part of a cell that occurs.

    The number after the last class stands for (extra) on the true side, and for (missed) on the predicted.
    """

    classes: int
    parts: int
    true: np.ndarray
    predicted: np.ndarray
    part: np.ndarray
    count: np.ndarray

    def folded(self, line_of_class: np.ndarray, lines: int) -> np.ndarray:
        """Block sums, by true line, predicted line and part. (extra) and (missed) stay last."""
        line = np.append(line_of_class, lines)
        sums = np.zeros((lines + 1, lines + 1, self.parts), np.int64)
        np.add.at(sums, (line[self.true], line[self.predicted], self.part), self.count)
        return sums

    def totals(self, side: np.ndarray) -> np.ndarray:
        """Each class's sum, on the `true` or the `predicted` side."""
        return np.bincount(side, self.count, self.classes + 1)[:-1].astype(np.int64)

    @property
    def is_confusion(self) -> np.ndarray:
        return (self.true != self.predicted) & (np.maximum(self.true, self.predicted) < self.classes)


def count_cells(distribution: Distribution, all_pairs: bool = False, by: str | None = None) -> Counts:
    """`by` is a discrete variable that splits each cell; the last part holds the pairs that lack it."""
    table, classes = distribution.table, len(distribution.dataset.classes)
    is_extra = distribution.selected & table.predicted
    if all_pairs:
        paired = (is_extra | distribution.selected & table.leading) & (table.object >= 0)
        rows = np.flatnonzero(paired)
        objects = table.object[rows]
    else:
        objects = np.flatnonzero(table.row_of_object >= 0)
        objects = objects[distribution.selected[table.row_of_object[objects]]]
        rows = table.row_of_object[objects]
    is_extra[rows] = False

    # Most predictions are extra, and those need no sorting: they all lie in one row.
    width = classes + 1
    cell = distribution.dataset.objects.label[objects].astype(np.int64) * width
    cell += table.predicted_class[rows] % width
    extra, parts = table.predicted_class[is_extra], 1
    if by is not None:
        column = distribution.column(by)
        parts = len(column.categories or ()) + 1
        cell = cell * parts + column.values[rows] % parts
        extra = extra * parts + column.values[is_extra] % parts
    cell, count = np.unique(cell, return_counts=True)
    extra_count = np.bincount(extra)
    occurs = np.flatnonzero(extra_count)
    cell = np.append(cell, classes * width * parts + occurs)
    true, predicted, part = np.unravel_index(cell, (width, width, parts))
    return Counts(classes, parts, true, predicted, part, np.append(count, extra_count[occurs]))
