"""COCO: a whole document (truth, or predictions with scores), or a list of results."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from unieval.model.errors import InputError
from unieval.readers import limits
from unieval.readers.json_text import parse, to_json
from unieval.readers.metadata import scalar_columns
from unieval.readers.side import (
    Key,
    Role,
    Side,
    as_key,
    counted,
    examples,
    factorize,
    places,
    repeated,
    supercategories,
)

_NO_BOX = (np.nan,) * 4
_NO_SHAPE = msgspec.Raw(b"null")
_IMAGE_FIELDS = {"id", "file_name", "width", "height", "license", "date_captured", "url", "path"}
_BETWEEN_RECORDS = re.compile(rb"\}\s*,\s*\{")
_CHUNK_BYTES = 2**17  # small enough for its records to stay in the processor's cache


class Record(msgspec.Struct, gc=False):
    image_id: int | str
    category_id: int | str
    bbox: tuple[float, ...] | None = None
    score: float | None = None
    segmentation: msgspec.Raw = _NO_SHAPE
    keypoints: msgspec.Raw = _NO_SHAPE
    rbox: msgspec.Raw = _NO_SHAPE
    file_name: str | None = None
    category_name: str | int | None = None


class Annotation(Record, gc=False):
    id: Any = None
    area: float | None = None
    iscrowd: bool | None = None
    ignore: Any = None
    num_keypoints: Any = None


class PlainAnnotation(Annotation, gc=False, forbid_unknown_fields=True):
    """An annotation with nothing that could be metadata."""


class Image(msgspec.Struct, gc=False):
    id: int | str
    file_name: str | None = None
    coco_url: str | None = None
    width: float | None = None
    height: float | None = None


class Category(msgspec.Struct, gc=False):
    id: int | str
    name: str | int | None = None
    supercategory: str | int | None = None


class PlainDocument(msgspec.Struct):
    annotations: list[PlainAnnotation]
    images: msgspec.Raw = msgspec.Raw(b"[]")
    categories: list[Category] = []


class Document(PlainDocument):
    annotations: list[Annotation]  # type: ignore[assignment]


class RawAnnotations(msgspec.Struct):
    annotations: list[dict[str, msgspec.Raw]]


@dataclass
class Columns:
    """Records, a part at a time, so that ten million of them are never objects all at once."""

    source: str
    count: int = 0
    images: list[np.ndarray] = field(default_factory=list)
    classes: list[np.ndarray] = field(default_factory=list)
    boxes: list[np.ndarray] = field(default_factory=list)
    scores: list[np.ndarray] = field(default_factory=list)
    shapes: dict[int, list[msgspec.Raw]] = field(default_factory=dict)  # by the first row of their part
    file_names: dict[Key, str | None] = field(default_factory=dict)
    class_names: dict[Key, Key | None] = field(default_factory=dict)

    def add(self, records: list[Any]) -> None:
        if records and not self.count:
            _refuse_other_tasks(records[0], self.source)
        shapes = [record.segmentation for record in records]
        if shapes and max(map(len, shapes)) > len(_NO_SHAPE):
            self.shapes[self.count] = shapes
        if records and records[0].file_name is not None:
            self.file_names.update({record.image_id: record.file_name for record in records})
        if records and records[0].category_name is not None:
            self.class_names.update({record.category_id: record.category_name for record in records})
        self.add_arrays(
            _ids([record.image_id for record in records]),
            _ids([record.category_id for record in records]),
            self._boxes([record.bbox or _NO_BOX for record in records]),
            np.array([record.score for record in records], float),
        )

    def add_arrays(
        self, images: np.ndarray, classes: np.ndarray, boxes: np.ndarray, scores: np.ndarray
    ) -> None:
        self.count += len(images)
        limits.check(self.count, limits.ANNOTATIONS, self.source, "records")
        self.images.append(images)
        self.classes.append(classes)
        self.boxes.append(boxes)
        self.scores.append(scores)

    def _boxes(self, boxes: list[tuple[float, ...]]) -> np.ndarray:
        if set(map(len, boxes)) - {4}:
            row, box = next((row, box) for row, box in enumerate(boxes) if len(box) != 4)
            raise InputError(
                f'{self.source}, record {self.count + row + 1}: "bbox" has {len(box)} numbers, not 4. '
                "Oriented boxes are not supported; export upright boxes as x, y, width, height."
            )
        return np.fromiter(chain.from_iterable(boxes), float, 4 * len(boxes)).reshape(-1, 4)

    def side(self, format: str, noun: str) -> Side:
        source, count, parts = self.source, self.count, self.shapes
        image, image_ids = _distinct(np.concatenate(self.images))
        label, class_ids = _distinct(np.concatenate(self.classes))
        score = np.concatenate(self.scores)
        with_shape = sum(len(shape) > len(_NO_SHAPE) for shapes in parts.values() for shape in shapes)

        def shapes() -> list[Any]:
            texts = [_NO_SHAPE] * count
            for first, part in parts.items():
                texts[first : first + len(part)] = part
            return parse(msgspec.json.encode(texts), list, source)

        return Side(
            source=source,
            format=format,
            where=lambda row: f"{source}, {noun} {row + 1}",
            image=image,
            image_ids=image_ids,
            image_names=_names_of(image_ids, self.file_names),
            label=label,
            class_ids=class_ids,
            class_names=_names_of(class_ids, self.class_names),
            boxes=np.concatenate(self.boxes),
            score=None if count and np.isnan(score).all() else score,
            shapes=shapes if with_shape else None,
            has_masks=2 * with_shape >= max(count, 1),
        )


def _ids(values: list[Key]) -> np.ndarray:
    if values and isinstance(values[0], int):
        ids = np.array(values)
        if ids.dtype.kind == "i":
            return ids
    return np.array(values, object)


def _distinct(ids: np.ndarray) -> tuple[np.ndarray, list[Key]]:
    codes, written = factorize(ids)
    keys = [as_key(value) for value in written]
    distinct = sorted(set(keys), key=_id_order)
    return places(keys, distinct)[codes], distinct


def _id_order(key: Key) -> tuple[bool, Key]:
    return isinstance(key, str), key


def _names_of(ids: list[Key], names: dict[Key, Any]) -> list[str] | None:
    known = {as_key(key): str(name) for key, name in names.items() if name is not None}
    return [known[key] for key in ids] if ids and all(key in known for key in ids) else None


def _refuse_other_tasks(record: Record, source: str) -> None:
    if len(record.rbox) > len(_NO_SHAPE):
        raise InputError(f"{source} holds oriented boxes, which are not supported. Export upright boxes.")
    if len(record.keypoints) > len(_NO_SHAPE) and not record.bbox:
        raise InputError(f"{source} holds keypoints, which are not supported. Export boxes or masks.")


def _parts(data: bytes) -> Iterator[list[Record]]:
    """A list of results, cut between records."""
    decoder, start = msgspec.json.Decoder(list[Record], strict=False), data.index(b"[") + 1
    while gap := _BETWEEN_RECORDS.search(data, start + _CHUNK_BYTES):
        yield decoder.decode(b"[%b]" % data[start : gap.start() + 1])
        start = gap.end() - 1
    yield decoder.decode(b"[" + data[start:])


def _collect(parts: Iterable[list[Any]], source: str) -> Columns:
    columns = Columns(source)
    for records in parts:
        columns.add(records)
    return columns


def read_results(data: bytes, source: str) -> Side:
    """A JSON list of results, or one result a line."""
    if not re.match(rb"\s*\[", data):
        return _collect([parse(data, Record, source, lines=True)], source).side("COCO results", "line")
    try:
        columns = _collect(_parts(data), source)
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError):
        # Either a cut fell inside a record, or the file is faulty and the whole of it tells where.
        columns = _collect([parse(data, list[Record], source)], source)
    return columns.side("COCO results", "record")


def read_document(data: bytes, source: str, role: Role, reread: Callable[[], bytes]) -> Side:
    """A COCO file with its own images and categories."""
    try:
        document, extras = msgspec.json.decode(data, type=PlainDocument, strict=False), pd.DataFrame()
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError):
        document = parse(data, Document, source)
        extras = _object_metadata(data, source) if role == "truth" else pd.DataFrame()
    annotations = document.annotations
    side = _collect([annotations], source).side("COCO", "annotation")
    if annotations and len(annotations[0].keypoints) > len(_NO_SHAPE):
        side.note("keypoints are not supported, and were left out.")
    _list_images(side, document.images)
    _list_classes(side, document.categories)
    if role == "truth":
        side.crowd = _crowds(side, annotations, is_cvat="occluded" in extras)
        side.stated_area = np.array([annotation.area for annotation in annotations], float)
        if "difficult" in extras:  # exported VOC truth also marks these as crowds, for pycocotools to ignore
            side.difficult = side.crowd & extras["difficult"].isin([1, True]).to_numpy()
            side.crowd &= ~side.difficult
            extras = extras.drop(columns="difficult") if side.difficult.any() else extras
        side.record, side.metadata, side.document = np.arange(len(side)), extras, reread
    return side


def _crowds(side: Side, annotations: Sequence[Annotation], is_cvat: bool) -> np.ndarray:
    """CVAT and some converters set `iscrowd` to say that a mask is run-length encoded."""
    crowd = np.array([bool(annotation.iscrowd) for annotation in annotations], bool)
    marked = [annotations[row].segmentation for row in np.flatnonzero(crowd)]
    is_every_mask = len(marked) == len(crowd) > 1 and side.has_masks
    if marked and (is_every_mask or (is_cvat and all(bytes(shape).startswith(b"{") for shape in marked))):
        side.note(
            f"every run-length mask is marked as a crowd ({counted(len(marked), 'mask')}), so they were read as single objects.",
            True,
        )
        crowd[:] = False
    return crowd


def _list_images(side: Side, text: msgspec.Raw) -> None:
    images: list[Image] = parse(text, list[Image], f'{side.source}, "images"')
    if not images:
        return
    written = [as_key(image.id) for image in images]
    first_with_id: dict[Key, int] = {}
    for index, key in enumerate(written):
        if images[first_with_id.setdefault(key, index)].file_name != images[index].file_name:
            raise InputError(f"{side.source}: two images have the id {key}. Give each its own id.")
    ids = sorted(first_with_id, key=_id_order)
    order = [first_with_id[key] for key in ids]
    side.image = places(side.image_ids or (), ids)[side.image]
    side.refuse(side.image < 0, 'its "image_id" is not among "images". Add the image, or remove the record.')
    listed = [images[index] for index in order]
    side.image_ids = ids
    names = [image.file_name or (image.coco_url or "").rpartition("/")[2] for image in listed]
    side.image_names = (
        [name or str(key) for name, key in zip(names, ids, strict=True)] if any(names) else None
    )
    side.sizes = np.array([(image.width or None, image.height or None) for image in listed], float)
    fields = parse(text, list[dict[str, Any]], side.source)
    extra = [key for key in dict.fromkeys(chain.from_iterable(fields)) if key not in _IMAGE_FIELDS]
    side.image_metadata = scalar_columns(
        {key: [fields[index].get(key) for index in order] for key in extra if not key.endswith("_url")}
    )


def _list_classes(side: Side, categories: list[Category]) -> None:
    if not categories:
        return
    categories = list({(as_key(category.id), category.name): category for category in categories}.values())
    categories.sort(key=lambda category: _id_order(as_key(category.id)))
    categories = _without_parent_class(categories, side.class_ids or ())
    ids = [as_key(category.id) for category in categories]
    if (twice := repeated(ids)) is not None:
        raise InputError(f"{side.source}: two categories have the id {twice}. Give each its own id.")
    side.label = places(side.class_ids or (), ids)[side.label]
    side.refuse(
        side.label < 0, f'its "category_id" is not among "categories" ({examples(ids)}). Add it there.'
    )
    side.class_ids, side.class_names = ids, None
    if any(category.name is not None for category in categories):
        side.class_names = [str(c.id if c.name is None else c.name) for c in categories]
    side.groups = supercategories([category.supercategory for category in categories])


def _without_parent_class(categories: list[Category], used: Sequence[Key]) -> list[Category]:
    """Roboflow lists the project's name as class 0, the parent of all others, and never annotates it."""
    first, *others = categories
    is_parent = first.id == 0 and 0 not in used and {other.supercategory for other in others} == {first.name}
    return others if is_parent and first.name is not None else categories


