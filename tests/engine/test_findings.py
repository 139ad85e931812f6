import re

import numpy as np
import pytest

import unieval
from tests.scenes import A, scene
from unieval.analysis.findings import held_back


@pytest.fixture(scope="module")
def baseline(samples):
    return unieval.evaluate(samples / "groceries/truth.json", samples / "groceries/baseline.json")


def test_the_dark_scenes_lead_with_the_counts_behind_them(baseline):
    found = baseline.findings()
    dark, overall = baseline.where(scene="dark").metrics()["recall"], baseline.metrics()["recall"]
    assert (
        found[0].sentence
        == f"Where the scene is dark, it finds {dark:.0%} of objects, against {overall:.0%} overall"
    )
    assert 5 <= len(found) <= 8
    counting = [(each, said) for each in found if (said := re.search(r"(\d+) times", each.sentence))]
    assert len(counting) >= 2
    for finding, said in counting:
        assert len(baseline.where(*finding.conditions)) == int(said[1])


def test_held_back_objects_are_those_that_dropping_the_threshold_adds(baseline, samples):
    everything = unieval.evaluate(
        samples / "groceries/truth.json", samples / "groceries/baseline.json", confidence=0
    )
    now, at_best = (each.where(scene="dark").outcomes()["correct"] for each in (baseline, everything))
    assert held_back(baseline.where(scene="dark").distribution) == at_best - now > 0
    assert held_back(everything.distribution) == 0


def row_of_boxes(widths):
    """Centred, so that they err in size alone."""
    centres = range(100, 200 * len(widths), 200)
    return [("cat", (x - w / 2, 0, x + w / 2, 100), 0.8) for x, w in zip(centres, widths, strict=True)]


def test_a_tendency_needs_a_lopsided_count():
    objects = [box[:2] for box in row_of_boxes([100] * 40)]
    lopsided = scene(objects, row_of_boxes([70] * 20 + [100] * 20))
    assert [(each.sentence, len(lopsided.where(*each.conditions))) for each in lopsided.findings()] == [
        ("Boxes on “cat” tend to be too small", 20)
    ]
    assert not [
        each
        for each in scene(objects, row_of_boxes([70] * 12 + [134] * 8)).findings()
        if "tend" in each.sentence
    ]


def test_nothing_is_said_of_a_perfect_model_or_of_an_anecdote():
    assert scene([("cat", A)], [("cat", A)]).findings() == []
    assert unieval.evaluate(np.array(["a", "a", "b"]), np.array(["a", "b", "b"])).findings() == []
