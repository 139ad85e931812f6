"""A dict an image: torchvision's, torchmetrics', and Hugging Face's labels, results and rows."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from unieval.core.errors import InputError
from unieval.core.words import examples
from unieval.readers.boxes import looks_normalised
from unieval.readers.formats.listed.numbering import DICTS
from unieval.readers.formats.listed.records import Record
from unieval.readers.io.arrays import as_array, is_array
from unieval.readers.keys import as_key
from unieval.readers.memory.shapes import as_keypoints, as_masks, as_runs, size_of

# Each column's keys. Of several in one dict, the first counts.
_COLUMNS = {
    "boxes": ("boxes", "bboxes", "bbox"),
    "labels": ("text_labels", "labels", "class_labels", "category_id", "category", "label", "classes", "cls"),
    "scores": ("scores", "score", "confidence", "conf"),
    "crowd": ("iscrowd", "is_crowd"),
    "difficult": ("difficult", "ignore"),
    "area": ("area",),
    "masks": ("masks", "segmentation"),
    "keypoints": ("keypoints",),
}
_COLUMN_OF = {key: (column, rank) for column, keys in _COLUMNS.items() for rank, key in enumerate(keys)}
_NAMES = ("file_name", "filename", "image_name", "image_path", "img_path", "im_file", "path", "image", "name")
_SIZES = ("width", "height", "size", "orig_size")
_UNUSED = ("image_id", "id", "bbox_id", "keypoints_scores", "num_keypoints", "segments_info", "objects")
_KNOWN = {*_COLUMN_OF, *_NAMES, *_SIZES, *_UNUSED}
_SHAPES = {"boxes", "masks", "segments_info", "objects"}
_PLAIN = {"boxes", "labels", "scores", "area", "iscrowd", "image_id"}


def holds_shapes(item: Any) -> bool:
    if not isinstance(item, Mapping):
        return False
    return not _SHAPES.isdisjoint(item) or ("keypoints" in item and "labels" in item)


def from_dict(item: Mapping[str, Any]) -> Record:
    record = Record(format=DICTS)
    if "image_id" in item:
        record.id = as_id(item["image_id"])
    if _PLAIN.issuperset(item) and "boxes" in item and not hasattr(item["boxes"], "format"):
        get = item.get  # A training loop's usual dict needs none of the searching below.
        columns = {"boxes": get("boxes"), "labels": get("labels"), "scores": get("scores")}
        return record.fill(columns | {"area": get("area"), "crowd": get("iscrowd")})
    _describe_image(record, item)
    if "segments_info" in item:
        return _from_segments(record, item)
    objects = item
    if "objects" in item:  # a data set's row, whose boxes are usually COCO's
        objects = _by_field(item["objects"])
        record.box_format, record.convention = "xywh", "habit"
    columns = _columns(objects)
    if columns and columns.keys().isdisjoint(("boxes", "masks", "keypoints")):
        raise InputError(f'it has {examples(objects, 6)}, and no "boxes", "masks" or "keypoints".')
    if hasattr(columns.get("boxes"), "canvas_size"):
        _from_bounding_boxes(record, columns)
    elif "class_labels" in item and "boxes" in columns:
        _from_processor(record, columns, item)
    if "masks" in columns:
        record.masks = as_masks(columns.pop("masks"))
        record.size = record.size or size_of(record.masks)
    if "keypoints" in columns:
        count = next((len(columns[name]) for name in ("boxes", "labels") if name in columns), None)
        columns["keypoints"] = as_keypoints(columns["keypoints"], count)
    record.fill(columns)
    record.object_metadata = extra_columns(objects, record.count, _KNOWN)
    return record


def from_labelled_row(item: Mapping[str, Any], column: str) -> Record:
    """A row of a classification data set."""
    record = Record()
    record.id = as_id(item["image_id"]) if "image_id" in item else None
    _describe_image(record, {key: value for key, value in item.items() if key != column})
    return record.fill({"labels": item[column]})


def as_id(given: Any) -> int | str:
    if type(given) is int:
        return given
    values = as_array(given, "image_id")
    if values.size != 1:
        raise InputError(f'"image_id" has {values.size} values. Give each image a dict of its own.')
    value = values.item()
    return as_key(os.fspath(value) if isinstance(value, os.PathLike) else value)


def extra_columns(columns: Mapping[str, Any], count: int, known: Any) -> dict[str, list[Any]] | None:
    """Those with a number or a word for each object."""
    found = {}
    for key, values in columns.items():
        is_column = getattr(values, "ndim", 0) == 1 or isinstance(values, list | tuple)
        if key not in known and is_column and len(values) == count:
            cells = as_array(values, key).tolist() if is_array(values) else list(values)
            if all(isinstance(cell, str | int | float | None) for cell in cells):
                found[str(key)] = cells
    return found or None


def _describe_image(record: Record, item: Mapping[str, Any]) -> None:
    paths = (item.get(key) for key in _NAMES)
    record.name = next((str(path) for path in paths if isinstance(path, str | os.PathLike)), None)
    if item.get("width") is not None and item.get("height") is not None:
        record.size = _pair([item["width"], item["height"]], "width")
    for key, value in item.items():
        if key not in _KNOWN and (isinstance(value, str | int | float) or getattr(value, "ndim", 1) == 0):
            record.metadata = (record.metadata or {}) | {str(key): as_array(value, key).item()}


def _pair(given: Any, key: str) -> tuple[float, float]:
    values = as_array(given, key).ravel()
    if len(values) != 2 or values.dtype.kind not in "fiu":
        raise InputError(f'"{key}" is no size of an image.')
    return float(values[0]), float(values[1])


def _by_field(objects: Any) -> Mapping[str, Any]:
    """A dict of lists, from that or from a list of dicts."""
    if isinstance(objects, Mapping):
        return objects
    if not isinstance(objects, list | tuple) or not all(isinstance(each, Mapping) for each in objects):
        raise InputError('its "objects" are neither a dict of lists nor a list of dicts.')
    return {key: [each.get(key) for each in objects] for key in (objects[0] if objects else ())}


def _columns(objects: Mapping[str, Any]) -> dict[str, Any]:
    found = sorted(
        (*_COLUMN_OF[key], key) for key, value in objects.items() if key in _COLUMN_OF and value is not None
    )
    columns: dict[str, Any] = {}
    for column, _, key in found:
        columns.setdefault(column, objects[key])
    return columns


def _from_bounding_boxes(record: Record, columns: dict[str, Any]) -> None:
    """torchvision's `BoundingBoxes` state their format and their image's size."""
    boxes = columns["boxes"]
    record.size, record.convention = _pair(boxes.canvas_size, "canvas_size")[::-1], "named"
    name = str(getattr(boxes.format, "value", boxes.format)).lower()
    if name in ("xyxy", "xywh", "cxcywh"):
        record.box_format = name
    elif name == "xyxyxyxy":
        columns["corners"] = as_array(columns.pop("boxes"), "boxes").reshape(-1, 4, 2)
    else:
        raise InputError(
            f"its boxes are {name.upper()}. Give their corners, with convert_bounding_box_format(boxes, "
            'new_format="XYXYXYXY").'
        )


def _from_processor(record: Record, columns: dict[str, Any], item: Mapping[str, Any]) -> None:
    """An image processor's labels are for the resized image, and its results for the original."""
    boxes = as_array(columns["boxes"], "boxes")
    scale = np.ones(2)
    if "orig_size" in item:
        record.size = _pair(item["orig_size"], "orig_size")[::-1]
        scale = np.divide(record.size, _pair(item.get("size", item["orig_size"]), "size")[::-1])
    if "area" in columns:
        columns["area"] = as_array(columns["area"], "area") * scale.prod()
    if boxes.shape[1:] == (4,) and looks_normalised(boxes):
        record.box_format, record.convention = "cxcywh_normalised", "named"
    elif boxes.shape[1:] == (4,):
        columns["boxes"] = boxes * np.tile(scale, 2)
    if (scale != 1).any() and columns.pop("masks", None) is not None:
        record.note = "its masks are of the resized images, so they were left out. Give the original ones."


def _from_segments(record: Record, item: Mapping[str, Any]) -> Record:
    """A map of segment ids, or with `return_binary_maps` a mask for each segment."""
    segments, maps = item["segments_info"], item.get("segmentation")
    if segments and not (is_array(maps) and all({"id", "label_id"} <= each.keys() for each in segments)):
        raise InputError(
            'expected a "segmentation" map, and an "id" and a "label_id" for each segment. Post-process '
            "without return_coco_annotation."
        )
    values = as_array(maps, "segmentation")
    if values.ndim == 3:
        record.masks = as_masks(values)
    else:
        best = {each["id"]: each for each in sorted(segments, key=lambda each: each.get("score", 0))}
        segments = [each for each in segments if best[each["id"]] is each]  # fused segments share an id
        record.masks = [as_runs(values == each["id"]) for each in segments]
    record.size = size_of(record.masks)
    scores = [each["score"] for each in segments] if all("score" in each for each in segments) else None
    return record.fill({"labels": [each["label_id"] for each in segments], "scores": scores})
