"""Every count on a page opens, exports and links to that many pairs."""

import json
import random
import re

import pytest

import unieval
from tests.dashboard.visitor import Visitor
from tests.dashboard.walk import Walk
from unieval import store
from unieval.core.conditions import Condition, one_of
from unieval.core.settings import Settings
from unieval.core.threshold import Threshold
from unieval.dashboard import state
from unieval.dashboard.sections.compare.choices import CompareOptions
from unieval.readers import Files

FILTERS = {
    "groceries": [
        one_of("class", "lemon", "orange"),
        Condition("size", high=0.02),
        Condition("confidence", low=0.1),
        one_of("scene", "dark", "normal"),
        Condition("true_aspect", low=0.9),
        one_of("outcome", "correct", "ignored", "location"),
        one_of("true_class", "lemon", "bread"),
        one_of("predicted_group", "fruit"),
    ],
    "coco": [
        one_of("class", "person", "book"),
        Condition("size", high=0.02),
        Condition("confidence", low=0.1),
        Condition("iou", low=0),
        Condition("true_aspect", high=2),
        one_of("outcome", "correct", "ignored", "location"),
    ],
    "fashion": [Condition("confidence", low=0.6), Condition("class", ("bag",), exclude=True)],
}
# What a walk must have found its way through, if nothing is filtered out.
USUAL = {
    *("findings", "outcomes", "classes", "matrix", "matrix-pairs", "ranking", "subset-why", "answer", "heat"),
    *("verdict", "class-changes", "matrix-difference", "subsets-worse", "subsets-better", "slices"),
    *("tabs", "exports"),
}


def number(text):
    return int(re.search(r"\d[\d,]*", text)[0].replace(",", ""))


@pytest.fixture(scope="module")
def baseline(samples):
    return unieval.evaluate(samples / "groceries/truth.json", samples / "groceries/baseline.json")


def random_view(seed, run):
    choose = random.Random(seed)
    filters = FILTERS[run]
    view = {
        "run": run,
        "confidence": choose.choice([None, None, 0.3, 0.7]),
        "filters": tuple(dict.fromkeys([filters[seed % len(filters)], *choose.sample(filters, seed % 2)])),
        "options": {
            "grid": {"order": "confidence", "tiles": 50},
            "matrix": {"all_pairs": choose.random() < 0.3, "transpose": choose.random() < 0.3},
            "difference": {"transpose": choose.random() < 0.3},
            "compare": {"tied": choose.random() < 0.3},
            "probability": {
                "given": [{"variable": "confidence", "low": choose.choice([0.05, 0.8])}],
                "down": choose.choice(["confidence", "true_class"]),
                "shown": choose.choice(["cdf", "rows"]),
            },
        },
    }
    if run == "groceries":
        view |= {
            "model": choose.choice(["baseline", "augmented"]),
            "task": choose.choice(["detection", "segmentation"]),
            "settings": Settings(iou=choose.choice([0.5, 0.75])),
        }
        if seed % 3 == 1:
            view["thresholds"] = {view["model"]: Threshold(by_class=(("lemon", 0.8), ("orange", 0.2)))}
    elif run == "coco":
        view["model"] = choose.choice(["detr", "ssdlite"])
    return choose, view


def assert_shows(visitor, count):
    assert visitor.in_grid() == len(visitor.csv()) == count, visitor.view


@pytest.mark.parametrize("seed", range(10))
def test_a_walk_finds_each_count_at_the_other_end(monkeypatch, seed):
    choose, view = random_view(seed, "fashion" if seed in (8, 9) else "groceries")
    walk(monkeypatch, choose, **view)


@pytest.mark.parametrize("seed", [0, 1, 2, 5])
def test_so_does_a_walk_among_crowds_and_eighty_classes(monkeypatch, real_data, seed):
    with store.Intake() as intake:
        truth, detr, ssdlite = (
            intake.keep(Files(name, {name: (real_data / "coco" / name).read_bytes()}))
            for name in ("instances_gt.json", "pred_detr_r50_bbox.json", "pred_ssdlite_mnv2_bbox.json")
        )
        models = {"detr": store.Model(detr), "ssdlite": store.Model(ssdlite)}
        run = store.add(store.Run(id=store.new_id(), name="coco", kind="saved", truth=truth, by_model=models))
    choose, view = random_view(seed, "coco")
    walk(monkeypatch, choose, **view | {"run": run.id})


def walk(monkeypatch, choose, **view):
    visitor = Visitor(monkeypatch, **view)
    assert visitor.view.filters == view.get("filters", ())
    followed = +Walk(monkeypatch, visitor, choose).everywhere()
    assert followed.total() > 100
    return followed


def test_a_walk_finds_every_kind_of_link(monkeypatch):
    options = {"grid": {"order": "confidence", "tiles": 50}}
    assert walk(monkeypatch, random.Random(0), run="groceries", options=options).keys() >= USUAL


def test_a_walk_notices_a_link_that_opens_something_else(monkeypatch):
    select = state.select
    monkeypatch.setattr(state, "select", lambda conditions: select(tuple(conditions)[:1]))
    with pytest.raises(AssertionError, match="opened"):
        walk(monkeypatch, random.Random(0), run="groceries")


