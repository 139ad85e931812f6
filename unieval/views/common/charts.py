"""The ordinary charts, as Plotly figures. Plotly renders tags, so `_figure` and `_axis` escape all names."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from unieval.analysis.distribution.histograms import range_in_use
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.metrics import METRICS, confidence
from unieval.analysis.metrics.curves import Curve
from unieval.core.conditions import least_confidence
from unieval.core.outcomes import OUTCOME_TITLES
from unieval.views.common.palette import BLUE, GREY, OUTCOME_COLOURS, SERIES

_GRID = "rgba(128,136,150,0.18)"
_SHARE = {"range": [0, 1.02], "tickformat": ".0%", "hoverformat": ".1%", "dtick": 0.25}
_SCORE = {"range": [0, 1], "hoverformat": ".2f", "dtick": 0.2}
_DASHES = ("solid", "solid", "dash", "dot", "dashdot", "longdash", "dash", "dot")
_LONGEST_NAME, _MOST_TICKS = 28, 12
_DIAGONAL = {
    "type": "line",
    "x0": 0,
    "y0": 0,
    "x1": 1,
    "y1": 1,
    "line": {"color": GREY, "dash": "dot", "width": 1},
}


# A title and a line of help for each chart.
TITLES = {
    "precision_recall": (
        "Precision against recall",
        "Lowering the threshold finds more and errs more. The closer to the top right, the better. "
        "For objects, at an IoU, or for keypoints an OKS, of 0.5.",
    ),
    "roc": ("ROC curves", "Each class against the rest. The closer to the top left, the better."),
    "threshold": ("Choosing the threshold", "What each confidence threshold would give."),
    "outcomes": (
        "Outcomes by confidence",
        "From just below the threshold: lower that to see further. Errors belong on the left.",
    ),
    "calibration": (
        "Can its confidence be trusted?",
        "Calibration, over every prediction. On the dotted line, 80% confident means right 80% of the time; "
        "below it, the model is too sure.",
    ),
}


def _name(text: str) -> str:
    return escape(text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 1]}…", quote=False)


def _axis(title: str, scale: Mapping[str, Any]) -> dict[str, Any]:
    title_style = {"text": _name(title), "standoff": 8, "font": {"size": 13}}
    return {
        "title": title_style,
        "gridcolor": _GRID,
        "zeroline": False,
        "fixedrange": True,
        "automargin": True,
        **scale,
    }


def _figure(traces: list[dict[str, Any]], x: dict[str, Any], y: dict[str, Any], **layout: Any) -> go.Figure:
    frame = {
        "height": 290,
        "margin": {"l": 8, "r": 14, "t": 8, "b": 8},
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0, "traceorder": "normal"},
        "template": {},
    }
    named = [each | {"name": _name(each["name"])} if "name" in each else each for each in traces]
    return go.Figure(named, {"xaxis": x, "yaxis": y, **frame, **layout})


def _lines(lines: Mapping[str, Curve], shape: str = "linear") -> list[dict[str, Any]]:
    return [
        {
            "type": "scatter",
            "mode": "lines",
            "name": name,
            "x": x,
            "y": y,
            "line": {"color": colour, "dash": dash, "width": 2.6 if colour == BLUE else 1.8, "shape": shape},
        }
        for (name, (x, y)), colour, dash in zip(lines.items(), SERIES, _DASHES, strict=False)
    ]


def precision_recall(curves: Mapping[str, Curve]) -> go.Figure:
    """A line for each model or class, from its (recall, precision)."""
    return _figure(_lines(curves), _axis("Recall", _SHARE), _axis("Precision", _SHARE), showlegend=True)


def roc(curves: Mapping[str, Curve]) -> go.Figure:
    x, y = _axis("False positive rate", _SHARE), _axis("Recall", _SHARE)
    return _figure(_lines(curves), x, y, shapes=[_DIAGONAL], showlegend=True)


def over_names(names: Sequence[str], shares: Mapping[str, np.ndarray]) -> go.Figure:
    """A line for each of `shares`, which have a value for each name in turn."""
    places = np.arange(len(names))
    lines = _lines({title: (places, values) for title, values in shares.items()})
    hover = {"text": list(map(_name, names)), "hovertemplate": "%{text}: %{y:.1%}"}
    points = {"mode": "lines+markers", "marker": {"size": 5}, **hover}
    ticks = places[:: -math.ceil(len(names) / _MOST_TICKS)][::-1]
    x = _axis("", {"tickvals": ticks, "ticktext": [_name(names[at]) for at in ticks], "showgrid": False})
    y = _axis("", {"tickformat": ".0%", "rangemode": "nonnegative"})
    return _figure([line | points for line in lines], x, y, showlegend=True)


def by_confidence(shown: Distribution) -> dict[str, go.Figure]:
    """Those of "threshold", "outcomes" and "calibration" that have something to draw."""
    unthresholded = shown.unthresholded()
    if unthresholded.dataset.predictions.score is None or not unthresholded.predictions.any():
        return {}
    in_use = range_in_use(shown.table, least_confidence(shown.conditions))
    counts = confidence.outcomes_by_confidence(unthresholded, within=in_use)
    figures = {} if counts.empty else {"outcomes": _stacked_outcomes(counts, *in_use)}
    best, current = shown.table.matches.best_confidence, shown.table.confidence
    rates = confidence.threshold_curve(unthresholded, np.union1d(np.arange(101) / 100, [best, current]))
    if rates.notna().any(axis=None):
        figures["threshold"] = _against_threshold(rates, None if shown.table.by_class else current)
    if not (bins := confidence.calibration(unthresholded)).empty:
        figures["calibration"] = _calibration(bins)
    return figures


def _against_threshold(rates: pd.DataFrame, current: float | None) -> go.Figure:
    lines = {
        METRICS[name].title: (rates.index.to_numpy(), rates[name].to_numpy())
        for name in ("f1", "precision", "recall")
    }
    marks = {} if current is None else {current: f"Now {current:g}"}
    if rates["f1"].max() > 0:
        best = max([*marks, float(rates["f1"].idxmax())], key=lambda at: rates["f1"].fillna(0)[at])
        marks[best] = f"Best F1 at {best:g}"
    return against_threshold(lines, marks)


def against_threshold(
    lines: Mapping[str, Curve], marks: Mapping[float, str], level: float | None = None, start: float = 0
) -> go.Figure:
    """Rates by threshold from `start` on, with upright `marks` and a `level` line."""
    levels = [] if level is None else [_DIAGONAL | {"y0": level, "y1": level}]
    return _figure(
        _lines(lines),
        _axis("Confidence threshold", _SCORE | {"range": [start, 1], "dtick": (1 - start) / 5}),
        _axis("", _SHARE),
        hovermode="x unified",
        shapes=[_DIAGONAL | {"x0": at, "x1": at} for at in marks] + levels,
        annotations=[
            {
                "x": at,
                "y": 0.05 + 0.09 * row,
                "text": text,
                "showarrow": False,
                "xanchor": "left" if at - start < 0.6 * (1 - start) else "right",
            }
            for row, (at, text) in enumerate(marks.items())
        ],
    )


def _stacked_outcomes(counts: pd.DataFrame, low: float, high: float) -> go.Figure:
    bars = [
        {
            "type": "bar",
            "name": OUTCOME_TITLES[name],
            "x": counts.index,
            "y": counts[name],
            "marker_color": OUTCOME_COLOURS[name],
        }
        for name in counts
    ]
    x, y = _axis("Confidence", {"range": [low, high], "hoverformat": ".3~f"}), _axis("Predictions", {})
    return _figure(bars, x, y, barmode="stack", bargap=0.08, hovermode="x unified", showlegend=True)


def _calibration(bins: pd.DataFrame) -> go.Figure:
    points = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": bins["confidence"],
        "y": bins["correct"],
        "customdata": bins["predictions"],
        "marker": {"color": BLUE, "size": 5 + 11 * np.sqrt(bins["predictions"] / bins["predictions"].max())},
        "cliponaxis": False,
        "hovertemplate": "%{y} of %{customdata:,} predictions around %{x} are correct<extra></extra>",
    }
    return _figure([points], _axis("Confidence", _SCORE), _axis("Share correct", _SHARE), shapes=[_DIAGONAL])


def error_costs(by_model: Mapping[str, Mapping[str, float | None]], ap: str) -> go.Figure:
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "name": model,
            "y": [OUTCOME_TITLES[name] for name in costs],
            "x": [None if cost is None else 100 * cost for cost in costs.values()],
            "marker_color": colour,
        }
        for (model, costs), colour in zip(by_model.items(), SERIES, strict=False)
    ]
    return _figure(
        bars, _axis(f"Points of {ap} lost", {"hoverformat": ".1f"}), _axis("", {"autorange": "reversed"})
    )


def cumulative(curves: Mapping[str, Curve], title: str, is_share: bool) -> go.Figure:
    """Empirical CDFs. Sizes span orders of magnitude, so shares get a logarithmic axis."""
    x = _axis(
        title, {"type": "log", "tickformat": "~p", "dtick": 1, "hoverformat": ".3~p"} if is_share else {}
    )
    return _figure(_lines(curves, "hv"), x, _axis("Share at or below", _SHARE))
