"""A diagnosis and a filter on data of unusual shape, and on each format."""

from collections.abc import Iterator

from benchmarks import jobs
from benchmarks.measure import TINY, Bench, Job, Watch, agreement, interleaved, print_table
from benchmarks.workloads import Workload, workload

# Each workload's title, and whether hotcoco can give the same answer on it.
_SHAPES = {
    "standard": ("Standard", True),
    "crowded": ("Crowded: 150 objects and 2,000 predictions an image", True),
    "one image": ("One image with 10,000 of each", False),  # it keeps 100 predictions a class
    "many classes": ("1,200 classes", True),
    "scores": ("50,000 × 1,000 scores", False),
    "shuffled": ("Shuffled rows, long decimals", True),
    "4K": ("20,000 masks on 4K images", True),
    "YOLO": ("Standard, truth as YOLO", False),
    "VOC": ("Standard, truth as VOC", False),
    "CSV": ("Standard, truth as CSV", False),
    "huge": ("100,000 images, 10M boxes", True),
}


def diagnosis_and_filter(files: Workload, watch: Watch) -> None:
    evaluation = jobs.diagnose(files, watch).at(confidence=0)
    _ = evaluation.matrix().counts
    for confidence in jobs.THRESHOLDS:
        with watch("filter"):
            _ = evaluation.where(confidence=(confidence, None)).matrix().counts


def _rows(bench: Bench) -> Iterator[list[str]]:
    for name, (title, has_peer) in _SHAPES.items():
        if not bench.wants(title):
            continue
        contenders: dict[str, Job] = {"unieval": diagnosis_and_filter}
        contenders |= {"hotcoco": jobs.hotcoco_diagnosis} if has_peer else {}
        warm_up = workload("standard" if name == "huge" else name, TINY)
        results = interleaved(contenders, workload(name, bench.scale), warm_up, min(bench.runs, 3))
        ours, beside = results["unieval"][""], ["", "", ""]
        if has_peer:
            theirs = results["hotcoco"][""]
            same = agreement(bench, title, ours.answer, theirs.answer, 1e-9)
            beside = [str(theirs), f"{theirs.seconds / ours.seconds:.3g}×", same]
        yield [title, str(ours), *beside, str(results["unieval"]["filter"])]


def run(bench: Bench) -> None:
    print_table(
        "Other shapes and formats",
        "The filter goes to the matrix's counts, with every prediction kept.",
        ["Data", "Diagnosis", "hotcoco", "unieval is quicker by", "Answers", "A filter"],
        _rows(bench),
    )
