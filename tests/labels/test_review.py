"""The Labels page, with two visitors on one run."""

import lxml.html
import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

import unieval
from tests.labels.test_label_estimate import USUAL, detected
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

    def send(self, key, event):
        _, on_event = self.app.session_state[f"drawn {key}"]
        self.app.session_state.first = lambda: on_event(event)
        return self.run()

    def reopen(self, key, accepted):
        return self.send("label-decided", [key, accepted])

    def ticks(self):
        boxes = lxml.html.fromstring(self.markup("label-page")).iter("input")
        return {box.get("value"): box.checked for box in boxes}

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
def evaluation(samples):
    folder = samples / "groceries"
    return unieval.evaluate(folder / "truth.json", folder / "baseline.json", task="detection")


@pytest.fixture(scope="module")
def issues(evaluation):
    return evaluation.label_issues()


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
    on_boxes = Reviewer(run, options='{"labels":{"issue":"missing_object","rest":true}}')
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


def test_the_page_gives_the_estimate_and_the_rest_on_request(run, evaluation):
    listed, every = evaluation.label_issues(), evaluation.label_issues(min_probability=0)
    reviewer = Reviewer(run)
    assert reviewer.is_told(evaluation.label_estimate().sentence) and reviewer.is_told(f"1 of {len(listed)}")
    assert "Less likely" not in reviewer.markup()
    for at in range(len(listed)):
        reviewer.press("Reject" if at else "Accept")
    assert "No likely error is left" in reviewer.markup()
    assert reviewer.is_told(f"{1 / len(listed):.0%} accepted so far")
    assert reviewer.press(f"Show {len(every) - len(listed):,} less likely").shows(every.fix[len(listed)])
    assert reviewer.press("Accept").press("Only the likely ones").press("Undo").shows(every.fix[len(listed)])


def test_a_page_of_one_kind_is_one_step(run, evaluation):
    every = evaluation.label_issues(min_probability=0).query("kind == 'bad_box'")
    reviewer = Reviewer(run, options='{"labels":{"issue":"bad_box","in_bulk":true,"rest":true}}')
    first = {
        Fix.of_key(key).id: chance >= 0.5 for key, chance in every.head(18)[["fix", "probability"]].values
    }
    assert reviewer.ticks() == first and len(set(first.values())) == 2
    reviewer.send("label-page", ["decide", first])
    assert {Fix.of_key(key).id: verdict for key, verdict in decisions(run).items()} == first
    assert set(reviewer.ticks()) == {Fix.of_key(key).id for key in every.fix[18:36]}
    reviewer.send("label-page", ["decide", first])  # from a browser that lags
    assert len(decisions(run)) == 18
    assert reviewer.press("Undo").ticks() == first and decisions(run) == {}


def test_an_edit_that_is_sent_again_is_made_once(run):
    reviewer = Reviewer(run).press("Edit")
    edits = [[1, "add", "lime", [1, 1, 9, 9]], [2, "move", "@1", [2, 2, 9, 9]], [3, "undo"]]
    for sent in (edits[:1], edits[:2], edits, edits):
        reviewer.send("labels-editor", ["tab", sent])
    assert [Fix.of_key(key).new_box for key in decisions(run)] == [(1, 1, 9, 9)]
    assert reviewer.send("labels-editor", ["tab", [[4, "delete", 99], [5, "close"]]]).is_told("no such label")


@pytest.mark.parametrize(
    ("theirs", "mine", "is_saved"),
    [
        (["relabel", 0, "lime"], ["relabel", 0, "plum"], False),
        (["relabel", 0, "lime"], ["relabel", 1, "plum"], True),
        (["relabel", 0, "lime"], ["move", 0, [1, 1, 9, 9]], True),
        (["relabel", 0, "lime"], ["delete", 0], False),
        (["delete", 0], ["move", 0, [1, 1, 9, 9]], False),
        (["add", "lime", [1, 1, 9, 9]], ["add", "plum", [1, 1, 9, 8]], False),
        (["add", "lime", [1, 1, 9, 9]], ["add", "lime", [50, 1, 9, 9]], True),
        (["flag", "dark"], ["flag", "blurred"], False),
        (["flag", "dark"], ["add", "lime", [1, 1, 9, 9]], True),
    ],
)
def test_an_edit_never_overwrites_one_that_was_not_seen(run, theirs, mine, is_saved):
    first, second = Reviewer(run).press("Edit"), Reviewer(run).press("Edit")
    first.send("labels-editor", ["one", [[1, *theirs]]])
    second.send("labels-editor", ["other", [[1, *mine], [2, "close"]]])
    assert len(decisions(run)) == 1 + is_saved
    assert (second.is_told("Not saved") or second.is_told("may have been deleted")) != is_saved


def test_a_read_only_server_offers_no_edit(run, monkeypatch):
    monkeypatch.setenv("UNIEVAL_READ_ONLY", "1")
    assert "Edit" not in {button.label for button in Reviewer(run).app.button}
    page = Reviewer(run, options='{"labels":{"in_bulk":true}}').markup("label-page")
    assert "fix-tile" in page and not any(part in page for part in ("<input", "<button", "data-event"))


def test_with_no_likely_error_the_top_suspects_come_at_once(run, monkeypatch):
    noisy = detected("blind to its errors", USUAL, seed=0)[0]
    every = noisy.label_issues(min_probability=0)
    assert noisy.label_issues().empty and len(every) > 1
    run = store.find(noisy.save("noisy").id)
    monkeypatch.setattr(hosting, "_offered", [run])
    reviewer = Reviewer(run)
    assert reviewer.shows(every.fix[0]) and ">Less likely<" in reviewer.markup()
    assert reviewer.is_told(f"Only a look can settle the {len(every):,} suspects")
    assert "label-rest" not in {button.key for button in reviewer.app.button}
    assert reviewer.press("Reject").shows(every.fix[1])


@pytest.mark.parametrize("name", ["lemon", "artefact"])
def test_a_class_that_the_model_never_predicts_is_explained(run, name):
    reviewer = Reviewer(run).press("Edit").send("labels-editor", ["tab", [[1, "add", name, [1, 1, 9, 9]]]])
    assert reviewer.is_told(f'never predicts "{name}"') == reviewer.is_told("AP 0") == (name == "artefact")
