import copy
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from pycocotools.coco import COCO

import unieval
from tests.oracles import pycocotools_metrics
from tests.scenes import A, coco_files, scene
from unieval.analysis.label_issues.correction import APPLIED, BOX_ONLY, NO_MASK, OVERRULED, STALE
from unieval.analysis.label_issues.decisions import settled_since, undecided
from unieval.analysis.label_issues.fixes import Fix
from unieval.analysis.label_issues.ranking import rank_suspects

ON_A = {"image": "one.jpg", "true_class": "cat", "box": (0, 0, 100, 100)}


def read_back(corrected, original, predictions, tmp_path, **options):
    path = corrected.save(tmp_path / f"corrected{corrected.suffix}")
    again = unieval.evaluate(path, predictions, task=original.task, confidence=original.confidence, **options)
    shown = {name: value for name, value in corrected.evaluation.metrics().items() if "VOC" not in name}
    assert {name: again.metrics()[name] for name in shown} == pytest.approx(shown, abs=1e-9)
    return path


@pytest.fixture(scope="module")
def groceries(samples):
    folder = samples / "groceries"
    return {
        (model, task): unieval.evaluate(folder / "truth.json", folder / f"{model}.json", task=task)
        for model in ("baseline", "augmented")
        for task in ("detection", "segmentation")
    }


@settings(max_examples=40, deadline=None)
@given(coco_files(min_predictions=1))
def test_pycocotools_gives_the_metrics_shown(files):
    truth, results = files
    evaluation = unieval.evaluate(
        truth, results, box_format="xywh", classes={str(n + 1): f"class {n}" for n in range(3)}
    )
    corrected = evaluation.corrected(evaluation.label_issues(min_probability=0))
    expected = pycocotools_metrics(json.loads(corrected.to_bytes()), results)
    shown = corrected.evaluation.metrics()
    assert {name: shown[name] for name in expected} == pytest.approx(expected, abs=1e-12)
    assert STALE not in set(corrected.changes.status)


@pytest.mark.parametrize("decided_on", ["detection", "segmentation"])
@pytest.mark.parametrize("task", ["detection", "segmentation"])
def test_fixes_hold_for_another_model_and_task(groceries, samples, tmp_path, decided_on, task):
    issues = (
        groceries["baseline", decided_on]
        .label_issues(groceries["augmented", decided_on], min_probability=0)
        .head(24)
    )
    evaluation = groceries["augmented", task]
    corrected = evaluation.corrected(issues, boxes_as_masks=True)
    boxes_on_masks = (decided_on, task) == ("detection", "segmentation")
    expected = [BOX_ONLY if boxes_on_masks and kind == "bad_box" else APPLIED for kind in issues.kind]
    assert corrected.changes.status.tolist() == expected
    assert corrected.evaluation.metrics()["AP"] > evaluation.metrics()["AP"]
    path = read_back(corrected, evaluation, samples / "groceries/augmented.json", tmp_path)
    counts, coco = issues.kind.value_counts(), COCO(path)
    assert (
        len(coco.anns)
        == len(evaluation.dataset.objects) + counts["missing_object"] - counts["repeated_label"]
    )
    assert all(coco.annToRLE(each) for each in coco.anns.values())
    assert len(pd.read_csv(tmp_path / "corrected.changes.csv")) == 24

    overlaps = evaluation.matches.overlaps
    agreed = issues[issues.models != 1]
    still_open = {
        True: ["bad_box", "missing_object"] if boxes_on_masks else [],
        False: ["bad_box"] if decided_on != task else [],
    }
    for verdict, kinds in still_open.items():
        left = undecided(rank_suspects(overlaps), overlaps, dict.fromkeys(agreed.fix, verdict))
        assert len(rank_suspects(overlaps)) - len(left) == pytest.approx(
            (~agreed.kind.isin(kinds)).sum(), abs=2
        )


def on_both(groceries, kind):
    """The keys of one suggestion, as made on boxes and as made on masks."""
    boxes, masks = (
        groceries["baseline", task].label_issues(min_probability=0).query(f"kind == '{kind}'").head(4)
        for task in ("detection", "segmentation")
    )
    both = boxes.merge(masks, on="image").iloc[0]
    return both.fix_x, both.fix_y


def open_keys(evaluation, decisions):
    overlaps = evaluation.matches.overlaps
    return set(
        evaluation.label_issues(min_probability=0).fix[
            undecided(rank_suspects(overlaps), overlaps, decisions).index
        ]
    )


