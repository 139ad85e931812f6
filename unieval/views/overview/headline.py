"""Headline numbers, and the outcomes with what they cost."""

from collections.abc import Mapping

from unieval.analysis import wording
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.metrics import RATES, Metrics, metric_of
from unieval.analysis.wording import metric_value
from unieval.core.conditions import one_of
from unieval.core.dataset import Dataset
from unieval.core.outcomes import OUTCOME_TITLES
from unieval.core.task import Task
from unieval.core.words import digits_between_0_and_1
from unieval.views.common.markup import NOTHING, Markup, join, muted, tag
from unieval.views.common.palette import OUTCOME_COLOURS
from unieval.views.common.table import Header, Row, bar, table, text

_WHY_UNDEFINED = (
    "Not defined here: there is nothing to count, there are no scores, or a filter would flatter it."
)


# What a metric says in plain words, before and after its value. A task's headline picks from these.
_CLAUSES = {
    "accuracy": ("it gets ", " of the images right"),
    "recall": ("it finds ", " of the objects"),
    "precision": ("", " of what it reports is right"),
    "micro_recall": ("it finds ", " of the labels"),
    "micro_precision": ("", " of what it reports is right"),
    "mIoU": ("it overlaps the truth by ", " in the average class"),
    "pixel_accuracy": ("it gets ", " of the pixels right"),
}


def opening(distribution: Distribution, metrics: Metrics, model: str) -> Markup:
    """One sentence on how good the model is, what it was tried on, and the headline numbers."""
    dataset = distribution.dataset
    # The count of predictions includes those below the threshold, which the sentence is not about.
    amounts = (words for noun, words in wording.amounts(distribution).items() if noun != "prediction")
    tried_on = " · ".join([model, *amounts])
    numbers = headline(metrics, dataset)
    return tag("div.opening", tag("h2", _sentence(distribution, metrics)), tag("p.muted", tried_on), numbers)


def _sentence(distribution: Distribution, metrics: Metrics) -> Markup:
    clauses = [
        join(_CLAUSES[name][0], tag("b", wording.percent(value, _digits(value))), _CLAUSES[name][1])
        for name in distribution.dataset.task.headline
        if name in _CLAUSES and (value := metrics.get(name)) is not None
    ]
    if not clauses:
        return join("There is no share of right answers to give here.")
    scope = "Under these filters, " * bool(distribution.conditions)
    said = join(scope, clauses[0], ((", and ", clause) for clause in clauses[1:]), ".")
    return said[:1].upper() + said[1:]


def _digits(share: float) -> int:
    return digits_between_0_and_1(share, 2) - 2


def headline(metrics: Metrics, dataset: Dataset) -> Markup:
    tiles, task, has_scores = [], dataset.task, dataset.predictions.score is not None
    for name in task.headline:
        if name in metrics:
            metric = metric_of(task, name)
            is_defined = metrics[name] is not None
            lacking = "needs scores" if metric.needs_scores and not has_scores else "not defined here"
            gloss, help = (metric.gloss, metric.help) if is_defined else (lacking, _WHY_UNDEFINED)
            content = tag("span", metric.title), tag("b", metric_value(name, metrics[name])), muted(gloss)
            tiles.append(tag("div.headline", content, data_metric=name, tabindex=0, tip=help))
    return tag("div.headlines", tiles)


def all_metrics(metrics: Metrics, task: Task) -> Markup:
    shown = (
        (metric_of(task, name), metric_value(name, value))
        for name, value in metrics.items()
        if value is not None or name in RATES
    )
    items = (
        tag("div", tag("span", metric.title), tag("b", value), tip=metric.help) for metric, value in shown
    )
    return tag("div.metric-list", items)


def outcomes(
    task: Task, counts: Mapping[str, int], costs: Metrics, costed: Mapping[str, int], iou: float
) -> Markup:
    """A click on a row sends the conditions that select it. `costed` counts the errors behind each cost."""
    headers = [
        Header("Outcome"),
        Header("Pixels") if task.is_dense else Header("Count", "At the confidence threshold."),
    ]
    if all(cost is None for cost in costs.values()):
        costs = {}
    if costs:
        ap = wording.ap_title(iou)
        help = f"What {ap} would gain if this kind of error alone were fixed, at any confidence."
        headers.append(Header(wording.UNTHRESHOLDED, "The errors that the cost comes from."))
        headers.append(Header(f"Cost in {ap}", help))
    most, dearest = max(*counts.values(), 1), max((cost or 0 for cost in costs.values()), default=0) or 1
    rows = []
    for name, count in counts.items():
        if name == "ignored" and not count:
            continue
        colour = OUTCOME_COLOURS[name]
        cells = [text(OUTCOME_TITLES[name], colour), bar(f"{count:,}", count / most, colour)]
        if costs:
            cells += (
                [
                    text(f"{costed[name]:,}"),
                    bar(wording.points(costs[name]), (costs[name] or 0) / dearest, colour),
                ]
                if name in costs
                else [NOTHING, NOTHING]
            )
        rows.append(Row(cells, [one_of("outcome", name)], task.help_for(name)))
    return tag("div.outcome-table", table(headers, rows), tag("p.muted", wording.COST_NOTE) * bool(costs))
