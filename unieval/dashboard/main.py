"""The frame around every page: navigation, sidebar, heading and notices."""

from pathlib import Path
from typing import NamedTuple

import streamlit as st

from unieval.core.errors import InputError
from unieval.dashboard import state, widgets
from unieval.dashboard.frame import alerts, share, sidebar, toolbar
from unieval.dashboard.server.hosting import SITE
from unieval.dashboard.state import parts, session
from unieval.imaging.layout import warm_up

_ASSETS = Path(__file__).parent / "assets"


class Page(NamedTuple):
    step: str  # its menu; without one, it stands before the menus
    icon: str
    purpose: str
    places_sidebar: bool = False  # it draws the sidebar itself, after what a visitor waits for most
    shows_selection: bool = False  # its grid shows the selected cell or finding


_WHY, _FIX, _SHIP = "Find why", "Fix", "Release"
PAGES = {
    "data": Page("", "upload_file", "Open a run, or bring your own files."),
    "overview": Page("", "dashboard", "How good the model is, why it fails, and what to do."),
    "subsets": Page(
        _WHY, "filter_list", "The subsets of the data where the model does worst.", shows_selection=True
    ),
    "matrix": Page(
        _WHY,
        "grid_on",
        "Which classes go wrong, and how. Click to see them.",
        places_sidebar=True,
        shows_selection=True,
    ),
    "grid": Page(
        _WHY, "photo_library", "The pictures behind the numbers, look-alikes together.", shows_selection=True
    ),
    "probability": Page(_WHY, "percent", "How often does this happen, given that?"),
    "thresholds": Page(_FIX, "tune", "Which confidence to ship with, and what it will give on new images."),
    "labels": Page(_FIX, "rule", "Where the ground truth may be wrong, not the model."),
    "compare": Page(_SHIP, "compare_arrows", "Is the new model better, and where is it worse?"),
    "slices": Page(_SHIP, "bookmarks", "The parts of the data that you watch, and the gates on them."),
}


def main() -> None:
    st.set_page_config(page_icon=_ASSETS / "icon.svg", layout="wide", initial_sidebar_state=264)
    st.logo(_ASSETS / "logo.svg")
    st.html(_ASSETS / "page.css")
    state.follow_history()
    if state.view().present:
        st.html(_ASSETS / "presenting.css")
    pages = {
        name: st.Page(
            SITE / "pages" / f"{name}.py",
            icon=f":material/{page.icon}:",
            title=name.capitalize(),
            default=name == "overview",
        )
        for name, page in PAGES.items()
    }
    menus: dict[str, list[st.Page]] = {}
    for name, page in PAGES.items():
        menus.setdefault(page.step, []).append(pages[name])
    shown = st.navigation(menus, position="top")
    if wanted := state.take_next_page():
        st.switch_page(pages[wanted])
    st.set_page_config(page_title=f"{shown.title} · unieval")
    name = shown.title.lower()
    try:
        _frame(name, shown)
    finally:
        session.forget()
    state.write_url()
    warm_up()


def _filters_leave_nothing(current: session.Session) -> bool:
    return bool(current.view.filters) and not current.filtered.distribution.selected.any()


def _frame(name: str, page: st.Page) -> None:
    parts.begin_page()
    heading = st.container(gap="xsmall")
    try:
        with heading:
            current = session.current()
        current = current if PAGES[name].shows_selection else current.without_selection()
    except InputError as error:
        current, failure = None, error
    with heading:
        menu = toolbar.draw(name, PAGES[name].step, PAGES[name].purpose, current)
        if current:
            alerts.draw(current.run, {current.model: current.whole})
        else:
            alerts.unreadable(failure, name)
    if not PAGES[name].places_sidebar:
        sidebar.draw(current, only_run=name == "data")
    if current and name not in ("compare", "data") and _filters_leave_nothing(current):
        widgets.message("Nothing meets all of these filters. Remove one, above, to see more.", "info")
    elif current or name == "data":
        try:
            page.run()
        except InputError as error:
            alerts.unreadable(error, name)
    if current:
        with heading:
            alerts.draw(current.run, alerts.other_models(current.model))
    sidebar.draw(current)
    if current and menu:
        share.fill(menu, current)
    with heading:
        for notice in state.take_notices():
            widgets.message(notice)
    parts.end_page()
