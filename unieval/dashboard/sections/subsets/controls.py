"""The line above the ranking: search, columns, the settings of the search, and the download."""

from functools import partial

import streamlit as st

from unieval.analysis.subsets.ranking import LONGEST_TEXT
from unieval.analysis.subsets.settings import MOST_BINS, MOST_CONDITIONS
from unieval.dashboard import state, widgets
from unieval.dashboard.sections.subsets.listing import Listing
from unieval.dashboard.sections.subsets.options import MOST_COUNT, SubsetsOptions
from unieval.dashboard.widgets import download
from unieval.export.spreadsheet import to_csv

_option = partial(widgets.option, of=SubsetsOptions)


def draw(shown: Listing) -> None:
    with widgets.row():
        _option(
            st.text_input,
            "Search the rules",
            field="search",
            placeholder="Search the rules",
            icon=":material/search:",
            max_chars=LONGEST_TEXT,
            label_visibility="collapsed",
        )
        with st.popover("Show"):
            _show(shown)
        with st.popover("Settings"):
            _settings(shown)
        download.after_typing(
            "CSV",
            lambda: to_csv(shown.frame()),
            "subsets.csv",
            help="The rows below, with every column.",
        )


def _show(shown: Listing) -> None:
    measures = shown.measures
    widgets.bound(
        st.multiselect,
        "Columns",
        [name for name in measures if name != "rule"],
        key="subset-columns",
        value=list(shown.columns),
        on_change=lambda columns: state.set_options(SubsetsOptions, columns=tuple(columns)),
        format_func=lambda name: measures[name].title,
        width=400,
    )
    _option(
        st.toggle,
        "All rules",
        field="everything",
        help="Also rules that repeat a better one, or could be chance: the first 500, and all single ones.",
    )


def _settings(shown: Listing) -> None:
    variables = shown.evaluation.variables
    _option(st.slider, "Conditions in a rule, at most", 1, MOST_CONDITIONS, field="max_conditions")
    _option(
        st.slider,
        "Ranges for each number",
        2,
        MOST_BINS,
        field="bins",
        help="A number, such as size, is cut into ranges with about as many members each.",
    )
    with st.container(horizontal=True):
        _option(
            st.number_input,
            "Members, at least",
            1,
            MOST_COUNT,
            field="min_count",
            step=10,
            help="A subset needs this many in the ground truth, or this many predictions.",
        )
        _option(
            st.number_input,
            "And at least (%)",
            0.0,
            100.0,
            field="min_percent",
            step=0.5,
            format="%g",
            help="Of its class, or of the whole if the rule names no class.",
        )
    widgets.bound(
        st.multiselect,
        "Attributes to leave out",
        shown.attributes,
        key="subset-without",
        value=[name for name in shown.attributes if name in state.options(SubsetsOptions).without],
        on_change=lambda names: state.set_options(SubsetsOptions, without=tuple(names)),
        format_func=lambda name: variables[name].title,
        placeholder=f"None: all {len(shown.attributes)} are searched",
        width=400,
    )
