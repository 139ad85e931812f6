"""How many errors planted in real labels each tool finds. It needs UNIEVAL_TEST_DATA.

`TUNED` is the data and seeds that were looked at while the ranking was made. `HELD_OUT` was run once, after
that. Whatever guides a change to the ranking moves to `TUNED`, and fresh data and seeds take its place.
"""

import contextlib
import copy
import io
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pycocotools.mask import iou

import unieval
from benchmarks import image_labels
from benchmarks.features import real_data
from benchmarks.measure import Bench, print_table
from unieval.core.dataset import Annotations
from unieval.matching.arrays import inverse

KINDS = ("wrong_class", "missing_object", "bad_box", "repeated_label")
EACH, REVIEWED = 25, 200  # errors planted of each kind, and suggestions looked at
FIRST, NEXT = range(800), range(800, 1600)  # images
COCO, VOC = "coco/instances_gt.json", "voc_text/ground-truth.zip"


class Trials(NamedTuple):
    title: str
    seeds: range
    boxes: dict[str, tuple[str, str, range]]
    image_labels: dict[str, tuple[str | Path, str | Path]]


TUNED = Trials(
    "tuning data",
    range(10),
    {
        "COCO, DETR": (COCO, "coco/pred_detr_r50_bbox.json", FIRST),
        "COCO, YOLO": (COCO, "coco_more_models/pred_yolo_608.json", FIRST),
        "VOC, YOLOX": (VOC, "voc_text/pred_yolox.zip", FIRST),
        "VOC, YOLOv4-tiny": (VOC, "voc_text/pred_yolov4_tiny.zip", FIRST),
        "Blood cells, YOLOv8n": (
            "yolo_blood_cells/data.yaml",
            "yolo_blood_cells/runs/test/predictions.json",
            FIRST,
        ),
    },
    image_labels.TUNED,
)
HELD_OUT = Trials(
    "held-out data",
    range(1000, 1010),
    {
        "COCO, second YOLO": (COCO, "coco_more_models/pred_yolo_corrected.json", FIRST),
        "Other VOC images, YOLOX": (VOC, "voc_text/pred_yolox.zip", NEXT),
        "Other VOC images, YOLOv4-tiny": (VOC, "voc_text/pred_yolov4_tiny.zip", NEXT),
    },
    image_labels.HELD_OUT,
)


class Place(NamedTuple):
    image: int
    box: list[float]


def plant(
    truth: dict[str, Any], seed: int, look_alike: dict[int, int] | None = None
) -> tuple[dict[str, Any], list[tuple[str, list[Place]]]]:
    """The spoilt truth, and each error with the places at which a tool may point to it.

    With `look_alike`, a wrong class is the one that the model most confuses, and a box is resized, not moved.
    """
    rng, spoilt, errors = np.random.default_rng(seed), copy.deepcopy(truth), []
    labels = spoilt["annotations"]
    classes = sorted({label["category_id"] for label in labels})
    chosen = rng.permutation([label for label in labels if not label["iscrowd"]])[: EACH * len(KINDS)]
    for kind, label in zip(KINDS * EACH, chosen, strict=True):
        x, y, width, height = box = label["bbox"]
        was = label["category_id"]
        if kind == "wrong_class":
            label["category_id"] = int(rng.choice([each for each in classes if each != label["category_id"]]))
            label["category_id"] = (look_alike or {}).get(was, label["category_id"])
        elif kind == "missing_object":
            labels.remove(label)
        elif kind == "bad_box" and look_alike is not None:
            wider, taller = (rng.uniform(1.3, 1.8, 2) ** rng.choice([-1, 1])).tolist()
            label["bbox"] = [
                x + width * (1 - wider) / 2,
                y + height * (1 - taller) / 2,
                width * wider,
                height * taller,
            ]
        elif kind == "bad_box":
            across, down = (rng.uniform(0.15, 0.35, 2) * rng.choice([-1, 1], 2)).tolist()
            label["bbox"] = [x + across * width, y + down * height, width, height]
        else:
            moved = (box + rng.uniform(-0.03, 0.03, 4) * [width, height, width, height]).tolist()
            labels.append(label | {"id": max(each["id"] for each in labels) + 1, "bbox": moved})
        errors.append((kind, [Place(label["image_id"], each) for each in (box, label["bbox"])]))
    return spoilt, errors


