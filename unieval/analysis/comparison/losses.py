"""The default gate: where a model has clearly lost against its baseline, overall, in a class or in a slice.

Chance fails equal models at most 1 time in 20. Half of that risk goes to the verdict's own test. Classes and
slices share most of the rest equally, and so do the tests within each (Bonferroni).
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from unieval.analysis.comparison.differences import Differences
from unieval.analysis.comparison.truth import united
from unieval.analysis.comparison.verdict import class_metric, verdict
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.groups import shared_groups
from unieval.analysis.metrics.resampling import ALPHA
from unieval.analysis.wording import describe
from unieval.core.conditions import one_of
from unieval.core.slices import Slices
from unieval.matching.arrays import starts_run

EVERYTHING = "Everything"
_COLUMNS = ["kind", "on", "metric", "a", "b", "difference", "low", "high", "tested", "vanished", "clear"]
_FEW_VALUES = 12
_FAMILY_RISK, _VANISHING_RISK = 0.0075, 0.01


def metadata_slices(distribution: Distribution, named: Slices) -> Slices:
    """A slice for each value of the metadata that has few, such as the scene, unless it is `named`."""
    variables = distribution.variables
    names = (name for name, each in variables.items() if each.is_metadata and each.discrete)
    few = (name for name in names if 1 < len(distribution.categories(name)) <= _FEW_VALUES)
    conditions = (one_of(name, value) for name in few for value in distribution.categories(name))
    return {describe(each, variables): (each,) for each in conditions if (each,) not in named.values()}


def loss_tests(
    a: Distribution, b: Distribution, whole: Differences, slices: Mapping[str, Differences]
) -> pd.DataFrame:
    """A row for each test, with `clear` if b's loss there is beyond chance.

    A ranking can hold while the scores sink below the threshold, so F1 is tested beside AP.
    """
    tests = [_tests_of_all("overall", EVERYTHING, whole)]
    for metric in dict.fromkeys([class_metric(whole), "f1"]):
        if metric in whole.by_class:
            classes = whole.by_class[metric].rename_axis("on").reset_index()
            tests.append(classes.assign(kind="class", metric=metric))
    tests += [_tests_of_all("slice", name, each) for name, each in slices.items()]
    frame = pd.concat(tests, ignore_index=True).dropna(subset="difference")
    vanished = (frame["kind"] == "class") & frame["on"].isin(_vanished(a, b))
    return judged(frame, _deciding_metric(whole), vanished.to_numpy())[_COLUMNS]


def judged(tests: pd.DataFrame, deciding: str | None, vanished: np.ndarray, pairs: int = 1) -> pd.DataFrame:
    """One pair of models' tests, with which are `clear`. If there are more `pairs`, all share the risk."""
    is_verdict = (tests["kind"] == "overall") & (tests["metric"] == deciding)
    is_tested, is_class = tests["low"].notna(), (tests["kind"] == "class").to_numpy()
    in_family = (is_tested & ~is_verdict).groupby(is_class).transform("sum").clip(lower=1)
    risk = np.where(is_verdict, ALPHA / 2, _FAMILY_RISK / in_family) / pairs
    is_clear = ((is_tested & (tests["p_value"] / 2 < risk)) | vanished) & (tests["difference"] < 0)
    return tests.assign(tested=is_tested | vanished, vanished=vanished, clear=is_clear)


def _tests_of_all(kind: str, name: str, found: Differences) -> pd.DataFrame:
    defined = found.overall.dropna(subset="difference")
    wanted = defined.index.isin([_deciding_metric(found) or "precision", "f1"])
    return defined[wanted].reset_index().assign(kind=kind, on=name)


def _deciding_metric(found: Differences) -> str | None:
    return verdict(found, ("", "")).metric


def _vanished(a: Distribution, b: Distribution) -> list[str]:
    classes, *class_places = united(a.dataset.classes.names, b.dataset.classes.names)
    sides = zip((a, b), class_places, shared_groups(a.table.matches, b.table.matches), strict=True)
    before, after = (predicted_cells(*side, len(classes)) for side in sides)
    return classes[vanished_classes(before, after, len(classes))].tolist()


def predicted_cells(
    model: Distribution, class_of_label: np.ndarray, group_of_image: np.ndarray, classes: int
) -> np.ndarray:
    """Each group and class with a prediction, at any confidence, as one number. Class -1 is left out."""
    every = model.unthresholded()
    rows = np.flatnonzero(every.predictions)
    label, group = class_of_label[every.table.predicted_class[rows]], group_of_image[every.table.image[rows]]
    cells = np.sort((group.astype(np.int64) * classes + label)[label >= 0])
    return cells[starts_run(cells)]


def vanished_classes(a: np.ndarray, b: np.ndarray, classes: int, pairs: int = 1) -> np.ndarray:
    """From `predicted_cells`: whether b never predicts each class, while a does too often for chance.

    This needs fewer images than a test of AP does. If n groups hold a class's predictions, equal models leave
    them all to one with a chance of at most 2⁻ⁿ. The commonest are tested, while that sum stays small.
    """
    is_absent = np.bincount(b % classes, minlength=classes) == 0
    if not is_absent.any():
        return is_absent
    cells = np.sort(np.concatenate([a, b]))
    chance = 0.5 ** np.bincount(cells[starts_run(cells)] % classes, minlength=classes)
    rising = np.sort(chance)
    risk = rising.cumsum()[np.searchsorted(rising, chance, "right") - 1]
    return is_absent & (risk <= _VANISHING_RISK / pairs)
