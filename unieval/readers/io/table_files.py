"""CSV, TSV, Excel, Parquet and JSON files as tables."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, takewhile
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from unieval.core.errors import InputError, refused
from unieval.readers import limits
from unieval.readers.io.files import Files, is_picture
from unieval.readers.io.headers import is_understood
from unieval.readers.io.json_text import json_bytes, parse
from unieval.readers.io.tables import UNNAMED, Table, distinct_headers, from_frame

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")

_SEPARATORS = ",;\t|"
_OPENING_ROWS = _OPENING_COLUMNS = 50
_OPENING_CHARACTERS = 2**22
_QUOTED = re.compile(r'"[^"]*"')
_GUARDED = r"^'('*\s*[=+\-@])"  # the apostrophe that keeps a spreadsheet from running text as a formula


def read_table(files: Files, name: str) -> Table:
    source, start = files.title(name), files.head(name, 64)
    if start.startswith(b"PAR1"):
        return from_frame(_parquet(files.read(name), source), source, "Parquet table")
    if start.startswith(b"PK\x03\x04"):
        sheet, grid = _workbook(files.read(name), source)
        return replace(_under_header(grid, source, "Excel table"), sheet=sheet)
    opening = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \r\n\t")
    if re.match(rb'\[\s*\{|\{\s*"', opening):
        is_list, row = opening.startswith(b"["), dict[str, Any]
        rows = parse(json_bytes(files, name), list[row] if is_list else row, source, lines=not is_list)  # type: ignore[valid-type]
        return from_frame(pd.DataFrame(rows, dtype=object), source, "JSON table")
    return _under_header(_delimited(files.text(name), source), source, "CSV table")


def _parquet(data: bytes, source: str) -> pd.DataFrame:
    import pyarrow.parquet

    with refused(f"{source} is a damaged or cut-off Parquet file. Export it again.", Exception):
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        limits.check(file.metadata.num_rows, limits.ANNOTATIONS, source, "rows")
        limits.check(file.metadata.num_rows * file.metadata.num_columns, limits.TABLE_CELLS, source, "cells")
        return file.read().to_pandas()


def _workbook(data: bytes, source: str) -> tuple[str, pa.Table]:
    """The name and cells of the first sheet that has known headers, else of the largest."""
    with refused(f"{source} is not a readable Excel workbook. Save it as .xlsx or CSV.", Exception):
        unpacked = sum(info.file_size for info in zipfile.ZipFile(io.BytesIO(data)).infolist())
        limits.check(unpacked, limits.WORKBOOK_BYTES, source, "bytes when unpacked")
        sheets = pd.read_excel(
            io.BytesIO(data), sheet_name=None, header=None, dtype=str, na_filter=False, engine="openpyxl"
        )
    headed = [
        sheet
        for sheet, cells in sheets.items()
        if any(_known(row) > 1 for row in cells.head(_OPENING_ROWS).to_numpy(str))
    ]
    sheet = headed[0] if headed else max(sheets, key=lambda sheet: sheets[sheet].size)
    cells = sheets[sheet]
    return sheet, pa.table(
        {str(name): pa.array(cells[name].fillna("").tolist(), pa.large_string()) for name in cells}
    )


def _known(row: Sequence[str]) -> int:
    return sum(map(is_understood, row[:_OPENING_COLUMNS]))


def layout(text: str) -> tuple[str, int]:
    """The separator that gives known headers, else rows of one width; and the widest row's cells."""
    opening = text[: text.find("\n", _OPENING_CHARACTERS) + 1 or None]
    # Separators and line ends inside quotes part nothing.
    opening = _QUOTED.sub(lambda cell: re.sub(rf"[{_SEPARATORS}\r\n]", " ", cell[0][1:-1]), opening)
    lines = list(islice(io.StringIO(opening, newline=None), _OPENING_ROWS))

    def fit(separator: str) -> tuple[int, int, bool, int]:
        rows = [line.split(separator) for line in lines if separator in line]
        widths = Counter(map(len, rows))
        steady = max(widths.values(), default=0)
        return (
            max(map(_known, rows), default=0),
            steady,
            bool(rows) and separator != ",",
            max(widths, default=1),
        )

    separator = max(_SEPARATORS, key=fit)
    return separator, fit(separator)[-1]


