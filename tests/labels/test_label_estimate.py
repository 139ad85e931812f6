import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import expit

import unieval
from tests.scenes import A, scene
from unieval.cli import main

USUAL = 2000
CLASSES = np.array(list("abcde"))


def _mixed(wrong, right):
    def model(rng, count):
        errs = rng.random(count) < 0.2
        return np.where(errs, wrong(rng, count), right(rng, count)), errs

    return model


def _tempered(temperature):
    def model(rng, count):
        odds = rng.normal(3, 2, count)
        return expit(odds / temperature), rng.random(count) > expit(odds)

    return model


# Each gives a model's confidences, and where it errs.
MODELS = {
    "chance": lambda rng, n: (rng.uniform(0.2, 1, n), rng.random(n) < 0.8),
    "blind to its errors": lambda rng, n: (rng.uniform(0.3, 1, n), rng.random(n) < 0.2),
    "good, and blind to its errors": lambda rng, n: (rng.uniform(0.99, 1, n), rng.random(n) < 0.03),
    "always sure": lambda rng, n: (np.ones(n), rng.random(n) < 0.1),
    "errs at any score": _mixed(lambda rng, n: rng.random(n), lambda rng, n: rng.beta(5, 2, n)),
    "is right above a half": _mixed(lambda rng, n: rng.random(n), lambda rng, n: rng.uniform(0.5, 1, n)),
    "calibrated": _tempered(1),
    "overconfident": _tempered(1 / 3),
    "underconfident": _tempered(3),
}


def classified(model, count, seed, slips=0.0, scores=True):
    """An evaluation, and the images whose label is wrong."""
    rng = np.random.default_rng(seed)
    sure, errs = MODELS[model](rng, count)
    true, is_slip = rng.integers(0, 5, count), rng.random(count) < slips
    given, said = ((true + wrong * rng.integers(1, 5, count)) % 5 for wrong in (is_slip, errs))
    images = np.array([f"{row}.jpg" for row in range(count)])
    predictions = pd.DataFrame(
        {"image": images, "label": CLASSES[said]} | ({"score": sure} if scores else {})
    )
    return unieval.evaluate(pd.DataFrame({"image": images, "label": CLASSES[given]}), predictions), images[
        is_slip
    ]


