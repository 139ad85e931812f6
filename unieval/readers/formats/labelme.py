"""LabelMe: a JSON file an image."""

import base64
import io
import math
import re
from itertools import chain

import msgspec
import numpy as np

from unieval.core.errors import InputError, refused
from unieval.readers.formats.drawings import Drawing, Shape, ellipse, from_drawings, image_names
from unieval.readers.formats.format import Format, Opening, Request
from unieval.readers.io.json_text import json_bytes, parse
from unieval.readers.masks import Patch
from unieval.readers.raw import RawAnnotations


class WrittenShape(msgspec.Struct):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None
    group_id: int | str | None = None
    score: float | None = None
    difficult: bool | None = None
    flags: dict[str, bool] | None = None
    mask: str | None = None  # a PNG of the pixels between the two points


class _File(msgspec.Struct, rename="camel"):
    shapes: list[WrittenShape]
    image_path: str | None = None
    image_width: float | None = None
    image_height: float | None = None


def _read(request: Request) -> RawAnnotations:
    files, names = request.files, request.members
    documents = [parse(json_bytes(files, name), _File, files.title(name)) for name in names]
    images = image_names(names, [document.image_path or "" for document in documents])
    drawings = []
    for name, image, document in zip(names, images, documents, strict=True):
        drawings.append(Drawing(image, files.title(name), (document.image_width, document.image_height)))
        for shape in document.shapes:
            draw(drawings[-1], shape)
    return from_drawings(drawings, files.name, "LabelMe", "xyxy", [])


def draw(drawing: Drawing, written: WrittenShape) -> None:
    kind, points = written.shape_type or "polygon", written.points
    shape = Shape(written.label, (), None, written.score, bool(written.difficult), written.flags or {})
    if written.label == "__ignore__":
        drawing.skipped.append(written.label)
    elif kind == "rectangle" and len(points) > 1:
        across, down = zip(*points, strict=True)  # the corners are in the order they were dragged
        shape.corners = min(across), min(down), max(across), max(down)
        drawing.add(shape, written.group_id)
    elif kind == "polygon":
        drawing.add_polygon(shape, list(chain.from_iterable(points)), written.group_id)
    elif kind == "circle" and len(points) == 2:
        radius = math.dist(*points)
        drawing.add_polygon(shape, ellipse(points[0], (radius, radius)), written.group_id)
    elif kind in ("rotation", "oriented_rectangle"):
        if len(points) != 4:
            raise InputError(
                f'{drawing.title}: the oriented box of a "{written.label}" has {len(points)} corners, not 4. '
                "Draw it again."
            )
        shape.orient(np.array(points))
        drawing.add(shape, written.group_id)
    elif kind == "mask" and len(points) == 2:
        (left, top), (right, bottom) = np.sort(points, axis=0).tolist()
        shape.corners, shape.outline = (left, top, right, bottom), [_patch(written, left, top, drawing.title)]
        drawing.add(shape, written.group_id)
    else:
        drawing.skipped.append(kind)


def _patch(written: WrittenShape, left: float, top: float, title: str) -> Patch:
    from PIL import Image

    with refused(f'{title}: the mask of a "{written.label}" is damaged. Save it again.', Exception):
        picture = Image.open(io.BytesIO(base64.b64decode(written.mask or "")), formats=["PNG"])
        return Patch.of(np.asarray(picture.convert("L")) > 0, int(left), int(top))


def _recognises(opening: Opening) -> bool:
    if opening.top_keys is not None:
        return "shapes" in opening.top_keys
    return opening.json.startswith("{") and (opening.has_fields("shapes") or opening.has_fields("imageData"))


FORMAT = Format(
    name="LabelMe",
    recognises=_recognises,
    read=_read,
    has_scores=lambda opening: re.search(r'"score"\s*:\s*\d', opening.json) is not None,
    is_many_files=True,
)
