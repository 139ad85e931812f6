"""The same jobs, done by unieval and by each peer."""

import io
import json
import zipfile
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

import unieval
from benchmarks.measure import Answer, Watch
from benchmarks.workloads import Workload

TWELVE = "AP AP50 AP75 AP_small AP_medium AP_large AR1 AR10 AR100 AR_small AR_medium AR_large".split()  # noqa: SIM905
THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5)
CAMERAS = "ABCDE"
ATTRIBUTES = ("class", "size", "aspect", "confidence", "light", "weather", "camera")
SUPPORT = 0.01
TILES, NEIGHBOURS = 400, 8
_PEERS = {
    "hotcoco": ("hotcoco", "hotcoco", "COCOeval"),
    "pycocotools": ("pycocotools.coco", "pycocotools.cocoeval", "COCOeval"),
    "faster-coco-eval": ("faster_coco_eval", "faster_coco_eval", "COCOeval_faster"),
}


def evaluate(workload: Workload, **settings: Any) -> Any:
    return unieval.evaluate(workload.truth, workload.predictions, **workload.options, **settings)


def _peer(name: str, workload: Workload) -> Any:
    """A COCOeval, with its files read."""
    reader, home, evaluator = _PEERS[name]
    with workload.predictions.open("rb") as file:
        kind = "segm" if b"segmentation" in file.read(200) else "bbox"
    truth = import_module(reader).COCO(str(workload.truth))
    return getattr(import_module(home), evaluator)(truth, truth.loadRes(str(workload.predictions)), kind)


def _twelve(run: Any) -> Answer:
    run.evaluate()
    run.accumulate()
    run.summarize()
    return _named(run.stats)


def _named(stats: Any) -> Answer:
    return {name: None if value == -1 else float(value) for name, value in zip(TWELVE, stats, strict=False)}


def diagnose(workload: Workload, watch: Watch) -> Any:
    with watch() as answer:
        evaluation = evaluate(workload)
        answer |= evaluation.metrics()
        _ = evaluation.outcomes(), evaluation.error_costs(), evaluation.matrix().counts
    return evaluation


def hotcoco_diagnosis(workload: Workload, watch: Watch) -> None:
    with watch() as answer:
        run = _peer("hotcoco", workload)
        answer |= _twelve(run)
        run.tide_errors()
        run.confusion_matrix(min_score=0.5)


def tidecv_errors(workload: Workload, watch: Watch) -> None:
    """Only the error types and their costs: it has neither the twelve numbers nor a matrix."""
    from tidecv import TIDE, datasets

    with watch() as answer:
        tide = TIDE()
        files = datasets.COCO(str(workload.truth)), datasets.COCOResult(str(workload.predictions))
        run = tide.evaluate(*files, mode=TIDE.BOX)
        tide.get_main_errors()
    classes = [each for each in run.ap_data.objs.values() if each.num_gt_positives]
    answer["AP50"] = float(np.mean([each.get_ap() for each in classes])) / 100


def twelve_numbers(workload: Workload, watch: Watch) -> None:
    with watch() as answer:
        answer |= evaluate(workload).metrics()


def peer_twelve_numbers(name: str, workload: Workload, watch: Watch) -> None:
    with watch() as answer:
        answer |= _twelve(_peer(name, workload))


def decode_maps(workload: Workload, watch: Watch) -> None:
    with watch():
        for path in (workload.truth, workload.predictions):
            with zipfile.ZipFile(path) as archive:
                for name in (name for name in archive.namelist() if name.endswith(".png")):
                    np.asarray(Image.open(io.BytesIO(archive.read(name))))


def _images(workload: Workload) -> pd.DataFrame:
    return pd.DataFrame(json.loads(workload.truth.read_bytes())["images"])


def _halves(workload: Workload) -> list[pd.DataFrame]:
    images = _images(workload)
    return [images.sample(frac=0.5, random_state=seed) for seed in range(5)]


def half_ap(workload: Workload, watch: Watch) -> None:
    evaluation = evaluate(workload)
    evaluation.metrics()
    for names in [half["file_name"].tolist() for half in _halves(workload)]:
        with watch() as answer:
            answer |= evaluation.where(image=names).metrics()


def hotcoco_half_ap(workload: Workload, watch: Watch) -> None:
    """`slice_by` also redoes the whole, so its time is shared among all the halves."""
    run = _peer("hotcoco", workload)
    _twelve(run)
    halves = {str(at): half["id"].tolist() for at, half in enumerate(_halves(workload))}
    with watch() as answer:
        slices = run.slice_by(halves)
    watch.steps[""][-1].seconds /= len(halves)
    answer |= {name: slices[[*halves][-1]][name] for name in TWELVE[:3]}


def _predictions_in(evaluation: Any, counts: pd.DataFrame) -> Answer:
    """The two match differently, but must account for the same predictions."""
    return {"predictions": int(counts.iloc[:, :-1].sum(axis=None)) + evaluation.outcomes()["ignored"]}


