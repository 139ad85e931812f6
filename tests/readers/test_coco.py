import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco_mask

from tests.readers.writers import (
    HEIGHT,
    WIDTH,
    bunch,
    coco,
    expected,
    file,
    notes,
    picture,
    random_scene,
    results,
    rows,
)
from unieval.core.errors import InputError
from unieval.geometry import rle
from unieval.readers import read
from unieval.readers.formats import coco_numbers, coco_records
from unieval.readers.io import alike_records

SCENE = random_scene()


def with_masks(*shapes, **fields):
    truth = coco(SCENE)
    truth["annotations"] = [
        {"image_id": 1, "category_id": 1, "segmentation": shape} | fields for shape in shapes
    ]
    return truth


def test_ids_of_any_kind():
    truth, predictions = coco(SCENE), results(SCENE)
    for record in [*truth["annotations"], *predictions]:
        record["id"], record["image_id"] = 0, record["image_id"] + 2**70
    for record in predictions:
        record["image_id"], record["category_id"] = str(record["image_id"]), float(record["category_id"])
    truth["images"] = [image | {"id": image["id"] + 2**70} for image in reversed(truth["images"])]
    dataset = read(truth, predictions)
    assert rows(dataset, "predictions") == expected(SCENE, "predictions")
    assert dataset.images.ids == tuple(2**70 + number for number in range(1, 13))
    assert not dataset.reading.notes


def test_scores_that_are_all_nan_stop_but_absent_ones_do_not():
    truth, predictions = coco(SCENE), results(SCENE)
    truth["annotations"] = [record | {"score": None} for record in truth["annotations"]]
    diverged = [record | {"score": float("nan")} for record in predictions]
    for source in (diverged, file("model.json", diverged)):
        with pytest.raises(InputError, match=r"record 1 .*NaN"):
            read(truth, source)
    for record in predictions:
        del record["score"]
    assert read(truth, predictions).predictions.score is None
    with pytest.raises(InputError, match=r"record 2 .*missing"):
        read(truth, [predictions[0] | {"score": 0.5}, *predictions[1:]])


def test_label_studio_paths_and_null_sizes():
    truth = coco(SCENE, first_id=0)
    for image in truth["images"]:
        image |= {"file_name": f"..\\upload\\3\\65a90e8e-{image['file_name']}", "width": None, "height": None}
    images = bunch({f"img{number:03}.jpg": picture() for number in range(12)})
    dataset = read(truth, coco(SCENE, "predictions"), images=images)
    assert dataset.predictions.image.tolist() == [row[0] for row in SCENE.predictions]
    assert set(dataset.images.width) == {WIDTH} and "export tools" in notes(dataset)


def test_roboflow_parent_class_and_renamed_files():
    truth = coco(SCENE)
    parent = {"id": 0, "name": "cat", "supercategory": "none"}
    truth["categories"] = [parent, *(category | {"supercategory": "cat"} for category in truth["categories"])]
    for image in truth["images"]:
        image["file_name"] = image["file_name"].replace(".jpg", "_jpg.rf.0b55f43ac16a.jpg")
    dataset = read(truth, coco(SCENE, "predictions"))
    assert (dataset.classes.names, dataset.classes.groups) == (("cat", "dog", "bird"), None)
    assert dataset.predictions.image.tolist() == [row[0] for row in SCENE.predictions]


def test_extra_fields_are_metadata_and_supercategories_are_groups():
    truth = coco(SCENE)
    truth["images"][0] |= {"weather": "rain", "lux": 3, "license": 2, "flickr_url": "x", "tags": ["a"]}
    truth["annotations"][1] |= {"attributes": {"occluded": True}, "depth": 1.5}
    for category, group in zip(truth["categories"], ["pet", "pet", "wild"], strict=True):
        category["supercategory"] = group
    dataset = read(truth, [])
    assert dataset.images.metadata.iloc[0].to_dict() == {"weather": "rain", "lux": 3}
    assert dataset.images.metadata["lux"].dtype == float
    assert dataset.objects.metadata.iloc[1].to_dict() == {"depth": 1.5, "occluded": "True"}
    assert dataset.classes.groups == (("pet",), ("pet",), ("wild",))
    assert json.loads(dataset.coco_truth()) == truth


