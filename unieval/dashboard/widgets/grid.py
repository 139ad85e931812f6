"""The grid as a panel for any page: its options, its tiles, zoom, and the detail view."""

import zlib
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

import msgspec
import streamlit as st

from unieval.core.conditions import one_of
from unieval.core.errors import InputError
from unieval.dashboard import state, widgets
from unieval.dashboard.state import caches, on_screen
from unieval.dashboard.widgets import component, editor
from unieval.evaluation import Evaluation
from unieval.imaging import semantic
from unieval.imaging.grid import Grid, Order, Plan, Region, lay_out, orders, zoom
from unieval.views.common.markup import Markup
from unieval.views.common.outlines import ModelAndRival
from unieval.views.grid import controls
from unieval.views.grid.detail import detail
from unieval.views.grid.mosaic import Look, mosaic

WIDE_COLUMNS = {50: 10, 144: 16, 405: 27, 900: 36}  # by the number of tiles
_WIDE_PIXELS, _TILE_PIXELS = 1792, 96
_DEEPEST_ZOOM = 12

Index = Annotated[int, msgspec.Meta(ge=0, le=10**9)]
Zooms = Annotated[tuple[tuple[Index, Index, Index, Index], ...], msgspec.Meta(max_length=_DEEPEST_ZOOM)]


class GridPosition(msgspec.Struct, frozen=True, omit_defaults=True):
    """Where a visitor is within one panel. It holds only while that panel `shows` the same thing."""

    panel: str = ""
    shows: int = 0
    zooms: Zooms = ()
    page: Index = 0
    open: Index | None = None


class GridOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    order: Order = "similarity"
    tiles: Literal[50, 144, 405, 900] = 144  # on the grid's own page
    outlines: bool = True
    others: bool = False  # in the detail view
    place: GridPosition | None = None


