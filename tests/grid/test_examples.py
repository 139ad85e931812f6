"""A finding's pictures, what stands in for them, and the range of a histogram of confidence."""

import json
from collections import Counter

import lxml.html
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import unieval
from tests.grid.photos import dataset_of, photo, saved
from tests.scenes import A, scene
from unieval.analysis.distribution.histograms import histogram, range_in_use
from unieval.analysis.metrics.confidence import outcomes_by_confidence
from unieval.imaging.crops import Framing, window_round
from unieval.imaging.scenes import scene_of
from unieval.views.common.tiles import strip
from unieval.views.findings.breakdown import breakdown
from unieval.views.findings.scenes import legible, scenes


@pytest.fixture(scope="module")
def groceries(samples):
    folder = samples / "groceries"
    return unieval.evaluate(folder / "truth.json", folder / "baseline.json", images=folder / "images.zip")


@given(st.tuples(st.floats(0, 150), st.floats(0, 90), st.floats(0, 200), st.floats(0, 200)))
def test_a_scene_is_four_by_three_and_holds_its_box(box):
    picture, (left, top, width, height) = scene_of(dataset_of([saved(photo())]), Framing(0, box), 120)
    assert width == pytest.approx(height * 4 / 3) and picture.size == (120, 90)
    assert left - 1e-6 <= box[0] and box[0] + box[2] <= left + width + 1e-6
    assert top - 1e-6 <= box[1] and box[1] + box[3] <= top + height + 1e-6


def test_a_speck_is_shown_with_its_surroundings():
    dataset, speck = dataset_of([saved(photo())]), (70, 40, 4, 4)
    assert window_round(dataset, speck, (160, 100))[2] >= 48
    assert scene_of(dataset, Framing(0, speck), 120)[1][2] > 160 / 2


def test_examples_are_errors_from_different_images_and_only_small_ones_are_enlarged(groceries):
    table = groceries.distribution.table
    rows = groceries.where(outcome="missed").distribution.members[:40]
    correct = groceries.where(outcome="correct").distribution.members[:5]
    chosen = legible(table, np.concatenate([rows, correct]), 3)
    assert set(chosen) <= set(rows) and len(set(table.image[chosen])) == 3
    for size, enlarged in (((None, 0.002), 3), ((0.05, None), 0)):
        sample = groceries.where(outcome="missed", size=size).distribution.members
        markup = scenes(table, sample, 3, 200)
        assert (markup.count('class="scene"'), markup.count('class="loupe')) == (3, enlarged)


def test_without_pictures_the_classes_and_files_are_counted(samples):
    truth = json.loads((samples / "groceries/truth.json").read_text())
    dark = {image["id"]: image["file_name"] for image in truth["images"] if image["scene"] == "dark"}
    by_file = Counter(
        dark[each["image_id"]]
        for each in truth["annotations"]
        if each["image_id"] in dark and not each.get("iscrowd")
    )
    evaluation = unieval.evaluate(samples / "groceries/truth.json", samples / "groceries/baseline.json")
    shown = evaluation.where(scene="dark", counted_as="objects").distribution
    classes, files = lxml.html.fromstring(breakdown(shown))
    listed = {line[0].text: int(line[1].text) for line in files[1:]}
    assert listed == {name: by_file[name] for name in listed} and max(listed.values()) == max(
        by_file.values()
    )
    pairs = evaluation.where(scene="dark", counted_as="objects").pairs
    alike = pairs[pairs["predicted_class"].isna() | (pairs["predicted_class"] == pairs["true_class"])]
    assert [int(line[1].text) for line in classes[1:]] == alike["true_class"].value_counts().tolist()[:4]

    row = shown.members[0]
    tile = lxml.html.fromstring(strip(shown, [row]))
    assert (
        tile.xpath("string(.//*[@class='file'])") in evaluation.dataset.images.names[shown.table.image[row]]
    )
    assert tile.xpath("string(.//*[@class='sure'])") == f"{pairs['confidence'].iloc[0]:.2f}"


@pytest.mark.parametrize(
    ("scores", "threshold", "in_use"),
    [
        ((0.01, 0.95, 0.99), 0.93, (0.9, 1)),
        ((0.01, 0.12, 0.28), 0, (0, 0.3)),
        ((0.55, 0.7, 1.0), 0, (0.5, 1)),
        ((0.2, 0.991, 0.999), 0.99, (0.98, 1)),
        ((0.3, 0.3, 0.3), 0.9, (0.3, 0.4)),
        ((1.0, 1.0, 1.0), 0, (0.98, 1)),
    ],
)
def test_histograms_of_confidence_cover_the_range_in_use(scores, threshold, in_use):
    shown = scene([("cat", A)], [("cat", A, score) for score in scores], confidence=threshold).distribution
    assert range_in_use(shown.table) == in_use
    bars = histogram(shown, shown, "confidence")
    assert (bars.edges[0], bars.edges[-1]) == in_use
    assert bars.selected.sum() == sum(score >= threshold for score in scores)
    counts = outcomes_by_confidence(shown.unthresholded(), within=in_use)
    assert counts.to_numpy().sum() == sum(score >= in_use[0] for score in scores)
