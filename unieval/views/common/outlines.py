"""Marks as SVG lines, pictures as data URIs, and the legend that explains both."""

import base64
import io
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from PIL import Image

from unieval.core.outcomes import OUTCOME_HELP, OUTCOME_TITLES
from unieval.core.task import Task
from unieval.imaging.marks import Box, Mark
from unieval.views.common.markup import NOTHING, Markup, join, tag
from unieval.views.common.palette import BLUE, OUTCOME_COLOURS

# So that an outcome is never told by colour alone.
SIGNS = {
    "correct": "✓",
    "ignored": "–",
    "location": "≈",
    "classification": "≠",
    "duplicate": "2",
    "both": "×",
    "background": "!",
    "missed": "?",
}
ModelAndRival = tuple[str, str]  # their names


def data_uri(picture: Image.Image, quality: int = 82) -> str:
    file = io.BytesIO()
    # A picture keeps its file's comment, which must not travel on in a report.
    picture.save(file, "JPEG", quality=quality, comment=b"")
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


def colour(outcome: str | None) -> str:
    return f"--outcome:{OUTCOME_COLOURS[outcome] if outcome else BLUE}"


@cache
def badge(outcome: str, kind: str = "") -> Markup:
    return tag(f"b.sign.{outcome}.{kind}", SIGNS[outcome], style=colour(outcome), aria_hidden=True)


def lines(marks: Iterable[Mark], window: Box, size: tuple[int, int]) -> Markup:
    """An SVG that covers a picture of `size` pixels, which shows `window`."""
    # Predictions go first: a dashed line shows on top of a solid one, but not under it.
    ordered = sorted(marks, key=lambda mark: (not mark.faint, mark.role == "truth"))
    paths = [(mark, _path(mark, window, size)) for mark in ordered]
    if not paths:
        return NOTHING
    halo = "".join(path for mark, path in paths if not mark.faint and mark.role not in ("rival", "truth"))
    # The truth's dark line goes under a prediction that fits it, which would otherwise be hidden.
    under = (
        tag(f"path.under{'.faint' * mark.faint}", d=path) for mark, path in paths if mark.role == "truth"
    )
    strokes = [tag("path.halo", d=halo), *under, *(_line(mark, path) for mark, path in paths)]
    view = f"0 0 {size[0] * 2} {size[1] * 2}"
    return tag("svg.marks", strokes, viewBox=view, preserveAspectRatio="none", aria_hidden=True)


def _line(mark: Mark, path: str) -> Markup:
    style = None if mark.role == "truth" else colour(mark.outcome)
    return tag(f"path.{mark.role}{'.faint' * mark.faint}", style=style, d=path)


def _path(mark: Mark, window: Box, size: tuple[int, int]) -> str:
    """In half pixels, which whole numbers can spell."""
    across, down = 2 * size[0] / window[2], 2 * size[1] / window[3]
    x, y, width, height = mark.box
    width, height = round(width * across), round(height * down)
    steps = (min(max(width // 5, 4), 200), min(max(height // 5, 4), 200))
    outline = None if mark.shape is None else mark.shape.outline(0, steps)
    if outline is None:
        return (
            f"M{round((x - window[0]) * across)} {round((y - window[1]) * down)}h{width}v{height}h{-width}z"
        )
    path = ""
    for line in outline:
        points = np.rint((line - window[:2]) * (across, down)).astype(int)
        moves = " ".join(map(str, np.diff(points, axis=0).ravel().tolist()))
        path += f"M{points[0, 0]} {points[0, 1]}l{moves or '0 0'}{'z' * (len(line) > 2)}"
    return path


def line_keys(names: ModelAndRival | None = None) -> Markup:
    """Legend entries for the kinds of line."""
    predicted = zip(("predicted", "rival"), names or ["Prediction"], strict=False)
    return join(line_key("truth", "Truth"), (line_key(*each) for each in predicted))


def line_key(role: str, title: str) -> Markup:
    line = tag(f"path.{role}", d="M3 6h18")
    sample = tag("svg.marks", line, viewBox="0 0 24 12", style=colour("ignored"), aria_hidden=True)
    return tag("span.key", sample, title)


def outcome_keys(
    outcomes: Sequence[str], counts: Sequence[int] | None = None, task: Task | None = None, live: bool = False
) -> Markup:
    """Legend entries for the outcomes' signs. With `live`, a click sends ["only", its outcome]."""
    totals = [NOTHING] * len(outcomes) if counts is None else [" " + tag("i", f"{n:,}") for n in counts]
    return join(
        tag(
            "span.key",
            badge(outcome),
            OUTCOME_TITLES[outcome],
            total,
            tip=task.help_for(outcome) if task else OUTCOME_HELP[outcome],
            sends=["only", outcome] if live else None,
        )
        for outcome, total in zip(outcomes, totals, strict=True)
    )
