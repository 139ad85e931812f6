"""What one visitor waits for in a real browser."""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmarks.measure import Bench, duration, print_table, verdict
from benchmarks.visitor import Visitor, serve_arguments, wait_until_idle
from benchmarks.workloads import Workload, workload
from tests.browser_support import chromium, serve, settle, unfold_filters
from tests.browser_support import start as start_server

Wait = tuple[str, float, float | None]  # what for, seconds, and the limit
_PAGES = ("Matrix", "Subsets", "Grid", "Probability", "Compare", "Labels", "Data")
_FINDINGS, _GO = ".finding.lead", ".st-key-upload-go button:enabled"
_LONGEST_LOAD_MS = 600_000


def _median(bench: Bench, visitor: Visitor, action: Callable[[], None]) -> float:
    return statistics.median(visitor.timed(action) for _ in range(bench.runs))


def _until(selector: str, browser: Any, starting: AbstractContextManager[Any]) -> float:
    """From a server's start until a browser with an empty cache shows something."""
    visitor = Visitor(browser)
    start = time.perf_counter()
    with starting as server:
        visitor.page.goto(server.url, wait_until="commit")
        visitor.watch_for(selector)
        seconds = time.perf_counter() - start
        visitor.leave()
    return seconds


def _start(bench: Bench, visitor: Visitor, home: str) -> Iterator[Wait]:
    """The three take turns, each time with an empty cache on disk."""
    browser, files = visitor.page.context.browser, serve_arguments(workload("standard", bench.scale))
    (script := Path(home, "one_line.py")).write_text('import streamlit as st; st.title("One line")')
    one_line = ["streamlit", "run", script, "--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    one_line.append("--logger.hideWelcomeMessage=true")  # the welcome looks up the machine's public address
    rounds = [
        (
            _until("h1", browser, start_server(home, one_line, Path(home))),
            _until(_FINDINGS, browser, serve(tempfile.mkdtemp(dir=home))),
            _until(_FINDINGS, browser, serve(tempfile.mkdtemp(dir=home), *files)),
        )
        for _ in range(bench.runs)
    ]
    least, *ours = map(statistics.median, zip(*rounds, strict=True))
    yield "Start of a Streamlit app of one line", least, None
    for what, seconds, most in zip(("the sample", "500,000 boxes"), ours, (1.7, 2), strict=True):
        yield (
            f"Start to first findings, {what}: {seconds / least:.2f}× that, of {most}×",
            seconds,
            most * least,
        )


def _choose(visitor: Visitor, files: Workload) -> None:
    for slot, path in (("truth", files.truth), ("predictions", files.predictions)):
        visitor.page.locator(f".st-key-slot-{slot} input[type=file]").set_input_files(path)
        visitor.watch_for(f'.st-key-slot-{slot} [data-testid="stFileChip"]')


def _upload(bench: Bench, visitor: Visitor, home: str) -> Iterator[Wait]:
    files, page = workload("standard", bench.scale), visitor.page
    with serve(home) as server:
        visitor.load(server.link("data"))
        wait_until_idle(server)
        start = time.perf_counter()
        _choose(visitor, files)
        visitor.watch_for(_GO)
        sent = time.perf_counter() - start
        settle(page)
        page.locator(_GO).click()
        start = time.perf_counter()
        visitor.watch_for(f'dl.reading:has-text("{round(5000 * bench.scale):,} images")')
        read = time.perf_counter() - start
        settle(page)
        visitor.open("Overview")
        start = time.perf_counter()
        visitor.watch_for(_FINDINGS)
        shown, whole = time.perf_counter() - start, visitor.seconds()
        parts = f"sending {duration(sent)}, reading {duration(read)}, drawing {duration(shown)}"
        yield f"Upload to metrics and findings: {parts}", sent + read + shown, 3
        yield "The same, with the remedies and details", sent + read + whole, None
        query = urlsplit(page.url).query
    page.goto("about:blank")  # or the open tab would reconnect, and read the run first
    with serve(home) as server:
        start = time.perf_counter()
        page.goto(f"{server.url}/?{query}", wait_until="commit")
        visitor.watch_for(_FINDINGS)
        yield "A saved run's findings, as soon as a restarted server listens", time.perf_counter() - start, 2


def _beside_upload(bench: Bench, visitor: Visitor, home: str) -> Iterator[Wait]:
    files, uploader = workload("huge", bench.scale / 4), Visitor(visitor.page.context.browser)
    with serve(home) as server:
        visitor.load(server.link("matrix"))
        uploader.load(server.link("data"))
        wait_until_idle(server)
        _choose(uploader, files)
        waits, deadline, is_sent = [], time.monotonic() + 120, False
        while not uploader.page.locator("dl.reading").count() and time.monotonic() < deadline:
            waits.append(visitor.timed(visitor.switch_mode))
            if not is_sent and (is_sent := bool(uploader.page.locator(_GO).count())):
                uploader.page.locator(_GO).click()
        if uploader.failed() or time.monotonic() > deadline:
            bench.faults.append("The large upload failed.")
        yield "Slowest mode switch while someone else uploads 2.5M boxes", max(waits), None
    uploader.leave()


def _pages(bench: Bench, visitor: Visitor, home: str) -> Iterator[Wait]:
    with serve(home, *serve_arguments(workload("pictures", bench.scale))) as server:
        start = time.perf_counter()
        yield "First visit: Overview", visitor.load(server.url), None
        wait_until_idle(server)
        yield "From then until the server is idle", time.perf_counter() - start, None
        for title in _PAGES:
            visitor.open(title)
            yield f"First visit: {title}", visitor.seconds(), None
            wait_until_idle(server)


def _matrix(bench: Bench, visitor: Visitor, home: str) -> Iterator[Wait]:
    with serve(home, *serve_arguments(workload("pictures", bench.scale))) as server:
        visitor.load(server.link("matrix", confidence=0))
        wait_until_idle(server)
        yield "Mode switch to painted matrix", _median(bench, visitor, visitor.switch_mode), 0.25
        unfold_filters(visitor.page)
        yield "Filter to painted matrix", _median(bench, visitor, visitor.filter), 0.25
        visitor.load(server.link("matrix", confidence=0))
        yield "Threshold to painted matrix", _median(bench, visitor, visitor.move_threshold), 0.25

        visitor.load(server.link("matrix", confidence=0))
        beside, full = [], []
        for _ in range(min(bench.runs, 5)):
            beside.append(visitor.timed(visitor.click_cell))
            full.append(visitor.timed(lambda: visitor.open("Grid")))
            visitor.timed(lambda: visitor.open("Matrix"))
        yield "Cell click to the cold grid beside the matrix", statistics.median(beside), 0.7
        yield "On to that cell's cold grid of 144", statistics.median(full), 0.7


def _huge(bench: Bench, visitor: Visitor, home: str) -> Iterator[Wait]:
    files, start = workload("huge", bench.scale), time.perf_counter()
    visitor.page.set_default_timeout(_LONGEST_LOAD_MS)
    with serve(home, *serve_arguments(files)) as server:
        visitor.load(server.link("matrix", confidence=0))
        yield "10M boxes: server start to matrix", time.perf_counter() - start, None
        unfold_filters(visitor.page)
        wait_until_idle(server)
        yield "10M boxes: filter to painted matrix", _median(bench, visitor, visitor.filter), 1


def _rows(bench: Bench, browser: Any) -> Iterator[list[str]]:
    parts = {"start": _start, "upload, saved run": _upload, "first visit, pages": _pages}
    parts["matrix: mode, filter, threshold, cell, grid"] = _matrix
    parts["beside an upload"] = _beside_upload
    for name, part in (parts | ({"huge, 10M": _huge} if bench.huge else {})).items():
        if not bench.wants(name):
            continue
        visitor = Visitor(browser)
        with tempfile.TemporaryDirectory() as home:
            for wait, seconds, limit in part(bench, visitor, home):
                if visitor.failed() or visitor.errors:
                    bench.faults.append(f"{wait}: the page showed an error. {' '.join(visitor.errors)}")
                met = f"{duration(limit)}: {verdict(seconds <= limit)}" if limit else ""
                yield [wait, duration(seconds), met]
        visitor.leave()


def run(bench: Bench) -> None:
    with chromium() as browser:
        print_table(
            "In the browser",
            "500,000 predictions a model, with Chromium on the same machine. The matrix starts with every "
            "prediction kept. The upload is of the two JSON files, without images.",
            ["Wait", "Time", "Limit"],
            _rows(bench, browser),
        )
