"""The label editor, as a dialog that any page can open on one image."""

from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from unieval.analysis.label_issues.edits import Edits
from unieval.analysis.label_issues.fixes import Fix, fixes_in
from unieval.core.errors import InputError
from unieval.dashboard import state
from unieval.dashboard.server import hosting
from unieval.dashboard.state import caches, decisions, session
from unieval.dashboard.widgets import component
from unieval.evaluation import Evaluation
from unieval.store import Run
from unieval.store.decisions import accepted
from unieval.views.label_issues import editor, words


@dataclass
class _Opened:
    """The browser numbers its edits, and sends each until `done` has reached it."""

    where: tuple[object, ...]
    image: str
    found: int  # the object that is chosen at first, or else
    prediction: int  # the prediction; -1 for none
    sender: str = ""
    done: int = 0
    added: dict[str, str] = field(default_factory=dict)  # new labels' ids, by the browser's name for each
    refusal: str = ""


def changes_to(evaluation: Evaluation, image: str) -> int | None:
    """How many fixes an image has had, or None if it cannot be edited."""
    if hosting.read_only() or evaluation.dataset.task.is_dense:
        return None
    return _count(session.current_run(), image)


def _count(run: Run, image: str) -> int:
    return sum(fix.image == image for fix in fixes_in(accepted(run)))


def open_on(key: str, image: str, found: int = -1, prediction: int = -1) -> None:
    """Have `show` with this key draw the editor, with an object or a prediction chosen."""
    st.session_state.label_editor = _Opened(_where(key), image, int(found), int(prediction))


def close() -> None:
    st.session_state.pop("label_editor", None)


def _where(key: str) -> tuple[object, ...]:
    return key, state.view().run, state.view().model, state.view().task


def _opened(key: str) -> _Opened | None:
    opened = st.session_state.get("label_editor")
    return opened if opened and opened.where == _where(key) else None


def show(evaluation: Evaluation, key: str) -> None:
    if (opened := _opened(key)) and opened.image in evaluation.dataset.images.names:
        _dialog(evaluation, key)


@st.fragment  # so that an edit does not wait for the page behind it
def _dialog(evaluation: Evaluation, key: str) -> None:
    opened, run = _opened(key), hosting.find_run(state.view().run or "")
    if opened is None or run is None:
        close()
        st.rerun()
    sheet = _sheet(evaluation, opened.image, opened.prediction)
    data = editor.contents(sheet, evaluation.edits(accepted(run)), opened.found, opened.prediction) | {
        "status": words.saved(_count(run, opened.image), run.kind == "sample"),
        "canUndo": decisions.last_edit(run, opened.image) is not None,
        **{name: getattr(opened, name) for name in ("sender", "done", "added", "refusal")},
    }

    def receive(sent: list[Any]) -> None:
        sender, numbered = sent
        if sender != opened.sender:
            opened.sender, opened.done, opened.added = sender, 0, {}
        for at, (number, *edit) in enumerate(each for each in numbered if each[0] > opened.done):
            opened.done, opened.refusal = number, opened.refusal if at else ""
            try:
                _carry_out(evaluation, run, opened, sheet, edit)
            except InputError as error:
                opened.refusal = str(error)

    component.show(
        sheet.markup, "grid", "editor", key=f"{key}-editor", script="editor", on_event=receive, data=data
    )


def _carry_out(
    evaluation: Evaluation, run: Run, opened: _Opened, sheet: editor.Canvas, edit: list[Any]
) -> None:
    def make(now: Run) -> list[tuple[Fix, bool]]:
        edits = evaluation.edits(accepted(now))
        before = len(edits)
        _apply(edits, opened, sheet, edit)
        return [(edits.last, True)] if len(edits) > before else []

    if edit == ["close"]:
        close()
        if opened.refusal:
            state.notify(opened.refusal)
    elif edit == ["undo"]:
        step = decisions.last_edit(run, opened.image)
        if step and not decisions.take_back(run, step):
            raise InputError(words.already_reopened(fixes_in(step)))
    elif overtaken := decisions.record(run, make):
        raise InputError(words.overtaken(overtaken))


def _apply(edits: Edits, opened: _Opened, sheet: editor.Canvas, edit: list[Any]) -> None:
    image, named = opened.image, opened.added
    match edit:
        case ["relabel", label, name]:
            edits.relabel(image, named.get(label, label), name)
        case ["move", label, box]:
            edits.move(image, named.get(label, label), sheet.from_pixels(box))
        case ["replace", label, prediction]:
            edits.replace(image, named.get(label, label), prediction)
        case ["delete", label]:
            edits.delete(image, named.get(label, label))
        case ["add", name, box]:
            named[f"@{opened.done}"] = edits.add(image, name, box and sheet.from_pixels(box))
        case ["adopt", prediction]:
            named[f"@{opened.done}"] = edits.adopt(image, prediction)
        case ["flag", comment]:
            edits.flag(image, comment)
        case ["unflag"]:
            edits.unflag(image)


@caches.analysis("Opening the picture")
def _sheet(evaluation: Evaluation, image: str, prediction: int) -> editor.Canvas:
    return editor.sheet(evaluation.distribution.table, image, prediction)
