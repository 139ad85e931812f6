"""The weakest subsets as a plain table, for a report."""

import pandas as pd

from unieval.analysis import wording
from unieval.analysis.subsets.search import findings
from unieval.model.dataset import Task
from unieval.views.palette import VERMILION
from unieval.views.table import Header, Row, bar, table, text

EXCESS_HELP = "How many fewer errors there would be if it did as well as its class, or as the whole."
NONE_STANDS_OUT = "No subset is worse than the rest by more than chance."


def top_subsets(rules: pd.DataFrame, task: Task, count: int = 8) -> str:
    """The first findings among `rules`. A row sends its conditions."""
    top = findings(rules).head(count)
    if top.empty:
        return f'<div class="empty">{NONE_STANDS_OUT}</div>'
    headers = [
        Header("Subset"),
        Header("Excess errors", EXCESS_HELP),
        Header(f"{wording.item_noun(task).capitalize()}s"),
        *(Header(*wording.METRICS[name]) for name in ("precision", "recall")),
    ]
    rows = (
        Row(
            [
                text(row["rule"]),
                bar(
                    f"{row['excess_errors']:,.0f}",
                    row["excess_errors"] / top["excess_errors"].max(),
                    VERMILION,
                ),
                text(wording.NOT_APPLICABLE if row["objects"] is None else f"{row['objects']:,}"),
                *(bar(wording.percent(row[name]), row[name]) for name in ("precision", "recall")),
            ],
            row["conditions"],
            row["rule"],
        )
        for row in top.to_dict("records")
    )
    return table(headers, rows)
