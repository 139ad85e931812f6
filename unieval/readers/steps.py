"""The steps of reading: recognise each input, read the truth, read the predictions, and link the two."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from unieval.core.dataset import Dataset
from unieval.core.errors import InputError
from unieval.core.progress import Progress
from unieval.core.reading import TRAINING_FILES, TableReading
from unieval.core.words import examples
from unieval.readers import choose, open_images
from unieval.readers.bundle import Bundle, unbundle
from unieval.readers.contents import Contents
from unieval.readers.formats.attributes import almost_numeric
from unieval.readers.formats.format import Request
from unieval.readers.formats.listed.numbering import check_first_class
from unieval.readers.io.files import Files, as_files, is_stored
from unieval.readers.io.tables import Table
from unieval.readers.keys import Key, as_key
from unieval.readers.linking import label_sets
from unieval.readers.linking.classes import name_true_classes
from unieval.readers.linking.link import Linked, link
from unieval.readers.linking.names import find
from unieval.readers.maps.finding import MapSet, find_maps
from unieval.readers.maps.link import link_maps
from unieval.readers.memory.pictures import PictureList, as_pictures, placed
from unieval.readers.options import Options, listed
from unieval.readers.raw import RawAnnotations
from unieval.readers.side_files.class_names import read_class_names
from unieval.readers.side_files.embeddings import read_embeddings
from unieval.readers.side_files.hierarchy import read_hierarchy
from unieval.readers.side_files.metadata import metadata_table, with_metadata
from unieval.readers.training import with_training
from unieval.tasks import multilabel


def read_inputs(
    truth: Any,
    predictions: Any,
    beside: dict[str, Any],
    options: Options,
    tables: list[TableReading],
    progress: Progress,
) -> Dataset:
    """`beside` holds the images and side files by keyword. How each table was read is added to `tables`."""
    pictures_are_given = "images" in beside
    truth = as_files(truth) if is_stored(truth) else truth
    if predictions is None and isinstance(truth, Files) and len(truth.entries) > 1:
        bundle = unbundle(truth, options.columns_of("truth"))
        truth, predictions = bundle.truth, _only_model(bundle, truth.name)
        beside = bundle.options | beside
    if maps := find_maps(truth, predictions, options):
        return _read_maps(*maps, beside, options, progress)
    if options.ignore is not None:
        raise InputError('The option "ignore" is for label maps, and these are none. Leave it out.')
    own_files = truth if isinstance(truth, Files) else None
    pictures = as_pictures(beside["images"]) if "images" in beside else own_files
    request = Request(role="truth", options=options, tables=tables, is_only_input=predictions is None)

    progress("Reading the ground truth", 0.0)
    true_source = _contents(truth, options)
    true = choose.read_annotations(true_source, request)
    if predictions is None and (not true.columns or not true.is_classification):
        raise choose.one_side_only(true.source)
    options = _with_classes(options, beside.get("classes"), true)
    name_true_classes(true, options)
    labels = beside.get("image_labels")
    if labels is None and isinstance(true_source, Contents):
        labels = true_source.image_labels
    true = open_images.completed(true, labels, beside.get("hierarchy"), options)

    progress("Reading the predictions", 0.2)
    source = true_source if predictions is None else _contents(predictions, options)
    predicted = choose.read_annotations(
        source,
        replace(
            request, role="predictions", options=options, truth=true, expects_boxes=not true.is_classification
        ),
    )
    if true.columns and true.is_classification and not predicted.is_classification and len(predicted):
        choose.read_annotations(true_source, replace(request, expects_boxes=True))  # asks which are its boxes
    if predictions is None:  # What turned out to be the model's is no metadata of the truth.
        own = [h for role, each in predicted.columns.items() if role != "metadata" for h in listed(each)]
        true.image_metadata = true.image_metadata.drop(columns=own, errors="ignore")
    if _boxes_are_metadata(true, predicted):
        return read_inputs(
            truth, predictions, beside, replace(options, task="classification"), tables, progress
        )
    if label_sets.are_joined(true, predicted, options):
        shown = tuple(predicted.written_classes)
        options = replace(options, task=multilabel.TASK.name, predicted_classes=shown)
        return read_inputs(truth, predictions, beside, options, tables, progress)
    true, predicted = label_sets.as_label_sets(true, predicted, options)
    if (
        not (true.names_its_images and predicted.names_its_images)
        and not true.image_keys.keys() & predicted.image_keys
    ):
        choose.require_one_order(truth, predictions)
    table = metadata_table(beside["metadata"]) if "metadata" in beside else None
    _check_columns(options, tables, table)

    progress("Linking images and classes", 0.8)
    check_first_class(true, predicted, options)
    files = None if pictures is None else placed(pictures, true, predicted)
    linked = link(true, predicted, options, files, pictures_are_given)
    if true.listed_rows is not None:
        linked = _as_listed(linked, true.listed_rows)
    dataset = linked.dataset
    if "embeddings" in beside:
        embeddings = read_embeddings(
            beside["embeddings"], linked.listed_images, linked.object_image, linked.image_rows
        )
        dataset = replace(dataset, embeddings=embeddings)
    if beside.keys() & TRAINING_FILES:
        progress("Reading the training set", 0.9)
        dataset = with_training(dataset, true, options, *map(beside.get, TRAINING_FILES))
    progress("Linking images and classes", 1.0)
    listed_at = None if true.listed_rows is None else linked.image_rows
    return _with_side_files(dataset, beside.get("hierarchy"), table, options, listed_at)


def _as_listed(linked: Linked, rows: np.ndarray) -> Linked:
    """What lies beside a list is in the list's order, and not in that of the images' ids."""
    places, names = np.argsort(rows), [linked.listed_images[row] for row in rows.tolist()]
    return Linked(linked.dataset, names, places[linked.object_image], places[linked.image_rows])


def _read_maps(
    true: MapSet, predicted: MapSet, beside: dict[str, Any], options: Options, progress: Progress
) -> Dataset:
    if beside.keys() & TRAINING_FILES:
        raise InputError("A training set cannot be read beside label maps. Leave it out.")
    pictures = as_pictures(beside["images"]) if "images" in beside else None
    if isinstance(pictures, PictureList):
        is_named = pictures.names and (true.files or (find(true.images, pictures.names).rows >= 0).any())
        pictures = pictures.by_name() if is_named and true.is_named else pictures.called(true.images)
    dataset = link_maps(true, predicted, pictures, beside.get("classes"), options, progress)
    if "embeddings" in beside:
        rows = np.flatnonzero(np.isin(true.images, dataset.images.names))
        embeddings = read_embeddings(beside["embeddings"], true.images, rows[:0], rows)
        dataset = replace(dataset, embeddings=embeddings)
    table = metadata_table(beside["metadata"]) if "metadata" in beside else None
    return _with_side_files(dataset, beside.get("hierarchy"), table, options)


def _contents(source: Any, options: Options) -> Any:
    """What a path or an upload holds; data in memory stays as it is."""
    return Contents(as_files(source), options) if is_stored(source) else source


def _boxes_are_metadata(true: RawAnnotations, predicted: RawAnnotations) -> bool:
    """A classifier's truth may say where in each image its one object is."""
    is_one_each = len(true) == len(set(true.image.tolist())) if true.columns and true.has_classes else False
    return is_one_each and not true.is_classification and predicted.is_classification and len(predicted) > 0


