"""Which model the gates judge, and against which baseline."""

from dataclasses import dataclass
from functools import partial

import msgspec
import streamlit as st

from unieval.core.errors import InputError
from unieval.dashboard import state, widgets
from unieval.dashboard.sections.slices.table import model_beside
from unieval.dashboard.state.session import Session
from unieval.evaluation import Evaluation
from unieval.store import Run


class GatesOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    model: str | None = None  # a model's id; by default the sidebar's
    baseline: str | None = None


@dataclass(frozen=True, eq=False)
class Pair:
    name: str
    model: Evaluation
    baseline: Evaluation | None


def use(run: Run, baseline: str | None, model: str) -> None:
    state.set_options(GatesOptions, model=run.model_id(model), baseline=baseline and run.model_id(baseline))


def choose(session: Session) -> Pair | None:
    """Says why, if the two cannot be judged."""
    run, options = session.run, state.options(GatesOptions)
    name = run.find_model(options.model) or session.model
    others = [each for each in run.models if each != name]
    baseline = run.find_model(options.baseline)
    baseline = baseline if baseline in others else None
    if others:
        select = partial(widgets.bound, st.selectbox, width=220)
        with st.container(horizontal=True):
            select(
                "Model to check",
                run.models,
                key="gates-model",
                value=name,
                on_change=lambda new: use(run, name if new == baseline else baseline, new),
            )
            select(
                "Baseline",
                others,
                key="gates-baseline",
                value=baseline,
                on_change=lambda new: use(run, new, name),
                format_func=str,
                index=None,
                placeholder="No baseline",
            )
    try:
        return Pair(name, model_beside(session, name), model_beside(session, baseline) if baseline else None)
    except InputError as error:
        widgets.message(str(error), "error")
        return None
