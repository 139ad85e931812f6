"""A person at the dashboard. Times are taken inside the page, from the input to the painted result."""

import random
import time
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from typing import Any

import psutil

from benchmarks.workloads import Workload
from tests.browser_support import link_to, new_page, settle

_STOPWATCH = Path(__file__).with_name("stopwatch.js")
_MATRIX, _GRID = ".matrix-cells", ".mosaic"
_MODES = ("Size", "Direction", "Confusion")


def serve_arguments(files: Workload) -> list[Any]:
    images = ["--images", files.images] if files.images else []
    return [files.truth, files.predictions, *([files.rival] if files.rival else []), *images]


def wait_until_idle(server: Any, at_most: float = 300) -> None:
    """The server measures the pictures in the background, once."""
    time.sleep(1)  # it starts once the page has been drawn
    process, deadline = psutil.Process(server.process.pid), time.monotonic() + at_most
    while process.cpu_percent(0.5) > 10 and time.monotonic() < deadline:
        pass


class Choices:
    """What a visitor picks next. Each differs from the one before, so that the page has to change."""

    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self._modes, self._cells = cycle(_MODES), cycle(range(5))
        self._thresholds, self._edges = cycle((0.0, 0.3)), cycle((0, 5))

    def mode(self) -> str:
        return next(self._modes)

    def threshold(self) -> float:
        return self._chance.uniform(0.03, 0.2) + next(self._thresholds)

    def edge(self) -> int:
        """Of the histogram of sizes."""
        return self._chance.randrange(2, 6) + next(self._edges)

    def cell(self) -> int:
        """Down the diagonal, whose first cells are never empty."""
        return next(self._cells)


class Visitor:
    """Each action returns at once; `seconds` then waits for its result."""

    def __init__(self, browser: Any) -> None:
        self.page = new_page(browser)
        self.page.add_init_script(path=_STOPWATCH)
        self.errors: list[str] = []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self._choices = Choices(random.Random(0))

    def expect(self, selector: str, until_rest: bool = False) -> None:
        self.page.evaluate("([selector, rest]) => stopwatch.arm(selector, rest)", [selector, until_rest])

    def seconds(self) -> float:
        self.page.wait_for_function("stopwatch.result !== null", polling=50)
        return self.page.evaluate("stopwatch.result") / 1000

    def timed(self, action: Callable[[], None]) -> float:
        action()
        seconds = self.seconds()
        settle(self.page)
        return seconds

    def watch_for(self, selector: str) -> None:
        """Playwright's own waits look only twice a second."""
        deadline = time.monotonic() + 120
        while not self.page.locator(selector).count():
            if time.monotonic() > deadline:
                raise TimeoutError(f"{selector} did not appear")
            time.sleep(0.04)

    def failed(self) -> bool:
        return bool(
            self.page.locator('[data-testid="stAlertContentError"], [class*="st-key-message-error"]').count()
        )

    def load(self, url: str) -> float:
        """Seconds from asking for a page until it is drawn and at rest."""
        self.page.goto(url, wait_until="commit")
        self.page.wait_for_function("window.stopwatch")
        return self.seconds()

    def open(self, title: str) -> None:
        link = link_to(self.page, title)
        self.expect(".heading h1", until_rest=True)
        link.click()

    def switch_mode(self) -> None:
        self.expect(_MATRIX)
        self.page.locator(".st-key-matrix-mode").get_by_text(self._choices.mode()).click()

    def move_threshold(self) -> None:
        share = self._choices.threshold()
        slider = self.page.locator(".st-key-confidence")
        slider.scroll_into_view_if_needed()
        track, thumb = slider.bounding_box(), slider.locator("input").bounding_box()
        self.expect(_MATRIX)
        self.page.mouse.click(track["x"] + track["width"] * share, thumb["y"] + thumb["height"] / 2)

    def filter(self) -> None:
        """The filters must be unfolded."""
        self.expect(_MATRIX)
        self.page.locator('[data-variable$="size"] .track input').first.fill(str(self._choices.edge()))

    def click_cell(self) -> None:
        cells = self.page.locator(_MATRIX)
        position = cells.evaluate(
            """(svg, at) => {
                const side = +svg.dataset.cell, top = JSON.parse(svg.dataset.tops)[at];
                const scale = svg.getBoundingClientRect().width / svg.viewBox.baseVal.width;
                return {x: (at + 0.5) * side * scale, y: (top + side / 2) * scale};
            }""",
            self._choices.cell(),
        )
        self.expect(_GRID)
        cells.click(position=position)

    @property
    def actions(self) -> tuple[Callable[[], None], ...]:
        return self.switch_mode, self.move_threshold, self.filter, self.click_cell

    def leave(self) -> None:
        self.page.context.close()
