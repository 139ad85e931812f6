"""Findings and advice fit the data that they are about: pixels, labels, or a model that is plainly broken."""

import re

import lxml.html
import numpy as np
import pandas as pd
import pytest

import unieval
from tests.causes.worlds import world
from unieval.analysis.findings import why_none


def said(evaluation):
    return [f"{each.sentence}. {each.evidence}" for each in (*evaluation.findings(), *evaluation.advice())]


@pytest.mark.parametrize("known", [3, 7])
def test_classes_that_are_never_predicted_lead(known):
    label = np.random.default_rng(0).integers(10, size=1000)
    evaluation = unieval.evaluate(label, label % known)
    first, *others = evaluation.findings()
    assert first.sentence == f"It never predicts {10 - known} of the 10 labelled classes"
    assert first.count == (label >= known).sum() == len(evaluation.where(*first.conditions))
    assert "class" not in {each.kind for each in others}


def test_a_few_rare_classes_with_no_prediction_are_no_finding():
    rng = np.random.default_rng(0)
    label = np.append(rng.integers(5, size=2000), np.arange(5, 45))
    guess = np.where((rng.random(len(label)) < 0.2) | (label >= 5), rng.integers(5, size=len(label)), label)
    assert "unpredicted" not in {each.kind for each in unieval.evaluate(label, guess).findings()}


def test_a_weak_class_and_its_confusion_are_one_finding():
    rng = np.random.default_rng(0)
    label = rng.integers(12, size=6000)
    guess = np.where(rng.random(6000) < 0.05 + 0.4 * (label == 1), rng.integers(12, size=6000), label)
    guess[(label == 1) & (rng.random(6000) < 0.13)] = 2
    (only,) = unieval.evaluate(label, guess).findings()
    assert only.sentence.endswith("images of class 1")
    assert f"It takes {((label == 1) & (guess == 2)).sum()} for “2”." in only.evidence


def test_loose_fits_are_not_called_misses():
    rng = np.random.default_rng(0)
    truth = pd.DataFrame({"image": [f"{at}.jpg" for at in range(400)], "label": "cat", "xmin": 0, "ymin": 0})
    truth = truth.assign(xmax=100, ymax=100)
    metadata = truth[["image"]].assign(light=rng.choice(["day", "night"], 400))
    is_loose = rng.random(400) < np.where(metadata.light == "night", 0.6, 0.1)
    predictions = truth.assign(xmax=np.where(is_loose, 30, 100), score=0.8)
    first = unieval.evaluate(truth, predictions, metadata=metadata).findings()[0]
    loose = (is_loose & (metadata.light == "night")).sum()
    assert first.sentence.startswith("It fails on") and f"sees {loose} with a loose fit" in first.evidence


@pytest.mark.parametrize(("wrong", "is_doubted"), [(0.05, True), (0.6, False)])
def test_labels_are_doubted_only_by_a_model_that_is_usually_right(wrong, is_doubted):
    evaluation = world(0, lambda facts: wrong * (1 + 0.5 * (facts.light == "night")), task="classification")
    assert ("labels" in {each.kind for each in evaluation.advice()}) == is_doubted
    (sure,) = (each for each in evaluation.findings() if each.kind == "confidence")
    assert ("errors in the labels" in sure.evidence) == is_doubted


def test_scores_that_are_off_both_ways_are_described_by_the_worst():
    rng = np.random.default_rng(0)
    score = rng.choice([0.65, 0.95], 4000)
    is_right = rng.random(4000) < np.where(score > 0.9, 0.85, 0.75)
    truth = pd.DataFrame({"image": np.arange(4000).astype(str), "label": rng.choice(["a", "b"], 4000)})
    other = truth.label.map({"a": "b", "b": "a"})
    predictions = truth.assign(label=truth.label.where(is_right, other), score=score)
    (sentence,) = unieval.evaluate(truth, predictions).remedies()["sentence"]
    assert sentence in [
        f"Calibrate the scores: those of about {each:.0%} are right {is_right[score == each].mean():.0%} "
        "of the time."
        for each in (0.65, 0.95)
    ]


def test_pixels_are_not_objects_misses_or_false_alarms(samples, tmp_path):
    maps = samples / "groceries/maps"
    options = {"classes": maps / "classes.txt", "metadata": maps / "metadata.csv"}
    a, b = (
        unieval.evaluate(maps / "truth.zip", maps / f"{name}.zip", **options)
        for name in ("baseline", "augmented")
    )
    briefs = []
    for others in (None, {"b": b}):
        page = lxml.html.parse(a.report(tmp_path / "brief.html", others=others, brief=True)).getroot()
        briefs.append(" ".join(page.xpath("//body//text()[not(ancestor::style)]")))
    assert not re.findall(r"(?i)object|\bmiss|false alarm|enough pixels", " ".join([*said(a), *briefs]))
    wrong_a, wrong_b = (len(each) - each.outcomes()["correct"] for each in (a, b))
    assert f"{wrong_a - wrong_b:,} fewer wrong pixels" in briefs[1]


def test_no_findings_says_how_little_there_was_to_go_on():
    few, many = (world(1, lambda facts: 0.5, images=each, crowd=7).distribution for each in (12, 400))
    assert "They come from only" in why_none(few) and "only" not in why_none(many)
    assert why_none(unieval.evaluate(np.arange(9), np.arange(9)).distribution) == "There are no errors here."


def test_small_regions_are_judged_against_their_own_class(samples):
    """Fruit is smaller and harder than the background, and seldom reaches the border, which says nothing."""
    maps = samples / "groceries/maps"
    options = {"classes": maps / "classes.txt", "metadata": maps / "metadata.csv"}
    evaluation = unieval.evaluate(maps / "truth.zip", maps / "baseline.zip", **options)
    assert evaluation.where(scene="dark").signatures().empty
    dark = evaluation.where(scene="dark").classes()["objects"]
    expected = (dark * evaluation.classes()["recall"]).sum() / dark.sum()
    assert evaluation.causes()["expected"][0] == pytest.approx(expected, abs=0.002)


def test_one_class_is_measured_against_itself():
    evaluation = world(0, lambda facts: 0.1 + 0.5 * (facts.light == "night")).where(**{"class": "cat"})
    assert f"against {evaluation.metrics()['recall']:.0%} overall" in evaluation.findings()[0].evidence
