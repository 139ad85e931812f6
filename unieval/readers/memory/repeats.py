"""The samples that a distributed sampler gives out twice, so that every worker has as many."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from unieval.core.errors import InputError
from unieval.core.reading import Note
from unieval.core.words import counted, examples
from unieval.readers.formats.listed.annotations import ascending_places
from unieval.readers.formats.listed.records import Record
from unieval.readers.keys import Key
from unieval.readers.memory.batches import Sample
from unieval.readers.memory.maps import PackedMap

_FIELDS = ("labels", "boxes", "table", "keypoints", "corners", "scores", "class_scores")


def each_once(samples: list[Sample]) -> tuple[list[Sample], list[Note]]:
    """By ascending id, so that neither a loader's shuffling nor the order of merging shows."""
    first: dict[Key, Sample] = {}
    repeated, changed = [], 0
    for sample in samples:
        batch, at = sample
        if batch.keys is None:
            return samples, []
        if (earlier := first.setdefault(key := batch.keys[at], sample)) is sample:
            continue
        if not _is_same(earlier, sample, "truth"):
            raise InputError(
                f'Two images with different targets have the id "{key}". Give each its own, such as its '
                'place in the data set, as "image_id" or with update\'s "ids".'
            )
        repeated.append(key)
        changed += not _is_same(earlier, sample, "predictions")
    if changed > len(first) / 2:
        raise InputError(
            f"{changed:,} of the {counted(len(first), 'image')} came again with other predictions. Call "
            "reset() before each epoch."
        )
    kept = list(first.values())
    finding = f"Counted {counted(len(set(repeated)), 'image')} once that came again: {examples(repeated)}."
    return [kept[at] for at in ascending_places(list(first))], [Note(finding)] * bool(repeated)


def dealt_back(workers: Sequence[list[Sample]], total: int) -> list[Sample]:
    """In the sampler's order, which deals to the workers in turn, and without those past the total."""
    each = -(-total // len(workers))
    if sum(map(len, workers)) != total and any(len(own) != each for own in workers):
        raise InputError(
            f"A distributed sampler deals {total:,} images to {counted(len(workers), 'worker')} as {each:,} "
            f"each, but they have {', '.join(str(len(own)) for own in workers)}. Merge all workers at once."
        )
    turns = range(max(map(len, workers)))
    return [own[turn] for turn in turns for own in workers if turn < len(own)][:total]


def look_padded(workers: Sequence[list[Sample]]) -> bool:
    """Whether the last worker ends with a sample that another began with, which chance does not explain."""
    if len(workers) < 2 or len(set(map(len, workers))) > 1 or (last := workers[-1][-1])[0].keys:
        return False
    said = last[0].predictions[last[1]]
    is_telling = said.count > 0 if isinstance(said, Record) else isinstance(said, PackedMap | np.ndarray)
    return is_telling and any(
        _is_same(own[0], last, "truth") and _is_same(own[0], last, "predictions") for own in workers[:-1]
    )


def _is_same(one: Sample, other: Sample, side: str) -> bool:
    a, b = (getattr(batch, side)[at] for batch, at in (one, other))
    if isinstance(a, Record):
        return a.masks == b.masks and all(_is_close(getattr(a, f), getattr(b, f)) for f in _FIELDS)
    return _is_close(a, b) if isinstance(a, np.ndarray | np.generic) else bool(a == b)


def _is_close(a: Any, b: Any) -> bool:
    """Another batch can round the same image's numbers differently."""
    if a is None or b is None or np.shape(a) != np.shape(b):
        return a is b
    return bool(np.allclose(a, b, 1e-4, 1e-6, True) if a.dtype.kind == "f" else np.array_equal(a, b))
