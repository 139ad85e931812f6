"""The Overview page's parts. Each is cached as it is drawn."""

from typing import Annotated

import msgspec
import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from unieval.analysis import curves
from unieval.analysis.metrics import Metrics
from unieval.analysis.wording import METRICS, NOT_APPLICABLE, summary
from unieval.dashboard import component, state, widgets
from unieval.dashboard.caches import analysis
from unieval.evaluation import Evaluation
from unieval.model.conditions import one_of
from unieval.views import charts, overview

_MOST_CURVES = 7
_NEEDS_IMAGES = "This needs whole images: it follows filters on images and their metadata, and no others."


class OverviewOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    curves: Annotated[tuple[str, ...], msgspec.Meta(max_length=_MOST_CURVES)] = ()


@analysis("Computing the metrics")
def metrics_of(evaluation: Evaluation) -> Metrics:
    return evaluation.metrics()


@analysis("Computing what each error costs")
def costs_of(evaluation: Evaluation) -> Metrics:
    return evaluation.error_costs()


@analysis("Counting the classes")
def _classes(evaluation: Evaluation) -> pd.DataFrame:
    return evaluation.classes().query("objects + predictions > 0")


def headline(evaluation: Evaluation) -> None:
    for note in evaluation.reading_notes:
        if note.changes_numbers:
            widgets.message(note.text, "info")
    has_scores = evaluation.dataset.predictions.score is not None
    markup = overview.headline(metrics_of(evaluation), evaluation.task, has_scores)
    component.show(markup, "overview", key="headline")


def all_metrics(evaluation: Evaluation) -> None:
    st.caption(summary(evaluation.distribution))
    component.show(overview.all_metrics(metrics_of(evaluation)), "overview", key="metrics")


def outcomes(evaluation: Evaluation) -> None:
    markup = overview.outcomes(evaluation.outcomes(), costs_of(evaluation), evaluation.settings.iou)
    component.show(markup, "table", key="outcomes", on_event=widgets.open_objects)


def _chart(figure: Figure | None, key: str, why_not: str) -> None:
    if figure is None:
        st.caption(why_not)
    else:
        widgets.chart(figure, key)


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
    return draw(lines).update_layout(height=240) if lines else None


def precision_recall(evaluation: Evaluation) -> None:
    _chart(_curves(evaluation, _curve_classes(evaluation), False), "precision-recall", _NEEDS_IMAGES)
    widgets.option(
        st.multiselect,
        "Classes to draw",
        evaluation.dataset.classes.names,
        of=OverviewOptions,
        field="curves",
        max_selections=_MOST_CURVES,
        placeholder="Add a class's own curve…",
        label_visibility="collapsed",
        select_all=False,
    )


def roc(evaluation: Evaluation) -> None:
    _chart(
        _curves(evaluation, _curve_classes(evaluation), True),
        "roc",
        f"{_NEEDS_IMAGES} It also needs a score for every class.",
    )


@analysis("Trying every threshold")
def _by_confidence(evaluation: Evaluation) -> dict[str, Figure]:
    return charts.by_confidence(evaluation.distribution)


def by_confidence(evaluation: Evaluation, name: str) -> None:
    why_not = "This needs predictions, and no filter that picks them by their object or outcome."
    _chart(_by_confidence(evaluation).get(name), f"chart-{name}", why_not)


def classes(evaluation: Evaluation) -> None:
    frame = _classes(evaluation)
    columns = overview.class_columns(frame, evaluation.task)
    shown = frame[list(columns)].apply(lambda column: column * 100 if column.name in METRICS else column)

    def open_class() -> None:
        # Rows are counted in the frame as it was drawn, however the visitor has sorted it since.
        for row, _ in st.session_state["classes"]["selection"]["cells"]:
            widgets.open_objects([one_of("class", frame.index[row])])

    st.dataframe(
        shown.reset_index(),
        hide_index=True,
        key="classes",
        on_select=open_class,
        selection_mode="single-cell",
        height=min(len(shown), 16) * 35 + 37,
        row_height=35,
        placeholder=NOT_APPLICABLE,
        column_config={"class": st.column_config.TextColumn("Class", pinned=True, width=170)}
        | {
            name: st.column_config.ProgressColumn(
                header.title, help=header.help, format="%.1f%%", min_value=0, max_value=100, width=115
            )
            if name in ("precision", "recall", "f1")
            else st.column_config.NumberColumn(
                header.title, help=header.help or None, format="%.1f%%" if name in METRICS else "localized"
            )
            for name, header in columns.items()
        },
    )
