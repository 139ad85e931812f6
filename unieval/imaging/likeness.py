"""What the grid compares pairs by: the user's embeddings, else their pictures, else their geometry."""

from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image

from unieval.core.dataset import Dataset
from unieval.imaging.crops import Crop, cut, framing_of
from unieval.imaging.features import thumbnail_features
from unieval.imaging.measuring import picture_origins
from unieval.matching.pairs import PairTable

Embed = Callable[[list[Image.Image], set[str] | None], np.ndarray]  # it is told where their files are


def pair_features(table: PairTable, rows: np.ndarray, pixels: int, embed: Embed | None = None) -> np.ndarray:
    """A row for each pair, from the best source that it has. `embed` takes the place of our own features.

    Each source has columns of its own, so pairs that lack one, such as false alarms, gather apart.
    """
    blocks = []
    waiting = np.arange(len(rows))

    def add(has: np.ndarray, values: np.ndarray) -> np.ndarray:
        if has.any():
            values = values - values.mean(axis=0)
            block = np.zeros((len(rows), values.shape[1] + 1), np.float32)
            block[waiting[has], :-1] = values / (np.sqrt((values**2).sum(axis=1).mean()) or 1)
            block[waiting[has], -1] = 2
            blocks.append(block)
        return waiting[~has]

    if (embeddings := table.dataset.embeddings) is not None:
        own = getattr(table, embeddings.per)[rows]
        waiting = add(own >= 0, embeddings.values[own[own >= 0]].astype(float))
    if table.dataset.pictures is not None and len(waiting):
        crops = cut(table.dataset, [framing_of(table, row) for row in rows[waiting]], pixels)
        waiting = add(
            np.array([crop.pixels is not None for crop in crops]), _looks(table.dataset, crops, embed)
        )
    if len(waiting):
        add(np.ones(len(waiting), bool), _geometry(table, rows[waiting]))
    return np.hstack(blocks) if blocks else np.empty((0, 1), np.float32)


def _looks(dataset: Dataset, crops: Sequence[Crop], embed: Embed | None) -> np.ndarray:
    if embed and (pictures := [Image.fromarray(crop.pixels) for crop in crops if crop.pixels is not None]):
        return embed(pictures, picture_origins(dataset))
    return thumbnail_features([crop.thumbnail for crop in crops if crop.thumbnail is not None])


def _geometry(table: PairTable, rows: np.ndarray) -> np.ndarray:
    """The two boxes as a tile draws them, and the outcome. Classification has only classes and confidence."""
    dataset = table.dataset
    if not dataset.task.has_shapes:
        score = dataset.predictions.score
        confidence = (
            np.zeros((len(rows), 1)) if score is None else _at(score[:, None], table.prediction[rows])
        )
        classes = _one_hot(table.true_class[rows]), _one_hot(table.predicted_class[rows]) / 2
        return np.hstack([*classes, np.nan_to_num(confidence)])
    boxes = np.stack(
        [_at(dataset.objects.box, table.object[rows]), _at(dataset.predictions.box, table.prediction[rows])],
        1,
    )
    corners = np.stack([boxes[..., :2], boxes[..., :2] + boxes[..., 2:]], axis=2)  # pair, side, corner, axis
    low, high = np.nanmin(corners, axis=(1, 2), keepdims=True), np.nanmax(corners, axis=(1, 2), keepdims=True)
    longest = np.maximum((high - low).max(axis=3, keepdims=True), 1e-6)
    relative = np.nan_to_num((corners - (low + high) / 2) / longest).reshape(len(rows), -1)
    return np.hstack([relative, np.log(longest).reshape(-1, 1) / 20, _one_hot(table.outcome[rows]) / 2])


def _at(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """NaN at row -1."""
    taken = np.full((len(rows), values.shape[1]), np.nan)
    taken[rows >= 0] = values[rows[rows >= 0]]
    return taken


def _one_hot(codes: np.ndarray) -> np.ndarray:
    return (codes[:, None] == np.unique(codes)).astype(np.float32)
