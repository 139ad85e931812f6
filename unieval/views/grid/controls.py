"""The bar above the dashboard's grid."""

from collections.abc import Mapping, Sequence
from typing import Any

from unieval.imaging.grid import Grid, Order
from unieval.views.common.markup import Markup, tag, toggle
from unieval.views.grid.mosaic import count_line

ORDER_TITLES: dict[Order, str] = {
    "similarity": "Look-alikes",
    "meaning": "By meaning (slow)",
    "errors": "Errors first",
    "confidence": "Most confident",
    "low_confidence": "Least confident",
    "iou": "Highest {similarity}",
    "low_iou": "Lowest {similarity}",
    "images": "Worst images",
}
_HOW = (
    "Click a tile to see its whole image. Drag across tiles to zoom in on the pairs that they stand for.\n"
    "Keys: arrows move, Enter opens, Shift+arrows then Enter zooms in, Backspace zooms out."
)


def bar(grid: Grid, zooms: int, controls: Sequence[str], hint: bool) -> Markup:
    """The count, the way back or onward, and then `controls`."""
    parts = [count_line(grid)]
    if zooms:
        parts.append(button("Zoom out", ["out"], "Undo the last zoom.", "accent"))
    elif grid.plan.by_likeness and len(grid.rows) > 1:
        words = "Click to open · drag to zoom in" if hint else "ⓘ"
        parts.append(tag("span.muted.grid-hint", words, tabindex=0, tip=_HOW))
    elif len(grid.rows) < grid.total:
        page, pages = grid.start // grid.plan.tiles, -(-grid.total // grid.plan.tiles)
        parts.append(button("‹", ["page", (page - 1) % pages], "Previous page", "icon"))
        parts.append(button("›", ["page", (page + 1) % pages], "Next page", "icon"))
    return tag("div.grid-bar", parts, tag("span.grid-options", controls))


def button(words: str, sends: list[Any], help: str, kind: str = "") -> Markup:
    label = help if kind == "icon" else None
    return tag(f"span.grid-button.{kind}", words, sends=sends, tip=help, aria_label=label)


def switch(words: str, option: str, on: bool) -> Markup:
    return tag("span.grid-button", words, **toggle(["set", option, not on], on))


def choice(label: str, option: str, titles: Mapping[Any, str], chosen: Any) -> Markup:
    entries = (tag("option", title, value=value, selected=value == chosen) for value, title in titles.items())
    return tag("select.grid-button", entries, aria_label=label, data_option=option)
