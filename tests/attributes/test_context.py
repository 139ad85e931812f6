from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from pycocotools import mask as rle

from tests.scenes import A, coco_files, scene
from unieval import evaluate
from unieval.analysis.distribution.context import COMPANIONS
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
        if f"with_{name}" in evaluation.variables:
            expected = [(image, label) in held for image in range(len(dataset.images))]
            assert values(evaluation, f"with_{name}") == expected
            pairs = zip(objects.image, objects.label, strict=True)
            assert values(evaluation, f"true_with_{name}") == [
                None if own == label else expected[image] for image, own in pairs
            ]


def test_no_class_is_its_own_companion():
    evaluation = scene([("cat", A), ("cat", (200, 0, 300, 100)), ("dog", (400, 0, 500, 100))], [])
    assert evaluation.where(true_with_cat=True).pairs["true_class"].tolist() == ["dog"]


def evenly_hard(seed, objects_by_image, chance=lambda held: 0.8):
    """Objects are found with `chance(classes in the image)`, and false alarms fall on any image alike."""
    rng, labels, predictions = np.random.default_rng(seed), [], []

    def anywhere(image, label):
        box = [*rng.uniform(0, 330, 2).tolist(), *rng.uniform(30, 150, 2).tolist()]
        return {"image_id": image, "category_id": label, "bbox": box}

    for image, count in enumerate(objects_by_image):
        held = rng.integers(1, 6, count).tolist()
        labels += (objects := [anywhere(image, label) for label in held])
        predictions += [each for each in objects if rng.random() < chance(held)]
        predictions += [anywhere(image, int(rng.integers(1, 6)))] * (rng.random() < 0.7)
    truth = {
        "images": [
            {"id": at, "file_name": f"{at}.jpg", "width": 640, "height": 480}
            for at in range(len(objects_by_image))
        ],
        "categories": [{"id": at, "name": f"c{at}"} for at in range(1, 6)],
        "annotations": [each | {"id": at + 1} for at, each in enumerate(labels)],
    }
    return evaluate(truth, [each | {"score": rng.random()} for each in predictions], confidence=0)


@pytest.mark.parametrize("objects_by_image", [[5] * 5000, [0, 1, 2, 4, 8] * 1000])
def test_the_truth_of_an_image_does_not_echo_its_predictions_outcome(objects_by_image):
    evaluation = evenly_hard(0, objects_by_image)
    assert not evaluation.subsets()["significant"].any()
    assert not evaluation.subsets(attributes=["class", "with_c3", "objects_in_image"])["significant"].any()

    pairs = evaluation.pairs
    predictions = pairs[pairs["predicted_class"].notna()]
    by_hand = predictions[predictions["image"].isin(pairs["image"][pairs["true_class"] == "c3"])]
    assert evaluation.where(with_c3=True).metrics()["precision"] == (by_hand["outcome"] == "correct").mean()


def test_company_and_crowding_that_do_harm_are_found():
    by_company = evenly_hard(0, [3] * 1000, lambda held: 0.5 if 3 in held else 0.9).subsets(
        attributes=["with_c2", "with_c3"]
    )
    assert by_company["rule"][0] == "In an image with “c3”, but of another class"
    by_crowding = evenly_hard(0, [1, 2, 3, 8] * 250, lambda held: 0.5 if len(held) > 5 else 0.9).subsets()
    assert by_crowding["conditions"][0][0].variable == "true_objects_in_image"
    assert by_company["significant"][0] and by_crowding["significant"][0]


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
