"""The Overview's findings. They come before the pictures are measured, and then change only when asked to."""

from functools import partial

import streamlit as st

from unieval.analysis.findings import Finding, findings
from unieval.dashboard import widgets
from unieval.dashboard.sections.overview.headline import costs_of
from unieval.dashboard.sections.subsets.mining import mined
from unieval.dashboard.state.caches import analysis
from unieval.dashboard.widgets import component
from unieval.dashboard.widgets.attributes import attribute_news, held
from unieval.evaluation import Evaluation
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
    return held(evaluation, "findings")


def news(evaluation: Evaluation) -> None:
    with st.container(width=380):
        attribute_news(evaluation, "findings", partial(found, evaluation))


@analysis("Looking for what stands out")
def found(evaluation: Evaluation, attributes: tuple[str, ...]) -> list[Finding]:
    return findings(evaluation.distribution, mined(evaluation, attributes), costs_of(evaluation))


@analysis("Choosing examples")
def _cards(evaluation: Evaluation, attributes: tuple[str, ...]) -> Markup:
    return cards(evaluation.distribution, found(evaluation, attributes), clickable=True)
