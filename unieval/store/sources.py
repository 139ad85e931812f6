"""Where a run's files are: in the store, or still where their owner keeps them."""

import hashlib
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec

from unieval.store.home import StoreError, home

if TYPE_CHECKING:
    from unieval.readers import Files

Sha256 = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}\Z")]

# A folder that takes longer than this to look through is watched with a fiftieth of the time at most.
_QUICK_SECONDS = 0.02
_REST_FACTOR = 50
_slow_folders: dict[str, tuple[float, str]] = {}


class Kept(msgspec.Struct, frozen=True, tag="kept"):
    """Files in the store."""

    name: str
    blobs: dict[str, Sha256]  # by original file name

    def fingerprint(self) -> object:
        return self.name, self.blobs

    def open(self) -> "Files":
        from unieval.readers import Files

        entries = {name: home() / "blobs" / blob for name, blob in self.blobs.items()}
        for name, path in entries.items():
            if not path.is_file():
                raise StoreError(f"{name} is no longer among the saved files. Upload it again.")
        return Files(self.name, entries)


class InPlace(msgspec.Struct, frozen=True, tag="in_place"):
    """A file or folder on the server, which is read where it is."""

    path: str  # absolute

    @property
    def name(self) -> str:
        return Path(self.path).name

    def fingerprint(self) -> object:
        """Sizes and times stand for the content, which would be too slow to read at each click."""
        started = time.monotonic()
        trusted_until, fingerprint = _slow_folders.get(self.path, (0.0, ""))
        if started < trusted_until:
            return fingerprint
        fingerprint = hashlib.sha256(repr(sorted(_states(self.path))).encode()).hexdigest()
        spent = time.monotonic() - started
        if spent > _QUICK_SECONDS and os.path.isdir(self.path):
            _slow_folders[self.path] = (started + _REST_FACTOR * spent, fingerprint)
        return fingerprint

    def open(self) -> Path:
        return Path(self.path)


Source = Kept | InPlace


def _states(path: str) -> Iterator[tuple[str, int, int, int]]:
    inside = (os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
    for file in inside if os.path.isdir(path) else [path]:
        try:
            state = os.stat(file)
        except OSError:
            continue  # Reading reports what is missing.
        yield file, state.st_size, state.st_mtime_ns, state.st_ctime_ns
