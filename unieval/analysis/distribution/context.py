"""An object's surroundings: where it lies in the image, and what else is there."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, starmap

import numpy as np

from unieval.analysis.distribution import geometry
from unieval.analysis.distribution.columns import Column
from unieval.analysis.distribution.variables import Variable, Variables, both_sides
from unieval.core.dataset import Annotations, Dataset
from unieval.geometry.boxes import box_iou
from unieval.matching.touching import Placed, blocks, touching

BORDER = 0.01  # a box that ends within this share of the image from an edge reaches it
COMPANIONS = 6  # only the commonest classes are looked for beside the others
COMPANION_LABELS = 20  # more, where an image's other labels are most of what is known of it
_THIRDS = (("left", "middle", "right"), ("top", "middle", "bottom"))


@dataclass(frozen=True, eq=False)
class TruthVariable(Variable):
    """A property of an image's ground truth. Searches use its twin `true_NAME`, which only objects have.

    A prediction can only be correct where there is an object, so the truth around it echoes its outcome:
    in an image with no cat, every predicted cat is wrong.
    """


def free_name(name: str, taken: Variables) -> str:
    """A name for a computed variable, which gives way to the user's own columns."""
    while any(prefix + name in taken for prefix in ("", "true_", "predicted_")):
        name = f"auto_{name}"
    return name


def context_variables(dataset: Dataset, taken: Variables) -> list[Variable]:
    if dataset.task.is_multilabel:
        return [*_crowding(dataset, taken), *_companions(dataset, taken, COMPANION_LABELS)]
    if not dataset.task.has_shapes:
        return []
    if dataset.task.is_dense:  # regions always touch, and are no objects to count
        return [*_places(dataset, taken), *_companions(dataset, taken, COMPANIONS)]
    return [
        *([] if geometry.sizes_in_pixels(dataset) else _places(dataset, taken)),
        Variable(
            free_name("overlap", taken),
            "Overlap with a neighbour",
            # A false alarm has no neighbours by definition: on predictions this would echo the outcome.
            "object",
            "The highest IoU of the object's box with another object's.",
            load=partial(overlap, dataset),
        ),
        *_crowding(dataset, taken),
        *_companions(dataset, taken, COMPANIONS),
    ]


def _places(dataset: Dataset, taken: Variables) -> list[Variable]:
    variables = []
    for axis, direction in enumerate(("horizontal", "vertical")):
        variables += both_sides(
            dataset,
            free_name(direction, taken),
            f"{direction} position",
            "The third of the image in which its centre lies.",
            partial(position, dataset, axis),
            discrete=True,
        )
    return variables + _flag(
        dataset,
        free_name("cut_off", taken),
        "cut off at the border",
        "Whether its box reaches an edge of the image.",
        partial(cut_off, dataset),
    )


def _crowding(dataset: Dataset, taken: Variables) -> list[Variable]:
    nouns = f"{dataset.task.noun}s"
    name, title = free_name(f"{nouns}_in_image", taken), nouns.capitalize()
    help = (
        f"How many {nouns} the ground truth has in the image{', crowds left out' * dataset.task.has_shapes}."
    )
    of_images = TruthVariable(
        name, f"{title} in the image", "image", help, load=partial(objects_in_image, dataset)
    )

    def load() -> Column:
        return of_images.source.take(dataset.objects.image)

    return [of_images, Variable(of_images.halves[0], f"{title} in its image", "object", help, load=load)]


def _companions(dataset: Dataset, taken: Variables, most: int) -> list[Variable]:
    counts = np.bincount(dataset.objects.label, dataset.objects.weight)
    commonest = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))]
    variables = []
    for label in commonest.tolist() if len(commonest) > 1 else ():
        name = dataset.classes.names[label]
        of_images = TruthVariable(
            free_name(f"with_{name}", taken),
            f"In an image with {name}",
            "image",
            "Whether the ground truth has this class in the image.",
            discrete=True,
            load=partial(with_class, dataset, label),
        )
        of_objects = Variable(
            of_images.halves[0],
            f"{of_images.title} (other classes only)",
            "object",
            f"Whether this {dataset.task.noun}, of another class, shares its image with that class.",
            discrete=True,
            load=partial(beside_class, dataset, label),
            states=(f"in an image with no “{name}”", f"in an image with “{name}”, but of another class"),
        )
        variables += [of_images, of_objects]
    return variables


def _flag(dataset: Dataset, name: str, phrase: str, help: str, load: partial[Column]) -> list[Variable]:
    """A yes or no about both sides, titled "Object PHRASE", "Prediction PHRASE" and "PHRASE"."""
    titles = (
        f"{'Region' if dataset.task.is_dense else 'Object'} {phrase}",
        f"Prediction {phrase}",
        phrase[0].upper() + phrase[1:],
    )
    variables = both_sides(dataset, name, phrase, help, load, discrete=True)
    return [replace(variable, title=title) for variable, title in zip(variables, titles, strict=True)]


def _span(dataset: Dataset, side: Annotations, axis: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each box starts and ends along an axis, as shares of the image. NaN if its size is unknown."""
    images = dataset.images
    extent = 1.0 if dataset.normalised else (images.width, images.height)[axis][side.image]
    return side.box[:, axis] / extent, (side.box[:, axis] + side.box[:, axis + 2]) / extent


def position(dataset: Dataset, axis: int, side: Annotations) -> Column:
    start, end = _span(dataset, side, axis)
    centre = (start + end) / 2
    third = (centre >= 1 / 3).astype(np.int8) + (centre > 2 / 3)
    return Column(np.where(np.isnan(centre), -1, third), _THIRDS[axis])


def cut_off(dataset: Dataset, side: Annotations) -> Column:
    (left, right), (top, bottom) = _span(dataset, side, 0), _span(dataset, side, 1)
    gap = np.minimum(np.minimum(left, top), 1 - np.maximum(right, bottom))
    return Column(np.where(np.isnan(gap), np.int8(-1), gap <= BORDER), (False, True))


def overlap(dataset: Dataset) -> Column:
    objects = dataset.objects
    highest, placed = np.zeros(len(objects)), Placed(objects.image, objects.box)
    for row, neighbour in chain.from_iterable(starmap(touching, blocks(placed, placed, len(dataset.images)))):
        counts = (row != neighbour) & ~objects.crowd[neighbour]
        row, neighbour = row[counts], neighbour[counts]
        np.maximum.at(highest, row, box_iou(objects.box[row], objects.box[neighbour]))
    return Column(highest)


def objects_in_image(dataset: Dataset) -> Column:
    objects = dataset.objects
    return Column(np.bincount(objects.image[~objects.crowd], minlength=len(dataset.images)).astype(float))


def with_class(dataset: Dataset, label: int) -> Column:
    has_it = np.zeros(len(dataset.images), bool)
    has_it[dataset.objects.image[dataset.objects.label == label]] = True
    return Column.of_flags(has_it)


def beside_class(dataset: Dataset, label: int) -> Column:
    """Absent for that class itself, since every cat is in an image with a cat."""
    objects = dataset.objects
    has_it = with_class(dataset, label).values[objects.image]
    return Column(np.where(objects.label == label, np.int8(-1), has_it), (False, True))
