import json
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings

from tests.comparison.worlds import classifiers, detectors
from tests.scenes import A, coco_files, scene
from unieval import InputError, compare, evaluate
from unieval.analysis.comparison.verdict import direction
from unieval.cli import main

B, C, D = ((left, 0, left + 100, 100) for left in (200, 400, 600))


@pytest.fixture(scope="module")
def groceries(samples):
    folder = samples / "groceries"
    a, b = (evaluate(folder / "truth.json", folder / f"{name}.json") for name in ("baseline", "augmented"))
    return compare(a, b, names=("baseline", "augmented"))


def labelled(truth, predicted):
    names = [f"{at}.png" for at in range(len(truth))]
    return evaluate(
        pd.DataFrame({"image": names, "label": truth}),
        pd.DataFrame({"image": names, "prediction": predicted}),
    )


def run(*arguments):
    return CliRunner().invoke(main, ["compare", *map(str, arguments)])


@pytest.mark.parametrize("task", ["classification", "detection", "segmentation"])
def test_a_model_differs_from_itself_by_exactly_nothing(task, groceries):
    model = {"classification": next(classifiers(0, 200)), "detection": next(detectors(0, 50))}.get(
        task, groceries.a
    )
    compared = compare(model, model)
    assert model.task == task
    for table in (compared.metrics(), compared.classes()):
        assert (table[["difference", "low", "high"]] == 0).all(axis=None)
    assert compared.changes()["fixed"] == compared.changes()["broken"] == 0
    assert compared.verdict().headline == "No clear difference"
    assert not compared.subsets()["significant"].any()


def test_the_table_holds_each_models_own_metrics(groceries):
    table = groceries.metrics()
    assert list(table.columns) == ["a", "b", "difference", "low", "high"]
    assert table["a"].to_dict() == groceries.a.metrics() and table["b"].to_dict() == groceries.b.metrics()
    assert table.loc["AP", ["a", "b"]].tolist() == pytest.approx([0.5329, 0.5847], abs=1e-4)  # pycocotools
    assert groceries.classes()["b"].equals(groceries.b.classes()["AP"])
    assert groceries.classes("recall")["a"].equals(groceries.a.classes()["recall"])


def test_swapping_the_models_mirrors_everything(groceries):
    swapped = compare(groceries.b, groceries.a)
    np.testing.assert_allclose(swapped.metrics()["low"], -groceries.metrics()["high"])
    assert (groceries.verdict().direction, swapped.verdict().direction) == ("better", "worse")
    assert swapped.verdict().worse_classes == groceries.verdict().better_classes != ()
    assert swapped.changes()["broken"] == groceries.changes()["fixed"]
    assert swapped.subsets().iloc[0][["rule", "significant"]].tolist() == ["scene: dark", True]


def test_a_lower_loss_is_better():
    assert direction("log_loss", -0.2, -0.1) == "better" and direction("AP", -0.2, -0.1) == "worse"


def test_the_verdict_says_when_the_threshold_undoes_the_ranking(groceries):
    verdict = compare(groceries.a, groceries.b.at(confidence=0.95)).verdict()
    assert verdict.direction == "better" and "F1 is clearly worse" in verdict.detail


def test_each_change_by_hand():
    objects = [("cat", A), ("cat", B), ("dog", C), ("dog", D), ("cat", (0, 500, 300, 800), "crowd")]
    a = scene(objects, [("dog", A), ("cat", B), ("dog", C)])
    b = scene(objects, [("cat", A), ("cat", A), ("dog", C)])
    compared = compare(a, b)
    assert compared.changes() == {"fixed": 1, "broken": 1, "right in both": 1, "wrong in both": 1}
    shown = {
        change: compared.objects(change).pairs[["true_class", "outcome"]].values.tolist()
        for change in compared.changes()
    }
    assert shown == {
        "fixed": [["cat", "correct"]],
        "broken": [["cat", "missed"]],
        "right in both": [["dog", "correct"]],
        "wrong in both": [["dog", "missed"]],
    }


@settings(max_examples=8)
@given(coco_files())
def test_fixed_minus_broken_is_the_change_in_correct_objects(files):
    truth, results = files
    a, b = (evaluate(truth, results[start::2], box_format="xywh") for start in (0, 1))
    whole = compare(a, b)
    for compared in (whole, whole.where(size=(0.05, None)), whole.where(true_class="class 0")):
        changes = compared.changes()
        found = [
            (each.distribution.objects & (each.distribution.table.outcome == 0)).sum()
            for each in (compared.a, compared.b)
        ]
        assert changes["fixed"] - changes["broken"] == found[1] - found[0]
        assert sum(changes.values()) == compared.a.classes()["objects"].sum()
        assert {change: len(compared.objects(change)) for change in changes} == changes
    assert (
        whole.changes()["fixed"] - whole.changes()["broken"]
        == b.outcomes()["correct"] - a.outcomes()["correct"]
    )
    assert whole.classes()["fixed"].sum() == whole.changes()["fixed"]
    assert whole.verdict().direction == "unclear"  # there are four images at most
    assert not re.search(r"\bnan\b", str(whole.markup()))


