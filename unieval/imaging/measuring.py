"""A row of numbers from each of a dataset's pictures: on all cores, and never twice for the same picture."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from blake3 import blake3
from PIL import Image

from unieval.cache.rows import Keys, RowCache
from unieval.cache.shelves import KEY_BYTES, shelf
from unieval.core.cores import in_order
from unieval.core.dataset import Dataset
from unieval.core.progress import Progress, TimeLeft
from unieval.imaging.pictures import declared_size, open_picture
from unieval.readers.io.pictures import PictureFiles
from unieval.readers.io.stamps import Stamp, origins, settled, stamps


@dataclass(frozen=True)
class Measurement:
    name: str  # in the cache, where it stands for `rows`
    doing: str
    pixels: int  # the longest side that it needs
    rows: Callable[[list[Image.Image]], np.ndarray]  # no row depends on another
    batch: int = 32


def measured(dataset: Dataset, measure: Measurement, progress: Progress) -> Iterator[tuple[int, np.ndarray]]:
    """Each image that has a picture, in order, and its row."""
    count, stamped, places = len(dataset.images), picture_stamps(dataset), picture_origins(dataset)
    is_on_disk = places is not None and settled(stamped)
    kept = RowCache(shelf("pictures", measure.name, measure.pixels) if is_on_disk else None, places)

    def key(image: int, known_by: bytes) -> bytes:
        """The stated size decides how a picture is turned and scaled."""
        return blake3(known_by + repr(declared_size(dataset, image)).encode()).digest(KEY_BYTES)

    # The stamp saves reading the file. The content finds it again once it is moved, copied or uploaded.
    by_stamp = [key(image, repr(stamp).encode()) for image, stamp in enumerate(stamped)]
    known = kept.find(by_stamp)

    def work(images: list[int]) -> dict[int, tuple[Keys, np.ndarray]]:
        keys, rows, pictures = {}, {}, {}
        for image in images:
            content = dataset.pictures.read(image) if is_on_disk and dataset.pictures else None
            by_content = key(image, blake3(content or b"").digest())
            keys[image] = by_stamp[image] if stamped[image] else by_content, by_content
            if found := kept.find([by_content]):
                rows[image] = found[0]
            elif content is None and is_on_disk:
                continue
            elif (picture := open_picture(dataset, image, measure.pixels, content)) is not None:
                pictures[image] = picture
        if pictures:
            rows.update(zip(pictures, measure.rows(list(pictures.values())), strict=True))
        return {image: (keys[image], row) for image, row in rows.items()}

    has_file = dataset.pictures.found if dataset.pictures else np.zeros(count, bool)
    waiting = [image for image in np.flatnonzero(has_file).tolist() if image not in known]
    batches = [waiting[start : start + measure.batch] for start in range(0, len(waiting), measure.batch)]
    results, left = in_order(work, batches), TimeLeft(measure.doing, len(waiting))
    fresh: dict[int, tuple[Keys, np.ndarray]] = {}
    done = 0
    with kept:
        for image in range(count):
            if done < len(waiting) and image == waiting[done]:
                progress(left.after(done), image / count)
                fresh, done = next(results), done + measure.batch
            if image in fresh:
                kept.add(*fresh[image])
                yield image, fresh[image][1]
            elif image in known:
                yield image, known.pop(image)


def picture_stamps(dataset: Dataset) -> list[Stamp | None]:
    pictures = dataset.pictures
    if not isinstance(pictures, PictureFiles):
        return [None] * len(dataset.images)
    return stamps(pictures.files.entries[name] if name else None for name in pictures.names)


def picture_origins(dataset: Dataset) -> set[str] | None:
    """Where the pictures are on disk. None if any is only in memory."""
    return origins(dataset.pictures.files.entries) if isinstance(dataset.pictures, PictureFiles) else None
