"""LabelMe: a JSON file an image."""

import math
from itertools import chain

import msgspec

from unieval.model.errors import InputError
from unieval.readers.drawn import Drawing, Shape, image_names, oriented, to_side
from unieval.readers.json_text import json_bytes, parse
from unieval.readers.side import Side
from unieval.readers.sources import Files

_CIRCLE_POINTS = 64


class _Shape(msgspec.Struct):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None
    group_id: int | str | None = None
    score: float | None = None
    difficult: bool | None = None
    flags: dict[str, bool] | None = None


class _File(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    image_path: str | None = None
    image_width: float | None = None
    image_height: float | None = None


def read_labelme(files: Files, names: list[str]) -> Side:
    documents = [parse(json_bytes(files, name), _File, files.title(name)) for name in names]
    images = image_names(names, [document.image_path or "" for document in documents])
    drawings = []
    for name, image, document in zip(names, images, documents, strict=True):
        drawings.append(Drawing(image, files.title(name), (document.image_width, document.image_height)))
        for shape in document.shapes:
            _draw(drawings[-1], shape)
    return to_side(drawings, files.name, "LabelMe", "xyxy", [])


def _draw(drawing: Drawing, written: _Shape) -> None:
    kind, points = written.shape_type or "polygon", written.points
    shape = Shape(written.label, (), None, written.score, bool(written.difficult), written.flags or {})
    if written.label == "__ignore__":
        drawing.skipped.append(written.label)
    elif kind == "rectangle" and len(points) > 1:
        across, down = zip(*points, strict=True)  # the corners are in the order they were dragged
        shape.corners = min(across), min(down), max(across), max(down)
        drawing.shapes.append(shape)
    elif kind == "polygon":
        drawing.add_polygon(shape, list(chain.from_iterable(points)), written.group_id)
    elif kind == "circle" and len(points) == 2:
        (x, y), radius = points[0], math.dist(*points)
        angles = [2 * math.pi * step / _CIRCLE_POINTS for step in range(_CIRCLE_POINTS)]
        rim = [value for a in angles for value in (x + radius * math.cos(a), y + radius * math.sin(a))]
        drawing.add_polygon(shape, rim, written.group_id)
    elif kind in ("rotation", "oriented_rectangle"):
        raise oriented(drawing.title)
    elif kind == "mask":
        raise InputError(
            f'{drawing.title}: "mask" shapes are not supported. Convert the folder to COCO JSON.'
        )
    else:
        drawing.skipped.append(kind)
