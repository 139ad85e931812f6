import numpy as np
import pandas as pd
import pytest

import unieval
from tests.scenes import A, scene

B, FAR = (300, 0, 400, 100), (600, 600, 700, 700)
KINDS = {
    "wrong class": "wrong_class",
    "missing label": "missing_object",
    "badly drawn box": "bad_box",
    "repeated label": "repeated_label",
}


@pytest.mark.parametrize(
    ("objects", "predictions", "expected"),
    [
        ([("cat", A)], [("cat", A)], []),
        ([("cat", A)], [], []),
        ([], [], []),
        ([("cat", A)], [("dog", A)], [("wrong_class", "dog")]),
        ([("cat", A)], [("cat", A, 0.9), ("dog", A, 0.5)], []),
        ([("cat", A), ("dog", A)], [("dog", A)], []),
        ([("cat", A)], [("cat", (25, 25, 125, 125))], [("bad_box", None)]),
        ([("cat", A)], [("cat", A, 0.9), ("cat", (25, 25, 125, 125), 0.6)], []),
        (
            [("cat", A)],
            [("cat", A), ("cat", FAR), ("cat", (601, 600, 701, 700))],
            [("missing_object", "cat")],
        ),
        ([("cat", A)], [("cat", A), ("dog", FAR)], []),  # nobody set out to label dogs
        ([("cat", A), ("cat", (500, 500, 900, 900), "crowd")], [("cat", A), ("cat", FAR)], []),
        ([("cat", A, "difficult")], [("dog", A)], []),
        ([("cat", A), ("cat", (1, 1, 101, 101))], [("cat", A)], [("repeated_label", None)]),
        ([("cat", A)] * 3, [], [("repeated_label", None)] * 2),
    ],
)
def test_what_is_suggested(objects, predictions, expected):
    issues = scene(objects, predictions).label_issues(min_probability=0)
    found = [
        (row.kind, None if pd.isna(row.suggested_class) else row.suggested_class)
        for row in issues.itertuples()
    ]
    assert found == expected


@pytest.mark.parametrize("wrong", [("dog", A, 0.7), ("cat", (25, 25, 125, 125), 0.7), ("cat", FAR, 0.7)])
def test_a_model_that_agrees_raises_the_score(wrong):
    objects = [("cat", A), ("cat", B)]
    model, sure = scene(objects, [("cat", B), wrong]), scene(objects, [("cat", B), ("cat", A)])
    alone, agreed, disputed = (model.label_issues(*others).iloc[0] for others in ([], [model], [sure]))
    assert agreed.score > alone.score >= disputed.score
    assert (disputed.score < alone.score) == (alone.kind != "missing_object")
    assert (agreed.models, alone.models, disputed.models) == (2, 1, 1)
    assert agreed.fix == alone.fix == disputed.fix


def test_models_on_other_truth_are_refused():
    with pytest.raises(unieval.InputError, match="different ground truth"):
        scene([("cat", A)], [("dog", A)]).label_issues(scene([("dog", A)], [("dog", A)]))


@pytest.mark.parametrize("task", ["detection", "segmentation"])
def test_the_samples_planted_errors_lead(samples, task):
    folder = samples / "groceries"
    rows = [
        line.split("|") for line in (folder / "README.md").read_text("utf-8").splitlines() if ".jpg |" in line
    ]
    planted = {(row[1].strip(), KINDS[row[2].strip()]) for row in rows}
    baseline = unieval.evaluate(folder / "truth.json", folder / "baseline.json", task=task)
    other = unieval.evaluate(folder / "truth.json", folder / "augmented.json", task="detection")
    issues = baseline.label_issues(other, min_probability=0)
    assert len(planted) == 16
    assert planted <= set(zip(issues.image[:32], issues.kind[:32], strict=True))
    assert issues.score.is_monotonic_decreasing and issues.score.between(0, 1).all()
    pd.testing.assert_frame_equal(
        baseline.at(confidence=0.9, iou=0.8).label_issues(other, min_probability=0), issues
    )

    some = issues.image[:3].tolist()
    assert (
        baseline.where(image=some).label_issues(other, min_probability=0).fix.tolist()
        == issues.fix[issues.image.isin(some)].tolist()
    )
    of_tomatoes = baseline.where(true_class="tomato").label_issues(other, min_probability=0)
    assert set(issues.fix[issues.true_class == "tomato"]) <= set(of_tomatoes.fix) < set(issues.fix)


