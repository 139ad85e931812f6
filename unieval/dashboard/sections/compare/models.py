"""What the Compare page shows of all the models of a run."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import msgspec
import streamlit as st

from unieval.analysis.history.record import Basis, ModelRecord
from unieval.analysis.history.timeline import Timeline
from unieval.analysis.metrics import METRICS
from unieval.analysis.thresholds.equal_precision import USUAL_PRECISION
from unieval.core.conditions import Conditions
from unieval.core.errors import InputError
from unieval.core.order import in_natural_order
from unieval.core.words import counted, listed
from unieval.dashboard import notices, state, widgets
from unieval.dashboard.sections.compare import choices
from unieval.dashboard.sections.compare.choices import CompareOptions
from unieval.dashboard.state import caches
from unieval.dashboard.state.attributes import AttributeOptions
from unieval.dashboard.state.session import Session, collected
from unieval.dashboard.widgets import component, grid
from unieval.evaluation import Evaluation
from unieval.evaluation.comparison import Comparison
from unieval.evaluation.history import never_right, record_of, spread_out
from unieval.views.history import board
from unieval.views.history.trends import trends

Result = TypeVar("Result")


@dataclass(frozen=True)
class Models:
    timeline: Timeline
    left_out: dict[str, str]  # why, for each model that cannot be judged as the others are
    key: Hashable


def of_run(session: Session, standard: Evaluation) -> Models:
    """Every model on the same images and under the same conditions as `standard`, at its own threshold.

    Only each model's small record is kept, so one that the first cache layer has dropped is not read again.
    """
    run, names = session.run, in_natural_order(session.run.models)
    digests = {name: run.digest(name) for name in names}
    precision = state.options(CompareOptions).precision or USUAL_PRECISION
    judged_by = (standard.task, standard.settings, standard.conditions, state.options(AttributeOptions))
    judged_by_key = (*judged_by, hash(standard.dataset.images.names))

    def of_model(name: str, work: Callable[[Evaluation], Result]) -> Result | str:
        read = collected("models read")
        before = len(read)
        try:
            return work(choices.beside(session, standard, name))
        except InputError as error:
            return str(error)
        finally:
            del read[before:]  # That list would keep every model in memory until the page is drawn.

    slices = _slices(session, standard)

    def find_basis() -> Basis:
        some = [of_model(name, lambda each: each.distribution) for name in spread_out(names)]
        return Basis.of(
            [each for each in some if not isinstance(each, str)] or [standard.distribution], slices
        )

    basis = caches.remembered(("basis", *digests.values(), *slices.items(), judged_by_key), find_basis)
    record = partial(record_of, basis=basis, precision=precision)
    keys: dict[str, Hashable] = {
        name: (digests[name], choices.own_threshold(session, name), judged_by_key, basis.key, precision)
        for name in names
    }

    key = ("models", *keys.items())

    def score_all() -> Models:
        found: dict[str, ModelRecord | str] = {}
        with st.container(gap=None), notices.progress_bar() as progress:
            for at, name in enumerate(names):
                progress(f"Scoring {name}, {at + 1} of {len(names)}", at / len(names))
                found[name] = caches.remembered(keys[name], partial(of_model, name, record))
        records = {name: each for name, each in found.items() if isinstance(each, ModelRecord)}
        left_out = {name: each for name, each in found.items() if isinstance(each, str)}
        if not records:
            raise InputError(next(iter(left_out.values())))
        return Models(Timeline(records, basis, precision), left_out, key)

    with st.container(gap=None):
        return caches.remembered(key, score_all)


def _slices(session: Session, standard: Evaluation) -> dict[str, Conditions]:
    usable = {}
    for name, conditions in session.run.slices.items():
        with suppress(InputError):  # The Slices page says why one does not apply.
            standard.where(*conditions)
            usable[name] = conditions
    return usable


def open_on_latest(session: Session) -> Session:
    """Until the visitor chooses two of many models, they are the best of the earlier ones and the latest."""
    names = in_natural_order(session.run.models)
    if len(names) < 3 or state.options(CompareOptions).other is not None:
        return session
    if session.view.model is not None and session.model != names[-1]:  # They have chosen the baseline.
        return session
    baseline, latest = of_run(session, session.whole).timeline.pair
    if baseline != latest:
        _compare(session, baseline, latest)
        state.redraw()  # The heading and the sidebar show the baseline too.
    return session


def _compare(session: Session, baseline: str, model: str) -> None:
    """Each model keeps its threshold."""
    if session.view.confidence is not None:
        session.use(session.whole.chosen_confidence)
    state.update(model=session.run.model_id(baseline))
    state.set_options(CompareOptions, other=session.run.model_id(model))


def _open_drop(session: Session, drop: list[Any]) -> None:
    model, against, conditions = drop
    if {model, against} <= set(session.run.models):
        _compare(session, against, model)
        within = msgspec.convert(conditions, Conditions)
        shown = {"section": "pictures", "change": "broken", "within": within, "predictions": False}
        state.set_options(CompareOptions, tied=False, precision=None, **shown)


def overview(session: Session, compared: Comparison[Evaluation]) -> None:
    found = of_run(session, compared.a)
    timeline, open_drop = found.timeline, partial(_open_drop, session)
    component.show(board.summary(timeline), *board.STYLES, key="history")
    for model, reason in found.left_out.items():
        st.caption(widgets.literal(f"{model} is left out. {reason}"))
    if timeline.deciding is None:
        return
    if len(timeline.records) > 2:
        with widgets.card("Trends", "The models in order, each at its own confidence threshold."):
            widgets.chart(trends(timeline), "trends")
    if len(timeline.drops):
        help = (
            "Where a model is below the best earlier one by more than chance explains, allowing for the "
            "number of models, classes and slices. Click one to see what it broke."
        )
        with widgets.card("Clear drops", help):
            component.show(board.drops(timeline), *board.STYLES, key="drops", on_event=open_drop)
    with widgets.card("Classes and slices by model", "Click a marked cell to see what that model broke."):
        markup = board.heat_map(timeline, _choose_metric(timeline))
        component.show(markup, *board.STYLES, key="heat-map", on_event=open_drop)
    with widgets.card("Leaderboard", "Every model, best first. Click one to compare it with the baseline."):
        on_event = partial(choices.set_new_model, session.run, *compared.names)
        component.show(board.leaderboard(timeline), *board.STYLES, key="leaderboard", on_event=on_event)
    with widgets.card("What no model gets right"):
        _never_right(timeline, compared)


def _choose_metric(timeline: Timeline) -> str:
    offered = [name for name, is_defined in timeline.shared_metrics.items() if is_defined[-1]]
    chosen = state.options(CompareOptions).metric
    metric = chosen if chosen in offered else offered[0]
    widgets.one_of_few(
        "Metric",
        {name: METRICS[name].title for name in offered},
        key="heat-metric",
        value=metric,
        on_change=lambda name: state.set_options(CompareOptions, metric=name),
    )
    return metric


def _never_right(timeline: Timeline, compared: Comparison[Evaluation]) -> None:
    objects = never_right(timeline, compared.b)
    total, models = timeline.basis.places[0].objects, counted(len(timeline.records), "model")
    st.caption(
        f"Of {counted(total, objects.dataset.task.noun)}, {len(objects):,} defeat each of the {models} "
        "at its own threshold. They are hard, or labelled wrongly. "
        f"The tiles show what {widgets.literal(compared.names[1])} says."
    )
    grid.panel(objects, key="never-right", columns=11, rows=3)


def flags(session: Session, compared: Comparison[Evaluation]) -> None:
    """What two models cannot show by themselves, since both may have lost the same class."""
    if len(session.run.models) > 2:
        found = of_run(session, session.whole)  # unfiltered, so that a filter need not wait for every model
        lost = caches.remembered((found.key, compared.names), partial(found.timeline.lost_by, compared.names))
        said = [f"{name} finds no {listed(lost[name], 'or')}." for name in compared.names if lost.get(name)]
        if said:
            widgets.message(f"{' '.join(said)} Other models of this run do: see “All models”.")
