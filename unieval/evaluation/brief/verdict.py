"""The brief's verdict, in everyday words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from unieval.analysis import wording
from unieval.analysis.comparison.losses import loss_tests
from unieval.analysis.comparison.movers import Mistakes
from unieval.analysis.comparison.verdict import Direction, direction
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import class_tally
from unieval.analysis.findings.phrases import error_noun
from unieval.core.gates import MIN_LOSS
from unieval.core.task import Task
from unieval.core.words import counted, listed
from unieval.evaluation.comparison import Comparison
from unieval.evaluation.results import Model


class PlainVerdict(NamedTuple):
    direction: Direction  # "better" if there is a plain winner, and "worse" if a class speaks against it
    headline: str
    detail: str = ""


def in_100(rate: np.ndarray) -> str:
    """Never rounded to none or to all."""
    value = float(rate)
    if np.isnan(value):
        return wording.NOT_APPLICABLE
    is_nearly_all_or_none = 0 < min(value, 1 - value) < 0.01
    return f"{np.clip(100 * value, 0.1, 99.9):.1f}" if is_nearly_all_or_none else f"{100 * value:.0f}"


def mistake_nouns(task: Task) -> tuple[str, str]:
    """What a class's two kinds of mistake are called."""
    if task.is_dense:
        return f"lost {task.noun}", f"wrongly added {task.noun}"
    return f"{'unrecognised' if task.is_single_label else 'unfound'} {task.noun}", "wrong prediction"


def changes(a: Sequence[int], b: Sequence[int], nouns: Sequence[str]) -> str:
    """Such as "3 more unfound objects and 1 fewer wrong prediction"; empty if neither count changed."""
    return " and ".join(
        counted(abs(after - before), f"{'more' if after > before else 'fewer'} {noun}")
        for before, after, noun in zip(a, b, nouns, strict=True)
        if before != after
    )


def on_one(name: str, distribution: Distribution) -> PlainVerdict:
    total, noun = class_tally(distribution).total(), distribution.dataset.task.noun
    if distribution.dataset.task.is_dense and total.has_recall:  # precision would say the same again
        reports = ""
    elif np.isnan(total.precision):
        reports = "It reports nothing." if total.has_precision else ""
    else:
        reports = f"Of 100 of its reports, {in_100(total.precision)} are right."
    if np.isnan(total.recall):
        return PlainVerdict("unclear", name, reports or "There is nothing to judge it by.")
    return PlainVerdict("unclear", f"{name} gets {in_100(total.recall)} of 100 {noun}s right", reports)


def on_two(compared: Comparison[Model]) -> PlainVerdict:
    """What ships is a model at its threshold, so a clear difference there comes before the ranking's."""
    (old, new), overall = compared.names, compared.verdict()
    if overall.metric is None:
        return PlainVerdict("unclear", "Nothing to compare", "Nothing is labelled here.")
    rates = compared.differences.overall.dropna(subset="difference")
    in_use = next((name for name in ("f1", "accuracy", "recall") if name in rates.index), overall.metric)
    here, anywhere = direction(in_use, *rates.loc[in_use, ["low", "high"]]), overall.direction
    way = anywhere if here == "unclear" else here
    winner, loser = (old, new) if way == "worse" else (new, old)
    headline = f"{winner} is better than {loser}"
    if way == "unclear":
        headline = f"No clear difference between {old} and {new}"
        sureness = "On other images, either could come out ahead."
    elif here == "unclear":
        sureness = f"That could be chance, but over all thresholds {winner} is clearly ahead."
    elif anywhere == way:
        sureness = f"The lead of {winner} is too large to be chance."
    else:
        headline += " at these thresholds"
        sureness = f"Over all thresholds, {'neither' if anywhere == 'unclear' else loser} is clearly ahead."
    detail = f"{_trade(compared)} {sureness}"
    if not (losses := _clear_losses(Comparison(compared.b, compared.a) if way == "worse" else compared)):
        return PlainVerdict("unclear" if way == "unclear" else "better", headline, detail)
    if way == "unclear":
        return PlainVerdict("worse", f"{new} is like {old} overall, but worse on {listed(losses)}", detail)
    return PlainVerdict("worse", f"{headline}, but worse on {listed(losses)}", detail)


def _clear_losses(compared: Comparison[Model]) -> list[str]:
    """The classes on which the default gate would stop the second model."""
    tests = loss_tests(compared.a.distribution, compared.b.distribution, compared.differences, {})
    is_loss = tests["clear"] & (tests["kind"] == "class") & (tests["difference"] <= -MIN_LOSS)
    return list(tests[is_loss].sort_values("difference")["on"].unique())


def _trade(compared: Comparison[Model]) -> str:
    a, b = (Mistakes.of(class_tally(each.distribution).total()) for each in (compared.a, compared.b))
    (old, new), task = compared.names, compared.a.dataset.task
    if task.is_dense:  # a wrong pixel is lost to one class and added to another
        changed, kinds = changes([max(a)], [max(b)], [error_noun(task)]), f"{error_noun(task)}s"
    else:
        changed, kinds = changes(a, b, mistake_nouns(task)), "mistakes of each kind"
    if not changed:
        return f"On these images, they have as many {kinds} as each other."
    return f"On these images, {new} has {changed} than {old}."
