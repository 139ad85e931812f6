"""The gates file: a draft from the run's slices, to edit, try and download."""

import json
from collections.abc import Iterable
from functools import partial

import msgspec
import streamlit as st
from msgspec.structs import replace

from unieval.core.answers import as_flags
from unieval.core.errors import InputError
from unieval.core.gates import Gate, Gates, parse_gates
from unieval.core.reading import SIDE_FILES
from unieval.core.threshold import Threshold
from unieval.core.words import counted, examples
from unieval.dashboard import widgets
from unieval.dashboard.sections.slices import saving
from unieval.dashboard.sections.slices.pair import Pair
from unieval.dashboard.sections.slices.table import measured
from unieval.dashboard.server import hosting
from unieval.dashboard.state.caches import analysis
from unieval.dashboard.state.session import Session
from unieval.dashboard.widgets import component, download
from unieval.evaluation import Evaluation
from unieval.evaluation.gates import Check, check
from unieval.evaluation.slices import floors
from unieval.store import Run
from unieval.views.slices.gates import check_table

_FILE, _LONGEST_FILE = "gates.toml", 50_000
_download = partial(download.after_typing, type="tertiary")


def editor(run: Run, pair: Pair) -> str:
    """The file's text. The draft follows the slices until the visitor edits it."""
    draft = _draft(run, pair)
    text = st.session_state.get(_edits(run), draft)
    left, right = st.columns([0.6, 0.4])
    with left:
        widgets.bound(
            st.text_area,
            _FILE,
            key="gates-text",
            value=text,
            on_change=partial(_edit, run),
            height=240,
            max_chars=_LONGEST_FILE,
            label_visibility="collapsed",
        )
    with right:
        st.caption("Edit it, or paste your own. Edits last for this visit, so download it to keep them.")
        with st.container(horizontal=True, vertical_alignment="center"):
            _download("Gates (TOML)", text.encode, _FILE)
            if text != draft:
                forget = partial(st.session_state.pop, _edits(run), None)
                st.button("Back to the draft", type="tertiary", on_click=forget)
        st.code(_command(run, pair), language=None, wrap_lines=True)
    return text


def _edits(run: Run) -> str:
    return f"edited_gates_{run.id}"


def _edit(run: Run, text: str) -> None:
    st.session_state[_edits(run)] = text


def _floors(run: Run, model: Evaluation, names: Iterable[str | None]) -> tuple[Gate, ...]:
    rows = {name: measured(model, run.slices.get(name or "", ())) for name in names}
    return floors({name: row for name, row in rows.items() if not isinstance(row, str)}, model.dataset.task)


def _draft(run: Run, pair: Pair) -> str:
    """With the thresholds that make the command judge as this page does."""
    model, baseline = pair.model, pair.baseline
    gates = Gates(dict(run.slices), _floors(run, model, (None, *run.slices)))
    if is_fixed := model.chosen_confidence != Threshold():
        gates = replace(gates, confidence=float(model.confidence), class_confidence=model.class_confidence)
    if baseline is not None and baseline.chosen_confidence != gates.threshold:
        own = float(baseline.confidence), baseline.class_confidence
        gates = replace(gates, baseline_confidence=own[0], baseline_class_confidence=own[1])
    name = json.dumps(pair.name, ensure_ascii=False)
    at = " at the confidence below" if is_fixed else " at its best F1" * bool(model.confidence)
    return f"# Floors from {name}{at}: the low ends of 95% intervals.\n{gates.to_toml()}"


def _command(run: Run, pair: Pair) -> str:
    """With the files and options that make it read and judge as this page does."""
    model = pair.model
    options = {"gates": _FILE} | ({"baseline": "OLD_PREDICTIONS"} if pair.baseline is not None else {})
    options |= run.choices(pair.name).options | msgspec.to_builtins(model.settings)
    options |= {role: role.upper() for role in SIDE_FILES if role in run.extras or role in options}
    if len(model.dataset.reading.tasks) > 1:
        options["task"] = model.task
    return f"unieval check TRUTH PREDICTIONS {as_flags(options)}"


@analysis("Checking the gates")
def _checked(model: Evaluation, text: str, baseline: Evaluation | None) -> Check:
    """At the file's thresholds alone, which are all that a pipeline has."""
    old = None if baseline is None else baseline.at(confidence=Threshold())
    return check(model.at(confidence=Threshold()), parse_gates(text, _FILE), baseline=old)


def result(session: Session, pair: Pair, text: str) -> None:
    try:
        gates = parse_gates(text, _FILE)
        _offer_saved_slices(session.run, pair.model, gates, text)
        checked = _checked(pair.model, text, pair.baseline)
    except InputError as error:
        widgets.message(str(error), "error")
        return
    if pair.model.chosen_confidence != Threshold() and gates.threshold != pair.model.threshold:
        at = "its best F1" if gates.threshold == Threshold() else "the confidence in the file"
        widgets.message(f"This file judges {pair.name} at {at}. Other pages use {pair.model.threshold}.")
    if session.focused.conditions:
        st.caption("Gates judge all of the data, whatever the filters.")
    component.show(check_table(checked), "table", "comparison", "slices", key="gate-results")
    with st.container(horizontal=True, vertical_alignment="center"):
        _download("Markdown", lambda: checked.to_markdown().encode(), "gates.md")
        _download("JUnit XML", lambda: checked.to_junit().encode(), "gates.xml")
        _offer_its_slices(session, gates)


def _offer_saved_slices(run: Run, model: Evaluation, gates: Gates, text: str) -> None:
    """Edited text no longer follows the run's slices."""
    if missing := {name: each for name, each in run.slices.items() if name not in gates.slices}:
        said = f"This file lacks {counted(len(missing), 'saved slice')}: {examples(list(missing))}."
        with widgets.message_row(said, "warning"):
            at_its_threshold = model.at(confidence=gates.threshold)
            added = Gates(missing, _floors(run, at_its_threshold, missing)).added_to(text)
            st.button("Add to the file", type="tertiary", on_click=partial(_edit, run, added))


def _offer_its_slices(session: Session, gates: Gates) -> None:
    new = {name: each for name, each in gates.slices.items() if name not in session.run.slices}
    if new and not hosting.read_only():
        label = f"Save its {counted(len(new), 'new slice')}"
        st.button(
            label,
            type="tertiary",
            icon=":material/bookmark_add:",
            on_click=saving.add,
            args=(session.run, new),
        )
