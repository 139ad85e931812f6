"""COCO's matches at every size and IoU threshold. They are found once; any choice of images is a recount."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import cached

from unieval.analysis.metrics.precision import interpolated_precision
from unieval.cache.derived import derived
from unieval.core.cores import on_all_cores
from unieval.core.dataset import Dataset, Objects
from unieval.matching.arrays import inverse, rank_in_group, run_lengths, running_total, stable_order
from unieval.matching.greedy import claim_then_ignore
from unieval.matching.overlaps import Overlaps

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
AREAS = {"all": (0, 1e10), "small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, 1e10)}
MAX_PREDICTIONS = 100  # for each image and class
_STEPS = len(IOU_THRESHOLDS)
_ALL_STEPS = (1 << _STEPS) - 1


def prediction_cap(dataset: Dataset) -> int | None:
    """The most predictions that count for an image and class; None where the truth has more objects."""
    if not dataset.task.has_class_cap:
        return None
    if dataset.max_predictions is not None:
        return dataset.max_predictions
    objects = dataset.objects
    group = objects.image.astype(np.int64) * len(dataset.classes) + objects.label
    most = run_lengths(np.sort(group[~objects.ignored]))[1].max(initial=0)
    return dataset.task.cap if most <= dataset.task.cap else None


@dataclass(frozen=True, eq=False)
class _AreaRange:
    """One range of sizes. Predictions stand by class, then rank; a curve is an IoU threshold and a class.

    An event is a prediction that is matched on a curve: a hit, or one that found an ignored object.
    """

    counted_object: np.ndarray
    in_range: np.ndarray  # for each prediction; outside the range, an unmatched one is ignored
    curve: np.ndarray  # for each event, rising
    position: np.ndarray
    image: np.ndarray
    is_hit: np.ndarray


@dataclass(frozen=True, eq=False)
class Curves:
    """By IoU threshold and class; NaN for a class with no objects."""

    defined: np.ndarray
    defined_precision: np.ndarray  # a row for each defined curve, by recall point; most classes may have none
    recall: dict[int, np.ndarray]  # by the most predictions allowed for an image and class

    @cached_property
    def ap(self) -> np.ndarray:
        return self._spread(self.defined_precision.mean(axis=1))

    @cached_property
    def precision(self) -> np.ndarray:
        return self._spread(self.defined_precision)

    def _spread(self, values: np.ndarray) -> np.ndarray:
        spread = np.full((*self.defined.shape, *values.shape[1:]), np.nan)
        spread[self.defined] = values
        return spread


class _Matched(NamedTuple):
    """The overlaps that match in some lane. A lane is one bit, for one range of sizes and IoU threshold."""

    position: np.ndarray  # of the prediction, rising
    hit: np.ndarray  # the lanes in which its object counts
    fallback: np.ndarray  # and those in which its object is ignored


def _match(
    overlaps: Overlaps, position: np.ndarray, allowed: np.ndarray, counted: list[np.ndarray]
) -> _Matched:
    """`counted` says, for each range of sizes, which objects count."""
    edges = overlaps.by_preference
    edges = edges[(overlaps.iou[edges] >= IOU_THRESHOLDS[0]) & allowed[position[overlaps.rank[edges]]]]
    reached = (1 << np.searchsorted(IOU_THRESHOLDS, overlaps.iou[edges], side="right")) - 1
    lanes = reached * sum(1 << _STEPS * at for at in range(len(AREAS)))
    ignored = np.sum([~flags * (_ALL_STEPS << _STEPS * at) for at, flags in enumerate(counted)], axis=0)
    hit, fallback = claim_then_ignore(overlaps, edges, lanes, ignored)
    matched = np.flatnonzero(hit | fallback)
    matched = matched[stable_order(position[overlaps.rank[edges[matched]]])]
    return _Matched(position[overlaps.rank[edges[matched]]], hit[matched], fallback[matched])


def _events(matched: _Matched, at: int, in_range: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """In one range of sizes: each event's IoU threshold, its prediction, and whether it is a hit."""
    hit_bits, event_bits = (
        (bits >> _STEPS * at & _ALL_STEPS).astype(np.uint16)
        for bits in (matched.hit, matched.hit | matched.fallback * in_range[matched.position])
    )
    by_step = [np.flatnonzero(event_bits & (1 << step) > 0) for step in range(_STEPS)]
    step = np.repeat(np.arange(_STEPS, dtype=np.uint16), [len(each) for each in by_step])
    event = np.concatenate(by_step)
    return step.astype(np.intp), matched.position[event].astype(np.intp), hit_bits[event] >> step & 1 > 0


