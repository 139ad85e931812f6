"""Lists of class names: text, a table, YOLO's data.yaml, or JSON."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from unieval.model.errors import InputError
from unieval.readers import limits
from unieval.readers.side import Key, as_key, supercategories
from unieval.readers.side_files import TABLE_SUFFIXES, one_file, read_nested
from unieval.readers.sources import Files, base, is_stored, suffix
from unieval.readers.table_files import read_table
from unieval.readers.tables import Table


def read_class_names(source: Any) -> dict[Key, str]:
    """Class names by number, from a list, or a text, table, YAML or JSON file."""
    title = "The list of classes"
    if is_stored(source):
        files, name = one_file(source, "class names")
        title = files.title(name)
        if suffix(name) in (".json", ".yaml", ".yml"):
            source = _listed_names(read_nested(files, name))
        elif suffix(name) in TABLE_SUFFIXES and (table := read_table(files, name)).header("class"):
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
