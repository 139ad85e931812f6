"""A download of what a text box says."""

import base64
import uuid
from collections.abc import Callable
from typing import Any

import streamlit as st

from unieval.dashboard.widgets import component
from unieval.views.common.markup import NOTHING


def after_typing(label: str, make: Callable[[], bytes], name: str, **look: Any) -> None:
    """The file is made in the rerun that follows the click, which has the text.

    A box sends its text only on losing focus, so `st.download_button` would hand out the text before that.
    """
    if st.button(label, icon=":material/download:", key=f"download-{name}", **look):
        file = {"name": name, "content": base64.b64encode(make()).decode(), "click": uuid.uuid4().hex}
        component.show(NOTHING, key=f"handed-out-{name}", script="download", data=file)
