"""What lies beside the annotations: class names, a hierarchy, metadata and embeddings."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from unieval.model.dataset import Embeddings, Images, Note
from unieval.model.errors import InputError
from unieval.model.words import counted, examples
from unieval.readers import limits, names
from unieval.readers.classification import as_array, load_array
from unieval.readers.json_text import parse
from unieval.readers.side import Key, as_key, places, repeated, supercategories, take_rows
from unieval.readers.sources import Files, as_files, base, is_stored, suffix
from unieval.readers.table_files import read_table
from unieval.readers.tables import Table, from_frame, plain

_NAME_KEYS, _CHILD_KEYS = ("name", "LabelName"), ("children", "Subcategory")
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")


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


def read_class_names(source: Any) -> dict[Key, str]:
    """Class names by number, from a list, or a text, table, YAML or JSON file."""
    title = "The list of classes"
    if is_stored(source):
        files, name = one_file(source, "class names")
        title = files.title(name)
        if suffix(name) in (".json", ".yaml", ".yml"):
            source = _listed_names(read_nested(files, name))
        elif suffix(name) in _TABLE_SUFFIXES and (table := read_table(files, name)).header("class"):
            source = _names_in_table(table)
        else:
            lines = files.text(name, limits.SIDE_FILE_BYTES).splitlines()
            source = [line.strip() for line in lines if line.strip()]
    if isinstance(source, list | tuple | np.ndarray | pd.Index | pd.Series):
        source = dict(enumerate(source))
    if not isinstance(source, dict) or not source or not all(map(np.isscalar, source.values())):
        raise InputError(f'{title} holds no class names. Write one name a line, or a "names" list in YAML.')
    limits.check(len(source), limits.CLASSES, title, "classes")
    if all(isinstance(as_key(value), int) and isinstance(as_key(key), str) for key, value in source.items()):
        source = {value: key for key, value in source.items()}
    return {as_key(key): unicodedata.normalize("NFC", str(value)) for key, value in source.items()}


def read_project(files: Files, name: str) -> tuple[dict[Key, str], list[tuple[str, ...]] | None]:
    """The class names that lie beside numbered labels, and their groups if the file has any."""
    document = read_nested(files, name) if suffix(name) in (".json", ".yaml", ".yml") else None
    if isinstance(document, dict) and "kpt_shape" in document:
        raise InputError(
            f"{files.title(name)} is for pose keypoints, which are not supported. Export boxes or masks."
        )
    names = read_class_names(files)
    if base(name) != "meta.json":
        return names, None
    # Uni-Evaluator numbers its classes by their place, whatever ids they state.
    categories = document.get("categories") if isinstance(document, dict) else None
    is_grouped = (
        isinstance(categories, list) and len(categories) == len(names) and isinstance(categories[0], dict)
    )
    groups = (
        supercategories([category.get("supercategory") for category in categories or ()])
        if is_grouped
        else None
    )
    return dict(enumerate(names.values())), groups


def _listed_names(document: Any) -> Any:
    if isinstance(document, dict):
        keys = ("names", "id2label", "classes", "categories")
        document = next((document[key] for key in keys if key in document), document)
    if isinstance(document, list) and all(isinstance(item, dict) and "name" in item for item in document):
        return {as_key(item.get("id", index)): item["name"] for index, item in enumerate(document)}
    return document


def _names_in_table(table: Table) -> Any:
    numeric = [name for name in table.headers if table.maybe_numbers(name) is not None]
    textual = [name for name in table.headers if name not in numeric] or table.headers
    header = table.header("class")
    labels = table.keys(header if header in textual else textual[0]).tolist()
    return dict(zip(table.keys(numeric[0]).tolist(), labels, strict=True)) if numeric else labels


def read_hierarchy(source: Any, classes: Sequence[str]) -> tuple[tuple[tuple[str, ...], ...], list[Note]]:
    """Each class's ancestors, from nested JSON or YAML, or a table of paths."""
    title = "The hierarchy"
    if is_stored(source):
        files, name = one_file(source, "class groups")
        title = files.title(name)
        if suffix(name) in _TABLE_SUFFIXES:
            source = read_table(files, name)
        elif suffix(name) == ".txt":
            source = [line.strip() for line in files.text(name, limits.SIDE_FILE_BYTES).splitlines()]
        else:
            source = read_nested(files, name)
    if isinstance(source, pd.DataFrame):
        source = from_frame(source, title)
    known = set(classes)
    if isinstance(source, Table):
        paths = _table_paths(source, known)
    elif isinstance(source, Mapping) and all(
        key in known and isinstance(v, str) for key, v in source.items()
    ):
        paths = [(*_steps(group, known), name) for name, group in source.items()]
    else:
        if isinstance(source, Mapping) and "hierarchy" in source:
            source = source["hierarchy"]
        paths = list(_tree_paths(source, (), known, count(), title))
    ancestors = {plain(path[-1]) or path[-1]: path[:-1] for path in reversed(paths) if path}
    exact = {path[-1]: path[:-1] for path in sorted(filter(None, reversed(paths)), key=len)}
    groups = [exact.get(name, ancestors.get(plain(name))) for name in classes]
    unplaced = [name for name, group in zip(classes, groups, strict=True) if group is None]
    if len(unplaced) == len(classes):
        raise InputError(
            f"{title} names none of the classes ({examples(classes)}). Nest the class names under their "
            'groups, as in {"animal": ["cat", "dog"]}.'
        )
    notes = (
        [Note(f"{title} has no place for {examples(unplaced)}, shown outside the groups.")]
        if unplaced
        else []
    )
    return tuple(group or () for group in groups), notes


