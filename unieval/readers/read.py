"""From what a user brings to a dataset."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from unieval.model.dataset import Dataset, Task
from unieval.model.errors import AmbiguousInput, InputError
from unieval.model.progress import Progress, silent
from unieval.model.words import examples
from unieval.readers import formats, side_files
from unieval.readers.boxes import BOX_FORMATS
from unieval.readers.bundle import Bundle, unbundle
from unieval.readers.class_names import read_class_names
from unieval.readers.hierarchy import read_hierarchy
from unieval.readers.link import Options, link
from unieval.readers.metadata import almost_numeric
from unieval.readers.side import Key, Side, as_key
from unieval.readers.sources import Files, as_files, is_stored, suffix
from unieval.readers.tables import COLUMN_ROLES, Table


def read(
    truth: Any,
    predictions: Any = None,
    *,
    images: Any = None,
    task: Task | None = None,
    classes: Any = None,
    class_mapping: Mapping[str, str] | None = None,
    hierarchy: Any = None,
    metadata: Any = None,
    embeddings: Any = None,
    box_format: str | None = None,
    columns: Mapping[str, str] | None = None,
    only_predicted_images: bool = False,
    progress: Progress = silent,
) -> Dataset:
    """Read the ground truth and one model's predictions.

    Each input is a path (file, folder or ZIP), `Files`, or data in memory. Without `predictions`, `truth`
    holds both sides. `classes` lists the class names by number, or maps a class as the predictions write
    it to a class name; `class_mapping` is such a mapping beside a list. `box_format` is the predictions'.
    `columns` maps a role to a table's header.
    """
    if not isinstance(columns or {}, Mapping):
        raise InputError('The option "columns" maps a role to a header, as in {"label": "Tier"}.')
    columns = dict(columns or {})
    _check_choice("box_format", [box_format] if box_format else [], BOX_FORMATS)
    _check_choice("columns", columns, COLUMN_ROLES)
    truth, predictions = _as_meant(truth), _as_meant(predictions)
    inputs = (truth, predictions, images, classes, hierarchy, metadata, embeddings)
    paths = tuple(Path(os.path.realpath(path)) for each in inputs for path in _places_on_disk(each))
    truth = _opened(truth)
    side_inputs = {
        "images": images,
        "classes": classes,
        "hierarchy": hierarchy,
        "metadata": metadata,
        "embeddings": embeddings,
    }
    side_inputs = {name: value for name, value in side_inputs.items() if value is not None}
    if predictions is None and isinstance(truth, Files) and len(truth.entries) > 1:
        bundle = unbundle(truth, columns)
        truth, predictions = bundle.truth, _only_model(bundle, truth.name)
        side_inputs = bundle.options | side_inputs
    elif predictions is None:
        predictions = formats.require_both_sides(truth, columns)

    progress("Reading the ground truth", 0.0)
    true_side = formats.read_side(truth, "truth", columns)
    progress("Reading the predictions", 0.2)
    side = formats.read_side(_opened(predictions), "predictions", columns, true_side.written_classes)
    if true_side.image_names is None or side.image_names is None:
        formats.require_one_order(truth, predictions)
    table = side_files.metadata_table(side_inputs["metadata"], columns) if "metadata" in side_inputs else None
    _check_columns(columns, true_side, side, table)

    progress("Linking images and classes", 0.8)
    listed, chosen = _class_choices(side_inputs.get("classes"), true_side)
    pictures = side_inputs.get("images", truth if isinstance(truth, Files) else None)
    options = Options(
        pictures=pictures if pictures is None or pictures is truth else as_files(pictures),
        pictures_are_given=images is not None,
        task=task,
        truth_names=true_side.listed_names or listed,
        predicted_names=listed or side.listed_names,
        chosen_classes=chosen | _by_written_class(class_mapping or {}),
        box_format=box_format,
        only_predicted_images=only_predicted_images,
        embeddings=side_inputs.get("embeddings"),
    )
    dataset = link(true_side, side, options)
    dataset = _with_side_files(dataset, side_inputs.get("hierarchy"), table)
    progress("Linking images and classes", 1.0)
    return replace(dataset, reading=replace(dataset.reading, paths=paths))


def _as_meant(side: Any) -> Any:
    """A YOLO project's data.yaml stands for the folder it is in. The paths inside it are never followed."""
    if isinstance(side, str | os.PathLike) and suffix(str(side)) in (".yaml", ".yml"):
        path = os.path.abspath(os.path.expanduser(side))
        return os.path.dirname(path) if os.path.isfile(path) else side
    return side


