"""Thresholds by class, from the page that finds them to every other page, the link and the saved run."""

import json
import random
import re

import msgspec
import pytest

import unieval
from tests.dashboard.visitor import Visitor
from tests.dashboard.walk import Walk
from unieval import store
from unieval.core.threshold import Threshold
from unieval.dashboard import main
from unieval.dashboard.server import hosting
from unieval.dashboard.state.view import from_query, to_query

BOXES = {"run": "groceries", "task": "detection"}


@pytest.fixture(scope="module")
def shipped(samples):
    """Each model at the thresholds for a precision of 0.9."""
    folder = samples / "groceries"
    models = (
        unieval.evaluate(folder / "truth.json", folder / name, task="detection")
        for name in ("baseline.json", "augmented.json")
    )
    return [each.at(confidence=each.thresholds(precision=0.9)["threshold"]) for each in models]


def press(visitor, label):
    next(each for each in visitor.app.button if each.label == label).click()
    visitor.do()


def precision(visitor):
    visitor.open("overview")
    return visitor.find("headline", './/*[@data-metric="precision"]/b')[0].text


def as_shown(evaluation):
    return f"{evaluation.metrics()['precision']:.1%}"


def test_they_hold_on_every_page_and_in_the_link(monkeypatch, shipped):
    visitor = Visitor(monkeypatch, "thresholds", **BOXES)
    assert f"promised for {len(shipped[0].class_confidence)} of" in visitor.text("advice")
    press(visitor, "Use on every page")
    linked, garbled = from_query(to_query(visitor.view))
    assert not garbled and linked.thresholds["baseline"].by_class == shipped[0].threshold.by_class
    assert precision(visitor) == as_shown(shipped[0])
    for page in main.PAGES:
        visitor.open(page, linked)
    visitor.open("grid")
    assert visitor.in_grid() == len(visitor.csv()) == len(shipped[0])
    press(visitor, "One threshold for all")
    assert precision(visitor) != as_shown(shipped[0])


def test_each_model_keeps_its_own_in_a_comparison_and_its_report(monkeypatch, shipped):
    visitor = Visitor(monkeypatch, "thresholds", **BOXES)
    for model in ("augmented", "baseline"):
        visitor.open("thresholds", msgspec.structs.replace(visitor.view, model=model))
        press(visitor, "Use on every page")
    visitor.open("compare")
    row = visitor.find("metric-changes", './/tr[starts-with(., "Precision")]/td')
    assert [cell.text_content() for cell in row[1:3]] == list(map(as_shown, shipped))
    assert all(str(each.threshold) in visitor.report() for each in shipped)


def test_each_count_is_found_at_the_other_end(monkeypatch, shipped):
    own = {"baseline": shipped[0].chosen_confidence, "augmented": shipped[1].chosen_confidence}
    visitor = Visitor(monkeypatch, **BOXES, thresholds=own)
    assert Walk(monkeypatch, visitor, random.Random(0)).everywhere().total() > 100


def test_the_slider_moves_only_the_other_classes(monkeypatch, shipped):
    own = {"baseline": shipped[0].chosen_confidence}
    visitor = Visitor(monkeypatch, **BOXES, thresholds=own, confidence=0.1)
    assert precision(visitor) == as_shown(
        shipped[0].at(confidence=0.1).at(confidence=shipped[0].class_confidence)
    )


def test_a_saved_run_opens_at_them_for_everyone(monkeypatch, samples, shipped):
    folder = samples / "groceries"
    given = store.run_in_place(folder / "truth.json", [folder / "baseline.json"], {"task": "detection"})
    with store.Intake() as intake:
        draft = given.with_sources(lambda source: intake.keep_path(source.open()))
        run = store.add(msgspec.structs.replace(draft, id=store.new_id(), kind="saved", owner="owner"))
    stranger = Visitor(monkeypatch, "thresholds", run=run.id)
    assert "Save with the run" not in [each.label for each in stranger.app.button]
    with monkeypatch.context() as patch:
        patch.setattr(hosting, "visitor", lambda: "owner")
        press(Visitor(patch, "thresholds", run=run.id), "Save with the run")
    assert precision(Visitor(monkeypatch, run=run.id)) == as_shown(shipped[0])


def test_a_link_with_a_class_that_is_gone_or_an_impossible_threshold_still_opens(monkeypatch):
    visitor = Visitor(monkeypatch, **BOXES, thresholds={"baseline": Threshold(by_class=(("unicorn", 0.5),))})
    assert any('"unicorn" is left out' in each.value for each in visitor.app.text)
    assert from_query({"thresholds": json.dumps({"a": {"by_class": [["cat", 7]]}})})[1] == ["thresholds"]


@pytest.mark.parametrize("by_class", [True, False])
@pytest.mark.parametrize("aim", ["precision", "recall", "cost", "f1"])
@pytest.mark.parametrize("run", ["groceries", "fashion"])
def test_every_goal_lists_every_class(monkeypatch, run, aim, by_class):
    options = {"thresholds": {"aim": aim, "by_class": by_class, "target": 0.95}}
    visitor = Visitor(monkeypatch, "thresholds", run=run, options=options)
    rows = visitor.find("threshold-classes", ".//tbody/tr")
    assert len(rows) >= 10 and "nan" not in visitor.text("advice") + visitor.text(
        "threshold-classes"
    ).replace("banana", "")
    visitor.click("threshold-classes", rows[-1])
    assert visitor.app.selectbox("threshold-curve").value == rows[-1][0].text_content()


def test_where_classes_are_too_small_one_threshold_is_offered(monkeypatch, real_data):
    files = real_data / "coco/instances_gt.json", real_data / "coco/pred_detr_r50_bbox.json"
    run = store.run_in_place(files[0], files[1:])
    monkeypatch.setattr(hosting, "_offered", [run])
    together = unieval.evaluate(*files).thresholds(precision=0.9, by_class=False)["threshold"].iloc[0]
    visitor = Visitor(monkeypatch, "thresholds", run=run.id)
    assert f"One threshold, {together:g}, can promise it" in visitor.text("advice")
    rows = visitor.find("threshold-classes", ".//tr[contains(., 'at least')]")
    assert rows and "Out of reach" in visitor.text("threshold-classes")
    for row in rows:
        assert int(re.sub(r"\D", "", row[2].text_content())) <= 20 * max(int(row[1].text_content()), 36)
    press(visitor, "Try one threshold for all")
    assert f"A threshold of {together:g} promises" in visitor.text("advice")


def test_without_scores_there_is_nothing_to_set(monkeypatch, tmp_path):
    (tmp_path / "both.csv").write_text("image,label,prediction\na.png,cat,cat\nb.png,dog,cat\n")
    run = store.run_in_place(tmp_path / "both.csv", [])
    monkeypatch.setattr(hosting, "_offered", [run])
    page = Visitor(monkeypatch, "thresholds", run=run.id).app.main
    assert any("no threshold to choose" in each.value for each in page.text)
    assert not page.number_input and not page.toggle
