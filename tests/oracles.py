"""Independent answers: pycocotools, and matching as a plain loop."""

import contextlib
import copy
import io
import math
from collections import Counter

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from unieval.analysis.metrics.coco import COCO_METRICS


def pycocotools_metrics(truth, results, kind="bbox", image_ids=None):
    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO()
        coco.dataset = copy.deepcopy(truth)
        coco.createIndex()
        run = COCOeval(coco, coco.loadRes(copy.deepcopy(results)), kind)
        if image_ids is not None:
            run.params.imgIds = image_ids
        run.evaluate()
        run.accumulate()
        run.summarize()
    return {name: None if value == -1 else value for name, value in zip(COCO_METRICS, run.stats, strict=True)}


def tidecv_costs(truth, results):
    import tidecv

    sides = tidecv.Data("truth"), tidecv.Data("model")
    for each in truth["annotations"]:
        sides[0].add_ground_truth(each["image_id"], each["category_id"], each["bbox"])
    for each in results:
        sides[1].add_detection(each["image_id"], each["category_id"], each["score"], each["bbox"])
    tide = tidecv.TIDE()
    tide.evaluate(*sides, name="model")
    names = {"Loc": "location", "Cls": "classification", "Dupe": "duplicate", "Both": "both"}
    names |= {"Bkg": "background", "Miss": "missed"}
    return {names[short]: cost / 100 for short, cost in tide.get_main_errors()["model"].items()}


def overlap(predicted, true, crowd):
    width = min(predicted[0] + predicted[2], true[0] + true[2]) - max(predicted[0], true[0])
    height = min(predicted[1] + predicted[3], true[1] + true[3]) - max(predicted[1], true[1])
    shared, own = max(width, 0) * max(height, 0), predicted[2] * predicted[3]
    return shared / (own if crowd else own + true[2] * true[3] - shared)


def loop_pairs(objects, results, confidence, t=0.5, alpha=0.1, pairing="tide"):
    """{(prediction, object, outcome, leading)}, with -1 for an absent side. Thresholds, then matches."""
    order = sorted(range(len(results)), key=lambda at: -results[at]["score"])
    taken, attached, rows = set(), Counter(), []
    for at in (at for at in order if results[at]["score"] >= confidence):
        result = results[at]
        iou = {
            each: overlap(result["bbox"], true["bbox"], true["iscrowd"])
            for each, true in enumerate(objects)
            if true["image_id"] == result["image_id"]
        }
        own = {each for each in iou if objects[each]["category_id"] == result["category_id"]}
        real = [each for each in iou if not objects[each]["iscrowd"] and iou[each] >= alpha]
        free = [each for each in real if each in own and each not in taken and iou[each] >= t]
        crowds = [each for each in own if objects[each]["iscrowd"] and iou[each] >= t]
        if free or crowds:
            partner = max(free or crowds, key=lambda each: (iou[each], each))
            outcome = "correct" if free else "ignored"
            taken.add(partner)
        else:
            partner, outcome = _error(real, own, iou, attached, t, pairing)
        attached[partner] += 1
        rows.append([at, partner, outcome, False])
    for each in (each for each, true in enumerate(objects) if not true["iscrowd"]):
        kinds = ("correct", "location", "classification")
        leaders = [row for kind in kinds for row in rows if row[1] == each and row[2] == kind]
        if leaders:
            leaders[0][3] = True
        else:
            rows.append([-1, each, "missed", True])
    return {tuple(row) for row in rows}


def _error(near, own, iou, attached, t, pairing):
    def kind(each):
        if each in own:
            return "duplicate" if iou[each] >= t else "location"
        return "classification" if iou[each] >= t else "both"

    if not near:
        return -1, "background"
    if pairing == "tide":
        kinds = {kind(each) for each in near}
        if "duplicate" in kinds:
            kinds.discard("location")
        first = next(name for name in ("location", "classification", "duplicate", "both") if name in kinds)
        near = [each for each in near if kind(each) == first]
    partner = max(
        near, key=lambda each: 0.5 * (each in own) + 0.25 * iou[each] + 0.25 * math.exp(-attached[each])
    )
    return partner, kind(partner)
