"""A diagnosis by LVIS's protocol and by Open Images', beside hotcoco."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import jobs
from benchmarks.measure import TINY, Bench, Watch, agreement, interleaved, level_with, print_table
from benchmarks.workloads import Workload, cached, workload

_LVIS = {"AP": "AP", "AP50": "AP50", "AP75": "AP75", "AR": "AR@300"}
_LVIS |= {f"AP_{n}": f"AP{n[0]}" for n in ("small", "medium", "large", "rare", "common", "frequent")}
_LVIS |= {f"AR_{n}": f"AR{n[0]}@300" for n in ("small", "medium", "large")}
# Each one's title, the workload that it is made from, hotcoco's keyword, and hotcoco's name for each metric.
PROTOCOLS = {
    "lvis": ("LVIS, 1,200 classes", "many classes", "lvis_style", _LVIS),
    "open_images": ("Open Images, 80 classes", "standard", "oid_style", {"OI_AP": "AP"}),
}
# Where a prediction's best box is taken, hotcoco lets it try the next. The challenge does not.
_TOLERANCES = {"lvis": 1e-9, "open_images": 1e-4}
_ABSENT_AN_IMAGE, _PARTLY_LABELLED = 40, 0.1


def _write_truth(protocol: str, source: Path, path: Path) -> None:
    """Crowds become groups for Open Images, and plain objects for LVIS, which has neither."""
    truth, rng, present = json.loads(source.read_bytes()), np.random.default_rng(0), defaultdict(set)
    for annotation in truth["annotations"]:
        present[annotation["image_id"]].add(annotation["category_id"])
        if protocol == "open_images":
            annotation["is_group_of"] = bool(annotation["iscrowd"])
        annotation["iscrowd"] = 0
    for category in truth["categories"]:
        del category["supercategory"]  # hotcoco would take it for a hierarchy
    if protocol == "lvis":
        classes = len(truth["categories"])
        for place, category in enumerate(truth["categories"]):
            category["frequency"] = "fcr"[3 * place // classes]
        for image in truth["images"]:
            own, asked = present[image["id"]], rng.integers(1, classes + 1, _ABSENT_AN_IMAGE).tolist()
            image["neg_category_ids"] = sorted(set(asked) - own)
            image["not_exhaustive_category_ids"] = [
                id for id in sorted(own) if rng.random() < _PARTLY_LABELLED
            ]
    path.write_text(json.dumps(truth))


def protocol_workload(protocol: str, scale: float) -> Workload:
    plain = workload(PROTOCOLS[protocol][1], scale)
    truth = cached(f"{protocol} truth.json", scale, partial(_write_truth, protocol, plain.truth))
    return replace(plain, truth=truth)


def hotcoco_diagnosis(protocol: str, files: Workload, watch: Watch) -> None:
    import hotcoco

    _, _, style, names = PROTOCOLS[protocol]
    with watch() as answer:
        truth = hotcoco.COCO(str(files.truth))
        run = hotcoco.COCOeval(truth, truth.loadRes(str(files.predictions)), "bbox", **{style: True})
        run.run()
        results = run.get_results()
        answer |= {ours: None if results[theirs] == -1 else results[theirs] for ours, theirs in names.items()}
        run.tide_errors()
        run.confusion_matrix(min_score=0.5)


def _rows(bench: Bench) -> Iterator[list[str]]:
    for protocol, (title, *_) in PROTOCOLS.items():
        if not bench.wants(title):
            continue
        contenders = {"unieval": jobs.diagnose, "hotcoco": partial(hotcoco_diagnosis, protocol)}
        files, warm_up = (protocol_workload(protocol, scale) for scale in (bench.scale, TINY))
        results = interleaved(contenders, files, warm_up, bench.runs)
        ours, theirs = results["unieval"][""], results["hotcoco"][""]
        same = agreement(bench, title, ours.answer, theirs.answer, _TOLERANCES[protocol])
        yield [title, *level_with(ours, theirs), same]


def run(bench: Bench) -> None:
    print_table(
        "LVIS and Open Images",
        "5,000 images with 500,000 boxes. Open Images has groups, and no image-level labels or hierarchy.",
        ["Protocol", "Diagnosis", "hotcoco", "unieval is quicker by", "Floor of 1×", "Answers"],
        _rows(bench),
    )
