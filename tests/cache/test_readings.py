"""A reading from the cache is the very one that the files give, for every task and format."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import unieval
from tests.cache.same import assert_same
from tests.readers import writers
from tests.readers.test_every_format import NAMES, inputs_to_damage
from tests.readers.writers import PREDICTIONS, TRUTHS, bunch, pictures, random_scene, zipped
from tests.test_tasks import WRITERS, predicted_rows, true_rows
from unieval import store
from unieval.cache import folder
from unieval.cache.later import finish_writing
from unieval.cli import main
from unieval.core.errors import AmbiguousInput, InputError
from unieval.readers import read
from unieval.readers.io import stamps
from unieval.readers.shared_truth import SharedTruth
from unieval.tasks import TASKS

pytestmark = pytest.mark.usefixtures("disk_cache")


@pytest.fixture
def parsed(monkeypatch):
    """It grows each time that the files are really read."""
    module, calls = import_module("unieval.readers.read"), []
    original = module.read_inputs
    monkeypatch.setattr(module, "read_inputs", lambda *given: calls.append(1) or original(*given))
    return calls


@pytest.fixture
def put(tmp_path):
    def written(name, entries):
        for own, content in bunch(entries).entries.items():
            (path := tmp_path / name / own).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return path if len(entries) == 1 else tmp_path / name

    return written


def _numbers(evaluation):
    part = evaluation.where(image=list(evaluation.dataset.images.names[::2]))
    return evaluation.metrics(), evaluation.error_costs(), evaluation.classes().to_csv(), part.metrics()


@pytest.fixture
def twice(parsed):
    def check(*inputs, **options):
        first = unieval.evaluate(*inputs, **options)
        numbers = _numbers(first)
        finish_writing()
        parsed.clear()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("unieval.matching.matches.find_overlaps", None)
            patch.setattr("unieval.analysis.metrics.coco_matches._match", None)
            again = unieval.evaluate(*inputs, **options)
            again.metrics()
        assert not parsed
        assert_same(first.dataset, again.dataset)
        assert (first.notes, first.alerts) == (again.notes, again.alerts)
        np.testing.assert_equal(_numbers(again), numbers)
        pd.testing.assert_frame_equal(first.pairs, again.pairs, check_exact=True)
        return again

    return check


@pytest.fixture
def coco(put):
    scene = random_scene()
    return put("t", {"truth.json": writers.coco(scene)}), put("p", {"model.json": writers.results(scene)})


@pytest.mark.parametrize(("truth", "predictions"), list(zip(TRUTHS, [*PREDICTIONS] * 2, strict=False)))
def test_every_format(truth, predictions, put, twice):
    assert len(TRUTHS) >= len(PREDICTIONS)
    scene = random_scene(classes=NAMES[:5], images=4)
    sides = put("t", TRUTHS[truth](scene)), put("p", PREDICTIONS[predictions](scene))
    twice(*sides, images=put("i", pictures(scene)), task="detection")


@pytest.mark.parametrize("inputs", list(inputs_to_damage())[len(TRUTHS) :])
def test_rarer_formats_and_side_files(inputs, put, twice):
    given = {role: put(role, entries) for role, entries in inputs.items()}
    try:
        read(**given)
    except InputError as error:
        finish_writing()
        with pytest.raises(InputError) as again:
            read(**given)
        assert str(again.value) == str(error)
    else:
        folder.clear()
        twice(**given)


@pytest.mark.parametrize("task", TASKS)
def test_every_task(task, put, twice):
    written = (WRITERS[task](rows(task)) for rows in (true_rows, predicted_rows))
    sides = (
        put(side, {f"{side}.{ending}": text}) for side, (ending, text) in zip("tp", written, strict=True)
    )
    evaluation = twice(*sides)
    assert evaluation.task == task and "<" in evaluation.grid(tiles=4)._repr_html_()


@pytest.mark.parametrize("protocol", ["lvis", "open_images"])
def test_protocols_and_their_alerts(protocol, coco, twice):
    assert twice(*coco, protocol=protocol).dataset.task.protocol == protocol


def test_a_training_set_and_a_part_of_the_images(put, twice):
    scene = random_scene()
    truth, images = put("t", {"t.json": writers.coco(scene)}), put("i", {"i.zip": zipped(pictures(scene))})
    part = put("p", {"p.json": writers.results(scene)[:8]})
    more = {"training": truth, "training_images": images, "only_predicted_images": True}
    evaluation = twice(truth, part, images=images, **more)
    assert evaluation.alerts and len(evaluation.dataset.images) < len(evaluation.dataset.whole_truth().images)
    truth.write_text(truth.read_text() + " ")
    with pytest.raises(InputError, match="changed since they were evaluated"):
        evaluation.dataset.whole_truth()


@pytest.mark.parametrize(
    ("truth", "predictions", "more"),
    [
        ("coco/instances_gt.json", "coco/pred_detr_r50_sam2_segm.json", {"images": "coco/images"}),
        ("cifar10/ground_truth.csv", "cifar10/pred_cleanlab_model.csv", {"images": "cifar10/images.zip"}),
        (
            "semantic_voc/pspnet_22/truth",
            "semantic_voc/pspnet_22/pred",
            {"classes": "semantic_voc/classes.txt"},
        ),
    ],
)
def test_real_data(truth, predictions, more, real_data, twice):
    twice(
        real_data / truth, real_data / predictions, **{name: real_data / path for name, path in more.items()}
    )


def test_a_question_is_asked_again_and_each_answer_has_its_own_entry(put, twice):
    truth = put("t", {"t.csv": "image,label\na,cat\nb,dog\nc,dog\nd,cat\n"})
    model = put("p", {"p.csv": "image,score\na,0.9\nb,0.2\nc,0.7\nd,0.8\n"})
    accuracies = set()
    for positive in ("cat", "dog", "cat"):
        with pytest.raises(AmbiguousInput, match="positive_class"):
            read(truth, model)
        accuracies.add(twice(truth, model, positive_class=positive).metrics()["accuracy"])
    assert accuracies == {0.75, 0.25}


def test_other_settings_and_changed_datasets_get_matches_of_their_own(coco, monkeypatch):
    def variants():
        usual = unieval.evaluate(*coco)
        fewer = replace(
            usual.dataset,
            max_predictions=1,
            predictions=replace(usual.dataset.predictions, score=1 - usual.dataset.predictions.score),
        )
        others = (
            unieval.evaluate(*coco, **given) for given in ({"iou": 0.9}, {"iou": 0.85, "min_overlap": 0.01})
        )
        every = usual, *others, usual.at(iou=0.8), unieval.Evaluation.of(fewer)
        numbers = [(each.metrics(), each.pairs.to_csv()) for each in every]
        finish_writing()
        return numbers

    first, again = variants(), variants()
    monkeypatch.setenv("UNIEVAL_DISK_CACHE_MB", "0")
    assert first == again == variants() and len(set(map(repr, first))) == 5


@pytest.mark.parametrize("is_zipped", [False, True])
def test_each_of_the_models_that_share_a_truth_is_kept(is_zipped, put, parsed):
    scene = random_scene()
    labels = {"t.json": writers.coco(scene)}
    truth = put("t", {"t.zip": zipped(labels)} if is_zipped else labels)
    more = {
        "images": put("i", pictures(scene)),
        "training": truth,
        "training_images": put("j", pictures(scene)),
    }
    models = [put(str(count), {"p.json": writers.results(scene)[count:]}) for count in range(3)]

    def together(some):
        with SharedTruth().in_force():
            datasets = [read(truth, model, **more) for model in some]
        finish_writing()
        return datasets

    together(models[:1])
    first = together(models)
    assert_same(together(models), first)
    assert len(parsed) == 3


@pytest.mark.parametrize("starts_in_memory", [False, True])
def test_a_shared_truth_is_not_kept_for_files_that_have_changed_since(starts_in_memory, coco):
    with SharedTruth().in_force():
        read(coco[0], json.loads(coco[1].read_text()) if starts_in_memory else coco[1])
        _rewrite(coco[0], b'cat"', b'cow"')
        read(*coco)
    finish_writing()
    assert read(*coco).classes.names[0] == "cow"


def test_side_data_in_memory_counts(put, twice):
    sides = (put(side, {"labels.npy": writers.npy([0, 1, 1])}) for side in "tp")
    truth, model = sides
    for names in (["a", "b"], ["b", "a"]):
        metadata = pd.DataFrame({"image": ["0", "1", "2"], "light": [*names, "c"]})
        dataset = twice(truth, model, classes=names, metadata=metadata).dataset
        assert list(dataset.classes.names) == list(dataset.images.metadata["light"][:2]) == names


def _rewrite(path, old, new):
    """With the same size and time."""
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("is_written", [True, False])
def test_a_changed_file_is_read_again_also_if_it_changes_before_the_entry_is_written(is_written, coco):
    read(*coco)
    if is_written:
        finish_writing()
    _rewrite(coco[0], b'cat"', b'cow"')
    finish_writing()
    assert read(*coco).classes.names[0] == "cow"


def test_changed_pictures_are_read_again(put):
    scene = random_scene(images=3)
    sides = put("t", {"t.json": writers.coco(scene)}), put("p", {"p.json": writers.results(scene)})
    images = put("i", pictures(scene))
    assert not any("another size" in alert for alert in unieval.evaluate(*sides, images=images).alerts)
    finish_writing()
    next(images.rglob("*.jpg")).write_bytes(writers.picture(31, 17))
    assert any("another size" in alert for alert in unieval.evaluate(*sides, images=images).alerts)


def test_a_clock_of_whole_seconds_is_not_trusted_with_a_new_file(monkeypatch):
    monkeypatch.setattr(stamps.time, "time_ns", lambda: 100_500_000_000)
    assert not stamps.settled([(100 * 10**9, 1)]) and stamps.settled([(97 * 10**9, 1)])


def test_a_copy_elsewhere_is_known_and_reads_its_own_files(coco, tmp_path, parsed):
    read(*coco)
    finish_writing()
    moved = [shutil.move(path, tmp_path) for path in coco]
    dataset = read(*moved)
    assert len(parsed) == 1 and [str(path) for path in dataset.reading.paths] == moved
    assert json.loads(dataset.coco_truth())["images"]


def test_what_the_caller_does_to_a_dataset_never_reaches_the_cache(put):
    table = put("t", {"t.csv": "image,label,prediction,score,light\na,x,x,0.5,3\nb,y,x,0.7,4\n"})
    dataset = read(table, columns=(columns := {"label": "label"}))
    columns["label"] = "light"
    dataset.images.metadata["light"] = 0
    with pytest.raises(ValueError, match="read-only"):
        dataset.predictions.score[0] = 1
    finish_writing()
    again = read(table, columns={"label": "label"})
    assert again.images.metadata["light"].tolist() == [3, 4]
    assert again.origin.options.columns == {"label": "label"}


def test_a_first_reading_waits_for_no_hash_and_no_write(coco, disk_cache, monkeypatch):
    hashed, digest = [], stamps.content_digest
    monkeypatch.setattr(
        "unieval.readers.cached.content_digest", lambda paths: hashed.append(1) or digest(paths)
    )
    monkeypatch.setattr("unieval.cache.later._MOMENT", 600)
    read(*coco)
    assert not hashed and not folder.listed(disk_cache)
    finish_writing()
    assert hashed and folder.listed(disk_cache)


def test_a_process_writes_as_it_ends_and_the_command_empties_the_cache(coco, disk_cache):
    script = (
        "import sys, unieval; from unieval.cache import later, shelves; later._MOMENT = 600;"
        "shelves.version, shelves.is_as_imported = lambda: b'this', lambda: True;"
        "unieval.evaluate(*sys.argv[1:])"
    )
    subprocess.run([sys.executable, "-c", script, *coco], check=True, timeout=120)
    assert str(disk_cache) in CliRunner().invoke(main, ["cache"]).output and folder.listed(disk_cache)
    assert CliRunner().invoke(main, ["cache", "--clear"]).exit_code == 0 and not folder.listed(disk_cache)


def test_an_unsaved_upload_never_reaches_the_disk(disk_cache):
    scene = random_scene(images=3)
    sides = (
        bunch({"t.zip": zipped({"t.json": writers.coco(scene)})}),
        bunch({"p.json": writers.results(scene)}),
    )
    unieval.evaluate(*sides, images=bunch(pictures(scene))).where(brightness=(0, 1))
    finish_writing()
    assert not folder.listed(disk_cache)


def _saved(seed, images):
    scene = random_scene(seed, images=images)
    with store.Intake() as intake:
        truth, model, shown = (
            intake.keep(bunch(entries))
            for entries in (
                {"t.json": writers.coco(scene)},
                {"p.json": writers.results(scene)},
                pictures(scene),
            )
        )
        run = store.Run(id=store.new_id(), name="run", kind="saved", truth=truth, extras={"images": shown})
        return store.add(run.with_model("model", store.Model(model)))


@pytest.mark.parametrize("images", [3, 40], ids=["loose", "packed"])
def test_deleting_a_run_deletes_what_is_cached_of_it_and_no_more(images, coco, disk_cache, parsed):
    read(*coco)
    finish_writing()
    others, run = folder.listed(disk_cache), _saved(1, images)
    unieval.Evaluation.of(run.read("model")).where(brightness=(0, 1))
    finish_writing()
    parsed.clear()
    store.find(run.id).read("model")
    kinds = {path.name.partition("-")[0] for path in folder.listed(disk_cache) if path not in others}
    assert not parsed and kinds == {"reading", "pictures", "clusters"}
    store.remove(run.id)
    assert folder.listed(disk_cache) == others


def test_a_run_that_is_deleted_at_once_is_never_written(disk_cache):
    run = _saved(1, 3)
    run.read("model")
    store.remove(run.id)
    finish_writing()
    assert not folder.listed(disk_cache)
