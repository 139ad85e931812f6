"""The cells, in each mode. All shapes of one colour are one path, which keeps large matrices quick.

A path's `data-part` says which part of a cell it draws, and the pointer's position says of which cell.
"""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from unieval.analysis.matrix.table import MatrixTable
from unieval.views.common.markup import Markup, join, tag
from unieval.views.common.palette import BLUE, GREEN, GREY, ORANGE
from unieval.views.matrix.layout import Layout
from unieval.views.matrix.text import compact, short_percent

SHADE, WORSE = "#2563c9", "#c75300"
SIZE_COLOURS = ("#aab1bc", "#f0c020", GREEN)
OPACITIES = (0.1, 0.18, 0.28, 0.4, 0.52, 0.78, 0.89, 1)  # none between, where neither black nor white reads
_MOST_NUMBERS = 2500  # text is slow to paint; beyond this, the hover has the numbers
_STRIP = 0.39  # of a diagonal cell's height, for what is not correct
_ON_DARK = {"color": "#fff", "fill": "#fff"}
ARROW_STYLE = {"fill": BLUE, "stroke": BLUE, "stroke_width": 1.3, "stroke_linejoin": "round"}


def cells(table: MatrixTable, layout: Layout) -> Markup:
    size, empty = layout.cell, ~table.parts.any(axis=2) & (table.cells == 0)
    corners = [layout.corner(*place) for place in np.argwhere(empty).tolist()]
    dashes = "".join(f"M{x + size // 2 - 2} {y + size // 2}h5" for x, y in corners)
    rules = "".join(f"M0 {top}h{layout.width}m0 {size}H0" for top in layout.tops.tolist())
    rules += "".join(
        f"M{x} {top}v{height}" for top, height in _blocks(layout) for x in range(0, layout.width + 1, size)
    )
    draw = {"confusion": _shades, "size": _pies, "direction": _arrows}[table.options.mode]
    return join(
        tag("path", d=rules, fill="none", stroke=GREY, stroke_opacity=".16"),
        tag("path.none", d=dashes, stroke=GREY, stroke_opacity=".5"),
        draw(table, layout),
    )


def _blocks(layout: Layout) -> list[tuple[int, int]]:
    """The top and height of each run of rows between headings."""
    runs = np.split(layout.tops, np.flatnonzero(np.diff(layout.tops) > layout.cell) + 1)
    return [(int(run[0]), len(run) * layout.cell) for run in runs if len(run)]


def shaded_values(table: MatrixTable) -> tuple[np.ndarray, np.ndarray]:
    """What each cell's shade shows, and what a diagonal cell's strip does."""
    rows, columns = np.indices(table.cells.shape)
    strips = table.parts[..., 1] * (rows == columns)
    return table.scaled(table.cells - strips), table.scaled(strips)


def darkest(table: MatrixTable, shaded: np.ndarray) -> float:
    """The value with the darkest shade. Hundreds of other classes in one cell would wash out the rest."""
    sizes, last = abs(shaded), len(table.axis) - 1
    if last > 0 and table.axis.lines[last].kind == "other":
        sizes[last, last] = 0
    if table.task.is_dense:  # and so would the sky's or the background's correct pixels
        np.fill_diagonal(sizes, 0)
    return sizes.max(initial=0) or abs(shaded).max(initial=0)


def number(table: MatrixTable, value: float, letters: int = 5) -> str:
    if table.options.share != "count" and table.options.mode == "confusion":
        return short_percent(value)
    return compact(int(value), letters, signed=table.before is not None)


def _font(layout: Layout) -> tuple[float, int]:
    """Its size, and how many digits then fit in a cell."""
    size = min(6 + layout.cell / 5.4, 16)
    return round(size, 1), int((layout.cell - 2) / size / 0.56)


def _numbers(texts: list[Markup], layout: Layout) -> Markup:
    return tag("g", texts, text_anchor="middle", font_size=_font(layout)[0], pointer_events="none")


def _shades(table: MatrixTable, layout: Layout) -> Markup:
    main, strips = shaded_values(table)
    # By the square root, or the diagonal would wash out every error.
    levels = (
        np.ceil(np.sqrt(np.minimum(abs(main) / (darkest(table, main) or 1), 1)) * len(OPACITIES)).astype(int)
        - 1
    )
    size, (font, letters) = layout.cell, _font(layout)
    strip = min(round(size * _STRIP), 20)
    shapes: dict[tuple[str, float, int | None], list[str]] = defaultdict(list)  # by fill, opacity and part
    texts = []
    places = np.argwhere((main != 0) | (strips != 0))
    of_cells = (each[tuple(places.T)].tolist() for each in (main, strips, levels))
    for (row, column), value, rest, level in zip(places.tolist(), *of_cells, strict=True):
        x, y = layout.corner(row, column)
        height = size - strip * bool(rest)
        if value:
            opacity = OPACITIES[level]
            is_worse = table.before is not None and (value > 0) != (row == column)
            shapes[WORSE if is_worse else SHADE, opacity, 0 if rest else None].append(
                _box(x, y, size, height)
            )
            if len(places) <= _MOST_NUMBERS or row == column:
                words, down = number(table, value, letters), f"{y + height / 2 + font * 0.35:.1f}"
                texts.append(
                    tag("text", words, x=x + size / 2, y=down, **(_ON_DARK if opacity > 0.6 else {}))
                )
        if rest:
            shapes[strip_colour(table), 0.38, 1].append(_box(x, y + height, size, strip))
            small = min(font - 1, strip - 1)
            words, down = number(table, rest, letters), f"{y + height + strip / 2 + small * 0.35:.1f}"
            texts.append(tag("text", words, x=x + size / 2, y=down, font_size=f"{small:.1f}"))
    paths = (
        _path(boxes, part, fill=fill, fill_opacity=level) for (fill, level, part), boxes in shapes.items()
    )
    return join(paths, _numbers(texts, layout))


