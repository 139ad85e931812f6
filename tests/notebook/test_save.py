"""A saved evaluation is the same evaluation, whatever it was made from."""

import dataclasses
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

import unieval
from tests.conftest import ROOT
from tests.dashboard.visitor import Visitor
from tests.history.test_history_page import show
from tests.test_tasks import WRITERS, predicted_rows, true_rows
from unieval import InputError, store
from unieval.cli import main
from unieval.core.dataset import Dataset
from unieval.dashboard.main import PAGES
from unieval.dashboard.state import session
from unieval.store import parts
from unieval.tasks import TASKS


def reopened(saved):
    run = store.find(saved.id)
    return unieval.Evaluation.of(run.read(saved.model), run.start.settings(), run.threshold(saved.model))


def assert_same(a, b):
    assert (a.metrics(), a.outcomes(), a.notes, a.threshold) == (
        b.metrics(),
        b.outcomes(),
        b.notes,
        b.threshold,
    )
    pd.testing.assert_frame_equal(a.pairs, b.pairs)


def of_task(task, folder, skill=0.9):
    paths = []
    for name, rows in (("truth", true_rows(task)), (f"model{skill}", predicted_rows(task, skill))):
        ending, text = WRITERS[task](rows)
        paths.append(folder / f"{name}.{ending}")
        paths[-1].write_bytes(text if isinstance(text, bytes) else text.encode())
    return unieval.evaluate(*paths)


@pytest.mark.parametrize("task", TASKS)
def test_each_task_outlives_its_files(task, tmp_path):
    (folder := tmp_path / "files").mkdir()
    a, b = of_task(task, folder), of_task(task, folder, 0.6)
    saved = a.save("run"), b.save("run")
    changes = unieval.compare(a, b).changes()
    for file in folder.iterdir():
        file.unlink()
    assert [each.model for each in saved] == ["model 1", "model 2"]
    assert_same(reopened(saved[0]), a)
    assert_same(reopened(saved[1]), b)
    assert unieval.compare(*map(reopened, saved)).changes() == changes


def test_every_field_of_a_dataset_is_kept_or_known_to_need_the_files():
    assert {each.name for each in dataclasses.fields(Dataset)} == {
        *parts._FIELDS,
        *parts._LAZY_FIELDS,
        "pictures",
        "origin",
    }


def test_derived_evaluations_keep_their_own_numbers(old):
    tuned = old.at(iou=np.float64(0.7), pairing="paper", confidence=np.float32(0.375)).at(
        confidence={old.dataset.classes.names[0]: 0.9}
    )
    derived = tuned, old.remedied("duplicates"), old.corrected(old.label_issues().head(20)).evaluation
    for number, each in enumerate(derived):
        assert each.outcomes() != old.outcomes()
        assert_same(reopened(each.save(f"run {number}")), each)


def test_a_protocol_and_the_training_set_are_kept(groceries):
    truth = groceries / "truth.json"
    ev = unieval.evaluate(
        truth, groceries / "baseline.json", task="detection", protocol="open_images", training=truth
    )
    again = reopened(ev.save("run"))
    assert_same(again, ev)
    assert again.dataset.task is ev.dataset.task
    pd.testing.assert_frame_equal(again.training().classes, ev.training().classes)


def test_a_variable_that_was_added_is_kept(old, new):
    comparison = unieval.compare(old, new)
    described = new.with_variables([comparison.objects("broken").variables["change"]], "change")
    broken = reopened(described.save("run")).where(change="broken", leading=True)
    assert len(broken) == comparison.changes()["broken"]


def test_metadata_of_any_type_selects_the_same_pairs():
    metadata = pd.DataFrame(
        {
            "image": list("abcd"),
            "day": pd.to_datetime(["2020-01-01", None, "2020-01-02", "2020-01-02"], utc=True),
            "mixed": [1, "x", None, 2.5],
            "count": pd.array([1, None, 2, 2], "Int64"),
            "flag": pd.array([True, None, False, True], "boolean"),
            "level": pd.Categorical(["low", "high", None, "low"], ["low", "high"], ordered=True),
            "text": ["é", None, "<b>", "é"],
        }
    )
    truth, said = (pd.DataFrame({"image": list("abcd"), "label": list(each)}) for each in ("xxyy", "xyyy"))
    ev = unieval.evaluate(truth, said, metadata=metadata)
    again = reopened(ev.save("run"))
    for name in metadata.columns[1:]:
        pd.testing.assert_frame_equal(again.marginal(name, "outcome"), ev.marginal(name, "outcome"))


def test_checkpoints_share_one_copy_of_the_pictures(old, new):
    first = old.save("run", "epoch 1")
    before = store.find(first.id).blobs()
    again, later = old.save("run", "epoch 1"), new.save(first.id, "epoch 2")
    assert (again.model, later.run) == ("epoch 1 (2)", "run")
    added = store.find(first.id).blobs() - before
    assert 0 < len(added) <= 4
    for row in (0, len(old.dataset.images) - 1):
        assert reopened(later).dataset.pictures.read(row) == old.dataset.pictures.read(row)
    store.remove(first.id)
    assert not list((store.home() / "blobs").iterdir())


