"""YOLO's lines of a box and its keypoints, which have the form of polygons but all one length."""

from typing import Any, NamedTuple

import numpy as np

from unieval.core.errors import InputError
from unieval.core.words import counted
from unieval.geometry.keypoints import Keypoints
from unieval.readers.formats.format import Request
from unieval.readers.formats.skeleton import from_project, listed
from unieval.readers.formats.yolo_polygons import are_parallelograms
from unieval.readers.io.documents import read_nested
from unieval.readers.io.files import suffix
from unieval.readers.io.text_lines import Lines
from unieval.readers.raw import RawAnnotations


class PoseColumns(NamedTuple):
    points: int
    step: int  # 3 with a visibility or score after each x and y, else 2

    @property
    def length(self) -> int:
        return 4 + self.points * self.step


def read_pose(raw: RawAnnotations, lines: Lines, request: Request) -> bool:
    """Says whether the lines are poses."""
    project, count = _project(request), int(np.bincount(lines.count).argmax())
    is_usual = lines.count == count
    if count < 6 or (is_usual.mean() < 0.75 and not project):
        return False
    numbers = lines.values[lines.start[is_usual, None] + np.arange(count)]
    layout = _stated_layout(project, request) or _truths_layout(request, numbers) or layout_of(numbers)
    if layout is None:
        return False
    lines.refuse(
        ~is_usual | (count - layout.length not in range(3)),
        f"expected a box and {counted(layout.points, 'keypoint')} of {layout.step} numbers each. Correct "
        "the line.",
    )
    points = numbers[:, 4 : layout.length].reshape(-1, *layout)
    if layout.step == 2:
        is_labelled = (points >= 0).all(axis=2) & points.any(axis=2)
        points = np.dstack([points, 2 * is_labelled])
    rest = numbers[:, layout.length :]
    if rest.shape[1] == 2 or (rest.size and (rest % 1 == 0).all() and rest.max() > 1):
        raw.note("the last number of each line was read as a track's id, and not used.")
        rest = rest[:, :-1]
    raw.format, raw.convention, raw.score = "YOLO pose", "named", rest[:, 0] if rest.size else None
    raw.coordinates[Keypoints], raw.skeleton = points, from_project(project)
    return True


def layout_of(numbers: np.ndarray) -> PoseColumns | None:
    """From the numbers alone; None if they are no poses."""
    if numbers.shape[1] in (8, 9) and are_parallelograms(numbers[:, :8].reshape(-1, 4, 2)).mean() >= 0.75:
        return None
    flat, full = (PoseColumns((numbers.shape[1] - 4) // step, step) for step in (2, 3))
    flags = numbers[:, 6 : full.length : 3]
    # A polygon on the image's edge has a few zeros and ones too.
    if full.points > 1 and np.isin(flags, (0, 1, 2)).all() and flags.max() >= (1 if flags.size > 12 else 2):
        return full
    is_tracked = not (numbers[:, -1] % 1).any()  # only a track's id can follow a score
    layouts = [flat, full] if numbers.shape[1] - full.length < 2 or is_tracked else [flat]
    return next((each for each in layouts if each.points > 1 and _lie_in_boxes(numbers, each)), None)


def _lie_in_boxes(numbers: np.ndarray, layout: PoseColumns) -> bool:
    boxes, points = numbers[:, :4], numbers[:, 4 : layout.length].reshape(-1, *layout)
    place, centre, size = points[..., :2], boxes[:, None, :2], boxes[:, None, 2:]
    is_seen = place.min(axis=2) > 0
    reach = (np.abs(place - centre) - 0.6 * size).max(axis=2)
    # In a polygon, what would be the box's size is a second point, close to the others.
    spread = np.where(is_seen[..., None], np.abs(place - centre), 0).max(axis=1)
    is_no_point = (np.abs(size - centre)[:, 0] > 1.5 * spread).any(axis=1)
    return bool(is_seen.any() and np.mean(reach[is_seen] <= 0) > 0.95 and is_no_point.mean() > 0.5)


def _project(request: Request) -> dict[str, Any]:
    """The data.yaml beside the lines, if it is for poses."""
    name = request.names_file or ""
    document = read_nested(request.files, name) if suffix(name) in (".yaml", ".yml") else None
    return document if isinstance(document, dict) and "kpt_shape" in document else {}


def _stated_layout(project: dict[str, Any], request: Request) -> PoseColumns | None:
    if not project:
        return None
    match listed(project["kpt_shape"], int):
        case (points, step) if points > 0 and step in (2, 3):
            return PoseColumns(points, step)
    raise InputError(
        f'{request.files.title(request.names_file or "")}: "kpt_shape" must be the number of points and 2 or '
        "3, as in [17, 3]. Correct it."
    )


def _truths_layout(request: Request, numbers: np.ndarray) -> PoseColumns | None:
    """The lines have room for as many points as the truth has, and for a score and a track at most."""
    true = request.truth.coordinates.get(Keypoints) if request.truth is not None else None
    layouts = [] if true is None else [PoseColumns(true.shape[1], step) for step in (3, 2)]
    return next((each for each in layouts if numbers.shape[1] - each.length in range(3)), None)
