"""One class an image: from labels, scores, a folder a class, or Ultralytics' text output."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from unieval.model.errors import InputError
from unieval.model.words import examples
from unieval.readers.side import Side, class_columns, repeated
from unieval.readers.sources import Files, base, below_shared_folder, folder

SEVERAL_LABELS = "Several labels an image are not supported; export one class an image."


def from_labels(source: str, format: str, labels: Any, where: Callable[[int], str] | None = None) -> Side:
    side = Side(
        source=source,
        format=format,
        where=where or (lambda row: f"{source}, row {row + 1}"),
        image=np.arange(len(labels), dtype=np.int32),
        **class_columns(labels),
    )
    _refuse_joined_labels(side)
    return side


def _refuse_joined_labels(side: Side) -> None:
    """A label such as "cat;dog" is several labels when its parts are labels too."""
    names = set(side.class_names or ())
    for index, name in enumerate(side.class_names or ()):
        parts = [part.strip(" '\"") for part in re.split(r"[;|,]", name.strip("[]"))]
        if len(set(parts)) > 1 and (set(parts) <= names or name.startswith("[")):
            side.refuse(side.label == index, f'"{name}" is more than one label. {SEVERAL_LABELS}')


def from_scores(source: str, format: str, scores: np.ndarray, headers: list[Any]) -> Side:
    if (twice := repeated(headers)) is not None:
        raise InputError(f'{source}: two columns hold scores for "{twice}". Remove one.')
    classes = class_columns(headers)
    keys = classes.get("class_ids") or classes["class_names"]
    in_column_order = [keys[index] for index in classes["label"]]
    if len(keys) < len(headers):
        raise InputError(f"{source}: two of the columns {examples(headers)} name one class. Remove one.")
    return Side(
        source=source,
        format=format,
        where=lambda row: f"{source}, row {row + 1}",
        image=np.arange(len(scores), dtype=np.int32),
        label=scores.argmax(axis=1).astype(np.int32),
        class_scores=scores,
        class_ids=in_column_order if "class_ids" in classes else None,
        class_names=None if "class_ids" in classes else in_column_order,
    )


def are_fractions(values: np.ndarray) -> bool:
    return bool((values % 1 > 0).any() and values.min() >= 0 and values.max() <= 1)


def from_one_score(source: str, format: str, score: np.ndarray, true_classes: Sequence[str]) -> Side:
    if len(true_classes) > 2:
        raise InputError(
            f"{source}: one score an image can only tell two classes apart, but the truth has "
            f"{len(true_classes):,}. Give the predicted classes, or a score column a class."
        )
    side = from_scores(source, format, np.column_stack([1 - score, score]), [0, 1])
    side.note("one score an image was read as the probability of the second of two classes.")
    return side


def settle_binary_score(side: Side, score: np.ndarray) -> None:
    """Of two classes, a model often reports one's probability, whichever it predicts.

    Then a threshold parts the classes, and the lower one's scores are too low to be confidence in it.
    """
    if len(side.written_classes) != 2 or not are_fractions(score):
        return
    scored = int(side.label[score.argmax()])
    others = score[side.label != scored]
    if others.max() <= score[side.label == scored].min() and others.min() < min(0.5, score.max()):
        side.class_scores = np.column_stack([1 - score, score] if scored else [score, 1 - score])
        side.note(
            f'the score was read as the probability of "{side.written_classes[scored]}", because every '
            "image predicted as the other class has a lower one.",
            True,
        )


def as_truth(side: Side, values: np.ndarray) -> Side:
    """Columns of 0 and 1 are labels. Anything else stays scores, which no truth may have."""
    if np.isin(values, (0, 1)).all():
        side.refuse(values.sum(axis=1) != 1, f"it does not mark exactly one class. {SEVERAL_LABELS}")
        side.class_scores = None
    return side


def read_class_folders(files: Files, pictures: list[str]) -> Side:
    """Pictures in a folder named after their class."""
    if not all(map(folder, pictures)) or len(set(map(folder, pictures))) < 2:
        raise InputError(
            f"{files.name} holds images but no labels. Add the annotation files, or put each image in a "
            "folder named after its class."
        )
    side = from_labels(files.name, "A folder a class", [base(folder(name)) for name in pictures])
    side.image_names = below_shared_folder(pictures)
    return side


def read_ranked_lines(files: Files, names: list[str]) -> Side:
    """A file an image, of `probability name` lines, as Ultralytics' classifiers write."""
    best = []
    for name in names:
        lines = [line.split(maxsplit=1) for line in files.text(name).splitlines() if line.strip()]
        try:
            best.append(
                max(((float(score), label.strip()) for score, label in lines), key=lambda pair: pair[0])
            )
        except ValueError as error:
            raise InputError(
                f"{files.title(name)}: expected lines of a probability and a class name."
            ) from error
    side = from_labels(files.name, "Ultralytics classification text", [label for _, label in best])
    side.image_names, side.score = names, np.array([score for score, _ in best])
    side.where = lambda row: files.title(names[row])
    return side
