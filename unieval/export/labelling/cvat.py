"""Tasks as "CVAT for images 1.1". Masks are polygons, since importing into a project skips brush masks."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
from lxml import etree

from unieval.export.formats.cvat import Figure, box_figure, points_figure
from unieval.export.labelling.batch import Region, TaskBatch, Tool

_FLAG = "flagged in unieval"
_NO_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _files(batch: TaskBatch) -> dict[str, bytes]:
    labels = [_label(name, "any", "score") for name in batch.dataset.classes.names]
    labels += [_label(_FLAG, "tag", "comment")] * bool(batch.comments)
    root = etree.Element("annotations")
    _add(root, "version", "1.1")
    task = _add(_add(root, "meta"), "task")
    for tag, text in {
        "id": "1",
        "name": "unieval",
        "size": str(len(batch.images)),
        "mode": "annotation",
    }.items():
        _add(task, tag, text)
    _list_labels(_add(task, "labels"), labels)
    # CVAT numbers a task's frames in the order of their names.
    for frame, (image, name) in enumerate(sorted(batch.file_names.items(), key=lambda each: each[1])):
        size = batch.size(image)
        sides = {} if np.isnan(size).any() else {"width": f"{size[0]:.0f}", "height": f"{size[1]:.0f}"}
        element = _add(root, "image", id=str(frame), name=name, **sides)
        for source, regions in (("manual", batch.labels(image)), ("auto", batch.predictions(image))):
            for region in regions:
                _draw(element, region, source)
        if (comment := batch.comment(image)) is not None:
            _add(_add(element, "tag", label=_FLAG, source="manual"), "attribute", comment, name="comment")
    return {
        "annotations.xml": etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True),
        "labels.json": msgspec.json.format(msgspec.json.encode(labels)),
    }


def _label(name: str, kind: str, attribute: str) -> dict[str, Any]:
    """As the "Raw" tab of CVAT's label editor takes it."""
    said = {"name": attribute, "mutable": False, "input_type": "text", "default_value": "", "values": [""]}
    return {"name": _NO_XML.sub(" ", name), "type": kind, "attributes": [said]}


def _list_labels(parent: Any, labels: list[dict[str, Any]]) -> None:
    for label in labels:
        element = _add(parent, "label")
        _add(element, "name", label["name"])
        _add(element, "type", label["type"])
        attribute = _add(_add(element, "attributes"), "attribute")
        for tag, value in label["attributes"][0].items():
            _add(attribute, tag, "" if isinstance(value, list) else str(value))


def _draw(image: Any, region: Region, source: str) -> None:
    grouped = {"group_id": str(len(image) + 1)} if region.points else {}
    for tag, placing in _figures(region):
        layer = {"occluded": "0", **placing, "z_order": "0"} if placing else {}
        element = _add(image, tag, label=region.name, source=source, **layer, **grouped)
        if region.score is not None:
            _add(element, "attribute", f"{region.score:.6g}", name="score")


def _figures(region: Region) -> Iterator[Figure]:
    if region.polygon is not None:
        yield points_figure(region.polygon.round(2))
    else:
        yield ("tag", {}) if region.box is None else box_figure(region.box, region.degrees)
    if region.points:
        yield points_figure(np.array(list(region.points.values())).round(2), "points")


def _add(parent: Any, tag: str, text: str | None = None, /, **attributes: str) -> Any:
    element = etree.SubElement(parent, tag, {key: _NO_XML.sub(" ", each) for key, each in attributes.items()})
    element.text = text and _NO_XML.sub(" ", text)
    return element


TOOL = Tool("CVAT", _files, needs_pixels=True)
