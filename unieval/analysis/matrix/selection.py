"""From a place in the matrix to the conditions that hold exactly its pairs, and back."""

from collections import Counter
from typing import NamedTuple

from unieval.analysis.distribution.joint import Distribution, without_ignored
from unieval.analysis.matrix.axis import Axis, Line
from unieval.analysis.matrix.options import MatrixOptions
from unieval.core.conditions import Condition, Conditions, one_of
from unieval.core.outcomes import SHIFTS, SIZE_ERRORS

# The parts of a cell that can be picked, in each mode.
PARTS = {
    "confusion": (one_of("outcome", "correct"), Condition("outcome", ("correct",), exclude=True)),
    "size": tuple(one_of("size_error", verdict) for verdict in SIZE_ERRORS),
    "direction": tuple(one_of("shift", shift) for shift in SHIFTS),
}


class Pick(NamedTuple):
    """A row, a column, a cell or a part of one, as drawn. None stands for all."""

    row: int | None = None
    column: int | None = None
    part: int | None = None


def only_leading(distribution: Distribution, all_pairs: bool) -> Conditions:
    """What keeps extra predictions out of a class's row. Classification has none."""
    return () if all_pairs or distribution.dataset.task.has_mirrored_errors else (one_of("leading", True),)


class Picker:
    """The axis may have classes that the distribution lacks, as when two models share one."""

    def __init__(self, distribution: Distribution, axis: Axis, options: MatrixOptions) -> None:
        self._classes = classes = distribution.dataset.classes
        paths = classes.groups or [()] * len(classes)
        self._group_of = {name: path[:1] for name, path in zip(classes.names, paths, strict=True)}
        self._group_sizes = Counter(self._group_of.values())
        members = [[axis.tree.names[label] for label in line.classes.tolist()] for line in axis.lines]

        def side(name: str) -> list[Condition]:
            return [self._among(name, line, names) for line, names in zip(axis.lines, members, strict=True)]

        leading = only_leading(distribution, options.all_pairs)
        extra = one_of("outcome", "background") if options.all_pairs else one_of("leading", False)
        true = [*((each, *leading) for each in side("true")), (extra,)]
        predicted = [(each,) for each in (*side("predicted"), one_of("outcome", "missed"))]
        rows, columns = (predicted, true) if options.transpose else (true, predicted)
        self._choices = rows, columns, [(part,) for part in PARTS[options.mode]]
        self._always = without_ignored(distribution.conditions)

    def _among(self, side: str, line: Line, names: list[str]) -> Condition:
        """The shortest way to say it, since it goes in a chip and in the link."""
        names = [name for name in names if name in self._group_of]
        group = (line.name,)
        is_whole_group = {self._group_of[name] for name in names} == {group}
        if line.kind == "group" and is_whole_group and self._group_sizes[group] == len(names):
            return one_of(f"{side}_group", line.name)
        if len(names) > max(len(self._classes) // 2, 1):
            inside = set(names)
            if outside := tuple(name for name in self._classes.names if name not in inside):
                return Condition(f"{side}_class", outside, exclude=True)
        return one_of(f"{side}_class", *names)

    def conditions(self, pick: Pick) -> Conditions:
        chosen = [choices[at] for choices, at in zip(self._choices, pick, strict=True) if at is not None]
        merged = [condition for conditions in chosen for condition in conditions]
        return (*sorted(merged, key=_reading_order), *self._always)

    def find(self, selection: Conditions) -> Pick | None:
        """Where a selection lies, if it is one of this matrix's."""
        held = set(selection)
        pick = Pick(
            *(
                next((at for at, conditions in enumerate(choices) if held.issuperset(conditions)), None)
                for choices in self._choices
            )
        )
        is_place = pick.row is not None or pick.column is not None
        return pick if is_place and set(self.conditions(pick)) == held else None


def _reading_order(condition: Condition) -> tuple[bool, bool]:
    return not condition.variable.startswith("true_"), not condition.variable.startswith("predicted_")
