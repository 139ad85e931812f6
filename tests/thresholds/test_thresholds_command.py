"""`unieval thresholds`, and the file that it writes."""

import json

import pytest
from click.testing import CliRunner

import unieval
from unieval import store
from unieval.cli import main


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def files(samples):
    return samples / "groceries/truth.json", samples / "groceries/baseline.json", "--task", "detection"


def test_the_command_gives_the_librarys_thresholds(files, tmp_path):
    whole = unieval.evaluate(*files[:2], task="detection")
    expected = whole.thresholds(precision=0.9)["threshold"].dropna().to_dict()
    result = run("thresholds", *files, "--precision", 0.9, "--json", "-o", tmp_path / "thresholds.json")
    printed = json.loads(result.stdout)["thresholds"]
    assert {name: at for name, at in printed.items() if at is not None} == expected != {}
    assert None in printed.values()
    in_file = dict.fromkeys(printed, whole.confidence) | expected
    assert whole.at(confidence=tmp_path / "thresholds.json").class_confidence == in_file


@pytest.mark.parametrize(
    ("goal", "said"),
    [
        (["--precision", 0.9], "A precision of 90% can be promised for"),
        (["--recall", 0.999], "No threshold can promise a recall of 99.9%"),
        (["--recall", 0.6, "--overall"], "over all classes together"),
        (["--miss-cost", 5], "gives the lowest cost"),
        ([], "held out from the tuning"),
    ],
)
def test_each_goal_is_answered_in_words(files, goal, said):
    assert said in run("thresholds", *files, *goal).stdout


def test_it_does_not_write_over_its_input(files, tmp_path):
    (found := tmp_path / "found.json").write_bytes(files[1].read_bytes())
    assert run("thresholds", files[0], found, "-o", found).exit_code == 2
    assert found.read_bytes() == files[1].read_bytes()


def test_commands_load_the_file_again(files, tmp_path):
    run("thresholds", *files, "--precision", 0.9, "-o", file := tmp_path / "thresholds.json")
    expected = unieval.evaluate(*files[:2], task="detection", confidence=file)
    result = json.loads(run("evaluate", *files, "--confidence", file, "--json").stdout)
    assert (result["class_confidence"], result["outcomes"]) == (
        expected.class_confidence,
        expected.outcomes(),
    )
    promised = expected.thresholds(precision=0.9)["threshold"].dropna().index
    assert len(promised) and all(result["classes"][name]["precision"] > 0.9 for name in promised)
    saved = store.find(run("runs", "add", *files, "--confidence", file).stdout.strip())
    assert saved.threshold("baseline") == expected.chosen_confidence


@pytest.mark.parametrize("command", [["evaluate"], ["runs", "add"]])
@pytest.mark.parametrize("content", [b'{"unicorn": 0.5}', b'{"banana": 5}', b"[0.5]", b"\xff{", None])
def test_a_bad_file_is_bad_input(files, tmp_path, command, content):
    if content:
        (tmp_path / "thresholds.json").write_bytes(content)
    result = run(*command, *files, "--confidence", tmp_path / "thresholds.json")
    assert (result.exit_code, "confidence" in result.stderr, store.saved_runs()) == (2, True, [])


def test_the_file_has_the_classes_that_a_filter_leaves_out(files, tmp_path):
    whole, file = unieval.evaluate(*files[:2], task="detection"), tmp_path / "thresholds.json"
    run("thresholds", *files, "--where", "class=orange", "--recall", 0.3, "-o", file)
    own = whole.where(**{"class": "orange"}).thresholds(recall=0.3)["threshold"].to_dict()
    assert json.loads(file.read_text()) == dict.fromkeys(whole.dataset.classes.names, whole.confidence) | own
    assert own["orange"] != whole.confidence
