"""A list with an item an image gives the numbers of the same data as files."""

import numpy as np
import pandas as pd
import pytest

from tests.memory.stand_ins import (
    HEIGHT,
    WIDTH,
    BoundingBoxes,
    Results,
    answers,
    assert_same,
    classes,
    classifier,
    dicts,
    files,
    from_files,
    poses,
    tables,
)
from unieval import InputError, evaluate

BLANK = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
ONE = {"boxes": np.array([[10.0, 10, 50, 50]]), "labels": np.array([1])}
FOUND = ONE | {"scores": np.array([0.9])}


def with_boxes(side, change):
    return [each | {"boxes": change(each["boxes"])} for each in side]


def as_xywh(boxes):
    return np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])


def as_centres(boxes):
    return np.hstack([(boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]])


@pytest.mark.parametrize("ids", [True, False])
def test_dicts_with_boxes_crowds_and_areas(ids):
    evaluation = evaluate(*dicts(ids=ids), classes=classes())
    assert_same(evaluation, from_files())
    assert evaluation.dataset.objects.crowd.sum() > 3
    pd.testing.assert_frame_equal(evaluation.classes(), from_files().classes())
    assert evaluation.alerts == from_files().alerts


def test_dicts_of_plain_lists():
    plain = [[{key: np.asarray(v).tolist() for key, v in each.items()} for each in side] for side in dicts()]
    assert_same(evaluate(*plain), from_files())
    named = [each | {"file_name": f"{at}.jpg"} for at, each in enumerate(plain[0])]
    assert_same(evaluate(named, dicts()[1]), from_files())


@pytest.mark.parametrize("has_boxes", [True, False])
def test_masks_as_flags_and_as_probabilities(has_boxes):
    targets, outputs = dicts(masks=True)
    outputs = [each | {"masks": np.where(each["masks"], np.float32(0.51), 0.5)[:, None]} for each in outputs]
    if not has_boxes:
        targets, outputs = (
            [{k: v for k, v in d.items() if k != "boxes"} for d in s] for s in (targets, outputs)
        )
    assert_same(evaluate(targets, outputs), from_files("segmentation"))


def test_keypoints():
    expected, targets, outputs = poses()
    assert_same(evaluate(targets, outputs), expected)
    flat = [each | {"keypoints": each["keypoints"].reshape(2, -1)} for each in targets]
    assert_same(evaluate(flat, outputs), expected)
    bare = [each | {"keypoints": each["keypoints"][..., :2]} for each in targets]
    assert_same(evaluate(bare, outputs), expected)


def test_a_shuffled_list_ranks_ties_as_the_file_does_and_keeps_what_lies_beside_it():
    order = np.random.default_rng(0).permutation(24)
    targets, outputs = ([side[at] for at in order] for side in dicts())
    targets = [each | {"camera": f"camera {each['image_id']}"} for each in targets]
    beside = {"embeddings": order[:, None] + 1.0, "metadata": pd.DataFrame({"light": order + 1.5})}
    evaluation = evaluate(targets, outputs, **beside)
    assert_same(evaluation, from_files())
    images = evaluation.dataset.images
    assert evaluation.dataset.embeddings.values[:, 0].tolist() == list(images.ids) == list(range(1, 25))
    assert images.metadata["light"].tolist() == [id + 0.5 for id in images.ids]
    assert images.metadata["camera"].tolist() == [f"camera {id}" for id in images.ids]


def test_ids_pair_images_in_any_order_and_with_a_file():
    targets, outputs = dicts()
    keyed = {at + 1: each for at, each in reversed(list(enumerate(outputs)))}
    listed = [each | {"image_id": np.array([id])} for id, each in keyed.items()]
    for truth in (targets, files()[0]):
        assert_same(evaluate(truth, keyed), from_files())
        assert_same(evaluate(truth, listed), from_files())
    assert_same(evaluate(targets, files()[1]), from_files())


def test_a_list_without_names_is_not_paired_with_a_file_unasked():
    truth, outputs = files()[0], dicts()[1]
    assert answers(truth, outputs) == [{"match_images_by": "order"}]
    assert_same(evaluate(truth, outputs, match_images_by="order"), from_files())
    paths = [image["file_name"] for image in truth["images"]]
    assert_same(evaluate(truth, outputs[::-1], images=paths[::-1]), from_files())


def test_an_image_with_only_an_id_has_no_objects():
    targets, outputs = dicts()
    assert_same(evaluate([{"image_id": 1}, *targets[1:]], outputs), from_files())


def test_finding_nothing():
    nothing = {"boxes": np.zeros((0, 4)), "labels": np.zeros(0), "scores": np.zeros(0)}
    for empty in (nothing, [], np.zeros((0, 6)), {"boxes": [], "labels": [], "scores": []}):
        assert evaluate(dicts()[0], [empty] * 24).metrics()["AP"] == 0
    assert evaluate(dicts(masks=True)[0], [nothing] * 24).task == "segmentation"