def test_numpy_values_and_encoded_masks_in_memory():
    mask = np.zeros((HEIGHT, WIDTH), np.uint8, order="F")
    mask[10:30, 5:9] = 1
    record = {
        "image_id": np.int64(1),
        "category_id": 1,
        "score": np.float32(0.5),
        "segmentation": coco_mask.encode(mask),
    }
    for task in ("segmentation", "detection"):
        predictions = read(coco(SCENE, masks=True), [record], task=task).predictions
        assert (predictions.box.tolist(), predictions.area.tolist()) == ([[5, 10, 4, 20]], [80])


def test_masks_only_if_both_sides_have_them():
    sahi = [record | {"segmentation": []} for record in results(SCENE)]
    assert read(coco(SCENE, masks=True), sahi).reading.tasks == ("detection",)
    assert read(coco(SCENE, masks=True), results(SCENE, masks=True)).task.name == "segmentation"
    with pytest.raises(InputError, match="allow detection"):
        read(coco(SCENE), results(SCENE, masks=True), task="segmentation")


def test_every_way_to_write_one_mask():
    square = [0, 0, 2, 0, 2, 4, 0, 4]
    runs = {"size": [HEIGHT, WIDTH], "counts": [0, 4, HEIGHT - 4, 4, HEIGHT * (WIDTH - 1) - 4]}
    text = coco_mask.frPyObjects(runs, HEIGHT, WIDTH)
    halves = [[0, 0, 2, 0, 2, 2, 0, 2], [0, 2, 2, 2, 2, 4, 0, 4]]
    dataset = read(with_masks([square], square, [[9, 9, 20, 20], square], halves, runs, text), [])
    assert list(map(dataset.objects.shapes.encoded, range(len(dataset.objects)))) == [text] * 6
    assert "left out 1 polygon of fewer than three points" in notes(dataset)


def test_masks_that_are_all_crowds_are_objects():
    runs = {"size": [HEIGHT, WIDTH], "counts": [5, 5, HEIGHT * WIDTH - 10]}
    dataset = read(with_masks(runs, runs, iscrowd=1), [])
    assert not dataset.objects.crowd.any() and "read as single objects" in notes(dataset)
    brushed = with_masks(runs, [[0, 0, 9, 0, 9, 9]])
    brushed["annotations"][0]["iscrowd"] = 1
    assert read(brushed, []).objects.crowd.tolist() == [True, False]
    brushed["annotations"][0]["attributes"] = {"occluded": False}
    assert read(brushed, []).objects.crowd.tolist() == [False, False]


def test_exported_difficult_objects_are_no_crowds():
    truth = coco(SCENE)
    truth["annotations"][0] |= {"iscrowd": 1, "difficult": 1}
    truth["annotations"][1] |= {"difficult": 1}
    objects = read(truth, []).objects
    assert np.flatnonzero(objects.difficult).tolist() == [0] and not objects.crowd.any()


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ({"size": [HEIGHT, WIDTH], "counts": [0, 10**9]}, "overrun"),
        ({"size": [HEIGHT, WIDTH], "counts": [-5, HEIGHT * WIDTH + 5]}, "overrun"),
        ({"size": [HEIGHT, WIDTH], "counts": "0PPPPP8"}, "overrun"),
        ({"size": [HEIGHT, WIDTH], "counts": "0oooooooooooo0"}, "overrun"),
        ({"size": [HEIGHT, WIDTH], "counts": "55P"}, "overrun"),
        ({"size": [WIDTH, HEIGHT], "counts": [HEIGHT * WIDTH]}, r"size is \[256, 128\]"),
        ([[0, 0, 1e9, 0, 5, 5]], "far outside"),
        ([[0, 0, 2000, 2000] * 300], "over the limit"),
        ([[0, 0, 5, 0, 5, 5, 1]], "odd count"),
        ([[0, 0, 5, 0, 5, float("nan")]], "NaN"),
    ],
)
def test_faulty_masks_never_reach_pycocotools(shape, message, monkeypatch):
    monkeypatch.delattr(coco_mask, "frPyObjects")
    with pytest.raises(InputError, match=f"The ground truth, (annotation|record) 1.*{message}"):
        read(with_masks(shape), [])


@given(st.lists(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=40)), min_size=1, max_size=5))
def test_masks_are_measured_as_pycocotools_does(masks):
    encoded = [coco_mask.encode(np.asfortranarray(mask, np.uint8)) for mask in masks]
    height, width = np.array([mask.shape for mask in masks]).T
    measures = rle.measure([mask["counts"] for mask in encoded], height, width)
    assert measures.valid.all()
    assert measures.area.tolist() == [mask.sum() for mask in masks]
    assert measures.box.tolist() == [coco_mask.toBbox(mask).tolist() for mask in encoded]
    assert not rle.measure([mask["counts"] for mask in encoded], height, width + 1).valid.any()


