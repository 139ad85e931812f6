"""Saving what is selected under a name, and removing it again."""

from functools import partial

import streamlit as st

from unieval.analysis.wording import describe_all
from unieval.core.conditions import Conditions
from unieval.core.slices import Slices
from unieval.dashboard import state, widgets
from unieval.dashboard.server import hosting
from unieval.evaluation import Evaluation
from unieval.evaluation.slices import as_slice
from unieval.store import Run
from unieval.store.run import LONGEST_NAME


def button(run: Run, selected: Evaluation, key: str = "save-slice") -> None:
    """Only while there is something to save."""
    conditions = as_slice(selected.distribution)
    if not conditions or hosting.read_only():
        return
    menu = st.popover("Save slice", icon=":material/bookmark_add:", key=key, on_change="rerun")
    if not menu.open:
        return
    with menu, st.container(width=320, gap="xsmall"):
        st.caption(widgets.literal(describe_all(conditions, selected.variables)))
        saved = next((name for name, each in run.slices.items() if {*each} == {*conditions}), None)
        if saved is not None:
            st.markdown(f"Saved as **{widgets.literal(saved)}**.")
            st.button("See all slices", on_click=_to_slices, args=[key], key=f"{key}-all")
            return
        with st.form(f"{key}-form", border=False):
            st.text_input("Name", key=f"{key}-name", max_chars=LONGEST_NAME, placeholder="night")
            st.form_submit_button("Save", type="primary", on_click=partial(_save, run, conditions, key))
        if run.kind == "sample":
            st.caption("Slices of a sample last for this visit.")
        elif hosting.is_temporary():
            st.caption("Slices last until this dashboard is closed.")


def _to_slices(key: str) -> None:
    """Those conditions are a row of the table now, and must not narrow the other rows."""
    state.update(filters=(), subset=(), selection=())
    st.session_state[key] = False
    state.go_to("slices")


def _save(run: Run, conditions: Conditions, key: str) -> None:
    add(run, {st.session_state[f"{key}-name"]: conditions})


def add(run: Run, slices: Slices) -> None:
    with state.notifying():
        hosting.annotate(run, lambda now: now.with_slices(slices))


def remove(run: Run, name: str) -> None:
    with state.notifying():
        hosting.annotate(run, lambda now: now.without_slice(name))
