"""Names that look like Markdown, HTML or a formula show as typed, on every page and in the report."""

import json

import pytest
from playwright.sync_api import expect

import unieval
from tests.browser_support import serve, unfold_filters, visit

NAMES = ("![x](y)", "<img src=x>", "=1+1", "猫 **a** `b` $c$ :red[d]")
HEADER, VALUES = "![h](y)", ("<img src=y>", "![v](y)")
PAGES = ("", "matrix", "subsets", "grid", "probability", "thresholds", "compare", "labels", "data")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The model mixes up the first two classes, and finds nothing in every third image."""
    folder = tmp_path_factory.mktemp("names")
    boxes = [
        {"image_id": image, "category_id": label, "bbox": [label * 50, 10, 40, 40], "score": 0.95}
        for image in range(90)
        for label in range(len(NAMES))
    ]
    truth = {
        "images": [
            {
                "id": at,
                "file_name": f"<img src=x>{at}.jpg",
                "width": 200,
                "height": 100,
                HEADER: VALUES[at % 3 > 0],
            }
            for at in range(90)
        ],
        "categories": [{"id": at, "name": name} for at, name in enumerate(NAMES)],
        "annotations": boxes,
    }
    mixed = [
        box | {"category_id": box["category_id"] ^ (box["category_id"] < 2 and box["image_id"] % 5 == 0)}
        for box in boxes
        if box["image_id"] % 3
    ]
    for name, content in {"truth": truth, "![m](y)": mixed, "[n](y) `n`": boxes}.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return [folder / name for name in ("truth.json", "![m](y).json", "[n](y) `n`.json")]


def expect_only_text(page):
    expect(
        page.locator('img[src$="x"], img[src$="y"], a[href$="y"]:not([href*="probability"]), .katex')
    ).to_have_count(0)


def test_every_page(page, files, tmp_path):
    selection = [{"variable": "true_class", "values": NAMES[:2]}]
    with serve(tmp_path, *files) as server:
        for name in PAGES:
            part = "selection" if name in ("matrix", "subsets", "grid") else "filters"
            chosen = {} if name == "" else {part: selection}  # the Overview's findings need every class
            visit(page, server.link(name, **chosen, options={"overview": {"curves": NAMES}}))
            if name != "data":
                unfold_filters(page)
            expect_only_text(page)
            if name not in ("", "data"):
                expect(page.locator(".chip .words")).to_have_text("True class: ![x](y), <img src=x>")
            if name == "":
                expect(page.locator(".finding.lead h3")).to_contain_text(f"{HEADER} is “{VALUES[0]}”")
                page.get_by_role("radio", name="Classes").click()
                expect(page.locator(".st-key-classes")).to_contain_text(NAMES[0])
                expect_only_text(page)
                page.get_by_role("radio", name="Curves").click()
                expect(page.locator(".st-key-precision-recall .legendtext")).to_contain_text(NAMES)
                expect_only_text(page)


def test_the_report(page, files, tmp_path):
    first, second = (unieval.evaluate(files[0], path) for path in files[1:])
    page.goto(first.report(tmp_path / "report.html", name=NAMES[1], others={NAMES[1] * 2: second}).as_uri())
    expect_only_text(page)
    expect(page.locator("h1")).to_have_text(NAMES[1])
    for name in NAMES:
        expect(page.locator(".plain-table").get_by_text(name, exact=True).first).to_be_visible()
