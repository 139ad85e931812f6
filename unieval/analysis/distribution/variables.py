"""Everything that a condition, a table or a subset can speak of."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np
import pandas as pd

from unieval.analysis.distribution import geometry
from unieval.analysis.distribution.columns import Column
from unieval.core.conditions import OBJECTS
from unieval.core.dataset import FREQUENCIES, Annotations, Classes, Dataset
from unieval.core.errors import InputError
from unieval.core.outcomes import OUTCOMES
from unieval.matching.pairs import PairTable

Subject = Literal["image", "object", "prediction", "pair", "either", "role"]
Unit = Literal["", "share", "pixels"]


@dataclass(frozen=True, eq=False)
class Variable:
    """`subject` says whose property it is.

    An image's, object's or prediction's is `load`ed with one value for each of those, and a pair's comes
    `of_pairs`. With "either", objects are judged by `true_NAME` and predictions by `predicted_NAME`.
    """

    name: str
    title: str
    subject: Subject
    help: str = ""
    discrete: bool = False
    unit: Unit = ""
    load: Callable[[], Column] | None = None
    of_pairs: Callable[[PairTable], Column] | None = None
    is_metadata: bool = False
    states: tuple[str, str] | None = None  # its no and its yes, where the title would not make them plain

    @cached_property
    def source(self) -> Column:
        assert self.load is not None
        return self.load()

    @property
    def halves(self) -> tuple[str, str]:
        """The names of an "either" variable's two halves."""
        return f"true_{self.name}", f"predicted_{self.name}"


# A row can hold both an object and a prediction, so conditions can name this, but it is no column.
ROLE = Variable(
    OBJECTS.variable,
    "Counted as",
    "role",
    "Whether the objects are counted, or the predictions.",
    discrete=True,
    load=lambda: Column(np.arange(2), ("objects", "predictions")),
)


class Variables(Mapping[str, Variable]):
    """A dataset's variables by name. Their values are computed when first asked for."""

    def __init__(self, variables: Iterable[Variable], key: Hashable = None) -> None:
        self._by_name = {variable.name: variable for variable in variables}
        self.key = key or object()  # stands for these variables in a cache, without keeping them alive

    def __getitem__(self, name: str) -> Variable:
        return ROLE if name == ROLE.name else self._by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def named(self, name: str) -> Variable:
        """The variable that a user asked for."""
        if name not in self:
            raise InputError(
                f"There is no variable {name!r}. What is measured from pictures needs the images, and your "
                f"own columns need the metadata. There are: {', '.join(list(self)[:40])}."
            )
        return self[name]

    def one_sided(self, name: str) -> Variable:
        """The variable itself, or the objects' half of one that each side has."""
        variable = self.named(name)
        return self[variable.halves[0]] if variable.subject == "either" else variable

    def plus(self, more: Iterable[Variable], key: Hashable = None) -> "Variables":
        return Variables([*self.values(), *more], key and (self.key, key))

    def with_metadata(self, frame: pd.DataFrame, subject: Literal["image", "object"]) -> "Variables":
        """These and a variable for each column. A name that is taken gets its subject in front."""
        by_name = dict(self._by_name)
        for header in frame:
            name = str(header)
            while name in by_name or name == ROLE.name:
                name = f"{subject} {name}"
            column = Column.of_series(frame[header])
            by_name[name] = Variable(
                name,
                name,
                subject,
                f"From the {subject} metadata.",
                discrete=column.categories is not None,
                load=partial(Column, column.values, column.categories),
                is_metadata=True,
            )
        return Variables(by_name.values())


def both_sides(
    dataset: Dataset,
    name: str,
    title: str,
    help: str,
    load: Callable[[Annotations], Column],
    *,
    discrete: bool = False,
    unit: Unit = "",
) -> list[Variable]:
    """A property that objects and predictions each have: `true_NAME`, `predicted_NAME` and `NAME`."""
    make = partial(Variable, help=help, discrete=discrete, unit=unit)
    return [
        make(f"true_{name}", f"True {title}", "object", load=partial(load, dataset.objects)),
        make(
            f"predicted_{name}", f"Predicted {title}", "prediction", load=partial(load, dataset.predictions)
        ),
        make(name, title.capitalize(), "either"),
    ]


