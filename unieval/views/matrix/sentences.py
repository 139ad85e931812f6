"""What each cell, row and column means, in plain text."""

from typing import Any

import numpy as np

from unieval.analysis.matrix.axis import Line
from unieval.analysis.matrix.table import MatrixTable
from unieval.analysis.wording import counted, percent
from unieval.core.outcomes import OUTCOME_TITLES, OUTCOMES, SHIFTS, Outcome
from unieval.views.matrix.layout import NO_CLASS, Side, sides


def part_titles(table: MatrixTable) -> tuple[str, ...]:
    if table.options.mode == "size":
        truth = "the true region" if table.task.is_dense else "the object"
        return "Precise size", f"Larger than {truth}", f"Smaller than {truth}"
    if table.options.mode == "direction":
        return "Centred", *(f"Shifted {shift}" for shift in SHIFTS[1:])
    # Only a class's own cell is sure to hold no other error than loose fits.
    only_classes = all(line.kind == "class" for line in table.axis.lines)
    loose = only_classes and not table.options.all_pairs and table.task.has_objects
    return OUTCOME_TITLES["correct"], OUTCOME_TITLES["location"] if loose else "Not correct"


def _name(line: Line) -> str:
    return {"class": f"“{line.name}”", "group": f"the group “{line.name}”", "other": "other classes"}[
        line.kind
    ]


def _members(table: MatrixTable, side: Side, at: int, count: int) -> str:
    """ "300 objects of “cat”"."""
    is_prediction = side == "predicted"
    noun = "prediction" if is_prediction else "pair" if table.options.all_pairs else table.task.noun
    if table.task.is_dense:
        noun = "predicted " * is_prediction + table.task.noun
    if at == len(table.axis):
        if is_prediction:
            return counted(count, f"missed {table.task.noun}")
        return counted(count, "false alarm" if table.options.all_pairs else "extra prediction")
    return f"{counted(count, noun)} of {_name(table.axis.lines[at])}"


def line_sentence(table: MatrixTable, side: Side, at: int) -> str:
    across = 1 if side == sides(table)[0] else 0
    count = int(table.cells.sum(axis=across)[at])
    before = 0 if table.before is None else int(table.before.sum(axis=(across, 2))[at])
    whole = int(table.wholes[1 - across][at])
    text = _members(table, side, at, whole)
    if before + count != whole:
        text = f"The filters keep {before + count:,} of {text}"
    text += "." if table.before is None else f", from {before:,} before."
    if at == len(table.axis):
        return f"{text}\n{_no_class_help(table, side)}"
    line = table.axis.lines[at]
    if line.kind == "class":
        return text
    listed = ", ".join(table.axis.tree.names[label] for label in line.classes[:8])
    return f"{text}\n{counted(len(line.classes), 'class')}: {listed}{', …' * (len(line.classes) > 8)}"


def _no_class_help(table: MatrixTable, side: Side) -> str:
    if side == "predicted":
        return "No prediction accounts for them."
    if table.options.all_pairs:
        return "Predictions with no object near them."
    return "Each label is counted once, by its best prediction. The others are extra."


def cell_sentences(table: MatrixTable) -> dict[tuple[int, int], str]:
    """For each cell that has anything in it, by row and column."""
    before = np.zeros_like(table.values) if table.before is None else table.before
    after, last = before + table.values, len(table.axis)
    true_side = int(table.options.transpose)
    totals = [after.sum(axis=(across, 2)).tolist() for across in (1, 0)]
    wholes = [each.tolist() for each in table.wholes]
    fates = [
        *(
            f"predicted {'as' if line.kind == 'class' else 'within'} {_name(line)}"
            for line in table.axis.lines
        ),
        "missed",
    ]
    extra = "near no object" if table.options.all_pairs else "extra"

    sentences = {}
    occurs = after.any(axis=2) | before.any(axis=2)
    counts = (each.sum(axis=2)[occurs].tolist() for each in (before, after))
    for place, was, count in zip(map(tuple, np.argwhere(occurs).tolist()), *counts, strict=True):
        true, predicted = place[true_side], place[1 - true_side]
        axis, fate = (1 - true_side, extra) if true == last else (true_side, fates[predicted])
        whole = wholes[axis][place[axis]]
        members = _members(table, sides(table)[axis], place[axis], whole)
        if totals[axis][place[axis]] != whole:
            fate = f"kept by the filters and {fate}"
        verb = "is" if count == 1 else "are"
        text = f"Of {members}, {count:,} ({percent(count / whole if whole else None)}) {verb} {fate}."
        if table.before is not None:
            text += f" Before: {was:,}."
        if table.options.mode == "confusion" and (table.task.is_dense or true in (predicted, last)):
            text += _outcomes(after[place])
        sentences[place] = text
    return sentences


def _outcomes(counts: np.ndarray) -> str:
    listed = [f"{OUTCOME_TITLES[OUTCOMES[at]]}: {counts[at]:,}" for at in Outcome if counts[at]]
    return "".join(f"\n{each}" for each in listed)


def hover_data(table: MatrixTable) -> dict[str, Any]:
    """What the dashboard's script says of a place: each cell's sentence, then the counts of its parts."""
    cells = {}
    for (row, column), sentence in cell_sentences(table).items():
        is_split = table.options.mode != "confusion" or row == column
        cells[f"{row},{column}"] = [sentence, *(table.parts[row, column].tolist() if is_split else ())]
    names = [line.name for line in table.axis.lines]
    rows, columns = ([f"{side} {name}" for name in names] + [NO_CLASS[side]] for side in sides(table))
    return {
        "cells": cells,
        "parts": part_titles(table),
        "rows": rows,
        "columns": columns,
        "signed": table.before is not None,
    }
