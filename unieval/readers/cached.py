"""The same files, read with the same options, give the same dataset: the second time from the cache on disk.

Errors and questions are never stored, and neither is anything that came in memory, such as an unsaved upload.
"""

import dataclasses
import os
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from unieval.cache import folder
from unieval.cache.derived import Steps, comes_from
from unieval.cache.later import later
from unieval.cache.shelves import Shelf, key_of, shelf
from unieval.core.dataset import Dataset
from unieval.core.errors import InputError
from unieval.core.progress import Progress, silent
from unieval.core.reading import TRAINING_FILES
from unieval.readers.io.files import Entry, Files, Member, as_files, is_picture, is_stored
from unieval.readers.io.stamps import Stamp, content_digest, origins, settled, stamps
from unieval.readers.options import Options
from unieval.readers.shared_truth import first_given
from unieval.tasks import TASKS, federated

Inputs = Mapping[str, Any]  # the truth, the predictions, and what lies beside them, by keyword
Read = Callable[[Inputs, Progress], Dataset]
_SMALL_IN_MEMORY = ("classes", "hierarchy", "metadata")
_SHARED, _STAMPS = ("truth", "images", *TRAINING_FILES), "stamps"
_FIELDS = [field.name for field in dataclasses.fields(Dataset)]


def read_cached(
    inputs: Inputs, options: Options, read: Read, progress: Progress, finish: Callable[[Dataset], Dataset]
) -> Dataset:
    """`finish(read(inputs, progress))`, but no reading if it is known. `finish` must not change any match."""
    opened = _opened(inputs)
    seen = _look_at(opened, options) if opened and folder.limit() else None
    if opened is None or seen is None:
        first_given(_STAMPS, None)
        return finish(_read_only(read(opened, progress)) if opened else read(inputs, progress))
    if (dataset := seen.find(read)) is None:
        seen.store(dataset := read(opened, progress))
    comes_from(finished := finish(_read_only(dataset)), seen)
    return finished


def _opened(inputs: Inputs) -> Inputs | None:
    """None if they are not files, or are faulty: then reading names the first fault."""
    with suppress(InputError):
        if all(is_stored(source) or role in _SMALL_IN_MEMORY for role, source in inputs.items()):
            return {role: as_files(each) if is_stored(each) else each for role, each in inputs.items()}
    return None


class _Seen:
    """The inputs, as they were before they were read."""

    def __init__(self, inputs: Inputs, taken: list[Stamp | None], hashed: list[Any], shelf: Shelf) -> None:
        self._inputs, self._stamps = inputs, taken
        self._files = [each.entries for each in inputs.values() if isinstance(each, Files)]
        self._entries = [entry for entries in self._files for entry in entries.values()]
        self._hashed = hashed  # the files that go by their content
        self._shelf = shelf  # it holds what comes of files with these names and sizes
        self._is_first = shelf.is_empty  # and then the caller waits for no hash
        self._content: bytes | None = None
        self._is_checked = False
        self._turn, self._process = threading.Lock(), os.getpid()

    def _is_unchanged(self) -> bool:
        return stamps(self._entries) == self._stamps

    def get(self, steps: Steps, outside: Sequence[Any]) -> Any:
        if self._is_first or self._content is None:
            return None
        return self._shelf.get(key_of(self._content, steps), outside)

    def put(self, steps: Steps, value: Any, outside: Sequence[Any]) -> None:
        if os.getpid() == self._process:  # a forked one may have inherited the lock while it was held
            later(partial(self._write, steps, value, outside), self)

    def _write(self, steps: Steps, value: Any, outside: Sequence[Any]) -> None:
        with self._turn, suppress(OSError):
            if not self._is_checked:  # that the content hashed is the content read
                content = self._content or content_digest(self._hashed)
                self._content, self._is_checked = content if self._is_unchanged() else None, True
            if self._content:
                own = value if steps else _changed(value, self._with_own_entries)
                self._shelf.put(key_of(self._content, steps), own, self._origins, outside)

    def _with_own_entries(self, value: Any) -> Any:
        """A shared truth refers to the files as an earlier model's reading opened them."""
        if not isinstance(value, Files):
            return value
        entries = {name: self._by_address.get(_address(each), each) for name, each in value.entries.items()}
        return replace(value, entries=entries)

    @cached_property
    def _by_address(self) -> dict[Hashable, Entry]:
        return {_address(entry): entry for entry in self._entries}

    @cached_property
    def _origins(self) -> set[str]:
        return {place for entries in self._files for place in origins(entries) or ()}

    def find(self, read: Read) -> Dataset | None:
        def again(of_training: bool, name: str) -> Callable[..., Any]:
            return lambda *given: getattr(_part(self._read_again(read), of_training), name)(*given)

        with suppress(OSError):
            self._content = None if self._is_first else content_digest(self._hashed)
        dataset = self.get((), self._outside(again))
        self._is_first, self._is_checked = dataset is None, dataset is not None
        return dataset

    def _read_again(self, read: Read) -> Dataset:
        if not self._is_unchanged():
            raise InputError("The files have changed since they were evaluated. Evaluate them again.")
        return read(self._inputs, silent)

    def store(self, dataset: Dataset) -> None:
        def function(of_training: bool, name: str) -> Any:
            value = getattr(_part(dataset, of_training), name)
            return value if callable(value) and not dataclasses.is_dataclass(value) else None

        self.put((), _changed(dataset, _own_copy), self._outside(function))

    def _outside(self, function: Callable[[bool, str], Any]) -> list[Any]:
        """What a dataset refers to, and no entry can hold: files, its task, and functions."""
        functions = (function(of_training, name) for of_training in (False, True) for name in _FIELDS)
        return [*functions, *self._entries, *TASKS.values(), *federated.VARIANTS]


