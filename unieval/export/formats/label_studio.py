"""Label Studio's own JSON."""

import hashlib
from typing import Any

import msgspec
import numpy as np

from unieval.export.editing.json_tree import Json, JsonFile
from unieval.export.formats.drawn import Piece, new_polygons, objects_among, rectangle
from unieval.export.formats.writer import Edit, NewShape, Unwritable, WriteJob, Writer
from unieval.geometry.oriented import turned
from unieval.readers.formats.drawings import Drawing
from unieval.readers.formats.label_studio import LABEL_FIELDS, Result, StudioTask, draw, picture_of

_PLACING = ("x", "y", "width", "height", "rotation", "radiusX", "radiusY", "points")
Region = list[Json]  # a shape and its class can be two results with one id


def box_value(box: np.ndarray, degrees: float, size: np.ndarray) -> dict[str, Any]:
    """In percent of the image. Label Studio turns a box about its top left corner."""
    percent = (100 * np.array([turned(box, degrees)[0], box[2:]]) / size).round(8).ravel().tolist()
    return dict(zip(_PLACING, [*percent, round(degrees, 8)], strict=False))


def polygon_value(points: np.ndarray, size: np.ndarray) -> dict[str, Any]:
    return {"points": (100 * points / size).round(8).tolist()}


def _write(job: WriteJob) -> None:
    file = JsonFile(job.read(job.file))
    results = _results(file.root)
    for image, edits in job.by_image.items():
        own = results[job.images[image]]
        if job.raw.is_classification:
            _choose(own, job.labels_of(image), results)
        else:
            _edit(job, own, edits, results)
    job.written[job.file] = file.to_bytes()


def _results(tasks: Json) -> dict[str, Json]:
    """By image, the results of the annotation that counts."""
    found = {}
    for task in tasks:
        if "data" not in task:
            raise Unwritable("JSON-MIN is an export that Label Studio cannot import again")
        works = [work for key in ("annotations", "completions") for work in task.get(key) or ()]
        if works := [work for work in works if not work.value.get("was_cancelled")]:
            work = max(works[::-1], key=lambda work: bool(work.value.get("ground_truth")))
            if "result" not in work:
                work["result"] = []
            found[picture_of(StudioTask(task["data"].value), "")] = work["result"]
    if not found:
        raise Unwritable("its labels are predictions, not annotations")
    return found


def _choose(own: Json, names: list[str], results: dict[str, Json]) -> None:
    """Each name stays with the control that has it. New ones go to the first."""
    if not list(own):
        model = next(result.value for each in results.values() for result in each)
        own.append(_control(model) | {"value": {"choices": []}})
    had = [result["value"].value.get("choices", []) for result in own]
    new = [name for name in names if not any(name in choices for choices in had)]
    for at, (result, choices) in enumerate(zip(own, had, strict=True)):
        result["value"]["choices"] = [name for name in choices if name in names] + new * (at == 0)


def _control(result: dict[str, Any]) -> dict[str, Any]:
    return {key: result[key] for key in ("from_name", "to_name", "type") if key in result}


def _regions(results: Json) -> list[Region]:
    regions: dict[Any, Region] = {}
    for place, result in enumerate(results):
        regions.setdefault(result.value.get("id") or (place,), []).append(result)
    return list(regions.values())


def _read(drawing: Drawing, region: Region) -> None:
    draw(drawing, [msgspec.convert(result.value, Result, strict=False) for result in region])


def _edit(job: WriteJob, own: Json, edits: list[Edit], results: dict[str, Json]) -> None:
    assert job.raw.sizes is not None
    objects = objects_among(_regions(own), _read, job.raw.sizes[edits[0].image])
    for edit in edits:
        pieces = [] if edit.row is None else objects[job.record(edit.row) - 1]
        region = pieces[0].element if pieces else []
        if edit.removes:
            ids = {result.value.get("id") for result in region} - {None}
            related = (r for r in own if ids & {r.value.get("from_id"), r.value.get("to_id")})
            own.remove(*region, *related)
            continue
        if edit.shape is not None:
            region = _draw(job, own, region, edit, _placing(job, edit.shape, pieces), results)
        for value in (result["value"] for result in region if edit.name is not None):
            for field in filter(value.__contains__, LABEL_FIELDS):
                value[field] = [edit.name]


def _placing(job: WriteJob, shape: NewShape, pieces: list[Piece]) -> dict[str, Any]:
    (polygon,), upright = new_polygons(job, shape, pieces), rectangle(shape)
    if polygon is None and upright:
        return box_value(*upright, shape.scale)
    return polygon_value(np.asarray(shape.corners) if polygon is None else polygon, shape.scale)


def _draw(
    job: WriteJob, own: Json, region: Region, edit: Edit, placing: dict[str, Any], results: dict[str, Json]
) -> Region:
    """A shape belongs to a control of the project, so a new kind of shape copies that of another region."""
    assert edit.shape is not None
    if region and _holds(region, placing):
        for value in (result["value"] for result in region):
            for key in filter(value.__contains__, placing):
                value[key] = placing[key]
        if placing.get("rotation"):
            region[0]["value"]["rotation"] = placing["rotation"]
        return region
    models = (each for some in (own, *results.values()) for each in _regions(some) if _holds(each, placing))
    if (model := next(models, None)) is None and "points" not in placing:
        corners = turned(edit.shape.box, 0)
        return _draw(job, own, region, edit, polygon_value(corners, edit.shape.scale), results)
    if model is None or edit.row is not None:
        raise Unwritable("a fix needs a kind of shape that its label, or the project, does not have")
    width, height = edit.shape.scale.astype(int).tolist()
    id = hashlib.sha256(f"{own}{placing}".encode()).hexdigest()[:10]
    region = []
    for result in (each.value for each in model):
        fields = {field: [] for field in LABEL_FIELDS if field in result["value"]}  # type: ignore[var-annotated]
        if fields or not region:
            size = {"original_width": width, "original_height": height, "image_rotation": 0}
            region.append(own.append({"id": id, **_control(result), **size, "value": placing | fields}))
    return region


def _holds(region: Region, placing: dict[str, Any]) -> bool:
    """Whether a region is of the kind of shape that `placing` describes."""
    value = region[0].value.get("value", {})
    return ("points" if "points" in placing else "height") in value


WRITER = Writer(formats=("Label Studio",), write=_write)