def core_variables(dataset: Dataset) -> Variables:
    """The columns of the pair table, without the user's metadata."""
    return Variables([*_labels(dataset), *(each for of in dataset.task.variables for each in of(dataset))])


def class_column(classes: Classes, name: str) -> Column:
    """The variable "class", "group" or "frequency", with a value for each class."""
    if name == "class":
        return Column(np.arange(len(classes)), classes.names)
    if name == "frequency":
        frequency = pd.Categorical(classes.frequency or [None] * len(classes), list(FREQUENCIES))
        return Column(frequency.codes, tuple(FREQUENCIES))
    return Column.of_series(pd.Series([path[0] if path else None for path in classes.groups or ()]))


def _labels(dataset: Dataset) -> list[Variable]:
    names, score = dataset.images.names, dataset.predictions.score
    variables = [
        Variable(
            "image",
            "Image",
            "image",
            "The image's file name.",
            discrete=True,
            load=lambda: Column(np.arange(len(names), dtype=np.int32), names),
        ),
        *both_sides(
            dataset,
            "class",
            "class",
            "What it is, or is predicted to be.",
            lambda side: Column(side.label, dataset.classes.names),
            discrete=True,
        ),
        Variable(
            "confidence",
            "Confidence",
            "prediction",
            "The score that the model gave its prediction.",
            load=lambda: Column(np.full(len(dataset.predictions), np.nan) if score is None else score),
        ),
        Variable(
            "outcome",
            "Outcome",
            "pair",
            "Whether it is correct, or which kind of error it is.",
            discrete=True,
            of_pairs=lambda table: Column(table.outcome, OUTCOMES),
        ),
        Variable(
            "leading",
            "Stands for its object",
            "pair",
            "Each object is counted once: by its best prediction, or as missed.",
            discrete=True,
            of_pairs=lambda table: Column.of_flags(table.leading),
        ),
    ]
    if dataset.classes.groups is not None:
        variables += _of_class(dataset, "group", "The outermost group of its class.")
    if dataset.classes.frequency is not None:
        help = "Whether its class is rare, common or frequent in the training set."
        variables += _of_class(dataset, "frequency", help)
    return variables


def _of_class(dataset: Dataset, name: str, help: str) -> list[Variable]:
    column = class_column(dataset.classes, name)
    return both_sides(
        dataset, name, f"class {name}", help, lambda side: column.take(side.label), discrete=True
    )


def shape_variables(dataset: Dataset) -> list[Variable]:
    in_pixels = geometry.sizes_in_pixels(dataset)
    return [
        Variable(
            "iou",
            dataset.task.shapes.SIMILARITY,
            "pair",
            dataset.task.shapes.SIMILARITY_HELP,
            of_pairs=lambda table: Column(table.iou),
        ),
        *both_sides(
            dataset,
            "size",
            "size",
            "Its area in pixels." if in_pixels else "The share of the image that it covers.",
            partial(geometry.size, dataset),
            unit="pixels" if in_pixels else "share",
        ),
        *both_sides(
            dataset,
            "aspect",
            "aspect ratio",
            "Width over height: below 1 is tall, above 1 is wide.",
            partial(geometry.aspect, dataset),
        ),
        Variable(
            "size_error",
            "Size error",
            "pair",
            "Whether the prediction is larger or smaller than its object.",
            discrete=True,
            of_pairs=geometry.size_error,
        ),
        Variable(
            "shift",
            "Shift",
            "pair",
            "Where the prediction's centre lies from its object's.",
            discrete=True,
            of_pairs=geometry.shift,
        ),
    ]
