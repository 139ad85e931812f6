"""Which kind of thing each side is. Lists with an item an image become records, and tensors arrays."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from unieval.core.errors import InputError, located
from unieval.readers.formats.listed.box_arrays import ORDERS
from unieval.readers.formats.listed.records import Record, Records
from unieval.readers.io.arrays import as_array, is_array
from unieval.readers.io.files import is_stored
from unieval.readers.memory import data_sets, dicts, objects
from unieval.readers.options import Options
from unieval.tasks import TASKS

TRUTH, PREDICTIONS = "The ground truth", "The predictions"


def as_sides(truth: Any, predictions: Any, options: Options) -> tuple[Any, Any, Any]:
    """Both sides as the readers take them, and any pictures that came with them."""
    pictures = None
    if data_sets.is_hugging_face(truth) or data_sets.is_supervision_set(truth):
        truth, pictures = _from_data_set(truth, TRUTH)
    has_columns = bool(options.truth_columns or options.columns)
    truth, predictions = as_side(truth, TRUTH, has_columns), as_side(predictions, PREDICTIONS, has_columns)
    if not has_columns and (isinstance(truth, Records) or isinstance(predictions, Records)):
        truth, predictions = (
            as_side(truth, TRUTH, is_batch=True),
            as_side(predictions, PREDICTIONS, is_batch=True),
        )
    truth, predictions = as_boxes(truth, predictions, options.task)
    if isinstance(truth, Records) and pictures is None:
        lists = (side.pictures for side in (truth, predictions) if isinstance(side, Records))
        pictures = next((each for each in lists if each and len(each) == len(truth.items)), None)
        if truth.pictures is None and any(record.key is not None for record in truth.items):
            pictures = None  # the predictions' may be in another order
    return truth, predictions, pictures


def as_side(source: Any, title: str, has_columns: bool = False, is_batch: bool = False) -> Any:
    """What is no list with an item an image stays as it is. With `is_batch`, no list of dicts is a table."""
    if isinstance(source, list | tuple):
        return _from_list(source, title, has_columns, is_batch)
    if source is None or is_stored(source) or isinstance(source, Records):
        return source
    if is_array(source):
        return source if source.ndim > 2 else as_array(source, title)  # maps are fetched one at a time
    if isinstance(source, Mapping):
        return _from_mapping(source, title)
    if data_sets.is_hugging_face(source) or data_sets.is_supervision_set(source):
        return _from_data_set(source, title)[0]
    if objects.is_ultralytics(source) or objects.is_supervision(source):
        return _from_list([source], title, has_columns, is_batch)
    if isinstance(source, Iterator):
        first = list(islice(source, 1))
        if first and objects.is_ultralytics(first[0]):  # a stream, whose pixels must not pile up
            return _records(chain(first, source), objects.from_ultralytics, title)
        return _from_list([*first, *source], title, has_columns, is_batch)
    return source


def _from_list(source: Sequence[Any], title: str, has_columns: bool, is_batch: bool) -> Any:
    for item in source:
        if convert := _converter(item):
            is_table = not is_batch and convert is dicts.from_dict and _is_table_row(item, has_columns)
            return source if is_table else _records(source, convert, title)
        if not _is_blank(item):
            break
    if is_batch and source and all(isinstance(item, Mapping) and _is_blank(item) for item in source):
        return _records(source, dicts.from_dict, title)
    if source and hasattr(source[0], "getbands"):  # label maps, as PIL opens them
        return [np.asarray(each) for each in source]
    return source


def _converter(item: Any) -> Callable[[Any], Record] | None:
    if dicts.holds_shapes(item):
        return dicts.from_dict
    if objects.is_ultralytics(item):
        return objects.from_ultralytics
    if objects.is_supervision(item):
        return objects.from_supervision
    return objects.from_pipeline if objects.is_pipeline_result(item) else None


def _is_blank(item: Any) -> bool:
    """An image with no objects, which does not show what the others are."""
    if isinstance(item, Mapping):
        return set(item) <= {"image_id"}
    return item is None or (isinstance(item, list) and not item)


def _is_table_row(item: Mapping[str, Any], has_columns: bool) -> bool:
    """Plain values with a name among them, as from JSON, are read as the table that their file would be."""
    if not {"masks", "keypoints", "segments_info"}.isdisjoint(item):
        return False
    if has_columns:
        return any(isinstance(value, str) for value in item.values())
    is_plain = all(isinstance(value, str | int | float | list | dict | None) for value in item.values())
    is_named = any(isinstance(value, str) for value in item.values())
    return is_plain and (is_named or not {"boxes", "labels"} <= item.keys())


def _from_mapping(source: Mapping[Any, Any], title: str) -> Any:
    if "pred_boxes" in source or "masks_queries_logits" in source:
        raise InputError(
            f"{title}: these are a model's raw outputs. Give what its processor's post_process method "
            "returns, with threshold=0 and the images' target_sizes."
        )
    if is_array(source.get("logits")):
        return as_side(source["logits"], title)
    first = next(iter(source.values()), None)
    if dicts.holds_shapes(source) and not dicts.holds_shapes(first) and "annotations" not in source:
        return _records([source], dicts.from_dict, title)
    if (convert := _converter(first)) is None or "annotations" in source:
        return source
    found = _records(source.values(), convert, title)
    for key, record in zip(source, found.items, strict=True):
        record.id, record.name = (None, key) if isinstance(key, str) else (dicts.as_id(key), None)
    return found


def _from_data_set(source: Any, title: str) -> tuple[Any, Any]:
    read = (
        data_sets.from_hugging_face if data_sets.is_hugging_face(source) else data_sets.from_supervision_set
    )
    with located(title):
        items, pictures = read(source)
    return Records(items) if not items or isinstance(items[0], Record) else items, pictures


def _records(items: Iterable[Any], convert: Callable[[Any], Record], title: str) -> Records:
    records: list[Record] = []
    pictures = []
    for item in items:
        try:
            records.append(convert(item))
        except InputError as error:
            raise InputError(f"{title}, image {len(records) + 1}: {error}") from error
        except (AttributeError, TypeError, KeyError) as error:
            raise InputError(
                f"{title}, image {len(records) + 1}: this {type(item).__name__} cannot be read as the others "
                f"are ({error}). Give every image in one form."
            ) from error
        if convert is not dicts.from_dict or "image" in item:
            pictures.append(_picture_of(item))
    is_pictured = len(pictures) == len(records) and all(each is not None for each in pictures)
    return Records(records, pictures if is_pictured else None)


def _picture_of(item: Any) -> Any:
    if objects.is_ultralytics(item):
        pixels = getattr(item, "orig_img", None)  # blue, green and red
        path = objects.ultralytics_path(item)
        return path or (None if pixels is None else as_array(pixels, "orig_img")[..., ::-1])
    picture = item.get("image") if isinstance(item, Mapping) else None
    return picture if hasattr(picture, "getbands") else None


def as_boxes(truth: Any, predictions: Any, task: str | None) -> tuple[Any, Any]:
    """An N × 5 or N × 6 array an image. Label maps of that width have the same shapes on both sides."""
    sides = [truth, predictions]
    are_read = isinstance(truth, Records) and isinstance(predictions, Records)
    if are_read or (task in TASKS and not TASKS[task].has_objects):
        return truth, predictions
    if [_width(side) for side in sides] == [5, 6] and truth.max(initial=0) > 1:  # one image, and no flags
        sides = [[truth], [predictions]]
    shapes = [_table_shapes(side) for side in sides]
    if shapes[0] and shapes[0] == shapes[1] and any(shape[0] for shape in shapes[0]) and not task:
        return truth, predictions
    for at, title in enumerate((TRUTH, PREDICTIONS)):
        side, other = sides[at], sides[1 - at]
        has_boxes = bool(shapes[1 - at]) or (isinstance(other, Records) and other.are_of_objects)
        if shapes[at] and (has_boxes or task or _holds_floats(side)):
            sides[at] = _records(side, _from_table, title)
        elif has_boxes and isinstance(side, list | tuple) and side and all(map(_is_blank, side)):
            sides[at] = _records(side, lambda item: dicts.from_dict(item or {}), title)
        elif _width(side) in ORDERS and (has_boxes or task):
            if isinstance(other, Records) and len(other.items) > 1:
                raise InputError(
                    f"{title}: one array does not say whose each box is. Give one for each image."
                )
            sides[at] = _records([side], _from_table, title)
    return sides[0], sides[1]


def _width(side: Any) -> int | None:
    return side.shape[1] if is_array(side) and side.ndim == 2 and side.dtype.kind in "fiu" else None


def _table_shapes(side: Any) -> list[tuple[int, ...]] | None:
    if is_array(side):
        return [tuple(side.shape[1:])] * len(side) if side.ndim == 3 and side.shape[2] in ORDERS else None
    if not isinstance(side, list | tuple) or all(map(_is_blank, side)):
        return None
    shapes = []
    for shape in map(_shape, side):
        if shape[:1] != (0,) and not (len(shape) == 2 and shape[1] in ORDERS):
            return None
        shapes.append(shape)
    return shapes


def _shape(item: Any) -> tuple[int, ...]:
    """Of an array, or of lists by their first items."""
    if isinstance(item, list | tuple):
        return (len(item), *(_shape(item[0]) if item else ()))
    return (0,) if item is None else tuple(item.shape) if is_array(item) else ()


def _holds_floats(side: Any) -> bool:
    return any(not is_array(item) or "float" in str(item.dtype) for item in side if not _is_blank(item))


def _from_table(table: Any) -> Record:
    return Record(format="Arrays of boxes").fill({"table": [] if table is None else table})
