"""CVAT for images: one XML file of boxes, polygons and brush masks."""

from typing import Any

import numpy as np

from unieval.model.errors import InputError
from unieval.readers import limits
from unieval.readers.drawn import Drawing, Shape, oriented, to_side
from unieval.readers.masks import Runs
from unieval.readers.side import Side
from unieval.readers.sources import Files
from unieval.readers.xml_files import attribute_value, number, parse_xml


def read_cvat(files: Files, name: str) -> Side:
    root, source = parse_xml(files, name), files.title(name)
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
            _draw(drawings[-1], element, source)
    if not any(drawing.shapes for drawing in drawings) and root.find("image/tag") is not None:
        raise InputError(
            f'{source} holds only tags. For classification, export it as "ImageNet", a folder a class.'
        )
    classes = [label.text.strip() for label in root.iterfind("meta/*/labels/label/name") if label.text]
    return to_side(drawings, source, "CVAT", "xyxy", classes)


def _draw(drawing: Drawing, element: Any, source: str) -> None:
    def numbers(*keys: str) -> tuple[float, ...]:
        return tuple(number(element.get(key), key, element, source) for key in keys)

    if element.tag not in ("box", "polygon", "mask"):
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
    if element.tag == "polygon":
        texts = element.get("points", "").replace(";", ",").split(",")
        group = element.get("group_id", "0")
        drawing.add_polygon(
            shape,
            [number(text, "a point", element, source) for text in texts],
            group if group != "0" else None,
        )
        return
    if element.tag == "box":
        if element.get("rotation") and numbers("rotation")[0] % 180:
            raise oriented(drawing.title)
        shape.corners = numbers("xtl", "ytl", "xbr", "ybr")
    else:
        left, top, width, height = numbers("left", "top", "width", "height")
        shape.corners = left, top, left + width, top + height
        runs = [number(text, "a run length", element, source) for text in element.get("rle", "").split(",")]
        shape.outline = _whole_image_mask(
            drawing, shape.corners, runs, f"{source}, line {element.sourceline}"
        )
    drawing.shapes.append(shape)


def _whole_image_mask(drawing: Drawing, corners: tuple[float, ...], runs: list[float], where: str) -> Runs:
    """CVAT's runs go along the rows of the mask's own box; COCO's go down the columns of the image."""
    left, top, right, bottom = corners
    width, height = (value or 0 for value in drawing.size)
    limits.check(width * height, limits.PIXELS, where, "pixels")
    is_inside = 0 <= left < right <= width and 0 <= top < bottom <= height
    is_whole = all(value >= 0 and value % 1 == 0 for value in (*runs, *corners, width, height))
    if not (is_inside and is_whole and sum(runs) == (right - left) * (bottom - top)):
        raise InputError(f"{where}: the mask does not fit its box or its image. Export it again.")
    patch = np.repeat(np.arange(len(runs)) % 2 == 1, np.array(runs, int)).reshape(int(bottom - top), -1)
    column, row = np.nonzero(np.diff(patch.T, axis=1, prepend=False, append=False))
    changes = (column + int(left)) * int(height) + row + int(top)
    counts = np.diff(changes, prepend=0, append=int(width * height))
    return Runs((int(height), int(width)), counts.tolist())
