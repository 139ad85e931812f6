"""The images and side files of a saved run: adding adds, and replacing asks."""

from collections.abc import Mapping
from contextlib import suppress
from functools import reduce

from msgspec.structs import replace

from unieval.core.errors import InputError
from unieval.core.progress import Progress
from unieval.core.reading import TRAINING_FILES
from unieval.core.words import counted, examples
from unieval.dashboard.sections.data import saving, sorting
from unieval.dashboard.sections.data.questions import Answers
from unieval.dashboard.sections.data.submission import Submission
from unieval.dashboard.server import hosting
from unieval.readers.io.files import shared_folder
from unieval.store import ImageSet, InPlace, Intake, Joined, Run, Source, Stored

TITLES = {
    "images": "Images",
    "classes": "Class names",
    "hierarchy": "Class groups",
    "metadata": "Metadata",
    "embeddings": "Embeddings",
    "image_labels": "Image-level labels",
    "training": "Training labels",
    "training_images": "Training images",
    "training_metadata": "Training metadata",
}


class WouldReplace(InputError):
    """Nothing was changed. Passing `key` back as `agreed` says yes, to these very files."""

    def __init__(self, losses: list[str], key: str) -> None:
        super().__init__(f"{' '.join(losses)} What is replaced is gone for good.")
        self.key = key


def add(
    run: Run,
    extras: Mapping[str, Submission],
    answers: Answers,
    progress: Progress,
    *,
    replace_images: bool = False,
    agreed: str | None = None,
) -> Run:
    hosting.require_writable()
    if not any(extras.values()):
        raise InputError("Add the images, or another file, first.")
    run = hosting.find_run(run.id) or run
    with Intake() as intake:
        progress("Saving the files", 0.0)
        kept = {role: submitted.keep(intake, role) for role, submitted in extras.items() if submitted}
        grown, losses = run, []
        for role, source in kept.items():
            lines = sorting.beside_pictures(source) if role == "images" else ()
            if role == "images" and not replace_images and (had := _images_of(run)):
                joined = _joined(run, had, source)
                grown = grown.with_extra(role, joined, (*run.left_out.get(role, ()), *lines))
                if replaced := _overwritten(joined):
                    losses.append(f"This replaces {counted(len(replaced), 'picture')}: {examples(replaced)}.")
                continue
            grown = grown.with_extra(role, source, lines)
            if role == "images" and _images_of(run):
                before, after = _found(run), _found(grown)
                losses.append(f"This replaces the run's {counted(before, 'picture')} with {after:,}.")
            elif run.extras.get(role, source) != source:
                losses.append(
                    f"{source.name} replaces the run's {TITLES[role].lower()}, {run.extras[role].name}."
                )
        grown = saving.checked(grown, run.models, answers, progress)
        if "images" in kept:
            saving.require_pictures(grown)
        if losses and agreed != (key := run.digest(run.models[0]) + grown.digest(run.models[0])):
            raise WouldReplace(losses, key)

        def change(now: Run) -> Run:
            if now.extras != run.extras:
                raise InputError("The run's files were changed meanwhile. Try again.")
            return replace(now.with_reading_changed(run, grown), extras=grown.extras, left_out=grown.left_out)

        return saving.change_or_copy(run, change)


def remove(run: Run, role: str, progress: Progress) -> Run:
    """Refused if the run can be read with the file and not without."""
    roles = TRAINING_FILES if role == "training" else (role,)  # its pictures are no use without it

    def without(before: Run) -> Run:
        return reduce(lambda less, each: less.with_extra(each, None), roles, before)

    try:
        after = saving.checked(without(run), run.models, {}, progress)
    except saving.Unreadable as failure:
        with suppress(saving.Unreadable):
            saving.checked(run, run.models, {}, progress)
            raise InputError(f"The run cannot be read without {run.extras[role].name}. {failure}") from None
        after = run
    return hosting.change_own(run, lambda now: without(now).with_reading_changed(run, after))


def _images_of(run: Run) -> Source | None:
    """Without images of its own, a run shows any that came with its truth."""
    return run.extras.get("images") or (run.truth if _found(run) else None)


def _found(run: Run) -> int:
    with suppress(InputError):  # `saving.checked` says why, about the run that is to be saved.
        return saving.pictures_found(run)
    return 0


def _joined(run: Run, had: Source, source: Stored | InPlace) -> Joined:
    """The new pictures go in their own folder or in that of the others, whichever the truth's names fit."""
    with suppress(saving.Unreadable):  # Some predictions can be read only with every picture's size.
        saving.require_pictures(run.with_extra("images", source))
    assert isinstance(had, Stored | InPlace | Joined)  # No browser owns a run that came from Python.
    sets = had.sets if isinstance(had, Joined) else (ImageSet(had),)
    own, theirs = (shared_folder(list(each.pictures().entries)) for each in (ImageSet(source), sets[0]))
    folders = [None] if own == theirs else [None, theirs] if own else [theirs, None]
    ways = [Joined((*sets, ImageSet(source, folder))) for folder in folders]
    found = [_found(run.with_extra("images", way)) for way in ways]
    joined, gain = ways[found.index(max(found))], max(found) - _found(run)
    if gain < 0:
        raise InputError(
            f"The pictures in {source.name} cannot be told from the run's by their names. Bring them in the "
            "same folders, or replace the run's images."
        )
    if gain == 0 and _found(run) and not _overwritten(joined):
        raise InputError(f"The run already has a picture for every image in {source.name}.")
    return joined


def _overwritten(joined: Joined) -> list[str]:
    """The pictures that the last set changes."""
    old, new = Joined(joined.sets[:-1]).open(), joined.sets[-1].pictures()
    return [name for name in new.entries if name in old.entries and old.read(name) != new.read(name)]
