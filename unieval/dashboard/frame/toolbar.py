"""The top of every page: its title, the conditions in force, and the ways to share it."""

from typing import Any

import streamlit as st

from unieval.analysis.wording import threshold_note
from unieval.dashboard import state
from unieval.dashboard.frame import share
from unieval.dashboard.sections.slices import saving
from unieval.dashboard.state.session import Session
from unieval.dashboard.streamlit_internals import Container
from unieval.dashboard.widgets import component
from unieval.views.filters.chips import chips, heading


def draw(page: str, purpose: str, session: Session | None) -> Container | None:
    """Returns the Share menu while it is open, to be filled once the page has said what it shows."""
    markup = heading(page.capitalize(), purpose)
    if session and page != "data":
        view, shown = session.view, session.selected.distribution
        conditions = chips(shown, view.filters, view.subset, view.selection)
        markup = heading(page.capitalize(), purpose, conditions, threshold_note(shown))
    with st.container(horizontal=True, wrap=False):
        component.show(markup, "chips", key="chips", script="tab", on_event=_remove)
        if not session or page == "data":
            return None
        saving.button(session)
        return share.menu()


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
