"""A table's columns, as names or as numbers."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unieval.core.errors import InputError
from unieval.core.words import examples
from unieval.readers import limits
from unieval.readers.keys import repeated

NESTED = (list, tuple, dict, np.ndarray)
UNNAMED = "Unnamed: "  # as pandas calls a column with no header, such as the index that it writes


@dataclass(eq=False)
class Table:
    source: str
    format: str
    cells: Any  # a DataFrame, or Arrow text by header: a wide table has too many columns to convert each
    row_numbers: np.ndarray  # in the file
    column_numbers: dict[str, int] = field(default_factory=dict)  # in a CSV file or a workbook, from 0
    sheet: str = ""  # of a workbook
    _columns: dict[str, pd.Series] = field(default_factory=dict, init=False)
    _parsed: dict[str, np.ndarray | None] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        limits.check(len(self), limits.ANNOTATIONS, self.source, "rows")
        limits.check(len(self.headers), limits.COLUMNS, self.source, "columns")

    def __len__(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def headers(self) -> list[str]:
        return list(self.cells)

    def column(self, header: str) -> pd.Series:
        if header not in self._columns:
            cells = self.cells[header]
            is_text = isinstance(cells, pa.Array)
            # With a dtype instead, pandas 2.2 casts each slice, which copies the offsets of all before it.
            self._columns[header] = pd.Series(pd.arrays.ArrowStringArray(cells)) if is_text else cells
        return self._columns[header]

    def opening(self, header: str, count: int) -> list[Any]:
        """A column's first cells."""
        cells = self.cells[header]
        return cells[:count].to_pylist() if isinstance(cells, pa.Array) else cells.iloc[:count].tolist()

    def first(self, header: str) -> Any:
        """The first cell that is not empty, or None."""
        cells = self.opening(header, 1)
        if cells and not is_blank(cells[0]):
            return cells[0]
        blank = self.blank(header)
        return None if blank.all() else self.column(header).iloc[blank.argmin()]

    def only(self, kept: np.ndarray) -> "Table":
        if kept.all():
            return self
        frame = pd.DataFrame({header: self.column(header)[kept] for header in self.headers})
        return Table(self.source, self.format, frame.reset_index(drop=True), self.row_numbers[kept])

    def locator(self) -> Callable[[int], str]:
        """Names a row's place in the file, without keeping the table alive."""
        source, numbers = self.source, self.row_numbers
        return lambda row: f"{source}, row {numbers[row]}"

    def where(self, row: int) -> str:
        return self.locator()(row)

    def blank(self, header: str) -> np.ndarray:
        column = self.column(header)
        if column.dtype == object:
            return np.fromiter(map(is_blank, column), bool, len(column))
        return (column.isna() | (column == "")).to_numpy(bool, na_value=True)

    def is_nested(self, header: str) -> bool:
        if isinstance(self.cells, dict):
            return False
        column = self.column(header)
        return column.dtype == object and any(issubclass(kind, NESTED) for kind in set(map(type, column)))

    def keys(self, header: str) -> pd.Series:
        """A column of names or ids, with none missing."""
        if self.is_nested(header):
            raise InputError(f'{self.source}: the column "{header}" holds lists. Write one value a cell.')
        if (blank := self.blank(header)).any():
            raise InputError(
                f'{self.where(int(blank.argmax()))}: "{header}" is empty. Fill it in, or remove the row.'
            )
        return self.column(header)

    def maybe_numbers(self, header: str) -> np.ndarray | None:
        """A column as numbers, NaN where it is empty. None if it holds anything else."""
        if header not in self._parsed:
            self._parsed[header] = None if self.is_nested(header) else _numbers(self.column(header))
        return self._parsed[header]

    def numbers(self, header: str) -> np.ndarray:
        values = self.maybe_numbers(header)
        if values is not None:
            return values
        column, low, high = self.column(header).map(str, "ignore"), 0, len(self)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if _numbers(column.iloc[:middle]) is None else (middle, high)
        raise InputError(
            f'{self.where(low)}: "{header}" is {examples([column.iloc[low]])}, which is not a number like '
            "the others. Write plain numbers, such as 1234.5."
        )

    def numeric(self, headers: Sequence[str]) -> list[str]:
        """The columns that hold numbers."""
        if self._together(headers) is not None:
            return list(headers)
        return [header for header in headers if self.maybe_numbers(header) is not None]

    def matrix(self, headers: Sequence[str]) -> np.ndarray:
        values = self._together(headers)
        return np.column_stack([self.numbers(header) for header in headers]) if values is None else values

    def _together(self, headers: Sequence[str]) -> np.ndarray | None:
        """Many columns of numbers in one step, and only once."""
        key = "\0".join(headers)
        if len(headers) < 10:
            return None
        if key not in self._parsed:
            if isinstance(self.cells, dict):
                text = pa.concat_arrays([self.cells[header] for header in headers])
                values = _text_numbers(text)
                values = values if values is None else values.reshape(len(headers), len(self)).T
            else:
                part = self.cells[list(headers)]
                is_numeric = all(map(pd.api.types.is_numeric_dtype, set(part.dtypes)))
                values = part.to_numpy(float, na_value=np.nan) if is_numeric else None
            self._parsed[key] = values if values is None else np.ascontiguousarray(values)
        return self._parsed[key]

    def flags(self, header: str) -> np.ndarray:
        return self.column(header).astype(str).str.lower().isin(["1", "1.0", "true", "yes", "y"]).to_numpy()

    def typed(self, headers: Sequence[str]) -> pd.DataFrame:
        """Columns as metadata: numbers where all are, else text."""
        columns: dict[str, Any] = {}
        for header in headers:
            column, blank = self.column(header), self.blank(header)
            if blank.all() or self.is_nested(header) or isinstance(self.first(header), bytes):
                continue
            if pd.api.types.is_numeric_dtype(column):
                columns[header] = column
                continue
            text = column.astype(str).mask(blank)
            numbers = (
                None if text.str.match(r"0\d", na=False).any() else _numbers(text.mask(text.isin(_NO_VALUE)))
            )
            if numbers is not None and np.isfinite(numbers).any():
                columns[header] = np.where(np.isfinite(numbers), numbers, np.nan)
            else:
                columns[header] = text
        return pd.DataFrame(columns)


