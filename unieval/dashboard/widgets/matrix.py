"""The matrix, live: clicks select pairs, and open or close groups."""

from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from unieval.analysis.matrix import Confusion, MatrixOptions, most_confused
from unieval.analysis.matrix.selection import Pick, Picker
from unieval.analysis.matrix.table import MatrixTable, class_ap, difference_table, shared_tree, table
from unieval.analysis.matrix.tree import Tree, class_tree
from unieval.core.conditions import Conditions
from unieval.dashboard import state
from unieval.dashboard.state import caches
from unieval.dashboard.state.session import Session
from unieval.dashboard.widgets import component
from unieval.evaluation import Evaluation
from unieval.views.matrix import confused_pairs, matrix_html
from unieval.views.matrix.sentences import hover_data

_PAIRS = 10


class DifferenceOptions(MatrixOptions, frozen=True):
    """Kept apart, so that one page's pins and open groups do not change the other's matrix."""


@caches.analysis("Grouping the classes")
def _tree(evaluation: Evaluation) -> Tree:
    return class_tree(evaluation.distribution)


@caches.analysis("Measuring each class")
def _ap(evaluation: Evaluation) -> np.ndarray:
    return class_ap(evaluation.distribution)


@caches.analysis("Counting")
def _table(evaluation: Evaluation, options: MatrixOptions, steady: Evaluation) -> MatrixTable:
    """`steady` is the whole model at its best threshold.

    Clusters come from it, so that filters and sliders don't reshuffle them. So does AP, which no threshold
    changes.
    """
    at_best = Evaluation(steady.distribution.over(evaluation.variables), steady.chosen_confidence)
    ap = _ap(at_best.where(*evaluation.conditions) if evaluation.distribution.whole_classes else evaluation)
    return table(evaluation.distribution, options, _tree(steady), ap)


@caches.analysis("Counting")
def _confusions(evaluation: Evaluation, all_pairs: bool) -> list[Confusion]:
    return most_confused(evaluation.distribution, _PAIRS, all_pairs)


@caches.analysis("Grouping the classes")
def _shared_tree(a: Evaluation, b: Evaluation) -> Tree:
    return shared_tree(a.distribution, b.distribution)


def shown(session: Session) -> MatrixTable:
    """The matrix that the visitor asked for, in a mode that the task has."""
    options = state.options(MatrixOptions)
    if options.mode not in session.whole.dataset.task.modes:
        options = msgspec.structs.replace(options, mode="confusion")
    return _table(session.focused, options, session.other(session.model, session.whole.task))


def draw(session: Session, matrix: MatrixTable) -> None:
    picker = Picker(session.focused.distribution, matrix.axis, matrix.options)
    chosen = picker.find(session.view.selection)
    _mount(matrix, "matrix", MatrixOptions, chosen, lambda pick: _toggle_selection(picker.conditions(pick)))


def draw_pairs(session: Session, matrix: MatrixTable) -> None:
    component.show(
        confused_pairs(_confusions(session.focused, matrix.options.all_pairs), session.view.selection),
        "matrix",
        key="matrix-pairs",
        on_event=lambda conditions: _toggle_selection(msgspec.convert(conditions, Conditions)),
    )


def difference(a: Evaluation, b: Evaluation, on_select: Callable[[Conditions, Conditions], None]) -> None:
    """b's matrix minus a's. `on_select` gets the conditions of a clicked place in a, and in b."""
    options = state.options(DifferenceOptions)
    matrix = difference_table(a.distribution, b.distribution, options, _shared_tree(a, b))

    def select(pick: Pick) -> None:
        on_select(
            *(Picker(each.distribution, matrix.axis, matrix.options).conditions(pick) for each in (a, b))
        )

    _mount(matrix, "matrix-difference", DifferenceOptions, None, select)


def _toggle_selection(conditions: Conditions) -> None:
    state.select(() if conditions == state.view().selection else conditions)


def _mount(
    matrix: MatrixTable,
    key: str,
    kind: type[MatrixOptions],
    chosen: Pick | None,
    on_pick: Callable[[Pick], None],
) -> None:
    def act(event: Any) -> None:
        match event:
            case ["toggle", str(path)]:
                state.set_options(kind, opened=matrix.axis.toggled(path))
            # A click can arrive from a drawing that has just been replaced by a smaller one.
            case ["pick", row, column, part] if all(
                at is None or at < count for at, count in zip(event[1:], matrix.parts.shape, strict=True)
            ):
                on_pick(Pick(row, column, part))

    markup = matrix_html(matrix, live=True, chosen=chosen)
    component.show(markup, "matrix", key=key, script="matrix", on_event=act, data=hover_data(matrix))
