"""Folds a rule under a better one that explains its excess errors."""

from functools import partial
from typing import NamedTuple

import numpy as np

from unieval.analysis.subsets.rules import Rules, Space, sizes, sum_of_sides
from unieval.analysis.subsets.trials import ANY

EXPLAINED = 0.6  # the share of a rule's excess that a better rule must account for
_RIVALS = 80  # a rule is held against at most this many of the best
# The first rules folded under another may be sharper cuts of it, so they explain what lies inside them.
_VARIANTS, _INSIDE = 4, 0.8
_WORDS_A_SIDE = 256  # overlaps across all classes are measured on a sample of at most this many words


class Contrast(NamedTuple):
    """Rules against what they are measured by. Both are (rules, side)."""

    gap: np.ndarray  # how much more often a rule fails
    part: np.ndarray  # how much of that measure the rule makes up itself


def fold(space: Space, rules: Rules, own: Contrast, wide: Contrast) -> np.ndarray:
    """For each rule, best first, the earlier one that it is folded under, or -1.

    `own` is against each rule's baseline, and `wide` against the whole. A better rule accounts for as many
    failures as its own gap would give, where it overlaps this rule more than it overlaps the baseline.
    """
    terms, size = rules.terms, sizes(rules.counts)
    labels = terms[:, 0]
    is_within = (labels != ANY) & (rules.lengths > 1)
    samples = {label: _Sample(space, label) for label in np.unique(labels).tolist()}
    under, is_rival = np.full(len(rules), -1), np.zeros(len(rules), bool)
    for rule, label in enumerate(labels.tolist()):
        can_overlap = (labels == ANY) | (label == ANY) | ((labels == label) & is_within)
        rivals = np.flatnonzero(is_rival & can_overlap)[:_RIVALS]
        if len(rivals):
            same_baseline = (is_within[rivals] & is_within[rule])[:, None]
            gap, part = (
                np.where(same_baseline, a[rivals], b[rivals]) for a, b in zip(own, wide, strict=True)
            )
            overlap = samples[label].overlaps(terms[rule], terms[rivals])
            explained = sum_of_sides(size[rule] * gap * (overlap - part) / np.maximum(1 - part, 1e-9))
            lies_inside = sum_of_sides(overlap * size[rule]) >= _INSIDE * sum_of_sides(size[rule])
            explained[(under[rivals] >= 0) & ~lies_inside] = 0
            if explained.max() >= EXPLAINED * sum_of_sides(size[rule] * own.gap[rule]):
                best = rivals[explained.argmax()]
                under[rule] = best if under[best] < 0 else under[best]
        is_rival[rule] = under[rule] < 0 or np.count_nonzero(under == under[rule]) <= _VARIANTS
    return under


class _Sample:
    """The bits of one class, or an even sample of all classes' bits."""

    def __init__(self, space: Space, label: int) -> None:
        table = space.within
        parts = np.arange(len(table.starts) - 1) if label == ANY else 4 * label + np.arange(4)
        label_at, kind_at = np.divmod(np.repeat(parts, table.starts[parts + 1] - table.starts[parts]), 4)
        bits = table.bits if label == ANY else table.bits[:, table.span(label)]
        sides = [np.flatnonzero((bits[ANY] != 0) & (kind_at // 2 == side)) for side in range(2)]
        sides = [words[:: len(words) // _WORDS_A_SIDE + 1] for words in sides]
        words = np.concatenate(sides)
        self._ones = partial(table.ones, words=words + table.starts[parts[0]])
        self._bits, self._label, self._split = bits[:, words], label_at[words], len(sides[0])
        self._others = self._bits[:0]

    def overlaps(self, rule: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The share of a rule's trials that each other rule has too, by side.

        `others` only grows at its end from call to call, so each one's bits are put together once.
        """
        if len(new := others[len(self._others) :]):
            bits = np.bitwise_and.reduce(self._bits[new[:, 1:]], axis=1)
            bits *= (new[:, :1] == ANY) | (new[:, :1] == self._label)
            self._others = np.vstack([self._others, bits])
        own = np.bitwise_and.reduce(self._bits[rule[1:]])
        return self._count(self._others & own) / np.maximum(self._count(own[None]), 1)

    def _count(self, bits: np.ndarray) -> np.ndarray:
        ones = self._ones(bits)
        return np.stack([ones[:, : self._split].sum(1), ones[:, self._split :].sum(1)], 1)
