"""Edits by hand, through the library."""

import contextlib
import copy
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import unieval
from tests.conftest import ROOT
from tests.oracles import pycocotools_metrics
from tests.scenes import A, coco_files, scene
from tests.shapes.test_keypoints import scene as people
from unieval import store
from unieval.analysis.label_issues.correction import APPLIED, NO_MASK, OVERRULED, STALE, Correction
from unieval.analysis.label_issues.decisions import settled_since, undecided
from unieval.analysis.label_issues.fixes import Fix, fixes_in
from unieval.analysis.label_issues.ranking import rank_suspects
from unieval.store.decisions import with_decisions

ONE, FAR = "one.jpg", (500, 500, 600, 600)


def labels_of(corrected):
    dataset = corrected.evaluation.dataset
    names = np.array(dataset.classes.names)[dataset.objects.label]
    return list(zip(names.tolist(), dataset.objects.box.tolist(), strict=True))


def still_open(evaluation, edits):
    overlaps = evaluation.matches.overlaps
    return undecided(rank_suspects(overlaps), overlaps, dict.fromkeys(edits, True)).kind.tolist()


@pytest.fixture(scope="module")
def groceries(samples):
    files = samples / "groceries/truth.json", samples / "groceries/baseline.json"
    return {task: unieval.evaluate(*files, task=task) for task in ("detection", "segmentation")}


@settings(max_examples=40)
@given(coco_files(min_predictions=1), st.integers(0, 2**32))
def test_any_edits_give_what_editing_the_file_gives(files, seed):
    (truth, results), rng = files, np.random.default_rng(seed)
    names = {str(n + 1): f"class {n}" for n in range(3)}
    evaluation = unieval.evaluate(truth, results, box_format="xywh", classes=names)
    edits, plain = evaluation.edits(), {f"{each['id']}.jpg": {} for each in truth["images"]}
    for each in truth["annotations"]:
        own = plain[f"{each['image_id']}.jpg"]
        own[len(own)] = {"class": names[str(each["category_id"])], "box": each["bbox"]}
    history = [copy.deepcopy(plain)]
    for step in range(25):
        image, name = (str(rng.choice(list(among))) for among in (plain, names.values()))
        own, box = plain[image], [7.0 * step + 1, 3.0, 5.0, float(rng.integers(5, 90))]
        action, label = rng.integers(5) if own else 0, list(own)[rng.integers(len(own))] if own else None
        if action == 0:
            own[edits.add(image, name, box)] = {"class": name, "box": box}
        elif action == 1:
            edits.relabel(image, label, name)
            own[label]["class"] = name
        elif action == 2:
            edits.move(image, label, box)
            own[label]["box"] = box
        elif action == 3:
            edits.delete(image, label)
            del own[label]
        elif len(edits):
            edits.undo()
            history.pop()
            plain = copy.deepcopy(history[-1])
        history += [copy.deepcopy(plain)] * (len(edits) + 1 - len(history))

    for image, own in plain.items():
        listed = {id: {"class": row[0], "box": row[1:5]} for id, *row in edits.labels(image).itertuples()}
        assert listed == own
    corrected = evaluation.corrected(edits)
    written = json.loads(corrected.to_bytes())
    class_of = {each["id"]: each["name"] for each in written["categories"]}
    assert sorted(
        (f"{each['image_id']}.jpg", class_of[each["category_id"]], each["bbox"])
        for each in written["annotations"]
    ) == sorted((image, each["class"], each["box"]) for image, own in plain.items() for each in own.values())
    assert STALE not in set(corrected.changes.status)
    if written["annotations"] and len(truth["categories"]) == 3:
        expected, shown = pycocotools_metrics(written, results), corrected.evaluation.metrics()
        assert {name: shown[name] for name in expected} == pytest.approx(expected, abs=1e-12)


def test_a_label_that_is_edited_back_is_no_change():
    evaluation = scene([("cat", A)], [("cat", A)])
    edits = evaluation.edits()
    for name, box in (("dog", (1, 1, 9, 9)), ("cat", A), ("dog", (1, 1, 9, 9)), ("cat", A)):
        edits.relabel(ONE, 0, name)
        edits.move(ONE, 0, box)
    made = Correction.of(evaluation.dataset, fixes_in(edits))
    assert len(set(edits)) == 8 and not made.relabelled and not made.redrawn
    assert edits.labels(ONE).state.tolist() == ["given"]


