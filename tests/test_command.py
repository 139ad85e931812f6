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


def test_a_cost_is_printed_beside_the_count_that_it_comes_from(files):
    printed, evaluation = run("evaluate", *files).stdout, unieval.evaluate(*files)
    row = next(line.split() for line in printed.splitlines() if line.strip().startswith("Missed"))
    assert row[1:3] == [
        f"{each.outcomes()['missed']:,}" for each in (evaluation, evaluation.at(confidence=0))
    ]
    assert "Count with no threshold" in printed and "a cost has no confidence threshold" in printed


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


def test_the_ways_out_that_messages_name_are_options(tmp_path):
    (tmp_path / "truth.csv").write_text("image,Tier\na.jpg,cat\nb.jpg,dog\nc.jpg,dog\n")
    (tmp_path / "model.csv").write_text("image,prediction\na.jpg,Katze\nb.jpg,Hund\n")
    sides = [str(tmp_path / name) for name in ("truth.csv", "model.csv")]
    options = ["--columns", "label=Tier", "--class-mapping", "Katze=cat", "--class-mapping", "Hund=dog"]
    for more, accuracy in (([], 2 / 3), (["--only-predicted-images"], 1)):
        printed = json.loads(run("evaluate", *sides, "--json", *options, *more).stdout)
        assert printed["metrics"]["accuracy"] == accuracy
    assert "ROLE=HEADER" in run("evaluate", *sides, "--columns", "Tier").stderr
    assert run("runs", "add", *sides, *options, "--only-predicted-images").exit_code == 0


def test_models_with_one_file_name_go_by_their_folders(tmp_path):
    paths = [tmp_path / folder / "results.csv" for folder in ("truth", "old", "new")]
    for path in paths:
        path.parent.mkdir()
        path.write_text("image,label\na.jpg,cat\nb.jpg,dog\n")
    assert json.loads(run("compare", *map(str, paths), "--json").stdout)["models"] == {"a": "old", "b": "new"}


def test_the_numbers_wait_for_no_heavy_library(samples):
    script = (
        "import sys, unieval; unieval.evaluate(*sys.argv[1:]).metrics();"
        "print(*{'scipy', 'sklearn', 'mlxtend', 'plotly', 'streamlit'} & sys.modules.keys())"
    )
    files = [samples / "groceries" / name for name in ("truth.json", "baseline.json")]
    assert subprocess.check_output([sys.executable, "-c", script, *files], text=True).split() == []
