"""What a user's editor, type checker and `help` see of the library."""

import dataclasses
import doctest
import inspect
import json
import re
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

import unieval
from tests.conftest import ROOT
from unieval import store
from unieval.cli import main
from unieval.core.reading import SIDE_FILES
from unieval.core.settings import Settings
from unieval.readers.options import Options

METHODS = [each for _, each in inspect.getmembers(unieval.Evaluation, inspect.isfunction)]
SCRIPT = """
import unieval
ev = unieval.evaluate("truth.json", "found.json", images="images.zip")
reveal_type(ev.where(outcome="missed").metrics())
reveal_type(unieval.compare(ev, ev).b.corrected([]).evaluation)
reveal_type(unieval.__version__)
reveal_type([ev.show().url, unieval.show({"a": ev}).url, ev.save("run").id])
unieval.evaluate("truth.json", iou="high")
unieval.evaluate("truth.json", image="images.zip")
unieval.evalute
"""


def test_every_public_name_is_listed_and_there():
    assert {"evaluate", "compare", "Evaluation", "Condition", "InputError", "__version__"} <= set(
        dir(unieval)
    )
    assert all(getattr(unieval, name).__name__ == name for name in unieval.__all__)
    assert re.fullmatch(r"\d+\.\d+\.\d+", unieval.__version__)


def test_mypy_sees_real_types_from_outside(tmp_path):
    """On the path rather than among its files, a package counts only if it has py.typed."""
    pytest.importorskip("mypy")
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, "-m", "mypy", "script.py"]
    said = subprocess.run(
        command, cwd=tmp_path, env={"PYTHONPATH": str(ROOT)}, capture_output=True, text=True
    ).stdout
    revealed = re.findall(r'Revealed type is "(.*)"', said.replace("builtins.", ""))
    assert revealed == ["dict[str, float | None]", "unieval.evaluation.core.Evaluation", "str", "list[str]"]
    assert re.findall(r"error: .*\[(.*)\]", said) == ["arg-type", "call-arg", "attr-defined"]


def test_evaluate_names_every_keyword_and_keeps_its_default():
    own = inspect.signature(unieval.evaluate).parameters
    reading = {each.name for each in dataclasses.fields(Options)} - {"listed_classes", "predicted_classes"}
    rest = {"truth", "predictions", "group", "progress", "confidence"}
    assert set(own) == {*reading, *SIDE_FILES, *Settings.__struct_fields__, *rest}
    assert all(own[name].default in (None, getattr(Options(), name)) for name in reading)


@pytest.mark.parametrize("function", [unieval.evaluate, unieval.compare])
def test_every_parameter_is_explained(function):
    section = inspect.getdoc(function).split("Parameters\n")[1].split("Returns\n")[0]
    named = [name for line in re.findall(r"(?m)^\w.*", section) for name in line.split(", ")]
    assert sorted(named) == sorted(inspect.signature(function).parameters)


def test_the_examples_give_what_they_show(samples, monkeypatch, tmp_path):
    monkeypatch.chdir(shutil.copytree(samples / "groceries", tmp_path / "sample"))
    names = {"unieval": unieval, "ev": unieval.evaluate("truth.json", "baseline.json")}
    runner = doctest.DocTestRunner()
    for each in (unieval.evaluate, unieval.compare, unieval.Evaluation, *METHODS):
        runner.run(
            doctest.DocTestParser().get_doctest(each.__doc__ or "", dict(names), each.__name__, None, 0)
        )
    assert (runner.failures, runner.tries > 10) == (0, True)


def test_help_imports_nothing_heavy():
    script = (
        "import sys, unieval.cli; dir(unieval); print({'numpy', 'pandas', 'streamlit'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == "set()\n"


@pytest.mark.parametrize("command", ["evaluate", "subsets", "compare", "report", "serve"])
def test_each_keyword_is_an_option_of_the_command(command):
    keywords = set(inspect.signature(unieval.evaluate).parameters) - {"truth", "predictions", "progress"}
    options = {name for each in main.commands[command].params for name in each.opts}
    assert {f"--{name.replace('_', '-')}" for name in keywords} <= options


def test_a_setting_reaches_the_numbers_and_a_served_run(samples):
    files = [str(samples / "groceries" / name) for name in ("truth.json", "baseline.json")]
    printed = json.loads(
        CliRunner().invoke(main, ["evaluate", *files, "--json", "--min-overlap", "0.4"]).stdout
    )
    evaluation = unieval.evaluate(*files)
    assert printed["outcomes"] == evaluation.at(min_overlap=0.4).outcomes() != evaluation.outcomes()
    run = store.run_in_place(files[0], files[1:], {"min_overlap": 0.4})
    assert run.start.settings() == Settings(min_overlap=0.4)
