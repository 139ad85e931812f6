"""Buttons that hand out a file, which is only made on a click."""

import base64
import uuid
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

import streamlit as st

from unieval.dashboard.widgets import component
from unieval.views.common.markup import NOTHING

_ICON = ":material/download:"
_TYPES = {".csv": "text/csv", ".html": "text/html", ".json": "application/json", ".zip": "application/zip"}


def button(label: str, make: Callable[[], bytes | str], name: str, **look: Any) -> None:
    mime = _TYPES.get(PurePath(name).suffix)
    st.download_button(label, make, name, mime, on_click="ignore", icon=_ICON, **look)


def after_typing(label: str, make: Callable[[], bytes], name: str, **look: Any) -> None:
    """For what a text box says. The file is made in the rerun that follows the click, which has the text.

    A box sends its text only on losing focus, so `st.download_button` would hand out the text before that.
    """
    if st.button(label, icon=_ICON, key=f"download-{name}", **look):
        file = {"name": name, "content": base64.b64encode(make()).decode(), "click": uuid.uuid4().hex}
        component.show(NOTHING, key=f"handed-out-{name}", script="download", data=file)
