"""Which code made an entry: unieval's own source, and the releases of the libraries that it computes with."""

import os
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from blake3 import blake3

from unieval.cache import IMPORTED_AT

_PACKAGE = str(Path(__file__).parent.parent)
_LIBRARIES = {"numpy", "pandas", "pyarrow", "scipy", "scikit_learn", "pillow", "pycocotools", "msgspec"}
_LIBRARIES |= {"lxml", "openpyxl", "pyyaml", "torch", "torchvision", "transformers"}
_MODULES = {"scikit_learn": "sklearn", "pillow": "PIL", "pyyaml": "yaml"}


@cache
def version() -> bytes | None:
    """None if the source is no longer what this process has imported."""
    digest = blake3(repr((sys.version, _releases())).encode())
    for path in (sources := sorted(_sources(_PACKAGE))):
        with open(path, "rb", buffering=0) as file:
            digest.update(os.fsencode(path.removeprefix(_PACKAGE)) + b"\0" + file.read() + b"\0")
    return digest.digest() if sources and is_as_imported() else None


def is_as_imported() -> bool:
    """After an edit or an upgrade, a running process has the old code, and may yet import some of the new."""
    states = map(os.stat, _sources(_PACKAGE))
    return max(map(changed_at, states), default=0) < IMPORTED_AT


def changed_at(state: os.stat_result) -> int:
    """In nanoseconds. No program can set `ctime` back, but on Windows it is when the file was made."""
    return state.st_ctime_ns if os.name == "posix" else max(state.st_ctime_ns, state.st_mtime_ns)


def _sources(folder: str) -> Iterator[str]:
    for child in list(os.scandir(folder)):
        if child.name.endswith(".py"):
            yield child.path
        elif child.name != "__pycache__" and child.is_dir():
            yield from _sources(child.path)


def _releases() -> list[str]:
    """By the names of their records, such as numpy-2.4.6.dist-info: `importlib.metadata` takes 50 ms."""
    modules = (find_spec(_MODULES.get(library, library)) for library in _LIBRARIES)
    folders = {Path(module.origin).parent.parent for module in modules if module and module.origin}
    names = (name for folder in folders for name in os.listdir(folder) if "-" in name)
    return sorted(name for name in names if name.partition("-")[0].lower() in _LIBRARIES)
