"""Pascal VOC: an XML file an image. The devkit's pixels are inclusive, and count from 1."""

import math
import re
from typing import Any

from unieval.core.answers import Answer
from unieval.core.errors import InputError
from unieval.readers.formats.drawings import Drawing, Shape, from_drawings, image_names
from unieval.readers.formats.format import Format, Request
from unieval.readers.io.xml_files import attribute_value, number, parse_xml
from unieval.readers.options import option_for
from unieval.readers.raw import RawAnnotations

CORNERS = ("xmin", "ymin", "xmax", "ymax")
TURNED = ("cx", "cy", "w", "h", "angle")


def _read(request: Request) -> RawAnnotations:
    files, exporter, is_devkit = request.files, None, False
    drawings: list[Drawing] = []
    for name in request.members:
        root = parse_xml(files, name)
        if len(drawings) < 20:
            exporter = exporter or _exporter(root)
            is_devkit = is_devkit or "VOC" in (root.findtext("source/database") or "")
        drawings.append(_drawing(root, files.title(name)))
    names = image_names(request.members, [drawing.name for drawing in drawings])
    for drawing, name in zip(drawings, names, strict=True):
        drawing.name = name
    raw = from_drawings(drawings, files.name, "Pascal VOC", "voc", [])
    raw.voc = True
    option = option_for(request.role, "box_format")
    has_zero = not is_devkit and raw.boxes is not None and (raw.boxes[:, :2] == 0).any()
    if (exporter or has_zero) and getattr(request.options, option) is None:
        raw.box_format = "xyxy"
        raw.note(
            "pixels were counted from 0, "
            f"{f'as {exporter} does' if exporter else 'since some corners are 0'}.",
            Answer("If they count from 1, as in the devkit", {option: "voc"}),
        )
    return raw


def _exporter(root: Any) -> str | None:
    """The tool that wrote a file, if it is one that counts pixels from 0."""
    if root.findtext("owner/name") == "Label Studio" or root.findtext("source/database") == "MyDatabase":
        return "Label Studio"
    if root.find("object/robndbox") is not None:
        return "roLabelImg"
    source = _fields(root.find("source"))
    is_unknown = source.get("annotation") == source.get("image") == "Unknown"
    return "CVAT" if is_unknown or root.find("object/attributes/attribute") is not None else None


def _fields(element: Any) -> dict[str, str]:
    return {} if element is None else {child.tag: (child.text or "").strip() for child in element}


def _drawing(root: Any, title: str) -> Drawing:
    if root.tag != "annotation":
        raise InputError(
            f"{title} is not a Pascal VOC annotation, as the files beside it are. Move it elsewhere."
        )
    size = _fields(root.find("size"))
    width, height = (
        number(size[key], key, root, title) if size.get(key) else None for key in ("width", "height")
    )
    # Only direct children: a <part> has a box too, but is no object.
    shapes = [_shape(element, title) for element in root.iterchildren("object")]
    return Drawing((root.findtext("filename") or "").strip(), title, (width, height), shapes)


def _shape(element: Any, title: str) -> Shape:
    fields, box = _fields(element), _fields(next(element.iterchildren("bndbox"), None))
    attributes = _attributes(element) if "attributes" in fields else {}
    turn = attributes.pop("rotation", 0)
    for key in ("truncated", "occluded"):
        if fields.get(key):
            attributes[key] = bool(attribute_value(fields[key]))
    if not fields.get("name"):
        raise InputError(f"{title}, line {element.sourceline}: the object has no <name>. Add its class.")
    score = fields.get("score") or fields.get("confidence")
    if "robndbox" in fields:  # roLabelImg's
        box = _fields(element.find("robndbox"))
        x, y, width, height, radians = (number(box.get(key), key, element, title) for key in TURNED)
        corners, turn = [x - width / 2, y - height / 2, x + width / 2, y + height / 2], math.degrees(radians)
    else:
        corners = [number(box.get(key), key, element, title) for key in CORNERS]
    shape = Shape(
        fields["name"],
        tuple(corners),
        score=number(score, "the score", element, title) if score else None,
        difficult=fields.get("difficult", "").lower() in ("1", "true"),
        attributes=attributes,
    )
    if turn and isinstance(turn, int | float):
        shape.turn(turn)
    return shape


def _attributes(element: Any) -> dict[str, Any]:
    pairs = map(_fields, element.iterfind("attributes/attribute"))
    return {pair.get("name", ""): attribute_value(pair.get("value")) for pair in pairs}


FORMAT = Format(
    name="Pascal VOC",
    recognises=lambda opening: "<annotation" in opening.xml,
    read=_read,
    has_scores=lambda opening: re.search("<(score|confidence)>", opening.xml) is not None,
    is_many_files=True,
)
