"""Two models' results on just the images that both were run on, and on the same pieces of label maps."""

from __future__ import annotations

from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import msgspec
import numpy as np
import pandas as pd

from unieval.analysis.comparison.images import on_images, shared_images
from unieval.analysis.comparison.truth import adapted
from unieval.analysis.distribution.columns import Column
from unieval.analysis.distribution.variables import Variable
from unieval.core.dataset import Dataset
from unieval.core.errors import InputError
from unieval.evaluation.results import Model
from unieval.geometry.regions import cut_alike, regions_of

_known: WeakKeyDictionary[Dataset, WeakKeyDictionary[Dataset, list[Any]]] = WeakKeyDictionary()


def on_shared_images(a: Model, b: Model) -> tuple[Model, Model]:
    """Each keeps its thresholds and conditions."""
    in_a, in_b = shared_images(a.dataset, b.dataset), shared_images(b.dataset, a.dataset)
    if not in_a.any():
        raise InputError("The two models share no image. Evaluate both on the same ground truth.")
    if in_a.all() and in_b.all():
        return a, b
    objects = np.flatnonzero(in_a[a.dataset.objects.image])

    def cut(whole: Model, is_kept: np.ndarray) -> Model:
        part = whole.of(on_images(whole.dataset, is_kept), whole.settings, whole.threshold)
        images = pd.Index(a.dataset.images.names, dtype=object).get_indexer(
            pd.Index(part.dataset.images.names)
        )
        # Clusters, ranks and the commonest classes depend on which images there are. Both models take a's,
        # so that a condition still means what it did, and the same for each.
        of_a = [_at_rows(each, images) for each in a.variables.values() if each.subject == "image"]
        of_a += [
            _at_rows(each, objects)
            for name, each in a.variables.items()
            if each.subject == "object" and name not in part.variables and not a.dataset.task.is_dense
        ]
        part = part.with_variables(of_a, ("shared images", a.variables.key, whole.variables.key))
        return part.where(*(adapted(each, part.distribution) for each in whole.conditions))

    return cut(a, in_a), cut(b, in_b)


def on_same_pixels(a: Model, b: Model) -> tuple[Model, Model]:
    """Each piece is then fixed or broken as a whole, as an object is. No count or metric changes."""
    if regions_of(a.dataset.objects).maps[0] is regions_of(b.dataset.objects).maps[0]:
        return a, b
    known = _known.setdefault(a.dataset, WeakKeyDictionary())
    if b.dataset not in known:
        known[b.dataset] = [a.of(dataset) for dataset in cut_alike([a.dataset, b.dataset])]

    def like(whole: Model, cut: Model) -> Model:
        of_images = [each for each in whole.variables.values() if each.subject == "image"]
        cut = cut.at(**msgspec.structs.asdict(whole.settings))
        return cut.with_variables(of_images, whole.variables.key).where(*whole.conditions)

    first, second = known[b.dataset]
    return like(a, first), like(b, second)


def _at_rows(variable: Variable, rows: np.ndarray) -> Variable:
    def load() -> Column:
        return variable.source.take(rows)

    return replace(variable, load=load)
