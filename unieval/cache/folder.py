"""Where the entries are, and when they go. It needs no lock: any process may delete any entry at any time."""

import os
import stat
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

from unieval.cache import entries
from unieval.core.environment import stated_bytes

_UNUSED_SECONDS, _DRAFT_SECONDS = 30 * 24 * 3600, 3600


def folder() -> Path:
    """Always a folder of its own, since whatever is in it may be deleted."""
    named, home = os.environ.get("UNIEVAL_DISK_CACHE"), os.environ.get("UNIEVAL_HOME")
    parent = Path(named or home or platformdirs.user_cache_path("unieval"))
    return parent.expanduser().absolute() / "unieval-cache"


def limit() -> int:
    """In bytes. At 0 there is no cache."""
    return stated_bytes("UNIEVAL_DISK_CACHE_MB", 4000, may_be_zero=True)


def is_private(place: Path) -> bool:
    """An entry that another account could have put there is not to be believed."""
    try:
        state = place.lstat()
    except OSError:
        return False
    is_own = os.name != "posix" or (state.st_uid == os.getuid() and not state.st_mode & 0o077)
    return is_own and stat.S_ISDIR(state.st_mode)


def make(place: Path) -> bool:
    place.parent.mkdir(0o700, parents=True, exist_ok=True)
    place.mkdir(0o700, exist_ok=True)
    return is_private(place)


def listed(place: Path, prefix: str = "") -> list[Path]:
    with suppress(OSError):
        if is_private(place):
            return [place / name for name in sorted(os.listdir(place)) if name.startswith(prefix)]
    return []


def states(place: Path) -> dict[Path, os.stat_result]:
    found = {}
    for path in listed(place):
        with suppress(OSError):
            found[path] = path.stat()
    return found


def drop(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def trim(place: Path, most: int) -> None:
    """Keep the entries that were used last, up to `most` bytes, and no draft that a kill has left."""
    total, now = 0, time.time()
    for path, state in sorted(states(place).items(), key=lambda each: -each[1].st_mtime_ns):
        total += state.st_size
        lifetime = _DRAFT_SECONDS if path.suffix == entries.DRAFT else _UNUSED_SECONDS
        if total > most or now - state.st_mtime > lifetime:
            drop(path)


def clear() -> None:
    for path in listed(folder()):
        drop(path)


def drop_orphans(of: Path) -> None:
    """Delete whatever was worked out from a file that is gone from this folder."""
    inside = os.fsencode(os.path.join(of, ""))
    for path in listed(folder()):
        try:
            origins = entries.read_head(path).origins
            is_orphan = not all(os.path.exists(each) for each in origins if each.startswith(inside))
        except OSError:
            is_orphan = True  # for all that can be told
        if is_orphan:
            drop(path)