@pytest.fixture(scope="module")
def many():
    random = np.random.default_rng(0)
    boxes, scores = (random.random((4000, 4)) * 100).tolist(), (random.random(4000) ** 9).tolist()
    return [
        {"image_id": row % 12 + 1, "category_id": row % 3 + 1, "bbox": box, "score": score}
        for row, (box, score) in enumerate(zip(boxes, scores, strict=True))
    ]


@pytest.mark.parametrize("style", [{}, {"indent": 2}, {"separators": (",", ":")}, {"sort_keys": True}])
def test_large_results_pass_through_bit_for_bit(many, style, monkeypatch):
    monkeypatch.setattr(alike_records, "_BLOCK_BYTES", 50_000)
    files = file("model.json", json.dumps(many, **style))
    assert coco_numbers.read_results(files, "model.json") is not None
    predictions = read(coco(SCENE), files).predictions
    assert predictions.box.tolist() == [record["bbox"] for record in many]
    assert predictions.score.tolist() == [record["score"] for record in many]


def _mask_of(record):
    mask = coco_mask.frPyObjects(np.array([record["bbox"]]), HEIGHT, WIDTH)[0]
    return {"segmentation": mask | {"counts": mask["counts"].decode()}}


@pytest.mark.parametrize("style", [{}, {"indent": 1}])
@pytest.mark.parametrize(
    "more",
    [
        _mask_of,
        lambda record: {"keypoints": record["bbox"][:3] * 5, "area": -1e-7},
        lambda record: {"rbox": [*record["bbox"], record["score"]]},
        lambda record: {"poly": record["bbox"] * 2, "extra": {"a": [1, "b"]}},
        lambda record: {"image_id": f"ü{record['image_id']}", "file_name": f"a\\{record['image_id']}.jpg"},
        lambda record: {"category_name": f"class {record['category_id']}"},
    ],
)
def test_alike_records_read_as_a_parser_reads_them(many, more, style, monkeypatch):
    monkeypatch.setattr(alike_records, "_BLOCK_BYTES", 50_000)
    text = json.dumps([record | more(record) for record in many], **style)
    quick = coco_numbers.read_results(file("model.json", text), "model.json")
    assert _as_read(quick) == _as_read(coco_records.read_results(text.encode(), "model.json"))


def _as_read(raw):
    arrays = raw.image, raw.label, raw.boxes, raw.score, *raw.coordinates.values()
    names = raw.image_ids, raw.image_names, raw.class_ids, raw.class_names
    return [each.tobytes() for each in arrays], names, raw.kinds_of_shape, raw.shapes and raw.shapes()


@pytest.mark.parametrize("seed", range(4))
def test_damaged_alike_records_are_never_read_otherwise(many, seed, monkeypatch):
    monkeypatch.setattr(coco_numbers, "_SMALL_BYTES", 0)
    monkeypatch.setattr(alike_records, "_BLOCK_BYTES", 700)
    random, taken = np.random.default_rng(seed), 0
    whole = json.dumps([record | _mask_of(record) for record in many[:8]])
    for _ in range(150):
        at = random.integers(len(whole))
        text = whole[:at] + random.choice([*'",:[]{}\\ 7ex', ""]) + whole[at + random.integers(2) :]
        if (quick := coco_numbers.read_results(file("model.json", text), "model.json")) is not None:
            taken += 1
            text = re.sub(
                r"([:,] \[?)\.", r"\g<1>0.", re.sub(r"\.(?=[e,\]}])", ".0", text)
            )  # as ".5" is meant
            text = re.sub(r"([:,] \[?)0+(?=\d)", r"\1", text)
            assert _as_read(quick) == _as_read(coco_records.read_results(text.encode(), "model.json"))
    assert 10 < taken < 140


@pytest.mark.parametrize("large", [2**32 + 1, 2**53 + 1])
def test_large_results_keep_large_ids(many, large, monkeypatch):
    monkeypatch.setattr(alike_records, "_BLOCK_BYTES", 50_000)
    records = [*many, many[0] | {"image_id": large}]
    text = json.dumps(records)
    side = coco_numbers.read_results(file("model.json", text), "model.json")
    assert (side is None) == (large > 2**53)
    side = side or coco_records.read_results(text.encode(), "model.json")
    assert [side.image_ids[at] for at in side.image] == [record["image_id"] for record in records]


