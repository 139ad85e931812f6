"""Error costs and Pascal VOC's AP, on scenes that need no outside data."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

import unieval
from tests.oracles import overlap, tidecv_costs
from tests.scenes import coco_files
from unieval.evaluation import Evaluation


def untied_scene(seed):
    """Every kind of error, with no tie, crowd or empty class: there tidecv has rules of its own."""
    random, objects, results = np.random.default_rng(seed), [], []
    for image in range(1, 41):
        for _ in range(random.integers(1, 6)):
            box = np.array([*random.uniform(0, 400, 2), *random.uniform(30, 120, 2)])
            record = {"image_id": image, "category_id": int(random.integers(1, 4))}
            objects.append(record | {"id": len(objects) + 1, "bbox": box.tolist()})
            for _ in range(random.integers(0, 4)):
                moved = box + np.append(random.normal(0, random.choice([3, 25, 90]), 2), [0, 0])
                other = {"category_id": int(random.integers(1, 4))} if random.random() < 0.3 else {}
                results.append(record | other | {"bbox": moved.tolist(), "score": random.random()})
    images = [{"id": at, "file_name": f"{at}.jpg", "width": 600, "height": 600} for at in range(1, 41)]
    classes = [{"id": at, "name": f"class {at}"} for at in range(1, 4)]
    return {"images": images, "categories": classes, "annotations": objects}, results


@pytest.mark.parametrize("seed", range(5))
def test_error_costs_equal_tidecv(seed):
    truth, results = untied_scene(seed)
    theirs = tidecv_costs(truth, results)
    ours = unieval.evaluate(truth, results, box_format="xywh", class_weight=0.5, iou_weight=0.5).error_costs()
    assert min(theirs.values()) > 0
    assert ours == pytest.approx(theirs, abs=5e-4)


def devkit_ap(objects, results):
    """One class's AP over all points and over eleven. A crowd stands for a difficult object."""
    wanted, taken, hits = sum(not each["iscrowd"] for each in objects), set(), []
    for result in sorted(results, key=lambda each: (-each["score"], each["image_id"])):
        near = [each for each in objects if each["image_id"] == result["image_id"]]
        ious = [overlap(result["bbox"], each["bbox"], False) for each in near]
        best = near[ious.index(max(ious))] if max(ious, default=0) >= 0.5 else None
        if best is None or not best["iscrowd"]:
            hits.append(best is not None and best["id"] not in taken)
            taken.add(best and best["id"])
    points = [(sum(hits[:tried]) / wanted, sum(hits[:tried]) / tried) for tried in range(1, len(hits) + 1)]

    def best_from(least):
        return max((precision for recall, precision in points if recall >= least), default=0)

    every = sum(best_from(found / wanted) for found in range(1, wanted + 1)) / wanted
    return every, sum(best_from(step / 10) for step in range(11)) / 11


@given(coco_files(min_predictions=1))
def test_voc_ap_equals_the_devkits_rule(files):
    truth, results = files
    dataset = unieval.evaluate(truth, results, box_format="xywh").dataset
    objects = replace(dataset.objects, difficult=dataset.objects.crowd, crowd=dataset.objects.difficult)
    metrics = Evaluation.of(replace(dataset, voc=True, objects=objects)).metrics()
    by_class = [
        devkit_ap(
            *(
                [each for each in side if each["category_id"] == own]
                for side in (truth["annotations"], results)
            )
        )
        for own in {each["category_id"] for each in truth["annotations"] if not each["iscrowd"]}
    ]
    assert [metrics["VOC_AP"], metrics["VOC07_AP"]] == pytest.approx(np.mean(by_class, axis=0), abs=1e-12)