def as_coco(
    truth: Path, predictions: Path, images: range
) -> tuple[dict[str, Any], list[Any], dict[int, int]]:
    """What every tool can read, and for each class the other one that the model most takes it for."""
    overlaps = unieval.evaluate(truth, predictions, task="detection").matches.overlaps
    dataset, objects = overlaps.dataset, overlaps.dataset.objects
    assert overlaps.score is not None

    def records(side: Annotations, **columns: np.ndarray) -> list[Any]:
        columns |= {"image_id": side.image + 1, "category_id": side.label + 1, "bbox": side.box}
        kept = (column[np.isin(side.image, images)].tolist() for column in columns.values())
        return [dict(zip(columns, row, strict=True)) for row in zip(*kept, strict=True)]

    ids = np.arange(1, len(objects) + 1)
    document = {
        "images": [
            {"id": row + 1, "file_name": name}
            for row, name in enumerate(dataset.images.names)
            if row in images
        ],
        "categories": [{"id": row + 1, "name": name} for row, name in enumerate(dataset.classes.names)],
        "annotations": records(objects, id=ids, area=objects.area, iscrowd=objects.ignored.astype(int)),
    }
    taken_for = np.zeros((len(dataset.classes),) * 2)
    confused = np.flatnonzero(~overlaps.same_class & (overlaps.iou >= 0.5))
    rank = overlaps.rank[confused]
    np.add.at(
        taken_for, (objects.label[overlaps.object[confused]], overlaps.label[rank]), overlaps.score[rank]
    )
    look_alike = {true + 1: int(row.argmax()) + 1 for true, row in enumerate(taken_for) if row.any()}
    return document, records(dataset.predictions, score=overlaps.score[inverse(overlaps.order)]), look_alike


def _evaluated(truth: dict[str, Any], results: list[Any]) -> unieval.Evaluation:
    return unieval.evaluate(truth, results, task="detection", box_format="xywh", truth_box_format="xywh")


def by_unieval(truth: dict[str, Any], results: list[Any], min_probability: float = 0) -> list[Place]:
    issues = _evaluated(truth, results).label_issues(min_probability=min_probability)
    ids = {image["file_name"]: image["id"] for image in truth["images"]}
    true, suggested = (
        issues.filter(regex=f"^{side}_(x|y|width|height)").to_numpy() for side in ("true", "suggested")
    )
    boxes = np.where(np.isnan(true), suggested, true).tolist()
    return [Place(ids[image], box) for image, box in zip(issues["image"], boxes, strict=True)]


def by_hotcoco(truth: dict[str, Any], results: list[Any]) -> list[Place]:
    import hotcoco

    labels = hotcoco.COCO(copy.deepcopy(truth))
    found = labels.load_res(copy.deepcopy(results))
    run = hotcoco.COCOeval(labels, found, "bbox")
    run.evaluate()
    errors = sorted(run.image_diagnostics()["label_errors"], key=lambda error: -error["dt_score"])
    return [Place(each["image_id"], each["bbox"]) for each in found.load_anns([e["dt_id"] for e in errors])]


def by_cleanlab(truth: dict[str, Any], results: list[Any]) -> list[Place]:
    """Its three scores for each box, worst first. It knows no crowds, so predictions on them are left out."""
    from cleanlab.object_detection import rank

    class_row = {category["id"]: row for row, category in enumerate(truth["categories"])}
    # It scores no prediction below this, but would spend minutes measuring them.
    results = [each for each in results if each["score"] >= rank.LOW_PROBABILITY_THRESHOLD]
    labels, predictions, places = [], [], []
    for image in truth["images"]:
        own, found = (
            [each for each in side if each["image_id"] == image["id"]]
            for side in (truth["annotations"], results)
        )
        found = [each for each in found if not _on_crowd(each, own)]
        found.sort(key=lambda each: class_row[each["category_id"]])
        own = [each for each in own if not each["iscrowd"]]
        labels.append(
            {"bboxes": _corners(own), "labels": np.array([class_row[e["category_id"]] for e in own], int)}
        )
        scored = np.column_stack([_corners(found), [each["score"] for each in found]])
        by_class = np.empty(len(class_row), object)
        for category, row in class_row.items():
            by_class[row] = scored[np.array([each["category_id"] == category for each in found], bool)]
        predictions.append(by_class)
        places.append([[Place(image["id"], each["bbox"]) for each in side] for side in (own, found)])
    scorers = (
        (rank.compute_swap_box_scores, 0),
        (rank.compute_badloc_box_scores, 0),
        (rank.compute_overlooked_box_scores, 1),
    )
    scored_places = [
        (score, place)
        for scorer, side in scorers
        for scores, sides in zip(scorer(labels=labels, predictions=predictions), places, strict=True)
        for score, place in zip(scores, sides[side], strict=True)
        if score < 1
    ]
    return [place for _, place in sorted(scored_places)]


