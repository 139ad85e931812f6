"""Label Studio's own JSON, whole or minimal: a list of tasks, with shapes in percent of the image."""

import re
from typing import Any
from urllib.parse import unquote

import msgspec
import numpy as np

from unieval.core.errors import InputError
from unieval.core.words import counted
from unieval.readers.formats import label_sets
from unieval.readers.formats.drawings import Drawing, Shape, ellipse, from_drawings
from unieval.readers.formats.format import Format, Opening, Request
from unieval.readers.io.files import is_picture
from unieval.readers.io.json_text import json_bytes, parse
from unieval.readers.raw import RawAnnotations

_NAME = "Label Studio"
LABEL_FIELDS = ("rectanglelabels", "polygonlabels", "ellipselabels", "brushlabels", "labels")


class _Value(msgspec.Struct):
    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None
    rotation: float | None = None
    radius_x: float | None = msgspec.field(default=None, name="radiusX")
    radius_y: float | None = msgspec.field(default=None, name="radiusY")
    points: list[tuple[float, float]] | None = None
    rle: Any = None
    choices: list[str] = []
    rectanglelabels: list[str] = []
    polygonlabels: list[str] = []
    ellipselabels: list[str] = []
    brushlabels: list[str] = []
    labels: list[str] = []


class Result(msgspec.Struct):
    id: str | int | None = None
    type: str = ""
    value: _Value = msgspec.field(default_factory=_Value)
    original_width: float | None = None
    original_height: float | None = None
    image_rotation: float | None = None
    score: float | None = None


class _Work(msgspec.Struct):
    """One annotation of a task, or one prediction for it."""

    result: list[Result] = []
    was_cancelled: bool | None = None
    ground_truth: bool | None = None
    score: float | None = None


class StudioTask(msgspec.Struct):
    data: dict[str, Any]
    annotations: list[_Work] = []
    completions: list[_Work] = []  # what older versions call annotations
    predictions: list[_Work | int] = []  # an export can give only their ids


def _is_whole(opening: Opening) -> bool:
    return opening.has_fields("result", "from_name") or opening.has_fields("annotations", "result")


def _recognises(opening: Opening) -> bool:
    is_minimal = opening.has_fields("original_width") and any(map(opening.has_fields, LABEL_FIELDS))
    return opening.json.startswith("[") and (_is_whole(opening) or is_minimal)


def _read(request: Request) -> RawAnnotations:
    source, data = request.title, json_bytes(request.files, request.name)
    is_whole = _is_whole(Opening(request.files, request.name))
    tasks = parse(data, list[StudioTask], source) if is_whole else _from_minimal(data, source)
    predicted = [[work for work in task.predictions if isinstance(work, _Work)] for task in tasks]
    annotated = [
        [work for work in task.annotations + task.completions if not work.was_cancelled] for task in tasks
    ]
    is_predicted = any(predicted) and (request.role == "predictions" or not any(annotated))
    works = predicted if is_predicted else annotated
    done = {
        number: (
            picture_of(task, f"{source}, task {number}"),
            max(each[::-1], key=lambda w: bool(w.ground_truth)),
        )
        for number, (task, each) in enumerate(zip(tasks, works, strict=True), 1)
        if each
    }
    results = [result for _, work in done.values() for result in work.result]
    is_tagged = bool(results) and all(result.type == "choices" for result in results)
    raw = _classes(request, source, done) if is_tagged else _shapes(source, done)
    if lacking := len(tasks) - len(raw.written_images):
        raw.note(
            f"left out {counted(lacking, 'task')} with no {'prediction' if is_predicted else 'annotation'}."
        )
    if several := sum(len(each) > 1 for each in works):
        raw.note(
            f"{counted(several, 'task')} had several results; the one marked as truth, else the last, counts."
        )
    return raw


def _from_minimal(data: bytes, source: str) -> list[StudioTask]:
    """JSON-MIN puts each shape's value and its image's size together, under the name of its control."""
    tasks = []
    for record in parse(data, list[dict[str, Any]], source):
        lists = (value for value in record.values() if isinstance(value, list))
        shapes = [shape for each in lists for shape in each if isinstance(shape, dict)]
        results = [shape | {"value": shape} for shape in shapes if "original_width" in shape]
        tasks.append({"data": record, "annotations": [{"result": results}]})
    return parse(msgspec.json.encode(tasks), list[StudioTask], source)


