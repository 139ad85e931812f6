"""Rare or hard: what the model does badly on, against how much of it the training set has."""

from collections.abc import Mapping
from dataclasses import dataclass

import msgspec
import numpy as np
import pandas as pd

from unieval.analysis.causes.diagnosis import Diagnosis
from unieval.analysis.distribution.columns import limited_to
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import class_tally, share
from unieval.analysis.distribution.variables import Variables
from unieval.analysis.wording import percent
from unieval.core.conditions import OBJECTS, Condition, Conditions
from unieval.core.dataset import Dataset
from unieval.core.errors import InputError
from unieval.core.words import counted

VERDICTS = {
    "absent": "The training set has none.",
    "rare": "The model is weak here, and the training set has little of it. More examples may help.",
    "hard": "The model is weak here, though the training set has plenty. More of the same may not help.",
    "unknown": "The training set does not say: it lacks these pictures, sizes or metadata.",
}
_SCARCE = 0.5  # of its share of the test set, or of the median class
_FEW = 100  # so few labels are never plenty, whatever their share
_SMALL_SHARE = 0.05  # a cause with less is rare, even if it is as rare in the test set
_COLUMNS = ["training_count", "training_share", "test_share"]


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """`classes` and `causes` have a `training_count`, `training_share`, `test_share` and `verdict`."""

    classes: pd.DataFrame
    causes: pd.DataFrame
    repeated: pd.DataFrame  # each test `image` that also occurs in training, and its `training_image`
    images: int
    objects: int
    is_repeated: Condition
    has_compared_pictures: bool


def training_set(
    test: Distribution,
    diagnosis: Diagnosis,
    labels: Dataset,
    variables: Variables,
    repeated: Mapping[str, str],
    is_repeated: Condition,
    has_compared_pictures: bool,
) -> TrainingSet:
    """`variables` are those of the training `labels`. Shares are of the whole sets, under any filter."""
    shown = {test.dataset.images.names[row] for row in np.flatnonzero(test.images)}
    pairs = [each for each in repeated.items() if each[0] in shown]
    return TrainingSet(
        _classes(test, diagnosis, labels),
        _causes(test, diagnosis, labels, variables, is_repeated),
        pd.DataFrame(pairs, columns=["image", "training_image"]),
        len(labels.images),
        int(np.count_nonzero(~labels.objects.crowd)),
        is_repeated,
        has_compared_pictures,
    )


def _class_counts(dataset: Dataset) -> pd.Series:
    """Difficult objects are not judged, but they are learned from."""
    objects, names = dataset.objects, pd.Index(dataset.classes.names, name="class")
    weight = ~objects.crowd * (1 if objects.weight is None else objects.weight)
    return pd.Series(np.bincount(objects.label, weight, len(names)).astype(int), names)


def _classes(test: Distribution, diagnosis: Diagnosis, labels: Dataset) -> pd.DataFrame:
    tested, trained, tally = _class_counts(test.dataset), _class_counts(labels), class_tally(test)
    count = trained.reindex(tested.index, fill_value=0)
    table = pd.DataFrame(
        dict(zip(_COLUMNS, (count, count / trained.sum(), tested / tested.sum()), strict=True))
    )
    is_weak = np.isin(np.arange(len(table)), [each.code for each in diagnosis.weak_classes])
    is_rare = (count < max(_FEW, _SCARCE * trained[trained > 0].median())) | (
        table["training_share"] < _SCARCE * table["test_share"]
    )
    verdict = np.select([count == 0, is_weak & is_rare, is_weak], ["absent", "rare", "hard"], "")
    table = table.assign(
        objects=tally.objects, recall=tally.recall, precision=tally.precision, verdict=verdict
    )
    return table[tally.objects > 0]


def _causes(
    test: Distribution, diagnosis: Diagnosis, labels: Dataset, variables: Variables, is_repeated: Condition
) -> pd.DataFrame:
    table, rows = diagnosis.cause_table(), []
    for cause in diagnosis.causes:
        is_comparable = all(
            _is_comparable(each.variable, test.variables, variables) for each in cause.conditions
        )
        tested = _share(test.dataset, test.variables, cause.conditions)
        trained = _share(labels, variables, cause.conditions) if is_comparable else np.nan
        count = np.rint(trained * _class_counts(labels).sum())
        is_rare = trained < max(_SMALL_SHARE, _SCARCE * tested) or count < _FEW
        verdict = np.select([np.isnan(trained), trained == 0, is_rare], ["unknown", "absent", "rare"], "hard")
        rows.append((count, trained, tested, str(verdict)))
    table = table.join(pd.DataFrame(rows, columns=[*_COLUMNS, "verdict"]))
    is_news = np.array([is_repeated.variable not in each.attributes for each in diagnosis.causes], bool)
    columns = ["rule", "side", *_COLUMNS, "count", "observed", "expected", "verdict", "conditions"]
    return table.loc[is_news, columns].reset_index(drop=True)


def _is_comparable(name: str, test: Variables, training: Variables) -> bool:
    if name not in training:
        return False
    ours, theirs = test.one_sided(name), training.one_sided(name)
    return (
        ours.unit == theirs.unit and ours.is_metadata == theirs.is_metadata and theirs.subject != "prediction"
    )


def _share(dataset: Dataset, variables: Variables, conditions: Conditions) -> float:
    """Of the objects whose values are known, those that meet the conditions."""
    is_known = ~dataset.objects.crowd
    meets = is_known.copy()
    for condition in conditions:
        if condition == OBJECTS:
            continue
        variable = variables.one_sided(condition.variable)
        column = (
            variable.source.take(dataset.objects.image) if variable.subject == "image" else variable.source
        )
        if variable.subject not in ("image", "object") or not column.present.any():
            return np.nan
        # In a column of tags, no value is a value too.
        is_tag = variable.is_metadata and (
            None in (condition.values or ()) or len(column.categories or ()) == 1
        )
        is_known &= column.present | is_tag
        if column.categories is not None:
            condition = limited_to(condition, column.categories)
        try:
            meets &= column.meets(condition)
        except InputError:  # a column of numbers in one set, and of words in the other
            return np.nan
    return float(share(np.count_nonzero(meets & is_known), np.count_nonzero(is_known)))


def ordered_classes(training: TrainingSet) -> pd.DataFrame:
    """Those with a verdict, then the rest; the weakest of each first."""
    table = training.classes.sort_values("recall", kind="stable")
    return table.sort_values("verdict", key=lambda verdict: verdict == "", kind="stable")


def summary(test: Distribution, training: TrainingSet) -> str:
    task = test.dataset.task
    size = counted(training.images, "image")
    size = size if task.is_single_label else f"{counted(training.objects, task.noun)} in {size}"
    if len(training.repeated):
        rates = [
            percent(float(class_tally(test.where([condition])).total().recall))
            for condition in (
                training.is_repeated,
                msgspec.structs.replace(training.is_repeated, exclude=True),
            )
        ]
        repeats = (
            f"It also has {len(training.repeated):,} of the test images: recall is {rates[0]} on those, and "
            f"{rates[1]} on the rest."
        )
    elif training.has_compared_pictures:
        repeats = "None of its pictures looks like a copy of a test image."
    elif task.has_shapes:
        repeats = "Going by names and boxes, it has none of the test images."
    else:
        repeats = "It takes both sets' pictures to tell whether it has any of the test images."
    return f"The training set has {size}. {repeats}"
