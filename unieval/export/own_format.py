"""The corrected truth in its own files.

Reading keeps no note of where each label is written. So the files are read again and compared with the
dataset, edited by their format's writer, and read once more to check what came of it.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pycocotools import mask as rle

from unieval.analysis.label_issues.correction import Correction, outline
from unieval.analysis.label_issues.fixes import Fix
from unieval.core.dataset import Dataset
from unieval.core.errors import InputError
from unieval.core.words import examples
from unieval.export.fitting import keeps_whole_pixels, writer_of
from unieval.export.formats.class_lists import class_lists
from unieval.export.formats.writer import Edit, NewShape, Unwritable, WriteJob, Writer
from unieval.export.read_again import read_truth, rows_as_read
from unieval.geometry.keypoints import Keypoints
from unieval.geometry.masks import Masks
from unieval.geometry.oriented import OrientedBoxes
from unieval.readers.formats.format import Request
from unieval.readers.io.files import Confined, Entry, Files
from unieval.readers.keys import places
from unieval.readers.linking.classes import true_classes
from unieval.readers.linking.label_sets import meaning_none
from unieval.readers.linking.truth_boxes import settle_truth_boxes
from unieval.readers.origin import Origin
from unieval.readers.raw import RawAnnotations
from unieval.readers.side_files.splits import split_lists


@dataclass(frozen=True)
class Rewritten:
    files: Files  # all that was given as the truth, corrected
    labels: Sequence[str]  # those of them that hold the labels
    changed: Sequence[str]  # those that differ, or are new
    lists: Sequence[str] = ()  # those that list the classes, or a split's images
    notes: Sequence[str] = ()
    cautions: Sequence[str] = ()  # those of the notes without which the files would give other metrics
    is_own: bool = True  # otherwise it had to be converted

    @property
    def only_file(self) -> str | None:
        """The file that holds all the labels and all the changes, if one does."""
        return self.labels[0] if len({*self.labels, *self.changed}) == 1 else None

    def chosen(self, only_changed: bool, only_labels: bool) -> Files:
        if only_changed:
            return self.files.only(self.changed)
        return self.files.only(sorted({*self.labels, *self.lists})) if only_labels else self.files


def rewrite(corrections: Sequence[Correction]) -> Rewritten:
    """`corrections` are about different images of one truth: first the evaluated ones."""
    dataset = corrections[0].dataset
    origin: Origin = dataset.origin
    if origin is None:
        raise Unwritable("these labels were not read from files")
    if (writer := writer_of(dataset)) is None:
        raise Unwritable(f"unieval reads {dataset.reading.truth_format}, but does not write it")
    if origin.is_expanded and dataset.task.has_shapes:
        raise Unwritable(
            "its objects were repeated for the classes above their own, which its files do not do"
        )
    raw, request = _read_unchanged(dataset)
    pictures = {
        each.dataset.origin.place_of[name]: name for each in corrections for name in each.dataset.images.names
    }
    job = WriteJob(
        origin=origin,
        raw=raw,
        request=request,
        edits=[edit for each in corrections for edit in _edits(each, _rows(each.dataset, raw))],
        pictures=pictures,
        images=pictures | dict(enumerate(origin.truth.listed_images)),
        no_label=[name for name in true_classes(raw).names if name not in dataset.classes.names],
    )
    if job.edits:
        writer.write(job)
    if keeps_whole_pixels(dataset) and any(edit.shape for edit in job.edits):
        job.note("Its boxes are in whole pixels, so the new ones were rounded. The metrics count them so.")
    old = origin.truth.files
    entries = {name: entry for name, entry in {**old.entries, **job.written}.items() if entry is not None}
    files = Files(old.name, dict(sorted(entries.items(), key=lambda item: item[0])))
    changed = [name for name in files.entries if name in job.written and _differs(name, files, old)]
    new = [name for name in changed if name not in old.entries]
    if any(_has_appeared(name, old) for name in new):
        raise _changed(dataset)
    if job.edits:
        _check(job, files, corrections, writer)
    labels = [name for name in (*origin.truth.members, *new) if name in entries]
    lists = [*class_lists(origin.truth), *split_lists(old, origin.truth.names_file)]
    return Rewritten(files, labels, changed, lists, [*job.cautions, *job.notes], job.cautions)


def require_unchanged(dataset: Dataset) -> None:
    if dataset.origin is not None and not dataset.origin.is_expanded:
        _rows(dataset, _read_unchanged(dataset)[0])


def _changed(dataset: Dataset, detail: str = "") -> InputError:
    return InputError(
        f"The labels in {dataset.origin.truth.files.name} have changed since they were read, so the fixes "
        f"could land on the wrong ones. Evaluate again, and apply the same fixes to that. {detail}".rstrip()
    )


def _read_unchanged(dataset: Dataset) -> tuple[RawAnnotations, Request]:
    origin: Origin = dataset.origin
    try:
        raw, request = read_truth(origin.truth.files, origin.options)
    except InputError as error:
        raise _changed(dataset, f"Now: {error}") from error
    if raw.written_images != list(origin.truth.listed_images) or raw.format != dataset.reading.truth_format:
        raise _changed(dataset)
    return raw, request


def _rows(dataset: Dataset, raw: RawAnnotations) -> np.ndarray:
    origin: Origin = dataset.origin
    listed = np.array([origin.place_of[name] for name in dataset.images.names], int)
    image_rows = np.full(max(len(origin.truth.listed_images), listed.max(initial=0) + 1), -1)
    image_rows[listed] = np.arange(len(listed))
    if (rows := rows_as_read(dataset, raw, image_rows, origin.box_format)) is None:
        raise _changed(dataset)
    return rows


def _edits(correction: Correction, rows: np.ndarray) -> list[Edit]:
    """`rows` has each object's row as the files were read."""
    dataset, corrected = correction.dataset, correction.corrected()
    place_of: Mapping[str, int] = dataset.origin.place_of
    kept = np.setdiff1d(np.arange(len(dataset.objects)), list(correction.removed))
    edits = []
    for row in sorted({*correction.relabelled, *correction.redrawn, *correction.removed}):
        relabel, redraw = correction.relabelled.get(row), correction.redrawn.get(row)
        is_box_only = redraw and redraw.new_mask is None and dataset.task.shapes is Masks
        draw = _box_only if is_box_only else _shape
        shape = draw(corrected, int(kept.searchsorted(row)), redraw) if redraw else None
        edit = Edit(
            image=place_of[dataset.images.names[dataset.objects.image[row]]],
            row=int(rows[row]),
            name=relabel.new_class if relabel else None,
            shape=shape,
            removes=row in correction.removed,
        )
        edits += [edit] * bool(relabel or shape or edit.removes)
    for row, fix in enumerate(correction.added, len(kept)):
        shape = _shape(corrected, row, fix) if dataset.task.has_shapes else None
        if shape and correction.boxes_as_masks and shape.mask is None:
            shape = _with_box_as_mask(shape)
        edits.append(Edit(image=place_of[fix.image], name=fix.new_class, shape=shape))
    return edits


