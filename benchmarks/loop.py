"""A validation loop through `Evaluator`, against the same data as COCO files."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import msgspec
import numpy as np

import unieval
from benchmarks.measure import TINY, Bench, Job, Watch, agreement, interleaved, print_table, verdict
from benchmarks.workloads import Workload, workload

_SINGLE_PRECISION = 1e-4


def as_dicts(files: Workload, as_tensor: Callable[[np.ndarray], Any]) -> tuple[list[Any], list[Any]]:
    """Outputs and targets, as torchvision has them."""
    truth, results = (msgspec.json.decode(path.read_bytes()) for path in (files.truth, files.predictions))

    def side(records: list[dict[str, Any]], **fields: tuple[str, type]) -> list[dict[str, Any]]:
        by_image: dict[int, list[Any]] = {image["id"]: [] for image in truth["images"]}
        for record in records:
            by_image[record["image_id"]].append(record)
        items = []
        for own in by_image.values():
            boxes = np.array([record["bbox"] for record in own]).reshape(-1, 4)
            item = {"boxes": np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]).astype(np.float32)}
            item |= {
                key: np.array([each[name] for each in own], kind) for key, (name, kind) in fields.items()
            }
            items.append({key: as_tensor(values) for key, values in item.items()})
        return items

    labels = "category_id", np.int64
    targets = side(
        truth["annotations"], labels=labels, area=("area", np.float32), iscrowd=("iscrowd", np.int64)
    )
    targets = [each | {"image_id": image["id"]} for each, image in zip(targets, truth["images"], strict=True)]
    return side(results, labels=labels, scores=("score", np.float32)), targets


def from_files(files: Workload, watch: Watch) -> None:
    with watch() as answer:
        answer |= unieval.evaluate(files.truth, files.predictions, task="detection").metrics()


def through_update(library: str, size: int, files: Workload, watch: Watch) -> None:
    outputs, targets = as_dicts(files, import_module(library).asarray)
    with watch() as answer:
        evaluator = unieval.Evaluator()
        for start in range(0, len(targets), size):
            evaluator.update(outputs[start : start + size], targets[start : start + size])
        answer |= evaluator.compute().metrics()


def _rows(bench: Bench) -> Iterator[list[str]]:
    jobs: dict[str, Job] = {"COCO files": from_files}
    for library in filter(find_spec, ("numpy", "torch")):
        jobs |= {f"{library}, batches of {size}": partial(through_update, library, size) for size in (16, 1)}
    jobs = {name: job for name, job in jobs.items() if job is from_files or bench.wants(name)}
    timed = interleaved(jobs, workload("standard", bench.scale), workload("standard", TINY), bench.runs)
    files = timed.pop("COCO files")[""]
    yield ["COCO files", str(files), "", ""]
    for name, steps in timed.items():
        own = steps[""]
        share = f"{own.seconds / files.seconds:.2f}×: {verdict(own.seconds <= files.seconds)}"
        yield [name, str(own), share, agreement(bench, name, own.answer, files.answer, _SINGLE_PRECISION)]


def run(bench: Bench) -> None:
    print_table(
        "A training loop",
        "The standard workload to its metrics. Every `update` and `compute` should cost no more than files.",
        ["Input", "Time and memory", "Against files", "Answers"],
        _rows(bench),
    )
