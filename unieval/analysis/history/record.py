"""The little that a history keeps of each model, so that only one model need be in memory at a time."""

import hashlib
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from unieval.analysis.comparison.changes import chosen_objects, found_objects
from unieval.analysis.comparison.losses import EVERYTHING, metadata_slices, predicted_cells
from unieval.analysis.comparison.truth import adapted
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import class_tally, tallied
from unieval.analysis.groups import groups_of, leading_model
from unieval.analysis.metrics import Metrics, leading, metrics
from unieval.analysis.metrics.protocol import MetricValues
from unieval.analysis.metrics.resampling import resampled, resamples_for
from unieval.analysis.thresholds.equal_precision import AtPrecision, at_precision
from unieval.core.conditions import Conditions, one_of
from unieval.core.errors import located
from unieval.core.reading import Note
from unieval.core.slices import Slices
from unieval.core.threshold import Threshold

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_SLICE_WORK = 200_000  # slices times predictions


class Place(NamedTuple):
    """Where models are compared."""

    kind: str  # "overall", "slice" or "class"
    name: str
    conditions: Conditions
    objects: int


@dataclass(frozen=True, eq=False)
class Basis:
    """What all models of a history share. Their resamples pair up because they are of the same groups."""

    places: tuple[Place, ...]  # everything, the slices, and then the classes that have objects
    group_of_image: pd.Series  # by the image's name
    resamples: int
    ranks_slices: bool  # their AP is resampled too, rather than only what is counted at the threshold

    @classmethod
    def of(cls, some: Sequence[Distribution], named: Slices) -> "Basis":
        """From a few of the models. Besides the `named` slices, there is one for each value of metadata."""
        first, lead = some[0], reduce(leading_model, (each.table.matches for each in some))
        places = [Place("overall", EVERYTHING, (), first.table.count(first.objects))]
        for name, conditions in {**named, **metadata_slices(first, named)}.items():
            with located(f"Slice “{name}”"):
                part = first.where(conditions)
            if len(part) or name in named:
                places.append(Place("slice", name, conditions, part.table.count(part.objects)))
        counts = zip(first.dataset.classes.names, class_tally(first).objects.tolist(), strict=True)
        places += [Place("class", name, (one_of("class", name),), count) for name, count in counts if count]
        groups = pd.Series(groups_of(lead).of_image, pd.Index(lead.dataset.images.names, dtype=object))
        slices = sum(place.kind == "slice" for place in places)
        ranks_slices = slices * max(len(each.dataset.predictions) for each in some) <= _SLICE_WORK
        return cls(tuple(places), groups, resamples_for(some, effort=0.2), ranks_slices)

    @cached_property
    def key(self) -> Hashable:
        groups = hashlib.sha256(pd.util.hash_pandas_object(self.group_of_image).to_numpy().tobytes())
        return self.places, groups.digest(), self.resamples, self.ranks_slices

    @cached_property
    def classes(self) -> pd.Index:
        return pd.Index([place.name for place in self.places if place.kind == "class"], dtype=object)

    @cached_property
    def groups(self) -> int:
        return int(self.group_of_image.to_numpy().max(initial=0)) + 1

    def groups_in(self, distribution: Distribution) -> np.ndarray:
        """Each image's group. One that only this model names has no objects, and joins any."""
        at = self.group_of_image.index.get_indexer(pd.Index(distribution.dataset.images.names, dtype=object))
        return np.where(at < 0, np.arange(len(at)) % self.groups, self.group_of_image.to_numpy()[at])


@dataclass(frozen=True, eq=False)
class ModelRecord:
    metrics: Metrics
    threshold: Threshold | None  # None without scores
    at_precision: AtPrecision | None
    notes: tuple[Note, ...]
    values: dict[str, np.ndarray]  # for each metric, by resample and place; the first row is the data itself
    counts: "csr_array"  # by place; each of a `Tally`'s four counts has a column for every group
    predicted: np.ndarray  # the cells of group and class in which it predicts anything
    wrong: np.ndarray  # a bit for each object: it counts, and is not found

    @classmethod
    def of(cls, model: Distribution, basis: Basis, precision: float, notes: Iterable[Note]) -> "ModelRecord":
        from scipy.sparse import vstack

        group, wide = basis.groups_in(model), len(basis.places) - len(basis.classes)
        names = pd.Index(model.dataset.classes.names, dtype=object)
        own_label, class_of_label = names.get_indexer(basis.classes), basis.classes.get_indexer(names)
        values: dict[str, np.ndarray] = {}
        counts = []
        for at, place in enumerate(basis.places[:wide]):
            part = model.where([adapted(each, model) for each in place.conditions])
            only_counts = place.kind == "slice" and not basis.ranks_slices
            (measured,) = resampled(
                [part], [group], resamples=basis.resamples, is_brief=True, only_counts=only_counts
            )
            found: list[tuple[str, int | slice, np.ndarray]]
            found = [(name, at, each) for name, each in _overall(measured)]
            if place.kind == "overall":
                found += [(name, slice(wide, None), each[:, own_label]) for name, each in _by_class(measured)]
            for name, where, each in found:
                values.setdefault(name, np.full((len(measured), len(basis.places)), np.nan))[:, where] = each
            counts.append(_counts(part, np.zeros(len(names), int), group, (1, basis.groups)))
        counts.append(_counts(model, class_of_label, group, (len(basis.classes), basis.groups)))
        return cls(
            metrics(model),
            None if model.dataset.predictions.score is None else model.table.threshold,
            at_precision(model, precision),
            tuple(notes),
            values,
            vstack(counts, format="csr"),
            predicted_cells(model, class_of_label, group, len(basis.classes)),
            np.packbits(chosen_objects(model) & ~found_objects(model)),
        )


def _overall(measured: Sequence[MetricValues]) -> Iterator[tuple[str, np.ndarray]]:
    for name in leading(measured[0].overall):
        yield name, np.array([each.overall.get(name) for each in measured], float)


def _by_class(measured: Sequence[MetricValues]) -> Iterator[tuple[str, np.ndarray]]:
    for name in measured[0].by_class:
        yield name, np.array([each.by_class[name] for each in measured])


def _counts(
    distribution: Distribution, place_of_label: np.ndarray, group: np.ndarray, shape: tuple[int, int]
) -> "csr_array":
    from scipy.sparse import csr_array, hstack

    table, parts = distribution.table, []
    for labels, is_counted in tallied(distribution):
        rows = np.flatnonzero(is_counted)
        rows = rows[place_of_label[labels[rows]] >= 0]
        cells = place_of_label[labels[rows]].astype(np.int32), group[table.image[rows]].astype(np.int32)
        weight = np.ones(len(rows)) if table.weight is None else table.weight[rows]
        parts.append(csr_array((weight.astype(np.float32), cells), shape))
    return hstack(parts, format="csr")