def new_threshold(workload: Workload, watch: Watch) -> None:
    evaluation = evaluate(workload)
    for confidence in THRESHOLDS:
        with watch() as answer:
            counts = (moved := evaluation.at(confidence=confidence)).matrix().counts
        answer |= _predictions_in(moved, counts)


def hotcoco_new_threshold(workload: Workload, watch: Watch) -> None:
    run = _peer("hotcoco", workload)
    for confidence in THRESHOLDS:
        with watch() as answer:
            counts = run.confusion_matrix(min_score=confidence)["matrix"]
        answer["predictions"] = int(counts[:, :-1].sum())


def new_filter(workload: Workload, watch: Watch) -> None:
    evaluation = evaluate(workload, confidence=0)
    _ = evaluation.matrix().counts
    for camera in CAMERAS:
        with watch() as answer:
            counts = (narrowed := evaluation.where(camera=camera)).matrix().counts
        answer |= _predictions_in(narrowed, counts)


def hotcoco_new_filter(workload: Workload, watch: Watch) -> None:
    run, images = _peer("hotcoco", workload), _images(workload)
    for ids in [images["id"][images["camera"] == camera].tolist() for camera in CAMERAS]:
        with watch() as answer:
            run.params.img_ids = ids
            counts = run.confusion_matrix()["matrix"]
        answer["predictions"] = int(counts[:, :-1].sum())


def _least_count(evaluation: Any) -> int:
    return int(np.ceil(SUPPORT * np.count_nonzero(evaluation.distribution.predictions)))


def _rules(evaluation: Any, conditions: int) -> pd.DataFrame:
    floor = {"min_count": _least_count(evaluation), "min_share": 0}
    return evaluation.subsets(attributes=ATTRIBUTES, max_conditions=conditions, **floor)


def _item(condition: Any) -> str:
    name = condition.variable.removeprefix("predicted_")
    return f"{name} {condition.values or (condition.low, condition.high)}"


def subsets(workload: Workload, watch: Watch) -> None:
    evaluation = evaluate(workload, confidence=0)
    with watch() as answer:
        rules = _rules(evaluation, 3)
    for rule in rules.dropna(subset="precision").itertuples():
        answer[" & ".join(sorted(map(_item, rule.conditions)))] = rule.precision


def divexplorer_subsets(workload: Workload, watch: Watch) -> None:
    """It gets unieval's items ready-made.

    Only its miner can stop at three conditions, so that runs alone.
    """
    from divexplorer.utils_FPgrowth import fpgrowth_cm

    evaluation = evaluate(workload, confidence=0)
    everything = evaluation.distribution
    rows = everything.predictions
    conditions = [condition for (condition,) in _rules(evaluation, 1)["conditions"]]
    items = pd.DataFrame({_item(each): everything.where([each]).predictions[rows] for each in conditions})
    correct = evaluation.where(outcome="correct").distribution.selected[rows]
    outcomes = pd.DataFrame({"right": correct, "wrong": ~correct}, dtype=int)
    with watch() as answer:
        found = fpgrowth_cm(items, outcomes, SUPPORT, max_len=3, columns_accumulate=list(outcomes))
    for rule in found.itertuples():
        answer[" & ".join(sorted(rule.itemset))] = rule.right / (rule.right + rule.wrong)


def default_subsets(workload: Workload, watch: Watch) -> None:
    evaluation = evaluate(workload, confidence=0)
    with watch():
        evaluation.subsets()


def _features(workload: Workload) -> np.ndarray:
    from unieval.imaging.crops import cut, framing_of
    from unieval.imaging.features import thumbnail_features

    evaluation = evaluate(workload, confidence=0.2)
    rows = np.random.default_rng(0).permutation(evaluation.distribution.members)[:TILES]
    crops = cut(evaluation.dataset, [framing_of(evaluation.distribution.table, row) for row in rows], 64)
    return thumbnail_features([crop.thumbnail for crop in crops])


def _neighbours_kept(features: np.ndarray, order: np.ndarray, columns: int) -> Answer:
    """The share of each crop's nearest look-alikes that end up in the cells nearest to it."""
    from sklearn.neighbors import kneighbors_graph

    from unieval.imaging.layout import cell_places

    alike, near = (
        kneighbors_graph(each, NEIGHBOURS) for each in (features[order], cell_places(len(order), columns))
    )
    return {"neighbours kept": float(alike.multiply(near).sum() / alike.sum())}


def layout(workload: Workload, watch: Watch) -> None:
    from unieval.imaging.layout import arrange

    features, columns = _features(workload), int(TILES**0.5)
    with watch() as answer:
        order = arrange(features, columns)
    answer |= _neighbours_kept(features, order, columns)


def default_tsne(workload: Workload, watch: Watch) -> None:
    """Its points get their cells off the clock."""
    from sklearn.manifold import TSNE

    from unieval.imaging.layout import assign

    features, columns = _features(workload), int(TILES**0.5)
    with watch() as answer:
        points = TSNE(random_state=0).fit_transform(features)
    answer |= _neighbours_kept(features, assign(points, columns), columns)
