"""Opens the files beside the annotations, and lines metadata and embeddings up with the truth."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from unieval.model.dataset import Embeddings, Images, Note
from unieval.model.errors import InputError
from unieval.model.words import counted, examples
from unieval.readers import limits, names
from unieval.readers.arrays import as_array, load_array
from unieval.readers.json_text import parse
from unieval.readers.side import as_key, places, repeated, take_rows
from unieval.readers.sources import Files, as_files, is_stored, suffix
from unieval.readers.table_files import read_table
from unieval.readers.tables import Table, from_frame, plain

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")


def one_file(source: Any, purpose: str) -> tuple[Files, str]:
    files = as_files(source)
    if len(files.entries) != 1:
        raise InputError(
            f"{files.name} holds {counted(len(files.entries), 'file')}. Give one file of {purpose}."
        )
    return files, next(iter(files.entries))


def read_nested(files: Files, name: str) -> Any:
    """A small JSON or YAML document. In YAML every value stays text, so a class can be called "no"."""
    text = files.text(name, limits.SIDE_FILE_BYTES)
    if suffix(name) == ".json":
        return parse(text.encode(), Any, files.title(name))
    import yaml

    try:
        document = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark else ""
        raise InputError(
            f"{files.title(name)}{line}: this is not valid YAML, or is nested too deeply."
        ) from error
    _check_expansion(document, files.title(name))
    return document


def _check_expansion(document: Any, title: str) -> None:
    """YAML's aliases let a few lines stand for billions of entries."""
    nodes, characters = [document], 0
    for node in nodes:
        if isinstance(node, str):
            characters += len(node)
        elif isinstance(node, dict):
            characters += sum(map(len, node))
            nodes += node.values()
        elif isinstance(node, list):
            nodes += node
        limits.check(len(nodes), limits.HIERARCHY_NODES, title, "entries")
    limits.check(characters, limits.SIDE_FILE_BYTES, title, "characters")


def metadata_table(source: Any, columns: Mapping[str, str]) -> Table:
    if isinstance(source, pd.DataFrame):
        table = from_frame(source, "The metadata")
    else:
        table = read_table(*one_file(source, "metadata"))
    table.chosen = columns
    return table


def read_metadata(table: Table, images: Images) -> tuple[pd.DataFrame, list[Note]]:
    """A table with a row an image, put in the images' order."""
    header = table.header("image")
    if header is None:
        if len(table.frame) != len(images) or images.names != tuple(map(str, range(len(images)))):
            raise table.missing("image")
        return table.typed(table.headers), []
    written = [str(key) for key in table.keys(header)]
    if (twice := repeated(written)) is not None:
        raise InputError(f'{table.source}: the image "{twice}" has two rows. Keep one.')
    rows, notes = places(images.ids or (), map(as_key, written)), []
    if "id" not in plain(header) or np.count_nonzero(rows >= 0) < len(written) / 2:
        found = names.find(images.names, written)
        if (found.unambiguous(table.source) >= 0).sum() >= (rows >= 0).sum():
            rows = found.rows
            if how := found.loose_match(images.names, written):
                notes.append(Note(f"{table.source}: rows were {how}"))
    lacking = int(np.count_nonzero(rows < 0))
    if lacking == len(images):
        raise InputError(
            f"{table.source} names none of the images: it has {examples(written)}, and the truth has "
            f"{examples(images.names)}. Use the truth's names."
        )
    notes += [Note(f"{table.source} has no row for {counted(lacking, 'image')}.")] if lacking else []
    kept = [name for name in table.named_headers if name != header]
    return take_rows(table.typed(kept), rows), notes


def read_embeddings(
    source: Any, image_rows: np.ndarray, images: int, object_rows: np.ndarray, objects: int
) -> Embeddings:
    """Features with a row for each of the truth's images or objects, cut to the rows that are evaluated."""
    title = "The embeddings"
    if is_stored(source):
        files, name = one_file(source, "embeddings")
        title, source = files.title(name), load_array(files, name)
    values = as_array(source, title)
    if (
        values.ndim != 2
        or values.dtype.kind not in "fiu"
        or len(values) not in (images, objects)
        or not values.size
    ):
        raise InputError(
            f"{title}: expected numbers with a row for each of the truth's {counted(images, 'image')} or "
            f"{counted(objects, 'object')}, but the shape is {values.shape}."
        )
    if not (finite := np.isfinite(values).all(axis=1)).all():
        raise InputError(f"{title}, row {finite.argmin() + 1}: it holds NaN or infinity. Compute it again.")
    if len(values) != images:
        return Embeddings(values if len(object_rows) == objects else values[object_rows], "object")
    if np.array_equal(image_rows, np.arange(images)):
        return Embeddings(values, "image")
    return Embeddings(np.where((image_rows < images)[:, None], values[image_rows % images], 0), "image")
