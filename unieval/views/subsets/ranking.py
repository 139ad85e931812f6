"""The ranking table: a row for each rule, text for what is discrete, and bars for numbers."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from unieval.analysis import wording
from unieval.analysis.metrics import RATES
from unieval.analysis.subsets.measures import Measure
from unieval.analysis.subsets.ranking import Ranking, WeightedColumns
from unieval.core.conditions import Conditions
from unieval.views.common.markup import Content, Markup, join, muted, tag, toggle
from unieval.views.subsets.ranking_header import MeasureByColumn, adjustments, headers, part_colour
from unieval.views.subsets.summary import standing_tag

MOST_ROWS, MOST_FOLDED = 100, 25
_STANDING = ["rule", "conditions", "significant", "cause", "explained_by", "excess_errors"]
_UNSURE = "The gap could be chance, or due to a shorter rule."
_SURE = "Worse than each of its shorter rules, by more than chance allows."

Cell = Callable[[int], Markup]


def ranking_table(
    rules: pd.DataFrame,
    measures: MeasureByColumn,
    ranking: Ranking,
    columns: Sequence[str],
    rows: np.ndarray,
    *,
    chosen: Conditions = (),
    opened: str | None = None,
) -> Markup:
    """`rows` of `rules` in order, and under the `opened` rule those that are folded there.

    A row sends ["choose", conditions], its fold ["open", rule], and the header a ranking's actions.
    """
    groups = list(dict.fromkeys(ranking.group_of(name) for name in ("rule", *columns)))
    cells = [_cells(group, rules, measures, ranking, rows) for group in groups[1:]]
    names, conditions = rules["rule"].tolist(), rules["conditions"].tolist()
    is_significant, folded_under = rules["significant"].to_numpy(), rules["folded_under"].to_numpy()
    verdicts = rules[_STANDING].to_dict("records")
    similar = rules["folded_under"][is_significant].value_counts().to_dict()

    def line(row: int, kind: str = "") -> Markup:
        is_chosen = set(conditions[row]) == set(chosen)
        name = _name(verdicts[row], similar.get(names[row], 0), names[row] == opened)
        chooses = toggle(["choose", conditions[row]], is_chosen)
        return tag(f"tr.{kind}", name, (cell(row) for cell in cells), **chooses)

    def divider(*content: Content) -> Markup:
        return tag("tr.divider", tag("td", content, colspan=len(groups)))

    lines, has_divider = [], ranking.sort is not None
    for at, row in enumerate(rows.tolist()):
        if at >= MOST_ROWS and set(conditions[row]) != set(chosen):
            continue
        if not has_divider and not is_significant[row]:
            has_divider = True
            words = "Not significant" if at else "None of these is significant"
            lines.append(divider(tag("b", f"{words}."), f" {_UNSURE}"))
        lines.append(line(row))
        if names[row] == opened:
            under = np.flatnonzero((folded_under == opened) & is_significant)
            lines += [line(each, "folded") for each in under[:MOST_FOLDED].tolist()]
            if len(under) > MOST_FOLDED:
                lines.append(divider(f"The first {MOST_FOLDED} of {len(under):,} similar rules."))
    head = tag("thead", tag("tr", headers(groups, measures, ranking)))
    table = tag("table", head, tag("tbody", lines or divider("No rule is left to list.")))
    changes = tag("div.adjustments", adjustments(measures, ranking))
    return tag("div.ranking", changes, tag("div.ranking-scroll", table))


def _name(row: Mapping[Any, Any], similar: int, is_open: bool) -> Markup:
    rule, is_significant = row["rule"], row["significant"]
    words = join(" ", muted("·"), " ").join(tag("span", each) for each in rule.split(" · "))
    folds = "Significant rules whose excess errors this one explains."
    fold = tag("span.fold", f"{similar:,} similar", sends=["open", rule], aria_expanded=is_open, tip=folds)
    state, help = (
        ("significant", f"Significant. {_SURE}") if is_significant else ("", f"Not significant. {_UNSURE}")
    )
    named = tag("span.rule-words", words), " ", fold * bool(similar)
    return tag(f"td.rule.{state}", tag("i", tip=help), named, standing_tag(row))


def _cells(
    group: WeightedColumns, rules: pd.DataFrame, measures: MeasureByColumn, ranking: Ranking, rows: np.ndarray
) -> Cell:
    measure = measures[group[0].column]
    if len(group) > 1:
        shares = dict(zip(rows.tolist(), ranking.stacked(group, measures, rows), strict=True))
        return partial(_stacked, [measures[part.column] for part in group], shares)
    if measure.is_text:
        return lambda row: tag("td.text", measure.words(row))
    if measure.name in RATES:
        ends = rules[[f"{measure.name}_low", f"{measure.name}_high", f"baseline_{measure.name}"]]
        return partial(_rate, measure, ends.to_numpy())
    longest = np.nan_to_num(np.abs(measure.values[rows])).max(initial=0) or 1
    return partial(_amount, measure, longest)


def _bar(words: str, marks: str, help: str = "", kind: str = "") -> Markup:
    return tag(f"td.{kind}", words, tag("span.track", marks), tip=help)


def _amount(measure: Measure, longest: float, row: int) -> Markup:
    value = np.nan_to_num(measure.values[row])
    is_loss = {"excess_errors": value > 0, "gap": value < 0}.get(measure.name, False)
    fill = tag("i", style=f"width:{min(abs(value) / longest, 1):.1%}")
    return _bar(measure.words(row), fill, kind="loss" if is_loss else "amount")


def _rate(measure: Measure, ends: np.ndarray, row: int) -> Markup:
    value, (low, high, baseline) = measure.values[row], ends[row]
    if np.isnan(value):
        return _bar(measure.words(row), "", "The subset has nothing on this side to measure.", "muted")
    marks = tag("i", style=f"width:{value:.1%}") + tag("b", style=f"left:{baseline:.1%}")
    help = f"{measure.title} {wording.percent(value)}"
    if not np.isnan(high - low):
        marks += tag("u", style=f"left:{low:.1%};width:{high - low:.1%}")
        help += f"\n95% interval: {wording.percent(low)} to {wording.percent(high)}"
    return _bar(measure.words(row), marks, f"{help}\nBaseline: {wording.percent(baseline)}")


def _stacked(parts: Sequence[Measure], shares: dict[int, np.ndarray], row: int) -> Markup:
    """A folded rule takes no part in the ranking, so it has the numbers but no bar."""
    marks = join(
        tag("i", style=f"width:{share:.1%};background:{part_colour(at)}")
        for at, share in enumerate(shares.get(row, ()))
    )
    help = "\n".join(f"{part.title}: {part.words(row)}" for part in parts)
    return _bar(" · ".join(part.words(row) for part in parts), marks, help, "stacked")


def ranking_legend(rules: pd.DataFrame, listed: int, limits: str) -> Markup:
    """`limits` says what the search left out, if anything."""
    count = f"First {MOST_ROWS} of {listed:,}" if listed > MOST_ROWS else f"{listed:,}"
    searched = f"{count} listed, {rules.attrs['searched']:,} searched{' ⓘ' if limits else ''}"
    return tag(
        "div.legend.ranking-legend",
        tag("span", tag("u"), "95% interval"),
        tag("span", tag("b"), "Baseline", tip="Its class, or else the whole."),
        tag("span", "Drag one header onto another to combine them."),
        tag("span.searched", searched, tabindex=0 if limits else None, tip=limits),
    )
