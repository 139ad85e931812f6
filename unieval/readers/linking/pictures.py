"""Which file shows each of the truth's images, and each image's size."""

from collections.abc import Sequence

import numpy as np

from unieval.core.words import counted, examples
from unieval.readers import limits
from unieval.readers.io.files import Files, folder, is_picture, shared_folder
from unieval.readers.io.pictures import PictureFiles
from unieval.readers.linking import names
from unieval.readers.raw import RawAnnotations, take_rows

SIZES_CHECKED = 30


def find_pictures(truth: RawAnnotations, files: Files | None, is_given: bool) -> list[str | None]:
    """Each image's file. Where the truth has no record for an empty image, its picture adds the image."""
    written = truth.written_images
    limits.check(len(written), limits.IMAGES, truth.source, "images")
    available = files.pictures if files else []
    if not available:
        if is_given and files:
            truth.note(f"{files.name} holds no pictures.")
        return [None] * len(written)
    found = names.find(written, available)
    if found.collision and truth.home:  # splits can share file names; the labels' own folder tells them apart
        found = names.find([f"{truth.home}/{name}" for name in written], available)
    pictures = found.picked(available)
    if how := found.loose_match(written, available):
        truth.note(f"pictures were {how}")
    shown = [name for name in pictures if name is not None]
    if len(shown) < len(written) and (shown or is_given):
        lacking = [name for name, picture in zip(written, pictures, strict=True) if picture is None]
        reason = f" ({found.collision})" if found.collision else ""
        truth.note(f"found no picture for {counted(len(lacking), 'image')}: {examples(lacking)}{reason}.")
    if truth.omits_empty_images and shown:
        folders, taken = set(map(folder, shown)), set(shown)
        empty = [name for name in available if folder(name) in folders and name not in taken]
        shared = len(shared_folder(shown))
        pictures += empty
        renamed = [
            name[shared:].lstrip("/") if name and (old is None or not is_picture(old)) else old or ""
            for old, name in zip([*written, *[None] * len(empty)], pictures, strict=True)
        ]
        set_images(truth, renamed)
        if empty:
            truth.note(f"{counted(len(empty), 'picture')} with no labels counted as having no objects.")
    return pictures


def set_images(truth: RawAnnotations, image_names: list[str]) -> None:
    """Rename the truth's images, and add to their end."""
    if truth.sizes is not None:
        truth.sizes = np.vstack([truth.sizes, np.full((len(image_names) - len(truth.sizes), 2), np.nan)])
    truth.image_names = image_names
    truth.image_metadata = take_rows(truth.image_metadata, np.arange(len(image_names)))


def true_sizes(truth: RawAnnotations, pictures: PictureFiles | None) -> np.ndarray:
    """Each image's width and height: from the truth, else from its picture."""
    sizes = np.full((len(truth.written_images), 2), np.nan)
    if truth.sizes is not None:
        sizes[_are_sizes(truth.sizes)] = truth.sizes[_are_sizes(truth.sizes)]
    if pictures and not truth.is_classification:
        _compare_with_pictures(truth, sizes, pictures)
        for image in np.flatnonzero(np.isnan(sizes[:, 0])).tolist():
            sizes[image] = pictures.size(image)
    return sizes


def _are_sizes(sizes: np.ndarray) -> np.ndarray:
    return ((sizes > 0) & np.isfinite(sizes)).all(axis=1)


def _compare_with_pictures(truth: RawAnnotations, sizes: np.ndarray, pictures: PictureFiles) -> None:
    stated = np.flatnonzero(pictures.found & ~np.isnan(sizes[:, 0]))
    checked = stated[:: len(stated) // SIZES_CHECKED + 1]
    actual = np.array([pictures.size(image) for image in checked.tolist()], float).reshape(-1, 2)
    differs = (np.abs(actual - sizes[checked]) > 1).any(axis=1)
    if differs.any():
        first = int(differs.argmax())
        truth.alert(
            f"it states another size than the picture has for {int(differs.sum()):,} of the "
            f'{counted(len(checked), "image")} checked: "{truth.written_images[checked[first]]}" is '
            f"{size_text(actual[first])}, not {size_text(sizes[checked[first]])}. The stated sizes were "
            "used. See that the labels and the model were made for the same pictures."
        )


def size_text(size: Sequence[float] | np.ndarray) -> str:
    return f"{size[0]:g} × {size[1]:g}"


def add_predicted_sizes(predicted: RawAnnotations, rows: np.ndarray, sizes: np.ndarray) -> None:
    """Fill in the sizes that only the predictions state. `rows` has the truth's row for each image."""
    if predicted.sizes is None:
        return
    is_stated = (rows >= 0) & _are_sizes(predicted.sizes)
    differs = is_stated & (np.abs(predicted.sizes - sizes[rows]) > 1).any(axis=1)
    if differs.any():
        predicted.alert(
            f"it gives {counted(int(differs.sum()), 'image')} another size than the truth does. Boxes were "
            "not rescaled: if the model saw resized images, export its boxes at the original size."
        )
    is_needed = is_stated & np.isnan(sizes[rows, 0])
    sizes[rows[is_needed]] = predicted.sizes[is_needed]
