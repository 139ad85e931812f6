import json

import pytest
from playwright.sync_api import expect

from tests.browser_support import serve, settle, visit
from unieval import compare, evaluate

FILES = ("truth", "baseline", "augmented")


@pytest.fixture(scope="module")
def compared(samples):
    folder = samples / "groceries"
    return compare(
        *(evaluate(folder / "truth.json", folder / f"{name}.json") for name in ("baseline", "augmented"))
    )


def expect_changes(page, counts):
    expect(page.locator(".change-tile b")).to_have_text([f"{count:,}" for count in counts.values()])


def test_changes_open_their_pictures_and_follow_the_controls(page, server, compared):
    visit(page, server.link("compare", run="groceries"))
    expect(page.locator(".verdict h3")).to_contain_text("augmented is better than baseline")
    expect_changes(page, compared.changes())

    page.locator(".st-key-class-changes tr", has_text="lemon").press("Enter")
    lemons = compared.where(true_class="lemon").changes()
    expect(page.locator(".mosaic")).to_have_attribute("data-total", str(lemons["fixed"]))
    page.locator(".st-key-within button:visible").click()
    settle(page)
    page.locator('[data-change="broken"]').click()
    expect(page.locator(".mosaic")).to_have_attribute("data-total", str(compared.changes()["broken"]))

    page.get_by_text("Same threshold").click()
    tied = compare(compared.a, compared.b.at(confidence=compared.a.confidence))
    assert tied.changes() != compared.changes()
    expect_changes(page, tied.changes())
    page.get_by_role("button", name="Swap").click()
    expect(page.locator(".verdict h3")).to_contain_text("baseline is worse than augmented")


def test_a_link_keeps_the_filters_that_suit_both_models(page, server, compared):
    filters = [{"variable": "brightness", "high": 0.4}, {"variable": "outcome", "values": ["missed"]}]
    stale = {"compare": {"other": "gone", "section": "pictures", "within": [{"variable": "gone"}]}}
    visit(page, server.link("compare", run="groceries", filters=filters, options=stale))
    # The sample's dark scenes, and no others, are this dim.
    expect_changes(page, compared.where(scene="dark").changes())
    expect(page.get_by_text("Not applied here")).to_contain_text("Outcome: Missed")


def test_a_model_with_no_masks_is_compared_by_boxes(page, samples, tmp_path):
    truth, baseline, augmented = (samples / "groceries" / f"{name}.json" for name in FILES)
    records = json.loads(augmented.read_bytes())
    for record in records:
        del record["segmentation"], record["poly"]
    (boxes := tmp_path / "boxes.json").write_text(json.dumps(records))
    with serve(tmp_path / "home", truth, baseline, boxes) as server:
        visit(page, server.link("compare"))
        expect(page.get_by_text("boxes has no masks")).to_be_visible()
        by_boxes = compare(*(evaluate(truth, model, task="detection") for model in (baseline, augmented)))
        expect_changes(page, by_boxes.changes())


def test_related_rules_unfold_and_open_their_pictures(page, server):
    visit(page, server.link("compare", run="groceries", options={"compare": {"section": "gains"}}))
    expect(page.get_by_text("More subsets may appear")).to_have_count(0)
    settle(page)
    rows = page.locator(".folds").first.locator("tr")
    expect(rows.nth(1)).to_be_hidden()
    rows.first.locator("summary").press("Enter")
    fixed = rows.nth(1).locator("td").nth(5).inner_text()
    rows.nth(1).click()
    expect(page.locator(".mosaic")).to_have_attribute("data-total", fixed)


def test_narrow_windows_stack_the_scores_and_keep_words_by_their_controls(page, server):
    def box(selector):
        return page.locator(selector).first.bounding_box()

    page.set_viewport_size({"width": 1024, "height": 700})
    visit(page, server.link("compare", run="groceries"))
    metrics = box(".st-key-metric-changes")
    assert box(".st-key-class-changes")["y"] > metrics["y"] + metrics["height"]

    page.set_viewport_size({"width": 390, "height": 800})
    for name, words, control in (
        ("compare", 'p:text-is("New model"):visible', ".st-key-new-model"),
        ("probability", ':text-is("to"):visible', ".st-key-given-confidence-high"),
    ):
        visit(page, server.link(name, run="groceries"))
        assert 0 <= box(words)["y"] - box(control)["y"] < box(control)["height"]
    visit(page, server.link("slices", run="groceries"))
    assert len({each.bounding_box()["height"] for each in page.locator(".slices .words").all()}) == 1
