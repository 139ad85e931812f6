"""Each format goes out and in again with exactly the fixes made, and the metrics that were shown."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest

import unieval
from tests.export.round_trip import random_fixes, round_trip
from tests.readers import writers as w
from unieval.geometry.oriented import turned

SCENE = w.random_scene()
SIZE = np.array([w.WIDTH, w.HEIGHT])
FOUND = w.coco(SCENE, "predictions", masks=True)
for record in FOUND["annotations"]:
    x, y, width, height = record["bbox"]
    record["poly"] = turned(record["bbox"], 30).ravel().tolist()
    record["keypoints"] = [x + 2, y + 3, 2, x + width / 2, y + height / 2, 2, x + width - 1, y + 5, 2]


def lines(line, names=None):
    return w.text_files(SCENE, "objects", lambda label, box, _: line(label, box)) | (names or {})


def pose(label, box, flag=(2,)):
    x, y, width, height = box
    points = np.array([[x + 2, y + 3], [x + width / 2, y + height / 2], [x + width - 2, y + 4]]) / SIZE
    return [label, *w.shares(*box), *(n for point in points.tolist() for n in (*point, *flag))]


def pose_project(step):
    return {"data.yaml": f"kpt_shape: [3, {step}]\nnames:\n  0: cat\n  1: dog\n  2: bird  # the last\n"}


def coco(change=lambda record: {}, indent=None, **options):
    document = w.coco(SCENE, **options)
    for id, record in enumerate(document["annotations"], 1):
        record |= {"id": id} | change(record)
    return {"truth.json": json.dumps(document, indent=indent)}


def cvat(element):
    def image(at):
        shapes = "".join(
            f"    {element(name, *box, at * 100 + n + 1)}\n"
            for n, (name, box) in enumerate(w.on_image(SCENE, at))
        )
        return (
            f'  <image name="{w.stem(at)}.jpg" width="{w.WIDTH}" height="{w.HEIGHT}">\n{shapes}  </image>\n'
        )

    return {"annotations.xml": f"<annotations>\n{''.join(map(image, range(SCENE.images)))}</annotations>\n"}


def cvat_outline(name, x, y, width, height, group):
    """In turn: a polygon, an ellipse, a brush mask, and two polygons in a group."""
    polygon = (
        f'<polygon label="{name}" group_id="{group}" points="{x},{y};{x + width},{y};{{}},{y + height}"/>'
    )
    return [
        polygon.format(x),
        f'<ellipse label="{name}" cx="{x + width / 2}" cy="{y + height / 2}" rx="{width / 2}" ry="9"/>',
        f'<mask label="{name}" rle="1, {width * 9 - 1}" left="{x}" top="{y}" width="{width}" height="9"/>',
        f'{polygon.format(x)}<points label="{name}" points="1,1"/>{polygon.format(x + width)}',
    ][(group + group // 100) % 4]


def labelme(kind, points):
    files = w.labelme(SCENE)
    for image, document in enumerate(files.values()):
        shapes = w.on_image(SCENE, image)
        document["shapes"] = [
            {"label": n, "shape_type": kind, "points": points(box).tolist()} for n, box in shapes
        ]
    return {name: json.dumps(document, indent=2) for name, document in files.items()}


def label_studio(change):
    (tasks,) = w.label_studio(SCENE).values()
    for result in (result for task in tasks for result in task["annotations"][0]["result"]):
        result["value"] = change(result["value"])
    return {"project.json": tasks}


def as_polygon(value):
    points = turned([value[key] for key in ("x", "y", "width", "height")], 0).tolist()
    return {"points": points, "polygonlabels": value["rectanglelabels"]}


def voc_turned(tool):
    def element(name, x, y, width, height):
        if tool == "roLabelImg":
            box = f"<cx>{x + width / 2}</cx><cy>{y + height / 2}</cy><w>{width}</w><h>{height}</h>"
            return f"<object><name>{name}</name><robndbox>{box}<angle>0.5</angle></robndbox></object>"
        box = f"<xmin>{x}</xmin><ymin>{y}</ymin><xmax>{x + width}</xmax><ymax>{y + height}</ymax>"
        turn = "<attributes><attribute><name>rotation</name><value>30.0</value></attribute></attributes>"
        return f"<object><name>{name}</name><bndbox>{box}</bndbox>{turn}</object>"

    objects = (w.on_image(SCENE, image) for image in range(SCENE.images))
    return {
        f"{w.stem(image)}.xml": f"<annotation>{''.join(element(n, *box) for n, box in own)}</annotation>"
        for image, own in enumerate(objects)
    }


def table(ending, **columns):
    return w.saved(w.frame(SCENE, "objects").assign(**columns), ending)


def in_one_cell(header, cell):
    frame = w.frame(SCENE, "objects")[["image", "label"]].assign(image_width=w.WIDTH, image_height=w.HEIGHT)
    return frame.assign(**{header: [cell(*box) for _, _, *box in SCENE.objects]})


def runs(x, y, width, height):
    return " ".join(f"{column * w.HEIGHT + y + 1} {height}" for column in range(x, x + width))


def nested(ending, objects):
    """A row an image. The last has no objects, and the one before it no row."""
    rows = [
        {"file_name": f"{w.stem(at)}.jpg", "site": {"id": at}}
        | objects(w.on_image(SCENE, at) if at < 10 else [])
        for at in (*range(10), 11)
    ]
    return w.saved(pd.DataFrame(rows), ending)


def as_lists(own):
    columns = {"bbox": [box for _, box in own], "category": [name for name, _ in own]}
    return {"objects": columns | {"area": [box[2] * box[3] for _, box in own]}}


def as_records(own):
    edges = ("xmin", "ymin", "xmax", "ymax")
    return {"objects": [{"label": n, "box": dict(zip(edges, w.corners(*b), strict=True))} for n, b in own]}


NAMES = w.data_yaml(SCENE)
BOXES, MASKS, ORIENTED = ("detection",), ("detection", "segmentation"), ("detection", "oriented")
POSES = ("detection", "keypoints")
TRUTHS = {
    "coco": (coco(), BOXES),
    "coco, indented polygons": (coco(indent=2, masks=True), MASKS),
    "coco poly": (coco(lambda r: {"poly": turned(r["bbox"], 30).ravel().tolist()}), ORIENTED),
    "coco from cvat": (coco(lambda r: {"attributes": {"rotation": 30}}), ORIENTED),
    "coco rbox": (coco(lambda r: {"rbox": [*w.shares(*r["bbox"]) * np.tile(SIZE, 2), 0.5]}), ORIENTED),
    "coco keypoints": (coco(lambda r: {"keypoints": [*r["bbox"][:2], 2] * 3}), POSES),
    "yolo": (w.yolo(SCENE) | NAMES, BOXES),
    "yolo with classes.txt": (w.yolo(SCENE) | {"classes.txt": "cat\r\ndog\r\nbird"}, BOXES),
    "yolo polygons": (w.yolo_polygons(SCENE) | NAMES, MASKS),
    "yolo oriented": (lines(lambda n, box: [n, *(turned(box, 30) / SIZE).ravel()], NAMES), ORIENTED),
    "yolo pose": (lines(pose, pose_project(3)), POSES),
    "yolo pose without flags": (lines(partial(pose, flag=()), pose_project(2)), POSES),
    "uni-evaluator": (w.uni_evaluator(SCENE), BOXES),
    "voc text": (w.voc_text(SCENE, "objects"), BOXES),
    "voc": (w.voc_xml(SCENE), BOXES),
    "voc from rolabelimg": (voc_turned("roLabelImg"), ORIENTED),
    "voc from cvat": (voc_turned("CVAT"), ORIENTED),
    "cvat": (w.cvat(SCENE), BOXES),
    "cvat outlines": (cvat(cvat_outline), MASKS),
    "cvat turned": (
        cvat(
            lambda n, x, y, a, b, _: (
                f'<box label="{n}" xtl="{x}" ytl="{y}" xbr="{x + a}" ybr="{y + b}" rotation="30"/>'
            )
        ),
        ORIENTED,
    ),
    "labelme": (w.labelme(SCENE), BOXES),
    "labelme polygons": (labelme("polygon", lambda box: turned(box, 0)[:3]), MASKS),
    "labelme turned": (labelme("rotation", lambda box: turned(box, 30)), ORIENTED),
    "label studio": (w.label_studio(SCENE), BOXES),
    "label studio polygons": (label_studio(as_polygon), MASKS),
    "label studio turned": (label_studio(lambda value: value | {"rotation": 3}), ORIENTED),
    "dota": (
        lines(lambda n, box: [*turned(box, 30).round().ravel().astype(int), SCENE.classes[n], 0]),
        ORIENTED,
    ),
    "kitti": (lines(lambda n, box: [SCENE.classes[n], 0, 1, 0.5, *w.corners(*box), *[1.5] * 7]), BOXES),
    **{ending: (table(ending, site="north"), BOXES) for ending in ("csv", "tsv", "jsonl", "parquet", "xlsx")},
    "json table": ({"table.json": w.frame(SCENE, "objects").to_json(orient="records", indent=1)}, BOXES),
    "open images": (w.open_images(SCENE), BOXES),
    "a box a cell": (w.saved(in_one_cell("bbox", lambda *box: list(box)), "csv"), BOXES),
    "a list a cell": (w.saved(in_one_cell("bbox", lambda *box: list(box)), "parquet"), BOXES),
    **{f"lists in {ending}": (nested(ending, as_lists), BOXES) for ending in ("jsonl", "parquet", "csv")},
    **{f"records in {ending}": (nested(ending, as_records), BOXES) for ending in ("jsonl", "parquet")},
    "run lengths": (w.saved(in_one_cell("EncodedPixels", runs), "csv"), ("segmentation",)),
    "polygon cells": (w.saved(in_one_cell("polygon", w.outline), "csv"), ("segmentation",)),
}


@pytest.mark.parametrize(("name", "task"), [(name, task) for name in TRUTHS for task in TRUTHS[name][1]])
def test_shapes(name, task):
    truth, options = w.bunch(TRUTHS[name][0]), {"images": w.bunch(w.pictures(SCENE)), "task": task}
    evaluation = unieval.evaluate(truth, FOUND, **options)
    for seed in range(2):
        fixes = random_fixes(evaluation.dataset, seed, new_class="new" if name == "kitti" else "né & co")
        corrected = round_trip(evaluation, fixes, FOUND, **options)
        assert corrected.evaluation.metrics() != evaluation.metrics()
    assert evaluation.corrected([]).files().entries == truth.entries


IMAGES = [f"{w.stem(image)}.jpg" for image in range(30)]
ONE = [SCENE.classes[image % 3] for image in range(30)]
SEVERAL = [[name for at, name in enumerate(SCENE.classes) if image >> at & 1] for image in range(30)]
SCORES = pd.DataFrame(np.random.default_rng(0).dirichlet([1] * 3, 30), IMAGES, SCENE.classes)


def classes(ending="csv", **columns):
    return w.saved(pd.DataFrame({"image": IMAGES, **columns}), ending)


def marks(chosen):
    return {name: [int(name in each) for each in chosen] for name in SCENE.classes}


def choices(chosen):
    results = ([{"from_name": "c", "type": "choices", "value": {"choices": each}}] for each in chosen)
    tasks = zip(IMAGES, results, strict=True)
    return {
        "tasks.json": [{"data": {"image": name}, "annotations": [{"result": own}]} for name, own in tasks]
    }


def listed(chosen):
    rows = (
        " ".join([name, *(str(SCENE.classes.index(c)) for c in own)])
        for name, own in zip(IMAGES, chosen, strict=True)
    )
    return {"val.txt": "\n".join(rows), "synsets.txt": "\n".join(SCENE.classes)}


A_ROW_A_LABEL = pd.DataFrame({"image": IMAGES, "label": SEVERAL}).explode("label").dropna()
CLASSES = {
    **{ending: classes(ending, label=ONE, site="north") for ending in ("csv", "jsonl", "parquet", "xlsx")},
    "categories": w.saved(pd.DataFrame({"image": IMAGES, "label": pd.Categorical(ONE)}), "parquet"),
    "ids and names": classes(class_id=[10 + image % 3 for image in range(30)], class_name=ONE),
    "a field in a field": classes("jsonl", truth=[{"label": name, "by": "me"} for name in ONE]),
    "one hot": classes(**marks([[name] for name in ONE])),
    "folders": {f"val/{name}/{image}": w.picture() for name, image in zip(ONE, IMAGES, strict=True)},
    "label studio": choices([[name] for name in ONE]),
    "list": listed([[name] for name in ONE]),
    "several, joined": classes(labels=["|".join(each) for each in SEVERAL]),
    "several, or none": classes(labels=["; ".join(each) or "No Finding" for each in SEVERAL]),
    "several, as text": classes(labels=list(map(str, SEVERAL))),
    "several, as lists": classes("parquet", labels=SEVERAL),
    "several, marked": classes(**marks(SEVERAL)),
    "several, a row each": w.saved(A_ROW_A_LABEL.reset_index(drop=True), "csv"),
    "several, label studio": choices(SEVERAL),
    "several, list": listed(SEVERAL),
}
NO_NEW_CLASS = ("one hot", "several, marked", "several, list")


@pytest.mark.parametrize("name", CLASSES)
def test_classes(name):
    evaluation = unieval.evaluate(w.bunch(CLASSES[name]), SCORES)
    assert evaluation.dataset.task.is_multilabel == name.startswith("several")
    for seed in range(3):
        new_class = None if name in NO_NEW_CLASS else "né"
        corrected = round_trip(evaluation, random_fixes(evaluation.dataset, seed, 8, new_class), SCORES)
        assert corrected.evaluation.metrics() != evaluation.metrics()


@pytest.mark.parametrize("name", [name for name in TRUTHS if len(TRUTHS[name][1]) > 1])
def test_fixes_that_were_made_on_another_task(name):
    files, tasks = TRUTHS[name]
    options = [{"images": w.bunch(w.pictures(SCENE)), "task": task} for task in tasks]
    evaluations = [unieval.evaluate(w.bunch(files), FOUND, **each) for each in options]
    fixes = [fix for seed, each in enumerate(evaluations) for fix in random_fixes(each.dataset, seed)]
    for evaluation, each in zip(evaluations, options, strict=True):
        round_trip(evaluation, fixes, FOUND, **each)


@pytest.mark.parametrize("name", ["coco keypoints", "yolo pose", "yolo polygons", "dota", "voc"])
def test_as_coco(name):
    files, (*_, task) = TRUTHS[name]
    evaluation = unieval.evaluate(w.bunch(files), FOUND, images=w.bunch(w.pictures(SCENE)), task=task)
    corrected = evaluation.corrected(random_fixes(evaluation.dataset, 0))
    again = unieval.evaluate(json.loads(corrected.to_bytes()), FOUND, task=task)
    assert again.metrics()["AP"] == pytest.approx(corrected.evaluation.metrics()["AP"])
