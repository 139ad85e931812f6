"""Key presses that come faster than the server answers all count."""

import pytest
from playwright.sync_api import expect

from tests.browser_support import settle, unfold_filters, visit

PRESSES = 12


def press(page, key, pause):
    for _ in range(PRESSES):
        page.keyboard.press(key)
        page.wait_for_timeout(pause)
    settle(page)


@pytest.mark.parametrize("pause", [0, 120])
def test_on_a_histogram(page, server, pause):
    visit(page, server.link(run="groceries"))
    unfold_filters(page)
    slider = page.get_by_label("Confidence, from")
    slider.focus()
    press(page, "ArrowRight", pause)
    expect(slider).to_have_value(str(PRESSES))
    expect(page.locator(".chip .words")).to_have_text("Confidence ≥ 0.8")  # from 0.5, in steps of 0.025
    page.get_by_text("Reset all").click()
    expect(slider).to_have_value("0")


@pytest.mark.parametrize("pause", [0, 120])
def test_in_the_detail_view(page, server, pause):
    visit(page, server.link("grid", run="groceries"))
    place = page.locator("dialog .place")
    page.locator(".crop").nth(2).click()
    expect(place).to_have_text("3 of 144")
    press(page, "ArrowRight", pause)
    expect(place).to_have_text(f"{3 + PRESSES} of 144")
    page.get_by_role("button", name="Previous (left arrow)").dblclick()
    expect(place).to_have_text(f"{1 + PRESSES} of 144")
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)

    page.locator(".crop").first.click()
    expect(place).to_have_text("1 of 144")
    page.keyboard.press("ArrowLeft")
    expect(place).to_have_text("144 of 144")
