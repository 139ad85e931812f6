"""The lists under the queue: what comes next, what has been decided, and the flagged images."""

from functools import partial
from typing import Any

import streamlit as st

from unieval.analysis.label_issues.correction import Correction
from unieval.analysis.label_issues.fixes import fixes_in
from unieval.dashboard import state
from unieval.dashboard.sections.labels import queue
from unieval.dashboard.sections.labels.review import EDITOR, STYLES, LabelsOptions, Review, move_to, take_back
from unieval.dashboard.server import hosting
from unieval.dashboard.widgets import component, editor
from unieval.store import Run
from unieval.views.label_issues import lists

_UP_NEXT, _MOST_LISTED = 8, 200


def draw(review: Review) -> None:
    as_masks = state.options(LabelsOptions).boxes_as_masks
    correction = Correction.of(review.session.whole.dataset, fixes_in(review.accepted), as_masks)
    up_next, decided, flagged = st.tabs(["Up next", "Decided", "Flagged"])
    with up_next:
        _up_next(review)
    with decided:
        _decided(review.session.run, correction)
    with flagged:
        _flagged(review.session.run, correction.flags)


def _up_next(review: Review) -> None:
    run, first = review.session.run, review.at + len(queue.on_screen(review))
    suspects = review.queue.iloc[first : first + _UP_NEXT]
    if suspects.empty:
        st.caption("Nothing comes next.")
        return
    markup = lists.up_next(review.fixes(suspects), suspects)
    component.show(markup, *STYLES, key="label-queue", on_event=lambda sent: move_to(run, int(sent[0])))


def _act(run: Run, sent: list[Any]) -> None:
    match sent:
        case [str(key), bool(accepted)]:
            take_back(run, {key: accepted})
        case ["edit", str(image)]:
            editor.open_on(EDITOR, image)


def _decided(run: Run, correction: Correction) -> None:
    if not run.decisions:
        st.caption("Nothing has been accepted, rejected or edited yet.")
        return
    latest = list(run.decisions.items())[::-1][:_MOST_LISTED]
    markup = lists.decided(latest, correction, None if hosting.read_only() else hosting.visitor())
    component.show(markup, *STYLES, key="label-decided", on_event=partial(_act, run))
    _say_if_cut(len(run.decisions))


def _flagged(run: Run, flags: dict[str, str]) -> None:
    if not flags:
        st.caption("No image is flagged. Flag one in the editor, from a suggestion or from any tile.")
        return
    markup = lists.flagged(list(flags.items())[::-1][:_MOST_LISTED], not hosting.read_only())
    component.show(markup, *STYLES, key="label-flag-list", on_event=partial(_act, run))
    _say_if_cut(len(flags))


def _say_if_cut(count: int) -> None:
    if count > _MOST_LISTED:
        st.caption(f"The latest {_MOST_LISTED:,} of {count:,}.")
