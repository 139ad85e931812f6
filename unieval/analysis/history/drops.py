"""Where a model is clearly below the best of some others, by the default gate's own test.

The best of several equal models is best by luck. So the gate's risk is divided among all the pairs of models
that could have been compared, and chance flags anything in a whole history at most 1 time in 20.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from unieval.analysis.comparison.differences import paired_table
from unieval.analysis.comparison.losses import judged, vanished_classes
from unieval.analysis.history.record import Basis, ModelRecord
from unieval.analysis.metrics import METRICS

COLUMNS = ["model", "on", "kind", "against", "metric", "a", "b", "difference", "low", "high", "lost"]


class DropTests:
    """`tested` says, for each metric, at which places it is tested. `deciding` is the one that ranks."""

    def __init__(
        self,
        records: Mapping[str, ModelRecord],
        basis: Basis,
        tested: Mapping[str, np.ndarray],
        deciding: str,
    ) -> None:
        from scipy.sparse import vstack

        self._names, self._records = np.array(list(records), object), list(records.values())
        self._basis, self._tested, self._deciding = basis, tested, deciding
        self._counts = vstack([each.counts for each in self._records], format="csr")
        self._places = pd.DataFrame([place[:2] for place in basis.places], columns=["kind", "on"])

    def clear(self, model: int, others: Sequence[int], pairs: int) -> pd.DataFrame:
        """A row for each clear drop from the best of `others` there, by the place's number."""
        frame = pd.concat([self._tests(model, others, metric) for metric in self._tested])
        frame = frame.dropna(subset="difference")
        first_class = len(self._places) - len(self._basis.classes)
        has_vanished = np.zeros(len(frame), bool)
        is_candidate = ((frame["kind"] == "class") & (frame["b"] == 0) & (frame["a"] > 0)).to_numpy()
        for other in frame["other"][is_candidate].unique():
            cells = self._records[other].predicted, self._records[model].predicted
            gone = first_class + np.flatnonzero(vanished_classes(*cells, len(self._basis.classes), pairs))
            has_vanished |= is_candidate & (frame["other"] == other).to_numpy() & frame.index.isin(gone)
        frame = judged(frame, self._deciding, has_vanished, pairs)
        frame = frame[frame["clear"]]
        is_lost = (frame["kind"] == "class") & (frame["b"] == 0)
        return frame.assign(model=self._names[model], against=self._names[frame["other"]], lost=is_lost)

    def _tests(self, model: int, others: Sequence[int], metric: str) -> pd.DataFrame:
        places = np.flatnonzero(self._tested[metric])
        values = np.array([self._records[other].values[metric][0, places] for other in others])
        best = np.array(others)[np.nan_to_num(values, nan=-np.inf).argmax(axis=0)]
        both = np.empty((2, self._basis.resamples + 1, len(places)))
        for other in np.unique(best):
            both[0][:, best == other] = self._records[other].values[metric][:, places[best == other]]
        both[1] = self._records[model].values[metric][:, places]
        is_counted = METRICS[metric].is_counted
        units = self._changed_groups(model, best, places) if is_counted else self._labelled_groups[places]
        table = paired_table(both, units, pd.Index(places), METRICS[metric].span)
        return table.join(self._places).assign(metric=metric, other=best)

    @cached_property
    def _labelled_groups(self) -> np.ndarray:
        return (self._records[0].counts[:, : self._basis.groups] != 0).sum(axis=1)

    def _changed_groups(self, model: int, others: np.ndarray, places: np.ndarray) -> np.ndarray:
        """At each place, in how many groups the two models' counts are not the same."""
        size, groups = len(self._places), self._basis.groups
        unequal = abs(self._counts[others * size + places] - self._counts[model * size + places])
        return (sum(unequal[:, at * groups : (at + 1) * groups] for at in range(4)) != 0).sum(axis=1)  # type: ignore[union-attr]
