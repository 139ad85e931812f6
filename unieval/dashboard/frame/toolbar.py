"""The top of every page: its title, the conditions in force, and the ways to share it."""

from functools import partial
from typing import Any

import streamlit as st

from unieval.analysis.wording import threshold_note
from unieval.dashboard import state
from unieval.dashboard.frame import share
from unieval.dashboard.sections.slices import saving
from unieval.dashboard.state.session import Session
from unieval.dashboard.streamlit_internals import Container
from unieval.dashboard.widgets import component
from unieval.views.common.markup import Markup
from unieval.views.filters.chips import chips, heading


def draw(page: str, step: str, purpose: str, session: Session | None) -> Container | None:
    """Returns the Share menu while it is open, to be filled once the page has said what it shows."""
    with st.container(horizontal=True, key="toolbar", gap="xsmall"):
        markup = _heading(page, step, purpose, session)
        component.show(markup, "chips", key="chips", script="tab", on_event=_remove)
        if state.view().present:
            _while_presenting(page)
            return None
        if not session or page == "data":
            return None
        saving.button(session.run, session.selected)
        if page == "overview":
            st.button("Present", icon=":material/slideshow:", on_click=partial(state.update, present=1))
        return share.menu()


def _heading(page: str, step: str, purpose: str, session: Session | None) -> Markup:
    title = page.capitalize()
    if not session or page == "data":
        return heading(step, title, purpose)
    view, shown = session.view, session.selected.distribution
    if view.present and page == "overview":
        title, purpose = session.run.name, session.model
    conditions = chips(shown, view.filters, view.subset, view.selection)
    return heading(step, title, purpose, conditions, threshold_note(shown))


def _while_presenting(page: str) -> None:
    if page != "overview":
        st.button("Back to the slides", icon=":material/slideshow:", on_click=state.go_to, args=["overview"])
    st.button("Stop presenting", icon=":material/close:", on_click=partial(state.update, present=None))


def _remove(removal: list[Any]) -> None:
    match removal:
        case ["filters", int(at)]:
            state.update(
                filters=tuple(each for place, each in enumerate(state.view().filters) if place != at)
            )
        case ["subset" | "selection" as part]:
            state.update(**{part: ()})
        case ["all"]:
            state.update(filters=(), subset=(), selection=())
