"""A table of metadata, lined up with the truth's images."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from unieval.core.dataset import Images
from unieval.core.errors import InputError
from unieval.core.reading import Note
from unieval.core.words import counted, examples
from unieval.readers.formats.format import Request
from unieval.readers.formats.table.roles import Roles, find_image, rest_as_metadata
from unieval.readers.io.files import one_file
from unieval.readers.io.headers import parts
from unieval.readers.io.table_files import read_table
from unieval.readers.io.tables import Table, from_frame
from unieval.readers.keys import as_key, places, repeated
from unieval.readers.linking import names
from unieval.readers.options import Options
from unieval.readers.raw import take_rows


def metadata_table(source: Any) -> Table:
    if isinstance(source, pd.DataFrame):
        return from_frame(source, "The metadata")
    return read_table(*one_file(source, "metadata"))


def with_metadata(
    images: Images, table: Table, options: Options, listed_at: np.ndarray | None = None
) -> tuple[Images, list[Note]]:
    """Its columns take the place of any of the same name. `listed_at` is each image's place in a list."""
    columns, notes = _read_metadata(table, images, options, listed_at)
    own = images.metadata.drop(columns=columns.columns, errors="ignore")
    return replace(images, metadata=pd.concat([own, columns], axis=1)), notes


def _read_metadata(
    table: Table, images: Images, options: Options, listed_at: np.ndarray | None
) -> tuple[pd.DataFrame, list[Note]]:
    """A table with a row an image, put in the images' order."""
    own = Options(columns={role: h for role, h in options.columns.items() if role == "image"})
    roles = Roles(table, Request(role="predictions", options=own))
    find_image(roles)
    named = roles.all_of("image")
    keys = named + [header for header in roles.free[:50] if roles.is_unique(header)]
    if listed_at is None and images.names == tuple(map(str, range(len(images)))):
        listed_at = np.arange(len(images))
    has_key = named or any("id" in parts(header) for header in keys)
    if listed_at is not None and len(table) == len(images) and not has_key:
        return take_rows(rest_as_metadata(roles), listed_at), []
    if not keys:
        raise InputError(
            f'{table.source}: no column names the image. Add one called "image". Its columns are '
            f"{examples(table.headers, 8)}."
        )
    # Numbers that merely never repeat, such as a brightness, can fall on the images' ids.
    keys = [h for h in keys if h in named or "id" in parts(h) or table.maybe_numbers(h) is None] or keys[:1]
    header, (rows, notes) = max(
        ((header, _rows(table, header, images)) for header in keys), key=lambda each: (each[1][0] >= 0).sum()
    )
    lacking = int(np.count_nonzero(rows < 0))
    if lacking == len(images):
        raise InputError(
            f"{table.source} names none of the images: it has {examples(table.keys(header))}, and the truth "
            f"has {examples(images.names)}. Use the truth's names."
        )
    notes += [Note(f"{table.source} has no row for {counted(lacking, 'image')}.")] if lacking else []
    roles.take("image", header)
    return take_rows(rest_as_metadata(roles), rows), notes


def _rows(table: Table, header: str, images: Images) -> tuple[np.ndarray, list[Note]]:
    written = [str(key) for key in table.keys(header)]
    if (twice := repeated(written)) is not None:
        raise InputError(f'{table.source}: the image "{twice}" has two rows. Keep one.')
    rows = places(images.ids or [None] * len(images), map(as_key, written))
    if "id" in parts(header) and np.count_nonzero(rows >= 0) >= len(written) / 2:
        return rows, []
    found = names.find(images.names, written)
    if (found.unambiguous(table.source) >= 0).sum() < (rows >= 0).sum():
        return rows, []
    how = found.loose_match(images.names, written)
    return found.rows, [Note(f"{table.source}: rows were {how}")] if how else []
