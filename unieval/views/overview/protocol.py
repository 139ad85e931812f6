"""What a protocol adds to a diagnosis: rare against frequent classes, and what went unjudged and why."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.metrics import RATES, unjudged
from unieval.analysis.metrics.lvis import by_frequency
from unieval.analysis.wording import percent
from unieval.core.conditions import OBJECTS, PREDICTIONS, one_of
from unieval.core.dataset import FREQUENCIES
from unieval.core.words import counted
from unieval.views.common.markup import Markup, muted, tag
from unieval.views.common.palette import OUTCOME_COLOURS
from unieval.views.common.table import Header, Row, bar, table, text


class ProtocolPanel(NamedTuple):
    name: str
    title: str
    help: str
    markup: Markup


def panels(distribution: Distribution) -> Iterator[ProtocolPanel]:
    """Each count sends the conditions that select what it counts."""
    if distribution.dataset.classes.frequency is not None:
        help = "By how many training images have the class."
        yield ProtocolPanel("frequencies", "Rare against frequent classes", help, _frequencies(distribution))
    if unjudged.VARIABLE in distribution.variables:
        help = "These predictions are neither right nor wrong, so no metric counts them."
        yield ProtocolPanel("unjudged", "What went unjudged", help, _unjudged(distribution))


def _link(count: int, *conditions: object) -> Markup:
    return tag("span.count-link", f"{count:,}", sends=conditions) if count else text("0")


def _frequencies(distribution: Distribution) -> Markup:
    headers = [
        Header("Classes", "With the number of them that have objects here."),
        Header("Objects"),
        Header("Predictions", "Those that are judged."),
        Header("Recall", RATES["recall"].help),
        Header("AP", "The mean over those classes, at any confidence."),
    ]
    rows = []
    for name, row in by_frequency(distribution).to_dict("index").items():
        chosen = one_of("frequency", name)
        cells = [
            text(f"{name.capitalize()} ({row['classes']:,})"),
            _link(row["objects"], chosen, OBJECTS),
            _link(row["predictions"], chosen, PREDICTIONS),
            text(percent(row["recall"])),
            bar(percent(row["AP"]), row["AP"]),
        ]
        rows.append(Row(cells, help=f"In {FREQUENCIES[name]} training images."))
    return table(headers, rows)


def _unjudged(distribution: Distribution) -> Markup:
    counts, names = unjudged.unjudged_counts(distribution), distribution.dataset.classes.names
    if not counts:
        return tag("p", muted("Every prediction here is judged."))
    total = sum(int(each.sum()) for each in counts.values())
    among = total + distribution.table.count(distribution.predictions)
    rows = []
    for reason, by_class in counts.items():
        count, most = int(by_class.sum()), int(np.argmax(by_class))
        cells = [
            text(reason.capitalize()),
            bar(f"{count:,}", count / total, OUTCOME_COLOURS["ignored"]),
            text(f"{names[most]} ({by_class[most]:,})"),
        ]
        rows.append(Row(cells, unjudged.ignored_because(reason), unjudged.REASONS[reason]))
    said = f"{total:,} of the {counted(among, 'prediction')} at this threshold ({percent(total / among)})."
    return tag("p", muted(said)) + table(["Why", "Count", "Commonest class"], rows)
