"""The dashboard on what is in memory: who gets in, and how it ends."""

import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from urllib.parse import parse_qsl, urlsplit

import lxml.html
import psutil
import pytest

import unieval
from tests.conftest import ROOT
from unieval import InputError
from unieval.dashboard.state.view import from_query


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


def get(url, **headers):
    try:
        with urllib.request.urlopen(urllib.request.Request(url, headers=headers)) as response:
            return response.status, response.headers
    except urllib.error.HTTPError as error:
        return error.code, error.headers


def ancestors(url, **headers):
    return get(url, **headers)[1]["Content-Security-Policy"].split("frame-ancestors ")[1].split(";")[0]


def test_several_run_at_once_and_leave_nothing(old, new, temporary, tmp_path):
    missed = old.where(outcome="missed")
    with missed.show(browser=False) as one, unieval.show({"a": old, "b": new}, browser=False) as two:
        assert from_query(dict(parse_qsl(urlsplit(one.url).query)))[0].filters == missed.conditions
        assert (get(one.url)[0], get(two.url)[0]) == (200, 200)
        one.close()
        assert one.closed and "<iframe" not in one._repr_html_() and get(two.url)[0] == 200
    assert two.closed and list(tmp_path.rglob("*")) == [temporary]


def test_it_keeps_its_guards_whatever_a_team_s_server_is_set_to(new, monkeypatch):
    monkeypatch.setenv("UNIEVAL_NO_AUTH", "1")
    monkeypatch.setenv("STREAMLIT_SERVER_ADDRESS", "0.0.0.0")
    monkeypatch.setenv("STREAMLIT_SERVER_BASE_URL_PATH", "team")
    with new.show(browser=False) as dashboard:
        url = dashboard.url
        sockets = psutil.Process(dashboard._process.pid).net_connections()
        assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]
        assert urlsplit(url).path == "/" and get(url)[0] == 200
        assert get(url, Origin="http://localhost:8888")[0] == get(url, Host="elsewhere.test")[0] == 403
        assert get(url, Via="somebody else")[0] == 401

        source = lxml.html.fromstring(dashboard._repr_html_()).xpath("//iframe/@src")[0]
        assert get(source, Via="somebody else")[0] == 401  # A saved notebook holds nothing that signs in.


def test_only_the_page_that_has_the_cell_may_frame_it(new):
    with new.show(browser=False) as dashboard:
        source = lxml.html.fromstring(dashboard._repr_html_()).xpath("//iframe/@src")[0]
        for guess in (dashboard.url, f"{dashboard.url}&frame=", f"{source}x"):
            assert ancestors(guess, Referer="http://localhost:9999/") == "'self'"
        assert ancestors(source, Referer="http://localhost:8888/") == "'self' http://localhost:8888"
        assert ancestors(dashboard.url, Referer="http://localhost:9999/") == "'self' http://localhost:8888"


SCRIPT = """
import os, time, unieval
dashboard = unieval.evaluate(list("aabb"), list("abbb")).show()
if (worker := os.fork()) == 0:  # as a data loader's, which holds every pipe open
    time.sleep(600)
    os._exit(0)
print(dashboard._process.pid, worker, dashboard.url, flush=True)
input()
"""


def eventually(is_so):
    deadline = time.monotonic() + 120
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_script_opens_a_browser_and_takes_the_dashboard_with_it(is_killed, temporary, tmp_path):
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    browser.chmod(0o700)
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": ROOT}
    environment = os.environ | {"BROWSER": str(browser)}
    with subprocess.Popen([sys.executable, "-c", SCRIPT], env=environment, **options) as script:
        *ids, url = script.stdout.readline().split()
        server, worker = (psutil.Process(int(each)) for each in ids)
        try:
            opened = tmp_path / "opened"
            eventually(lambda: opened.exists() and opened.read_text().strip() == url)
            assert get(url)[0] == 200 and list(temporary.iterdir())
            script.kill() if is_killed else print(file=script.stdin, flush=True)
            eventually(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE)
        finally:
            worker.kill()
    assert not list(temporary.iterdir())


def test_a_port_in_use_is_an_error(new, temporary):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="in use"):
        new.show(port=taken.getsockname()[1], browser=False)
    assert not list(temporary.iterdir())


def test_what_one_dashboard_cannot_show_is_refused(old, new):
    corrected = old.corrected(old.label_issues().head(5)).evaluation
    refused = {
        "ground truth differs": {"a": old, "b": corrected},
        r"\.at\(iou=0.5\)": {"a": old, "b": new.at(iou=0.7)},
        "other conditions": {"a": old, "b": new.where(outcome="missed")},
        "too many values": {"a": old.where(image=list(old.dataset.images.names) * 20)},
        "by name": [old],
    }
    for message, models in refused.items():
        with pytest.raises(InputError, match=message):
            unieval.show(models, browser=False)
