"""Slow work on a run's pictures that is done once, in the background or by whoever first needs it."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from unieval.core.errors import InputError
from unieval.core.progress import Progress, silent

Result = TypeVar("Result")
_GLANCE = 0.2  # seconds between reports while another thread works


class Job(Generic[Result]):
    def __init__(self, compute: Callable[[Progress], Result]) -> None:
        self._compute: Callable[[Progress], Result] | None = compute
        self._working = threading.Lock()
        self._thread: threading.Thread | None = None
        self._result: Result | None = None
        self.state = ("Starting", 0.0)
        self.failure: str | None = None

    @property
    def ready(self) -> bool:
        return self._result is not None

    def start(self) -> None:
        """Work in the background, unless that has been tried. A failure is left in `failure`."""
        if self._thread is None and not self.ready:
            thread = threading.Thread(target=self._attempt, name="unieval-pictures", daemon=True)
            thread.start()
            self._thread = thread

    def wait(self, seconds: float) -> None:
        if self._thread is not None:
            self._thread.join(seconds)

    def retry(self) -> None:
        self._thread, self.failure = None, None

    def _attempt(self) -> None:
        try:
            self.result()
        except InputError:
            pass
        except RuntimeError as error:
            if "shutdown" not in str(error):  # a process that is ending starts no more work on its cores
                raise

    def result(self, progress: Progress = silent) -> Result:
        def report(step: str, done: float) -> None:
            self.state = step, done
            progress(step, done)

        while not self._working.acquire(timeout=_GLANCE):
            progress(*self.state)
        try:
            if self._compute is not None:
                self._result, self.failure = self._compute(report), None
                self._compute = None  # it holds a whole dataset, which the result may outlive
            assert self._result is not None
            return self._result
        except Exception as error:
            self.failure = (
                str(error) if isinstance(error, InputError) else "The pictures could not be studied."
            )
            raise
        finally:
            self._working.release()
