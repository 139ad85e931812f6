"""Small histograms of continuous variables: the selected rows against all."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from unieval.analysis.distribution.joint import Distribution
from unieval.core.conditions import Condition, least_confidence
from unieval.core.outcomes import Outcome
from unieval.matching.pairs import PairTable

BARS = 20
_SAMPLE = 20_000  # more rows than this would not move a bar by a pixel
_LOGARITHMIC = ("size", "aspect")


@dataclass(frozen=True, eq=False)
class Histogram:
    """The first and last bars also take in whatever lies beyond the edges."""

    edges: np.ndarray
    everything: np.ndarray
    selected: np.ndarray


def places(edges: ArrayLike, chosen: Condition | None) -> tuple[int, int]:
    """The edges nearest to a range's two ends."""
    low, high = (chosen.low, chosen.high) if chosen else (None, None)
    first, last = (None if end is None else int(abs(np.subtract(edges, end)).argmin()) for end in (low, high))
    return first or 0, BARS if last is None else last


def range_in_use(table: PairTable, also: float | None = None) -> tuple[float, float]:
    """Round bounds on the scores that the thresholds keep, and on `also`: (0.9, 1) at a threshold of 0.93."""
    score = table.matches.overlaps.score
    if score is None or not len(score):
        return 0.0, 1.0
    threshold = min([table.confidence, *(own for _, own in table.by_class)])
    least = min(max(threshold, score[-1]), score[0], 1 if also is None else also)
    if least >= 0.98:
        return 0.98, 1.0
    low = max(math.floor(round(least * 10, 6)), 0)
    return low / 10, max(math.ceil(round(score[0] * 10, 6)), low + 1) / 10


def histogram(whole: Distribution, selected: Distribution, name: str) -> Histogram | None:
    """Of all of `whole`, and of what is `selected`. None for a variable that has no spread.

    A variable that each side has for itself counts the objects and the predictions together.
    """
    variable = whole.variables[name]
    matches, predictions = whole.table.matches, whole.dataset.predictions
    is_score = name == "confidence" and predictions.score is not None
    if is_score:
        low, high = range_in_use(whole.table, least_confidence(selected.conditions))
        edges: np.ndarray | None = np.linspace(low, high, BARS + 1).round(6)
    else:
        edges = _edges(whole, whole.variables.one_sided(name).name)
    if edges is None:
        return None

    def bars(
        rows: np.ndarray, values_at: Callable[[np.ndarray], np.ndarray], weight: np.ndarray | None
    ) -> np.ndarray:
        ends = [-np.inf, *edges[1:-1], np.inf]
        if weight is not None:  # a sample could lack the one row that outweighs the rest
            return np.histogram(values_at(rows), ends, weights=weight[rows])[0]
        step = len(rows) // _SAMPLE + 1
        return step * np.histogram(values_at(rows[::step]), ends)[0]

    def counts(among: Distribution) -> np.ndarray:
        def of(column: str, rows: np.ndarray) -> np.ndarray:
            return bars(rows, lambda some: among.column_at(column, some).values, among.table.weight)

        if variable.subject != "either":
            return of(name, among.members)
        true, predicted = variable.halves
        return of(true, np.flatnonzero(among.objects)) + of(predicted, np.flatnonzero(among.predictions))

    if is_score and whole.is_automatic and predictions.score is not None:
        # A filter can reach below the automatic threshold, so what lies just there is in view.
        judged = matches.overlaps.order[matches.outcome != Outcome.IGNORED]
        judged = judged[: np.count_nonzero(predictions.score[judged] >= edges[0])]
        everything = bars(judged, predictions.score.take, predictions.weight)
    else:
        everything = counts(whole.reaching(selected.conditions))
    return Histogram(edges, everything, counts(selected))


def _edges(whole: Distribution, name: str) -> np.ndarray | None:
    """They come from the dataset and not the table, so that they hold still while a threshold moves."""
    if name == "iou":
        return np.arange(BARS + 1) / BARS
    variable = whole.variables[name]
    is_logarithmic = not variable.is_metadata and name.endswith(_LOGARITHMIC)
    values = (variable.source if variable.load else whole.unthresholded().column(name)).values
    values = values[:: len(values) // _SAMPLE + 1]
    values = values[values > 0] if is_logarithmic else values[~np.isnan(values)]
    if not len(values) or math.isclose(values.min(), values.max(), rel_tol=1e-12):
        return None
    low, high = np.quantile(values, [0.002, 0.998])
    if math.isclose(low, high, rel_tol=1e-12):
        low, high = values.min(), values.max()
    edges = (np.geomspace if is_logarithmic else np.linspace)(low, high, BARS + 1)
    steps = np.gradient(edges)
    return np.array(
        [round(edge, 1 - math.floor(math.log10(step * 3))) for edge, step in zip(edges, steps, strict=True)]
    )
