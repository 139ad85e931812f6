"""The Overview as slides: how good the model is, each finding, and what to do next."""

from typing import Any

import streamlit as st

from unieval.analysis.findings import Finding, why_none
from unieval.dashboard import state, widgets
from unieval.dashboard.sections.overview import findings, headline, remedies
from unieval.dashboard.state.caches import analysis
from unieval.dashboard.state.session import Session
from unieval.dashboard.widgets import component
from unieval.evaluation import Evaluation
from unieval.views.common.markup import Markup
from unieval.views.overview import slides


def draw(session: Session) -> None:
    evaluation = session.focused
    attributes = findings.attributes_shown(evaluation)
    found = findings.found(evaluation, attributes)
    count = len(found) + 2
    number = min(session.view.present or 1, count)
    if number == 1:
        instead = "" if found else why_none(evaluation.distribution)
        slide = slides.first(evaluation.distribution, headline.markup(evaluation, session.model), instead)
    elif number < count:
        slide = _finding(evaluation, found[number - 2], number - 1, len(found))
    else:
        slide = slides.last(*remedies.next_steps(evaluation, attributes))
    data = {"number": number, "count": count}
    markup = slides.framed(slide, number, count)
    component.show(markup, *slides.STYLES, key="slide", script="slides", on_event=_act, data=data)
    with st.container(horizontal_alignment="right", key="slide-news"):
        findings.news(evaluation)


@analysis("Choosing examples")
def _finding(evaluation: Evaluation, finding: Finding, number: int, count: int) -> Markup:
    return slides.of_finding(evaluation.distribution, finding, number, count)


def _act(sent: Any) -> None:
    match sent:
        case ["slide", int(number)]:
            state.update(present=max(number, 1))
        case ["leave"]:
            state.update(present=None)
        case _:
            widgets.open_objects(sent)