def test_an_accepted_suggestion_can_be_edited_whoever_accepted_it():
    evaluation = scene([("cat", A)], [("cat", A), ("cat", FAR)])
    (key,) = evaluation.label_issues().fix
    edits = evaluation.edits([key[:-1] + ',"by":"someone"}'])
    added = edits.labels(ONE).index[1]
    edits.relabel(ONE, added, "bird")
    edits.move(ONE, added, (510, 500, 50, 50))
    assert labels_of(evaluation.corrected([key, *list(edits)[1:]]))[1] == ("bird", [510, 500, 50, 50])
    orphans = evaluation.corrected(list(edits)[1:])
    assert orphans.changes.status.tolist() == [STALE, STALE] and len(labels_of(orphans)) == 1
    edits.delete(ONE, added)
    assert evaluation.corrected(edits).changes.status.tolist() == [OVERRULED] * 3 + [APPLIED]


def test_boxes_may_be_drawn_over_each_other_but_not_repeated():
    evaluation = scene([("cat", A)], [("cat", A)])
    edits = evaluation.edits()
    edits.add(ONE, "dog", (0, 0, 100, 100))
    edits.add(ONE, "dog", (0, 0, 100, 80))
    with pytest.raises(unieval.InputError, match="already has a label"):
        edits.add(ONE, "cat", (0, 0, 100, 99))
    edits.delete(ONE, 0)
    edits.add(ONE, "cat", (0, 0, 100, 99))
    assert [name for name, _ in labels_of(evaluation.corrected(edits))] == ["dog", "dog", "cat"]


def test_ignored_labels_can_be_edited():
    evaluation = scene([("cat", A, "difficult"), ("dog", FAR, "crowd"), ("cat", FAR)], [("cat", A)])
    edits = evaluation.edits()
    edits.relabel(ONE, 0, "dog")
    edits.delete(ONE, 1)
    objects = evaluation.corrected(edits).evaluation.dataset.objects
    assert (objects.label.tolist(), objects.difficult.tolist()) == ([1, 0], [True, False])


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda edits: edits.delete("two.jpg", 0), "no image"),
        (lambda edits: edits.delete(ONE, 1), "no such label"),
        (lambda edits: edits.relabel(ONE, 0, " "), "one line"),
        (lambda edits: edits.relabel(ONE, 0, 3), "one line"),
        (lambda edits: edits.move(ONE, 0, (0, 0, 0, 5)), "four numbers"),
        (lambda edits: edits.move(ONE, 0, (0, 0, np.nan, 5)), "four numbers"),
        (lambda edits: edits.add(ONE, "cat"), "four numbers"),
        (lambda edits: edits.add(ONE, "cat", (2000, 0, 5, 5)), "outside"),
        (lambda edits: edits.replace(ONE, 0, 7), "no prediction"),
        (lambda edits: edits.flag(ONE, "x" * 1001), "at most 1,000"),
        (lambda edits: edits.flag("two.jpg"), "no image"),
        (lambda edits: edits.undo(), "nothing to undo"),
    ],
)
def test_a_bad_edit_is_refused_and_changes_nothing(edit, said):
    edits = scene([("cat", A)], [("cat", A)]).edits()
    with pytest.raises(unieval.InputError, match=said):
        edit(edits)
    assert not len(edits)


def test_an_edit_settles_the_suggestions_that_it_makes_needless():
    twins = scene([("cat", A), ("cat", A)], [("cat", A)])
    edits = twins.edits()
    assert still_open(twins, edits) == ["repeated_label"]
    edits.delete(ONE, 0)  # accepting would now remove the only one left
    assert still_open(twins, edits) == []
    assert settled_since(Fix.of_key(twins.label_issues().fix[0]), {}, dict.fromkeys(edits, True))

    misplaced = scene([("cat", A)], [("cat", FAR)])
    edits = misplaced.edits()
    other = edits.add(ONE, "dog", (300, 0, 20, 20))
    edits.delete(ONE, other)
    edits.flag(ONE)
    assert still_open(misplaced, edits) == ["missing_object"]
    edits.move(ONE, 0, (500, 500, 100, 95))
    assert still_open(misplaced, edits) == []


