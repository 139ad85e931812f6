"""Putting values in the cache, and getting them back. Whatever goes wrong there only costs time."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from blake3 import blake3

from unieval.cache import entries, folder
from unieval.cache.packing import Unpackable, pack, unpack
from unieval.cache.version import is_as_imported, version

Result = TypeVar("Result")
KEY_BYTES = 16
_LARGEST_SHARE = 0.5  # of the limit, or one entry would push all others out


def key_of(*values: Any) -> bytes:
    """A digest of whatever can be packed."""
    digest = blake3()
    for part in pack(values):
        digest.update(part.data)
    return digest.digest(KEY_BYTES)


@dataclass(frozen=True)
class Shelf:
    """The entries that one version of the code has made by one recipe."""

    _folder: Path
    _limit: int
    _prefix: str

    def _path(self, key: bytes) -> Path:
        return self._folder / (self._prefix + key.hex())

    def _paths(self) -> list[Path]:
        return [path for path in folder.listed(self._folder, self._prefix) if not path.suffix]

    @property
    def is_empty(self) -> bool:
        return not self._paths()

    def labels(self) -> dict[bytes, bytes]:
        """By each entry's key."""
        found = {}
        for path in self._paths():
            with suppress(OSError):
                label = entries.read_head(path).label
                found[bytes.fromhex(path.name.removeprefix(self._prefix))] = label
        return found

    def get(self, key: bytes, outside: Sequence[Any] = ()) -> Any:
        """None if it is absent or damaged."""
        if not folder.is_private(self._folder):
            return None
        path = self._path(key)
        try:
            parts = entries.read_parts(path)
        except OSError as error:
            if isinstance(error, entries.Damaged):
                folder.drop(path)
            return None
        with suppress(OSError):
            os.utime(path)  # those unused for longest go first
        return unpack(parts, outside)

    def put(
        self,
        key: bytes,
        value: Any,
        origins: Collection[str],
        outside: Sequence[Any] = (),
        label: bytes = b"",
    ) -> None:
        """`origins` are the files and folders that it comes from, for `drop_orphans`."""
        with suppress(OSError, Unpackable):
            parts, path = pack(value, outside), self._path(key)
            head = entries.Head(sorted(map(os.fsencode, origins)), label, list(map(len, parts)))
            if (
                sum(head.sizes) <= _LARGEST_SHARE * self._limit
                and is_as_imported()
                and folder.make(self._folder)
            ):
                entries.write(path, head, parts)
                if not all(map(os.path.exists, origins)):  # deleted meanwhile, too early to take this along
                    folder.drop(path)
                folder.trim(self._folder, self._limit)


def shelf(kind: str, *recipe: Any) -> Shelf | None:
    """None where there can be no cache."""
    with suppress(OSError, Unpackable):
        if (limit := folder.limit()) and (code := version()):
            return Shelf(folder.folder(), limit, f"{kind}-{key_of(code, recipe).hex()}-")
    return None


def remembered(kind: str, key: Any, origins: Collection[str] | None, compute: Callable[[], Result]) -> Result:
    """`compute()`, which depends on `key` alone. What has no `origins` on disk is not put there."""
    if origins is None or (own := shelf(kind)) is None:
        return compute()
    digest = key_of(key)
    if (value := own.get(digest)) is None:
        own.put(digest, value := compute(), origins)
    return value
