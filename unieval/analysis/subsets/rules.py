"""Rules as rows of numbers, and the space that they are counted in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from unieval.analysis.subsets.items import Attribute, lengths
from unieval.analysis.subsets.trials import ANY, BLOCKS, BitTable, Trials
from unieval.matching.arrays import rounds

_HASH = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Rules:
    """`terms` has a row for each rule: its class, then its items. ANY stands for no condition."""

    terms: np.ndarray
    counts: np.ndarray  # (rules, side, failure)

    @classmethod
    def joined(cls, parts: Sequence["Rules"]) -> "Rules":
        return cls(np.concatenate([p.terms for p in parts]), np.concatenate([p.counts for p in parts]))

    def __len__(self) -> int:
        return len(self.terms)

    def __getitem__(self, rows: np.ndarray) -> "Rules":
        return Rules(self.terms[rows], self.counts[rows])

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.count_nonzero(self.terms != ANY, axis=1)

    @cached_property
    def _index(self) -> tuple[np.ndarray, np.ndarray]:
        keys = _keys(self.terms)
        order = np.argsort(keys)
        return keys[order], order

    def counts_of(self, terms: np.ndarray) -> np.ndarray:
        """The counts of rules that are among these."""
        keys, order = self._index
        return self.counts[order[np.searchsorted(keys, _keys(terms))]]


def _keys(terms: np.ndarray) -> np.ndarray:
    """One number a rule, wherever ANY stands among its items."""
    keys = (terms[:, 0] + 2).astype(np.uint64)
    for items in terms.T[1:]:
        keys = np.where(
            items == ANY, keys, (keys + (keys >> np.uint64(29))) * _HASH + items.astype(np.uint64)
        )
    return keys


def shorter(terms: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each way to drop some conditions: the rules that have them all, and what is left of those."""
    has = terms != ANY
    places = np.flatnonzero(has.any(0)).tolist()
    for count in range(1, len(places) + 1):
        for dropped in map(list, combinations(places, count)):
            rows = np.flatnonzero(has[:, dropped].all(1))
            if len(rows):
                left = terms[rows]
                left[:, dropped] = ANY
                yield rows, left


def baselines(terms: np.ndarray) -> np.ndarray:
    """A rule within a class is measured against its class, and any other against the whole."""
    baseline = np.full_like(terms, ANY)
    baseline[:, 0] = np.where((terms[:, 1:] != ANY).any(1), terms[:, 0], ANY)
    return baseline


def failure_rates(counts: np.ndarray) -> np.ndarray:
    """By side; 0 for a side with no trials."""
    return counts[..., 1] / np.maximum(sizes(counts), 1)


def sizes(counts: np.ndarray) -> np.ndarray:
    return counts[..., 0] + counts[..., 1]


def excess(counts: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """The failures beyond those that `rates` would give, on both sides together."""
    return sum_of_sides(counts[..., 1] - sizes(counts) * rates)


def sum_of_sides(values: np.ndarray) -> np.ndarray:
    return values[..., 0] + values[..., 1]


class Space:
    """Trials, and the items that can be said of them."""

    def __init__(self, trials: Trials, attributes: Sequence[Attribute], *, classes: bool) -> None:
        self.trials, self.attributes, self.has_classes = trials, attributes, classes
        self.conditions = [each for attribute in attributes for each in attribute.conditions]
        self.attribute_of = np.repeat(
            np.arange(len(attributes)), [len(each.conditions) for each in attributes]
        )
        self.attribute_at = np.append(self.attribute_of, ANY)  # also takes ANY, and gives it back
        self.across = BitTable(trials, attributes, by_class=False)
        self.within = BitTable(trials, attributes, by_class=True)

    def table(self, label: int) -> tuple[BitTable, int]:
        """Where the rules of a class, or of ANY, are counted."""
        return (self.across, 0) if label == ANY else (self.within, label)

    def trials_of(self, terms: np.ndarray, side: int, stride: int = 1) -> np.ndarray:
        """One rule's trials on one side, numbered within it; with a `stride`, an even sample of them."""
        table, scope = self.table(terms[0])
        return table.trials_of(terms[1:], scope, side, stride) - side * lengths(self.trials.rows)[0]

    def members(self, terms: np.ndarray) -> np.ndarray:
        """One rule's trials on both sides, numbered through."""
        table, scope = self.table(terms[0])
        return np.concatenate([table.trials_of(terms[1:], scope, side, 1) for side in range(2)])

    def per_item(self, of_attribute: Sequence[float], otherwise: float) -> np.ndarray:
        """A property of attributes that can be looked up by item, ANY giving `otherwise`."""
        return np.array([*of_attribute, otherwise])[self.attribute_at]

    def speaks_of(self, terms: np.ndarray) -> np.ndarray:
        """Whether each rule says something of each side."""
        has = [[column is not None for column in each.values] for each in self.attributes]
        present = [rows is not None for rows in self.trials.rows]
        return np.array([*has, present])[self.attribute_at[terms[:, 1:]]].all(1)

    def where_known(self, terms: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Like `shorter`, but with an item relaxed to "has a value", for attributes that some trials lack.

        Cats have no value for "with a cat", and that alone must not make "with a cat" a finding.
        """
        is_patchy = [
            len(each.conditions) > 1 and bool((each.codes[:-1] < 0).any()) for each in self.attributes
        ]
        for place in range(1, terms.shape[1]):
            rows = np.flatnonzero(self.per_item(is_patchy, False)[terms[:, place]])
            if len(rows):
                relaxed = terms[rows]
                relaxed[:, place] = len(self.conditions) + self.attribute_of[relaxed[:, place]]
                yield rows, relaxed

    def block_counts(self, terms: np.ndarray) -> np.ndarray:
        """(rules, blocks, side, failure)"""
        _, first, copies = np.unique(_keys(terms), return_index=True, return_inverse=True)
        distinct = terms[first]
        counts = np.empty((len(distinct), BLOCKS, 2, 2), self.trials.dtype)
        for label, rows in enumerate(rounds(distinct[:, 0] - ANY), start=ANY):
            if len(rows):
                table, scope = self.table(label)
                counts[rows] = table.block_counts(distinct[rows, 1:], scope)
        return counts[copies]

    def correlation(self, terms: np.ndarray) -> np.ndarray:
        """Within a group, for each rule: (rules, side, side)."""
        return np.where(terms[:, :1, None] == ANY, self.across.correlation, self.within.correlation)
