"""`Results`: the part of an `Evaluation` that counts."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, Self, TypeVar

import msgspec
import pandas as pd

from unieval.analysis import metrics
from unieval.analysis.distribution.joint import BINS, Distribution
from unieval.analysis.distribution.pair_frame import pair_frame
from unieval.analysis.distribution.rates import outcome_counts
from unieval.analysis.distribution.variables import Variable, Variables
from unieval.analysis.groups import Groups, groups_of
from unieval.analysis.wording import class_note, threshold_note
from unieval.core.conditions import Condition, Conditions, from_keywords
from unieval.core.dataset import Dataset
from unieval.core.errors import InputError, check_keywords
from unieval.core.reading import Note
from unieval.core.settings import Settings
from unieval.core.threshold import Confidence, Threshold
from unieval.evaluation.attributes import concept_variables, dataset_variables
from unieval.evaluation.notes import notes_on
from unieval.matching.matches import Matches, match
from unieval.matching.pairs import PairTable


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """Thresholds, conditions and numbers. The rest of `Evaluation` builds on these."""

    distribution: Distribution
    chosen_confidence: Threshold

    @classmethod
    def of(
        cls, dataset: Dataset, settings: Settings | None = None, confidence: "Confidence | None" = None
    ) -> Self:
        chosen = Threshold().changed_to(confidence)
        return cls._at(match(dataset, settings or Settings()), dataset_variables(dataset), chosen)

    @classmethod
    def _at(cls, matches: Matches, variables: Variables, chosen: Threshold) -> Self:
        chosen.check_classes(matches.dataset.classes.names)
        usable = Threshold() if matches.dataset.predictions.score is None else chosen
        overall = matches.best_confidence if usable.overall is None else usable.overall
        table = PairTable(matches, overall, usable.by_class)
        return cls(Distribution(table, variables, is_automatic=chosen.overall is None), chosen)

    @property
    def dataset(self) -> Dataset:
        return self.distribution.dataset

    @property
    def matches(self) -> Matches:
        return self.distribution.table.matches

    @property
    def variables(self) -> Variables:
        return self.distribution.variables

    @property
    def task(self) -> str:
        return self.dataset.task.name

    @property
    def settings(self) -> Settings:
        return self.matches.settings

    @property
    def confidence(self) -> float:
        """The confidence threshold in force, for every class that is not in `class_confidence`."""
        return self.distribution.table.confidence

    @property
    def class_confidence(self) -> dict[str, float]:
        """The thresholds of the classes that have their own."""
        return dict(self.threshold.by_class)

    @property
    def threshold(self) -> Threshold:
        """`confidence` and `class_confidence` as one value, which `at` takes."""
        return self.distribution.table.threshold

    @property
    def conditions(self) -> Conditions:
        return self.distribution.conditions

    @property
    def key(self) -> Hashable:
        """Equal for evaluations that give equal results, and holds on to none of their data."""
        threshold = self.threshold, self.distribution.is_automatic
        return self.variables.key, self.settings, threshold, self.conditions

    @property
    def groups(self) -> Groups:
        """The unit of every test and interval: `of_image` numbers each image's group."""
        return groups_of(self.matches)

    @property
    def reading_notes(self) -> tuple[Note, ...]:
        return notes_on(self.matches)

    @property
    def alerts(self) -> list[str]:
        """Signs that the files are wrong, though the numbers are right for them. They are in `notes` too."""
        return [note.text for note in self.reading_notes if note.is_alert]

    @property
    def notes(self) -> list[str]:
        """What was assumed, repaired or left out in reading, and the caveats of conditions and groups."""
        notes = [note.text for note in self.reading_notes]
        notes += [threshold_note(self.distribution), class_note(self.distribution), self.groups.note]
        return [note for note in notes if note]

    def __len__(self) -> int:
        return len(self.distribution)

    def __repr__(self) -> str:
        return f"<Evaluation: {self.task}, {len(self):,} pairs at confidence {self.threshold}>"

    def at(self, *, confidence: "Confidence | None" = None, **settings: Any) -> Self:
        """The same data and conditions at other thresholds or settings, without reading the files again.

        Parameters
        ----------
        confidence
            One number for all classes; or a mapping such as `{"person": 0.92}`, or a JSON file of one, and
            then other classes keep the threshold in force.
        **settings
            `iou`, `pairing` or any other keyword of `evaluate` that says how to match.

        Returns
        -------
        Evaluation

        Examples
        --------
        >>> ev.at(confidence=0.3, iou=0.75).confidence
        0.3
        """
        check_keywords(settings, ["confidence", *Settings.__struct_fields__], "at")
        matches = self.matches
        wanted = Settings(**msgspec.structs.asdict(self.settings) | settings)
        if wanted != self.settings:
            matches = match(self.dataset, wanted, matches.overlaps)
        chosen = self.chosen_confidence.changed_to(confidence)
        return self._at(matches, self.variables, chosen).where(*self.conditions)

    def where(self, /, *conditions: Condition, **wanted: Any) -> Self:
        """Only the pairs that meet every condition.

        The automatic threshold gives way to a lower bound on `confidence`. One that you chose does not.

        Parameters
        ----------
        *conditions
            `Condition`s, such as those of a finding or a subset.
        **wanted
            For any of `variables`: a value, a list of values, or a closed (low, high), None for an open end.

        Returns
        -------
        Evaluation

        Examples
        --------
        >>> len(ev.where(outcome="missed"))
        595
        """
        return type(self)(self.distribution.where(conditions + from_keywords(wanted)), self.chosen_confidence)

    def with_variables(self, more: Iterable[Variable], key: Hashable) -> Self:
        """The same results with more to condition on. `key` stands for what the new variables hold."""
        return type(self)(self.distribution.over(self.variables.plus(more, key)), self.chosen_confidence)

    def with_concepts(self, *concepts: str, model: str | None = None) -> Self:
        """Add a variable for each concept, such as "night": how well an image-text model thinks it fits.

        Needs the `semantic` extra. `model` is a name on Hugging Face, or a folder.
        """
        more = concept_variables(self.dataset, self.variables, concepts, model)
        return self.with_variables(more, ("concepts", concepts, model))

    def probability(self, /, *conditions: Condition, **wanted: Any) -> float | None:
        """The share of the pairs that meet every condition; None if there are no pairs."""
        return self.distribution.probability(conditions + from_keywords(wanted))

    def marginal(self, *variables: str, bins: int = BINS) -> pd.DataFrame:
        """A row for each combination of values that occurs, with its `count` and `probability`."""
        if not all(isinstance(name, str) for name in variables):
            raise InputError('Name each variable on its own, as in marginal("true_class", "outcome").')
        if not isinstance(bins, Integral) or bins < 1:
            raise InputError(f"bins must be a whole number, 1 or more, not {bins!r}.")
        return self.distribution.marginal(variables, bins)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row for each prediction that reaches the threshold, and for each missed object."""
        return pair_frame(self.distribution, self.distribution.selected.nonzero()[0]).reset_index(drop=True)

    def metrics(self) -> dict[str, float | None]:
        """Each metric by name: a fraction, or None where it is not defined."""
        return metrics.metrics(self.distribution)

    def outcomes(self) -> dict[str, int]:
        """How many pairs have each outcome, such as "correct" or "missed"."""
        return outcome_counts(self.distribution)

    def error_costs(self) -> dict[str, float | None]:
        """The AP50 that fixing each kind of error would gain (at another `iou`, the AP there)."""
        return metrics.error_costs(self.distribution)

    def classes(self) -> pd.DataFrame:
        """A row for each class, by name, with its counts and metrics."""
        return metrics.class_table(self.distribution)


Model = TypeVar("Model", bound=Results)
