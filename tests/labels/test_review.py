"""The Labels page, with two visitors on one run."""

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

import unieval
from unieval import store
from unieval.analysis.label_issues.fixes import Fix
from unieval.dashboard.server import hosting
from unieval.dashboard.widgets import component
from unieval.store.decisions import with_decisions
from unieval.views.common.markup import escape
from unieval.views.label_issues.words import question

SCRIPT = f"""
import runpy
import streamlit as st
from unieval.dashboard.state import session
from unieval.dashboard import state

st.session_state.pop("first", lambda: None)()
try:
    runpy.run_path({str(hosting.SITE / "pages/labels.py")!r})
finally:
    session.forget()
for notice in state.take_notices():
    st.text(notice)
"""


class Reviewer:
    def __init__(self, run, **view):
        self.app = AppTest.from_string(SCRIPT, default_timeout=120)
        self.app.query_params.update({"run": run.id, "task": "detection"} | view)
        self.run()

    def run(self):
        assert not self.app.run().exception
        return self

    def press(self, label):
        (button,) = [each for each in self.app.button if label in (each.label, each.key)]
        button.click()
        return self.run()

    def reopen(self, key, accepted):
        _, on_event = self.app.session_state["drawn label-decided"]
        self.app.session_state.first = lambda: on_event([key, accepted])
        return self.run()

    def markup(self, key="label-suggestion"):
        return self.app.session_state[f"drawn {key}"][0]

    def shows(self, key):
        fix = Fix.of_key(key)
        return escape(question(fix)) in self.markup() and fix.image in self.markup()

    def is_told(self, words):
        return any(words in each.value for each in (*self.app.text, *self.app.caption))


@pytest.fixture
def run(samples, monkeypatch):
    def show(markup, *styles, key, on_event=None, script=None, data=None):
        st.session_state[f"drawn {key}"] = markup, on_event

    monkeypatch.setattr(component, "show", show)
    folder = samples / "groceries"
    run = store.run_in_place(folder / "truth.json", [folder / "baseline.json"])
    monkeypatch.setattr(hosting, "_offered", [run])
    return run


@pytest.fixture(scope="module")
def issues(samples):
    folder = samples / "groceries"
    return unieval.evaluate(folder / "truth.json", folder / "baseline.json", task="detection").label_issues(
        min_probability=0
    )


def decisions(run):
    return store.find(run.id).decisions


@pytest.mark.parametrize("task", ["detection", "segmentation"])
def test_the_first_decision_stands_and_the_second_visitor_is_told(run, task):
    only = '{"labels":{"issue":"repeated_label"}}'
    first, second = Reviewer(run, options=only), Reviewer(run, options=only, task=task)
    first.press("Accept")
    made = decisions(run)
    assert second.press("Reject").is_told("Your decision was not saved")
    assert decisions(run) == made and list(made.values()) == [True]
    assert second.app.button(key="label-undo").disabled
    assert "Accepted by someone else" in second.markup("label-decided")
    assert "someone else" not in first.markup("label-decided")


@pytest.mark.parametrize("verdict", ["Accept", "Reject"])
def test_undo_leaves_anothers_decision_on_the_same_suggestion(run, verdict):
    first, second = Reviewer(run).press("Accept"), Reviewer(run)
    (key,) = decisions(run)
    second.reopen(key, True).press(verdict)
    made = decisions(run)
    assert first.press("Undo").is_told("Nothing was undone")
    assert first.reopen(key, True).is_told("Nothing was undone")
    assert decisions(run) == made and list(made.values()) == [verdict == "Accept"]
    assert first.app.button(key="label-undo").disabled


def test_anothers_decisions_move_neither_the_suggestion_nor_undo(run, issues):
    first, second = Reviewer(run), Reviewer(run)
    first.press("label-next").press("label-next").press("Accept")
    second.press("Reject").press("Reject")
    assert first.run().shows(issues.fix[3])
    assert first.press("Undo").shows(issues.fix[2])
    assert list(decisions(run).values()) == [False, False]


def test_undo_shows_its_suggestion_after_a_change_of_kind(run, issues):
    reviewer = Reviewer(run).press("Accept")
    other = next(at for at, kind in enumerate(issues.kind) if kind != issues.kind[0])
    reviewer.app.button_group(key="label-kind").set_value(issues.kind[other])
    assert reviewer.run().shows(issues.fix[other])
    assert reviewer.press("Undo").shows(issues.fix[0])


def test_undo_offers_no_other_suggestion_in_place_of_one_outside_the_queue(run):
    Reviewer(run, options='{"labels":{"issue":"bad_box"}}').press("Accept")
    (key,) = decisions(run)
    on_masks = Reviewer(run, task="segmentation")
    assert "changes the box only, not the mask" in on_masks.markup("label-decided")
    before = on_masks.markup()
    assert "Taken back" in on_masks.reopen(key, True).markup() and decisions(run) == {}
    assert not {"Accept", "Reject"} & {button.label for button in on_masks.app.button}
    assert on_masks.press("Back to the queue").markup() == before


def test_a_label_added_from_a_box_counts_on_masks_only_when_asked(run, monkeypatch):
    shown = []
    monkeypatch.setattr(
        "unieval.views.label_issues.lists.effect", lambda *metrics: shown.append(metrics) or ""
    )
    on_boxes = Reviewer(run, options='{"labels":{"issue":"missing_object"}}')
    assert not on_boxes.app.checkbox
    assert on_boxes.press("Accept").is_told("in the download with no mask")
    on_masks = Reviewer(run, task="segmentation")
    assert on_masks.is_told("left out of these figures")
    assert "left out until it has a mask" in on_masks.markup("label-decided")
    on_masks.app.checkbox[0].check()
    on_masks.run()
    (given, unasked), (_, asked) = shown[-2:]
    assert unasked["AP"] == given["AP"] != asked["AP"]
    assert "left out" not in on_masks.markup("label-decided")


def test_a_decision_that_names_nobody_still_applies(run, issues):
    store.add(with_decisions(run, {issues.fix[0]: True}))
    reviewer = Reviewer(run)
    assert reviewer.shows(issues.fix[1]) and reviewer.is_told("1 accepted")
    assert ">Accepted<" in reviewer.markup("label-decided")
    assert reviewer.reopen(issues.fix[0], True).shows(issues.fix[0])
