"""An object an image: Ultralytics' `Results`, supervision's classes, and a pipeline's list of dicts."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from unieval.core.errors import InputError
from unieval.core.words import examples
from unieval.readers.formats.listed.records import Record
from unieval.readers.io.arrays import as_array
from unieval.readers.io.files import is_picture
from unieval.readers.memory.dicts import extra_columns
from unieval.readers.memory.shapes import as_keypoints, as_masks, as_runs, size_of, without_letterbox

_MADE_UP_NAME = re.compile(r"image\d+\.jpg")  # what Ultralytics calls an array, anew in each batch
_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def is_ultralytics(item: Any) -> bool:
    return hasattr(item, "orig_shape") and hasattr(item, "names")


def is_supervision(item: Any) -> bool:
    return hasattr(item, "class_id") and any(hasattr(item, name) for name in ("xyxy", "xy", "confidence"))


def is_pipeline_result(item: Any) -> bool:
    return (
        isinstance(item, list)
        and bool(item)
        and isinstance(item[0], Mapping)
        and any(key in item[0] for key in ("score", "scores"))
    )


def ultralytics_path(result: Any) -> str | None:
    """The picture's file, if it has one to itself."""
    path = str(result.path or "")
    is_made_up = _MADE_UP_NAME.fullmatch(path) and not os.path.isfile(path)
    return path if is_picture(path) and not is_made_up else None


def from_ultralytics(result: Any) -> Record:
    height, width = map(int, result.orig_shape[:2])
    names = result.names.items() if isinstance(result.names, Mapping) else enumerate(result.names)
    record = Record(
        format="Ultralytics' Results",
        name=ultralytics_path(result),
        size=(width, height),
        names=_shared(tuple(names)),
        convention="named",
    )
    probs, turned, masks, points = (getattr(result, a, None) for a in ("probs", "obb", "masks", "keypoints"))
    if probs is not None:
        record.class_scores = as_array(probs.data, "probs").copy()
        return record
    found = result.boxes if turned is None else turned
    if found is None:
        raise InputError("it holds no boxes, masks, keypoints or probabilities. Give label maps as arrays.")
    columns = {"boxes": found.xyxy} if turned is None else {"corners": turned.xyxyxyxy}
    if masks is not None and tuple(masks.data.shape[1:]) == (height, width):
        record.masks = as_masks(masks.data)
    elif masks is not None:
        padded = as_array(masks.data, "masks")
        record.masks = [as_runs(without_letterbox(mask, height, width)) for mask in padded]
        record.note = "masks were stretched to their images' size. With retina_masks=True they are sharper."
    if points is not None and len(found.cls):
        columns["keypoints"] = as_keypoints(points.data, None)
    return record.fill(columns | {"labels": found.cls, "scores": found.conf})


@lru_cache(maxsize=8)
def _shared(names: tuple[tuple[int, str], ...]) -> dict[int, str]:
    """One dict for all the images of a model."""
    return {int(number): str(name) for number, name in names}


def from_supervision(found: Any) -> Record:
    record, data = Record(format="supervision"), getattr(found, "data", None) or {}
    columns = {"labels": found.class_id, "crowd": data.get("iscrowd"), "area": data.get("area")}
    if hasattr(found, "xyxy"):
        record.convention = "named"
        record.masks = None if found.mask is None else as_masks(found.mask)
        record.size = size_of(record.masks)
        columns = {"boxes": found.xyxy, "corners": data.get("xyxyxyxy"), "scores": found.confidence} | columns
    elif hasattr(found, "xy"):
        points = as_keypoints(found.xy, None)
        if getattr(found, "visible", None) is not None and points.size:
            points[..., 2] *= found.visible
        columns |= {"keypoints": points, "scores": getattr(found, "detection_confidence", None)}
    elif found.confidence is not None and np.array_equal(
        found.class_id, np.arange(max(len(found.class_id), 2))
    ):
        record.class_scores = np.array(found.confidence)
        return record
    else:
        columns["scores"] = found.confidence
    record.fill(columns)
    if "class_name" in data:
        _name_classes(record, [str(name) for name in data["class_name"]])
    record.object_metadata = extra_columns(data, record.count, ("class_name", "iscrowd", "area"))
    return record


def _name_classes(record: Record, names: list[str]) -> None:
    pairs = set() if record.labels is None else set(zip(record.labels.tolist(), names, strict=False))
    if pairs and len(dict(pairs)) == len(pairs):
        record.names = {int(number): name for number, name in pairs}
    else:
        record.fill({"labels": names})


def from_pipeline(found: Sequence[Mapping[str, Any]]) -> Record:
    """Hugging Face's pipelines and pose results, which have a dict an object."""
    record = Record(format="Hugging Face's results", convention="named")
    if not found:
        return record
    try:
        if "keypoints" in found[0]:
            record.note = "each pose's score was taken as the mean of its keypoints' scores."
            scores = [as_array(each["scores"], "scores").mean() for each in found]
            points = as_keypoints([each["keypoints"] for each in found], None)
            return record.fill({"keypoints": points, "scores": scores})
        columns: dict[str, Any] = {"labels": [each["label"] for each in found]}
        if found[0]["score"] is not None:
            columns["scores"] = [each["score"] for each in found]
        if "box" in found[0]:
            columns["boxes"] = [[each["box"][corner] for corner in _CORNERS] for each in found]
        elif "mask" in found[0]:
            record.masks = [as_runs(each["mask"]) for each in found]
            record.size = size_of(record.masks)
        elif len(found[0]) > 2:
            raise KeyError("box")
    except (KeyError, TypeError, IndexError) as error:
        raise InputError(
            f'its dicts have {examples(found[0], 6)}. Give each a "label", a "score", and a "box" with '
            f"{examples(_CORNERS, 4)}."
        ) from error
    return record.fill(columns)
