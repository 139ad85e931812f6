"""The Thresholds page's parts: the goal, the advice, and putting it to use."""

import math
from functools import partial
from typing import Annotated, Literal

import msgspec
import streamlit as st
from plotly.graph_objects import Figure

from unieval.analysis.thresholds.advice import ThresholdAdvice, advise, curve
from unieval.analysis.thresholds.goal import Goal
from unieval.core.errors import InputError
from unieval.core.threshold import Threshold
from unieval.dashboard import state, widgets
from unieval.dashboard.server import hosting
from unieval.dashboard.state.caches import analysis
from unieval.dashboard.state.session import Session
from unieval.dashboard.widgets import component, download
from unieval.evaluation import Evaluation
from unieval.views.thresholds import advice as views

_AIMS = {"precision": "A precision", "recall": "A recall", "cost": "Lowest cost", "f1": "Best F1"}
_Share = Annotated[float, msgspec.Meta(ge=0.01, le=0.9999)]
_Cost = Annotated[float, msgspec.Meta(ge=0.01, le=1e9)]


class ThresholdsOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    aim: Literal["precision", "recall", "cost", "f1"] = "precision"
    target: _Share = 0.9
    miss_cost: _Cost = 1.0
    false_alarm_cost: _Cost = 1.0
    by_class: bool = True
    curve: str | None = None  # the class whose curve is drawn; "" for all together


def choose_goal() -> Goal:
    options, option = state.options(ThresholdsOptions), partial(widgets.option, of=ThresholdsOptions)
    wanted = {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        option(
            st.segmented_control, "Aim for", list(_AIMS), field="aim", format_func=_AIMS.get, required=True
        )
        if options.aim == "cost":
            for field, label in (("miss_cost", "A miss costs"), ("false_alarm_cost", "A false alarm costs")):
                option(st.number_input, label, 0.01, 1e9, field=field, step=1.0, format="%g", width=140)
                wanted[field] = getattr(options, field)
        elif options.aim != "f1":
            option(
                st.number_input,
                "Of at least",
                0.01,
                0.9999,
                field="target",
                step=0.01,
                format="%g",
                width=140,
            )
            wanted[options.aim] = options.target
        option(st.toggle, "By class", field="by_class", help="Otherwise all classes share one threshold.")
    return Goal(**wanted, by_class=options.by_class)


@analysis("Trying every threshold")
def _advice(evaluation: Evaluation, goal: Goal) -> ThresholdAdvice:
    return advise(evaluation.distribution, goal)


def advice_for(evaluation: Evaluation, goal: Goal) -> ThresholdAdvice | None:
    """Says why, if there is none."""
    try:
        return _advice(evaluation, goal)
    except InputError as error:
        widgets.message(str(error), "info")
        return None


def summary(advice: ThresholdAdvice) -> None:
    component.show(views.summary(advice), "overview", "thresholds", key="advice")


def actions(session: Session, advice: ThresholdAdvice) -> None:
    if advice.classes["threshold"].isna().all():
        _offer_one_threshold(advice)
        return
    wanted = advice.applied_to(session.whole.chosen_confidence)
    is_used = wanted == session.whole.chosen_confidence
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "In use on every page" if is_used else "Use on every page",
            type="primary",
            icon=":material/check:" if is_used else None,
            disabled=is_used,
            on_click=state.while_this_run_is_open(partial(session.use, wanted)),
            help="For this model, also in links, comparisons and reports. "
            "A class with no promise keeps the sidebar's threshold.",
        )
        if hosting.owns(session.run) and not hosting.read_only():
            is_saved = wanted == session.run.threshold(session.model)
            st.button(
                "Saved with the run" if is_saved else "Save with the run",
                icon=":material/save:",
                disabled=is_saved,
                on_click=partial(_save, session, wanted),
                help="This model then opens at these thresholds, for everyone.",
            )
        download.button(
            "Thresholds (JSON)",
            advice.to_json,
            "thresholds.json",
            help="For your own code, and for any command's `--confidence FILE`. "
            "A class with no promise has the sidebar's threshold.",
        )
        _offer_one_threshold(advice)


def _offer_one_threshold(advice: ThresholdAdvice) -> None:
    if not math.isnan(advice.for_all):
        together = partial(state.set_options, ThresholdsOptions, by_class=False)
        st.button("Try one threshold for all", on_click=together)


def _save(session: Session, threshold: Threshold) -> None:
    with state.notifying():
        hosting.change_own(
            session.run, lambda run: run.with_threshold(session.run.model_id(session.model), threshold)
        )
        session.use(threshold)


@analysis("Drawing the curve")
def _curve(evaluation: Evaluation, goal: Goal, name: str) -> Figure | None:
    rates = curve(evaluation.distribution, goal, name or None)
    return None if rates.empty else views.chart(rates, _advice(evaluation, goal), name)


def class_curve(evaluation: Evaluation, advice: ThresholdAdvice) -> None:
    names = views.curve_choices(advice)
    chosen = state.options(ThresholdsOptions).curve
    name = chosen if chosen is not None and chosen in names else names[0]
    widgets.bound(
        st.selectbox,
        "Class",
        names,
        key="threshold-curve",
        value=name,
        on_change=_choose_curve,
        format_func=lambda name: name or "All classes together",
        label_visibility="collapsed",
        width=280,
    )
    why_none = "No prediction is correct here, so there is no curve."
    widgets.chart(_curve(evaluation, advice.goal, name), "threshold-chart", why_none)


def _choose_curve(name: str) -> None:
    state.set_options(ThresholdsOptions, curve=name)


def classes(advice: ThresholdAdvice) -> None:
    component.show(
        views.classes(advice), "table", "thresholds", key="threshold-classes", on_event=_choose_curve
    )
