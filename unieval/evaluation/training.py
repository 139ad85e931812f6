"""An evaluation against its training set."""

from dataclasses import dataclass, replace

import numpy as np

from unieval.analysis.causes.diagnosis import Diagnosis
from unieval.analysis.distribution.geometry import sizes_in_pixels
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.variables import Variables
from unieval.analysis.training import TrainingSet, training_set
from unieval.core.conditions import one_of
from unieval.core.dataset import Dataset, Pictures
from unieval.core.errors import InputError
from unieval.evaluation.attributes import ClusterVariable, CopiesVariable, dataset_variables, in_training

_MOST_PICTURES = 2000  # a share of dark or blurred pictures is known well enough from so many


@dataclass(frozen=True, eq=False)
class _Sample:
    whole: Pictures
    found: np.ndarray

    def read(self, image: int) -> bytes | None:
        return self.whole.read(image) if self.found[image] else None


def against_training(distribution: Distribution, diagnosis: Diagnosis, *, wait: bool = True) -> TrainingSet:
    """Without `wait`, pictures that have not been compared yet are left so."""
    training = distribution.dataset.training
    if training is None:
        raise InputError('There is no training set. Give its labels with the option "training".')
    variable, repeated = in_training(distribution.variables), training.repeated
    is_repeated, has_compared = one_of(variable.name, True), False
    if isinstance(variable, CopiesVariable):
        if wait or variable.job().ready:
            repeated, has_compared = variable.job().result() | dict(repeated), True
        else:  # its values would have to be waited for
            is_repeated = one_of("image", *repeated)
    labels, variables = training.labels, _variables(training.labels, distribution.dataset)
    return training_set(distribution, diagnosis, labels, variables, repeated, is_repeated, has_compared)


def _variables(labels: Dataset, test: Dataset) -> Variables:
    """Clusters are found in each set anew, so one set's say nothing of the other's."""
    if sizes_in_pixels(test) and not labels.normalised:  # then sizes must be in pixels here too
        unknown = np.full(len(labels.images), np.nan)
        labels = replace(labels, images=replace(labels.images, width=unknown, height=unknown))
    if labels.pictures is not None and len(labels.images) > _MOST_PICTURES:
        chosen = np.random.default_rng(0).permutation(len(labels.images))[:_MOST_PICTURES]
        is_chosen = np.bincount(chosen, minlength=len(labels.images)) > 0
        labels = replace(labels, pictures=_Sample(labels.pictures, labels.pictures.found & is_chosen))
    return Variables(
        each for each in dataset_variables(labels).values() if not isinstance(each, ClusterVariable)
    )
