"""The groceries as each library holds them.

Ultralytics and torchvision are too heavy to install for the tests. Where they are installed their own classes
are used, and elsewhere these copies of the attributes that Ultralytics 8.4 and torchvision 0.29 have.
"""

import json
from enum import Enum
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pycocotools import mask as coco_mask

import unieval

GROCERIES = Path(__file__).parents[2] / "sample_data/groceries"
WIDTH, HEIGHT = 480, 360


class Results:
    def __init__(self, orig_img, path, names, boxes=None, masks=None, probs=None, keypoints=None, obb=None):
        self.orig_img, self.orig_shape, self.path, self.names = orig_img, orig_img.shape[:2], path, names
        self.masks, self.probs, self.keypoints = (
            None if data is None else SimpleNamespace(data=data) for data in (masks, probs, keypoints)
        )
        self.boxes = self.obb = None
        if boxes is not None:
            self.boxes = SimpleNamespace(xyxy=boxes[:, :4], conf=boxes[:, -2], cls=boxes[:, -1])
        if obb is not None:
            along = obb[:, 2:3] / 2 * np.column_stack([np.cos(obb[:, 4]), np.sin(obb[:, 4])])
            across = obb[:, 3:4] / 2 * np.column_stack([-np.sin(obb[:, 4]), np.cos(obb[:, 4])])
            steps = [along + across, along - across, -along - across, across - along]
            points = obb[:, None, :2] + np.stack(steps, 1)
            self.obb = SimpleNamespace(xyxyxyxy=points, conf=obb[:, -2], cls=obb[:, -1])


class BoundingBoxes(np.ndarray):
    def __new__(cls, data, *, format, canvas_size):
        boxes = np.asarray(data).view(cls)
        boxes.format, boxes.canvas_size = Enum("BoundingBoxFormat", {format: format})[format], canvas_size
        return boxes


if find_spec("ultralytics"):
    from ultralytics.engine.results import Results  # noqa: F401
if find_spec("torchvision"):
    from torchvision.tv_tensors import BoundingBoxes  # noqa: F401


@cache
def files(images=24):
    """The truth and the results on the first images, with crowds, an empty image and one with no result."""
    truth, results = (json.loads((GROCERIES / name).read_text()) for name in ("truth.json", "baseline.json"))
    truth["images"] = truth["images"][:images]

    def kept(records, empty):
        fields = ("image_id", "category_id", "bbox", "score", "area", "segmentation")
        own = (each for each in records if each["image_id"] <= images and each["image_id"] != empty)
        return [{key: each[key] for key in fields if key in each} for each in own]

    truth["annotations"] = [
        each | {"id": at + 1, "iscrowd": int(at % 23 == 5)}
        for at, each in enumerate(kept(truth["annotations"], 1))
    ]
    # Quarters of a pixel and few scores: exact in single precision, and full of ties.
    results = [
        each | {"bbox": [round(4 * n) / 4 for n in each["bbox"]], "score": round(32 * each["score"]) / 32}
        for each in kept(results, 3)
    ]
    return truth, results


def classes():
    return {category["id"]: category["name"] for category in files()[0]["categories"]}


def from_files(task="detection", plain=False):
    """With `plain`, the truth has no areas or crowds, as bare boxes have none."""
    truth, results = files()
    if plain:
        truth = truth | {
            "annotations": [each | {"area": None, "iscrowd": 0} for each in truth["annotations"]]
        }
    return unieval.evaluate(truth, results, task=task)


def by_image(records):
    return [[each for each in records if each["image_id"] == image["id"]] for image in files()[0]["images"]]


def corners(records):
    boxes = np.array([each["bbox"] for each in records], np.float32).reshape(-1, 4)
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def bitmaps(records):
    masks = [coco_mask.decode(each["segmentation"]) for each in records]
    return np.array(masks, bool).reshape(-1, HEIGHT, WIDTH)


def dicts(masks=False, ids=True):
    """Targets and outputs, as torchvision's models take and give them."""

    def side(records, **fields):
        return [
            {"boxes": corners(own), "labels": np.array([each["category_id"] for each in own], int)}
            | {name: np.array([each[field] for each in own], np.float32) for name, field in fields.items()}
            | ({"masks": bitmaps(own)} if masks else {})
            for own in by_image(records)
        ]

    truth, results = files()
    targets = side(truth["annotations"], area="area", iscrowd="iscrowd")
    if ids:
        targets = [each | {"image_id": at + 1} for at, each in enumerate(targets)]
    return targets, side(results, scores="score")


def tables(side, *order):
    return [np.column_stack([each[name] for name in order]).astype(np.float32) for each in side]


def assert_same(evaluation, expected):
    assert evaluation.task == expected.task
    assert evaluation.metrics() == pytest.approx(expected.metrics(), abs=1e-7)
    assert evaluation.outcomes() == expected.outcomes()
    assert 0 < evaluation.outcomes()["correct"] < sum(evaluation.outcomes().values())


def answers(*sides, **options):
    with pytest.raises(unieval.InputError) as asked:
        unieval.evaluate(*sides, **options)
    return [dict(answer.options) for answer in asked.value.answers]


def poses(images=20, points=17):
    """People as COCO files, and as torchvision's dicts."""
    random = np.random.default_rng(0)
    targets, outputs, annotations, results = [], [], [], []
    for image in range(images):
        start = random.integers(0, 200, (2, 1, 2))
        true = np.dstack([start + random.integers(1, 90, (2, points, 2)), random.integers(0, 3, (2, points))])
        said = np.dstack([true[..., :2] + random.integers(-6, 7, (2, points, 2)), np.ones((2, points))])
        true[true[..., 2] == 0] = 0
        area, scores = random.integers(900, 8000, 2), random.integers(1, 64, 2) / 64
        common = {"boxes": np.hstack([start[:, 0], start[:, 0] + 90.0]), "labels": np.ones(2, int)}
        targets.append(common | {"keypoints": true, "area": area})
        outputs.append(common | {"keypoints": said, "scores": scores, "keypoints_scores": said[..., 2]})
        for at in range(2):
            record = {"image_id": image, "category_id": 1, "bbox": [*start[at, 0].tolist(), 90, 90]}
            annotations.append(record | {"keypoints": true[at].ravel().tolist(), "area": int(area[at])})
            results.append(record | {"keypoints": said[at].ravel().tolist(), "score": scores[at]})
    truth = {"images": [{"id": image} for image in range(images)], "annotations": annotations}
    return unieval.evaluate(truth, results), targets, outputs


def classifier(images=60, count=4):
    random = np.random.default_rng(0)
    labels = random.integers(0, count, images)
    return labels, (random.normal(size=(images, count)) + 2 * np.eye(count)[labels]).astype(np.float32)
