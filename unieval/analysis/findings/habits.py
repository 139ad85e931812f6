"""Findings on the kinds of error that a model makes, wherever it makes them."""

from collections.abc import Iterator

import numpy as np

from unieval.analysis import wording
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import outcome_counts
from unieval.analysis.findings.finding import Finding
from unieval.analysis.findings.phrases import ERROR_PLURALS, rounded
from unieval.analysis.groups import groups_of
from unieval.analysis.metrics import Metrics, costed_errors
from unieval.core.conditions import OBJECTS, WRONG, Condition, one_of
from unieval.core.outcomes import SHIFTS, SIZE_ERRORS, Outcome
from unieval.core.words import counted, listed

LEAST_REPEATS = 5  # fewer than this is an anecdote
_CHANCE = 0.01
_TENDENCY = 0.15  # of a class's boxes must err one way before they "tend" to
_LEAST_COST, _FEWEST_COSTED = 0.01, 3
_SURE = 0.9
TRUSTED = 0.8  # with a lower precision, a mistake says little about its label
_UNPREDICTED_SHARE, _FEWEST_UNPREDICTED = 0.25, 30  # of the errors among objects; rows of the pair table
_HIGH_THRESHOLD = 0.8  # above it nearly every prediction is sure, so sure mistakes are no news
_ASIDE = {
    "larger": "too large",
    "smaller": "too small",
    "right": "too far right",
    "left": "too far left",
    "up": "too high",
    "down": "too low",
}


def unpredicted_classes(distribution: Distribution) -> np.ndarray:
    """Those that the model never names, at any confidence, if several such hold many of the errors."""
    table, dataset = distribution.table, distribution.dataset
    is_named = np.bincount(dataset.predictions.label, minlength=len(dataset.classes)) > 0
    lost = distribution.objects & (table.outcome != Outcome.CORRECT)
    rows = lost & ~is_named[table.true_class]
    classes = np.unique(table.true_class[rows])
    is_many = rows.sum() >= _FEWEST_UNPREDICTED and table.count(rows) >= _UNPREDICTED_SHARE * table.count(
        lost
    )
    return classes if distribution.has_recall and is_many and len(classes) > 1 else classes[:0]


def unpredicted(distribution: Distribution, classes: np.ndarray) -> Iterator[Finding]:
    if not len(classes):
        return
    table, dataset = distribution.table, distribution.dataset
    names, noun = dataset.classes.names, dataset.task.noun
    counts = table.count_by(table.true_class[distribution.objects], distribution.objects, len(names))
    others = np.setdiff1d(np.flatnonzero(counts), classes)
    is_shorter = 0 < len(others) < len(classes)  # to keep its link short
    listing = tuple(names[each] for each in (others if is_shorter else classes))
    held, total = int(counts[classes].sum()), int(counts.sum())
    commonest = [f"“{names[each]}”" for each in classes[np.argsort(-counts[classes], kind="stable")[:3]]]
    evidence = f"They hold {held:,} of the {total:,} {noun}s ({rounded(held / total)}). "
    evidence += (
        f"The commonest are {listed(commonest)}. Check that it was trained on them, under these names."
    )
    yield Finding(
        "unpredicted",
        f"It never predicts {len(classes):,} of the {np.count_nonzero(counts):,} labelled classes",
        evidence,
        (Condition("true_class", listing, exclude=is_shorter), OBJECTS),
        held,
    )


def dearest_error(distribution: Distribution, costs: Metrics) -> Iterator[Finding]:
    if distribution.with_both_sides() is not distribution:  # a cost covers errors that are filtered out
        return
    name = max(costs, key=lambda name: costs[name] or 0, default=None)
    if name and (cost := costs[name] or 0) >= _LEAST_COST and (count := outcome_counts(distribution)[name]):
        ap = wording.ap_title(distribution.table.matches.settings.iou)
        if (covered := costed_errors(distribution)[name]) < _FEWEST_COSTED:
            return
        evidence = f"That is the gain from fixing {counted(covered, 'error')}"
        if covered == count:
            evidence += "."
        elif name == "missed":
            evidence += f": those missed at any confidence. The threshold raises that number to {count:,}."
        else:
            evidence += f", at any confidence. The threshold keeps {count:,} of them."
        sentence = f"{ERROR_PLURALS[name].capitalize()} cost the most: {wording.points(cost)} of {ap}"
        yield Finding("cost", sentence, evidence, (one_of("outcome", name),), count)


