"""A batch of a validation loop, copied out of its tensors; and many of them as the two sides."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unieval.core.errors import InputError
from unieval.core.words import counted
from unieval.readers.formats.listed.records import Keyed, Record, Records
from unieval.readers.io.arrays import as_array, is_array
from unieval.readers.io.files import Deferred, Files, below_shared_folder, is_stored
from unieval.readers.keys import Key
from unieval.readers.memory.dicts import as_id
from unieval.readers.memory.inputs import as_boxes, as_side
from unieval.readers.memory.maps import PackedMap
from unieval.readers.memory.pictures import PictureList, as_entries, as_pictures

_TARGETS, _PREDICTIONS = "The batch's targets", "The batch's predictions"
_SHAPES, _MAPS, _LABELS = "objects", "label maps", "labels"


@dataclass(frozen=True, eq=False)
class Batch:
    """Each side has an item an image: a record, a packed map, or a row of labels or scores."""

    token: bytes  # tells a batch that has come twice, as through two copies of one evaluator
    kind: str
    truth: Any
    predictions: Any
    keys: Sequence[Key] | None
    pictures: Sequence[Path | bytes] | None

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def form(self) -> str:
        """What all batches must have in common."""
        scores = self.predictions
        width = f" with {scores.shape[1]} scores" if is_array(scores) and scores.ndim == 2 else ""
        return f"{self.kind}{width}, {'with' if self.keys else 'without'} ids"


Sample = tuple[Batch, int]


def as_batch(predictions: Any, targets: Any, images: Any, ids: Any, task: str | None) -> Batch:
    true, said = as_boxes(
        as_side(targets, _TARGETS, is_batch=True), as_side(predictions, _PREDICTIONS, is_batch=True), task
    )
    if is_array(true) and not true.ndim:  # a batch of one, squeezed
        true, said = true[None], said[None] if is_array(said) and said.shape[:1] != (1,) else said
    paths = said.pictures if isinstance(said, Records) and images is None else None
    truth, predicted = _items(true, _TARGETS), _items(said, _PREDICTIONS)
    if len(truth) != len(predicted):
        raise InputError(
            f"The batch has predictions for {counted(len(predicted), 'image')}, and targets for "
            f"{len(truth):,}. Give both with an item for each image, also for one with no objects."
        )
    if isinstance(true, Records) or isinstance(said, Records):
        kind, keys = _SHAPES, _keys_of(true, said)
    elif len(truth) and getattr(truth[0], "ndim", 0) > 1:
        kind, keys = _MAPS, None
        truth, predicted = _packed(truth, predicted)
    else:
        kind, keys = _LABELS, None
    truth = truth if kind == _MAPS or isinstance(true, Records) else _copied(truth, _TARGETS)
    predicted = predicted if kind == _MAPS or isinstance(said, Records) else _copied(predicted, _PREDICTIONS)
    if _has_scores(truth) and not _has_scores(predicted):
        raise InputError(
            "The batch's targets have scores. update takes the predictions first, then the targets."
        )
    if paths and all(isinstance(path, str) for path in paths):
        images = paths
    pictures = None if images is None else _pictures(images, len(truth))
    if ids is not None:
        keys = [as_id(each) for each in _one_each(ids, len(truth), "ids")]
    elif keys is None and pictures and all(isinstance(each, Path) for each in pictures):
        keys = list(map(str, pictures))
    return Batch(os.urandom(16), kind, truth, predicted, keys, pictures)


def _items(side: Any, title: str) -> Any:
    if isinstance(side, Records):
        return side.items
    if is_stored(side):
        raise InputError("update takes a batch in memory. For files, use unieval.evaluate.")
    if isinstance(side, pd.Series):
        return side.tolist()
    if is_array(side) and side.ndim:
        return side
    if isinstance(side, list | tuple) and not any(isinstance(item, Mapping) for item in side[:1]):
        return side
    raise InputError(
        f'{title}: expected an array, or a list with an item for each image, such as a dict with "boxes" '
        f'and "labels". It is a {type(side).__name__} that is neither.'
    )


def _one_each(values: Any, count: int, option: str) -> list[Any]:
    values = [values] if isinstance(values, str | os.PathLike) or not np.iterable(values) else list(values)
    if len(values) != count:
        raise InputError(f'The batch has {counted(count, "image")}, but "{option}" has {len(values):,}.')
    return values


def _keys_of(true: Any, said: Any) -> list[Any] | None:
    """The targets' own, or else the predictions'."""
    sides = [side.items for side in (true, said) if isinstance(side, Records)]
    for own, other in zip(sides[0], sides[-1], strict=True):
        if own.id != other.id and own.id is not None and other.id is not None:
            raise InputError(
                f"The batch pairs the target {own.id} with the predictions for {other.id}. Give both in one "
                "order."
            )
    keys = ([record.key for record in side] for side in sides)
    return next((each for each in keys if None not in each), None)


def _packed(truth: Any, predicted: Any) -> tuple[list[PackedMap], list[PackedMap]]:
    true = [PackedMap.of(truth[at], f"{_TARGETS}, map {at + 1}") for at in range(len(truth))]
    said = []
    for at, own in enumerate(true):
        values, title = predicted[at], f"{_PREDICTIONS}, map {at + 1}"
        shape = tuple(np.shape(values))
        if len(shape) == 3 and shape[0] > 1 and shape[1:] == own.shape[:2]:  # a score for each class
            if (values != values).any():
                raise InputError(f"{title} holds NaN.")
            values = values.argmax(0)
        elif own.shape[:2] not in (shape[:2], shape[1:]):
            raise InputError(f"{title} is {shape}, and its target {own.shape}. Resize it to that size.")
        said.append(PackedMap.of(values, title))
    return true, said


def _copied(side: Any, title: str) -> Any:
    """An array; or a list, where images may differ in their count of labels."""
    if is_array(side):
        return as_array(side, title).copy()
    cells = [as_array(cell, title).tolist() if not isinstance(cell, str | set) else cell for cell in side]
    first = next((cell[0] if isinstance(cell, list) else cell for cell in cells if cell != []), None)
    return as_array(cells, title) if isinstance(first, float) else cells


def _has_scores(side: Any) -> bool:
    if is_array(side):
        return side.dtype.kind == "f" and bool((side % 1 > 0).any())
    first = side[0] if len(side) else None
    return isinstance(first, Record) and (first.scores is not None or first.class_scores is not None)


def _pictures(images: Any, count: int) -> list[Path | bytes]:
    entries: list[Any] = as_entries(_one_each(images, count, "images"))
    return [entry.make() if isinstance(entry, Deferred) else entry for entry in entries]


def joined(samples: Sequence[Sample]) -> tuple[Any, Any, Files | PictureList | None]:
    """The truth, the predictions and the pictures, for `read`."""
    first = samples[0][0]
    keys: list[Any] | None = [batch.keys[at] for batch, at in samples if batch.keys] or None
    if keys and all(isinstance(key, str) and os.path.isabs(key) for key in keys):
        keys = below_shared_folder([Path(key).as_posix() for key in keys])
    truth, predictions = (_column(samples, side) for side in ("truth", "predictions"))
    if first.kind == _MAPS and keys:
        truth, predictions = (dict(zip(map(str, keys), side, strict=True)) for side in (truth, predictions))
    elif first.kind != _MAPS:
        truth, predictions = _as_side(truth, keys), _as_side(predictions, None)
    entries = [batch.pictures[at] for batch, at in samples if batch.pictures]
    if not entries:
        return truth, predictions, None
    if len(entries) < len(samples):
        if not keys:
            raise InputError('Only some batches came with "images". Give them for all, or give "ids" too.')
        shown = [str(key) for key, (batch, _) in zip(keys, samples, strict=True) if batch.pictures]
        return truth, predictions, PictureList(entries, shown).by_name()
    are_named = keys is not None and isinstance(keys[0], str)
    return truth, predictions, PictureList(entries, None) if are_named else as_pictures(entries)


def _column(samples: Sequence[Sample], side: str) -> Any:
    if isinstance(getattr(samples[0][0], side)[0], Record):
        return [getattr(batch, side)[at] for batch, at in samples]
    batches = list(dict.fromkeys(batch for batch, _ in samples))
    parts = [getattr(batch, side) for batch in batches]
    starts = dict(zip(batches, np.cumsum([0, *map(len, parts)]).tolist(), strict=False))
    rows = [starts[batch] + at for batch, at in samples]
    if all(map(is_array, parts)) and len({part.shape[1:] for part in parts}) == 1:
        return np.concatenate(parts)[rows]
    cells = list(chain.from_iterable(part.tolist() if is_array(part) else part for part in parts))
    return [cells[row] for row in rows]


def _as_side(items: Any, keys: list[Key] | None) -> Any:
    if not isinstance(items[0], Record):
        return Keyed(items, keys) if keys else items
    return Records(items, keys=keys or ())
