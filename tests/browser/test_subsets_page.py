import io

import pandas as pd
import pytest
from playwright.sync_api import expect

import unieval
from tests.browser_support import link_to, settle, visit
from unieval.analysis.subsets.search import findings


@pytest.fixture(scope="module")
def augmented(samples):
    folder = samples / "groceries"
    return unieval.evaluate(folder / "truth.json", folder / "augmented.json", images=folder / "images.zip")


@pytest.fixture
def ranking(page, server):
    visit(page, server.link("subsets", run="groceries", model="augmented"))
    expect(page.get_by_test_id("stProgress")).to_have_count(0, timeout=120_000)
    settle(page)
    return page.locator(".ranking")


def header(ranking, column):
    return ranking.locator(f'th[data-column="{column}"]')


def listed(ranking):
    return [" ".join(text.split()) for text in ranking.locator(".rule-words").all_text_contents()]


def combined(rules, weights):
    """Low recall and many objects first."""
    parts = -rules.recall, rules.objects.astype(float)
    scaled = [((part - part.min()) / (part.max() - part.min())).fillna(0) for part in parts]
    return weights[0] * scaled[0] + weights[1] * scaled[1]


def test_a_row_fills_the_grid_and_stays_chosen_through_re_ranking(page, ranking, augmented):
    rules = augmented.subsets()
    top = findings(rules)
    assert listed(ranking)[: len(top)] == top.rule.tolist()

    ranking.locator("tbody tr", has_text="scene: dark").first.locator(".rule-words").click()
    mosaic, chosen = page.locator(".mosaic"), ranking.locator('tr[aria-pressed="true"] .rule-words')
    dark = augmented.where(scene="dark", counted_as="objects")
    expect(mosaic).to_have_attribute("data-total", str(len(dark)))

    header(ranking, "recall").locator(".title").click()
    expect(header(ranking, "recall")).to_have_attribute("aria-sort", "ascending")
    assert rules.set_index("rule").recall[listed(ranking)].dropna().is_monotonic_increasing
    header(ranking, "recall").locator(".title").click()
    expect(header(ranking, "recall")).to_have_attribute("aria-sort", "descending")
    expect(chosen).to_have_text("scene: dark")
    expect(mosaic).to_have_attribute("data-total", str(len(dark)))

    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert pd.read_csv(io.BytesIO(download.value.path().read_bytes())).rule.tolist() == listed(ranking)

    page.locator(".subset-why .legend > span", has_text="Missed").click()
    expect(mosaic).to_have_attribute("data-total", str(dark.outcomes()["missed"]))
    link_to(page, "Matrix").click()
    expect(page.locator(".heading h1")).to_have_text("Matrix")
    expect(page.locator(".chip.subset")).to_contain_text("scene: dark")


def test_dragging_a_header_onto_another_combines_them(page, ranking, augmented):
    rules = augmented.subsets().set_index("rule")
    header(ranking, "objects").locator(".title").drag_to(header(ranking, "recall"))
    expect(ranking.locator("th.combined .title")).to_have_text("Recall + Objects")
    assert combined(rules.loc[listed(ranking)], (5, 5)).round(9).is_monotonic_decreasing
    assert ranking.locator("td.stacked").first.locator(".track i").count() == 2

    ranking.get_by_label("Weight of Objects").fill("1")
    expect(ranking.locator(".weight output").last).to_have_text("17%")
    assert combined(rules.loc[listed(ranking)], (5, 1)).round(9).is_monotonic_decreasing

    ranking.locator(".weights").get_by_text("Take apart").click()
    expect(ranking.locator("th.combined")).to_have_count(0)
    expect(header(ranking, "objects")).to_be_visible()


def test_the_keyboard_combines_and_filters(page, ranking, augmented):
    rules = augmented.subsets().set_index("rule").loc[listed(ranking)]
    ranking.get_by_label("Options for Recall").press("Enter")
    for key in ("Tab", "Tab", "Tab", "Tab", "Enter"):  # past Sort, Invert and Excess errors
        page.keyboard.press(key)
    expect(ranking.locator("th.combined .title")).to_have_text("Recall + Objects")
    expect(ranking.get_by_label("Options for Recall + Objects")).to_be_focused()

    page.keyboard.press("Enter")
    ranking.get_by_label("Objects from").fill("500")
    page.keyboard.press("Enter")
    expect(ranking.locator(".ranking-filter")).to_contain_text("Objects ≥ 500")
    assert set(listed(ranking)) == set(rules.index[rules.objects.fillna(0) >= 500]) != set(rules.index)
