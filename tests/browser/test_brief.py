"""From upload to a printed brief, with no code."""

import json
import re

from playwright.sync_api import expect

import unieval
from tests.browser import data_page
from tests.browser_support import choose, link_to, settle, visit
from tests.store import files


def sheets(page):
    """The size of each printed page, in points."""
    pdf = page.pdf(prefer_css_page_size=True)
    return [
        tuple(round(float(side)) for side in box) for box in re.findall(rb"MediaBox \[0 0 (\S+) (\S+)\]", pdf)
    ]


def is_all_in_view(page):
    fits = "all => all.every(each => each.scrollHeight <= each.clientHeight + 1)"
    return page.locator("body, article").evaluate_all(fits)


def test_which_model_finds_more_people_at_a_precision(page, server, real_data, tmp_path):
    coco = real_data / "coco"
    models = {"DETR": coco / "pred_detr_r50_bbox.json", "SSDLite": coco / "pred_ssdlite_mnv2_bbox.json"}
    visit(page, server.link("data"))
    data_page.upload(
        page,
        truth={"truth.json": (coco / "instances_gt.json").read_bytes()},
        predictions={f"{name}.json": path.read_bytes() for name, path in models.items()},
        images={
            "images.zip": files.zipped({each.name: each.read_bytes() for each in (coco / "images").iterdir()})
        },
    )
    link_to(page, "Compare").click()
    settle(page)
    choose(page, "filter-class", "person")
    page.get_by_text("Equal precision").click()
    settle(page)
    data_page.press(page, "Share")
    with page.expect_download() as download:
        page.get_by_role("button", name="One-page brief").click()
    download.value.save_as(tmp_path / "brief.html")

    page.goto((tmp_path / "brief.html").as_uri())
    expect(page.locator("h1")).to_have_text("DETR is better than SSDLite")
    people = [
        unieval.evaluate(coco / "instances_gt.json", each).thresholds(precision=0.9).loc["person"]
        for each in models.values()
    ]
    for title, column, form in (
        ("Threshold", "threshold", "g"),
        ("Not found", "misses_per_100_images", ".0f"),
    ):
        expect(page.locator("tr", has_text=title).locator("td")).to_have_text(
            [format(each[column], form) for each in people]
        )
    assert page.locator("img").count() >= 8
    assert sheets(page) == [(595, 842)] and is_all_in_view(page)


def test_long_names_many_thresholds_and_alerts_still_fit_one_sheet(page, real_data, tmp_path):
    coco = real_data / "coco"
    found = json.loads((coco / "pred_detr_r50_bbox.json").read_text())
    halves = (
        [each for each in found if each["image_id"] < 200_000],
        [each for each in found if each["image_id"] > 300_000] * 2,
    )
    a, b = (unieval.evaluate(coco / "instances_gt.json", each, images=coco / "images") for each in halves)
    by_class = {name: 0.5 + at / 200 for at, name in enumerate(a.dataset.classes.names)}
    assert a.alerts and b.alerts
    path = a.at(confidence=by_class).report(
        tmp_path / "brief.html", name="a" * 100, others={"long name " * 10: b}, brief=True
    )
    page.goto(path.as_uri())
    assert sheets(page) == [(595, 842)] and is_all_in_view(page)
