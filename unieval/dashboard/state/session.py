"""Turns the visitor's `View` into evaluations, dropping with a notice whatever no longer applies."""

import threading
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from unieval.core.conditions import Conditions
from unieval.core.errors import InputError
from unieval.core.progress import Progress
from unieval.core.settings import Settings
from unieval.core.threshold import Threshold
from unieval.core.words import examples
from unieval.dashboard import notices, state
from unieval.dashboard.server import hosting
from unieval.dashboard.state import caches
from unieval.dashboard.state.attributes import with_visitor_variables
from unieval.dashboard.state.view import View
from unieval.evaluation import Evaluation
from unieval.store import Run

# Not session state, which would keep an idle visitor's data in memory.
_this_rerun = threading.local()


@dataclass(frozen=True, eq=False)
class Session:
    """Each evaluation narrows the one before it."""

    view: View
    run: Run
    model: str  # its name; the view holds its id
    whole: Evaluation  # at the thresholds
    filtered: Evaluation  # and the filters
    focused: Evaluation  # and the chosen subset: what most pages show
    selected: Evaluation  # and the selection: what the grid shows

    @property
    def other_models(self) -> list[str]:
        return [name for name in self.run.models if name != self.model]

    def without_selection(self) -> "Session":
        """For a page whose numbers ignore the selection: so do its chips, histograms, link and export."""
        return replace(self, view=msgspec.structs.replace(self.view, selection=()), selected=self.focused)

    def other(self, model: str, task: str | None = None, confidence: Threshold | None = None) -> Evaluation:
        """Any model of this run, with the same settings and no conditions; by default at its best F1."""
        return _evaluation(self.run, model, task, self.whole.settings, confidence or Threshold())

    def use(self, threshold: Threshold) -> None:
        """Put this model at these thresholds, on every page."""
        chosen = state.view().thresholds | {self.run.model_id(self.model): threshold}
        state.update(thresholds=chosen, confidence=None)


def threshold_of(run: Run, model: str) -> Threshold:
    """What the visitor chose for a model, or else what it opens with."""
    return state.view().thresholds.get(run.model_id(model)) or run.threshold(model)


def current() -> Session:
    """Raises InputError if the run's files cannot be read."""
    session = getattr(_this_rerun, "session", None)
    if session is None or session.view is not state.view():
        session = _this_rerun.session = _resolve()
    return session


def collected(name: str) -> list[Any]:
    """A list that lasts as long as this rerun."""
    return vars(_this_rerun).setdefault(name, [])


def forget() -> None:
    vars(_this_rerun).clear()


def current_run() -> Run:
    wanted = state.view().run
    run = hosting.find_run(wanted) if wanted else None
    if run is None:
        run = hosting.listed_runs()[0]
        if wanted:
            state.notify(f"The run in this link is not here: it may have been deleted. This is “{run.name}”.")
            state.open_run(run.id)
        state.update(run=run.id)
    return run


def current_model(run: Run) -> str:
    wanted = state.view().model
    model = run.find_model(wanted)
    if wanted and model is None:
        state.notify(
            f"This run has no model “{wanted}”: it may have been removed. This is “{run.models[0]}”."
        )
    state.update(model=model and run.model_id(model))
    return model or run.models[0]


def _resolve() -> Session:
    run = current_run()
    model = current_model(run)
    view = state.view()
    settings = view.settings or run.start.settings()
    confidence = threshold_of(run, model)
    if view.confidence is not None:
        confidence = Threshold(view.confidence, confidence.by_class)

    whole = with_visitor_variables(_evaluation(run, model, view.task, settings, confidence))
    if view.task not in (None, whole.task):
        state.update(task=None)
    filtered = _narrowed(whole, "filters")
    focused = _narrowed(filtered, "subset")
    selected = _narrowed(focused, "selection")
    return Session(state.view(), run, model, whole, filtered, focused, selected)


def _evaluation(
    run: Run, model: str, task: str | None, settings: Settings, confidence: Threshold
) -> Evaluation:
    with notices.reading_files() as progress:
        base = _loaded(run, model, None, progress)
        if task != base.task and task in base.dataset.reading.tasks:
            base = _loaded(run, model, task, progress)
        collected("models read").append((model, base))
        return caches.thresholded(base, settings, _for_its_classes(base, confidence))


def _for_its_classes(evaluation: Evaluation, threshold: Threshold) -> Threshold:
    unknown = dict(threshold.by_class).keys() - set(evaluation.dataset.classes.names)
    if unknown:
        state.notify(
            f"The threshold for {examples(sorted(unknown))} is left out: there is no such class here."
        )
    return Threshold(threshold.overall, tuple(each for each in threshold.by_class if each[0] not in unknown))


def _loaded(run: Run, model: str, task: str | None, progress: Progress) -> Evaluation:
    try:
        evaluation = caches.loaded(run, model, task, progress)
    except InputError:
        collected("unread").append((run.model_id(model), task))
        raise
    hosting.settle(run, model, task, evaluation.dataset)
    return evaluation


def _narrowed(evaluation: Evaluation, part: str) -> Evaluation:
    conditions = getattr(state.view(), part)
    try:
        return evaluation.where(*conditions)
    except InputError:
        conditions = applicable(evaluation, conditions)
        state.update(**{part: conditions})
        return evaluation.where(*conditions)


def applicable(evaluation: Evaluation, conditions: Conditions) -> Conditions:
    """The conditions whose variables and values this evaluation has."""
    kept = []
    for condition in conditions:
        try:
            evaluation.where(condition)
            kept.append(condition)
        except InputError:
            state.notify(f"A condition on “{condition.variable}” does not apply here, so it is left out.")
    return tuple(kept)
