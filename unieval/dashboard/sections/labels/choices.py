"""The lines above the queue: how many labels look wrong, and what to review in which way."""

import streamlit as st

from unieval.analysis.label_issues.estimate import estimate
from unieval.analysis.label_issues.fixes import KIND_TITLES, kinds_of
from unieval.dashboard import state, widgets
from unieval.dashboard.sections.labels.review import LabelsOptions, Review, move_to, opinions

_WAYS = {"single": "One by one", "bulk": "In bulk"}


def draw(review: Review) -> None:
    session, options = review.session, state.options(LabelsOptions)
    if len(review.suspects):
        found = estimate(review.suspects, session.whole.dataset)
        st.caption(found.sentence, help=f"{found.limits} It is about the labels as given, before your fixes.")
    with widgets.row(key="label-choices"):
        _kinds(review)
        widgets.one_of_few(
            "Way of reviewing",
            _WAYS,
            key="label-way",
            value="bulk" if options.in_bulk else "single",
            on_change=lambda way: move_to(session.run, options.at, in_bulk=way == "bulk"),
        )
        _second_opinions(review)


def _kinds(review: Review) -> None:
    kinds, options = kinds_of(review.session.whole.dataset.task), state.options(LabelsOptions)
    if len(kinds) < 2:
        return
    counts = review.waiting["kind"].value_counts()
    titles = {} if options.in_bulk else {"all": f"All kinds · {len(review.waiting):,}"}
    titles |= {kind: f"{KIND_TITLES[kind]} · {counts.get(kind, 0):,}" for kind in kinds}
    widgets.one_of_few(
        "Kind of issue",
        titles,
        key="label-kind",
        value=options.issue if options.issue in kinds else "all",
        on_change=lambda kind: move_to(review.session.run, 0, issue=None if kind == "all" else kind),
    )


def _second_opinions(review: Review) -> None:
    session = review.session
    if len(session.other_models) < 2:
        return
    with st.popover("Second opinions", type="tertiary"):
        widgets.bound(
            st.multiselect,
            "Models whose agreement counts",
            session.other_models,
            key="label-opinions",
            value=opinions(session),
            on_change=lambda models: state.set_options(
                LabelsOptions, opinions=tuple(map(session.run.model_id, models)), at=0
            ),
        )
