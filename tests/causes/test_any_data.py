"""Whatever the data and the filters, findings open their counts and nothing breaks."""

import numpy as np
import pandas as pd
import pytest

import unieval
from tests.causes.worlds import world
from tests.dashboard.visitor import Visitor


def awkward_columns(rng, count):
    return {
        "age": np.where(rng.random(count) < 0.3, np.nan, rng.integers(20, 90, count)),
        "site": rng.choice(np.array(["<b>", "a · b", None], object), count),
        "level": rng.integers(3, size=count),
        "size": rng.random(count),
        "taken": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(30, size=count), "D"),
    }


HARD = {
    "age": lambda facts: facts.age > 70,
    "site": lambda facts: facts.site.isna(),
    "level": lambda facts: facts.level == 2,
    "image size": lambda facts: facts["size"] < 0.2,
}
FILTERS = [
    {},
    {"class": "cat"},
    {"predicted_class": ["cat", "dog"]},
    {"true_size": (0.01, None)},
    {"confidence": (0.5, None)},
    {"outcome": "classification"},
    {"image": "3.jpg"},
    {"speed": (2, 3)},
]


@pytest.mark.parametrize("name", HARD)
def test_each_kind_of_column_can_be_a_cause_under_any_filter(name):
    whole = world(0, lambda facts: 0.1 + 0.5 * HARD[name](facts), images=600, columns=awkward_columns)
    assert whole.causes()["attributes"][0] == (name,)
    for wanted in FILTERS:
        evaluation = whole.where(**wanted)
        for finding in evaluation.findings():
            assert len(evaluation.where(*finding.conditions)) == finding.count
        for cause in evaluation.causes().itertuples():
            opened = evaluation.where(*cause.conditions)
            assert (len(opened), opened.probability(outcome="correct")) == pytest.approx(
                (cause.count, cause.observed)
            )


@pytest.mark.parametrize("chance", [0, 1])
@pytest.mark.parametrize("task", ["detection", "classification"])
def test_a_model_that_is_always_right_or_always_wrong_has_no_cause(chance, task):
    evaluation = world(0, lambda facts: chance, images=300, task=task, false_alarms=lambda metadata: 0)
    assert evaluation.causes().empty and evaluation.signatures().empty


@pytest.mark.parametrize(
    "options", [{"max_conditions": 1}, {"attributes": ["light"]}, {"limit": 0}, {"bins": 2}]
)
def test_the_search_settings_hold_for_causes(options):
    evaluation = world(0, lambda facts: 0.1 + 0.5 * (facts.light == "night"), images=400)
    assert evaluation.causes(**options)["rule"].tolist() == ["light: night"]


def test_one_search_serves_all(monkeypatch):
    from unieval.evaluation import subsets

    searches, diagnose = [], subsets.diagnose
    monkeypatch.setattr(subsets, "diagnose", lambda *given: searches.append(1) or diagnose(*given))
    evaluation = world(0, lambda facts: 0.1 + 0.5 * (facts.light == "night"), images=400)
    rules = evaluation.subsets()
    rules["cause"] = False
    assert evaluation.findings() and len(evaluation.causes()) and evaluation.subsets().cause[0]
    assert len(searches) == 1


def test_a_chosen_cause_shows_its_rate_along_the_attribute(monkeypatch, samples):
    visitor = Visitor(monkeypatch, "subsets", run="groceries")
    first = visitor.find("ranking", ".//tr[@data-event]")[0]
    assert "scene: dark" in first.text_content() and "Cause" in first.text_content()
    visitor.click("ranking", first)
    evaluation = unieval.evaluate(samples / "groceries/truth.json", samples / "groceries/baseline.json")
    for scene in ("dark", "blurred", "normal"):
        part = evaluation.where(scene=scene, counted_as="objects")
        assert f"{scene}{part.metrics()['recall']:.0%} of {len(part):,}" in visitor.text("subset-why")
    assert f"recall of {evaluation.causes().expected[0]:.1%}" in visitor.text("subset-why")

    pairs, excess = evaluation.pairs.assign(wrong=lambda each: each.outcome != "correct"), []
    for side in (pairs[pairs.leading], pairs[pairs.confidence.notna()]):
        excess.append(round((side.wrong - side.wrong.mean())[side.scene == "dark"].sum()))
    total = round(evaluation.subsets().excess_errors[0])
    assert abs(total - sum(excess)) <= 1 and str(total) in first.text_content()
    assert f"{total} excess errors: {excess[0]} among objects and {total - excess[0]} among" in visitor.text(
        "subset-why"
    )
