"""Every feature, through the library and through the command."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

import unieval
from benchmarks import jobs
from benchmarks.measure import (
    TINY,
    Bench,
    Watch,
    duration,
    empty_cache,
    interleaved,
    print_table,
    size,
    verdict,
)
from benchmarks.workloads import Workload, workload

_SAMPLES = Path(__file__).parent.parent / "sample_data"
_COMMANDS = ("evaluate", "subsets", "compare", "report")


def real_data() -> Path | None:
    folder = os.environ.get("UNIEVAL_TEST_DATA")
    return Path(folder) if folder else None


def _in(folder: Path, *names: str, task: str | None = None) -> Workload:
    truth, predictions, rival, images = (folder / name for name in names)
    return Workload(truth, predictions, rival, images, task)


def _sets(bench: Bench) -> dict[str, Workload]:
    groceries = _in(_SAMPLES / "groceries", "truth.json", "baseline.json", "augmented.json", "images.zip")
    sets = {
        "Groceries": groceries,
        "Fashion": _in(_SAMPLES / "fashion", "truth.csv", "linear.csv", "cnn.csv", "images.zip"),
    }
    if data := real_data():
        for name, ending in (("COCO boxes", "bbox"), ("COCO masks", "sam2_segm")):
            models = (f"pred_{model}_{ending}.json" for model in ("detr_r50", "ssdlite_mnv2"))
            sets[name] = _in(data / "coco", "instances_gt.json", *models, "images")
        models = (f"pred_{model}.csv" for model in ("cleanlab_model", "human_votes_cifar10h"))
        sets["CIFAR-10"] = _in(data / "cifar10", "ground_truth.csv", *models, "images.zip")
    sets = {name: files for name, files in sets.items() if bench.wants(name)}
    return sets | ({"Standard": workload("pictures", bench.scale)} if bench.wants("Standard") else {})


def library(files: Workload, watch: Watch) -> None:
    """In the order of a session, so a step profits from what the earlier ones have computed."""
    from unieval import readers
    from unieval.evaluation.attributes import subset_attributes

    with watch("Read"):
        dataset = readers.read(files.truth, files.predictions, **files.options)
    with watch("Match"):
        evaluation = unieval.Evaluation.of(dataset)
    with watch("Metrics and classes"):
        _ = evaluation.metrics(), evaluation.classes()
    with watch("Error costs"):
        evaluation.error_costs()
    with watch("Draw the matrix"):
        evaluation.matrix()._repr_html_()
    with watch("New confidence"):
        evaluation.at(confidence=0.3).metrics()
    with watch("New IoU"):
        evaluation.at(iou=0.75).metrics()
    with watch("Filter"):
        evaluation.where(true_class=dataset.classes.names[0]).metrics()
    with watch("Probability table"):
        evaluation.marginal("true_class", "outcome")
    with watch("Cold grid of 144"):
        evaluation.grid()._repr_html_()
    with watch("Measure the pictures"):
        subset_attributes(evaluation.variables)
    with watch("Subsets"):
        evaluation.subsets()
    with watch("Findings, with subsets"):
        evaluation.findings()
    assert files.rival is not None
    rival = jobs.evaluate(replace(files, predictions=files.rival))
    with watch("Compare, with intervals"):
        (comparison := unieval.compare(evaluation, rival)).metrics()
    with watch("Regressed subsets"):
        comparison.subsets()
    with watch("Label issues, two models"):
        issues = evaluation.label_issues(rival, min_probability=0)
    with watch("Metrics with 100 fixes"):
        (corrected := evaluation.corrected(issues.head(100))).evaluation.metrics()
    with watch("Corrected truth"):
        corrected.to_bytes()
    with tempfile.TemporaryDirectory() as folder:
        with watch("Export CSV"):
            evaluation.export(Path(folder, "pairs.csv"))
        if evaluation.dataset.task.has_shapes:
            with watch("Export COCO"):
                evaluation.where(outcome="missed").export(Path(folder, "subset.json"))
        with watch("Report"):
            evaluation.report(Path(folder, "report.html"))


def _library_rows(bench: Bench, sets: dict[str, Workload]) -> Iterator[list[str]]:
    warm_up = workload("pictures", TINY)
    columns = [interleaved({"": library}, files, warm_up, 1)[""] for files in sets.values()]
    for step in max(columns, key=len, default=()):
        yield [step, *(str(column.get(step, "n/a")) for column in columns)]


@empty_cache()
def _command(*arguments: object) -> tuple[float, int]:
    """Seconds and peak bytes. The process reports its own peak: its parent's would hide a small one."""
    script = (
        "import atexit, sys; from unieval.cli import main;"
        "atexit.register(lambda: print(open('/proc/self/status').read(), file=sys.stderr)); main()"
    )
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)], capture_output=True, text=True
    )
    seconds = time.perf_counter() - start
    if done.returncode:
        raise RuntimeError(f"unieval {arguments[0]} failed: {done.stderr.partition('Name:')[0]}")
    return seconds, 1024 * int(done.stderr.rpartition("VmHWM:")[2].split()[0])


def _command_rows(sets: dict[str, Workload]) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        for command in _COMMANDS if sets else ():
            cells = []
            for files in sets.values():
                more = {"compare": [files.rival], "report": [files.rival, "-o", Path(folder, "report.html")]}
                options = [f"--{name}={value}" for name, value in files.options.items()]
                seconds, peak = _command(
                    command, files.truth, files.predictions, *more.get(command, ()), *options
                )
                cells.append(f"{duration(seconds)}, {size(peak)}")
            yield [f"`unieval {command}`", *cells]


def _beside_evaluate(bench: Bench, data: Path) -> Iterator[list[str]]:
    truth, old, new = (
        data / f"coco/{name}.json"
        for name in ("instances_gt", "pred_detr_r50_bbox", "pred_ssdlite_mnv2_bbox")
    )
    taken: dict[str, list[float]] = {command: [] for command in _COMMANDS}
    with tempfile.TemporaryDirectory() as folder:
        more = {"compare": [new], "report": ["-o", Path(folder, "report.html")]}
        for command in _COMMANDS * bench.runs:
            with empty_cache():
                taken[command].append(_command(command, truth, old, *more.get(command, ()))[0])
    for command, seconds in taken.items():
        times = median(seconds) / median(taken["evaluate"])
        yield [
            f"`unieval {command}`",
            duration(median(seconds)),
            f"{times:.2f}×",
            f"2×: {verdict(times <= 2)}",
        ]


def run(bench: Bench) -> None:
    sets = _sets(bench)
    print_table("The library", "Each step's first call, once.", ["Step", *sets], _library_rows(bench, sets))
    print_table("The command", "The whole process, imports included, once.", ["", *sets], _command_rows(sets))
    if bench.wants("Beside evaluate") and (data := real_data()):
        headers = ["Command", "Time", "Of evaluate's", "Floor"]
        print_table(
            "Beside evaluate", "COCO boxes, without pictures.", headers, _beside_evaluate(bench, data)
        )
    if bench.wants("help"):
        seconds = sorted(_command("--help")[0] for _ in range(5))[2]
        print(
            f"\n`unieval --help` takes {duration(seconds)}. The limit is 300 ms: {verdict(seconds <= 0.3)}."
        )