def _look_at(inputs: Inputs, options: Options) -> _Seen | None:
    """Pictures can be gigabytes of which only a few headers are read, so they and ZIPs go by their stamps."""
    files = {role: each for role, each in inputs.items() if isinstance(each, Files)}
    entries = [entry for each in files.values() for entry in each.entries.values()]
    taken = stamps(entries)
    if not all(taken) or not settled(taken):
        return None
    names = [(role, name) for role, each in files.items() for name in each.entries]
    shared = [stamp for (role, _), stamp in zip(names, taken, strict=True) if role in _SHARED]
    if first_given(_STAMPS, shared) != shared:  # the truth that models share may be of the files as they were
        return None
    hashed, outline = [], list[str]()
    for (role, name), entry, stamp in zip(names, entries, filter(None, taken), strict=True):
        if isinstance(entry, Member) or (role != "predictions" and is_picture(name)):
            outline.append(f"{name}\0{stamp}")
        else:
            outline.append(f"{name}\0{stamp[1]}")
            hashed.append(entry)
    given = {role: (each.name, len(each.entries)) if role in files else each for role, each in inputs.items()}
    own = shelf("reading", options, list(files), given, outline, list(TASKS))
    return _Seen(inputs, taken, hashed, own) if own else None


def _address(entry: Entry) -> Hashable:
    if isinstance(entry, Member):
        return entry.on_disk, entry.info.filename, entry.info.header_offset, entry.info.CRC
    return entry


def _part(dataset: Dataset, of_training: bool) -> Dataset:
    return dataset.training.labels if of_training and dataset.training else dataset


def _parts(value: Any) -> dict[str, Any]:
    is_data = dataclasses.is_dataclass(value) and not isinstance(value, type)
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)} if is_data else {}


def _read_only(value: Any) -> Any:
    """The arrays are stored a moment after the caller has them, and must by then be what the files say."""
    if isinstance(value, np.ndarray):
        value.flags.writeable = False
    for part in _parts(value).values():
        _read_only(part)
    return value


def _own_copy(value: Any) -> Any:
    """Tables and the caller's options cannot be made read-only, so they are copied."""
    return deepcopy(value) if isinstance(value, pd.DataFrame | Options) else value


def _changed(value: Any, change: Callable[[Any], Any]) -> Any:
    """With `change` applied to its fields at any depth."""
    if (own := change(value)) is not value:
        return own
    parts = {name: new for name, part in _parts(value).items() if (new := _changed(part, change)) is not part}
    return replace(value, **parts) if parts else value
