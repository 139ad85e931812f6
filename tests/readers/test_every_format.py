"""What must hold for all formats: the same pairs come back, and damage gives only an InputError."""

import random
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import unieval
from tests.readers import writers
from tests.readers.writers import (
    PREDICTIONS,
    TRUTHS,
    bunch,
    expected,
    file,
    pictures,
    random_scene,
    rows,
    zipped,
)
from unieval.core.errors import InputError
from unieval.readers import read

NAMES = ["NA", "None", "007", "猫", "traffic light", "<b>x", "=1+1", "no", "cat", "it's", "a, b"]


def pairs(evaluation):
    table = evaluation.pairs[["image", "true_class", "predicted_class", "outcome", "iou"]].round(9)
    return sorted((row[0].removesuffix(".jpg"), *map(str, row[1:])) for row in table.itertuples(index=False))


@pytest.mark.parametrize("truth", TRUTHS)
@settings(max_examples=6)
@given(
    seed=st.integers(0, 999),
    classes=st.lists(st.sampled_from(NAMES), min_size=1, max_size=4, unique=True),
    data=st.data(),
)
def test_any_pairing_gives_the_same_pairs(truth, seed, classes, data):
    scene, predictions = (
        random_scene(seed, classes, images=4),
        data.draw(st.sampled_from(sorted(PREDICTIONS))),
    )
    evaluation = unieval.evaluate(
        bunch(TRUTHS[truth](scene)),
        bunch(PREDICTIONS[predictions](scene)),
        images=bunch(pictures(scene)),
        task="detection",
    )
    assert rows(evaluation.dataset, "objects") == expected(scene, "objects")
    assert rows(evaluation.dataset, "predictions") == expected(scene, "predictions")
    assert pairs(evaluation) == pairs(unieval.evaluate(writers.coco(scene), writers.results(scene)))


@pytest.mark.parametrize("predictions", PREDICTIONS)
def test_zips_from_a_mac(predictions):
    scene = random_scene(classes=NAMES)
    junk = {"__MACOSX/._model.json": b"\0\5\26\7", ".DS_Store": b"\0\0\0\1Bud1"}
    truth = file("truth.ZIP", zipped({"set/truth.JSON": writers.coco(scene)} | junk))
    dataset = read(truth, file("model.zip", zipped(PREDICTIONS[predictions](scene) | junk)), task="detection")
    assert rows(dataset, "predictions") == expected(scene, "predictions")


RESAVED = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "empty lines": lambda text: ("\n" + text.replace("\n", "\n\n") + "\n").encode(),
}


@pytest.mark.parametrize("form", RESAVED)
def test_text_saved_another_way(form):
    def resaved(entries):
        is_binary = re.compile(r"xlsx|parquet").search
        return bunch(
            {
                n: data if is_binary(n) else RESAVED[form](data.decode())
                for n, data in bunch(entries).entries.items()
            }
        )

    scene = random_scene(classes=NAMES[:5], images=4)
    for truth, predictions in zip(TRUTHS.values(), [*PREDICTIONS.values()] * 2, strict=False):
        dataset = read(
            resaved(truth(scene)),
            resaved(predictions(scene)),
            images=bunch(pictures(scene)),
            task="detection",
        )
        assert rows(dataset, "objects") == expected(scene, "objects")
        assert rows(dataset, "predictions") == expected(scene, "predictions")


TOKENS = [
    b"",
    b"NaN",
    b"null",
    b"-1",
    b"0",
    b"1e999",
    b"9" * 25,
    b"1e300",
    b'"x"',
    b"[]",
    b"{}",
    b"[[1]]",
    b"true",
    b"\xff",
    b"\0",
    b"\n",
    b'"',
    b",",
    b"0.5",
]


def mutated(entries, chance):
    entries = dict(bunch(entries).entries)
    name = chance.choice(sorted(entries))
    data = entries[name]
    words = list(re.finditer(rb'[\w.]+|"[^"]*"|\[[^][]*\]', data))
    start, stop = chance.choice(words).span()
    entries[name] = chance.choice(
        [data[:start], data[:start] + data[chance.randrange(start, len(data)) :], data[:stop] + data[start:]]
        + [data[:start] + chance.choice(TOKENS) + data[stop:]] * 5
    )
    return bunch(entries)