def _object_metadata(data: bytes, source: str) -> pd.DataFrame:
    records = parse(data, RawAnnotations, source).annotations
    keys = [
        key for key in dict.fromkeys(chain.from_iterable(records)) if key not in Annotation.__struct_fields__
    ]
    limits.check(len(keys) * len(records), limits.TABLE_CELLS // 10, source, "extra annotation fields")
    columns = {
        key: parse(msgspec.json.encode([record.get(key) for record in records]), list, source) for key in keys
    }
    attributes = [value if isinstance(value, dict) else {} for value in columns.pop("attributes", [])]
    for key in dict.fromkeys(chain.from_iterable(attributes)):
        columns[key] = [values.get(key) for values in attributes]
    return scalar_columns(columns)


def read_in_memory(data: Any, source: str, role: Role) -> Side:
    """A COCO dict, or a list of results."""
    if not isinstance(data, dict):
        return read_results(to_json([_with_text_counts(record) for record in data], source), source)
    if isinstance(data.get("annotations"), list):
        data = {**data, "annotations": [_with_text_counts(record) for record in data["annotations"]]}
    text = to_json(data, source)
    return read_document(text, source, role, lambda: text)


def _with_text_counts(record: Any) -> Any:
    """pycocotools encodes masks to bytes, which JSON would turn into base64."""
    mask = record.get("segmentation") if isinstance(record, dict) else None
    if isinstance(mask, dict) and isinstance(mask.get("counts"), bytes):
        return {**record, "segmentation": {**mask, "counts": mask["counts"].decode("latin-1")}}
    return record
