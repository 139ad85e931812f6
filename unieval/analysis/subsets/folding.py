"""Folds a rule under a better one that explains its excess errors."""

import numpy as np

from unieval.analysis.subsets.rules import Space, both_sides
from unieval.analysis.subsets.trials import ANY

EXPLAINED = 0.6  # the share of a rule's excess that a better rule must account for
_RIVALS = 80  # a rule is held against at most this many of the best
_VARIANTS = 4  # the first rules folded under another also explain on its behalf: one may be a sharper cut
_WORDS_A_SIDE = 256  # overlaps across all classes are measured on a sample of at most this many words


def fold(
    space: Space, terms: np.ndarray, gaps: np.ndarray, wide_gaps: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """For each rule, best first, the earlier one that it is folded under, or -1.

    `gaps` is, by side, how much more often it fails than its baseline, and `wide_gaps` than the whole.
    Where two rules overlap, the better one accounts for failures at the rate of its own gap.
    """
    under = np.full(len(terms), -1)
    labels, items = terms[:, 0], terms[:, 1:]
    is_within = (labels != ANY) & (items != ANY).any(1)
    samples = {label: _Sample(space, label) for label in np.unique(labels).tolist()}
    is_rival = np.zeros(len(terms), bool)
    for rule, label in enumerate(labels.tolist()):
        rivals = np.flatnonzero(is_rival & ((labels == label) | (labels == ANY) | (label == ANY)))[:_RIVALS]
        if len(rivals):
            gap = wide_gaps[rivals]
            if is_within[rule]:  # its class's own weakness is already in its baseline
                gap = np.where(labels[rivals, None] == ANY, gap, gaps[rivals] * is_within[rivals, None])
            explained = both_sides(samples[label].overlaps(terms[rule], terms[rivals]) * sizes[rule] * gap)
            if explained.max() >= EXPLAINED * both_sides(sizes[rule] * gaps[rule]):
                best = rivals[explained.argmax()]
                under[rule] = best if under[best] < 0 else under[best]
        is_rival[rule] = under[rule] < 0 or np.count_nonzero(under == under[rule]) <= _VARIANTS
    return under


class _Sample:
    """The bits of one class, or an even sample of all classes' bits."""

    def __init__(self, space: Space, label: int) -> None:
        table = space.within
        label_at, kind_at = np.divmod(np.repeat(np.arange(len(table.starts) - 1), np.diff(table.starts)), 4)
        is_wanted = (table.bits[ANY] != 0) & ((label_at == label) | (label == ANY))
        sides = [np.flatnonzero(is_wanted & (kind_at // 2 == side)) for side in range(2)]
        sides = [words[:: len(words) // _WORDS_A_SIDE + 1] for words in sides]
        words = np.concatenate(sides)
        self._bits, self._label, self._split = table.bits[:, words], label_at[words], len(sides[0])

    def overlaps(self, rule: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The share of a rule's trials that each other rule has too, by side."""
        own = np.bitwise_and.reduce(self._bits[rule[1:]])
        shared = np.tile(own, (len(others), 1))
        for items in others.T[1:]:
            shared &= self._bits[items]
        shared *= (others[:, :1] == ANY) | (others[:, :1] == self._label)
        return self._count(shared) / np.maximum(self._count(own[None]), 1)

    def _count(self, bits: np.ndarray) -> np.ndarray:
        ones = np.bitwise_count(bits)
        return np.stack([ones[:, : self._split].sum(1), ones[:, self._split :].sum(1)], 1)
