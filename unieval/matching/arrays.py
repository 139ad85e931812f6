"""Sorting and grouping steps that vectorised matching is made of."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np


def stable_order(keys: np.ndarray) -> np.ndarray:
    """A stable argsort of non-negative integers.

    numpy's plain sort is several times quicker, and becomes stable with each position packed under its key.
    """
    bits = len(keys).bit_length()
    packed = keys.astype(np.int64) << bits
    packed |= np.arange(len(keys), dtype=np.int32)
    packed.sort()
    packed &= (1 << bits) - 1
    return packed


def falling_order(values: np.ndarray, tie_break: np.ndarray) -> np.ndarray:
    """Positions by falling value; equal values by rising `tie_break` (a permutation of the positions)."""
    order = np.argsort(-values)
    is_new = starts_run(values[order])
    if is_new.all():
        return order
    bits = len(values).bit_length()
    packed = np.cumsum(is_new) << bits
    packed |= inverse(tie_break)[order]
    packed.sort()
    return tie_break[packed & ((1 << bits) - 1)]


def inverse(order: np.ndarray) -> np.ndarray:
    """Where each position stands in `order`."""
    place = np.empty(len(order), np.int32)
    place[order] = np.arange(len(order), dtype=np.int32)
    return place


def starts_run(values: np.ndarray) -> np.ndarray:
    """Whether each value differs from the one before it."""
    is_new = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_new[1:])
    return is_new


def run_lengths(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of equal values starts, and how long it is."""
    starts = np.flatnonzero(starts_run(values))
    return starts, np.diff(starts, append=len(values))


def rank_in_group(groups: np.ndarray) -> np.ndarray:
    """How many earlier items share each item's group."""
    order = stable_order(groups)
    starts, lengths = run_lengths(groups[order])
    rank = np.empty(len(groups), np.int32)
    rank[order] = np.arange(len(groups), dtype=np.int32) - starts.astype(np.int32).repeat(lengths)
    return rank


def rounds(turn: np.ndarray) -> Iterator[np.ndarray]:
    """The items whose turn is 0, then those whose turn is 1, and so on, each in their own order."""
    order = stable_order(turn)
    for start, end in pairwise([0, *np.cumsum(np.bincount(turn)).tolist()]):
        yield order[start:end]


def first_of_each(groups: np.ndarray, items: np.ndarray, count: int, absent: int) -> np.ndarray:
    """The lowest item of each of `count` groups, or `absent` (which must be higher than any item)."""
    first = np.full(count, absent, items.dtype)
    np.minimum.at(first, groups, items)
    return first


def first_highest(score: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """In each run of equal `groups`, where the score is first at its highest."""
    starts, lengths = run_lengths(groups)
    highest = np.flatnonzero(score == np.repeat(np.maximum.reduceat(score, starts), lengths))
    return highest[starts_run(groups[highest])]


def running_total(values: np.ndarray) -> np.ndarray:
    """The sum of all values before each position, and last the sum of all."""
    total = np.zeros(len(values) + 1, np.int32)
    np.cumsum(values, out=total[1:])
    return total


def count(flags: np.ndarray, weight: np.ndarray | None) -> int:
    return int(np.count_nonzero(flags) if weight is None else weight.sum(where=flags))


def count_before(rows: np.ndarray, ends: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
    """How many of the sorted `rows`, or how much of their weight, lie before each of `ends`."""
    before = np.searchsorted(rows, ends)
    return before if weight is None else np.append(0, weight[rows].cumsum())[before]
