"""The workloads as files, written once into a cache folder.

`python -m benchmarks.workloads NAME [SCALE]` writes one and prints its paths.
"""

import hashlib
import shutil
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFilter
from pycocotools import mask as rle

from benchmarks.scenes import Scenes, Shape, detect, scenes

_HERE = Path(__file__).parent
_VERSION = hashlib.sha256(
    b"".join((_HERE / n).read_bytes() for n in ("scenes.py", "workloads.py", "geometries.py"))
).hexdigest()
CACHE = _HERE.parent / ".benchmarks_cache" / _VERSION[:8]
_BATCH = 5000  # images generated at a time
_MASKS_AN_IMAGE = 20

STANDARD = Shape(5000)
SHAPES = {
    "standard": STANDARD,
    "large": Shape(50_000),
    "huge": Shape(100_000),
    "crowded": Shape(250, 150, 2000, typical_side=0.06, even=True),
    "one image": Shape(1, 10_000, 10_000, classes=3, size=(8000, 6000), typical_side=0.005, even=True),
    "many classes": Shape(5000, classes=1200),
    "shuffled": STANDARD,
    "4K": Shape(1000, size=(3840, 2160)),
}


@dataclass(frozen=True)
class Workload:
    truth: Path
    predictions: Path
    rival: Path | None = None  # a second model
    images: Path | None = None
    task: str | None = None
    classes: Path | None = None

    @property
    def options(self) -> dict[str, Any]:
        """Keywords of `unieval.evaluate`."""
        given = {"images": self.images, "task": self.task, "classes": self.classes}
        return {name: value for name, value in given.items() if value}


def _batches(name: str, scale: float) -> Iterator[tuple[int, Scenes]]:
    """Each batch's first image, which is also its seed, and its scenes."""
    shape = SHAPES[name]
    if shape.images == 1:
        count = max(round(shape.predictions * scale), 50)
        yield 0, scenes(replace(shape, objects=count, predictions=count), 0)
        return
    images = max(round(shape.images * scale), 10)
    for first in range(0, images, _BATCH):
        yield first, scenes(replace(shape, images=min(_BATCH, images - first)), first)


def as_records(**columns: Any) -> list[dict[str, Any]]:
    values = (each.tolist() if isinstance(each, np.ndarray) else each for each in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)]


def _file_name(image: int) -> str:
    return f"{image + 1:06}.jpg"


def _class_name(label: int) -> str:
    return f"class {label:02}"


def _write_truth(name: str, scale: float, path: Path) -> None:
    images, parts, count = [], [], 0
    for first, batch in _batches(name, scale):
        (width, height), objects = batch.shape.size, batch.objects
        rows = range(first, first + batch.shape.images)
        listed = as_records(id=[row + 1 for row in rows], file_name=map(_file_name, rows), **batch.metadata)
        images += [image | {"width": width, "height": height} for image in listed]
        polygons = objects.polygons()
        x, y = polygons[:, ::2], polygons[:, 1::2]
        annotations = as_records(
            id=count + 1 + np.arange(len(polygons)),
            image_id=first + 1 + objects.image,
            category_id=objects.label + 1,
            bbox=objects.box.round(2),
            area=(np.abs((x * np.roll(y, 1, 1) - y * np.roll(x, 1, 1)).sum(axis=1)) / 2).round(2),
            iscrowd=batch.crowd.astype(int),
            segmentation=polygons.round(2)[:, None],
        )
        count += len(annotations)
        parts.append(msgspec.json.encode(annotations)[1:-1])
    categories = [
        {"id": label + 1, "name": _class_name(label), "supercategory": f"group {label // 8}"}
        for label in range(SHAPES[name].classes)
    ]
    annotated = msgspec.Raw(b"[%b]" % b",".join(parts))
    path.write_bytes(
        msgspec.json.encode(
            {"info": {}, "images": images, "categories": categories, "annotations": annotated}
        )
    )


def _write_predictions(name: str, scale: float, masks: bool, rival: bool, path: Path) -> None:
    with path.open("wb") as file:
        for first, batch in _batches(name, scale):
            each = _MASKS_AN_IMAGE if masks else batch.shape.predictions
            found, score = detect(batch, each, 0.1 if rival else 0.45, first + rival)
            columns = {"image_id": first + 1 + found.image, "category_id": found.label + 1}
            if masks:
                encoded = rle.frPyObjects(found.polygons().tolist(), *batch.shape.size[::-1])
                shapes = [mask | {"counts": mask["counts"].decode()} for mask in encoded]
                records = as_records(**columns, segmentation=shapes, score=score.round(5))
            elif name == "shuffled":
                records = as_records(**columns, bbox=found.box, score=score)
                records = [records[row] for row in np.random.default_rng(0).permutation(len(records))]
            else:
                records = as_records(**columns, bbox=found.box.round(2), score=score.round(5))
            file.write((b"," if first else b"[") + msgspec.json.encode(records)[1:-1])
        file.write(b"]")


