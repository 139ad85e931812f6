"""A number, and the pairs that its conditions select, are the same."""

import contextlib
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from sklearn import metrics as sklearn

import unieval
from tests.scenes import A, coco_files, scene
from unieval.analysis import probability
from unieval.analysis.distribution.pair_frame import pair_frame
from unieval.analysis.findings import examples, why_none
from unieval.analysis.metrics import curves
from unieval.analysis.metrics.coco import COCO_METRICS
from unieval.analysis.wording import summary
from unieval.core.conditions import OBJECTS, PREDICTIONS, Condition, one_of


@pytest.fixture(scope="module")
def groceries(samples):
    return unieval.evaluate(samples / "groceries/truth.json", samples / "groceries/baseline.json")


@pytest.fixture(scope="module")
def fashion(samples):
    return unieval.evaluate(samples / "fashion/truth.csv", samples / "fashion/cnn.csv")


@pytest.fixture(scope="module")
def detr(real_data):
    return unieval.evaluate(real_data / "coco/instances_gt.json", real_data / "coco/pred_detr_r50_bbox.json")


def test_a_confident_prediction_of_detr_is_right_1053_times_in_1617(detr):
    confident = detr.where(confidence=(0.8, None))
    assert detr.confidence > 0.8 == confident.confidence
    assert (confident.outcomes()["correct"], len(confident)) == (1053, 1617)
    assert confident.probability(outcome="correct") == confident.metrics()["precision"] == 1053 / 1617


@given(coco_files(min_predictions=5), st.sampled_from([None, 0.125, 0.5]), st.sampled_from([None, 0.5, 0.75]))
def test_a_range_of_confidence_counts_every_prediction_in_the_file(files, low, high):
    named = [each for each in files[1] if (low or 0) <= each["score"] <= (high or 1)]
    evaluation = unieval.evaluate(*files, box_format="xywh")
    assert len(evaluation.where(confidence=(low, high)).pairs) == len(named)
    assert len(evaluation.where(confidence=(low, high)).at(iou=0.75).pairs) == len(named)
    at_the_bound = evaluation.at(confidence=min(low or 0, evaluation.confidence))
    assert evaluation.probability(confidence=(low, high)) == at_the_bound.probability(confidence=(low, high))


def test_single_and_excluded_confidences_count_every_prediction_too():
    auto = scene([("cat", A)], [("cat", A, 0.9), ("dog", A, 0.4), ("dog", A, 0.2)], confidence=None)
    assert len(auto) == len(auto.where(confidence=0.4)) == 1
    assert len(auto.where(Condition("confidence", low=0.8, exclude=True))) == 2
    assert len(auto.where(Condition("confidence", high=0.3, exclude=True))) == 2
    assert auto.where(confidence=[None]).confidence == auto.confidence


def test_a_chosen_threshold_holds_and_says_so(groceries):
    asked = (Condition("confidence", low=0.1),)
    chosen = groceries.at(confidence=groceries.confidence)
    assert chosen.key != groceries.key
    assert chosen.where(*asked).pairs["confidence"].min() >= chosen.confidence
    assert f"below your threshold, {chosen.confidence:g}" in chosen.where(*asked).notes[-1]
    assert chosen.distribution.as_counted(asked) == (Condition("confidence", low=chosen.confidence),)
    assert "The threshold is 0.1 here" in groceries.where(*asked).notes[-1]


def test_confidences_that_the_product_cuts_stay_above_the_automatic_threshold(groceries):
    (curve,) = probability.cumulative(groceries.distribution, "confidence", None)
    assert all(len(groceries.where(cut)) == count for cut, count in curve.quantiles)
    rules = groceries.subsets(attributes=["confidence"])
    assert [len(groceries.where(*each)) for each in rules["conditions"]] == rules["predictions"].tolist()
    assert len(rules) == 4


NARROWINGS = [
    {},
    {"class": ["lemon", "orange"]},
    {"size": (None, 0.02)},
    {"true_size": (0.005, None)},
    {"confidence": (0.1, None)},
    {"scene": "normal"},
]


def assert_findings_open_their_counts(evaluation):
    found = evaluation.findings()
    for finding in found:
        opened = evaluation.where(*finding.conditions)
        assert len(opened) == len(opened.distribution.members) == finding.count
        assert f" {finding.count:,}" in f" {finding.sentence} {finding.evidence}"
        shown = examples(evaluation.distribution, finding.conditions + finding.errors, 1000)
        assert len(shown) and set(shown) <= set(opened.distribution.rows)
        outcomes = set(pair_frame(evaluation.distribution, shown)["outcome"])
        assert finding.kind == "tendency" or "correct" not in outcomes
        if finding.sentence.startswith("It misses"):
            assert outcomes <= {"missed", "location", "classification"}
            assert finding.evidence.startswith(f"{opened.outcomes()['correct']:,} of {finding.count:,} ")
    return {finding.kind for finding in found}


@pytest.mark.parametrize("wanted", NARROWINGS)
def test_a_finding_opens_what_it_counts(groceries, wanted):
    assert assert_findings_open_their_counts(groceries.where(**wanted))


def test_findings_of_a_classifier_open_what_they_count(fashion):
    assert {"class", "confidence"} <= assert_findings_open_their_counts(fashion)


def test_findings_on_real_data_open_what_they_count(detr):
    assert {"cause", "cost"} <= assert_findings_open_their_counts(detr)


