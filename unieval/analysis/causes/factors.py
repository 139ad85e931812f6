"""What may be a cause: an attribute with the ways to split it, or a mined rule of several conditions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from unieval.analysis.distribution.columns import Column
from unieval.analysis.distribution.geometry import sizes_in_pixels
from unieval.analysis.distribution.joint import CLASS_VARIABLES
from unieval.analysis.distribution.variables import Variable
from unieval.analysis.subsets.items import Attribute, lengths, ranges
from unieval.analysis.subsets.search import CONFIDENCE, FoundRules, plainness
from unieval.analysis.subsets.trials import ANY
from unieval.core.conditions import Condition, Conditions
from unieval.core.dataset import Dataset

_FEWEST_BINS, _MOST_BINS, _TRIALS_A_BIN = 4, 20, 80
_MOST_RULES = 30


@dataclass(frozen=True, eq=False)
class Factor:
    """A cause is one of its splits. The model then takes in all its levels, so that what is left of it
    cannot pass for another cause.
    """

    attributes: tuple[Attribute, ...]
    levels: np.ndarray  # of each trial
    splits: np.ndarray  # (splits, levels): whether a split holds a level
    conditions: Sequence[Conditions]  # of each split, without the class
    label: int = ANY  # the class that a mined rule lies within
    tests: float = 1  # how many independent tries its splits amount to
    risk: float = 0  # its share of the chance of a false cause

    @property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(each.variable for each in self.attributes)

    @property
    def is_rule(self) -> bool:
        return len(self.attributes) > 1 or self.label != ANY

    @property
    def is_ordered(self) -> bool:
        """Whether its levels rise with a number, after level 0 for the trials that have none."""
        return not self.is_rule and any(each.values is None for (each,) in self.conditions)

    @property
    def is_look(self) -> bool:
        """Whether it is only about whole images, by attributes that unieval measures itself."""
        return all(each.subject == "image" and not each.is_metadata for each in self.variables)

    @property
    def plainness(self) -> float:
        return min(map(plainness, self.variables))

    def members(self, split: int) -> np.ndarray:
        return self.splits[split][self.levels]

    def of_trials(self, trials: slice | np.ndarray) -> "Factor":
        return replace(self, levels=self.levels[trials])


def can_be_cause(variable: Variable) -> bool:
    """Classes are allowed for from the start, and that unsure predictions are often wrong is no news."""
    return variable.is_metadata or variable.name not in (*CLASS_VARIABLES, CONFIDENCE)


def attribute_factor(attribute: Attribute, dataset: Dataset) -> Factor:
    """A split for each mined condition. A number is also cut finely, into a low and a high end."""
    conditions, levels = list(attribute.conditions), attribute.codes[:-1].astype(np.intp) + 1
    if all(each.values is not None for each in conditions):
        splits = np.eye(len(conditions) + 1, dtype=bool)[1:]
        return Factor((attribute,), levels, splits, [(each,) for each in conditions], tests=len(conditions))

    sides = [
        np.full(size, np.nan) if column is None else column.values
        for column, size in zip(attribute.values, attribute.sizes, strict=True)
    ]
    leading, values = next(each for each in sides if not np.isnan(each).all()), np.concatenate(sides)
    bins = int(np.clip(len(leading) // _TRIALS_A_BIN, _FEWEST_BINS, _MOST_BINS))
    cuts = _cuts(attribute.variable, leading, values, bins, dataset)
    name = conditions[0].variable
    conditions += [Condition(name, high=high) for high, _ in cuts]
    conditions += [Condition(name, low=low) for _, low in cuts]
    conditions = list(dict.fromkeys(conditions))

    highs = np.unique([each.high for each in conditions if each.high is not None])
    levels = np.where(np.isnan(values), 0, 1 + np.searchsorted(highs, values))
    typical = np.full(len(highs) + 2, np.nan)
    typical[levels] = values
    splits = np.stack([Column(typical).meets(each) for each in conditions])
    # Neighbouring cuts share most of their members, so each adds less than a whole try.
    tests = 4 + 3 * math.log(len(cuts) + 1)
    return Factor((attribute,), levels, splits, [(each,) for each in conditions], tests=tests)


def _cuts(
    variable: Variable, leading: np.ndarray, every: np.ndarray, bins: int, dataset: Dataset
) -> list[tuple[float, float]]:
    """Where one range ends and the next starts. Sizes are cut at whole pixels, if all images are alike."""
    area, is_exact = usual_image_area(dataset)
    if variable.name == "size" and is_exact and not variable.is_metadata:
        sides = np.nanquantile(np.sqrt(leading * area), np.arange(1, bins) / bins)
        lows = np.unique(np.where(sides < 40, sides.round(), (sides / 5).round() * 5)) ** 2 / area
        return [(math.nextafter(low, 0), low) for low in lows.tolist() if low]
    bounds = ranges(leading, bins, every)
    return [(high, low) for (_, high), (low, _) in pairwise(bounds) if high is not None and low is not None]


def usual_image_area(dataset: Dataset) -> tuple[float, bool]:
    """What turns a size into square pixels (NaN if nothing does), and whether that holds for every image."""
    if sizes_in_pixels(dataset):
        return 1, True
    areas = dataset.images.width * dataset.images.height
    areas = areas[~np.isnan(areas)]
    return (float(np.median(areas)), not np.ptp(areas)) if len(areas) else (math.nan, False)


def rule_factors(found: FoundRules, rows: np.ndarray) -> list[Factor]:
    """The first of these mined rules that have several conditions."""
    space, factors = found.space, []
    sizes = lengths(space.trials.rows)
    for terms in found.rules.terms[rows[found.rules.lengths[rows] > 1]]:
        items = terms[1:][terms[1:] != ANY]
        attributes = tuple(space.attributes[at] for at in space.attribute_of[items])
        if all(can_be_cause(each.variable) for each in attributes):
            levels = np.zeros(sum(sizes), np.int8)
            levels[space.members(terms)] = 1
            conditions = tuple(space.conditions[at] for at in items)
            factors.append(Factor(attributes, levels, np.array([[False, True]]), [conditions], int(terms[0])))
        if len(factors) == _MOST_RULES:
            break
    return factors