def test_of_two_classes_the_least_probable_label_leads():
    truth = pd.DataFrame({"image": list("abcd"), "label": ["cat", "cat", "cat", "dog"]})
    scores = pd.DataFrame({"image": list("abcd"), "cat": [0.9, 0.4, 0.1, 0.8], "dog": [0.1, 0.6, 0.9, 0.2]})
    issues = unieval.evaluate(truth, scores).label_issues(min_probability=0)
    assert issues.image.tolist() == ["c", "d", "b"]
    assert issues.suggested_class.tolist() == ["dog", "cat", "dog"]
    assert issues.score.tolist() == pytest.approx([1 - own**0.25 for own in (0.1, 0.2, 0.4)])


def suspected(labels, scores):
    images = [f"{row}.jpg" for row in range(len(labels))]
    predictions = pd.DataFrame(scores, columns=["cat", "dog", "ship"]).assign(image=images)
    issues = unieval.evaluate(pd.DataFrame({"image": images, "label": labels}), predictions).label_issues(
        min_probability=0
    )
    return [images.index(image) for image in issues.image]


def test_a_label_that_the_model_rules_out_leads_though_it_wavers_between_the_others():
    scores = [[0.98, 0.01, 0.01], [0.55, 0.45, 0], [1, 0, 0]]
    assert suspected(["dog", "ship", "cat"], scores) == [1, 0]


def test_of_labels_as_improbable_a_look_alike_leads():
    scores = [[0.98, 0.01, 0.01]] * 2 + [[0.5, 0.4, 0.1]] * 5 + [[1, 0, 0]]
    assert suspected(["ship"] + ["dog"] * 6 + ["cat"], scores)[:2] == [1, 0]


def test_a_forgotten_tag_with_a_low_score_is_found_where_it_stands_out():
    true = np.zeros((200, 2), int)
    true[:10, 0] = true[100:, 1] = 1
    scores = np.where(true, 0.9, 0.001)
    scores[50, 0] = 0.3
    truth, predictions = (pd.DataFrame(each, columns=["cat", "dog"]) for each in (true, scores))
    issues = unieval.evaluate(truth, predictions, task="multilabel").label_issues(min_probability=0)
    assert issues[["kind", "suggested_class"]].to_numpy().tolist() == [["forgotten_label", "cat"]]


def test_a_stray_tag_is_not_buried_by_a_doubtful_swap():
    true = np.array([[1, 0], [1, 0], [1, 0], [0, 1], [0, 1], [0, 1]])
    scores = [[0.0001, 0.62], [0.3, 0.99], [0.9, 0.1], [0.4, 0.6], [0.4, 0.6], [0.4, 0.9]]
    truth, predictions = (
        pd.DataFrame(each, columns=["cat", "dog"]).assign(image=list("abcdef")) for each in (true, scores)
    )
    issues = unieval.evaluate(truth, predictions, task="multilabel").label_issues(min_probability=0)
    assert issues.image[issues.kind == "wrong_class"].tolist()[:2] == ["a", "b"]


def test_errors_that_people_confirmed_in_cifar10(real_data):
    folder = real_data / "cifar10"
    issues = unieval.evaluate(folder / "ground_truth.csv", folder / "pred_cleanlab_model.csv").label_issues(
        min_probability=0
    )
    review = pd.read_csv(folder / "label_review.csv")
    assert issues.image[:100].isin(review.image[review.is_error]).sum() >= 24
