import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

import unieval
from unieval.cli import main


@pytest.fixture
def files(samples):
    return [str(samples / "groceries" / name) for name in ("truth.json", "baseline.json")]


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_json_holds_the_librarys_numbers(files):
    result = run("evaluate", *files, "--json", "--task", "detection", "--confidence", "0.3", "--iou", "0.6")
    printed = json.loads(result.stdout)
    evaluation = unieval.evaluate(*files, task="detection", confidence=0.3, iou=0.6)
    assert (printed["task"], printed["notes"]) == ("detection", [])
    assert (printed["metrics"], printed["outcomes"]) == (evaluation.metrics(), evaluation.outcomes())
    assert printed["classes"]["tomato"] == evaluation.classes().loc["tomato"].to_dict()


def test_tables_show_names_as_typed(tmp_path):
    (tmp_path / "truth.csv").write_text("image,label\na.jpg,[bold]x[/bold]\nb.jpg,:cat:\nc.jpg,\x1b[2Jy\n")
    result = run("evaluate", *[str(tmp_path / "truth.csv")] * 2)
    assert all(text in result.stdout for text in ("[bold]x[/bold]", ":cat:", "\\x1b[2Jy", "100.0%", "n/a"))


@pytest.mark.parametrize(
    ("gates", "code", "said"),
    [
        (["AP=0.1", "recall=0.1"], 0, ""),
        (["AP=0.1", "recall=0.99"], 1, "Failed: recall"),
        (["mAP=0.1"], 2, "cannot gate 'mAP'"),
        (["AP=50"], 2, "a fraction"),
        (["AP"], 2, "METRIC=VALUE"),
    ],
)
def test_gates(files, gates, code, said):
    result = run("evaluate", *files, *(f"--fail-under={gate}" for gate in gates))
    assert result.exit_code == code
    assert said in result.stderr


def test_an_undefined_metric_fails_its_gate(samples):
    result = run("evaluate", *[str(samples / "fashion/truth.csv")] * 2, "--fail-under", "roc_auc=0.5")
    assert (result.exit_code, "roc_auc is n/a" in result.stderr) == (1, True)


def test_bad_input_gives_one_message(files, tmp_path):
    (tmp_path / "cut.json").write_text('[{"image_id": 1, "category_id": 1, "bbox": [1, 2')
    result = run("evaluate", files[0], str(tmp_path / "cut.json"))
    assert (result.exit_code, result.stdout) == (2, "")
    assert "cut.json" in result.stderr and len(result.stderr.splitlines()) == 1


def test_help_imports_nothing_heavy():
    script = "import sys, unieval.cli; print({'numpy', 'pandas', 'streamlit'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
