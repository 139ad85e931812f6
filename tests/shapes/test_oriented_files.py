"""One turned box, as each tool writes it."""

import json
import math

import numpy as np
import pytest

import unieval
from tests.shapes.files import coco, files
from unieval.core.errors import AmbiguousInput, InputError
from unieval.geometry.oriented import turned
from unieval.readers import read

# 100 by 50 about (200, 100), turned clockwise by the angle of a 3-4-5 triangle, in an image of 400 by 200.
CORNERS = [[175, 50], [255, 110], [225, 150], [145, 90]]
RADIANS = math.atan2(3, 4)
DEGREES = math.degrees(RADIANS)
PIXELS = " ".join(map(str, np.ravel(CORNERS)))
SHARES = " ".join(map(str, np.ravel(np.divide(CORNERS, [400, 200]))))
RESULT = {"image_id": "a", "category_id": 1, "score": 0.9}


def voc(shape):
    size = "<size><width>400</width><height>200</height></size>"
    return files(a_xml=f"<annotation>{size}<object><name>ship</name>{shape}</object></annotation>")


def labelme(kind, points=CORNERS):
    return files(a_json={"shapes": [{"label": "ship", "points": points, "shape_type": kind}]})


CVAT_COCO = coco(bbox=[150, 75, 100, 50], area=5000, attributes={"rotation": DEGREES})
STUDIO = {"x": 43.75, "y": 25, "width": 25, "height": 25, "rotation": DEGREES, "rectanglelabels": ["ship"]}
TRUTHS = {
    "DOTA": files(a_txt=f"imagesource:GoogleEarth\ngsd:0.1\n{PIXELS} ship 0\n", b_txt="gsd:null\n"),
    "DOTA with no flag": files(a_txt=f"{PIXELS} ship\r\n", b_txt=""),
    "COCO": coco(poly=np.ravel(CORNERS).tolist()),
    "CVAT's COCO": CVAT_COCO,
    "CVAT": files(
        a_xml='<annotations><image name="a.jpg" width="400" height="200"><box label="ship" xtl="150" '
        f'ytl="75" xbr="250" ybr="125" rotation="{DEGREES}"/></image></annotations>'
    ),
    "CVAT's VOC": voc(
        "<bndbox><xmin>150</xmin><ymin>75</ymin><xmax>250</xmax><ymax>125</ymax></bndbox><attributes>"
        f"<attribute><name>rotation</name><value>{DEGREES}</value></attribute></attributes>"
    ),
    "roLabelImg": voc(
        f"<robndbox><cx>200</cx><cy>100</cy><w>100</w><h>50</h><angle>{RADIANS}</angle></robndbox>"
    ),
    "LabelMe": labelme("oriented_rectangle"),
    "X-AnyLabeling": labelme("rotation"),
    "Label Studio": files(
        a_json=[
            {
                "data": {"image": "a.jpg"},
                "annotations": [
                    {"result": [{"original_width": 400, "original_height": 200, "value": STUDIO}]}
                ],
            }
        ]
    ),
}
PREDICTIONS = {
    "DOTA": files(Task1_ship_txt=f"a 0.9 {PIXELS}\n", Task1_car_txt=""),
    "YOLO": files(a_txt=f"1 {SHARES} 0.9\n"),
    "rbox": [RESULT | {"rbox": [200, 100, 100, 50, RADIANS]}],
    "obb": [RESULT | {"obb": [200, 100, 100, 50, RADIANS]}],
    "poly": [RESULT | {"poly": np.ravel(CORNERS).tolist()}],
}


@pytest.mark.parametrize("name", TRUTHS)
def test_each_truth(name):
    dataset = read(TRUTHS[name], PREDICTIONS["DOTA"])
    assert dataset.task.name == "oriented" and dataset.reading.tasks == ("detection", "oriented")
    assert dataset.objects.shapes.corners[0] == pytest.approx(np.array(CORNERS))
    assert dataset.objects.label.tolist() == dataset.predictions.label.tolist()


@pytest.mark.parametrize("name", PREDICTIONS)
def test_each_kind_of_predictions(name):
    dataset = read(CVAT_COCO, PREDICTIONS[name])
    assert dataset.predictions.shapes.corners[0] == pytest.approx(np.array(CORNERS))
    assert dataset.predictions.score.tolist() == [0.9]


