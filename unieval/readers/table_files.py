"""CSV, TSV, Excel, Parquet and JSON files as tables."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any

import pandas as pd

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


def _workbook(data: bytes, source: str) -> pd.DataFrame:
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
    headed = [cells for cells in sheets.values() if any(_known(row) > 1 for row in _opening(cells))]
    return headed[0] if headed else max(sheets.values(), key=lambda cells: cells.size)


def _opening(cells: pd.DataFrame) -> list[list[str]]:
    return cells.head(_OPENING_ROWS).to_numpy().tolist()


def _known(row: Sequence[str]) -> int:
    return sum(plain(cell) in KNOWN_HEADERS for cell in row)


def _delimited(text: str, source: str) -> pd.DataFrame:
    lines = list(islice(io.StringIO(text[: 2**22], newline=None), _OPENING_ROWS))

    def fit(separator: str) -> tuple[int, int, int]:
        rows = list(csv.reader(lines, delimiter=separator))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        known = max((_known(row) for row in rows if len(row) > 1), default=0)
        return known, max(widths.values(), default=0), max(widths, default=1)

    try:
        fits = {separator: fit(separator) for separator in _SEPARATORS}
        separator = max(fits, key=lambda separator: (*fits[separator][:2], separator in ";\t"))
        width = fits[separator][2]
        rows = text.count("\n") or text.count("\r")
        limits.check(rows - _OPENING_ROWS, limits.ANNOTATIONS, source, "rows")
        limits.check(width * rows, limits.TABLE_CELLS, source, "cells")
        # A first line of the full width keeps pandas from sizing the table by a title.
        cells = pd.read_csv(
            io.BytesIO((separator.join("x" * width) + "\n" + text).encode()),
            sep=separator,
            header=None,
            dtype="string[pyarrow]",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=separator != "\t",
        )
    except (csv.Error, pd.errors.ParserError) as error:
        line = re.search(r"in line (\d+)", str(error))
        place = (
            f", row {int(line[1]) - 1}: there are more cells than headers"
            if line
            else ": a quote never closes"
        )
        raise InputError(f"{source}{place}. Correct it, or export the table again.") from error
    cells = cells.iloc[1:]
    return (
        cells.apply(lambda column: column.str.replace(_GUARDED, r"\1", regex=True)) if "'" in text else cells
    )


def _under_header(cells: pd.DataFrame, source: str, format: str) -> Table:
    """The table in a grid of text: below any title, without empty rows and columns."""
    cells = pd.DataFrame({name: cells[name].str.strip() for name in cells}).fillna("")
    cells.index = pd.RangeIndex(1, len(cells) + 1)
    filled = (cells != "").to_numpy(bool)
    cells = cells.loc[filled.any(axis=1), filled.any(axis=0)]
    if cells.empty:
        raise InputError(f"{source} is empty. Export it again.")
    opening = _opening(cells)
    widths = [sum(map(bool, row)) for row in opening]
    # A header may lack only the name of an index column; titles above it are narrower.
    wide = [index for index, width in enumerate(widths) if width >= max(min(2, max(widths)), max(widths) - 1)]
    top = next((index for index in wide[:5] if _known(opening[index]) > 1), wide[0])
    headers = opening[top]
    if any(is_picture(cell) for cell in headers):
        headers, top = _headers_for(headers), top - 1
    frame = cells.iloc[top + 1 :].set_axis(
        [name or f"Unnamed: {n}" for n, name in enumerate(headers)], axis=1
    )
    is_repeat = (frame.iloc[:, 0] == headers[0]) & (frame.iloc[:, -1] == headers[-1])
    return checked(Table(source, format, frame[~is_repeat]))


def _headers_for(row: Sequence[str]) -> list[str]:
    """Names for the columns of a table that has none."""
    usual = {2: "image label", 3: "image label score", 6: "image xmin ymin xmax ymax label"}
    if is_picture(row[0]) and len(row) in usual and (len(row) < 6 or not row[5].replace(".", "").isdigit()):
        return usual[len(row)].split()
    return [f"column {number + 1}" for number in range(len(row))]
