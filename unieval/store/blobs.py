"""The original files, each stored once under the hash of its content."""

import hashlib
import io
import os
import re
import secrets
import shutil
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Self

from filelock import FileLock, Timeout

from unieval.model.errors import InputError
from unieval.store.home import StoreError, disk_errors, home, locked, sync_folder
from unieval.store.sources import Kept

DEFAULT_QUOTA_GB = 50
# More files than this are stored as one archive: a flush to disk for each of 100,000 would take minutes.
_MOST_LOOSE_FILES = 32
_HASH = re.compile(r"[0-9a-f]{64}")

Content = Path | bytes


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

    def keep(self, name: str, entries: Mapping[str, Content]) -> Kept:
        with disk_errors():
            size = sum(len(c) if isinstance(c, bytes) else c.stat().st_size for c in entries.values())
            if size > quota():
                raise _past_quota(size)
            if len(entries) > _MOST_LOOSE_FILES:
                return Kept(name, {"files.zip": self._store(lambda file: _pack(entries, file))})
            return Kept(name, {entry: self._store_one(content) for entry, content in entries.items()})

    def keep_path(self, path: Path) -> Kept:
        """Copy a file or a folder."""
        if not os.access(path, os.R_OK):
            raise InputError(f"{path} does not exist, or cannot be read. Check the path.")
        if not path.is_dir():
            return self.keep(path.name, {path.name: path})
        files = (file for file in path.rglob("*") if file.is_file())
        return self.keep(path.name, {file.relative_to(path).as_posix(): file for file in files})

    def _store_one(self, content: Content) -> str:
        return self._store(lambda file: _copy(content, file))

    def _store(self, write: Callable[[IO[bytes]], None]) -> str:
        draft = self._folder / "draft"
        with draft.open("w+b") as file:
            write(file)
            file.seek(0)
            name = hashlib.file_digest(file, "sha256").hexdigest()
            os.fsync(file.fileno())
        blob = home() / "blobs" / name
        with locked():
            (self._folder / name).touch()  # Keeps `sweep` away from the blob.
            size = draft.stat().st_size
            if not blob.exists() and used() + size > quota():
                raise _past_quota(size)
            # Replacing an equal file is harmless, and mends a damaged one.
            os.replace(draft, blob)
            sync_folder(blob.parent)
        return name


def sweep() -> None:
    """Remove the files that no run and no living intake names. Needs the lock."""
    wanted: set[str] = set()
    for folder in (home() / "incoming").glob("*/"):
        try:
            with FileLock(folder / "alive", blocking=False):
                pass
        except Timeout:
            wanted.update(os.listdir(folder))
        else:
            shutil.rmtree(folder)
    # Searched as text, so that a damaged manifest, or a newer version's, keeps its files too.
    for manifest in (home() / "runs").iterdir():
        if manifest.suffix == ".json":
            wanted.update(_HASH.findall(manifest.read_text("latin-1")))
    for blob in (home() / "blobs").iterdir():
        if blob.name not in wanted and _HASH.fullmatch(blob.name):
            blob.unlink()


def _past_quota(size: int) -> StoreError:
    return StoreError(
        f"There is no room for another {size / 1e6:,.1f} MB: saved runs take {used() / 1e6:,.1f} MB of the "
        f"{quota() / 1e6:,.1f} MB allowed. Nothing was deleted. Delete a run that you no longer need, or "
        "raise UNIEVAL_QUOTA_GB."
    )


def _copy(content: Content, target: IO[bytes]) -> None:
    with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as source:
        shutil.copyfileobj(source, target, 1 << 20)


def _pack(entries: Mapping[str, Content], target: IO[bytes]) -> None:
    """Sorted and undated, so that the same files always make the same archive."""
    with zipfile.ZipFile(target, "w") as archive:
        for name in sorted(entries):
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                _copy(entries[name], member)