def tendency(distribution: Distribution) -> Iterator[Finding]:
    """The classes whose boxes err one way in more groups of images than the opposite way, beyond chance."""
    from scipy.special import bdtrc

    dataset, table = distribution.dataset, distribution.table
    has_whole_objects = distribution.subjects <= {"image", "object"} or distribution.whole_classes
    if not {"size_error", "shift"} <= set(distribution.variables) or not has_whole_objects:
        return
    rows = np.flatnonzero(distribution.objects & (table.true_class == table.predicted_class))
    if dataset.task.is_dense:  # a region counts once, by the pixels that it shares with its prediction
        rows = rows[
            np.unique(np.stack([table.image[rows], table.true_class[rows]]), axis=1, return_index=True)[1]
        ]
    label, classes, groups = table.true_class[rows], len(dataset.classes), groups_of(table.matches)
    paired = np.bincount(label, minlength=classes)
    cells, cell = np.unique(groups.of_image[table.image[rows]] * classes + label, return_inverse=True)
    ways = list(_ASIDE)  # each stands beside its opposite
    variable_of = {way: "size_error" if way in SIZE_ERRORS else "shift" for way in ways}

    def count(way: str) -> np.ndarray:
        code = (SIZE_ERRORS if way in SIZE_ERRORS else SHIFTS).index(way)
        return np.bincount(
            cell[distribution.column(variable_of[way]).values[rows] == code], minlength=len(cells)
        )

    def by_class(by_cell: np.ndarray) -> np.ndarray:
        return np.stack([np.bincount(cells % classes, each, classes) for each in by_cell]).astype(int)

    opposite, in_cell = np.arange(len(ways)) ^ 1, np.stack([count(way) for way in ways])
    this_way, leaning = by_class(in_cell), by_class(in_cell > in_cell[opposite])
    chance = bdtrc(leaning - 1, leaning + leaning[opposite], 0.5) * len(ways) * np.count_nonzero(paired)
    holds = (chance < _CHANCE) & (this_way >= _TENDENCY * paired) & (this_way > 0)
    if not holds.any():
        return
    at = int(np.argmax((this_way * holds).sum(1)))
    labels = sorted(np.flatnonzero(holds[at]).tolist(), key=lambda each: -this_way[at, each])
    names, erring = [dataset.classes.names[each] for each in labels], int(this_way[at, labels].sum())
    quoted = [f"“{name}”" for name in names]
    quoted = quoted if len(names) <= 3 else [*quoted[:2], f"{len(names) - 2:,} more classes"]
    against = this_way[at ^ 1, labels].sum()
    conditions = (
        one_of("true_class", *names),
        one_of("outcome", "correct", "location"),
        one_of("leading", True),
        one_of(variable_of[ways[at]], ways[at]),
    )
    subject = "Predicted regions of" if dataset.task.is_dense else f"{dataset.task.title} on"
    way, other, total = _ASIDE[ways[at]], _ASIDE[ways[at ^ 1]], paired[labels].sum()
    claim = f"tend to be {way}" if erring >= total / 2 else f"are more often {way} than {other}"
    yield Finding(
        "tendency",
        f"{subject} {listed(quoted)} {claim}",
        f"{erring:,} of {total:,} are {way}, and {f'{against:,}' if against else 'none'} {other}.",
        conditions,
        len(distribution.where(conditions)),
    )


def sure_mistakes(distribution: Distribution) -> Iterator[Finding]:
    if distribution.table.confidence > _HIGH_THRESHOLD:
        return
    sure = (Condition("confidence", low=_SURE),)
    wrong = (*sure, WRONG)
    count = len(distribution.where(wrong))
    if count >= LEAST_REPEATS and distribution.subjects <= {"image", "prediction"}:
        total = len(distribution.where(sure))
        is_trusted = count <= (1 - TRUSTED) * total
        moral = "Some may be errors in the labels." if is_trusted else "A high score is no assurance here."
        yield Finding(
            "confidence",
            f"It is wrong {count:,} times while at least {_SURE:.0%} confident",
            f"That is {rounded(count / total)} of the {total:,} times that it is so sure. {moral}",
            wrong,
            count,
        )
