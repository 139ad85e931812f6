"""Suggested and random fixes, out and in again, on public data and on real tools' exports."""

import pytest

import unieval
from tests.export.round_trip import random_fixes, round_trip

VOC = {"images": "many_formats/images", "classes": "many_formats/voc.names"}
GIVEN = "coco_format_v1 cvat_format labelme_format openimages_format pascalvoc_format yolo_format"
EXPORTS = (
    "cvat_polygons_potato labelstudio_agv roboflow_det_chess labelme/instance_segmentation/data_annotated"
)
CASES = [
    *((f"many_formats/gts/{name}", "many_formats/dets/abs_xyx2y2", VOC) for name in GIVEN.split()),
    *((f"tool_exports/{name}",) * 2 + ({},) for name in EXPORTS.split()),
    ("yolo_blood_cells", "yolo_blood_cells/runs/**/predictions.json", {}),
    ("yolo_polygons", "yolo_polygons", {}),
    ("voc_text/ground-truth.zip", "voc_text/pred_yolox.zip", {}),
    ("obb_coco/dota_labelTxt.zip", "obb_coco/dota_Task1.zip", {}),
    ("obb_coco/yolo_labels.zip", "obb_coco/yolo_pred_txt.zip", {"classes": "obb_coco/classes.txt"}),
    ("coco/instances_gt.json", "coco/pred_detr_r50_sam2_segm.json", {}),
    ("lvis/lvis_val_100.json", "lvis/pred_yolo_608_bbox.json", {}),
    ("keypoints_coco/person_keypoints_gt.json", "keypoints_coco/pred_blazepose_on_detr_boxes.json", {}),
    ("cifar10/ground_truth.csv", "cifar10/pred_cleanlab_model.csv", {}),
    ("multilabel_chest_xray/truth.csv", "multilabel_chest_xray/preds.csv", {}),
]


@pytest.mark.parametrize(("truth", "predictions", "beside"), CASES, ids=[case[0] for case in CASES])
def test_out_and_in_again(real_data, truth, predictions, beside):
    options, found = (
        {name: real_data / path for name, path in beside.items()},
        next(real_data.glob(predictions)),
    )
    evaluation = unieval.evaluate(real_data / truth, found, **options)
    fixes = [*evaluation.label_issues().head(60)["fix"], *random_fixes(evaluation.dataset, 1, new_class=None)]
    corrected = round_trip(evaluation, fixes, found, **options)
    assert corrected.files(only_changed=True).entries
