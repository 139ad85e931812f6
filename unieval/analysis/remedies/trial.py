"""What a remedy is, and the folds of groups that it is tuned and tried on."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import msgspec
import numpy as np

from unieval.analysis.comparison.images import at_rows
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import Tally
from unieval.analysis.groups import groups_of
from unieval.analysis.thresholds import tuning
from unieval.analysis.thresholds.sweep import Sweep
from unieval.analysis.thresholds.tuning import Gain
from unieval.core.dataset import Dataset, Predictions
from unieval.core.errors import InputError
from unieval.core.threshold import Threshold

LEAST_GAIN = 0.005  # with enough images any gain is clear, but less than this is not worth a change


class Trial:
    """One model on whole images and classes. Groups of images are dealt into folds."""

    def __init__(self, distribution: Distribution) -> None:
        self.distribution, self.table = distribution, distribution.table
        self.dataset, self.matches = distribution.dataset, distribution.table.matches
        self.groups = groups_of(self.matches)
        self.present = np.unique(self.groups.of_image[distribution.images])
        # Then a remedy gets a new best threshold, and neither side's may be tuned on the held-out groups.
        self.follows_best_f1 = (
            distribution.is_automatic
            and self.dataset.predictions.score is not None
            and not (distribution.conditions or self.table.by_class)
        )

    @cached_property
    def fold(self) -> np.ndarray:
        """Of each group."""
        fold = tuning.folds(self.present)
        assert fold is not None
        return fold

    @cached_property
    def fold_of_image(self) -> np.ndarray:
        """-1 where the conditions leave the image out."""
        return np.where(self.distribution.images, self.fold.take(self.groups.of_image, mode="clip"), -1)

    @cached_property
    def every(self) -> Distribution:
        """With all predictions, however unsure."""
        return self.distribution.unthresholded()

    @cached_property
    def sweep(self) -> Sweep:
        return Sweep.of(self.every, self.groups.of_image)

    def thresholds_in_force(self, sweep: Sweep) -> np.ndarray:
        """By class, as they would be if `sweep` were all the data."""
        if self.follows_best_f1:
            return np.full(len(self.dataset.classes), tuning.one_threshold(sweep, None))
        return self.table.class_confidence

    def held_out(self, sweeps: Sweep | list[Sweep]) -> Tally:
        return tuning.held_out_tally(sweeps, self.fold, self.thresholds_in_force)

    @property
    def threshold(self) -> Threshold:
        """What remedied predictions are judged at."""
        return Threshold() if self.follows_best_f1 else self.table.threshold


class Applied(NamedTuple):
    predictions: Predictions
    source: np.ndarray  # each one's row before


class OutputFix(ABC):
    """A kind of remedy. An instance holds its settings, which apply to any predictions of the model."""

    KIND: ClassVar[str]
    TITLE: ClassVar[str]
    NEEDS: ClassVar[str]  # what `applies_to` asks for, in words

    @staticmethod
    @abstractmethod
    def applies_to(dataset: Dataset) -> bool: ...

    @classmethod
    def require(cls, dataset: Dataset) -> None:
        if not cls.applies_to(dataset):
            raise InputError(f'The remedy "{cls.KIND}" needs {cls.NEEDS}.')

    @classmethod
    @abstractmethod
    def tuned(cls, trial: Trial) -> Self:
        """The best settings on all the groups."""

    @abstractmethod
    def measure(self, trial: Trial) -> tuple[str, Gain] | None:
        """A metric, and what it gains when each fold gets settings tuned on the others.

        None if even the groups that these settings were tuned on gain too little.
        """

    @abstractmethod
    def apply(self, dataset: Dataset) -> Applied: ...

    @property
    def changes_predictions(self) -> bool:
        return True

    def threshold(self, before: Threshold) -> Threshold:
        return before

    @abstractmethod
    def sentence(self, dataset: Dataset) -> str: ...

    @abstractmethod
    def settings(self) -> Any:
        """As plain values."""

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self.settings())) + b"\n"

    @abstractmethod
    def steps(self, dataset: Dataset) -> list[tuple[str, str]]:
        """The settings in words: what to set, and to what."""


@dataclass(frozen=True, eq=False)
class Remedy:
    fix: OutputFix
    sentence: str
    metric: str
    gain: Gain  # an error's fall is a gain too


def changed(predictions: Predictions, **columns: Any) -> Applied:
    return Applied(replace(predictions, **columns), np.arange(len(predictions)))


def only(predictions: Predictions, is_kept: np.ndarray) -> Applied:
    rows = np.flatnonzero(is_kept)
    return Applied(at_rows(predictions, rows), rows)
