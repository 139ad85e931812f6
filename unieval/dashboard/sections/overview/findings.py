"""The Overview's findings. They come before the pictures are measured, and then change only when asked to."""

from functools import partial

import streamlit as st

from unieval.analysis.findings import Finding, findings
from unieval.dashboard import widgets
from unieval.dashboard.sections.overview.headline import costs_of
from unieval.dashboard.sections.subsets import mined
from unieval.dashboard.state.caches import analysis
from unieval.dashboard.widgets import component
from unieval.dashboard.widgets.attributes import ready_attributes
from unieval.evaluation import Evaluation
from unieval.evaluation.attributes import subset_attributes, unfinished_jobs
from unieval.views.common.markup import Markup
from unieval.views.findings.cards import STYLES, TITLE, cards


def draw(evaluation: Evaluation) -> None:
    with st.container(gap="xxsmall"):
        title = st.container(horizontal=True, vertical_alignment="center", key="title-findings")
        with title:
            widgets.chapter(TITLE)
        markup = _cards(evaluation, attributes_shown(evaluation))
        component.show(markup, *STYLES, key="findings", on_event=widgets.open_objects)
        if note := evaluation.groups.note:
            st.caption(widgets.literal(note))
    with title:
        news(evaluation)


def attributes_shown(evaluation: Evaluation) -> tuple[str, ...]:
    """Those that were ready when this visitor came to this evaluation."""
    if st.session_state.get("findings_from", (None,))[0] != hash(evaluation.key):
        _catch_up(hash(evaluation.key), subset_attributes(evaluation.variables, wait=False))
    return st.session_state.findings_from[1]


def _catch_up(key: int, attributes: tuple[str, ...]) -> None:
    st.session_state.findings_from = key, attributes


def news(evaluation: Evaluation) -> None:
    """How far the pictures are measured, and then what that would change."""
    with st.container(width=380, gap=None, horizontal_alignment="right"):
        shown, ready = attributes_shown(evaluation), ready_attributes(evaluation, "findings")
        if shown == ready or unfinished_jobs(evaluation.variables):
            return
        before, after = found(evaluation, shown), found(evaluation, ready)
        if before == after:
            st.caption("The pictures are measured, and change no finding.", text_alignment="right")
            return
        st.button(
            "The pictures are measured. Update the findings",
            icon=":material/refresh:",
            key="update-findings",
            on_click=partial(_catch_up, hash(evaluation.key), ready),
        )


@analysis("Looking for what stands out")
def found(evaluation: Evaluation, attributes: tuple[str, ...]) -> list[Finding]:
    return findings(evaluation.distribution, mined(evaluation, attributes), costs_of(evaluation))


@analysis("Choosing examples")
def _cards(evaluation: Evaluation, attributes: tuple[str, ...]) -> Markup:
    return cards(evaluation.distribution, found(evaluation, attributes), clickable=True)
