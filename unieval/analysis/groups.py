"""Which images are not independent of each other: the frames of a clip, or the scans of a patient.

The group is the unit of every test, interval and held-out split. The user can name it. Otherwise it is the
metadata column, folder or run of consecutive names within which the model's errors clearly go together.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from cachetools import cached

from unieval.analysis.distribution.joint import equal_frequency_bins
from unieval.core.dataset import Images
from unieval.core.outcomes import Outcome
from unieval.core.words import counted
from unieval.matching.matches import Matches
from unieval.matching.pairs import PairTable

Kind = Literal["image", "column", "folder", "name", "run", "shot"]

FEWEST_GROUPS = 8
# A column with fewer values, such as the weather, is a possible cause unless its name says otherwise.
_FEWEST_VALUES, _FEWEST_IF_NAMED = 20, 4
_NAMES_A_GROUP = re.compile(r"video|clip|sequence|patient|subject|study|session|recording|track", re.I)
_CLEAR, _CLEAR_IF_LIKELY = 3.5, 2.0  # standard errors
_LEAST_INFLATION = 0.2  # a variance that grows by less than this share is not worth the coarser unit
_REACHES_A_RUN = 3  # a run is this many times as long as errors reach, so that few clips straddle two
_LAST_NUMBER = re.compile(r"(.*\D|)(\d{1,18})\D*", re.S)


@dataclass(frozen=True, eq=False)
class Groups:
    of_image: np.ndarray  # each image's group, numbered from 0
    kind: Kind = "image"
    column: str | None = None
    is_named: bool = False  # by the user

    def __len__(self) -> int:
        return int(self.of_image.max(initial=-1)) + 1

    @property
    def noun(self) -> str:
        """What one group is called in a sentence."""
        nouns = {"image": "image", "folder": "folder", "name": "group", "run": "run", "shot": "shot"}
        return nouns.get(self.kind) or f"“{self.column}” group"

    @property
    def note(self) -> str:
        """What a reader of the intervals must know; empty if images count one by one."""
        if self.kind == "image":
            return ""
        units = counted(len(self), self.noun)
        rest = f"rest on {units}, not on {counted(len(self.of_image), 'image')}"
        if self.is_named:
            return f"Tests and intervals {rest}."
        if self.kind == "shot":
            return (
                f"Consecutive images have nearly the same truth, as in video, so tests and intervals {rest}."
            )
        where = {
            "column": f"images with the same “{self.column}”",
            "folder": "images of one folder",
            "name": "images whose names differ only in their last number",
            "run": "images with consecutive names, as in video",
        }
        return f"Errors go together in {where[self.kind]}, so tests and intervals {rest}."


@cached(WeakKeyDictionary(), key=lambda matches: matches)
def groups_of(matches: Matches) -> Groups:
    """The same at every confidence threshold and under every filter."""
    dataset = matches.dataset
    if dataset.group is not None:
        return _named(dataset.images, dataset.group)
    found, shot = _found(matches), dataset.images.shot
    return found if shot is None else min(found, Groups(pd.factorize(shot)[0], "shot"), key=len)


def leading_model(a: Matches, b: Matches) -> Matches:
    """The one whose groups a comparison uses: the named groups, or else the coarser."""
    return min((a, b), key=lambda each: (not groups_of(each).is_named, len(groups_of(each))))


def shared_groups(a: Matches, b: Matches) -> tuple[np.ndarray, np.ndarray]:
    """Each model's images by group, for comparing them."""
    lead = leading_model(a, b)
    names = [pd.Index(each.dataset.images.names, dtype=object) for each in (lead, a, b)]
    every = names[1].union(names[2], sort=False)
    codes = _alone_if_absent(np.append(groups_of(lead).of_image, -1)[names[0].get_indexer(every)])
    return codes[every.get_indexer(names[1])], codes[every.get_indexer(names[2])]


def _named(images: Images, name: str) -> Groups:
    if name in images.metadata:
        return Groups(_codes(images.metadata[name]), "column", name, is_named=True)
    if name == "folder":
        return Groups(_codes(_folders(images.names)), "folder", is_named=True)
    return Groups(np.arange(len(images)), is_named=True)


def _codes(values: Sequence[str] | pd.Series) -> np.ndarray:
    return _alone_if_absent(pd.factorize(pd.Series(values))[0])


