"""A tab that stays open while the run, or the server, changes under it."""

from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.browser.data_page import drop, press, upload
from tests.browser_support import choose, serve, settle, start, visit
from tests.store import files
from unieval import store


def address(page):
    return parse_qs(urlsplit(page.url).query)


class SlowLink:
    """Can hold back what the server sends, as a slow network does."""

    def __init__(self, page):
        self.held = None
        page.route_web_socket("**/stream", self._connect)

    def _connect(self, socket):
        self.socket = socket
        socket.connect_to_server().on_message(
            lambda message: socket.send(message) if self.held is None else self.held.append(message)
        )

    def release(self):
        held, self.held = self.held, None
        for message in held:
            self.socket.send(message)


def test_a_click_that_crosses_the_next_run_brings_no_filter_along(page, server):
    link = SlowLink(page)
    visit(page, server.link("", run="groceries"))
    choose(page, "filter-outcome", "Correct")
    assert "filters" in address(page)

    link.held = []
    page.locator(".st-key-run input").click()
    page.get_by_role("option", name="Fashion").click()
    while not any(b"run=fashion" in message for message in link.held):
        page.wait_for_timeout(100)
    page.get_by_text("Advanced").click()
    page.wait_for_timeout(1000)
    link.release()
    settle(page)
    assert address(page) == {"run": ["fashion"]}
    expect(page.locator(".st-key-filter-outcome")).not_to_contain_text("Correct")
    choose(page, "filter-outcome", "Correct")
    assert "filters" in address(page)


def test_after_a_restart_the_first_choice_counts_and_the_form_is_empty(page):
    with serve(store.home()) as server:
        visit(page, server.link("data", run="fashion"))
        drop(page, "truth", {"gone.json": files.truth()})
        expect(page.locator(".st-key-upload-go button")).to_be_enabled()
    app, port = page.get_by_test_id("stApp"), urlsplit(server.url).port
    expect(app).not_to_have_attribute("data-test-connection-state", "CONNECTED")
    with start(store.home(), ["unieval", "serve", "--port", "{port}", "--no-browser"], port=port):
        expect(app).to_have_attribute("data-test-connection-state", "CONNECTED", timeout=90_000)
        expect(page.get_by_test_id("stFileChip")).to_have_count(0)
        settle(page)
        choose(page, "model", "cnn")
        assert address(page)["model"] == ["cnn"] and address(page)["run"] == ["fashion"]
        upload(page, truth={"pets.json": files.truth()}, predictions={"a.json": files.predictions()})
        press(page, "See the overview")
        assert [run.name for run in store.saved_runs()] == ["pets"]
