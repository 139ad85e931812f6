"""The Overview's first screen: what it says, what it does not wait for, and that it then holds still."""

import json
import subprocess
import sys
import threading

import numpy as np
import pytest

import unieval
from tests.conftest import ROOT
from tests.dashboard.visitor import Visitor
from unieval import store
from unieval.core.conditions import one_of
from unieval.dashboard import state
from unieval.dashboard.sections.compare.choices import CompareOptions
from unieval.dashboard.server import hosting
from unieval.dashboard.state import caches
from unieval.evaluation.attributes import unfinished_jobs
from unieval.imaging import survey
from unieval.views.overview.headline import opening

SLOW = ("sklearn", "jinja2", "torch", "unieval.views.common.charts")
SLOW += ("scipy.linalg", "scipy.optimize", "scipy.spatial", "scipy.stats")
FIRST_VISIT = """
import json, sys, threading, pytest
from tests.dashboard.visitor import Visitor

seen = {}

class Watching(Visitor):
    def _show(self, markup, *styles, key, **more):
        threads = [thread.name for thread in threading.enumerate()]
        seen[key] = {"modules": list(sys.modules), "threads": threads}
        super()._show(markup, *styles, key=key, **more)

visitor = Watching(pytest.MonkeyPatch(), run=sys.argv[1])
print(json.dumps({**seen, "charts": len(visitor.app.get("plotly_chart"))}))
"""


def brought_by_scipy():
    """Its older releases import scipy.linalg with these."""
    script = "import sys, scipy.sparse, scipy.special; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


