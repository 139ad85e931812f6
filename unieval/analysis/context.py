"""An object's surroundings: where it lies in the image, and what else is there."""

from dataclasses import replace
from functools import partial
from itertools import chain, starmap

import numpy as np

from unieval.analysis import geometry
from unieval.analysis.columns import Column
from unieval.analysis.variables import Variable, Variables, both_sides
from unieval.matching.touching import blocks, intersection, touching
from unieval.model.dataset import Annotations, Dataset

BORDER = 0.01  # a box that ends within this share of the image from an edge reaches it
COMPANIONS = 6  # only the commonest classes are looked for beside the others
_THIRDS = (("left", "middle", "right"), ("top", "middle", "bottom"))


def free_name(name: str, taken: Variables) -> str:
    """A name for a computed variable, which gives way to the user's own columns."""
    while any(prefix + name in taken for prefix in ("", "true_", "predicted_")):
        name = f"auto_{name}"
    return name


def context_variables(dataset: Dataset, taken: Variables) -> list[Variable]:
    if dataset.task == "classification":
        return []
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
        Variable(
            free_name("objects_in_image", taken),
            "Objects in the image",
            "image",
            "How many objects the ground truth has in the image, crowds left out.",
            load=partial(objects_in_image, dataset),
        ),
        *_companions(dataset, taken),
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


def _companions(dataset: Dataset, taken: Variables) -> list[Variable]:
    counts = np.bincount(dataset.objects.label)
    commonest = np.argsort(-counts, kind="stable")[: min(COMPANIONS, np.count_nonzero(counts))]
    variables = []
    for label in commonest.tolist() if len(commonest) > 1 else ():
        name = dataset.classes.names[label]
        variables += _flag(
            dataset,
            free_name(f"with_{name}", taken),
            f"in an image with {name}",
            "Whether the ground truth has this other class in the same image.",
            partial(with_class, dataset, label),
        )
    return variables


def _flag(dataset: Dataset, name: str, phrase: str, help: str, load: partial[Column]) -> list[Variable]:
    """A yes or no about both sides, titled "Object PHRASE", "Prediction PHRASE" and "PHRASE"."""
    titles = (f"Object {phrase}", f"Prediction {phrase}", phrase[0].upper() + phrase[1:])
    variables = both_sides(dataset, name, phrase, help, load, discrete=True)
    return [replace(variable, title=title) for variable, title in zip(variables, titles, strict=True)]


def _span(dataset: Dataset, side: Annotations, axis: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each box starts and ends along an axis, as shares of the image. NaN if its size is unknown."""
    assert side.box is not None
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
    assert objects.box is not None
    area = objects.box[:, 2] * objects.box[:, 3]
    highest = np.zeros(len(objects))
    searches = starmap(touching, blocks(objects, objects, len(dataset.images)))
    for row, neighbour in chain.from_iterable(searches):
        counts = (row != neighbour) & ~objects.crowd[neighbour] & (area[neighbour] > 0)
        row, neighbour = row[counts], neighbour[counts]
        shared = intersection(objects.box[row], objects.box[neighbour])
        np.maximum.at(highest, row, shared / (area[row] + area[neighbour] - shared))
    return Column(highest)


def objects_in_image(dataset: Dataset) -> Column:
    objects = dataset.objects
    return Column(np.bincount(objects.image[~objects.crowd], minlength=len(dataset.images)).astype(float))


def with_class(dataset: Dataset, label: int, side: Annotations) -> Column:
    """Absent for that class itself, since every cat is in an image with a cat."""
    has_it = np.zeros(len(dataset.images), np.int8)
    has_it[dataset.objects.image[dataset.objects.label == label]] = 1
    return Column(np.where(side.label == label, -1, has_it[side.image]), (False, True))
