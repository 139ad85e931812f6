"""A dataset on some of its images, for models that were not run on the same ones."""

from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from unieval.core.dataset import Annotations, Dataset, Images, Pictures
from unieval.core.shapes import Shapes

Table = TypeVar("Table", bound=Annotations | Images)


@dataclass(frozen=True, eq=False)
class _SomePictures:
    whole: Pictures
    rows: np.ndarray

    @property
    def found(self) -> np.ndarray:
        return self.whole.found[self.rows]

    def read(self, image: int) -> bytes | None:
        return self.whole.read(int(self.rows[image]))


def shared_images(dataset: Dataset, other: Dataset) -> np.ndarray:
    """Whether `other` has each image too."""
    return pd.Index(dataset.images.names, dtype=object).isin(other.images.names)


def on_images(dataset: Dataset, is_kept: np.ndarray) -> Dataset:
    images, renumbered = np.flatnonzero(is_kept), (np.cumsum(is_kept) - 1).astype(np.int32)
    objects = at_rows(dataset.objects, np.flatnonzero(is_kept[dataset.objects.image]))
    predictions = at_rows(dataset.predictions, np.flatnonzero(is_kept[dataset.predictions.image]))
    if embeddings := dataset.embeddings:
        kept = is_kept if embeddings.per == "image" else is_kept[dataset.objects.image]
        embeddings = replace(embeddings, values=embeddings.values[kept])
    return replace(
        dataset,
        images=at_rows(dataset.images, images),
        objects=replace(objects, image=renumbered[objects.image]),
        predictions=replace(predictions, image=renumbered[predictions.image]),
        pictures=dataset.pictures and _SomePictures(dataset.pictures, images),
        embeddings=embeddings,
        whole_truth=dataset.whole_truth or (lambda: dataset),
    )


def at_rows(table: Table, rows: np.ndarray) -> Table:
    def take(column: object) -> object:
        match column:
            case np.ndarray() | Shapes():
                return column[rows]
            case tuple():
                return tuple(column[row] for row in rows.tolist())
            case pd.DataFrame() if not column.empty:
                return column.iloc[rows].reset_index(drop=True)
        return column

    columns: dict[str, Any] = {each.name: take(getattr(table, each.name)) for each in fields(table)}
    return replace(table, **columns)
