"""The one sparse list of overlapping predictions and objects, which every rule reads."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from unieval.core.cores import on_all_cores
from unieval.core.dataset import Annotations, Dataset, Predictions
from unieval.core.errors import InputError
from unieval.core.shapes import Shapes
from unieval.matching.arrays import falling_order, inverse, run_lengths, stable_order
from unieval.matching.label_sets import same_label
from unieval.matching.touching import Placed, Rows, blocks, touching

LOWEST_COCO_IOU = 0.5
MAX_OVERLAPS = 60_000_000


@dataclass(frozen=True, eq=False)
class Overlaps:
    """Predictions are known by their rank in falling confidence; `order` gives each one's file row.

    Overlaps are sorted by rank, then object. With a crowd or group, `iou` is the share of the prediction that
    is inside.
    """

    dataset: Dataset
    floor: float  # no overlap of this much or more is left out
    order: np.ndarray
    rank: np.ndarray
    object: np.ndarray
    iou: np.ndarray

    @cached_property
    def label(self) -> np.ndarray:
        """Each prediction's class, by rank."""
        return self.dataset.predictions.label[self.order]

    @cached_property
    def image(self) -> np.ndarray:
        """Each prediction's image, by rank."""
        return self.dataset.predictions.image[self.order]

    @cached_property
    def score(self) -> np.ndarray | None:
        """Each prediction's confidence, by rank."""
        score = self.dataset.predictions.score
        return None if score is None else score[self.order]

    @cached_property
    def same_class(self) -> np.ndarray:
        return self.label[self.rank] == self.dataset.objects.label[self.object]

    @cached_property
    def can_match(self) -> np.ndarray:
        """The same-class overlaps of the predictions that no protocol leaves out."""
        left_out = self._by_rank(each.left_out(self.dataset) for each in self.dataset.protocols)
        return self.same_class & ~left_out[self.rank] if left_out.any() else self.same_class

    @cached_property
    def unjudged(self) -> np.ndarray:
        """Whether each prediction, by rank, is ignored rather than wrong."""
        dataset = self.dataset
        return self._by_rank(each.left_out(dataset) | each.excused(dataset) for each in dataset.protocols)

    def _by_rank(self, flags: Iterable[np.ndarray | bool]) -> np.ndarray:
        any_of = reduce(np.logical_or, flags, np.zeros(len(self.order), bool))
        return any_of[self.order] if any_of.any() else any_of

    @cached_property
    def by_preference(self) -> np.ndarray:
        """Same-class overlaps by rank, then as a prediction prefers them: highest, and the last on ties."""
        own = np.flatnonzero(self.can_match)
        _, lengths = run_lengths(self.rank[own])
        rivals = np.flatnonzero(np.repeat(lengths > 1, lengths))
        among = own[rivals]
        own[rivals] = among[np.lexsort((-self.object[among], -self.iou[among], self.rank[among]))]
        return own


def find_overlaps(dataset: Dataset, at_least: float) -> Overlaps:
    floor = min(at_least, LOWEST_COCO_IOU)
    with ThreadPoolExecutor(1) as core:
        ranked = core.submit(ranking, dataset.predictions)
        if dataset.task.given_pairs:
            row, (found, _) = np.arange(len(dataset.predictions)), dataset.task.given_pairs(dataset)
            iou = dataset.predictions.shapes.similarity(
                row, dataset.objects.shapes, found, dataset.objects.crowd[found]
            )
        elif dataset.task.is_single_label:
            row, found, iou = _same_image(dataset)
        elif dataset.task.is_multilabel:
            row, found, iou = same_label(dataset)
        else:
            row, found, iou = similar_pairs(
                dataset.predictions, dataset.objects, floor, dataset.objects.holds_several
            )
        order = ranked.result()
    rank = inverse(order)[row]
    by_rank = stable_order(rank)
    return Overlaps(dataset, floor, order, rank[by_rank], found[by_rank], iou[by_rank])


def ranking(predictions: Predictions) -> np.ndarray:
    """By falling confidence, then image, then file order, as pycocotools ranks them."""
    by_image = stable_order(predictions.image)
    return by_image if predictions.score is None else falling_order(predictions.score, by_image)


def _same_image(dataset: Dataset) -> tuple[np.ndarray, ...]:
    """A label for a whole image overlaps that image's true label completely."""
    object_of_image = np.full(len(dataset.images), -1, np.int32)
    object_of_image[dataset.objects.image] = np.arange(len(dataset.objects))
    found = object_of_image[dataset.predictions.image]
    row = np.flatnonzero(found >= 0)
    return row, found[row], np.ones(len(row))


def similar_pairs(
    some: Annotations, true: Annotations, at_least: float, crowd: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows of `some` and of `true` that are so similar within an image, and how similar."""
    is_crowd = np.zeros(len(true), bool) if crowd is None else crowd
    parts = [(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))]
    sizes: list[int] = []  # of all blocks' finds, so that each stops as soon as they are too many

    def measured(by: Callable[..., np.ndarray], row: np.ndarray, found: np.ndarray) -> Any:
        similarity = by(row, true.shapes, found, is_crowd.take(found))
        kept = np.flatnonzero(similarity >= at_least)
        return row[kept].astype(np.int32), found[kept].astype(np.int32), similarity[kept]

    def search(block: tuple[Rows, Rows]) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        finds = []
        for row, found in touching(*block):
            finds.append(measured(some.shapes.ceiling, row, found))
            sizes.append(len(finds[-1][0]))
            if sum(sizes) > MAX_OVERLAPS:
                raise InputError(
                    f"Predictions overlap objects more than {MAX_OVERLAPS:,} times, which is the limit. "
                    "Export them after non-maximum suppression, or with a higher score floor."
                )
        return finds

    many, few = (Placed(side.image, side.shapes.reach(at_least)) for side in (some, true))
    images = 1 + max(int(side.image.max(initial=0)) for side in (some, true))
    for finds in on_all_cores(search, blocks(many, few, images)):
        parts += finds
    row, found, ceiling = (np.concatenate(column) for column in zip(*parts, strict=True))
    is_exact = type(some.shapes).ceiling is Shapes.ceiling
    return (row, found, ceiling) if is_exact else measured(some.shapes.similarity, row, found)
