"""A file an image, of `probability name` lines, as Ultralytics' classifiers write."""

import re

import numpy as np

from unieval.core.errors import refused
from unieval.readers.formats.classification import from_labels
from unieval.readers.formats.format import Format, Request
from unieval.readers.io.text_lines import NUMBER
from unieval.readers.raw import RawAnnotations

_NAME = "Ultralytics classification text"
_LINE = re.compile(rf"[01]\.\d+ (?!{NUMBER} {NUMBER})\S")


def _read(request: Request) -> RawAnnotations:
    files, names, best = request.files, request.members, []
    for name in names:
        lines = [line.split(maxsplit=1) for line in files.text(name).splitlines() if line.strip()]
        with refused(f"{files.title(name)}: expected lines of a probability and a class name.", ValueError):
            best.append(
                max(((float(score), label.strip()) for score, label in lines), key=lambda pair: pair[0])
            )
    raw = from_labels(files.name, _NAME, [label for _, label in best], lambda row: files.title(names[row]))
    raw.image_names, raw.score = names, np.array([score for score, _ in best])
    return raw


FORMAT = Format(
    name=_NAME,
    recognises=lambda opening: bool(opening.lines and _LINE.match(opening.lines[0])),
    read=_read,
    has_scores=lambda opening: True,
    is_many_files=True,
)
