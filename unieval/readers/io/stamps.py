"""Whether files are the same as before: by what the file system says of them, or by their content."""

import io
import os
import time
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from blake3 import blake3

from unieval.cache.version import changed_at
from unieval.readers.io.files import Confined, Deferred, Entry, Member, base

# A file's last change, its size and more. It changes when the file does, even if `mtime` is set back.
Stamp = tuple[int, ...]
_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000  # the most that a file system's clock stands still
_BLOCK_BYTES = 2**18


def stamps(entries: Iterable[Entry | None]) -> list[Stamp | None]:
    """None for what is not on disk."""
    of_archive = cache(_stamp)

    def stamp(entry: Entry | None) -> Stamp | None:
        if not isinstance(entry, Member):
            return _stamp(entry)
        outer, info = of_archive(entry.on_disk), entry.info
        return outer and (*outer, info.header_offset, info.file_size, info.CRC)

    return list(map(stamp, entries))


def _stamp(entry: Path | Confined | bytes | Deferred | None) -> Stamp | None:
    if entry is None or isinstance(entry, bytes | Deferred):
        return None
    try:
        state = os.stat(entry)
    except OSError:
        return None
    return changed_at(state), state.st_size, state.st_mtime_ns, state.st_dev, state.st_ino


def settled(taken: Iterable[Stamp | None]) -> bool:
    """Whether any later change will show in these stamps. Two within one tick of the clock would not."""
    newest = max((stamp[0] for stamp in taken if stamp), default=0)
    age = time.time_ns() - newest
    if not newest % 1_000_000_000:
        return abs(age) > _COARSE_TICK_NS
    if abs(age) < _TICK_NS:
        time.sleep((_TICK_NS - age) / 1e9)
    return True


def content_digest(paths: Iterable[Path | Confined]) -> bytes:
    digest, block = blake3(), memoryview(bytearray(_BLOCK_BYTES))
    for path in paths:
        with io.FileIO(path) as file:
            size = 0
            while count := file.readinto(block):
                digest.update(block[:count])
                size += count
        digest.update(size.to_bytes(8))
    return digest.digest()


def origins(entries: Mapping[str, Entry]) -> set[str] | None:
    """Each ZIP or saved upload, and the folder of the files that go by their own names. None if in memory."""
    apart, named = set(), []
    for name, entry in entries.items():
        stored = entry.on_disk if isinstance(entry, Member) else entry
        if stored is None or isinstance(stored, bytes | Deferred):
            return None
        path = str(stored.path if isinstance(stored, Confined) else stored)
        if isinstance(entry, Member) or not path.endswith(base(name)):
            apart.add(path)
        else:
            named.append(path)
    if named:
        apart.add(os.path.commonpath([os.path.abspath(min(named)), os.path.abspath(max(named))]))
    return set(map(os.path.abspath, apart))
