"""Many models' records in order: their metrics by place, their drops, and the objects that none finds."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from unieval.analysis import wording
from unieval.analysis.comparison.verdict import Names
from unieval.analysis.history.drops import COLUMNS, DropTests
from unieval.analysis.history.record import Basis, ModelRecord
from unieval.analysis.metrics import METRICS, leading
from unieval.core.errors import InputError
from unieval.core.gates import MIN_LOSS
from unieval.core.words import counted, listed

AT_PRECISION = "recall_at_precision"


@dataclass(frozen=True, eq=False)
class Timeline:
    records: Mapping[str, ModelRecord]  # earliest first
    basis: Basis
    precision: float

    @cached_property
    def metrics(self) -> pd.DataFrame:
        rows = [
            each.metrics | {AT_PRECISION: each.at_precision and each.at_precision.recall}
            for each in self.records.values()
        ]
        return pd.DataFrame(rows, pd.Index(list(self.records), name="model"), dtype=float)

    @cached_property
    def shared_metrics(self) -> dict[str, np.ndarray]:
        """Those that every model has, the weightiest first, and whether each place has them."""
        records = list(self.records.values())
        shared = [name for name in records[0].values if all(name in each.values for each in records)]
        defined = {
            name: np.array([~np.isnan(each.values[name][0]) for each in records])
            for name in dict.fromkeys([*leading(shared), *shared])
        }
        # Precision is undefined wherever a model predicts nothing, which is no reason to hide the others'.
        return {
            name: np.logical_or.reduce(flags)
            for name, flags in defined.items()
            if flags.any(axis=1).all() or (name == "precision" and flags.any())
        }

    @cached_property
    def deciding(self) -> str | None:
        """The metric that ranks the models."""
        return next((name for name, is_defined in self.shared_metrics.items() if is_defined[0]), None)

    def ranked(self) -> pd.DataFrame:
        """`metrics`, best first."""
        by = [self.deciding] if self.deciding else []
        return self.metrics.sort_values(by, ascending=False, kind="stable")

    def said(self, are_alerts: bool) -> list[str]:
        """The alerts or else the other notes, each after its models' names unless it is about all."""
        about: dict[str, list[str]] = {}
        for name, record in self.records.items():
            for note in (note for note in record.notes if note.is_alert == are_alerts):
                about.setdefault(note.finding, []).append(name)
        count = len(self.records)
        return [text if len(names) == count else f"{listed(names)}: {text}" for text, names in about.items()]

    def table(self, metric: str) -> pd.DataFrame:
        """A row for each of the basis' places, and a column for each model."""
        if metric not in self.shared_metrics:
            known = ", ".join(self.shared_metrics)
            raise InputError(f"These models' classes cannot be compared by {metric!r}. Choose from {known}.")
        return pd.DataFrame({name: each.values[metric][0] for name, each in self.records.items()})

    @cached_property
    def class_metric(self) -> str | None:
        """The weightiest metric that classes have."""
        return next((name for name, flags in self.shared_metrics.items() if flags[-1]), self.deciding)

    @cached_property
    def pair(self) -> Names:
        """The best of the earlier models, and the latest."""
        *earlier, latest = self.records
        if not earlier or self.deciding is None:
            return (earlier or [latest])[-1], latest
        scores = self.table(self.deciding).loc[0, earlier].fillna(-np.inf)
        return str(scores[::-1].idxmax()), latest

    @cached_property
    def drops(self) -> pd.DataFrame:
        """A row for each model and place with a clear drop from the best earlier model there."""
        return self._drops_of(range(len(self.records)))

    def _drops_of(self, models: Iterable[int]) -> pd.DataFrame:
        count = len(self.records)
        return self._clear({at: list(range(at)) for at in models if at}, count * (count - 1) // 2)

    @cached_property
    def lost(self) -> dict[str, list[str]]:
        return self.lost_by(self.records)

    def lost_by(self, models: Collection[str]) -> dict[str, list[str]]:
        """For each model, the classes of which it finds nothing, while any other model clearly does."""
        count, first_class = len(self.records), len(self.basis.places) - len(self.basis.classes)
        others = {
            at: [other for other in range(count) if other != at]
            for at, (name, record) in enumerate(self.records.items())
            if count > 1
            and name in models
            and any((values[0, first_class:] == 0).any() for values in record.values.values())
        }
        drops = self.drops if set(models) == set(self.records) else self._drops_of(others)
        found = pd.concat([drops, self._clear(others, count * (count - 1))])
        found = found[found["lost"].astype(bool)]
        return {name: list(found["on"][found["model"] == name].unique()) for name in models}

    def _clear(self, others: Mapping[int, list[int]], pairs: int) -> pd.DataFrame:
        if not others or self.deciding is None:
            return pd.DataFrame(columns=COLUMNS)
        tests = DropTests(self.records, self.basis, self._tested(), self.deciding)
        found = []
        for model, its_others in others.items():
            clear = tests.clear(model, its_others, pairs)
            clear = clear[clear["lost"] | (clear["difference"] <= -MIN_LOSS)]
            clear = clear.sort_values(["lost", "difference"], ascending=[False, True], kind="stable")
            found.append(clear.loc[~clear.index.duplicated(), COLUMNS])
        return pd.concat(found)

    def _tested(self) -> dict[str, np.ndarray]:
        """Each place's weightiest metric, and F1: a ranking can hold while scores sink below a threshold."""
        tested, is_open = {}, np.ones(len(self.basis.places), bool)
        for name, is_defined in self.shared_metrics.items():
            tested[name] = is_defined & (is_open | (name == "f1"))
            is_open &= ~is_defined
        return {name: flags for name, flags in tested.items() if flags.any()}

    def never_right(self, objects: int) -> np.ndarray:
        """Whether each of the truth's objects counts, and no model finds it."""
        bits = np.bitwise_and.reduce([each.wrong for each in self.records.values()])
        return np.unpackbits(bits, count=objects).astype(bool)

    def flag(self, model: str) -> str:
        """What speaks against a model whatever its rank, such as "finds no car"; or nothing."""
        lost, drops = self.lost[model], self.drops[self.drops["model"] == model]
        parts = [name for name in drops["on"][drops["kind"] != "overall"] if name not in lost]
        dropped = ["overall"] * bool((drops["kind"] == "overall").any())
        dropped += [f"on {listed(parts)}"] if parts else []
        said = [f"finds no {listed(lost, 'or')}"] if lost else []
        said += [f"dropped {' and '.join(dropped)}"] if dropped else []
        return ", and ".join(said)

    def summary(self) -> str:
        if self.deciding is None:
            return "No object meets these conditions."
        scores, title = self.table(self.deciding).loc[0], METRICS[self.deciding].title
        top = str(scores.fillna(-np.inf).idxmax())
        said = f"Of {counted(len(scores), 'model')}, {top} has the highest {title}, "
        said += wording.percent(scores[top]) + (f", but it {flag}." if (flag := self.flag(top)) else ".")
        if not (models := self.drops["model"].nunique()):
            return f"{said} No model is clearly below an earlier one, overall or in any class or slice."
        are = "is" if models == 1 else "are"
        return f"{said} {counted(models, 'model')} {are} clearly below an earlier one somewhere."
