"""Follows every link, cell, row and export that shows a count, and finds that count at the other end.

Pages, their tabs and their links are discovered. Each link is handed to the function that a click runs, and
what it opens is counted without drawing it. One link of each kind is also followed with a whole rerun, to
show that the grid, the export and the address agree with that count.
"""

import io
import json
import re
from collections import Counter
from dataclasses import dataclass, field

import pandas as pd
import streamlit as st
from msgspec.json import encode

from unieval.dashboard import main, state, widgets
from unieval.dashboard.sections.compare import choices, results
from unieval.dashboard.state import on_screen, session
from unieval.dashboard.state.view import from_query, to_query

_FRAME = ("chips", "ranges")  # their numbers are bounds
_SCORES = ("heat-map",)  # its cells hold percentages without the sign
_WHOLE_NUMBER = re.compile(r"(?<![\w.,])\d+(?:,\d{3})*(?![\w%]|[.,]\d)")


def numbers(*texts):
    return [int(each.replace(",", "")) for text in texts for each in _WHOLE_NUMBER.findall(text or "")]


@dataclass
class Link:
    """`named` are counts that the other end must have by that name. With none, it opens one of `shown`."""

    key: str
    kind: tuple
    payload: object
    shown: list
    named: dict = field(default_factory=dict)


def _first(path):
    return lambda element: {"opened": numbers(element.xpath(f"string({path})"))[:1]}


def _ranking_row(element):
    if element.tag != "tr":
        return {}
    cells = dict(zip(element.xpath("../..//th/@data-column"), element, strict=True))
    counts = numbers(*(cells[name].text_content() for name in ("objects", "predictions") if name in cells))
    return {"opened": [next(filter(None, counts), 0)]}


def _changed_class(row):
    return dict(zip(("fixed", "broken", "objects"), numbers(row.get("data-tip"))[-3:], strict=True))


def _changed_subset(row):
    counts = [numbers(*cell.itertext()) for cell in row]
    if row.xpath("ancestor::*[@data-side='predictions']"):
        return {"opened": counts[1] + counts[2]}
    return {"objects": counts[1][0], "broken": counts[4][0], "fixed": counts[5][0]}


def _matrix_line(element):
    return _first("@data-tip")(element) if '"pick"' in element.get("data-event") else {}


def _changed_line(element):
    if '"pick"' not in element.get("data-event"):
        return {}
    sentence = element.get("data-tip").split("\n")[0]
    return {"in each": [numbers(sentence)[-1], numbers(sentence)[0]]}


# Which is which, where a component's links show several numbers.
_NAMED = {
    "findings": _first(".//*[@class='open']"),
    "outcomes": _first("td[2]"),
    "answer": _first("self::*[@class='link'] | *[@class='muted']"),
    "heat": _first("@data-count"),
    "quantiles": _first("@data-count"),
    "matrix": _matrix_line,
    "matrix-pairs": _first("b"),
    "matrix-difference": _changed_line,
    "ranking": _ranking_row,
    "class-changes": _changed_class,
    "subsets-worse": _changed_subset,
    "subsets-better": _changed_subset,
}


def _cells(key, data):
    """A matrix's cells, and their parts, are not elements."""
    for place, (sentence, *parts) in data["cells"].items():
        pick = ["pick", *map(int, place.split(","))]
        count = numbers(re.search(r", ([\d,]+) \(", sentence)[1])
        if data["signed"]:
            before = numbers(re.search(r"Before: ([\d,]+)", sentence)[1])
            yield Link(key, ("cell",), [*pick, None], count, {"in each": before + count})
            continue
        yield Link(key, ("cell",), [*pick, None], count, {"opened": count})
        for part, size in enumerate(parts):
            if size:
                yield Link(key, ("part",), [*pick, part], [size], {"opened": [size]})


def links(visitor):
    """Everything on the page that can be clicked and shows a count."""
    for key, drawn in visitor.drawn.items():
        if key in _FRAME or drawn.on_event is None or drawn.tree.xpath(".//@data-total"):
            continue
        for element in drawn.tree.xpath(".//*[@data-event][not(@aria-pressed='true')]"):
            texts = () if key in _SCORES else element.itertext()
            if shown := numbers(*texts, element.get("data-tip")):
                named = _NAMED.get(key, lambda _: {})(element)
                kind = (element.tag, (element.get("class") or "").partition(" ")[0], *named)
                yield Link(key, kind, json.loads(element.get("data-event")), shown, named)
        if drawn.data and "cells" in drawn.data:
            yield from _cells(key, drawn.data)


