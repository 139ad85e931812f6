"""`Evaluator`: from the batches of a validation loop to an `Evaluation`."""

from collections.abc import Iterable
from inspect import signature
from typing import Any, Self

from unieval.core.errors import InputError, check_keywords
from unieval.core.reading import Note
from unieval.evaluation.api import evaluate, evaluation_of
from unieval.evaluation.core import Evaluation
from unieval.readers.memory import repeats
from unieval.readers.memory.batches import Batch, Sample, as_batch, joined

_OPTIONS = list(signature(evaluate).parameters)[2:]
_PADDED = Note(
    "The last worker ends with an image that another began with, as when a distributed sampler repeats some, "
    'and it counts twice. Give merge the data set\'s length as "total", or give update the images\' "ids".',
    is_alert=True,
)


class Evaluator:
    """Collects predictions and targets a batch at a time. It keeps copies of the numbers, and no tensor.

    It can be pickled, so that workers can send theirs to one that merges them.

    Parameters
    ----------
    **options
        Keywords of `unieval.evaluate`, such as `classes`, `task` or `box_format`.

    Examples
    --------
    >>> evaluator = unieval.Evaluator(classes=["cat", "dog"])
    >>> evaluator.update([[2.0, -1.0], [0.5, 0.2]], [0, 1])
    >>> evaluator.compute().metrics()["accuracy"]
    0.5
    """

    def __init__(self, **options: Any) -> None:
        check_keywords(options, _OPTIONS, "Evaluator")
        self.options = options
        self.reset()

    def reset(self) -> None:
        """Forget every batch, as before a new epoch. Evaluations that were computed stay as they are."""
        self._samples: list[Sample] = []
        self._looks_padded = False

    def __repr__(self) -> str:
        return f"<Evaluator of {len(self._samples):,} samples>"

    def update(self, predictions: Any, targets: Any, *, images: Any = None, ids: Any = None) -> None:
        """Add a batch. The predictions come first, as in torchmetrics. A batch that is refused adds nothing.

        Parameters
        ----------
        predictions, targets
            An item for each image, in one order: a dict with "boxes", "labels" and "scores", or another
            library's object for that; a label, or a row of scores or flags; or a label map, or its logits.
        images
            Their paths; or arrays or PIL images, which are kept as PNG.
        ids
            A number or a name for each image. By default the targets' "image_id", or the paths. An image
            that comes again counts once.

        Raises
        ------
        InputError
            With the image's place in the batch, and the cause.
        """
        batch = as_batch(predictions, targets, images, ids, self.options.get("task"))
        if len(batch):
            self._check_form(batch)
            self._samples += [(batch, at) for at in range(len(batch))]

    def _check_form(self, batch: Batch) -> None:
        if self._samples and (usual := self._samples[0][0].form) != batch.form:
            raise InputError(f"The earlier batches have {usual}, and this has {batch.form}. Give all alike.")

    def merge(self, *others: "Evaluator | Iterable[Evaluator]", total: int | None = None) -> Self:
        """Take over other evaluators' batches, and return this one. Its own options hold.

        Parameters
        ----------
        others
            Evaluators, or a list of them. It may hold a copy of this one, as from `all_gather_object`.
        total
            The data set's length. With it, the samples that `DistributedSampler` repeats are left out also
            where images have no ids. Give all the workers at once, by rank.
        """
        given: list[Any] = [
            one for each in others for one in (each if isinstance(each, Iterable) else [each])
        ]
        if strays := [one for one in given if not isinstance(one, Evaluator)]:
            raise InputError(f"merge takes evaluators, not a {type(strays[0]).__name__}.")
        workers = _distinct([one._samples for one in given], self._samples)
        merged = Evaluator(**self.options)
        for one in given:
            if one._samples and not _are_same_classes(
                one.options.get("classes"), self.options.get("classes")
            ):
                raise InputError('The evaluators have different "classes". Give all the same list.')
        for own in workers:
            merged._check_form(own[0][0])
            merged._samples += own
        is_dealt = total is not None and workers and not workers[0][0][0].keys
        self._samples = repeats.dealt_back(workers, total or 0) if is_dealt else merged._samples
        self._looks_padded |= any(one._looks_padded for one in given)
        self._looks_padded |= total is None and repeats.look_padded(workers)
        return self

    def compute(self, **options: Any) -> Evaluation:
        """Evaluate all that has been added. More batches can follow.

        Parameters
        ----------
        **options
            Keywords of `unieval.evaluate`, which add to the evaluator's own or take their place.
        """
        check_keywords(options, _OPTIONS, "compute")
        if not self._samples:
            raise InputError("The evaluator has no batch yet. Call update first.")
        samples, notes = repeats.each_once(self._samples)
        truth, predictions, images = joined(samples)
        given = {"truth": truth, "predictions": predictions, "images": images} | self.options | options
        return evaluation_of(given, [*notes, *[_PADDED] * self._looks_padded])


def _distinct(others: list[list[Sample]], own: list[Sample]) -> list[list[Sample]]:
    """Each worker's samples, each batch once. One's own come first, unless a copy has their place."""
    copied = {batch.token for samples in others for batch, _ in samples}
    workers, seen = [], set[bytes]()
    for samples in [[sample for sample in own if sample[0].token not in copied], *others]:
        if new := [sample for sample in samples if sample[0].token not in seen]:
            workers.append(new)
            seen.update(batch.token for batch, _ in new)
    return workers


def _are_same_classes(one: Any, other: Any) -> bool:
    are_lists = isinstance(one, list | tuple) and isinstance(other, list | tuple)
    return list(one) == list(other) if are_lists else not isinstance(one, dict) or other in (None, one)
