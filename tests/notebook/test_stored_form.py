"""Runs that `save` wrote must keep opening. saved_runs.zip holds `of_three_images` for each task."""

import zipfile
from pathlib import Path

import pandas as pd
import pytest

import unieval
from tests.test_tasks import WRITERS
from unieval import store

TASKS = "classification", "multilabel", "detection", "oriented", "segmentation", "keypoints", "semantic"
TRUE = [("0.jpg", "ant", 30, 40, None), ("1.jpg", "bee", 140, 80, None), ("2.jpg", "fly", 250, 120, None)]
SAID = [("0.jpg", "ant", 30, 40, 0.9), ("1.jpg", "bee", 140, 80, 0.8), ("2.jpg", "ant", 250, 120, 0.7)]


def of_three_images(task, folder):
    paths = []
    for name, rows in (("truth", TRUE), ("model", SAID)):
        ending, text = WRITERS[task](rows)
        paths.append(folder / f"{name}.{ending}")
        paths[-1].write_bytes(text if isinstance(text, bytes) else text.encode())
    metadata = pd.DataFrame({"image": ["0", "1", "2"], "light": ["day", "day", "night"]})
    return unieval.evaluate(*paths, task=task, confidence=0.5, metadata=metadata)


@pytest.mark.parametrize("task", TASKS)
def test_a_run_that_was_saved_from_python_still_opens(task, tmp_path):
    zipfile.ZipFile(Path(__file__).with_name("saved_runs.zip")).extractall(store.home())
    (run,) = (each for each in store.saved_runs() if each.name == task)
    saved = unieval.Evaluation.of(run.read("model 1"), confidence=run.threshold("model 1"))
    today = of_three_images(task, tmp_path)
    assert (saved.metrics(), saved.outcomes()) == (today.metrics(), today.outcomes())
    assert saved.where(light="day").outcomes()["correct"] == saved.outcomes()["correct"] > 0
    assert unieval.compare(saved, today).changes()["broken"] == 0
    assert today.save(task).id == run.id