def test_a_mask_is_replaced_and_then_its_box_moved(groceries):
    masks, boxes = groceries["segmentation"], groceries["detection"]
    image, edits = masks.dataset.images.names[0], masks.edits()
    with pytest.raises(unieval.InputError, match="Take a prediction's shape"):
        edits.move(image, 0, (1, 1, 9, 9))
    prediction = edits.predictions(image).index[0]
    edits.replace(image, 0, prediction)
    row = np.flatnonzero(masks.dataset.objects.image == 0)[0]
    edits = boxes.edits(edits)
    edits.move(image, 0, (1, 1, 9, 9))
    edits.add(image, "mango", (20, 20, 9, 9))
    on_boxes, on_masks = boxes.corrected(edits), masks.corrected(edits)
    assert labels_of(on_boxes)[row][1] == [1, 1, 9, 9] and set(on_boxes.changes.status) == {APPLIED}
    mask = masks.dataset.predictions.shapes.encoded(prediction)
    assert on_masks.evaluation.dataset.objects.shapes.encoded(row) == mask
    assert (
        mask["counts"].decode()
        in json.loads(on_boxes.to_bytes())["annotations"][row]["segmentation"].values()
    )
    assert on_masks.changes.status.tolist() == [APPLIED, OVERRULED, NO_MASK]


def test_keypoints_are_replaced_and_adopted():
    truth, results = people(1)
    evaluation = unieval.evaluate(truth, results, task="keypoints")
    edits, image = evaluation.edits(), f"{results[0]['image_id']}.jpg"
    before = edits.labels(image)
    edits.replace(image, 0, 0)
    edits.adopt(image, 0)
    points = np.reshape(results[0]["keypoints"], (-1, 3))[:, :2]
    objects = evaluation.corrected(edits).evaluation.dataset.objects
    own = np.flatnonzero(objects.image == evaluation.dataset.images.names.index(image))
    for row in (own[0], own[-1]):
        assert objects.shapes.points[row] == pytest.approx(points, abs=1e-6)
        assert objects.shapes.visibility[row].all() and objects.shapes.body_area[row] > 0
    again = unieval.evaluate(json.loads(evaluation.corrected(edits).to_bytes()), results, task="keypoints")
    assert again.dataset.objects.shapes.points == pytest.approx(objects.shapes.points)
    assert objects.box[own[0]] == pytest.approx(before.iloc[0, 1:5].tolist())


def test_one_label_an_image():
    truth = pd.DataFrame({"image": list("abcd"), "label": ["cat", "cat", "dog", "dog"]})
    evaluation = unieval.evaluate(truth, truth[["image"]].assign(prediction="dog"))
    edits = evaluation.edits()
    edits.relabel("a", 0, "bird")
    edits.relabel("a", 0, "dog")
    edits.relabel("c", 0, "fox")
    edits.relabel("b", 0, "dog")
    assert evaluation.corrected(edits).evaluation.metrics()["accuracy"] == 3 / 4
    for refused in (lambda: edits.delete("a", 0), lambda: edits.add("a", "cat")):
        with pytest.raises(unieval.InputError, match="one label"):
            refused()


def test_several_labels_an_image():
    truth = pd.DataFrame({"image": list("abc"), "cat": [1, 1, 0], "dog": [1, 0, 0], "fox": [0, 1, 1]})
    evaluation = unieval.evaluate(truth, truth.assign(cat=0.9, dog=0.2, fox=0.6), task="multilabel")
    edits = evaluation.edits()
    for refused in (lambda: edits.add("a", "dog"), lambda: edits.relabel("a", 0, "dog")):
        with pytest.raises(unieval.InputError, match="already has “dog”"):
            refused()
    edits.delete("a", 0)
    edits.add("a", "cat")
    edits.relabel("a", 1, "fox")
    edits.delete("c", edits.add("c", "dog"))
    edits.relabel("c", edits.add("c", "dog"), "cat")
    dataset = evaluation.corrected(edits).evaluation.dataset
    pairs = zip(dataset.objects.image, dataset.objects.label, strict=True)
    assert sorted((dataset.images.names[image], dataset.classes.names[label]) for image, label in pairs) == [
        (image, name) for image in "abc" for name in ("cat", "fox")
    ]