def _alone_if_absent(codes: np.ndarray) -> np.ndarray:
    is_absent = codes < 0
    return np.where(is_absent, codes.max(initial=-1) + np.cumsum(is_absent), codes)


def _folders(names: Sequence[str]) -> list[str]:
    return [name.rpartition("/")[0] for name in names]


class _Togetherness(NamedTuple):
    inflation: float  # by what share the variance of a total exceeds that of independent images
    score: float  # the same, in standard errors

    def is_clear(self, bar: float = _CLEAR) -> bool:
        return self.score > bar and self.inflation > _LEAST_INFLATION


def _found(matches: Matches) -> Groups:
    dataset, images = matches.dataset, matches.dataset.images
    alone = Groups(np.arange(len(images)))
    if len(images) < 2 * FEWEST_GROUPS:
        return alone
    table = PairTable(matches, matches.best_confidence)
    surplus, trials = _surplus_errors(table, by_class=True)
    # With a few clips of one class each, the classes' rates would take in all that the clips share.
    raw, _ = _surplus_errors(table, by_class=False)
    # If all the night's images come last, or age matters, errors go together for that reason alone.
    columns = list(_possible_causes(images.metadata))
    left = (surplus, *(_centred(each, surplus, trials) for each in columns))
    unexplained = min(left, key=lambda each: float(each @ each))
    parts = [_LAST_NUMBER.fullmatch(name.rpartition(".")[0] or name) for name in images.names]
    stems = [part[1] if part else name for part, name in zip(parts, images.names, strict=True)]

    clear: dict[Groups, float] = {}
    for groups in _candidates(images, stems):
        codes, bar = groups.of_image, _CLEAR
        if groups.column is None:
            together = _within(codes, unexplained)
        elif _NAMES_A_GROUP.search(groups.column):
            together, bar = _within(codes, raw), _CLEAR_IF_LIKELY
        else:  # A few bad values among many alike are a finding, not a sign that all are groups.
            but_worst = _without_worst(codes, unexplained, trials)
            together = _within(codes, but_worst)
            if not together.is_clear() and _within(codes, unexplained).is_clear():
                unexplained = but_worst
        if together.is_clear(bar):
            clear[groups] = round(_within(codes, surplus).inflation, 6)
    if clear:
        return max(clear, key=clear.__getitem__)

    order = np.lexsort((np.array([int(part[2]) if part else 0 for part in parts]), np.array(stems, object)))
    labels = np.zeros(len(images), int)
    labels[dataset.objects.image] = dataset.objects.label + 1
    if any(_recurs_in_runs(each[order]) for each in (labels, *columns)):  # as in video: weaker signs will do
        reach = _reach(raw[order], _CLEAR_IF_LIKELY)
    else:
        stretch = _worst_stretch(in_order := unexplained[order], trials[order])
        # One stretch is no clip if it is very long, or in an array, whose rows may be sorted by their result.
        if stretch.mean() > 1 / FEWEST_GROUPS or all(map(str.isdigit, images.names)):
            in_order = _without(stretch, in_order, trials[order])
        reach = _reach(in_order, _CLEAR)
    if not reach:
        return alone
    runs = max(len(images) // (_REACHES_A_RUN * reach), FEWEST_GROUPS)
    return Groups(np.argsort(order) * runs // len(images), "run")


def _recurs_in_runs(codes: np.ndarray) -> bool:
    """Whether neighbours mostly share a value, though the images are not sorted by it."""
    counts, changes = np.bincount(codes), np.count_nonzero(np.diff(codes))
    by_chance = len(codes) - counts @ counts / len(codes)
    return bool(np.count_nonzero(counts) <= changes < by_chance / 3)


def _candidates(images: Images, stems: list[str]) -> Iterator[Groups]:
    """Of those that are equally good, the first is the easiest to speak of."""
    every = [Groups(_codes(values), "column", str(name)) for name, values in images.metadata.items()]
    every += [Groups(_codes(_folders(images.names)), "folder"), Groups(_codes(stems), "name")]

    def fewest(groups: Groups) -> int:
        if groups.column is None:
            return FEWEST_GROUPS
        return _FEWEST_IF_NAMED if _NAMES_A_GROUP.search(groups.column) else _FEWEST_VALUES

    for groups in sorted(every, key=fewest):
        if np.count_nonzero(np.bincount(groups.of_image) > 1) >= fewest(groups):
            yield groups


def _surplus_errors(table: PairTable, *, by_class: bool) -> tuple[np.ndarray, np.ndarray]:
    """For each image, its errors beyond what is usual, and its objects and predictions."""
    images = len(table.dataset.images)
    surplus, trials = np.zeros(images), np.zeros(images)
    # A wrong prediction that stands for its object is that object's error again.
    predictions = table.predicted & (~table.leading | (table.outcome == Outcome.CORRECT))
    for rows, labels in ((table.leading, table.true_class), (predictions, table.predicted_class)):
        failed, label, image = (
            table.outcome[rows] != Outcome.CORRECT,
            labels[rows] * by_class,
            table.image[rows],
        )
        weight = np.ones(len(label)) if table.weight is None else table.weight[rows]
        rate = np.bincount(label, weight * failed) / np.maximum(np.bincount(label, weight), 1)
        surplus += np.bincount(image, weight * (failed - rate[label]), images)
        trials += np.bincount(image, weight, images)
    return surplus, trials


def _possible_causes(metadata: pd.DataFrame) -> Iterator[np.ndarray]:
    """The codes of each column that has few values, and the bins of each number."""
    for name, values in metadata.items():
        if _NAMES_A_GROUP.search(str(name)):
            continue
        if values.nunique() < _FEWEST_VALUES:
            yield pd.factorize(values)[0] + 1
        elif pd.api.types.is_numeric_dtype(values):
            yield equal_frequency_bins(values.to_numpy(float, na_value=np.nan), FEWEST_GROUPS)[0] + 1


def _centred(codes: np.ndarray, surplus: np.ndarray, trials: np.ndarray) -> np.ndarray:
    return surplus - trials * (np.bincount(codes, surplus) / np.maximum(np.bincount(codes, trials), 1))[codes]


def _without_worst(codes: np.ndarray, surplus: np.ndarray, trials: np.ndarray) -> np.ndarray:
    badness = np.bincount(codes, surplus) / np.sqrt(np.bincount(codes, trials) + 1)
    return _without(np.isin(codes, np.argsort(-badness)[:2]), surplus, trials)


def _worst_stretch(surplus: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """Whether each image is among the consecutive ones that fail most, and far more than usual."""
    running = np.append(0, np.cumsum(surplus - trials / 4))
    end = int(np.argmax(running - np.minimum.accumulate(running)))
    places = np.arange(len(surplus))
    return (places >= np.argmin(running[: end + 1])) & (places < end)


def _without(left_out: np.ndarray, surplus: np.ndarray, trials: np.ndarray) -> np.ndarray:
    return _centred(left_out.astype(int), surplus, trials) * ~left_out


def over_pairs(group: np.ndarray, values: np.ndarray) -> float:
    """The sum of products over the pairs of different members of a group."""
    sums = np.bincount(group, values)
    return float(sums @ sums - values @ values)


def _within(codes: np.ndarray, surplus: np.ndarray) -> _Togetherness:
    return _togetherness(surplus, over_pairs(codes, surplus), 2 * over_pairs(codes, surplus**2))


def _togetherness(surplus: np.ndarray, products: float, variance: float) -> _Togetherness:
    """From the products of related images' surpluses, and their variance if images were independent."""
    if variance < 1e-9:
        return _Togetherness(0, 0)
    return _Togetherness(products / float(surplus @ surplus), products / variance**0.5)


def _reach(surplus: np.ndarray, bar: float) -> int:
    """Over how many consecutive images errors go together most clearly; 0 if they don't."""

    def by_lag(values: np.ndarray) -> np.ndarray:
        return np.fft.irfft(np.abs(np.fft.rfft(values, 2 * len(values))) ** 2)[1 : len(values)]

    products, squares = by_lag(surplus), by_lag(surplus**2)
    scores = {}
    for reach in np.unique(np.geomspace(2, len(surplus) // FEWEST_GROUPS, 24).round().astype(int)).tolist():
        nearness = 2 * (1 - np.arange(1, reach) / reach)
        together = _togetherness(
            surplus, nearness @ products[: reach - 1], nearness**2 @ squares[: reach - 1]
        )
        scores[reach] = together.score * together.is_clear(bar)
    return max(scores, key=scores.__getitem__) if any(scores.values()) else 0
