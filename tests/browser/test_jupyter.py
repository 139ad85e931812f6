"""The dashboard in a cell of a real Jupyter, and on what is in memory."""

import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import nbformat
import numpy as np
import pytest
from playwright.sync_api import expect

import unieval
from tests.browser.test_frame import expect_metrics
from tests.browser_support import ROOT, _answers, new_page, settle, visit

SETUP = """
import unieval
truth, found, images = ({folder!r} + name for name in ("/truth.json", "/baseline.json", "/images.zip"))
ev = unieval.evaluate(truth, found, images=images, task="detection", iou=0.6, confidence=0.3)
ev = ev.at(confidence=dict(orange=0.9)).where(surface="shelf")
"""


@contextlib.contextmanager
def jupyter(folder, cells):
    """The address of a notebook with these cells."""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(each) for each in cells])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, folder / "test.ipynb")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    own = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(folder / name) for name in own} | {"PYTHONPATH": str(ROOT)}
    options = [f"--port={port}", "--ip=127.0.0.1", "--no-browser", "--allow-root", "--log-level=ERROR"]
    options += ["--IdentityProvider.token=test", "--JupyterNotebookApp.expose_app_in_browser=True"]
    options += ["--LabApp.extension_manager=readonly"]
    with subprocess.Popen(
        [sys.executable, "-m", "notebook", *options], cwd=folder, env=environment
    ) as server:
        try:
            deadline = time.monotonic() + 600
            while not _answers(f"http://127.0.0.1:{port}/api"):
                assert server.poll() is None and time.monotonic() < deadline, "Jupyter did not start"
                time.sleep(0.1)
            yield f"http://localhost:{port}/notebooks/test.ipynb?token=test"
        finally:
            server.terminate()


def run_cell(page, number):
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
    )
    cell = page.locator(".jp-CodeCell").nth(number)
    cell.locator(".cm-content").click()
    page.keyboard.press("Control+Enter")
    cell.locator(".jp-InputPrompt", has_text=re.compile(r"\d")).wait_for()
    return cell


def test_a_cell_shows_the_dashboard_and_a_click_in_it_works(browser, samples, tmp_path):
    setup, names = SETUP.format(folder=str(samples / "groceries")), {}
    exec(setup, names)
    ev, page = names["ev"], new_page(browser, height=1300)
    with jupyter(tmp_path, [setup + "ev", "(dashboard := ev.show())", "dashboard.close()"]) as url:
        page.goto(url)
        expect_metrics(run_cell(page, 0), ev)

        cell = run_cell(page, 1)
        frame = cell.locator("iframe").element_handle().content_frame()
        settle(frame)
        expect(page.locator(".jp-OutputArea iframe")).to_have_count(1)
        expect(cell.locator(".jp-OutputArea-child")).to_have_count(1)
        expect_metrics(frame, ev)
        frame.locator(".outcome-table tr", has_text="Missed").click()
        expect(frame.locator("[data-total]")).to_have_attribute("data-total", str(ev.outcomes()["missed"]))
        settle(frame)

        # As from another machine, where the kernel's port is not forwarded.
        page.route("**/_stcore/health", lambda route: route.abort())
        expect(cell.get_by_text("ssh -N -L")).to_be_visible()
        expect(cell.locator("iframe")).to_be_hidden()
        page.unroute("**/_stcore/health")
        expect(cell.locator("iframe")).to_be_visible()
        expect_metrics(frame, ev)

        run_cell(page, 2)
        expect(cell).to_contain_text("The dashboard is closed.")
        page.context.close()


@pytest.fixture
def in_memory():
    """Each picture holds a white square, which the model calls a cat. The last is labelled a dog."""
    picture = np.zeros((64, 64, 3), np.uint8)
    picture[16:48, 16:48] = 255
    box = [[16.0, 16.0, 48.0, 48.0]]
    targets = [{"boxes": box, "labels": [int(at == 11)]} for at in range(12)]
    evaluator = unieval.Evaluator(classes=["cat", "dog"])
    evaluator.update([{"boxes": box, "labels": [0], "scores": [0.99]}] * 12, targets, images=[picture] * 12)
    return evaluator.compute()


def test_pictures_come_from_memory_and_fixes_go_back(page, in_memory):
    with in_memory.show(browser=False) as dashboard:
        visit(page, dashboard.url.replace("/?", "/labels?"))
        content = page.locator(".label-suggestion").evaluate("each => each.innerHTML")
        assert "data:image/" in content
        page.get_by_role("button", name="Accept").click()
        expect(page.locator(".label-suggestion")).to_have_count(0)
    assert in_memory.corrected(dashboard.fixes()).evaluation.metrics()["recall"] == 1


def test_another_page_can_neither_frame_nor_read_it(browser, in_memory):
    with in_memory.show(browser=False) as dashboard:

        class Site(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.send_header("Content-Type", "text/html")
                self.end_headers()
                self.wfile.write(f"<iframe src={json.dumps(dashboard.url)}></iframe>".encode())

        with ThreadingHTTPServer(("127.0.0.1", 0), Site) as site:
            threading.Thread(target=site.serve_forever, daemon=True).start()
            page = new_page(browser)
            with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
                page.goto(f"http://127.0.0.1:{site.server_port}")
            assert (
                page.evaluate("url => fetch(url).then(() => 'read', () => 'refused')", dashboard.url)
                == "refused"
            )
            page.context.close()
            site.shutdown()
