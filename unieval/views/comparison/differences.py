"""Two models side by side: the verdict, what changed, and differences with their intervals."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from unieval.analysis import wording
from unieval.analysis.comparison.verdict import Direction, Names, Verdict, direction, interval, signed
from unieval.analysis.metrics import METRICS, leading
from unieval.analysis.wording import metric_value
from unieval.core.conditions import one_of
from unieval.core.task import Task
from unieval.views.common.markup import Markup, join, muted, tag, toggle
from unieval.views.common.palette import GREEN, GREY, VERMILION
from unieval.views.common.table import Header, Row, table, text

MOST_ROWS = 100
COULD_BE_CHANCE = "could be chance"
_LONGEST_HEADER = 12
COLOURS = {"better": GREEN, "worse": VERMILION, "unclear": GREY}
_SIGNS = {"better": "▲", "worse": "▼", "unclear": "≈"}
_MEANINGS = {"better": "Clearly better", "worse": "Clearly worse", "unclear": "No clear difference"}
_AMONG_MANY = "Among this many classes, some differ this much by chance, above all those in few images."
_CHANGES = {
    "fixed": (GREEN, "wrong before, right now"),
    "broken": (VERMILION, "right before, wrong now"),
    "right in both": (GREY, "neither model fails on these"),
    "wrong in both": (GREY, "hard, or labelled wrongly"),
}
_CHANGE = Header("Change", "In points: the second model's percentage minus the first's.")
_INTERVAL = Header(
    "95% interval", "Where the change would lie on other images like these. The line marks no change."
)


def banner(verdict: Verdict, more: str = "") -> Markup:
    way = verdict.direction
    headline = tag("h3", tag("span", _SIGNS[way], aria_hidden=True), f" {verdict.headline}")
    detail = tag("p", f"{verdict.detail} {more}".strip())
    return tag("div.verdict", headline, detail, data_direction=way, style=f"--tone:{COLOURS[way]}")


def change_tiles(
    counts: Mapping[str, int], task: Task, chosen: str | None = None, sends: bool = True
) -> Markup:
    """A tile sends its change."""
    tiles = []
    help = f"Each {task.noun if task.is_dense else 'label'} counts once, by whether the model gets it right."
    if not (task.is_single_label or task.is_dense):
        help += " False alarms are not counted here: the verdict above counts them."
    for change, count in counts.items():
        colour, gloss = _CHANGES[change]
        noun = wording.counted(count, task.noun).partition(" ")[2]
        acts = toggle(change, change == chosen) if sends else {}
        words = tag("span", tag("b", f"{count:,}"), f" {noun} {change}"), muted(gloss)
        tiles.append(
            tag("div.change-tile", words, data_change=change, style=f"--tone:{colour}", tip=help, **acts)
        )
    return tag("div.change-tiles", tiles)


def _name_headers(names: Names) -> list[Header]:
    return [Header(title, name) for title, name in zip(name_titles(names), names, strict=True)]


def name_titles(names: Names) -> Names:
    """Long names often begin alike, so cutting them short would not tell them apart."""
    return names if max(map(len, names)) <= _LONGEST_HEADER else ("Baseline", "New")


def _change_cells(metric: str, row: Mapping[Any, Any], way: Direction, reach: float) -> list[str]:
    """Both values, the change, and its interval drawn on a scale from −`reach` to `reach`."""
    cells = [metric_value(metric, row["a"]), metric_value(metric, row["b"])]
    if np.isnan(row["difference"]):
        return [*cells, wording.NOT_APPLICABLE, ""]
    tone, sign = f"--tone:{COLOURS[way]}", "" if way == "unclear" else _SIGNS[way]
    change = signed(metric, row["difference"])
    cells.append(tag(f"span.change.{way}", change, tag("i", sign), style=tone))
    if np.isnan(row["low"]):
        return [*cells, tag("small.muted", "too few images")]
    ends = interval(metric, row["low"], row["high"])
    if way != direction(metric, row["low"], row["high"]):  # a bar clear of zero would say the opposite
        return [
            *cells,
            tag("small.muted", COULD_BE_CHANCE, tip=f"{_AMONG_MANY} On its own: {ends}.", tabindex=0),
        ]
    low, middle, high = np.clip(
        0.5 + np.array([row["low"], row["difference"], row["high"]]) / (2 * reach), 0, 1
    )
    words = f"{_MEANINGS[way]}. 95% interval: {ends}"
    style = f"{tone};--low:{low:.1%};--middle:{middle:.1%};--high:{high:.1%}"
    return [
        *cells,
        tag("span.interval", tag("i"), tag("b"), role="img", aria_label=words, tip=words, style=style),
    ]


def _reach(frame: pd.DataFrame) -> float:
    """The scale's end. A few very wide intervals run off it, rather than squash the others."""
    ends = frame[["low", "high"]].abs().max(axis=1).quantile(0.85)
    return float(np.nanmax([ends, frame["difference"].abs().max(), 1e-3])) * 1.05


