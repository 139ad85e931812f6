"""Ten visitors at once on a server of our own, on loopback, for a bounded count and time."""

import tempfile
import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import psutil
from playwright.sync_api import Error

from benchmarks.measure import Bench, duration, memory, print_table, size, verdict
from benchmarks.visitor import Visitor, serve_arguments, wait_until_idle
from benchmarks.workloads import workload
from tests.browser_support import chromium, serve

VISITORS, INTERACTIONS, PAUSE = 10, 1000, 3.0
_GIVE_UP, _LONGEST_RUN = 30, 900  # seconds
_MOST_MEMORY = 1.5 * 2**30


@dataclass
class Log:
    seconds: list[float] = field(default_factory=list)
    errors: int = 0
    memory: list[int] = field(default_factory=list)  # the server's, at each interaction


def _drive(visitors: list[Visitor], server: Any, count: int) -> Log:
    """Each visitor acts every few seconds, but not while still waiting for their last result."""
    log, start = Log(), time.monotonic()
    due = {visitor: start + PAUSE * at / len(visitors) for at, visitor in enumerate(visitors)}
    waiting: dict[Visitor, float] = {}
    turns = {visitor: at for at, visitor in enumerate(visitors)}
    while (len(log.memory) < count or waiting) and time.monotonic() < start + _LONGEST_RUN:
        visitor = min(due, key=due.__getitem__)
        time.sleep(max(due[visitor] - time.monotonic(), 0))
        if visitor in waiting:
            seconds = visitor.result()
            if seconds is None and time.monotonic() < waiting[visitor] + _GIVE_UP:
                due[visitor] = time.monotonic() + 0.25
                continue
            log.seconds.append(_GIVE_UP if seconds is None else seconds)
            log.errors += seconds is None or visitor.failed()
            del waiting[visitor]
        due[visitor] = time.monotonic() + PAUSE
        if len(log.memory) < count:
            log.memory.append(memory("VmRSS", server.process.pid))
            turns[visitor] += 1
            try:
                visitor.actions[turns[visitor] % len(visitor.actions)]()
                waiting[visitor] = time.monotonic()
            except Error:
                log.errors += 1
    log.errors += len(waiting) + sum(len(visitor.errors) for visitor in visitors)
    return log


def _processor_seconds(server: Any) -> np.ndarray:
    """Spent so far by the server, and by the rest: Chromium, and what drives it."""
    own = psutil.Process()
    spent = {each.pid: sum(each.cpu_times()[:2]) for each in (own, *own.children(recursive=True))}
    return np.array([spent.pop(server.process.pid), sum(spent.values())])


def run(bench: Bench) -> None:
    if not bench.wants("load, ten visitors"):
        return
    count = max(round(INTERACTIONS * min(bench.scale, 1)), 4 * VISITORS)
    arguments = serve_arguments(workload("pictures", bench.scale))
    with tempfile.TemporaryDirectory() as home, serve(home, *arguments) as server, chromium() as browser:
        visitors = [Visitor(browser, seed) for seed in range(VISITORS)]
        for visitor in visitors:
            visitor.load(server.link("matrix"))
            visitor.page.set_default_timeout(_GIVE_UP * 1000)
        wait_until_idle(server)
        start, before = time.monotonic(), _processor_seconds(server)
        log = _drive(visitors, server, count)
        in_server, in_browsers = map(duration, (_processor_seconds(server) - before) / len(log.memory))
        pace = (time.monotonic() - start) * VISITORS / len(log.memory)
        peak = memory("VmHWM", server.process.pid)
    if log.errors or len(log.seconds) < count:
        bench.faults.append(f"load: {log.errors} errors, and {len(log.seconds)} of {count} interactions done")
    median, slow = np.percentile(log.seconds, [50, 95])
    fifths = ", ".join(size(part.max()) for part in np.array_split(log.memory, 5))
    print_table(
        "Ten visitors",
        "Each switches the mode, moves the threshold, filters and clicks a cell in turn, on the matrix at "
        "500,000 predictions. The ten browser tabs share the machine with the server.",
        ["Measure", "Value", "Limit"],
        [
            ["Interactions", f"{len(log.seconds):,}, one every {pace:.1f} s a visitor", ""],
            ["Median", duration(median), ""],
            ["95th percentile", duration(slow), f"1 s: {verdict(slow <= 1)}"],
            ["Processor time an interaction", f"server {in_server}, browsers {in_browsers}", ""],
            ["Errors", str(log.errors), f"none: {verdict(not log.errors)}"],
            ["Server memory, in each fifth of the run", fifths, ""],
            ["Server memory at its peak", size(peak), f"1.5 GB: {verdict(peak <= _MOST_MEMORY)}"],
        ],
    )