def is_blank(cell: Any) -> bool:
    if isinstance(cell, str | list | tuple):
        return not cell
    return cell is None or cell is pd.NA or (isinstance(cell, float) and np.isnan(cell))


_NO_VALUE = ("NA", "N/A", "n/a", "null", "NULL", "None", "-", "#N/A")


def _numbers(column: pd.Series) -> np.ndarray | None:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    if column.dtype == object and bytes in set(map(type, column)):
        return None
    return _text_numbers(pa.array(column.astype("string[pyarrow]")))


def _text_numbers(text: pa.Array) -> np.ndarray | None:
    with suppress(pa.ArrowInvalid):
        return _floats(text)
    # Empty cells, percent signs and decimal commas. "1,234" beside "5.5" is no number.
    if not pc.any(pc.match_substring(text, ".")).as_py() and not _may_be_thousands(text):
        text = pc.replace_substring(text, ",", ".")
    is_percent = pc.ends_with(text, "%").fill_null(False).to_numpy(zero_copy_only=False)
    text = pc.replace_substring(pc.utf8_rtrim(text, "% "), "−", "-")
    with suppress(pa.ArrowInvalid):
        return _floats(pc.if_else(pc.equal(text, ""), None, text)) / np.where(is_percent, 100, 1)
    return None


def _may_be_thousands(text: pa.Array) -> bool:
    """Whether a column such as 640, "1,066" reads as well with its commas marking thousands."""
    fits = pc.all(pc.match_substring_regex(text, r"^(-?\d{1,3}|-?[1-9]\d{0,2},\d{3})?$")).as_py()
    return fits and pc.any(pc.match_substring_regex(text, r"^-?\d+$")).as_py()


def _floats(text: pa.Array) -> np.ndarray:
    pc.cast(text[:100], pa.float64())  # Arrow words an error for every value, so words should fail early
    return pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False)


def from_frame(frame: pd.DataFrame, source: str, format: str = "DataFrame") -> Table:
    if frame.index.name is not None or frame.index.inferred_type == "string":
        name = frame.index.name or "image"
        frame = frame if name in frame.columns else frame.reset_index(names=name)
    headers = distinct_headers([str(name).strip() for name in frame.columns], source)
    frame = frame.set_axis(headers, axis=1).reset_index(drop=True)
    return Table(source, format, frame, np.arange(1, len(frame) + 1))


def distinct_headers(headers: list[str], source: str) -> list[str]:
    if (twice := repeated(headers)) is not None:
        raise InputError(f'{source}: two columns are named "{twice}". Rename or remove one.')
    return headers
