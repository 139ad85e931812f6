"""LVIS's rules, against the lvis package and by counting."""

import copy
import json
from collections import Counter

import numpy as np
import pytest

import unieval
from tests.protocols.worlds import lvis_files

NAMES = {"AP": "AP", "AP50": "AP50", "AP75": "AP75", "AR": "AR@300"}
NAMES |= {f"AP_{n}": f"AP{n[0]}" for n in ("small", "medium", "large", "rare", "common", "frequent")}
NAMES |= {f"AR_{n}": f"AR{n[0]}@300" for n in ("small", "medium", "large")}
AS_WRITTEN = {"box_format": "xywh", "truth_box_format": "xywh", "class_numbering": "ids"}


@pytest.fixture
def reference(tmp_path, monkeypatch):
    import lvis

    monkeypatch.setattr(np, "float", float, raising=False)

    def scored(truth, results, cap=300):
        (path := tmp_path / "reference.json").write_text(json.dumps(truth))
        true = lvis.LVIS(str(path))
        evaluator = lvis.LVISEval(true, lvis.LVISResults(true, copy.deepcopy(results), cap), "bbox")
        evaluator.run()
        return evaluator.get_results()

    return scored


def assert_equal(evaluation, expected, tolerance=1e-9):
    metrics = evaluation.metrics()
    ours = {theirs: -1 if metrics[name] is None else metrics[name] for name, theirs in NAMES.items()}
    assert ours == pytest.approx({name: expected[name] for name in ours}, abs=tolerance)


@pytest.mark.parametrize("seed", range(24))
def test_the_thirteen_numbers_equal_the_lvis_package(reference, seed):
    """Every other world passes the cap of 300, and some pass COCO's cap of 100 for a class."""
    truth, results = lvis_files(seed, each=450 if seed % 2 else 30, classes=2 if seed % 3 == 0 else 6)
    assert_equal(unieval.evaluate(truth, results, **AS_WRITTEN), reference(truth, results))


def test_the_cap_cuts_hits_and_can_be_lifted(reference):
    truth, results = lvis_files(1, each=900, classes=2)
    capped, lifted = (unieval.evaluate(truth, results, max_predictions=n, **AS_WRITTEN) for n in (None, 2000))
    assert_equal(lifted, reference(truth, results, 2000))
    assert capped.metrics()["AR"] < lifted.metrics()["AR"]


def test_a_filter_equals_the_files_cut_down(reference):
    truth, results = lvis_files(3, images=8)
    evaluation, kept = unieval.evaluate(truth, results, **AS_WRITTEN), (2, 3, 7)
    rare = evaluation.where(frequency="rare").metrics()
    assert rare["AP"] == pytest.approx(reference(truth, results)["APr"]) and rare["AP_frequent"] is None
    truth["images"] = [each for each in truth["images"] if each["id"] in kept]
    truth["annotations"] = [each for each in truth["annotations"] if each["image_id"] in kept]
    expected = reference(truth, [each for each in results if each["image_id"] in kept])
    assert_equal(evaluation.where(image=[f"{id}.jpg" for id in kept]), expected)
    part = unieval.evaluate(
        lvis_files(3, images=8)[0],
        [each for each in results if each["image_id"] in kept],
        only_predicted_images=True,
        **AS_WRITTEN,
    )
    assert_equal(part, expected)


def test_each_unjudged_prediction_has_its_reason():
    truth, results = lvis_files(5, images=8, each=320)
    expected = Counter()
    for image in truth["images"]:
        own = sorted((r for r in results if r["image_id"] == image["id"]), key=lambda r: -r["score"])
        present = {each["category_id"] for each in truth["annotations"] if each["image_id"] == image["id"]}
        for place, result in enumerate(own):
            if place >= 300:
                expected["over the cap"] += 1
            elif not result["bbox"][2]:
                expected["no area"] += 1
            elif result["category_id"] not in {*present, *image["neg_category_ids"]}:
                expected["class not checked"] += 1
            elif result["category_id"] in image["not_exhaustive_category_ids"]:
                expected["class partly labelled"] += 1
    evaluation = unieval.evaluate(truth, results, confidence=0, **AS_WRITTEN)
    names = {each["id"]: each["name"] for each in truth["categories"]}
    for image in truth["images"]:
        for id in image["not_exhaustive_category_ids"]:
            found = evaluation.where(image=image["file_name"], true_class=names[id], outcome="correct")
            expected["class partly labelled"] -= len(found)
    assert len(expected) == 4
    assert Counter(evaluation.where(outcome="ignored").pairs["ignored_because"]) == expected


def test_the_option_overrides_the_files_and_says_so():
    truth, results = lvis_files(2)
    by_lvis, by_coco = (unieval.evaluate(truth, results, protocol=n, **AS_WRITTEN) for n in (None, "coco"))
    assert by_coco.metrics()["AP"] < by_lvis.metrics()["AP"] and "AP_rare" not in by_coco.metrics()
    assert any("judges them all" in alert for alert in by_coco.alerts)
    with pytest.raises(unieval.InputError, match="protocol of LVIS and the other by that of COCO"):
        unieval.compare(by_lvis, by_coco)
    with pytest.raises(unieval.InputError, match="Choose from coco"):
        unieval.evaluate(truth, results, protocol="lvs")
    with pytest.raises(unieval.InputError, match='"lvis" scores detection or segmentation'):
        unieval.evaluate({"a.jpg": "cat"}, {"a.jpg": "cat"}, protocol="lvis")


def test_an_export_is_lvis_again_and_no_unjudged_class_is_called_a_missing_label(tmp_path):
    truth, results = lvis_files(4, images=12)
    evaluation = unieval.evaluate(truth, results, **AS_WRITTEN)
    written = evaluation.corrected([]).save(tmp_path / "again.json")
    assert unieval.evaluate(written, results, **AS_WRITTEN).metrics() == evaluation.metrics()
    unjudged = evaluation.at(confidence=0).where(ignored_because="class not checked").pairs
    issues = evaluation.label_issues(min_probability=0)
    suggested = set(zip(issues["image"], issues["suggested_class"], strict=True))
    assert suggested and suggested.isdisjoint(
        zip(unjudged["image"], unjudged["predicted_class"], strict=True)
    )


@pytest.mark.parametrize("model", ["pred_yolo_608_bbox", "pred_4_detr_bbox", "pred_4_detr_sam2_segm"])
def test_real_files(real_data, model):
    expected = json.loads((real_data / "lvis/expected.json").read_text())[model]
    files = real_data / "lvis" / expected["truth"], real_data / "lvis" / f"{model}.json"
    evaluation = unieval.evaluate(*files)
    assert evaluation.task == {"bbox": "detection", "segm": "segmentation"}[expected["iou_type"]]
    assert_equal(evaluation, expected, 1e-6)
    by_coco = unieval.evaluate(*files, protocol="coco").metrics()["AP"]
    assert by_coco == pytest.approx(expected["AP_if_scored_by_the_plain_COCO_rule"], abs=1e-6)
