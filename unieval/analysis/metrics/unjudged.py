"""Why a prediction is neither right nor wrong, where only some classes are labelled in each image."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd

from unieval.analysis.distribution.columns import Column
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.variables import Variable
from unieval.core.conditions import Conditions, one_of
from unieval.core.dataset import Dataset
from unieval.core.outcomes import Outcome
from unieval.matching.pairs import PairTable

VARIABLE = "ignored_because"
REASONS = {
    "over the cap": "Only an image's most confident predictions count: 300, unless you set another cap.",
    "no area": "It has no width or no height.",
    "class not checked": "Nobody checked whether this class is in this image.",
    "class partly labelled": "It found no object, but not all objects of its class are labelled there.",
    "group already found": "It lies in a group that a more confident prediction has found.",
    "on an ignored object": "It lies on a crowd, or on an object that nobody has to find.",
}


def is_listed(dataset: Dataset, by_image: Sequence[Sequence[int]] | None) -> np.ndarray:
    """Whether each prediction's class is in its image's list."""
    lists = by_image or ()
    image = np.repeat(np.arange(len(lists)), [len(each) for each in lists])
    return _is_among(dataset, image, np.fromiter(chain.from_iterable(lists), np.int64))


def is_unchecked(dataset: Dataset) -> np.ndarray:
    """Whether each prediction's class has no object in its image, and was not looked for there."""
    if dataset.images.checked is None:
        return np.zeros(len(dataset.predictions), bool)
    has_object = _is_among(dataset, dataset.objects.image, dataset.objects.label)
    return ~(has_object | is_listed(dataset, dataset.images.checked))


def _is_among(dataset: Dataset, image: np.ndarray, label: np.ndarray) -> np.ndarray:
    predictions, classes = dataset.predictions, np.int64(len(dataset.classes))
    # pandas hashes, where numpy sorts and takes ten times as long.
    return pd.Index(predictions.image * classes + predictions.label).isin(image * classes + label)


def reason_variables(dataset: Dataset) -> list[Variable]:
    help = "Why a prediction is neither right nor wrong."
    return [Variable(VARIABLE, "Ignored because", "pair", help, discrete=True, of_pairs=_reasons)]


def _reasons(table: PairTable) -> Column:
    dataset, names = table.dataset, list(REASONS)
    rows = np.flatnonzero(table.outcome == Outcome.IGNORED)
    prediction, found = table.prediction[rows], table.object[rows]
    is_wanted = np.append(~dataset.objects.ignored, False)[found]
    holds = {"group already found": is_wanted, "on an ignored object": found >= 0}
    for protocol in dataset.protocols:
        holds |= {name: flags[prediction] for name, flags in protocol.reasons(dataset).items()}
    codes = np.full(len(table), -1, np.int8)
    codes[rows] = np.select(list(holds.values()), list(map(names.index, holds)), -1)
    return Column(codes, tuple(names))


def ignored_because(reason: str) -> Conditions:
    return one_of("outcome", "ignored"), one_of(VARIABLE, reason)


def unjudged_counts(distribution: Distribution) -> dict[str, np.ndarray]:
    """For each reason that occurs, commonest first: how many predictions of each class."""
    table, classes = distribution.table, len(distribution.dataset.classes)
    reason = distribution.column(VARIABLE).values
    counts = {}
    for code, name in enumerate(REASONS):
        if (rows := distribution.selected & (reason == code)).any():
            counts[name] = table.count_by(table.predicted_class[rows], rows, classes)
    return dict(sorted(counts.items(), key=lambda each: -each[1].sum()))
