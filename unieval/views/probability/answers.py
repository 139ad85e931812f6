"""A probability with its chain rule, a heat map, and the quantiles of a CDF."""

from functools import partial

import numpy as np

from unieval.analysis.distribution.rates import share
from unieval.analysis.distribution.variables import Variables
from unieval.analysis.probability import QUANTILES, CrossTable, Cumulative, Probability
from unieval.analysis.wording import counted, describe_all, describe_value, number, percent, threshold_note
from unieval.core.conditions import Conditions, least_confidence
from unieval.views.common.markup import Markup, empty, muted, tag


def answer(result: Probability, wanted: Conditions, given: Conditions) -> Markup:
    if not wanted:
        return empty("Choose an event to see how likely it is.")
    counted_in = result.distribution
    note = threshold_note(counted_in, given + wanted) if least_confidence(given + wanted) is not None else ""
    if not result.given:
        return empty(f"No pair meets this condition, so there is no probability. {note}")
    event_words, given_words = (
        tag("b", describe_all(counted_in.as_counted(each), counted_in.variables)) for each in (wanted, given)
    )
    question = tag(
        "div.question", "How often is ", event_words, [", given ", given_words] if given else None, "?"
    )
    both, rule = given + wanted, None
    if given:
        # Where only the event lowers the threshold, the condition alone would open other pairs.
        alone = given if result.given_stands_alone else None
        terms = tag(
            "div.chain",
            _term("P(event and condition)", result.both, result.total, both) + tag("span", "="),
            _term("P(condition)", result.given, result.total, alone) + tag("span", "×"),
            _term("P(event | condition)", result.both, result.given, both),
        )
        rule = tag("details.working", tag("summary", "How this follows from the chain rule"), terms)
    value = tag("span.value", percent(result.both / result.given))
    link = tag(
        "span.link", f"{result.both:,} of {counted(result.given, counted_in.dataset.task.unit)} →", sends=both
    )
    help = "Where the share would likely fall on new images like these."
    interval = tag("div.muted", f"95% interval: {percent(result.low)} to {percent(result.high)}", tip=help)
    said = tag("div", question, value, " ", link, interval, tag("div.muted.threshold-note", note))
    return tag("div.answer", said, rule)


def _term(title: str, part: int, whole: int, conditions: Conditions | None) -> Markup:
    content = tag("span", title), tag("b", percent(float(share(part, whole)))), muted(f"{part:,} / {whole:,}")
    return tag(
        "span.term", content, sends=conditions, tip="" if conditions is None else f"See these {part:,}"
    )


def group_title(conditions: Conditions, variables: Variables) -> str:
    return describe_value(conditions[0], variables) if conditions else "All"


def _grid(corner: str, across: list[str], rows: list[tuple[str, list[Markup]]]) -> Markup:
    head = tag("tr", tag("th.muted", corner), (tag("th", title, tip=title) for title in across))
    body = (tag("tr", tag("th", title, tip=title), cells) for title, cells in rows)
    return tag("div.heat", tag("table", head, body))


def _cell(
    variables: Variables, unit: str, words: str, count: int, conditions: Conditions, heat: float
) -> Markup:
    if not count:
        return tag("td.muted", "–")
    help = f"{describe_all(conditions, variables)}\n{counted(count, unit)}. Click to see them."
    return tag("td", words, data_count=count, style=f"--heat:{heat:.0%}", sends=conditions, tip=help)


def heat_map(table: CrossTable, variables: Variables, unit: str) -> Markup:
    if not table.counts.any():
        return empty("No pair meets these conditions.")
    heat = np.sqrt(table.shares / np.nanmax(table.shares)) * 0.62
    cell, rows = partial(_cell, variables, unit), []
    for i, row in enumerate(table.rows):
        cells = [
            cell(percent(table.shares[i, j]), table.counts[i, j], row + column, heat[i, j])
            for j, column in enumerate(table.columns)
        ]
        rows.append((group_title(row, variables), cells))
    axes = [variables[each[0].variable].title for each in (table.rows[0], table.columns[0]) if each]
    corner = f"{axes[0]} ↓  {axes[1]} →" if len(axes) == 2 else axes[0]
    hidden = tag("p.muted", f"Not shown: {counted(table.hidden, unit)} with rarer values.")
    return _grid(corner, [group_title(column, variables) for column in table.columns], rows) + hidden * bool(
        table.hidden
    )


def quantiles(curves: list[Cumulative], variables: Variables, unit: str) -> Markup:
    cell, rows = partial(_cell, variables, unit), []
    for curve in curves:
        cells = [
            cell(number(cut.high or 0, variables[cut.variable]), count, (*curve.group, cut), 0.1)
            for cut, count in curve.quantiles
        ]
        rows.append((f"{group_title(curve.group, variables)} ({curve.count:,})", cells))
    return _grid("At or below", [f"{each:.0%}" for each in QUANTILES], rows)