def other_end(start, before):
    """The counts of what a click has opened, by the functions that the page draws from. None if nothing."""
    page = state.take_next_page() or start
    view, options = state.view(), state.options(choices.CompareOptions)
    if page == "compare" and options.section == "pictures" and view != before:
        compared = choices.current(session.current())
        changes = compared.changes(options.within)
        return changes | {
            "opened": [len(each.distribution.members) for each in results.pictured(compared)],
            "objects": sum(changes.values()),
            "in each": list(compared.pair_counts(options.within)),
        }
    conditions = [(each.filters, each.subset, each.selection) for each in (before, view)]
    if conditions[0] == conditions[1] and (page == start or page != "grid"):
        return None
    current = session.current() if main.PAGES[page].shows_selection else session.current().without_selection()
    return {"opened": [len(current.selected.distribution.members)]}


def assert_found(link, end):
    if link.named:
        assert end and {name: end[name] for name in link.named} == link.named, (link, end)
    elif end:
        assert set(end["opened"]) <= set(link.shown), (link, end)


class Walk:
    """`followed` counts the links of each component that led to their count, and the exports."""

    def __init__(self, monkeypatch, visitor, choose):
        self.visitor, self.choose, self.followed = visitor, choose, Counter()
        self._tabs, self._offers, self._seen, self._drawn_kinds = {}, [], set(), set()
        bound, offers = widgets.bound, on_screen.offers

        def note_tabs(widget, label, *args, **keywords):
            if widget is st.segmented_control and keywords["key"] != "task":  # that one is the sidebar's
                title = keywords.get("format_func", str)
                self._tabs[label] = [(each, title(each), keywords["on_change"]) for each in args[0]]
            bound(widget, label, *args, **keywords)

        def note_offers():
            self._offers = offers()
            return self._offers

        monkeypatch.setattr(widgets, "bound", note_tabs)
        monkeypatch.setattr(on_screen, "offers", note_offers)

    def everywhere(self, pages=main.PAGES):
        start = self.visitor.view
        for page in (name for name in pages if name != "data"):
            self._tabs = {}
            self.visitor.open(page, start)
            tabs = [tab for each in self._tabs.values() for tab in each]
            self._look_around()
            for value, title, on_change in tabs:
                self._act(page, start, lambda on_change=on_change, value=value: on_change(value))
                if count := numbers(title.partition(" · ")[2]):
                    assert [len(self.visitor.csv())] == count, title
                    self.followed["tabs"] += 1
                self._look_around()
        return self.followed

    def _act(self, page, view, action):
        self.visitor.page = page
        self.visitor.do(lambda: (st.session_state.update(view=view), action()))

    def _look_around(self, is_deep=True):
        visitor = self.visitor
        page, view, drawn = visitor.page, visitor.view, visitor.drawn
        self._check_exports()
        self._check_folds()
        fresh = [link for link in links(visitor) if repr((page, link)) not in self._seen]
        self._seen |= {repr((page, link)) for link in fresh}
        self.choose.shuffle(fresh)
        ends = []

        def click_each():
            for link in fresh:
                st.session_state.view = view
                drawn[link.key].on_event(link.payload)
                ends.append(other_end(page, view))

        if fresh:
            visitor.call(click_each)
        for link, end in zip(fresh, ends, strict=True):
            assert_found(link, end)
            self.followed[link.key] += end is not None
            if (end or link.kind[1:] == ("fold",)) and (link.key, link.kind) not in self._drawn_kinds:
                self._drawn_kinds.add((link.key, link.kind))
                self._act(page, view, lambda link=link: drawn[link.key].on_event(link.payload))
                self._check_drawn(link, end)
                if is_deep and visitor.page == page:
                    self._look_around(is_deep=False)

    def _check_drawn(self, link, end):
        visitor = self.visitor
        if end is None:
            listed = [len(visitor.find(link.key, ".//tr[@class='folded']"))]
            cut = numbers(
                visitor.find(link.key, "string(.//tr[@class='folded'][last()]/following::td[@colspan])")
            )
            assert listed == link.shown[:1] or cut == listed + link.shown[:1], link
            return
        assert visitor.in_grid() == sum(end["opened"]) and len(visitor.csv()) == end["opened"][0], link
        said = numbers(*visitor.find("verdict", ".//*[@data-change]/span//text()"))
        said += numbers(*(each.value for each in visitor.app.main.caption))
        for name in link.named.keys() & {"fixed", "broken"}:
            assert end[name] in said, link
        if "in each" in link.named:
            assert set(end["in each"]) <= {*said, *end["opened"], end["objects"]}, link
        linked, garbled = from_query(to_query(visitor.view))
        assert not garbled and json.loads(encode(linked)) == json.loads(encode(visitor.view))

    def _check_exports(self):
        for offer in self._offers:
            assert len(pd.read_csv(io.BytesIO(offer.csv()))) == numbers(offer.words)[0], offer.words
            self.followed["exports"] += 1
        self._offers = []

    def _check_folds(self):
        for key in self.visitor.drawn:
            for body in self.visitor.find(key, ".//tbody[@class='folds']"):
                assert numbers(body.xpath("string(.//summary)")) == [len(body) - 1]