def differences_table(headers: Sequence[Header], rows: Sequence[Row], of: int) -> Markup:
    more = tag("p.muted", f"The first {len(rows):,} of {of:,}.") if of > len(rows) else None
    return tag("div.differences", table(headers, rows), more)


def metric_table(metrics: pd.DataFrame, names: Names) -> Markup:
    """The metrics that at least one model has, the usual ones first."""
    losses = (name for name in metrics.index if METRICS[name].lower_is_better)
    order = dict.fromkeys([*leading(metrics.index), *losses, *metrics.index])
    shown = metrics.loc[list(order)].dropna(subset=["a", "b"], how="all")
    reach = _reach(shown.drop(index="log_loss", errors="ignore"))
    rows = []
    for name, row in zip(shown.index, shown.to_dict("records"), strict=True):
        title, help = METRICS[name].title, METRICS[name].help
        cells = _change_cells(name, row, direction(name, row["low"], row["high"]), reach)
        rows.append(Row([tag("span", title, tip=help), *cells]))
    return differences_table([Header("Metric"), *_name_headers(names), _CHANGE, _INTERVAL], rows, len(rows))


def worst_first(classes: pd.DataFrame) -> pd.DataFrame:
    """The classes that can be compared: clear losses, clear gains, then the rest from the lowest."""
    rising = classes.dropna(subset="difference").sort_values("difference", kind="stable")
    rising = rising.sort_values("low", key=pd.Series.isna, kind="stable")  # those with too few images last
    clear, gains = rising["clear"], rising["difference"] > 0
    return pd.concat([rising[clear & ~gains], rising[clear & gains][::-1], rising[~clear]])


def class_table(classes: pd.DataFrame, names: Names, sends: bool = True) -> Markup:
    """From `Comparison.classes`. A row sends the conditions that choose its objects."""
    ordered = worst_first(classes)
    shown, rows = ordered.head(MOST_ROWS), []
    reach = _reach(shown)
    for name, row in zip(shown.index, shown.to_dict("records"), strict=True):
        way: Direction = "unclear" if not row["clear"] else "better" if row["difference"] > 0 else "worse"
        cells = [text(name), *_change_cells(classes.attrs["metric"], row, way, reach)]
        counts = f"{name}: {row['fixed']:,} fixed and {row['broken']:,} broken, of {row['objects']:,}"
        rows.append(Row(cells, [one_of("true_class", name)] if sends else None, counts))
    return differences_table([Header("Class"), *_name_headers(names), _CHANGE, _INTERVAL], rows, len(ordered))


def summary(
    verdict: Verdict,
    changes: Mapping[str, int],
    metrics: pd.DataFrame,
    classes: pd.DataFrame,
    names: Names,
    task: Task,
    more: str,
) -> Markup:
    """All of it on one page, with nothing to click."""
    by_class = f"{METRICS[classes.attrs['metric']].title} by class"
    tables = tag("div", tag("h4", "Metrics"), metric_table(metrics, names))
    tables += tag("div", tag("h4", by_class), class_table(classes, names, sends=False))
    tiles = change_tiles(changes, task, sends=False)
    return tag("div.comparison", banner(verdict, more), tiles, tag("div.comparison-tables", tables))


def caveats(sentences: Iterable[str]) -> Markup:
    return join(tag("p.caveat", sentence) for sentence in sentences)


def details(subsets: Mapping[str, Markup], matrix: Markup, names: Names) -> Markup:
    """What follows the summary in a report. `subsets` has the tables for "worse" and for "better"."""
    tables = (tag("h4", f"Where it is {way}") + markup for way, markup in subsets.items())
    title = tag("h4", f"The matrix of {names[1]} minus that of {names[0]}")
    return tag("div.comparison", tables, tag("div.comparison-matrix", title, matrix))
