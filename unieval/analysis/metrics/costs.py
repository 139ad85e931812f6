"""What each kind of error costs: the AP gained by fixing that kind alone (TIDE's ΔAP)."""

import numpy as np

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import outcome_counts
from unieval.analysis.metrics.coco import has_ap
from unieval.analysis.metrics.precision import all_point_ap, defined_mean, interpolated_precision
from unieval.analysis.metrics.protocol import Metrics
from unieval.core.cores import on_all_cores
from unieval.core.outcomes import ERRORS, Outcome
from unieval.matching.arrays import stable_order
from unieval.matching.matches import Matches


def error_costs(distribution: Distribution) -> Metrics:
    if not distribution.dataset.task.has_ap:
        return {}
    if not has_ap(distribution):
        return dict.fromkeys(ERRORS)
    return _costs(distribution.table.matches, distribution.images, distribution.classes)


def costed_errors(distribution: Distribution) -> dict[str, int]:
    """How many errors each cost covers. Like AP, a cost knows no threshold."""
    if not has_ap(distribution):
        return {}
    counts = outcome_counts(distribution.with_both_sides().unthresholded())
    return {name: counts[name] for name in ERRORS}


def _costs(matches: Matches, images: np.ndarray, chosen: np.ndarray) -> Metrics:
    """Over all predictions in `images` and the `chosen` classes, at the IoU threshold that named the errors.

    Fixing removes the wrong predictions. An object that nothing found is the exception: its most confident
    loose fit or wrong class becomes correct, and with neither, fixing misses removes the object.
    """
    overlaps, objects = matches.overlaps, matches.dataset.objects
    classes, total = len(matches.dataset.classes), len(matches.outcome)
    counted = images[objects.image] & ~objects.ignored
    correct, loose, mislabelled = (np.asarray(ranks) for ranks in matches.contenders)
    unfound = counted & (correct == total)
    rescued: dict[Outcome | None, np.ndarray] = {
        Outcome.LOCATION: np.where(unfound & (loose < mislabelled), loose, correct),
        Outcome.CLASSIFICATION: np.where(unfound & (mislabelled < loose), mislabelled, correct),
    }
    missed = unfound & (np.minimum(loose, mislabelled) == total)

    # A key orders predictions by class, then rank. Counting keys below a hit's gives the errors before it.
    wrong = np.flatnonzero((matches.outcome > Outcome.IGNORED) & images.take(overlaps.image))
    wrong = wrong[stable_order(overlaps.label[wrong])]
    keys, kinds = overlaps.label[wrong].astype(np.int64) * total + wrong, matches.outcome[wrong]

    def mean_ap(fixed: Outcome | None) -> float | None:
        hit_rank = rescued.get(fixed, correct)
        found = counted & (hit_rank < total)
        hits = np.sort(objects.label[found].astype(np.int64) * total + hit_rank[found])
        label, class_keys = hits // max(total, 1), np.arange(classes) * total
        true = np.arange(1, len(hits) + 1) - np.searchsorted(hits, class_keys)[label]
        left = keys if fixed is None else keys.compress(kinds != fixed)
        false = np.searchsorted(left, hits) - np.searchsorted(left, class_keys)[label]
        had_objects = np.bincount(objects.label[counted], minlength=classes)
        removed = np.bincount(objects.label[missed & (fixed == Outcome.MISSED)], minlength=classes)
        curves = label, true, false, had_objects - removed
        has_all_points = matches.dataset.task.has_all_points
        ap = all_point_ap(*curves) if has_all_points else interpolated_precision(*curves).mean(axis=1)
        return defined_mean(np.where(chosen, ap, np.nan))

    before, *after = on_all_cores(mean_ap, [None, *(Outcome[name.upper()] for name in ERRORS)])
    return {
        name: None if ap is None or before is None else max(ap - before, 0.0)
        for name, ap in zip(ERRORS, after, strict=True)
    }
