"""A dataset taken apart into plain bytes, and put together again. Reading them runs no code of theirs.

The names of the classes in `_RECORDS` and of their fields are a stored format.
"""

import io
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import lru_cache, partial
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from unieval.core.dataset import (
    Classes,
    Dataset,
    Embeddings,
    Images,
    Objects,
    Pictures,
    Predictions,
    Training,
)
from unieval.core.errors import InputError
from unieval.core.reading import Note, Reading
from unieval.core.task import Task
from unieval.geometry.regions import LabelMaps, regions_of
from unieval.geometry.skeletons import Skeleton
from unieval.tasks import TASKS, protocols

PICTURES, _TRAINING_PICTURES = "pictures", "training pictures"
_RECORDS = (Images, Classes, Objects, Predictions, Embeddings, Training, Reading, Note, Skeleton)
_FIELDS = (
    *("task", "images", "classes", "objects", "predictions", "reading", "normalised", "voc"),
    *("max_predictions", "group", "embeddings", "training"),
)
_LAZY_FIELDS = ("coco_truth", "whole_truth")
_MAPS_KEPT = 8


@dataclass(frozen=True)
class Parts:
    columns: Mapping[str, bytes]  # a field of the dataset each, so that a run's models share what is equal
    series: Mapping[str, Pictures]  # pictures and label maps, which are read one at a time


def taken_apart(dataset: Dataset) -> Parts:
    writer = _Writer()
    return Parts(writer.columns(dataset), writer.series)


def put_together(parts: Parts) -> Dataset:
    return _Reader(parts.series).dataset(parts.columns, PICTURES)


@dataclass(frozen=True, eq=False)
class _PackedMaps:
    maps: LabelMaps
    found: np.ndarray

    def read(self, image: int) -> bytes:
        return zlib.compress(_npy(self.maps.read(image)), 1)


class _Writer:
    """Whatever is not a number, text or a tuple becomes a dict with its "type"."""

    def __init__(self) -> None:
        self.series: dict[str, Pictures] = {}
        self._maps: dict[LabelMaps, str] = {}

    def columns(self, dataset: Dataset, pictures: str = PICTURES) -> dict[str, bytes]:
        values = {name: getattr(dataset, name) for name in _FIELDS} | {"reading": _as_read(dataset)}
        if dataset.pictures is not None:
            self.series[pictures] = dataset.pictures
        if dataset.coco_truth:
            values["coco_truth"] = dataset.coco_truth()
        if dataset.whole_truth:
            values["whole_truth"] = replace(dataset.whole_truth(), pictures=None, training=None)
        if dataset.task.is_dense:
            regions = regions_of(dataset.objects)
            for maps in regions.maps:
                name = self._maps.setdefault(maps, f"maps {len(self._maps)}")
                self.series[name] = _PackedMaps(maps, np.bincount(regions.source) > 0)
        return {name: _packed(self._plain(value)) for name, value in values.items() if value is not None}

    def _plain(self, value: Any) -> Any:
        match value:
            case None | str() | int() | float() | bytes() | np.generic():
                return value
            case tuple() | list():
                return [self._plain(each) for each in value]
            case Mapping():
                return {"type": "mapping", "items": list(value.items())}
            case np.ndarray():
                return _plain_array(value)
            case pd.DataFrame():
                by_header = [(_cell(header), _plain_column(column)) for header, column in value.items()]
                return {"type": "table", "columns": by_header}
            case Task():
                return {"type": "task", "name": value.name, "protocol": value.protocol}
            case Dataset():
                pictures = None if value.pictures is None else _TRAINING_PICTURES
                columns = self.columns(value, _TRAINING_PICTURES)
                return {"type": "dataset", "columns": columns, "pictures": pictures}
            case LabelMaps():
                arrays = {"values": _plain_array(value.values), "labels": _plain_array(value.labels)}
                return {"type": "maps", "series": self._maps[value], **arrays}
        if type(value) not in _records().values():
            raise TypeError(f"A {type(value).__name__} has no stored form.")
        held = {each.name: self._plain(getattr(value, each.name)) for each in fields(value) if each.init}
        return {"type": type(value).__name__, "fields": held}