def detected(model, count, seed, slips=None):
    """Ten things an image. The model's errors and the labels' `slips`, a share by kind, take three forms."""
    rng = np.random.default_rng(seed)
    sure, errs = MODELS[model](rng, count)

    def spoilt(forms):
        label, box = np.arange(count) % 5, np.tile([0.0, 10, 50, 50], (count, 1))
        box[:, 0] = 10 + 100 * (np.arange(count) % 10)
        box[forms == "bad_box", :2] += 15
        label = np.where(forms == "wrong_class", (label + rng.integers(1, 5, count)) % 5, label)
        return [
            {"image_id": row // 10, "category_id": int(label[row]) + 1, "bbox": box[row].tolist()}
            for row in range(count)
        ]

    slips = slips or {}
    slipped = rng.choice([*slips, ""], count, p=[*slips.values(), 1 - sum(slips.values())])
    erred = np.where(errs, rng.choice(["wrong_class", "bad_box", "missing_object"], count), "")
    is_labelled = (slipped != "missing_object") & (erred != "missing_object")
    labels = spoilt(slipped)
    truth = {
        "images": [{"id": row, "file_name": f"{row}.jpg"} for row in range(count // 10)],
        "categories": [{"id": row + 1, "name": str(name)} for row, name in enumerate(CLASSES)],
        "annotations": [labels[row] | {"id": row + 1} for row in np.flatnonzero(is_labelled).tolist()],
    }
    results = [each | {"score": score} for each, score in zip(spoilt(erred), sure.tolist(), strict=True)]
    return unieval.evaluate(truth, results), slipped


def tagged(skill, count, seed, slips=0.0):
    rng = np.random.default_rng(seed)
    true = rng.random((count, 5)) < 0.3
    scores = expit(skill * (2 * true - 1) + rng.normal(0, 1.5, true.shape))
    given = true ^ (rng.random(true.shape) < slips)
    truth, predictions = (pd.DataFrame(each, columns=CLASSES) for each in (given.astype(int), scores))
    counts = {"forgotten_label": (true & ~given).sum(), "stray_label": (given & ~true).sum()}
    return unieval.evaluate(truth, predictions, task="multilabel"), counts


def assert_no_alarm(evaluation):
    total = evaluation.label_estimate().by_kind.sum()
    assert total.suspects > 20
    assert total.low == 0
    assert total.estimate <= 0.01 * total.suspects + 2
    assert len(evaluation.label_issues()) == total.likely <= 2


@pytest.mark.parametrize("count", [USUAL, 10 * USUAL])
@pytest.mark.parametrize("make", [classified, detected])
@pytest.mark.parametrize("model", MODELS)
def test_a_noisy_model_raises_no_alarm_about_clean_labels(model, make, count):
    assert_no_alarm(make(model, count, seed=0)[0])


@pytest.mark.parametrize("count", [USUAL, 10 * USUAL])
@pytest.mark.parametrize("skill", [0, 1, 2])
def test_nor_about_clean_tags(skill, count):
    assert_no_alarm(tagged(skill, count, seed=0)[0])


def test_without_scores_the_labels_are_not_blamed():
    evaluation = classified("calibrated", 10 * USUAL, seed=0, scores=False)[0]
    assert_no_alarm(evaluation)
    sentence = evaluation.label_estimate().sentence
    assert sentence.startswith("Without scores") and "more likely" not in sentence


def test_a_second_noisy_model_raises_no_alarm():
    evaluation = detected("blind to its errors", USUAL, seed=0)[0]
    assert evaluation.label_issues(evaluation).empty


@pytest.mark.parametrize("model", ["calibrated", "overconfident", "underconfident"])
def test_slips_are_counted_and_the_list_ends_where_they_do(model):
    evaluation, wrong = classified(model, 10 * USUAL, seed=1, slips=0.03)
    total = evaluation.label_estimate().by_kind.sum()
    assert total.low <= len(wrong) <= total.high
    assert total.estimate == pytest.approx(len(wrong), rel=0.35)
    listed, every = evaluation.label_issues(), evaluation.label_issues(min_probability=0)
    pd.testing.assert_frame_equal(listed, every[: total.likely])
    assert every.probability.is_monotonic_decreasing
    assert listed.probability.min() >= 0.5 > every.probability[len(listed)]
    assert listed.image.isin(wrong).mean() > listed.probability.mean() - 0.1  # it may understate
    assert every.image[len(listed) :].isin(wrong).mean() < 0.5 < listed.image.isin(wrong).mean()


@pytest.mark.parametrize("kind", ["wrong_class", "bad_box", "missing_object"])
def test_only_the_kind_that_is_wrong_is_blamed(kind):
    evaluation, slipped = detected("calibrated", 5 * USUAL, seed=1, slips={kind: 0.03})
    table = evaluation.label_estimate().by_kind
    assert table.estimate[kind] == pytest.approx((slipped == kind).sum(), rel=0.35)
    assert table.estimate.drop(kind).sum() <= 0.05 * table.estimate[kind]


def test_wrong_tags_are_counted():
    evaluation, planted = tagged(3, 5 * USUAL, seed=1, slips=0.02)
    found = evaluation.label_estimate().by_kind.estimate
    for kind, count in planted.items():
        assert found[kind] + found["wrong_class"] == pytest.approx(count, rel=0.35)


@pytest.mark.parametrize("count", [USUAL, 10 * USUAL])
def test_neighbours_in_a_crowd_are_not_taken_for_repeats(count):
    corners = np.random.default_rng(0).uniform(0, 150, (count, 2))
    boxes = np.hstack([corners, np.full((count, 2), 100)]).tolist()
    labels = [{"image_id": row // 10, "category_id": 1, "bbox": box} for row, box in enumerate(boxes)]

    def repeats(labels):
        truth = {
            "images": [{"id": row, "file_name": f"{row}.jpg"} for row in range(count // 10)],
            "categories": [{"id": 1, "name": "sheep"}],
            "annotations": [each | {"id": row + 1} for row, each in enumerate(labels)],
        }
        evaluation = unieval.evaluate(truth, [each | {"score": 0.9} for each in labels[:count:2]])
        return evaluation.label_estimate().by_kind.loc["repeated_label"]

    clean = repeats(labels)
    assert clean.suspects > count / 50 and clean.likely == clean.estimate == 0
    copies = [each | {"bbox": np.add(each["bbox"], [0.5, 0, 0, 0]).tolist()} for each in labels[::20]]
    assert repeats(labels + copies).estimate == pytest.approx(len(copies), rel=0.35)


def test_a_filter_gets_its_share_of_the_estimate():
    evaluation = classified("calibrated", 5 * USUAL, seed=1, slips=0.03)[0]
    parts = sum(evaluation.where(true_class=str(name)).label_estimate().by_kind for name in CLASSES)
    assert (parts - evaluation.label_estimate().by_kind).abs().max().max() <= 2


def test_few_labels_get_the_whole_list_and_no_estimate():
    evaluation = scene([("cat", A)], [("dog", A)])
    assert evaluation.label_issues().probability.isna().tolist() == [True]
    found = evaluation.label_estimate()
    assert found.sentence == "It takes 100 labels to estimate how many are wrong."
    assert found.by_kind.estimate.isna().all() and found.by_kind.suspects.sum() == 1


@pytest.mark.parametrize("value", [-0.1, 50, "all", None, float("nan")])
def test_min_probability_is_checked(value):
    with pytest.raises(unieval.InputError, match="from 0 to 1"):
        scene([], []).label_issues(min_probability=value)


def test_the_range_holds_the_errors_that_people_confirmed_in_cifar10(real_data):
    folder = real_data / "cifar10"
    found = unieval.evaluate(folder / "ground_truth.csv", folder / "pred_cleanlab_model.csv").label_estimate()
    total = found.by_kind.sum()
    assert total.low <= pd.read_csv(folder / "label_review.csv").is_error.sum() <= total.high
    assert found.sentence.startswith(f"As many as {total.high} labels may be wrong")


def test_the_command_gives_the_estimate_and_the_list(samples, tmp_path):
    files = [str(samples / "groceries" / name) for name in ("truth.json", "baseline.json")]
    evaluation = unieval.evaluate(*files)
    found, issues = evaluation.label_estimate(), evaluation.label_issues()
    total = found.by_kind.sum()
    assert total.low <= 16 <= total.high
    assert f"About {total.estimate} label errors ({total.low} to {total.high})." in found.sentence
    assert f"suspects, {len(issues)} are more likely" in found.sentence

    def run(*options):
        return CliRunner().invoke(main, ["labels", *files, *options])

    assert all(text in run().stdout for text in (found.sentence, found.limits, *issues.image))
    printed = json.loads(run("--json").stdout)
    assert [row["fix"] for row in printed["issues"]] == issues.fix.tolist()
    assert [row["estimate"] for row in printed["by_kind"]] == found.by_kind.estimate.tolist()
    assert run("--all", "-o", str(tmp_path / "all.csv")).exit_code == 0
    assert len(pd.read_csv(tmp_path / "all.csv")) == total.suspects
    assert run("-o", str(tmp_path / "all.json")).exit_code == 2
