"""`check`, and the `Check` that it returns."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import pandas as pd

from unieval.analysis.comparison.losses import EVERYTHING
from unieval.analysis.metrics import METRICS, RATES, Metrics
from unieval.analysis.wording import NOT_APPLICABLE, summary
from unieval.core.checks import CheckResult, GateResult
from unieval.core.conditions import Conditions
from unieval.core.errors import InputError
from unieval.core.gates import Gate, Gates, GatesSource, read_gates
from unieval.core.progress import Progress, silent
from unieval.core.threshold import Threshold
from unieval.evaluation.comparison import Comparison, compare, under
from unieval.evaluation.core import Evaluation
from unieval.evaluation.default_gate import default_gate
from unieval.export.gates import junit, markdown
from unieval.views.common.markup import standalone
from unieval.views.slices.gates import check_table

_ROUNDING = 1e-12


class Check(CheckResult):
    """It is true if it `passed`. It has `results`, `failures` and `alerts`."""

    def table(self) -> pd.DataFrame:
        """A row for each result: status, on, metric, rule, value, baseline and why."""
        return pd.DataFrame(map(asdict, self.results))

    def to_markdown(self) -> str:
        """For a pull request."""
        return markdown(self)

    def to_junit(self) -> str:
        """JUnit XML, for a pipeline's list of tests."""
        return junit(self)

    def _repr_html_(self) -> str:
        return standalone(check_table(self), "table", "comparison", "slices")


def check(
    evaluation: Evaluation,
    gates: GatesSource | None = None,
    *,
    baseline: Evaluation | None = None,
    shared_images: bool = False,
    progress: Progress = silent,
) -> Check:
    """Hold a model to `gates`: a TOML file, or a dict laid out like one.

    With a `baseline`, a clear loss overall, in a class or in a slice fails too. So do an empty slice, an
    unknown name and an undefined metric. `shared_images` is as for `compare`. The gates'
    thresholds hold for a model that was given no `confidence` of its own.
    """
    if not isinstance(evaluation, Evaluation) or not isinstance(baseline, Evaluation | None):
        raise InputError("check takes a result of unieval.evaluate.")
    read = Gates() if gates is None else read_gates(gates)
    evaluation, compared = by_default_at(evaluation, read.threshold), None
    if baseline is not None:
        baseline, names = by_default_at(baseline, read.baseline_threshold), ("The baseline", "The model")
        compared = compare(baseline, evaluation, names=names, shared_images=shared_images, progress=progress)
    return judge(evaluation, read, compared)


def by_default_at(model: Evaluation, threshold: Threshold) -> Evaluation:
    """A threshold that the caller chose wins over the file's."""
    is_open = threshold != Threshold() and model.chosen_confidence == Threshold()
    return model.at(confidence=threshold) if is_open else model


def judge(evaluation: Evaluation, gates: Gates, compared: Comparison[Evaluation] | None) -> Check:
    """`compared` is the baseline against `evaluation`."""
    if not gates.gates and compared is None:
        raise InputError("There is nothing to check: add a [[gate]] to the gates, or give a baseline.")
    trial = _Trial(evaluation, gates, compared)
    unused = (name for name in gates.slices if all(gate.slice != name for gate in gates.gates))
    results = [result for gate in gates.gates for result in trial.of_gate(gate)]
    results += [
        GateResult("failed", name, "", "hold pairs", why=why) for name in unused if (why := trial.fault(name))
    ]
    alerts, notes = evaluation.alerts, [summary(evaluation.distribution)]
    if compared:
        usable = {name: each for name, each in gates.slices.items() if not trial.fault(name)}
        results += default_gate(compared, gates, usable)
        alerts += [f"{compared.names[0]}: {each}" for each in compared.a.alerts if each not in alerts]
        notes += [f"{compared.names[0]}: {summary(compared.a.distribution)}", *compared.caveats]
    return Check(tuple(results), tuple(alerts), tuple(notes))


@dataclass(frozen=True, eq=False)
class _Trial:
    evaluation: Evaluation
    gates: Gates
    compared: Comparison[Evaluation] | None
    _metrics: dict[tuple[Evaluation, str | None], Metrics] = field(default_factory=dict)

    def conditions(self, name: str | None) -> Conditions:
        if name is not None and name not in self.gates.slices:
            known = ", ".join(self.gates.slices) or "none"
            raise InputError(f"There is no slice “{name}”. Under [slices] there are: {known}.")
        return () if name is None else self.gates.slices[name]

    def fault(self, name: str | None) -> str:
        """Why a slice cannot be judged; empty if it can."""
        try:
            part = self.evaluation.where(*self.conditions(name))
        except InputError as error:
            return str(error)
        return "" if len(part) else "It is empty: nothing meets its conditions."

    def value(self, model: Evaluation, gate: Gate) -> float | None:
        if (model, gate.slice) not in self._metrics:
            self._metrics[model, gate.slice] = under(model, self.conditions(gate.slice)).metrics()
        metrics = self._metrics[model, gate.slice]
        # A classifier's precision, recall and F1 are its micro averages.
        name = f"micro_{gate.metric}" if gate.metric in RATES and gate.metric not in metrics else gate.metric
        if name not in metrics:
            raise InputError(f"There is no metric “{gate.metric}” here. There are: {', '.join(metrics)}.")
        return metrics[name]

    def of_gate(self, gate: Gate) -> Iterator[GateResult]:
        lower_is_better = gate.metric in METRICS and METRICS[gate.metric].lower_is_better
        rules = {"min": "be ≥", "max": "be ≤", "max_drop": "rise ≤" if lower_is_better else "drop ≤"}
        for kind, words in rules.items():
            if (limit := getattr(gate, kind)) is not None:
                on = EVERYTHING if gate.slice is None else gate.slice
                failed = GateResult("failed", on, gate.metric, f"{words} {limit:g}")
                try:
                    yield replace(failed, **self._of_limit(gate, kind, limit))
                except InputError as error:
                    yield replace(failed, why=str(error))

    def _of_limit(self, gate: Gate, kind: str, limit: float) -> dict[str, Any]:
        if why := self.fault(gate.slice):
            raise InputError(why)
        value, metric = self.value(self.evaluation, gate), METRICS.get(gate.metric)
        if value is None or metric is None:
            raise InputError(
                f"It is {NOT_APPLICABLE} here: there is nothing to count, or the slice would flatter it."
            )
        if metric.is_share and abs(limit) > 1:
            raise InputError(f"Write the limit as a fraction: {limit / 100:g} for {limit:g}%.")
        if kind == "max_drop":
            return {"value": value} | self._of_drop(gate, limit, -1 if metric.lower_is_better else 1)
        short = limit - value if kind == "min" else value - limit
        if short <= _ROUNDING:
            return {"status": "passed", "value": value}
        return {"value": value, "why": f"It is {short:.2g} too {'low' if kind == 'min' else 'high'}."}

    def _of_drop(self, gate: Gate, limit: float, sign: int) -> dict[str, Any]:
        if self.compared is None:
            if gate.min is None and gate.max is None:
                raise InputError("This gate can check nothing without a baseline.")
            return {"status": "skipped", "why": "There is no baseline."}
        before, after = (self.value(each, gate) for each in (self.compared.a, self.compared.b))
        if before is None or after is None:
            raise InputError(f"It is {NOT_APPLICABLE} for the baseline, or on the images that both have.")
        drop, values = sign * (before - after), {"value": after, "baseline": before}
        if drop <= limit + _ROUNDING:
            return values | {"status": "passed"}
        return values | {"why": f"It {'drops' if sign > 0 else 'rises'} by {drop:.4g}."}
