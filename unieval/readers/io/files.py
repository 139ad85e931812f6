"""Files, folders, ZIPs and uploads as one thing: a named bunch of files, read when asked for."""

import errno
import io
import json
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from operator import itemgetter
from pathlib import Path
from typing import IO, Any
from uuid import UUID, uuid4

from unieval.core.errors import InputError, refused
from unieval.core.words import counted
from unieval.readers import limits

PICTURE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".jp2", ".mpo", ".png", ".bmp", ".webp", ".gif", ".tif", ".tiff"),
    *(".ppm", ".pgm", ".pfm", ".avif", ".heic", ".heif", ".dng"),
}
_ENDINGS = PICTURE_SUFFIXES | {".txt", ".xml", ".json"}
_UTF8_FLAG = 0x800
_ORDINARY = re.compile(r"(?:[^\W_][^/\\]*/)*[^\W_][^/\\]*(?<!\.zip)(?<!\.db)(?<!\.ini)", re.IGNORECASE)
UNREADABLE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


@dataclass(frozen=True)
class Member:
    """A file that is still inside its ZIP."""

    archive: zipfile.ZipFile
    info: zipfile.ZipInfo
    on_disk: "Path | Confined | None"  # the outermost ZIP, unless that is in memory


@dataclass(frozen=True)
class Confines:
    """Where links may lead. All are resolved."""

    roots: tuple[Path, ...]
    closed: Path | None

    def hold(self, real: Path) -> bool:
        return any(map(real.is_relative_to, self.roots)) and not (
            self.closed and real.is_relative_to(self.closed)
        )


@dataclass(frozen=True)
class Confined:
    """A file that must lie under a folder whenever it is read, wherever links have come to lead by then."""

    path: Path
    confines: Confines

    def __fspath__(self) -> str:
        real = Path(os.path.realpath(self.path))
        if not self.confines.hold(real):
            raise PermissionError(errno.EACCES, f"a link leads out of {self.confines.roots[0].name}")
        return str(real)


@dataclass(frozen=True, eq=False)
class Deferred:
    """A picture in memory, which becomes a file only when it is read."""

    make: Callable[[], bytes]
    pixels: tuple[int, int] | None = None  # its width and height, if they are known without that
    token: UUID = field(default_factory=uuid4)  # stands for its content, in what is measured of it


@lru_cache(maxsize=4)
def _made(entry: Deferred) -> bytes:
    """Its size is asked just before its bytes."""
    return entry.make()


Entry = Path | Confined | bytes | Member | Deferred


@dataclass(frozen=True, eq=False)
class Files:
    """Files by relative name. Messages use these names, never the place where an entry is stored."""

    name: str
    entries: Mapping[str, Entry]

    def title(self, name: str) -> str:
        """What a message calls one of the files."""
        is_plain = len(self.entries) == 1 or not self.name or f"/{self.name}/" in f"/{name}/"
        return name if is_plain else f"{self.name}/{name}"

    @property
    def pictures(self) -> list[str]:
        """Without the marked-up copies that Ultralytics writes under "runs", if there are others."""
        names = [name for name in self.entries if is_picture(name)]
        return [name for name in names if "/runs/" not in f"/{name}"] or names

    def only(self, names: Iterable[str], name: str | None = None) -> "Files":
        return Files(self.name if name is None else name, {key: self.entries[key] for key in names})

    def places_on_disk(self) -> set[str]:
        """Its ZIPs, and the one file or folder that holds the rest."""
        entries = self.entries.values()
        on_disk = (entry.path if isinstance(entry, Confined) else entry for entry in entries)
        paths = [os.fspath(entry) for entry in on_disk if isinstance(entry, Path)]
        archives = {entry.archive.filename or "" for entry in entries if isinstance(entry, Member)} - {""}
        return archives | ({os.path.commonpath([min(paths), max(paths)])} if paths else set())

    def size(self, name: str) -> int:
        entry = self.entries[name]
        if isinstance(entry, Member):
            return entry.info.file_size
        entry = _made(entry) if isinstance(entry, Deferred) else entry
        try:
            return len(entry) if isinstance(entry, bytes) else os.path.getsize(entry)
        except OSError as error:
            raise InputError(f"{self.title(name)} cannot be read ({error.strerror}).") from error

    def open(self, name: str) -> IO[bytes]:
        entry = self.entries[name]
        if isinstance(entry, Member):
            return entry.archive.open(entry.info)
        entry = _made(entry) if isinstance(entry, Deferred) else entry
        return io.BytesIO(entry) if isinstance(entry, bytes) else open(entry, "rb")

    def head(self, name: str, count: int) -> bytes:
        """The first bytes of a file."""
        try:
            with self.open(name) as stream:
                return stream.read(count)
        except UNREADABLE as error:
            cause = error.strerror if isinstance(error, OSError) else "damaged, or locked by a password"
            raise InputError(f"{self.title(name)} cannot be read ({cause}). Bring a fresh copy.") from error

    def read(self, name: str, limit: int | None = None) -> bytes:
        size = self.size(name)
        limits.check(size, limit or limits.FILE_BYTES, self.title(name), "bytes")
        return self.head(name, size)

    def text(self, name: str, limit: int | None = None) -> str:
        return decode(self.read(name, limit), self.title(name))


