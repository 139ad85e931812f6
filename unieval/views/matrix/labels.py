"""What surrounds the cells: the class tree on both axes, the totals and the bars."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from unieval.analysis.matrix.axis import Heading
from unieval.analysis.matrix.table import MatrixTable
from unieval.analysis.metrics import METRICS, metric_of
from unieval.analysis.wording import NOT_APPLICABLE, percent
from unieval.views.common.markup import NOTHING, Markup, join, tag
from unieval.views.common.palette import BLUE, GREY
from unieval.views.matrix.layout import BAR, CHEVRON, FONT, HEADING, INDENT, NO_CLASS, TOTALS, Layout, sides
from unieval.views.matrix.sentences import line_sentence
from unieval.views.matrix.text import clean, compact, short_percent, shortened, width

_SMALL, _TOTAL, _RATE = 11.5, 12.5, 14
_BAR_TITLES = {"precision": "Prec.", "recall": "Recall", "AP": "AP"}


@dataclass(frozen=True)
class Margins:
    """With `live`, they answer clicks: ["pick", row, column, part] or ["toggle", a group's path]."""

    table: MatrixTable
    layout: Layout
    live: bool

    def _target(self, box: tuple[float, ...], content: str, text: str, payload: Any = None) -> Markup:
        x, y, across, down = (f"{each:g}" for each in box)
        area = tag("rect", x=x, y=y, width=across, height=down, rx=3, fill_opacity=0)
        if not self.live:
            return tag("g", tag("title", clean(text)), area, content)
        return tag("g", area, content, tip=text, sends=payload, aria_label=payload and text)

    def _pick(self, across: int, at: int) -> tuple[str, list[Any]]:
        """The sentence and the event of a row (`across` 0) or a column (1)."""
        place = (None, at) if across else (at, None)
        return line_sentence(self.table, sides(self.table)[across], at), ["pick", *place, None]

    def _name(self, across: int, at: int, box: tuple[float, ...], transform: str, room: float) -> Markup:
        """A class's name selects its line, and a closed group's opens it."""
        lines, (text, payload) = self.table.axis.lines, self._pick(across, at)
        line = lines[at] if at < len(lines) else None
        name, style, start = line.name if line else NO_CLASS[sides(self.table)[across]], {}, 0
        if line is None or line.kind == "other":
            style = {"font_style": "italic", "opacity": ".7"}
        elif line.kind == "group":
            text, payload = text + "\nClick to open the group." * self.live, ["toggle", line.path]
            start = CHEVRON
        name = shortened(name, FONT, room - start)
        if across and self.layout.upright:
            transform += f" translate({-(width(name, FONT) + start) / 2:.1f})"
        content = tag("text", clean(name), x=start, y=4.5, **style), _chevron(False) * bool(start)
        return self._target(box, tag("g", content, transform=transform), text, payload)

    def _heading(self, heading: Heading, x: float, y: float, room: float, rule: Markup = NOTHING) -> Markup:
        name = clean(shortened(heading.group.name, _SMALL + 0.5, room - CHEVRON))
        title = _chevron(True), tag("text", name, x=CHEVRON, y=4, font_size=_SMALL, font_weight=600)
        content = tag("g", title, transform=f"translate({x + 1:g} {y + HEADING / 2:g})", opacity=".72") + rule
        text = heading.group.name + "\nClick to close the group." * self.live
        return self._target((x, y, room, HEADING), content, text, ["toggle", heading.group.path])

    def rows(self) -> Markup:
        layout, axis, elements = self.layout, self.table.axis, []
        for at, top in enumerate(layout.tops.tolist()):
            above = [heading for heading in axis.headings if heading.start == at]
            for steps, heading in enumerate(above):
                x, y = heading.depth * INDENT, top - (len(above) - steps) * HEADING
                elements.append(self._heading(heading, x, y, layout.left - x))
            x = 3 + (len(axis.lines[at].inside) * INDENT if at < len(axis) else 0)
            box, transform = (0, top, layout.left, layout.cell), f"translate({x} {top + layout.cell / 2})"
            elements.append(self._name(0, at, box, transform, layout.left - x - 4))
        return join(elements)

    def columns(self) -> Markup:
        layout, elements = self.layout, []
        for heading in self.table.axis.headings:
            x, y = heading.start * layout.cell, heading.depth * HEADING
            span = (heading.stop - heading.start) * layout.cell
            bracket = f"M{x + 2} {y + HEADING + 3}v-3h{span - 4}v3"
            rule = tag("path", d=bracket, fill="none", stroke=GREY, stroke_opacity=".55")
            elements.append(self._heading(heading, x, y, span, rule))
        height = layout.top - layout.bands
        for at in range(self.table.cells.shape[1]):
            box, middle = (at * layout.cell, layout.bands, layout.cell, height), (at + 0.5) * layout.cell
            if layout.upright:
                transform, room = f"translate({middle} {layout.top - 12})", layout.cell
            else:
                transform, room = f"translate({middle} {layout.top - 5}) rotate(-90)", height - 7
            elements.append(self._name(1, at, box, transform, room))
        return join(elements)

    def corner(self) -> Markup:
        (down, across), layout = sides(self.table), self.layout
        columns = tag("text", f"{across.title()} →", x=layout.left - 4, y=layout.top - 22, text_anchor="end")
        rows = tag("text", f"{down.title()} ↓", x=2, y=layout.top - 6)
        return tag("g", columns, rows, font_size=_SMALL, font_weight=600, opacity=".72")

    def _total(self, count: int, letters: int) -> str:
        return compact(count, letters, signed=self.table.before is not None)

    def totals(self) -> Markup:
        """Under the columns."""
        size, elements = self.layout.cell, []
        for at, count in enumerate(self.table.cells.sum(axis=0).tolist()):
            content = _small((at + 0.5) * size, 13, self._total(count, size // 7), _TOTAL, ".72")
            elements.append(self._target((at * size, 0, size, TOTALS), content, *self._pick(1, at)))
        return join(elements)

    def bar_titles(self) -> Markup:
        titles = [
            ("Total", "The row's sum. Click one to see the whole row." if self.live else "The row's sum.")
        ]
        for name in self.table.rates:
            metric = metric_of(self.table.task, name)
            titles.append((_BAR_TITLES[name], f"{metric.title}. {metric.help}"))
        top = self.layout.top
        return join(
            self._target(
                (_bar_left(at), top - 20, BAR, 20),
                _small(_bar_left(at) + BAR / 2, top - 6, title, _TOTAL, ".72"),
                help,
            )
            for at, (title, help) in enumerate(titles)
        )

    def bars(self) -> Markup:
        table, size, elements = self.table, self.layout.cell, []
        totals = table.cells.sum(axis=1)
        lengths = abs(totals) / max(abs(totals).max(initial=0), 1)
        for at, top in enumerate(self.layout.tops.tolist()):
            content = _bar(0, top + size / 2, self._total(totals[at], 4), lengths[at], GREY)
            elements.append(self._target((_bar_left(0), top, BAR, size), content, *self._pick(0, at)))
            for place, (name, rates) in enumerate(table.rates.items() if at < len(table.axis) else (), 1):
                rate = rates[at]
                text = NOT_APPLICABLE if np.isnan(rate) else short_percent(rate)
                content = _bar(place, top + size / 2, text, np.nan_to_num(rate), BLUE)
                help = f"{METRICS[name].title} of “{table.axis.lines[at].name}”: {percent(rate)}"
                elements.append(self._target((_bar_left(place), top, BAR, size), content, help))
        return join(elements)


def _chevron(is_open: bool) -> Markup:
    outline = "M1 -2l4 4 4-4" if is_open else "M3 -4l4 4-4 4"
    return tag("path", d=outline, fill="none", stroke="currentColor", stroke_width=1.5)


def _small(x: float, y: float, text: str, size: float, opacity: str | None = None) -> Markup:
    return tag("text", text, x=f"{x:g}", y=f"{y:g}", text_anchor="middle", font_size=size, opacity=opacity)


def _bar_left(place: int) -> int:
    return 8 + place * BAR + 4 * bool(place)


def _bar(place: int, middle: float, text: str, length: float, colour: str) -> Markup:
    x, room = _bar_left(place) + 2, BAR - 4
    track = tag("path", d=f"M{x} {middle + 7}h{room}", stroke_opacity=".18")
    fill = tag("path", d=f"M{x} {middle + 7}h{room * length:.1f}")
    return _small(x + room / 2, middle + 1, text, _RATE) + tag(
        "g", track, fill, stroke=colour, stroke_width=4
    )
