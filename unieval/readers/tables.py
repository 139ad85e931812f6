"""A table's columns as names or numbers, and the usual headers of each role."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unieval.model.errors import AmbiguousInput, InputError
from unieval.model.words import examples
from unieval.readers import limits
from unieval.readers.side import repeated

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
    "label": "truelabel trueclass groundtruth gtlabel gtclass ytrue truth true actual "
    "actuallabel actualclass gt",
    "prediction": "prediction predictedlabel predictedclass predlabel predclass predicted ypred pred preds "
    "predictions predictionlabel predictionclass predictedcategory predictedname predname predclassname "
    "modelprediction yhat",
    "class": "label labelname classname categoryname class category target labels classid categoryid labelid "
    "classindex cls species name label0 index0",
    "score": "score confidence conf prob probability scores confidencescore logit prob0 logit0 "
    "predscore predictedscore predictionscore predconf predconfidence predprob",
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
KNOWN_HEADERS = set(" ".join(_HEADERS.values()).split())


def plain(header: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", header)).casefold()


@dataclass(eq=False)
class Table:
    source: str
    format: str
    frame: pd.DataFrame  # its index is each row's number in the file
    chosen: Mapping[str, str] = field(default_factory=dict)  # the user's own choice of a header for a role
    _parsed: dict[str, np.ndarray | None] = field(default_factory=dict, init=False)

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
        usual = (self._by_plain_name.get(name) for name in _HEADERS[role].split())
        header = next((name for name in usual if name and name not in self.chosen.values()), None)
        is_ranked = "label0" in self._by_plain_name or "index0" in self._by_plain_name
        return None if header and plain(header) in ("prob0", "logit0") and not is_ranked else header

    @cached_property
    def _by_plain_name(self) -> dict[str, str]:
        return {plain(name): name for name in reversed(self.headers)}

    def missing(self, role: str) -> AmbiguousInput:
        return AmbiguousInput(
            f"{self.source}: no column says {COLUMN_ROLES[role].lower()}. Its columns are "
            f'{examples(self.headers, 8)}. Name one of them "{role}", or choose it with '
            'the option "columns".',
            "columns",
            self.headers,
        )

    def blank(self, header: str) -> np.ndarray:
        column = self.frame[header]
        if column.dtype == object:
            return column.isna().to_numpy() | np.array(
                [isinstance(cell, str) and not cell for cell in column], bool
            )
        return (column.isna() | (column == "")).to_numpy(bool, na_value=True)

    def keys(self, header: str) -> pd.Series:
        """A column of names or ids, with none missing."""
        column = self.frame[header]
        if column.dtype == object and any(
            isinstance(value, list | tuple | dict | np.ndarray) for value in column
        ):
            raise InputError(
                f'{self.source}: the column "{header}" holds lists. Several labels an image '
                "are not supported; "
                "write one value a cell."
            )
        if (blank := self.blank(header)).any():
            raise InputError(
                f'{self.where(int(blank.argmax()))}: "{header}" is empty. Fill it in, or remove the row.'
            )
        return column

    def maybe_numbers(self, header: str) -> np.ndarray | None:
        """A column as numbers, NaN where it is empty. None if it holds anything else."""
        if header not in self._parsed:
            self._parsed[header] = _numbers(self.frame[header])
        return self._parsed[header]

    def numbers(self, header: str) -> np.ndarray:
        values = self.maybe_numbers(header)
        if values is not None:
            return values
        column, low, high = self.frame[header], 0, len(self.frame)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if _numbers(column.iloc[:middle]) is None else (middle, high)
        raise InputError(
            f'{self.where(low)}: "{header}" is {examples([column.iloc[low]])}, which is not '
            "a number like the "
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
            if numbers is not None and np.isfinite(numbers).any():
                columns[header] = np.where(np.isfinite(numbers), numbers, np.nan)
            else:
                columns[header] = text
        return pd.DataFrame(columns)


_NO_VALUE = ("NA", "N/A", "n/a", "null", "NULL", "None", "-", "#N/A")


def _numbers(column: pd.Series) -> np.ndarray | None:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    text = pa.array(column.astype("string[pyarrow]"))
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
    return pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False)


def from_frame(frame: pd.DataFrame, source: str, format: str = "DataFrame") -> Table:
    if frame.index.name is not None or frame.index.inferred_type == "string":
        name = frame.index.name or "image"
        frame = frame if name in frame.columns else frame.reset_index(names=name)
    frame = frame.set_axis([str(name).strip() for name in frame.columns], axis=1)
    return checked(Table(source, format, frame.set_axis(range(1, len(frame) + 1))))


def checked(table: Table) -> Table:
    limits.check(len(table.frame), limits.ANNOTATIONS, table.source, "rows")
    if (twice := repeated(table.headers)) is not None:
        raise InputError(f'{table.source}: two columns are named "{twice}". Rename or remove one.')
    return table