@dataclass(init=False, repr=False, eq=False)
class CocoMatches:
    """COCO's 4 ranges of size × 10 IoU thresholds, matched at once as the bits of one integer."""

    _objects: Objects
    _classes: int
    _cap: int
    _recall_caps: tuple[int, ...]
    _image: np.ndarray  # at each position
    _turn: np.ndarray  # each position's rank in its image and class
    _class_start: np.ndarray
    _ranges: dict[str, _AreaRange]

    def __init__(self, overlaps: Overlaps) -> None:
        dataset, objects = overlaps.dataset, overlaps.dataset.objects
        self._objects, self._classes = objects, len(dataset.classes)
        self._cap = dataset.task.cap
        has_own_cap = dataset.task.has_class_cap and dataset.max_predictions is not None
        self._recall_caps = (1, 10, MAX_PREDICTIONS) if has_own_cap else (1, 10)
        by_class, label = self._line_up(overlaps)
        under_cap = self._turn < (prediction_cap(dataset) or np.inf)
        object_area = objects.area if objects.stated_area is None else objects.stated_area
        counted = [~objects.ignored & _within(object_area, name) for name in AREAS]
        matched = _match(overlaps, inverse(by_class), under_cap, counted)
        judged = under_cap & ~overlaps.unjudged[by_class]
        area = dataset.predictions.area[overlaps.order[by_class]]

        def area_range(name: str) -> _AreaRange:
            at, in_range = list(AREAS).index(name), judged & _within(area, name)
            step, position, is_hit = _events(matched, at, in_range)
            curve = step * self._classes + label[position]
            return _AreaRange(counted[at], in_range, curve, position, self._image[position], is_hit)

        self._ranges = dict(zip(AREAS, on_all_cores(area_range, AREAS), strict=True))

    def _line_up(self, overlaps: Overlaps) -> tuple[np.ndarray, np.ndarray]:
        """Stands the predictions by class, then rank. Gives the rank and the class at each position."""
        by_class = stable_order(overlaps.label)
        self._image = overlaps.image[by_class]
        self._class_start = running_total(np.bincount(overlaps.label, minlength=self._classes))
        images = len(overlaps.dataset.images)
        narrowest = np.int32 if self._classes * images < 2**31 else np.int64
        label = np.repeat(np.arange(self._classes, dtype=narrowest), np.diff(self._class_start))
        self._turn = rank_in_group(label * images + self._image)
        return by_class, label

    def curves(self, images: np.ndarray, classes: np.ndarray, area: str = "all") -> Curves:
        """`images` and `classes` say whether each one counts."""
        part, objects = self._ranges[area], self._objects
        counted = objects.label[images[objects.image] & part.counted_object]
        object_count = np.tile(np.bincount(counted, minlength=self._classes), _STEPS)

        kept = np.flatnonzero(images.take(part.image))
        curve, position, is_hit = part.curve[kept], part.position[kept], part.is_hit[kept]
        curve_start = np.searchsorted(curve, np.arange(len(object_count)))
        hits = np.flatnonzero(is_hit)
        hit_curve, hit_position = curve[hits], position[hits]

        # A false prediction is one in range that is no event.
        in_range = running_total(images.take(self._image) & part.in_range)
        events = running_total(part.in_range.take(position))
        false_at_start = np.tile(in_range[self._class_start[:-1]], _STEPS) - events[curve_start]
        false = in_range.take(hit_position) - events.take(hits) - false_at_start.take(hit_curve)
        found = running_total(is_hit)
        true = found[1:].take(hits) - found[curve_start].take(hit_curve)

        has_objects = object_count > 0
        place = np.cumsum(has_objects) - 1
        precision = interpolated_precision(place.take(hit_curve), true, false, object_count[has_objects])
        found_within = {self._cap: np.diff(found[curve_start], append=found[-1])}
        if area == "all":
            turn = self._turn.take(hit_position)
            for cap in self._recall_caps:
                found_within[cap] = np.bincount(hit_curve[turn < cap], minlength=len(object_count))
        is_defined = (object_count.reshape(_STEPS, -1) * classes > 0).ravel()
        whole = np.where(is_defined, object_count, np.nan)
        recall = {cap: (count / whole).reshape(_STEPS, -1) for cap, count in found_within.items()}
        return Curves(
            is_defined.reshape(_STEPS, -1),
            precision if classes.all() else precision[is_defined[has_objects]],
            recall,
        )


def _within(area: np.ndarray, name: str) -> np.ndarray:
    low, high = AREAS[name]
    return (area >= low) & (area <= high)


@cached(WeakKeyDictionary(), key=lambda overlaps: overlaps)
def coco_matches(overlaps: Overlaps) -> CocoMatches:
    """Found once, and kept for as long as the overlaps are."""
    return derived(overlaps, "COCO", partial(CocoMatches, overlaps), [overlaps.dataset.objects])