def _delimited(text: str, source: str) -> pa.Table:
    """Every cell as text, by row number. Short rows, such as a title, are filled up."""
    short: dict[int, list[str]] = {}

    def set_aside(row: Any) -> str:
        if row.actual_columns > width:
            return "error"
        short[row.number] = next(csv.reader([row.text], delimiter=separator), [])
        return "skip"

    try:
        separator, width = layout(text)
        rows = text.count("\n") or text.count("\r")
        limits.check(rows - _OPENING_ROWS, limits.ANNOTATIONS, source, "rows")
        limits.check(width * rows, limits.TABLE_CELLS, source, "cells")
        limits.check(width, limits.COLUMNS, source, "columns")
        names = list(map(str, range(width)))
        table = pyarrow.csv.read_csv(
            pa.BufferReader((text.replace(f'{separator} "', f'{separator}"') + "\n\n").encode()),
            pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=2**26),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )
    except (csv.Error, pa.ArrowInvalid) as error:
        row = re.search(r"Row #(\d+)", str(error))
        cause = f", row {row[1]}: there are more cells than headers" if row else ": a quote never closes"
        raise InputError(f"{source}{cause}. Correct it, or export the table again.") from error
    numbers = np.setdiff1d(np.arange(1, len(table) + len(short) + 1), list(short), assume_unique=True)
    if short:
        padded = zip(*(cells + [""] * (width - len(cells)) for cells in short.values()), strict=False)
        table = pa.concat_tables([table, pa.table(dict(zip(names, padded, strict=False)), table.schema)])
        table = table.take(np.argsort(np.concatenate([numbers, list(short)])))
    if '"' in text and any(column[-1].as_py().endswith("\n") for column in table.columns):
        raise InputError(
            f"{source}, row {len(table)}: a quote never closes. Correct it, or export the table again."
        )
    return table


def _under_header(grid: pa.Table, source: str, format: str) -> Table:
    """The table in a grid of text: below any title, without empty rows and columns."""
    # All the cells as one array, a column after another, so that width costs no more than length.
    chunks = [chunk for column in grid.columns for chunk in column.chunks]
    cells = pc.utf8_trim_whitespace(pa.concat_arrays([pa.array([], pa.large_string()), *chunks]))
    if format == "CSV table" and pc.any(pc.starts_with(cells, "'")).as_py():
        cells = pc.replace_substring_regex(cells, _GUARDED, r"\1")
    height = len(grid)
    filled = pc.not_equal(cells, "").to_numpy(zero_copy_only=False).reshape(grid.num_columns, height)
    if not filled.any():
        raise InputError(f"{source} is empty. Export it again.")
    rows, starts = np.flatnonzero(filled.any(axis=0)), np.flatnonzero(filled.any(axis=1)) * height

    def row(index: int) -> list[str]:
        return cells.take(starts + rows[index]).to_pylist()

    opening = filled[filled.any(axis=1)][:, rows[:_OPENING_ROWS]]
    widths = opening.sum(axis=0) + (opening[1:].all(axis=0) & ~opening[0])
    # A header may lack only the name of an index column; titles above it are narrower.
    wide = np.flatnonzero(widths >= max(min(2, widths.max()), widths.max() - 1)).tolist()
    # A row that names a picture is data, even if its classes are words that headers use.
    above_data = takewhile(lambda index: not any(map(is_picture, row(index))), wide[:5])
    top = next((index for index in above_data if _known(row(index)) > 1), wide[0])
    headers = row(top)
    is_body = filled.any(axis=0) & (np.arange(height) >= rows[top])
    if any(map(is_picture, headers)):
        headers = _headers_for(headers)
    else:  # files that were joined repeat their header
        first, last = (pc.equal(cells.slice(starts[at], height), headers[at]) for at in (0, -1))
        is_body &= ~pc.and_(first, last).to_numpy(zero_copy_only=False)
    body, length = cells.filter(np.outer(filled.any(axis=1), is_body).ravel()), int(is_body.sum())
    headers = distinct_headers([name or f"{UNNAMED}{at}" for at, name in enumerate(headers)], source)
    columns = {name: body.slice(at * length, length) for at, name in enumerate(headers)}
    places = dict(zip(headers, (starts // height).tolist(), strict=True))
    return Table(source, format, columns, np.flatnonzero(is_body) + 1, places)


def _headers_for(row: Sequence[str]) -> list[str]:
    """Names for the columns of a table that has none."""
    usual = {2: "image label", 3: "image label score", 6: "image xmin ymin xmax ymax label"}
    if is_picture(row[0]) and len(row) in usual and (len(row) < 6 or not row[5].replace(".", "").isdigit()):
        return usual[len(row)].split()
    return [f"column {number + 1}" for number in range(len(row))]
