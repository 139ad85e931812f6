"""Tables with a row a box or mask."""

import re
from functools import cached_property
from typing import Any

import numpy as np

from unieval.export.editing.text import NumberStyle, plain
from unieval.export.formats import outlines
from unieval.export.formats.table.rows import TableRows
from unieval.export.formats.writer import Edit, NewShape, Unwritable
from unieval.geometry.rle import run_ends
from unieval.readers.formats.table.box_columns import LAYOUTS
from unieval.readers.formats.table.geometry_columns import find_geometry
from unieval.readers.formats.table.roles import Roles, find_image
from unieval.readers.io.headers import parts
from unieval.readers.io.nested import flattened
from unieval.readers.masks import PixelRuns, Runs

_NUMBER = re.compile(r"-?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?")


def write_boxes(rows: TableRows) -> None:
    job, sheet, shapes = rows.job, rows.sheet, _Shapes(rows)
    if not rows.class_headers and job.raw.has_classes:
        raise Unwritable("its images' names hold their classes")
    for image, edits in job.by_image.items():
        own = rows.of_image(image)
        # A row with no box keeps an image in the table. It takes the first new label.
        bare = own[:1] if not len(job.rows_on(image)) else []
        if own and sum(edit.removes for edit in edits) == len(edits) == len(job.rows_on(image)):
            for header in set(rows.table.headers).difference(rows.of_images):
                sheet.set(own[-1], header, None)
            edits = [edit for edit in edits if edit.row is not None and rows.record(edit.row) != own[-1]]
            job.note("An image that has lost its last label keeps a row with no box.")
        for edit in edits:
            cells = {} if edit.name is None else rows.class_cells(edit.name)
            cells |= {} if edit.shape is None else shapes.cells(edit, edit.shape)
            if edit.row is None:
                cells = rows.new_row(image) | cells
            if edit.row is None and not bare:
                sheet.add(cells, own[-1] if own else rows.last)
            elif edit.row is not None and edit.removes:
                sheet.remove(rows.record(edit.row))
            else:
                number = bare.pop() if edit.row is None else rows.record(edit.row)
                for header, value in cells.items():
                    sheet.set(number, header, value)


class _Shapes:
    """A new shape as cells."""

    def __init__(self, rows: TableRows) -> None:
        self._rows, self._job = rows, rows.job
        roles = Roles(flattened(rows.table)[0], self._job.request)
        find_image(roles)
        self._box = find_geometry(roles)

    def cells(self, edit: Edit, shape: NewShape) -> dict[str, Any]:
        roles, box, numbers = self._rows.roles, self._box, shape.numbers(self._job.origin.box_format)
        cells: dict[str, Any] = {}
        if box and "bbox" in box.roles:
            cells[box.roles["bbox"]] = _like(self._model(box.roles["bbox"]), numbers)
        elif box:
            cells |= {box.roles[role]: n for role, n in zip(LAYOUTS[box.layout], numbers, strict=True)}
        if "mask" in roles and shape.mask is not None:
            cells[roles["mask"]] = self._mask(shape, self._model(roles["mask"]))
        elif not box:
            raise Unwritable("it holds only masks, and a fix has only a box")
        if not self._job.has_record(edit.image):
            sides = zip(("image_width", "image_height"), shape.scale.tolist(), strict=True)
            cells |= {roles[role]: side for role, side in sides if role in roles}
        measures = _measures(np.array([numbers]), box.layout) if box else {}
        return cells | {header: float(measures[name][0]) for header, name in self._derived.items()}

    def _model(self, header: str) -> Any:
        """The first label's cell that is not empty."""
        cells = (self._rows.sheet.get(self._rows.record(row), header) for row in range(len(self._job.raw)))
        return next((cell for cell in cells if cell not in (None, "", [], -1, "-1")), [])

    @cached_property
    def _derived(self) -> dict[str, str]:
        """Further columns that hold each box's own width, height or area."""
        table, raw = self._rows.table, self._job.raw
        if self._box is None or raw.boxes is None or not len(raw):
            return {}
        sample = np.arange(len(raw))[:: len(raw) // 200 + 1]
        at = table.row_numbers.searchsorted([self._rows.record(row) for row in sample.tolist()])
        spare = set(table.headers).difference(self._box.roles.values(), self._rows.of_images)
        return {
            header: name
            for name, values in _measures(raw.boxes[sample], self._box.layout).items()
            for header in spare
            if name in parts(header)
            and (cells := table.maybe_numbers(header)) is not None
            and np.allclose(cells[at], values, 0.01)
        }

    def _mask(self, shape: NewShape, model: Any) -> Any:
        assert shape.mask is not None and self._job.raw.shapes is not None
        kind, counts = type(next(filter(None, self._job.raw.shapes()))), shape.mask["counts"]
        if kind is PixelRuns:  # Kaggle's: each run's first pixel, counted from 1, and its length
            ends = run_ends(counts)
            starts, stops = ends[:-1:2], ends[1::2]
            return _like(
                model, np.column_stack([starts + 1, stops - starts])[stops > starts].ravel().tolist()
            )
        if kind is Runs:
            is_bare = isinstance(model, str) and not model.startswith("{")
            return (
                counts.decode() if is_bare else {"size": list(shape.mask["size"]), "counts": counts.decode()}
            )
        points = outlines.joined(outlines.rings(*outlines.pixels_of(shape.mask))).astype(int)
        if isinstance(model, str) and not model.startswith("["):
            return _like(model, points.ravel().tolist())
        nested = flattened(self._rows.table)[0].first(self._rows.roles["mask"])
        if isinstance(nested[0], dict):
            return [{"x": x, "y": y} for x, y in points.tolist()]
        if isinstance(nested[0], list):
            return points.tolist() if len(nested[0]) == 2 else [points.ravel().tolist()]
        return points.ravel().tolist()


def _measures(numbers: np.ndarray, layout: str) -> dict[str, np.ndarray]:
    width, height = (numbers[:, 2:] - numbers[:, :2] * (layout == "xyxy")).T
    return {"width": width, "height": height, "area": width * height}


def _like(model: Any, numbers: list[float]) -> Any:
    """Numbers in one cell: as a list, or as text with the same marks around and between them."""
    if not isinstance(model, str):
        return list(map(plain, numbers))
    opening, *gaps, closing = _NUMBER.split(model)
    written = list(map(NumberStyle.like(_NUMBER.findall(model)), numbers))
    gaps = gaps if len(gaps) == len(written) - 1 else (gaps[:2] * len(written))[: len(written) - 1]
    return opening + "".join(map(str.__add__, written, [*gaps, closing]))
