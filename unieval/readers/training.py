"""The training set: labels in any format, read as a truth with no predictions."""

from dataclasses import replace
from typing import Any

from unieval.core.answers import Answer
from unieval.core.dataset import Dataset, Training
from unieval.core.errors import AmbiguousInput, InputError
from unieval.core.reading import Note
from unieval.core.words import counted, examples
from unieval.readers import choose
from unieval.readers.contents import Contents
from unieval.readers.formats.format import Request
from unieval.readers.io.files import as_files, is_stored
from unieval.readers.keys import spelling
from unieval.readers.linking import splits
from unieval.readers.linking.classes import name_true_classes
from unieval.readers.linking.link import link
from unieval.readers.linking.repeats import namesakes, repeated_images
from unieval.readers.memory.inputs import as_sides
from unieval.readers.memory.pictures import as_pictures, placed
from unieval.readers.options import Options
from unieval.readers.raw import RawAnnotations, no_predictions
from unieval.readers.shared_truth import apart_once
from unieval.readers.side_files.metadata import metadata_table, with_metadata

_OWN_OPTIONS = {"truth_box_format": "training_box_format", "truth_columns": "training_columns"}


def with_training(
    dataset: Dataset, truth: RawAnnotations, options: Options, source: Any, images: Any, metadata: Any
) -> Dataset:
    if source is None:
        raise InputError("The training set's pictures and metadata need its labels too.")
    # Labels that only number their classes number them as the truth does.
    names = dict(zip(truth.class_ids or (), truth.class_names or (), strict=False))
    own = Options(
        truth_box_format=options.training_box_format,
        truth_columns=options.training_columns or options.columns_of("truth"),
        listed_classes=names or options.listed_classes,
    )
    try:
        key = repr(own), dataset.task.name, options.truth_box_format
        labels = apart_once(key, lambda: _read(source, images, own, dataset, truth, options.truth_box_format))
        if metadata is not None:
            described, said = with_metadata(labels.images, metadata_table(metadata), own)
            reading = replace(labels.reading, notes=(*labels.reading.notes, *said))
            labels = replace(labels, images=described, reading=reading)
    except AmbiguousInput as question:
        raise _about_training(question) from question
    except InputError as error:
        raise InputError(f"The training set: {error}") from error
    labels = _in_the_truths_spelling(labels, dataset)
    training = Training(labels, repeated_images(dataset, labels))
    notes = (*dataset.reading.notes, *_notes(dataset, training))
    return replace(dataset, training=training, reading=replace(dataset.reading, notes=notes))


def _read(
    source: Any,
    images: Any,
    options: Options,
    dataset: Dataset,
    truth: RawAnnotations,
    truths_boxes: str | None,
) -> Dataset:
    source, _, own_pictures = as_sides(source, None, options)
    images = own_pictures if images is None else images
    files = as_files(source) if is_stored(source) else None
    if dataset.task.is_multilabel:
        options = replace(options, task=dataset.task.name, predicted_classes=dataset.classes.names)
    request = Request(role="truth", options=options, expects_boxes=dataset.task.has_shapes)
    raw = choose.read_annotations(source if files is None else Contents(files, options), request)
    if not len(raw):
        raise InputError(f"{raw.source} holds no labels.")
    if raw.is_classification and dataset.task.has_shapes:
        raise InputError(f"{raw.source} holds one class an image, but the ground truth holds boxes or masks.")
    name_true_classes(raw, options)
    # One tool wrote both, so what was said of the truth's boxes holds for these.
    is_alike = raw.format == truth.format and raw.columns == truth.columns
    options = replace(
        options,
        truth_box_format=options.truth_box_format or (truths_boxes if is_alike else None),
        task=dataset.task.name if dataset.task.shapes in raw.kinds_of_shape else None,
        split=next((name for name in splits.find_splits(raw) if name.startswith("train")), None),
    )
    pictures = files if images is None else placed(as_pictures(images), raw, None)
    return link(raw, no_predictions(), options, pictures, images is not None).dataset


def _about_training(question: AmbiguousInput) -> InputError:
    """Answers that name the truth's options would change how the truth is read."""
    answers = [
        Answer(
            answer.title.replace("The truth's", "The training set's"),
            {_OWN_OPTIONS[name]: value for name, value in _about_truth(answer).items()},
        )
        for answer in question.answers
        if _about_truth(answer).keys() <= _OWN_OPTIONS.keys()
    ]
    text = f"The training set: {question.question}"
    return AmbiguousInput(text, answers) if answers else InputError(text)


def _about_truth(answer: Answer) -> dict[str, Any]:
    return {"truth_columns" if name == "columns" else name: each for name, each in answer.options.items()}


def _in_the_truths_spelling(labels: Dataset, dataset: Dataset) -> Dataset:
    known, own = set(dataset.classes.names), set(labels.classes.names)
    loosely = {spelling(name): name for name in known - own}
    names = tuple(
        name if name in known else loosely.pop(spelling(name), name) for name in labels.classes.names
    )
    if known.isdisjoint(names):
        raise InputError(
            f"The training set has the classes {examples(names)}, but the ground truth has "
            f"{examples(dataset.classes.names)}. Give both the same names."
        )
    return replace(labels, classes=replace(labels.classes, names=names))


def _notes(dataset: Dataset, training: Training) -> list[Note]:
    notes = [Note(f"The training set: {each.finding}") for each in training.labels.reading.notes]
    total, repeated = counted(len(dataset.images), "test image"), training.repeated
    if repeated:
        verb = "is" if len(repeated) == 1 else "are"
        text = f"{len(repeated):,} of {total} {verb} also in the training set ({examples(repeated)})."
        notes.append(Note(f"{text} That flatters the model, so take them out of one of the two.", True))
    has_evidence = dataset.task.has_shapes or (dataset.pictures and training.labels.pictures)
    if not has_evidence and (shared := namesakes(dataset, training.labels)):
        text = f"{len(shared):,} of {total} have the name of a training image."
        notes.append(Note(f"{text} Only both sets' pictures can show whether they are the same."))
    return notes
