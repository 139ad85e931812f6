"""unieval beside the best peer at each job, with the floor that it must reach and the aim."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from benchmarks import jobs
from benchmarks.features import real_data
from benchmarks.measure import TINY, Bench, Job, Timing, agreement, interleaved, print_table, verdict
from benchmarks.workloads import Workload, workload


@dataclass(frozen=True)
class Contest:
    """`floor` and `aim` are how many times quicker unieval is than the first of the peers."""

    name: str
    workload: str
    ours: Job
    peers: dict[str, Job]
    floor: float
    aim: float | None = None
    memory_counts: bool = False


_TWELVE = {
    name: partial(jobs.peer_twelve_numbers, name) for name in ("pycocotools", "faster-coco-eval", "hotcoco")
}
_BOXES = {"hotcoco": jobs.hotcoco_diagnosis, "tidecv": jobs.tidecv_errors}
CONTESTS = (
    Contest("Diagnosis, boxes", "standard", jobs.diagnose, _BOXES, 2, 2.9, memory_counts=True),
    Contest("Diagnosis, masks", "masks", jobs.diagnose, {"hotcoco": jobs.hotcoco_diagnosis}, 1, 2),
    Contest("Twelve numbers", "standard", jobs.twelve_numbers, _TWELVE, 40),
    Contest("AP of half the images", "standard", jobs.half_ap, {"hotcoco": jobs.hotcoco_half_ap}, 4.8, 10),
    Contest(
        "Matrix at a new threshold",
        "standard",
        jobs.new_threshold,
        {"hotcoco": jobs.hotcoco_new_threshold},
        13,
        20,
    ),
    Contest(
        "Matrix under a new filter", "standard", jobs.new_filter, {"hotcoco": jobs.hotcoco_new_filter}, 8, 50
    ),
    Contest(
        "Subsets, same candidates",
        "standard",
        jobs.subsets,
        {"DivExplorer": jobs.divexplorer_subsets},
        10,
        50,
    ),
    Contest("Grid layout of 400", "pictures", jobs.layout, {"default t-SNE": jobs.default_tsne}, 4, 10),
)
# tidecv treats crowds and ties in its own way, and t-SNE is random.
_TOLERANCES = {"tidecv": 0.01, "default t-SNE": 0.03}


def _contest_rows(bench: Bench, contest: Contest) -> Iterator[list[str]]:
    files, warm_up = (workload(contest.workload, scale) for scale in (bench.scale, TINY))
    results = interleaved({"unieval": contest.ours, **contest.peers}, files, warm_up, bench.runs)
    ours = results["unieval"][""]
    for at, peer in enumerate(contest.peers):
        theirs = results[peer][""]
        times = theirs.seconds / ours.seconds
        same = agreement(
            bench, f"{contest.name}, {peer}", ours.answer, theirs.answer, _TOLERANCES.get(peer, 1e-9)
        )
        row = [str(ours), peer, str(theirs), f"{times:.3g}×", same]
        if at:
            yield ["", "", *row[1:], "", ""]
            continue
        is_met = times >= contest.floor and (ours.growth <= theirs.growth or not contest.memory_counts)
        floor = f"{contest.floor:.2g}×{', no more memory' * contest.memory_counts}: {verdict(is_met)}"
        yield [contest.name, *row, floor, f"{contest.aim}×" if contest.aim else ""]


def _alone(bench: Bench, job: Job, name: str) -> Timing:
    files = workload(name, bench.scale)
    return interleaved({"": job}, files, workload("standard", TINY), bench.runs)[""][""]


def _rows(bench: Bench) -> Iterator[list[str]]:
    for contest in CONTESTS:
        if bench.wants(contest.name):
            yield from _contest_rows(bench, contest)
    if bench.wants(name := "Subsets, by default"):
        yield [name, str(_alone(bench, jobs.default_subsets, "standard")), "", "", "", "", "about 1 s", ""]
    if bench.wants(name := "Diagnosis, ten times the images"):
        usual, large = (_alone(bench, jobs.diagnose, shape) for shape in ("standard", "large"))
        times = large.seconds / usual.seconds
        ours = f"{large}: {times:.1f}× the time at 5,000"
        yield [name, ours, "", "", "", "", f"12.5×: {verdict(times <= 12.5)}", "10×"]
    if bench.wants(name := "Label maps to mIoU") and (data := real_data()):
        folder = data / "semantic_voc"
        maps = Workload(folder / "truth.zip", folder / "pred_ananet.zip", classes=folder / "classes.txt")
        results = interleaved(
            {"unieval": jobs.twelve_numbers, "Pillow": jobs.decode_maps}, maps, maps, bench.runs
        )
        own, decoding = results["unieval"][""], results["Pillow"][""]
        times = decoding.seconds / own.seconds
        peer = ["Pillow, decoding alone", str(decoding), f"{times:.3g}×", ""]
        yield [name, str(own), *peer, f"0.33×: {verdict(times >= 1 / 3)}", "2×"]


def run(bench: Bench) -> None:
    print_table(
        "Beside the peers",
        "5,000 images with 500,000 boxes or 100,000 masks. A diagnosis goes from the files to COCO's twelve "
        "numbers, the error types with their costs, and the matrix; tidecv gives only the error types.",
        ["Job", "unieval", "Peer", "Its time", "unieval is quicker by", "Answers", "Floor", "Aim"],
        _rows(bench),
    )
