"""From what a user brings to a dataset."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from unieval.model.dataset import Dataset, Task
from unieval.model.errors import InputError
from unieval.model.progress import Progress, silent
from unieval.readers import formats, side_files
from unieval.readers.boxes import BOX_FORMATS
from unieval.readers.link import Options, link
from unieval.readers.side import as_key
from unieval.readers.sources import as_files, is_stored
from unieval.readers.tables import COLUMN_ROLES


def read(
    truth: Any,
    predictions: Any = None,
    *,
    images: Any = None,
    task: Task | None = None,
    classes: Any = None,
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
    it to a class name. `box_format` is the predictions'. `columns` maps a role to a table's header.
    """
    columns = dict(columns or {})
    _check_choice("box_format", [box_format] if box_format else [], BOX_FORMATS)
    _check_choice("columns", columns, COLUMN_ROLES)
    truth = as_files(truth) if is_stored(truth) else truth
    if predictions is None:
        predictions = truth

    progress("Reading the ground truth", 0.0)
    true_side = formats.read_side(truth, "truth", columns)
    progress("Reading the predictions", 0.2)
    predictions = as_files(predictions) if is_stored(predictions) else predictions
    side = formats.read_side(predictions, "predictions", columns, true_side.written_classes)

    progress("Linking images and classes", 0.8)
    is_mapping = isinstance(classes, Mapping)
    listed = None if classes is None or is_mapping else side_files.read_class_names(classes)
    chosen = {str(as_key(key)): str(name) for key, name in classes.items()} if is_mapping else {}
    names_truth = true_side.class_names is None and set(true_side.written_classes) <= set(chosen)
    if names_truth and not set(chosen.values()) & set(true_side.written_classes):
        listed = side_files.read_class_names(dict(classes or {})) if chosen else listed
    options = Options(
        pictures=as_files(images) if images is not None else truth if is_stored(truth) else None,
        pictures_are_given=images is not None,
        task=task,
        truth_names=true_side.listed_names or listed,
        predicted_names=listed or side.listed_names,
        chosen_classes=chosen,
        box_format=box_format,
        only_predicted_images=only_predicted_images,
        embeddings=embeddings,
    )
    dataset = _with_side_files(link(true_side, side, options), hierarchy, metadata, columns)
    progress("Linking images and classes", 1.0)
    return dataset


def _check_choice(option: str, given: Any, allowed: Mapping[str, str]) -> None:
    for value in given:
        if value not in allowed:
            raise InputError(f'The option "{option}" has no "{value}". Choose from {", ".join(allowed)}.')


def _with_side_files(dataset: Dataset, hierarchy: Any, metadata: Any, columns: Mapping[str, str]) -> Dataset:
    classes, images, notes = dataset.classes, dataset.images, list(dataset.reading.notes)
    if hierarchy is not None:
        groups, said = side_files.read_hierarchy(hierarchy, classes.names)
        classes, notes = replace(classes, groups=groups), notes + said
    if metadata is not None:
        table, said = side_files.read_metadata(metadata, images, columns)
        own = images.metadata.drop(columns=table.columns, errors="ignore")
        images, notes = replace(images, metadata=pd.concat([own, table], axis=1)), notes + said
    return replace(
        dataset, classes=classes, images=images, reading=replace(dataset.reading, notes=tuple(notes))
    )
