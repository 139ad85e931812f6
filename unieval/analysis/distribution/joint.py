"""The pair table as one joint distribution: condition it, marginalise it, ask for a probability."""

import copy
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial

import msgspec
import numpy as np
import pandas as pd

from unieval.analysis.distribution.columns import Column
from unieval.analysis.distribution.quantiles import equal_frequency_bins
from unieval.analysis.distribution.variables import Subject, Variable, Variables, class_column
from unieval.core.conditions import Condition, Conditions, Value, least_confidence
from unieval.core.errors import InputError
from unieval.core.outcomes import Outcome
from unieval.matching.pairs import PairTable

BINS = 5
CLASS_VARIABLES = ("class", "group", "frequency")


class Distribution:
    """The rows of a pair table that meet some conditions.

    A condition on an "either" variable judges objects and predictions each by their own value, so the two
    kinds of member are kept apart: a small object can be found by a prediction that is not small.

    A threshold that `is_automatic` gives way to a condition on confidence, which would otherwise lose
    some of the predictions that it names. So a narrower distribution can have another `table`.
    """

    def __init__(self, table: PairTable, variables: Variables, is_automatic: bool = False) -> None:
        self.table = table
        self.is_automatic = is_automatic
        self._table_at = lru_cache(maxsize=1)(partial(PairTable, table.matches, by_class=table.by_class))
        self.dataset = table.dataset
        self.variables = variables
        self.conditions: Conditions = ()
        self._columns: dict[Variable, Column] = {}  # shared with every narrower distribution
        self._by_object = self._by_prediction = np.ones(len(table), bool)

    def column(self, name: str) -> Column:
        """A variable's value in every row of the table, selected or not."""
        variable = self.variables.named(name)
        if variable not in self._columns:
            self._columns[variable] = self._load(variable)
        return self._columns[variable]

    def column_at(self, name: str, rows: np.ndarray) -> Column:
        """A variable's value in some rows, at a cost that follows their number."""
        variable = self.variables.named(name)
        if variable.load is None or variable.subject == "role":
            return self.column(name).take(rows)
        return variable.source.take(getattr(self.table, variable.subject)[rows])

    def categories(self, name: str) -> tuple[Value, ...]:
        """The values that a discrete variable can have."""
        variable = self.variables.one_sided(name)
        return (variable.source if variable.load else self.column(name)).categories or ()

    def _load(self, variable: Variable) -> Column:
        if variable.of_pairs is not None:
            return variable.of_pairs(self.table)
        if variable.subject == "either":
            raise InputError(
                f"A pair has a {variable.name} on each side: ask for {' or '.join(variable.halves)}."
            )
        if variable.subject == "role":
            raise InputError(f"{variable.name} can only be a condition.")
        return variable.source.take(getattr(self.table, variable.subject))

    def over(self, variables: Variables) -> "Distribution":
        """The same rows, described by more variables."""
        wider = copy.copy(self)
        wider.variables, wider._columns = variables, dict(self._columns)
        return wider

    def unthresholded(self) -> "Distribution":
        """The same conditions over every prediction, however unsure."""
        if self.table.kept == len(self.dataset.predictions):
            return self
        return Distribution(PairTable(self.table.matches, 0), self.variables).where(self.conditions)

    def reaching(self, question: Sequence[Condition]) -> "Distribution":
        """The same conditions, at the threshold at which `question` is answered."""
        least = least_confidence((*self.conditions, *question))
        # A range that was cut from the pairs on screen must open those pairs, whatever their classes.
        lowest = self.table.class_confidence.min(initial=self.table.confidence)
        if not self.is_automatic or least is None or least >= lowest:
            return self
        return Distribution(self._table_at(least), self.variables, True).where(self.conditions)

    def as_counted(self, conditions: Sequence[Condition]) -> Conditions:
        """The conditions with their real bounds: no prediction below the threshold is counted."""
        threshold = float(self.table.class_confidence.min(initial=1))

        def is_cut(each: Condition) -> bool:
            is_range = each.variable == "confidence" and each.values is None and not each.exclude
            return is_range and (each.low or 0) < threshold and (each.high is None or threshold <= each.high)

        return tuple(
            msgspec.structs.replace(each, low=threshold) if is_cut(each) else each for each in conditions
        )

    def where(self, conditions: Sequence[Condition]) -> "Distribution":
        if not conditions:
            return self
        if not all(isinstance(each, Condition) for each in conditions):
            raise InputError('Give each condition as a keyword, as in where(scene="dark").')
        return self.reaching(conditions)._narrowed(conditions)

    def keeping(self, keep: Callable[[Condition], bool]) -> "Distribution":
        """The same table, under only some of the conditions."""
        kept = tuple(filter(keep, self.conditions))
        if kept == self.conditions:
            return self
        whole = copy.copy(self)
        whole.conditions = ()
        whole._by_object = whole._by_prediction = np.ones(len(self.table), bool)
        return whole._narrowed(kept)

    def _narrowed(self, conditions: Sequence[Condition]) -> "Distribution":
        narrower = copy.copy(self)
        for name in ("selected", "rows", "objects", "predictions", "images", "classes"):
            vars(narrower).pop(name, None)
        narrower.conditions = (*self.conditions, *conditions)
        for condition in conditions:
            by_object, by_prediction = self._meets(condition)
            are_alike = by_object is by_prediction and narrower._by_object is narrower._by_prediction
            narrower._by_object = narrower._by_object & by_object
            narrower._by_prediction = (
                narrower._by_object if are_alike else narrower._by_prediction & by_prediction
            )
        return narrower

    def _meets(self, condition: Condition) -> tuple[np.ndarray, np.ndarray]:
        variable = self.variables.named(condition.variable)
        if variable.subject == "role":
            objects, predictions = variable.source.meets(condition)
            return objects & self.table.leading, predictions & self.table.predicted
        if variable.subject == "either":
            true, predicted = (self.column(name).meets(condition) for name in variable.halves)
            return true & self.table.leading, predicted & (self.table.outcome != Outcome.MISSED)
        if variable.subject == "image":
            meets = variable.source.meets(condition).take(self.table.image, mode="wrap")
        else:
            meets = self.column(variable.name).meets(condition)
        return meets, meets

    @cached_property
    def selected(self) -> np.ndarray:
        """Whether each row meets the conditions, ignored predictions included."""
        are_alike = self._by_object is self._by_prediction
        return self._by_object if are_alike else self._by_object | self._by_prediction

    @cached_property
    def rows(self) -> np.ndarray:
        """The rows that carry probability: the selected ones, less the ignored."""
        return np.flatnonzero(self.selected & (self.table.outcome != Outcome.IGNORED))

    @property
    def members(self) -> np.ndarray:
        """The rows to show or export: `rows`, and ignored predictions when a condition asks for them."""
        return np.flatnonzero(self.selected) if without_ignored(self.conditions) else self.rows

    @cached_property
    def objects(self) -> np.ndarray:
        """Whether each row stands for a selected object."""
        return self._by_object & self.table.leading

    @cached_property
    def predictions(self) -> np.ndarray:
        """Whether each row holds a selected prediction that counts."""
        return self._by_prediction & self.table.predicted

    @cached_property
    def images(self) -> np.ndarray:
        """Whether each image meets the conditions that are about images."""
        meets = np.ones(len(self.dataset.images), bool)
        for condition in self.conditions:
            variable = self.variables[condition.variable]
            if variable.subject == "image":
                meets &= variable.source.meets(condition)
        return meets

    @cached_property
    def classes(self) -> np.ndarray:
        """Whether each class meets the conditions that name classes, on whichever side."""
        meets = np.ones(len(self.dataset.classes), bool)
        for condition in filter(self.is_on_classes, map(self._on_both_sides, self.conditions)):
            meets &= class_column(self.dataset.classes, condition.variable).meets(condition)
        return meets

    def _on_both_sides(self, condition: Condition) -> Condition:
        """A condition on the true or the predicted class becomes one on the class. Others stay."""
        for name in CLASS_VARIABLES if None not in (condition.values or ()) else ():
            variable = self.variables.get(name)
            if variable and variable.subject == "either" and condition.variable in variable.halves:
                return msgspec.structs.replace(condition, variable=name)
        return condition

    def with_both_sides(self) -> "Distribution":
        """All the objects and predictions of the chosen classes, which is what their AP is made of."""
        conditions = tuple(map(self._on_both_sides, self.conditions))
        return self if conditions == self.conditions else self.keeping(lambda _: False)._narrowed(conditions)

    def is_on_classes(self, condition: Condition) -> bool:
        return condition.variable in CLASS_VARIABLES and self.subject_of(condition) == "either"

    def subject_of(self, condition: Condition) -> Subject:
        variable = self.variables[condition.variable]
        if variable.subject != "role":
            return variable.subject
        objects, predictions = variable.source.meets(condition)
        return "either" if objects == predictions else "object" if objects else "prediction"

    @property
    def subjects(self) -> set[Subject]:
        return set(map(self.subject_of, self.conditions))

    @property
    def has_recall(self) -> bool:
        """Choosing rows by their prediction leaves out the misses, so recall would flatter."""
        return not self.subjects & {"prediction", "pair"}

    @property
    def has_precision(self) -> bool:
        """Choosing rows by their object leaves out the false alarms, so precision would flatter."""
        return not self.subjects & {"object", "pair"}

    @property
    def whole_images(self) -> bool:
        return self.subjects <= {"image"}

    @property
    def whole_classes(self) -> bool:
        """Whether only images and classes were chosen, so that a class's ranking, and its AP, still hold.

        One side's class names whole classes too. The two together name a confusion, which has no AP.
        """
        conditions = map(self._on_both_sides, self.conditions)
        return (self.has_precision or self.has_recall) and all(
            self.subject_of(each) == "image" or self.is_on_classes(each) for each in conditions
        )

    @property
    def has_both_sides(self) -> bool:
        """Whole images and classes, with both their misses and their false alarms."""
        return self.whole_classes and self.has_precision and self.has_recall

    @property
    def weights(self) -> np.ndarray | None:
        """How many each of `rows` stands for. None if it is one each."""
        return None if self.table.weight is None else self.table.weight[self.rows]

    def __len__(self) -> int:
        """How many `rows` stand for."""
        return len(self.rows) if (weights := self.weights) is None else int(weights.sum())

    def probability(self, event: Sequence[Condition]) -> float | None:
        both = self.where(event)
        among = len(self.reaching(event))
        return len(both) / among if among else None

    def binned(self, name: str, bins: int = BINS) -> tuple[np.ndarray, list[Condition]]:
        """A code for each of `rows`, and the condition that each code stands for. The last is "absent".

        A continuous variable is cut into bins of about equal frequency.
        """
        column = self.column(name)
        values = column.values[self.rows]
        if column.categories is None:
            codes, ranges = equal_frequency_bins(values, bins, self.weights)
            conditions = [Condition(name, low=low, high=high) for low, high in ranges]
        else:
            codes, conditions = values, [Condition(name, (value,)) for value in column.categories]
        return np.where(codes < 0, len(conditions), codes), [*conditions, Condition(name, (None,))]

    def marginal(self, names: Sequence[str], bins: int = BINS) -> pd.DataFrame:
        """The count and probability of each combination of values that occurs."""
        if not names or len(set(names)) < len(names):
            raise InputError("A marginal needs one or more variables, each named once.")
        binned = {name: self.binned(name, bins) for name in names}
        weights = pd.Series(1 if self.table.weight is None else self.weights, range(len(self.rows)))
        counts = weights.groupby([codes for codes, _ in binned.values()]).sum()
        table = pd.DataFrame(index=range(len(counts)))
        for level, (name, (_, conditions)) in enumerate(binned.items()):
            labels = pd.Series([_label(condition) for condition in conditions], dtype=object)
            table[name] = labels.iloc[counts.index.get_level_values(level)].to_numpy()
        totals = pd.DataFrame({"count": counts.to_numpy(), "probability": counts.to_numpy() / len(self)})
        return pd.concat([table, totals], axis=1)

    def frame(self, names: Sequence[str], rows: np.ndarray) -> pd.DataFrame:
        """Some rows of the pair table, indexed by their row number."""
        return pd.DataFrame({name: self.column_at(name, rows).to_pandas() for name in names}, index=rows)


def without_ignored(conditions: Conditions) -> Conditions:
    """What to add so that the pictures are the rows that are counted, if a condition asks for the ignored."""
    asked = any(
        each.variable == "outcome" and not each.exclude and "ignored" in (each.values or ())
        for each in conditions
    )
    return (Condition("outcome", ("ignored",), exclude=True),) if asked else ()


def _label(condition: Condition) -> object:
    if condition.values is not None:
        return condition.values[0]
    return pd.Interval(condition.low, condition.high, closed="both")
