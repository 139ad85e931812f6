"""What every HTML and SVG view is made with. A plain `str` is always text: only `tag` makes markup.

`tag("p.muted", "a < b", tip="Why")` is `<p class="muted" data-tip="Why">a &lt; b</p>`.
"""

from collections.abc import Iterable
from functools import cache, lru_cache
from html import escape
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from markupsafe import Markup

__all__ = ["Markup"]

Content = str | Iterable["Content"] | None
NOTHING = Markup()
_CHILDLESS = {"img", "input", "meta", "path", "rect"}


def tag(selector: str, /, *content: Content, **attributes: Any) -> Markup:
    """An element. `selector` is its name and classes, and `data_row=3` is `data-row="3"`.

    An attribute that is None or False is left out. `tip` explains the element on hover and focus.
    `sends` is what the dashboard hands to Python on a click, Enter or Space.
    """
    start, end = _ends(selector)
    for name, value in attributes.items():
        if value is not None:
            start += _attribute(name, value)
    return Markup(f"{start}>{_flat(content)}{end}" if end else f"{start}/>")


def join(*content: Content) -> Markup:
    return Markup(_flat(content))


def _flat(content: Iterable[Content]) -> str:
    pieces: list[str] = []
    for each in content:
        if isinstance(each, str):
            pieces.append(each if isinstance(each, Markup) else escape(each))
        elif each is not None:
            pieces.append(_flat(each))
    return "".join(pieces)


@lru_cache(1024)
def _ends(selector: str) -> tuple[str, str]:
    name, *classes = filter(None, escape(selector).split("."))
    if not name.isalnum():
        raise ValueError(f"{selector!r} names no element.")
    start = f'<{name} class="{" ".join(classes)}"' if classes else f"<{name}"
    return start, "" if name in _CHILDLESS else f"</{name}>"


def _attribute(name: str, value: Any) -> str:
    if type(value) in (int, float) and name != "sends":
        return f' {name.replace("_", "-")}="{value}"'
    if name == "sends":
        return f' data-event="{escape(msgspec.json.encode(value).decode())}" tabindex="0" role="button"'
    if name == "tip":
        return value and f' data-tip="{escape(str(value))}"'
    if isinstance(value, (bool, np.bool_)):
        if not name.startswith("aria_"):
            return f' {name.replace("_", "-")}=""' if value else ""
        value = str(value).lower()
    return f' {name.replace("_", "-")}="{escape(str(value))}"'


def toggle(sends: Any, is_on: bool) -> dict[str, Any]:
    """The attributes of a button that stays pressed."""
    return {"sends": sends, "aria_pressed": is_on}


def muted(words: str) -> Markup:
    return tag("span.muted", words)


def empty(why: str) -> Markup:
    """In place of a view that has nothing to show."""
    return tag("div.empty", why)


def swatch(colour: str) -> Markup:
    return tag("i.swatch", style=f"background:{colour}")


@cache
def stylesheet(*names: str) -> str:
    """The base styles, then those of the named views."""
    files = {path.stem: path for path in Path(__file__).parents[1].glob("*/*.css")}
    return "\n".join(files[name].read_text("utf-8") for name in ("base", *names))


def script(path: Path, element: str) -> Markup:
    """Calls the function in one of our own files with the element of this id."""
    assert element.replace("-", "").isalnum()
    return tag("script", Markup(f'({path.read_text("utf-8")})(document.getElementById("{element}"))'))


def standalone(markup: Markup, *styles: str) -> str:
    """A view with its styles, for a notebook."""
    # MathJax would make a formula of a name that has two dollar signs.
    view = tag("div.unieval.notebook.mathjax_ignore.tex2jax_ignore", markup)
    return str(tag("style", Markup(stylesheet(*styles, "notebook"))) + view)