def edited_truth(groceries, edit):
    truth = json.loads((groceries / "truth.json").read_text())
    edit(truth)
    return unieval.evaluate(truth, groceries / "augmented.json")


def test_what_does_not_fit_the_run_is_refused_and_leaves_nothing(old, new, groceries):
    saved = old.save("run")
    blobs = set((store.home() / "blobs").iterdir())
    extra = {"id": 10**6, "file_name": "extra.jpg", "width": 9, "height": 9}
    refused = {
        "labels and the other": edited_truth(groceries, lambda truth: truth["annotations"].pop()),
        "only one has .*extra.jpg": edited_truth(groceries, lambda truth: truth["images"].append(extra)),
        "judged as segmentation": unieval.evaluate(
            groceries / "truth.json", groceries / "augmented.json", task="detection"
        ),
        r"ev.at\(iou=0.5\)": new.at(iou=0.75),
        "under conditions": new.where(outcome="missed"),
    }
    for message, evaluation in refused.items():
        with pytest.raises(InputError, match=message):
            evaluation.save("run")
    assert store.find(saved.id).models == ("model 1",)
    assert set((store.home() / "blobs").iterdir()) == blobs


def test_models_on_parts_of_one_truth_share_a_run(old, groceries):
    some = [each for each in json.loads((groceries / "augmented.json").read_text()) if each["image_id"] % 2]
    part = unieval.evaluate(groceries / "truth.json", some, only_predicted_images=True)
    saved = part.save("run")
    assert old.save("run").id == saved.id
    assert len(reopened(saved).dataset.whole_truth().images) == len(old.dataset.images)


def test_a_run_of_files_takes_a_model_and_lends_it_pictures(old, new, groceries):
    files = [str(groceries / name) for name in ("truth.json", "baseline.json", "images.zip")]
    added = CliRunner().invoke(main, ["runs", "add", *files[:2], "--images", files[2], "--name", "March"])
    saved = new.save("March", "new")
    assert saved.id == added.stdout.strip()
    assert reopened(saved).metrics() == new.metrics()
    assert reopened(saved).dataset.pictures.read(3) == old.dataset.pictures.read(3)


def test_files_cannot_be_added_to_it_nor_can_it_be_read_another_way(new, groceries):
    saved = new.save("run")
    for command in (
        ["add-model", saved.id, str(groceries / "baseline.json")],
        ["reread", saved.id, "--box-format", "xyxy"],
    ):
        result = CliRunner().invoke(main, ["runs", *command])
        assert result.exit_code and "came from Python" in result.stderr


def test_a_visitor_s_run_does_not_catch_the_checkpoints(new):
    theirs = new.save("run")
    store.update(theirs.id, lambda run: replace(run, owner="a browser"))
    own = new.save("run", publish=False)
    assert own.id != theirs.id and not store.find(own.id).published
    store.update(theirs.id, lambda run: replace(run, owner=None))
    with pytest.raises(InputError, match="2 saved runs are called"):
        new.save("run")


JOB = """
import sys, unieval
ev = unieval.evaluate(list("aabb"), list(sys.argv[1]))
print(flush=True), input()
for epoch in range(3):
    ev.save("run", f"{sys.argv[1]} {epoch}")
"""


def test_jobs_that_publish_at_once_make_one_run():
    names = "aabb", "abbb", "bbbb"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": ROOT}
    jobs = [subprocess.Popen([sys.executable, "-c", JOB, name], **pipes) for name in names]
    for job in jobs:
        job.stdout.readline()
    for job in jobs:
        job.stdin.write(b"\n")
        job.stdin.close()
    assert [job.wait() for job in jobs] == [0, 0, 0]
    (run,) = store.saved_runs()
    accuracy = {model: unieval.Evaluation.of(run.read(model)).metrics()["accuracy"] for model in run.models}
    assert accuracy == {f"{n} {e}": np.mean([*map(str.__eq__, n, "aabb")]) for n in names for e in range(3)}


def test_every_page_shows_the_run_and_its_history(old, new, monkeypatch):
    saved = old.at(confidence=0.3).save("run", "epoch 1")
    new.save("run", "epoch 2")
    new.remedied("duplicates").save("run", "epoch 3")
    visitor, seen = Visitor(monkeypatch, run=saved.id), []
    visitor.call(lambda: seen.append(session.current().whole))
    assert_same(seen[0], old.at(confidence=0.3))
    for page in PAGES:
        visitor.open(page)
        assert not visitor.app.error, page
    visitor.open("compare")
    show(visitor, section="models")
    assert any(all(f"epoch {n}" in visitor.text(key) for n in "123") for key in visitor.drawn)
