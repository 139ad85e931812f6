"""The end of every form that reads files: the last problem, the ways to settle it, and the button."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st

from unieval.core.errors import InputError
from unieval.core.progress import Progress
from unieval.dashboard import notices, widgets
from unieval.dashboard.sections.data import choices, columns, extras, saving
from unieval.dashboard.sections.data.questions import Answers, Question, in_page_words
from unieval.dashboard.widgets import component
from unieval.store import Choices, Run

Save = Callable[[Answers, Progress], Run]


def _token() -> str:
    return secrets.token_hex(4)


@dataclass
class Attempt:
    """A form's failed tries. The files stay in the form, so an answer needs no new upload."""

    # In its fields' keys, so that they start empty, also in a tab that outlived the server's uploads.
    id: str = field(default_factory=_token)
    round: str = field(default_factory=_token)  # the same for the controls, which each try draws anew
    to_agree: str | None = None  # the key of a `WouldReplace`
    problem: str | None = None
    is_asking: bool = False
    question: Question | None = None
    answers: dict[str, Choices] = field(default_factory=dict)

    def failed(self, failure: Exception) -> None:
        self.problem, self.round = in_page_words(failure), _token()
        self.to_agree = failure.key if isinstance(failure, extras.WouldReplace) else None
        if isinstance(failure, saving.Unreadable):
            self.question, self.is_asking = failure.question.after(self.question), failure.is_question
        else:
            self.question, self.is_asking = None, self.to_agree is not None


def finish(attempt: Attempt, form: str, label: str, save: Save, *, in_dialog: bool = False) -> Run | None:
    """The run, once a click has saved it."""
    question, key = attempt.question, f"{form}-{attempt.round}"
    if attempt.problem:
        widgets.message(attempt.problem, "warning" if attempt.is_asking else "error")
    if question is None:
        if not st.form_submit_button(label, type="primary", key=f"{form}-go"):
            return None
    elif chosen := _choices(question, form, key, label, is_troubled=attempt.problem is not None):
        attempt.answers |= question.answers(chosen)
    else:
        return None
    try:
        with notices.reading_files() as progress:
            return save(attempt.answers, progress)
    except (saving.Unreadable, InputError) as failure:
        attempt.failed(failure)
        st.rerun(scope="fragment" if in_dialog else "app")


def _choices(question: Question, form: str, key: str, label: str, is_troubled: bool) -> Choices | None:
    """The readings, the columns and the other controls. Returns what they say, once a button is clicked."""
    picked = _candidates(question, key) if question.candidates else None
    chosen = columns.controls(columns.sheets(question.tables, question.holds_both), question.choices, key)
    title = "Say how to read the files" if is_troubled else "Not right? Say how to read the files"
    folded = st.expander(title, expanded=question.needs_controls, key=f"controls-{key}")
    with folded:
        chosen = choices.controls(question, chosen, key)
    with (st if is_troubled or question.tables else folded).container(horizontal=True):
        is_main = is_troubled and not question.candidates
        is_sent = st.form_submit_button(label, type="primary" if is_main else "secondary", key=f"{form}-go")
        has_choices = question.choices != Choices()
        if has_choices and st.form_submit_button("Forget my choices", type="tertiary", key=f"{form}-forget"):
            return Choices()
    return chosen.answered(picked or {}) if is_sent or picked else None


def _candidates(question: Question, key: str) -> dict[str, object] | None:
    """The readings side by side. Returns the options of the one that was clicked."""
    picked = None
    if len(question.candidates) > 1:
        st.caption(
            "Choose by what your tools write, and not by which fits best: "
            "a wrong reading can make a faulty model look good."
        )
    with st.grid(3, min_column_width=250):
        for place, candidate in enumerate(question.candidates):
            name = f"{key}-{place}"
            with st.container(border=True, height="stretch", gap="xsmall", key=f"candidate-{name}"):
                title = widgets.literal(candidate.answer.title)
                if st.form_submit_button(
                    title, key=f"pick-{name}", width="stretch", type="primary", wrap=True
                ):
                    picked = dict(candidate.answer.options)
                if candidate.markup:
                    component.show(candidate.markup, "tiles", "table", "reading", key=f"reading-{name}")
                st.caption(widgets.literal(candidate.caption))
    if question.otherwise:
        st.caption(widgets.literal(question.otherwise))
    return picked
