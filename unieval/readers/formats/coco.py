"""A whole COCO document: the truth, or predictions with scores and ids of their own."""

import re
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from unieval.core.dataset import FREQUENCIES
from unieval.core.errors import InputError
from unieval.core.reading import Role
from unieval.core.words import counted, examples
from unieval.readers import limits
from unieval.readers.formats.attributes import scalar_columns
from unieval.readers.formats.coco_records import (
    Annotation,
    ascending,
    collect,
    id_order,
    read_results,
    refuse_other_kinds,
)
from unieval.readers.formats.coco_shapes import turn_boxes
from unieval.readers.formats.format import Format, Opening, Request
from unieval.readers.formats.skeleton import from_category
from unieval.readers.io.json_text import JsonSource, json_bytes, parse, to_json
from unieval.readers.keys import Key, as_key, places, repeated
from unieval.readers.raw import RawAnnotations, supercategories

_IMAGE_FIELDS = {"id", "file_name", "width", "height", "license", "date_captured", "url", "path"}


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
    frequency: Any = None
    keypoints: Any = None
    skeleton: Any = None
    sigmas: Any = None


class PlainDocument(msgspec.Struct):
    annotations: list[PlainAnnotation]
    images: msgspec.Raw = msgspec.Raw(b"[]")
    categories: list[Category] = []


class Document(PlainDocument):
    annotations: list[Annotation]  # type: ignore[assignment]


class _Fields(msgspec.Struct):
    annotations: list[dict[str, msgspec.Raw]]


def read_document(data: bytes, source: str, role: Role, reread: Callable[[], bytes]) -> RawAnnotations:
    """A COCO file with its own images and categories."""
    try:
        document, extras = msgspec.json.decode(data, type=PlainDocument, strict=False), pd.DataFrame()
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError):
        refuse_other_kinds(data, source)
        document = parse(data, Document, source)
        extras = (
            _object_metadata(data, source) if role == "truth" or b'"rotation"' in data else pd.DataFrame()
        )
    annotations = document.annotations
    raw = collect([annotations], source).raw("COCO", "annotation")
    if "rotation" in extras:
        turn_boxes(raw, pd.to_numeric(extras.pop("rotation"), errors="coerce").fillna(0).to_numpy(float))
    if posed := next((category for category in document.categories if category.keypoints), None):
        raw.skeleton = from_category(posed.keypoints, posed.skeleton, posed.sigmas)
    _list_images(raw, document.images)
    _list_classes(raw, document.categories)
    if role == "truth":
        raw.crowd = _crowds(raw, annotations, is_cvat="occluded" in extras)
        raw.stated_area = np.array([annotation.area for annotation in annotations], float)
        if "is_group_of" in extras:
            raw.protocol = raw.protocol or "open_images"
            raw.crowd |= extras.pop("is_group_of").isin([1, True]).to_numpy()
        if "difficult" in extras:  # exported VOC truth also marks these as crowds, for pycocotools to ignore
            raw.difficult = raw.crowd & extras["difficult"].isin([1, True]).to_numpy()
            raw.crowd &= ~raw.difficult
            extras = extras.drop(columns="difficult") if raw.difficult.any() else extras
        is_skipped = (
            np.array([annotation.ignore in (1, "1") for annotation in annotations], bool) & ~raw.crowd
        )
        if is_skipped.any():
            raw.difficult = is_skipped if raw.difficult is None else raw.difficult | is_skipped
            raw.note(f'nobody has to find the {counted(int(is_skipped.sum()), "object")} marked "ignore".')
        raw.record, raw.metadata, raw.document = np.arange(len(raw)), extras, reread
    return raw


def _crowds(raw: RawAnnotations, annotations: Sequence[Annotation], is_cvat: bool) -> np.ndarray:
    """CVAT and some converters set `iscrowd` to say that a mask is run-length encoded."""
    crowd = np.array([bool(annotation.iscrowd) for annotation in annotations], bool)
    marked = [annotations[row].segmentation for row in np.flatnonzero(crowd).tolist()]
    is_every_mask = len(marked) == len(crowd) > 1 and raw.has_masks
    if marked and (is_every_mask or (is_cvat and all(bytes(shape).startswith(b"{") for shape in marked))):
        raw.note(
            f"every run-length mask is marked as a crowd ({counted(len(marked), 'mask')}), so they were "
            "read as single objects."
        )
        crowd[:] = False
    return crowd


def _list_images(raw: RawAnnotations, text: msgspec.Raw) -> None:
    images: list[Image] = parse(text, list[Image], f'{raw.source}, "images"')
    if not images:
        return
    written = [as_key(image.id) for image in images]
    first_with_id: dict[Key, int] = {}
    for index, key in enumerate(written):
        if images[first_with_id.setdefault(key, index)].file_name != images[index].file_name:
            raise InputError(f"{raw.source}: two images have the id {key}. Give each its own id.")
    ids = ascending(first_with_id)
    order = [first_with_id[key] for key in ids]
    raw.image = places(raw.image_ids or (), ids)[raw.image]
    raw.refuse(raw.image < 0, 'its "image_id" is not among "images". Add the image, or remove the record.')
    listed = [images[index] for index in order]
    raw.image_ids = ids
    names = [image.file_name or (image.coco_url or "").rpartition("/")[2] for image in listed]
    raw.image_names = [name or str(key) for name, key in zip(names, ids, strict=True)] if any(names) else None
    raw.sizes = np.array([(image.width or None, image.height or None) for image in listed], float)
    fields = parse(text, list[dict[str, Any]], raw.source)
    extra = [key for key in dict.fromkeys(chain.from_iterable(fields)) if key not in _IMAGE_FIELDS]
    _list_checked_classes(raw, [fields[index] for index in order], extra)
    raw.image_metadata = scalar_columns(
        {key: [fields[index].get(key) for index in order] for key in extra if not key.endswith("_url")}
    )


