"""CVAT for images: one XML file of boxes, polygons, ellipses and brush masks."""

from typing import Any

import numpy as np

from unieval.core.errors import InputError
from unieval.readers import limits
from unieval.readers.formats.drawings import Drawing, Shape, ellipse, from_drawings
from unieval.readers.formats.format import Format, Request
from unieval.readers.io.xml_files import attribute_value, number, parse_xml
from unieval.readers.masks import Patch
from unieval.readers.raw import RawAnnotations


def _read(request: Request) -> RawAnnotations:
    root, source = parse_xml(request.files, request.name), request.title
    if root.find("track") is not None:
        raise InputError(
            f'{source} holds video tracks, which are not supported. Export it as "CVAT for images".'
        )
    drawings = []
    for image in root.iterchildren("image"):
        width, height = (number(image.get(key, "0"), key, image, source) for key in ("width", "height"))
        image_name = image.get("name") or image.get("id", "")
        drawings.append(Drawing(image_name, f'{source}, image "{image_name}"', (width, height)))
        for element in image.iterchildren("*"):
            draw(drawings[-1], element, source)
    if not any(drawing.shapes for drawing in drawings) and root.find("image/tag") is not None:
        raise InputError(
            f'{source} holds only tags. For classification, export it as "ImageNet", a folder a class.'
        )
    classes = [label.text.strip() for label in root.iterfind("meta/*/labels/label/name") if label.text]
    return from_drawings(drawings, source, "CVAT", "xyxy", classes)


def draw(drawing: Drawing, element: Any, source: str) -> None:
    def numbers(*keys: str) -> tuple[float, ...]:
        return tuple(number(element.get(key), key, element, source) for key in keys)

    if element.tag not in ("box", "polygon", "ellipse", "mask"):
        drawing.skipped.append(element.tag)
        return
    if not element.get("label"):
        raise InputError(f"{source}, line {element.sourceline}: the shape has no label. Add its class.")
    attributes = {
        child.get("name", ""): attribute_value(child.text) for child in element.iterchildren("attribute")
    }
    score = attributes.pop("score", None)
    shape = Shape(
        element.get("label"), (), attributes={"occluded": element.get("occluded") == "1", **attributes}
    )
    shape.score = score if isinstance(score, int | float) else None
    group = None if element.get("group_id", "0") == "0" else element.get("group_id")
    turn = numbers("rotation")[0] if element.get("rotation") else 0
    if element.tag == "polygon":
        texts = element.get("points", "").replace(";", ",").split(",")
        drawing.add_polygon(shape, [number(text, "a point", element, source) for text in texts], group)
    elif element.tag == "ellipse":
        drawing.add_polygon(shape, ellipse(numbers("cx", "cy"), numbers("rx", "ry"), turn), group)
    elif element.tag == "box":
        shape.corners = numbers("xtl", "ytl", "xbr", "ybr")
        shape.turn(turn)
        drawing.add(shape, group)
    else:
        left, top, width, height = numbers("left", "top", "width", "height")
        runs = [number(text, "a run length", element, source) for text in element.get("rle", "").split(",")]
        shape.corners = left, top, left + width, top + height
        shape.outline = [_patch(left, top, width, height, runs, f"{source}, line {element.sourceline}")]
        drawing.add(shape, group)


def _patch(left: float, top: float, width: float, height: float, runs: list[float], where: str) -> Patch:
    """CVAT's runs go along the rows of the mask's own box."""
    is_whole = all(0 <= value < 2**31 and value % 1 == 0 for value in (left, top, width, height, *runs))
    if not (is_whole and sum(runs) == width * height > 0):
        raise InputError(f"{where}: the mask does not fit its box. Export it again.")
    limits.check(width * height, limits.PIXELS, where, "pixels")
    pixels = np.repeat(np.arange(len(runs)) % 2 == 1, np.array(runs, int)).reshape(int(height), -1)
    return Patch.of(pixels, int(left), int(top))


FORMAT = Format(
    name="CVAT",
    recognises=lambda opening: "<annotations" in opening.xml,
    read=_read,
    has_scores=lambda opening: '<attribute name="score">' in opening.xml,
)
