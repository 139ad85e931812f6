"""Writing to the cache once the caller has had its answer: after a moment, or as the process ends."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

_MOMENT, _GLANCE = 1.0, 0.02  # seconds
_MOST_WAITING = 6  # those of two models, which they keep in memory


class _Writer(threading.Thread):
    def __init__(self, write: Callable[[], None], subject: object) -> None:
        super().__init__(name="unieval-cache", daemon=False)
        self._write, self.subject, self.is_urgent = write, subject, False

    def run(self) -> None:
        main, due = threading.main_thread(), time.monotonic() + _MOMENT
        while main.is_alive() and not self.is_urgent and time.monotonic() < due:
            main.join(_GLANCE)
        self._write()


def later(write: Callable[[], None], subject: object) -> None:
    """Writes about another `subject` wait no longer."""
    writers = _writers()
    for writer in writers:
        writer.is_urgent |= writer.subject is not subject
    _finish(writers[: max(len(writers) + 1 - _MOST_WAITING, 0)])
    with suppress(RuntimeError):  # no thread starts in a process that is ending
        _Writer(write, subject).start()


def finish_writing() -> None:
    _finish(_writers())


def _writers() -> list[_Writer]:
    return [each for each in threading.enumerate() if isinstance(each, _Writer) and each.is_alive()]


def _finish(writers: list[_Writer]) -> None:
    for writer in writers:
        writer.is_urgent = True
    for writer in writers:
        writer.join()
