"""A selection as a file, and writing a file whole or not at all."""

import os
import secrets
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.pair_frame import pair_frame
from unieval.core.dataset import Dataset
from unieval.core.errors import InputError
from unieval.core.writing import replace_file
from unieval.export.coco import CocoDocument
from unieval.export.spreadsheet import to_csv

BOX_PARTS = ("x", "y", "width", "height")
_RESULT = ["predicted_class", "confidence", "outcome"]


def write_file(path: str | os.PathLike[str], content: bytes) -> Path:
    """After a failure or a kill, `path` holds what it held before."""
    target = Path(path).expanduser().resolve()
    draft = target.parent / f".{secrets.token_hex(8)}.part"
    try:
        if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
            target.write_bytes(content)
        else:
            replace_file(target, content, draft, target.stat().st_mode if target.exists() else None)
    except OSError as error:
        raise InputError(f"Could not write {path}: {error.strerror}. Choose another place for it.") from error
    return target


def protect_inputs(path: str | os.PathLike[str], *datasets: Dataset) -> None:
    """Refuse to write over a file that was evaluated, or lies in such a folder: it may be the only copy."""
    target = Path(path).expanduser().absolute()
    if not target.is_file() or target.resolve().suffix.lower() == ".html":  # no input is a web page
        return
    places = {place.resolve() for place in (target, *target.parents, *target.resolve().parents)}
    if any(places.intersection(dataset.reading.paths) for dataset in datasets):
        raise InputError(f"{path} is among the files that were evaluated. Write to another name.")


def box_columns(prefix: str, boxes: np.ndarray, rows: np.ndarray) -> dict[str, np.ndarray]:
    """Row -1 has no box."""
    chosen = np.full((len(rows), 4), np.nan)
    chosen[rows >= 0] = boxes[rows[rows >= 0]]
    return {f"{prefix}_{part}": values for part, values in zip(BOX_PARTS, chosen.T, strict=True)}


def selection_table(
    shown: Distribution, rows: np.ndarray | None = None, baseline: Distribution | None = None
) -> pd.DataFrame:
    """The selected pairs, or just some `rows`, with both boxes and what a `baseline` made of each object."""
    dataset, table = shown.dataset, shown.table
    rows = shown.members if rows is None else rows
    pairs = pair_frame(shown, rows).reset_index(drop=True)
    beside = []
    if dataset.task.has_shapes:
        true = box_columns("true", dataset.objects.shapes.focus, table.object[rows])
        predicted = box_columns("predicted", dataset.predictions.shapes.focus, table.prediction[rows])
        beside.append(pd.DataFrame(true | predicted))
    else:
        metadata = [name for name, variable in shown.variables.items() if variable.is_metadata]
        pairs = pairs[["image", "true_class", *_RESULT, *metadata]]
    if baseline is not None:
        theirs = baseline.table.row_of_object[table.object[rows]]
        beside.insert(0, pair_frame(baseline, theirs)[_RESULT].add_prefix("baseline_").reset_index(drop=True))
    cut = list(pairs).index("outcome") + 1
    return pd.concat([pairs.iloc[:, :cut], *beside, pairs.iloc[:, cut:]], axis=1)


def selection_csv(
    shown: Distribution, rows: np.ndarray | None = None, baseline: Distribution | None = None
) -> bytes:
    return to_csv(selection_table(shown, rows, baseline))


def images_of(shown: Distribution, rows: np.ndarray | None = None) -> np.ndarray:
    """The images that the selected pairs, or just some `rows`, are on."""
    if rows is None and shown.whole_images:
        return np.flatnonzero(shown.images)
    return np.unique(shown.table.image[shown.members if rows is None else rows])


def selection_coco(shown: Distribution, rows: np.ndarray | None = None) -> bytes:
    """The images that the selection is on, with all their labels: one left out would look forgotten."""
    if not (task := shown.dataset.task).has_objects:
        raise InputError(f"COCO files hold boxes or masks. Export {task.title.lower()} as CSV.")
    document = CocoDocument(shown.dataset)
    document.keep_images(images_of(shown, rows))
    return document.to_json()


def export(shown: Distribution, path: str | os.PathLike[str], rows: np.ndarray | None = None) -> Path:
    """Write the selected pairs as CSV, or their images' labels as COCO, by the file's ending."""
    writers: dict[str, Callable[..., bytes]] = {".csv": selection_csv, ".json": selection_coco}
    writer = writers.get(Path(path).suffix.lower())
    if writer is None:
        raise InputError(f"Could not tell what to write to {path}. End it in .csv, or in .json for COCO.")
    protect_inputs(path, shown.dataset)
    return write_file(path, writer(shown, rows))