def _shape(corrected: Dataset, row: int, fix: Fix) -> NewShape:
    """As it is in the dataset whose metrics are shown, with what the fix holds for other tasks."""
    shapes, image = corrected.objects.shapes, corrected.objects.image[row]
    size = [1, 1] if corrected.normalised else [corrected.images.width[image], corrected.images.height[image]]
    mask = fix.new_mask.encoded() if fix.new_mask else None
    corners = None if fix.new_corners is None else np.reshape(fix.new_corners, (4, 2))
    if corrected.task.shapes in (Masks, Keypoints):
        corners = None
    return NewShape(
        box=shapes.box[row],
        scale=np.array(size, float),
        corners=shapes.corners[row] if isinstance(shapes, OrientedBoxes) else corners,
        mask=shapes.encoded(row) if isinstance(shapes, Masks) else mask,
        points=None if fix.new_points is None else np.reshape(fix.new_points, (-1, 3)),
        area=fix.new_area,
    )


def _box_only(corrected: Dataset, row: int, fix: Fix) -> NewShape | None:
    """While masks are judged, a new box leaves the mask alone. Only some files have a box beside it."""
    writer = writer_of(corrected)
    if not (writer and writer.has_box_beside_mask):
        return None
    return replace(_shape(corrected, row, fix), box=np.array(fix.new_box), mask=None)


