"""A line an image, of its name and its class's number, as in CVAT's ImageNet export with synsets.txt."""

import re

from unieval.core.words import counted
from unieval.readers.formats import label_sets
from unieval.readers.formats.format import Format, Opening, Request
from unieval.readers.io.files import base, is_picture
from unieval.readers.raw import RawAnnotations

NAME = "List of images and classes"
LINE = re.compile(r'"?(.*?)"?((?:[ \t]+\d+)*)')


def _recognises(opening: Opening) -> bool:
    lines = [found for line in opening.lines if (found := LINE.fullmatch(line)) and found[2]]
    if not lines or base(opening.name) == "synsets.txt":
        return False
    is_whole = len(lines) == len(opening.lines) and all(len(line[2].split()) == 1 for line in lines)
    return opening.is_beside("synsets.txt") or (is_whole and all(is_picture(line[1]) for line in lines))


def _read(request: Request) -> RawAnnotations:
    lines = enumerate(request.files.text(request.name).splitlines(), 1)
    found = {number: parts for number, line in lines if (parts := LINE.fullmatch(line.strip())) and parts[0]}
    cells = {number: (parts[1], parts[2].split()) for number, parts in found.items()}
    raw = label_sets.from_choices(request, request.title, NAME, cells, "line")
    if not raw.label_sets and (unlabelled := len(cells) - len(raw)):
        raw.note(f"left out {counted(unlabelled, 'image')} with no class.")
    return raw


FORMAT = Format(name=NAME, recognises=_recognises, read=_read)
