"""VisDrone: a file an image of `left,top,width,height,score,class,truncation,occlusion`."""

from typing import Any

import numpy as np
import pandas as pd

from unieval.readers.formats.benchmarks import comma_lines, from_lines, opening_numbers, with_ignored_regions
from unieval.readers.formats.format import Format, Opening, Request
from unieval.readers.io.text_lines import Lines
from unieval.readers.raw import RawAnnotations

_CLASSES = "pedestrian people bicycle car van truck tricycle awning-tricycle bus motor".split()  # noqa: SIM905
_REGION, _OTHERS = 0, 11


def is_visdrone(numbers: list[float]) -> bool:
    """Whether the last eight numbers of a line are VisDrone's."""
    _, _, width, height, _, label, truncation, occlusion = numbers[-8:]
    return max(width, height) > 1 and label in range(12) and {truncation, occlusion} <= {-1, 0, 1, 2}


def from_numbers(request: Request, lines: Lines, numbers: np.ndarray, **images: Any) -> RawAnnotations:
    label, is_truth = numbers[:, 5].astype(np.int32), request.role == "truth"
    lines.refuse(
        (label < _REGION) | (label > _OTHERS), "VisDrone's classes run from 0 to 11. Correct the line."
    )
    is_flag = bool(np.isin(numbers[:, 4], (0, 1)).all())
    raw = from_lines(
        request,
        lines,
        "VisDrone",
        label=label - 1,
        class_names=_CLASSES,
        class_ids=list(range(1, 11)),
        boxes=numbers[:, :4],
        score=None if is_truth and is_flag else numbers[:, 4],
        difficult=numbers[:, 4] == 0 if is_truth else None,
        metadata=pd.DataFrame({"truncation": numbers[:, 6], "occlusion": numbers[:, 7]}),
        **images,
    )
    is_region = np.isin(label, (_REGION, _OTHERS))
    return with_ignored_regions(raw, is_region) if is_truth else raw.keep(~is_region)


def _read(request: Request) -> RawAnnotations:
    lines, numbers = comma_lines(request, 8)
    return from_numbers(request, lines, numbers, image=lines.file, image_names=request.image_names)


def _recognises(opening: Opening) -> bool:
    numbers = opening_numbers(opening)
    return len(numbers) == 8 and is_visdrone(numbers)


FORMAT = Format(
    name="VisDrone",
    recognises=_recognises,
    read=_read,
    has_scores=lambda opening: opening_numbers(opening)[4] not in (0, 1),
    is_many_files=True,
)
