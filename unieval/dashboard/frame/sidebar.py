"""The controls that every page shares: run, model, thresholds, filters and advanced settings."""

from collections import Counter
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any, get_args

import msgspec
import streamlit as st

from unieval.core.errors import InputError
from unieval.core.settings import Pairing, Settings
from unieval.core.threshold import Threshold
from unieval.core.words import counted, digits_between_0_and_1
from unieval.dashboard import state
from unieval.dashboard.controls import LABELS
from unieval.dashboard.frame import filters
from unieval.dashboard.server import hosting
from unieval.dashboard.state.session import Session, collected, current_model, current_run, threshold_of
from unieval.dashboard.widgets import bound, literal, one_of_few
from unieval.store import Run
from unieval.tasks import TASKS

_PAIRINGS = {"tide": "By error type (TIDE)", "paper": "By score alone (Uni-Evaluator)"}

# Field: lowest, highest, help.
_ADVANCED = {
    "min_overlap": (0.01, 1.0, "With less overlap than this, a prediction is a false alarm."),
    "class_weight": (0.0, 1.0, "How much a partner of the same class is preferred."),
    "iou_weight": (0.0, 1.0, "How much a partner that overlaps more is preferred."),
    "size_tolerance": (1.0, 10.0, "An area within this factor of the truth is precise."),
    "shift_tolerance": (0.0, 1.0, "A centre within this share of the box is precise."),
}


def draw(session: Session | None, only_run: bool = False) -> None:
    """Only the first call of a rerun draws."""
    if not collected("sidebar") and not state.view().present:
        collected("sidebar").append(True)
        with st.sidebar:
            with st.container(gap="xsmall"):
                _run_and_model(session)
            if session and not only_run:
                _controls(session)


def _controls(session: Session) -> None:
    with st.container(gap="xsmall", key="sidebar-thresholds"):
        _thresholds(session)
    with st.container(gap=None, key="sidebar-folds"):
        folded = _fold("Filters", "filter_alt")
        if folded.open:
            with folded, st.container(gap="xsmall"):
                filters.draw(session)
        if session.whole.dataset.task.has_objects:
            folded = _fold("Advanced", "settings")
            if folded.open:
                with folded:
                    _advanced(session.whole.settings)


def _fold(title: str, icon: str) -> Any:
    """Streamlit shuts it on each new page. A change of `expanded` would rebuild it, and lose the focus."""
    key, opened = title.lower(), st.session_state.setdefault("open_folds", {})
    st.session_state[key] = opened[key] = st.session_state.get(key, opened.get(key, False))
    return st.expander(title, key=key, icon=f":material/{icon}:", on_change="rerun")


def _run_titles(runs: list[Run]) -> dict[str, str]:
    """By id. Runs of one name are told apart by when they were saved."""
    by_id = {run.id: run for run in runs}
    uses = Counter(run.name for run in by_id.values())
    return {
        run.id: f"{run.name} · {datetime.fromtimestamp(run.created):%d %b %H:%M:%S}"
        if uses[run.name] > 1 and run.created
        else run.name
        for run in by_id.values()
    }


def _run_and_model(session: Session | None) -> None:
    run = None
    with suppress(InputError):  # A run whose model cannot be read is still open, and has its other models.
        run = session.run if session else current_run()
    names = _run_titles([*hosting.listed_runs(), *hosting.own_runs(), *([run] if run else [])])
    shown = run.id if run else None
    bound(
        st.selectbox,
        "Run",
        names,
        key="run",
        value=shown,
        on_change=state.open_run,
        format_func=names.get,
        in_any_run=True,
    )
    if run is None:
        return
    bound(
        st.selectbox,
        "Model",
        run.models,
        key="model",
        value=current_model(run),
        on_change=lambda model: state.update(model=run.model_id(model), confidence=None),
    )
    if session is None:
        return
    tasks = session.whole.dataset.reading.tasks
    if len(tasks) > 1:
        one_of_few(
            "Judge by",
            {name: TASKS[name].title.split()[0] for name in tasks},  # so that three fit in one row
            key="task",
            value=session.whole.task,
            on_change=lambda task: state.update(task=task),
            width="stretch",
        )


def _thresholds(session: Session) -> None:
    evaluation = session.whole
    if evaluation.dataset.predictions.score is None:
        st.caption("These predictions have no scores, so all of them count.")
    else:
        _confidence(session)
    if evaluation.dataset.task.has_objects:
        shapes = evaluation.dataset.task.shapes
        bound(
            st.slider,
            f"Overlap needed ({shapes.SIMILARITY})",
            min(0.05, evaluation.settings.iou),
            1.0,
            step=0.05,
            key="iou",
            value=evaluation.settings.iou,
            on_change=partial(_change_setting, evaluation.settings, "iou"),
            help=shapes.SIMILARITY_HELP,
        )


def _confidence(session: Session) -> None:
    evaluation = session.whole
    best, is_classification = evaluation.matches.best_confidence, evaluation.dataset.task.is_single_label
    is_best = evaluation.confidence == best
    if own := evaluation.class_confidence:
        st.caption(f"Own threshold: {counted(len(own), 'class')}", help=literal(str(evaluation.threshold)))
        st.button(
            "One threshold for all",
            type="tertiary",
            icon=":material/undo:",
            on_click=state.while_this_run_is_open(
                partial(session.use, Threshold(evaluation.chosen_confidence.overall))
            ),
        )
    bound(
        st.slider,
        ("Other classes need" if own else "Confidence needed")
        + (" · best F1" if is_best and not is_classification else ""),
        0.0,
        1.0,
        step=0.01,
        format=f"%.{digits_between_0_and_1(evaluation.confidence, 2)}f",  # the help has every digit
        key="confidence",
        value=evaluation.confidence,
        on_change=lambda confidence: state.update(confidence=confidence),
        help=f"Predictions that score below {evaluation.confidence:g} are dropped, and their objects become "
        "misses. F1 is the balance of precision and recall.",
    )
    if not is_best:
        st.button(
            "Keep every prediction" if is_classification else "Back to the best F1",
            type="tertiary",
            icon=":material/undo:",
            on_click=partial(
                state.update,
                confidence=None if threshold_of(session.run, session.model).overall is None else best,
            ),
        )


def _advanced(settings: Settings) -> None:
    bound(
        st.selectbox,
        "Pair wrong predictions",
        get_args(Pairing),
        key="pairing",
        value=settings.pairing,
        on_change=partial(_change_setting, settings, "pairing"),
        format_func=_PAIRINGS.get,
        help="How a wrong prediction finds the object it was aiming at. Correct ones, and AP, never change.",
    )
    for field, (lowest, highest, help) in _ADVANCED.items():
        value = getattr(settings, field)
        bound(
            st.number_input,
            LABELS[field],
            min(lowest, value),
            max(highest, value),
            step=0.05,
            key=field,
            value=value,
            on_change=partial(_change_setting, settings, field),
            help=help,
        )
    st.button(
        "Restore the defaults", on_click=partial(state.update, settings=None), disabled=settings == Settings()
    )


def _change_setting(settings: Settings, field: str, value: Any) -> None:
    with state.notifying():
        state.update(settings=Settings(**msgspec.structs.asdict(settings) | {field: value}))
