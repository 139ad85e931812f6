"""Label maps, cut into pieces: an image's pixels that have one class in each map.

A piece keeps only its count and its bounds. Its pixels are found again, from the files, when it is drawn.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from unieval.core.dataset import Dataset, Objects, Predictions
from unieval.core.outcomes import Outcome
from unieval.core.shapes import Shapes
from unieval.geometry.masks import contours

NO_CLASS = -1  # ignored in the truth, and a miss in a prediction
BOUNDARY = 0.005  # of the image's diagonal: so near to a true boundary, an error is a loose fit
_TOTALS = {"pixels": "sum", "x": "sum", "y": "sum"}
_TOTALS |= {"left": "min", "top": "min", "right": "max", "bottom": "max"}


@dataclass(frozen=True, eq=False)
class LabelMaps:
    """One side's maps."""

    read: Callable[[int], np.ndarray]  # an image's values, as its file has them
    values: np.ndarray  # all that occur, rising
    labels: np.ndarray  # each one's class, or NO_CLASS

    def classes_of(self, values: np.ndarray) -> np.ndarray:
        if values.dtype == np.uint8:
            table = self.labels.take(np.searchsorted(self.values, np.arange(256)), mode="clip")
            return table[values]
        return self.labels.take(np.searchsorted(self.values, values), mode="clip")


@dataclass(frozen=True, eq=False)
class Regions(Shapes):
    """Pieces. `box`, `area` and `centre` are of the whole region that its class has on this side."""

    centre: np.ndarray
    own_box: np.ndarray
    iou: np.ndarray  # of the two regions that its true class has in its image
    source: np.ndarray  # its image's place in `maps`
    labels: np.ndarray  # (n, maps): its class in each
    near: np.ndarray  # 1 near a true boundary, 0 away from any, -1 for both
    maps: tuple[LabelMaps, ...]  # the truth's, the model's, and any other model's that cut the pieces

    SIMILARITY_HELP = (
        "The pixels that a class has in both maps of an image, over those that it has in either."
    )

    @property
    def focus(self) -> np.ndarray:
        return self.own_box

    def similarity(self, rows: np.ndarray, true: Self, found: np.ndarray, crowd: np.ndarray) -> np.ndarray:
        return true.iou[found]

    def pixels(self, row: int) -> np.ndarray:
        """Whether each pixel within a piece's own bounds belongs to it."""
        left, top, width, height = self.own_box[row].astype(int)
        window = np.s_[top : top + height, left : left + width]
        values = [each.read(int(self.source[row])) for each in self.maps]
        inside = np.ones((height, width), bool)
        for maps, own, label in zip(self.maps, values, self.labels[row], strict=True):
            inside &= maps.classes_of(own[window]) == label
        return inside if self.near[row] < 0 else inside & (near_boundary(values[0])[window] == self.near[row])

    def outline(self, row: int, steps: tuple[int, int]) -> list[np.ndarray]:
        """A step counts if any of its pixels does, so that a sliver stays in sight."""
        cover, step = self.pixels(row), np.ones(2)
        for axis, length in enumerate(cover.shape):
            count = min(2 * steps[1 - axis], length)
            cover = np.logical_or.reduceat(cover, np.arange(count) * length // count, axis)
            step[1 - axis] = length / count
        return [(line[:-1] + 0.5) * step + self.own_box[row, :2] for line in contours(cover, 0.5)]


def near_boundary(values: np.ndarray) -> np.ndarray:
    """Whether another value lies within BOUNDARY of each pixel, across and down."""
    near = np.zeros(values.shape, bool)
    for a, b in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        differs = values[a] != values[b]
        near[a] |= differs
        near[b] |= differs
    reach, wanted = 1, round(BOUNDARY * math.hypot(*values.shape))
    while reach < wanted:
        step = min(reach, wanted - reach)
        for view in (near, near.T):
            view[step:] |= view[:-step].copy(order="K")
            view[:-step] |= view[step:].copy(order="K")
        reach += step
    return near


def cut(images: Iterable[tuple[int, Sequence[np.ndarray]]], maps: int) -> pd.DataFrame:
    """A row for each image, value in each of its maps (columns 0, 1, …) and nearness to a true boundary."""
    keys: list[Any] = ["source", *range(maps), "near"]
    parts = [_pieces(source, [*values, near_boundary(values[0])]) for source, values in images]
    return pd.DataFrame(np.vstack(parts), columns=[*keys, *_TOTALS])


def _pieces(source: int, layers: list[np.ndarray]) -> np.ndarray:
    """From the runs along each line, far fewer than the pixels. `x` and `y` sum twice the centres."""
    width, flat = layers[0].shape[1], [layer.ravel() for layer in layers]
    starts = np.zeros(layers[0].size, bool)
    starts[::width] = True
    for layer in flat:
        starts[1:] |= layer[1:] != layer[:-1]
    start = np.flatnonzero(starts)
    order = np.lexsort([layer.take(start) for layer in flat])  # in their own type, bytes sort by radix
    length, start = np.diff(start, append=starts.size)[order], start[order]
    keys, y = np.array([layer.take(start) for layer in flat], np.int64), start // width
    x, first = start - y * width, np.flatnonzero(np.append(True, np.diff(keys).any(axis=0)))
    runs = length, length * (2 * x + length), length * (2 * y + 1), x, y, x + length, y + 1
    ways = {"sum": np.add, "min": np.minimum, "max": np.maximum}
    totals = (ways[way].reduceat(run, first) for way, run in zip(_TOTALS.values(), runs, strict=True))
    return np.column_stack([np.full(len(first), source), *keys[:, first], *totals])


def sides(
    pieces: pd.DataFrame, maps: tuple[LabelMaps, ...], sources: np.ndarray, model: int = 1
) -> tuple[Objects, Predictions]:
    """The truth and `maps[model]`, whose images are the rising `sources`. Neither has ignored pixels."""
    layers = list(range(len(maps)))
    pieces = pieces.copy()
    for at, each in enumerate(maps):
        pieces[at] = each.classes_of(pieces[at].to_numpy())
    pieces = pieces[pieces[0] != NO_CLASS]
    is_confused = pieces[layers].ne(pieces[0], axis=0) & pieces[layers].ne(NO_CLASS)
    pieces = pieces.assign(near=pieces["near"].where(is_confused.any(axis=1), -1))
    pieces = pieces.groupby(["source", *layers, "near"]).agg(_TOTALS).reset_index()

    def region(by: Any, of: pd.DataFrame = pieces) -> pd.DataFrame:
        return of.groupby(["source", by]).agg(_TOTALS)

    def at_pieces(regions: pd.DataFrame, by: int) -> pd.DataFrame:
        return regions.reindex(pd.MultiIndex.from_frame(pieces[["source", by]]), fill_value=0)

    true, said = at_pieces(region(0), 0), region(model)
    shared = at_pieces(region(0, pieces[pieces[0] == pieces[model]]), 0)["pixels"].to_numpy()
    iou = shared / (true["pixels"].to_numpy() + at_pieces(said, 0)["pixels"].to_numpy() - shared)
    order = [0, model, *(at for at in layers[1:] if at != model)]

    def columns(regions: pd.DataFrame, by: int, rows: np.ndarray) -> dict[str, Any]:
        area = regions["pixels"].to_numpy(float)
        shapes = Regions(
            box=_boxes(regions),
            area=area,
            centre=regions[["x", "y"]].to_numpy() / (2 * area[:, None]),
            own_box=_boxes(pieces),
            iou=iou,
            source=pieces["source"].to_numpy(),
            labels=pieces[order].to_numpy(np.int32),
            near=pieces["near"].to_numpy(np.int8),
            maps=tuple(maps[at] for at in order),
        )[rows]
        image = np.searchsorted(sources, shapes.source).astype(np.int32)
        label, weight = pieces[by].to_numpy(np.int32)[rows], pieces["pixels"].to_numpy(np.int64)[rows]
        return {"image": image, "label": label, "weight": weight, "shapes": shapes}

    never = np.zeros(len(pieces), bool)
    return (
        Objects(**columns(true, 0, np.arange(len(pieces))), crowd=never, difficult=never),
        Predictions(**columns(at_pieces(said, model), model, np.flatnonzero(pieces[model] != NO_CLASS))),
    )


def _boxes(totals: pd.DataFrame) -> np.ndarray:
    corners = totals[["left", "top", "right", "bottom"]].to_numpy(float)
    return np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])


