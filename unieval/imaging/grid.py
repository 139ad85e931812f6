"""Which pair goes in which cell."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np

from unieval.core.dataset import Dataset
from unieval.core.errors import InputError
from unieval.core.outcomes import Outcome
from unieval.imaging import semantic
from unieval.imaging.features import THUMBNAIL
from unieval.imaging.layout import arrange, cell_places
from unieval.imaging.likeness import pair_features
from unieval.imaging.sampling import sample, tiles_of_like_kind
from unieval.matching.arrays import first_of_each
from unieval.matching.pairs import PairTable

Order = Literal["similarity", "meaning", "errors", "confidence", "low_confidence", "iou", "low_iou", "images"]
Region = tuple[int, int, int, int]  # first row, first column, last row, last column

MAX_TILES = 900
# A zoom compares this many hidden members with the tiles. Any others go to a tile of their kind.
_COMPARED_A_TILE, _COMPARED_EMBEDDINGS = 6, 10_000


@dataclass(frozen=True)
class Plan:
    tiles: int = 144
    columns: int = 16
    order: Order = "similarity"
    seed: int = 0
    width: int = 1536  # the pixels in a row of tiles

    def __post_init__(self) -> None:
        if not 1 <= self.tiles <= MAX_TILES:
            raise InputError(f"tiles must lie between 1 and {MAX_TILES}, not {self.tiles}.")
        if not 1 <= self.columns <= MAX_TILES:
            raise InputError(f"columns must lie between 1 and {MAX_TILES}, not {self.columns}.")

    @property
    def by_likeness(self) -> bool:
        return self.order in ("similarity", "meaning")

    def columns_for(self, count: int) -> int:
        """Fewer tiles are drawn larger, in the same shape, up to three times the size."""
        return max(math.ceil(self.columns * math.sqrt(count / self.tiles)), math.ceil(self.columns / 3))

    def tile_pixels(self, columns: int) -> int:
        """Whole JPEG blocks, so that no tile bleeds into the next."""
        return min(max(round(self.width / columns / 16) * 16, THUMBNAIL), 320)


class Grid(NamedTuple):
    plan: Plan
    members: np.ndarray  # rows of the pair table that the grid stands for
    rows: np.ndarray  # the member in each cell, in reading order
    columns: int
    total: int  # of members, or in the order "images" of their images
    start: int = 0  # the rank of the first tile, in a ranked grid

    def within(self, region: Region) -> np.ndarray:
        """Whether each cell lies in a region."""
        column, row = cell_places(len(self.rows), self.columns).T
        return (region[0] <= row) & (row <= region[2]) & (region[1] <= column) & (column <= region[3])


def orders(dataset: Dataset) -> list[Order]:
    """The orders that mean something for a dataset."""
    lacking: set[Order] = set()
    if dataset.pictures is None or dataset.embeddings is not None:
        lacking.add("meaning")
    if dataset.predictions.score is None:
        lacking |= {"confidence", "low_confidence"}
    if not dataset.task.has_shapes:
        lacking |= {"iou", "low_iou", "images"}
    return [order for order in get_args(Order) if order not in lacking]


def lay_out(table: PairTable, members: np.ndarray, plan: Plan, page: int = 0) -> Grid:
    """A sample of the members with look-alikes together, or one page of a ranking of them."""
    if plan.order not in (known := orders(table.dataset)):
        raise InputError(f"For this data, order must be one of {', '.join(known)}; not {plan.order!r}.")
    members = members.astype(np.int32)
    if plan.by_likeness:
        return _by_likeness(table, members, sample(table, members, plan.tiles, plan.seed), plan)
    rows, rank = _worst_images(table, members) if plan.order == "images" else _ranked(table, members, plan)
    start = max(min(page, (len(rows) - 1) // plan.tiles), 0) * plan.tiles
    shown = rows[_lowest(rank, start + plan.tiles)[start:]]
    return Grid(plan, members, shown, plan.columns_for(min(len(rows), plan.tiles)), len(rows), start)


def zoom(table: PairTable, grid: Grid, region: Region) -> Grid:
    """The region's tiles, joined by the members that they stood for, each near where its tile was."""
    inside, plan = grid.within(region), grid.plan
    if not plan.by_likeness or not inside.any():
        return grid
    shown = np.flatnonzero(inside)
    rows, cells, members = [grid.rows[shown]], [shown], [grid.rows[shown]]
    for hidden, cell in _stand_ins(table, grid):
        hidden, cell = hidden[inside[cell]], cell[inside[cell]]
        joining = sample(table, hidden, plan.tiles - sum(map(len, rows)), plan.seed)
        rows.append(joining)
        cells.append(cell[np.searchsorted(hidden, joining)])
        members.append(hidden)
    places = cell_places(len(grid.rows), grid.columns)[np.concatenate(cells)]
    return _by_likeness(table, np.sort(np.concatenate(members)), np.concatenate(rows), plan, places)


