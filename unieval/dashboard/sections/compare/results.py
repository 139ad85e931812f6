"""What the Compare page shows of two models."""

import zlib
from functools import partial
from typing import Any

import msgspec
import pandas as pd
import streamlit as st

from unieval.analysis import wording
from unieval.analysis.causes.profile import profile
from unieval.analysis.comparison.changes import CHANGES
from unieval.analysis.comparison.differences import Differences
from unieval.analysis.comparison.subsets import Way, changed_subsets
from unieval.analysis.comparison.truth import adapted, is_shared
from unieval.analysis.comparison.verdict import Names, Verdict
from unieval.analysis.metrics import METRICS, Metrics
from unieval.analysis.metrics.curves import ALL_CLASSES, Curve, precision_recall
from unieval.analysis.subsets.settings import SubsetSettings
from unieval.core.conditions import OBJECTS, PREDICTIONS, Conditions
from unieval.core.errors import InputError
from unieval.dashboard import state, widgets
from unieval.dashboard.sections.compare.choices import CompareOptions, Tab
from unieval.dashboard.sections.slices import saving
from unieval.dashboard.state import on_screen
from unieval.dashboard.state.caches import analysis
from unieval.dashboard.widgets import component, grid, matrix
from unieval.dashboard.widgets.attributes import attribute_news, held
from unieval.evaluation import Evaluation
from unieval.evaluation.comparison import Comparison, under
from unieval.store import Run
from unieval.views.common import charts
from unieval.views.common.markup import NOTHING, Markup, tag
from unieval.views.comparison import differences as views
from unieval.views.comparison.subsets import subset_tables
from unieval.views.findings.profile import profile_chart

SECTIONS: dict[Tab, str] = {
    "scores": "Scores",
    "pictures": "Pictures",
    "curves": "Curves",
    "matrix": "Matrix",
    "subsets": "Where it is worse",
    "gains": "Where it is better",
    "models": "All models",
}
_STYLES = ("table", "comparison")


@analysis("Working out how sure each difference is")
def _results(a: Evaluation, b: Evaluation, names: Names) -> tuple[Verdict, Differences, pd.DataFrame]:
    compared = Comparison(a, b, names)
    return compared.verdict(), compared.differences, compared.classes()


@analysis("Drawing the curves")
def _curve_and_costs(evaluation: Evaluation) -> tuple[Curve | None, Metrics]:
    return precision_recall(evaluation.distribution).get(ALL_CLASSES), evaluation.error_costs()


@analysis("Finding subsets")
def _subset_tables(
    a: Evaluation, b: Evaluation, names: Names, way: Way, attributes: tuple[str, ...]
) -> Markup:
    _, differences, _ = _results(a, b, names)
    rules = changed_subsets(a.distribution, b.distribution, differences, way, attributes, SubsetSettings())
    return subset_tables(rules, names, a.dataset.task)


def headline(compared: Comparison[Evaluation]) -> None:
    """The verdict, and the four changes, each of which opens its pictures."""
    options = state.options(CompareOptions)
    verdict, _, _ = _results(compared.a, compared.b, compared.names)
    within = _within(compared)
    shows_objects = options.section == "pictures" and not _shows_predictions(compared, within)
    within = within if shows_objects else ()
    tiles = views.change_tiles(
        compared.changes(within), compared.a.dataset.task, options.change if shows_objects else None
    )
    if options.section not in ("pictures", "models"):  # whose grids offer what they show
        for change in CHANGES:
            on_screen.offer(partial(_changed, compared, change))
    scope = tag("b", f"Only within {wording.describe_all(within, compared.b.variables)}:") * bool(within)
    markup = tag("div.comparison", views.banner(verdict, compared.describe_wrong_predictions()), scope, tiles)
    component.show(markup, *_STYLES, key="verdict", on_event=partial(_show_change, within))


def _changed(compared: Comparison[Evaluation], change: str) -> on_screen.Offer:
    return on_screen.pairs(compared.objects(change), change, baseline=compared.a)


def choose_section(compared: Comparison[Evaluation]) -> Tab:
    lacking = "curves" if compared.a.dataset.task.is_dense else None
    if state.options(CompareOptions).section == lacking:
        state.set_options(CompareOptions, section="scores")
    widgets.one_of_few(
        "Show",
        {name: title for name, title in SECTIONS.items() if name != lacking},
        key="section",
        value=state.options(CompareOptions).section,
        on_change=lambda new: state.set_options(CompareOptions, section=new, within=(), predictions=False),
    )
    return state.options(CompareOptions).section


def _shows_predictions(compared: Comparison[Evaluation], within: Conditions) -> bool:
    """A rule on predictions does, and so does what holds no objects: the matrix's row of extra ones."""
    is_rule = state.options(CompareOptions).predictions
    return bool(within) and (is_rule or not any(compared.changes(within).values()))


def _show_change(within: Conditions, change: str) -> None:
    state.set_options(CompareOptions, section="pictures", change=change, within=within, predictions=False)


def _show_within(compared: Comparison[Evaluation], conditions: Any) -> None:
    """Open the pictures of a class, cell or subset: its commoner change, if any object changed."""
    within = msgspec.convert(conditions, Conditions)
    counts = compared.changes(within)
    kinds = ("broken", "fixed") if counts["broken"] or counts["fixed"] else ("wrong in both", "right in both")
    _show_change(within, max(kinds, key=counts.__getitem__))


def _show_rule(compared: Comparison[Evaluation], rule: list[Any]) -> None:
    side, conditions = rule
    _show_within(compared, conditions)
    state.set_options(CompareOptions, predictions=side == "predictions")


