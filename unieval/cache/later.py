"""Writing to the cache once the caller has had its answer: after a moment, or as the process ends."""

import threading
import time
from collections.abc import Callable

_MOMENT, _GLANCE = 1.0, 0.02  # seconds
_MOST_WAITING = 2  # each keeps a dataset in memory


class _Writer(threading.Thread):
    def __init__(self, write: Callable[[], None]) -> None:
        super().__init__(name="unieval-cache", daemon=False)
        self._write, self.is_urgent = write, False

    def run(self) -> None:
        main, due = threading.main_thread(), time.monotonic() + _MOMENT
        while main.is_alive() and not self.is_urgent and time.monotonic() < due:
            main.join(_GLANCE)
        self._write()


def later(write: Callable[[], None]) -> None:
    finish_writing(all_but=_MOST_WAITING - 1)
    _Writer(write).start()


def finish_writing(all_but: int = 0) -> None:
    writers = [each for each in threading.enumerate() if isinstance(each, _Writer) and each.is_alive()]
    for writer in writers:
        writer.is_urgent = True
    for writer in writers[: max(len(writers) - all_but, 0)]:
        writer.join()