@dataclass(frozen=True)
class _Reader:
    series: Mapping[str, Pictures]

    def dataset(self, columns: Mapping[str, bytes], pictures: str | None) -> Dataset:
        values = {name: self._unpacked(columns[name]) for name in _FIELDS if name in columns}
        values |= {name: partial(self._unpacked, columns[name]) for name in _LAZY_FIELDS if name in columns}
        return Dataset(**values, pictures=self.series.get(pictures) if pictures else None)

    def _unpacked(self, column: bytes) -> Any:
        return self._value(msgspec.msgpack.decode(zlib.decompress(column)))

    def _value(self, plain: Any) -> Any:
        match plain:
            case list():
                return tuple(map(self._value, plain))
            case {"type": "mapping"}:
                return dict(plain["items"])
            case {"type": "array"}:
                return _array(plain["npy"])
            case {"type": "objects"}:
                return np.fromiter(plain["items"], object, len(plain["items"]))
            case {"type": "categories"}:
                return pd.Categorical.from_codes(_array(plain["codes"]), plain["names"], plain["ordered"])
            case {"type": "cells"}:
                return pd.Series(plain["items"], dtype=plain["dtype"])
            case {"type": "table"}:
                return pd.DataFrame({header: self._value(column) for header, column in plain["columns"]})
            case {"type": "task"}:
                return (protocols()[plain["protocol"]] if plain["protocol"] else TASKS)[plain["name"]]
            case {"type": "dataset"}:
                return self.dataset(plain["columns"], plain["pictures"])
            case {"type": "maps"}:
                read = _map_reader(self.series.get(plain["series"]))
                return LabelMaps(read, self._value(plain["values"]), self._value(plain["labels"]))
            case {"type": name, "fields": held}:
                return _records()[name](**{field: self._value(each) for field, each in held.items()})
        return plain


def _records() -> dict[str, type]:
    return {each.__name__: each for each in (*_RECORDS, *(task.shapes for task in TASKS.values()))}


def _as_read(dataset: Dataset) -> Reading:
    """Without what would need the files: their other tasks, and the answers that read them another way."""
    reading = dataset.reading
    notes = tuple(Note(note.text, note.is_alert) for note in reading.notes)
    formats = reading.truth_format, reading.prediction_format
    return Reading(*formats, (dataset.task.name,), reading.class_mapping, notes)


def _map_reader(series: Pictures | None) -> Callable[[int], np.ndarray]:
    @lru_cache(_MAPS_KEPT)
    def read(image: int) -> np.ndarray:
        if series is None or (content := series.read(image)) is None:
            raise InputError("A label map cannot be read any more. Evaluate the model again.")
        return _array(zlib.decompress(content))

    return read


def _plain_array(array: np.ndarray) -> dict[str, Any]:
    if array.dtype == object:
        return {"type": "objects", "items": array.tolist()}
    return {"type": "array", "npy": _npy(array)}


def _plain_column(column: pd.Series) -> dict[str, Any]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        names, codes = list(map(_cell, column.cat.categories)), _npy(column.cat.codes.to_numpy())
        return {"type": "categories", "codes": codes, "names": names, "ordered": bool(column.cat.ordered)}
    if isinstance(column.dtype, np.dtype) and column.dtype != object:
        return _plain_array(column.to_numpy())
    items = [
        None if is_absent else _cell(each) for each, is_absent in zip(column, column.isna(), strict=True)
    ]
    keeps_type = column.dtype == object or pd.api.types.is_numeric_dtype(column)
    return {"type": "cells", "items": items, "dtype": str(column.dtype) if keeps_type else None}


def _cell(value: Any) -> Any:
    """A date or a list among the metadata counts as its text."""
    return value if isinstance(value, str | int | float | np.number | np.bool_) else str(value)


def _packed(plain: Any) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(plain, enc_hook=lambda value: value.tolist()), 1)


def _npy(array: np.ndarray) -> bytes:
    file = io.BytesIO()
    np.save(file, np.ascontiguousarray(array), allow_pickle=False)
    return file.getvalue()


def _array(npy: bytes) -> np.ndarray:
    return np.load(io.BytesIO(npy), allow_pickle=False)
