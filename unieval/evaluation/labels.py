"""Label issues as a table, and the truth with some of them fixed."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Generic

import numpy as np
import pandas as pd

from unieval.analysis.comparison.images import on_images
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.label_issues.correction import Correction
from unieval.analysis.label_issues.fixes import Fix, fixes_in, fixes_of
from unieval.core.dataset import Dataset
from unieval.core.errors import InputError
from unieval.evaluation.results import Model
from unieval.export.coco import CocoDocument
from unieval.export.converted import converted
from unieval.export.fitting import fitted
from unieval.export.formats.writer import Unwritable
from unieval.export.labelling import save_tasks
from unieval.export.labelling.batch import TaskBatch
from unieval.export.own_format import Rewritten, rewrite
from unieval.export.saving import new_place, outside_truth, save_files
from unieval.export.selection import BOX_PARTS, protect_inputs, write_file
from unieval.export.spreadsheet import to_csv
from unieval.geometry.masks import Masks
from unieval.readers.io.files import Files, suffix

# Any other ending, such as that of "fixed.v2", is part of a folder's name.
_ENDINGS = {".zip", ".json", ".jsonl", ".ndjson", ".xml", ".txt", ".yaml", ".yml", ".npy", ".html"}
_ENDINGS |= {".csv", ".tsv", ".tab", ".dat", ".xls", ".xlsx", ".xlsm", ".parquet", ".tar", ".gz", ".tgz"}


def suspects_table(suspects: pd.DataFrame, distribution: Distribution) -> pd.DataFrame:
    fixes = list(fixes_of(suspects, distribution.table.matches.overlaps))
    table = _described(fixes, distribution.dataset.task.has_shapes)
    table.insert(4, "score", suspects["score"].to_numpy())
    table.insert(5, "models", suspects["models"].to_numpy())
    table.insert(6, "probability", suspects["probability"].to_numpy())
    return table.assign(fix=pd.Series([fix.key for fix in fixes], dtype="str"))


def _described(fixes: Sequence[Fix], with_boxes: bool) -> pd.DataFrame:
    table = pd.DataFrame(
        [(fix.image, fix.kind, fix.true_class, fix.new_class) for fix in fixes],
        columns=["image", "kind", "true_class", "suggested_class"],
    )
    for prefix, field in (("true", "box"), ("suggested", "new_box")) if with_boxes else ():
        boxes = np.array([getattr(fix, field) or (np.nan,) * 4 for fix in fixes]).reshape(-1, 4)
        table[[f"{prefix}_{part}" for part in BOX_PARTS]] = boxes
    return table


def truth_has_masks(dataset: Dataset) -> bool:
    """Whether the corrected truth holds masks. A COCO original keeps them while its boxes are evaluated."""
    return dataset.task.shapes is Masks or (
        dataset.coco_truth is not None and CocoDocument(dataset).has_masks
    )


def _named_like(evaluated: Dataset, whole: Dataset) -> Dataset:
    """The whole truth with the names that fixes use, and with what side files added to the evaluated part."""
    images = whole.images
    if evaluated.images.ids and images.ids:  # Namesakes are told apart only if both are there.
        own = dict(zip(evaluated.images.ids, evaluated.images.names, strict=True))
        images = replace(images, names=tuple(map(own.get, images.ids, images.names)))
    added = evaluated.images.metadata.drop(columns=images.metadata.columns, errors="ignore")
    if len(added.columns):
        added = added.set_axis(list(evaluated.images.names)).reindex(list(images.names))
        images = replace(images, metadata=pd.concat([images.metadata, added.reset_index(drop=True)], axis=1))
    return replace(whole, images=images, classes=evaluated.classes)


class CorrectedTruth(Generic[Model]):
    """The truth with some fixes: rows of `label_issues()`, or their `fix` keys. The original is untouched."""

    def __init__(
        self,
        original: Dataset,
        fixes: pd.DataFrame | Iterable[str],
        boxes_as_masks: bool,
        evaluate: Callable[[Dataset], Model],
    ) -> None:
        self._original, self._evaluate, self._fixes = original, evaluate, fixes_in(fixes)
        self._boxes_as_masks, self._is_table = boxes_as_masks, not original.task.has_shapes
        self.suffix = ".csv" if self._is_table else ".json"  # of `to_bytes`

    @cached_property
    def _correction(self) -> Correction:
        return fitted(Correction.of(self._original, self._fixes, self._boxes_as_masks))

    @cached_property
    def evaluation(self) -> Model:
        """The model against the corrected truth, at the same thresholds. Its own fixes favour it."""
        whole = self._original.whole_truth and (lambda: self._of_whole_truth.corrected())
        # No files hold these labels, so further fixes to them cannot be written back.
        return self._evaluate(replace(self._correction.corrected(), origin=None, whole_truth=whole))

    @property
    def flags(self) -> dict[str, str]:
        """The comment on each flagged image, by its name."""
        return self._correction.flags

    @property
    def has_fixes(self) -> bool:
        return any(fix.kind != "flag" for fix in self._fixes)

    def flagged(self, with_labels: bool = False, image_url: str | None = None) -> TaskBatch:
        """The flagged images, for `unieval.export.labelling`."""
        images = np.flatnonzero([name in self.flags for name in self._original.images.names])
        return TaskBatch(self.evaluation.distribution.table, images, with_labels, image_url, self.flags)

    def export_flagged(
        self,
        path: str | os.PathLike[str],
        tool: str,
        *,
        with_labels: bool = False,
        pictures: bool = True,
        image_url: str | None = None,
    ) -> Path:
        """Like `Evaluation.export_tasks`, for the flagged images. Each task has its flag's comment."""
        return save_tasks(self.flagged(with_labels, image_url), path, tool, pictures)

    @cached_property
    def _whole_truth(self) -> Dataset | None:
        evaluated = self._original
        return evaluated.whole_truth and _named_like(evaluated, evaluated.whole_truth())

    @cached_property
    def _parts(self) -> list[Correction]:
        """The fixes on the evaluated images, and any on the others, such as those of another split."""
        evaluated = set(self._original.images.names)
        others = [fix for fix in self._fixes if fix.image not in evaluated]
        if not others or (whole := self._whole_truth) is None:
            return [self._correction]
        rest = on_images(whole, np.array([name not in evaluated for name in whole.images.names]))
        return [self._correction, fitted(Correction.of(rest, others, self._boxes_as_masks))]

    @cached_property
    def changes(self) -> pd.DataFrame:
        """A row for each fix, with its `status`."""
        statuses = {fix: status for part in self._parts for fix, status in part.statuses().items()}
        return _described(list(statuses), not self._is_table).assign(status=list(statuses.values()))

    @cached_property
    def _of_whole_truth(self) -> Correction:
        whole = self._whole_truth
        # One file cannot hold images in pixels beside others whose size is unknown.
        if whole is None or whole.normalised != self._original.normalised:
            return self._correction
        return fitted(Correction.of(whole, self._fixes, self._boxes_as_masks))

    def to_bytes(self) -> bytes:
        """Whatever its own format: COCO JSON, or CSV for labels of whole images."""
        return converted(self._of_whole_truth)

    @cached_property
    def _rewritten(self) -> Rewritten:
        try:
            return rewrite(self._parts)
        except Unwritable as reason:
            name, kind = f"corrected{self.suffix}", "CSV" if self._is_table else "COCO JSON"
            note = f"The truth comes back as {kind}, not in its own format: {reason}."
            return Rewritten(Files(name, {name: self.to_bytes()}), [name], [name], notes=[note], is_own=False)

    @property
    def notes(self) -> list[str]:
        """What to know about the files that `save` writes."""
        return list(self._rewritten.notes)

    @property
    def is_in_own_format(self) -> bool:
        """Whether those are the truth's own files. If not, `notes` says why."""
        return self._rewritten.is_own

    def files(self, *, only_changed: bool = False, only_labels: bool = False) -> Files:
        """What `save` puts in a folder. `unieval.evaluate` takes it as a truth."""
        return self._rewritten.chosen(only_changed, only_labels)

    def save(
        self, path: str | os.PathLike[str], *, only_changed: bool = False, only_labels: bool = False
    ) -> Path:
        """Write it under a new name, with the list of changes beside it as NAME.changes.csv.

        A folder or a ".zip" gets a copy of what was given as the truth, in its own format, with the fixes
        made. `only_labels` leaves out pictures and whatever else lay there, and `only_changed` all files
        that have no fix. A truth of one file can be saved under that file's ending. Otherwise ".json"
        gives COCO, and ".csv" a table of the images' classes.
        """
        target = new_place(path, "the corrected truth")
        ending = target.suffix.lower() if target.suffix.lower() in _ENDINGS else ""
        beside = target.with_name(f"{target.stem if ending else target.name}.changes.csv")
        protect_inputs(beside, self._original)
        if ending in ("", ".zip"):
            outside_truth(target, self._original)
            written = save_files(self.files(only_changed=only_changed, only_labels=only_labels), target)
            if not self.is_in_own_format:
                warnings.warn(self.notes[0], stacklevel=2)
        else:
            written = write_file(target, self._as_one_file(ending))
        write_file(beside, to_csv(self.changes))
        for caution in self._rewritten.cautions if self._original.task.is_multilabel else ():
            warnings.warn(caution, stacklevel=2)
        return written

    def _as_one_file(self, ending: str) -> bytes:
        if ending == self.suffix == ".json":
            return self.to_bytes()
        own = self._rewritten
        if (name := own.only_file) and suffix(name) == ending:
            return own.files.read(name)
        if ending == self.suffix:
            return self.to_bytes()
        endings = dict.fromkeys([suffix(name) if name else ".zip", self.suffix])
        said = own.notes[0] if not own.is_own else f"This truth is {self._original.reading.truth_format}."
        raise InputError(
            f"The corrected truth cannot be one {ending} file. {said} Name a folder, or end the name in "
            f"{' or '.join(endings)}."
        )
