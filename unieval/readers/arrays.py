"""Arrays, in .npy files or in memory."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np

from unieval.model.errors import InputError
from unieval.model.words import examples
from unieval.readers.classification import (
    are_fractions,
    as_truth,
    from_labels,
    from_one_score,
    from_scores,
)
from unieval.readers.side import Role, Side
from unieval.readers.sources import Files


def load_array(files: Files, name: str) -> np.ndarray:
    """A .npy file, as a view of its bytes. Nothing in it is unpickled."""
    data, source = files.read(name), files.title(name)
    stream = io.BytesIO(data)
    try:
        is_first_version = np.lib.format.read_magic(stream) == (1, 0)
        read_header = (
            np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
        )
        shape, by_column, dtype = read_header(stream)
        if not dtype.hasobject:
            return np.frombuffer(data, dtype, offset=stream.tell()).reshape(
                shape, order="F" if by_column else "C"
            )
    except Exception as error:  # numpy's parser of headers raises many kinds
        raise InputError(f"{source} is a damaged or cut-off .npy file. Save it again.") from error
    raise InputError(f"{source} holds pickled objects, which are not supported. Save numbers or text in it.")


def as_array(data: Any, source: str) -> np.ndarray:
    try:
        return np.asarray(data)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"{source}: expected an array, with the same count of values in every row."
        ) from error


def read_array(data: Any, source: str, role: Role, true_classes: Sequence[str]) -> Side:
    """Labels, or a score column a class, in row order."""
    values = as_array(data, source)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim == 2 and values.dtype.kind in "fiub" and values.shape[1]:
        if role == "predictions" and _are_ranked_classes(values, true_classes):
            raise InputError(
                f"{source}: each row holds class numbers, as from topk, and not a score a class. "
                "Give the scores, or only the column of the first choices."
            )
        scores = values if values.dtype in (np.float32, np.float64) else values.astype(np.float32)
        side = from_scores(source, "Array of scores", scores, list(range(values.shape[1])))
        return as_truth(side, values) if role == "truth" else side
    if values.ndim != 1 or values.dtype.kind not in "fiubUSO":
        raise InputError(
            f"{source}: expected one label an image, or one row of scores an image, but got "
            f"{type(data).__name__} of shape {values.shape}."
        )
    if values.dtype.kind == "f" and are_fractions(values):
        return from_one_score(source, "Array of scores", values, true_classes)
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
    return from_labels(source, "Array of labels", values.astype(values.dtype.newbyteorder("=")))


def _are_ranked_classes(values: np.ndarray, true_classes: Sequence[str]) -> bool:
    """Whole numbers that never repeat in a row, and are no larger than a class's number."""
    if values.dtype.kind not in "iu" or not len(values):
        return False
    rows = np.sort(values[:1000], axis=1)
    is_in_range = rows.min() >= 0 and 1 < rows.max() <= max(len(true_classes), values.shape[1] - 1)
    return bool(is_in_range and np.diff(rows, axis=1).all())


def _is_whole(value: Any) -> bool:
    return isinstance(value, float) and value.is_integer()
