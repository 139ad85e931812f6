"""Uni-Evaluator's masks: a file an image of `class crowd-or-score height width run-lengths`."""

import re

import numpy as np

from unieval.readers.formats.benchmarks import matching_lines
from unieval.readers.formats.format import Format, Opening, Request
from unieval.readers.masks import Runs
from unieval.readers.raw import RawAnnotations, class_columns

_NAME = "Uni-Evaluator masks"
_LINE = re.compile(r"(\d+)\s+(\d+(?:\.\d*)?(?:e-?\d+)?)\s+(\d{1,9})\s+(\d{1,9})\s+([0-o]+)")


def _recognises(opening: Opening) -> bool:
    found = _LINE.match(opening.text) if opening.ending == ".txt" else None
    return found is not None and not found[5].isdigit() and found[5][0] + found[5][-1] != "ee"


def _read(request: Request) -> RawAnnotations:
    expected = "a class, a crowd flag or a score, a height, a width and run lengths"
    rows, placed = matching_lines(request, _LINE, expected)
    second = np.array([float(row[1]) for row in rows])
    masks = [Runs((int(height), int(width)), counts) for *_, height, width, counts in rows]
    is_flag = request.role == "truth" and np.isin(second, (0, 1)).all()
    return RawAnnotations(
        format=_NAME,
        **placed,
        boxes=np.full((len(rows), 4), np.nan),
        convention="named",
        shapes=lambda: masks,
        has_masks=True,
        crowd=second == 1 if is_flag else None,
        score=None if is_flag else second,
        **class_columns([row[0] for row in rows]),
    )


FORMAT = Format(
    name=_NAME,
    recognises=_recognises,
    read=_read,
    has_scores=lambda opening: opening.text.split()[1] not in ("0", "1"),
    is_many_files=True,
)
