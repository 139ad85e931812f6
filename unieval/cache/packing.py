"""Dataclasses of arrays, tables and plain values as bytes, and back. Unlike a pickle, it holds no code."""

import dataclasses
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import msgspec
import numpy as np
import pandas as pd

_PLAIN = {str, int, float, bool, bytes, type(None)}
_SEQUENCES: dict[str, type] = {"tuple": tuple, "list": list, "frozenset": frozenset}


class Unpackable(Exception):
    """A value that would not come back exactly as it is."""


def pack(value: Any, outside: Sequence[Any] = ()) -> list[np.ndarray]:
    """The value's structure, then each of its arrays, uncopied, all as arrays of bytes.

    Whatever is in `outside` is only referred to by its place there.
    """
    packer = _Packer(outside)
    try:
        structure = msgspec.msgpack.encode(packer.node(value))
    except (TypeError, OverflowError, UnicodeError, RecursionError) as error:
        raise Unpackable(str(error)) from error
    return [np.frombuffer(structure, np.uint8), *packer.arrays]


def unpack(parts: Sequence[np.ndarray], outside: Sequence[Any] = ()) -> Any:
    return _Unpacker(parts[1:], outside).value(msgspec.msgpack.decode(parts[0].data))


class _Packer:
    """A node is a plain value, or a list of its kind and its content."""

    def __init__(self, outside: Sequence[Any]) -> None:
        self._place = {id(each): at for at, each in enumerate(outside)}
        self.arrays: list[np.ndarray] = []

    def node(self, value: Any) -> Any:
        kind = type(value)
        if kind in _PLAIN:
            return value
        if id(value) in self._place:
            return ["outside", self._place[id(value)]]
        if kind in _SEQUENCES.values():
            return [kind.__name__, self._nodes(value)]
        if kind is dict:
            return ["dict", self._nodes(list(value)), self._nodes(list(value.values()))]
        if kind is np.ndarray:
            return self._objects(value) if value.dtype == object else self._array(value)
        if isinstance(value, np.generic):
            return ["number", self._array(np.array(value))]
        if value is pd.NA:
            return ["NA"]
        if kind is pd.DataFrame:
            columns = [self._column(column) for _, column in value.items()]
            return ["table", columns, self._index(value.columns), self._index(value.index)]
        if dataclasses.is_dataclass(value) and _is_ours(kind.__module__) and "." not in kind.__qualname__:
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
            return ["dataclass", kind.__module__, kind.__name__, self.node(fields)]
        raise Unpackable(kind.__name__)

    def _nodes(self, values: Sequence[Any]) -> Sequence[Any]:
        return values if _PLAIN.issuperset(map(type, values)) else list(map(self.node, values))

    def _array(self, values: np.ndarray) -> list[Any]:
        if values.dtype.kind not in "biufmMSU" or not values.dtype.itemsize:
            raise Unpackable(str(values.dtype))
        order: Any = "F" if np.isfortran(values) else "C"  # it decides how a sum is rounded
        self.arrays.append(values.ravel(order).view(np.uint8))
        return ["array", len(self.arrays) - 1, values.dtype.str, values.shape, order]

    def _objects(self, values: np.ndarray) -> list[Any]:
        return ["objects", self.node(values.ravel().tolist()), values.shape]

    def _column(self, values: pd.Series | pd.Index) -> Any:
        dtype = values.dtype
        if isinstance(dtype, np.dtype):
            return self.node(values.to_numpy())
        if isinstance(dtype, pd.CategoricalDtype):
            codes = self.node(np.asarray(values.array.codes))
            return ["categories", codes, self._index(dtype.categories), dtype.ordered]
        if dtype != pd.api.types.pandas_dtype(dtype.name):
            raise Unpackable(dtype.name)
        return ["nullable", self.node(values.to_numpy(object, na_value=None)), dtype.name]

    def _index(self, index: pd.Index) -> list[Any]:
        if isinstance(index, pd.MultiIndex):
            raise Unpackable("MultiIndex")
        if isinstance(index, pd.RangeIndex):
            return ["range", index.start, index.stop, index.step, self.node(index.name)]
        return ["index", self._column(index), self.node(index.name)]


class _Unpacker:
    def __init__(self, arrays: Sequence[np.ndarray], outside: Sequence[Any]) -> None:
        self._arrays, self._outside = arrays, outside

    def value(self, node: Any) -> Any:
        if type(node) is not list:
            return node
        match node:
            case ["outside", place]:
                return self._outside[place]
            case ["tuple" | "list" | "frozenset" as kind, nodes]:
                return _SEQUENCES[kind](self._values(nodes))
            case ["dict", keys, values]:
                return dict(zip(self._values(keys), self._values(values), strict=True))
            case ["array", place, dtype, shape, order]:
                return self._arrays[place].view(dtype).reshape(shape, order=order)
            case ["objects", items, shape]:
                return np.fromiter(self.value(items), object).reshape(shape)
            case ["number", array]:
                return self.value(array)[()]
            case ["NA"]:
                return pd.NA
            case ["dataclass", module, name, fields]:
                return _dataclass(module, name, self.value(fields))
        return self._of_pandas(node)

    def _values(self, nodes: list[Any]) -> list[Any]:
        return list(map(self.value, nodes)) if list in set(map(type, nodes)) else nodes

    def _of_pandas(self, node: list[Any]) -> Any:
        """Each dtype is stated, or pandas would take objects that are all text for strings."""
        match node:
            case ["table", columns, headers, rows]:
                index = self.value(rows)
                series = (pd.Series(each, dtype=each.dtype) for each in map(self.value, columns))
                table = pd.DataFrame(dict(enumerate(series)), index=pd.RangeIndex(len(index)))
                table.index, table.columns = index, self.value(headers)
                return table
            case ["categories", codes, categories, is_ordered]:
                return pd.Categorical.from_codes(self.value(codes), self.value(categories), is_ordered)
            case ["nullable", values, dtype]:
                return pd.array(self.value(values), dtype)
            case ["range", start, stop, step, name]:
                return pd.RangeIndex(start, stop, step, name=self.value(name))
            case ["index", column, name]:
                values = self.value(column)
                return pd.Index(values, values.dtype, name=self.value(name), tupleize_cols=False)
        raise Unpackable(node[0])


def _is_ours(module: str) -> bool:
    return module.startswith("unieval.") and "__" not in module


def _dataclass(module: str, name: str, fields: dict[str, Any]) -> Any:
    """One of unieval's own, made without calling it."""
    kind = getattr(import_module(module), name) if _is_ours(module) else None
    if not (isinstance(kind, type) and dataclasses.is_dataclass(kind)):
        raise Unpackable(name)
    made = object.__new__(kind)
    for field in dataclasses.fields(kind):
        object.__setattr__(made, field.name, fields[field.name])
    return made
