"""Where a run's files are: in the store, or still where their owner keeps them. Or it has only columns."""

import hashlib
import os
import secrets
import time
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Annotated, NoReturn

import msgspec

from unieval.core.words import examples
from unieval.store.home import StoreError, home, roots

if TYPE_CHECKING:
    from unieval.core.dataset import Dataset, Pictures
    from unieval.readers import Files

Sha256 = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}\Z")]

# A folder that takes longer than this to look through is watched with a fiftieth of the time at most.
_QUICK_SECONDS = 0.02
_REST_FACTOR = 50
_slow_folders: dict[str, tuple[float, str]] = {}
_held: dict[str, "Dataset"] = {}

PACKED = "files.zip"  # the one blob of an upload of many files


class Stored(msgspec.Struct, frozen=True, tag="kept"):
    """Files in the store."""

    name: str
    blobs: dict[str, Sha256]  # by original file name

    def fingerprint(self) -> object:
        return self.name, self.blobs, self.damaged()

    def damaged(self) -> list[str]:
        """The files whose saved copy is gone, or is not what was saved."""
        names = (name for name, blob in self.blobs.items() if not is_intact(blob))
        return [self.name if name == PACKED else name for name in names]

    def only(self, names: Iterable[str]) -> "Stored":
        return Stored(self.name, {name: self.blobs[name] for name in names})

    def open(self) -> "Files":
        from unieval.readers import Files

        if damaged := self.damaged():
            raise StoreError(
                f"The saved copy of {examples(damaged)} is damaged or gone. Add the same again, to this run "
                "or a new one: that mends every run that uses it."
            )
        return Files(self.name, {name: blob_path(blob) for name, blob in self.blobs.items()})


class InPlace(msgspec.Struct, frozen=True, tag="in_place"):
    """A file or folder on the server, which is read where it is."""

    path: str  # absolute
    # For a visitor's choice, the folders that its links must stay in; for the operator's own, none.
    # Format 1 does not say whose it is, so there whatever lies under a root counts as a visitor's.
    roots: tuple[str, ...] | None = None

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

    def open(self) -> "Files | Path":
        from unieval.readers import on_disk

        path, allowed = Path(self.path), roots() if self.roots is None else list(map(Path, self.roots))
        own = next(filter(path.is_relative_to, allowed), None)
        # The saved runs stay closed even if they lie under a root: they are other visitors' uploads.
        return on_disk(path, own, other_roots=allowed, closed=home()) if own else path

    def as_meant(self) -> "InPlace":
        """As the truth or as predictions, a data.yaml stands for its folder."""
        from unieval.readers.read import as_meant

        return InPlace(as_meant(self.path), self.roots)


class ImageSet(msgspec.Struct, frozen=True, omit_defaults=True):
    source: Stored | InPlace
    folder: str | None = None  # takes the place of the folder that its pictures share

    def pictures(self) -> "Files":
        from unieval.readers.io.files import Files, shared_folder

        files = unpacked(self.source.open())
        names = files.pictures
        if self.folder is None:
            return files.only(names)
        own = shared_folder(names)
        moved = (PurePosixPath(self.folder, name.removeprefix(own).lstrip("/")) for name in names)
        return Files(
            files.name, {str(to): files.entries[name] for to, name in zip(moved, names, strict=True)}
        )


class Joined(msgspec.Struct, frozen=True, tag="joined"):
    """Pictures that came in several sets. Of two with one path, the later counts."""

    sets: tuple[ImageSet, ...]

    @property
    def name(self) -> str:
        return ", ".join(dict.fromkeys(each.source.name for each in self.sets))

    def fingerprint(self) -> object:
        return [(each.source.fingerprint(), each.folder) for each in self.sets]

    def open(self) -> "Files":
        from unieval.readers import Files

        return Files(
            self.name, {name: entry for each in self.sets for name, entry in each.pictures().entries.items()}
        )


class Evaluated(msgspec.Struct, frozen=True):
    """What a program evaluated: both sides, already read and linked."""

    @property
    def name(self) -> str:
        return "From Python"

    def open(self) -> NoReturn:
        raise StoreError(
            "This run came from Python, so it holds no files to read others against. Add a model with "
            "unieval.evaluate(...).save(...)."
        )


class Series(msgspec.Struct, frozen=True):
    """Pictures or label maps, each in a file that is named by its image's row."""

    files: Stored
    rows: int

    def open(self) -> "Pictures":
        from unieval.readers.io.pictures import PictureFiles

        files = unpacked(self.files.open())
        return PictureFiles(
            files, [row if row in files.entries else None for row in map(str, range(self.rows))]
        )


class Snapshot(Evaluated, frozen=True, tag="snapshot"):
    """A dataset's `Parts`, in the store."""

    columns: Stored
    series: dict[str, Series] = {}
    images: str = ""  # a digest of their names

    def stored(self) -> list[Stored]:
        return [self.columns, *(each.files for each in self.series.values())]

    def fingerprint(self) -> object:
        return [each.fingerprint() for each in self.stored()]

    def read(self) -> "Dataset":
        from unieval.store.parts import Parts, put_together

        files = self.columns.open()
        columns = {name: files.head(name, files.size(name)) for name in files.entries}
        return put_together(Parts(columns, {name: each.open() for name, each in self.series.items()}))


class Held(Evaluated, frozen=True, tag="held"):
    """A dataset that this process holds for as long as it lives."""

    key: str

    @classmethod
    def of(cls, dataset: "Dataset") -> "Held":
        _held[key := secrets.token_hex(16)] = dataset
        return cls(key)

    def fingerprint(self) -> object:
        return self.key

    def read(self) -> "Dataset":
        return _held[self.key]


Source = Stored | InPlace | Joined | Snapshot | Held


def unpacked(files: "Files | Path") -> "Files":
    """Every file by itself, also those in ZIPs."""
    from unieval.readers.io.files import as_files

    return as_files(files)


def blob_path(blob: str) -> Path:
    return home() / "blobs" / blob


def is_intact(blob: str) -> bool:
    """Whether a blob's content still has the hash that names it."""
    path = blob_path(blob)
    try:
        state = path.stat()
        return _hash(path, state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns) == blob
    except OSError:
        return False


@lru_cache(maxsize=4096)
def _hash(path: Path, *state: int) -> str:
    """A file is read again only when its `state` has changed."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _states(path: str) -> Iterator[tuple[str, int, int, int]]:
    inside = (os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
    for file in inside if os.path.isdir(path) else [path]:
        try:
            state = os.stat(file)
        except OSError:
            continue  # Reading reports what is missing.
        yield file, state.st_size, state.st_mtime_ns, state.st_ctime_ns