def _write_images(scale: float, folder: Path) -> None:
    """Grainy, so that they weigh about as much as photographs and take as long to decode."""
    folder.mkdir()
    rng = np.random.default_rng(0)
    colours = rng.integers(20, 236, (STANDARD.classes, 3))
    grains = [Image.fromarray(rng.integers(0, 256, (*STANDARD.size[::-1], 3), np.uint8)) for _ in range(8)]

    def paint(first: int, batch: Scenes, polygons: np.ndarray, image: int) -> None:
        rng = np.random.default_rng([first, image])
        patches = np.clip(rng.integers(50, 200, 3) + rng.normal(0, 35, (*rng.integers(2, 24, 2), 3)), 0, 255)
        picture = Image.fromarray(patches.astype(np.uint8)).resize(STANDARD.size, Image.Resampling.BILINEAR)
        draw = ImageDraw.Draw(picture)
        for row in np.flatnonzero(batch.objects.image == image):
            colour = colours[batch.objects.label[row]] + rng.integers(-20, 20, 3)
            draw.polygon(polygons[row].tolist(), tuple(colour.tolist()), tuple((colour // 2).tolist()))
        picture = Image.blend(picture, grains[image % len(grains)], rng.uniform(0.08, 0.22))
        if batch.metadata["weather"][image] == "fog":
            picture = picture.filter(ImageFilter.BoxBlur(3))
        gain = {"day": 1, "dusk": 0.7, "night": 0.3}[batch.metadata["light"][image]]
        picture.point(lambda level: int(level * gain)).save(folder / _file_name(first + image), quality=88)

    with ThreadPoolExecutor() as pool:
        for first, batch in _batches("standard", scale):
            list(pool.map(partial(paint, first, batch, batch.objects.polygons()), range(batch.shape.images)))


def _box_table(scale: float) -> pd.DataFrame:
    tables = []
    for first, batch in _batches("standard", scale):
        table = pd.DataFrame(batch.objects.box.round(2), columns=["xmin", "ymin", "xmax", "ymax"])
        table[["xmax", "ymax"]] = (batch.objects.box[:, :2] + batch.objects.box[:, 2:]).round(2)
        table.insert(0, "image", [_file_name(first + image) for image in batch.objects.image])
        tables.append(table.assign(label=batch.objects.label))
    return pd.concat(tables)


def _write_csv(scale: float, path: Path) -> None:
    table = _box_table(scale)
    table.assign(label=table["label"].map(_class_name)).to_csv(path, index=False)


def _write_per_image(format: str, scale: float, folder: Path) -> None:
    folder.mkdir()
    width, height = STANDARD.size
    for image, table in _box_table(scale).groupby("image"):
        rows = table.iloc[:, 1:].itertuples(index=False)
        if format == "YOLO":
            text = "".join(
                f"{label} {(x1 + x2) / 2 / width:.6f} {(y1 + y2) / 2 / height:.6f} "
                f"{(x2 - x1) / width:.6f} {(y2 - y1) / height:.6f}\n"
                for x1, y1, x2, y2, label in rows
            )
        else:
            objects = "".join(
                f"<object><name>{_class_name(label)}</name><difficult>0</difficult><bndbox><xmin>{x1}</xmin>"
                f"<ymin>{y1}</ymin><xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox></object>\n"
                for x1, y1, x2, y2, label in rows
            )
            size = f"<size><width>{width}</width><height>{height}</height></size>"
            text = f"<annotation><filename>{image}</filename>{size}\n{objects}</annotation>"
        (folder / str(image)).with_suffix(".txt" if format == "YOLO" else ".xml").write_text(text)


def _write_class_names(path: Path) -> None:
    path.write_text("\n".join(map(_class_name, range(STANDARD.classes))))


def _write_scores(scale: float, folder: Path) -> None:
    folder.mkdir()
    rng, count, classes = np.random.default_rng(0), max(round(50_000 * scale), 1000), 1000
    labels = rng.permutation(count) % classes
    logits = rng.standard_normal((count, classes), np.float32)
    logits[np.arange(count), labels] += rng.normal(5, 2, count)
    logits[np.arange(count), (labels + rng.integers(1, 4, count)) % classes] += rng.normal(2.5, 1.5, count)
    scores = np.exp(2 * logits)
    np.save(folder / "labels.npy", labels)
    np.save(folder / "scores.npy", scores / scores.sum(axis=1, keepdims=True))


def cached(name: str, scale: float, write: Callable[[Path], None]) -> Path:
    path = CACHE / f"scale {scale:g}" / name
    if not path.exists():
        print(f"Generating {name} at scale {scale:g}", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{name}.part")
        shutil.rmtree(draft, ignore_errors=True)
        write(draft)
        draft.rename(path)
    return path


def workload(name: str, scale: float = 1) -> Workload:
    """One of SHAPES, or "masks", "pictures" (with images and a rival), "scores", "YOLO", "VOC" or "CSV"."""

    def images() -> Path:
        return cached("images", scale, partial(_write_images, scale))

    def predictions(shape: str, masks: bool = False, rival: bool = False) -> Path:
        file = f"{shape} {'rival' if rival else 'masks' if masks else 'boxes'}.json"
        return cached(file, scale, partial(_write_predictions, shape, scale, masks, rival))

    if name == "scores":
        folder = cached(name, scale, partial(_write_scores, scale))
        return Workload(folder / "labels.npy", folder / "scores.npy")
    if name in ("CSV", "YOLO", "VOC"):
        classes = cached("classes.txt", scale, _write_class_names)
        if name == "CSV":
            truth = cached("truth.csv", scale, partial(_write_csv, scale))
        else:
            truth = cached(name, scale, partial(_write_per_image, name, scale))
        sizes = images() if name == "YOLO" else None
        return Workload(truth, predictions("standard"), images=sizes, classes=classes)
    shape = "standard" if name in ("masks", "pictures") else name
    truth = cached(f"{shape} truth.json", scale, partial(_write_truth, shape, scale))
    if name == "pictures":
        return Workload(truth, predictions(shape), predictions(shape, rival=True), images())
    return Workload(truth, predictions(shape, masks=name in ("masks", "4K")))


if __name__ == "__main__":
    print(workload(sys.argv[1], *map(float, sys.argv[2:])))