def _on_crowd(result: dict[str, Any], labels: list[Any]) -> bool:
    crowds = [
        each["bbox"] for each in labels if each["iscrowd"] and each["category_id"] == result["category_id"]
    ]
    return bool(crowds) and iou([result["bbox"]], crowds, [1] * len(crowds)).max() >= 0.5


def _corners(records: list[Any]) -> np.ndarray:
    boxes = np.array([each["bbox"] for each in records], float).reshape(-1, 4)
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def _is_found(error: list[Place], suggestions: list[Place]) -> bool:
    """Pointing at the place is enough, whatever a tool calls the error."""
    boxes = [each.box for each in suggestions if each.image == error[0].image]
    return bool(boxes) and iou([each.box for each in error], boxes, [0] * len(boxes)).max() >= 0.5


def _shares(trials: list[Any], results: list[Any]) -> dict[str, str]:
    """For each kind, the percentages that unieval, hotcoco and cleanlab find."""
    found: Counter[tuple[str, Any]] = Counter()
    tools = (by_unieval, by_hotcoco, by_cleanlab)
    for (spoilt, errors), tool in product(trials, tools):
        with contextlib.redirect_stdout(io.StringIO()):
            suggestions = tool(spoilt, results)[:REVIEWED]
        found.update((kind, tool) for kind, places in errors if _is_found(places, suggestions))
    planted = EACH * len(trials)
    return {kind: " / ".join(f"{100 * found[kind, tool] / planted:.0f}" for tool in tools) for kind in KINDS}


def _ranking_rows(models: dict[str, Any], seeds: range) -> Iterator[list[str]]:
    for name, (truth, results, look_alike) in models.items():
        plain, subtle = (
            _shares([plant(truth, seed, each) for seed in seeds], results) for each in (None, look_alike)
        )
        yield [name, *plain.values(), subtle["wrong_class"], subtle["bad_box"]]


def _estimate_rows(models: dict[str, Any], seeds: range) -> Iterator[list[str]]:
    def counts(truth: dict[str, Any], results: list[Any]) -> list[int]:
        return _evaluated(truth, results).label_estimate().by_kind[["estimate", "low", "high"]].sum().tolist()

    for name, (truth, results, _) in models.items():
        spoilt_counts = []
        for spoilt, errors in (plant(truth, seed) for seed in seeds):
            listed = by_unieval(spoilt, results, 0.5)
            planted = sum(_is_found(places, listed) for _, places in errors)
            spoilt_counts.append([*counts(spoilt, results), len(listed), planted])
        before, after = counts(truth, results), np.mean(spoilt_counts, axis=0)
        estimates = ("{:.0f} ({:.0f} to {:.0f})".format(*each) for each in (before, after))
        yield [name, *estimates, f"{after[3]:.0f}", f"{after[4]:.0f}"]


def run(bench: Bench) -> None:
    if not (data := real_data()) or not bench.wants("planted label errors"):
        return
    for trials in (HELD_OUT, TUNED):
        _print_tables(data, trials)


def _print_tables(data: Path, trials: Trials) -> None:
    seeds = trials.seeds
    models = {
        name: as_coco(data / truth, data / found, images)
        for name, (truth, found, images) in trials.boxes.items()
    }
    print_table(
        f"Planted errors in boxes: {trials.title}",
        f"{EACH} of each kind, {len(seeds)} times. The percentage in the first {REVIEWED} suggestions of "
        "unieval / hotcoco / cleanlab. The peers do not look for repeated labels, nor hotcoco for bad boxes.",
        ["Data", "Wrong class", "Missing", "Moved", "Repeated", "Look-alike class", "Resized"],
        _ranking_rows(models, seeds),
    )
    print_table(
        f"The estimate and the default list: {trials.title}",
        f"Before and after {EACH * len(KINDS)} errors are planted; means of {len(seeds)} times.",
        ["Data", "Estimate before", "Estimate after", "Default list", "Planted errors in it"],
        _estimate_rows(models, seeds),
    )
    print_table(
        f"Planted errors in labels of whole images: {trials.title}",
        f"{EACH} of each kind, {len(seeds)} times. The percentage in a list twice as long as the errors, "
        "of unieval / cleanlab's self-confidence / its normalised margin.",
        ["Data", "Kind", "Found"],
        image_labels.rows(data, trials.image_labels, seeds, EACH),
    )
