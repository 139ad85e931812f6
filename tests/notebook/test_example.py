"""The example notebook runs, and gives the numbers of the same data as files."""

import lxml.html
import nbclient
import nbformat
import pytest

import unieval
from tests.conftest import ROOT
from unieval import store
from unieval.analysis.wording import percent

EXAMPLE = ROOT / "examples/validation_loop.ipynb"


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def test_it_is_stored_without_outputs():
    cells = code_cells(nbformat.read(EXAMPLE, 4))
    assert cells and not any(cell.outputs or cell.execution_count for cell in cells)


def test_it_runs(groceries, monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    for variable in ("JUPYTER_DATA_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
    notebook = nbformat.read(EXAMPLE, 4)
    nbclient.NotebookClient(notebook, startup_timeout=600).execute(cwd=str(EXAMPLE.parent))
    outputs = [output for cell in code_cells(notebook) for output in cell.outputs]
    summary, comparison, dashboard = (lxml.html.fromstring(each.data["text/html"]) for each in outputs)

    expected = unieval.evaluate(
        groceries / "truth.json", groceries / "baseline.json", task="detection"
    ).metrics()
    assert summary.xpath("//*[@data-metric='AP']/b/text()") == [percent(expected["AP"])]
    assert "augmented is better" in comparison.text_content()
    assert len(dashboard.xpath("//iframe")) == 1
    (run,) = store.saved_runs()
    saved = unieval.Evaluation.of(run.read("baseline"))
    assert run.models == ("baseline", "augmented") and saved.dataset.pictures.found.all()
    assert saved.metrics()["AP"] == pytest.approx(expected["AP"], abs=1e-6)
