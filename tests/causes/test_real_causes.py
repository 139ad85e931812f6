import json

import numpy as np
import pandas as pd
import pytest

import unieval
from unieval.readers import unbundle
from unieval.readers.io.files import as_files


@pytest.mark.parametrize("model", ["detr_r50", "ssdlite_mnv2"])
def test_on_coco_size_explains_the_rest(real_data, model):
    folder = real_data / "coco"
    evaluation = unieval.evaluate(folder / "instances_gt.json", folder / f"pred_{model}_bbox.json")
    (cause,) = evaluation.causes().itertuples()
    explained_by = evaluation.subsets().set_index("rule").explained_by
    assert cause.attributes == ("size",) and explained_by["Cut off at the border: no"] == cause.rule
    assert explained_by["Class group: kitchen"] == "its classes"


@pytest.mark.parametrize("model", ["yolox", "yolov4_tiny"])
def test_on_voc_crowding_follows_size(real_data, model):
    evaluation = unieval.evaluate(
        *(real_data / "voc_text" / f"{each}.zip" for each in ("ground-truth", f"pred_{model}"))
    )
    assert evaluation.causes()["attributes"].tolist() == [("size",), ("overlap",)]


def test_false_alarms_on_blood_cells_touch_the_border(real_data):
    bundle = unbundle(as_files(real_data / "yolo_blood_cells"))
    evaluation = unieval.evaluate(bundle.truth, bundle.predictions["test"], **bundle.options)
    assert evaluation.causes()["attributes"][0] == ("size",)
    (found,) = (each for each in evaluation.findings() if each.kind == "signature")
    assert found.sentence == "56 of its 58 false alarms touch the border" and "54%" in found.evidence
    assert len(evaluation.where(*found.conditions)) == 56


def test_cifar_leads_with_cats_and_dogs(real_data):
    labels, scores = (np.load(real_data / "cifar10" / f"{name}.npy") for name in ("labels", "probabilities"))
    first = unieval.evaluate(labels, scores).findings()[0]
    assert first.sentence == f"It takes “3” for “5” {((labels == 3) & (scores.argmax(1) == 5)).sum()} times"


def test_a_coco_model_lacks_most_of_lvis_classes(real_data):
    files = real_data / "lvis/lvis_val_100.json", real_data / "lvis/pred_yolo_608_bbox.json"
    truth, predictions = (json.loads(each.read_bytes()) for each in files)
    named = {each["category_id"] for each in predictions}
    labels = [each["category_id"] for each in truth["annotations"]]
    first = unieval.evaluate(*files).findings()[0]
    lacking = len(set(labels) - named)
    assert first.sentence == f"It never predicts {lacking} of the {len(set(labels))} labelled classes"
    assert first.count == sum(each not in named for each in labels)


def test_chest_x_rays_are_spoken_of_as_images_with_labels(real_data):
    files = [real_data / "multilabel_chest_xray" / f"{name}.csv" for name in ("truth", "preds")]
    evaluation, (truth, scores) = unieval.evaluate(*files), map(pd.read_csv, files)
    (found,) = (each for each in evaluation.findings() if "Pneumonia" in each.sentence)
    assert found.sentence == "It misses “Pneumonia” in all the images that have it"
    assert found.count == truth["Finding Labels"].str.contains("Pneumonia").sum()
    assert scores["prob_Pneumonia"].max() < evaluation.confidence and "No score" in found.evidence
    assert "labels" not in {each.kind for each in evaluation.advice()}
