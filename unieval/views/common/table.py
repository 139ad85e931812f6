"""Plain HTML tables, whose cells can carry a bar and whose rows can be clicked."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from unieval.analysis.wording import is_undefined
from unieval.views.common.markup import Content, Markup, join, swatch, tag


class Header(NamedTuple):
    title: str
    help: str = ""
    sends: Any = None


class Row(NamedTuple):
    cells: Sequence[Content]
    sends: Any = None
    help: str = ""
    folded: Sequence["Row"] = ()  # shown while the `unfolder` in one of its cells is open


def text(words: str, colour: str | None = None) -> Markup:
    return tag("span.words", colour and swatch(colour), words)


def bar(words: str, share: float | None, colour: str = "var(--accent)") -> Markup:
    """A number beside a bar that is `share` of the way full."""
    length = 0 if share is None or is_undefined(share) else min(max(share, 0), 1)
    return tag("span.barred", tag("span", words), tag("i", style=f"--length:{length:.1%};--colour:{colour}"))


def unfolder(words: str) -> Markup:
    """Needs no script, so it also works in a report."""
    return tag("details.unfolder", tag("summary", words))


def _row(row: Row) -> Markup:
    own = tag("tr", (tag("td", cell) for cell in row.cells), sends=row.sends, tip=row.help)
    return join(own, map(_row, row.folded))


def table(headers: Iterable[Header | str], rows: Iterable[Row]) -> Markup:
    titled = (Header(each) if isinstance(each, str) else each for each in headers)
    head = tag("tr", (tag("th", each.title, sends=each.sends, tip=each.help) for each in titled))
    bodies = [
        [tag("tbody.folds", _row(row)) for row in run] if folds else tag("tbody", map(_row, run))
        for folds, run in groupby(rows, key=lambda row: bool(row.folded))
    ]
    return tag("div.plain-table", tag("table", tag("thead", head), bodies))
