"""The examples in the README and the manual run, and their links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import unieval
from unieval.cli import main
from unieval.imaging import semantic
from unieval.imaging.measuring import Measurement

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("sample_data/*/README.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def models(samples):
    folder = samples / "groceries"
    return [
        unieval.evaluate(folder / "truth.json", folder / name, images=folder / "images.zip")
        for name in ("baseline.json", "augmented.json")
    ]


@pytest.fixture
def in_a_sample(page, samples, tmp_path, monkeypatch):
    """The manual's examples run in a copy of the groceries, and a sample's own from the clone's root."""
    is_own = page.parent.parent == samples
    monkeypatch.chdir(ROOT if is_own else shutil.copytree(samples / "groceries", tmp_path / "sample"))
    for block in blocks(page, "toml"):
        (tmp_path / "sample/gates.toml").write_text(block)


@pytest.fixture
def colours_for_concepts(monkeypatch):
    """The real model, which test_concepts.py runs, would take minutes over a whole sample."""
    colours = Measurement(
        "colours", "", 64, lambda pictures: np.array([np.mean(each, (0, 1)) for each in pictures])
    )
    monkeypatch.setattr(semantic, "meanings", lambda model: colours)
    monkeypatch.setattr(semantic, "embed_concept", lambda concept, model: -np.ones(3))


def with_marks(page):
    needs_torch = any("with_concepts" in block for block in blocks(page, "python"))
    return pytest.param(page, marks=[pytest.mark.extras] * needs_torch, id=page.name)


@pytest.mark.parametrize("page", [with_marks(page) for page in PAGES if blocks(page, "python")])
def test_python_examples_run(page, models, in_a_sample, colours_for_concepts):
    names = {"unieval": unieval, "ev": models[0], "new": models[1]}
    for block in blocks(page, "python"):
        exec(block, names)


@pytest.mark.parametrize(
    ("page", "line"),
    [
        (page, line)
        for page in PAGES
        for block in blocks(page, "sh")
        for line in block.splitlines()
        if re.match(r"unieval (?!serve|runs|cache)", line)
    ],
)
def test_commands_run(page, line, in_a_sample):
    result = CliRunner().invoke(main, shlex.split(line, comments=True)[1:], catch_exceptions=False)
    assert (result.exit_code, bool(result.stdout)) == (0, True), result.output


@pytest.mark.parametrize("page", [ROOT / "README.md"])
def test_the_readmes_output_is_real(page, in_a_sample):
    command, *shown = blocks(page, "console")[0].splitlines()
    printed = CliRunner().invoke(main, shlex.split(command)[2:]).stdout
    assert [line for line in shown if line.strip(" …") not in printed] == [] and len(shown) > 3


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", prose):
        headings = re.findall(r"(?m)^#+ (.*)", (page.parent / (target or page.name)).read_text("utf-8"))
        assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], target
