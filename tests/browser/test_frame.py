"""The sidebar, the chips and the link: what every page shares."""

import pytest
from playwright.sync_api import expect

import unieval
from tests.browser.data_page import press, run_id, upload
from tests.browser_support import choose, link_to, settle, unfold_filters, visit
from unieval.analysis.wording import percent


@pytest.fixture(scope="module")
def baseline(samples):
    return unieval.evaluate(samples / "groceries/truth.json", samples / "groceries/baseline.json")


def expect_metrics(page, evaluation):
    metrics = evaluation.metrics()
    for name in ("recall", "precision", "AP"):
        expect(page.locator(f'[data-metric="{name}"] b')).to_have_text(percent(metrics[name]))


def expect_pairs(page, evaluation):
    expect(page.locator(".answer .link")).to_contain_text(f" of {len(evaluation):,} pairs")


def test_back_and_forward_take_one_step_each(page, server, baseline):
    visit(page, server.link(run="groceries"))
    choose(page, "filter-surface", "shelf")
    page.get_by_text("See them").first.click()
    expect(page.locator(".mosaic")).to_be_visible()
    settle(page)
    expect(page.locator(".chip")).to_have_count(2)

    page.go_back()
    expect_metrics(page, baseline.where(surface="shelf"))
    expect(page.locator(".chip .words")).to_have_text(["surface: shelf"])
    settle(page)
    page.go_back()
    expect_metrics(page, baseline)
    settle(page)
    page.go_forward()
    expect_metrics(page, baseline.where(surface="shelf"))


def test_a_model_without_scores_gets_answers_and_no_empty_charts(page, server):
    visit(page, server.link("data"))
    truth, said = b"image,label\na,cat\nb,dog\nc,dog\n", b"image,prediction\na,cat\nb,dog\nc,cat\n"
    upload(page, truth={"truth.csv": truth}, predictions={"model.csv": said})
    expect(page.locator("dl.reading")).to_be_visible()
    run = run_id(page)
    visit(page, server.link(run=run))
    expect(page.locator('[data-metric="ece"]')).to_contain_text("needs scores")
    expect(page.locator(".st-key-overview-detail").get_by_role("radio")).to_have_text(
        ["Errors and metrics", "Classes"]
    )
    visit(page, server.link("probability", run=run))
    expect(page.locator(".answer .link")).to_contain_text("2 of 3 pairs")


def test_filters_that_leave_nothing_say_so(page, server):
    visit(page, server.link("matrix", run="groceries", filters=[{"variable": "true_size", "low": 0.9}]))
    expect(page.get_by_text("Nothing meets all of these filters")).to_be_visible()
    page.get_by_text("Reset all").click()
    expect(page.locator(".mosaic")).to_be_visible()


def test_filters_narrow_the_page_and_chips_remove_them(page, server, baseline):
    visit(page, server.url)
    expect_metrics(page, baseline)
    choose(page, "filter-scene", "dark")
    expect_metrics(page, baseline.where(scene="dark"))

    chart = page.locator('[data-variable="confidence"] svg')
    chart.scroll_into_view_if_needed()
    box = chart.bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.42, box["y"] + 10)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.78, box["y"] + 10, steps=3)
    page.mouse.up()
    narrowed = baseline.where(scene="dark", confidence=(0.7, 0.9))
    expect(page.locator(".chip .words")).to_have_text(["scene: dark", "Confidence 0.7–0.9"])
    expect(page.locator('[data-metric="recall"] b')).to_have_text("n/a")
    expect_metrics(page, narrowed)
    expect(page.locator('[data-variable="confidence"]')).to_have_attribute("data-count", str(len(narrowed)))

    page.get_by_label("Confidence, from").press("ArrowRight")
    expect_metrics(page, baseline.where(scene="dark", confidence=(0.725, 0.9)))
    expect(page.get_by_label("Confidence, from")).to_be_focused()
    page.locator(".chip", has_text="Confidence").press("Enter")
    expect_metrics(page, baseline.where(scene="dark"))
    page.get_by_text("Reset all").click()
    expect_metrics(page, baseline)


def test_the_view_survives_page_changes_and_reloads(page, server, samples):
    everything = {"probability": {"given": []}}
    visit(page, server.link("probability", confidence=0.3, options=everything))
    choose(page, "model", "augmented")
    page.get_by_role("radio", name="Boxes").click()
    settle(page)
    page.locator(".st-key-iou").get_by_role("slider").press("ArrowRight")
    settle(page)
    choose(page, "filter-outcome", "Missed")
    files = samples / "groceries/truth.json", samples / "groceries/augmented.json"
    expected = unieval.evaluate(*files, task="detection", iou=0.55).where(outcome="missed")
    expect_pairs(page, expected)

    link_to(page, "Labels").click()
    expect(page.locator(".heading h1")).to_have_text("Labels")
    settle(page)
    page.reload()
    settle(page)
    link_to(page, "Probability").click()
    expect_pairs(page, expected)


