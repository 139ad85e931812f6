"""How good the model is, in a sentence and a few numbers."""

import streamlit as st

from unieval.analysis.metrics import Metrics
from unieval.analysis.wording import class_note
from unieval.dashboard.state.caches import analysis
from unieval.dashboard.state.session import Session
from unieval.dashboard.widgets import component
from unieval.evaluation import Evaluation
from unieval.views.common.markup import Markup
from unieval.views.overview.headline import opening


@analysis("Computing the metrics")
def metrics_of(evaluation: Evaluation) -> Metrics:
    return evaluation.metrics()


@analysis("Computing what each error costs")
def costs_of(evaluation: Evaluation) -> Metrics:
    return evaluation.error_costs()


@analysis("Computing the metrics")
def markup(evaluation: Evaluation, model: str) -> Markup:
    return opening(evaluation.distribution, metrics_of(evaluation), model)


def draw(session: Session) -> None:
    with st.container(gap="xsmall"):
        component.show(markup(session.focused, session.model), "overview", key="headline")
        if note := class_note(session.focused.distribution):
            st.caption(note)