def _check_columns(options: Options, tables: list[TableReading], metadata: Table | None) -> None:
    """A mistyped header must not fall back on the usual one."""
    for option in ("columns", "truth_columns"):
        for role, chosen in getattr(options, option).items():
            wanted = (
                "truth" if option != "columns" else "predictions" if role in ("prediction", "score") else None
            )
            headers = [header for table in tables if wanted in (None, table.role) for header in table.headers]
            headers += metadata.headers if metadata and role == "image" else ()
            if headers and (lacking := set(listed(chosen)) - set(headers)):
                raise InputError(
                    f'No table has the column {examples(lacking)}, which was chosen as "{role}". '
                    f"The columns are {examples(dict.fromkeys(headers), 8)}."
                )


def _only_model(bundle: Bundle, source: str) -> Files | None:
    if not bundle.predictions:
        if bundle.is_one_table:
            return None  # its reader asks which column is the prediction
        raise InputError(f"{source} holds no predictions. Add them, or give them as the second input.")
    if len(bundle.predictions) > 1:
        raise InputError(
            f"{source} holds the predictions of several models: {examples(bundle.predictions, 5)}. "
            "Give one of them as the second input."
        )
    return next(iter(bundle.predictions.values()))


def by_written_class(mapping: Mapping[Any, Any]) -> dict[str, str]:
    if not isinstance(mapping, Mapping):
        raise InputError(
            'The option "class_mapping" maps a predicted class to a true one, as in {"0": "cat"}.'
        )
    return {str(as_key(key)): str(name) for key, name in mapping.items()}


def _with_classes(options: Options, classes: Any, truth: RawAnnotations) -> Options:
    """`classes` lists the names by number, or links each predicted class to a name."""
    if not isinstance(classes, Mapping):
        return options if classes is None else replace(options, listed_classes=read_class_names(classes))
    chosen = by_written_class(classes)
    # If the truth has only numbers and the mapping gives them all new names, it names both sides.
    numbers = set(truth.written_classes)
    is_unnamed = truth.class_names is None and truth.listed_names is None
    names_both = chosen and is_unnamed and numbers <= chosen.keys() and numbers.isdisjoint(chosen.values())
    names: dict[Key, str] | None = {as_key(key): name for key, name in chosen.items()} if names_both else None
    return replace(options, listed_classes=names, class_mapping=chosen | dict(options.class_mapping))


def _with_side_files(
    dataset: Dataset,
    hierarchy: Any,
    metadata: Table | None,
    options: Options,
    listed_at: np.ndarray | None = None,
) -> Dataset:
    classes, images, notes = dataset.classes, dataset.images, list(dataset.reading.notes)
    if hierarchy is not None:
        groups, said = read_hierarchy(hierarchy, classes.names)
        classes, notes = replace(classes, groups=groups), notes + said
    if metadata is not None:
        images, said = with_metadata(images, metadata, options, listed_at)
        notes += said
    notes += almost_numeric(images.metadata) + almost_numeric(dataset.objects.metadata)
    return replace(
        dataset, classes=classes, images=images, reading=replace(dataset.reading, notes=tuple(notes))
    )