def test_controls_show_the_view_even_if_drawn_late_or_changed_elsewhere(page, server):
    dark = [{"variable": "scene", "values": ["dark"]}]
    visit(page, server.link("matrix", confidence=0.3, filters=dark, options={"matrix": {"share": "row"}}))
    unfold_filters(page)
    scenes, threshold = page.locator(".st-key-filter-scene"), page.locator(".st-key-confidence")
    page.locator(".st-key-iou").get_by_role("slider").press("ArrowRight")
    settle(page)
    expect(scenes).to_contain_text("dark")
    expect(threshold).to_contain_text("0.30")
    press(page, "View")
    expect(page.get_by_role("radio", name="% of row")).to_be_checked()
    page.keyboard.press("Escape")

    page.locator('[data-event*="filters"]').click()
    expect(scenes).not_to_contain_text("dark")
    press(page, "Back to the best F1")
    expect(threshold).not_to_contain_text("0.30")
    page.reload()
    settle(page)
    assert "row" in page.url and "dark" not in page.url and "confidence" not in page.url


def test_advanced_settings_rematch(page, server, baseline):
    visit(page, server.link("probability", options={"probability": {"given": []}}))
    page.get_by_text("Advanced").click()
    page.locator(".st-key-min_overlap input").fill("0.4")
    page.keyboard.press("Enter")
    expect_pairs(page, baseline.at(min_overlap=0.4))
    page.locator(".st-key-iou_weight input").fill("0.9")
    page.keyboard.press("Enter")
    expect(page.get_by_text("add up to 1 at most")).to_be_visible()


def test_a_stale_or_garbled_link_degrades_with_a_notice(page, server, baseline):
    filters = [{"variable": "scene", "values": ["dark"]}, {"variable": "true_class", "values": ["![x](y)"]}]
    visit(
        page, server.link(run="groceries", model="gone", confidence="high", filters=filters, selection="[{")
    )
    for notice in (
        "could not be read (confidence, selection)",
        "no model “gone”",
        "“true_class” does not apply",
    ):
        expect(page.get_by_text(notice)).to_be_visible()
    expect_metrics(page, baseline.where(scene="dark"))
    visit(page, server.link(run="deleted"))
    expect(page.get_by_text("The run in this link is not here")).to_be_visible()
    expect_metrics(page, baseline)


def test_a_probability_and_its_table_open_their_pairs(page, server, baseline):
    visit(page, server.link("probability"))
    choose(page, "given-variables", "scene")
    given = baseline.where(confidence=(0.8, None), scene="normal")
    expect(page.locator(".answer .value")).to_have_text(percent(given.probability(outcome="correct")))
    expect(page.locator(".chain")).to_be_hidden()
    page.get_by_text("chain rule").click()
    expect(page.locator(".chain .term").nth(1)).to_contain_text(f"{len(given):,} / {len(baseline):,}")

    choose(page, "ProbabilityOptions-down", "Confidence")
    page.get_by_role("radio", name="Cumulative").click()
    expect(page.locator(".st-key-cdf .scatterlayer .trace")).to_have_count(6)
    cell = page.locator(".st-key-quantiles td[data-count]").first
    count = int(cell.get_attribute("data-count"))
    cell.press("Enter")
    expect(page.locator(".heading h1")).to_have_text("Grid")
    unfold_filters(page)
    expect(page.locator('[data-variable="confidence"]')).to_have_attribute("data-count", str(count))


def test_both_bounds_can_be_typed_in_one_go(page, server, baseline):
    visit(page, server.link(run="groceries"))
    unfold_filters(page)
    page.get_by_label("Lowest Size").click()
    page.keyboard.type("0.5")
    page.keyboard.press("Tab")
    page.keyboard.type("1.")
    expect(page.locator(".chip .words")).to_have_text(["Size ≥ 0.5%"])
    settle(page)
    page.keyboard.type("25\n")
    expect(page.locator(".chip .words")).to_have_text(["Size 0.5%–1.25%"])
    expect_metrics(page, baseline.where(size=(0.005, 0.0125)))


def test_the_classes_headers_and_the_tab_key_stay_on_the_page(page, server, baseline):
    visit(page, server.link(run="groceries"))
    page.get_by_role("radio", name="Classes").click()
    table = page.locator(".st-key-classes")
    table.locator("th", has_text="Objects").click()
    expect(table.locator("th", has_text="Objects ↑")).to_be_focused()
    for _ in range(table.locator("th").count() - 1):
        page.keyboard.press("Tab")
    settle(page)
    expect(page.locator(".heading h1")).to_have_text("Overview")
    page.keyboard.press("Enter")
    expect(page.locator(".mosaic")).to_have_attribute("data-total", str(baseline.classes()["objects"].min()))
