"""Which object a wrong prediction was aiming at, and so what kind of error it is."""

import numpy as np

from unieval.core.outcomes import Outcome
from unieval.core.settings import Settings
from unieval.matching.arrays import first_highest, rank_in_group, rounds, run_lengths
from unieval.matching.overlaps import Overlaps

# By [same class, reaches the IoU threshold].
_ERROR = np.array([[Outcome.BOTH, Outcome.CLASSIFICATION], [Outcome.LOCATION, Outcome.DUPLICATE]], np.int8)


def error_kind(overlaps: Overlaps, edges: np.ndarray, threshold: float) -> np.ndarray:
    """The error that each overlap would be, were it a wrong prediction's pair."""
    return _ERROR.ravel()[2 * overlaps.same_class[edges].view(np.int8) + (overlaps.iou[edges] >= threshold)]


def first_rule(overlaps: Overlaps, edges: np.ndarray, threshold: float) -> np.ndarray:
    """Each prediction's overlaps that meet the first of TIDE's rules to hold for it."""
    kind = error_kind(overlaps, edges, threshold)
    rank = overlaps.rank[edges]
    # A loose fit is judged by the best overlap with its own class, so a duplicate is never one.
    is_duplicate = np.zeros(len(overlaps.order), bool)
    is_duplicate[rank[kind == Outcome.DUPLICATE]] = True
    kind[(kind == Outcome.LOCATION) & is_duplicate[rank]] = Outcome.BACKGROUND
    first = np.full(len(overlaps.order), Outcome.BACKGROUND, np.int8)
    np.minimum.at(first, rank, kind)
    return edges[kind == first[rank]]


def choose_partners(
    overlaps: Overlaps, edges: np.ndarray, hits: np.ndarray, settings: Settings
) -> np.ndarray:
    """One of `edges` for each prediction among them: the highest by Uni-Evaluator's score.

    The score favours objects with few predictions so far, so choices are made in rounds: round r settles
    the r-th prediction of every image that has a choice.
    """
    starts, lengths = run_lengths(overlaps.rank[edges])
    has_choice = lengths > 1
    forced = edges[starts[~has_choice]]
    options = edges[np.repeat(has_choice, lengths)]
    turn = rank_in_group(overlaps.image[overlaps.rank[edges[starts[has_choice]]]])

    rank, found = overlaps.rank[options], overlaps.object[options]
    fit = settings.class_weight * overlaps.same_class[options] + settings.iou_weight * overlaps.iou[options]
    spread_weight = 1 - settings.class_weight - settings.iou_weight
    attached_before = _attached_before(overlaps, np.concatenate([hits, forced]), options)
    attached_by_choice = np.zeros(len(overlaps.dataset.objects), np.int32)
    chosen = [forced]
    for now in rounds(np.repeat(turn, lengths[has_choice])):
        score = fit[now] + spread_weight * np.exp(-(attached_before[now] + attached_by_choice[found[now]]))
        best = now[first_highest(score, rank[now])]
        attached_by_choice[found[best]] += 1
        chosen.append(options[best])
    return np.concatenate(chosen)


def _attached_before(overlaps: Overlaps, attached: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """For each overlap in `asked`, how many in `attached` join a more confident prediction to its object."""
    is_asked_about = np.zeros(len(overlaps.dataset.objects), bool)
    is_asked_about[overlaps.object[asked]] = True
    attached = attached[is_asked_about[overlaps.object[attached]]]
    both = np.concatenate([attached, asked])
    is_attached = np.zeros(len(overlaps.rank), bool)
    is_attached[attached] = True
    # Overlaps are in rank order, so this sorts by object and then by rank.
    keys = np.sort(overlaps.object[both].astype(np.int64) << 32 | both)
    edge = keys & 0xFFFFFFFF
    so_far = np.cumsum(is_attached[edge]) - is_attached[edge]
    starts, lengths = run_lengths(keys >> 32)
    before = np.empty(len(overlaps.rank), np.int32)
    before[edge] = so_far - np.repeat(so_far[starts], lengths)
    return before[asked]
