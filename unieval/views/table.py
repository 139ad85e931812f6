"""Plain HTML tables, whose cells can carry a bar and whose rows can be clicked."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from unieval.analysis.wording import is_undefined
from unieval.views.markup import escape, event, tip


class Header(NamedTuple):
    title: str
    help: str = ""
    sends: Any = None


class Row(NamedTuple):
    cells: Sequence[str]  # markup, from `text` or `bar`
    sends: Any = None
    help: str = ""


def text(words: str, colour: str | None = None) -> str:
    swatch = f'<i class="swatch" style="background:{colour}"></i>' if colour else ""
    return f'<span class="words">{swatch}{escape(words)}</span>'


def bar(words: str, share: float | None, colour: str = "var(--accent)") -> str:
    """A number beside a bar that is `share` of the way full."""
    length = 0 if share is None or is_undefined(share) else min(max(share, 0), 1)
    style = f"--length:{length:.1%};--colour:{colour}"
    return f'<span class="barred"><span>{escape(words)}</span><i style="{style}"></i></span>'


def _attributes(sends: Any, help: str) -> str:
    return (f" {event(sends)}" if sends is not None else "") + (f" {tip(help)}" if help else "")


def table(headers: Sequence[Header], rows: Iterable[Row]) -> str:
    head = "".join(f"<th{_attributes(each.sends, each.help)}>{escape(each.title)}</th>" for each in headers)
    body = "".join(
        f"<tr{_attributes(row.sends, row.help)}><td>{'</td><td>'.join(row.cells)}</td></tr>" for row in rows
    )
    return (
        f'<div class="plain-table"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'
    )
