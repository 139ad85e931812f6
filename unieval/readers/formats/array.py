"""Arrays in row order: a label an image, or a row of scores an image."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from unieval.core.errors import InputError
from unieval.core.words import examples
from unieval.readers.formats import label_sets
from unieval.readers.formats.classification import (
    are_fractions,
    from_labels,
    from_one_score,
    from_scores,
)
from unieval.readers.formats.format import Format, Opening, Request
from unieval.readers.io.arrays import as_array, load_array
from unieval.readers.raw import RawAnnotations


def read_array(data: Any, request: Request) -> RawAnnotations:
    source = request.title

    def as_label_sets(cells: Any) -> RawAnnotations | None:
        return label_sets.from_cells(
            request, source, "Lists of labels", cells, lambda row: f"{source}, row {row + 1}"
        )

    if _are_lists_of_labels(data) and (listed := as_label_sets(data)) is not None:
        return listed
    values = as_array(data, source)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim == 2 and values.dtype.kind in "fiub" and values.shape[1]:
        if request.role == "predictions" and _are_ranked_classes(values, request.true_classes):
            raise InputError(
                f"{source}: each row holds class numbers, as from topk, and not a score a class. "
                "Give the scores, or only the column of the first choices."
            )
        scores = values if values.dtype in (np.float32, np.float64) else values.astype(np.float32)
        raw = from_scores(source, "Array of scores", scores, list(range(values.shape[1])))
        return label_sets.from_flags(request, raw) if request.role == "truth" else raw
    if values.ndim != 1 or values.dtype.kind not in "fiubUSO":
        raise InputError(
            f"{source}: expected one label an image, or one row of scores an image, but got "
            f"{type(data).__name__} of shape {values.shape}."
            + " If these are batches, join them, or use unieval.Evaluator."
            * (values.ndim == 3)
        )
    if values.dtype.kind == "f" and (are_fractions(values) or _are_one_logit_each(values, request)):
        return from_one_score(request, "Array of scores", values.astype(float))
    if values.dtype.kind in "fO":
        is_label = [
            isinstance(value, str | int | np.integer) or _is_whole(value) for value in values.tolist()
        ]
        if not all(is_label):
            row = is_label.index(False)
            raise InputError(
                f"{source}, row {row + 1}: {examples([values[row]])} is not a class. Give a name "
                "or a whole number."
            )
    if values.dtype.kind == "S":
        values = np.char.decode(values, errors="replace")
    values = values.astype(values.dtype.newbyteorder("="))
    listed = as_label_sets(values)
    return from_labels(source, "Array of labels", values) if listed is None else listed


def _are_lists_of_labels(data: Any) -> bool:
    """Lists of numbers that are all as long are rows of an array instead."""
    if not isinstance(data, list | tuple | pd.Series) or not all(
        isinstance(cell, list | tuple | set) for cell in data
    ):
        return False
    kind = str | int if len(set(map(len, data))) > 1 else str
    return all(isinstance(each, kind) for cell in data for each in cell)


def _are_one_logit_each(values: np.ndarray, request: Request) -> bool:
    """As a model of two classes gives them, before the sigmoid."""
    is_possible = request.role == "predictions" and len(request.true_classes) <= 2
    return is_possible and bool((values < 0).any() and (values % 1 > 0).mean() > 0.5)


def _are_ranked_classes(values: np.ndarray, true_classes: Sequence[str]) -> bool:
    """Whole numbers that never repeat in a row, and are no larger than a class's number."""
    if values.dtype.kind not in "iu" or not len(values):
        return False
    rows = np.sort(values[:1000], axis=1)
    is_in_range = rows.min() >= 0 and 1 < rows.max() <= max(len(true_classes), values.shape[1] - 1)
    return bool(is_in_range and np.diff(rows, axis=1).all())


def _is_whole(value: Any) -> bool:
    return isinstance(value, float) and value.is_integer()


def _recognises(opening: Opening) -> bool:
    # Ultralytics leaves a .cache beside its labels.
    return opening.data.startswith(b"\x93NUMPY") and opening.ending != ".cache"


FORMAT = Format(
    name="Array",
    recognises=_recognises,
    read=lambda request: read_array(load_array(request.files, request.name), request),
    has_scores=lambda opening: bool(re.search(rb"'descr': '.f.*'shape': \(\d+, \d\d*\)", opening.data[:200])),
)
