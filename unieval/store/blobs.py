"""The original files, each stored once under the hash of its content."""

import hashlib
import os
import re
import secrets
import shutil
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Self

from filelock import FileLock, Timeout

from unieval.cache.folder import drop_orphans
from unieval.store.home import StoreError, disk_errors, home, locked, sync_folder
from unieval.store.manifests import saved_runs
from unieval.store.sources import PACKED, Stored, blob_path, is_intact, unpacked

if TYPE_CHECKING:
    from unieval.readers import Files

DEFAULT_QUOTA_GB = 50
# More files than this are stored as one archive: a flush to disk for each of 100,000 would take minutes.
_MOST_LOOSE_FILES = 32
_HASH = re.compile(r"[0-9a-f]{64}")
NOTHING_FREED = "No file is freed while a saved run is damaged or too new: `unieval runs` names it."


def quota() -> int:
    """The most bytes that all saved files may take."""
    stated = os.environ.get("UNIEVAL_QUOTA_GB") or DEFAULT_QUOTA_GB
    try:
        return int(float(stated) * 1e9)
    except (ValueError, OverflowError):
        raise StoreError(f"UNIEVAL_QUOTA_GB must be a number of gigabytes, not {stated!r}.") from None


def used() -> int:
    return sum(blob.stat().st_size for blob in (home() / "blobs").glob("*"))


class Intake:
    """Takes files into the store, and holds them there until the block ends.

    By then a manifest names them, or they are removed. So a run can be read before it is saved, and a slow
    upload holds up no other writer.
    """

    def __enter__(self) -> Self:
        self._folder = home() / "incoming" / secrets.token_hex(8)
        self._alive = FileLock(self._folder / "alive")
        with locked():
            sweep()
            self._folder.mkdir()
            self._alive.acquire()
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            with locked():
                self._alive.release()
                sweep()
        finally:
            self._alive.release()

    def keep(self, files: "Files") -> Stored:
        with disk_errors():
            size = sum(map(files.size, files.entries))
            if size > quota():
                raise _past_quota(size)
            if len(files.entries) > _MOST_LOOSE_FILES:
                return Stored(files.name, {PACKED: self._store(partial(_pack, files))})
            return Stored(
                files.name, {name: self._store(partial(_copy, files, name)) for name in files.entries}
            )

    def keep_path(self, path: Path) -> Stored:
        """Copy a file or a folder."""
        from unieval.readers import Files

        return self.keep(Files(path.name, {path.name: path}) if path.is_file() else unpacked(path))

    def keep_made(self, name: str, contents: Iterable[tuple[str, bytes]]) -> Stored:
        """Files that are made one at a time, so that they are never all in memory."""

        def pack(target: IO[bytes]) -> None:
            with zipfile.ZipFile(target, "w") as archive:
                for member, content in contents:
                    archive.writestr(zipfile.ZipInfo(member), content)
                    if target.tell() > quota():
                        raise _past_quota(target.tell())

        with disk_errors():
            return Stored(name, {PACKED: self._store(pack)})

    def _store(self, write: Callable[[IO[bytes]], None]) -> str:
        draft = self._folder / "draft"
        with draft.open("w+b") as file:
            write(file)
            file.seek(0)
            name = hashlib.file_digest(file, "sha256").hexdigest()
            os.fsync(file.fileno())
        blob = blob_path(name)
        is_there = is_intact(name)  # It may take long, so it is asked before the lock.
        with locked():
            (self._folder / name).touch()  # Keeps `sweep` away from the blob.
            size = draft.stat().st_size
            if not blob.exists() and used() + size > quota():
                raise _past_quota(size)
            if not (is_there and blob.exists()):
                os.replace(draft, blob)
            sync_folder(blob.parent)
        return name


def sweep() -> None:
    """Remove the files that no run and no living intake names, and what is cached of them. Needs the lock."""
    wanted: set[str] = set()
    for folder in (home() / "incoming").glob("*/"):
        try:
            with FileLock(folder / "alive", blocking=False):
                pass
        except Timeout:
            wanted.update(os.listdir(folder))
        else:
            shutil.rmtree(folder)
    named = named_blobs()
    if named is None:
        return
    wanted |= named
    for blob in (home() / "blobs").iterdir():
        if blob.name not in wanted and _HASH.fullmatch(blob.name):
            with suppress(PermissionError):  # Windows keeps a file that is open; a later sweep takes it.
                blob.unlink()
    drop_orphans(of=home() / "blobs")


def named_blobs() -> set[str] | None:
    """The files of all runs. None if a manifest cannot be trusted, since any file may then be that run's."""
    unreadable: list[StoreError] = []
    named = {blob for run in saved_runs(unreadable.append) for blob in run.blobs()}
    # A hash with one wrong digit names a file that is not there, in place of one that is.
    return None if unreadable or not all(blob_path(blob).exists() for blob in named) else named


def _past_quota(size: int) -> StoreError:
    return StoreError(
        f"There is no room for another {size / 1e6:,.1f} MB: saved runs take {used() / 1e6:,.1f} MB of the "
        f"{quota() / 1e6:,.1f} MB allowed. Nothing was deleted. Delete a run that you no longer need, or "
        "raise UNIEVAL_QUOTA_GB." + f" {NOTHING_FREED}" * (named_blobs() is None)
    )


def _copy(files: "Files", name: str, target: IO[bytes]) -> None:
    with files.open(name) as source:
        shutil.copyfileobj(source, target, 1 << 20)


def _pack(files: "Files", target: IO[bytes]) -> None:
    """Sorted and undated, so that the same files always make the same archive."""
    with zipfile.ZipFile(target, "w") as archive:
        for name in sorted(files.entries):
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                _copy(files, name, member)
