"""A quick way through the commonest large file: COCO results in which every record is alike.

Any other file, and any fault, is left to the general reader.
"""

from typing import Any

import numpy as np

from unieval.readers import limits
from unieval.readers.formats.coco_records import CocoColumns, CocoRecord
from unieval.readers.formats.coco_shapes import FIELDS, Numbers
from unieval.readers.io.alike_records import HEAD_BYTES, RecordPattern
from unieval.readers.io.files import UNREADABLE, Files
from unieval.readers.masks import Runs
from unieval.readers.raw import RawAnnotations

_SMALL_BYTES = 2**18
_SIZE, _COUNTS = "segmentation.size[]", "segmentation.counts"
_NEEDED = {"image_id", "category_id", "score"}
_NUMBERS = {*_NEEDED, "bbox[]", _SIZE, *(f"{name}[]" for name in FIELDS)}
_TEXTS = {"image_id", "category_id", "file_name", "category_name", _COUNTS}


def read_results(files: Files, name: str) -> RawAnnotations | None:
    source, size = files.title(name), files.size(name)
    if not _SMALL_BYTES < size <= limits.FILE_BYTES:
        return None
    count = 0

    def check(so_far: int) -> None:
        nonlocal count
        limits.check(count := so_far, limits.ANNOTATIONS, source, "records")

    try:
        layout = RecordPattern.of(files.head(name, HEAD_BYTES))
        if not _is_usual(layout):
            return None
        with files.open(name) as stream:
            records = _records(layout.columns(stream, size, check))
    except UNREADABLE:
        limits.check(count, limits.ANNOTATIONS, source, "records")
        return None
    return records.raw(source, "COCO results", "record")


def _is_usual(layout: RecordPattern) -> bool:
    widths = layout.widths
    is_read = {path: path.split(".")[0].split("[")[0] in CocoRecord.__struct_fields__ for path in widths}
    return (
        all(path in (_TEXTS if is_text else _NUMBERS) for path, is_text in layout.values if is_read[path])
        and widths.keys() >= _NEEDED
        and widths.get("bbox[]", 4) == 4
        and (widths.get(_SIZE), widths.get(_COUNTS)) in ((None, None), (2, 1))
    )


def _records(columns: dict[str, Any]) -> CocoColumns:
    score = columns["score"][:, 0]
    images, classes = (
        np.array(ids, object) if isinstance(ids, list) else _whole(ids[:, 0])
        for ids in (columns["image_id"], columns["category_id"])
    )
    sizes = _whole(columns[_SIZE]) if _SIZE in columns else np.empty((0, 2))

    def shapes() -> list[Any]:
        return list(map(Runs, zip(*sizes.T.tolist(), strict=True), columns[_COUNTS]))

    def names(ids: np.ndarray, field: str) -> dict[Any, Any]:
        return dict(zip(ids.tolist(), columns[field], strict=True)) if field in columns else {}

    return CocoColumns(
        images=images,
        classes=classes,
        boxes=columns["bbox[]"] if "bbox[]" in columns else np.full((len(score), 4), np.nan),
        score=score,
        shapes=shapes,
        with_shape=len(sizes),
        further={name: Numbers.of_table(columns[f"{name}[]"]) for name in FIELDS if f"{name}[]" in columns},
        file_names=names(images, "file_name"),
        class_names=names(classes, "category_name"),
    )


def _whole(numbers: np.ndarray) -> np.ndarray:
    """Past 53 bits, a float may not be the number that was written."""
    largest = max(-numbers.min(), numbers.max())
    if largest >= 2**53:
        raise ValueError("too large")
    whole = numbers.astype(np.int32 if largest < 2**31 else np.int64)
    if (whole != numbers).any():
        raise ValueError("not whole")
    return whole
