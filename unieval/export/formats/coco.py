"""A COCO document, with the records that have no fix left as they are written."""

from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from unieval.export.coco import next_id
from unieval.export.editing.json_tree import Json, JsonFile
from unieval.export.editing.text import plain
from unieval.export.formats import outlines
from unieval.export.formats.writer import Edit, NewShape, WriteJob, Writer
from unieval.geometry.keypoints import Keypoints
from unieval.geometry.oriented import OrientedBoxes, turned
from unieval.readers.boxes import NORMALISED, from_xywh
from unieval.readers.keys import as_key


class _Document:
    def __init__(self, job: WriteJob) -> None:
        self._job, self.file = job, JsonFile(job.read(job.file))
        self._annotations = self.file.root["annotations"]
        self._records = list(self._annotations)
        self._model = self._records[0].value if self._records else {"id": 0, "area": 0, "iscrowd": 0}
        adds = any(edit.row is None for edit in job.edits)  # else no record need be parsed for its id
        self._ids = count(next_id(each.value.get("id") for each in self._records if adds))
        self._written_ids: dict[str, dict[Any, Any]] = {}
        self._new_classes: dict[str, Any] = {}

    def correct(self) -> None:
        gone = []
        for edit in self._job.edits:
            record = self._new_record(edit) if edit.row is None else self._records[edit.row]
            gone += [record] * edit.removes
            if edit.name is not None:
                record["category_id"] = self._class_id(edit.name)
            if edit.shape is not None:
                self._draw(record, edit.shape)
        self._annotations.remove(*gone)

    def _new_record(self, edit: Edit) -> Json:
        """With the standard fields that the others have, in their order."""
        assert self._job.raw.image_ids is not None and edit.shape is not None
        ids, id, points = self._job.raw.image_ids, next(self._ids), self._job.raw.coordinates.get(Keypoints)
        image = ids[edit.image] if self._job.has_record(edit.image) else as_key(self._job.images[edit.image])
        needed = {"image_id": self._as_written("images").get(image, image), "category_id": 0, "bbox": [0] * 4}
        usual = {
            "id": str(id) if isinstance(self._model.get("id"), str) else id,
            "area": plain(edit.shape.box[2] * edit.shape.box[3]),
            "iscrowd": 0,
            "segmentation": [],
            "keypoints": [] if points is None else [0] * points[0].size,
            "num_keypoints": 0,
        }
        known = {key: (usual | needed)[key] for key in self._model if key in usual | needed}
        return self._annotations.append(known | needed)

    def _as_written(self, part: str) -> dict[Any, Any]:
        if part not in self._written_ids:
            listed = self.file.root[part].value if part in self.file.root else []
            self._written_ids[part] = {as_key(each["id"]): each["id"] for each in listed}
        return self._written_ids[part]

    def _class_id(self, name: str) -> Any:
        job, listed = self._job, self._as_written("categories")
        ids = job.raw.class_ids or ()
        if name in job.classes:
            return listed.get(ids[job.classes[name]], ids[job.classes[name]])
        if name not in self._new_classes:
            is_number = job.raw.class_names is None and isinstance(as_key(name), int)
            id = as_key(name) if is_number else next_id([*listed, *ids, *self._new_classes.values()])
            self._new_classes[name] = id
            if listed:
                self.file.root["categories"].append({"id": id} | ({} if is_number else {"name": name}))
        return self._new_classes[name]

    def _draw(self, record: Json, shape: NewShape) -> None:
        box_format, old = self._job.origin.box_format, record.value
        if shape.points is not None:
            is_in_shares = np.abs(self._job.raw.coordinates[Keypoints][..., :2]).max(initial=0) <= 4
            unit = shape.scale if is_in_shares and box_format.endswith(NORMALISED) else (1, 1)
            record["keypoints"] = _listed(shape.points / (*unit, 1))
            record["num_keypoints"] = int(np.count_nonzero(shape.points[:, 2]))
        if "bbox" in old or (shape.mask is None and shape.corners is None and shape.points is None):
            record["bbox"] = _listed(shape.numbers(box_format))
        if shape.area is not None and "area" in old:
            record["area"] = plain(shape.area)
        if shape.mask is not None and (self._job.raw.shapes or old.get("segmentation")):
            record["segmentation"] = self._segmentation(shape, old.get("segmentation"))
        if OrientedBoxes in self._job.raw.coordinates:
            self._orient(record, old, shape)

    def _segmentation(self, shape: NewShape, old: Any) -> Any:
        """Polygons where the file has them, as many trainers take run lengths only for crowds."""
        assert shape.mask is not None
        if isinstance(old, dict) or not (old or self._has_polygons):
            return {"size": list(shape.mask["size"]), "counts": shape.mask["counts"].decode()}
        parts = outlines.rings(*outlines.pixels_of(shape.mask))
        return list(map(_listed, [outlines.joined(parts)] if outlines.has_holes(parts) else parts))

    @cached_property
    def _has_polygons(self) -> bool:
        shapes = (record.value.get("segmentation") for record in self._records)
        return any(shape and isinstance(shape, list) for shape in shapes)

    @cached_property
    def _turning_fields(self) -> list[str]:
        """How the file writes oriented boxes."""
        return next(filter(None, (_turning(record.value) for record in self._records)), [])

    def _orient(self, record: Json, old: dict[str, Any], shape: NewShape) -> None:
        corners = turned(shape.box, 0) if shape.corners is None else shape.corners
        fields, rectangle = _turning(old) or self._turning_fields, outlines.as_rectangle(corners)
        box, degrees = rectangle or (shape.box, 0)
        if "poly" in fields or rectangle is None:
            record["poly"] = _listed(corners)
        for field in {"rbox", "obb"}.intersection(fields):
            record[field] = _listed([*box[:2] + box[2:] / 2, *box[2:], np.radians(degrees)])
        if "rotation" in fields:
            record["rotation"] = plain(degrees)
        if "attributes" in fields and "attributes" in old:
            record["attributes"]["rotation"] = plain(degrees)
        elif "attributes" in fields:
            record["attributes"] = {"rotation": plain(degrees)}
        if not {"rotation", "attributes"}.isdisjoint(fields):  # CVAT's, by which `bbox` is still to be turned
            record["bbox"] = _listed(from_xywh(box, self._job.origin.box_format, shape.scale))


def _turning(record: dict[str, Any]) -> list[str]:
    attributes = record.get("attributes")
    is_attribute = isinstance(attributes, dict) and "rotation" in attributes
    fields = [key for key in ("poly", "rbox", "obb", "rotation") if key in record]
    return fields + ["attributes"] * is_attribute


def _listed(numbers: Any) -> list[float]:
    return list(map(plain, np.ravel(numbers)))


def _write(job: WriteJob) -> None:
    document = _Document(job)
    document.correct()
    job.written[job.file] = document.file.to_bytes()


WRITER = Writer(formats=("COCO",), write=_write, has_box_beside_mask=True)