def regions_of(side: Objects | Predictions) -> Regions:
    assert isinstance(side.shapes, Regions)
    return side.shapes


def same_pixels(dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Each prediction's object, which has its very pixels, and its outcome."""
    said = regions_of(dataset.predictions)
    error = np.where(said.near > 0, Outcome.LOCATION, Outcome.CLASSIFICATION)
    outcome = np.where(said.labels[:, 0] == said.labels[:, 1], Outcome.CORRECT, error)
    return np.flatnonzero(regions_of(dataset.objects).labels[:, 1] != NO_CLASS), outcome


def true_regions(dataset: Dataset) -> pd.DataFrame:
    """Each image's true classes with their areas and centres, whichever model has cut them."""
    objects = dataset.objects
    image = np.array(dataset.images.names, object)[objects.image]
    label = np.array(dataset.classes.names, object)[objects.label]
    x, y = regions_of(objects).centre.T
    regions = pd.DataFrame({"image": image, "class": label, "area": objects.area, "x": x, "y": y})
    return regions.drop_duplicates(ignore_index=True)


def cut_alike(datasets: Sequence[Dataset]) -> list[Dataset]:
    """Models of one truth, with the same pieces as their objects. All their maps are read once more."""
    regions = [regions_of(each.objects) for each in datasets]
    places = [each.source[np.unique(each.source, return_index=True)[1]] for each in regions]
    images = np.unique(datasets[0].objects.image)
    if not len(images):
        return list(datasets)

    def by_image(maps: LabelMaps, sources: np.ndarray) -> LabelMaps:
        source_of = dict(zip(images.tolist(), sources.tolist(), strict=True))
        return replace(maps, read=lambda image: maps.read(source_of[image]))

    models = (by_image(each.maps[1], own) for each, own in zip(regions, places, strict=True))
    maps = (by_image(regions[0].maps[0], places[0]), *models)
    pieces = cut(((image, [each.read(image) for each in maps]) for image in images.tolist()), len(maps))
    every = np.arange(len(datasets[0].images))
    cuts = (sides(pieces, maps, every, model) for model in range(1, len(maps)))
    return [
        replace(dataset, objects=objects, predictions=predictions)
        for dataset, (objects, predictions) in zip(datasets, cuts, strict=True)
    ]
