"""The brief's page. To stay on one sheet of A4, long text is cut short and the pictures give way."""

import datetime
from collections.abc import Sequence
from pathlib import Path
from textwrap import shorten
from typing import NamedTuple

import jinja2
import numpy as np

from unieval.analysis.comparison.verdict import Direction
from unieval.analysis.distribution.joint import Distribution
from unieval.core.task import Task
from unieval.views.common.markup import NOTHING, Markup, stylesheet
from unieval.views.common.tiles import strip
from unieval.views.comparison.differences import COLOURS

_MOST_ALERTS, _ALERT_LETTERS = 4, 900  # the letters are for all together
_TILES, _TILE_PIXELS = 8, 160  # across the page; enough pixels for print


class ScoreRow(NamedTuple):
    title: str
    help: str
    values: Sequence[str]  # one for each model


class Card(NamedTuple):
    title: str
    words: str
    caption: str
    shown: Distribution  # the pairs to picture


class CardGroup(NamedTuple):
    title: str
    cards: Sequence[Card]
    if_empty: str


class Brief(NamedTuple):
    names: Sequence[str]
    scope: str
    direction: Direction
    headline: str
    detail: str
    alerts: Sequence[str]
    lines: Sequence[ScoreRow]
    columns: Sequence[CardGroup]
    notes: Sequence[str]
    task: Task


def page(brief: Brief) -> str:
    source = Path(__file__).with_name("brief.html.j2").read_text("utf-8")
    alerts = brief.alerts[:_MOST_ALERTS]
    tiles = _TILES // len(brief.columns)
    return jinja2.Template(source, autoescape=True, trim_blocks=True).render(
        brief=brief,
        date=datetime.date.today().isoformat(),
        styles=stylesheet("tiles", "brief"),
        tone=COLOURS[brief.direction],
        alerts=[shorten(each, _ALERT_LETTERS // len(alerts), placeholder=" …") for each in alerts],
        more_alerts=len(brief.alerts) - len(alerts),
        tiles=tiles,
        pictures=lambda card: _pictures(card.shown, tiles),
    )


def _pictures(shown: Distribution, count: int) -> Markup:
    """A fair sample. Without images, boxes are still worth drawing, but a bare label is not."""
    if not shown.dataset.task.has_shapes and shown.dataset.pictures is None:
        return NOTHING
    rows = np.random.default_rng(0).permutation(shown.members)[:count]
    return strip(shown, rows, _TILE_PIXELS, explained=False) if len(rows) else NOTHING
