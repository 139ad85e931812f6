"""Each picture is measured once, on any number of cores, and always gives the same numbers."""

import shutil
import threading

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import unieval
from tests.cache.same import assert_same
from tests.maps.label_maps import save, world
from unieval.core import cores, progress
from unieval.imaging import measuring, statistics, survey
from unieval.imaging.features import look_alike_features
from unieval.imaging.pictures import open_picture
from unieval.readers import read
from unieval.readers.maps import finding
from unieval.readers.shared_truth import SharedTruth

COUNT = 70


@pytest.fixture
def images(tmp_path):
    (place := tmp_path / "images").mkdir()
    rng = np.random.default_rng(0)
    for at in range(COUNT):
        Image.fromarray(rng.integers(0, 40 + 3 * at, (20, 30, 3), np.uint8)).save(place / f"{at}.png")
    (place / "5.png").write_bytes(b"broken")
    (place / "6.png").unlink()
    return place


@pytest.fixture
def decoded(monkeypatch):
    seen = []
    monkeypatch.setattr(
        measuring, "open_picture", lambda *given: seen.append(given[1]) or open_picture(*given)
    )
    return seen


def dataset_of(images, chosen=range(COUNT)):
    table = pd.DataFrame({"image": [f"{at}.png" for at in chosen], "label": "a", "prediction": "a"})
    return read(table, images=images)


def looks(*given):
    return survey._study(dataset_of(*given), progress.silent)


@pytest.mark.parametrize("count", [1, 5])
def test_all_cores_give_what_a_plain_loop_does(count, images, monkeypatch):
    monkeypatch.setattr(cores, "core_count", lambda: count)
    dataset, measure = dataset_of(images), measuring.Measurement("test", "", 256, survey._looks, batch=4)
    opened = {image: open_picture(dataset, image, 256) for image in range(COUNT)}
    expected = [
        (image, [*statistics.measure(picture), *look_alike_features([picture])[0]])
        for image, picture in opened.items()
        if picture is not None
    ]
    found = [(image, list(row)) for image, row in measuring.measured(dataset, measure, progress.silent)]
    assert found == expected and len(found) == COUNT - 2


def test_nothing_is_decoded_or_clustered_again_wherever_the_pictures_go(
    images, disk_cache, decoded, monkeypatch
):
    first = looks(images)
    assert len(decoded) == COUNT - 1 and len(first.clusters.examples) == 2
    monkeypatch.setattr(survey, "find_clusters", lambda features: pytest.fail("clustered again"))
    for place in (images, shutil.make_archive(images, "zip", images), shutil.copytree(images, f"{images}2")):
        decoded.clear()
        assert_same(looks(place), first)
        assert decoded == [5]  # a failure may pass, so it is not kept


def test_only_a_changed_picture_is_measured_again(images, disk_cache, decoded):
    before = looks(images).statistics["brightness"]
    Image.new("RGB", (30, 20), "white").save(images / "9.png")
    decoded.clear()
    assert looks(images, [20, 9, 8]).statistics["brightness"].tolist() == [before[20], 1, before[8]]
    assert decoded == [1]


def test_damaged_measurements_are_made_again(images, disk_cache):
    first = looks(images)
    for path in disk_cache.iterdir():
        path.write_bytes(path.read_bytes()[:-40] + bytes(40))
    assert_same(looks(images), first)


def test_an_interrupted_survey_goes_on_where_it_stopped(images, disk_cache, decoded):
    def interrupt(step, done):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        survey._study(dataset_of(images), interrupt)
    decoded.clear()
    looks(images)
    assert {image for image in decoded if image < 32} == {5}


def test_work_keeps_its_order_runs_side_by_side_and_stays_a_little_ahead(monkeypatch):
    monkeypatch.setattr(cores, "core_count", lambda: 4)
    together, items = threading.Barrier(4, timeout=60), iter(range(400))

    def work(item):
        if item < 4:
            together.wait()
        return item

    results = cores.in_order(work, items)
    assert [next(results) for _ in range(10)] == list(range(10)) and next(items) < 20


@pytest.mark.parametrize(
    ("seconds", "done", "left"),
    [(1, 50, ""), (9, 0, ""), (10, 25, "30 s"), (10, 99, "5 s"), (60, 10, "9 min"), (100, 1, "2.8 h")],
)
def test_the_time_left_follows_the_pace(seconds, done, left, monkeypatch):
    monkeypatch.setattr(progress.time, "monotonic", iter([0, seconds]).__next__)
    said = progress.TimeLeft("Looking", 100).after(done)
    monkeypatch.undo()
    assert said == (f"Looking, about {left} left" if left else "Looking")


def test_models_that_share_their_truth_decode_its_maps_once(tmp_path, monkeypatch):
    true, said = world(40)
    truth = save(tmp_path / "truth", true)
    models = save(tmp_path / "a", said), save(tmp_path / "b", world(30, share=0.6)[1])
    alone, names, decode = [read(truth, model) for model in models], [], finding.decode
    monkeypatch.setattr(finding, "decode", lambda *given: names.append(given[0].name) or decode(*given))
    with SharedTruth().in_force():
        shared = [read(truth, model) for model in models]
    assert names.count("truth") == 40
    assert_same(shared, alone)
    save(truth, said)
    with pytest.raises(unieval.InputError, match="changed since it was evaluated"):
        shared[1].objects.shapes.pixels(0)
