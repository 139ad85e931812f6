"""CVAT for images."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from lxml import etree

from unieval.export.editing.text import NumberStyle
from unieval.export.editing.xml_tree import Element, XmlFile
from unieval.export.formats.drawn import Piece, new_polygons, objects_among, rectangle
from unieval.export.formats.outlines import pixels_of
from unieval.export.formats.writer import Edit, NewShape, WriteJob, Writer
from unieval.readers.formats.cvat import draw
from unieval.readers.formats.drawings import Drawing

Figure = tuple[str, dict[str, str]]  # an element's tag, and the attributes that place it
_PLACING = "xtl ytl xbr ybr rotation points cx cy rx ry rle left top width height".split()  # noqa: SIM905
_number = NumberStyle(least_decimals=2)


def box_figure(box: np.ndarray, degrees: float = 0) -> Figure:
    corners = dict(zip(_PLACING, map(_number, [*box[:2], *box[:2] + box[2:]]), strict=False))
    return "box", corners | ({"rotation": _number(degrees)} if degrees else {})


def points_figure(points: np.ndarray, tag: str = "polygon") -> Figure:
    return tag, {"points": ";".join(f"{_number(x)},{_number(y)}" for x, y in points.tolist())}


def mask_figure(mask: Mapping[str, Any]) -> Figure:
    """Runs along the rows of its own box, the first of them empty."""
    pixels, left, top = pixels_of(mask)
    edges = np.flatnonzero(np.diff(pixels.ravel(), prepend=False))
    runs = ", ".join(map(str, np.diff(edges, prepend=0, append=pixels.size)))
    place = {"left": left, "top": top, "width": pixels.shape[1], "height": pixels.shape[0]}
    return "mask", {"rle": runs} | {name: str(value) for name, value in place.items()}


def _write(job: WriteJob) -> None:
    file = XmlFile(job.read(job.file))
    images = {
        (attributes := image.attributes).get("name") or attributes.get("id"): image
        for image in file.root.children("image")
    }
    has_brush = file.root.find("image/mask") is not None
    for place, edits in job.by_image.items():
        image = images[job.images[place]]
        objects = objects_among(image.children(), _read)
        for edit in edits:
            if edit.row is None:
                pieces = [Piece(_new_shape(image), None)]
            else:
                pieces = objects[job.record(edit.row) - 1]
            _change(job, edit, pieces, has_brush)
            for piece in pieces if edit.name is not None else ():
                _relabel(job, file.root, piece.element, edit)
    job.written[job.file] = file.to_bytes()


def _read(drawing: Drawing, element: Element) -> None:
    draw(drawing, etree.fromstring(str(element)), "")


def _new_shape(image: Element) -> Element:
    element = image.add("box")
    element.set({"label": "", "source": "manual", "occluded": "0", "z_order": "0"})
    return element


def _change(job: WriteJob, edit: Edit, pieces: list[Piece[Element]], has_brush: bool) -> None:
    if edit.shape is None and not edit.removes:
        return
    figures = [] if edit.shape is None else _figures(job, edit.shape, pieces, has_brush)
    for piece, (tag, placing) in zip(pieces, figures, strict=False):
        piece.element.rename(tag)
        piece.element.set(dict.fromkeys(_PLACING) | placing)
    for piece in pieces[len(figures) :]:
        piece.element.remove()


def _figures(job: WriteJob, shape: NewShape, pieces: list[Piece[Element]], has_brush: bool) -> list[Figure]:
    if has_brush and shape.mask is not None:
        pixels, left, top = pixels_of(shape.mask)
        if np.array_equal([left, top, *pixels.shape[::-1]], shape.box):
            return [mask_figure(shape.mask)]
    upright = rectangle(shape)
    own = box_figure(*upright) if upright else points_figure(np.asarray(shape.corners))
    return [own if each is None else points_figure(each) for each in new_polygons(job, shape, pieces)]


def _relabel(job: WriteJob, root: Element, element: Element, edit: Edit) -> None:
    """CVAT refuses a class that the task does not list."""
    assert edit.name is not None
    element.set({"label": edit.name})
    for labels in root.find_all("meta/*/labels"):
        if all(label.text_of("name") != edit.name for label in labels.children("label")):
            label = labels.add("label")
            label.add("name", edit.name)
            label.add("type", "any")
            label.add("attributes")
            job.note(
                f'"{edit.name}" is a new class. Add it to the labels in CVAT before you upload the file.'
            )


WRITER = Writer(formats=("CVAT",), write=_write)
