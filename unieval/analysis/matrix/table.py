"""The matrix as it is shown: folded along the axis, with each line's rates."""

from dataclasses import dataclass, field
from functools import cached_property

import msgspec
import numpy as np

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import class_tally, share
from unieval.analysis.distribution.variables import Subject
from unieval.analysis.matrix.axis import Axis, fold
from unieval.analysis.matrix.counts import count_cells
from unieval.analysis.matrix.options import PART_VARIABLES, MatrixOptions
from unieval.analysis.matrix.tree import Tree, class_tree, joined
from unieval.analysis.metrics import class_table
from unieval.core.outcomes import Outcome
from unieval.core.task import Task


@dataclass(frozen=True, eq=False)
class MatrixTable:
    """By row, column and value of the mode's variable. (extra) and (missed) are last, where they apply."""

    task: Task
    options: MatrixOptions
    axis: Axis
    values: np.ndarray
    rates: dict[str, np.ndarray] = field(default_factory=dict)  # precision, recall and AP of each line
    before: np.ndarray | None = None  # in a difference, what `values` has changed from
    is_two_sided: bool = False  # pairs are in by their object or by their prediction
    # The size of each row and of each column, with the members that the conditions cut from it.
    wholes: tuple[np.ndarray, np.ndarray] = field(kw_only=True)

    @cached_property
    def cells(self) -> np.ndarray:
        return self.values.sum(axis=2)

    @cached_property
    def parts(self) -> np.ndarray:
        """By row, column and part that can be picked."""
        if self.options.mode != "confusion":
            parts = self.values[..., :-1].copy()
            parts[-1] = parts[:, -1] = 0  # (extra) and (missed) get no glyph
            return parts
        correct = self.values[..., Outcome.CORRECT]
        return np.stack([correct, self.cells - correct], axis=2)

    def scaled(self, counts: np.ndarray) -> np.ndarray:
        """Counts by row and column, as they are or as the chosen share."""
        if self.options.share == "count":
            return counts
        rows, columns = self.wholes
        whole = {"row": rows[:, None], "column": columns, "total": self.cells.sum()}[self.options.share]
        return np.nan_to_num(share(counts, whole))


def class_ap(distribution: Distribution) -> np.ndarray:
    return class_table(distribution).reindex(columns=["AP"])["AP"].to_numpy()


def table(distribution: Distribution, options: MatrixOptions, tree: Tree, ap: np.ndarray) -> MatrixTable:
    counts = count_cells(distribution, options.all_pairs, PART_VARIABLES[options.mode])
    axis = fold(tree, options, counts.totals(counts.true), counts.mixed_up_with)
    [values] = _as_shown(distribution, options, counts.folded(axis.line_of_class, len(axis)))
    tally = class_tally(distribution).summed(axis.sums)
    rates = {"precision": tally.precision, "recall": tally.recall}
    dataset = distribution.dataset
    ranks_labels = dataset.task.is_multilabel and dataset.predictions.score is not None
    if dataset.task.has_ap or ranks_labels or dataset.predictions.class_scores is not None:
        rates["AP"] = share(axis.sums(np.nan_to_num(ap)), axis.sums(~np.isnan(ap)))
    wholes = _wholes(distribution, options, axis.line_of_class, len(axis), values)
    is_two_sided = "either" in distribution.subjects
    return MatrixTable(dataset.task, options, axis, values, rates, is_two_sided=is_two_sided, wholes=wholes)


def _wholes(
    distribution: Distribution,
    options: MatrixOptions,
    line_of_class: np.ndarray,
    lines: int,
    shown: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Filtered to lemons, the row of oranges holds only those taken for lemons: they are not all oranges."""

    def sizes(subject: Subject, axis: int) -> np.ndarray:
        uncut = distribution.keeping(
            lambda each: (
                distribution.subject_of(each) in ("image", "either", subject)
                and not distribution.is_on_classes(each)
            )
        )
        if uncut is distribution:
            return shown.sum(axis=(1 - axis, 2))
        counts = count_cells(uncut, options.all_pairs)
        line = np.append(line_of_class, lines)[counts.true if subject == "object" else counts.predicted]
        return np.bincount(line, counts.count, lines + 1).astype(np.int64)[: shown.shape[axis]]

    if options.transpose:
        return sizes("prediction", 0), sizes("object", 1)
    return sizes("object", 0), sizes("prediction", 1)


def shared_tree(a: Distribution, b: Distribution) -> Tree:
    """One tree for two models, with their classes joined by name."""
    return class_tree(a, joined(a.dataset.classes, b.dataset.classes))


def difference_table(a: Distribution, b: Distribution, options: MatrixOptions, tree: Tree) -> MatrixTable:
    """b minus a, in counts of the confusion mode."""
    options = msgspec.structs.replace(options, mode="confusion", share="count")
    place = {name: at for at, name in enumerate(tree.names)}
    labels = [np.array([place[name] for name in each.dataset.classes.names], int) for each in (a, b)]
    counts = [count_cells(each, options.all_pairs, "outcome") for each in (a, b)]
    objects = np.bincount(labels[0], counts[0].totals(counts[0].true), len(place))
    axis = fold(tree, options, objects)
    folded = (
        each.folded(axis.line_of_class[own], len(axis)) for each, own in zip(counts, labels, strict=True)
    )
    before, after = _as_shown(a, options, *folded)
    wholes = _wholes(b, options, axis.line_of_class[labels[1]], len(axis), after)
    is_two_sided = "either" in b.subjects
    return MatrixTable(a.dataset.task, options, axis, after - before, {}, before, is_two_sided, wholes=wholes)


def _as_shown(distribution: Distribution, options: MatrixOptions, *folded: np.ndarray) -> list[np.ndarray]:
    """Classification and label maps have no extra predictions, and mostly no misses."""
    if distribution.dataset.task.has_mirrored_errors:
        columns = None if any(each[:, -1].any() for each in folded) else -1
        folded = tuple(each[:-1, :columns] for each in folded)
    return [each.swapaxes(0, 1) if options.transpose else each for each in folded]
