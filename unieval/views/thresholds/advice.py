"""What thresholds promise, and what they cost."""

import math

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from unieval.analysis.thresholds import sentences
from unieval.analysis.thresholds.advice import ThresholdAdvice
from unieval.views.common import charts
from unieval.views.common.markup import Content, Markup, join, muted, tag
from unieval.views.common.table import Header, Row, table, text

_MOST_CLASSES = 300
_TILES = ("precision", "recall", "misses_per_100_images", "false_alarms_per_100_images")


def summary(advice: ThresholdAdvice) -> Markup:
    is_set = advice.classes["threshold"].notna()
    words = tag(
        "div.advice", tag("h3", sentences.headline(advice)), tag("p", " ".join(sentences.details(advice)))
    )
    if not is_set.any():
        return words
    columns, default = sentences.columns(advice), advice.usual["threshold"]
    tiles = (
        tag(
            "div.headline",
            tag("span", columns[name][0]),
            tag("b", sentences.cell(advice.overall, name), tag("small", _unit(name))),
            muted(
                f"{sentences.cell(advice.usual, name)} " + (f"at {default:g}" if default else "keeping all")
            ),
            tip=columns[name][1],
            tabindex=0,
        )
        for name in _TILES
    )
    scope = None if is_set.all() else tag("p.muted.scope", "On these images, the classes with a promise get:")
    return join(words, scope, tag("div.headlines", tiles))


def _unit(column: str) -> str:
    return " per 100 images" if column.endswith("per_100_images") else ""


def classes(advice: ThresholdAdvice) -> Markup:
    columns, rows = sentences.columns(advice), sentences.ordered(advice)

    def cells(row: dict[str, float]) -> list[Content]:
        if not math.isnan(row["threshold"]):
            return [sentences.cell(row, name) for name in columns]
        why = sentences.why_none(advice, row) if advice.goal.by_class else "No promise."
        return [sentences.cell(row, "objects"), tag("span.muted.why", why), *[""] * (len(columns) - 2)]

    shown = table(
        [Header("Class"), *(Header(title + _unit(name), help) for name, (title, help) in columns.items())],
        (Row([text(name), *cells(row)], name) for name, row in list(rows.items())[:_MOST_CLASSES]),
    )
    rest = f"The first {_MOST_CLASSES} of {len(rows):,}. Filter by class to see others."
    return tag("div.threshold-table", shown, tag("p.muted", rest) if len(rows) > _MOST_CLASSES else None)


def curve_choices(advice: ThresholdAdvice) -> list[str]:
    """The classes, and "" for all of them together, which leads if the goal is for them."""
    names = list(sentences.ordered(advice))
    return [*names, ""] if math.isnan(advice.overall["threshold"]) and advice.goal.by_class else ["", *names]


def chart(rates: pd.DataFrame, advice: ThresholdAdvice, name: str) -> go.Figure:
    threshold = (advice.classes["threshold"] if name else {"": advice.overall["threshold"]})[name]
    titles, target = {"precision": "Precision", "recall": "Recall"}, None
    if advice.goal.promise:
        rate, target = advice.goal.promise
        titles["low"] = f"{titles[rate]}, low end"
    lines = {title: (rates.index.to_numpy(), rates[column].to_numpy()) for column, title in titles.items()}
    marks = {} if math.isnan(threshold) else {threshold: f"Threshold {threshold:g}"}
    start = math.floor(2 * float(np.nanmin([rates.index.min(), threshold, 0.5]))) / 2
    return charts.against_threshold(lines, marks, target, start)
