"""What every model is held to against its baseline: no clear loss that matters, anywhere."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from unieval.analysis.comparison.differences import Differences
from unieval.analysis.comparison.losses import EVERYTHING, loss_tests, metadata_slices
from unieval.analysis.comparison.verdict import interval, signed
from unieval.analysis.metrics import METRICS
from unieval.core.checks import GateResult, Status
from unieval.core.conditions import one_of
from unieval.core.errors import InputError
from unieval.core.gates import Gate, Gates
from unieval.core.slices import Slices
from unieval.core.words import counted, examples
from unieval.evaluation.comparison import Comparison, under
from unieval.evaluation.core import Evaluation

_DEFAULT_RULE = "show no clear loss"
_NAMED = 10


def default_gate(compared: Comparison[Evaluation], gates: Gates, named: Slices) -> Iterator[GateResult]:
    """A failure for each place with a clear loss that matters, and a pass for the others together."""
    slices = {**metadata_slices(compared.b.distribution, named), **named}
    by_slice: dict[str, Differences] = {}
    for name, conditions in slices.items():
        try:
            a, b = (under(each, conditions) for each in (compared.a, compared.b))
        except InputError as error:
            if name in named:
                yield GateResult("failed", name, "", _DEFAULT_RULE, why=f"For the baseline: {error}")
            continue
        by_slice[name] = replace(compared, a=a, b=b).differences
    tests = loss_tests(compared.a.distribution, compared.b.distribution, compared.differences, by_slice)
    if tests.empty:
        why = "There is nothing to judge by: no metric is defined for both models."
        yield GateResult("failed", EVERYTHING, "", _DEFAULT_RULE, why=why)
        return
    rows: list[dict[Any, Any]] = tests[tests["clear"]].to_dict("records")
    losses = {
        (row["kind"], row["on"]): row
        for row in reversed(rows)  # so that the first stands: AP before F1
        if -row["difference"] >= _least_loss(gates, row)
    }
    yield from map(
        _loss, sorted(losses.values(), key=lambda row: (row["kind"] != "overall", row["difference"]))
    )
    yield from _the_rest(
        tests[[place not in losses for place in zip(tests["kind"], tests["on"], strict=True)]], bool(losses)
    )


def _least_loss(gates: Gates, test: dict[Any, Any]) -> float:
    """A drop that the file allows there, or else on everything, is no loss that matters."""
    name = test["on"]
    as_class = [(one_of(variable, name),) for variable in ("class", "true_class")]

    def is_there(gate: Gate) -> bool:
        if test["kind"] == "class":
            return gates.slices.get(gate.slice or "") in as_class
        return test["kind"] == "slice" and gate.slice == name

    allowing = [
        gate
        for gate in gates.gates
        if gate.max_drop is not None and gate.metric in METRICS and not METRICS[gate.metric].lower_is_better
    ]
    overall = [] if test["vanished"] else [gate for gate in allowing if gate.slice is None]
    return max([gates.min_loss, *(gate.max_drop or 0 for gate in [*filter(is_there, allowing)] or overall)])


def _loss(test: dict[Any, Any]) -> GateResult:
    metric = test["metric"]
    why = f"{signed(metric, test['difference'])} points"
    why += (
        ": it never predicts this class."
        if test["vanished"]
        else f" (95% interval {interval(metric, test['low'], test['high'])})."
    )
    on = f"Class: {test['on']}" if test["kind"] == "class" else test["on"]
    return GateResult("failed", on, metric, _DEFAULT_RULE, test["b"], test["a"], why)


def _the_rest(tests: pd.DataFrame, others_failed: bool) -> Iterator[GateResult]:
    """What was too small to test has not passed."""
    places = tests.groupby(["kind", "on"]).agg(tested=("tested", "any"), a=("a", "max"), b=("b", "max"))
    is_tested, why_skipped = places["tested"], "Too few independent images to tell."
    if gone := [name for _, name in places.index[~is_tested & (places["a"] > 0) & (places["b"] == 0)]]:
        why_skipped += f" But it now gets nothing right in {examples(gone, _NAMED)}."
    outcomes: list[tuple[Status, pd.Series, str]] = [
        ("passed", is_tested, ""),
        ("skipped", ~is_tested, why_skipped),
    ]
    for status, flags, why in outcomes:
        count = Counter(kind for kind, _ in is_tested.index[flags])
        other = "other " * (others_failed or (status == "skipped" and not flags.all()))
        names = [EVERYTHING] * count["overall"]
        names += [counted(count[kind], other + kind) for kind in ("class", "slice") if count[kind]]
        if names:
            yield GateResult(status, ", ".join(names), "", _DEFAULT_RULE, why=why)
