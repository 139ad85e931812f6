"""A real server and a real Chromium, for browser tests, benchmarks and screenshots."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parent.parent
PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS / 3)


class Server:
    def __init__(self, url, process):
        self.url, self.process = url, process

    def link(self, page="", **view):
        """`view` holds the fields of the dashboard's View, such as run="fashion" or filters=[...]."""
        query = {name: value if isinstance(value, str) else json.dumps(value) for name, value in view.items()}
        return f"{self.url}/{page}?{urllib.parse.urlencode(query)}"


@contextlib.contextmanager
def start(home, command, folder=ROOT, port=0):
    """A server on a loopback port, by default a free one, by `python -m` and any command that starts one."""
    with socket.create_server(("127.0.0.1", port)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", *(str(part).replace("{port}", str(port)) for part in command)]
    environment = os.environ | {"UNIEVAL_HOME": str(home), "STREAMLIT_SERVER_HEADLESS": "true"}
    if str(port) not in command:
        environment["STREAMLIT_SERVER_PORT"] = str(port)
    environment.pop("UNIEVAL_TOKEN", None)
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 600
            while not _answers(f"{url}/_stcore/health"):
                assert process.poll() is None and time.monotonic() < deadline, "the server did not start"
                time.sleep(0.05)
            yield Server(url, process)
        finally:
            process.kill()


def serve(home, *arguments, folder=ROOT):
    return start(home, ["unieval", "serve", *arguments, "--port", "{port}", "--no-browser"], folder)


def _answers(url):
    with contextlib.suppress(OSError), urllib.request.urlopen(url, timeout=5):
        return True
    return False


@contextlib.contextmanager
def chromium():
    """The Chromium on PATH or in UNIEVAL_CHROMIUM, or else Playwright's own."""
    names = (os.environ.get("UNIEVAL_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


def new_page(browser, width=1440, height=900, scheme="light"):
    """A new visitor, with cookies of their own."""
    page = browser.new_page(viewport={"width": width, "height": height}, color_scheme=scheme)
    page.set_default_timeout(PATIENCE_MS)
    return page


def settle(page):
    """Wait until the page has been drawn and the script has been at rest for a moment."""
    page.locator(".heading h1").wait_for()
    page.evaluate("window.restingSince = null")
    page.wait_for_function(
        """() => {
            const resting = document.querySelector('[data-test-script-state="notRunning"]')
                && !document.querySelector('[data-testid="stSkeleton"], [data-stale="true"]');
            window.restingSince = resting ? window.restingSince ?? performance.now() : null;
            return resting && performance.now() - window.restingSince > 350;
        }""",
        polling=25,
    )
    assert not page.get_by_text("Sorry, something went wrong").count()


def visit(page, url):
    page.goto(url)
    settle(page)


def link_to(page, title):
    """A page's link in the navigation, with its menu opened."""
    from unieval.dashboard.main import PAGES

    if step := PAGES[title.lower()].step:
        page.get_by_role("navigation").get_by_role("button", name=step).click()
    return page.get_by_role("menuitem" if step else "link", name=title, exact=True)


def unfold_filters(page):
    if not page.locator(".st-key-filter-outcome").count():
        page.get_by_test_id("stSidebar").get_by_text("Filters", exact=True).click()
        page.locator(".st-key-filter-outcome").wait_for()
        settle(page)


def choose(page, key, option):
    """Pick an option of the select box or multiselect with this key."""
    if key.startswith("filter-"):
        unfold_filters(page)
    box = page.locator(f".st-key-{key} input")
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option, exact=True).click()
    if page.get_by_role("listbox").count():
        page.keyboard.press("Escape")
    settle(page)
