"""The values of one variable, and which of them meet a condition."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np
import pandas as pd

from unieval.core.conditions import Condition, Value
from unieval.core.errors import InputError

FEW_NUMBERS = 12  # a column of whole numbers with no more values than this is discrete


def spell(value: Value) -> str:
    """A discrete value as text, so that 7, 7.0 and "7" name the same thing."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def limited_to(condition: Condition, categories: Iterable[Value]) -> Condition:
    """The condition without the values that are none of `categories`."""
    if condition.values is None:
        return condition
    known = set(map(spell, categories))
    values = tuple(value for value in condition.values if value is None or spell(value) in known)
    return msgspec.structs.replace(condition, values=values)


@dataclass(frozen=True, eq=False)
class Column:
    """Discrete: codes into `categories`, -1 where absent. Continuous: floats, NaN where absent."""

    values: np.ndarray
    categories: tuple[Value, ...] | None = None

    @classmethod
    def of_flags(cls, flags: np.ndarray) -> "Column":
        return cls(flags.view(np.int8), (False, True))

    @classmethod
    def of_series(cls, series: pd.Series) -> "Column":
        """A column of the user's metadata."""
        if pd.api.types.is_numeric_dtype(series) and not pd.api.types.is_bool_dtype(series):
            numbers = series.to_numpy(float, na_value=np.nan)
            numbers = np.where(np.isfinite(numbers), numbers, np.nan)
            distinct = np.unique(numbers[~np.isnan(numbers)])
            if len(distinct) > FEW_NUMBERS or (distinct % 1).any():
                return cls(numbers)
            codes = np.where(np.isnan(numbers), -1, np.searchsorted(distinct, numbers))
            return cls(codes, tuple(int(value) for value in distinct))
        is_spelled = isinstance(series.dtype, pd.CategoricalDtype | pd.StringDtype)
        if not pd.api.types.is_bool_dtype(series) and not is_spelled:
            series = series.map(spell, na_action="ignore")
        codes, categories = pd.factorize(series, sort=True)
        return cls(codes, tuple(categories.tolist()))

    @property
    def present(self) -> np.ndarray:
        return ~np.isnan(self.values) if self.categories is None else self.values >= 0

    @cached_property
    def _code_of(self) -> dict[str, int]:
        return {spell(value): code for code, value in enumerate(self.categories or ())}

    def take(self, rows: np.ndarray) -> "Column":
        """The values at `rows`; row -1 is absent."""
        taken = self.values.take(rows) if len(self.values) else np.empty(len(rows), self.values.dtype)
        np.putmask(taken, rows < 0, np.nan if self.categories is None else -1)
        return Column(taken, self.categories)

    def meets(self, condition: Condition) -> np.ndarray:
        inside = self._in_range(condition) if condition.values is None else self._among(condition)
        return ~inside & self.present if condition.exclude else inside

    def _in_range(self, condition: Condition) -> np.ndarray:
        low = -np.inf if condition.low is None else condition.low
        high = np.inf if condition.high is None else condition.high
        if self.categories is None:
            return (self.values >= low) & (self.values <= high)
        if any(isinstance(value, str) for value in self.categories):
            raise InputError(f"{condition.variable} is not a number, so give it values rather than a range.")
        numbers = np.array([*self.categories, np.nan], float)
        return ((numbers >= low) & (numbers <= high))[self.values]

    def _among(self, condition: Condition) -> np.ndarray:
        wanted = condition.values or ()
        given = [value for value in wanted if value is not None]
        if self.categories is None:
            if any(isinstance(value, str) for value in given):
                raise InputError(f"{condition.variable} is a number, so give it a number or (low, high).")
            return np.isin(self.values, np.array(given, float)) | (~self.present & (None in wanted))
        if unknown := [value for value in given if spell(value) not in self._code_of]:
            known = ", ".join(repr(value) for value in self.categories[:8])
            more = ", …" if len(self.categories) > 8 else ""
            raise InputError(f"{condition.variable} has no value {unknown[0]!r}. It has {known}{more}.")
        is_wanted = np.zeros(len(self.categories) + 1, bool)
        is_wanted[[self._code_of[spell(value)] for value in given]] = True
        is_wanted[-1] = None in wanted
        return is_wanted.take(self.values)

    def to_pandas(self) -> np.ndarray | pd.Categorical:
        if self.categories == (False, True) and self.present.all():
            return self.values.astype(bool)
        if self.categories is None:
            return self.values
        return pd.Categorical.from_codes(self.values, self.categories)