class _Unpacked(Files):
    """What `as_files` gives, and need not go through again."""


def decode(data: bytes, source: str) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{source}, line {line}: this is not UTF-8 or UTF-16 text. Save it with the encoding UTF-8 "
            '(in Excel, "CSV UTF-8").'
        ) from error


def base(name: str) -> str:
    return name.rpartition("/")[2]


def folder(name: str) -> str:
    return name.rpartition("/")[0]


def shared_folder(names: Iterable[str]) -> str:
    """The deepest folder that holds all the files."""
    folders = [name.split("/") for name in set(map(folder, names))]
    levels = takewhile(lambda level: len(set(level)) == 1, zip(*folders, strict=False))
    return "/".join(level[0] for level in levels)


def below_shared_folder(names: Sequence[str]) -> list[str]:
    start = len(shared_folder(names))
    return [name[start:].lstrip("/") for name in names]


def suffix(name: str) -> str:
    _, dot, ending = name.rpartition(".")
    return dot + ending.lower() if dot and "/" not in ending else ""


def is_picture(name: str) -> bool:
    return name[name.rfind(".") :].lower() in PICTURE_SUFFIXES


def without_ending(name: str) -> str:
    """A picture's name, or that of its file of annotations, without the ending."""
    stem, dot, ending = name.rpartition(".")
    return stem if dot + ending.lower() in _ENDINGS else name


def is_stored(source: Any) -> bool:
    """Whether an input names files, as opposed to holding the data itself."""
    return isinstance(source, str | os.PathLike | Files)


def as_files(source: Any) -> Files:
    """A path or an upload with its ZIPs opened, and without what operating systems leave in folders."""
    if not is_stored(source):
        raise InputError(f"Expected a file, a folder or a ZIP, but got a {type(source).__name__}.")
    if isinstance(source, _Unpacked):
        return source
    files = source if isinstance(source, Files) else on_disk(source)
    return _Unpacked(files.name, dict(sorted(_unpacked(files, depth=0), key=itemgetter(0))))


def one_file(source: Any, purpose: str) -> tuple[Files, str]:
    files = as_files(source)
    if len(files.entries) != 1:
        raise InputError(
            f"{files.name} holds {counted(len(files.entries), 'file')}. Give one file of {purpose}."
        )
    return files, next(iter(files.entries))