@pytest.mark.parametrize("run", ["groceries", "fashion"])
def test_the_findings_wait_for_no_slow_import_no_chart_and_no_measurement(run):
    done = subprocess.run([sys.executable, "-c", FIRST_VISIT, run], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert list(seen)[:1] == ["chips"] and list(seen).index("headline") + 1 == list(seen).index("findings")
    assert not set(SLOW) & set(seen["findings"]["modules"]) - brought_by_scipy()
    assert "unieval-pictures" not in seen["findings"]["threads"]
    assert seen["charts"] == 0


@pytest.fixture
def unmeasured(monkeypatch, samples, tmp_path):
    """A run whose pictures wait to be measured, and what measures them."""
    truth = json.loads((samples / "groceries/truth.json").read_text())
    kept = ("id", "file_name", "width", "height")
    truth["images"] = [{name: image[name] for name in kept} for image in truth["images"]]
    (tmp_path / "truth.json").write_text(json.dumps(truth))  # so that only the pixels show the dark scenes
    options = {"images": samples / "groceries/images.zip", "task": "detection"}
    run = store.run_in_place(
        tmp_path / "truth.json",
        [samples / f"groceries/{name}.json" for name in ("baseline", "augmented")],
        options,
    )
    monkeypatch.setattr(hosting, "_offered", [run])
    monkeypatch.setattr(survey, "_jobs", {})  # another test may have measured these pictures
    may_measure, study = threading.Event(), survey._study
    monkeypatch.setattr(survey, "_study", lambda *given: may_measure.wait() and study(*given))

    def measure():
        may_measure.set()
        for job in unfinished_jobs(caches.loaded(run, run.models[0]).variables):
            job.result()

    yield run, measure
    may_measure.set()


@pytest.mark.parametrize(("page", "key"), [("subsets", "ranking"), ("compare", "subsets-better")])
def test_measured_pictures_change_the_subsets_only_when_asked(monkeypatch, unmeasured, page, key):
    run, measure = unmeasured
    visitor = Visitor(monkeypatch, page, run=run.id)
    visitor.do(lambda: state.set_options(CompareOptions, section="gains"))
    first = visitor.text(key)
    measure()
    visitor.do()
    assert visitor.text(key) == first and "Brightness" not in first
    visitor.app.button("update-subsets").click()
    visitor.do()
    assert "Brightness" in visitor.text(key)
    assert "update-subsets" not in [button.key for button in visitor.app.button]


def test_measured_pictures_are_announced_and_change_the_findings_only_when_asked(monkeypatch, unmeasured):
    run, measure = unmeasured
    visitor = Visitor(monkeypatch, run=run.id)
    first, advice = visitor.text("findings"), visitor.text("advice")
    assert "dark" not in first and "More findings may follow" in visitor.app.get("progress")[0].proto.text
    measure()
    visitor.do()
    assert (visitor.text("findings"), visitor.text("advice")) == (first, advice)
    visitor.app.button("update-findings").click()
    visitor.do()
    assert "in the darker images" in visitor.find("findings", "string(.//h3)")
    assert "update-findings" not in [button.key for button in visitor.app.button]


@pytest.mark.parametrize(
    ("run", "sentence"),
    [
        (
            "groceries",
            "It finds {recall:.0%} of the objects, and {precision:.0%} of what it reports is right.",
        ),
        ("fashion", "It gets {accuracy:.0%} of the images right."),
        (
            "grocery_labels",
            "It finds {micro_recall:.0%} of the labels, "
            "and {micro_precision:.0%} of what it reports is right.",
        ),
        (
            "grocery_maps",
            "It overlaps the truth by {mIoU:.0%} in the average class, "
            "and it gets {pixel_accuracy:.0%} of the pixels right.",
        ),
    ],
)
def test_one_sentence_says_how_good_the_model_is(monkeypatch, run, sentence):
    sample = next(each for each in hosting._SAMPLES if each.id == run)
    metrics = caches.loaded(sample, sample.models[0]).metrics()
    assert Visitor(monkeypatch, run=run).find("headline", "string(.//h2)") == sentence.format(**metrics)


def test_the_sentence_names_filters_and_gives_no_rate_that_they_would_flatter(monkeypatch):
    visitor = Visitor(monkeypatch, run="groceries", filters=(one_of("true_class", "lemon"),))
    said = visitor.find("headline", "string(.//h2)")
    assert said.startswith("Under these filters, it finds") and "reports" not in said
    visitor = Visitor(monkeypatch, run="groceries", filters=(one_of("outcome", "correct"),))
    assert "%" not in visitor.find("headline", "string(.//h2)")


def test_a_model_that_errs_is_never_said_to_get_everything_right():
    truth = np.arange(2000) % 2
    evaluation = unieval.evaluate(truth, np.where(np.arange(2000) < 4, 1 - truth, truth))
    assert "<b>99.8%</b>" in opening(evaluation.distribution, evaluation.metrics(), "m").partition("</h2>")[0]


def test_data_has_no_filters_and_no_thresholds(monkeypatch):
    visitor = Visitor(monkeypatch, "data", run="groceries")
    assert [box.label for box in visitor.app.sidebar.selectbox] == ["Run", "Model"]
    assert not visitor.app.sidebar.slider and not visitor.app.sidebar.multiselect


def test_the_slides_are_the_overview_and_lead_to_the_same_pairs(monkeypatch):
    visitor = Visitor(monkeypatch, run="groceries")
    sentence, findings = visitor.find("headline", "string(.//h2)"), visitor.find("findings", ".//h3/text()")
    next(button for button in visitor.app.button if button.label == "Present").click()
    visitor.do()
    assert visitor.find("slide", "string(.//h2)") == sentence and not len(visitor.app.sidebar.children)
    for number, finding in enumerate(findings, 2):
        visitor.send("slide", ["slide", number])
        assert visitor.find("slide", ".//h3/text()") == [finding]

    link = visitor.find("slide", "string(.//*[@class='open'])")
    visitor.click("slide", visitor.find("slide", ".//*[@data-event]")[0])
    assert link == f"See them ({visitor.in_grid():,}) →"
    visitor.open("overview")
    visitor.send("slide", ["slide", 99])
    assert visitor.find("slide", "string(.//h2)") == "What to do next"
    visitor.send("slide", ["leave"])
    assert "findings" in visitor.drawn and visitor.view.present is None
