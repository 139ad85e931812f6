"""Attributes that come from the pictures: their progress, the visitor's concepts, and the visual clusters."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import msgspec
import streamlit as st

from unieval.core.conditions import Conditions
from unieval.dashboard import state, widgets
from unieval.dashboard.state.attributes import LONGEST_CONCEPT, MOST_CONCEPTS, AttributeOptions
from unieval.dashboard.state.caches import analysis
from unieval.dashboard.state.session import Session
from unieval.dashboard.widgets import component
from unieval.evaluation import Evaluation
from unieval.evaluation.attributes import (
    ClusterVariable,
    ConceptVariable,
    subset_attributes,
    unfinished_jobs,
)
from unieval.imaging import semantic
from unieval.imaging.jobs import Job
from unieval.views.attributes import examples
from unieval.views.common.markup import Markup

_SUGGESTED = ("night", "indoors", "snow", "rain", "a crowd", "a close-up", "black and white")


def held(evaluation: Evaluation, results: str) -> tuple[str, ...]:
    """The attributes that were ready when this visitor came to these `results`, which so hold still."""
    if st.session_state.get(f"{results}_from", (None,))[0] != hash(evaluation.key):
        _catch_up(evaluation, results)
    return st.session_state[f"{results}_from"][1]


def _catch_up(evaluation: Evaluation, results: str) -> None:
    ready = subset_attributes(evaluation.variables, wait=False)
    st.session_state[f"{results}_from"] = hash(evaluation.key), ready


def attribute_news(
    evaluation: Evaluation, results: str, of: Callable[[tuple[str, ...]], object] = tuple
) -> None:
    """How far the pictures are measured, then a button if that changes what comes `of` the attributes."""
    # A container of its own, so that what follows keeps its place when the line goes.
    with st.container():
        shown, ready = held(evaluation, results), _ready(evaluation, results)
        is_running = any(job.failure is None for job in unfinished_jobs(evaluation.variables))
        if shown != ready and not is_running and of(shown) != of(ready):
            st.button(
                f"Picture analysis is done. Update the {results}",
                icon=":material/refresh:",
                key=f"update-{results}",
                on_click=partial(_catch_up, evaluation, results),
            )


def _ready(evaluation: Evaluation, results: str) -> tuple[str, ...]:
    """The attributes that have values. The others are worked out next, and then the page reruns."""
    jobs = unfinished_jobs(evaluation.variables)
    running = [job for job in jobs if not job.ready and job.failure is None]
    for failure in dict.fromkeys(job.failure for job in jobs if job.failure):
        widgets.message(failure)
    if failed := [job for job in jobs if job.failure]:
        st.button("Try again", on_click=partial(_retry, failed))
    if running:
        _progress_line(running, results, itertools.count())
    return subset_attributes(evaluation.variables, wait=False)


def _retry(jobs: list[Job[Any]]) -> None:
    for job in jobs:
        job.retry()


@st.fragment(run_every=0.5)
def _progress_line(jobs: list[Job[Any]], results: str, ticks: Iterator[int]) -> None:
    if next(ticks):  # only once the page has been drawn, which the work would slow down
        for job in jobs:
            job.start()
    if any(job.ready or job.failure for job in jobs):
        state.redraw()
    step, done = jobs[0].state
    st.progress(done, f":small[:gray[{step}… More {results} may follow.]]")


def controls(session: Session) -> None:
    """The visitor's concepts, and each concept and visual cluster by example."""
    if session.whole.dataset.pictures is None:
        st.caption("Add the images on the Data page to search by brightness, sharpness, looks and concepts.")
        return
    widgets.section("Concepts", help="An image-text model ranks every image by how well it fits your words.")
    _concept_input()
    _examples(session, ConceptVariable)
    concepts = (each.job() for each in session.whole.variables.values() if isinstance(each, ConceptVariable))
    for failure in dict.fromkeys(job.failure for job in concepts if not job.ready):
        st.caption(
            widgets.literal(failure or "Looking through the pictures. The first time can take minutes.")
        )
    widgets.section(
        "Visual clusters", help="Groups of images with like colours, edges and layout, or embeddings."
    )
    if not _examples(session, ClusterVariable):
        is_waiting = unfinished_jobs(session.whole.variables)
        st.caption(
            "They appear once the pictures are measured." if is_waiting else "Too few images to group."
        )


def _concept_input() -> None:
    if not semantic.is_installed():
        st.caption(
            "To search by words such as “night” or “snow”, run this in a clone of unieval and restart:"
        )
        st.code(semantic.INSTALL, language=None)
        return
    chosen = state.options(AttributeOptions).concepts
    widgets.any_of_many(
        "Concepts",
        list(dict.fromkeys((*chosen, *_SUGGESTED))),
        key="concepts",
        value=list(dict.fromkeys(chosen)),
        on_change=_set_concepts,
        accept_new_options=True,
        max_selections=MOST_CONCEPTS,
        placeholder="Type what to look for, such as “night”, and press Enter",
    )


def _set_concepts(typed: list[str]) -> None:
    tidied = (" ".join(concept[:LONGEST_CONCEPT].split()) for concept in typed)
    state.set_options(AttributeOptions, concepts=tuple(dict.fromkeys(filter(None, tidied))))


def _examples(session: Session, kind: type[ConceptVariable] | type[ClusterVariable]) -> bool:
    ready = (
        name for name, each in session.whole.variables.items() if isinstance(each, kind) and each.job().ready
    )
    markup = _cards(session.whole, tuple(ready), session.view.subset)
    if markup:
        component.show(markup, "examples", key=f"examples-{kind.__name__}", on_event=_choose)
    return bool(markup)


@analysis("Choosing examples")
def _cards(whole: Evaluation, names: tuple[str, ...], chosen: Conditions) -> Markup:
    groups = []
    for variable in (whole.variables[name] for name in names):
        if isinstance(variable, ClusterVariable):
            groups += examples.of_clusters(variable.name, variable.clusters())
        else:
            groups += examples.of_concept(variable)
    return examples.cards(whole.distribution, groups, chosen)


def _choose(conditions: Any) -> None:
    subset = msgspec.convert(conditions, Conditions)
    state.update(subset=() if subset == state.view().subset else subset, selection=())
