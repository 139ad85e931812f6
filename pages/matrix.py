"""The class matrix, with the pictures of whatever is selected in it."""

import streamlit as st

from unieval.analysis.matrix import MatrixOptions
from unieval.dashboard import widgets
from unieval.dashboard.frame import sidebar
from unieval.dashboard.sections import matrix_controls
from unieval.dashboard.state import session
from unieval.dashboard.state.parts import part
from unieval.dashboard.widgets import grid, matrix


@part(MatrixOptions)
def classes() -> None:
    current = session.current()
    shown = matrix.shown(current)
    controls = st.container()
    matrix.draw(current, shown)
    with controls:
        matrix_controls.draw(current.focused, shown)
    matrix_controls.explain_modes(shown)
    widgets.section("Most confused", help="The true and predicted classes that are mixed up most often.")
    matrix.draw_pairs(current, shown)


# The browser paints in the order of drawing: the matrix first, and the slow pictures last.
left, right = st.container(key="matrix-beside-grid").columns([0.66, 0.34], gap="small")
with left:
    classes()
sidebar.draw(session.current())
with right:
    grid.panel(session.current().selected, key="matrix-grid", columns=6, rows=9)