def test_the_subsets_panel_adds_up_to_its_own_sentence(monkeypatch, baseline):
    small = Condition("size", high=0.01)
    visitor = Visitor(monkeypatch, "subsets", run="groceries")
    visitor.send("ranking", ["choose", [{"variable": "size", "high": 0.01}]])
    pairs = baseline.pairs.query("leading and true_size <= 0.01")
    found = (pairs["outcome"] == "correct").sum()
    assert baseline.where(small).outcomes()["correct"] > found
    assert f"It finds {found:,} of {len(pairs):,} objects" in visitor.text("subset-why")
    assert visitor.find("subset-why", "string(.//*[@class='legend']/span)") == f"Correct {found:,}"
    assert_shows(visitor, len(pairs))


def test_a_question_about_confidence_states_its_real_bound(monkeypatch, samples):
    scores = [each["score"] for each in json.loads((samples / "groceries/baseline.json").read_text())]
    asked = {"probability": {"given": [{"variable": "confidence", "low": 0.1}]}}
    visitor = Visitor(monkeypatch, "probability", run="groceries", options=asked)
    assert f"of {sum(score >= 0.1 for score in scores):,} pairs" in visitor.text("answer")
    assert len(visitor.csv()) == number(visitor.find("answer", "string(.//*[@class='link'])"))
    visitor.do(lambda: state.update(confidence=0.6, filters=(Condition("confidence", low=0.2),)))
    assert f"of {sum(score >= 0.6 for score in scores):,} pairs" in visitor.text("answer")
    assert all("Confidence ≥ 0.6" in visitor.text(key) for key in ("answer", "chips"))


@pytest.mark.parametrize("page", ["overview", "probability", "compare", "labels"])
def test_a_page_that_ignores_the_selection_does_not_claim_it(monkeypatch, page):
    plain = Visitor(monkeypatch, page, run="groceries").csv()
    visitor = Visitor(monkeypatch, page, run="groceries", selection=(one_of("outcome", "missed"),))
    assert "Selected" not in visitor.text("chips") and "selection" not in visitor.app.code[0].value
    assert visitor.csv().equals(plain)
    visitor.open("grid")
    assert "Selected" in visitor.text("chips")


def test_a_zoomed_grid_exports_what_it_stands_for(monkeypatch, baseline, tmp_path):
    visitor = Visitor(monkeypatch, "grid", run="groceries", options={"grid": {"tiles": 50}})
    visitor.send("grid", ["zoom", 0, 0, 0, 1])
    assert 0 < visitor.in_grid() == len(visitor.csv()) < len(baseline)
    assert {image["file_name"] for image in visitor.coco()["images"]} == set(visitor.csv()["image"])
    zoomed = baseline.grid(tiles=50).zoom((0, 0), (0, 1))
    assert (
        len(zoomed.export(tmp_path / "zoomed.csv").read_text().splitlines()) - 1
        == zoomed.total
        < len(baseline)
    )


def test_broken_objects_are_exported_with_both_models_outcomes(monkeypatch):
    visitor = Visitor(monkeypatch, "compare", run="groceries")
    assert set(visitor.csv()["outcome"]) == {"correct"} and "correct" not in set(
        visitor.csv()["baseline_outcome"]
    )
    visitor.do(lambda: state.set_options(CompareOptions, section="pictures", change="broken"))
    assert set(visitor.csv()["baseline_outcome"]) == {"correct"} and "correct" not in set(
        visitor.csv()["outcome"]
    )


def test_the_label_queue_is_exported(monkeypatch):
    visitor = Visitor(monkeypatch, "labels", run="groceries", options={"labels": {"opinions": []}})
    assert f"All kinds · {len(visitor.csv()):,}" in visitor.app.main.segmented_control[0].options


def test_a_typed_size_gives_precision_and_recall_together(monkeypatch, baseline):
    visitor = Visitor(monkeypatch, run="groceries")
    visitor.send("ranges", ["size", "0.7", "1.23%"])
    assert visitor.view.filters == (Condition("size", low=0.007, high=0.0123),)
    for rate in ("precision", "recall"):
        expected = baseline.where(size=(0.007, 0.0123)).metrics()[rate]
        assert visitor.find("headline", f"string(.//*[@data-metric='{rate}']/b)") == f"{expected:.1%}"
    first, _ = map(int, visitor.find("ranges", ".//*[@data-variable='size']//*[@type='range']/@value"))
    visitor.send("ranges", ["size", first, 20])
    assert visitor.view.filters == (Condition("size", low=0.007),)


@pytest.mark.parametrize(
    ("typed", "said"),
    [(["abc", ""], "not a number"), (["nan", ""], "not a number"), (["5", "1"], "ends before")],
)
def test_a_bad_bound_changes_nothing_and_says_why(monkeypatch, typed, said):
    visitor = Visitor(monkeypatch, "probability", run="groceries")
    visitor.send("ranges", ["aspect", *typed])
    assert not visitor.view.filters and any(said in each.value for each in visitor.app.text)


def test_a_header_of_the_classes_sorts_and_stays(monkeypatch, baseline):
    visitor = Visitor(monkeypatch, run="groceries", options={"overview": {"detail": "classes"}})
    for ascending in (True, False):
        visitor.send("classes", "recall")
        expected = baseline.classes().sort_values("recall", ascending=ascending, kind="stable")
        assert visitor.find("classes", ".//td[1]//text()") == expected.index.tolist()
    assert visitor.page == "overview"