def _with_box_as_mask(shape: NewShape) -> NewShape:
    if not (shape.scale > 1).all():
        return shape
    width, height = shape.scale.astype(int).tolist()
    return replace(shape, mask=rle.frPyObjects([outline(tuple(shape.box))], height, width)[0])


def _differs(name: str, files: Files, old: Files) -> bool:
    return name not in old.entries or files.read(name) != old.read(name)


def _has_appeared(name: str, files: Files) -> bool:
    """Whether a file that the fixes add has been made in the truth's folder since that was listed."""
    known, entry = next(iter(files.entries.items()))
    path: Entry = entry.path if isinstance(entry, Confined) else entry
    is_in_folder = isinstance(path, Path) and path.as_posix().endswith(f"/{known}")
    return is_in_folder and os.path.lexists(str(path)[: -len(known)] + name)


def _check(job: WriteJob, files: Files, corrections: Sequence[Correction], writer: Writer) -> None:
    """Nothing is handed out that would be read as other labels than the corrected ones."""
    origin, options = job.origin, job.origin.options
    if options.listed_classes:
        options = replace(options, listed_classes={**options.listed_classes, **job.more_classes})
    names = {job.images[place]: name for place, name in job.pictures.items()}
    try:
        raw, _ = read_truth(
            files, replace(options, task=options.task or _task_to_keep(corrections[0].dataset))
        )
    except InputError as error:
        raise Unwritable(f"they could not be read again ({str(error).rstrip('.')})") from error
    for correction in corrections:
        corrected = correction.corrected()
        if raw.written_images == list(origin.truth.listed_images):  # which COCO's namesakes need
            listed = (job.pictures.get(place, "") for place in range(len(origin.truth.listed_images)))
            image_rows = places(listed, corrected.images.names)
        else:
            image_rows = places(map(names.get, raw.written_images), corrected.images.names)
        if rows_as_read(corrected, raw, image_rows, origin.box_format, writer.has_regions) is None:
            raise Unwritable("they would not be read again as exactly the corrected labels")
    job.cautions += _misread_tags(raw, job)
    if (
        not raw.is_classification
        and options.truth_box_format is None
        and _reads_otherwise(raw, job, corrections)
    ):
        job.note(f'To read these files in unieval, set the option "truth_box_format" to {origin.box_format}.')


def _misread_tags(raw: RawAnnotations, job: WriteJob) -> list[str]:
    """Which tag means "no label" is inferred from all the tags, so fixes can change that."""
    if (tags := job.origin.truth.predicted_tags) is None:
        return []
    none = meaning_none(replace(raw, label_sets=raw.label_sets or "listed"), tags)
    written = {raw.written_classes[label] for label in np.unique(raw.label).tolist()}
    cautions = []
    if gained := [name for name in job.no_label if name in written and name not in none]:
        cautions.append(
            f"{examples(gained)} was read as no label, but in the corrected files it would be read as one. "
            "To get the metrics with fixes from them, empty the cells that hold it."
        )
    if lost := [name for name in none if name not in job.no_label]:
        remedy = "give the predictions a score column for it, even of zeros" if tags.scored else "rename it"
        cautions.append(
            f"{examples(lost)} always stands alone in the corrected files, so it would be read as no label. "
            f"To get the metrics with fixes from them, {remedy}."
        )
    return cautions


def _task_to_keep(dataset: Dataset) -> str | None:
    """Fixes can leave too few images with several labels for that to be inferred."""
    return dataset.task.name if dataset.task.is_multilabel else None


def _reads_otherwise(raw: RawAnnotations, job: WriteJob, corrections: Sequence[Correction]) -> bool:
    """Whether the boxes that showed how they are written are among those that have changed."""
    images = corrections[0].dataset.images
    known = dict(zip(images.names, zip(images.width, images.height, strict=True), strict=True))
    by_name = {job.images[place]: known.get(name) for place, name in job.pictures.items()}
    sizes = np.array([by_name.get(name) or (np.nan, np.nan) for name in raw.written_images], float)
    try:
        settle_truth_boxes(raw, sizes.reshape(-1, 2), None)
    except InputError:
        return True
    return raw.box_format != job.origin.box_format
