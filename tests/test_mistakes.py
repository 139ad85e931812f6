"""Everyday slips end in a message or a note, and never in lost data or another number."""

import json
import os
import shutil
import socket
import subprocess
import sys

import pandas as pd
import pytest

import unieval
from unieval import InputError
from unieval.readers import unbundle

TRUTH = pd.DataFrame({"image": ["001.jpg", "002.jpg"], "label": ["cat", "cat"], "Reviewed": ["cat", "dog"]})
FOUND = pd.DataFrame({"image": ["001.jpg", "002.jpg"], "prediction": ["cat", "dog"]})


@pytest.fixture
def folder(samples, tmp_path):
    (tmp_path / "run").mkdir()
    for name in ("truth.json", "baseline.json"):
        shutil.copy(samples / "groceries" / name, tmp_path / "run")
    return tmp_path / "run"


def command(*arguments, stdout=subprocess.PIPE, **environment):
    return subprocess.run(
        [sys.executable, "-m", "unieval", *map(str, arguments)],
        stdout=stdout,
        stderr=subprocess.PIPE,
        env=os.environ | environment,
        encoding="latin-1",
        timeout=120,
    )


def test_nothing_in_an_evaluated_folder_is_written_over(folder):
    before, bundle = (folder / "truth.json").read_bytes(), unbundle(folder)
    (link := folder.parent / "link.json").symlink_to(folder / "truth.json")
    for inputs in ([folder], [bundle.truth, bundle.predictions["baseline"]]):
        evaluation = unieval.evaluate(*inputs, task="detection").where(true_class="bagel")
        for path in (folder / "truth.json", folder / "baseline.json", link):
            with pytest.raises(InputError, match="were evaluated"):
                evaluation.export(path)
    with pytest.raises(InputError, match=r"\.html"):
        evaluation.report(folder / "report.pdf")
    assert (folder / "truth.json").read_bytes() == before

    (folder / "report.html").write_text("earlier")
    assert unieval.evaluate(folder).report(folder / "report.html").stat().st_size > 1000
    assert evaluation.export(folder / "bagels.csv").exists()


def test_a_chosen_column_must_exist():
    assert unieval.evaluate(TRUTH, FOUND, columns={"label": "Reviewed"}).metrics()["accuracy"] == 1
    for role in ("label", "prediction", "image"):
        with pytest.raises(InputError, match='No table has the column "Reviewd"'):
            unieval.evaluate(TRUTH, FOUND, columns={role: "Reviewd"})
    metadata = pd.DataFrame({"shot": TRUTH.image, "site": ["A", "B"]})
    evaluation = unieval.evaluate(TRUTH, FOUND, metadata=metadata, columns={"image": "shot"})
    assert len(evaluation.where(site="A")) == 1


def test_a_mapping_takes_a_numbered_class_by_name_and_says_what_it_cannot_use(folder):
    by_name, by_number = (
        unieval.evaluate(folder, task="detection", class_mapping={key: "orange"}) for key in ("lemon", 5)
    )
    assert by_name.metrics() == by_number.metrics() and by_name.classes().predictions["lemon"] == 0
    (note,) = unieval.evaluate(TRUTH, FOUND, class_mapping={"dgo": "cat"}).notes[:1]
    assert '"dgo"' in note


def test_pictures_and_metadata_with_merely_similar_names_are_noted(samples):
    metadata = pd.DataFrame({"image": ["0001.png", "0002.png"], "site": ["A", "B"]})
    for side_file in ({"metadata": metadata}, {"images": samples / "fashion" / "images.zip"}):
        notes = unieval.evaluate(TRUTH, FOUND, **side_file).notes
        assert any('0001.png" for "001.jpg"' in note for note in notes)


def test_models_on_different_images_name_the_option(folder):
    records = json.loads((folder / "baseline.json").read_bytes())
    a, b = (
        unieval.evaluate(folder / "truth.json", part, only_predicted_images=True, task="detection")
        for part in (records, [record for record in records if record["image_id"] % 2])
    )
    with pytest.raises(InputError, match=r"300 and 150 images.*only_predicted_images"):
        unieval.compare(a, b)


def test_misspelt_conditions_and_a_threshold_without_scores():
    evaluation = unieval.evaluate(TRUTH, FOUND, confidence=0.9)
    assert evaluation.confidence == 0
    with pytest.raises(InputError, match="as a keyword"):
        evaluation.where({"true_class": "cat"})
    with pytest.raises(InputError, match="tuple"):
        unieval.Condition("true_class", "cat")


def test_output_that_fails_is_no_failed_gate(folder):
    assert command("evaluate", folder, PYTHONIOENCODING="cp1252").returncode == 0
    reader, writer = os.pipe()
    os.close(reader)
    for form in ([], ["--json"]):
        closed = command("evaluate", folder, *form, stdout=writer)
        assert closed.returncode == 141 and "Traceback" not in closed.stderr
    os.close(writer)
    with open("/dev/full", "w") as full:
        failed = command("evaluate", folder, stdout=full)
    assert failed.returncode == 2 and "No space" in failed.stderr and "Traceback" not in failed.stderr


def test_a_server_that_cannot_start_says_why():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        serve = ("serve", "--no-browser", "--port", taken.getsockname()[1])
        for environment, cause in (({}, "--port"), ({"UNIEVAL_CACHE_MB": "1G"}, "UNIEVAL_CACHE_MB")):
            failed = command(*serve, **environment)
            assert failed.returncode == 2 and cause in failed.stderr and "Traceback" not in failed.stderr
