"""Tables with lists and dicts in their cells, made flat: a column a field, and a row an object."""

import ast
import json
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from unieval.core.errors import InputError
from unieval.readers import limits
from unieval.readers.io.headers import parts
from unieval.readers.io.tables import NESTED, Table, is_blank

_DEEPEST = 8
_MOST_COLUMNS = 200  # a wider table holds a score a class, and nothing nested

Cells = dict[str, list[Any]]


def flattened(table: Table) -> tuple[Table, np.ndarray | None]:
    """The flat table; and, if rows were split, the row that each came from. An empty list leaves one row."""
    if len(table.headers) > _MOST_COLUMNS:
        return table, None
    nested = {header: found for header in table.headers if (found := _nested_cells(table, header))}
    if not nested:
        return table, None
    cells = {header: nested.get(header) or table.column(header).tolist() for header in table.headers}
    origin, is_split = np.arange(len(table)), False
    for _ in range(_DEEPEST):
        cells = _fields_as_columns(cells, table.source)
        leader = next((header for header, column in cells.items() if _holds_objects(header, column)), None)
        if leader is None:
            break
        counts = np.array([len(cell) if isinstance(cell, list) else 0 for cell in cells[leader]], int)
        limits.check(np.maximum(counts, 1).sum() * len(cells), limits.TABLE_CELLS, table.source, "cells")
        cells = {
            header: _spread(column, counts, header, leader, table, origin) for header, column in cells.items()
        }
        origin, is_split = np.repeat(origin, np.maximum(counts, 1)), True
    frame = pd.DataFrame({header: pd.Series(column, dtype=object) for header, column in cells.items()})
    return Table(table.source, table.format, frame, table.row_numbers[origin]), origin if is_split else None


def _nested_cells(table: Table, header: str) -> list[Any] | None:
    """A column's lists and dicts, also where a CSV has them as text."""
    first = table.first(header)
    is_text = isinstance(first, str) and first[:1] + first[-1:] in ("[]", "{}")
    if not (is_text or table.is_nested(header) or (hasattr(first, "tolist") and np.ndim(first))):
        return None
    try:
        return [parsed_cell(cell) if is_text else _plain(cell) for cell in table.column(header)]
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None


def parsed_cell(cell: Any) -> Any:
    if not isinstance(cell, str) or not cell:
        return None
    try:
        return json.loads(cell)
    except ValueError:  # pandas writes Python's own notation
        return _plain(ast.literal_eval(cell))


def _plain(cell: Any) -> Any:
    """Arrays, tensors and tuples as lists."""
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    if isinstance(cell, dict):
        return {key: _plain(value) for key, value in cell.items()}
    if isinstance(cell, list | tuple):
        return list(cell) if cell and type(cell[0]) in (int, float, str) else [_plain(item) for item in cell]
    return cell


def _first(column: list[Any]) -> Any:
    return next((cell for cell in column if not is_blank(cell)), None)


def _fields_as_columns(cells: Cells, source: str, depth: int = 0) -> Cells:
    """Each field of a column of dicts as a column. A run-length mask stays whole."""
    flat: Cells = {}
    for header, column in cells.items():
        first = _first(column)
        if not isinstance(first, dict) or "counts" in first or depth == _DEEPEST:
            flat[header] = column
            continue
        records = [cell if isinstance(cell, dict) else {} for cell in column]
        keys = dict.fromkeys(chain.from_iterable(records))
        limits.check(len(keys) * len(records), limits.TABLE_CELLS // 10, source, "nested values")
        fields = {f"{header}.{key}": [record.get(key) for record in records] for key in keys}
        flat |= _fields_as_columns(fields, source, depth + 1)
    return flat


def _holds_objects(header: str, column: list[Any]) -> bool:
    """Whether each cell lists records, or boxes. A polygon is a list of lists too, but one object."""
    first = _first(column)
    if not isinstance(first, list) or not isinstance(first[0], NESTED):
        return False
    is_outline = not {"mask", "polygon"}.isdisjoint(parts(header.rpartition(".")[2]))
    if isinstance(first[0], dict):
        return "counts" in first[0] or not is_outline
    return not is_outline and len(first[0]) in (4, 5, 6) and not isinstance(first[0][0], NESTED)


def _spread(
    column: list[Any], counts: np.ndarray, header: str, leader: str, table: Table, origin: np.ndarray
) -> list[Any]:
    """A column with a row an object: a list with an item for each is dealt out, and all else is repeated."""
    lengths = np.array([len(cell) if isinstance(cell, list) else -1 for cell in column], int)
    fits = (lengths == counts) | ((counts == 0) & (lengths < 0))
    if fits.all() and (lengths >= 0).any():
        return list(
            chain.from_iterable(cell if isinstance(cell, list) and cell else [None] for cell in column)
        )
    if (lengths >= 0).any() and not {"class", "score", "box"}.isdisjoint(parts(header)):
        row = int(fits.argmin())
        raise InputError(
            f'{table.where(origin[row])}: "{leader}" has {counts[row]} entries, but "{header}" has '
            f"{max(lengths[row], 0)}. Give each box one."
        )
    return [cell for cell, count in zip(column, counts.tolist(), strict=True) for _ in range(max(count, 1))]
