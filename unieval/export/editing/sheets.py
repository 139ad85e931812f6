"""Tables that can be edited a cell at a time: CSV, Excel, Parquet and JSON records.

Rows go by their number in the file, as in `Table.row_numbers`.
"""

import io
import json
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from copy import copy
from typing import Any

import pyarrow as pa

from unieval.export.editing.json_tree import Json, JsonFile
from unieval.export.editing.text import Encoding, LineFile, NumberStyle, plain
from unieval.export.spreadsheet import as_text
from unieval.readers.io.table_files import layout
from unieval.readers.io.tables import Table

_SAMPLED = 50


class Sheet(ABC):
    """A value is a float for a measure, None for an empty cell, or else of a kind that `get` gives."""

    @abstractmethod
    def get(self, row: int, header: str) -> Any:
        """A cell as it was before any edit."""

    @abstractmethod
    def set(self, row: int, header: str, value: Any) -> None: ...

    @abstractmethod
    def remove(self, row: int) -> None: ...

    @abstractmethod
    def add(self, cells: Mapping[str, Any], after: int) -> None: ...

    @abstractmethod
    def to_bytes(self) -> bytes: ...


class Delimited(Sheet):
    def __init__(self, data: bytes, table: Table) -> None:
        self._separator = layout(Encoding.of(data).decode(data))[0]
        mark = re.escape(self._separator)
        cell = rf'(?: ?"(?:[^"]|"")*+")?+[^{mark}\r\n]*+'
        self._cell = re.compile(rf"{mark}({cell})")
        self._file = LineFile(data, rf"{cell}(?:{mark}{cell})*+")
        self._columns, self._table = table.column_numbers, table
        self._model = self._cells(int(table.row_numbers[0]))

    def _cells(self, row: int) -> list[str]:
        cells = self._cell.findall(self._separator + self._file.lines[row])
        return cells + [""] * (max(self._columns.values()) + 1 - len(cells))

    def get(self, row: int, header: str) -> Any:
        return self._table.column(header).iloc[self._table.row_numbers.searchsorted(row)] or None

    def _written(self, value: Any, header: str, like: str) -> str:
        if isinstance(value, float):
            value = NumberStyle.like(filter(None, self._table.opening(header, _SAMPLED)))(value)
        text = "" if value is None else json.dumps(value) if isinstance(value, list | dict) else str(value)
        text = text if re.fullmatch(r"-[\d.,]+", text) else as_text(text)
        if (text and like.lstrip().startswith('"')) or re.search(
            rf'["\r\n{re.escape(self._separator)}]', text
        ):
            text = '"' + text.replace('"', '""') + '"'
        return " " * like.startswith(" ") + text

    def set(self, row: int, header: str, value: Any) -> None:
        cells, at = self._cells(row), self._columns[header]
        cells[at] = self._written(value, header, cells[at])
        self._file.lines[row] = self._separator.join(cells)

    def remove(self, row: int) -> None:
        del self._file.lines[row]

    def add(self, cells: Mapping[str, Any], after: int) -> None:
        written = [""] * len(self._model)
        for header, value in cells.items():
            at = self._columns[header]
            written[at] = self._written(value, header, self._model[at])
        self._file.add(self._separator.join(written), after)

    def to_bytes(self) -> bytes:
        return self._file.to_bytes()


class Workbook(Sheet):
    """No row moves, since formulas and formats refer to them: new ones go last, and old ones are emptied."""

    def __init__(self, data: bytes, table: Table) -> None:
        import openpyxl

        self._book = openpyxl.load_workbook(io.BytesIO(data), rich_text=True)
        self._sheet, self._columns = self._book[table.sheet], table.column_numbers
        self._before: dict[tuple[int, str], Any] = {}

    def _cell(self, row: int, header: str) -> Any:
        return self._sheet.cell(row, self._columns[header] + 1)

    def get(self, row: int, header: str) -> Any:
        return self._before.get((row, header), self._cell(row, header).value)

    def set(self, row: int, header: str, value: Any) -> None:
        cell = self._cell(row, header)
        self._before.setdefault((row, header), cell.value)
        cell.value = json.dumps(value) if isinstance(value, list | dict) else value
        if cell.data_type == "f":  # a class is never a formula
            cell.data_type = "s"

    def remove(self, row: int) -> None:
        for header in self._columns:
            self.set(row, header, None)

    def add(self, cells: Mapping[str, Any], after: int) -> None:
        row = self._sheet.max_row + 1
        for header, value in cells.items():
            self.set(row, header, value)
            self._cell(row, header)._style = copy(self._cell(after, header)._style)

    def to_bytes(self) -> bytes:
        self._book.save(written := io.BytesIO())
        return written.getvalue()


