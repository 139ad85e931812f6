"""LabelMe's JSON files."""

import math
from typing import Any

import msgspec
import numpy as np

from unieval.export.editing.json_tree import Json, JsonFile
from unieval.export.formats.drawn import Piece, new_polygons, objects_among
from unieval.export.formats.writer import NewShape, WriteJob, Writer
from unieval.readers.formats.drawings import Drawing
from unieval.readers.formats.labelme import WrittenShape, draw

_NEW: dict[str, Any] = {"label": "", "points": [[0, 0]], "group_id": None, "shape_type": "", "flags": {}}


def _write(job: WriteJob) -> None:
    for image, edits in job.by_image.items():
        file = JsonFile(job.read(name := job.file_of(image)))
        shapes = file.root["shapes"]
        objects = objects_among(shapes, _read)
        for edit in edits:
            if edit.row is None:
                pieces = [Piece(shapes.append(_NEW), None)]
            else:
                pieces = objects[job.record(edit.row) - 1]
            kept = [] if edit.removes else pieces
            if edit.shape is not None:
                polygons = new_polygons(job, edit.shape, pieces)
                kept = pieces[: len(polygons)]
                for piece, polygon in zip(kept, polygons, strict=True):
                    _draw(job, piece.element, edit.shape, polygon)
            for piece in kept if edit.name is not None else ():
                piece.element["label"] = edit.name
            shapes.remove(*(piece.element for piece in pieces[len(kept) :]))
        job.written[name] = file.to_bytes()


def _read(drawing: Drawing, shape: Json) -> None:
    draw(drawing, msgspec.convert(shape.value, WrittenShape, strict=False))


def _draw(job: WriteJob, written: Json, shape: NewShape, polygon: np.ndarray | None) -> None:
    old = written.value
    if polygon is not None:
        kind, points = "polygon", polygon
    elif shape.corners is not None:
        kind, points = _oriented_kind(job, old), shape.corners
        if kind == "rotation":
            across, down = points[1] - points[0]
            written["direction"] = math.atan2(down, across) % math.tau
    else:
        left, top, right, bottom = shape.numbers(job.origin.box_format)
        corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
        is_in_full = old.get("shape_type") == "rectangle" and len(old["points"]) == 4  # X-AnyLabeling's
        kind, points = "rectangle", corners if is_in_full else corners[::2]
    written["points"], written["shape_type"] = points.round(6).tolist(), kind
    if old.get("mask"):
        written["mask"] = None


def _oriented_kind(job: WriteJob, old: dict[str, Any]) -> str:
    """X-AnyLabeling's name for it, or LabelMe's."""
    if old.get("shape_type") in ("rotation", "oriented_rectangle"):
        return old["shape_type"]
    is_labelme = any(b'"oriented_rectangle"' in job.read(name) for name in job.origin.truth.members)
    return "oriented_rectangle" if is_labelme else "rotation"


WRITER = Writer(formats=("LabelMe",), write=_write)
