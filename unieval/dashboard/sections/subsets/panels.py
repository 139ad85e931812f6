"""The ranking table, the same rows as a dataframe, and the explanation of the chosen subset."""

from functools import partial
from typing import Any

import msgspec
import streamlit as st

from unieval.analysis import wording
from unieval.analysis.causes.diagnosis import Cause
from unieval.analysis.causes.profile import cause_profile, profile
from unieval.analysis.subsets.explanation import counted_sides, explain
from unieval.analysis.subsets.ranking import Ranking
from unieval.core.conditions import OBJECTS, Conditions
from unieval.dashboard import state, widgets
from unieval.dashboard.sections.subsets.listing import Listing
from unieval.dashboard.sections.subsets.options import SubsetsOptions
from unieval.dashboard.state.caches import analysis
from unieval.dashboard.state.session import Session
from unieval.dashboard.widgets import component
from unieval.evaluation import Evaluation
from unieval.views.common.markup import Markup, tag
from unieval.views.findings.profile import profile_chart
from unieval.views.subsets import explanation as subset_explanation
from unieval.views.subsets.ranking import ranking_legend, ranking_table
from unieval.views.subsets.summary import left_out, why_none

_UNCHOSEN = (
    "Choose a row to see its pictures, and how its excess errors add up. They count recall and precision "
    "together, while a finding on the Overview counts one of them, and allows for the stronger causes."
)


def ranking(shown: Listing) -> None:
    options, evaluation = state.options(SubsetsOptions), shown.evaluation
    if shown.rules.empty:
        widgets.message(why_none(evaluation.distribution, options.settings), "info")
        return
    table = ranking_table(
        shown.rules,
        shown.measures,
        shown.ranking,
        shown.columns,
        shown.rows,
        chosen=state.view().subset,
        opened=options.opened,
    )
    markup = table + ranking_legend(shown.rules, len(shown.rows), left_out(shown.rules, evaluation.variables))
    component.show(
        markup, "ranking", key="ranking", script="ranking", on_event=partial(_act, shown.ranking, evaluation)
    )


def _act(current: Ranking, evaluation: Evaluation, action: list[Any]) -> None:
    match action:
        case ["choose", conditions]:
            chosen = msgspec.convert(conditions, Conditions)
            if chosen == state.view().subset:
                state.update(subset=(), selection=())
            else:  # the grid opens on what the row counts
                sides = counted_sides(evaluation.distribution.where(chosen))
                state.update(subset=chosen, selection=sides[:1])
        case ["open", str(rule)]:
            state.set_options(
                SubsetsOptions, opened=None if rule == state.options(SubsetsOptions).opened else rule
            )
        case _:
            state.set_options(SubsetsOptions, ranking=current.after(action))


def dataframe(shown: Listing) -> None:
    st.dataframe(shown.frame(), hide_index=True, key="subset-rows", placeholder=wording.NOT_APPLICABLE)


def explanation(session: Session, shown: Listing) -> None:
    subset, selection = session.view.subset, session.view.selection
    if subset:
        cause = next((each for each in shown.causes if each.conditions == subset), None)
        markup = _explained(session.filtered, subset, selection, cause)
    else:
        markup = tag("div.subset-why.muted", _UNCHOSEN)
    component.show(markup, "subset_explanation", "profile", key="subset-why", on_event=_select)


@analysis("Explaining the subset")
def _explained(
    evaluation: Evaluation, subset: Conditions, selection: Conditions, cause: Cause | None
) -> Markup:
    distribution, inside = evaluation.distribution, evaluation.distribution.where(subset)
    side = (*counted_sides(inside), OBJECTS)[0]
    steps = cause_profile(distribution, cause) if cause else profile(distribution, subset, side)
    found = explain(distribution, subset)
    excess = subset_explanation.excess_errors(found, distribution.dataset.task, cause)
    return subset_explanation.explanation(
        found, inside, selection, profile_chart(distribution, steps) + excess
    )


def _select(sent: Any) -> None:
    """A second click on an outcome goes back to all of its side."""
    selection = msgspec.convert(sent, Conditions)
    state.select(selection[:1] if selection == state.view().selection else selection)
