"""A run's set of images, and whether it is of any use."""

from dataclasses import replace
from typing import TYPE_CHECKING

from unieval.core.errors import InputError
from unieval.core.words import examples
from unieval.store.sources import Source, unpacked

if TYPE_CHECKING:
    from unieval.core.dataset import Dataset


def count(dataset: "Dataset") -> int:
    """How many of the truth's images have a picture, whether or not a model was run on them."""
    pictures = (dataset.whole_truth() if dataset.whole_truth else dataset).pictures
    return int(pictures.found.sum()) if pictures else 0


def with_pictures(dataset: "Dataset", images: Source | None) -> "Dataset":
    """A dataset that came without pictures gets its run's, by name."""
    from unieval.readers.io.pictures import PictureFiles
    from unieval.readers.linking.names import find

    if dataset.pictures is not None or images is None:
        return dataset
    files = unpacked(images.open())
    available = files.pictures
    names = find(dataset.images.names, available).picked(available)
    return replace(dataset, pictures=PictureFiles(files, names)) if any(names) else dataset


def require(images: Source, dataset: "Dataset") -> None:
    """Refuse a set of images that matches nothing."""
    if not count(dataset):
        raise InputError(
            f"No picture in {images.name} belongs to this ground truth. It holds "
            f"{examples(unpacked(images.open()).pictures) or 'no pictures'}, and the truth names "
            f"{examples(dataset.images.names)}."
        )