@pytest.mark.parametrize("name", [name for name in TRUTHS if name != "roLabelImg"])
def test_upright_predictions_are_judged_by_the_turned_boxes_bounds(name):
    table = [{"image": "a.jpg", "label": "ship", "xmin": 145, "ymin": 50, "xmax": 255, "ymax": 150}]
    evaluation = unieval.evaluate(TRUTHS[name], table)
    assert evaluation.task == "detection" and evaluation.pairs["iou"].tolist() == [pytest.approx(1)]
    assert "upright bounds" in " ".join(evaluation.notes)


def test_a_difficult_object_need_not_be_found():
    evaluation = unieval.evaluate(
        files(a_txt=f"{PIXELS} ship 0\n1 1 9 1 9 9 1 9 ship 1"), PREDICTIONS["DOTA"]
    )
    assert evaluation.metrics()["VOC_AP"] == evaluation.metrics()["recall"] == 1


@pytest.mark.parametrize("name", ["DOTA", "CVAT's COCO"])
def test_exported_labels_read_back_the_same(name, tmp_path):
    path = unieval.evaluate(TRUTHS[name], PREDICTIONS["DOTA"]).export(tmp_path / "labels.json")
    assert read(path, []).objects.shapes.corners[0] == pytest.approx(np.array(CORNERS))


def test_four_points_ask_only_where_neither_side_settles_them():
    uneven, polygon = "0 0.1 0.1 0.5 0.2 0.6 0.7 0.1 0.4", "0 0.1 0.1 0.5 0.2 0.6 0.7 0.3 0.6 0.1 0.4"
    truth = files(a_txt=uneven)
    assert read(truth, files(a_txt=f"0 {SHARES} 0.9")).task.name == "oriented"
    assert read(truth, files(a_txt=f"{polygon} 0.9")).task.name == "segmentation"
    assert read(files(a_txt=f"0 {SHARES}"), files(a_txt=f"{polygon} 0.9")).task.name == "segmentation"
    with pytest.raises(AmbiguousInput) as asked:
        read(truth, predictions := files(a_txt=f"{uneven} 0.9"))
    tasks = [read(truth, predictions, **answer.options).task.name for answer in asked.value.answers]
    assert tasks == ["oriented", "segmentation"]


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        (files(a_txt=f"{PIXELS} ship 0\n0 0 9 9 9 0 0 5 ship 0"), r"a\.txt, line 2: .* cross"),
        (files(a_txt=f"{PIXELS} ship 0\n0 0 3 3 6 6 9 9 ship 0"), r"a\.txt, line 2: .* no area"),
        (files(a_txt=f"{PIXELS} ship 0\n0 0 9 0 9 9 ship 0"), r"a\.txt, line 2: expected four corners"),
        (files(a_txt=f"{PIXELS} ship 0\n0 0 9 0 9 nan 0 9 ship"), r"a\.txt, line 2: .* finite"),
        (files(a_txt=f"0 {SHARES}\n" * 4 + f"0 {SHARES} 0.3 0.3"), r"a\.txt, line 5: .* four corners"),
        (coco(rbox=[9, 9, 5, 0, 1]), "annotation 1: .* no area"),
        (coco(rbox=[9, 9, 5, 1]), "annotation 1: .* four corners"),
        (labelme("rotation", CORNERS[:3]), r"a\.json.*3 corners"),
    ],
)
def test_a_faulty_box_is_named(truth, message):
    with pytest.raises(InputError, match=message):
        read(truth, [])


def test_a_faulty_result_is_named():
    with pytest.raises(InputError, match=r"Task1_ship\.txt, line 2: expected an image"):
        read(TRUTHS["DOTA"], files(Task1_ship_txt=f"a 0.9 {PIXELS}\na 0.9 1 2 3 4"))


def test_label_fixes_hold_oriented_boxes_and_keep_the_others_turned(tmp_path):
    """Two unlabelled ships lie side by side, within nearly the same bounds."""
    ships = [turned([10 + at * 9, 95, 100, 5], 45).ravel().tolist() for at in range(2)]
    results = [RESULT | {"image_id": 1, "poly": poly} for poly in [*ships, np.ravel(CORNERS).tolist()]]
    evaluation = unieval.evaluate(CVAT_COCO, results)
    issues = evaluation.label_issues(min_probability=0)
    assert issues["kind"].tolist() == ["missing_object"] * 2
    corrected = evaluation.corrected(issues)
    again = unieval.evaluate(json.loads(corrected.to_bytes()), results)
    for each in (corrected.evaluation, again):
        assert each.pairs["iou"].tolist() == pytest.approx([1, 1, 1], abs=1e-5)
