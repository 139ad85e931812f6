"""Ten visitors at once on a server of our own, on loopback, for a bounded count and time.

Ten browsers would fill the machine themselves, so the ten draw nothing, and one more has a real browser.
"""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import psutil

from benchmarks.light_visitor import LightVisitor
from benchmarks.measure import Bench, duration, memory, print_table, size, verdict
from benchmarks.visitor import Visitor, serve_arguments, wait_until_idle
from benchmarks.workloads import workload
from tests.browser_support import chromium, serve, unfold_filters

VISITORS, TURNS, PAUSE = 10, 100, 3.0
_MOST_MEMORY = 1.5 * 2**30


def _turns(actions: Sequence[Callable[[], float]], place: float, turns: int) -> Iterator[float]:
    """A visitor acts every few seconds, but not while still waiting for their last result."""
    due = time.monotonic() + PAUSE * place / VISITORS
    for turn in range(int(place), int(place) + turns):
        time.sleep(max(due - time.monotonic(), 0))
        due = time.monotonic() + PAUSE
        yield actions[turn % len(actions)]()


def _waits(title: str, seconds: Sequence[float]) -> list[list[str]]:
    median, slow = np.percentile(seconds, [50, 95])
    return [
        [f"{title}: median of {len(seconds):,}", duration(median), ""],
        [f"{title}: 95th percentile", duration(slow), f"1 s: {verdict(slow <= 1)}"],
    ]


def run(bench: Bench) -> None:
    if not bench.wants("load, ten visitors"):
        return
    turns = max(round(TURNS * min(bench.scale, 1)), 8)
    arguments = serve_arguments(workload("pictures", bench.scale))
    with tempfile.TemporaryDirectory() as home, serve(home, *arguments) as server, chromium() as browser:
        real, process = Visitor(browser), psutil.Process(server.process.pid)
        real.load(server.link("matrix"))
        unfold_filters(real.page)
        light = [LightVisitor(server.link("matrix"), seed) for seed in range(1, VISITORS + 1)]
        wait_until_idle(server)
        painted, held, errors, busy = [], [], 0, -sum(process.cpu_times()[:2])
        with ThreadPoolExecutor(VISITORS) as threads:
            running = [threads.submit(list, _turns(each.actions, at, turns)) for at, each in enumerate(light)]
            for seconds in _turns([partial(real.timed, each) for each in real.actions], 0.5, turns):
                painted.append(seconds)
                held.append(memory("VmRSS", process.pid))
                errors += real.failed()
        answered = [seconds for each in running for seconds in each.result()]
        busy += sum(process.cpu_times()[:2])
        peak = memory("VmHWM", process.pid)
        for each in light:
            each.leave()
    errors += len(real.errors) + sum(each.errors for each in light)
    if errors:
        bench.faults.append(f"load: {errors} errors")
    fifths = ", ".join(size(part.max()) for part in np.array_split(held, 5))
    print_table(
        "Ten visitors",
        f"Every {PAUSE:g} s each switches the mode, moves the threshold, filters or clicks a cell, on the "
        "matrix at 500,000 predictions. The ten are WebSocket clients, and one more is a real browser.",
        ["Measure", "Value", "Limit"],
        [
            *_waits("The ten, to the result's arrival", answered),
            *_waits("The browser, to the painted result", painted),
            ["Server's processor time an interaction", duration(busy / (len(answered) + turns)), ""],
            ["Errors", str(errors), f"none: {verdict(not errors)}"],
            ["Server memory, in each fifth of the run", fifths, ""],
            ["Server memory at its peak", size(peak), f"1.5 GB: {verdict(peak <= _MOST_MEMORY)}"],
        ],
    )
