"""COCO's records, annotations or results, as columns."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from unieval.core.errors import InputError
from unieval.readers import limits
from unieval.readers.formats import coco_shapes
from unieval.readers.io.json_text import parse
from unieval.readers.keys import Key, as_key, factorize, places
from unieval.readers.masks import Shape
from unieval.readers.raw import RawAnnotations

_NO_BOX = (np.nan,) * 4
_NO_SCORE = -np.inf  # JSON cannot write this, so an absent score is told from one that is null or NaN
NO_SHAPE = msgspec.Raw(b"null")
_BETWEEN_RECORDS = re.compile(rb"\}\s*,\s*\{")
_CHUNK_BYTES = 2**17  # small enough for its records to stay in the processor's cache


class CocoRecord(msgspec.Struct, gc=False):
    image_id: int | str
    category_id: int | str
    bbox: tuple[float, ...] | None = None
    score: float | None = _NO_SCORE
    segmentation: msgspec.Raw = NO_SHAPE
    keypoints: msgspec.Raw = NO_SHAPE
    rbox: msgspec.Raw = NO_SHAPE
    obb: msgspec.Raw = NO_SHAPE
    poly: msgspec.Raw = NO_SHAPE
    file_name: str | None = None
    category_name: str | int | None = None


class Annotation(CocoRecord, gc=False):
    id: Any = None
    area: float | None = None
    iscrowd: bool | None = None
    ignore: Any = None
    num_keypoints: Any = None


@dataclass(frozen=True)
class CocoColumns:
    """A row for each record."""

    images: np.ndarray
    classes: np.ndarray
    boxes: np.ndarray
    score: np.ndarray | None
    shapes: Callable[[], list[Any]]
    with_shape: int
    further: dict[str, coco_shapes.Numbers]
    file_names: dict[Key, str | None]
    class_names: dict[Key, Key | None]

    def raw(self, source: str, format: str, noun: str) -> RawAnnotations:
        (image, image_ids), (label, class_ids) = _distinct(self.images), _distinct(self.classes)
        raw = RawAnnotations(
            source=source,
            format=format,
            where=lambda row: f"{source}, {noun} {row + 1}",
            image=image,
            image_ids=image_ids,
            image_names=_names_of(image_ids, self.file_names),
            label=label,
            class_ids=class_ids,
            class_names=_names_of(class_ids, self.class_names),
            boxes=self.boxes,
            score=self.score,
            shapes=self.shapes if self.with_shape else None,
            has_masks=2 * self.with_shape >= max(len(image), 1),
        )
        coco_shapes.add_shapes(raw, self.further)
        return raw


@dataclass
class Columns:
    """Records, a part at a time, so that ten million of them are never objects all at once."""

    source: str
    count: int = 0
    images: list[np.ndarray] = field(default_factory=list)
    classes: list[np.ndarray] = field(default_factory=list)
    # These grow in place. Joining parts at the end would need the memory twice.
    boxes: bytearray = field(default_factory=bytearray)
    scores: bytearray = field(default_factory=bytearray)
    shapes: dict[int, list[msgspec.Raw]] = field(default_factory=dict)  # by the first row of their part
    further: dict[str, dict[int, msgspec.Raw]] = field(default_factory=lambda: defaultdict(dict))
    file_names: dict[Key, str | None] = field(default_factory=dict)
    class_names: dict[Key, Key | None] = field(default_factory=dict)

    def add(self, records: list[Any]) -> None:
        shapes = [record.segmentation for record in records]
        if shapes and max(map(len, shapes)) > len(NO_SHAPE):
            self.shapes[self.count] = shapes
        for name in coco_shapes.FIELDS:
            texts = list(map(attrgetter(name), records))
            if texts.count(NO_SHAPE) < len(texts):
                self.further[name].update(enumerate(texts, self.count))
        if records and records[0].file_name is not None:
            self.file_names.update({record.image_id: record.file_name for record in records})
        if records and records[0].category_name is not None:
            self.class_names.update({record.category_id: record.category_name for record in records})
        self.images.append(_ids([record.image_id for record in records]))
        self.classes.append(_ids([record.category_id for record in records]))
        self.boxes += self._boxes([record.bbox or _NO_BOX for record in records]).data
        self.scores += np.array([record.score for record in records], float).data
        self.count += len(records)
        limits.check(self.count, limits.ANNOTATIONS, self.source, "records")

    def _boxes(self, boxes: list[tuple[float, ...]]) -> np.ndarray:
        if set(map(len, boxes)) - {4}:
            row, box = next((row, box) for row, box in enumerate(boxes) if len(box) != 4)
            raise InputError(
                f'{self.source}, record {self.count + row + 1}: "bbox" has {len(box)} numbers, not 4. '
                'Oriented boxes go in "rbox", as centre, width, height and radians, or in "poly", as corners.'
            )
        return np.fromiter(chain.from_iterable(boxes), float, 4 * len(boxes)).reshape(-1, 4)

    def raw(self, format: str, noun: str) -> RawAnnotations:
        source, count, parts = self.source, self.count, self.shapes
        score = np.frombuffer(self.scores)
        lacks_score = score == _NO_SCORE
        score[lacks_score] = np.nan
        with_shape = np.count_nonzero(
            np.fromiter(map(len, chain.from_iterable(parts.values())), int) > len(NO_SHAPE)
        )

        def shapes() -> list[Any]:
            texts = [NO_SHAPE] * count
            for first, part in parts.items():
                texts[first : first + len(part)] = part
            return parse(msgspec.json.encode(texts), list[Shape], source)

        records = CocoColumns(
            images=np.concatenate(self.images),
            classes=np.concatenate(self.classes),
            boxes=np.frombuffer(self.boxes).reshape(-1, 4),
            score=None if count and lacks_score.all() else score,
            shapes=shapes,
            with_shape=int(with_shape),
            further={name: coco_shapes.Numbers.of_texts(texts) for name, texts in self.further.items()},
            file_names=self.file_names,
            class_names=self.class_names,
        )
        return records.raw(source, format, noun)


def _ids(values: list[Key]) -> np.ndarray:
    if values and isinstance(values[0], int):
        ids = np.array(values)
        if ids.dtype.kind == "i":
            return ids
    return np.array(values, object)


def _distinct(ids: np.ndarray) -> tuple[np.ndarray, list[Key]]:
    codes, written = factorize(ids)
    keys = written if ids.dtype.kind == "i" else [as_key(value) for value in written]
    distinct = ascending(set(keys))
    return places(keys, distinct)[codes], distinct


def ascending(ids: Collection[Key]) -> list[Key]:
    return sorted(ids, key=id_order if str in map(type, ids) else None)


def id_order(key: Key) -> tuple[bool, Key]:
    return isinstance(key, str), key


def _names_of(ids: list[Key], names: dict[Key, Any]) -> list[str] | None:
    known = {as_key(key): str(name) for key, name in names.items() if name is not None}
    return [known[key] for key in ids] if ids and all(key in known for key in ids) else None


def refuse_other_kinds(data: bytes, source: str) -> None:
    """Name the kinds of COCO file whose records have no class and box of their own."""
    if b'"segments_info"' in data:
        raise InputError(
            f"{source} is COCO's panoptic format, which is not supported. Bring the instances file, or "
            "convert it with panopticapi's panoptic2detection_coco_format."
        )
    if b'"caption"' in data and b'"category_id"' not in data:
        raise InputError(f"{source} holds COCO captions, which are not supported. Bring the instances file.")


def _parts(data: bytes) -> Iterator[list[CocoRecord]]:
    """A list of results, cut between records."""
    decoder, start = msgspec.json.Decoder(list[CocoRecord], strict=False), data.index(b"[") + 1
    while gap := _BETWEEN_RECORDS.search(data, start + _CHUNK_BYTES):
        yield decoder.decode(b"[%b]" % data[start : gap.start() + 1])
        start = gap.end() - 1
    yield decoder.decode(b"[" + data[start:])


def collect(parts: Iterable[list[Any]], source: str) -> Columns:
    columns = Columns(source)
    for records in parts:
        columns.add(records)
    return columns


def read_results(data: bytes, source: str) -> RawAnnotations:
    """A JSON list of results, or one result a line."""
    if not re.match(rb"\s*\[", data):
        return collect([parse(data, CocoRecord, source, lines=True)], source).raw("COCO results", "line")
    try:
        columns = collect(_parts(data), source)
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError):
        refuse_other_kinds(data, source)
        # Either a cut fell inside a record, or the file is faulty and the whole of it tells where.
        columns = collect([parse(data, list[CocoRecord], source)], source)
    return columns.raw("COCO results", "record")
