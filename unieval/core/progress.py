"""How long work reports to whoever is waiting."""

import time
from collections.abc import Callable

# What is being done, and the share of it that is finished.
Progress = Callable[[str, float], None]
_SECONDS_TO_JUDGE = 3


def silent(step: str, done: float) -> None:
    """Report to nobody."""


class TimeLeft:
    """A long step's name, with the time that its pace so far leaves."""

    def __init__(self, step: str, total: int) -> None:
        self._step, self._total, self._start = step, total, time.monotonic()

    def after(self, done: int) -> str:
        spent = time.monotonic() - self._start
        if not done or spent < _SECONDS_TO_JUDGE:
            return self._step
        seconds = spent * (self._total - done) / done
        if seconds < 55:
            left = f"{5 * max(round(seconds / 5), 1)} s"
        else:
            left = f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
        return f"{self._step}, about {left} left"
