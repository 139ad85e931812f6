"""CSV, TSV, Excel, Parquet and JSON tables as columns, and the usual names of those columns."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from unieval.model.errors import AmbiguousInput, InputError
from unieval.readers import limits
from unieval.readers.json_text import json_bytes, parse
from unieval.readers.side import examples, repeated
from unieval.readers.sources import Files, is_picture

COLUMN_ROLES = {
    "image": "The image's file name or id",
    "label": "The true class",
    "prediction": "The predicted class",
    "score": "The prediction's confidence",
    "xmin": "The box's left edge",
    "ymin": "The box's top edge",
    "xmax": "The box's right edge",
    "ymax": "The box's bottom edge",
    "cx": "The box's centre, across",
    "cy": "The box's centre, down",
    "width": "The box's width",
    "height": "The box's height",
    "bbox": "The box as four numbers in one cell",
    "image_width": "The image's width in pixels",
    "image_height": "The image's height in pixels",
    "crowd": "Whether the box is a crowd region",
    "difficult": "Whether the object is marked as difficult",
}

# Headers without case, spaces or punctuation. The earlier one wins.
_HEADERS = {
    "image": "filename imagename imagepath filepath imagefile image img file path imgpath imgname fname "
    "imageid imgid picture photo frame sample sampleid id",
    "label": "truelabel trueclass groundtruth gtlabel gtclass ytrue truth true actual actuallabel actualclass gt",
    "prediction": "prediction predictedlabel predictedclass predlabel predclass predicted ypred pred preds "
    "predictions",
    "class": "label labelname classname categoryname class category target labels classid categoryid labelid "
    "classindex cls species name",
    "score": "score confidence conf prob probability scores confidencescore",
    "xmin": "xmin x1 left xtl bboxx x",
    "ymin": "ymin y1 top ytl bboxy y",
    "xmax": "xmax x2 right xbr",
    "ymax": "ymax y2 bottom ybr",
    "cx": "cx xcenter xcentre centerx centrex xc",
    "cy": "cy ycenter ycentre centery centrey yc",
    "width": "bboxwidth boxwidth bboxw w width",
    "height": "bboxheight boxheight bboxh h height",
    "bbox": "bbox box",
    "image_width": "imagewidth imgwidth imgw",
    "image_height": "imageheight imgheight imgh",
    "crowd": "iscrowd crowd isgroupof",
    "difficult": "difficult",
}
_KNOWN_HEADERS = set(" ".join(_HEADERS.values()).split())
_SEPARATORS = ",;\t|"
_OPENING_ROWS = 50
_GUARDED = r"^'('*\s*[=+\-@])"  # the apostrophe that keeps a spreadsheet from running text as a formula


def plain(header: str) -> str:
    return re.sub(r"[\W_]+", "", header).casefold()


@dataclass(eq=False)
class Table:
    source: str
    format: str
    frame: pd.DataFrame  # its index is each row's number in the file
    chosen: Mapping[str, str] = field(default_factory=dict)  # the user's own choice of a header for a role

    @property
    def headers(self) -> list[str]:
        return list(self.frame.columns)

    @property
    def named_headers(self) -> list[str]:
        """Without the column that pandas writes for its index."""
        return [name for name in self.headers if not name.startswith("Unnamed: ")]

    def locator(self) -> Callable[[int], str]:
        """Names a row's place in the file, without keeping the table alive."""
        source, numbers = self.source, self.frame.index
        return lambda row: f"{source}, row {numbers[row]}"

    def where(self, row: int) -> str:
        return self.locator()(row)

    def header(self, role: str) -> str | None:
        """The column that plays a role."""
        if self.chosen.get(role) in self.frame.columns:
            return self.chosen[role]
        free = {plain(name): name for name in reversed(self.headers) if name not in self.chosen.values()}
        return next((free[name] for name in _HEADERS[role].split() if name in free), None)

    def missing(self, role: str) -> AmbiguousInput:
        return AmbiguousInput(
            f"{self.source}: no column says {COLUMN_ROLES[role].lower()}. Its columns are "
            f'{examples(self.headers, 8)}. Name one of them "{role}", or choose it with the option "columns".',
            "columns",
            self.headers,
        )

    def blank(self, header: str) -> np.ndarray:
        column = self.frame[header]
        return column.isna().to_numpy() | (column.astype(object) == "").to_numpy(bool, na_value=False)

    def keys(self, header: str) -> pd.Series:
        """A column of names or ids, with none missing."""
        column = self.frame[header]
        if column.dtype == object and any(
            isinstance(value, list | tuple | dict | np.ndarray) for value in column
        ):
            raise InputError(
                f'{self.source}: the column "{header}" holds lists. Several labels an image are not supported; '
                "write one value a cell."
            )
        if (blank := self.blank(header)).any():
            raise InputError(
                f'{self.where(int(blank.argmax()))}: "{header}" is empty. Fill it in, or remove the row.'
            )
        return column

    def maybe_numbers(self, header: str) -> np.ndarray | None:
        """A column as numbers, NaN where it is empty. None if it holds anything else."""
        return _numbers(self.frame[header])

    def numbers(self, header: str) -> np.ndarray:
        values = self.maybe_numbers(header)
        if values is not None:
            return values
        column, low, high = self.frame[header], 0, len(self.frame)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if _numbers(column.iloc[:middle]) is None else (middle, high)
        raise InputError(
            f'{self.where(low)}: "{header}" is {examples([column.iloc[low]])}, which is not a number like the '
            "others. Write plain numbers, such as 1234.5."
        )

    def flags(self, role: str) -> np.ndarray | None:
        header = self.header(role)
        if header is None:
            return None
        return self.frame[header].astype(str).str.lower().isin(["1", "1.0", "true", "yes", "y"]).to_numpy()

    def typed(self, headers: Sequence[str]) -> pd.DataFrame:
        """Columns as metadata: numbers where all are, else text."""
        columns: dict[str, Any] = {}
        for header in headers:
            column, blank = self.frame[header].reset_index(drop=True), self.blank(header)
            if blank.all() or any(
                isinstance(value, list | dict | np.ndarray) for value in column[~blank][:1]
            ):
                continue
            if pd.api.types.is_numeric_dtype(column):
                columns[header] = column
                continue
            text = column.astype(str).mask(blank)
            numbers = (
                None if text.str.match(r"0\d", na=False).any() else _numbers(text.mask(text.isin(_NO_VALUE)))
            )
            is_numeric = numbers is not None and not np.isnan(numbers).all()
            columns[header] = numbers if is_numeric else text
        return pd.DataFrame(columns)


