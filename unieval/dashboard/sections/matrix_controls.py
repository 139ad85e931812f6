"""The row of controls above the matrix."""

from functools import partial
from typing import get_args

import streamlit as st

from unieval.analysis.matrix import MatrixOptions
from unieval.analysis.matrix.axis import MOST_LINES
from unieval.analysis.matrix.options import NO_GEOMETRY, Mode
from unieval.analysis.matrix.table import MatrixTable
from unieval.dashboard import state, widgets
from unieval.evaluation import Evaluation
from unieval.evaluation.matrix import Matrix
from unieval.views.matrix import matrix_svg

_SHARES = {"count": "Counts", "row": "% of row", "column": "% of column", "total": "% of total"}
_option = partial(widgets.option, of=MatrixOptions)


def draw(evaluation: Evaluation, matrix: MatrixTable) -> None:
    with widgets.row():
        _mode(matrix)
        _pins(matrix)
        with st.popover("View", icon=":material/tune:", key="matrix-view"):
            _view(matrix)
        with st.popover("Save", icon=":material/download:", key="matrix-save"):
            _downloads(evaluation, matrix)


def explain_modes(matrix: MatrixTable) -> None:
    if len(matrix.task.modes) == 1:
        st.caption(NO_GEOMETRY)


def _mode(matrix: MatrixTable) -> None:
    has_one = len(matrix.task.modes) == 1
    widgets.one_of_few(
        "What the cells show",
        {mode: mode.capitalize() for mode in (get_args(Mode) if has_one else matrix.task.modes)},
        disabled=has_one,
        key="matrix-mode",
        value=matrix.options.mode,
        on_change=lambda mode: state.set_options(MatrixOptions, mode=mode),
    )


def _pins(matrix: MatrixTable) -> None:
    names = matrix.axis.tree.names
    known = set(names)
    widgets.bound(
        st.multiselect,
        "Pinned classes",
        names,
        placeholder="Search and pin classes",
        label_visibility="collapsed",
        max_selections=MOST_LINES,
        key="matrix-pins",
        value=[name for name in dict.fromkeys(matrix.options.pinned) if name in known][:MOST_LINES],
        on_change=lambda pinned: state.set_options(MatrixOptions, pinned=tuple(pinned)),
    )


def _view(matrix: MatrixTable) -> None:
    options = matrix.options
    choice = partial(_option, st.segmented_control, required=True)
    choice(
        "Cells", list(_SHARES), field="share", format_func=_SHARES.get, disabled=options.mode != "confusion"
    )
    choice(
        "Order",
        ["tree", "name", "count"],
        field="order",
        format_func=str.capitalize,
        help="Tree keeps the classes in their groups. Name and count list them one by one.",
    )
    if matrix.axis.tree.has_groups:
        is_flat = options.order != "tree" or not set(options.pinned).isdisjoint(matrix.axis.tree.names)
        with st.container(horizontal=True, gap="xsmall"):
            for label, opened in (("Open all groups", "all"), ("Close all groups", ())):
                change = partial(state.set_options, MatrixOptions, opened=opened)
                st.button(label, on_click=change, disabled=is_flat)
    if options.pinned:
        help = "Beside the pinned classes, show those that the model mixes up with them most."
        _option(st.toggle, "Related classes", field="related", help=help)
    _option(
        st.toggle, "Transpose", field="transpose", help="Predicted classes in rows, true ones in columns."
    )
    if matrix.task.has_objects:
        _option(
            st.toggle,
            "All pairs",
            field="all_pairs",
            help="Count every prediction against the object that it is paired with, so an object can count "
            "more than once. Otherwise only its best prediction does, and the others are (extra).",
        )


def _downloads(evaluation: Evaluation, matrix: MatrixTable) -> None:
    download = partial(st.download_button, on_click="ignore", width="stretch")
    name = f"matrix-{matrix.options.mode}.svg"
    download("Picture, as shown (SVG)", partial(matrix_svg, matrix), name, "image/svg+xml")
    counts = Matrix(evaluation.distribution, matrix.options)
    download("Counts of all classes (CSV)", counts.to_csv, "matrix.csv", "text/csv")
