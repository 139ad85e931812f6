"""The Overview's details, one kind at a time. A click among them redraws nothing above."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from unieval.analysis.metrics import costed_errors
from unieval.analysis.wording import summary
from unieval.dashboard import state, widgets
from unieval.dashboard.sections.overview.headline import costs_of, metrics_of
from unieval.dashboard.sections.overview.options import Detail, OverviewOptions
from unieval.dashboard.state import session
from unieval.dashboard.state.caches import analysis
from unieval.dashboard.state.parts import part
from unieval.dashboard.widgets import component, download
from unieval.evaluation import Evaluation
from unieval.export.spreadsheet import to_csv
from unieval.views.common.markup import Markup
from unieval.views.overview import headline as overview
from unieval.views.overview import protocol
from unieval.views.overview.classes import live_class_table
from unieval.views.shapes import panel as shapes

_MOST_CLASSES = 200
_TITLES = {
    "errors": "Errors and metrics",
    "classes": "Classes",
    "curves": "Curves",
    "confidence": "Confidence",
}


@part(OverviewOptions)
def draw() -> None:
    evaluation = session.current().focused
    has_scores = evaluation.dataset.predictions.score is not None
    offered = {name: title for name, title in _TITLES.items() if has_scores or name in ("errors", "classes")}
    chosen = state.options(OverviewOptions).detail
    chosen = chosen if chosen in offered else "errors"
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.chapter("The details")
        widgets.one_of_few(
            "Details to show",
            offered,
            key="overview-detail",
            value=chosen,
            on_change=lambda detail: state.set_options(OverviewOptions, detail=detail),
        )
    with st.container(key=f"details-{chosen}"):
        _draw(evaluation, chosen)


def _draw(evaluation: Evaluation, detail: Detail) -> None:
    if detail == "errors":
        _errors(evaluation)
    elif detail == "classes":
        with widgets.card("Classes", "Click a heading to sort, or a count to see its pictures."):
            _sortable_classes(evaluation)
    else:
        from unieval.dashboard.sections.overview import curves  # Plotly's figures are slow to import

        (curves.draw_curves if detail == "curves" else curves.draw_confidence)(evaluation)


def _errors(evaluation: Evaluation) -> None:
    dataset = evaluation.dataset
    has_scores = dataset.predictions.score is not None
    left, right = st.columns(2)
    title = "What each error costs" if has_scores and dataset.task.has_shapes else "Outcomes"
    with left, widgets.card(title, "Click a row to see its pictures."):
        component.show(_outcomes(evaluation), "table", key="outcomes", on_event=widgets.open_objects)
        if not has_scores:
            st.caption("These predictions have no scores, so there are no curves and no threshold to choose.")
    with right, widgets.card("All metrics", "Point at one to see what it means."):
        st.caption(summary(evaluation.distribution))
        component.show(overview.all_metrics(metrics_of(evaluation), dataset.task), "overview", key="metrics")
    for panel in _panels(evaluation):
        with widgets.card(panel.title, f"{panel.help} Click a count to see its pictures."):
            component.show(panel.markup, *shapes.STYLES, key=panel.name, on_event=widgets.open_objects)


@analysis("Looking closer")
def _panels(evaluation: Evaluation) -> list[protocol.ProtocolPanel]:
    """What the protocol in force adds, and the diagnosis that only this kind of shape has."""
    panels = list(protocol.panels(evaluation.distribution))
    if own := shapes.PANELS.get(evaluation.dataset.task.shapes):
        panels.append(
            protocol.ProtocolPanel("shapes", own.title, own.help, own.draw(evaluation.distribution))
        )
    return panels


@analysis("Counting the classes")
def _classes(evaluation: Evaluation) -> pd.DataFrame:
    return evaluation.classes().query("objects + predictions > 0")


@analysis("Counting the errors")
def _outcomes(evaluation: Evaluation) -> Markup:
    costed = costed_errors(evaluation.distribution)
    return overview.outcomes(
        evaluation.dataset.task, evaluation.outcomes(), costs_of(evaluation), costed, evaluation.settings.iou
    )


def _sortable_classes(evaluation: Evaluation) -> None:
    options, frame = state.options(OverviewOptions), _classes(evaluation)
    markup = _class_table(evaluation, options.by, options.falling)
    component.show(markup, "table", key="classes", on_event=_sort_or_open)
    with st.container(horizontal=True, vertical_alignment="center"):
        download.button("Classes (CSV)", partial(to_csv, frame, index=True), "classes.csv", type="tertiary")
        if len(frame) > _MOST_CLASSES:
            st.caption(
                f"The first {_MOST_CLASSES} of {len(frame):,}. Sort, or filter by class, to see others."
            )


@analysis("Counting the classes")
def _class_table(evaluation: Evaluation, by: str | None, falling: bool) -> Markup:
    return live_class_table(_classes(evaluation), evaluation.dataset.task, by, falling, _MOST_CLASSES)


def _sort_or_open(sent: Any) -> None:
    if isinstance(sent, str):
        options = state.options(OverviewOptions)
        state.set_options(OverviewOptions, by=sent, falling=sent == options.by and not options.falling)
    else:
        widgets.open_objects(sent)
