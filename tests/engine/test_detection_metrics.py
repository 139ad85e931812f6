import copy
import json

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pycocotools import mask as rle

import unieval
from tests.oracles import pycocotools_metrics, tidecv_costs
from tests.scenes import A, coco_files, scene
from unieval.analysis.metrics.coco import COCO_METRICS
from unieval.analysis.metrics.protocol import Lots
from unieval.analysis.metrics.scorer import Scorer


def twelve(evaluation):
    metrics = evaluation.metrics()
    return pytest.approx({name: metrics[name] for name in COCO_METRICS}, abs=1e-12)


@given(coco_files(min_predictions=1), st.sampled_from([None, 0.6]))
def test_boxes_equal_pycocotools_whatever_the_threshold(files, confidence):
    assert pycocotools_metrics(*files) == twelve(
        unieval.evaluate(*files, confidence=confidence, box_format="xywh")
    )


@settings(max_examples=25)
@given(coco_files(min_predictions=1))
def test_masks_equal_pycocotools(files):
    truth, results = copy.deepcopy(files)
    for at, each in enumerate(truth["annotations"] + results):
        x, y, width, height = each["bbox"]
        corners = [x, y, x + width, y, x + width, y + height, x, y + height]
        mask = rle.frPyObjects([corners[:6] if at % 3 == 0 else corners], 200, 200)[0]
        each["segmentation"] = {"size": [200, 200], "counts": mask["counts"].decode()}
    for each in results:
        del each["bbox"]
    assert pycocotools_metrics(truth, results, "segm") == twelve(unieval.evaluate(truth, results))


@given(coco_files(min_predictions=1))
def test_ap_follows_conditions_on_images(files):
    images = files[0]["images"][::2]
    chosen = unieval.evaluate(*files, box_format="xywh").where(image=[image["file_name"] for image in images])
    assert pycocotools_metrics(*files, image_ids=[image["id"] for image in images]) == twelve(chosen)


@settings(max_examples=20)
@given(coco_files(min_predictions=1))
def test_a_choice_of_lots_scores_as_a_file_of_just_their_images(files):
    truth, results = files
    evaluation = unieval.evaluate(truth, results, box_format="xywh")
    lots = Lots(np.arange(len(truth["images"])) % 2, 2)
    measured = Scorer(evaluation.distribution, lots)(np.array([True, False])).overall
    kept = evaluation.dataset.images.ids[::2]
    part = truth | {
        "images": [each for each in truth["images"] if each["id"] in kept],
        "annotations": [each for each in truth["annotations"] if each["image_id"] in kept],
    }
    found = [each for each in results if each["image_id"] in kept]
    assume(found)  # pycocotools cannot read an empty list
    expected = pycocotools_metrics(part, found)
    assert {name: measured[name] for name in COCO_METRICS} == pytest.approx(expected, abs=1e-12)


def row_of_cats(count):
    return [("cat", (at * 5, 0, at * 5 + 4, 4)) for at in range(count)]


def test_perfect_predictions_score_one_past_the_cap():
    evaluation = scene(row_of_cats(150), [(*cat, 0.9) for cat in row_of_cats(150)])
    assert evaluation.metrics()["AP"] == evaluation.metrics()["AR100"] == 1
    assert "lifted" in evaluation.notes[-1]


def test_the_cap_holds_otherwise():
    evaluation = scene([("cat", A)], [*[(*cat, 0.9) for cat in row_of_cats(100)], ("cat", A, 0.1)])
    assert (evaluation.metrics()["AP"], evaluation.outcomes()["correct"]) == (0, 1)
    assert evaluation.notes == evaluation.alerts and "leaves out 1 correct" in evaluation.alerts[0]


def test_no_predictions_score_zero():
    evaluation = scene([("cat", A)], [])
    metrics = evaluation.metrics()
    assert (metrics["AP"], metrics["recall"], metrics["precision"], metrics["f1"]) == (0, 0, None, 0)
    assert evaluation.error_costs()["background"] == 0


def test_error_costs_equal_tidecv(real_data):
    truth = json.loads((real_data / "coco/instances_gt.json").read_text())
    truth["annotations"] = [each for each in truth["annotations"] if not each["iscrowd"]]
    present = {each["category_id"] for each in truth["annotations"]}
    results = json.loads((real_data / "coco/pred_detr_r50_bbox.json").read_text())
    results = [each for each in results if each["category_id"] in present]
    costs = unieval.evaluate(truth, results, class_weight=0.5, iou_weight=0.5).error_costs()
    assert costs == pytest.approx(tidecv_costs(truth, results), abs=5e-4)


@pytest.mark.parametrize("model", ["detr_r50", "ssdlite_mnv2"])
@pytest.mark.parametrize(("kind", "row"), [("bbox", ""), ("sam2_segm", " (bbox key dropped)")])
def test_real_coco_numbers(real_data, model, kind, row):
    folder = real_data / "coco"
    expected = json.loads((folder / "expected.json").read_text())["results"][f"pred_{model}_{kind}{row}"][
        "stats"
    ]
    metrics = unieval.evaluate(folder / "instances_gt.json", folder / f"pred_{model}_{kind}.json").metrics()
    assert [metrics[name] for name in COCO_METRICS] == pytest.approx(expected, abs=1e-6)


def test_real_coco_outcomes(real_data):
    folder = real_data / "coco"
    evaluation = unieval.evaluate(
        folder / "instances_gt.json", folder / "pred_detr_r50_bbox.json", confidence=0.5
    )
    assert list(evaluation.outcomes().values()) == [1180, 313, 399, 86, 124, 117, 497, 398]
    assert list(evaluation.at(pairing="paper").outcomes().values()) == [
        1180,
        313,
        413,
        78,
        116,
        119,
        497,
        391,
    ]
    leading = evaluation.where(leading=True).pairs
    assert leading["size_error"].value_counts().to_dict() == {"precise": 1033, "larger": 195, "smaller": 139}
    assert leading["shift"].value_counts()[["precise", "left", "right"]].tolist() == [1106, 66, 47]


@pytest.mark.parametrize(
    ("truth", "predictions", "metric", "published"),
    [
        (
            "cocoapi_results/instances_val2014_100.json",
            "instances_val2014_fakebbox100_results.json",
            "AP",
            "0.504581",
        ),
        (
            "cocoapi_results/instances_val2014_100.json",
            "instances_val2014_fakesegm100_results.json",
            "AP",
            "0.319545",
        ),
        ("detectron2/fruit_val_coco_format.json", "coco_instances_results.json", "AP", "0.757732"),
        ("voc_text/ground-truth.zip", "pred_yolox.zip", "VOC_AP", "0.8415"),
        ("voc_text/ground-truth.zip", "pred_yolov4_tiny.zip", "VOC_AP", "0.7139"),
        ("voc_toy/gts_vocpascal_format", "dets_classname_abs_xyx2y2", "VOC_AP", "0.8958"),
        ("voc_toy/gts_vocpascal_format", "dets_classname_abs_xyx2y2", "VOC07_AP", "0.8864"),
    ],
)
def test_published_numbers(real_data, truth, predictions, metric, published):
    value = unieval.evaluate(real_data / truth, (real_data / truth).parent / predictions).metrics()[metric]
    assert f"{value:.{len(published) - 2}f}" == published
