"""The readings that a question offers, each really read, and drawn so that they can be told apart.

Nothing here is matched or coloured by outcome: a model's score must not choose how it is read.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from unieval.core.answers import Answer
from unieval.core.dataset import Dataset
from unieval.core.errors import AmbiguousInput, InputError
from unieval.core.words import counted
from unieval.dashboard.sections.data.preview import UNCLUTTERED, with_few_labels
from unieval.dashboard.state import caches
from unieval.imaging.marks import Mark, bounds
from unieval.store import Run
from unieval.views.common import picture, table
from unieval.views.common.maps import panels
from unieval.views.common.markup import NOTHING, Markup, tag

_PROBED_IMAGES, _ROWS, _FURTHER_QUESTIONS = 60, 5, 3
_MOST_MARKS = 12  # of each side


@dataclass(frozen=True)
class Candidate:
    answer: Answer
    markup: Markup  # empty if it cannot be read
    caption: str


def candidates(run: Run, model: str, task: str | None, answers: Sequence[Answer]) -> tuple[Candidate, ...]:
    read = [_read(run, model, task, answer, _FURTHER_QUESTIONS) for answer in answers]
    datasets = [dataset for dataset, _ in read if dataset]
    names = _telling_images(datasets) if datasets else []
    made = []
    for answer, (dataset, remark) in zip(answers, read, strict=True):
        if dataset is None:
            made.append(Candidate(answer, NOTHING, remark))
            continue
        rows = _rows(dataset, names) or _rows(dataset, _telling_images([dataset]))
        counts = [counted(len(dataset.predictions), "prediction"), counted(len(dataset.images), "image")]
        sizes = f"In all, {' on '.join(counts)}."
        if dataset.task.is_dense:
            markup, sizes = panels(dataset, rows[0]), f"This is {dataset.images.names[rows[0]]}."
        elif dataset.task.has_shapes:
            markup = _picture(dataset, rows[0], datasets)
            sizes = f"This is {dataset.images.names[rows[0]]}. {sizes}"
        else:
            markup = _first_rows(dataset, rows)
        made.append(Candidate(answer, markup, f"{sizes} {remark}"))
    return tuple(made)


def _read(run: Run, model: str, task: str | None, answer: Answer, more: int) -> tuple[Dataset | None, str]:
    run = run.with_choices(run.model_id(model), run.choices(model).answered(answer.options))
    try:
        return caches.loaded(run, model, task).dataset, ""
    except AmbiguousInput as question:
        following = list(question.answers[:1])
        if not following and question.classes:
            following = [Answer("", {"class_mapping": {name: name for name in question.classes[0]}})]
        if following and more and (read := _read(run, model, task, following[0], more - 1)[0]):
            return read, "Another question follows" + (
                "; this shows its first answer." if question.answers else ", about the classes."
            )
        return None, f"Another question follows. {question.question}"
    except InputError as error:
        return None, f"This does not read yet. {error}"


def _rows(dataset: Dataset, names: Sequence[str]) -> list[int]:
    rows = {name: row for row, name in enumerate(dataset.images.names)}
    return [rows[name] for name in names if name in rows]


def _telling_images(datasets: Sequence[Dataset]) -> list[str]:
    """A few that all readings have: at best with a picture and both sides, and where the readings differ."""
    first = datasets[0]
    shared = reduce(set.intersection, (set(each.images.names) for each in datasets))
    objects, predictions = (
        np.bincount(side.image, minlength=len(first.images)) for side in (first.objects, first.predictions)
    )
    has_picture = first.pictures.found if first.pictures else objects > 0
    best_first = np.lexsort([np.maximum(objects, UNCLUTTERED), ~has_picture, predictions == 0, objects == 0])
    names = [name for row in best_first if (name := first.images.names[row]) in shared][:_PROBED_IMAGES]
    shown = [[_shown(each, row) for row in _rows(each, names)] for each in datasets]
    variety = {name: len(set(ways)) for name, *ways in zip(names, *shown, strict=True)}
    return sorted(names, key=lambda name: -variety[name])[:_ROWS]


def _shown(dataset: Dataset, image: int) -> tuple[object, ...]:
    if dataset.task.has_shapes:
        return tuple((mark.box, mark.label) for mark in _marks(dataset, image))
    return _cells(dataset, image)


def _marks(dataset: Dataset, image: int) -> list[Mark]:
    """The first objects, and as many of the most confident predictions."""
    objects = np.flatnonzero(dataset.objects.image == image)[:_MOST_MARKS]
    predictions, score = np.flatnonzero(dataset.predictions.image == image), dataset.predictions.score
    if score is not None:
        predictions = predictions[np.argsort(-score[predictions], kind="stable")]
    return [picture.object_mark(dataset, row) for row in objects] + [
        picture.prediction_mark(dataset, row) for row in predictions[: max(len(objects), 1)]
    ]


def _picture(dataset: Dataset, image: int, others: Sequence[Dataset]) -> Markup:
    marks, images = _marks(dataset, image), dataset.images
    if np.isnan(images.width[image]) and not dataset.normalised:  # One frame must hold every reading.
        alike = (each for each in others if each.task.has_shapes and not each.normalised)
        every = (_marks(each, row) for each in alike for row in _rows(each, [images.names[image]]))
        x, y, width, height = bounds([mark.box for some in every for mark in some]) or (0, 0, 1, 1)
        across, down = (np.full(len(images), np.ceil(max(far, 1) * 1.1)) for far in (x + width, y + height))
        dataset = replace(dataset, images=replace(images, width=across, height=down))
    marked = picture.marked(dataset, image, with_few_labels(marks), height=250)
    return tag("div.reading-candidate", marked, picture.legend(marks))


def _cells(dataset: Dataset, image: int) -> tuple[str, ...]:
    true, predicted = (np.flatnonzero(side.image == image) for side in (dataset.objects, dataset.predictions))
    names, score = dataset.classes.names, dataset.predictions.score
    if score is not None:
        predicted = predicted[np.argsort(-score[predicted])][: max(len(true), 1)]
    said = [
        names[dataset.predictions.label[row]] + ("" if score is None else f" {score[row]:.2f}")
        for row in predicted
    ]
    labels = [names[label] for label in dataset.objects.label[true]]
    return dataset.images.names[image], ", ".join(labels) or "–", ", ".join(said) or "–"


def _first_rows(dataset: Dataset, images: Sequence[int]) -> Markup:
    rows = [table.Row([table.text(cell) for cell in _cells(dataset, image)]) for image in sorted(images)]
    return table.table(["Image", "True", "Predicted"], rows)
