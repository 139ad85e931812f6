"""Whatever the data and the filters, findings open their counts and nothing breaks."""

import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import unieval
from tests.causes.worlds import world
from tests.dashboard.visitor import Visitor
from unieval import Condition
from unieval.analysis.causes import diagnosis
from unieval.analysis.causes.verdicts import standing
from unieval.dashboard.state import session
from unieval.evaluation.attributes import subset_attributes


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


@pytest.fixture
def searches(monkeypatch):
    made, search = [], diagnosis.weak_rules
    monkeypatch.setattr(diagnosis, "weak_rules", lambda *given: made.append(1) or search(*given))
    return made


def test_one_search_serves_all(searches, tmp_path):
    evaluation = world(0, lambda facts: 0.1 + 0.5 * (facts.light == "night"), images=400)
    rules = evaluation.subsets()
    rules["cause"] = False
    assert evaluation.findings() and len(evaluation.causes()) and evaluation.subsets().cause[0]
    assert evaluation.signatures().empty and evaluation.advice() and evaluation.report(tmp_path / "r.html")
    assert len(evaluation.causes(bins=4)) and len(searches) == 1
    assert len(evaluation.subsets(bins=2)) < len(rules) and len(evaluation.causes(bins=2))
    assert evaluation.findings() and len(searches) == 2
    assert evaluation.where(light="day").causes().empty and len(searches) == 3


def test_one_search_serves_the_pages_and_their_report(searches, monkeypatch):
    visitor = Visitor(monkeypatch, "overview", run="groceries", filters=(Condition("true_size", low=1e-7),))
    visitor.call(lambda: subset_attributes(session.current().whole.variables))  # waits for the pictures
    visitor.do()
    before = len(searches)
    visitor.open("subsets")
    assert "scene: dark" in visitor.text("ranking") and "scene: dark" in visitor._downloads["Report (HTML)"]()
    assert len(searches) == before > 0


@pytest.mark.parametrize("command", ["subsets", "causes", "compare", "report"])
def test_without_pictures_the_commands_import_nothing_heavy(samples, tmp_path, command):
    files = [samples / "groceries" / f"{name}.json" for name in ("truth", "baseline", "augmented")]
    more = {"compare": files[2:], "report": ["-o", tmp_path / "r.html"]}.get(command, [])
    alone = [shutil.copy(each, tmp_path) for each in files[:2]]
    run = [sys.executable, "-X", "importtime", "-m", "unieval", command, *alone, *more, "--task", "detection"]
    imported = subprocess.run(run, capture_output=True, text=True, check=True).stderr.split()
    assert "pandas" in imported and not {"sklearn", "scipy.stats", "matplotlib"} & set(imported)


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


def test_a_cause_that_does_better_than_the_whole_says_what_it_is_measured_against():
    rule = {"cause": True, "excess_errors": 12.0}
    assert standing(rule) == "Cause"
    assert standing(rule | {"excess_errors": -4.0}) == "Cause: it does worse than its classes should"
