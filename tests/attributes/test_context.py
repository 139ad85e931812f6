from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from pycocotools import mask as rle

from tests.scenes import A, coco_files, scene
from unieval import evaluate
from unieval.analysis.context import COMPANIONS
from unieval.evaluation import Evaluation
from unieval.evaluation.attributes import subset_attributes


def values(evaluation, name):
    column = pd.Series(evaluation.variables[name].source.to_pandas())
    return column.astype(object).where(column.notna(), None).tolist()


def with_metadata(columns):
    images = len(next(iter(columns.values())))
    dataset = scene([("cat", A)], [("cat", A)]).dataset
    sizes = np.full(images, 1000.0)
    names = tuple(f"{at}.jpg" for at in range(images))
    listed = replace(dataset.images, names=names, width=sizes, height=sizes, metadata=pd.DataFrame(columns))
    return Evaluation.of(replace(dataset, images=listed))


def test_position_and_border_mean_the_same_on_both_sides():
    boxes = [("cat", A), ("cat", (450, 800, 550, 995)), ("cat", (800, 450, 980, 550))]
    evaluation = scene(boxes, boxes)
    for side in ("true", "predicted"):
        assert values(evaluation, f"{side}_horizontal") == ["left", "middle", "right"]
        assert values(evaluation, f"{side}_vertical") == ["top", "bottom", "middle"]
        assert values(evaluation, f"{side}_cut_off") == [True, True, False]


def test_shares_need_no_image_size_but_pixels_do():
    dataset = scene([("cat", (0.7, 0.1, 1, 0.2))], []).dataset
    unsized = replace(
        dataset, images=replace(dataset.images, width=np.array([np.nan]), height=np.array([np.nan]))
    )
    assert "horizontal" not in Evaluation.of(unsized).variables
    in_shares = Evaluation.of(replace(unsized, normalised=True))
    assert (values(in_shares, "true_horizontal"), values(in_shares, "true_cut_off")) == (["right"], [True])


@settings(max_examples=25)
@given(coco_files())
def test_neighbours_equal_plain_loops(files):
    evaluation = evaluate(*files, box_format="xywh")
    dataset, objects = evaluation.dataset, evaluation.dataset.objects
    rows = range(len(objects))

    def iou(one, other):
        return rle.iou(objects.box[[one]], objects.box[[other]], [0]).item()

    def beside(image):
        return [row for row in rows if objects.image[row] == image and not objects.crowd[row]]

    highest = [
        max((iou(row, other) for other in beside(objects.image[row]) if other != row), default=0)
        for row in rows
    ]
    assert values(evaluation, "overlap") == pytest.approx(highest)
    assert values(evaluation, "objects_in_image") == [
        len(beside(image)) for image in range(len(dataset.images))
    ]

    held = set(zip(objects.image, objects.label, strict=True))
    for label, name in enumerate(dataset.classes.names):
        for prefix, side in (("true", objects), ("predicted", dataset.predictions)):
            if f"with_{name}" in evaluation.variables:
                pairs = zip(side.image, side.label, strict=True)
                expected = [None if own == label else (image, label) in held for image, own in pairs]
                assert values(evaluation, f"{prefix}_with_{name}") == expected


def test_no_class_is_its_own_companion():
    evaluation = scene([("cat", A), ("cat", (200, 0, 300, 100)), ("dog", (400, 0, 500, 100))], [])
    assert evaluation.where(with_cat=True).pairs["true_class"].tolist() == ["dog"]


def test_a_thousand_classes_give_a_few_companions():
    classes = [f"c{at}" for at in range(1000)]
    evaluation = scene([(name, A) for name in [*classes, "c700"]], [], classes=classes)
    companions = [name for name in evaluation.variables if name.startswith("with_")]
    assert len(companions) == COMPANIONS and companions[0] == "with_c700"


def test_the_users_column_keeps_its_name():
    evaluation = with_metadata({"overlap": ["x", "y"], "true_cut_off": ["p", "q"]})
    assert values(evaluation, "overlap") == ["x", "y"] and values(evaluation, "true_cut_off") == ["p", "q"]
    assert values(evaluation, "auto_overlap") == [0] and values(evaluation, "true_auto_cut_off") == [True]


def test_ids_and_constants_are_not_mined():
    rng, count = np.random.default_rng(0), 60
    useless = {
        "url": [f"page {at}" for at in range(count)],
        "row": np.arange(count) + 1,
        "asset_id": rng.permutation(10_000)[:count],
        "licence": ["open"] * count,
        "empty": [np.nan] * count,
    }
    useful = {
        "camera_id": np.arange(count) % 20,
        "humid": rng.random(count),
        "weather": ["rain", "sun"] * (count // 2),
        "tag": ["blurry", None, None] * (count // 3),
    }
    mined = subset_attributes(with_metadata(useless | useful).variables)
    assert set(mined) == {"class", "objects_in_image", *useful}
