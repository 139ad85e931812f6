"""One ground truth for several models: read, drawn as masks, and its pictures sized, once."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, TypeVar

from unieval.core.reading import TableReading
from unieval.readers.formats.format import Request
from unieval.readers.raw import RawAnnotations

Result = TypeVar("Result")

_in_force: ContextVar["SharedTruth | None"] = ContextVar("shared truth", default=None)
# Only linking looks at these, so models that differ in them still share their truth.
_LINKING: dict[str, Any] = {"class_mapping": {}, "only_predicted_images": False} | dict.fromkeys(
    ("box_format", "match_images_by", "class_numbering", "max_predictions", "sigmas", "split")
)


class SharedTruth:
    """What has been worked out from one truth's files and pictures."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Any] = {}
        self._turn = threading.Lock()

    @contextmanager
    def in_force(self) -> Iterator[None]:
        """Every `read` within must be of that same truth, with the same pictures and training set."""
        token = _in_force.set(self)
        try:
            yield
        finally:
            _in_force.reset(token)

    def once(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        with self._turn:
            if key not in self._known:
                self._known[key] = compute()
            return self._known[key]


def read_once(read: Callable[[Request], RawAnnotations], request: Request, names: Hashable) -> RawAnnotations:
    """The truth in the files of these `names`. Linking sets its fields, so each model gets a copy."""
    if (shared := _in_force.get()) is None:
        return read(request)
    options = replace(request.options, **_LINKING)

    def with_table() -> tuple[RawAnnotations, list[TableReading]]:
        return read(replace(request, options=options)), request.tables[-1:]

    truth, tables = shared.once((names, repr(options), request.is_only_input), with_table)
    request.tables.extend(tables)
    return replace(truth, notes=list(truth.notes), settled=dict(truth.settled))


def apart_once(key: Hashable, read: Callable[[], Result]) -> Result:
    """Other labels that go with the truth, and must not be mistaken for it while they are read."""
    if (shared := _in_force.get()) is None:
        return read()
    with SharedTruth().in_force():
        return shared.once((apart_once, key), read)


def measured_once(measure: Callable[..., Result], truth: RawAnnotations, *more: Any, key: Hashable) -> Result:
    """`measure(truth, *more)` and its notes. `key` stands for what linking may have changed in those."""
    if (shared := _in_force.get()) is None:
        return measure(truth, *more)
    own = replace(truth, notes=[])
    result, notes = shared.once((measure, repr(truth.columns), key), lambda: (measure(own, *more), own.notes))
    truth.notes += notes
    return result


def shared_dict(key: Hashable) -> dict[Any, Any] | None:
    """For what is worked out from the truth bit by bit. None unless it is shared."""
    return None if (shared := _in_force.get()) is None else shared.once(key, dict)


def first_given(key: Hashable, value: Result) -> Result:
    """The value that the first of the models gave."""
    return value if (shared := _in_force.get()) is None else shared.once((first_given, key), lambda: value)
