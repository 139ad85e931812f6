import pytest
from playwright.sync_api import expect

import unieval
from tests.browser_support import settle, visit
from unieval.core.outcomes import OUTCOME_TITLES


@pytest.fixture(scope="module")
def groceries(samples):
    folder = samples / "groceries"
    return unieval.evaluate(folder / "truth.json", folder / "baseline.json", images=folder / "images.zip")


def tiles(page):
    return page.locator(".mosaic .crop")


def rows(page):
    return tiles(page).evaluate_all("tiles => tiles.map(tile => Number(tile.dataset.row))")


def drag(page, first, last):
    tiles(page).nth(first).hover()
    page.mouse.down()
    tiles(page).nth(last).hover()
    page.mouse.up()
    page.get_by_role("button", name="Zoom out").wait_for()
    settle(page)


def test_hover_and_the_detail_view(page, server, groceries):
    wrong = groceries.where(outcome="classification")
    visit(page, server.link("grid", selection=[{"variable": "outcome", "values": ["classification"]}]))
    expect(page.locator(".mosaic")).to_have_attribute("data-total", str(len(wrong)))
    shown = rows(page)
    assert len(set(shown) & set(wrong.distribution.rows)) == len(shown) == min(len(wrong), 144)

    pair = groceries.pairs.iloc[shown[5]]
    tiles(page).nth(5).hover()
    for words in (
        OUTCOME_TITLES[pair.outcome],
        pair.true_class,
        pair.predicted_class,
        f"{pair.confidence:.2f}",
        "IoU",
    ):
        expect(page.locator(".tooltip:popover-open")).to_contain_text(words)

    tiles(page).nth(5).click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text(pair.image)
    expect(dialog.locator(".stage .mark-area")).to_have_count(2)
    dialog.get_by_role("button", name="Other objects").click()
    in_image = groceries.where(image=pair.image).pairs
    shapes = in_image.leading.sum() + in_image.predicted_class.notna().sum()
    expect(dialog.locator(".stage .mark-area")).to_have_count(int(shapes))
    dialog.get_by_role("button", name="Next").click()
    expect(dialog).to_have_attribute("data-row", str(shown[6]))

    settle(page)
    visit(page, page.url)
    expect(dialog).to_have_attribute("data-row", str(shown[6]))
    dialog.get_by_role("button", name="Close").click()
    expect(page.locator("dialog")).to_have_count(0)


def test_zoom_undo_and_a_new_selection(page, server, groceries):
    visit(page, server.link("grid", selection=[{"variable": "leading", "values": [True]}]))
    before, total = rows(page), len(groceries.where(leading=True))
    expect(page.locator(".grid-count")).to_have_text(f"144 of {total:,}")

    drag(page, 0, 2 * 16 + 3)
    region = {before[row * 16 + column] for row in range(3) for column in range(4)}
    assert set(rows(page)) & set(before) == region and len(rows(page)) > len(region)
    page.get_by_role("button", name="Zoom out").click()
    expect(page.locator(".grid-count")).to_have_text(f"144 of {total:,}")
    assert rows(page) == before

    drag(page, 0, 2 * 16 + 3)
    page.get_by_role("button", name="Reset all").click()
    expect(page.locator(".grid-count")).to_have_text(f"144 of {len(groceries):,}")
    settle(page)
    assert "zooms" not in page.url


def test_the_keyboard_does_it_all(page, server):
    visit(page, server.link("grid", run="fashion"))
    before = rows(page)
    page.get_by_label("Size of the tiles").focus()
    for outcome in ("Correct", "Wrong class"):
        page.keyboard.press("Tab")
        expect(page.locator(".crop-legend .key", has_text=outcome)).to_be_focused()
    page.keyboard.press("Tab")
    expect(tiles(page).first).to_be_focused()
    for key in ("ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("dialog")).to_have_attribute("data-row", str(before[17]))
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("dialog")).to_have_attribute("data-row", str(before[16]))
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    expect(tiles(page).nth(17)).to_be_focused()

    for key in ("Shift+ArrowRight", "Shift+ArrowDown", "Enter"):
        page.keyboard.press(key)
    page.get_by_role("button", name="Zoom out").wait_for()
    assert set(rows(page)) & set(before) == {before[cell] for cell in (17, 18, 33, 34)}
    page.keyboard.press("Backspace")
    expect(page.locator(".grid-count")).to_have_text("144 of 2,000")


def test_orders_outlines_and_sizes(page, server, groceries):
    visit(page, server.link("grid", task="detection"))
    page.get_by_label("Arrange by").select_option(label="Worst images")
    expect(page.locator(".grid-count")).to_contain_text(f"of {len(groceries.dataset.images)}")
    errors = [int(words.split()[0]) for words in page.locator(".mosaic .errors").all_inner_texts()]
    assert errors == sorted(errors, reverse=True) and errors[0] > 0
    page.get_by_role("button", name="Next page").click()
    expect(page.locator(".grid-count")).to_contain_text(f"{len(errors) + 1}–")

    page.get_by_role("button", name="Outlines").click()
    expect(page.locator(".mosaic svg")).to_have_count(0)
    page.get_by_label("Arrange by").select_option(label="Most confident")
    expect(tiles(page)).to_have_count(144)
    page.get_by_label("Size of the tiles").select_option(label="Tiny tiles")
    expect(tiles(page)).to_have_count(900)
    assert rows(page) == list(range(900))
