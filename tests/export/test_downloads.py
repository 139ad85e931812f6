"""The downloads on the pages, for a saved run."""

import io
import json
import zipfile

import pytest
import streamlit as st

import unieval
from tests.dashboard.visitor import Visitor
from tests.export.round_trip import assert_same, random_fixes
from tests.export.test_round_trip import FOUND, SCENE, TRUTHS
from tests.readers import writers as w
from unieval import store
from unieval.analysis.label_issues.fixes import Fix
from unieval.dashboard.frame import share
from unieval.store.decisions import with_decisions

LABELS = TRUTHS["yolo"][0]


@pytest.fixture
def downloads(monkeypatch):
    """What each download button that was drawn would give."""
    drawn = {}
    monkeypatch.setattr(st, "download_button", lambda label, make, *_, **__: drawn.update({label: make}))
    return drawn


def saved_run():
    with store.Intake() as intake:
        truth = intake.keep(w.bunch(LABELS | w.pictures(SCENE) | {"private.md": "mine"}))
        model = store.Model(intake.keep(w.file("found.json", FOUND)))
        return store.add(
            store.Run(id=store.new_id(), name="pets", kind="saved", truth=truth, by_model={"a": model})
        )


def opened(monkeypatch, run, keys, menu):
    store.update(run.id, lambda now: with_decisions(now, dict.fromkeys(keys, True)))
    monkeypatch.setattr(share, "menu", lambda: None)
    visitor = Visitor(monkeypatch, "labels", run=run.id)
    visitor.do(lambda: st.session_state.update({menu: True}))
    return visitor


def test_a_saved_run_gives_its_own_files_back(monkeypatch, downloads):
    run = saved_run()
    evaluation = unieval.Evaluation.of(run.read("a"))
    fixes = random_fixes(evaluation.dataset, 0, count=4, new_class=None)
    opened(monkeypatch, run, fixes, "label-truth")
    whole, corrected = downloads["All 13 files (ZIP)"](), evaluation.corrected(fixes)
    assert set(zipfile.ZipFile(io.BytesIO(whole)).namelist()) == set(LABELS)
    again = unieval.evaluate(w.file("back.zip", whole), FOUND, images=w.bunch(w.pictures(SCENE)))
    assert_same(again.at(confidence=evaluation.threshold), corrected.evaluation)
    written = zipfile.ZipFile(io.BytesIO(whole))
    differing = [name for name in sorted(LABELS) if written.read(name).decode() != LABELS[name]]
    changed = downloads[f"Only the {len(differing)} changed files (ZIP)"]()
    assert zipfile.ZipFile(io.BytesIO(changed)).namelist() == differing
    assert downloads["As COCO JSON"]() == corrected.to_bytes()


def tasks(downloads):
    archive = zipfile.ZipFile(io.BytesIO(downloads["Label Studio"]()))
    listed = [task["data"] for task in json.loads(archive.read("tasks.json"))]
    assert {each["image"].partition("?d=")[2] for each in listed} < set(archive.namelist())
    return listed


def test_flagged_images_are_tasks(monkeypatch, downloads):
    flag = Fix(kind="flag", image="img004.jpg", comment="blurred", edit=1)
    opened(monkeypatch, saved_run(), [flag.key], "label-flagged")
    assert tasks(downloads) == [{"image": "/data/local-files/?d=images/img004.jpg", "comment": "blurred"}]


def test_share_exports_the_images_on_screen(monkeypatch, downloads):
    visitor = Visitor(monkeypatch, "overview", run=saved_run().id)
    assert {each["image"].rpartition("/")[2] for each in tasks(downloads)} == set(visitor.csv()["image"])