def _stand_ins(table: PairTable, grid: Grid) -> list[tuple[np.ndarray, np.ndarray]]:
    """The members without a tile, and the cell that stands for each: first by likeness, then by kind."""
    from sklearn.metrics import pairwise_distances_argmin

    hidden = _without(grid.members, grid.rows)
    if not len(hidden):
        return []
    most = min(_COMPARED_A_TILE * grid.plan.tiles, MAX_TILES)
    most = most if table.dataset.embeddings is None else _COMPARED_EMBEDDINGS
    compared = sample(table, hidden, most, grid.plan.seed)
    features = pair_features(table, np.concatenate([grid.rows, compared]), THUMBNAIL)
    nearest = pairwise_distances_argmin(features[len(grid.rows) :], features[: len(grid.rows)])
    rest = _without(hidden, compared)
    return [(compared, nearest), (rest, tiles_of_like_kind(table, rest, grid.rows, grid.plan.seed))]


def _without(ordered: np.ndarray, some: np.ndarray) -> np.ndarray:
    return np.delete(ordered, np.searchsorted(ordered, some))


def _by_likeness(
    table: PairTable, members: np.ndarray, rows: np.ndarray, plan: Plan, places: np.ndarray | None = None
) -> Grid:
    columns, embed = plan.columns_for(len(rows)), semantic.embed if plan.order == "meaning" else None
    features = pair_features(table, rows, plan.tile_pixels(columns), embed)
    return Grid(plan, members, rows[arrange(features, columns, places)], columns, len(members))


def _ranked(table: PairTable, members: np.ndarray, plan: Plan) -> tuple[np.ndarray, np.ndarray]:
    """The members and their ranks. Those that lack the value come last."""
    if plan.order == "errors":
        return members, np.where(is_error(table, members), 0.0, 1.0)
    score = table.dataset.predictions.score
    if score is None or plan.order.endswith("iou"):
        values = table.iou[members]
    else:
        values = np.append(score, np.nan)[table.prediction[members]]
    return members, np.nan_to_num(values if plan.order.startswith("low") else -values, nan=np.inf)


def is_error(table: PairTable, rows: np.ndarray) -> np.ndarray:
    return table.outcome[rows] > Outcome.IGNORED


def _worst_images(table: PairTable, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A member for each image, its most confident error if it has one, ranked by the image's errors."""
    if table.weight is not None:  # the largest error stands for its image
        members = members[np.argsort(-table.weight[members], kind="stable")]
    image, wrong = table.image[members], is_error(table, members)
    absent = 2 * len(members)
    turn = np.arange(len(members)) + len(members) * ~wrong
    first = first_of_each(image, turn, len(table.dataset.images), absent)
    errors, present = table.count_by(image[wrong], members[wrong], len(first)), first < absent
    return members[first[present] % max(len(members), 1)], -errors[present]


def _lowest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the `count` lowest values, in order; equal ones stay in theirs."""
    limit = np.partition(values, count)[count] if count < len(values) else np.inf
    candidates = np.flatnonzero(values <= limit)
    return candidates[np.argsort(values[candidates], kind="stable")[:count]]