def _list_checked_classes(raw: RawAnnotations, images: list[dict[str, Any]], fields: list[str]) -> None:
    """LVIS's lists of classes by image, or the one that Open Images' truth is exported with."""

    def lists(field: str) -> dict[int, list[Key]]:
        found = {}
        for row, image in enumerate(images):
            ids = image.get(field) or []
            kinds = set(map(type, ids)) if isinstance(ids, list) else {object}
            if not kinds <= {int, float, str}:
                raise InputError(
                    f'{raw.source}, image {image["id"]}: its "{field}" is no list of category ids. Write it '
                    "as in [3, 17]."
                )
            found[row] = ids if kinds == {int} else list(map(as_key, ids))
        return found

    if "neg_category_ids" in fields or "not_exhaustive_category_ids" in fields:
        raw.protocol = "lvis"
        raw.checked, raw.partly_labelled = lists("neg_category_ids"), lists("not_exhaustive_category_ids")
    elif "verified_category_ids" in fields:
        raw.protocol, raw.checked = "open_images", lists("verified_category_ids")


def _list_classes(raw: RawAnnotations, categories: list[Category]) -> None:
    if not categories:
        return
    categories = list({(as_key(category.id), category.name): category for category in categories}.values())
    categories.sort(key=lambda category: id_order(as_key(category.id)))
    categories = _without_parent_class(categories, raw.class_ids or ())
    ids = [as_key(category.id) for category in categories]
    if (twice := repeated(ids)) is not None:
        raise InputError(f"{raw.source}: two categories have the id {twice}. Give each its own id.")
    raw.label = places(raw.class_ids or (), ids)[raw.label]
    raw.refuse(raw.label < 0, f'its "category_id" is not among "categories" ({examples(ids)}). Add it there.')
    raw.class_ids, raw.class_names = ids, None
    if any(category.name is not None for category in categories):
        raw.class_names = [str(c.id if c.name in (None, "") else c.name) for c in categories]
    raw.groups = supercategories([category.supercategory for category in categories])
    by_letter = {name[0]: name for name in FREQUENCIES}
    frequency = [by_letter.get(str(category.frequency)) for category in categories]
    raw.frequency = dict(zip(ids, frequency, strict=True)) if any(frequency) else None


def _without_parent_class(categories: list[Category], used: Sequence[Key]) -> list[Category]:
    """Roboflow lists the project's name as class 0, the parent of all others, and never annotates it."""
    first, *others = categories
    is_parent = first.id == 0 and 0 not in used and {other.supercategory for other in others} == {first.name}
    return others if is_parent and first.name is not None else categories


def _object_metadata(data: bytes, source: str) -> pd.DataFrame:
    records = parse(data, _Fields, source).annotations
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


def read_in_memory(data: Any, source: str, role: Role) -> RawAnnotations:
    """A COCO dict, or a list of results."""
    if not isinstance(data, dict):
        return read_results(to_json([_fit_for_json(record) for record in data], source), source)
    if isinstance(data.get("annotations"), list):
        data = {**data, "annotations": [_fit_for_json(record) for record in data["annotations"]]}
    text = to_json(data, source)
    return read_document(text, source, role, lambda: text)


def _fit_for_json(record: Any) -> Any:
    """JSON would write a score of None as it does NaN, and pycocotools' masks, which are bytes, as base64."""
    if not isinstance(record, dict):
        return record
    if record.get("score", 0) is None:
        record = {key: value for key, value in record.items() if key != "score"}
    mask = record.get("segmentation")
    if isinstance(mask, dict) and isinstance(mask.get("counts"), bytes):
        return {**record, "segmentation": {**mask, "counts": mask["counts"].decode("latin-1")}}
    return record


def _recognises(opening: Opening) -> bool:
    if opening.top_keys is not None:
        return "shapes" not in opening.top_keys and not {"annotations", "images"}.isdisjoint(opening.top_keys)
    is_lines = re.match(r"\{.*\}\s*[\r\n]\s*\{", opening.json)
    has_section = re.search(r'"(images|annotations|categories|info|licenses)"\s*:\s*[\[{]', opening.json)
    return (
        opening.json.startswith("{")
        and bool(has_section)
        and not is_lines
        and not opening.has_fields("shapes")
    )


def _read(request: Request) -> RawAnnotations:
    name = request.name
    reread = JsonSource(request.files.only([name]), name)
    return read_document(json_bytes(request.files, name), request.title, request.role, reread)


def _has_scores(opening: Opening) -> bool:
    return re.search(r'"score"\s*:\s*0?\.?0?\.\d', opening.files.text(opening.name)) is not None


FORMAT = Format(name="COCO", recognises=_recognises, read=_read, has_scores=_has_scores)
