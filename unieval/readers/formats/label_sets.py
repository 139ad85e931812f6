"""Several labels an image: when files mean that, and their rows as one label each.

A few images with two labels, or none, are as likely a slip in a table of one label an image. So only many
settle the task, and a few raise a question.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from pandas.api.types import is_object_dtype

from unieval.core.answers import Answer
from unieval.core.errors import AmbiguousInput, InputError
from unieval.core.words import counted, examples
from unieval.readers import limits
from unieval.readers.formats.classification import from_labels
from unieval.readers.formats.format import Request
from unieval.readers.keys import factorize
from unieval.readers.raw import RawAnnotations, class_columns, take_rows
from unieval.readers.tag_text import as_cell, separator_of, split
from unieval.tasks import classification, multilabel

SEVERAL = Answer("An image can have any number of labels", {"task": multilabel.TASK.name})
JOINED = Answer("Each combination is one class", {"task": classification.TASK.name})
_FEWEST, _LEAST_SHARE, _LEAST_SHARE_OF_ROWS = 5, 0.01, 0.1


def are_expected(request: Request) -> bool:
    """Whether the user, or the truth, has said that an image can have several labels."""
    return request.options.wants_label_sets or bool(request.truth is not None and request.truth.label_sets)


def _settle(request: Request, labels: np.ndarray, least_share: float, fault: str, *more: Answer) -> None:
    """Ask, unless `labels`, which counts each image's, shows that the truth has several an image."""
    is_plain = np.count_nonzero(labels > 1) >= max(_FEWEST, least_share * len(labels))
    if not are_expected(request) and not (is_plain and request.role == "truth" and not request.options.task):
        raise AmbiguousInput(
            f"{fault} Several labels an image, or a mistake?",
            [SEVERAL, *more],
            "If it is a mistake, correct it.",
        )


def from_cells(
    request: Request, source: str, format: str, values: Iterable[Any], where: Callable[[int], str]
) -> RawAnnotations | None:
    """A cell an image. None if each holds one class, and nothing else says that it could hold more."""
    is_expected, options = are_expected(request), request.options
    codes, cells = _distinct(values)
    known = request.true_classes or options.predicted_classes or (options.listed_classes or {}).values()
    separator = None if options.task and not is_expected else separator_of(cells, list(known), is_expected)
    if not is_expected and separator is None and not any(isinstance(cell, tuple) for cell in cells):
        return None
    tags = [split(cell, separator) for cell in cells]
    counts = np.array(list(map(len, tags)), int)[codes]
    if not is_expected and (counts == 1).all():
        return None
    if not is_expected:
        row = int(np.argmax(counts > 1 if (counts > 1).any() else counts != 1))
        fault = f"{where(row)}: {examples([cells[codes[row]]])} is {counted(counts[row], 'label')}."
        _settle(request, counts, _LEAST_SHARE, fault, *[JOINED] * bool(separator and counts.all()))
    image = np.repeat(np.arange(len(codes), dtype=np.int32), counts)
    return RawAnnotations(
        source=source,
        format=format,
        where=lambda row: where(int(image[row])),
        image=image,
        image_count=len(codes),
        label_sets="listed",
        **class_columns([tag for code in codes.tolist() for tag in tags[code]]),
    )


def from_counts(request: Request, raw: RawAnnotations) -> RawAnnotations:
    """A row a label, where an image may turn out to have several or none."""
    counts = np.bincount(raw.image, minlength=raw.image_count)
    if (counts == 1).all() and not are_expected(request):
        return raw
    at = int(np.argmax(counts != 1))
    _settle(
        request, counts, _LEAST_SHARE, f"{raw.source}, image {at + 1} has {counted(counts[at], 'label')}."
    )
    return replace(raw, label_sets="listed")


def _distinct(values: Any) -> tuple[np.ndarray, list[Any]]:
    """Each value's place among the distinct cells, and those."""
    if hasattr(values, "dtype") and not is_object_dtype(values):
        codes, distinct = factorize(values)
        return codes, [*map(as_cell, distinct), *[""] * bool((codes < 0).any())]
    place: dict[Any, int] = {}
    return np.array([place.setdefault(as_cell(value), len(place)) for value in values], int), list(place)


