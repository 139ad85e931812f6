"""Small histograms of continuous variables: the selected rows against all."""

import math
from dataclasses import dataclass

import numpy as np

from unieval.analysis.distribution import Distribution

BARS = 20
_SAMPLE = 20_000  # more rows than this would not move a bar by a pixel
_LOGARITHMIC = ("size", "aspect")


@dataclass(frozen=True, eq=False)
class Histogram:
    """The first and last bars also take in whatever lies beyond the edges."""

    edges: np.ndarray
    everything: np.ndarray
    selected: np.ndarray


def histogram(whole: Distribution, selected: np.ndarray, name: str) -> Histogram | None:
    """Of all of `whole`'s rows, and of the `selected` ones. None for a variable that has no spread."""
    edges = _edges(whole, name)
    if edges is None:
        return None

    def counts(rows: np.ndarray) -> np.ndarray:
        step = len(rows) // _SAMPLE + 1
        values = np.sort(whole.column_at(name, rows[::step]).values)
        return step * np.diff(np.searchsorted(values, [-np.inf, *edges[1:-1], np.nan]))

    return Histogram(edges, counts(whole.rows), counts(selected))


def _edges(whole: Distribution, name: str) -> np.ndarray | None:
    """They come from the dataset and not the table, so that they hold still while a threshold moves."""
    if name == "iou" or (name == "confidence" and whole.dataset.predictions.score is not None):
        return np.arange(BARS + 1) / BARS
    variable = whole.variables[name]
    is_logarithmic = not variable.is_metadata and name.endswith(_LOGARITHMIC)
    values = variable.source.values
    values = values[:: len(values) // _SAMPLE + 1]
    values = values[values > 0] if is_logarithmic else values[~np.isnan(values)]
    if not len(values) or values.min() == values.max():
        return None
    low, high = np.quantile(values, [0.002, 0.998])
    if low == high:
        low, high = values.min(), values.max()
    edges = (np.geomspace if is_logarithmic else np.linspace)(low, high, BARS + 1)
    steps = np.gradient(edges)
    return np.array(
        [round(edge, 1 - math.floor(math.log10(step * 3))) for edge, step in zip(edges, steps, strict=True)]
    )
