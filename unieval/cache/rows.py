"""A row of numbers for each of many things, such as pictures. Rows are found singly, and stored in blocks."""

import time
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Self

import numpy as np

from unieval.cache.shelves import KEY_BYTES, Shelf, key_of

_KEY = f"S{KEY_BYTES}"
_BLOCK_ROWS, _BLOCK_SECONDS = 2048, 10  # a kill loses no more
_BLOCKS_HELD = 16

Keys = tuple[bytes, bytes]  # a row is found by either


class RowCache:
    """Use it in a `with`, which stores the last rows. Any thread may `find`, and one may `add`."""

    def __init__(self, shelf: Shelf | None, origins: Collection[str] | None) -> None:
        """What has no `origins` on disk is not put there."""
        self._shelf, self._origins = shelf, origins
        labels = shelf.labels() if shelf else {}
        keys = np.frombuffer(b"".join(labels.values()), _KEY)
        self._blocks = list(labels)
        self._starts = np.cumsum([0, *(len(label) // KEY_BYTES for label in labels.values())])
        self._order = np.argsort(keys)
        self._keys = keys[self._order]
        self._load = lru_cache(_BLOCKS_HELD)(shelf.get if shelf else lambda key: None)
        self._new: dict[Keys, np.ndarray] = {}
        self._stored_at = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._store()

    def find(self, keys: Sequence[bytes]) -> dict[int, np.ndarray]:
        """The rows that there are, by their key's place."""
        wanted = np.array(keys, _KEY)
        first, stop = (np.searchsorted(self._keys, wanted, side) for side in ("left", "right"))
        known = np.flatnonzero(first < stop)
        places = self._order[first[known]]
        blocks = np.searchsorted(self._starts, places, "right") - 1
        rows = (places - self._starts[blocks]) // 2
        found = {}
        for block, row, at in sorted(zip(blocks.tolist(), rows.tolist(), known.tolist(), strict=True)):
            if (values := self._load(self._blocks[block])) is not None:
                found[at] = values[row]
        return found

    def add(self, keys: Keys, row: np.ndarray) -> None:
        self._new[keys] = row
        if len(self._new) >= _BLOCK_ROWS or time.monotonic() - self._stored_at > _BLOCK_SECONDS:
            self._store()

    def _store(self) -> None:
        if self._shelf and self._origins is not None and self._new:
            label = b"".join(key for keys in self._new for key in keys)
            self._shelf.put(key_of(label), np.stack(list(self._new.values())), self._origins, label=label)
        self._new, self._stored_at = {}, time.monotonic()