@pytest.mark.parametrize(
    "change",
    [
        lambda record: {key: record[key] for key in ("category_id", "image_id", "bbox", "score")},
        lambda record: record | {"image_id": str(record["image_id"])},
        lambda record: record | {"note": "}, {" * 40_000},
    ],
)
def test_one_record_unlike_the_others(many, change):
    records = [*many[:3005], change(many[3005]), *many[3006:]]
    assert rows(read(coco(SCENE), file("model.json", records)), "predictions") == rows(
        read(coco(SCENE), many), "predictions"
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bbox": [1, 2, float("nan"), 4]}, "record 3001.*NaN"),
        ({"bbox": [1, 2, -3, 4]}, "record 3001.*reversed"),
        ({"bbox": [1, 2, 3, 4, 0.5]}, "record 3001.*Oriented boxes"),
        ({"bbox": None}, "record 3001.*missing"),
        ({"score": float("nan")}, "record 3001.*NaN"),
        ({"score": "high"}, 'record 3001, "score"'),
    ],
)
def test_a_faulty_record_is_named(many, change, message):
    with pytest.raises(InputError, match=rf"model\.json, {message}"):
        read(coco(SCENE), file("model.json", [*many[:3000], many[3000] | change, *many[3001:]]))


@pytest.mark.parametrize("missing", [1, 2, 5, 1000])
def test_a_cut_off_file(many, missing):
    with pytest.raises(InputError, match=r"model\.json.*(cut off|not valid JSON)"):
        read(coco(SCENE), file("model.json", json.dumps(many)[:-missing]))


@pytest.mark.parametrize(
    ("truth", "predictions", "message"),
    [
        (results(SCENE), coco(SCENE), "swapped"),
        (coco(SCENE), [record | {"image_id": 99} for record in results(SCENE)], "no image in common"),
        (
            coco(SCENE),
            [{"image_id": 1, "category_id": 1, "keypoints": [1, 2, 2] * 3, "score": 1}],
            "keypoints",
        ),
        (coco(SCENE) | {"images": coco(SCENE)["images"][1:]}, [], 'annotation 1.*not among "images"'),
        (coco(SCENE), ["cat"] * 12, "same task"),
        (coco(SCENE), file("results.pkl", b"\x80\x04]\x94."), "pickle.*Export"),
        (coco(SCENE), file("results.json", b""), "empty"),
        (file("tasks.json", [{"annotations": [{"result": []}]}]), [], "missing required field data"),
    ],
)
def test_stops(truth, predictions, message):
    with pytest.raises(InputError, match=message):
        read(truth, predictions)


@pytest.mark.parametrize(
    ("written", "meant", "note"),
    [
        (lambda s: 100 * s, lambda s: s, "divided by 100"),
        (lambda s: np.log(s / (1 - s)), lambda s: s, "logits"),
    ],
)
def test_scores_on_another_scale(written, meant, note):
    dataset = read(coco(SCENE), [record | {"score": written(record["score"])} for record in results(SCENE)])
    assert dataset.predictions.score == pytest.approx([meant(row[-1]) for row in SCENE.predictions])
    assert note in notes(dataset)


def test_no_scores_and_cut_scores():
    bare = read(coco(SCENE), results(SCENE, "objects"))
    assert bare.predictions.score is None and "no scores" in notes(bare)
    assert "AP is understated" in notes(
        read(coco(SCENE), [record | {"score": 0.7} for record in results(SCENE)])
    )


@pytest.mark.parametrize("truth", [coco(SCENE), coco(SCENE, masks=True), ["cat", "dog"]])
def test_no_predictions_at_all(truth, tmp_path):
    for nothing in ([], tmp_path, file("model.json", "[]"), file("model.csv", "image,label\n")):
        dataset = read(truth, nothing)
        assert len(dataset.predictions) == 0 and "everything is missed" in notes(dataset)


def test_predictions_made_on_resized_images_are_pointed_out():
    predictions = coco(SCENE, "predictions")
    predictions["images"][0]["width"] = 640
    assert "1 image another size" in notes(read(coco(SCENE), predictions))


def test_predictions_on_few_images():
    few = results(SCENE)[6:12]
    assert "10 of the 12 labelled images have no predictions" in notes(read(coco(SCENE), few))
    kept = read(coco(SCENE), few, only_predicted_images=True, embeddings=np.arange(36)[:, None])
    assert (
        kept.images.names == ("img002.jpg", "img003.jpg")
        and kept.predictions.image.tolist() == [0] * 3 + [1] * 3
    )
    assert kept.objects.record.tolist() == kept.embeddings.values[:, 0].tolist() == list(range(6, 12))
