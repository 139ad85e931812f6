"""A folder a class: a picture with a new class moves to that class's folder."""

import re
from itertools import count

from unieval.export.formats.writer import Unwritable, WriteJob, Writer
from unieval.readers.io.files import base, folder, shared_folder, without_ending


def _write(job: WriteJob) -> None:
    truth, raw = job.origin.truth, job.raw
    home = shared_folder(truth.members)
    home += "/" * bool(home)
    folders = {at: base(folder(job.images[image])) for image, at in zip(raw.image, raw.label, strict=True)}
    taken = {name.casefold() for name in truth.files.entries}  # as Windows and macOS compare them
    job.note("A picture with a new class is in that class's folder, and no longer in its old one.")
    for edit in job.edits:
        if edit.name is None or edit.row is None:
            raise Unwritable("a folder a class holds exactly one label an image")
        old, own = job.images[edit.image], folders.get(job.classes.get(edit.name), edit.name)
        if own not in folders.values() and re.search(r'[\\/:*?"<>|\x00-\x1f]|^[.~]', own):
            raise Unwritable(f'"{own}" cannot be the name of a folder')
        wanted = f"{folder(folder(old))}/{own}/{base(old)}".lstrip("/")
        stem = without_ending(wanted)
        names = (f"{stem}_{n}{wanted.removeprefix(stem)}" if n > 1 else wanted for n in count(1))
        new = job.images[edit.image] = next(name for name in names if (home + name).casefold() not in taken)
        if new != wanted:
            job.note(f"{old} became {new}, since that folder has a picture of the same name.")
        taken.add((home + new).casefold())
        job.written |= {home + old: None, home + new: truth.files.entries[home + old]}


WRITER = Writer(formats=("A folder a class",), write=_write)