@pytest.mark.parametrize("kind", ["bad_box", "missing_object"])
def test_an_accepted_box_leaves_the_masks_suggestion_open(groceries, kind):
    boxes, masks = groceries["baseline", "detection"], groceries["baseline", "segmentation"]
    box, mask = on_both(groceries, kind)
    assert mask in open_keys(masks, {box: True}) and box not in open_keys(boxes, {mask: True})
    assert settled_since(Fix.of_key(mask), {}, {box: True}) is None
    assert settled_since(Fix.of_key(box), {}, {mask: True}) is True
    assert (mask in open_keys(masks, {box: False})) == (kind == "bad_box")

    alone = masks.corrected([box])
    assert alone.changes.status.tolist() == [BOX_ONLY if kind == "bad_box" else NO_MASK]
    assert (
        alone.evaluation.dataset.objects.shapes.counts.tolist()
        == masks.dataset.objects.shapes.counts.tolist()
    )


@pytest.mark.parametrize("kind", ["bad_box", "missing_object"])
@pytest.mark.parametrize("task", ["detection", "segmentation"])
def test_a_mask_overrules_a_box_in_either_order(groceries, kind, task):
    evaluation, (box, mask) = groceries["baseline", task], on_both(groceries, kind)
    expected = evaluation.corrected([mask]).to_bytes()
    assert json.dumps(Fix.of_key(mask).new_mask.counts).encode() in expected
    for keys in ([box, mask], [mask, box]):
        corrected = evaluation.corrected(keys)
        assert corrected.to_bytes() == expected
        assert dict(zip(keys, corrected.changes.status, strict=True)) == {box: OVERRULED, mask: APPLIED}


@pytest.mark.parametrize("task", ["detection", "segmentation"])
def test_a_box_becomes_a_mask_only_on_request(groceries, samples, task):
    evaluation, (box, _) = groceries["baseline", task], on_both(groceries, "missing_object")
    given = len(json.loads((samples / "groceries/truth.json").read_bytes())["annotations"])

    def new_labels(**options):
        return json.loads(evaluation.corrected([box], **options).to_bytes())["annotations"][given:]

    assert ["segmentation" in each for each in new_labels()] == ([False] if task == "detection" else [])
    (asked,) = new_labels(boxes_as_masks=True)
    x, y, width, height = asked["bbox"]
    assert asked["segmentation"] == [[x, y, x + width, y, x + width, y + height, x, y + height]]


def test_fixes_do_nothing_to_truth_that_already_has_them(groceries, samples):
    evaluation = groceries["baseline", "detection"]
    issues = evaluation.label_issues(min_probability=0).head(60)
    once = json.loads(evaluation.corrected(issues).to_bytes())
    twice = unieval.evaluate(once, samples / "groceries/baseline.json", task="detection").corrected(issues)
    assert set(twice.changes.status) == {STALE}
    assert json.loads(twice.to_bytes()) == once


def test_stored_keys_keep_their_meaning():
    keys = [
        '{"kind":"wrong_class","image":"one.jpg","true_class":"cat","box":[0,0,100,100],"new_class":"bird"}',
        '{"kind":"bad_box","image":"one.jpg","true_class":"cat","box":[0,0,100,100],"new_box":[5,5,50,50]}',
        '{"kind":"repeated_label","image":"one.jpg","true_class":"cat","place":1,"box":[0,0,100,100]}',
        '{"kind":"missing_object","image":"one.jpg","new_class":"dog","new_box":[7,7,9,9],"new_area":81}',
    ]
    corrected = scene([("cat", A), ("cat", A)], []).corrected(keys)
    document = json.loads(corrected.to_bytes())
    names = {each["id"]: each["name"] for each in document["categories"]}
    labels = [(names[each["category_id"]], each["bbox"]) for each in document["annotations"]]
    assert labels == [("bird", [5, 5, 50, 50]), ("dog", [7, 7, 9, 9])]
    assert corrected.evaluation.classes().objects.to_dict() == {"cat": 0, "dog": 1, "bird": 1}


def test_conflicts():
    fixes = {
        Fix(kind="wrong_class", **ON_A, new_class="dog"): OVERRULED,
        Fix(kind="wrong_class", **ON_A, new_class="bird"): APPLIED,
        Fix(kind="repeated_label", **ON_A, place=1): APPLIED,
        Fix(kind="bad_box", **ON_A, place=1, new_box=(1, 1, 5, 5)): OVERRULED,
        Fix(kind="missing_object", image="one.jpg", new_class="cat", new_box=(500, 0, 50, 50)): OVERRULED,
        Fix(kind="missing_object", image="one.jpg", new_class="dog", new_box=(501, 0, 50, 50)): APPLIED,
        Fix(kind="missing_object", image="gone.jpg", new_class="dog", new_box=(0, 0, 9, 9)): STALE,
    }
    corrected = scene([("cat", A), ("cat", A)], []).corrected([fix.key for fix in fixes])
    assert corrected.changes.status.tolist() == list(fixes.values())


def test_a_rejected_class_leaves_room_for_another():
    overlaps = scene([("cat", A)], [("dog", A)]).matches.overlaps
    other = Fix(kind="wrong_class", **ON_A, new_class="bird").key
    assert len(undecided(rank_suspects(overlaps), overlaps, {other: False})) == 1
    assert len(undecided(rank_suspects(overlaps), overlaps, {other: True})) == 0


