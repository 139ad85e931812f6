"""Images as tasks for CVAT and Label Studio."""

import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from lxml import etree

import unieval
from tests.export.test_round_trip import CLASSES, FOUND, SCENE, SCORES, TRUTHS
from tests.readers import writers as w
from unieval.analysis.label_issues.fixes import Fix

TASKS = {"cvat": "annotations.xml", "label_studio": "tasks.json"}
OF_TASK = {"detection": "coco", "segmentation": "yolo polygons", "oriented": "dota", "keypoints": "yolo pose"}


def evaluated(task="detection", **options):
    truth = w.bunch(TRUTHS[OF_TASK[task]][0])
    return unieval.evaluate(truth, FOUND, images=w.bunch(w.pictures(SCENE)), task=task, **options)


@pytest.mark.parametrize("tool", TASKS)
def test_a_selection_brings_its_images_with_all_predictions_above_the_threshold(tool, tmp_path):
    missed = evaluated(confidence=0.3).where(outcome="missed")
    images = {image for image, *_, score in SCENE.predictions if score < 0.3}
    kept = [each for each in SCENE.predictions if each[0] in images and each[-1] >= 0.3]
    folder = missed.export_tasks(tmp_path / "tasks", tool)
    assert {path.stem for path in (folder / "images").iterdir()} == set(map(w.stem, images))
    assert 0 < len(images) < SCENE.images
    again = unieval.evaluate(w.coco(SCENE), folder / TASKS[tool]).dataset
    read, wanted = w.rows(again, "predictions"), w.expected(replace(SCENE, predictions=kept), "predictions")
    assert [row[:2] for row in read] == [row[:2] for row in wanted]
    assert np.allclose([row[2:] for row in read], [row[2:] for row in wanted])


@pytest.mark.parametrize("tool", TASKS)
@pytest.mark.parametrize("task", ["segmentation", "oriented"])
def test_shapes_are_drawn_where_the_model_has_them(tool, task, tmp_path):
    folder = evaluated(task, confidence=0).export_tasks(tmp_path / "tasks", tool)
    own = {**FOUND, "annotations": [{**each, "score": None} for each in FOUND["annotations"]]}
    pairs = unieval.evaluate(own, folder / TASKS[tool], task=task, confidence=0).pairs
    assert len(pairs) == len(SCENE.predictions)
    assert (pairs["outcome"] == "correct").all()
    assert pairs["iou"].median() > 0.9


def test_flagged_images_have_their_comments_and_their_corrected_labels(tmp_path):
    evaluation, (_, _, *box) = evaluated(), SCENE.objects[3]
    fixes = [
        Fix(kind="flag", image="img001.jpg", comment='<blurred> & "dark"\x07', edit=1),
        Fix(kind="wrong_class", image="img001.jpg", true_class="cat", box=tuple(box), new_class="fox"),
    ]
    corrected = evaluation.corrected(fix.key for fix in fixes)
    assert corrected.flags == {"img001.jpg": fixes[0].comment}

    with zipfile.ZipFile(corrected.export_flagged(tmp_path / "a.zip", "cvat", with_labels=True)) as archive:
        assert archive.namelist() == ["annotations.xml", "labels.json", "images/img001.jpg"]
        root, listed = (
            etree.fromstring(archive.read("annotations.xml")),
            json.loads(archive.read("labels.json")),
        )
    assert root.xpath("image/box[@source='manual']/@label") == ["fox", "dog", "bird"]
    assert root.findtext("image/tag/attribute") == '<blurred> & "dark" '
    assert set(root.xpath("image/*/@label")) == {label["name"] for label in listed}

    folder = corrected.export_flagged(tmp_path / "b", "label_studio", with_labels=True, image_url="s3://set/")
    (task,) = json.loads((folder / "tasks.json").read_bytes())
    assert task["data"] == {"image": "s3://set/img001.jpg", "comment": fixes[0].comment}
    names = [each["value"]["rectanglelabels"][0] for each in task["annotations"][0]["result"]]
    assert names == ["fox", "dog", "bird"]
    assert set(names) < set(etree.parse(folder / "interface.xml").xpath("RectangleLabels/Label/@value"))


def test_classes_are_choices_and_tags(tmp_path):
    evaluation = unieval.evaluate(w.bunch(CLASSES["csv"]), SCORES)
    tasks = json.loads(evaluation.export_tasks(tmp_path / "tasks.json", "label_studio").read_bytes())
    assert [task["predictions"][0]["result"][0]["value"]["choices"][0] for task in tasks] == [
        *SCORES.idxmax(axis=1)
    ]
    tags = etree.parse(evaluation.export_tasks(tmp_path / "tasks.xml", "cvat")).xpath("image/tag/@label")
    assert tags == [*SCORES.idxmax(axis=1)]


def test_keypoints_go_with_their_box(tmp_path):
    evaluation, record = evaluated("keypoints", confidence=0), FOUND["annotations"][0]
    root = etree.parse(evaluation.export_tasks(tmp_path / "tasks.xml", "cvat"))
    box, points = root.xpath("image[1]/*[@group_id='1']")
    written = [pair.split(",") for pair in points.get("points").split(";")]
    assert float(box.get("xtl")) == record["bbox"][0]
    assert np.array_equal(np.array(written, float), np.reshape(record["keypoints"], (-1, 3))[:, :2])
    tasks = json.loads(evaluation.export_tasks(tmp_path / "tasks.json", "label_studio").read_bytes())
    box, *points = tasks[0]["predictions"][0]["result"][:4]
    assert [point["parentID"] for point in points] == [box["id"]] * 3
    assert points[0]["value"]["x"] == pytest.approx(100 * record["keypoints"][0] / w.WIDTH)


def test_no_name_leads_out_of_the_folder(tmp_path):
    truth = w.coco(SCENE)
    truth["images"][0]["file_name"], truth["images"][1]["file_name"] = (
        "../../img000.jpg",
        "C:\\set\\img001.jpg",
    )
    evaluation = unieval.evaluate(truth, w.results(SCENE), images=w.bunch(w.pictures(SCENE)))
    folder = evaluation.export_tasks(tmp_path / "tasks", "cvat")
    assert len(list(folder.rglob("*.jpg"))) == SCENE.images
    assert list(tmp_path.iterdir()) == [folder]


def test_what_cannot_be_exported_is_refused(tmp_path):
    unsized = unieval.evaluate(w.bunch(w.yolo(SCENE)), w.bunch(w.yolo(SCENE, "predictions")))
    for evaluation, name, tool, reason in [
        (unsized, "tasks", "cvat", "needs the size of each image"),
        (evaluated(), "tasks", "paint", "Choose from cvat, label_studio"),
        (evaluated(), "tasks.json", "cvat", "end the name in .zip or .xml"),
    ]:
        with pytest.raises(unieval.InputError, match=reason):
            evaluation.export_tasks(tmp_path / name, tool)
    with pytest.raises(unieval.InputError, match="no images"):
        evaluated().corrected([]).export_flagged(tmp_path / "tasks", "cvat")
    assert not list(tmp_path.iterdir())
    assert unsized.export_tasks(tmp_path / "tasks.json", "label_studio").exists()
