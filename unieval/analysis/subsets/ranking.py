"""A visitor's own order of the rules: by any column, inverted, filtered, or by a weighted combination."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

from unieval.analysis.subsets.measures import Measure

MOST_WEIGHT, LONGEST_TEXT = 10, 200


class WeightedColumn(msgspec.Struct, frozen=True, array_like=True):
    column: str
    weight: Annotated[int, msgspec.Meta(ge=0, le=MOST_WEIGHT)] = MOST_WEIGHT // 2


class Filter(msgspec.Struct, frozen=True, omit_defaults=True):
    """Bounds are in the units on screen, so 50 for 50%."""

    column: str
    low: float | None = None
    high: float | None = None
    text: Annotated[str, msgspec.Meta(max_length=LONGEST_TEXT)] = ""


WeightedColumns = tuple[WeightedColumn, ...]


class Ranking(msgspec.Struct, frozen=True, omit_defaults=True):
    sort: str | None = None  # a column, which stands for its group; None keeps the order of the search
    inverted: tuple[str, ...] = ()
    groups: tuple[WeightedColumns, ...] = ()  # combined columns
    filters: tuple[Filter, ...] = ()

    def group_of(self, column: str) -> WeightedColumns:
        groups = (group for group in self.groups if any(part.column == column for part in group))
        return next(groups, (WeightedColumn(column),))

    def filter_of(self, column: str) -> Filter:
        return next((each for each in self.filters if each.column == column), Filter(column))

    def is_falling(self, measure: Measure) -> bool:
        """Whether high values come first."""
        return measure.high_first != (measure.name in self.inverted)

    def within(self, measures: Mapping[str, Measure]) -> "Ranking":
        """Without whatever speaks of other columns than these."""
        numbers = {name for name, measure in measures.items() if not measure.is_text}
        groups = (tuple(part for part in group if part.column in numbers) for group in self.groups)
        return Ranking(
            self.sort if self.sort in measures else None,
            tuple(name for name in self.inverted if name in measures),
            tuple(group for group in groups if len(group) > 1),
            tuple(each for each in self.filters if each.column in measures),
        )

    def after(self, action: list[Any]) -> "Ranking":
        """What a click, drag or key in the table's header makes of this ranking."""
        match action:
            case ["sort", str(column)]:
                return replace(self, sort=column)
            case ["invert", str(column)]:
                return replace(self, sort=column, inverted=tuple(sorted({*self.inverted} ^ {column})))
            case ["combine", str(moved), str(target)] if self.group_of(moved) != self.group_of(target):
                return self._regrouped(self.group_of(target) + self.group_of(moved), target)
            case ["weigh", str(column), int(weight)]:
                weighed = WeightedColumn(column, min(max(weight, 0), MOST_WEIGHT))
                group = tuple(weighed if part.column == column else part for part in self.group_of(column))
                return self._regrouped(group, column)
            case ["separate", str(column)]:
                return replace(self, groups=tuple(g for g in self.groups if g != self.group_of(column)))
            case ["filter", dict(fields)]:
                new = msgspec.convert(fields, Filter)
                others = tuple(each for each in self.filters if each.column != new.column)
                return replace(self, filters=others if new == Filter(new.column) else (*others, new))
            case ["reset"]:
                return Ranking()
        return self

    def _regrouped(self, group: WeightedColumns, sort: str) -> "Ranking":
        columns = {part.column for part in group}
        others = tuple(each for each in self.groups if not columns & {part.column for part in each})
        return replace(self, groups=(*others, group), sort=sort)

    def passing(self, measures: Mapping[str, Measure], rows: np.ndarray) -> np.ndarray:
        """Those of `rows` that meet every filter. A text must hold each of the words."""
        for each in self.filters:
            measure = measures[each.column]
            values = measure.values[rows]
            if measure.is_text:
                words = each.text.casefold().split()
                meets = np.array([all(word in text.casefold() for word in words) for text in values], bool)
            else:
                shown = (values * measure.scale).round(9)
                meets = shown >= (-np.inf if each.low is None else each.low)
                meets &= shown <= (np.inf if each.high is None else each.high)
            rows = rows[meets]
        return rows

    def stacked(
        self, group: WeightedColumns, measures: Mapping[str, Measure], rows: np.ndarray
    ) -> np.ndarray:
        """Each part's share of the score of each of `rows`: its weight, times 0 to 1 from last to first."""
        total = sum(part.weight for part in group) or 1
        shares = np.zeros((len(rows), len(group)))
        for at, part in enumerate(group):
            measure = measures[part.column]
            values = pd.Series(measure.values[rows] * (1 if self.is_falling(measure) else -1))
            scaled = (values - values.min()) / (values.max() - values.min() or 1)
            shares[:, at] = scaled.fillna(0) * part.weight / total
        return shares

    def ordered(self, measures: Mapping[str, Measure], rows: np.ndarray) -> np.ndarray:
        """`rows` in this order. Ties keep their order, and missing values come last."""
        if self.sort is None:
            return rows
        group, measure = self.group_of(self.sort), measures[self.sort]
        if len(group) > 1:
            return rows[np.argsort(-self.stacked(group, measures, rows).sum(1), kind="stable")]
        keys = pd.Series(measure.values[rows])
        if measure.is_text:
            keys = keys.map(lambda text: text.casefold() or None)
        return rows[keys.sort_values(ascending=not self.is_falling(measure), kind="stable").index]