@pytest.mark.parametrize("wanted", NARROWINGS)
def test_each_side_of_a_subset_opens_what_its_row_counts(groceries, wanted):
    evaluation = groceries.where(**wanted)
    for rule in evaluation.subsets(limit=40).to_dict("records"):
        for side, size, rate in ((OBJECTS, "objects", "recall"), (PREDICTIONS, "predictions", "precision")):
            if rule[size]:
                opened = evaluation.where(*rule["conditions"], side)
                assert len(opened) == rule[size]
                assert opened.probability(outcome="correct") == opened.metrics()[rate] == rule[rate]


@given(coco_files(), st.sampled_from([{}, {"size": (None, 0.05)}, {"class": "class 0"}]))
def test_a_side_holds_what_the_class_table_counts_and_nothing_ignored(files, wanted):
    evaluation = unieval.evaluate(*files, confidence=0.2, box_format="xywh").where(**wanted)
    for side in ("objects", "predictions"):
        assert len(evaluation.where(counted_as=side).pairs) == evaluation.classes()[side].sum()


def test_a_cost_says_how_many_errors_it_covers():
    far = [("cat", (200 + 20 * at, 0, 210 + 20 * at, 10), score) for at, score in enumerate([0.9, 0.4, 0.3])]
    (finding,) = scene([("cat", A)], [*far, ("cat", A, 0.2)], confidence=0.5).findings()
    assert (finding.kind, finding.count) == ("cost", 1)
    assert finding.sentence == "False alarms cost the most: 75.0 points of AP50"
    assert "fixing 3 errors" in finding.evidence and "keeps 1 of them." in finding.evidence


def test_many_errors_are_not_called_few(groceries):
    missed = groceries.where(outcome="missed")
    assert f"these {len(missed):,} errors by their result" in why_none(missed.distribution)
    assert why_none(groceries.where(outcome="correct").distribution) == "There are no errors here."


def test_the_summary_counts_what_the_filters_keep(groceries, samples):
    truth = json.loads((samples / "groceries/truth.json").read_text())
    dark = {image["id"] for image in truth["images"] if image["scene"] == "dark"}
    objects = [each["image_id"] for each in truth["annotations"] if not each.get("iscrowd")]
    said = summary(groceries.where(scene="dark").distribution)
    assert f"{len(dark)} of 300 images" in said
    assert f"{sum(image in dark for image in objects):,} of {len(objects):,} objects" in said
    assert " of " not in summary(groceries.distribution)


@given(coco_files(min_predictions=1), st.sets(st.integers(0, 2), min_size=1))
def test_a_class_filter_gives_pycocotools_ap_for_those_classes(files, labels):
    truth, results = files
    chosen = [each for at, each in enumerate(truth["categories"]) if at in labels] or truth["categories"]
    narrowed = unieval.evaluate(truth, results, box_format="xywh").where(
        one_of("class", *(each["name"] for each in chosen))
    )
    with contextlib.redirect_stdout(io.StringIO()):
        theirs = COCO()
        theirs.dataset = json.loads(json.dumps(truth))
        theirs.createIndex()
        oracle = COCOeval(theirs, theirs.loadRes(json.loads(json.dumps(results))), "bbox")
        oracle.params.catIds = [each["id"] for each in chosen]
        oracle.evaluate(), oracle.accumulate(), oracle.summarize()
    ours = narrowed.metrics()
    assert [-1 if ours[name] is None else ours[name] for name in COCO_METRICS] == pytest.approx(oracle.stats)


def test_a_class_filter_keeps_curves_costs_and_comparisons(groceries, samples):
    names = groceries.dataset.classes.names
    each = [groceries.where(**{"class": name}) for name in names]
    assert pd.DataFrame([one.error_costs() for one in each]).mean().to_dict() == pytest.approx(
        groceries.error_costs(), abs=1e-9
    )
    _, precision = curves.precision_recall(each[0].distribution)[curves.ALL_CLASSES]
    assert precision.mean() == pytest.approx(groceries.classes()["AP50"].iloc[0])
    new = unieval.evaluate(samples / "groceries/truth.json", samples / "groceries/augmented.json")
    compared = unieval.compare(groceries, new).where(**{"class": names[0]}).metrics()
    assert compared["a"]["AP"] == pytest.approx(groceries.classes()["AP"].iloc[0])


def test_a_class_filter_keeps_a_classifiers_scores(fashion, samples):
    both = pd.read_csv(samples / "fashion/truth.csv").merge(
        pd.read_csv(samples / "fashion/cnn.csv"), on="image"
    )
    name = both["label"][0]
    is_own, narrowed = both["label"] == name, fashion.where(**{"class": name})
    assert narrowed.metrics()["roc_auc"] == pytest.approx(sklearn.roc_auc_score(is_own, both[name]))
    assert narrowed.classes().loc[name].tolist() == pytest.approx(fashion.classes().loc[name].tolist())
    assert narrowed.classes()["tn"].notna().sum() == 1
    assert curves.roc(narrowed.distribution)
    compared = unieval.compare(narrowed, narrowed).metrics()["a"]
    for metric in ("roc_auc", "top5_accuracy", "log_loss"):
        assert compared[metric] == pytest.approx(narrowed.metrics()[metric])
    assert np.isfinite(narrowed.metrics()["log_loss"])
