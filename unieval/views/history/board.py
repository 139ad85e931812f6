"""Many models as tables: the leaderboard, the clear drops, and the heat map of classes and slices.

A drop sends its model, the model that it is held against, and the conditions of its place.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from unieval.analysis import wording
from unieval.analysis.comparison.verdict import signed
from unieval.analysis.history.record import Place
from unieval.analysis.history.timeline import AT_PRECISION, Timeline
from unieval.analysis.metrics import METRICS, leading
from unieval.analysis.wording import metric_value, percent
from unieval.views.common.markup import Content, Markup, empty, muted, tag
from unieval.views.common.palette import GREY, VERMILION
from unieval.views.common.table import Header, Row, bar, table, text

STYLES = ("table", "comparison", "history")
MOST_PLACES, _MOST_DROPS, _MOST_WITH_NUMBERS = 100, 200, 20
_AT_PRECISION = (
    "At equal precision: each model at the threshold that promises it on new images. n/a if none can."
)


def metric_titles(timeline: Timeline) -> dict[str, str]:
    """The leading metrics that any model has, the one that ranks them first."""
    defined = timeline.metrics.dropna(axis="columns", how="all").columns
    usual = sorted(
        leading(defined.drop(AT_PRECISION, errors="ignore")), key=lambda name: name != timeline.deciding
    )
    at_precision = {AT_PRECISION: f"Recall at {100 * timeline.precision:g}% precision"}
    return {name: METRICS[name].title for name in usual} | (at_precision if AT_PRECISION in defined else {})


def summary(timeline: Timeline) -> Markup:
    has_flag = len(timeline.drops) or any(timeline.lost.values())
    words = tag(
        "div.verdict", tag("p", timeline.summary()), style=f"--tone:{VERMILION if has_flag else GREY}"
    )
    alerts = (
        tag("p.caveat", tag("b", "Check the files. "), alert) for alert in timeline.said(are_alerts=True)[:5]
    )
    return tag("div.comparison", words, alerts)


def leaderboard(timeline: Timeline, sends: bool = True) -> Markup:
    """Best first, each with whatever speaks against it. A row sends its model's name."""
    frame, shown = timeline.ranked(), metric_titles(timeline)
    headers = [Header("Model")]
    headers += [
        Header(shown[name], _AT_PRECISION if name == AT_PRECISION else METRICS[name].help) for name in shown
    ]
    thresholds = {name: str(each.threshold or "") for name, each in timeline.records.items()}
    has_thresholds = bool(set(thresholds.values()) - {"", "0"})
    if has_thresholds:
        headers.append(
            Header("Threshold", "The confidence that a prediction needs. AP does not depend on it.")
        )
    best, rows = frame.max(), []
    for model, values in zip(frame.index, frame.to_dict("records"), strict=True):
        flag = timeline.flag(model)
        cells: list[Content] = [[text(model), flag and tag("small.flag", f"▼ It {flag}")]]
        for name in shown:
            value = values[name]
            cells.append(bar(percent(value), value, "var(--accent)" if value == best[name] else GREY))
        cells += [thresholds[model] or wording.NOT_APPLICABLE] * has_thresholds
        rows.append(Row(cells, model if sends else None))
    return tag("div.leaderboard", table(headers, rows))


def drop_words(drop: Mapping[Any, Any]) -> str:
    metric = drop["metric"]
    change = f"{METRICS[metric].title} {metric_value(metric, drop['a'])} → {metric_value(metric, drop['b'])}"
    return f"{change}: none is found" if drop["lost"] else change


def drops(timeline: Timeline) -> Markup:
    """The latest model's first."""
    if timeline.drops.empty:
        return empty("No model is clearly below an earlier one.")
    order = {name: at for at, name in enumerate(timeline.records)}
    shown = timeline.drops.sort_values("model", key=lambda names: -names.map(order), kind="stable")
    shown, rows = shown.head(_MOST_DROPS), []
    for at, drop in zip(shown.index, shown.to_dict("records"), strict=True):
        change = tag("span.flag", f"▼ {signed(drop['metric'], drop['difference'])}")
        event = [drop["model"], drop["against"], timeline.basis.places[at].conditions]
        cells = [text(drop["model"]), text(drop["on"]), change, drop_words(drop), text(drop["against"])]
        rows.append(Row(cells, event))
    against = Header("Against", "The best earlier model on this class or slice.")
    more = len(timeline.drops) > len(rows) and muted(f"The latest {len(rows)} of {len(timeline.drops):,}.")
    return tag("div.drops", table(["Model", "On", "Points", "Change", against], rows), more or None)


def heat_map(timeline: Timeline, metric: str, sends: bool = True) -> Markup:
    """Everything, the slices, and then the classes: those with a drop first, and then the commonest."""
    values, models, places = timeline.table(metric).to_numpy(), list(timeline.records), timeline.basis.places
    records = timeline.drops.to_dict("records")
    flagged = {(at, drop["model"]): drop for at, drop in zip(timeline.drops.index, records, strict=True)}
    dropped = set(timeline.drops.index)

    def rank(at: int) -> tuple[int, ...]:
        return (1, at not in dropped, -places[at].objects) if places[at].kind == "class" else (0, at)

    rows = []
    for at in sorted(range(len(places)), key=rank)[:MOST_PLACES]:
        cells = [
            _cell(places[at], metric, model, value, flagged.get((at, model)), sends)
            for model, value in zip(models, values[at], strict=True)
        ]
        name = tag("th", text(places[at].name), scope="row")
        rows.append(tag(f"tr.{places[at].kind}", name, tag("td.muted", f"{places[at].objects:,}"), cells))
    names = (tag("th.model", tag("span", name), tip=name, scope="col") for name in models)
    head = tag("thead", tag("tr", tag("th"), tag("th.muted", "Count"), names))
    is_wide = len(models) > _MOST_WITH_NUMBERS
    is_upright = is_wide or len(models) * max(map(len, models)) > 90
    legend = tag(
        "div.legend",
        tag("span", "0%", tag("i.scale"), f"100% {METRICS[metric].title}"),
        tag("span", tag("b.flag", "▼"), " a clear drop from the best earlier model"),
        tag("span", f"The first {len(rows)} of {len(places):,} rows.") if len(places) > len(rows) else None,
    )
    grid = tag("div.heat-scroll", tag("table", head, tag("tbody", rows)))
    return tag(f"div.heat-map{'.wide' * is_wide}{'.upright' * is_upright}", legend, grid)


def _cell(
    place: Place, metric: str, model: str, value: float, drop: Mapping[Any, Any] | None, sends: bool
) -> Markup:
    tip = f"{model}\n{place.name}: {METRICS[metric].title} {metric_value(metric, value)}"
    words = tag("span", wording.NOT_APPLICABLE if np.isnan(value) else f"{100 * value:.0f}")
    shade = None if np.isnan(value) else f"--value:{np.clip(value, 0, 1):.0%}"
    if drop:
        tip += f"\nA clear drop from {drop['against']}: {drop_words(drop)}"
        event = [model, drop["against"], place.conditions] if sends else None
        return tag("td.drop", tag("b", "▼"), words, style=shade, tip=tip, sends=event)
    return tag("td", words, style=shade, tip=tip)


def everything(timeline: Timeline) -> Markup:
    """For a notebook, with nothing to click."""
    heat = timeline.class_metric and heat_map(timeline, timeline.class_metric, sends=False)
    return tag("div.comparison", summary(timeline), leaderboard(timeline, sends=False), heat)
