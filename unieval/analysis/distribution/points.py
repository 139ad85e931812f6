"""What became of each labelled keypoint, after Ronchi and Perona (2017)."""

from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from cachetools import cached

from unieval.analysis.distribution.columns import Column
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.variables import Variable, shape_variables
from unieval.core.dataset import Annotations, Dataset
from unieval.core.errors import InputError
from unieval.geometry.keypoints import Keypoints, closeness
from unieval.matching.arrays import running_total, stable_order
from unieval.matching.pairs import PairTable

# In the order in which they are tried.
POINT_OUTCOMES = {
    "good": "Very near its label: a similarity of 0.85 or more.",
    "slightly off": "Near its label: a similarity from 0.5 to 0.85.",
    "left for right": "Near the same part on the other side of the body instead.",
    "on another": "Near the same part of another person or object instead.",
    "lost": "Near none of these.",
}
_GOOD, _NEAR = 0.85, 0.5


def keypoints_of(side: Annotations) -> Keypoints:
    if not isinstance(side.shapes, Keypoints):
        raise InputError("Points' errors need keypoints on both sides.")
    return side.shapes


def variable_of(point: str) -> str:
    return f"point_{point}"


def point_variables(dataset: Dataset) -> list[Variable]:
    """A prediction may have only the bounds of its points, so its box is not measured against the truth's."""
    true = keypoints_of(dataset.objects)
    return [
        *(each for each in shape_variables(dataset) if each.name not in ("size_error", "shift")),
        Variable(
            "labelled_points",
            "Number of labelled points",
            "object",
            "How many of its keypoints are labelled.",
            load=lambda: Column((true.visibility > 0).sum(axis=1, dtype=float)),
        ),
        Variable(
            "hidden_points",
            "Number of hidden points",
            "object",
            "How many of its keypoints are labelled as hidden.",
            load=lambda: Column((true.visibility == 1).sum(axis=1, dtype=float)),
        ),
        *(
            Variable(
                variable_of(name),
                f"Point: {name.replace('_', ' ')}",
                "pair",
                "Where the object's best prediction puts this point, if it is labelled.",
                discrete=True,
                of_pairs=partial(_column, point),
            )
            for point, name in enumerate(true.skeleton.names)
        ),
    ]


def _column(point: int, table: PairTable) -> Column:
    return Column(_point_outcomes(table)[point], tuple(POINT_OUTCOMES))


@cached(WeakKeyDictionary(), key=lambda table: table)
def _point_outcomes(table: PairTable) -> np.ndarray:
    """By point and row. Only an object's leading pair has them."""
    objects, true = table.dataset.objects, keypoints_of(table.dataset.objects)
    rows = np.flatnonzero(table.leading & table.predicted)
    own, said = table.object[rows], keypoints_of(table.dataset.predictions).points[table.prediction[rows]]
    by_image = stable_order(objects.image)
    starts = running_total(np.bincount(objects.image, minlength=len(table.dataset.images)))

    def nearness(places: np.ndarray, found: np.ndarray, point: int) -> np.ndarray:
        gap, sigma = places - true.points[found, point], true.skeleton.sigmas[point]
        return closeness(gap, sigma, true.body_area[found]) * (true.visibility[found, point] > 0)

    codes = np.full((len(true.skeleton.names), len(table)), -1, np.int8)
    for point, mirror in enumerate(true.skeleton.mirrors.tolist()):
        places, is_labelled = said[:, point], true.visibility[own, point] > 0
        near = nearness(places, own, point)
        # Each stray point is tried on every object of its image. Its own is ruled out by the tests before.
        strays = np.flatnonzero(is_labelled & (near < _NEAR))
        first, count = starts[table.image[rows[strays]]], np.diff(starts)[table.image[rows[strays]]]
        stray = np.repeat(strays, count)
        other = by_image[np.arange(len(stray)) + np.repeat(first - running_total(count)[:-1], count)]
        best = np.maximum(*(nearness(places[stray], other, each) for each in (point, mirror)))
        on_another = np.bincount(stray[best >= _NEAR], minlength=len(rows)) > 0
        tests = [near >= _GOOD, near >= _NEAR, nearness(places, own, mirror) >= _NEAR, on_another]
        codes[point, rows] = np.where(is_labelled, np.select(tests, range(len(tests)), len(tests)), -1)
    return codes


def point_errors(distribution: Distribution) -> pd.DataFrame:
    """A row for each point, with how many objects have each of `POINT_OUTCOMES` there."""
    names = keypoints_of(distribution.dataset.objects).skeleton.names
    codes = (distribution.column(variable_of(name)).values[distribution.rows] for name in names)
    counts = [np.bincount(each[each >= 0], minlength=len(POINT_OUTCOMES)) for each in codes]
    return pd.DataFrame(counts, pd.Index(names, name="point"), list(POINT_OUTCOMES))
