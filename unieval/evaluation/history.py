"""The `History` of many models."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Generic

import pandas as pd

from unieval.analysis.comparison.truth import DifferentImages, check_comparable
from unieval.analysis.distribution.columns import Column
from unieval.analysis.distribution.context import free_name
from unieval.analysis.distribution.variables import Variable
from unieval.analysis.history.record import Basis, ModelRecord
from unieval.analysis.history.timeline import Timeline
from unieval.core.conditions import one_of
from unieval.core.errors import InputError
from unieval.core.order import in_natural_order
from unieval.core.progress import Progress
from unieval.core.slices import Slices
from unieval.core.words import counted, examples
from unieval.evaluation.comparison import Comparison, compare
from unieval.evaluation.results import Model, Results
from unieval.views.common.markup import standalone
from unieval.views.history import board


def history_of(
    names: Sequence[str],
    load: Callable[[str], Model],
    named: Slices,
    precision: float,
    progress: Progress,
) -> History[Model]:
    if not names:
        raise InputError("A history needs at least one model.")
    names, load = in_natural_order(names), lru_cache(3)(load)
    first = load(names[0])

    def beside_first(name: str) -> Model:
        each = load(name)
        try:
            check_comparable(first.distribution, each.distribution)
        except InputError as error:
            cause = error.cause if isinstance(error, DifferentImages) else error
            raise InputError(f"{name} cannot be compared with {names[0]}. {cause}") from error
        return each

    basis = Basis.of([beside_first(name).distribution for name in spread_out(names)], named)
    records = {}
    for at, name in enumerate(names):
        progress(f"Scoring {name}", at / len(names))
        records[name] = record_of(beside_first(name), basis, precision)
    return History(Timeline(records, basis, precision), load)


def spread_out(names: Sequence[str]) -> list[str]:
    """The first, middle and last model, whose errors settle which images go together."""
    return list(dict.fromkeys([names[0], names[len(names) // 2], names[-1]]))


def record_of(evaluation: Results, basis: Basis, precision: float) -> ModelRecord:
    return ModelRecord.of(evaluation.distribution, basis, precision, evaluation.reading_notes)


def never_right(timeline: Timeline, evaluation: Model) -> Model:
    """One model's pair for each object that no model gets right."""
    if evaluation.dataset.task.is_dense:
        raise InputError("Label maps are compared two at a time. See the pixels that are wrong in both.")
    codes = timeline.never_right(len(evaluation.dataset.objects)).astype("int8")
    variable = Variable(
        free_name("found_by", evaluation.variables),
        "Found by",
        "object",
        "Whether any model gets the object right.",
        discrete=True,
        load=partial(Column, codes, ("some model", "no model")),
    )
    described = evaluation.with_variables([variable], ("found by", hash(codes.tobytes())))
    return described.where(one_of(variable.name, "no model"), one_of("leading", True))


@dataclass(frozen=True, eq=False, repr=False)
class History(Generic[Model]):
    """Models in order, each at its own confidence threshold. `h["epoch 3"]` is one's `Evaluation`."""

    timeline: Timeline
    _load: Callable[[str], Model]

    @property
    def models(self) -> list[str]:
        """Their names, earliest first."""
        return list(self.timeline.records)

    @property
    def alerts(self) -> list[str]:
        """Signs that files are wrong, each after the names of the models that it is about."""
        return self.timeline.said(are_alerts=True)

    @property
    def notes(self) -> list[str]:
        """What was assumed, repaired or left out in reading."""
        return self.timeline.said(are_alerts=False)

    def __getitem__(self, model: str) -> Model:
        if model not in self.timeline.records:
            raise InputError(f"There is no model {model!r}. There are {examples(self.models, 8)}.")
        return self._load(model)

    def __repr__(self) -> str:
        return f"<History: {counted(len(self.models), 'model')}, from {self.models[0]} to {self.models[-1]}>"

    def __str__(self) -> str:
        return self.timeline.summary()

    def metrics(self) -> pd.DataFrame:
        """A row for each model, in order, and a column for each metric.

        `recall_at_precision` is at the threshold that promises the history's `precision`, if any does.
        """
        return self.timeline.metrics.copy()

    def leaderboard(self) -> pd.DataFrame:
        """`metrics`, best first, with the classes that each model has `lost`, and its `flag` in words."""
        ranked = self.timeline.ranked()
        lost, flags = self.timeline.lost, map(self.timeline.flag, ranked.index)
        return ranked.assign(lost=[tuple(lost[name]) for name in ranked.index], flag=list(flags))

    def classes(self, metric: str | None = None) -> pd.DataFrame:
        """A row for each class that has objects, and a column for each model. By default AP, or else F1."""
        return self._table("class", metric or self.timeline.class_metric)

    def slices(self, metric: str | None = None) -> pd.DataFrame:
        """A row for each slice, and a column for each model. By default the metric that ranks the models."""
        return self._table("slice", metric or self.timeline.deciding)

    def _table(self, kind: str, metric: str | None) -> pd.DataFrame:
        names = {at: place.name for at, place in enumerate(self.timeline.basis.places) if place.kind == kind}
        frame = self.timeline.table(metric or "f1").loc[list(names)].rename(index=names).rename_axis(kind)
        frame.attrs["metric"] = metric
        return frame

    def regressions(self) -> pd.DataFrame:
        """Each clear drop of a `model` `on` a class, a slice or "Everything" (`kind` says which).

        It is `against` the best earlier model there. `a` is that one's `metric` and `b` this one's; `low` and
        `high` bound the `difference`. A class is `lost` if nothing of it is found. Among equal models, chance
        gives any row at most 1 time in 20.
        """
        drops = self.timeline.drops
        conditions = [self.timeline.basis.places[at].conditions for at in drops.index]
        return drops.reset_index(drop=True).assign(conditions=pd.Series(conditions, dtype=object))

    def compare(self, baseline: str | None = None, model: str | None = None) -> Comparison[Model]:
        """Two of the models. By default the best of the earlier ones, and the latest."""
        names = baseline or self.timeline.pair[0], model or self.timeline.pair[1]
        return compare(self[names[0]], self[names[1]], names=names)

    def never_right(self) -> Model:
        """The latest model's pair for each object that no model gets right: hard, or labelled wrongly."""
        return never_right(self.timeline, self[self.models[-1]])

    def _repr_html_(self) -> str:
        return standalone(board.everything(self.timeline), *board.STYLES)
