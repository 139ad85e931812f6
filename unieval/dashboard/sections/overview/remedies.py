"""The Overview's next steps: remedies, advice, and the training set."""

import streamlit as st

from unieval.analysis.remedies import wording
from unieval.analysis.remedies.advice import advice
from unieval.analysis.remedies.search import remedies
from unieval.analysis.remedies.trial import Remedy
from unieval.dashboard import widgets
from unieval.dashboard.sections.subsets.mining import mined
from unieval.dashboard.state.caches import analysis
from unieval.dashboard.widgets import component, download
from unieval.evaluation import Evaluation
from unieval.evaluation.attributes import unfinished_jobs
from unieval.evaluation.training import against_training
from unieval.export.predictions import predictions_file, predictions_suffix
from unieval.views.common.markup import NOTHING, Markup
from unieval.views.remedies import steps, training


def draw(evaluation: Evaluation, attributes: tuple[str, ...]) -> None:
    """`attributes` are those that the findings come from."""
    widgets.chapter(wording.TITLE)
    left, right = st.columns(2)
    below = st.container()
    with left, st.container(gap="xsmall"):
        st.caption(wording.MEASURED)
        found, footnote = _remedies(evaluation)
        for remedy in found:
            _remedy(evaluation, remedy)
        st.caption(widgets.literal(footnote) if evaluation.groups.column else footnote)
    with right, st.container(gap="xsmall"):
        st.caption(wording.UNMEASURED)
        cards, tables = _advice(evaluation, attributes, len(unfinished_jobs(evaluation.variables)))
        if cards:
            component.show(cards, *steps.STYLES, key="advice", on_event=widgets.open_objects)
        else:
            st.caption("No cause, class or label stands out.")
    if tables:
        with below, widgets.card(*training.TITLE):
            component.show(tables, *steps.STYLES, key="training", on_event=widgets.open_objects)


def next_steps(evaluation: Evaluation, attributes: tuple[str, ...]) -> tuple[list[Remedy], str, Markup]:
    """The remedies, how they were measured, and the advice as cards."""
    cards, _ = _advice(evaluation, attributes, len(unfinished_jobs(evaluation.variables)))
    return *_remedies(evaluation), cards


@analysis("Trying remedies on held-out images")
def _remedies(evaluation: Evaluation) -> tuple[list[Remedy], str]:
    found = remedies(evaluation.distribution)
    return found, wording.footnote(evaluation.distribution, found)


@analysis("Looking for what else may help")
def _advice(evaluation: Evaluation, attributes: tuple[str, ...], unfinished: int) -> tuple[Markup, Markup]:
    """`unfinished` counts the jobs on pictures, so that this is drawn again as each ends."""
    distribution, diagnosis = evaluation.distribution, mined(evaluation, attributes)
    trained = against_training(distribution, diagnosis, wait=False) if evaluation.dataset.training else None
    found = advice(distribution, diagnosis, trained)
    tables = training.training_tables(distribution, trained, clickable=True) if trained else NOTHING
    return steps.advice_cards(found, clickable=True) if found else NOTHING, tables


def _remedy(evaluation: Evaluation, remedy: Remedy) -> None:
    kind = remedy.fix.KIND
    with st.container(border=True, gap="xxsmall"):
        component.show(steps.remedy_card(remedy, bare=True), *steps.STYLES, key=f"remedy-{kind}")
        with st.container(horizontal=True, gap="small"):
            if st.button("Preview", key=f"preview-{kind}", icon=":material/visibility:", type="tertiary"):
                _preview(evaluation, remedy)
            files = {"Settings": (remedy.fix.to_json, f"{kind}.json")}
            if remedy.fix.changes_predictions:
                files["Predictions"] = (
                    lambda: predictions_file(evaluation.with_fix(remedy.fix)[0].distribution),
                    f"predictions_{kind}{predictions_suffix(evaluation.dataset)}",
                )
            for label, (make, name) in files.items():
                download.button(label, make, name, key=name, type="tertiary")


@st.dialog("Preview", width="medium")
def _preview(evaluation: Evaluation, remedy: Remedy) -> None:
    component.show(_previewed(evaluation, remedy), *steps.STYLES, key="remedy-preview")


@analysis("Applying the remedy")
def _previewed(evaluation: Evaluation, remedy: Remedy) -> Markup:
    return steps.remedy_card(remedy, evaluation.preview(remedy), bare=True)
