"""Finds one list's images in another: by exact name, then by the end of the path, then by stem."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from unieval.core.errors import InputError
from unieval.core.words import examples
from unieval.readers.io.files import without_ending
from unieval.readers.keys import places

_ROBOFLOW = re.compile(r"_(?:jpe?g|png|bmp|webp)\.rf\.\w+$", re.IGNORECASE)
_LABEL_STUDIO = re.compile(r"^[0-9a-f]{8}(?:-|__)")

_FLATTENED = "their paths with underscores for slashes"  # as Ultralytics names the files of a subfolder

Path = tuple[str, ...]


@dataclass(frozen=True)
class Found:
    rows: np.ndarray  # -1 where there is no such image, or more than one
    rule: str = ""  # the loosest rule that was needed; empty if names were exact
    collision: str = ""

    def unambiguous(self, source: str) -> np.ndarray:
        if self.collision:
            raise InputError(f"{source}: {self.collision}. Write each image's name with its folder.")
        return self.rows

    def picked(self, among: Sequence[str]) -> list[str | None]:
        return [among[row] if row >= 0 else None for row in self.rows.tolist()]

    def loose_match(self, names: Sequence[str], among: Sequence[str]) -> str | None:
        """An example of the loosest rule at work, which can also join another data set's numbered files."""
        if self.rule == list(_RULES)[-1]:
            for name, row in zip(names, self.rows.tolist(), strict=True):
                if row >= 0 and _stem(name)[-1] != _stem(among[row])[-1]:
                    return f'matched by similar names, such as "{among[row]}" for "{name}".'
        return None


def _path(name: str) -> Path:
    return tuple(unicodedata.normalize("NFC", name).replace("\\", "/").split("/"))


def _stem(name: str) -> Path:
    return _path(without_ending(name))


def _original_stem(name: str) -> Path:
    """Without what export tools add to a name, or the zeros that a number loses."""
    *folders, stem = _stem(name.casefold())
    stem = stem if stem.isalnum() else _LABEL_STUDIO.sub("", _ROBOFLOW.sub("", stem))
    return (*folders, stem.lstrip("0") if stem.isdigit() else stem)


_RULES: dict[str, Callable[[str], Path]] = {
    "the end of their paths": _path,
    "their names without the file ending": _stem,
    _FLATTENED: _stem,
    "their names without the ending, letter case, leading zeros and export tools' additions": _original_stem,
}


def find(names: Sequence[str], among: Sequence[str], one_to_one: bool = True) -> Found:
    """The row of each name among others."""
    rows, rule, collision = places(names, among), "", ""
    unsettled = set(np.flatnonzero(rows < 0).tolist())
    for description, spell in _RULES.items():
        if not unsettled:
            break
        if description == _FLATTENED and not any("_" in names[index] for index in unsettled):
            continue
        if spell is _path and not re.search(r"[/\\\x80-\U0010ffff]", "".join([*names, *among])):
            continue  # it would only repeat the exact match
        # An image that a stricter rule has matched is no candidate for a looser one.
        taken = set(rows.tolist()) if one_to_one else set()
        paths = [spell(name) for name in among]
        folders = {folder for path in paths for folder in path[:-1]}
        own_folders = {folder for name in names if "/" in name for folder in spell(name)[:-1]}
        tails = _by_tail((row, path) for row, path in enumerate(paths) if row not in taken)
        if description == _FLATTENED:
            tails = _flattened(tails)
        for index in sorted(unsettled):
            path = spell(names[index])
            if path[-1:] not in tails:
                continue
            candidates = [
                row
                for row in _closest(path, tails)
                if not _is_elsewhere(path, paths[row], folders, own_folders)
            ]
            if len(candidates) == 1:
                rows[index], rule = candidates[0], description
            elif candidates and not collision:
                collision = f'"{names[index]}" could be any of {examples(among[row] for row in candidates)}'
            if candidates:
                unsettled.remove(index)
    if one_to_one and rule and not collision:
        collision = _shared(names, among, rows)
    return Found(rows, rule, collision)


def _by_tail(paths: Iterable[tuple[int, Path]]) -> dict[Path, list[int]]:
    tails = defaultdict(list)
    for row, path in paths:
        for start in range(len(path)):
            tails[path[start:]].append(row)
    return tails


def _closest(path: Path, tails: dict[Path, list[int]]) -> list[int]:
    """The rows that share the longest tail with a path."""
    return next((tails[path[start:]] for start in range(len(path)) if path[start:] in tails), [])


def _flattened(tails: dict[Path, list[int]]) -> dict[Path, list[int]]:
    joined: dict[Path, list[int]] = defaultdict(list)
    for tail, rows in tails.items():
        if len(tail) > 1:
            joined["_".join(tail),] += rows
    return joined


def _is_elsewhere(path: Path, other: Path, folders: set[str], own_folders: set[str]) -> bool:
    """Where either list has both "cat" and "dog" as folders, "cat/1.jpg" is not "dog/1.jpg"."""
    differing = ((own, its) for own, its in zip(path[-2::-1], other[-2::-1], strict=False) if own != its)
    own, its = next(differing, (None, None))
    return own in folders or its in own_folders


def _shared(names: Sequence[str], among: Sequence[str], rows: np.ndarray) -> str:
    first_name: dict[int, str] = {}
    for name, row in zip(names, rows.tolist(), strict=True):
        if row >= 0 and first_name.setdefault(row, name) != name:
            return f'both "{first_name[row]}" and "{name}" could be the image "{among[row]}"'
    return ""
