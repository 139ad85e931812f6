"""CSV, TSV, Excel, Parquet and JSON files as tables."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from unieval.model.errors import InputError
from unieval.readers import limits
from unieval.readers.json_text import json_bytes, parse
from unieval.readers.sources import Files, is_picture
from unieval.readers.tables import KNOWN_HEADERS, Table, checked, from_frame, plain

_SEPARATORS = ",;\t|"
_OPENING_ROWS = 50
_GUARDED = r"^'('*\s*[=+\-@])"  # the apostrophe that keeps a spreadsheet from running text as a formula


def read_table(files: Files, name: str) -> Table:
    source, start = files.title(name), files.head(name, 64)
    if start.startswith(b"PAR1"):
        return from_frame(_parquet(files.read(name), source), source, "Parquet table")
    if start.startswith(b"PK\x03\x04"):
        return _under_header(_workbook(files.read(name), source), source, "Excel table")
    opening = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \r\n\t")
    if re.match(rb'\[\s*\{|\{\s*"', opening):
        is_list, row = opening.startswith(b"["), dict[str, Any]
        rows = parse(json_bytes(files, name), list[row] if is_list else row, source, lines=not is_list)  # type: ignore[valid-type]
        return from_frame(pd.DataFrame(rows, dtype=object), source, "JSON table")
    return _under_header(_delimited(files.text(name), source), source, "CSV table")


def _parquet(data: bytes, source: str) -> pd.DataFrame:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        limits.check(file.metadata.num_rows, limits.ANNOTATIONS, source, "rows")
        limits.check(file.metadata.num_rows * file.metadata.num_columns, limits.TABLE_CELLS, source, "cells")
        return file.read().to_pandas()
    except InputError:
        raise
    except Exception as error:  # damage surfaces as many kinds
        raise InputError(f"{source} is a damaged or cut-off Parquet file. Export it again.") from error


def _workbook(data: bytes, source: str) -> pa.Table:
    """The cells of the first sheet that has known headers, else of the largest."""
    try:
        unpacked = sum(info.file_size for info in zipfile.ZipFile(io.BytesIO(data)).infolist())
        limits.check(unpacked, limits.WORKBOOK_BYTES, source, "bytes when unpacked")
        sheets = pd.read_excel(
            io.BytesIO(data), sheet_name=None, header=None, dtype=str, na_filter=False, engine="openpyxl"
        )
    except InputError:
        raise
    except Exception as error:  # damage surfaces as many kinds
        raise InputError(f"{source} is not a readable Excel workbook. Save it as .xlsx or CSV.") from error
    headed = [
        cells
        for cells in sheets.values()
        if any(_known(row) > 1 for row in cells.head(_OPENING_ROWS).to_numpy(str))
    ]
    cells = headed[0] if headed else max(sheets.values(), key=lambda cells: cells.size)
    return pa.table(
        {str(name): pa.array(cells[name].fillna("").tolist(), pa.large_string()) for name in cells}
    )


def _known(row: Sequence[str]) -> int:
    return sum(plain(cell) in KNOWN_HEADERS for cell in row)


def _layout(text: str) -> tuple[str, int]:
    """The separator that gives known headers, else rows of one width; and the widest row's cells."""
    lines = list(islice(io.StringIO(text[: 2**22], newline=None), _OPENING_ROWS))

    def fit(separator: str) -> tuple[int, int, bool, int]:
        rows = [row for row in csv.reader(lines, delimiter=separator) if len(row) > 1]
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
        separator, width = _layout(text)
        rows = text.count("\n") or text.count("\r")
        limits.check(rows - _OPENING_ROWS, limits.ANNOTATIONS, source, "rows")
        limits.check(width * rows, limits.TABLE_CELLS, source, "cells")
        limits.check(width, limits.COLUMNS, source, "columns")
        names = list(map(str, range(width)))
        table = pyarrow.csv.read_csv(
            pa.BufferReader((text.replace(f'{separator} "', f'{separator}"') + "\n\n").encode()),
            pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=2**24),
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
    if any(column[-1].as_py().endswith("\n") for column in table.columns):
        raise InputError(
            f"{source}, row {len(table)}: a quote never closes. Correct it, or export the table again."
        )
    if "'" in text:
        table = pa.table(
            [pc.replace_substring_regex(column, _GUARDED, r"\1") for column in table.columns], names
        )
    return table


def _under_header(grid: pa.Table, source: str, format: str) -> Table:
    """The table in a grid of text: below any title, without empty rows and columns."""
    columns = [pc.utf8_trim_whitespace(column) for column in grid.columns]
    filled = np.array([pc.not_equal(column, "").to_numpy() for column in columns], bool).reshape(
        len(columns), len(grid)
    )
    if not filled.any():
        raise InputError(f"{source} is empty. Export it again.")
    rows = np.flatnonzero(filled.any(axis=0))
    columns = [columns[index] for index in np.flatnonzero(filled.any(axis=1)).tolist()]
    opening = list(zip(*(column.take(rows[:_OPENING_ROWS]).to_pylist() for column in columns), strict=True))
    widths = [sum(map(bool, row)) for row in opening]
    # A header may lack only the name of an index column; titles above it are narrower.
    wide = [index for index, width in enumerate(widths) if width >= max(min(2, max(widths)), max(widths) - 1)]
    top = next((index for index in wide[:5] if _known(opening[index]) > 1), wide[0])
    headers = list(opening[top])
    # Files that were joined repeat their header.
    is_header = pc.and_(pc.equal(columns[0], headers[0]), pc.equal(columns[-1], headers[-1])).to_numpy()
    rows = rows[top:]
    if any(is_picture(cell) for cell in headers):
        headers = _headers_for(headers)
    else:
        rows = rows[~is_header[rows]]
    body = pa.table(columns, list(map(str, range(len(columns))))).take(rows)
    frame = body.to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))
    frame.index, frame.columns = (
        pd.Index(rows + 1),
        pd.Index([name or f"Unnamed: {n}" for n, name in enumerate(headers)]),
    )
    return checked(Table(source, format, frame))


def _headers_for(row: Sequence[str]) -> list[str]:
    """Names for the columns of a table that has none."""
    usual = {2: "image label", 3: "image label score", 6: "image xmin ymin xmax ymax label"}
    if is_picture(row[0]) and len(row) in usual and (len(row) < 6 or not row[5].replace(".", "").isdigit()):
        return usual[len(row)].split()
    return [f"column {number + 1}" for number in range(len(row))]
