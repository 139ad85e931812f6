"""The Overview's charts. Each is cached as it is drawn."""

import streamlit as st
from plotly.graph_objects import Figure

from unieval.analysis.metrics import curves
from unieval.dashboard import state, widgets
from unieval.dashboard.sections.overview.options import MOST_CURVES, OverviewOptions
from unieval.dashboard.state.caches import analysis
from unieval.evaluation import Evaluation
from unieval.views.common import charts

_NEEDS_IMAGES = "This follows filters on images, their metadata and classes, and no others."


def draw_curves(evaluation: Evaluation) -> None:
    has_roc = not evaluation.dataset.task.has_shapes
    columns, classes = st.columns(1 + has_roc), _curve_classes(evaluation)
    with columns[0], widgets.card(*charts.TITLES["precision_recall"]):
        widgets.chart(_curves(evaluation, classes, False), "precision-recall", _NEEDS_IMAGES)
        _choose_classes(evaluation)
    if has_roc:
        with columns[1], widgets.card(*charts.TITLES["roc"]):
            why_not = f"{_NEEDS_IMAGES} It also needs a score for every class."
            widgets.chart(_curves(evaluation, classes, True), "roc", why_not)


def draw_confidence(evaluation: Evaluation) -> None:
    why_not = "This needs predictions, and no filter that picks them by their object or outcome."
    places = (st.container(), *st.columns(2))
    for place, name in zip(places, ("threshold", "outcomes", "calibration"), strict=True):
        with place, widgets.card(*charts.TITLES[name]):
            widgets.chart(_by_confidence(evaluation).get(name), f"chart-{name}", why_not)


def _curve_classes(evaluation: Evaluation) -> tuple[str, ...]:
    chosen = tuple(
        name for name in state.options(OverviewOptions).curves if name in evaluation.dataset.classes.names
    )
    state.set_options(OverviewOptions, curves=chosen)
    return chosen


@analysis("Drawing the curves")
def _curves(evaluation: Evaluation, classes: tuple[str, ...], is_roc: bool) -> Figure | None:
    compute, draw = (curves.roc, charts.roc) if is_roc else (curves.precision_recall, charts.precision_recall)
    lines = compute(evaluation.distribution, classes)
    return draw(lines) if lines else None


def _choose_classes(evaluation: Evaluation) -> None:
    widgets.option(
        st.multiselect,
        "Classes to draw",
        evaluation.dataset.classes.names,
        of=OverviewOptions,
        field="curves",
        max_selections=MOST_CURVES,
        placeholder="Add a class's own curve…",
        label_visibility="collapsed",
        select_all=False,
    )


@analysis("Trying every threshold")
def _by_confidence(evaluation: Evaluation) -> dict[str, Figure]:
    return charts.by_confidence(evaluation.distribution)
