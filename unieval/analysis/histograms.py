"""Small histograms of continuous variables: the selected rows against all."""

import math
from dataclasses import dataclass

import numpy as np

from unieval.analysis.distribution import Distribution

BARS = 20
_SAMPLE = 20_000
_LOGARITHMIC = ("size", "aspect")


@dataclass(frozen=True, eq=False)
class Histogram:
    """The first and last bars also take in whatever lies beyond the edges."""

    variable: str
    edges: np.ndarray
    bar_of_row: np.ndarray  # BARS where the value is absent
    everything: np.ndarray

    def counts(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(self.bar_of_row.take(rows), minlength=BARS + 1)[:BARS]


def histogram(whole: Distribution, name: str) -> Histogram | None:
    """None for a variable that has no spread."""
    edges = _edges(whole, name)
    if edges is None:
        return None
    values = whole.column(name).values
    bars = np.isnan(values).view(np.uint8) * np.uint8(BARS)
    for edge in edges[1:-1]:
        bars += values >= edge
    return Histogram(name, edges, bars, np.bincount(bars.take(whole.rows), minlength=BARS + 1)[:BARS])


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
