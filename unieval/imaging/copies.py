"""Pictures that are copies of others, though resized or saved again."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from PIL import Image

from unieval.core.dataset import Dataset
from unieval.core.progress import Progress
from unieval.imaging.measuring import Measurement, measured

_SIDE, _BLOCK = 24, 1024
_ALIKE = 0.998  # the correlation of two thumbnails
_BLANK = 2  # with a smaller spread of grey levels, a picture is like any other blank one


def copies(test: Dataset, training: Dataset, progress: Progress) -> dict[str, str]:
    """By test image, the name of the training picture that looks the same."""
    total = len(test.images) + len(training.images)

    def thumbnails(dataset: Dataset, before: int) -> Iterator[tuple[int, np.ndarray]]:
        def report(step: str, done: float) -> None:
            progress(step, (before + done * len(dataset.images)) / total)

        measure = Measurement("greys", "Comparing with the training pictures", 8 * _SIDE, _greys)
        for image, grey in measured(dataset, measure, report):
            if grey.std() >= _BLANK:
                yield image, ((grey - grey.mean()) / (grey.std() * _SIDE)).astype(np.float32)

    ours = np.zeros((len(test.images), _SIDE**2), np.float32)
    for image, values in thumbnails(test, 0):
        ours[image] = values
    best, nearest = np.full(len(ours), _ALIKE), np.full(len(ours), -1)
    theirs = thumbnails(training, len(ours))
    while block := dict(islice(theirs, _BLOCK)):
        likeness = ours @ np.array(list(block.values())).T
        is_nearer = likeness.max(axis=1) > best
        best[is_nearer], nearest[is_nearer] = (
            likeness[is_nearer].max(1),
            np.array(list(block))[likeness[is_nearer].argmax(1)],
        )
    return {
        test.images.names[row]: training.images.names[nearest[row]] for row in np.flatnonzero(nearest >= 0)
    }


def _greys(pictures: list[Image.Image]) -> np.ndarray:
    small = (picture.convert("L").resize((_SIDE, _SIDE), Image.Resampling.BICUBIC) for picture in pictures)
    return np.array([np.asarray(each).ravel() for each in small])