@pytest.mark.parametrize(("name", "change"), [("xywh", as_xywh), ("cxcywh", as_centres)])
def test_other_box_formats_are_stated_or_asked_about(name, change):
    targets, outputs = (with_boxes(side, change) for side in dicts())
    assert {"truth_box_format": name} in answers(targets, outputs)
    assert_same(evaluate(targets, outputs, truth_box_format=name, box_format=name), from_files())
    stated = with_boxes(targets, lambda b: BoundingBoxes(b, format=name.upper(), canvas_size=(HEIGHT, WIDTH)))
    evaluation = evaluate(stated, dicts()[1])
    assert_same(evaluation, from_files())
    assert set(evaluation.dataset.images.width) == {WIDTH}


def test_a_class_that_the_targets_lack_is_a_mistake_and_no_other_numbering():
    assert evaluate([ONE], [FOUND | {"labels": np.array([2])}]).outcomes()["correct"] == 0
    targets, outputs = dicts()
    from_0 = [each | {"labels": each["labels"] - 1} for each in outputs]
    assert answers(targets, from_0)[0] == {"class_numbering": "ids-1"}
    assert_same(evaluate(targets, from_0, class_numbering="ids-1"), from_files())


def test_labels_from_1_never_shift_the_names_unseen():
    names = ["cat", "dog", "bird"]
    bird = {"labels": np.array([3])}
    assert evaluate([ONE, ONE | bird], [FOUND, FOUND], classes=names).pairs["true_class"][0] == "cat"
    assert any("background" in alert for alert in evaluate([ONE], [FOUND], classes=names).alerts)
    with pytest.raises(InputError, match='put "background" first'):
        evaluate([ONE], [FOUND | bird], classes=names)
    for settled in (["__background__", *names], dict(enumerate(names, 1))):
        evaluation = evaluate([ONE], [FOUND], classes=settled)
        assert (evaluation.pairs["true_class"][0], evaluation.alerts) == ("cat", [])


@pytest.mark.parametrize(
    "order",
    [("boxes", "scores", "labels"), ("boxes", "labels", "scores"), ("labels", "scores", "boxes")],
)
@pytest.mark.parametrize("true_order", [("boxes", "labels"), ("labels", "boxes")])
def test_arrays_of_boxes_in_each_librarys_order(order, true_order):
    targets, outputs = dicts()
    assert_same(evaluate(tables(targets, *true_order), tables(outputs, *order)), from_files(plain=True))


def test_rows_as_plain_lists_and_one_images_arrays():
    targets, outputs = dicts()
    sides = tables(targets, "boxes", "labels"), tables(outputs, "boxes", "scores", "labels")
    assert_same(evaluate(*([rows.tolist() for rows in side] for side in sides)), from_files(plain=True))
    alone = evaluate(sides[0][4], sides[1][4])
    assert alone.task == "detection"
    assert alone.metrics() == evaluate(sides[0][4:5], sides[1][4:5]).metrics()


def test_yolos_rows_and_a_padded_stack():
    targets, outputs = dicts()
    targets, outputs = (with_boxes(side, lambda b: as_centres(b) / 512) for side in (targets, outputs))
    stack = np.zeros((24, 300, 6), np.float32)
    for rows, own in zip(stack, tables(outputs, "labels", "boxes", "scores"), strict=True):
        rows[: len(own)] = own
    evaluation = evaluate(
        tables(targets, "labels", "boxes"), stack, images=np.zeros((24, 512, 512), np.uint8)
    )
    assert_same(evaluation, from_files(plain=True))


def test_columns_that_fit_two_orders_are_asked_about():
    truth, found = [np.array([[1.0, 2, 30, 40, 50]])], [np.array([[1, 2, 30, 40, 0.9, 50]])]
    asked = answers(truth, found)
    assert asked == [{"truth_columns": {"label": "4"}}, {"truth_columns": {"label": "0"}}]
    assert [evaluate(truth, found, **each).outcomes()["correct"] for each in asked] == [1, 0]
    sure = [np.array([[10.0, 10, 50, 50, 1, 0]])]
    asked = answers([ONE], sure)
    assert [evaluate([ONE], sure, **each).outcomes()["correct"] for each in asked] == [0, 1]


def test_label_maps_six_pixels_wide_stay_label_maps():
    maps = np.random.default_rng(0).integers(0, 3, (2, 4, 8, 6))
    assert evaluate(list(maps[0]), list(maps[1].astype(float))).task == "semantic"


def results(masks=None, path="{:03}.jpg"):
    """Ultralytics counts classes from 0."""
    names, outputs = dict(enumerate(classes().values())), dicts(masks=bool(masks))[1]
    return [
        Results(
            BLANK,
            path.format(at + 1),
            names,
            rows - [0, 0, 0, 0, 0, 1],
            masks(own) if masks and len(rows) else None,
        )
        for at, (own, rows) in enumerate(
            zip(outputs, tables(outputs, "boxes", "scores", "labels"), strict=True)
        )
    ]


