"""KITTI: a file an image of `class truncated occluded alpha x1 y1 x2 y2`, seven 3D numbers, and any score."""

import re

import numpy as np
import pandas as pd

from unieval.readers.formats.benchmarks import from_lines, with_ignored_regions
from unieval.readers.formats.format import Format, Opening, Request
from unieval.readers.io.text_lines import NUMBER, split_lines
from unieval.readers.keys import places
from unieval.readers.raw import NO_CLASS, RawAnnotations

_LINE = re.compile(rf"[^\W\d]\S*\s+{NUMBER}\s+(?:-1|[0-3])(?:\.0+)?(?:\s+{NUMBER}){{12,13}}")
_REGION = "DontCare"


def _read(request: Request) -> RawAnnotations:
    files, names = request.files, request.members
    lines = split_lines(list(map(files.text, names)), list(map(files.title, names)), files.name)
    count = 15 if np.count_nonzero(lines.count == 15) > len(lines.count) / 2 else 14
    lines.refuse(
        lines.count != count, f"expected a class and {count} numbers, as in KITTI. Correct the line."
    )
    numbers, words = lines.columns(count), list(lines.words)
    classes = sorted(set(words) - {_REGION}) or [NO_CLASS]
    label = places(words, classes)
    raw = from_lines(
        request,
        lines,
        "KITTI",
        image=lines.file,
        image_names=request.image_names,
        label=label,
        class_names=classes,
        boxes=numbers[:, 3:7],
        box_format="xyxy",
        score=numbers[:, 14] if count == 15 else None,
        metadata=pd.DataFrame({"truncated": numbers[:, 0], "occluded": numbers[:, 1]}),
    )
    return with_ignored_regions(raw, label < 0) if request.role == "truth" else raw.keep(label >= 0)


def _recognises(opening: Opening) -> bool:
    return bool(opening.lines and _LINE.fullmatch(opening.lines[0]))


FORMAT = Format(
    name="KITTI",
    recognises=_recognises,
    read=_read,
    has_scores=lambda opening: len(opening.lines[0].split()) == 16,
    is_many_files=True,
)
