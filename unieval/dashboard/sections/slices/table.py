"""The table of slices: a row for each slice and model."""

from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
import pandas as pd
import streamlit as st

from unieval.analysis.comparison.losses import EVERYTHING
from unieval.analysis.wording import describe_all
from unieval.core.conditions import OBJECTS, PREDICTIONS, Conditions
from unieval.core.errors import InputError
from unieval.dashboard import state, widgets
from unieval.dashboard.sections.slices import saving
from unieval.dashboard.server import hosting
from unieval.dashboard.state.attributes import with_visitor_variables
from unieval.dashboard.state.caches import analysis
from unieval.dashboard.state.session import Session, threshold_of
from unieval.dashboard.widgets import component, download
from unieval.evaluation import Evaluation
from unieval.evaluation.slices import slice_row
from unieval.export.spreadsheet import to_csv
from unieval.views.slices.table import ShownSlice, slice_table

_SIDES = {"objects": (OBJECTS,), "predictions": (PREDICTIONS,), "pairs": ()}
_USUAL_MODELS = 4


class SlicesOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    models: tuple[str, ...] | None = None  # the ids of the other models in the table


@analysis("Measuring the slices")
def measured(model: Evaluation, conditions: Conditions) -> dict[str, Any] | str:
    """A slice's row, or why it does not apply."""
    try:
        return slice_row(model.distribution.where(conditions))
    except InputError as error:
        return str(error)


def model_beside(session: Session, name: str) -> Evaluation:
    """Any model, as the sidebar would open it. Raises InputError if it cannot be judged by the same task."""
    if name == session.model:
        return session.whole
    model = session.other(name, session.whole.task, threshold_of(session.run, name))
    if model.task != session.whole.task:
        raise InputError(f"{name} has no {session.whole.dataset.task.title.lower()}.")
    return with_visitor_variables(model)


def draw(session: Session) -> None:
    run, filters = session.run, session.view.filters
    rows: dict[str | None, dict[str, Any]] = {name: {} for name in (None, *run.slices)}
    thresholds = []
    for name in _choose_models(session):
        try:
            model = model_beside(session, name)
        except InputError as error:
            st.caption(widgets.literal(f"A model is left out. {error}"))
            continue
        if model.confidence or model.class_confidence:
            thresholds.append(
                f"{'by class' if model.class_confidence else f'{model.confidence:g}'} for {name}"
            )
        for slice_name, by_model in rows.items():
            by_model[name] = measured(model, filters + run.slices.get(slice_name or "", ()))
    shown = [
        ShownSlice(
            name, name or ("Within the filters" if filters else EVERYTHING), _words(session, name), each
        )
        for name, each in rows.items()
    ]
    markup = slice_table(shown, session.whole.dataset.task, can_remove=not hosting.read_only())
    component.show(markup, "table", "slices", key="slices", on_event=partial(_act, session))
    notes = [f"Confidence needed: {', '.join(thresholds)}."] * bool(thresholds)
    notes += ["The filters narrow this table, but the chosen subset does not."] * bool(session.view.subset)
    if notes:
        st.caption(widgets.literal(" ".join(notes)))
    if not run.slices:
        st.info(
            "To add a slice, set filters, or open a finding, a cell or a subset. Then click “Save slice”."
        )
    download.button("Slices (CSV)", partial(_csv, shown), "slices.csv", type="tertiary")


def _choose_models(session: Session) -> list[str]:
    """The sidebar's model, and of many others only those asked for: each is one more in memory."""
    run, others = session.run, session.other_models
    if len(others) < _USUAL_MODELS:
        return list(run.models)
    ids = state.options(SlicesOptions).models
    chosen = (
        others[1 - _USUAL_MODELS :] if ids is None else [name for name in others if run.model_id(name) in ids]
    )
    widgets.bound(
        st.multiselect,
        "Other models",
        others,
        key="slice-models",
        value=chosen,
        on_change=lambda names: state.set_options(SlicesOptions, models=tuple(map(run.model_id, names))),
    )
    return [name for name in run.models if name == session.model or name in chosen]


def _words(session: Session, name: str | None) -> str:
    with suppress(InputError):
        return describe_all(session.run.slices.get(name or "", ()), session.whole.variables)
    return ""


def _csv(shown: list[ShownSlice]) -> bytes:
    rows = (
        {"slice": each.title, "model": model, **row}
        for each in shown
        for model, row in each.by_model.items()
        if not isinstance(row, str)
    )
    return to_csv(pd.DataFrame(rows))


def _act(session: Session, action: list[Any]) -> None:
    match action:
        case ["remove", str(name)]:
            saving.remove(session.run, name)
        case ["open", name, str(model), str(side)]:
            if model != session.model:
                state.update(model=session.run.model_id(model), task=session.whole.task, confidence=None)
            state.update(subset=session.run.slices.get(name, ()), selection=_SIDES[side])
            state.go_to("grid")