class Parquet(Sheet):
    def __init__(self, data: bytes, table: Table) -> None:
        import pyarrow.parquet

        self._table = pyarrow.parquet.read_table(pa.BufferReader(data))
        self._names = {name.strip(): name for name in self._table.column_names}
        self._changed: dict[str, dict[int, Any]] = {}
        self._places = [float(row) for row in range(1, len(self._table) + 1)]
        self._gone: list[int] = []

    def get(self, row: int, header: str) -> Any:
        return self._table[self._names[header]][row - 1].as_py()

    def set(self, row: int, header: str, value: Any) -> None:
        self._changed.setdefault(self._names[header], {})[row - 1] = value

    def remove(self, row: int) -> None:
        self._gone.append(row - 1)

    def add(self, cells: Mapping[str, Any], after: int) -> None:
        self._places.append(after + 0.5)
        for header, value in cells.items():
            self.set(len(self._places), header, value)

    def to_bytes(self) -> bytes:
        import pyarrow.parquet

        rows = sorted({*range(len(self._places))}.difference(self._gone), key=lambda r: (self._places[r], r))
        columns, count = [], len(self._table)
        for field, column in zip(self._table.schema, self._table.columns, strict=True):
            changed = self._changed.get(field.name, {})
            source = {row: at for at, row in enumerate(changed, count)}
            kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
            new = pa.array(list(map(rounded, changed.values())), kind)
            cells = pa.chunked_array([*column.cast(kind).chunks, new], kind)
            taken = cells.take([source.get(row, row if row < count else None) for row in rows])
            columns.append((taken.dictionary_encode() if kind != field.type else taken).cast(field.type))
        pyarrow.parquet.write_table(pa.table(columns, self._table.schema), written := io.BytesIO())
        return written.getvalue()


class _Records(Sheet):
    _records: dict[int, Json]
    _table: Table

    def get(self, row: int, header: str) -> Any:
        cell = self._table.column(header).iloc[row - 1]
        return None if isinstance(cell, float) and math.isnan(cell) else cell

    def set(self, row: int, header: str, value: Any) -> None:
        self._records[row][header] = rounded(value)


class JsonList(_Records):
    def __init__(self, data: bytes, table: Table) -> None:
        self._file, self._table = JsonFile(data), table
        self._records = dict(enumerate(self._file.root, 1))
        self._gone: list[Json] = []

    def remove(self, row: int) -> None:
        self._gone.append(self._records[row])

    def add(self, cells: Mapping[str, Any], after: int) -> None:
        self._file.root.append({header: rounded(value) for header, value in cells.items()})

    def to_bytes(self) -> bytes:
        self._file.root.remove(*self._gone)
        return self._file.to_bytes()


class JsonLines(_Records):
    def __init__(self, data: bytes, table: Table) -> None:
        self._file, self._table = LineFile(data), table
        self._lines = dict(
            enumerate((number for number, line in self._file.lines.items() if line.strip()), 1)
        )
        self._records = {row: Json(self._file.lines[number].strip()) for row, number in self._lines.items()}

    def set(self, row: int, header: str, value: Any) -> None:
        super().set(row, header, value)
        self._file.lines[self._lines[row]] = str(self._records[row])

    def remove(self, row: int) -> None:
        del self._file.lines[self._lines[row]]

    def add(self, cells: Mapping[str, Any], after: int) -> None:
        record = Json(str(self._records[after]))
        for header in record.value | cells:
            record[header] = rounded(cells.get(header))
        self._file.add(str(record), self._lines[after])

    def to_bytes(self) -> bytes:
        return self._file.to_bytes()


def rounded(value: Any) -> Any:
    return plain(value) if isinstance(value, float) else value


def open_sheet(data: bytes, table: Table) -> Sheet:
    if table.format == "JSON table":
        is_list = Encoding.of(data).decode(data).lstrip().startswith("[")
        return (JsonList if is_list else JsonLines)(data, table)
    kinds: dict[str, Any] = {"CSV table": Delimited, "Excel table": Workbook, "Parquet table": Parquet}
    return kinds[table.format](data, table)
