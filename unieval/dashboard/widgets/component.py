"""Mounts markup that the views made, with its styles and its few lines of pointer handling."""

from collections.abc import Callable, Hashable
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import streamlit as st

from unieval.dashboard import state, streamlit_internals
from unieval.views.common.markup import Markup, join, stylesheet

_SCRIPTS = Path(__file__).parent / "scripts"


@cache
def _component(runtime: Hashable, styles: tuple[str, ...], script: str | None) -> Callable[..., Any]:
    """A component belongs to the runtime that it was registered with. A script is a file or a folder."""
    scripts = ("mount", script) if script else ("mount",)
    files = (path for name in scripts for each in (name, f"{name}/*") for path in _SCRIPTS.glob(f"{each}.js"))
    code = "\n".join(path.read_text("utf-8") for path in sorted(files))
    return st.components.v2.component("-".join((*scripts, *styles)), css=stylesheet(*styles), js=code)


def show(
    markup: Markup,
    *styles: str,
    key: str,
    script: str | None = None,
    on_event: Callable[[Any], None] | None = None,
    data: dict[str, Any] | None = None,
) -> None:
    """Draw `markup`. `on_event` gets what a `[data-event]` or the script sends, before the page reruns.

    `data` (plain Python values only) reaches the script as `tools.data`.
    """

    def report() -> None:
        payload = st.session_state[key].get("event")
        if on_event and payload:
            on_event(msgspec.json.decode(payload))

    mount = _component(streamlit_internals.runtime(), styles, script)
    sent = {"markup": str(join(markup)), **(data or {})}  # a plain str would arrive as text
    mount(key=key, data=sent, on_event_change=state.while_this_run_is_open(report))