_NO_VALUE = ("NA", "N/A", "n/a", "null", "NULL", "None", "-", "#N/A")


def _numbers(column: pd.Series) -> np.ndarray | None:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    text = column.astype("string[pyarrow]").replace("", None)
    for attempt in (_to_floats, _respelled_to_floats):
        try:
            return attempt(text)
        except ValueError:
            continue
    return None


def _to_floats(text: pd.Series) -> np.ndarray:
    return text.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)


def _respelled_to_floats(text: pd.Series) -> np.ndarray:
    """Decimal commas and percent signs. A column has one decimal mark, so "1,234" beside "5.5" fails."""
    if not text.str.contains(".", regex=False).any():
        text = text.str.replace(",", ".", regex=False)
    is_percent = text.str.endswith("%").to_numpy(bool, na_value=False)
    return _to_floats(text.str.rstrip("% ").str.replace("−", "-")) / np.where(is_percent, 100, 1)


def from_frame(frame: pd.DataFrame, source: str, format: str = "DataFrame") -> Table:
    if frame.index.name is not None or frame.index.inferred_type == "string":
        name = frame.index.name or "image"
        frame = frame if name in frame.columns else frame.reset_index(names=name)
    frame = frame.set_axis([str(name).strip() for name in frame.columns], axis=1)
    return _checked(Table(source, format, frame.set_axis(range(1, len(frame) + 1))))


def _checked(table: Table) -> Table:
    if (twice := repeated(table.headers)) is not None:
        raise InputError(f'{table.source}: two columns are named "{twice}". Rename or remove one.')
    return table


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
    return sum(plain(cell) in _KNOWN_HEADERS for cell in row)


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
        limits.check(width * text.count("\n"), limits.TABLE_CELLS, source, "cells")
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
    return _checked(Table(source, format, frame[~is_repeat]))


def _headers_for(row: Sequence[str]) -> list[str]:
    """Names for the columns of a table that has none."""
    usual = {2: "image label", 3: "image label score", 6: "image xmin ymin xmax ymax label"}
    if is_picture(row[0]) and len(row) in usual and (len(row) < 6 or not row[5].replace(".", "").isdigit()):
        return usual[len(row)].split()
    return [f"column {number + 1}" for number in range(len(row))]
