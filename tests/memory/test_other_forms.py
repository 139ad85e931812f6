"""The rarer forms of an image's item give the numbers of the same data as files too."""

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask

from tests.memory.stand_ins import (
    HEIGHT,
    WIDTH,
    BoundingBoxes,
    Results,
    assert_same,
    classes,
    dicts,
    files,
    from_files,
    poses,
    tables,
)
from unieval import Evaluator, InputError, evaluate


def encoded(mask):
    return coco_mask.encode(np.asfortranarray(mask, np.uint8))


@pytest.mark.parametrize(
    "form",
    [encoded, lambda mask: encoded(mask) | {"counts": encoded(mask)["counts"].decode()}, np.asarray],
    ids=["run lengths as bytes", "run lengths as text", "arrays"],
)
def test_a_list_of_masks(form):
    sides = (
        [each | {"masks": list(map(form, each["masks"]))} for each in side] for side in dicts(masks=True)
    )
    assert_same(evaluate(*sides), from_files("segmentation"))


def test_masks_as_polygons_and_as_rows_of_flags():
    square = np.zeros((20, 20), int)
    square[2:12, 4:14] = 1
    size = {"width": 20, "height": 20, "labels": np.array([1])}
    target = size | {"masks": [[[4, 2, 14, 2, 14, 12, 4, 12]]]}
    output = size | {"masks": [np.roll(square, 2, axis=1).tolist()], "scores": np.array([0.9])}
    assert evaluate([target], [output]).pairs["iou"].tolist() == pytest.approx([80 / 120])
    with pytest.raises(InputError, match="neither arrays, nor COCO's"):
        evaluate([target], [output | {"masks": ["a mask"]}])


def test_a_pipelines_masks():
    def listed(own):
        rows = zip(own["masks"], own["labels"], own["scores"].tolist(), strict=True)
        return [
            {"score": score, "label": classes()[label], "mask": Image.fromarray(mask * np.uint8(255))}
            for mask, label, score in rows
        ]

    targets, outputs = dicts(masks=True)
    assert_same(evaluate(targets, list(map(listed, outputs)), classes=classes()), from_files("segmentation"))


def test_hugging_faces_poses_score_the_mean_of_their_points():
    expected, targets, outputs = poses()
    spread = np.linspace(-1, 1, 17) / 128
    listed = [
        [
            {"keypoints": points[:, :2], "scores": score + spread, "labels": np.arange(17), "bbox": box}
            for points, score, box in zip(own["keypoints"], own["scores"], own["boxes"], strict=True)
        ]
        for own in outputs
    ]
    assert_same(evaluate(targets, listed), expected)


def test_class_numbers_that_differ_by_image_go_by_their_names():
    """An open-vocabulary model numbers each image's prompts anew."""
    names, found = list(classes().values()), []
    for at, rows in enumerate(tables(dicts()[1], "boxes", "scores", "labels")):
        rows[:, -1] = (rows[:, -1] - 1 + at) % len(names)
        prompts = dict(enumerate(np.roll(names, at).tolist()))
        found.append(Results(np.zeros((HEIGHT, WIDTH, 3), np.uint8), f"{at + 1:03}.jpg", prompts, rows))
    assert_same(evaluate(files()[0], found), from_files())


def test_a_targets_other_columns_become_metadata_of_its_objects():
    targets, outputs = dicts()
    targets = [each | {"aisle": each["labels"] % 2} for each in targets]
    del targets[5]["aisle"]
    evaluator = Evaluator()
    evaluator.update(outputs, targets)
    for evaluation in (evaluate(targets, outputs), evaluator.compute()):
        expected = np.concatenate([each.get("aisle", each["labels"] * np.nan) for each in targets])
        np.testing.assert_array_equal(evaluation.dataset.objects.metadata["aisle"].astype(float), expected)


def test_torchvisions_turned_boxes():
    def item(*corners, format="XYXYXYXY"):
        boxes = BoundingBoxes(np.array([corners], np.float32), format=format, canvas_size=(HEIGHT, WIDTH))
        return {"boxes": boxes, "labels": np.array([1])}

    diamond = item(50, 10, 90, 50, 50, 90, 10, 50)
    larger_part = item(50, 10, 90, 50, 60, 80, 20, 40) | {"scores": np.array([0.9])}
    evaluation = evaluate([diamond], [larger_part])
    assert (evaluation.task, evaluation.pairs["iou"].tolist()) == ("oriented", pytest.approx([0.75]))
    with pytest.raises(InputError, match="convert_bounding_box_format"):
        evaluate([item(50, 50, 40, 10, 30, format="CXCYWHR")], [larger_part])
