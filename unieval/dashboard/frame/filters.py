"""The sidebar's filters: values to keep, and ranges over histograms."""

from functools import partial
from typing import Any

import msgspec
import streamlit as st

from unieval.analysis.distribution.histograms import BARS, histogram, places
from unieval.analysis.distribution.variables import Variable, Variables
from unieval.analysis.wording import value_title
from unieval.core.conditions import Condition, Conditions, Value, from_keywords
from unieval.dashboard import state
from unieval.dashboard.state.caches import analysis
from unieval.dashboard.state.session import Session
from unieval.dashboard.widgets import any_of_many, component, literal, option
from unieval.evaluation import Evaluation
from unieval.views.common.markup import Markup, join
from unieval.views.filters.histograms import LEGEND, range_control, read_bound

_ALWAYS = ("class", "outcome", "confidence", "iou", "size", "aspect")
_METADATA_SHOWN = 2
_FEW_VALUES = 30


class FilterOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    more: tuple[str, ...] = ()  # variables whose controls the visitor asked for


def draw(session: Session) -> None:
    variables = session.whole.variables
    metadata = [
        name
        for name, each in variables.items()
        if each.is_metadata and each.discrete and 1 < len(each.source.categories or ()) <= _FEW_VALUES
    ]
    usual = [name for name in (*_ALWAYS, *metadata[:_METADATA_SHOWN]) if name in variables]
    others = [
        name
        for name, each in variables.items()
        if name not in usual and (each.discrete or each.load or each.subject == "either")
    ]
    more = tuple(name for name in state.options(FilterOptions).more if name in others)
    state.set_options(FilterOptions, more=more)
    chosen = {condition.variable: condition for condition in session.view.filters}
    shown = [variables[name] for name in dict.fromkeys((*usual, *more, *filter(others.__contains__, chosen)))]

    for variable in (each for each in shown if each.discrete):
        _values(session.whole, variable, chosen.get(variable.name))
    ranges = tuple(each.name for each in shown if not each.discrete)
    markup, edges = _ranges(session.whole, session.selected, ranges, session.view.filters)
    if edges:
        component.show(
            markup,
            "histograms",
            key="ranges",
            script="histograms",
            on_event=partial(_set_range, variables, edges),
        )
    option(
        st.multiselect,
        "More filters",
        others,
        of=FilterOptions,
        field="more",
        format_func=lambda name: variables[name].title,
        placeholder="Add a filter…",
        label_visibility="collapsed",
        select_all=False,
    )


@analysis("Counting")
def _ranges(
    whole: Evaluation, selected: Evaluation, names: tuple[str, ...], filters: Conditions
) -> tuple[Markup, dict[str, list[float]]]:
    """The range controls, and the edges that each one's sliders step through."""
    chosen = {condition.variable: condition for condition in filters}
    found = {
        name: each for name in names if (each := histogram(whole.distribution, selected.distribution, name))
    }
    controls = (range_control(each, whole.variables[name], chosen.get(name)) for name, each in found.items())
    return join(LEGEND, controls), {name: each.edges.tolist() for name, each in found.items()}


def _values(whole: Evaluation, variable: Variable, chosen: Condition | None) -> None:
    name = variable.name
    values: tuple[Value, ...] = whole.distribution.categories(name)
    if name == "outcome":
        values = whole.dataset.task.outcomes
    kept = chosen.values if chosen and chosen.values and not chosen.exclude else ()
    any_of_many(
        literal(variable.title),
        values,
        key=f"filter-{name}",
        value=[value for value in kept if value in values],
        on_change=lambda new: state.set_filter(name, Condition(name, tuple(new)) if new else None),
        format_func=partial(value_title, name),
        placeholder=f"Any {variable.title.lower()}",
    )


def _set_range(variables: Variables, edges: dict[str, list[float]], sent: list[Any]) -> None:
    """Sliders send their places, and fields their text."""
    name, *ends = sent
    with state.notifying():
        if isinstance(ends[0], str):
            bounds = tuple(read_bound(text, variables[name]) for text in ends)
        else:
            bounds = _dragged(name, edges[name], *ends)
        state.set_filter(name, None if bounds == (None, None) else from_keywords({name: bounds})[0])


def _dragged(name: str, edges: list[float], first: int, last: int) -> tuple[float | None, float | None]:
    """A slider at its end leaves that end open, and one that has not moved keeps a typed bound."""
    before = next((each for each in state.view().filters if each.variable == name), Condition(name))
    was_first, was_last = places(edges, before)
    low = before.low if first == was_first else edges[first] if first > 0 else None
    high = before.high if last == was_last else edges[last] if last < BARS else None
    if name == "confidence" and first == 0 and edges[0] > 0:
        # Left open, it would reach far below the bars, and take the automatic threshold down to 0.
        low = None if high is None else edges[0] if low is None else low
    return (low, high) if low is None or high is None or low <= high else (high, low)
