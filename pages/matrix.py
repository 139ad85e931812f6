import streamlit as st

from unieval.dashboard import grid, matrix, matrix_controls, session, widgets

current = session.current()
shown = matrix.shown(current)

left, right = st.columns([0.66, 0.34], gap="small")
with left, st.container(gap="xsmall"):
    matrix_controls.draw(current.focused, shown)
    matrix.draw(current, shown)
    matrix_controls.explain_modes(shown)
    widgets.section("Most confused", help="The true and predicted classes that are mixed up most often.")
    matrix.draw_pairs(current, shown)
with right:
    grid.panel(current.selected, key="matrix-grid", columns=6, rows=9)
