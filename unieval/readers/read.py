"""From what a user brings, and the keywords that say how to read it, to a dataset."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from unieval.core.answers import Answer, with_answer
from unieval.core.dataset import Dataset
from unieval.core.errors import AmbiguousInput, InputError
from unieval.core.progress import Progress, silent
from unieval.core.reading import SIDE_FILES, TableReading
from unieval.core.words import examples
from unieval.readers.cached import Inputs, read_cached
from unieval.readers.io.files import Files, is_stored, suffix
from unieval.readers.memory.inputs import as_sides
from unieval.readers.options import Options, as_sigmas
from unieval.readers.steps import by_written_class, read_inputs

_LARGEST_REUSED = 2**25 - 2**14  # bytes


def read(
    truth: Any,
    predictions: Any = None,
    *,
    group: str | None = None,
    progress: Progress = silent,
    **keywords: Any,
) -> Dataset:
    """Read the ground truth and one model's predictions. The keywords are those of `unieval.evaluate`.

    Each input is a path (file, folder or ZIP), `Files`, or data in memory. Without `predictions`, `truth`
    holds both sides.
    """
    said = {name: value for name, value in keywords.items() if value is not None}
    beside = {name: said.pop(name) for name in SIDE_FILES if name in said}
    if "training" in beside:
        beside["training"] = as_meant(beside["training"])
    said["class_mapping"] = by_written_class(said.get("class_mapping") or {})
    said["sigmas"] = as_sigmas(said.get("sigmas"))
    options = Options(**said)
    truth, predictions, own_pictures = as_sides(truth, predictions, options)
    if own_pictures is not None:
        beside = {"images": own_pictures} | beside
    truth, predictions = as_meant(truth), as_meant(predictions)
    places = (path for each in (truth, predictions, *beside.values()) for path in _places_on_disk(each))
    paths = tuple(Path(os.path.realpath(path)) for path in places)
    given = {
        name: value for name, value in (("truth", truth), ("predictions", predictions)) if value is not None
    }
    return read_cached(
        given | beside, options, partial(_read, options), progress, partial(_finished, group, paths)
    )


def _finished(group: str | None, paths: tuple[Path, ...], dataset: Dataset) -> Dataset:
    _check_group(group, dataset)
    return replace(dataset, group=group, reading=replace(dataset.reading, paths=paths))


def _read(options: Options, inputs: Inputs, progress: Progress) -> Dataset:
    beside = dict(inputs)
    sides = beside.pop("truth", None), beside.pop("predictions", None)
    tables: list[TableReading] = []
    # Once it has freed a block this large, glibc reuses smaller ones, in place of fresh pages from the kernel
    # for each. That saves a twentieth of an evaluation, and a tenth of a large one.
    np.empty(_LARGEST_REUSED, np.uint8)
    try:
        with _uncollected():
            dataset = read_inputs(*sides, beside, options, tables, progress)
    except InputError as error:
        error.tables = _latest(tables)
        if isinstance(error, AmbiguousInput):
            error.answers = tuple(_keeping(answer, options) for answer in error.answers)
        raise
    return replace(dataset, reading=replace(dataset.reading, tables=_latest(tables)))


@contextmanager
def _uncollected() -> Iterator[None]:
    """Parsed records hold no cycles, but their number sets off full collections: up to a fifth of a read."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _check_group(group: str | None, dataset: Dataset) -> None:
    choices = [*dataset.images.metadata.columns, "folder", "image"]
    if group is not None and group not in choices:
        raise InputError(
            f'The option "group" has no "{group}". It takes a column of the images\' metadata, or their '
            f"folder, or each image alone: {examples(choices, 12)}."
        )


def as_meant(source: Any) -> Any:
    """A YOLO project's data.yaml stands for the folder it is in. The paths inside it are never followed."""
    if isinstance(source, str | os.PathLike) and suffix(str(source)) in (".yaml", ".yml"):
        path = os.path.abspath(os.path.expanduser(source))
        return os.path.dirname(path) if os.path.isfile(path) else source
    return source


def _places_on_disk(source: Any) -> set[str]:
    """The files or folders that an input is read from."""
    if isinstance(source, Files):
        return source.places_on_disk()
    return {os.path.expanduser(source)} if is_stored(source) else set()


def _latest(tables: list[TableReading]) -> tuple[TableReading, ...]:
    return tuple({table.role: table for table in tables}.values())


def _keeping(answer: Answer, options: Options) -> Answer:
    """An answer whose mappings keep what the user has given, so that it can stand in their place."""
    given = {name: getattr(options, name) for name in answer.options if name.endswith(("columns", "mapping"))}
    return replace(answer, options=with_answer(given, answer.options))
