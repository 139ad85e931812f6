"""A table's rows while they are edited: which belong to an image, and the cells that go with a class."""

from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from unieval.export.editing.nested_sheet import NestedSheet
from unieval.export.editing.sheets import open_sheet
from unieval.export.formats.class_lists import class_number
from unieval.export.formats.writer import Unwritable, WriteJob
from unieval.matching.arrays import rank_in_group
from unieval.readers.io.files import is_picture, suffix, without_ending
from unieval.readers.io.headers import parts
from unieval.readers.io.nested import flattened
from unieval.readers.io.table_files import read_table
from unieval.readers.io.tables import UNNAMED, Table
from unieval.readers.keys import as_key
from unieval.readers.options import listed

_FLAGS = ("crowd", "difficult", "ignore")
_OF_IMAGES = ("image", "image_width", "image_height")


class TableRows:
    def __init__(self, job: WriteJob) -> None:
        self.job, self.roles = job, job.raw.columns
        self.table = table = read_table(job.origin.truth.files, job.file)
        flat, split = flattened(table)
        named = {header for headers in self.roles.values() for header in listed(headers)}
        if "detections" in self.roles or not named <= set(flat.headers):
            raise Unwritable("one of its cells packs several boxes as text, or a number for each class")
        self.sheet = open_sheet(job.read(job.file), table)
        self._flat_rows: np.ndarray | None = None
        if split is not None or flat.headers != table.headers:
            self.sheet = NestedSheet(self.sheet, table, flat, split is not None, self.roles.get("image"))
            self.table = Table(flat.source, flat.format, flat.cells, np.arange(1, len(flat) + 1))
            numbers = np.array(list(map(job.record, range(len(job.raw)))), int)
            self._flat_rows = flat.row_numbers.searchsorted(numbers) + 1
            self._flat_rows += 0 if split is None else rank_in_group(numbers)
        self._first_rows = self.table.row_numbers[np.unique(flat.row_numbers, return_index=True)[1]]
        self.last = int(self.table.row_numbers[-1])
        self._fresh: dict[str, count[int]] = {}
        self._numbers: dict[str, int] = {}

    def record(self, row: int) -> int:
        """The number that `sheet` knows a label's row by."""
        return self.job.record(row) if self._flat_rows is None else int(self._flat_rows[row])

    def of_image(self, image: int) -> list[int]:
        """The numbers of its rows, also of one that holds no label."""
        if own := [self.record(row) for row in self.job.rows_on(image).tolist()]:
            return list(dict.fromkeys(own))
        if "image" not in self.roles:
            return self._first_rows[image:][:1].tolist()
        return self._by_name.get(self.job.images[image], [])[:1]

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        names = self.table.column(self.roles["image"]).astype(str).to_numpy()
        return pd.Series(self.table.row_numbers).groupby(names).agg(list).to_dict()

    @cached_property
    def class_headers(self) -> list[str]:
        """The class's column, and any that gives its number beside its name."""
        twins = [header for header, role in self.job.request.tables[-1].roles.items() if role == "twin"]
        return [*listed(self.roles.get("label", ())), *twins]

    def class_cells(self, name: str) -> dict[str, Any]:
        """As another label of that class has them."""
        job, raw = self.job, self.job.raw
        if not self.class_headers and name not in job.classes:
            raise Unwritable("it has no column for the class")
        if len(rows := np.flatnonzero(raw.label == job.classes.get(name, -1))):
            return {header: self.sheet.get(self.record(rows[0]), header) for header in self.class_headers}
        return {header: self._new_class(header, name) for header in self.class_headers}

    def _new_class(self, header: str, name: str) -> Any:
        numbers = self.table.maybe_numbers(header)
        if numbers is None or self.job.raw.class_ids is None:
            return name
        if len(self.class_headers) == 1:
            return self.like(header, class_number(self.job, name))
        return self.like(
            header, self._numbers.setdefault(name, int(np.nanmax(numbers)) + 1 + len(self._numbers))
        )

    def like(self, header: str, number: Any) -> Any:
        """A whole number as the kind of value that a column holds."""
        model = self.sheet.get(int(self.table.row_numbers[self.table.blank(header).argmin()]), header)
        if isinstance(model, str) and model.lower() in ("true", "false"):
            word = str(bool(number))
            return word.lower() if model.islower() else word.upper() if model.isupper() else word
        return type(model)(number) if isinstance(model, bool | str) else number

    @cached_property
    def of_images(self) -> list[str]:
        """The columns that describe the image, and not one of its labels."""
        named = [self.roles[role] for role in _OF_IMAGES if role in self.roles]
        own = {h for role, each in self.roles.items() if role != "metadata" for h in listed(each)}
        spare = [h for h in self.table.headers if h not in own and h not in self.class_headers]
        raw = self.job.raw
        if isinstance(self.sheet, NestedSheet) and self.sheet.is_split:
            return named + [header for header in spare if not self.sheet.is_in_list(header)]
        if len(set(raw.image.tolist())) == len(raw):  # with a row an image, nothing tells the two apart
            return named + spare * raw.is_classification
        at = self.table.row_numbers.searchsorted([self.record(row) for row in range(len(raw))])
        cells = (self.table.column(header).astype(str).iloc[at].groupby(raw.image) for header in spare)
        return named + [h for h, own in zip(spare, cells, strict=True) if own.nunique().max() <= 1]

    def new_row(self, image: int) -> dict[str, Any]:
        """The cells of a further label: those of its image, flags unset, a new id, and else nothing."""
        cells: dict[str, Any] = dict.fromkeys(self.table.headers)
        if own := self.of_image(image):
            cells |= {header: self.sheet.get(own[0], header) for header in self.of_images}
        else:
            constant = (h for h in self.of_images if self.table.column(h).astype(str).nunique() == 1)
            cells |= {header: self.sheet.get(self.last, header) for header in constant}
            cells[self.roles["image"]] = self._new_image(image)
        cells |= {self.roles[role]: self.like(self.roles[role], 0) for role in _FLAGS if role in self.roles}
        if header := self.roles.get("score"):
            cells[header] = None if self.table.blank(header).all() else self.like(header, 1)
        for header in (header for header, cell in cells.items() if cell is None):
            numbers = self.table.maybe_numbers(header)
            is_id = header.startswith(UNNAMED) or set(parts(header)) in ({"id"}, {"object", "id"})
            if is_id and numbers is not None and np.isfinite(numbers).any():
                fresh = self._fresh.setdefault(header, count(int(numbers[np.isfinite(numbers)].max()) + 1))
                cells[header] = self.like(header, next(fresh))
        return cells

    def _new_image(self, image: int) -> Any:
        """Named as the table names the others."""
        job, name = self.job, self.job.pictures[image]
        model = job.images[0]
        ending = suffix(name if is_picture(name) else model) if is_picture(model) else ""
        prefix = without_ending(model).removesuffix(without_ending(job.pictures.get(0, model)))
        name = job.images[image] = prefix * prefix.endswith("/") + without_ending(name) + ending
        return self.like(self.roles["image"], key) if isinstance(key := as_key(name), int) else name
