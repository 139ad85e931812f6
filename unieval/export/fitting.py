"""Fixes as the truth's format can hold them, so that the metrics shown are those of the files written."""

from dataclasses import replace

import msgspec
import numpy as np

from unieval.analysis.label_issues.correction import Correction
from unieval.analysis.label_issues.fixes import Fix
from unieval.core.dataset import Dataset
from unieval.export.formats import WRITERS
from unieval.export.formats.writer import Writer
from unieval.geometry.boxes import Boxes, bounds_of
from unieval.geometry.oriented import OrientedBoxes
from unieval.readers.boxes import NORMALISED


def writer_of(dataset: Dataset) -> Writer | None:
    if dataset.origin is None:
        return None
    return next((writer for writer in WRITERS if dataset.reading.truth_format in writer.formats), None)


def fitted(correction: Correction) -> Correction:
    if keeps_whole_pixels(correction.dataset):
        # A label that starts before the first pixel would pass for one counted from 0.
        least = 0 if correction.dataset.objects.box[:, :2].min() >= 0 else -np.inf
        correction = replace(
            correction,
            redrawn={row: _rounded(fix, least) for row, fix in correction.redrawn.items()},
            new_labels={id: _rounded(fix, least) for id, fix in correction.new_labels.items()},
        )
    writer = writer_of(correction.dataset)
    return _without_repeats(correction) if writer and writer.counts_repeats_once else correction


def keeps_whole_pixels(dataset: Dataset) -> bool:
    """Programs that read such files often take their numbers for integers."""
    writer, shapes = writer_of(dataset), dataset.objects.shapes
    if not (writer and writer.keeps_whole_pixels and isinstance(shapes, Boxes | OrientedBoxes)):
        return False
    numbers = shapes.corners if isinstance(shapes, OrientedBoxes) else shapes.box
    return (
        bool(numbers.size) and not dataset.origin.box_format.endswith(NORMALISED) and not (numbers % 1).any()
    )


def _rounded(fix: Fix, least: float) -> Fix:
    if fix.new_corners is not None:
        corners = np.rint(np.reshape(fix.new_corners, (1, 4, 2)))
        fix = msgspec.structs.replace(fix, new_corners=tuple(corners.ravel().tolist()))
        box = bounds_of(corners)[0]
    else:
        corner, sides = np.reshape(fix.new_box or (), (2, 2))
        start = np.maximum(np.rint(corner), least)
        box = np.hstack([start, np.maximum(np.rint(corner + sides) - start, 1)])
    return msgspec.structs.replace(fix, new_box=tuple(box.tolist()))


def _without_repeats(correction: Correction) -> Correction:
    """A fix that makes a label the very copy of another leaves one of the two."""
    dataset, objects = correction.dataset, correction.corrected().objects
    rows = np.setdiff1d(np.arange(len(dataset.objects)), list(correction.removed)).tolist()
    changed = correction.relabelled | correction.redrawn
    touched = [*dataset.objects.image[list(changed)], *objects.image[len(rows) :]]
    first: dict[str, int] = {}
    removed, repeats = dict(correction.removed), []
    for at in np.flatnonzero(np.isin(objects.image, touched)).tolist():
        box = (objects.box[at].round(6 if dataset.normalised else 3) + 0.0).tolist()
        label = repr((objects.image[at], objects.label[at], box, objects.shapes.coco_fields(at)))
        if (twin := first.setdefault(label, at)) == at:
            continue
        if at >= len(rows):
            repeats.append(correction.added[at - len(rows)])
        elif fix := changed.get(rows[at]) or changed.get(rows[twin]):
            removed[rows[at]] = fix
    return replace(
        correction,
        removed=removed,
        relabelled={row: fix for row, fix in correction.relabelled.items() if row not in removed},
        redrawn={row: fix for row, fix in correction.redrawn.items() if row not in removed},
        new_labels={id: fix for id, fix in correction.new_labels.items() if fix not in repeats},
    )