def on_disk(
    source: str | os.PathLike,
    root: str | os.PathLike | None = None,
    *,
    other_roots: Iterable[Path] = (),
    closed: Path | None = None,
) -> Files:
    """A file or folder. With a `root`, a link that leads out of that is refused, now and at each read.

    Links may also lead into `other_roots`, and nothing in the folder `closed` is read.
    """
    path = Path(os.path.expanduser(source))
    top = None if root is None else Confines((Path(root).resolve(), *other_roots), closed)

    def checked(place: Path, name: str) -> None:
        if top and not top.hold(Path(os.path.realpath(place))):
            if place.is_symlink():
                raise InputError(
                    f"{name} is a link that leads out of {top.roots[0].name}. Copy it in instead."
                )
            raise InputError(f"{name} is not open to visitors. Choose another folder.")

    checked(path, path.name)
    if os.path.isfile(path):
        return Files(path.name, {path.name: Confined(path, top) if top else path})
    if not os.path.isdir(path):
        if os.path.exists(path):
            raise InputError(f"{path} is a pipe or a device. Save its content to a file, and give that.")
        raise InputError(f"{path}: there is no such file or folder.")
    entries: dict[str, Entry] = {}
    pending, seen = [("", path)], set()
    while pending:
        prefix, parent = pending.pop()
        if (real := os.path.realpath(parent)) in seen:  # data sets link folders, sometimes in a circle
            continue
        seen.add(real)
        try:
            children = [child for child in os.scandir(parent) if not child.name.startswith(".")]
        except OSError as error:
            raise InputError(f"{parent} cannot be read ({error.strerror}).") from error
        for child in children:
            if child.is_symlink() or child.is_dir():
                checked(parent / child.name, prefix + child.name)
            if child.is_file():
                file = parent / child.name
                entries[prefix + child.name] = Confined(file, top) if top else file
            elif child.is_dir():
                pending.append((f"{prefix}{child.name}/", parent / child.name))
        limits.check(len(entries), limits.FILES, path.name, "files")
    return Files(path.resolve().name, entries)


def _unpacked(files: Files, depth: int) -> Iterator[tuple[str, Entry]]:
    for given, entry in files.entries.items():
        if _ORDINARY.fullmatch(given):  # nearly all are, and this takes a fifth of the time
            yield given, entry
            continue
        parts = [part for part in given.replace("\\", "/").split("/") if part not in ("", ".", "..")]
        name = "/".join(parts)
        is_hidden = len(files.entries) > 1 and any(part[0] in ".~" or part == "__MACOSX" for part in parts)
        if not parts or is_hidden or parts[-1] in ("Thumbs.db", "desktop.ini"):
            continue
        if suffix(name) != ".zip":
            yield name, entry
            continue
        limits.check(depth + 1, limits.ARCHIVE_DEPTH, files.title(name), "ZIPs inside each other")
        members = list(_unpacked(_archive(files, given), depth + 1))
        own_folder = base(name)[:-4] + "/"
        prefix = "" if len(files.entries) == 1 else name[:-4] + "/"
        is_wrapped = bool(prefix) and all(inner.startswith(own_folder) for inner, _ in members)
        for inner, member in members:
            yield prefix + (inner.removeprefix(own_folder) if is_wrapped else inner), member


def _archive(files: Files, name: str) -> Files:
    entry, title = files.entries[name], files.title(name)
    with refused(f"{title} is not a ZIP, or was cut off. Pack or copy it again.", *UNREADABLE):
        archive = zipfile.ZipFile(
            entry if isinstance(entry, Path | Confined) else io.BytesIO(files.read(name))
        )
    members = [info for info in archive.infolist() if not info.filename.endswith(("/", "\\"))]
    limits.check(len(members), limits.FILES, title, "files")
    plausible = max(limits.ARCHIVE_RATIO_FROM, limits.ARCHIVE_RATIO * files.size(name))
    unpacked = sum(info.file_size for info in members)
    limits.check(unpacked, min(limits.ARCHIVE_BYTES, plausible), title, "bytes when unpacked")
    own = entry if isinstance(entry, Path | Confined) else None
    outermost = entry.on_disk if isinstance(entry, Member) else own
    return Files(title, {_member_name(info): Member(archive, info, outermost) for info in members})


def _member_name(info: zipfile.ZipInfo) -> str:
    """macOS writes names as UTF-8 without the flag that says so."""
    if not info.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            return info.filename.encode("cp437").decode()
    return info.filename