def test_ultralytics_results_go_by_their_files_and_class_names():
    assert_same(evaluate(files()[0], iter(results(path="/data/val/{:03}.jpg")[::-1])), from_files())
    assert_same(evaluate(files()[0], results(lambda own: own["masks"])), from_files("segmentation"))


@pytest.mark.parametrize("path", ["image0.jpg", "clip.mp4"])
def test_ultralytics_results_of_arrays_and_frames_go_by_order(path):
    targets = [each | {"labels": each["labels"] - 1} for each in dicts()[0]]
    assert_same(evaluate(targets, results(path=path)), from_files())


def test_ultralytics_masks_lose_their_letterbox():
    def letterboxed(own):
        return np.pad(own["masks"].repeat(2, 1).repeat(2, 2), [(0, 0), (8, 8), (0, 0)]).astype(np.uint8)

    assert_same(evaluate(files()[0], results(letterboxed)), from_files("segmentation"))


def test_ultralytics_poses_oriented_boxes_and_probabilities():
    expected, targets, outputs = poses()
    rows = tables(outputs, "boxes", "scores", "labels")
    found = [
        Results(BLANK, "", {1: "person"}, b, keypoints=o["keypoints"])
        for b, o in zip(rows, outputs, strict=True)
    ]
    assert_same(evaluate(targets, found), expected)

    turned = np.array([[50, 50, 40, 10, 0.5, 0.75, 0], [90, 90, 40, 10, 1, 0.5, 0]], np.float32)
    record = {"image_id": 1, "category_id": 0}
    truth = {
        "annotations": [record | {"rbox": [50, 50, 40, 10, 0.55]}, record | {"rbox": [90, 90, 40, 10, 2]}]
    }
    written = [record | {"rbox": row[:5], "score": row[5]} for row in turned.tolist()]
    assert_same(evaluate(truth, Results(BLANK, "", {0: "ship"}, obb=turned)), evaluate(truth, written))

    labels, logits = classifier()
    shares = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    found = [Results(BLANK, "", dict(enumerate("dcba")), probs=row) for row in shares]
    assert_same(evaluate(np.array(list("dcba"))[labels], found), evaluate(labels, shares))


def test_hugging_faces_pipelines():
    def listed(own):
        rows = zip(own["boxes"].tolist(), own["labels"], own["scores"].tolist(), strict=True)
        sides = ("xmin", "ymin", "xmax", "ymax")
        return [
            {"score": s, "label": classes()[c], "box": dict(zip(sides, b, strict=True))} for b, c, s in rows
        ]

    targets, outputs = dicts()
    assert_same(evaluate(targets, list(map(listed, outputs)), classes=classes()), from_files())
    labels, logits = classifier()
    ranked = [
        [{"label": "abcd"[at], "score": 1 / (1 + np.exp(-row[at]))} for at in range(4)] for row in logits
    ]
    accuracy = evaluate(labels, ranked, classes=list("abcd")).metrics()["accuracy"]
    assert accuracy == (logits.argmax(axis=1) == labels).mean()


def test_a_training_set_in_memory():
    targets, outputs = dicts()
    evaluation = evaluate(targets[:12], outputs[:12], training=targets[12:], classes=classes())
    assert len(evaluation.dataset.training.labels.objects) == sum(len(each["boxes"]) for each in targets[12:])


@pytest.mark.parametrize(
    ("truth", "predictions", "message"),
    [
        ([ONE], [FOUND, FOUND], "has 1 row, but The predictions has 2"),
        ([FOUND], [ONE], "swapped"),
        ([ONE], [FOUND | {"scores": np.ones(2)}], 'image 1: "boxes" has 1 entries, but "scores" has 2'),
        ([ONE], [FOUND | {"boxes": np.ones((1, 5))}], r"shape \(1, 5\), not N × 4"),
        ([ONE], [FOUND | {"boxes": np.ones((2, 1, 4))}], "not N × 4"),
        ([ONE], [FOUND | {"labels": np.array([0.5])}], "image 1, object 1: its class is no whole number"),
        ([ONE, ONE], [FOUND, FOUND | {"boxes": np.full((1, 4), np.nan)}], "image 2, object 1: its box is"),
        ([ONE, ONE], [FOUND, ONE], 'image 2, object 1: it has no "scores"'),
        ([ONE, ONE], [FOUND, 3], "image 2: this int cannot be read"),
        ([ONE], [FOUND | {"masks": np.full((1, 9, 9), -3.0)}], "for logits, masks > 0"),
        ([ONE | {"image_id": 1}] * 2, [FOUND] * 2, '"1" is listed twice'),
        ([ONE], {"logits": np.ones((1, 9, 3)), "pred_boxes": np.ones((1, 9, 4))}, "post_process"),
        ([ONE, ONE], np.ones((3, 6)), "Give one for each image"),
        ([ONE], [np.full((2, 6), 0.5)], "hold class numbers"),
        ([ONE], None, "only one side"),
    ],
)
def test_faults_are_named(truth, predictions, message):
    with pytest.raises(InputError, match=message):
        evaluate(truth, predictions)
