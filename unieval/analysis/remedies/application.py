"""A model's data with a remedy applied."""

from dataclasses import replace

import numpy as np

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.remedies.trial import OutputFix, Trial
from unieval.core.dataset import Dataset
from unieval.core.reading import Note
from unieval.core.threshold import Threshold


def applied(
    fix: OutputFix, original: Distribution, is_held_out: bool
) -> tuple[Dataset, Threshold, np.ndarray]:
    """The new data, the threshold to judge it at, and each prediction's row before the remedy."""
    dataset = original.dataset
    fix.require(dataset)
    predictions, source = fix.apply(dataset)
    caveat = " It was tuned on these images, so it may gain a little less on others."
    note = Note(f"A remedy was applied. {fix.sentence(dataset)}{caveat * (not is_held_out)}")
    reading = replace(dataset.reading, notes=(*dataset.reading.notes, note))
    threshold = fix.threshold(Trial(original).threshold)
    known = tuple(each for each in threshold.by_class if each[0] in dataset.classes.names)
    after = replace(dataset, predictions=predictions, reading=reading)
    return after, Threshold(threshold.overall, known), source