def from_choices(
    request: Request, source: str, format: str, records: dict[int, tuple[str, list[str]]], noun: str
) -> RawAnnotations:
    """Each numbered record is an image and its classes. With one class an image, those with none drop out."""
    is_several = are_expected(request) or any(len(chosen) > 1 for _, chosen in records.values())
    numbers = [number for number, (_, chosen) in records.items() if chosen or is_several]
    names, cells = ([records[number][part] for number in numbers] for part in (0, 1))

    def where(row: int) -> str:
        return f"{source}, {noun} {numbers[row]}"

    raw = from_cells(request, source, format, cells, where) if is_several else None
    raw = from_labels(source, format, [cell[0] for cell in cells], where) if raw is None else raw
    name_images(request, raw, names)
    return raw


def are_marks(values: np.ndarray) -> bool:
    """Whether all are 0 or 1, or else blank or -1, as uncertain labels are written."""
    return bool(np.isin(np.nan_to_num(values), (-1, 0, 1)).all())


def from_flags(request: Request, raw: RawAnnotations) -> RawAnnotations:
    """A truth's columns of 0 and 1 are labels. Anything else stays scores, which no truth may have."""
    values = raw.class_scores
    assert values is not None
    if not are_marks(values):
        return raw
    is_open = ~np.isin(values, (0, 1))
    raw.refuse(np.asarray(is_open.any(axis=1)), "a label is blank or -1. Write 0 or 1 for each.")
    counts = values.sum(axis=1)
    if (counts == 1).all() and not are_expected(request):
        return replace(raw, class_scores=None)
    _settle(
        request, counts, _LEAST_SHARE, f"{raw.first_of(counts != 1)}: it does not mark exactly one class."
    )
    return from_columns(raw)


def from_columns(raw: RawAnnotations) -> RawAnnotations:
    """A row for each score of a table with a column a class; or, if all are 0 or 1, for each 1."""
    values, where = raw.class_scores, raw.where
    assert values is not None
    are_flags = bool(np.isin(values, (0, 1)).all())
    limits.check(0 if are_flags else values.size, limits.ANNOTATIONS, raw.source, "scores")
    rows, label = np.nonzero(values if are_flags else np.ones(values.shape, bool))
    return replace(
        raw,
        where=lambda row: where(int(rows[row])),
        image=raw.image[rows],
        label=label.astype(np.int32),
        score=None if are_flags else values.ravel().astype(float),
        class_scores=None,
        label_sets="flagged" if are_flags else "scored",
    )


def name_images(request: Request, raw: RawAnnotations, written: Any) -> None:
    """`written` has a name for each of its images so far. One that repeats is a row a label, or a mistake."""
    codes, names = factorize(written)
    rows, raw.image = raw.image, codes[raw.image]
    raw.image_names = [str(name) for name in names]
    if len(names) == len(codes):
        return
    first = np.unique(codes, return_index=True)[1]
    is_again = first[raw.image] != rows
    is_copy = np.ones(len(raw), bool)
    is_copy[np.unique(raw.image.astype(np.int64) << 32 | raw.label, return_index=True)[1]] = False
    has_columns = raw.class_scores is not None or raw.label_sets == "flagged"
    faulty = is_copy if is_copy.any() and not has_columns else is_again
    if faulty.any():
        row = int(faulty.argmax())
        fault = f'{raw.where(row)}: the image "{names[raw.image[row]]}" is listed twice'
        if has_columns or is_copy.any():
            raise InputError(f"{fault}{'' if has_columns else ' with one class'}. Remove one of its rows.")
        _settle(request, np.bincount(raw.image), _LEAST_SHARE_OF_ROWS, f"{fault}.")
    raw.label_sets, raw.omits_empty_images = raw.label_sets or "listed", len(raw) == len(codes)
    raw.image_metadata = take_rows(raw.image_metadata, first)