def _steps(path: str, known: set[str]) -> tuple[str, ...]:
    """The levels of "animal/pet/cat" or "animal > pet > cat". A class's own name may hold a slash."""
    separator = ">" if ">" in path else "/"
    parts = path.split(separator)
    start = next((n for n in range(len(parts)) if separator.join(parts[n:]).strip() in known), len(parts) - 1)
    return tuple(step.strip() for step in [*parts[:start], separator.join(parts[start:])] if step.strip())


def _table_paths(table: Table, known: set[str]) -> list[tuple[str, ...]]:
    rows = [[str(cell) for cell in row] for row in table.frame.fillna("").to_numpy().tolist()]
    rows.append(table.headers)  # a table of paths often has no header
    classes_in = [sum(row[column] in known for row in rows) for column in range(len(table.headers))]
    if classes_in and classes_in[0] > max(classes_in[1:], default=len(rows)):
        rows = [[*row[1:], row[0]] for row in rows]
    paths = [tuple(step for cell in row for step in _steps(cell, known)) for row in rows]
    return [path[:-1] if len(path) > 2 and path[-1] == path[-2] else path for path in paths]


def _tree_paths(
    node: Any, above: tuple[str, ...], known: set[str], visited: Iterator[int], title: str, depth: int = 0
) -> Iterator[tuple[str, ...]]:
    limits.check(depth, 2 * limits.NESTING, title, "levels of lists and groups")
    limits.check(next(visited), limits.HIERARCHY_NODES, title, "entries")
    if isinstance(node, list | tuple):
        branches = [(above, child) for child in node]
    elif not isinstance(node, Mapping):
        if isinstance(node, str | int) and node != "":
            yield (*above, *_steps(str(node), known))
        return
    elif name := next((node[key] for key in _NAME_KEYS if isinstance(node.get(key), str)), None):
        branches = [((*above, name), next((node[key] for key in _CHILD_KEYS if key in node), None))]
    else:
        branches = [((*above, str(key)), child) for key, child in node.items()]
    for path, child in branches:
        if path != above:
            yield path
        yield from _tree_paths(child, path, known, visited, title, depth + 1)


def read_metadata(source: Any, images: Images, columns: Mapping[str, str]) -> tuple[pd.DataFrame, list[Note]]:
    """A table with a row an image, put in the images' order."""
    if isinstance(source, pd.DataFrame):
        table = from_frame(source, "The metadata")
    else:
        table = read_table(*one_file(source, "metadata"))
    table.chosen = columns
    header = table.header("image")
    if header is None:
        if len(table.frame) != len(images) or images.names != tuple(map(str, range(len(images)))):
            raise table.missing("image")
        return table.typed(table.headers), []
    written = [str(key) for key in table.keys(header)]
    if (twice := repeated(written)) is not None:
        raise InputError(f'{table.source}: the image "{twice}" has two rows. Keep one.')
    rows = places(images.ids or (), map(as_key, written))
    if "id" not in plain(header) or np.count_nonzero(rows >= 0) < len(written) / 2:
        by_name = names.find(images.names, written).unambiguous(table.source)
        rows = by_name if (by_name >= 0).sum() >= (rows >= 0).sum() else rows
    lacking = int(np.count_nonzero(rows < 0))
    if lacking == len(images):
        raise InputError(
            f"{table.source} names none of the images: it has {examples(written)}, and the truth has "
            f"{examples(images.names)}. Use the truth's names."
        )
    notes = [Note(f"{table.source} has no row for {counted(lacking, 'image')}.")] if lacking else []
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