def test_flags_and_edits_are_read_from_a_saved_run(groceries, samples):
    evaluation = groceries["detection"]
    edits, (first, second, *_) = evaluation.edits(), evaluation.dataset.images.names
    edits.flag(first, "blurred")
    edits.flag(second)
    edits.flag(first, " too dark ")
    edits.unflag(second)
    edits.delete(first, 0)
    run = store.run_in_place(samples / "groceries/truth.json", [samples / "groceries/baseline.json"])
    store.add(with_decisions(run, dict.fromkeys(edits, True) | {evaluation.label_issues().fix[0]: False}))
    saved = unieval.saved_fixes(run.id)
    assert evaluation.edits(saved).flags == {first: "too dark"}
    assert evaluation.corrected(saved).changes.kind.tolist() == ["deleted_label"]
    with pytest.raises(unieval.InputError, match="no run"):
        unieval.saved_fixes("groceries")


@pytest.mark.parametrize(
    ("truth", "predictions", "options"),
    [
        ("coco/instances_gt.json", "coco/pred_detr_r50_bbox.json", {}),
        ("coco/instances_gt.json", "coco/pred_ssdlite_mnv2_sam2_segm.json", {"task": "segmentation"}),
        ("keypoints_coco/person_keypoints_gt.json", "keypoints_coco/pred_blazepose_on_ssd_boxes.json", {}),
        ("obb_coco/dota_labelTxt.zip", "obb_coco/dota_Task1.zip", {}),
        ("yolo_blood_cells", "yolo_blood_cells/runs/**/predictions.json", {}),
    ],
)
def test_edits_to_real_truth_come_back_with_the_metrics_shown(
    real_data, tmp_path, truth, predictions, options
):
    (predictions,) = real_data.glob(predictions)
    evaluation = unieval.evaluate(real_data / truth, predictions, **options)
    edits, names = evaluation.edits(), evaluation.dataset.classes.names
    for image in evaluation.dataset.images.names[:30]:
        found = edits.predictions(image).index
        if len(edits.labels(image)) < 3 or not len(found):
            continue
        edits.replace(image, 0, found[0])
        edits.relabel(image, 1, names[0])
        edits.delete(image, 2)
        with contextlib.suppress(unieval.InputError):  # it may be labelled already
            edits.relabel(image, edits.adopt(image, found[-1]), names[0])
    corrected = evaluation.corrected(edits)
    assert {"bad_box", "deleted_label", "missing_object"} <= set(corrected.changes.kind)
    (tmp_path / "out").mkdir()
    path = corrected.save(tmp_path / "out" / truth.rpartition("/")[2])
    more = {"images": real_data / truth / "images"} if path.is_dir() else {}
    again = unieval.evaluate(path, predictions, confidence=evaluation.confidence, **options, **more)
    assert again.metrics() == pytest.approx(corrected.evaluation.metrics(), abs=1e-4)
    assert again.metrics() != pytest.approx(evaluation.metrics(), abs=1e-4)


def test_decisions_of_format_1_can_be_edited_further():
    shutil.copytree(ROOT / "tests/store/format_1_guessed", store.home())
    run = next(each for each in store.saved_runs() if each.name == "CVAT")
    evaluation = unieval.Evaluation.of(run.read("found"))
    edits = evaluation.edits(unieval.saved_fixes(run.id))
    assert evaluation.corrected(edits).changes.status.tolist() == [APPLIED] * 4
    edits.relabel("4.png", edits.labels("4.png").index[-1], "dog")
    edits.relabel("1.png", 0, "dog")
    assert evaluation.corrected(edits).changes.status.tolist() == [APPLIED] * 3 + [OVERRULED] + [APPLIED] * 2
    assert edits.labels("4.png").iloc[-1].tolist() == ["dog", 10, 10, 50, 50, "added"]
