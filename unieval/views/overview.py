"""Headline numbers, the outcomes and what they cost, and the table of classes."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from unieval.analysis import wording
from unieval.analysis.metrics import RATES, Metrics
from unieval.analysis.wording import METRICS, metric_value, percent
from unieval.model.conditions import one_of
from unieval.model.dataset import Task
from unieval.model.outcomes import OUTCOME_HELP, OUTCOME_TITLES
from unieval.views.markup import escape, tip
from unieval.views.palette import OUTCOME_COLOURS
from unieval.views.table import Header, Row, bar, table, text

# Each headline metric, and what it means in a few words.
_DETECTION = {
    "recall": "of the objects are found",
    "precision": "of predictions are correct",
    "f1": "the balance of those two",
    "AP": "the standard COCO score",
    "AP50": "AP when a loose fit will do",
    "VOC_AP": "the Pascal VOC score",
}
_CLASSIFICATION = {
    "accuracy": "of images get the right class",
    "macro_f1": "every class counts the same",
    "top5_accuracy": "right within five guesses",
    "roc_auc": "50% would be guessing",
    "ece": "confidence is off by this much",
}
_FROM_COUNTS = (*RATES, "accuracy", "macro_f1")
_COUNT_HEADERS = {
    "predictions": Header("Predictions"),
    "tp": Header("TP", "True positives: its images that get this class."),
    "fp": Header("FP", "False positives: other images that get this class."),
    "fn": Header("FN", "False negatives: its images that do not get this class."),
    "tn": Header("TN", "True negatives: other images that do not get this class."),
}
_WHY_UNDEFINED = (
    "Not defined here: there is nothing to count, there are no scores, or a filter would flatter it."
)


def headline(metrics: Metrics, task: Task, has_scores: bool = True) -> str:
    tiles = []
    for name, gloss in (_CLASSIFICATION if task == "classification" else _DETECTION).items():
        if name in metrics:
            title, help = METRICS[name]
            is_defined = metrics[name] is not None
            lacking = "not defined here" if has_scores or name in _FROM_COUNTS else "needs scores"
            tiles.append(
                f'<div class="headline" data-metric="{name}" tabindex="0" '
                f"{tip(help if is_defined else _WHY_UNDEFINED)}>"
                f"<span>{escape(title)}</span><b>{metric_value(name, metrics[name])}</b>"
                f'<span class="muted">{gloss if is_defined else lacking}</span></div>'
            )
    return f'<div class="headlines">{"".join(tiles)}</div>'


def all_metrics(metrics: Metrics) -> str:
    items = "".join(
        f"<div {tip(METRICS[name][1])}><span>{escape(METRICS[name][0])}</span>"
        f"<b>{metric_value(name, value)}</b></div>"
        for name, value in metrics.items()
        if value is not None or name in RATES
    )
    return f'<div class="metric-list">{items}</div>'


def outcomes(counts: Mapping[str, int], costs: Metrics, iou: float) -> str:
    """A click on a row sends the conditions that select it."""
    headers = [Header("Outcome"), Header("Count", "At the confidence threshold.")]
    if all(cost is None for cost in costs.values()):
        costs = {}
    if costs:
        ap = wording.ap_title(iou)
        headers.append(
            Header(f"Cost in {ap}", f"What {ap} would gain if this kind of error alone were fixed.")
        )
    most, dearest = max(*counts.values(), 1), max((cost or 0 for cost in costs.values()), default=0) or 1
    rows = []
    for name, count in counts.items():
        if name == "ignored" and not count:
            continue
        colour = OUTCOME_COLOURS[name]
        cells = [text(OUTCOME_TITLES[name], colour), bar(f"{count:,}", count / most, colour)]
        if costs:
            cells.append(
                bar(wording.points(costs[name]), (costs[name] or 0) / dearest, colour)
                if name in costs
                else ""
            )
        rows.append(Row(cells, [one_of("outcome", name)], OUTCOME_HELP[name]))
    return table(headers, rows)


def class_columns(classes: pd.DataFrame, task: Task) -> dict[str, Header]:
    """The columns worth showing, each with its title and help."""
    headers = {"objects": Header(f"{wording.item_noun(task).capitalize()}s"), **_COUNT_HEADERS}
    headers |= {name: Header(*METRICS[name]) for name in classes if name in METRICS}
    if task == "classification":
        headers["AP"] = Header("AP", "Average precision: the area under this class's precision-recall curve.")
    return {
        name: header
        for name, header in headers.items()
        if name in RATES or (name in classes and classes[name].notna().any())
    }


def class_table(classes: pd.DataFrame, task: Task) -> str:
    columns = class_columns(classes, task)

    def cell(name: str, value: Any) -> str:
        return bar(percent(value), value) if name in METRICS else text(f"{value:,}")

    rows = (
        Row([text(str(name)), *(cell(column, row[column]) for column in columns)])
        for name, row in classes.to_dict("index").items()
    )
    return table([Header("Class"), *columns.values()], rows)
