"""Work that need not be done twice: the same files in a new process, and many models on one truth."""

import os
import tempfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
from click.testing import CliRunner

import unieval
from benchmarks import jobs, label_maps
from benchmarks.measure import (
    TINY,
    Answer,
    Bench,
    Job,
    Watch,
    agreement,
    duration,
    interleaved,
    print_table,
    verdict,
)
from benchmarks.scenes import detect, scenes
from benchmarks.workloads import STANDARD, Workload, as_records, cached, workload
from unieval.cache import folder
from unieval.cache.later import finish_writing
from unieval.cli import main

_SMALL_FILES, _BOXES_A_FILE = 25_000, 4  # for each of two models


def _shape(images: int, scale: float):
    return replace(STANDARD, images=max(round(images * scale), 10))


def _models(count: int, boxes: int, scale: float) -> Workload:
    """Models of rising quality on the standard truth, with so many boxes an image."""

    def write(place: Path) -> None:
        place.mkdir()
        truth = scenes(_shape(STANDARD.images, scale), 0)
        for model in range(count):
            found, score = detect(truth, boxes, 0.45 + model / 200, model)
            ids = {"image_id": found.image + 1, "category_id": found.label + 1}
            records = as_records(**ids, bbox=found.box.round(2), score=score.round(5))
            (place / f"model_{model:02}.json").write_bytes(msgspec.json.encode(records))

    return replace(workload("pictures", scale), predictions=cached(f"{count} models", scale, write))


def _small_files(scale: float) -> Workload:
    """A YOLO text file an image, for the truth and for two models."""

    def write(place: Path) -> None:
        truth = scenes(_shape(_SMALL_FILES, scale), 0)
        sides = {"truth": (truth.objects, None)} | {
            name: detect(truth, _BOXES_A_FILE, 0.45, ord(name)) for name in "ab"
        }
        for name, (found, score) in sides.items():
            (place / name).mkdir(parents=True)
            corner, size = found.box[:, :2], found.box[:, 2:]
            rows = np.hstack([corner + size / 2, size]) / np.tile(STANDARD.size, 2)
            rows = rows if score is None else np.column_stack([rows, score])
            lines = [[] for _ in range(truth.shape.images)]
            for image, label, row in zip(found.image, found.label, rows.round(6).tolist(), strict=True):
                lines[image].append(" ".join(map(str, [label, *row])) + "\n")
            for image, own in enumerate(lines):
                (place / name / f"frame_{image:06}.txt").write_text("".join(own))

    place = cached("small files", scale, write)
    return Workload(place / "truth", place / "a", place / "b")


def _maps(scale: float) -> Workload:
    def write(place: Path) -> None:
        place.mkdir()
        label_maps.write(place, max(round(200 * scale), 10), (2048, 1024))

    place = cached("label maps", scale, write)
    return Workload(place / "truth", place / "model")


def _diagnosis(files: Workload, watch: Watch) -> None:
    jobs.diagnose(files, watch)


def _metrics(files: Workload, watch: Watch) -> None:
    with watch() as answer:
        for at, predictions in enumerate(filter(None, (files.predictions, files.rival))):
            metrics = jobs.evaluate(replace(files, predictions=predictions)).metrics()
            answer |= {f"{name} of {at}": value for name, value in metrics.items()}


def _found(files: Workload) -> Answer:
    evaluation = jobs.evaluate(files)
    findings = evaluation.findings()
    return evaluation.metrics() | {
        "findings": zlib.crc32(repr([(f.count, f.conditions) for f in findings]).encode())
    }


def _findings(files: Workload, watch: Watch) -> None:
    with watch() as answer:
        answer |= _found(files)


def _with_cache(place: str, state: str, job: Job, files: Workload, watch: Watch) -> None:
    os.environ |= {"UNIEVAL_DISK_CACHE": place} | ({"UNIEVAL_DISK_CACHE_MB": "0"} if state == "off" else {})
    if state == "empty":
        folder.clear()
    job(files, watch)
    with watch("writing", is_after_writing=False):
        finish_writing()


def _again_rows(bench: Bench) -> Iterator[list[str]]:
    rows = {
        "Findings, with pictures": (_findings, partial(workload, "pictures")),
        "Diagnosis, boxes": (_diagnosis, partial(workload, "standard")),
        "Diagnosis, masks": (_diagnosis, partial(workload, "masks")),
        "200 label maps of 2048 × 1024": (_metrics, _maps),
        "Two models in 50,000 small files": (_metrics, _small_files),
    }
    for title, (job, files) in rows.items():
        if not bench.wants(title):
            continue
        with tempfile.TemporaryDirectory() as place:
            states = {state: partial(_with_cache, place, state, job) for state in ("off", "empty", "full")}
            timings = interleaved(states, files(bench.scale), files(TINY), bench.runs)
        off, first, again = (each[""] for each in timings.values())
        share = again.seconds / first.seconds
        yield [
            title,
            *map(str, (off, first)),
            duration(timings["empty"]["writing"].seconds),
            str(again),
            f"{share:.2f}×, at most 0.3×: {verdict(share <= 0.3)}",
            agreement(bench, f"{title}, again", again.answer, off.answer, 0),
        ]


def _some_models(count: int, files: Workload, watch: Watch) -> None:
    """The last is the same model, however many come before it."""
    with watch() as answer:
        for path in sorted(files.predictions.iterdir())[-count:]:
            answer |= _found(replace(files, predictions=path))


def _report(count: int, files: Workload, watch: Watch) -> None:
    paths = sorted(files.predictions.iterdir())[:count]
    with tempfile.TemporaryDirectory() as place:
        with watch() as answer:
            command = [
                "report",
                files.truth,
                *paths,
                "--images",
                files.images,
                "-o",
                Path(place, "report.html"),
            ]
            done = CliRunner().invoke(main, list(map(str, command)), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        page, precision = (
            Path(place, "report.html").read_text(),
            unieval.evaluate(files.truth, paths[-1]).metrics()["AP"],
        )
        answer["the last model's AP is shown"] = paths[-1].stem in page and f"{precision:.1%}" in page


def _model_rows(bench: Bench) -> Iterator[list[str]]:
    rows = {
        "Findings of ten models, with pictures": (_some_models, 10, 100, bench.scale, 5),
        "A report on 20 models, with 250 pictures": (_report, 20, 20, bench.scale / 20, None),
    }
    for title, (job, count, boxes, scale, floor) in rows.items():
        if not bench.wants(title):
            continue
        counts = {str(each): partial(job, each) for each in (1, count)}
        files, warm_up = _models(count, boxes, scale), _models(count, boxes, TINY / 5)
        one, many = (each[""] for each in interleaved(counts, files, warm_up, min(bench.runs, 3)).values())
        times = many.seconds / one.seconds
        limit = f", at most {floor}×: {verdict(times <= floor)}" if floor else ""
        expected = one.answer if floor else dict.fromkeys(one.answer, True)
        yield [
            title,
            str(one),
            str(many),
            f"{times:.1f}×{limit}",
            agreement(bench, title, many.answer, expected, 0),
        ]


def run(bench: Bench) -> None:
    print_table(
        "The same files again",
        "Each in a new process. The cache is written after the answer is given.",
        ["Job", "No cache", "First time", "Writing", "Again", "Of the first time", "Answers"],
        _again_rows(bench),
    )
    print_table(
        "Several models on one truth",
        "The cache starts empty.",
        ["Job", "One model", "All", "Times one", "Answers"],
        _model_rows(bench),
    )
