"""What the colours and glyphs mean, and what else a reader must know."""

from typing import NamedTuple

from unieval.analysis.matrix.axis import MOST_LINES
from unieval.analysis.matrix.table import MatrixTable
from unieval.views.common.markup import NOTHING, Markup, join, tag
from unieval.views.common.palette import GREY
from unieval.views.matrix import cells
from unieval.views.matrix.sentences import part_titles
from unieval.views.matrix.text import width

_FONT, LINE = 12, 18


class LegendEntry(NamedTuple):
    text: str
    glyph: Markup = NOTHING  # 12 high
    width: int = 0


def _swatch(colour: str, opacity: float = 1, x: int = 0) -> Markup:
    return tag("rect", x=x, width=12, height=12, fill=colour, fill_opacity=opacity)


def _ramp(text: str, colour: str) -> LegendEntry:
    steps = cells.OPACITIES[1::2]
    return LegendEntry(
        text, join(_swatch(colour, step, 12 * at) for at, step in enumerate(steps)), 12 * len(steps)
    )


def _confusion(table: MatrixTable) -> list[LegendEntry]:
    main, strips = cells.shaded_values(table)
    if table.before is not None:
        entries = [_ramp("Better", cells.SHADE), _ramp("Worse", cells.WORSE)]
    else:
        what = "Count" if table.options.share == "count" else f"Share of {table.options.share}"
        most = cells.number(table, cells.darkest(table, main), 4 if table.task.is_dense else 9)
        entries = [_ramp(f"{what}, up to {most}{' and more' * table.task.is_dense}", cells.SHADE)]
    if strips.any():
        rest = f"{part_titles(table)[1]}, shown under the correct ones"
        entries.append(LegendEntry(rest, _swatch(cells.strip_colour(table), 0.38), 12))
    return entries


def _entries(table: MatrixTable) -> list[LegendEntry]:
    if table.options.mode == "confusion":
        entries = _confusion(table)
    elif table.options.mode == "size":
        titled = zip(part_titles(table), cells.SIZE_COLOURS, strict=True)
        entries = [
            LegendEntry(title, tag("path", d=cells.disc(6, 6, 6), fill=fill), 12) for title, fill in titled
        ]
        entries.append(LegendEntry("A larger pie holds more"))
    else:
        entries = [
            LegendEntry("Centred (larger is more)", tag("path", d=cells.disc(5, 6, 4), fill=GREY), 10),
            LegendEntry(
                "Prediction is off this way (longer is more)",
                tag("path", d=cells.arrow(0, 6, 0, 17, 0), **cells.ARROW_STYLE),
                19,
            ),
        ]
    dash = tag("path", d="M1 6h6", stroke=GREY)
    entries.append(LegendEntry("None" if table.before is None else "No change", dash, 8))
    return entries + [LegendEntry(note) for note in _notes(table)]


def _notes(table: MatrixTable) -> list[str]:
    axis, notes = table.axis, []
    if table.task.has_objects and not table.options.all_pairs:
        notes.append("An object counts once, by its best prediction.")
        notes.append("Its other loose fits, duplicates and wrong classes join the false alarms in (extra).")
    if axis.tree.is_clustered and any(line.kind == "group" or line.inside for line in axis.lines):
        notes.append("Classes that the model mixes up are grouped, under the commonest one's name.")
    if len(axis) > MOST_LINES:
        notes.append(f"The {MOST_LINES} commonest are shown, and the rest are under “other”.")
    if table.is_two_sided:
        notes.append("Cells hold a pair if its object or its prediction meets the conditions.")
        notes.append("Recall counts only such objects, and precision such predictions.")
    return notes


def legend_html(table: MatrixTable) -> Markup:
    spans = (
        tag("span", glyph and tag("svg", glyph, width=length, height=12, aria_hidden=True), text)
        for text, glyph, length in _entries(table)
    )
    return tag("div.legend", spans)


def legend_svg(table: MatrixTable, room: int) -> tuple[Markup, int]:
    """The legend, wrapped by hand, and its height."""
    x, y, elements = 0.0, 0, []
    for entry in _entries(table):
        start = entry.width + 5 * bool(entry.width)
        length = start + width(entry.text, _FONT)
        if x and x + length > room:
            x, y = 0, y + LINE
        text = tag("text", entry.text, x=start, y=10.5, font_size=_FONT, opacity=".72")
        elements.append(tag("g", entry.glyph, text, transform=f"translate({x:.0f} {y})"))
        x += length + 14
    return join(elements), y + LINE
