"""The records of all images, joined into columns."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from unieval.core.answers import Answer
from unieval.core.errors import AmbiguousInput, InputError, refused
from unieval.core.words import counted
from unieval.geometry.boxes import bounds_of
from unieval.geometry.keypoints import Keypoints
from unieval.geometry.oriented import OrientedBoxes
from unieval.readers import limits
from unieval.readers.boxes import BOX_FORMATS, NORMALISED, are_reversed, looks_normalised
from unieval.readers.formats import label_sets
from unieval.readers.formats.array import read_array
from unieval.readers.formats.attributes import scalar_columns
from unieval.readers.formats.classification import from_scores
from unieval.readers.formats.format import Request
from unieval.readers.formats.listed.box_arrays import ORDERS, find_order
from unieval.readers.formats.listed.records import Keyed, Record, Records
from unieval.readers.keys import Key, as_key, places, repeated
from unieval.readers.raw import RawAnnotations, class_columns, no_classes, take_rows


def read_keyed(keyed: Keyed, request: Request) -> RawAnnotations:
    return _with_images(
        read_array(keyed.values, request), *_ids_or_names(keyed.keys), request.role == "truth"
    )


def _ids_or_names(keys: Sequence[Key]) -> tuple[list[Any], list[Any]]:
    return ([], list(keys)) if all(isinstance(key, str) for key in keys) else (list(keys), [])


def read_records(given: Records, request: Request) -> RawAnnotations:
    records, names = given.with_class_names()
    source, is_truth = request.title, request.role == "truth"
    counts = np.array([record.count for record in records], np.int64)
    limits.check(counts.sum(), limits.ANNOTATIONS, source, "objects")
    item, starts = np.repeat(np.arange(len(records), dtype=np.int32), counts), np.cumsum(counts) - counts
    raw = RawAnnotations(
        source=source,
        format=next((record.format for record in records if record.format), "List"),
        where=lambda row: f"{source}, image {item[row] + 1}, object {row - starts[item[row]] + 1}",
        image=item,
        image_count=len(records),
        **no_classes(len(item)),
    )
    filled = [record for record in records if record.count]
    if any(record.class_scores is not None for record in records):
        raw = _of_class_scores(raw, records)
    elif given.are_of_objects:
        raw = _with_shapes(raw, filled, request)
    else:
        raw = _of_whole_images(raw, records, request)
    if names and raw.class_ids is not None:
        numbers: list[Any] = sorted({*names, *raw.class_ids}) if is_truth else list(raw.class_ids)
        raw.label = places(raw.class_ids, numbers)[raw.label]
        raw.class_ids, raw.class_names = numbers, [names.get(key, str(key)) for key in numbers]
    for note in dict.fromkeys(record.note for record in records if record.note):
        raw.note(note)
    if any(record.size for record in records):
        raw.sizes = np.array([record.size or (np.nan, np.nan) for record in records], float)
    if is_truth:
        raw.image_metadata = _table([record.metadata or {} for record in records])
    ids, files = [each.id for each in records], [each.name for each in records]
    if given.keys is not None:
        ids, named = _ids_or_names(given.keys)
        files = files if ids else named
    return _with_images(raw, ids, files, is_truth)


def _with_images(raw: RawAnnotations, ids: list[Any], names: list[Any], is_truth: bool) -> RawAnnotations:
    """Ids and names count if every image has one. The truth's go by ascending id, as COCO's do."""
    raw.image_ids = None if None in ids or not ids else list(map(as_key, ids))
    raw.image_names = None if None in names or not names else names
    if (twice := repeated(raw.image_ids or raw.image_names or ())) is not None:
        raise InputError(
            f'{raw.source}: the image "{twice}" is listed twice. Give each image once, with an id of its '
            "own. If a distributed sampler repeats some, use unieval.Evaluator, which counts them once."
        )
    raw.listed_rows = np.arange(raw.image_count, dtype=np.int32)
    if is_truth and raw.image_ids:
        order = np.array(ascending_places(raw.image_ids))
        raw.listed_rows = np.argsort(order).astype(np.int32)
        raw.image, raw.image_ids = raw.listed_rows[raw.image], [raw.image_ids[at] for at in order]
        raw.image_names = raw.image_names and [raw.image_names[at] for at in order]
        raw.sizes = None if raw.sizes is None else raw.sizes[order]
        raw.image_metadata = take_rows(raw.image_metadata, order)
    return raw


def ascending_places(keys: Sequence[Key]) -> list[int]:
    return sorted(range(len(keys)), key=lambda at: (isinstance(keys[at], str), keys[at]))


def _table(rows: list[dict[str, Any]]) -> Any:
    return scalar_columns({key: [row.get(key) for row in rows] for key in dict.fromkeys(chain(*rows))})


def _joined(
    raw: RawAnnotations, records: Sequence[Record], name: str, blank: Any = None
) -> np.ndarray | None:
    """One column. An image may lack it only if `blank` can stand in."""
    parts = [getattr(record, name) for record in records]
    present = [part for part in parts if part is not None]
    if not present:
        return None
    if len(present) < len(parts):
        if blank is None:
            lacks = np.repeat([part is None for part in parts], [record.count for record in records])
            raw.refuse(lacks, f'it has no "{name}", and others have. Give them for every image.')
        parts = [
            np.full((record.count, *present[0].shape[1:]), blank) if part is None else part
            for record, part in zip(records, parts, strict=True)
        ]
    with refused(f'{raw.source}: the entries of "{name}" are not all of one length.', ValueError):
        return np.concatenate(parts, dtype=None if name == "labels" else float)


def _take_labels(raw: RawAnnotations, labels: np.ndarray | None) -> None:
    if labels is None:
        return
    if labels.dtype.kind == "f":
        labels = labels.astype(float, copy=False)
        raw.refuse(~(np.abs(labels) < 2**53) | (labels != np.floor(labels)), "its class is no whole number.")
    columns = class_columns(labels.astype(object if labels.dtype.kind == "U" else np.int64, copy=False))
    raw.label, raw.has_classes = columns["label"], True
    raw.class_ids, raw.class_names = columns.get("class_ids"), columns.get("class_names")


def _of_class_scores(raw: RawAnnotations, records: Sequence[Record]) -> RawAnnotations:
    rows = [record.class_scores for record in records]
    if len({np.shape(row) for row in rows}) > 1 or np.ndim(rows[0]) != 1 or not len(rows[0]):
        raise InputError(f"{raw.source}: not every image has a score for each class. Give all of them.")
    return from_scores(raw.source, raw.format, np.array(rows, float), list(range(len(rows[0]))))


def _of_whole_images(raw: RawAnnotations, records: Sequence[Record], request: Request) -> RawAnnotations:
    filled = [record for record in records if record.count]
    _take_labels(raw, _joined(raw, filled, "labels"))
    raw.score = _joined(raw, filled, "scores")
    if raw.score is not None and not label_sets.are_expected(request):  # a ranking, whose first is the choice
        order = np.lexsort((-raw.score, raw.image))
        return raw.take(order[np.unique(raw.image[order], return_index=True)[1]])
    return label_sets.from_counts(request, raw)


def _with_shapes(raw: RawAnnotations, records: Sequence[Record], request: Request) -> RawAnnotations:
    formats = {(record.box_format, record.convention) for record in records}
    if len(formats) > 1:
        raise InputError(f"{raw.source}: its boxes are not all written alike. Give them in one format.")
    raw.box_format, raw.convention = next(iter(formats), ("xyxy", "standard"))
    if not records:
        raw.boxes, raw.class_names, raw.class_ids, raw.has_classes = np.zeros((0, 4)), None, [], True
        return raw
    if (table := _joined(raw, records, "table")) is not None:
        raw = _from_table(raw, table, request)
    else:
        _take_labels(raw, _joined(raw, records, "labels"))
        raw.score = _joined(raw, records, "scores")
        _take_shapes(raw, records)
    if request.role == "truth":
        _take_flags(raw, records)
        if not request.options.truth_box_format:
            _ask_unless_corners(raw)
    return raw


def _from_table(raw: RawAnnotations, table: np.ndarray, request: Request) -> RawAnnotations:
    if table.shape[1] not in ORDERS:
        raise InputError(f"{raw.source}: a row has {table.shape[1]} numbers, not 5 or 6.")
    if not (is_filled := np.count_nonzero(table, axis=1) > 0).all():
        raw, table = raw.keep(is_filled), table[is_filled]
        raw.note(f"left out {counted(int((~is_filled).sum()), 'row')} of zeros, which only pad an array.")
    order = find_order(table, request, raw.where)
    _take_labels(raw, table[:, order.label])
    raw.boxes, raw.box_format = np.ascontiguousarray(order.boxes(table)), order.box_format(table)
    raw.score = None if order.score is None else table[:, order.score].copy()
    raw.note(f"each row was read as {order.title}.")
    return raw


def _take_shapes(raw: RawAnnotations, records: Sequence[Record]) -> None:
    boxes = _joined(raw, records, "boxes", np.nan)
    if any(record.masks is not None for record in records):
        shapes = list(chain.from_iterable(record.masks or [None] * record.count for record in records))
        raw.shapes, raw.has_masks = lambda: shapes, 2 * sum(map(bool, shapes)) >= len(shapes)
    if (points := _joined(raw, records, "keypoints", 0)) is not None:
        raw.coordinates[Keypoints], raw.has_boxes = points, boxes is not None or raw.has_masks
    if (corners := _joined(raw, records, "corners")) is not None:
        raw.coordinates[OrientedBoxes] = corners
    if boxes is None:
        outline = corners if corners is not None else None if raw.has_masks else points
        boxes = np.full((len(raw), 4), np.nan) if outline is None else bounds_of(outline[..., :2])
        raw.box_format, raw.convention = "xywh", "named"
    raw.boxes = boxes


def _take_flags(raw: RawAnnotations, records: Sequence[Record]) -> None:
    assert raw.boxes is not None
    crowd, difficult = (_joined(raw, records, name, 0) for name in ("crowd", "difficult"))
    raw.crowd, raw.difficult = (None if each is None else each != 0 for each in (crowd, difficult))
    if raw.convention == "named" or not looks_normalised(raw.boxes):  # otherwise its unit is unknown
        raw.stated_area = _joined(raw, records, "area", np.nan)
    keys = dict.fromkeys(key for record in records for key in record.object_metadata or ())
    raw.metadata = scalar_columns({key: _by_object(records, key) for key in keys})


def _by_object(records: Sequence[Record], key: str) -> list[Any]:
    parts = (((record.object_metadata or {}).get(key), record.count) for record in records)
    return list(chain.from_iterable(part if part and len(part) == n else [None] * n for part, n in parts))


def _ask_unless_corners(truth: RawAnnotations) -> None:
    """Where many cannot be corners, nothing says whether they begin with a corner or with the centre."""
    assert truth.boxes is not None
    is_reversed = are_reversed(truth.boxes, truth.box_format)
    if (
        truth.convention == "standard"
        and is_reversed.sum() > len(truth) / 5
        and truth.boxes[:, 2:].min() >= 0
    ):
        unit = NORMALISED * looks_normalised(truth.boxes)
        raise AmbiguousInput(
            f"{truth.first_of(is_reversed)}: read as left, top, right and bottom, its corners are reversed.",
            [
                Answer(f"The truth's boxes are {BOX_FORMATS[name]}", {"truth_box_format": name})
                for name in ("xywh" + unit, "cxcywh" + unit)
            ],
            "Otherwise correct them.",
        )
