from playwright.sync_api import expect

from tests.browser_support import settle, visit


def test_a_download_has_what_was_typed_the_moment_before(page, server):
    visit(page, server.link("slices", run="groceries"))
    box = page.locator(".st-key-gates-text textarea")
    for floor, label in enumerate(["Gates (TOML)", "Gates (TOML)", "Markdown", "JUnit XML"], 1):
        text = f'# é\n[[gate]]\nmetric = "recall"\nmin = 0.12{floor}\n'
        box.fill(text)
        with page.expect_download() as download:
            page.get_by_role("button", name=label).click()
        saved = download.value.path().read_text("utf-8")
        assert saved == text if "TOML" in label else f"0.12{floor}" in saved
        settle(page)
        expect(box).to_have_value(text)
