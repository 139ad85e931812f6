"""What it takes for evaluations to be the models of one run, whether that is shown or saved."""

from dataclasses import fields, replace

import msgspec
import numpy as np

from unieval.analysis.comparison.truth import truth_difference
from unieval.core.dataset import Dataset
from unieval.core.settings import Settings
from unieval.core.threshold import Threshold
from unieval.core.words import examples
from unieval.evaluation.attributes import dataset_variables
from unieval.evaluation.results import Results
from unieval.store import Start


def start_of(settings: Settings) -> Start:
    return Start(**msgspec.to_builtins(settings, enc_hook=float))


def threshold_of(evaluation: Results) -> Threshold:
    """As chosen, so that an automatic one stays so. NumPy's numbers become Python's."""
    return msgspec.convert(msgspec.to_builtins(evaluation.chosen_confidence, enc_hook=float), Threshold)


def with_added_variables(evaluation: Results) -> Dataset:
    """Its dataset. Variables that were added to images or objects, such as concepts, become metadata."""
    dataset, usual = evaluation.dataset, dataset_variables(evaluation.dataset)
    added = [each for name, each in evaluation.variables.items() if name not in usual]
    of_images, of_objects = (
        {each.name: each.source.to_pandas() for each in added if each.subject == subject}
        for subject in ("image", "object")
    )
    return replace(
        dataset,
        images=replace(dataset.images, metadata=dataset.images.metadata.assign(**of_images)),
        objects=replace(dataset.objects, metadata=dataset.objects.metadata.assign(**of_objects)),
    )


def other_settings(own: Settings, wanted: Settings) -> str:
    """The keywords of `at` that make `own` into `wanted`; empty if they are equal."""
    values = msgspec.structs.asdict(wanted).items()
    return ", ".join(f"{name}={value!r}" for name, value in values if getattr(own, name) != value)


def disagreement(a: Dataset, b: Dataset) -> str | None:
    """Why two models cannot share a run. They can if each was run on its own part of one truth."""
    if a.task != b.task:
        first, second = (" by ".join(filter(None, (each.task.name, each.protocol_title))) for each in (a, b))
        return f"one is judged as {first} and the other as {second}"
    if set(a.images.names) != set(b.images.names):
        a, b = (each.whole_truth() if each.whole_truth else each for each in (a, b))
    if lone := sorted(set(a.images.names) ^ set(b.images.names)):
        counts = f"{len(a.images):,} and {len(b.images):,}"
        return f"their ground truths have {counts} images, and only one has {examples(lone)}"
    if difference := truth_difference(a, b):
        return f"their ground truth differs: {difference}"
    if not a.task.is_dense and a.normalised == b.normalised and not _same_shapes(a, b):
        return "their ground truth differs in its masks, corners, keypoints or sigmas"
    return None


def _same_shapes(a: Dataset, b: Dataset) -> bool:
    def same(own: object, other: object) -> bool:
        if isinstance(own, np.ndarray) and isinstance(other, np.ndarray):
            return np.array_equal(own, other, equal_nan=own.dtype.kind == "f")
        return own == other

    shapes = a.objects.shapes
    return all(
        same(getattr(shapes, each.name), getattr(b.objects.shapes, each.name)) for each in fields(shapes)
    )
