"""Ground truth as a COCO document. Whatever a COCO original holds is carried over, read or not."""

from collections.abc import Iterable
from itertools import count
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from unieval.analysis.label_issues.correction import Correction, outline
from unieval.analysis.label_issues.fixes import Fix
from unieval.core.dataset import Classes, Dataset
from unieval.readers.io.json_text import parse
from unieval.readers.raw import as_key

Record = dict[str, Any]


class CocoDocument:
    """Values that nothing here looks at stay as the text that they were."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._parts: dict[str, Any] = {}
        if dataset.coco_truth is not None:
            self._parts = parse(dataset.coco_truth(), dict[str, msgspec.Raw], "The ground truth")
        self.images = self._listed("images", Any) or _images(dataset)
        self.categories = self._listed("categories", Any)
        self._image_ids = dict(zip(dataset.images.names, _image_ids(dataset), strict=True))
        self._as_written = {as_key(image["id"]): image["id"] for image in self.images}
        self._class_ids = self._list_classes(dataset.classes)
        if dataset.images.checked is not None and dataset.objects.group_of is not None:
            self._list_verified(dataset.images.checked)
        if dataset.objects.record is None:
            self.annotations, self._record = self._annotations(), np.arange(len(dataset.objects))
        else:
            self.annotations, self._record = self._listed("annotations", msgspec.Raw), dataset.objects.record
            self._complete()

    def _listed(self, part: str, values: Any) -> list[Record]:
        return parse(self._parts.get(part, b"[]"), list[dict[str, values]], "The ground truth")

    def _list_classes(self, classes: Classes) -> dict[str, Any]:
        """Each class's id. One that is only predicted is listed when a fix first needs it."""
        if self.categories and classes.ids:
            written = {as_key(category["id"]): category["id"] for category in self.categories}
            return {
                name: written[id]
                for name, id in zip(classes.names, classes.ids, strict=True)
                if id in written
            }
        # Without ids of their own, classes keep the numbers that a model would know them by.
        ids = {name: classes.ids[row] if classes.ids else row for row, name in enumerate(classes.names)}
        for (name, id), groups in zip(ids.items(), classes.groups or [()] * len(classes), strict=True):
            if id is not None:
                self.categories.append(
                    {"id": id, "name": name}
                    | self._dataset.objects.shapes.coco_class_fields()
                    | ({"supercategory": groups[0]} if groups else {})
                )
        return {name: id for name, id in ids.items() if id is not None}

    def _list_verified(self, checked: Iterable[Iterable[int]]) -> None:
        """Open Images' labels of whole images, which came in a file of their own."""
        names = self._dataset.classes.names
        by_id = dict(zip(_image_ids(self._dataset), checked, strict=True))
        for image in self.images:
            rows = by_id.get(as_key(image["id"]), ())
            image.setdefault("verified_category_ids", [self._class_id(names[row]) for row in rows])

    def _class_id(self, name: str | None) -> Any:
        assert name is not None
        if name not in self._class_ids:
            self._class_ids[name] = next_id(category["id"] for category in self.categories)
            self.categories.append({"id": self._class_ids[name], "name": name})
        return self._class_ids[name]

    def _image_id(self, name: str) -> Any:
        return self._as_written[self._image_ids[name]]

    def _annotations(self) -> list[Record]:
        dataset, objects = self._dataset, self._dataset.objects
        areas = objects.area if objects.stated_area is None else objects.stated_area
        columns = (objects.image, objects.label, objects.box, areas, objects.crowd | objects.difficult)
        records = [
            {
                "image_id": self._image_id(dataset.images.names[image]),
                "category_id": self._class_id(dataset.classes.names[label]),
                "bbox": box,
                "area": area,
                "iscrowd": int(ignored),  # COCO's only way to say that nobody has to find it
            }
            for image, label, box, area, ignored in zip(*(each.tolist() for each in columns), strict=True)
        ]
        for row in np.flatnonzero(objects.difficult):
            records[row]["difficult"] = 1
        if objects.group_of is not None:
            for record, is_group in zip(records, objects.group_of.tolist(), strict=True):
                record["is_group_of"] = is_group
        for at, record in enumerate(records):
            record |= objects.shapes.coco_fields(at)
        for record, attributes in zip(records, _records_of(objects.metadata), strict=False):
            record["attributes"] = attributes
        return records

    def _complete(self) -> None:
        """Give each record what pycocotools needs and unieval can do without."""
        objects = self._dataset.objects
        records = [self.annotations[at] for at in self._record]
        written = np.array([(_value(each, "bbox") or [np.nan] * 4) for each in records], float).reshape(-1, 4)
        is_off = np.abs(written - objects.box).max(axis=1) > objects.box[:, 2:].max(axis=1) / 4
        is_off &= np.array([not _rotation(each) for each in records], bool)
        is_other_format = 2 * np.count_nonzero(is_off) > len(records)  # corners, or shares of the image
        for row in np.flatnonzero(np.isnan(written[:, 0]) | is_other_format):
            records[row]["bbox"] = objects.box[row].tolist()
        areas = objects.area if objects.stated_area is None else objects.stated_area
        for record, area in zip(records, areas.tolist(), strict=True):
            if is_other_format or _value(record, "area") is None:
                record["area"] = area
            record.setdefault("iscrowd", 0)
            if "num_keypoints" not in record and isinstance(points := _value(record, "keypoints"), list):
                record["num_keypoints"] = sum(map(bool, points[2::3]))

    @property
    def has_masks(self) -> bool:
        return any(_value(record, "segmentation") for record in self.annotations)

    def correct(self, correction: Correction) -> None:
        for row, fix in correction.relabelled.items():
            self.annotations[self._record[row]]["category_id"] = self._class_id(fix.new_class)
        for row, fix in correction.redrawn.items():
            self.annotations[self._record[row]] = _upright(self.annotations[self._record[row]]) | _shape(fix)
        self._number()  # before any removal, so that a removed label's id is not given out again
        for fix in correction.added:
            assert fix.new_box is not None
            record = {"image_id": self._image_id(fix.image), "category_id": self._class_id(fix.new_class)}
            box_as_mask = {"segmentation": [outline(fix.new_box)]} if correction.boxes_as_masks else {}
            self.annotations.append(record | {"iscrowd": 0} | box_as_mask | _shape(fix))
        self._number()
        gone = {int(self._record[row]) for row in correction.removed}
        self.annotations = [record for at, record in enumerate(self.annotations) if at not in gone]

    def keep_images(self, rows: np.ndarray) -> None:
        """Only these images, each with all of its labels."""
        self._number()
        ids = {self._image_ids[self._dataset.images.names[row]] for row in rows.tolist()}
        self.images = [image for image in self.images if as_key(image["id"]) in ids]
        self.annotations = [each for each in self.annotations if as_key(_value(each, "image_id")) in ids]

    def _number(self) -> None:
        """Give a new id to each annotation that has none of its own."""
        ids = [_value(record, "id") for record in self.annotations]
        fresh, taken = count(next_id(ids)), set()
        for record, id in zip(self.annotations, ids, strict=True):
            if not isinstance(id, int | str) or id in taken:
                id = record["id"] = next(fresh)
            taken.add(id)

    def to_json(self) -> bytes:
        lists = {"images": self.images, "categories": self.categories, "annotations": self.annotations}
        return msgspec.json.encode({"info": {}} | self._parts | lists)