def _within(compared: Comparison[Evaluation]) -> Conditions:
    within = state.options(CompareOptions).within
    try:
        compared.changes(within)
    except InputError:
        state.notify("Part of this link does not apply to these models, so it is left out.")
        state.set_options(CompareOptions, within=())
        return ()
    return within


def metrics(compared: Comparison[Evaluation]) -> None:
    _, differences, _ = _results(compared.a, compared.b, compared.names)
    with widgets.card("Metrics", "A coloured change is clear: its whole interval lies on one side of zero."):
        component.show(
            views.metric_table(differences.overall, compared.names), *_STYLES, key="metric-changes"
        )


def classes(compared: Comparison[Evaluation]) -> None:
    _, _, table = _results(compared.a, compared.b, compared.names)
    help = (
        "Among many classes some differ by chance, so a clear change needs more than an interval that misses "
        "zero: with only that, it “could be chance”. Click a class to see what changed."
    )
    with widgets.card(f"{METRICS[table.attrs['metric']].title} by class", help):
        markup = views.class_table(table, compared.names)
        component.show(markup, *_STYLES, key="class-changes", on_event=partial(_show_within, compared))


def pictured(compared: Comparison[Evaluation]) -> tuple[Evaluation, ...]:
    """The objects with the chosen change, or else each model's wrong predictions."""
    within = _within(compared)
    if _shows_predictions(compared, within):
        return compared.wrong_predictions(within)
    return (compared.objects(state.options(CompareOptions).change, within),)


def pictures(run: Run, compared: Comparison[Evaluation]) -> None:
    within, shown = _within(compared), pictured(compared)
    if within:
        words = widgets.literal(wording.describe_all(within, compared.b.variables))
        clear = partial(state.set_options, CompareOptions, within=())
        with st.container(horizontal=True):
            st.button(words, icon=":material/close:", on_click=clear, key="within", help="Show all again")
            saving.button(run, under(compared.b, within), key="save-change")
        if markup := _profiles(compared.a, compared.b, compared.names, within, len(shown) == 2):
            component.show(markup, "profile", key="profiles")
    # The grid keeps its zoom by this key, and must start afresh on other objects.
    key = f"changes-{zlib.crc32(msgspec.json.encode([compared.names, compared.a.threshold, within]))}"
    names = compared.names[1], compared.names[0]
    if len(shown) == 2:
        for column, name, each in zip(st.columns(2), compared.names, shown, strict=True):
            with column:
                st.caption(f"Wrong predictions of {widgets.literal(name)}")
                where = "of the new model" if each is shown[1] else "of the baseline"
                grid.panel(each, key=f"{key}-{each is shown[1]}", columns=6, rows=4, where=where)
    else:
        if not all(is_shared(each, compared.b.variables) for each in within):
            _count_in_each(compared, within)
        grid.panel(shown[0], key=key, columns=11, rows=4, rival=compared.a, names=names)


@analysis("Counting along the attribute")
def _profiles(a: Evaluation, b: Evaluation, names: Names, within: Conditions, of_predictions: bool) -> Markup:
    """Each model's rate along the attribute of the chosen subset."""
    side, charted = PREDICTIONS if of_predictions else OBJECTS, NOTHING
    for name, each in zip(names, (a.distribution, b.distribution), strict=True):
        conditions = tuple(adapted(condition, each) for condition in within)
        charted += profile_chart(each, profile(each, conditions, side), name)
    return charted and tag("div.profiles", charted)


def _count_in_each(compared: Comparison[Evaluation], within: Conditions) -> None:
    """A place in the matrix holds other pairs for each model, so its counts are not those of the changes."""
    (a, b), objects = compared.pair_counts(within), sum(compared.changes(within).values())
    if not a == b == objects:
        baseline, new = map(widgets.literal, compared.names)
        noun = compared.a.dataset.task.noun
        st.caption(
            f"The changes above count {wording.counted(objects, noun)}, each once. The matrix counts each "
            f"prediction and each miss: here {a:,} for {baseline}, and {b:,} for {new}."
        )


def curves(compared: Comparison[Evaluation]) -> None:
    found = {
        name: _curve_and_costs(each)
        for name, each in zip(compared.names, (compared.a, compared.b), strict=True)
    }
    lines = {name: line for name, (line, _) in found.items() if line}
    costs = {
        name: costs for name, (_, costs) in found.items() if any(cost is not None for cost in costs.values())
    }
    if not lines:
        st.caption(
            "Curves need scores (in classification, for every class), and filters on images or classes only."
        )
        return
    columns = st.columns(2 if costs else 1)
    with columns[0], widgets.card(*charts.TITLES["precision_recall"]):
        widgets.chart(charts.precision_recall(lines), "compared-curves")
    if costs:
        ap = wording.ap_title(compared.a.settings.iou)
        with (
            columns[1],
            widgets.card("What each error costs", f"What {ap} would gain if that error alone were fixed."),
        ):
            widgets.chart(charts.error_costs(costs, ap), "compared-costs")


def matrix_difference(compared: Comparison[Evaluation]) -> None:
    def show(*in_each: Conditions) -> None:
        # They differ only where one model lacks a class, and so has nothing in that place.
        _show_within(compared, max(in_each[::-1], key=lambda each: sum(compared.changes(each).values())))

    baseline, new = map(widgets.literal, compared.names)
    st.caption(f"The counts of {new} minus those of {baseline}. Click a cell to see its pictures.")
    matrix.difference(compared.a, compared.b, show)


def subsets(compared: Comparison[Evaluation], way: Way) -> None:
    tables = partial(_subset_tables, compared.a, compared.b, compared.names, way)
    attribute_news(compared.a, "subsets", tables)
    markup = tables(held(compared.a, "subsets"))
    component.show(markup, *_STYLES, key=f"subsets-{way}", on_event=partial(_show_rule, compared))
