"""Reading the open run's files another way: by a note's button, an answer, or any of the controls."""

import re
from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from unieval.core.dataset import Dataset
from unieval.core.errors import AmbiguousInput, InputError
from unieval.core.reading import Note
from unieval.dashboard import notices, state, widgets
from unieval.dashboard.sections.data import asking, columns, questions, saving, tabs
from unieval.dashboard.server import hosting
from unieval.store import Choices, Run

_COPY = "This run is not yours, so a change gives you a private copy."


def is_changeable(run: Run) -> bool:
    return run.kind != "sample" and run.has_files and not hosting.read_only()


def note(run: Run, models: Sequence[str], said: Note, whose: str = "") -> None:
    """A note or an alert about these models, with its answer as a button."""
    with widgets.message_row(whose + said.finding, "warning" if said.is_alert else "info"):
        if said.answer is None or not is_changeable(run):
            return
        title = re.sub(r"^(If|To) ", "", said.answer.title)  # It was worded to lead up to an option.
        is_clicked = st.button(
            widgets.literal(title[0].upper() + title[1:]),
            key=f"answer-{abs(hash((said, *models)))}",
            size="small",
            help="Reads the files again that way." + f" {_COPY}" * (not hosting.owns(run)),
        )
    if not is_clicked:
        return
    answers: dict[str, Choices] = {}
    for model in models:
        answers |= questions.answers_of(run, model, run.choices(model).answered(said.answer.options))
    try:
        with notices.reading_files() as progress:
            state.update(run=saving.reread(run, models, answers, progress).id)
    except (saving.Unreadable, InputError) as failure:
        state.notify(f"Nothing was changed. {questions.in_page_words(failure)}")
    st.rerun()


def of_reading(run: Run, model: str, dataset: Dataset) -> None:
    if run.is_evaluated(model):
        st.caption("This model came from Python. To read it another way, evaluate it again there.")
        return
    question = questions.about_reading(run, model, dataset)
    if is_changeable(run):
        _form(run, model, lambda: asking.Attempt(question=question), is_read=True)
    else:
        _show_columns(question)


def of_failure(run: Run, model: str, error: InputError) -> None:
    """A message that is no question stands at the top of the page already."""
    problem = questions.in_page_words(error) if isinstance(error, AmbiguousInput) else ""

    def first_attempt() -> asking.Attempt:
        with st.spinner("Trying each reading…"):
            question = questions.about_failure(run, model, error, state.view().task)
        return asking.Attempt(question=question, problem=problem, is_asking=True)

    if is_changeable(run):
        _form(run, model, first_attempt, is_read=False)
    elif problem:
        widgets.message(f"{problem} This server is read-only, so only whoever runs it can settle that.")


def _show_columns(question: questions.Question) -> None:
    sheets = columns.sheets(question.tables, question.holds_both)
    columns.controls(sheets, question.choices, f"fixed-{question.keys[1][:8]}", disabled=True)


def _form(run: Run, model: str, first_attempt: Callable[[], asking.Attempt], is_read: bool) -> None:
    task = state.view().task
    about = run.id, run.digest(model), model, task
    if st.session_state.get("reread-of") != about:
        st.session_state["reread"], st.session_state["reread-of"] = first_attempt(), about
    attempt: asking.Attempt = st.session_state["reread"]
    with st.form("reread-form", border=False, enter_to_submit=False):
        read = asking.finish(attempt, "reread", "Read again", partial(saving.reread, run, [model], task=task))
    if not hosting.owns(run) and (is_read or not saving.is_anybodys(run)):
        st.caption(_COPY)
    if read or (is_read and attempt.problem and st.button("Keep the reading above", type="tertiary")):
        del st.session_state["reread-of"]
        state.open_run((read or run).id, run.model_id(model))
        state.update(task=task)
        tabs.show(tabs.THIS_RUN)
        st.rerun()