def _value(record: Record, name: str) -> Any:
    value = record.get(name)
    return msgspec.json.decode(value) if isinstance(value, msgspec.Raw) else value


def _rotation(record: Record) -> Any:
    """CVAT's, by which `bbox` is still to be turned."""
    attributes = _value(record, "attributes")
    return _value(record, "rotation") or (isinstance(attributes, dict) and attributes.get("rotation"))


def _upright(record: Record) -> Record:
    """Without the oriented box, which a new box or mask outdates."""
    kept = {name: value for name, value in record.items() if name not in ("poly", "rbox", "obb", "rotation")}
    if _rotation(kept):
        kept["attributes"] = _value(kept, "attributes") | {"rotation": 0}
    return kept


def next_id(ids: Iterable[Any]) -> int:
    keys = (as_key(id) for id in ids if isinstance(id, int | str))
    return max((key for key in keys if isinstance(key, int)), default=0) + 1


def _shape(fix: Fix) -> Record:
    fields = {
        "bbox": fix.new_box,
        "area": fix.new_area,
        "segmentation": fix.new_mask,
        "poly": fix.new_corners,
        "keypoints": fix.new_points,
        "num_keypoints": fix.new_points and sum(map(bool, fix.new_points[2::3])),
    }
    return {name: value for name, value in fields.items() if value is not None}


def _image_ids(dataset: Dataset) -> Iterable[int | str]:
    return dataset.images.ids or range(1, len(dataset.images) + 1)


def _images(dataset: Dataset) -> list[Record]:
    images = dataset.images
    records: list[Record] = []
    for id, name, width, height in zip(
        _image_ids(dataset), images.names, images.width, images.height, strict=True
    ):
        size = {} if np.isnan(width) else {"width": round(width), "height": round(height)}
        records.append({"id": id, "file_name": name, **size})
    for record, metadata in zip(records, _records_of(images.metadata), strict=False):
        record |= metadata | record
    return records


def _records_of(metadata: pd.DataFrame) -> list[Record]:
    if not len(metadata.columns):
        return []
    return msgspec.json.decode(metadata.to_json(orient="records", date_format="iso", double_precision=15))
