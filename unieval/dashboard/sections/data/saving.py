"""From what a visitor brought to a saved run. Nothing is saved until every model has been read."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from pathlib import PurePath

from msgspec.structs import replace

from unieval import store
from unieval.core.errors import AmbiguousInput, InputError
from unieval.core.names import short_model_names, short_run_name
from unieval.core.order import in_natural_order
from unieval.core.progress import Progress, silent
from unieval.core.words import examples, listed
from unieval.dashboard.sections.data import sorting
from unieval.dashboard.sections.data.questions import Answers, about_failure, answered, in_page_words
from unieval.dashboard.sections.data.submission import Submission
from unieval.dashboard.server import hosting
from unieval.dashboard.state import caches
from unieval.evaluation import Evaluation
from unieval.store import Intake, Model, Run, pictures
from unieval.store.run import unused_name


class Unreadable(Exception):
    """One model's files could not be read. It asks its question at once, while they are still stored."""

    def __init__(self, run: Run, model: str, error: InputError, task: str | None = None) -> None:
        super().__init__(in_page_words(error))
        self.question = about_failure(run, model, error, task)
        self.is_question = isinstance(error, AmbiguousInput)


def create(
    name: str,
    truth: Submission,
    predictions: Sequence[Submission],
    extras: Mapping[str, Submission],
    answers: Answers,
    progress: Progress,
) -> Run:
    """Save a new run."""
    hosting.require_writable()
    if not truth:
        raise InputError("Add the ground truth first, or one ZIP that holds everything.")
    with Intake() as intake:
        progress("Saving the files", 0.0)
        source = truth.keep(intake, "truth")
        run = Run(id="", name="", kind="saved", truth=source)
        for role in filter(extras.get, extras):
            extra = extras[role].keep(intake, role)
            run = run.with_extra(role, extra, sorting.beside_pictures(extra) if role == "images" else ())
        if predictions:
            run = replace(run, left_out=run.left_out | {"truth": sorting.beside_truth(run)})
            run = _with_models(run, predictions, intake)
        else:
            run = sorting.unbundled(run, intake)
        # A truth called "annotations" tells nothing, and then the models tell one run from another.
        usual = short_run_name(PurePath(source.name)) or listed(run.models)
        run = run.renamed(name.strip() or unused_name(usual, [own.name for own in hosting.own_runs()]))
        run = checked(run, run.models, answers, progress)
        if extras.get("images"):
            require_pictures(run)
        return hosting.save_as_own(run)


def add_models(run: Run, predictions: Sequence[Submission], answers: Answers, progress: Progress) -> Run:
    """Add to a saved run, or to the visitor's own copy of one from the command line."""
    hosting.require_writable()
    if not predictions:
        raise InputError("Add the model's predictions first.")
    with Intake() as intake:
        progress("Saving the files", 0.0)
        grown = _with_models(run, predictions, intake)
        added = grown.models[len(run.models) :]
        grown = checked(grown, added, answers, progress)
        if run.kind != "saved":
            return hosting.save_as_own(grown)
        if grown.truth_choices != run.truth_choices and not hosting.owns(run):
            return _copy(grown)

        def add(now: Run) -> Run:
            guest = None if hosting.owns(now) else hosting.visitor()
            now = now.with_reading_changed(run, grown)
            for name in added:
                now = now.with_model(name, replace(grown.by_model[name], added_by=guest))
            return now

        return store.update(run.id, add)


def added_by_visitor(run: Run) -> list[str]:
    """The models that this browser added to somebody else's run."""
    return [name for name, model in run.by_model.items() if model.added_by == hosting.visitor()]


def remove_model(run: Run, model_id: str) -> Run:
    """An owner may remove any model, and others those that they added."""
    if model_id not in map(run.model_id, added_by_visitor(run)):
        return hosting.change_own(run, lambda now: now.without_model(model_id))
    hosting.require_writable()
    return store.update(run.id, lambda now: now.without_model(model_id))


