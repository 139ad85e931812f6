"""From what a visitor brought to a saved run. Nothing is saved until every model has been read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from unieval import store
from unieval.dashboard import caches, hosting, state
from unieval.dashboard.data import server_files
from unieval.dashboard.data.choices import about_failure
from unieval.model.errors import InputError
from unieval.model.progress import Progress
from unieval.readers import Files, unbundle
from unieval.readers.side import examples
from unieval.readers.sources import suffix
from unieval.store import Choices, Intake, Model, Run, Source
from unieval.store.run import stem, unused_name

# Formats with a file for each image or class, and what is kept beside them.
_PIECES = {".txt", ".xml", ".yaml", ".yml"}
_MOST_MODELS_AT_ONCE = 12


@dataclass(frozen=True)
class Brought:
    """What is in one slot: uploaded files with their content, or paths on the server."""

    uploads: Sequence[tuple[str, bytes]] = ()
    paths: Sequence[str] = ()
    is_folder: bool = False

    def __bool__(self) -> bool:
        return bool(self.uploads or self.paths)

    def by_model(self, together: bool) -> list["Brought"]:
        """Each file is a model, except the pieces of formats that take many files."""
        if self.paths:
            return [Brought(paths=[path]) for path in self.paths]
        if self.is_folder:
            folders: dict[str, list[tuple[str, bytes]]] = {}
            for upload in self.uploads:
                folders.setdefault(upload[0].partition("/")[0], []).append(upload)
            groups = list(folders.values())
        else:
            pieces = [upload for upload in self.uploads if suffix(upload[0]) in _PIECES]
            groups = [[upload] for upload in self.uploads if suffix(upload[0]) not in _PIECES] + [pieces]
        if together or len(groups) > _MOST_MODELS_AT_ONCE:
            groups = [list(self.uploads)]
        return [Brought(group) for group in groups if group]

    def keep(self, intake: Intake, unnamed: str) -> Source:
        if self.paths:
            return server_files.choose(self.paths[0])
        entries = dict(self.uploads)
        for name, content in self.uploads:
            if entries[name] != content:
                raise InputError(
                    f"Two different files are named {name}. Remove one; or, if they come from several "
                    "folders, switch to “Folder” or bring a ZIP."
                )
        tops = {name.partition("/")[0] for name in entries}
        return intake.keep(Files(tops.pop() if len(tops) == 1 else unnamed, entries))


class Unreadable(Exception):
    """One model's files could not be read. It asks its question at once, while they are still stored."""

    def __init__(self, run: Run, model: str, error: InputError) -> None:
        super().__init__(str(error))
        self.question = about_failure(run, model, error)
        self.key = files_key(run, model)


def files_key(run: Run, model: str) -> str:
    """An answer about some files must not be applied to others that are dropped in their place."""
    return run.with_choices(model, Choices()).digest(model)


def create(
    name: str,
    truth: Brought,
    predictions: Sequence[Brought],
    sides: Mapping[str, Brought],
    answers: Mapping[str, Choices],
    progress: Progress,
) -> Run:
    """Save a new run. `answers` are reading choices by `files_key`."""
    hosting.require_writable()
    if not truth:
        raise InputError("Add the ground truth first, or one ZIP that holds everything.")
    with Intake() as intake:
        progress("Saving the files", 0.0)
        source = truth.keep(intake, "truth")
        kept = {role: brought.keep(intake, role) for role, brought in sides.items() if brought}
        run = Run(id="", name="", kind="saved", truth=source, sides=kept)
        run = run.renamed(
            name.strip() or unused_name(stem(source.name), [own.name for own in hosting.own_runs()])
        )
        run = _with_models(run, predictions, intake) if predictions else _unbundled(run, intake)
        return hosting.save_as_own(_checked(run, run.models, answers, progress))


def add_models(
    run: Run, predictions: Sequence[Brought], answers: Mapping[str, Choices], progress: Progress
) -> Run:
    """Add to a saved run, or to the visitor's own copy of one from the command line."""
    hosting.require_writable()
    if not predictions:
        raise InputError("Add the model's predictions first.")
    with Intake() as intake:
        progress("Saving the files", 0.0)
        grown = _with_models(run, predictions, intake)
        added = grown.models[len(run.models) :]
        grown = _checked(grown, added, answers, progress)
        if run.kind != "saved":
            return hosting.save_as_own(grown)

        def add(now: Run) -> Run:
            for name in added:
                now = now.with_model(name, grown.by_model[name])
            return now

        return store.update(run.id, add)


def reread(run: Run, model: str, choices: Choices, progress: Progress) -> Run:
    """Read a model in another way. In somebody else's run, that makes the visitor a copy."""
    hosting.require_writable()
    changed = _checked(run.with_choices(model, choices), [model], {}, progress)
    if hosting.owns(run):
        return hosting.change_own(run, lambda now: now.with_choices(model, choices))
    return hosting.save_as_own(changed.renamed(f"{run.name} (copy)"))


def _with_models(run: Run, predictions: Sequence[Brought], intake: Intake) -> Run:
    for brought in predictions:
        source = brought.keep(intake, "predictions")
        run = run.with_model(stem(source.name), Model(source))
    return run


def _unbundled(run: Run, intake: Intake) -> Run:
    """Each part of a source that holds everything is kept by itself, so that it is sorted out only once."""
    whole = run.truth
    bundle = unbundle(whole.open())
    if not bundle.predictions:
        raise InputError(f"{whole.name} holds no predictions. Add them under “Predictions”.")
    if bundle.unused:
        state.notify(f"These parts of {whole.name} were not used: {examples(bundle.unused, 5)}.")
    sides = {role: whole if role == "images" else intake.keep(part) for role, part in bundle.options.items()}
    run = replace(run, truth=intake.keep(bundle.truth), sides=sides | run.sides)
    for name, part in bundle.predictions.items():
        run = run.with_model(name, Model(intake.keep(part)))
    return run


def _checked(run: Run, models: Sequence[str], answers: Mapping[str, Choices], progress: Progress) -> Run:
    """Reads through the cache, so the pages find the work done. The first model is left as the newest."""
    for place, model in enumerate(reversed(models)):

        def report(step: str, done: float, place: int = place, model: str = model) -> None:
            progress(f"{model}: {step}" if len(models) > 1 else step, (place + done) / len(models))

        if answer := answers.get(files_key(run, model)):
            run = run.with_choices(model, answer)
        try:
            caches.loaded(run, model, None, report)
        except InputError as error:
            raise Unreadable(run, model, error) from error
    return run
