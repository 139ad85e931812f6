"""The weakest subsets as a plain table, and what there is to say about a search."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from unieval.analysis import wording
from unieval.analysis.causes.verdicts import STANDING_HELP, standing
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.variables import Variables
from unieval.analysis.metrics import METRICS
from unieval.analysis.subsets.measures import EXCESS_HELP
from unieval.analysis.subsets.search import findings
from unieval.analysis.subsets.settings import SubsetSettings
from unieval.analysis.subsets.weak import MEAN
from unieval.core.task import Task
from unieval.views.common.markup import Markup, empty, tag
from unieval.views.common.palette import VERMILION
from unieval.views.common.table import Header, Row, bar, table, text

NONE_STANDS_OUT = "No subset is worse than the rest by more than chance."


def standing_tag(rule: Mapping[Any, Any]) -> Markup:
    words = standing(rule)
    return tag(f"small.standing{'.cause' * bool(rule['cause'])}", words, tip=STANDING_HELP) * bool(words)


def top_subsets(rules: pd.DataFrame, task: Task, count: int = 8) -> Markup:
    """The first findings among `rules`. A row sends its conditions."""
    top = findings(rules).head(count)
    top = top.drop(columns=[name for name in top.columns if name.startswith(MEAN)])  # there may be hundreds
    if top.empty:
        return empty(NONE_STANDS_OUT)
    headers = [
        Header("Subset"),
        Header("Excess errors", EXCESS_HELP),
        Header(f"{task.noun.capitalize()}s"),
        *(Header(METRICS[name].title, METRICS[name].help) for name in ("precision", "recall")),
    ]
    rows = (
        Row(
            [
                text(row["rule"]) + standing_tag(row),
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


def why_none(distribution: Distribution, settings: SubsetSettings) -> str:
    """Why a search gave no rules at all."""
    if not (distribution.has_precision or distribution.has_recall):
        return (
            "The filters choose by the result, or by both the truth and the prediction, so neither precision "
            "nor recall is left to compare. Remove one to find subsets."
        )
    noun = distribution.dataset.task.noun
    return (
        f"There is too little to split: a subset needs {settings.min_count:,} {noun}s or predictions, "
        f"{settings.min_share * 100:g}% of its class or of the whole, and something that sets them apart. "
        "Lower minimums, under Settings, find smaller ones."
    )


def left_out(rules: pd.DataFrame, variables: Variables) -> str:
    """The attributes that the longest rules were not tried on, if any."""
    titles = [variables[name].title for name in rules.attrs["left_out_of_longest"]]
    more = f" and {len(titles) - 8:,} more" if len(titles) > 8 else ""
    return (
        f"To stay quick, the longest rules leave out the attributes that mattered least in shorter ones: "
        f"{', '.join(titles[:8])}{more}."
        if titles
        else ""
    )
