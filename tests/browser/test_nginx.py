"""The nginx block of docs/hosting.md, as it is printed there."""

import os
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.browser.data_page import upload
from tests.browser_support import PATIENCE_MS, settle
from tests.hosting.servers import ROOT, SERVE, Server, access_cookie, free_port, running, wait_for
from tests.store import files

TOKEN = "a-long-stated-token"
NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
AROUND = """
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {{}}
http {{
    access_log access.log;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path unused; uwsgi_temp_path unused; scgi_temp_path unused;
    server {{ listen 127.0.0.1:{port} {tls}; {location} }}
}}
"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def behind(tmp_path_factory):
    command = [*SERVE, "--base-path", "/unieval"]
    with running(command, tmp_path_factory.mktemp("home"), UNIEVAL_TOKEN=TOKEN) as server:
        yield server


def documented_location():
    return re.search(r"```nginx\n(.*?)```", (ROOT / "docs/hosting.md").read_text("utf-8"), re.S)[1]


@contextmanager
def nginx(location, behind, folder, tls=""):
    if not NGINX:
        pytest.skip("nginx is not installed")
    port = free_port()
    config = AROUND.format(port=port, tls=tls, location=location.replace(":8501", f":{behind.port}"))
    (folder / "nginx.conf").write_text(config)
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as process:
        try:
            wait_for(lambda: is_listening(port), process, folder / "error.log")
            yield Server(port, folder / "access.log")
        finally:
            process.kill()


@pytest.fixture(scope="module")
def proxy(behind, tmp_path_factory):
    with nginx(documented_location(), behind, tmp_path_factory.mktemp("nginx")) as server:
        yield server


def test_nginx_under_the_owners_account_lets_nobody_in_without_a_token(tmp_path):
    with running([*SERVE, "--base-path", "/unieval"], tmp_path / "home") as owner:
        assert owner.ask("/unieval/").status == 200
        for location in (documented_location(), "location / { proxy_pass http://127.0.0.1:8501; }"):
            with nginx(location, owner, tmp_path) as proxy:
                assert proxy.ask("/unieval/", Host="localhost").status == 401
                assert proxy.sign_in((tmp_path / "home/token").read_text(), "/unieval/").status == 303


def test_the_generated_token_opens_the_dashboard_over_tls(browser, tmp_path):
    subject = ["-subj", "/CN=127.0.0.1", "-keyout", "key.pem", "-out", "certificate.pem"]
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject], cwd=tmp_path, check=True
    )
    tls = "ssl; ssl_certificate certificate.pem; ssl_certificate_key key.pem"
    with (
        running([*SERVE, "--base-path", "/unieval"], tmp_path / "home") as owner,
        nginx(documented_location(), owner, tmp_path, tls) as proxy,
        browser.new_context(ignore_https_errors=True) as visitor,
    ):
        page, sockets, token = visitor.new_page(), [], (tmp_path / "home/token").read_text()
        page.set_default_timeout(PATIENCE_MS)
        page.on("websocket", lambda opened: sockets.append(opened.url))
        page.goto(f"https://127.0.0.1:{proxy.port}/unieval/data")
        page.get_by_label("Access token").fill(token)
        page.get_by_role("button", name="Sign in").click()
        settle(page)
        upload(page, truth={"truth.json": files.truth()}, predictions={"found.json": files.predictions()})
        expect(page.get_by_text("How your files were read")).to_be_visible()
        assert sockets and all(url.startswith("wss://") for url in sockets)
        assert {cookie["secure"] for cookie in visitor.cookies() if "unieval" in cookie["name"]} == {True}
        assert token not in proxy.log.read_text()


def test_a_stated_token_applies_on_loopback_and_is_never_printed(behind):
    assert behind.ask("/unieval/").status == 401
    assert not behind.opens_socket("/unieval")
    assert behind.ask("/unieval/_stcore/health").text == "ok"
    assert "Path=/unieval;" in access_cookie(behind.sign_in(TOKEN, "/unieval/"))
    assert TOKEN not in behind.log.read_text()


def test_a_deep_link_sign_in_and_upload_work_under_a_sub_path(proxy, behind, page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{proxy.url}/unieval/data?run=fashion")
    page.get_by_label("Access token").fill(TOKEN)
    page.get_by_role("button", name="Sign in").click()
    settle(page)
    assert page.url == f"{proxy.url}/unieval/data?run=fashion"

    upload(page, truth={"truth.json": files.truth()}, predictions={"found.json": files.predictions()})
    expect(page.get_by_text("How your files were read")).to_be_visible()
    page.get_by_role("button", name="Link").click()
    expect(page.get_by_test_id("stCode")).to_have_text(
        re.compile(f"{proxy.url}/unieval/\\?run=[0-9a-f]{{32}}")
    )

    assert {cookie["path"] for cookie in page.context.cookies() if "unieval" in cookie["name"]} == {
        "/unieval"
    }
    assert all(url.startswith((f"{proxy.url}/", "blob:", "data:")) for url in asked)
    assert TOKEN not in proxy.log.read_text() + behind.log.read_text()
