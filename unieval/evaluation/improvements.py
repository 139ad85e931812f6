"""`Improvements`: the part of an `Evaluation` that says what to do next.

Each method imports its work on first use: most scripts only want the numbers.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Self

import pandas as pd

from unieval.core.errors import InputError
from unieval.evaluation.diagnostics import Diagnostics
from unieval.evaluation.results import Results

if TYPE_CHECKING:
    import numpy as np

    from unieval.analysis.label_issues.edits import Edits
    from unieval.analysis.label_issues.estimate import Estimate
    from unieval.analysis.remedies.advice import Advice
    from unieval.analysis.remedies.trial import OutputFix, Remedy
    from unieval.analysis.training import TrainingSet
    from unieval.evaluation.labels import CorrectedTruth
    from unieval.views.common.markup import Markup


class Improvements(Diagnostics):
    def thresholds(
        self,
        *,
        precision: float | None = None,
        recall: float | None = None,
        miss_cost: float | None = None,
        false_alarm_cost: float | None = None,
        by_class: bool = True,
    ) -> pd.DataFrame:
        """Confidence thresholds that hold on new images. With no goal, those with the best F1.

        Parameters
        ----------
        precision, recall
            The precision to promise, such as 0.9; or the recall.
        miss_cost, false_alarm_cost
            Or what an object with no correct prediction costs, and what a wrong prediction does. The total is
            then the lowest. A cost that is left out is 1.
        by_class
            Whether each class gets its own threshold. Otherwise the goal is for all together.

        Returns
        -------
        DataFrame
            By class: `threshold` (NaN where none can be promised), the `precision` and `recall` there, the
            `low` end of the promised rate's interval, and more. `attrs["overall"]` has the totals.

        Examples
        --------
        >>> tuned = ev.at(confidence=ev.thresholds(precision=0.9)["threshold"])
        """
        from unieval.analysis.thresholds.advice import advise
        from unieval.analysis.thresholds.goal import Goal

        costs = {"miss_cost": miss_cost, "false_alarm_cost": false_alarm_cost}
        advice = advise(
            self.distribution, Goal(precision=precision, recall=recall, **costs, by_class=by_class)
        )
        advice.classes.attrs.update(overall=advice.overall, held_out_gain=advice.gain)
        return advice.classes

    def remedies(self) -> pd.DataFrame:
        """What clearly helps without training, by its gain on groups of images held out from its tuning.

        Returns
        -------
        DataFrame
            A row for each remedy, the best first and calibration last: its `kind` ("thresholds",
            "duplicates", "boxes" or "calibration"), a `sentence`, the `metric` that it improves, the `gain`,
            and the `low` and `high` ends of its 95% interval.

        Examples
        --------
        >>> unieval.evaluate("truth.json", "baseline.json").remedies()["kind"][0]
        'thresholds'
        """
        from unieval.analysis.remedies.search import as_table, remedies

        return as_table(remedies(self.distribution))

    def remedied(self, kind: str, *, tuned_on: "Results | None" = None) -> Self:
        """The predictions with a remedy applied at its best settings, whether or not it clearly helps.

        Parameters
        ----------
        kind
            As in `remedies`.
        tuned_on
            The same model on other images, to take the settings from. By default, these images.

        Returns
        -------
        Evaluation
            Under the same conditions. `save_predictions` writes its predictions.

        Examples
        --------
        >>> ev = unieval.evaluate("truth.json", "baseline.json")
        >>> ev.remedied("duplicates").outcomes()["duplicate"] < ev.outcomes()["duplicate"]
        True
        """
        from unieval.analysis.remedies.search import tuned

        if not isinstance(tuned_on, Results | None):
            raise InputError("tuned_on takes a result of unieval.evaluate.")
        fix = tuned((self if tuned_on is None else tuned_on).distribution, kind)
        return self.with_fix(fix, is_held_out=tuned_on is not None)[0]

    def with_fix(self, fix: "OutputFix", *, is_held_out: bool = False) -> tuple[Self, "np.ndarray"]:
        """With a remedy whose settings are known; and each of its predictions' row in this one."""
        from unieval.analysis.remedies.application import applied

        dataset, threshold, source = applied(fix, self.distribution, is_held_out)
        after = self.of(dataset, self.settings, threshold)
        if added := [each for name, each in self.variables.items() if name not in after.variables]:
            after = after.with_variables(added, self.variables.key)
        return after.where(*self.conditions), source

    def preview(self, remedy: "Remedy") -> "Markup":
        """What a remedy changes, as pages and reports show it."""
        from unieval.views.remedies.steps import preview

        after, source = self.with_fix(remedy.fix)
        return preview(remedy, self.distribution, after.distribution, source)

    def advice(self) -> list["Advice"]:
        """What may help, but cannot be measured without new labels or training.

        Returns
        -------
        list of Advice
            Each has a `kind`, a `sentence` and its `evidence`, and `conditions` that select `count` pairs.

        Examples
        --------
        >>> unieval.evaluate("truth.json", "baseline.json").advice()[0].kind
        'collect'
        """
        from unieval.analysis.remedies.advice import advice

        return advice(self.distribution, self.diagnosis(), self.training() if self.dataset.training else None)

    def training(self) -> "TrainingSet":
        """Rare or hard: each class's and cause's share of the training set, beside its score.

        Returns
        -------
        TrainingSet
            Its tables are `classes`, `causes`, and `repeated`: the test images that training has too.

        Examples
        --------
        >>> ev = unieval.evaluate("truth.json", "baseline.json", training="truth.json")
        >>> len(ev.training().repeated) > 0
        True
        """
        from unieval.evaluation.training import against_training

        return against_training(self.distribution, self.diagnosis())

    def label_issues(self, *others: Results, min_probability: float = 0.5) -> pd.DataFrame:
        """Likely errors in the truth, likeliest first. `others` are more models that may agree.

        The list ends where the `probability` that the label is at fault falls below `min_probability`.
        With 0, it holds every suspect.
        """
        from unieval.analysis.label_issues.ranking import likely
        from unieval.evaluation.labels import suspects_table

        if not isinstance(min_probability, Real) or not 0 <= min_probability <= 1:
            raise InputError(f"min_probability must be from 0 to 1, not {min_probability!r}.")
        return suspects_table(likely(self._suspects(others), min_probability), self.distribution)

    def label_estimate(self, *others: Results) -> "Estimate":
        """How many labels are wrong: a table `by_kind`, and a `sentence`."""
        from unieval.analysis.label_issues.estimate import estimate

        return estimate(self._suspects(others), self.dataset)

    def _suspects(self, others: Sequence[Results]) -> pd.DataFrame:
        from unieval.analysis.label_issues.ranking import rank_suspects, within

        if not all(isinstance(other, Results) for other in others):
            raise InputError("Give each further evaluation on its own, as in label_issues(second, third).")
        suspects = rank_suspects(self.matches.overlaps, [other.matches.overlaps for other in others])
        return within(suspects, self.distribution)

    def edits(self, fixes: pd.DataFrame | Iterable[str] = ()) -> "Edits":
        """Edit labels by hand, on top of any `fixes`, and give the result to `corrected`.

        >>> edits = ev.edits()
        >>> image = ev.dataset.images.names[0]
        >>> edits.relabel(image, 0, "mango")
        >>> ev.corrected(edits).changes["status"].tolist()
        ['applied']
        """
        from unieval.analysis.label_issues.edits import Edits
        from unieval.analysis.label_issues.fixes import fixes_in

        return Edits(self.dataset, fixes_in(fixes))

    def corrected(
        self, fixes: pd.DataFrame | Iterable[str], *, boxes_as_masks: bool = False
    ) -> "CorrectedTruth[Self]":
        """The truth with some rows of `label_issues()` applied. It has `evaluation`, `changes` and `save`.

        With `boxes_as_masks`, a label that was added from a box gets that box as its mask.
        """
        from unieval.evaluation.labels import CorrectedTruth

        evaluate = partial(self.of, settings=self.settings, confidence=self.threshold)
        return CorrectedTruth(self.dataset, fixes, boxes_as_masks, evaluate)