def mend(run: Run, submitted: Submission, answers: Answers, progress: Progress) -> Run:
    """Put good copies in the place of damaged ones. Only the very same content can be, so anybody may."""
    hosting.require_writable()
    if not submitted:
        raise InputError("Add the file first.")
    damaged = run.damaged()
    with Intake() as intake:
        progress("Saving the files", 0.0)
        source = submitted.keep(intake, "files")
        if run.damaged():  # It may have been saved in parts.
            with suppress(InputError):
                sorting.unbundled(replace(run, truth=source, extras={}), intake)
            with suppress(InputError):
                sorting.models(submitted, intake)
    if damaged and run.damaged() == damaged:
        raise InputError(f"{source.name} is not what was saved as {examples(damaged)}. Bring the original.")
    return run


def reread(
    run: Run, models: Sequence[str], answers: Answers, progress: Progress, task: str | None = None
) -> Run:
    hosting.require_writable()
    after = checked(reduce(Run.unsettled, models, run), models, answers, progress, task)

    def change(now: Run) -> Run:
        return now.with_reading_changed(run, after)

    changed = [model for model in run.models if after.choices(model) != run.choices(model)]
    if changed and is_anybodys(run) and not any(_is_readable(run, model) for model in changed):
        return store.update(run.id, change)
    return change_or_copy(run, change)


def is_anybodys(run: Run) -> bool:
    """No browser owns a run that the operator saved, so any may answer where it has no numbers yet."""
    return run.kind == "saved" and run.owner is None


def change_or_copy(run: Run, change: Callable[[Run], Run]) -> Run:
    """A change to the numbers of somebody else's run makes the visitor a copy."""
    return hosting.change_own(run, change) if hosting.owns(run) else _copy(change(run))


def _copy(run: Run) -> Run:
    return hosting.save_as_own(run.renamed(f"{run.name} (copy)"))


def _with_models(run: Run, predictions: Sequence[Submission], intake: Intake) -> Run:
    models: dict[str, Model] = {}
    for submitted in predictions:
        for name, model in sorting.models(submitted, intake):
            models[unused_name(name, models)] = model
    short = dict(zip(models, short_model_names(list(models)), strict=True))
    for name in in_natural_order(models):
        run = run.with_model(name if short[name] in run.models else short[name], models[name])
    return run


def pictures_found(run: Run) -> int:
    return pictures.count(caches.loaded(run, run.models[0]).dataset)


def require_pictures(run: Run) -> None:
    """Refuse a set of images that matches nothing."""
    run = checked(run, run.models[:1], {}, silent)
    pictures.require(run.extras["images"], caches.loaded(run, run.models[0]).dataset)


def checked(
    run: Run, models: Sequence[str], answers: Answers, progress: Progress, task: str | None = None
) -> Run:
    """The run with the answers, and these models settled. So are all others, if the truth is read anew.

    Reads through the cache, so the pages find the work done. The first model is left as the newest.
    """
    before, run = run, answered(run, answers)
    others = (each for each in run.models if each not in models and run.choices(each) != before.choices(each))
    models = [*models, *(each for each in others if _is_readable(before, each))]
    for place, model in enumerate(reversed(models)):

        def report(step: str, done: float, place: int = place, model: str = model) -> None:
            progress(f"{model}: {step}" if len(models) > 1 else step, (place + done) / len(models))

        run, evaluation = _settled(run, model, None, report)
        if task != evaluation.task and task in evaluation.dataset.reading.tasks:
            run, _ = _settled(run, model, task, report)
    return run


def _settled(run: Run, model: str, task: str | None, progress: Progress) -> tuple[Run, Evaluation]:
    try:
        evaluation = caches.loaded(run, model, task, progress)
    except InputError as error:
        raise Unreadable(run, model, error, task) from error
    return run if run.is_settled(model, task) else run.with_settled(
        model, task, evaluation.dataset
    ), evaluation


def _is_readable(run: Run, model: str) -> bool:
    with suppress(InputError):
        caches.loaded(run, model)
        return True
    return False