def test_only_the_fix_changes_in_a_coco_file(tmp_path):
    shape = {"area": 5.5, "iscrowd": 0, "segmentation": [[0, 0, 9, 0, 9, 9]], "by": {"team": ["é", 2**70]}}
    truth = {
        "info": {"year": 2020},
        "licenses": [{"id": 1}],
        "images": [{"id": "7", "file_name": "a.jpg", "width": 99, "height": 99, "flickr_url": "x"}],
        "categories": [{"id": 3, "name": "cat", "colour": 1}, {"id": 9, "name": "=1+1"}],
        "annotations": [{"id": 40, "image_id": "7", "category_id": 3, "bbox": [0, 0, 10, 10], **shape}],
    }
    path = tmp_path / "truth.json"
    path.write_text(json.dumps(truth))
    evaluation = unieval.evaluate(
        path, [{"image_id": "7", "category_id": 9, "bbox": [0, 0, 10, 10], "score": 1}]
    )
    corrected, expected = (
        evaluation.corrected(evaluation.label_issues(min_probability=0)),
        copy.deepcopy(truth),
    )
    expected["annotations"][0]["category_id"] = 9
    assert json.loads(corrected.to_bytes()) == expected
    with pytest.raises(unieval.InputError, match="already exists"):
        corrected.save(path)
    assert json.loads(path.read_text()) == truth


def test_classification_reads_back_with_names_like_formulas(tmp_path):
    names = ["=1+1", "-1", "'@home", "café"]
    truth = pd.DataFrame(
        {"image": [f"+{n}.jpg" for n in range(12)], "label": names * 3, "light": ["=day"] * 12}
    )
    predictions = truth[["image"]].assign(prediction=names * 2 + names[1:] + names[:1], score=0.9)
    evaluation = unieval.evaluate(truth, predictions)
    corrected = evaluation.corrected(evaluation.label_issues(min_probability=0).head(3))
    assert corrected.evaluation.metrics()["accuracy"] == pytest.approx(11 / 12)
    written = pd.read_csv(read_back(corrected, evaluation, predictions, tmp_path))
    assert not written.map(lambda cell: cell[0] in "=+-@").any(axis=None)


def test_arrays_read_back(tmp_path):
    scores = np.random.default_rng(0).dirichlet(np.ones(3), 30)
    evaluation = unieval.evaluate(np.where(np.arange(30) < 5, 0, scores.argmax(axis=1)), scores)
    corrected = evaluation.corrected(evaluation.label_issues(min_probability=0))
    assert corrected.evaluation.metrics()["accuracy"] == 1
    read_back(corrected, evaluation, scores, tmp_path)


@pytest.mark.parametrize("unit", [1, 0.001], ids=["pixels", "shares"])
def test_a_table_of_boxes_becomes_coco(tmp_path, unit):
    def table(rows, *more):
        frame = pd.DataFrame(rows, columns=["image", "class", "x1", "y1", "x2", "y2", *more])
        frame[["x1", "y1", "x2", "y2"]] *= unit
        return frame

    truth = table([("a.jpg", "cat", *A), ("b.jpg", "dog", *A), ("b.jpg", "cat", 200, 0, 300, 90)])
    rows = [
        ("a.jpg", "cat", 25, 25, 125, 125, 0.9),
        ("b.jpg", "cat", *A, 0.8),
        ("a.jpg", "dog", 400, 9, 450, 60, 0.7),
    ]
    predictions = table(rows, "score")
    evaluation = unieval.evaluate(truth, predictions)
    corrected = evaluation.corrected(evaluation.label_issues(min_probability=0))
    assert corrected.evaluation.outcomes()["correct"] == 3
    assert len(COCO(read_back(corrected, evaluation, predictions, tmp_path)).anns) == 4


@pytest.mark.parametrize(
    ("truth", "predictions"),
    [
        ("coco/instances_gt.json", "coco/pred_detr_r50_bbox.json"),
        ("coco/instances_gt.json", "coco/pred_ssdlite_mnv2_sam2_segm.json"),
        ("cifar10/ground_truth.csv", "cifar10/pred_cleanlab_model.csv"),
        ("many_formats/gts/pascalvoc_format", "many_formats/dets/abs_xywh"),
        ("yolo_blood_cells", "yolo_blood_cells/runs/**/predictions.json"),
    ],
)
def test_real_truth_reads_back(real_data, tmp_path, truth, predictions):
    (predictions,) = real_data.glob(predictions)
    options = {"classes": real_data / "many_formats/voc.names"} if "many_formats" in truth else {}
    evaluation = unieval.evaluate(real_data / truth, predictions, **options)
    corrected = evaluation.corrected(evaluation.label_issues(min_probability=0).head(100))
    assert corrected.evaluation.outcomes()["correct"] > evaluation.outcomes()["correct"]
    read_back(corrected, evaluation, predictions, tmp_path, **options)
