"""A table with lists and dicts in its cells, edited as the flat table that readers make of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from unieval.export.editing.sheets import Sheet, rounded
from unieval.readers.io.nested import parsed_cell
from unieval.readers.io.tables import Table, is_blank


@dataclass
class _Item:
    """One flat row."""

    place: int | None  # in its row's lists; None if it is new
    changes: dict[str, Any] = field(default_factory=dict)
    is_gone: bool = False


class NestedSheet(Sheet):
    """Its rows go by their place in the flat table, from 1. A header is a path, such as "objects.bbox"."""

    def __init__(self, sheet: Sheet, table: Table, flat: Table, is_split: bool, image: str | None) -> None:
        self._sheet, self._table, self._flat, self._image = sheet, table, flat, image
        self._items: dict[int, list[_Item]] = {}  # by the row's number in the file
        self._new: dict[Any, list[_Item]] = {}  # by the image of a row that is to be added
        self.is_split = is_split  # a row of the file lists several objects
        self._lists = self._spread_paths() if is_split else set()

    def _cell(self, number: int, header: str) -> Any:
        cell = self._sheet.get(number, header)
        is_text = isinstance(cell, str) and cell[:1] + cell[-1:] in ("[]", "{}")
        return parsed_cell(cell) if is_text else cell

    def _spread_paths(self) -> set[str]:
        """The lists that have an item for each object, going by the row that has the most."""
        numbers = self._flat.row_numbers
        filled = np.sum([~self._flat.blank(header) for header in self._flat.headers], axis=0)
        fullest = int(np.bincount(numbers, filled).argmax())
        pending = {header: self._cell(fullest, header) for header in self._table.headers}
        first, found = int(numbers.searchsorted(fullest)) + 1, set()
        while pending:
            path, value = pending.popitem()
            if isinstance(value, dict):
                pending |= {f"{path}.{key}": each for key, each in value.items()}
            elif isinstance(value, list) and (
                path not in self._flat.headers or self.get(first, path) != value
            ):
                found.add(path)
        return found

    def is_in_list(self, header: str) -> bool:
        return any(f"{header}.".startswith(f"{path}.") for path in self._lists)

    def _item(self, row: int) -> _Item:
        numbers = self._flat.row_numbers
        number = int(numbers[row - 1])
        start, stop = numbers.searchsorted([number, number + 1]).tolist()
        return self._items.setdefault(number, list(map(_Item, range(stop - start))))[row - 1 - start]

    def get(self, row: int, header: str) -> Any:
        cell = self._flat.column(header).iloc[row - 1]
        return None if is_blank(cell) else cell

    def set(self, row: int, header: str, value: Any) -> None:
        self._item(row).changes[header] = rounded(value)

    def remove(self, row: int) -> None:
        self._item(row).is_gone = True

    def add(self, cells: Mapping[str, Any], after: int) -> None:
        item = _Item(None, {key: rounded(each) for key, each in cells.items()})
        if self.is_split and (self._image is None or cells[self._image] == self.get(after, self._image)):
            self._item(after)
            self._items[int(self._flat.row_numbers[after - 1])].append(item)
        else:
            self._new.setdefault(
                cells[self._image] if self.is_split and self._image else len(self._new), []
            ).append(item)

    def to_bytes(self) -> bytes:
        for number, items in self._items.items():
            if not self.is_split and items[0].is_gone:
                self._sheet.remove(number)
                continue
            for header in self._table.headers:
                old = self._cell(number, header)
                if (new := self._built(old, header, items)) != old:
                    self._sheet.set(number, header, new)
        for items in self._new.values():
            cells = {header: self._built(None, header, items) for header in self._table.headers}
            self._sheet.add(cells, int(self._table.row_numbers[-1]))
        return self._sheet.to_bytes()

    def _built(self, old: Any, path: str, items: list[_Item]) -> Any:
        if path in self._lists:
            had: dict[int | None, Any] = dict(enumerate(old or ()))
            objects = filter(self._is_object, items)
            return [self._built_item(had.get(item.place), path, item) for item in objects]
        if path in self._flat.headers:
            return items[0].changes.get(path, old)
        return {
            key: self._built((old or {}).get(key), f"{path}.{key}", items) for key in old or self._keys(path)
        }

    def _is_object(self, item: _Item) -> bool:
        """Emptying all of an object's cells removes it, and leaves its image with empty lists."""
        own = [each for header, each in item.changes.items() if self.is_in_list(header)]
        return not item.is_gone and not (own and all(each is None for each in own))

    def _built_item(self, old: Any, path: str, item: _Item) -> Any:
        if path in self._flat.headers:
            return item.changes.get(path, old)
        return {
            key: self._built_item((old or {}).get(key), f"{path}.{key}", item)
            for key in old or self._keys(path)
        }

    def _keys(self, path: str) -> list[str]:
        below = (
            header.removeprefix(f"{path}.") for header in self._flat.headers if header.startswith(f"{path}.")
        )
        return list(dict.fromkeys(rest.partition(".")[0] for rest in below))