def test_conditions_narrow_both_models(groceries):
    dark = groceries.where(scene="dark")
    assert dark.metrics().loc["AP", "b"] == groceries.b.where(scene="dark").metrics()["AP"]
    assert groceries.where(true_class="lemon").verdict().metric == "AP"
    assert groceries.where(true_size=(0.01, None)).verdict().metric == "recall"
    assert groceries.where(size=(None, 0.01)).verdict().metric == "f1"
    nothing = groceries.where(true_size=(2, None))
    assert nothing.verdict().headline == "Nothing to compare" and not re.search(
        r"\bnan\b", str(nothing.markup())
    )


def test_classes_that_only_one_model_predicts():
    truth = ["cat", "dog"] * 10
    compared = compare(labelled(truth, [*truth[:-1], "fox"]), labelled(truth, ["ant", "bee", *truth[2:]]))
    assert set(compared.classes().index) == {"cat", "dog", "fox", "ant", "bee"}
    assert compared.classes("recall").loc[["cat", "dog"], "difference"].tolist() == pytest.approx([-0.1, 0])
    assert compared.where(**{"class": ["cat", "ant"]}).changes()["broken"] == 1
    assert len(compared.where(**{"class": "ant"}).b) == 1
    with pytest.raises(InputError, match="no value 'elk'"):
        compared.where(true_class=["cat", "elk"])


def test_images_that_only_one_model_predicts():
    def boxes(*images):
        return pd.DataFrame({"image": images, "class": "cat", "xmin": 0, "ymin": 0, "xmax": 9, "ymax": 9})

    truth = boxes(*(f"{at}.jpg" for at in range(8)))
    a, b = (
        evaluate(truth, pd.concat([truth, boxes(*more)]).assign(score=0.9))
        for more in (["x.jpg"], ["y.jpg", "z.jpg"])
    )
    assert compare(a, b).metrics().loc["precision", ["a", "b"]].tolist() == pytest.approx([8 / 9, 8 / 10])


def test_a_model_without_scores_is_judged_by_f1(samples):
    folder = samples / "groceries"
    results = json.loads((folder / "baseline.json").read_text())
    unscored = [{key: each[key] for key in ("image_id", "category_id", "bbox")} for each in results]
    a, b = (evaluate(folder / "truth.json", each, task="detection") for each in (results, unscored))
    compared = compare(a, b)
    assert (compared.verdict().metric, compared.verdict().direction) == ("f1", "worse")
    assert compared.metrics().loc["AP"].isna().tolist() == [False, True, True, True, True]
    assert compared.classes().attrs["metric"] == "f1"


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (lambda: scene([("cat", A)], []), "one has 2 labels and the other 1"),
        (lambda: scene([("cat", A), ("cat", B)], []), "label 2, in one.jpg"),
        (lambda: scene([("cat", A), ("dog", C)], []), "label 2, in one.jpg"),
        (lambda: scene([("cat", A), ("dog", B)], [], iou=0.75), "IoU 0.5 and the other at 0.75"),
        (lambda: scene([("cat", A), ("dog", B)], []).where(true_class="cat"), "same condition on true_class"),
        (lambda: scene([("cat", A), ("dog", B)], []).where(outcome="missed"), "different pairs for each"),
        (lambda: labelled(["cat", "dog"], ["cat", "dog"]), "boxes and the other by classification"),
        (lambda: "predictions.json", "results of unieval.evaluate"),
    ],
)
def test_what_cannot_be_compared_is_refused(other, cause):
    with pytest.raises(InputError, match=cause):
        compare(scene([("cat", A), ("dog", B)], []), other())


def test_names_stay_text():
    truth, names = ["<i>cat", "dog"] * 40, ("<script>a", '"><img b')
    compared = compare(labelled(truth, truth), labelled(truth, ["dog"] * 80), names=names)
    markup = compared._repr_html_() + str(compared.markup())
    assert "&lt;i&gt;cat" in markup
    assert not any(tag in markup for tag in ("<script", "<img", "<i>cat"))


def test_the_command_fails_on_a_clear_loss_only(samples):
    truth, linear, cnn = (samples / "fashion" / f"{name}.csv" for name in ("truth", "linear", "cnn"))
    assert "cnn is better than linear" in run(truth, linear, cnn).stdout
    for a, b, code in ((linear, cnn, 0), (cnn, cnn, 0), (cnn, linear, 1)):
        result = run(truth, a, b, "--fail-on-regression", "--json")
        assert result.exit_code == code
    printed = json.loads(result.stdout)
    assert printed["metrics"]["accuracy"]["difference"] == pytest.approx(0.858 - 0.919)
    assert printed["changes"]["fixed"] - printed["changes"]["broken"] == -122
    assert run(truth, cnn, linear).exit_code == 0
    assert run(truth, cnn, "absent.csv").exit_code == 2


def test_the_command_judges_masks_against_boxes_by_boxes(real_data):
    folder = real_data / "coco"
    files = ("instances_gt.json", "pred_detr_r50_sam2_segm.json", "pred_ssdlite_mnv2_bbox.json")
    result = run(*(folder / name for name in files), "--json")
    printed = json.loads(result.stdout)
    assert (printed["task"], printed["verdict"]["direction"]) == ("detection", "worse")
    assert "judged by their boxes" in result.stderr
