"""How many errors planted in real COCO labels each tool finds. It needs UNIEVAL_TEST_DATA."""

import contextlib
import copy
import io
import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from pycocotools.mask import iou

import unieval
from benchmarks.features import real_data
from benchmarks.measure import Bench, print_table

KINDS = ("wrong_class", "missing_object", "bad_box", "repeated_label")
SEEDS = range(10)
EACH, REVIEWED = 25, 200  # errors planted of each kind, and suggestions looked at


class Place(NamedTuple):
    image: int
    box: list[float]


def plant(truth: dict[str, Any], seed: int) -> tuple[dict[str, Any], list[tuple[str, list[Place]]]]:
    """The spoilt truth, and each error with the places at which a tool may point to it."""
    rng, spoilt, errors = np.random.default_rng(seed), copy.deepcopy(truth), []
    labels = spoilt["annotations"]
    classes = sorted({label["category_id"] for label in labels})
    chosen = rng.permutation([label for label in labels if not label["iscrowd"]])[: EACH * len(KINDS)]
    for kind, label in zip(KINDS * EACH, chosen, strict=True):
        x, y, width, height = box = label["bbox"]
        if kind == "wrong_class":
            label["category_id"] = int(rng.choice([each for each in classes if each != label["category_id"]]))
        elif kind == "missing_object":
            labels.remove(label)
        elif kind == "bad_box":
            across, down = (rng.uniform(0.15, 0.35, 2) * rng.choice([-1, 1], 2)).tolist()
            label["bbox"] = [x + across * width, y + down * height, width, height]
        else:
            moved = (box + rng.uniform(-0.03, 0.03, 4) * [width, height, width, height]).tolist()
            labels.append(label | {"id": max(each["id"] for each in labels) + 1, "bbox": moved})
        errors.append((kind, [Place(label["image_id"], each) for each in (box, label["bbox"])]))
    return spoilt, errors


def by_unieval(truth: dict[str, Any], *models: list[Any]) -> list[Place]:
    first, *others = (unieval.evaluate(truth, results, task="detection") for results in models)
    issues, ids = (
        first.label_issues(*others, min_probability=0),
        {image["file_name"]: image["id"] for image in truth["images"]},
    )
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


def _rows(truth: dict[str, Any], detr: list[Any], ssdlite: list[Any]) -> Iterator[list[str]]:
    tools = {
        "unieval": lambda spoilt: by_unieval(spoilt, detr),
        "unieval, with SSDLite's opinion": lambda spoilt: by_unieval(spoilt, detr, ssdlite),
        "hotcoco": lambda spoilt: by_hotcoco(spoilt, detr),
        "cleanlab": lambda spoilt: by_cleanlab(spoilt, detr),
    }
    trials = [plant(truth, seed) for seed in SEEDS]
    for name, tool in tools.items():
        found: Counter[str] = Counter()
        for spoilt, errors in trials:
            with contextlib.redirect_stdout(io.StringIO()):
                suggestions = tool(spoilt)[:REVIEWED]
            found.update(kind for kind, places in errors if _is_found(places, suggestions))
        shares = [found[kind] / (EACH * len(trials)) for kind in KINDS]
        yield [name, *(f"{share:.0%}" for share in (*shares, np.mean(shares[:3]), np.mean(shares)))]


def run(bench: Bench) -> None:
    if not (data := real_data()) or not bench.wants("planted label errors"):
        return
    names = ("instances_gt", "pred_detr_r50_bbox", "pred_ssdlite_mnv2_bbox")
    print_table(
        "Planted label errors",
        f"{EACH} errors of each kind, planted at random in 206 COCO photos, {len(SEEDS)} times. "
        f"The share in a tool's first {REVIEWED} suggestions, from DETR's boxes. The peers do not look "
        "for repeated labels, and hotcoco not for badly drawn boxes.",
        ["Tool", "Wrong class", "Missing", "Badly drawn", "Repeated", "First three kinds", "All"],
        _rows(*(json.loads((data / "coco" / f"{name}.json").read_bytes()) for name in names)),
    )
