"""Parts of a page that are redrawn alone when only their own options change."""

from collections.abc import Callable
from functools import wraps

import msgspec
import streamlit as st

from unieval.core.errors import InputError
from unieval.dashboard import state
from unieval.dashboard.state import session

Draw = Callable[[], None]


def begin_page() -> None:
    session.collected("page").append(True)
    st.session_state.pop("view_drawn", None)


def end_page() -> None:
    st.session_state.view_drawn = state.view()


def part(own: type[msgspec.Struct]) -> Callable[[Draw], Draw]:
    """Nothing else on the page may read the options `own`. Any other change redraws the whole page.

    A part takes no arguments: Streamlit would keep them, and so an idle visitor's data, in memory.
    """

    def decorate(draw: Draw) -> Draw:
        @st.fragment
        @wraps(draw)
        def fragment() -> None:
            # First, so that it keeps its place whether or not reading the session adds a progress bar.
            body = st.container(gap="xsmall")
            if session.collected("page"):
                with body:
                    draw()
                return
            try:
                session.current()
                if _reaches_beyond(own):
                    st.rerun()
                with body:
                    draw()
            except InputError:
                st.rerun()  # the frame says what is wrong
            finally:
                session.forget()
            state.write_url()

        return fragment

    return decorate


def _reaches_beyond(own: type[msgspec.Struct]) -> bool:
    drawn = st.session_state.get("view_drawn")
    if drawn is None or state.without_options(drawn, own) != state.without_options(state.view(), own):
        return True
    # An open Share menu shows the link, which holds every option.
    return any(map(st.session_state.get, ("next_page", "notices", "notices_shown", "share")))