def strip_colour(table: MatrixTable) -> str:
    """In a difference, orange already means worse."""
    return ORANGE if table.before is None else GREY


def _box(x: int, y: int, width: int, height: int) -> str:
    return f"M{x}.5 {y}.5h{width - 1}v{height - 1}h-{width - 1}z"


def _path(outlines: list[str], part: int | None, **style: object) -> Markup:
    return tag("path", **style, data_part=part, d="".join(outlines))


def _glyphs(table: MatrixTable, layout: Layout) -> Iterator[tuple[float, float, list[int]]]:
    """The centre and the parts of each cell that has a glyph."""
    has_glyph = table.parts.any(axis=2)
    for place, parts in zip(np.argwhere(has_glyph).tolist(), table.parts[has_glyph].tolist(), strict=True):
        x, y = layout.corner(*place)
        yield x + layout.cell / 2, y + layout.cell / 2, parts


def _plain_counts(table: MatrixTable, layout: Layout) -> Markup:
    """(missed) and (extra) have nothing to compare, so they show only their counts."""
    (font, letters), texts = _font(layout), []
    for row, column in np.argwhere((table.cells > 0) & ~table.parts.any(axis=2)).tolist():
        x, y = layout.corner(row, column)
        words, down = number(table, table.cells[row, column], letters), y + layout.cell / 2 + font * 0.35
        texts.append(tag("text", words, x=x + layout.cell / 2, y=f"{down:.1f}", opacity=".66"))
    return _numbers(texts, layout)


def disc(x: float, y: float, radius: float) -> str:
    radius = round(radius, 1)
    arc = f"a{radius} {radius} 0 1 1 0 "
    return f"M{x:g} {y - radius:.1f}{arc}{2 * radius}{arc}-{2 * radius}z"


def _sector(x: float, y: float, radius: float, start: float, end: float) -> str:
    """Clockwise from the top, in turns."""
    if end - start > 0.995:  # the arc's ends would round to one point, and nothing be drawn
        return disc(x, y, radius)
    first, last = (
        f"{x + radius * math.sin(turn * math.tau):.2f} {y - radius * math.cos(turn * math.tau):.2f}"
        for turn in (start, end)
    )
    return f"M{x:g} {y:g}L{first}A{radius:.2f} {radius:.2f} 0 {int(end - start > 0.5)} 1 {last}z"


def _pies(table: MatrixTable, layout: Layout) -> Markup:
    most, smallest, largest = table.parts.sum(axis=2).max(initial=0), layout.cell * 0.13, layout.cell / 2 - 1
    sectors: list[list[str]] = [[] for _ in SIZE_COLOURS]
    for x, y, parts in _glyphs(table, layout):
        total, before = sum(parts), 0
        radius = smallest + (largest - smallest) * math.sqrt(total / most)
        for outlines, count in zip(sectors, parts, strict=True):
            if count:
                outlines.append(_sector(x, y, radius, before / total, (before + count) / total))
                before += count
    paths = (_path(each, part, fill=SIZE_COLOURS[part]) for part, each in enumerate(sectors))
    return join(paths, _plain_counts(table, layout))


def arrow(x: float, y: float, start: float, end: float, eighth: int) -> str:
    """A line with a head, from `start` to `end` away from the centre; eighths go clockwise from the right."""
    across, down = math.cos(eighth * math.tau / 8), math.sin(eighth * math.tau / 8)
    head = min((end - start) * 0.6, end * 0.22)
    back_x, back_y, side_x, side_y = -across * head, -down * head, -down * head * 0.6, across * head * 0.6
    return (
        f"M{x + across * start:.1f} {y + down * start:.1f}L{x + across * end:.1f} {y + down * end:.1f}"
        f"l{back_x + side_x:.1f} {back_y + side_y:.1f} {-2 * side_x:.1f} {-2 * side_y:.1f}"
        f" {side_x - back_x:.1f} {side_y - back_y:.1f}"
    )


def _arrows(table: MatrixTable, layout: Layout) -> Markup:
    """Circles and arrows each have a scale of their own, since most predictions are centred."""
    most_centred, most_shifted = table.parts[..., 0].max(initial=0), table.parts[..., 1:].max(initial=0)
    hub, reach = layout.cell * 0.15, layout.cell / 2 - 1
    outlines: list[list[str]] = [[] for _ in range(table.parts.shape[2])]
    for x, y, (centred, *shifted) in _glyphs(table, layout):
        if centred:
            outlines[0].append(disc(x, y, hub * (0.3 + 0.7 * math.sqrt(centred / most_centred))))
        for eighth, count in enumerate(shifted):
            if count:
                length = (reach - hub) * (0.2 + 0.8 * math.sqrt(count / most_shifted))
                outlines[1 + eighth].append(arrow(x, y, hub, hub + length, eighth))
    arrows = (_path(each, part, **ARROW_STYLE) for part, each in enumerate(outlines[1:], 1))
    return join(_path(outlines[0], 0, fill=GREY), arrows, _plain_counts(table, layout))
