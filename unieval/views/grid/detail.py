"""One pair in its whole image, with the facts beside it."""

import numpy as np

from unieval.analysis import wording
from unieval.analysis.distribution.joint import Distribution
from unieval.core.outcomes import OUTCOME_TITLES, OUTCOMES, Outcome
from unieval.imaging.grid import Grid
from unieval.imaging.marks import pair_marks, rival_marks, rival_row
from unieval.matching.pairs import PairTable
from unieval.views.common import picture, tiles
from unieval.views.common.maps import panels
from unieval.views.common.markup import NOTHING, Markup, join, tag
from unieval.views.common.outlines import badge
from unieval.views.grid.controls import button, switch
from unieval.views.grid.mosaic import Look
from unieval.views.shapes.panel import PANELS

_LIKELIEST, _MOST_METADATA = 5, 12


def detail(
    distribution: Distribution, grid: Grid, cell: int, look: Look, others: bool, changes: int | None = None
) -> Markup:
    """A dialog for the pair in a cell. With `others`, everything else in its image is drawn too.

    `changes` counts the fixes to its image, if that can be edited.
    """
    table, dataset = distribution.table, distribution.dataset
    row, has_shapes = int(grid.rows[cell]), dataset.task.has_shapes
    image = int(table.image[row])
    own = pair_marks(table, [row]) + rival_marks(table, row, look.rival)
    marks = (picture.other_marks(table, image, row) if others else []) + own

    if dataset.task.is_dense:
        shown = panels(dataset, image, own, None if look.rival is None else look.rival.dataset, look.names)
    else:
        shown = picture.marked(dataset, image, marks, height=560 if has_shapes else 400)
    truth = {"Truth": tiles.class_names(table, row)[0] or "nothing"}
    if dataset.task.is_multilabel:
        truth["All its labels"] = tiles.true_labels(dataset, image)
    if look.rival is None:
        aside = _verdict(table, row, truth) + _facts(_about(distribution, row))
    else:
        theirs = rival_row(table, row, look.rival)
        aside = _verdict(table, row, {}, look.names[0])
        aside += _verdict(look.rival, theirs, {}, look.names[1]) if theirs >= 0 else ""
        aside += _facts(truth | _about(distribution, row))
    if dataset.task.has_objects:
        shown += picture.legend(marks, None if look.rival is None else look.names)
    if has_shapes:
        aside = picture.marked(dataset, image, own, zoom=True, height=250) + aside

    if changes:
        told = f"{wording.counted(changes, 'change')} to this image. This view shows the truth as given."
        aside = tag("p.held-back.changed", told) + aside

    count = len(grid.rows)
    controls = [
        NOTHING
        if changes is None
        else button("Edit labels", ["edit", row], "Fix or flag this image (E).", "edit"),
        switch("Other objects", "others", others) * dataset.task.has_objects,
        _stepper("‹", -1, "Previous (left arrow)"),
        tag("span.muted.place", f"{cell + 1} of {count}"),
        _stepper("›", 1, "Next (right arrow)"),
        tag("button.grid-button.icon.close", "✕", aria_label="Close"),
    ]
    name = dataset.images.names[image]
    bar = tag("div.grid-bar", tag("b.file", name), tag("span.grid-options", controls))
    body = tag("div.sides", tag("div.stage", shown), tag("aside", aside))
    place = {"data_row": row, "data_cell": cell, "data_cells": count}
    return tag(f"dialog.pair-detail{'.whole' * (not has_shapes)}", bar, body, aria_label=name, **place)


def _stepper(sign: str, step: int, help: str) -> Markup:
    return tag("button.grid-button.icon", sign, data_step=step, aria_label=help, tip=help)


def _verdict(table: PairTable, row: int, first: dict[str, str], model: str = "") -> Markup:
    outcome = OUTCOMES[table.outcome[row]]
    title = f"{model}: " * bool(model) + OUTCOME_TITLES[outcome]
    help = "" if model or not table.dataset.task.has_shapes else table.dataset.task.help_for(outcome)
    facts, more = _facts(first | tiles.facts(table, row)), _likeliest(table, row) + _held_back(table, row)
    return join(tag("h3", badge(outcome), title), tag("p.muted", help), facts, more)


def _held_back(table: PairTable, row: int) -> Markup:
    """Says when an object would have been found, but for the confidence threshold."""
    matches, found = table.matches, table.object[row]
    if found < 0 or matches.overlaps.score is None or table.outcome[row] == Outcome.CORRECT:
        return NOTHING
    if (rank := table.held_back(found)) < 0:
        return NOTHING
    score = wording.number(matches.overlaps.score[rank])
    threshold = wording.number(table.class_confidence[matches.overlaps.label[rank]])
    said = "gave the true label" if table.dataset.task.is_multilabel else "got this one right with"
    words = f"The model {said} confidence {score}, which is below the threshold of {threshold}."
    return tag("p.held-back", words)


def _facts(facts: dict[str, str]) -> Markup:
    rows = [tag("dt", title) + tag("dd", value) for title, value in facts.items()]
    return tag("dl", rows) if rows else NOTHING


def _likeliest(table: PairTable, row: int) -> Markup:
    """The classes that a classifier scored highest, as bars."""
    dataset, prediction = table.dataset, table.prediction[row]
    predictions, true = dataset.predictions, [table.true_class[row]]
    if dataset.task.is_multilabel and predictions.score is not None:
        own = predictions.image == table.image[row]
        labels, scores = predictions.label[own], predictions.score[own]
        true = dataset.objects.label[dataset.objects.image == table.image[row]].tolist()
    elif predictions.class_scores is not None and prediction >= 0:
        labels, scores = np.arange(len(dataset.classes)), predictions.class_scores[prediction]
    else:
        return NOTHING
    bars = []
    for at in np.argsort(-scores, kind="stable")[:_LIKELIEST]:
        share, name = wording.percent(scores[at]), dataset.classes.names[labels[at]]
        kind = "true" if labels[at] in true else ""
        bars.append(tag(f"li.{kind}", tag("span", name), share, style=f"--share:{share}"))
    return tag("ol.likeliest", bars, aria_label="Likeliest classes")


def _about(distribution: Distribution, row: int) -> dict[str, str]:
    """How its shape fits, the object's size, and the user's metadata."""
    variables, table = distribution.variables, distribution.table
    metadata = [variable for variable in variables.values() if variable.is_metadata][:_MOST_METADATA]
    panel = PANELS.get(table.dataset.task.shapes)
    about = panel.facts(distribution, row) if panel else {}
    for variable in [variables["true_size"], *metadata] if "true_size" in variables else metadata:
        column = variable.source.take(getattr(table, variable.subject)[[row]])
        if column.present[0] and column.categories is None:
            about[variable.title] = wording.number(column.values[0], variable)
        elif column.present[0] and column.categories:
            about[variable.title] = wording.value_title(variable.name, column.categories[column.values[0]])
    return about