def picture_of(task: StudioTask, title: str) -> str:
    texts = [unquote(value) for value in task.data.values() if isinstance(value, str)]
    names = (re.sub(r"\?.*", "", text.rpartition("?d=")[2]) for text in texts)
    name = next(filter(is_picture, names), task.data.get("image"))
    if not isinstance(name, str):
        raise InputError(f'{title}: its "data" names no image. Export a project of images.')
    return re.sub(r"^/data/upload/(\d+/)?", "", name)


def _classes(request: Request, source: str, done: dict[int, tuple[str, _Work]]) -> RawAnnotations:
    chosen = {n: [c for result in work.result for c in result.value.choices] for n, (_, work) in done.items()}
    raw = label_sets.from_choices(request, source, _NAME, {n: (done[n][0], chosen[n]) for n in done}, "task")
    if raw.label_sets:  # one score for a set of choices is no label's
        return raw
    numbers = [number for number in done if chosen[number]]
    score = np.array([done[n][1].result[0].score or done[n][1].score for n in numbers], float)
    raw.score = None if np.isnan(score).all() else score
    return raw


def _shapes(source: str, done: dict[int, tuple[str, _Work]]) -> RawAnnotations:
    drawings = []
    for number, (name, work) in done.items():
        sized = next((result for result in work.result if result.original_width), Result())
        drawing = Drawing(name, f"{source}, task {number}", (sized.original_width, sized.original_height))
        # A shape and its class can be two results with one id.
        regions: dict[Any, list[Result]] = {}
        for place, result in enumerate(work.result):
            regions.setdefault(result.id or (place,), []).append(result)
        for results in regions.values():
            draw(drawing, results)
        drawings.append(drawing)
    return from_drawings(drawings, source, _NAME, "xyxy", [])


def draw(drawing: Drawing, results: list[Result]) -> None:
    result, value = results[0], results[0].value
    labels = [label for one in results for name in LABEL_FIELDS for label in getattr(one.value, name)]
    if value.rle is not None:
        raise InputError(
            f'{drawing.title}: brush masks are not supported here. Export the project as "COCO".'
        )
    if value.points is None and value.height is None and value.radius_y is None:
        drawing.skipped.append(result.type or "point")
        return
    sizes = (value.width, value.height) if value.radius_y is None else (value.radius_x, value.radius_y)
    if value.points is None and None in (value.x, value.y, *sizes):
        raise InputError(f"{drawing.title}: a shape's place or size is missing or NaN. Correct it.")
    if len(set(labels)) != 1 or not (result.original_width and result.original_height):
        raise InputError(f"{drawing.title}: a shape needs one class and its image's size. Correct it.")
    if result.image_rotation:
        raise InputError(f'{drawing.title} was labelled on a turned image. Export the project as "COCO".')
    shape, scale = Shape(labels[0], (), score=result.score), np.array(drawing.size, float) / 100
    x, y = value.x or 0, value.y or 0
    if value.points is not None:
        drawing.add_polygon(shape, (np.reshape(value.points, (-1, 2)) * scale).ravel().tolist(), None)
    elif value.radius_y:
        radii = np.array([value.radius_x or 0, value.radius_y]) * scale
        drawing.add_polygon(
            shape, ellipse(((x, y) * scale).tolist(), radii.tolist(), value.rotation or 0), None
        )
    else:
        corners = np.array([[x, y], [x + (value.width or 0), y + (value.height or 0)]]) * scale
        shape.corners = tuple(corners.ravel().tolist())
        shape.turn(value.rotation or 0, pivot=0)
        drawing.add(shape, None)


FORMAT = Format(
    name=_NAME,
    recognises=_recognises,
    read=_read,
    has_scores=lambda opening: (
        not re.search(r'"(annotations|completions)"\s*:\s*\[\s*\{', opening.json) and _is_whole(opening)
    ),
)
