"""Whether two results can be compared, and how their images, classes and objects correspond."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from unieval.analysis.comparison.images import shared_images
from unieval.analysis.distribution.columns import limited_to
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.variables import Variables
from unieval.core.conditions import Condition
from unieval.core.dataset import Dataset
from unieval.core.errors import InputError
from unieval.geometry.regions import true_regions


class DifferentImages(InputError):
    """The two models were judged on different images, `shared` of which both have."""

    def __init__(self, counts: tuple[int, int], shared: int) -> None:
        self.shared = shared
        self.cause = (
            f"The two models cover {counts[0]:,} and {counts[1]:,} images, of which they share {shared:,}."
        )
        super().__init__(
            f'{self.cause} The option "only_predicted_images" can do that. '
            'To compare them on the images that they share, set the option "shared_images".'
        )


def united(a: Sequence[str], b: Sequence[str]) -> tuple[pd.Index, np.ndarray, np.ndarray]:
    """The names of both, and where each side's stand among them. A model can add classes and images."""
    if a == b:
        return pd.Index(a, dtype=object), np.arange(len(a)), np.arange(len(b))
    names = pd.Index(list(dict.fromkeys((*a, *b))), dtype=object)
    return names, np.arange(len(a)), names.get_indexer(pd.Index(b, dtype=object))


def is_shared(condition: Condition, variables: Variables) -> bool:
    """A condition on a prediction or an outcome would choose different pairs for each model."""
    return variables.named(condition.variable).subject in ("image", "object", "either")


def adapted(condition: Condition, distribution: Distribution) -> Condition:
    """The condition without the values, such as another model's own classes, that do not exist here."""
    if condition.values is None or not distribution.variables.named(condition.variable).discrete:
        return condition
    return limited_to(condition, distribution.categories(condition.variable))


def check_comparable(a: Distribution, b: Distribution) -> None:
    tasks = a.dataset.task, b.dataset.task
    if tasks[0].name == tasks[1].name and tasks[0].protocol != tasks[1].protocol:
        raise InputError(
            f"One model is scored by the protocol of {a.dataset.protocol_title} and the other by that of "
            f'{b.dataset.protocol_title}. Evaluate both with the same "protocol".'
        )
    if tasks[0] != tasks[1]:
        shared_tasks = [name for name in a.dataset.reading.tasks if name in b.dataset.reading.tasks]
        way_out = f' Evaluate both with the task "{shared_tasks[-1]}".' if shared_tasks else ""
        first, second = (task.title.lower() for task in tasks)
        raise InputError(f"One model is judged by {first} and the other by {second}.{way_out}")
    if difference := truth_difference(a.dataset, b.dataset):
        counts = len(a.dataset.images), len(b.dataset.images)
        if 0 < (shared := int(shared_images(a.dataset, b.dataset).sum())) < max(counts):
            raise DifferentImages(counts, shared)
        raise InputError(
            f"The two models have different ground truth: {difference}. Evaluate both on the same."
        )
    if len({getattr(each.dataset.objects.shapes, "skeleton", None) for each in (a, b)}) > 1:
        raise InputError(
            "The two models are judged with different keypoints or sigmas. Use the same for both."
        )
    ious = [each.table.matches.settings.iou for each in (a, b)]
    if ious[0] != ious[1] and tasks[0].has_objects:
        raise InputError(
            f"One model is judged at {tasks[0].shapes.SIMILARITY} {ious[0]:g} and the other at {ious[1]:g}. "
            "Use one for both."
        )
    for one, other in ((a, b), (b, a)):
        for condition in one.conditions:
            if not is_shared(condition, one.variables):
                raise InputError(
                    f"A condition on {condition.variable} chooses different pairs for each model. "
                    "Compare under conditions on images, objects or classes."
                )
            if not _also_under(other, condition, one):
                raise InputError(
                    f"The two models are not under the same condition on {condition.variable}. "
                    "Compare them first, and then call `where` on the comparison."
                )


def truth_difference(a: Dataset, b: Dataset) -> str | None:
    if a.task.is_dense:  # each model cuts the truth into its own pieces
        is_same = a.images.names == b.images.names and true_regions(a).equals(true_regions(b))
        return None if is_same else "their label maps, or the classes that are ignored, are not the same"
    if len(a.objects) != len(b.objects):
        return f"one has {len(a.objects):,} labels and the other {len(b.objects):,}"
    _, _, image_of_b = united(a.images.names, b.images.names)
    _, _, class_of_b = united(a.classes.names, b.classes.names)
    differs = (a.objects.image != image_of_b[b.objects.image]) | (
        a.objects.label != class_of_b[b.objects.label]
    )
    differs |= a.objects.ignored != b.objects.ignored
    if a.task.has_shapes and a.normalised == b.normalised:
        differs |= (a.objects.box != b.objects.box).any(axis=1) | (a.objects.area != b.objects.area)
    if differs.any():
        first = int(differs.argmax())
        return f"label {first + 1:,}, in {a.images.names[a.objects.image[first]]}, is not the same"
    return None


def _also_under(other: Distribution, condition: Condition, own: Distribution) -> bool:
    alike = (each for each in other.conditions if each.variable == condition.variable)
    return any(adapted(each, own) == adapted(condition, other) for each in alike)
