import base64
import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lxml import html
from PIL import Image
from pytest import approx

import unieval
from tests.grid.photos import BLUE, GREEN, RED, colour_at, dataset_of, evaluation_of, photo, saved
from tests.scenes import A, scene
from unieval.evaluation import Evaluation
from unieval.imaging.grid import Plan, lay_out
from unieval.views.common import picture
from unieval.views.common.tiles import strip
from unieval.views.grid.detail import detail
from unieval.views.grid.mosaic import Look, mosaic

UNKNOWN = (np.nan, np.nan)


def whole(distribution):
    marks = picture.other_marks(distribution.table, 0, None)
    return picture.marked(distribution.dataset, 0, marks) + picture.legend(marks)


def parsed(markup):
    return html.fragment_fromstring(markup, create_parent=True)


def decoded(element):
    return Image.open(io.BytesIO(base64.b64decode(element.find(".//img").get("src").split(",")[1])))


def drawn_box(element, role):
    """Left, top, right and bottom, as shares of the picture."""
    svg = element.find(".//svg")
    x, y, width, height, _ = map(int, re.findall(r"-?\d+", svg.find_class(role)[0].get("d")))
    return (
        np.array([x, y, x + width, y + height]) / np.tile(np.array(svg.get("viewbox").split()[2:], int), 2)
    ).tolist()


def grid_of(evaluation, order="confidence"):
    return lay_out(evaluation.distribution.table, evaluation.distribution.members, Plan(order=order))


def test_each_tile_shows_its_own_crop():
    colours = [RED, GREEN, BLUE] * 3
    grid = evaluation_of([saved(photo(colour)) for colour in colours]).grid(columns=4)
    sprite = decoded(parsed(grid._repr_html_()))
    for cell in grid.cells.itertuples():
        shown = colour_at(sprite, (cell.column + 0.5) / 4, (cell.row + 0.5) / 3)
        assert shown == approx(colours[int(cell.image[0])], abs=8)


@pytest.mark.parametrize(
    "options", [{}, {"size": UNKNOWN}, {"size": UNKNOWN, "box": (0.25, 0.2, 0.25, 0.4), "normalised": True}]
)
def test_outlines_lie_on_the_object(options):
    distribution = evaluation_of([saved(photo())], **options).distribution
    marks = [picture.object_mark(distribution.dataset, 0)]
    zoomed = picture.marked(distribution.dataset, 0, marks, zoom=True)
    for markup in (strip(distribution, [0]), whole(distribution), zoomed):
        element = parsed(markup)
        is_red = np.asarray(decoded(element))[..., 1] < 115
        down, across = (np.flatnonzero(is_red.any(axis)) / is_red.shape[1 - axis] for axis in (1, 0))
        assert drawn_box(element, "truth") == approx([across[0], down[0], across[-1], down[-1]], abs=0.02)


@pytest.mark.parametrize("order", ["similarity", "images"])
@pytest.mark.parametrize(
    "options", [{}, {"size": UNKNOWN}, {"size": UNKNOWN, "box": (0.25, 0.2, 0.25, 0.4), "normalised": True}]
)
def test_without_pictures_the_boxes_are_still_in_view(options, order):
    evaluation = evaluation_of(None, 3, **options)
    for markup in (evaluation.grid(order=order)._repr_html_(), whole(evaluation.distribution)):
        element = parsed(markup)
        assert "No pictures were given" in element.text_content() and element.find(".//img") is None
        frame = (element.find_class("crop") or element.find_class("marked-picture"))[0]
        for role in ("truth", "predicted"):
            left, top, right, bottom = drawn_box(frame, role)
            assert 0 <= left < right - 0.2 <= 0.8 and 0 <= top < bottom - 0.2 <= 0.8


def test_missing_and_broken_pictures_get_a_placeholder_and_a_count():
    element = parsed(evaluation_of([saved(photo()), None, b"broken", saved(photo())]).grid()._repr_html_())
    assert (len(element.find_class("crop")), len(element.find_class("lost"))) == (4, 2)
    assert "2 pictures missing or unreadable" in element.text_content()


def test_a_tile_tells_its_facts_and_the_legend_counts_every_member():
    evaluation = scene([("cat", A), ("cat", (200, 0, 300, 100))], [("dog", (0, 0, 80, 100), 0.75)])
    element = parsed(evaluation.grid(order="confidence")._repr_html_())
    assert [(tile.find_class("sign")[0].text, tile.get("title")) for tile in element.find_class("crop")] == [
        ("≠", "Wrong class\nTruth: cat\nPredicted: dog\nConfidence: 0.75\nIoU: 0.80"),
        ("?", "Missed\nTruth: cat\nPredicted: nothing\nConfidence: n/a\nIoU: n/a"),
    ]
    legend = parsed(evaluation.grid(tiles=1)._repr_html_()).find_class("crop-legend")[0].text_content()
    assert "Wrong class 1" in legend and "Missed 1" in legend