def page(evaluation: Evaluation) -> None:
    """The grid at the full width of a page."""
    tiles = state.options(GridOptions).tiles
    columns = WIDE_COLUMNS[tiles]
    panel(evaluation, key="grid", columns=columns, rows=tiles // columns, wide=True)


def panel(
    evaluation: Evaluation,
    *,
    key: str,
    columns: int,
    rows: int,
    rival: Evaluation | None = None,
    names: ModelAndRival = ("A", "B"),
    where: str = "in the grid",
    wide: bool = False,
) -> None:
    """The selected pairs as tiles. With a `rival`, also that model's prediction for each object.

    `where` tells this grid from another in the Share menu.
    """
    plan = Plan(columns * rows, columns, width=_WIDE_PIXELS if wide else columns * _TILE_PIXELS)
    options = state.options(GridOptions)
    offered = [order for order in orders(evaluation.dataset) if order != "meaning" or semantic.is_installed()]
    plan = _ordered(plan, options.order if options.order in offered else "similarity")
    place = _place(evaluation, key, plan)
    with st.container(gap=None, key=f"{key}-panel"):
        try:
            grid = _laid_out(evaluation, plan, place.page, place.zooms)
        except InputError as error:  # the image-text model could not be loaded
            widgets.message(str(error))
            state.set_options(GridOptions, order="similarity")
            grid = _laid_out(evaluation, _ordered(plan, "similarity"), 0, ())
        on_screen.offer(
            partial(on_screen.pairs, evaluation, where, grid.members if place.zooms else None, rival)
        )
        tiles, legend = _mosaic(
            evaluation, grid.plan, place.page, place.zooms, options.outlines, rival, names, wide
        )
        bar = controls.bar(grid, len(place.zooms), _controls(evaluation, grid, offered, wide), hint=wide)
        act = partial(_act, place)
        markup = bar + legend + tiles if wide else bar + tiles + legend
        component.show(markup, "tiles", "grid", key=key, script="grid", on_event=act)
        if place.open is not None and place.open < len(grid.rows):
            look = Look(rival=None if rival is None else rival.distribution.table, names=names)
            _detail(evaluation, place, grid, place.open, look)


def _detail(evaluation: Evaluation, place: GridPosition, grid: Grid, cell: int, look: Look) -> None:
    table, key = evaluation.distribution.table, place.panel
    image = evaluation.dataset.images.names[table.image[grid.rows[cell]]]

    def act(action: list[Any]) -> None:
        editor.close()
        match action:
            case ["edit", int(row)] if row in grid.rows:
                name = evaluation.dataset.images.names[table.image[row]]
                editor.open_on(key, name, table.object[row], table.prediction[row])
            case _:
                _act(place, action)

    others, changes = state.options(GridOptions).others, editor.changes_to(evaluation, image)
    markup = detail(evaluation.distribution, grid, cell, look, others, changes)
    component.show(markup, "tiles", "grid", key=f"{key}-detail", script="grid_detail", on_event=act)
    editor.show(evaluation, key)


def _ordered(plan: Plan, order: Order) -> Plan:
    if order != "images":
        return replace(plan, order=order)
    columns = max(plan.columns * 3 // 8, 2)  # a whole image needs more room than a crop
    rows = max(plan.tiles * columns // plan.columns**2, 1)
    return replace(plan, order=order, columns=columns, tiles=columns * rows)


def _place(evaluation: Evaluation, key: str, plan: Plan) -> GridPosition:
    """The visitor's place in this panel. It falls away once the panel shows something else."""
    view = state.view()
    showing = (view.model, evaluation.task, evaluation.settings, evaluation.threshold, evaluation.conditions)
    fresh = GridPosition(key, zlib.crc32(msgspec.json.encode((*showing, plan))))
    place = state.options(GridOptions).place
    if place is None or place.panel != key:
        return fresh
    if place.shows != fresh.shows:
        state.set_options(GridOptions, place=None)
        return fresh
    return place


def _controls(evaluation: Evaluation, grid: Grid, offered: list[Order], wide: bool) -> list[Markup]:
    options = state.options(GridOptions)
    similarity = evaluation.dataset.task.shapes.SIMILARITY
    titles = {order: controls.ORDER_TITLES[order].format(similarity=similarity) for order in offered}
    buttons = [controls.choice("Arrange by", "order", titles, grid.plan.order)]
    if wide:
        sizes = zip(WIDE_COLUMNS, ("Large", "Medium", "Small", "Tiny"), strict=True)
        titles_of_sizes = {tiles: f"{size} tiles" for tiles, size in sizes}
        buttons.append(controls.choice("Size of the tiles", "tiles", titles_of_sizes, options.tiles))
    if evaluation.dataset.task.has_shapes:
        buttons.append(controls.switch("Outlines", "outlines", options.outlines))
    return buttons


def _act(place: GridPosition, action: list[Any]) -> None:
    match action:
        case ["set", "order" | "outlines" | "others" as option, value]:
            state.set_options(GridOptions, **{option: value})
        case ["set", "tiles", str(tiles)] if tiles.isdecimal():
            state.set_options(GridOptions, tiles=int(tiles))
        case ["only", str(outcome)]:
            others = (each for each in state.view().selection if each.variable != "outcome")
            state.select((*others, one_of("outcome", outcome)))
        case ["open", int(cell)]:
            _move(place, open=cell)
        case ["close"]:
            _move(place, open=None)
        case ["page", int(number)]:
            _move(place, page=number, open=None)
        case ["zoom", *region] if len(place.zooms) < _DEEPEST_ZOOM:
            _move(place, zooms=(*place.zooms, tuple(region)), open=None)
        case ["out"]:
            _move(place, zooms=place.zooms[:-1], open=None)


def _move(place: GridPosition, **changes: Any) -> None:
    moved = msgspec.structs.replace(place, **changes)
    state.set_options(GridOptions, place=None if moved == GridPosition(place.panel, place.shows) else moved)


@caches.analysis("Arranging the pictures")
def _laid_out(evaluation: Evaluation, plan: Plan, page: int, zooms: tuple[Region, ...]) -> Grid:
    table = evaluation.distribution.table
    if zooms:
        return zoom(table, _laid_out(evaluation, plan, page, zooms[:-1]), zooms[-1])
    return lay_out(table, evaluation.distribution.members, plan, page)


@caches.analysis("Drawing the pictures")
def _mosaic(
    evaluation: Evaluation,
    plan: Plan,
    page: int,
    zooms: tuple[Region, ...],
    outlines: bool,
    rival: Evaluation | None,
    names: ModelAndRival,
    wide: bool,
) -> tuple[Markup, Markup]:
    theirs = None if rival is None else rival.distribution.table
    look = Look(outlines, theirs, names, interactive=True, selects=wide and not zooms)
    return mosaic(evaluation.distribution.table, _laid_out(evaluation, plan, page, zooms), look)
