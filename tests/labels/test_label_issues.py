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


def test_classification_ranks_by_margin():
    truth = pd.DataFrame({"image": list("abcd"), "label": ["cat", "cat", "cat", "dog"]})
    scores = pd.DataFrame({"image": list("abcd"), "cat": [0.9, 0.4, 0.1, 0.8], "dog": [0.1, 0.6, 0.9, 0.2]})
    issues = unieval.evaluate(truth, scores).label_issues(min_probability=0)
    assert issues.image.tolist() == ["c", "d", "b"]
    assert issues.suggested_class.tolist() == ["dog", "cat", "dog"]
    assert issues.score.tolist() == pytest.approx([0.8, 0.6, 0.2])


def test_errors_that_people_confirmed_in_cifar10(real_data):
    folder = real_data / "cifar10"
    issues = unieval.evaluate(folder / "ground_truth.csv", folder / "pred_cleanlab_model.csv").label_issues(
        min_probability=0
    )
    review = pd.read_csv(folder / "label_review.csv")
    assert issues.image[:100].isin(review.image[review.is_error]).sum() >= 24
