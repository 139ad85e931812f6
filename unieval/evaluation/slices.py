"""Named slices of an evaluation, and the table of their metrics."""

import math
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

import pandas as pd

from unieval.analysis.comparison.losses import EVERYTHING
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.metrics import METRICS
from unieval.analysis.metrics.intervals import metric_intervals
from unieval.core.conditions import OBJECTS, PREDICTIONS, Condition, Conditions
from unieval.core.errors import located
from unieval.core.gates import Gate, read_gates
from unieval.core.slices import Slices, read_where
from unieval.core.task import Task

_DRAFTED_METRICS = 2

SlicesSource = str | PathLike[str] | Mapping[str, Any]


def read_slices(source: SlicesSource) -> Slices:
    """From a gates file, or from a dict laid out as its `[slices]` are."""
    return read_gates({"slices": source} if isinstance(source, Mapping) else source).slices


def typed_conditions(distribution: Distribution, texts: Iterable[str]) -> Conditions:
    """From the command's `--where`."""

    def values_of(name: str) -> Any:
        return distribution.categories(name) if distribution.variables.one_sided(name).discrete else None

    return tuple(read_where(text, values_of) for text in texts)


def as_slice(distribution: Distribution) -> Conditions:
    """What is selected, to be saved. A finding opens one side's count, but its slice has both sides."""
    conditions = tuple(dict.fromkeys(distribution.conditions))
    both: tuple[Condition, ...] = tuple(each for each in conditions if each not in (OBJECTS, PREDICTIONS))
    is_by_result = any(distribution.subject_of(each) == "pair" for each in both)
    return conditions if is_by_result or not both else both


def slice_row(distribution: Distribution) -> dict[str, Any]:
    """Its counts, and each metric with the ends of its interval. A side that it cannot speak of has None."""
    row: dict[str, Any] = {
        "pairs": len(distribution.members),
        "objects": len(distribution.where([OBJECTS])) if distribution.has_recall else None,
        "predictions": len(distribution.where([PREDICTIONS])) if distribution.has_precision else None,
    }
    for name, (value, low, high) in metric_intervals(distribution).iterrows():
        row |= {str(name): value, f"{name}_low": low, f"{name}_high": high}
    return row


def slice_table(distribution: Distribution, source: SlicesSource) -> pd.DataFrame:
    names, rows = [EVERYTHING], [slice_row(distribution)]
    for name, conditions in read_slices(source).items():
        with located(f"Slice “{name}”"):
            rows.append(slice_row(distribution.where(conditions)))
        names.append(name)
    frame = pd.DataFrame(rows, pd.Index(names, name="slice"))
    return frame.astype({"objects": "Int64", "predictions": "Int64"})


def floors(rows: Mapping[str | None, Mapping[str, Any]], task: Task) -> tuple[Gate, ...]:
    """Gates that the model behind `rows` passes. They are by slice, with None for everything."""
    metrics = [name for name in task.headline if not METRICS[name].lower_is_better][:_DRAFTED_METRICS]
    return tuple(
        Gate(slice=name, metric=metric, min=math.floor(100 * low) / 100)
        for name, row in rows.items()
        for metric in metrics
        if (low := row.get(f"{metric}_low", math.nan)) >= 0.01
    )
