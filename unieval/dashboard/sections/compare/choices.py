"""The Compare page's choices: which two models, at which thresholds, and what is being looked at."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

import msgspec
import streamlit as st

from unieval.analysis.comparison.truth import DifferentImages, check_comparable, is_shared
from unieval.analysis.comparison.verdict import Names
from unieval.analysis.thresholds.equal_precision import USUAL_PRECISION
from unieval.analysis.wording import describe_all
from unieval.core.conditions import Conditions
from unieval.core.errors import InputError
from unieval.core.order import in_natural_order
from unieval.core.threshold import Threshold
from unieval.core.words import counted
from unieval.dashboard import state, widgets
from unieval.dashboard.server import hosting
from unieval.dashboard.state.attributes import with_visitor_variables
from unieval.dashboard.state.caches import analysis
from unieval.dashboard.state.session import Session, threshold_of
from unieval.dashboard.streamlit_internals import Container
from unieval.evaluation import Evaluation
from unieval.evaluation.comparison import Comparison, compare, under
from unieval.evaluation.equal_precision import CannotPromise
from unieval.store import Run

Tab = Literal["scores", "pictures", "curves", "matrix", "subsets", "gains", "models"]
Change = Literal["fixed", "broken", "right in both", "wrong in both"]


class CompareOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    other: str | None = None  # the new model's id; the baseline is the view's own
    tied: bool = False  # both at the baseline's threshold
    precision: Annotated[float, msgspec.Meta(ge=0.01, le=0.9999)] | None = None  # or each at this promise
    shared: bool = False  # on the images that both cover, if they cover different ones
    section: Tab = "scores"
    change: Change = "broken"
    within: Annotated[Conditions, msgspec.Meta(max_length=8)] = ()  # a class, a cell or a subset
    predictions: bool = False  # the pictures are the wrong predictions within that, rather than its objects
    metric: str | None = None  # of the heat map


def new_model(session: Session) -> str:
    other = session.run.find_model(state.options(CompareOptions).other)
    if other is None or other == session.model:  # the sidebar may have made it the baseline
        others = (model for model in reversed(in_natural_order(session.run.models)) if model != session.model)
        return next(others, session.model)
    return other


def shared_conditions(session: Session) -> Conditions:
    return tuple(each for each in session.focused.conditions if is_shared(each, session.whole.variables))


def own_threshold(session: Session, model: str) -> Threshold:
    return session.whole.chosen_confidence if model == session.model else threshold_of(session.run, model)


def _whole(session: Session, model: str, task: str, threshold: Threshold) -> Evaluation:
    """A model by `task` if it can be."""
    return with_visitor_variables(session.other(model, task, threshold))


def _is_tied(session: Session) -> bool:
    return state.options(CompareOptions).tied and session.whole.dataset.predictions.score is not None


def current(session: Session, shared: bool = False) -> Comparison[Evaluation]:
    """Raises `DifferentImages`, unless the visitor chose the shared ones or `shared` does."""
    names = session.model, new_model(session)
    threshold = session.whole.threshold if _is_tied(session) else own_threshold(session, names[1])
    b = _whole(session, names[1], session.whole.task, threshold)
    a = _whole(session, names[0], b.task, own_threshold(session, names[0]))
    try:
        whole = compare(a, b, names=names)
    except DifferentImages:
        if not (shared or state.options(CompareOptions).shared):
            raise
        whole = _on_shared_images(a, b, names)
    conditions = shared_conditions(session)
    notes = list(whole.notes)
    if skipped := [each for each in session.focused.conditions if each not in conditions]:
        words = describe_all(skipped, session.whole.variables)
        notes.append(f"Not applied here, since it would choose different pairs for each model: {words}.")
    compared = replace(whole.where(*conditions) if conditions else whole, notes=tuple(notes))
    if precision := state.options(CompareOptions).precision:
        return _at_precision(compared.a, compared.b, names, compared.notes, precision)
    return compared


@analysis("Finding the thresholds")
def _at_precision(
    a: Evaluation, b: Evaluation, names: Names, notes: tuple[str, ...], precision: float
) -> Comparison[Evaluation]:
    return Comparison(a, b, names, notes=notes).at_precision(precision)


@analysis("Keeping the images that both cover")
def _on_shared_images(a: Evaluation, b: Evaluation, names: Names) -> Comparison[Evaluation]:
    return compare(a, b, names=names, shared_images=True)


def beside(session: Session, baseline: Evaluation, model: str) -> Evaluation:
    """Any model of the run, judged on the same pairs as `baseline`. Raises InputError if it cannot be."""
    each = under(_whole(session, model, baseline.task, own_threshold(session, model)), baseline.conditions)
    if each.task != baseline.task:
        lacked, own = (one.dataset.task.title.lower() for one in (baseline, each))
        raise InputError(f"It has no {lacked}: judge by {own} to see it here.")
    try:
        check_comparable(baseline.distribution, each.distribution)
    except DifferentImages as error:
        if lacking := len(baseline.dataset.images) - error.shared:
            raise InputError(f"It does not cover {lacking:,} of these images.") from error
        return _on_shared_images(baseline, each, (session.model, model)).b
    return each


def choose(session: Session) -> Comparison[Evaluation] | None:
    """The controls, and the comparison that they ask for. None until the visitor settles which images."""
    controls = _choose_models(session)
    try:
        compared = current(session)
    except DifferentImages as error:
        _offer_shared_images(error)
        return None
    except CannotPromise as error:
        with controls:
            st.space("stretch")
            _choose_precision()
        widgets.message(str(error), "info")
        return None
    with controls:
        _choose_thresholds(compared)
    return compared


def _offer_shared_images(error: DifferentImages) -> None:
    widgets.message(error.cause, "info")
    st.button(
        f"Compare on the {counted(error.shared, 'image')} that they share",
        type="primary",
        on_click=partial(state.set_options, CompareOptions, shared=True),
    )


def _choose_models(session: Session) -> Container:
    """The row of controls. It is drawn first, so that a model that cannot be read can still be changed."""
    names = session.model, new_model(session)
    row = widgets.row()
    with row:
        sides = ("Baseline", "baseline", _set_baseline), ("New model", "new-model", set_new_model)
        for (label, key, change), model in zip(sides, names, strict=True):
            together = widgets.row(wrap=False, width="content")
            together.markdown(label, width="content")
            widgets.bound(
                together.selectbox,
                label,
                in_natural_order(session.run.models),
                key=key,
                value=model,
                on_change=partial(change, session.run, *names),
                label_visibility="collapsed",
                width=170,
            )
        swap = partial(_set_baseline, session.run, *names, names[1])
        st.button("Swap", icon=":material/swap_horiz:", type="tertiary", on_click=swap)
    return row


def _choose_thresholds(compared: Comparison[Evaluation]) -> None:
    if any(each.dataset.predictions.score is None for each in (compared.a, compared.b)):
        return
    st.space("stretch")
    if compared.a.threshold != compared.b.threshold:
        both = f"baseline {compared.a.threshold.brief}, new {compared.b.threshold.brief}"
        st.caption(
            f"Thresholds: {both}", width="content", help=widgets.literal(compared.describe_thresholds())
        )
    if not state.options(CompareOptions).precision:
        widgets.option(
            st.toggle,
            "Same threshold",
            of=CompareOptions,
            field="tied",
            help="The sidebar sets the baseline's confidence threshold. "
            "The new model has its own, unless you tie it to that one.",
        )
    _choose_precision()


def _choose_precision() -> None:
    precision = state.options(CompareOptions).precision
    widgets.bound(
        st.toggle,
        "Equal precision",
        key="equal-precision",
        value=precision is not None,
        on_change=lambda is_on: state.set_options(
            CompareOptions, precision=USUAL_PRECISION if is_on else None
        ),
        help="Put each model at the threshold that promises one precision on new images, and see which "
        "finds more. Filter by class to ask this of one class.",
    )
    if precision is not None:
        shape = {"step": 0.01, "format": "%g", "width": 125, "label_visibility": "collapsed"}
        widgets.option(
            st.number_input, "Precision", 0.01, 0.9999, of=CompareOptions, field="precision", **shape
        )


def _set_baseline(run: Run, baseline: str, other: str, chosen: str) -> None:
    """Choosing the model that is on the other side swaps the two."""
    if not state.options(CompareOptions).tied:
        state.update(confidence=None)
    state.update(model=run.model_id(chosen))
    state.set_options(CompareOptions, other=run.model_id(baseline if chosen == other else other))


def set_new_model(run: Run, baseline: str, other: str, chosen: str) -> None:
    if chosen == baseline:
        _set_baseline(run, baseline, other, other)
    else:
        state.set_options(CompareOptions, other=run.model_id(chosen))


def caveats(compared: Comparison[Evaluation]) -> None:
    if said := compared.caveats:
        widgets.message(" ".join(said), "info")


def invite_second_model(run: Run) -> None:
    with widgets.card("This run has one model"):
        st.markdown(
            "Add a second model's predictions for the same ground truth, and this page tells you whether "
            "it is really better, where it got worse, and which objects it fixes or breaks."
        )
        if not run.has_files:
            is_shown = hosting.is_temporary()
            st.code('unieval.show({"old": a, "new": b})' if is_shown else f"ev.save({run.name!r})")
            return
        st.button("Add predictions", type="primary", on_click=partial(state.go_to, "data"))
        st.caption("Or from a terminal:")
        st.code("unieval serve TRUTH PREDICTIONS_A PREDICTIONS_B", language=None, wrap_lines=True)
