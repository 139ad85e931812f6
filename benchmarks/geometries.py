"""A diagnosis of oriented boxes and of keypoints, beside hotcoco's."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from benchmarks import jobs
from benchmarks.measure import TINY, Bench, Job, Watch, agreement, interleaved, level_with, print_table
from benchmarks.workloads import Workload, as_records, cached

_TEN = "AP AP50 AP75 AP_medium AP_large AR AR50 AR75 AR_medium AR_large".split()  # noqa: SIM905
# hotcoco's name for the kind of shape; images; objects and predictions an image; classes; the image's side.
SCENES = {
    "Oriented boxes, 5,000 images": ("obb", 5000, 8, 100, 15, 1024),
    "Oriented boxes, a dense aerial scene": ("obb", 1, 10_000, 20_000, 3, 5000),
    "Keypoints, 5,000 images": ("keypoints", 5000, 3, 20, 1, 640),
    "Keypoints, a dense scene": ("keypoints", 1, 1000, 2000, 1, 4000),
}
_NO_CAP = 10**6


def _write(title: str, scale: float, folder: Path) -> None:
    """Each prediction is a copy of an object of its image, from nearly exact to far off."""
    kind, images, objects, predictions, classes, side = SCENES[title]
    if images == 1:
        objects, predictions = (max(round(count * scale), 150) for count in (objects, predictions))
    else:
        images = max(round(images * scale), 10)
    rng, count = np.random.default_rng(0), images * objects
    image, label = np.arange(count) // objects + 1, rng.integers(1, classes + 1, count)
    centre = rng.uniform(0.05, 0.95, (count, 2)) * side
    size = np.exp(rng.normal(0, 0.4, (count, 1))) * ((45, 15) if kind == "obb" else (60, 140))
    source = np.repeat(np.arange(images) * objects, predictions) + rng.integers(
        objects, size=images * predictions
    )
    error = rng.choice([0.02, 0.05, 0.15, 1], (len(source), 1))
    if kind == "obb":
        true = np.hstack([centre, size, rng.uniform(-1.5, 1.5, (count, 1))])
        spread = np.hstack([size, size / 8, np.ones((count, 1))])[source]
        said = true[source] + rng.normal(size=(len(source), 5)) * error * spread
        fields = [_oriented(each.round(3)) for each in (true, said)]
    else:
        true = centre[:, None] + rng.uniform(-0.5, 0.5, (count, 17, 2)) * size[:, None]
        said = true[source] + rng.normal(size=(len(source), 17, 2)) * (error * size[source])[:, None]
        seen = rng.integers(0, 3, (count, 17))
        fields = [
            {
                "keypoints": np.dstack([true, seen]).reshape(count, -1).round(1),
                "num_keypoints": (seen > 0).sum(1),
            }
            | {
                "bbox": np.hstack([centre - size / 2, size]).round(1),
                "area": (size.prod(axis=1) / 2).round(1),
            },
            {"keypoints": np.dstack([said, np.ones((len(source), 17))]).reshape(len(source), -1).round(1)},
        ]
    score = (rng.random(len(source)) ** (1 + 10 * error[:, 0])).round(6)
    ids = np.arange(1, count + 1)
    truth = {
        "images": [
            {"id": at, "file_name": f"{at}.jpg", "width": side, "height": side} for at in range(1, images + 1)
        ],
        "categories": [{"id": at, "name": f"class {at}"} for at in range(1, classes + 1)],
        "annotations": as_records(id=ids, image_id=image, category_id=label, iscrowd=0 * ids, **fields[0]),
    }
    results = as_records(image_id=image[source], category_id=label[source], score=score, **fields[1])
    folder.mkdir()
    for name, content in (("truth", truth), ("results", results)):
        (folder / f"{name}.json").write_bytes(msgspec.json.encode(content))


def _oriented(boxes: np.ndarray) -> dict[str, Any]:
    return {"obb": boxes, "area": boxes[:, 2] * boxes[:, 3]}


def files_of(title: str, scale: float) -> Workload:
    folder = cached(title, scale, partial(_write, title, scale))
    return Workload(folder / "truth.json", folder / "results.json")


def hotcoco_scores(kind: str, is_dense: bool, files: Workload, watch: Watch) -> None:
    """On a dense scene unieval lifts the cap on predictions, so hotcoco's is lifted too."""
    from hotcoco import COCO, COCOeval

    with watch() as answer:
        truth = COCO(str(files.truth))
        run = COCOeval(truth, truth.loadRes(str(files.predictions)), kind)
        if is_dense:
            run.params.maxDets = [*run.params.maxDets[:-1], _NO_CAP]
        run.evaluate()
        run.accumulate()
        run.summarize()
        names = jobs.TWELVE if kind == "obb" else _TEN
        answer |= {name: None if value == -1 else value for name, value in zip(names, run.stats, strict=True)}
        if kind == "obb":  # it has neither for keypoints
            run.tide_errors()
            run.confusion_matrix(min_score=0.5)


def _rows(bench: Bench) -> Iterator[list[str]]:
    for title, (kind, images, *_) in SCENES.items():
        if not bench.wants(title):
            continue
        contenders: dict[str, Job] = {
            "unieval": jobs.diagnose,
            "hotcoco": partial(hotcoco_scores, kind, images == 1),
        }
        results = interleaved(
            contenders, files_of(title, bench.scale), files_of(title, TINY), min(bench.runs, 3)
        )
        ours, theirs = (results[name][""] for name in contenders)
        same = agreement(bench, title, ours.answer, theirs.answer, 1e-9)
        yield [title, *level_with(ours, theirs), same]


def run(bench: Bench) -> None:
    print_table(
        "Oriented boxes and keypoints",
        "From the files to COCO's numbers, the error types and the matrix. For keypoints, hotcoco is timed "
        "on the numbers alone.",
        ["Data", "Diagnosis", "hotcoco", "unieval is quicker by", "Floor of 1×", "Answers"],
        _rows(bench),
    )
