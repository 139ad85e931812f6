"""What is redrawn on a click, the slides, small windows and screen readers."""

import pytest
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.browser_support import choose, link_to, new_page, settle, unfold_filters, visit


class Sent:
    """The keys of the components and controls that the server sends."""

    def __init__(self, page):
        self.keys = set()
        page.on("websocket", lambda socket: socket.on("framereceived", self._read))

    def _read(self, frame):
        element = ForwardMsg.FromString(frame).delta.new_element
        if kind := element.WhichOneof("type"):
            self.keys.add(getattr(getattr(element, kind), "id", "").split("-", 2)[-1])


def pictures_measured(page):
    expect(page.get_by_role("progressbar")).to_have_count(0, timeout=90_000)
    settle(page)


def test_a_mode_redraws_the_matrix_alone_and_a_cell_the_grid_too(page, server):
    sent = Sent(page)
    visit(page, server.link("matrix", run="groceries"))
    sent.keys.clear()
    matrix = page.locator(".st-key-matrix").element_handle()
    page.get_by_role("radio", name="Direction").click()
    page.wait_for_url("**direction**")
    settle(page)
    assert "matrix" in sent.keys and not sent.keys & {"chips", "run", "confidence", "matrix-grid"}

    everything = page.locator(".mosaic").get_attribute("data-total")
    page.locator(".st-key-matrix-pairs [data-event]").first.click()
    expect(page.locator(".mosaic")).not_to_have_attribute("data-total", everything)
    expect(page.locator(".chip.selection")).to_be_visible()
    assert matrix.evaluate("element => element.isConnected")


@pytest.mark.parametrize("name", ["", "matrix"])
def test_a_threshold_and_a_filter_rebuild_no_element(page, server, name):
    visit(page, server.link(name, run="groceries", confidence=0.3))
    pictures_measured(page)
    unfold_filters(page)
    kept = ".st-key-run, .st-key-chips, .st-key-headline, .st-key-findings, .st-key-outcomes, .st-key-matrix"
    page.evaluate(
        "kept => { window.before = [...document.querySelectorAll(kept)] }", f"{kept}, .st-key-matrix-grid"
    )
    page.locator(".st-key-confidence").get_by_role("slider").press("ArrowRight")
    page.wait_for_url("**0.31**")
    choose(page, "filter-surface", "shelf")
    assert page.evaluate("before.length >= 4 && before.every((element) => element.isConnected)")


def test_the_details_are_one_click_down_and_redraw_nothing_above(page, server):
    sent = Sent(page)
    visit(page, server.link(run="groceries"))
    pictures_measured(page)
    sent.keys.clear()
    for detail, charts in (("Confidence", 3), ("Curves", 1)):
        page.get_by_role("radio", name=detail).click()
        expect(page.locator(".js-plotly-plot")).to_have_count(charts)
    assert "curves" in page.url and not sent.keys & {"chips", "headline", "findings"}


def test_quick_arrow_keys_step_through_the_slides_and_the_link_holds_the_place(page, server):
    visit(page, server.link(run="groceries"))
    findings = page.locator(".finding h3").all_inner_texts()
    page.get_by_role("button", name="Present").click()
    expect(page.locator(".slide h2")).to_contain_text("It finds")
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()
    for key in ("ArrowLeft", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator(".slide h3")).to_have_text(findings[1])
    settle(page)
    page.reload()
    expect(page.locator(".slides .place")).to_contain_text("3 /")
    expect(page.locator(".slides")).to_be_in_viewport(ratio=1)

    page.get_by_text("See them").click()
    expect(page.locator(".mosaic")).to_be_visible()
    page.get_by_role("button", name="Back to the slides").click()
    expect(page.locator(".slides .place")).to_contain_text("3 /")
    page.keyboard.press("End")
    expect(page.locator(".slide h2")).to_have_text("What to do next")
    page.keyboard.press("Escape")
    expect(page.get_by_test_id("stSidebar")).to_be_visible()
    settle(page)
    page.keyboard.press("ArrowRight")
    settle(page)
    assert "present" not in page.url


@pytest.mark.parametrize("run", ["groceries", "fashion", "grocery_labels", "grocery_maps"])
def test_no_table_scrolls_sideways_in_a_small_window(page, server, run):
    page.set_viewport_size({"width": 1024, "height": 700})
    count = 0
    for name in ("subsets", "thresholds", "labels", "compare", "slices", "data"):
        visit(page, server.link(name, run=run))
        if name == "data":
            page.get_by_role("tab", name="This run").click()
            page.locator(".dvn-scroller").first.wait_for()
        tables = page.locator(".ranking-scroll, .plain-table, .dvn-scroller")
        hidden = tables.evaluate_all("boxes => boxes.map(box => box.scrollWidth - box.clientWidth)")
        assert not any(hidden), name
        count += len(hidden)
    assert count >= 5


def test_a_phone_shows_the_intervals_of_a_comparison(page, server):
    page.set_viewport_size({"width": 390, "height": 800})
    visit(page, server.link("compare", run="groceries"))
    tables = page.locator(".differences .plain-table")
    assert tables.evaluate_all("boxes => boxes.map(box => box.scrollWidth - box.clientWidth)") == [0, 0]


def test_a_phone_shows_a_suspect_label_above_its_examples(page, server):
    page.set_viewport_size({"width": 390, "height": 800})
    visit(page, server.link("labels", run="fashion"))
    assert page.locator(".label-suggestion .examples").bounding_box()["width"] > 280


def test_chosen_values_keep_their_words_in_a_small_window(page, server):
    page.set_viewport_size({"width": 1100, "height": 700})
    visit(page, server.link("probability", run="groceries"))
    chosen = page.locator(".st-key-event-outcome").get_by_text("Correct", exact=True)
    assert chosen.evaluate("text => text.scrollWidth <= text.clientWidth + 1")


def test_a_phone_gets_titled_upload_boxes_and_tiles_that_can_be_read(browser, server):
    phone = new_page(browser, 390, 800)
    visit(phone, server.link("data"))
    expect(phone.locator(".st-key-slot-predictions").get_by_text("Predictions", exact=True)).to_be_visible()
    visit(phone, server.link("grid", run="groceries"))
    tile = phone.locator(".mosaic .crop").nth(20)
    assert tile.bounding_box()["width"] >= 64
    expect(tile.locator(".caption")).to_be_visible()
    tile.click()
    phone.wait_for_url("**open%22%3A20**")
    phone.context.close()


def test_the_filters_stay_open_from_page_to_page(page, server):
    visit(page, server.link(run="groceries"))
    unfold_filters(page)
    link_to(page, "Probability").click()
    expect(page.locator(".heading h1")).to_have_text("Probability")
    settle(page)
    expect(page.locator(".st-key-filter-outcome")).to_be_visible()
    page.get_by_test_id("stSidebar").get_by_text("Filters", exact=True).click()
    expect(page.locator(".st-key-filter-outcome")).to_have_count(0)


def test_screen_readers_hear_no_backticks(page, server):
    visit(page, server.link(run="groceries"))
    unfold_filters(page)
    expect(page.locator(".st-key-filter-scene input")).to_have_attribute("aria-label", "scene")
    page.get_by_role("button", name="Share").click()
    expect(page.get_by_role("checkbox", name="Compare with augmented", exact=True)).to_be_attached()
    assert "`" not in page.locator("body").aria_snapshot()
