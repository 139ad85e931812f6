"""DOTA's oriented boxes: the truth as a file an image, and results as a file a class."""

import re
from typing import Any

import numpy as np

from unieval.geometry.boxes import bounds_of
from unieval.geometry.oriented import OrientedBoxes
from unieval.readers.formats.benchmarks import from_class_files, matching_lines
from unieval.readers.formats.format import Format, Opening, Request
from unieval.readers.io.files import base
from unieval.readers.io.text_lines import NUMBER, split_lines
from unieval.readers.raw import RawAnnotations, class_columns

_HEADERS = ("imagesource:", "gsd:", "acquisition dates:")
_LABEL = re.compile(rf"((?:{NUMBER}\s+){{8}})(?!{NUMBER}(?:\s|$))(\S.*?)(?:\s+(\d))?")
_RESULTS = "Task1_"


def _is_labels(opening: Opening) -> bool:
    return any(line.startswith(_HEADERS) or _LABEL.fullmatch(line) for line in opening.lines[:5])


def _read_labels(request: Request) -> RawAnnotations:
    expected = "four corners, which are eight numbers, and then a class"
    labels, placed = matching_lines(request, _LABEL, expected, _HEADERS)
    numbers = " ".join(label[0] for label in labels).replace(",", ".").split()
    return RawAnnotations(
        format="DOTA",
        **placed,
        difficult=np.array([label[2] != "0" for label in labels], bool),
        **class_columns([label[1] for label in labels]),
        **_geometry(np.array(numbers, float)),
    )


def _is_results(opening: Opening) -> bool:
    return base(opening.name).startswith(_RESULTS) and opening.ending == ".txt"


def _read_results(request: Request) -> RawAnnotations:
    files, names = request.files, request.members
    lines = split_lines(list(map(files.text, names)), list(map(files.title, names)), files.name)
    lines.refuse(lines.count != 9, "expected an image, a score and four corners. Correct the line.")
    classes = [base(name)[len(_RESULTS) : -4] for name in names]
    return from_class_files(files.name, "DOTA results", lines, classes, **_geometry(lines.columns(9)[:, 1:]))


def _geometry(numbers: np.ndarray) -> dict[str, Any]:
    corners = numbers.reshape(-1, 4, 2)
    return {"boxes": bounds_of(corners), "convention": "named", "coordinates": {OrientedBoxes: corners}}


FORMATS = (
    Format(name="DOTA", recognises=_is_labels, read=_read_labels, is_many_files=True),
    Format(
        name="DOTA results",
        recognises=_is_results,
        read=_read_results,
        has_scores=lambda opening: True,
        is_many_files=True,
    ),
)