def test_a_rival_is_drawn_and_named():
    objects = [("cat", A), ("cat", (200, 0, 300, 100))]
    ours = scene(objects, [("cat", A), ("cat", (200, 0, 300, 100)), ("cat", (700, 700, 800, 800))])
    look = Look(rival=scene(objects, [("cat", (60, 0, 160, 100))]).distribution.table, names=("new", "old"))
    tiles, legend = mosaic(ours.distribution.table, grid_of(ours), look)
    loose, missed, false_alarm = parsed(tiles).find_class("crop")
    signs = [[sign.text for sign in tile.find_class("sign")] for tile in (loose, missed, false_alarm)]
    assert signs == [["✓", "≈"], ["✓", "?"], ["!"]]
    assert 0 == drawn_box(loose, "truth")[0] < drawn_box(loose, "rival")[0] < drawn_box(loose, "rival")[2] < 1
    assert all(words in parsed(legend).text_content() for words in ("new", "old", "Loose fit", "Missed"))
    told = parsed(detail(ours.distribution, grid_of(ours), 0, look, others=False)).text_content()
    assert "new: Correct" in told and "old: Loose fit" in told


@pytest.mark.parametrize(("others", "shapes"), [(False, 2), (True, 5)])
def test_the_detail_draws_the_other_objects_on_request(others, shapes):
    objects = [("cat", A), ("dog", (200, 0, 300, 100)), ("dog", (400, 0, 900, 500), "crowd")]
    evaluation = scene(objects, [("cat", A), ("dog", (200, 0, 300, 100))])
    stage = parsed(detail(evaluation.distribution, grid_of(evaluation), 0, Look(), others)).find_class(
        "stage"
    )[0]
    assert len(stage.find_class("mark-area")) == shapes


@pytest.mark.parametrize(("label", "told"), [("cat", True), ("dog", False)])
def test_the_detail_says_when_only_the_threshold_made_a_miss(label, told):
    evaluation = scene([("cat", A)], [(label, A, 0.3)], confidence=0.5)
    markup = detail(evaluation.distribution, grid_of(evaluation), 0, Look(), others=False)
    assert ("right with confidence 0.3, which is below the threshold of 0.5." in markup) == told


def test_masks_are_drawn_as_outlines(samples):
    folder = samples / "groceries"
    evaluation = unieval.evaluate(
        folder / "truth.json", folder / "baseline.json", images=folder / "images.zip"
    )
    element = parsed(evaluation.where(outcome="correct").grid(tiles=6)._repr_html_()).find_class("mosaic")[0]
    paths = [path.get("d") for role in ("truth", "predicted") for path in element.find_class(role)]
    assert len(paths) == 12 and all("h" not in path and len(path.split()) > 20 for path in paths)


def test_classification_needs_no_pictures():
    truth = pd.DataFrame({"image": list("abcdefgh"), "label": list("xxxxyyyy"), "row": range(8)})
    scores = pd.DataFrame({"image": list("abcdefg"), "x": np.linspace(0.95, 0.05, 7)})
    evaluation = unieval.evaluate(truth, scores.assign(y=1 - scores.x))
    grid = evaluation.grid()
    assert sorted(grid.cells.image) == list("abcdefgh") and grid.cells.columns.is_unique
    assert len(parsed(grid._repr_html_()).find_class("caption")) == 8
    told = parsed(detail(evaluation.distribution, grid_of(evaluation), 0, Look(), others=True))
    assert [bar.text_content() for bar in told.iter("li")] == ["x95.0%", "y5.0%"]


def test_users_text_stays_text():
    text = '"><u onclick="x">&amp;'
    dataset = dataset_of([saved(photo())], classes=(text, "dog"))
    images = replace(dataset.images, names=(text,), metadata=pd.DataFrame({text: [text]}))
    evaluation = Evaluation.of(replace(dataset, images=images))
    distribution = evaluation.distribution
    look = Look(rival=distribution.table, names=(text, text), interactive=True)
    for markup in (
        evaluation.grid()._repr_html_(),
        strip(distribution, [0]),
        whole(distribution),
        "".join(mosaic(distribution.table, grid_of(evaluation), look)),
        "".join(mosaic(distribution.table, grid_of(evaluation, "images"), look)),
        detail(distribution, grid_of(evaluation), 0, look, others=True),
    ):
        element = parsed(markup)
        assert not element.xpath(".//u | .//*[@onclick]")
        assert text in element.text_content() + "".join(element.xpath(".//@data-tip"))
