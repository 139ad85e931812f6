"""Tables of images' classes: in a cell, as a column a class, or as a row a label."""

import json
from typing import Any

import numpy as np

from unieval.export.formats.class_lists import class_number
from unieval.export.formats.table.rows import TableRows
from unieval.export.formats.writer import Unwritable
from unieval.readers.tag_text import as_cell, separator_of


def write_classes(rows: TableRows) -> None:
    raw = rows.job.raw
    if "class_scores" in rows.roles:
        _write_columns(rows)
    elif not raw.label_sets or raw.omits_empty_images or not _holds_several(rows):
        _write_rows(rows)
    else:
        _write_cells(rows)


def _holds_several(rows: TableRows) -> bool:
    """Whether its cells are lists of labels, rather than one label or none."""
    return _separator(rows) is not None or isinstance(as_cell(rows.table.first(rows.roles["label"])), tuple)


def _separator(rows: TableRows) -> str | None:
    cells = {as_cell(cell) for cell in rows.table.column(rows.roles["label"])}
    separator = separator_of(cells, rows.job.raw.written_classes, is_sure=True)
    is_spaced = any(isinstance(cell, str) and f"{separator} " in cell for cell in cells)
    return separator and separator + " " * is_spaced


def _write_columns(rows: TableRows) -> None:
    job, headers = rows.job, rows.roles["class_scores"]
    marks = rows.table.matrix(headers)
    for image in job.by_image:
        (number,), marked = (
            rows.of_image(image),
            {_column_of(name, rows, marks) for name in job.labels_of(image)},
        )
        for header, was in zip(headers, marks[rows.table.row_numbers.searchsorted(number)], strict=True):
            if was != (header in marked):
                rows.sheet.set(number, header, rows.like(header, int(header in marked)))


def _column_of(name: str, rows: TableRows, marks: np.ndarray) -> str:
    """The column that marks exactly a class's images, as its header may not be its name."""
    job, headers = rows.job, rows.roles["class_scores"]
    own = np.flatnonzero(job.raw.label == (label := job.classes.get(name, -1)))
    at = rows.table.row_numbers.searchsorted(list(map(rows.record, own.tolist())))
    columns = [c for c in np.flatnonzero(marks[at].all(axis=0)).tolist() if marks[:, c].sum() == len(own)]
    if label < 0 or not columns:
        raise Unwritable(f'it has a column a class, and none for "{name}"')
    return headers[max(columns, key=lambda c: (headers[c] == name, c == label, name in headers[c]))]


def _write_rows(rows: TableRows) -> None:
    """A row holds one label. Where an image can have several rows, one with no label has none."""
    job, sheet = rows.job, rows.sheet
    for image in job.by_image:
        own, wanted = rows.of_image(image), _wanted(rows, image)
        had = {rows.record(row): list(job.classes)[job.raw.label[row]] for row in job.rows_on(image).tolist()}
        new = [name for name in wanted if name not in had.values()]
        for number in (number for number in own if had.get(number) not in wanted):
            if new:
                cells = rows.class_cells(new.pop(0))
            elif not wanted and not job.raw.omits_empty_images:
                cells = dict.fromkeys(rows.class_headers)
            else:
                cells = {}
                sheet.remove(number)
            for header, value in cells.items():
                sheet.set(number, header, value)
        for name in new:
            sheet.add(rows.new_row(image) | rows.class_cells(name), own[-1] if own else rows.last)


def _write_cells(rows: TableRows) -> None:
    job, header, separator = rows.job, rows.roles["label"], _separator(rows)
    model = rows.sheet.get(rows.record(0), header)
    for image in job.by_image:
        names = _wanted(rows, image)
        tags: list[Any] = names if job.raw.class_ids is None else [class_number(job, name) for name in names]
        cell: Any = tags
        if isinstance(model, str) and separator:
            cell = separator.join(map(str, tags))
        elif isinstance(model, str):
            cell = repr(tags) if "'" in model else json.dumps(tags, ensure_ascii=False)
        rows.sheet.set(rows.of_image(image)[0], header, cell)


def _wanted(rows: TableRows, image: int) -> list[str]:
    """With the table's word for "no label", such as "No Finding", where it has no other."""
    job = rows.job
    names = [name for name in job.labels_of(image) if name not in job.no_label]
    has_blanks = not np.bincount(job.raw.image, minlength=len(job.raw.written_images)).all()
    return names or ([] if has_blanks else job.no_label[:1])
