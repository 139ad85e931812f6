"""Tasks for Label Studio, and the labelling interface that they fit."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote
from xml.sax.saxutils import quoteattr

import msgspec
import numpy as np

from unieval.export.formats.label_studio import box_value, polygon_value
from unieval.export.labelling.batch import PICTURES, Region, TaskBatch, Tool
from unieval.geometry.keypoints import Keypoints
from unieval.geometry.masks import Masks
from unieval.geometry.oriented import turned

_LOCAL_FILES = f"/data/local-files/?d={PICTURES}"
# By the type of its results, each control's name and tag.
_CONTROLS = {
    "choices": ("class", "Choices"),
    "rectanglelabels": ("box", "RectangleLabels"),
    "polygonlabels": ("polygon", "PolygonLabels"),
    "keypointlabels": ("keypoint", "KeyPointLabels"),
}
Result = dict[str, Any]


def _files(batch: TaskBatch) -> dict[str, bytes]:
    tasks = [_task(batch, image) for image in batch.images.tolist()]
    works = (work for task in tasks for work in (*task["predictions"], *task.get("annotations", ())))
    kinds = {result["type"] for work in works for result in work["result"]}
    return {"tasks.json": msgspec.json.encode(tasks), "interface.xml": _interface(batch, kinds).encode()}


def _task(batch: TaskBatch, image: int) -> dict[str, Any]:
    start = _LOCAL_FILES if batch.image_url is None else batch.image_url
    data = {"image": start + quote(batch.file_names[image])}
    data |= {"comment": batch.comment(image) or ""} if batch.comments else {}
    regions = batch.predictions(image)
    prediction: dict[str, Any] = {"model_version": "unieval", "result": _results(batch, image, regions, "p")}
    if scores := [region.score for region in regions if region.score is not None]:
        prediction["score"] = round(float(np.mean(scores)), 6)
    labels = [{"result": _results(batch, image, batch.labels(image), "t")}]
    return {"data": data, "predictions": [prediction]} | (
        {"annotations": labels} if batch.with_labels else {}
    )


def _results(batch: TaskBatch, image: int, regions: list[Region], side: str) -> list[Result]:
    if not batch.dataset.task.has_shapes:
        return [_result(f"{side}{image}", "choices", {}, [each.name for each in regions])] * bool(regions)
    size = batch.size(image)
    stated = (
        {} if batch.dataset.normalised else {"original_width": int(size[0]), "original_height": int(size[1])}
    )
    unit = np.ones(2) if batch.dataset.normalised else size
    return [
        result | stated | {"image_rotation": 0} | ({} if region.score is None else {"score": region.score})
        for at, region in enumerate(regions)
        for result in _shapes(f"{side}{image}_{at}", region, unit)
    ]


def _shapes(id: str, region: Region, size: np.ndarray) -> Iterator[Result]:
    """Label Studio refuses a percentage below 0 or above 100, so shapes end at the image's edge."""
    if region.polygon is not None:
        yield _result(id, "polygonlabels", polygon_value(region.polygon.clip(0, size), size), [region.name])
    elif region.box is not None:
        low, high = region.box[:2].clip(0, size), (region.box[:2] + region.box[2:]).clip(0, size)
        value = box_value(
            region.box if region.degrees else np.hstack([low, high - low]), region.degrees, size
        )
        if all(0 <= value[key] <= 100 for key in ("x", "y", "width", "height")):
            yield _result(id, "rectanglelabels", value, [region.name])
        else:
            corners = turned(region.box, region.degrees).clip(0, size)
            yield _result(id, "polygonlabels", polygon_value(corners, size), [region.name])
    for at, (name, point) in enumerate(region.points.items()):
        x, y = (100 * point.clip(0, size) / size).round(8).tolist()
        yield _result(f"{id}_{at}", "keypointlabels", {"x": x, "y": y, "width": 0.5}, [name]) | {
            "parentID": id
        }


def _result(id: str, kind: str, value: dict[str, Any], names: list[str]) -> Result:
    return {
        "id": id,
        "from_name": _CONTROLS[kind][0],
        "to_name": "image",
        "type": kind,
        "value": value | {kind: names},
    }


def _interface(batch: TaskBatch, kinds: set[str]) -> str:
    dataset, shapes = batch.dataset, batch.dataset.objects.shapes
    if not dataset.task.has_shapes:
        kinds = {"choices"}
    else:
        kinds = kinds | {"polygonlabels" if isinstance(shapes, Masks) else "rectanglelabels"}
    names = dict.fromkeys(kinds, dataset.classes.names)
    if isinstance(shapes, Keypoints):
        names["keypointlabels"] = shapes.skeleton.names
    lines = ['<Text name="comment" value="$comment"/>'] * bool(batch.comments)
    lines.append('<Image name="image" value="$image" zoom="true"/>')
    for kind, (control, tag) in ((kind, _CONTROLS[kind]) for kind in _CONTROLS if kind in names):
        several = ' choice="multiple"' * dataset.task.is_multilabel
        child = "Choice" if kind == "choices" else "Label"
        lines.append(f'<{tag} name="{control}" toName="image"{several}>')
        lines += [*(f"  <{child} value={quoteattr(name)}/>" for name in names[kind]), f"</{tag}>"]
    return "<View>\n" + "".join(f"  {line}\n" for line in lines) + "</View>\n"


TOOL = Tool("Label Studio", _files, needs_pixels=False)
