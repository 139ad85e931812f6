"""An evaluation at a glance. It searches for nothing, so that a cell's value appears at once."""

from collections.abc import Sequence

from unieval.analysis import metrics, wording
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import outcome_counts
from unieval.core.words import counted
from unieval.views.common.markup import standalone, tag
from unieval.views.overview import headline


def summary(distribution: Distribution, alerts: Sequence[str], notes: Sequence[str]) -> str:
    dataset, iou = distribution.dataset, distribution.table.matches.settings.iou
    where = wording.describe_all(distribution.conditions, distribution.variables)
    others = [note for note in notes if note not in alerts]
    parts = (
        tag("p", wording.summary(distribution)),
        tag("p", tag("b", "Only where "), where) if distribution.conditions else None,
        (tag("p.alert", alert) for alert in alerts),
        headline.headline(metrics.metrics(distribution), dataset),
        headline.outcomes(dataset.task, outcome_counts(distribution), {}, {}, iou),
        tag("details", tag("summary", counted(len(others), "note")), (tag("p", note) for note in others))
        if others
        else None,
    )
    return standalone(tag("div.brief", parts), "table", "overview")
