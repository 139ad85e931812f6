"""The grid of tiles: one JPEG for all the crops, with outlines over it. Its styles are "tiles" and "grid"."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from unieval.analysis.wording import PAIR_HELP, counted
from unieval.core.outcomes import OUTCOME_TITLES, OUTCOMES
from unieval.imaging.crops import BACKDROP, Crop, Framing, cut, framing_of, window_round
from unieval.imaging.grid import Grid, is_error
from unieval.imaging.marks import bounds, pair_marks, rival_marks
from unieval.imaging.pictures import declared_size
from unieval.matching.pairs import PairTable
from unieval.views.common import tiles
from unieval.views.common.markup import NOTHING, Markup, empty, tag
from unieval.views.common.outlines import ModelAndRival, data_uri, line_keys, lines, outcome_keys

_MOST_PAIRS_ON_A_TILE = 30


class Look(NamedTuple):
    """How a grid is drawn."""

    outlines: bool = True
    rival: PairTable | None = None  # another model on the same truth
    names: ModelAndRival = ("A", "B")
    interactive: bool = False  # a script explains the tiles, and makes them buttons
    selects: bool = False  # a count in the legend selects its pairs


def count_line(grid: Grid) -> Markup:
    """ "144 of 3,412", and what that means."""
    shown, noun = len(grid.rows), "image" if grid.plan.order == "images" else "pair"
    if shown == grid.total:
        words, help = counted(shown, noun), "Every one of them has a tile."
    elif grid.plan.by_likeness:
        words = f"{shown:,} of {grid.total:,}"
        help = "A sample that favours rare classes and outcomes. The legend counts all of them."
    else:
        words = f"{grid.start + 1:,}–{grid.start + shown:,} of {grid.total:,}"
        help = f"One page of the ranked {noun}s. The legend counts all the pairs."
    if noun == "pair":
        help += f" {PAIR_HELP}"
    return tag("b.grid-count", words, tip=help)


def mosaic(table: PairTable, grid: Grid, look: Look) -> tuple[Markup, Markup]:
    """The tiles, and their legend."""
    if not len(grid.rows):
        return empty("No pair meets these conditions."), NOTHING
    pixels = grid.plan.tile_pixels(grid.columns)
    draw = _image_tiles if grid.plan.order == "images" else _pair_tiles
    crops, cells = draw(table, grid, look, pixels)
    spare = -len(crops) % grid.columns
    data = {"data_columns": grid.columns, "data_total": grid.total, "data_zooms": grid.plan.by_likeness}
    style, sprite = f"--columns:{grid.columns};--spare:{spare}", _sprite(crops, grid.columns, pixels)
    markup = tag(f"div.mosaic{'.full' * (not spare)}", sprite, cells, style=style, **data)
    return markup, _legend(table, grid, look, crops)


def _pair_tiles(table: PairTable, grid: Grid, look: Look, pixels: int) -> tuple[list[Crop], list[Markup]]:
    rows = grid.rows.tolist()
    rivals = [rival_marks(table, row, look.rival) for row in rows]
    framings = [
        framing_of(table, row, [mark.box for mark in theirs])
        for row, theirs in zip(rows, rivals, strict=True)
    ]
    crops, cells = cut(table.dataset, framings, pixels), []
    for row, theirs, crop in zip(rows, rivals, crops, strict=True):
        inside = tiles.signs(table, row, look.rival) + tiles.caption(table, row)
        if look.outlines:
            marks = pair_marks(table, [row]) + theirs
            inside = lines(marks, crop.window, (pixels, pixels)) + inside
        words = tiles.summary(table, row, look.rival, look.names)
        cells.append(tiles.tile(table, row, crop, inside, **_attributes(row, words, look)))
    return crops, cells


def _image_tiles(table: PairTable, grid: Grid, look: Look, pixels: int) -> tuple[list[Crop], list[Markup]]:
    dataset, images = table.dataset, table.image[grid.rows].tolist()
    in_view = grid.members[np.isin(table.image[grid.members], images)]
    crops, cells = cut(dataset, [Framing(image) for image in images], pixels), []
    for row, image, crop in zip(grid.rows.tolist(), images, crops, strict=True):
        own = in_view[table.image[in_view] == image]
        wrong = is_error(table, own)
        errors = counted(int(wrong.sum()), "error")
        if table.weight is not None:
            errors = f"{table.weight[own[wrong]].sum():,} wrong"
            own = own[wrong][np.argsort(-table.weight[own[wrong]])]
            wrong = np.ones(len(own), bool)
        inside = tag("b.errors", errors)
        if look.outlines:
            marks = pair_marks(table, own[wrong][:_MOST_PAIRS_ON_A_TILE])
            marks += pair_marks(table, own[~wrong][:_MOST_PAIRS_ON_A_TILE], faint=True)
            window = crop.window
            if crop.pixels is None and not dataset.normalised and declared_size(dataset, image) is None:
                window = window_round(dataset, bounds([mark.box for mark in marks]), None)
            inside = lines(marks, window, (pixels, pixels)) + inside
        counts = (f"{OUTCOME_TITLES[name]}: {count:,}" for name, count in _outcome_counts(table, own).items())
        words = "\n".join([dataset.images.names[image], *counts])
        cells.append(tiles.tile(table, row, crop, inside, **_attributes(row, words, look)))
    return crops, cells


def _attributes(row: int, words: str, look: Look) -> dict[str, Any]:
    if look.interactive:
        return {"data_row": row, "role": "button", "tabindex": -1, "tip": words}
    return {"role": "img", "title": words}


def _sprite(crops: Sequence[Crop], columns: int, pixels: int) -> Markup:
    if all(crop.pixels is None for crop in crops):
        return NOTHING
    sheet = np.empty((math.ceil(len(crops) / columns), pixels, columns, pixels, 3), np.uint8)
    sheet[:] = BACKDROP
    for at, crop in enumerate(crops):
        if crop.pixels is not None:
            sheet[at // columns, :, at % columns] = crop.pixels
    source = data_uri(Image.fromarray(sheet.reshape(-1, columns * pixels, 3)))
    return tag("img.sprite", alt="", src=source)


def _outcome_counts(table: PairTable, rows: np.ndarray) -> dict[str, int]:
    counts = table.count_by(table.outcome[rows], rows, len(OUTCOMES)).tolist()
    return {outcome: count for outcome, count in zip(OUTCOMES, counts, strict=True) if count}


def _legend(table: PairTable, grid: Grid, look: Look, crops: Sequence[Crop]) -> Markup:
    dataset, counts = table.dataset, _outcome_counts(table, grid.members)
    rival = None if grid.plan.order == "images" else look.rival
    keys = outcome_keys(list(counts), list(counts.values()), dataset.task, look.selects and len(counts) > 1)
    notes = []
    if rival is not None:
        theirs = rival.row_of_object[table.object[grid.rows][table.object[grid.rows] >= 0]]
        keys += outcome_keys(
            [name for name in _outcome_counts(rival, theirs[theirs >= 0]) if name not in counts],
            task=dataset.task,
        )
        notes.append(f"Left sign: {look.names[0]}. Right sign: {look.names[1]}.")
    if look.outlines and dataset.task.has_objects:
        keys = line_keys(None if rival is None else look.names) + keys
    if dataset.task.is_dense:
        tinted = (
            "its errors" if grid.plan.order == "images" else "its pixels of one true and one predicted class"
        )
        notes.append(f"Counts are pixels. A tile shows an image, and tints {tinted}.")
    lost = {image for image, crop in zip(table.image[grid.rows], crops, strict=True) if crop.pixels is None}
    if dataset.pictures is None:
        notes.append("No pictures were given.")
    elif lost:
        notes.append(f"Striped: {counted(len(lost), 'picture')} missing or unreadable.")
    if any(crop.brightened for crop in crops):
        notes.append("Dark scenes are brightened.")
    return tag("div.legend.crop-legend", keys, (tag("span.key.note", note) for note in notes))