def _places_on_disk(source: Any) -> set[str]:
    """The files or folders that an input is read from."""
    if isinstance(source, Files):
        return source.places_on_disk()
    return {os.path.expanduser(source)} if is_stored(source) else set()


def _opened(source: Any) -> Any:
    """Files for a path or an upload; data in memory stays as it is."""
    return as_files(source) if is_stored(source) else source


def _check_columns(columns: Mapping[str, str], truth: Side, side: Side, metadata: Table | None) -> None:
    """A mistyped header must not fall back on the usual one."""
    for role, header in columns.items():
        headers = side.headers if role in ("prediction", "score") else truth.headers + side.headers
        if role == "image" and metadata:
            headers += tuple(metadata.headers)
        if headers and header not in headers:
            known = list(dict.fromkeys(headers))
            raise AmbiguousInput(
                f'No table has the column "{header}", which was chosen as "{role}". '
                f"The columns are {examples(known, 8)}.",
                "columns",
                known,
            )


def _only_model(bundle: Bundle, source: str) -> Files:
    if not bundle.predictions:
        raise InputError(f"{source} holds no predictions. Add them, or give them as the second input.")
    if len(bundle.predictions) > 1:
        raise InputError(
            f"{source} holds the predictions of several models: {examples(bundle.predictions, 5)}. "
            "Give one of them as the second input."
        )
    return next(iter(bundle.predictions.values()))


def _by_written_class(mapping: Mapping[Any, Any]) -> dict[str, str]:
    return {str(as_key(key)): str(name) for key, name in mapping.items()}


def _class_choices(classes: Any, truth: Side) -> tuple[dict[Key, str] | None, dict[str, str]]:
    """Class names by number, and the classes that the user has linked by hand."""
    if not isinstance(classes, Mapping):
        return None if classes is None else read_class_names(classes), {}
    chosen = _by_written_class(classes)
    # If the truth has only numbers and the mapping gives them all new names, it names both sides.
    numbers = set(truth.written_classes)
    is_unnamed = truth.class_names is None and truth.listed_names is None
    names_both = chosen and is_unnamed and numbers <= chosen.keys() and numbers.isdisjoint(chosen.values())
    return {as_key(key): name for key, name in chosen.items()} if names_both else None, chosen


def _check_choice(option: str, given: Any, allowed: Mapping[str, str]) -> None:
    for value in given:
        if value not in allowed:
            raise InputError(f'The option "{option}" has no "{value}". Choose from {", ".join(allowed)}.')


def _with_side_files(dataset: Dataset, hierarchy: Any, metadata: Table | None) -> Dataset:
    classes, images, notes = dataset.classes, dataset.images, list(dataset.reading.notes)
    if hierarchy is not None:
        groups, said = read_hierarchy(hierarchy, classes.names)
        classes, notes = replace(classes, groups=groups), notes + said
    if metadata is not None:
        table, said = side_files.read_metadata(metadata, images)
        own = images.metadata.drop(columns=table.columns, errors="ignore")
        images, notes = replace(images, metadata=pd.concat([own, table], axis=1)), notes + said
    notes += almost_numeric(images.metadata) + almost_numeric(dataset.objects.metadata)
    return replace(
        dataset, classes=classes, images=images, reading=replace(dataset.reading, notes=tuple(notes))
    )
