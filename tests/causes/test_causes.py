"""Seeded trials: what is planted is a cause, what only goes with it is not, and noise says nothing."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LogisticRegression

import unieval
from tests.causes.worlds import LAYOUTS, claims, planted, world
from unieval.analysis.causes.odds import Odds
from unieval.analysis.causes.profile import cause_profile
from unieval.analysis.distribution.columns import Column
from unieval.analysis.distribution.variables import Variable
from unieval.cli import main
from unieval.core.conditions import OBJECTS
from unieval.evaluation import Evaluation
from unieval.imaging.statistics import STATISTICS

TASKS = ("detection", "classification")


def attributes(evaluation):
    return evaluation.causes()["attributes"].tolist()


def test_the_model_fits_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    a, b, weight = rng.integers(4, size=900), rng.integers(6, size=900), np.ones(900)
    failed = rng.random(900) < 0.1 + 0.1 * a + 0.3 * (b == 2)
    one_hot = np.column_stack([np.eye(4)[a], np.eye(6)[b]])
    expected = LogisticRegression(C=1, tol=1e-8).fit(one_hot, failed).predict_proba(one_hot)[:, 1]
    assert Odds.of(failed, np.arange(900), weight).given(a, b).rate == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_noise_seldom_says_anything(layout):
    sizes = [400] * 8 + [2000, 4000]
    said = [
        claims(world(seed, task=task, layout=layout, images=images))
        for task in TASKS
        for seed, images in enumerate(sizes)
    ]
    assert sum(map(bool, said)) <= len(said) / 10


def test_a_planted_cause_comes_first_and_its_proxy_is_none():
    worlds = [planted(seed, "detection") for seed in range(10)]
    assert sum(each.findings()[0].conditions[0].variable == "glare" for each in worlds) >= 9
    assert sum(("wet",) in attributes(each) for each in worlds) <= 1


def test_the_table_says_what_explains_a_proxy():
    def columns(rng, count):
        glare = rng.random(count) < 0.2
        return {"glare": glare, "wet": rng.random(count) < np.where(glare, 0.6, 0.2)}

    evaluation = world(0, lambda facts: 0.2 + 0.4 * facts.glare, columns=columns)
    rules = evaluation.subsets().set_index("rule")
    assert rules.index[rules.cause].tolist() == ["glare: yes"] == evaluation.causes()["rule"].tolist()
    assert rules.loc["wet: yes", ["significant", "explained_by"]].tolist() == [True, "glare: yes"]


@pytest.mark.parametrize("seed", range(4))
def test_a_column_that_is_either_of_two_causes_9_times_in_10_is_no_cause(seed):
    def columns(rng, count):
        glare, dirt = rng.random((2, count)) < 0.2
        return {"glare": glare, "dirt": dirt, "flagged": (glare | dirt) ^ (rng.random(count) < 0.1)}

    evaluation = world(seed, lambda facts: 0.1 + 0.35 * facts.glare + 0.25 * facts.dirt, columns=columns)
    assert attributes(evaluation) == [("glare",), ("dirt",)]


def test_what_only_goes_with_a_hard_class_is_no_cause():
    dataset = world(0, lambda facts: 0.1 + 0.4 * (facts.name == "cat"), task="classification").dataset
    indoors = np.random.default_rng(1).random(2000) < np.where(dataset.objects.label == 0, 0.8, 0.1)
    images = replace(dataset.images, metadata=pd.DataFrame({"indoors": indoors}))
    evaluation = Evaluation.of(replace(dataset, images=images))
    assert evaluation.causes().empty and evaluation.findings()[0].kind == "class"
    assert evaluation.subsets().set_index("rule").explained_by["indoors: yes"] == "its classes"


def test_two_causes_are_two_and_a_pair_is_one():
    def is_pair(facts):
        return (facts.light == "night") & (facts.weather == "fog")

    both = world(0, lambda facts: 0.1 + 0.3 * (facts.light == "night") + 0.2 * (facts.weather == "fog"))
    assert attributes(both) == [("light",), ("weather",)]
    assert attributes(world(0, lambda facts: 0.15 + 0.5 * is_pair(facts))) == [("light", "weather")]


def test_a_size_is_cut_where_the_model_breaks_down_and_counted_by_hand():
    evaluation = world(0, lambda facts: np.where(facts.area < 45**2, 0.78, 0.2))
    (cause,) = evaluation.causes().itertuples()
    first, objects = evaluation.findings()[0], evaluation.pairs.query("leading")
    small = objects[objects.true_size * 640**2 < 45**2]
    assert first.sentence == "It misses 4 in 5 objects smaller than 45 pixels"
    assert first.count == cause.count == len(small) == len(evaluation.where(*cause.conditions))
    is_found = objects.outcome == "correct"
    assert cause.observed == pytest.approx(is_found[small.index].mean())
    by_class = is_found.groupby(objects.true_class).transform("mean")
    assert cause.expected == pytest.approx(by_class[small.index].mean(), abs=0.002)
    assert cause.excess_errors == pytest.approx((cause.expected - cause.observed) * len(small))
    row = evaluation.subsets().iloc[0]
    assert (row.rule, row.objects, row.recall) == (cause.rule, len(small), pytest.approx(cause.observed))

    steps = cause_profile(evaluation.distribution, evaluation.diagnosis().causes[0]).steps
    assert sum(each.expected for each in steps if each.is_inside) == pytest.approx(
        cause.expected * len(small)
    )
    assert sum(each.count for each in steps) == len(objects)
    assert sum(each.count for each in steps if each.is_inside) == len(small)
    for step in steps:
        opened = evaluation.where(step.condition, OBJECTS)
        assert (len(opened), opened.outcomes()["correct"]) == (step.count, step.right)


def test_false_alarms_have_causes_too():
    evaluation = world(0, false_alarms=lambda metadata: np.where(metadata.weather == "snow", 0.95, 0.05))
    assert evaluation.causes()[["rule", "side"]].to_numpy().tolist() == [["weather: snow", "predictions"]]
    assert evaluation.findings()[0].sentence.endswith("in images whose weather is “snow” are wrong")


def test_a_second_bad_value_is_named_with_its_cause():
    evaluation = world(
        0, lambda facts: 0.1 + 0.5 * (facts.weather == "fog") + 0.2 * (facts.weather == "snow")
    )
    assert "worse than expected on “snow”" in evaluation.findings()[0].evidence


@pytest.mark.parametrize("layout", LAYOUTS[1:])
def test_a_strong_cause_is_found_in_video(layout):
    evaluation = world(0, lambda facts: 0.1 + 0.5 * (facts.light == "night"), layout=layout)
    assert attributes(evaluation) == [("light",)]


def test_one_bad_group_is_told_as_that():
    evaluation = world(
        0, lambda facts: 0.05 + 0.9 * (facts.video == "v7"), layout="named clips", together=0, group="video"
    )
    first = evaluation.findings()[0]
    assert evaluation.causes().empty and first.kind == "group" and "video is “v7”" in first.sentence
    assert first.count == len(evaluation.where(*first.conditions))


def test_a_finding_says_when_a_few_images_hold_its_errors():
    """Three photos have 15 false alarms each, and 15 others have one."""
    box = {"label": "cat", "ymin": 0, "ymax": 10}
    truth = pd.DataFrame(
        {"image": [f"{at * 37 % 100}.png" for at in range(100)], "xmin": 0, "xmax": 10, **box}
    )
    left = np.arange(20, 1220, 20)
    images = [*list(truth.image[:3]) * 15, *truth.image[3:18]]
    alarms = pd.DataFrame({"image": images, "xmin": left, "xmax": left + 10, **box})
    predictions = pd.concat([truth.assign(score=0.5), alarms.assign(score=0.6)])
    (cost,) = (each for each in unieval.evaluate(truth, predictions).findings() if each.kind == "cost")
    assert cost.evidence.endswith("45 of the 60 are in three images.")


def test_a_confusion_must_exceed_the_other_errors():
    rng = np.random.default_rng(0)
    label = rng.choice(6, 6000, p=[0.5, *[0.1] * 5])
    # Every class is taken for the commonest one, and one class is weak: neither makes a confusion.
    guess = np.where(rng.random(6000) < 0.2 + 0.3 * (label == 1), rng.permutation(label), label)
    assert "confusion" not in claims(unieval.evaluate(label, guess))
    guess[(label == 2) & (rng.random(6000) < 0.1)] = 3
    told = [each.sentence for each in unieval.evaluate(label, guess).findings() if each.kind == "confusion"]
    assert told == [f"It takes “2” for “3” {((label == 2) & (guess == 3)).sum()} times"]


def test_weights_count_but_add_no_certainty():
    evaluation = world(0, lambda facts: 0.2 + 0.3 * (facts.light == "night"), task="classification")

    def weighed(dataset):
        weight = np.random.default_rng(0).integers(500, 5000, len(dataset.objects))
        sides = {side: replace(getattr(dataset, side), weight=weight) for side in ("objects", "predictions")}
        return Evaluation.of(replace(dataset, **sides))

    heavy = weighed(evaluation.dataset)
    (cause,) = heavy.causes().itertuples()
    opened = heavy.where(*cause.conditions)
    assert (cause.count, cause.observed) == (
        len(opened),
        pytest.approx(opened.probability(outcome="correct")),
    )
    noise = (weighed(world(seed, task="classification").dataset) for seed in range(10))
    assert sum(bool(claims(each)) for each in noise) <= 1


def test_a_change_has_causes_and_a_weakness_of_both_models_is_none():
    def columns(rng, count):
        glare = rng.random(count) < 0.2
        return {"glare": glare, "wet": rng.random(count) < np.where(glare, 0.6, 0.2)}

    a = world(0, lambda facts: 0.1 + 0.3 * facts.wet, columns=columns)
    b = world(0, lambda facts: 0.1 + 0.3 * facts.wet + 0.5 * facts.glare, columns=columns, model=1)
    rules = unieval.compare(a, b).subsets().query("side == 'objects'").set_index("rule")
    assert rules.index[rules.cause].tolist() == ["glare: yes"] == rules.index[:1].tolist()
    assert rules.explained_by["wet: yes"] == "glare: yes"


def test_the_command_prints_the_findings_and_causes(samples):
    files = [str(samples / "groceries" / name) for name in ("truth.json", "baseline.json")]
    evaluation = unieval.evaluate(*files, task="detection")
    assert attributes(evaluation) == [("scene",), ("size",), ("overlap",)]
    text, printed = (
        CliRunner().invoke(main, ["causes", *files, "--task", "detection", *more]).stdout
        for more in ([], ["--json"])
    )
    assert all(each.sentence in text for each in evaluation.findings())
    assert [each["rule"] for each in json.loads(printed)["causes"]] == evaluation.causes()["rule"].tolist()


def test_two_attributes_that_mark_the_same_images_are_one_cause():
    def columns(rng, count):
        dark = rng.random(count) < 0.2
        return {"dark": dark, "grain": np.where(dark, 2, 0) + rng.random(count)}

    assert len(world(0, lambda facts: 0.1 + 0.6 * facts.dark, columns=columns).causes()) == 1


def without_metadata(samples, model, confidence):
    folder = samples / "groceries"
    truth = json.loads((folder / "truth.json").read_bytes())
    truth["images"] = [
        {key: image[key] for key in ("id", "file_name", "width", "height")} for image in truth["images"]
    ]
    return unieval.evaluate(
        truth, folder / f"{model}.json", images=folder / "images.zip", task="detection", confidence=confidence
    )


@pytest.mark.parametrize("confidence", [0.6, 0.9])
def test_a_strong_cause_is_not_lost_in_another_attributes_far_end(samples, confidence):
    """Dark scenes are noisy, and so the sharpest; yet what sharpness has to say is about blurred ones."""
    assert attributes(without_metadata(samples, "baseline", confidence))[:2] == [("brightness",), ("size",)]


@pytest.mark.parametrize("confidence", [0.3, 0.9])
@pytest.mark.parametrize("model", ["baseline", "augmented"])
def test_without_metadata_dark_and_blurred_are_each_named_once(samples, model, confidence):
    evaluation = without_metadata(samples, model, confidence)
    looks = [name for each in attributes(evaluation) for name in each if name in (*STATISTICS, "cluster")]
    assert looks == ["brightness", "sharpness"]


def test_two_rough_measures_of_one_look_are_one_cause():
    """Each adds to what the other knows of the gloom, yet there is one thing to say."""
    rng = np.random.default_rng(0)
    gloom = rng.normal(size=6000)
    chance = 1 / (1 + np.exp(2.5 - 2 * gloom))
    evaluation = world(0, lambda facts: chance, images=6000, task="classification")
    looks = [
        Variable(name, name.title(), "image", "", load=partial(Column, rng.normal(-gloom, 0.5)))
        for name in ("brightness", "contrast")
    ]
    assert attributes(evaluation.with_variables(looks, "looks")) in ([("brightness",)], [("contrast",)])


def test_a_numbers_far_end_is_named_with_its_cause():
    evaluation = world(0, lambda facts: 0.1 + 0.5 * (facts.speed <= 0.1) + 0.3 * (facts.speed >= 0.9))
    assert attributes(evaluation) == [("speed",)]
    assert "worse than expected on objects in images whose speed is 0.9" in evaluation.findings()[0].evidence


def test_a_cause_says_what_the_data_cannot_tell_it_from():
    def with_proxy(agreement):
        def columns(rng, count):
            glare = rng.random(count) < 0.1
            return {"glare": glare, "wet": np.where(rng.random(count) < agreement, glare, ~glare)}

        return world(0, lambda facts: 0.2 + 0.3 * facts.glare, task="classification", columns=columns)

    close, loose = (with_proxy(each).findings()[0] for each in (0.998, 0.9))
    assert "cannot tell" in close.evidence and "cannot tell" not in loose.evidence
    assert all(name in close.sentence + close.evidence for name in ("glare", "wet"))
