"""Pascal VOC's XML files."""

import math

from unieval.export.editing.text import NumberStyle
from unieval.export.editing.xml_tree import Element, XmlFile
from unieval.export.formats.drawn import rectangle
from unieval.export.formats.writer import NewShape, Unwritable, WriteJob, Writer
from unieval.readers.boxes import from_xywh
from unieval.readers.formats.voc import CORNERS, TURNED

_USUAL = {"pose": "Unspecified", "truncated": "0", "occluded": "0", "difficult": "0"}


def _write(job: WriteJob) -> None:
    turns_itself = None  # whether turned boxes are roLabelImg's, and not CVAT's
    for image, edits in job.by_image.items():
        file = XmlFile(job.read(name := job.file_of(image)))
        objects = file.root.children("object")
        for edit in edits:
            element = _new_object(file.root) if edit.row is None else objects[job.record(edit.row) - 1]
            if edit.name is not None:
                element.children("name")[0].text = edit.name
            if edit.shape is not None:
                if edit.shape.corners is not None and turns_itself is None:
                    turns_itself = any(b"<robndbox" in job.read(each) for each in job.origin.truth.members)
                _draw(element, edit.shape, job.origin.box_format, bool(turns_itself))
        for edit in edits:
            if edit.removes and edit.row is not None:
                objects[job.record(edit.row) - 1].remove()
        job.written[name] = file.to_bytes()


def _new_object(root: Element) -> Element:
    """With those of the usual fields that the file's other objects have."""
    others = root.children("object")
    element = root.add("object", after=others[-1] if others else None)
    element.add("name")
    for tag, text in _USUAL.items():
        if others[-1].find(tag) if others else tag != "occluded":
            element.add(tag, text)
    return element


def _draw(element: Element, shape: NewShape, box_format: str, turns_itself: bool) -> None:
    if (found := rectangle(shape)) is None:
        raise Unwritable("a new oriented box is no rectangle, which is all that its files can hold")
    box, degrees = found
    counted_as = box_format if shape.corners is None else "xyxy"  # no oriented box is counted from 1
    left, top, right, bottom = corners = from_xywh(box, counted_as, shape.scale).tolist()
    if element.find("robndbox") or (turns_itself and degrees):
        centred = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top, math.radians(degrees)
        _fill(element, "robndbox", dict(zip(TURNED, centred, strict=True)))
        if kind := element.find("type"):
            kind.text = "robndbox"
        if element.find("bndbox"):
            _fill(element, "bndbox", dict(zip(CORNERS, shape.numbers(box_format), strict=True)))
        return
    _fill(element, "bndbox", dict(zip(CORNERS, corners, strict=True)))
    turn = next(
        (a for a in element.find_all("attributes/attribute") if a.text_of("name") == "rotation"), None
    )
    if degrees and turn is None:
        turn = (element.find("attributes") or element.add("attributes")).add("attribute")
        turn.add("name", "rotation")
    if turn is not None:
        (turn.find("value") or turn.add("value")).text = NumberStyle(least_decimals=1)(degrees)


def _fill(element: Element, tag: str, values: dict[str, float]) -> None:
    box = element.find(tag) or element.add(tag)
    written = NumberStyle.like(map(box.text_of, values))
    for name, value in values.items():
        (box.find(name) or box.add(name)).text = written(value)


WRITER = Writer(formats=("Pascal VOC",), write=_write, keeps_whole_pixels=True)
