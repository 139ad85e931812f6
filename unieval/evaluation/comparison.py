"""`compare`, and the `Comparison` that it returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Generic, get_args

import numpy as np
import pandas as pd

from unieval.analysis.comparison.changes import CHANGES, change_codes, chosen_objects
from unieval.analysis.comparison.differences import Differences, differences
from unieval.analysis.comparison.subsets import Way, changed_subsets
from unieval.analysis.comparison.truth import adapted, check_comparable, united
from unieval.analysis.comparison.verdict import Names, Verdict, class_metric, verdict
from unieval.analysis.distribution.columns import Column
from unieval.analysis.distribution.context import free_name
from unieval.analysis.distribution.variables import Variable
from unieval.analysis.groups import groups_of, leading_model
from unieval.core.conditions import PREDICTIONS, WRONG, Condition, Conditions, from_keywords, one_of
from unieval.core.errors import InputError
from unieval.core.progress import Progress, silent
from unieval.core.words import counted
from unieval.evaluation.equal_precision import promising
from unieval.evaluation.matrix import difference_html
from unieval.evaluation.results import Model, Results
from unieval.evaluation.shared_images import on_same_pixels, on_shared_images
from unieval.evaluation.subsets import search_options
from unieval.tasks import TASKS
from unieval.views.common.markup import Markup, standalone
from unieval.views.comparison import differences as views
from unieval.views.comparison.subsets import subset_tables

_COLUMNS = ["a", "b", "difference", "low", "high"]


def compare(
    a: Model,
    b: Model,
    *,
    names: Names = ("A", "B"),
    shared_images: bool = False,
    progress: Progress = silent,
) -> Comparison[Model]:
    """How model `b` differs from model `a`, on the same truth and each at its own confidence threshold.

    Parameters
    ----------
    a, b
        The baseline and the new model, from `evaluate`.
    names
        What sentences and tables call them.
    shared_images
        Compare models that cover different images on those that both have.
    progress
        It is called with the name of each step, and the share that is done.

    Returns
    -------
    Comparison
        It has `verdict`, `metrics`, `classes`, `changes` and `subsets`. Every difference is b − a.

    Raises
    ------
    InputError
        If the two differ in their truth, their task or their images.

    Examples
    --------
    >>> old, new = (unieval.evaluate("truth.json", name) for name in ("baseline.json", "augmented.json"))
    >>> unieval.compare(old, new).verdict().direction
    'better'
    """
    if not all(isinstance(each, Results) for each in (a, b)):
        raise InputError("compare takes two results of unieval.evaluate.")
    counts = [len(each.dataset.images) for each in (a, b)]
    a, b = on_shared_images(a, b) if shared_images else (a, b)
    check_comparable(a.distribution, b.distribution)
    a, b = on_same_pixels(a, b) if a.dataset.task.is_dense else (a, b)
    notes = []
    if counts != [len(each.dataset.images) for each in (a, b)]:
        notes.append(
            f"Both are judged on the {counted(len(a.dataset.images), 'image')} that they share: "
            f"{names[0]} covers {counts[0]:,}, and {names[1]} {counts[1]:,}."
        )
    return Comparison(a, b, names, progress, tuple(notes))


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Generic[Model]):
    """Every difference is b − a."""

    a: Model
    b: Model
    names: Names = ("A", "B")
    progress: Progress = silent
    notes: tuple[str, ...] = ()  # caveats that the two evaluations cannot show

    def __repr__(self) -> str:
        return f"<Comparison: {self.names[1]} against {self.names[0]}, {self.a.task}>"

    def where(self, /, *conditions: Condition, **wanted: Any) -> Comparison[Model]:
        """Both models under more conditions on images, objects or classes."""
        conditions += from_keywords(wanted)
        for condition in conditions:
            lacking_in_b = set(condition.values or ()) - set(
                adapted(condition, self.b.distribution).values or ()
            )
            if lacking_in_b:
                self.a.where(one_of(condition.variable, *lacking_in_b))  # refuses what neither model has
        a, b = (under(each, conditions) for each in (self.a, self.b))
        check_comparable(a.distribution, b.distribution)
        return replace(self, a=a, b=b)

    def at_precision(self, precision: float) -> Comparison[Model]:
        """Each model at the one threshold that promises this precision on new images, such as 0.9.

        Raises `InputError`, saying what the other finds there, if a model has no such threshold.
        """
        (a, b), said = promising(self.names, (self.a, self.b), precision)
        return replace(self, a=a, b=b, notes=(*self.notes, said))

    @property
    def caveats(self) -> list[str]:
        """What a reader of the numbers has to know, in sentences."""
        said, models = list(self.notes), list(zip(self.names, (self.a, self.b), strict=True))
        for (name, own), (_, other) in (models, models[::-1]):
            lacking = [
                TASKS[task] for task in other.dataset.reading.tasks if task not in own.dataset.reading.tasks
            ]
            if lacking:
                shapes, judged = lacking[-1].title.lower(), own.dataset.task.title.lower()
                said.append(f"{name} has no {shapes}, so both models are judged by their {judged}.")
        for name, each in models:
            if each.dataset.predictions.score is None and each.dataset.task.has_ap:
                said.append(f"{name} has no scores, so it has no AP.")
        return said + list(filter(None, [groups_of(leading_model(self.a.matches, self.b.matches)).note]))

    def describe_thresholds(self) -> str:
        """Empty if every prediction counts."""
        models = zip(self.names, (self.a, self.b), strict=True)
        if self.a.class_confidence or self.b.class_confidence:
            return " ".join(f"Confidence needed by {name}: {each.threshold}." for name, each in models)
        thresholds = ", ".join(f"{each.confidence:g} for {name}" for name, each in models)
        return f"Confidence needed: {thresholds}." if self.a.confidence or self.b.confidence else ""

    @cached_property
    def differences(self) -> Differences:
        return differences(self.a.distribution, self.b.distribution, self.progress)

    def metrics(self) -> pd.DataFrame:
        """By metric: a, b, difference, and the low and high ends of its 95% interval."""
        return self.differences.overall[_COLUMNS]

    def classes(self, metric: str | None = None) -> pd.DataFrame:
        """The same by class, for AP or else F1 (`attrs["metric"]` says which), with the objects that changed.

        `clear` allows for the number of classes, so it is stricter than the interval.
        """
        metric = metric or class_metric(self.differences)
        if metric not in self.differences.by_class:
            known = ", ".join(self.differences.by_class)
            raise InputError(f"These models' classes cannot be compared by {metric!r}. Choose from {known}.")
        names, _, _ = united(self.a.dataset.classes.names, self.b.dataset.classes.names)
        codes, objects = self._codes(), self.a.dataset.objects
        weight = 1 if objects.weight is None else objects.weight
        counts = {"objects": codes >= 0, "fixed": codes == 0, "broken": codes == 1}
        frame = self.differences.by_class[metric][[*_COLUMNS, "clear"]].assign(
            **{
                name: np.bincount(objects.label, flags * weight, len(names)).astype(int)
                for name, flags in counts.items()
            }
        )
        frame.attrs["metric"] = metric
        return frame

    def verdict(self) -> Verdict:
        """Whether b is "better", "worse" or "unclear" (its `direction`). Printed, it is a sentence."""
        return verdict(self.differences, self.names)

    def changes(self, within: Conditions = ()) -> dict[str, int]:
        """How many objects are "fixed", "broken", "right in both" and "wrong in both"."""
        counts = np.bincount(self._codes(within) + 1, self.a.dataset.objects.weight, len(CHANGES) + 1)
        return dict(zip(CHANGES, counts[1:].astype(int).tolist(), strict=True))

    def objects(self, change: str, within: Conditions = ()) -> Model:
        """b's results on the objects with one of those changes: one pair for each."""
        variable = Variable(
            free_name("change", self.b.variables),
            "Change",
            "object",
            "What became of the object from the first model to the second.",
            discrete=True,
            load=partial(Column, self._codes(within), CHANGES),
        )
        described = self.b.with_variables([variable], ("change", self.a.key, within))
        return described.where(one_of(variable.name, change), one_of("leading", True))

    def pair_counts(self, within: Conditions) -> tuple[int, int]:
        """How many of each model's pairs meet the conditions."""
        return len(under(self.a, within)), len(under(self.b, within))

    def wrong_predictions(self, within: Conditions = ()) -> tuple[Model, Model]:
        """Each model's predictions that are not correct."""
        a, b = (under(each, within).where(PREDICTIONS, WRONG) for each in (self.a, self.b))
        return a, b

    def describe_wrong_predictions(self) -> str:
        """What the changes of objects leave out. Empty where those say it all, or a filter hides some."""
        task = self.a.dataset.task
        if task.has_mirrored_errors or not self.a.distribution.has_precision:
            return ""
        a, b = map(len, self.wrong_predictions())
        change = f"stay at {a:,}" if a == b else f"{'fall' if b < a else 'rise'} from {a:,} to {b:,}"
        return f"False alarms and other wrong predictions {change}."

    def _codes(self, within: Conditions = ()) -> np.ndarray:
        """An object is `within` conditions that its pair meets in either model."""
        among = np.zeros(len(self.a.dataset.objects), bool)
        for each in (self.a, self.b):
            among |= chosen_objects(under(each, within).distribution)
        return change_codes(self.a.distribution, self.b.distribution, among)

    def subsets(
        self, *, direction: Way = "worse", attributes: Sequence[str] | None = None, **settings: Any
    ) -> pd.DataFrame:
        """Where b is "worse" or "better": rules on objects, then on predictions (`side` says which).

        A rule is `clear` if the change is beyond chance, and `significant` if it is also larger than in the
        rest. `settings` are as for weak subsets.
        """
        if direction not in get_args(Way):
            raise InputError(f'direction is "worse" or "better", not {direction!r}.')
        search = search_options(self.a.distribution, attributes, settings, self.progress)
        return changed_subsets(self.a.distribution, self.b.distribution, self.differences, direction, *search)

    def markup(self) -> Markup:
        """Everything, for a page with the "table", "matrix" and "comparison" styles."""
        rules: dict[str, Markup] = {
            way: subset_tables(self.subsets(direction=way), self.names, self.a.dataset.task, sends=False)
            for way in get_args(Way)
        }
        matrix = difference_html(self.a.distribution, self.b.distribution)
        return self._summary() + views.details(rules, matrix, self.names)

    def _summary(self) -> Markup:
        caveats = views.caveats(filter(None, [*self.caveats, self.describe_thresholds()]))
        return caveats + views.summary(
            self.verdict(),
            self.changes(),
            self.metrics(),
            self.classes(),
            self.names,
            self.a.dataset.task,
            self.describe_wrong_predictions(),
        )

    def _repr_html_(self) -> str:
        return standalone(self._summary(), "table", "comparison")


def under(evaluation: Model, conditions: Conditions) -> Model:
    """Like `where`, but a class that only another model has is no error."""
    return evaluation.where(*(adapted(each, evaluation.distribution) for each in conditions))