def inputs_to_damage():
    scene = random_scene(images=2)
    images = pictures(scene)
    for truth, predictions in zip(TRUTHS.values(), [*PREDICTIONS.values()] * 2, strict=False):
        yield {"truth": truth(scene), "predictions": predictions(scene), "images": images}
    masks = read(writers.coco(scene, masks=True), writers.results(scene, masks=True)).predictions.shapes
    encoded = [
        record | {"segmentation": mask | {"counts": mask["counts"].decode()}}
        for record, mask in zip(
            writers.results(scene), map(masks.encoded, range(len(masks.box))), strict=True
        )
    ]
    yield {"truth": {"t.json": writers.coco(scene, masks=True)}, "predictions": {"p.json": encoded}}
    yield {"truth": writers.yolo_polygons(scene), "predictions": writers.yolo_polygons(scene, "predictions")}
    yield {"truth": {"all.zip": zipped({"t.json": writers.coco(scene), "p.json": writers.results(scene)})}}
    yield {
        "truth": {
            "t.csv": "image,label\na.jpg,cat\nb.jpg,dog\n",
            "p.csv": "image,cat,dog\na.jpg,0.9,0.1\nb.jpg,0.2,0.8\n",
        }
    }
    kitti = "Car 0 0 -1.5 10 10 50 50 1 1 1 1 1 1 1"
    yield {"truth": {"a.txt": f"{kitti}\nDontCare{kitti[3:]}"}, "predictions": {"a.txt": f"{kitti} 0.5"}}
    yield {
        "truth": {"a.txt": "10,10,40,40,1,4,0,0\n9,9,9,9,0,0,0,0"},
        "predictions": {"a.txt": "10,10,40,40,0.9,4,-1,-1"},
    }
    yield {
        "truth": {"gt.txt": "1,1,30,40,20,60,1,1,1\n2,1,3,4,20,60,0,7,1"},
        "predictions": {"det.txt": "1,-1,30,40,20,60,0.9,-1,-1,-1"},
    }
    runs = " ".join(map(str, [*encoded[0]["segmentation"]["size"], encoded[0]["segmentation"]["counts"]]))
    yield {"truth": {"a.txt": f"0 0 {runs}"}, "predictions": {"a.txt": f"0 0.9 {runs}"}}
    yield {
        "truth": {"synsets.txt": "cat\ndog", "default.txt": "a 0\nb 1"},
        "predictions": {"a.txt": "0.9 cat\n0.1 dog", "b.txt": "0.6 cat"},
    }
    yield {
        "truth": {
            "t.jsonl": '{"file": "a.jpg", "objects": {"bbox": [[9, 2, 3, 4], [5, 9, 7, 8]], "cls": [0, 1]}}'
        },
        "predictions": {"p.csv": "image_id,PredictionString\na,0 0.9 9 2 3 4 1 0.5 5 9 7 8"},
    }
    yield {
        "truth": {
            "t.csv": 'image,label,polygon,image_width,image_height\na.jpg,cat,"[[1,1],[5,1],[5,5]]",9,9'
        },
        "predictions": {"p.csv": "ImageId_ClassId,EncodedPixels\na.jpg_cat,11 3 20 3"},
    }
    brush = '<mask label="a" rle="1, 4, 1" left="1" top="0" width="3" height="2"/>'
    brush += '<ellipse label="a" cx="4" cy="4" rx="2" ry="1"/>'
    yield {
        "truth": {
            "a.xml": f'<annotations><image name="a.jpg" width="9" height="9">{brush}</image></annotations>'
        },
        "predictions": {"p.json": []},
    }
    yield {"truth": {"t.npy": writers.npy([0, 1, 2])}, "predictions": {"p.npy": writers.npy(np.eye(3))}}
    yield {
        "truth": {"t.csv": "image,label,prediction,score,light\na.jpg,0,1,0.5,3\nb.jpg,1,1,0.7,4\n"},
        "classes": {"names.json": {"names": ["cat", "dog"]}},
        "hierarchy": {"tree.yaml": "animal:\n  pet: [cat, dog]\n"},
        "metadata": {"meta.csv": "image,weather\na.jpg,rain\nb.jpg,sun\n"},
        "embeddings": {"e.npy": writers.npy(np.eye(2))},
    }


def read_damaged(inputs, seed):
    chance = random.Random(seed)
    damaged = chance.choice([role for role in inputs if role != "images"])
    try:
        dataset = read(
            **{
                role: mutated(files, chance) if role == damaged else bunch(files)
                for role, files in inputs.items()
            }
        )
    except InputError:
        return
    for side in (dataset.objects, dataset.predictions):
        assert ((side.image >= 0) & (side.image < len(dataset.images))).all()
        assert ((side.label >= 0) & (side.label < len(dataset.classes))).all()
        assert not dataset.task.has_shapes or (np.isfinite(side.box).all() and (side.box[:, 2:] >= 0).all())
    score = dataset.predictions.score
    assert score is None or ((score >= 0) & (score <= 1)).all()
    assert len(set(dataset.images.names)) == len(dataset.images)
    assert len(set(dataset.classes.names)) == len(dataset.classes)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("inputs", list(inputs_to_damage()))
def test_damaged_files_give_a_sound_result_or_an_input_error(inputs):
    for seed in range(12):
        read_damaged(inputs, seed)
