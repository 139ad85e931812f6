"""The Probability page's parts: building conditions, the answer, and tables of one or two variables."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

import msgspec
import numpy as np
import streamlit as st

from unieval.analysis import probability
from unieval.analysis.distribution.joint import without_ignored
from unieval.analysis.wording import PAIR_HELP, value_title
from unieval.core.conditions import Condition, Conditions, one_of
from unieval.dashboard import state, widgets
from unieval.dashboard.state import on_screen
from unieval.dashboard.state.caches import analysis
from unieval.dashboard.state.session import applicable
from unieval.dashboard.widgets import component
from unieval.evaluation import Evaluation
from unieval.views.common import charts
from unieval.views.common.markup import Markup
from unieval.views.probability import answers as views

Part = Literal["event", "given"]
Shown = Literal["joint", "rows", "columns", "cdf"]
_CONFIDENT = Condition("confidence", low=0.8)


class ProbabilityOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    event: Conditions = (one_of("outcome", "correct"),)
    given: Conditions = (_CONFIDENT,)
    down: str = "true_class"
    across: str | None = "outcome"
    shown: Shown = "rows"


def _conditions(evaluation: Evaluation, part: Part) -> Conditions:
    """The builder has one control for each variable."""
    wanted = {each.variable: each for each in getattr(state.options(ProbabilityOptions), part)}
    if evaluation.dataset.predictions.score is None and wanted.get("confidence") == _CONFIDENT:
        del wanted["confidence"]  # the opening question would have no answer
    conditions = applicable(evaluation, tuple(wanted.values()))
    state.set_options(ProbabilityOptions, **{part: conditions})
    return conditions


def _set(part: Part, conditions: list[Condition]) -> None:
    state.set_options(ProbabilityOptions, **{part: tuple(conditions)})


def builder(evaluation: Evaluation, part: Part) -> None:
    variables = evaluation.variables
    chosen = {each.variable: each for each in _conditions(evaluation, part)}

    def change(name: str, **fields: object) -> None:
        _set(part, list((chosen | {name: msgspec.structs.replace(chosen[name], **fields)}).values()))

    widgets.any_of_many(
        "Variables",
        [name for name, variable in variables.items() if variable.subject != "either" or name in chosen],
        key=f"{part}-variables",
        value=list(chosen),
        on_change=lambda names: _set(
            part, [chosen.get(name) or _first_guess(evaluation, name) for name in names]
        ),
        format_func=lambda name: variables[name].title,
        placeholder="Choose one or more variables",
    )
    for name, condition in chosen.items():
        with widgets.row():
            st.text(variables[name].title, width=130, help=variables[name].help)
            draw = _values if variables[name].discrete else _range
            draw(evaluation, condition, f"{part}-{name}", partial(change, name))


def _first_guess(evaluation: Evaluation, name: str) -> Condition:
    """The commonest value, or the upper half."""
    column = evaluation.distribution.column(name)
    values = column.values[column.present]
    if not len(values):
        return Condition(name, () if column.categories is not None else None)
    if column.categories is None:
        return Condition(name, low=float(f"{np.median(values):.2g}"))
    return one_of(name, column.categories[np.bincount(values).argmax()])


def _values(evaluation: Evaluation, condition: Condition, key: str, change: partial) -> None:
    values = (*evaluation.distribution.categories(condition.variable), None)
    widgets.bound(
        st.selectbox,
        "Is or is not",
        ("is", "is not"),
        key=f"{key}-is",
        value="is not" if condition.exclude else "is",
        on_change=lambda word: change(exclude=word != "is"),
        label_visibility="collapsed",
        width=95,
    )
    widgets.any_of_many(
        "Values",
        values,
        key=key,
        value=[value for value in condition.values or () if value in values],
        on_change=lambda new: change(values=tuple(new)),
        format_func=partial(value_title, condition.variable),
    )


def _range(evaluation: Evaluation, condition: Condition, key: str, change: partial) -> None:
    is_share = evaluation.variables[condition.variable].unit == "share"
    scale = 100 if is_share else 1
    for end, word in (("low", "from"), ("high", "to")):
        value = getattr(condition, end)

        def report(typed: float | None, end: str = end) -> None:
            change(**{end: None if typed is None else typed / scale})

        shown = None if value is None else value * scale
        with widgets.row(wrap=False, key=f"range-end-{key}-{end}"):
            st.text(f"{word} (%)" if is_share else word)
            widgets.bound(_end_of_range, word, key=f"{key}-{end}", value=shown, on_change=report)


def _end_of_range(label: str, **binding: Any) -> None:
    st.number_input(
        label, value=None, step=0.05, format="%g", placeholder="any", label_visibility="collapsed", **binding
    )


def answer(evaluation: Evaluation) -> None:
    options = state.options(ProbabilityOptions)
    _show(evaluation, _answer(evaluation, options.event, options.given), "answer")
    if options.event:
        on_screen.offer(
            lambda: _counted(evaluation, options.given + options.event, (), "that the answer counts")
        )
        on_screen.offer(lambda: _counted(evaluation, options.given, options.event, "that it is a share of"))


def _counted(
    evaluation: Evaluation, conditions: Conditions, event: Conditions, where: str
) -> on_screen.Offer:
    counted = evaluation.distribution.reaching(conditions + event).where(conditions)
    return on_screen.pairs(replace(evaluation, distribution=counted), where, counted.rows)


def _show(evaluation: Evaluation, markup: Markup, key: str) -> None:
    def open_counted(sent: Any) -> None:
        conditions = msgspec.convert(sent, Conditions)
        widgets.open_objects(conditions + without_ignored(evaluation.conditions + conditions))

    component.show(markup, "probability", key=key, on_event=open_counted)


@analysis("Counting")
def _answer(evaluation: Evaluation, event: Conditions, given: Conditions) -> Markup:
    return views.answer(probability.conditional(evaluation.distribution, event, given), event, given)


def table(evaluation: Evaluation) -> None:
    variables = evaluation.variables
    names = [name for name, variable in variables.items() if variable.subject != "either"]
    options = state.options(ProbabilityOptions)
    down = options.down if options.down in names else "true_class"
    across = options.across if options.across in names and options.across != down else None
    ways: dict[Shown, str] = {"joint": "Share of all"}
    ways |= {"rows": "Of each row", "columns": "Of each column"} if across else {}
    ways |= {} if variables[down].discrete else {"cdf": "Cumulative"}
    shown = options.shown if options.shown in ways else "joint"
    state.set_options(ProbabilityOptions, down=down, across=across, shown=shown)

    control = partial(widgets.option, of=ProbabilityOptions)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        titles = {name: variables[name].title for name in names}
        control(st.selectbox, "Variable", names, field="down", format_func=titles.get, width=230)
        others = [name for name in names if name != down]
        control(
            st.selectbox,
            "Against",
            others,
            field="across",
            format_func=titles.get,
            width=230,
            index=None,
            placeholder="Nothing",
        )
        control(
            st.segmented_control,
            "Show",
            ways,
            field="shown",
            format_func=ways.get,
            required=True,
            help="A share of all is the joint probability; of a row or a column, the probability "
            "given that row or column. "
            "Numbers are cut into five bins of equal frequency, or drawn whole as a cumulative curve.",
        )
    on_screen.offer(partial(_counted, evaluation, (), (), "behind the table"))
    if shown == "cdf":
        _cumulative(evaluation, down, across)
    else:
        _show(evaluation, _heat_map(evaluation, down, across, shown), "heat")
    if evaluation.dataset.task.has_objects:
        st.caption(f"{PAIR_HELP} An object can be in several, so a share of “Correct” is not its recall.")


@analysis("Counting")
def _heat_map(evaluation: Evaluation, down: str, across: str | None, of: probability.Normalisation) -> Markup:
    return views.heat_map(
        probability.cross_table(evaluation.distribution, down, across, of),
        evaluation.variables,
        evaluation.dataset.task.unit,
    )


@analysis("Sorting")
def _curves(evaluation: Evaluation, name: str, by: str | None) -> list[probability.Cumulative]:
    return probability.cumulative(evaluation.distribution, name, by)


def _cumulative(evaluation: Evaluation, name: str, by: str | None) -> None:
    curves, variables = _curves(evaluation, name, by), evaluation.variables
    if not curves:
        st.info("No pair here has a value for this variable.")
        return
    lines = {views.group_title(curve.group, variables): (curve.values, curve.shares) for curve in curves}
    chart, numbers = st.columns(2, vertical_alignment="center")
    with chart:
        widgets.chart(charts.cumulative(lines, variables[name].title, variables[name].unit == "share"), "cdf")
    with numbers:
        _show(evaluation, views.quantiles(curves, variables, evaluation.dataset.task.unit), "quantiles")
