"""Whole data sets: Hugging Face's and supervision's. Their pictures stay where they are until shown."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from unieval.core.errors import InputError
from unieval.core.words import examples
from unieval.readers.formats.listed.records import Record
from unieval.readers.io.files import Deferred, below_shared_folder
from unieval.readers.memory.dicts import from_dict, from_labelled_row, holds_shapes
from unieval.readers.memory.maps import PackedMap
from unieval.readers.memory.objects import from_supervision
from unieval.readers.memory.pictures import as_png

_MAP_COLUMNS = ("label", "labels", "annotation", "mask", "segmentation", "label_map")
_LABEL_COLUMNS = ("label", "labels")


def is_hugging_face(source: Any) -> bool:
    return hasattr(source, "features") and hasattr(source, "column_names")


def is_supervision_set(source: Any) -> bool:
    return hasattr(source, "image_paths") and hasattr(source, "annotations")


def from_supervision_set(source: Any) -> tuple[list[Record], list[Any]]:
    names, paths = dict(enumerate(map(str, source.classes))), list(source.image_paths)
    records = [from_supervision(source.annotations[path]) for path in paths]
    for record, name in zip(records, below_shared_folder([Path(p).as_posix() for p in paths]), strict=True):
        record.name, record.names = name, names
    return records, paths


def from_hugging_face(source: Any) -> tuple[list[Any], list[Any] | None]:
    """Records or label maps, and the pictures. Rows are read as they are stored, before any transform."""
    if not hasattr(source, "__len__") or source.features is None:
        raise InputError("it is streamed. Give its rows to unieval.Evaluator, a batch at a time.")
    source, features = source.with_format(None), source.features
    drawn = [name for name, feature in features.items() if type(feature).__name__ == "Image"]
    maps = next((name for name in drawn if name in _MAP_COLUMNS), None)
    shown = next((name for name in drawn if name != maps), None)
    pictures = None
    if shown:
        column = source.select_columns([shown])
        stored = column.cast_column(shown, type(features[shown])(decode=False))
        pictures = [Deferred(partial(_picture, stored, column, row)) for row in range(len(source))]
    label = _label_column(features)
    if maps and not holds_shapes(features):
        rows = enumerate(source.select_columns([maps]))
        return [PackedMap.of(row[maps], f"map {at}") for at, row in rows], pictures
    if not holds_shapes(features) and label is None:
        raise InputError(f'it has the columns {examples(features, 8)}, and no "objects" or "label".')
    rows = source.remove_columns(drawn).to_list()
    records = [from_dict(row) if label is None else from_labelled_row(row, label) for row in rows]
    holder = features[label] if label else features.get("objects") or features.get("labels")
    names = dict(enumerate(_class_names(holder) or ())) or None
    for record in records:
        record.format, record.names = "Hugging Face data set", names
    if label and names and any((record.labels < 0).any() for record in records if record.count):
        raise InputError("some labels are -1, as in a split whose labels are withheld. Use another split.")
    return records, pictures


def _picture(stored: Any, decoded: Any, row: int) -> bytes:
    """Its file, as it is stored. Only the library can follow a path into an archive or a hub."""
    (cell,) = stored[row].values()
    if cell is None or cell["bytes"]:
        return cell["bytes"] if cell else b""
    return Path(cell["path"]).read_bytes() if os.path.isfile(cell["path"]) else as_png(*decoded[row].values())


def _label_column(features: Mapping[str, Any]) -> str | None:
    if holds_shapes(features):
        return None
    usual = [name for name in _LABEL_COLUMNS if name in features]
    classed = usual[:1] or [name for name, feature in features.items() if _class_names(feature)]
    if len(classed) > 1:
        raise InputError(
            f"{examples(classed, 5)} could each be the label. Keep one, with its method remove_columns."
        )
    return classed[0] if classed else None


def _class_names(feature: Any) -> list[str] | None:
    """Those of a `ClassLabel`, also inside lists and among an object's fields."""
    if isinstance(feature, Mapping):
        fields = ("labels", "category_id", "category", "label")
        return next((_class_names(feature[name]) for name in fields if name in feature), None)
    if isinstance(feature, list) or hasattr(feature, "feature"):
        return _class_names(feature[0] if isinstance(feature, list) else feature.feature)
    return getattr(feature, "names", None)
