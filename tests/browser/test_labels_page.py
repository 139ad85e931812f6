from pathlib import Path

from playwright.sync_api import expect

import unieval
from tests.browser_support import serve, settle, visit
from unieval.analysis.label_issues.fixes import Fix
from unieval.analysis.wording import percent
from unieval.views.label_issues.words import question


def test_review_by_keyboard_then_download(page, server, samples):
    folder = samples / "groceries"
    baseline, augmented = (
        unieval.evaluate(folder / "truth.json", folder / f"{name}.json", task="detection")
        for name in ("baseline", "augmented")
    )
    keys = baseline.label_issues(augmented).fix.tolist()
    visit(page, server.link("labels", run="groceries", task="detection"))
    expect(page.get_by_text(f"1 of {len(keys):,}")).to_be_visible()
    for press, then in (("a", 1), ("x", 2), ("ArrowRight", 3), ("a", 4), ("z", 3)):
        page.keyboard.press(press)
        expect(page.locator(".label-suggestion .source")).to_contain_text(Fix.of_key(keys[then]).image)
        expect(page.locator(".label-suggestion h3")).to_have_text(question(Fix.of_key(keys[then])))
        settle(page)
    corrected = baseline.corrected(keys[:1])
    expect(page.get_by_text("1 accepted · 1 rejected")).to_be_visible()
    expect(page.locator('[data-metric="AP"]')).to_have_text(percent(corrected.evaluation.metrics()["AP"]))
    page.get_by_role("button", name="Corrected truth").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Your file, corrected").click()
    assert Path(download.value.path()).read_bytes() == corrected.files().read("truth.json")
    page.keyboard.press("Escape")
    settle(page)

    page.get_by_role("tab", name="Decided").click()
    page.locator(".label-undo").first.click()
    expect(page.get_by_text("1 accepted · 0 rejected")).to_be_visible()
    repeats = sum(Fix.of_key(key).kind == "repeated_label" for key in keys[1:])
    page.get_by_text(f"Repeated label · {repeats}").click()
    expect(page.locator(".label-suggestion h3")).to_contain_text("labelled twice")


def test_decisions_outlast_a_restart_onto_a_read_only_server(page, tmp_path):
    truth, predictions = tmp_path / "truth.csv", tmp_path / "model.csv"
    truth.write_text("image,label\na,<b>cat\nb,<b>cat\nc,dog\nd,dog\n")
    predictions.write_text("image,prediction,score\na,dog,0.9\nb,dog,0.8\nc,dog,0.9\nd,dog,0.9\n")
    with serve(tmp_path / "home", truth, predictions) as server:
        visit(page, server.link("labels"))
        expect(page.locator(".label-suggestion h3")).to_have_text("Is this “dog” rather than “<b>cat”?")
        page.get_by_role("button", name="Accept").click()
        expect(page.locator('[data-metric="accuracy"]')).to_have_text("75.0%")
    with serve(tmp_path / "home", truth, predictions, "--read-only") as server:
        visit(page, server.link("labels"))
        expect(page.locator('[data-metric="accuracy"]')).to_have_text("75.0%")
        expect(page.get_by_text("1 of 1")).to_be_visible()
        expect(page.get_by_role("button", name="Accept")).to_have_count(0)
