"""Timing jobs in fresh processes, and printing the results."""

import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path

from benchmarks.workloads import Workload
from unieval.cache.later import finish_writing

TINY = 0.01  # the scale of a warm-up
_PATIENCE = 8  # seconds: a job that takes longer is run only once
_QUALITIES = ("neighbours kept",)  # answers that only have to be as good as the peer's
Answer = dict[str, float | None]


@dataclass
class Bench:
    """What was asked for, and what has gone wrong so far."""

    scale: float
    runs: int
    only: Sequence[str]
    huge: bool
    faults: list[str] = field(default_factory=list)

    def wants(self, row: str) -> bool:
        return not self.only or any(words.lower() in row.lower() for words in self.only)


@dataclass
class Timing:
    seconds: float
    growth: int  # bytes at the peak, over those in use at the start
    peak: int
    answer: Answer

    def __str__(self) -> str:
        return duration(self.seconds) + (f", {size(self.growth)}" if self.growth >= 2**20 else "")


class Watch:
    """`with watch("step") as answer:` times a step. `answer` can be filled in afterwards, off the clock."""

    def __init__(self) -> None:
        self.steps: dict[str, list[Timing]] = {}

    @contextmanager
    def __call__(self, step: str = "", is_after_writing: bool = True) -> Iterator[Answer]:
        if is_after_writing:  # of what an earlier step has left for the cache
            finish_writing()
        Path("/proc/self/clear_refs").write_text("5")  # forgets the earlier peak
        answer: Answer = {}
        before, start = memory("VmRSS"), time.perf_counter()
        yield answer
        seconds, peak = time.perf_counter() - start, memory("VmHWM")
        self.steps.setdefault(step, []).append(Timing(seconds, peak - before, peak, answer))


Job = Callable[[Workload, Watch], object]


def memory(name: str, process: int | str = "self") -> int:
    """Bytes that a process holds now (VmRSS) or held at its peak (VmHWM). Only Linux tells."""
    found = re.search(rf"{name}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return 1024 * int(found[1]) if found else 0


@contextmanager
def empty_cache() -> Iterator[None]:
    """In the place of the user's, for this process and its children. A server has its own, in its home."""
    before = dict(os.environ)
    with tempfile.TemporaryDirectory() as home:
        for name in ("UNIEVAL_DISK_CACHE", "UNIEVAL_DISK_CACHE_MB"):
            os.environ.pop(name, None)
        os.environ["UNIEVAL_HOME"] = home
        try:
            yield
        finally:
            finish_writing()
            os.environ.clear()
            os.environ.update(before)


def _work(job: Job, workload: Workload, warm_up: Workload) -> dict[str, list[Timing]]:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # the peers print their own tables
    with empty_cache():
        job(warm_up, Watch())  # takes every import off the clock, lazy ones too
    with empty_cache():
        job(workload, watch := Watch())
    return watch.steps


def interleaved(
    jobs: Mapping[str, Job], workload: Workload, warm_up: Workload, runs: int
) -> dict[str, dict[str, Timing]]:
    """Each job's median for each of its steps. The jobs take turns, each turn in a new process."""
    taken: dict[str, dict[str, list[Timing]]] = {name: {} for name in jobs}
    waiting = dict(jobs)
    for _ in range(runs):
        for name, job in list(waiting.items()):
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                steps = process.submit(_work, job, workload, warm_up).result()
            for step, timings in steps.items():
                taken[name].setdefault(step, []).extend(timings)
            if sum(timing.seconds for timings in steps.values() for timing in timings) > _PATIENCE:
                del waiting[name]
    return {name: {step: _median(each) for step, each in steps.items()} for name, steps in taken.items()}


def _median(timings: list[Timing]) -> Timing:
    growth, peak = (max(getattr(each, name) for each in timings) for name in ("growth", "peak"))
    return Timing(statistics.median(each.seconds for each in timings), growth, peak, timings[-1].answer)


def agreement(bench: Bench, what: str, ours: Answer, theirs: Answer, tolerance: float) -> str:
    """Compares the values that both give. A disagreement fails the whole command."""
    shared = [name for name in ours if name in theirs]
    gaps = {name: _gap(ours[name], theirs[name], name in _QUALITIES) for name in shared}
    worst = max(gaps, key=gaps.__getitem__, default=None)
    if worst is not None and gaps[worst] <= tolerance:
        if len(shared) == 1 and ours[worst] != theirs[worst]:
            return f"{worst} {ours[worst]:.3f} and {theirs[worst]:.3f}"
        return f"{len(shared):,} agree"
    fault = "no answer to compare" if worst is None else f"{worst} is {ours[worst]}, not {theirs[worst]}"
    bench.faults.append(f"{what}: {fault}")
    return "**differ**"


def _gap(one: float | None, other: float | None, may_be_higher: bool) -> float:
    if one is None or other is None:
        return 0 if one is other else float("inf")
    return max(other - one, 0) if may_be_higher else abs(one - other)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def size(count: float) -> str:
    return f"{count / 2**20:,.0f} MB"


def verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def level_with(ours: Timing, theirs: Timing) -> list[str]:
    """The cells of a job that must be no slower than its peer."""
    return [
        str(ours),
        str(theirs),
        f"{theirs.seconds / ours.seconds:.3g}×",
        verdict(ours.seconds <= theirs.seconds),
    ]


def print_table(title: str, note: str, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """In Markdown, each row as soon as it is measured."""
    for at, row in enumerate(rows):
        if not at:
            print(f"\n## {title}\n\n{note}\n\n| {' | '.join(headers)} |\n|{'---|' * len(headers)}")
        print(f"| {' | '.join(row)} |", flush=True)
