"""Pascal VOC: an XML file an image, with inclusive pixels counted from 1."""

from typing import Any

from unieval.model.errors import InputError
from unieval.readers.drawn import Drawing, Shape, image_names, oriented, to_side
from unieval.readers.side import Side
from unieval.readers.sources import Files
from unieval.readers.xml_files import attribute_value, number, parse_xml

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read_voc(files: Files, names: list[str]) -> Side:
    drawings = [_drawing(parse_xml(files, name), files.title(name)) for name in names]
    for drawing, name in zip(
        drawings, image_names(names, [drawing.name for drawing in drawings]), strict=True
    ):
        drawing.name = name
    side = to_side(drawings, files.name, "Pascal VOC", "voc", [])
    side.voc = True
    return side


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
    if "robndbox" in fields:
        raise oriented(title)
    if not fields.get("name"):
        raise InputError(f"{title}, line {element.sourceline}: the object has no <name>. Add its class.")
    score = fields.get("score") or fields.get("confidence")
    return Shape(
        fields["name"],
        tuple([number(box.get(key), key, element, title) for key in _CORNERS]),
        score=number(score, "the score", element, title) if score else None,
        difficult=fields.get("difficult", "").lower() in ("1", "true"),
        attributes={
            key: bool(attribute_value(fields[key])) for key in ("truncated", "occluded") if fields.get(key)
        },
    )
