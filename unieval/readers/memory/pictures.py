"""Images given as paths, arrays or PIL images, as files that are made when they are read."""

import io
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from unieval.core.errors import InputError, located
from unieval.core.words import counted, examples
from unieval.readers.io.arrays import as_array, is_array
from unieval.readers.io.files import (
    Deferred,
    Entry,
    Files,
    as_files,
    below_shared_folder,
    is_picture,
    is_stored,
)
from unieval.readers.io.json_text import parse
from unieval.readers.keys import as_key
from unieval.readers.linking.names import find
from unieval.readers.raw import RawAnnotations

TITLE = "The list of images"
_CHANNELS = (1, 3, 4)


@dataclass(frozen=True)
class PictureList:
    entries: Sequence[Entry]
    names: Sequence[str] | None  # if every one has its own

    def by_name(self) -> Files:
        assert self.names is not None
        return self.called(self.names)

    def called(self, names: Sequence[str]) -> Files:
        """Each under the name of the image that it shows."""
        if len(names) != len(self.entries):
            raise InputError(
                f'The option "images" has {counted(len(self.entries), "picture")}, and the truth has '
                f"{counted(len(names), 'image')}. Give one for each, or a dict by the images' names."
            )
        files = (name if is_picture(name) else f"{name}.png" for name in names)
        return Files(TITLE, dict(zip(files, self.entries, strict=True)))


def as_pictures(source: Any) -> Files | PictureList:
    """A folder or ZIP, a list, a stack of arrays, or a dict by the images' names."""
    if isinstance(source, PictureList):
        return source
    if is_stored(source):
        return as_files(source)
    if isinstance(source, Mapping):
        return PictureList(as_entries(source.values()), [str(name) for name in source]).by_name()
    is_one = _is_pil(source) or (is_array(source) and source.ndim == 3 and source.shape[2] in _CHANNELS)
    items = [source] if is_one else source
    entries = as_entries(items := list(items) if hasattr(items, "__iter__") else [items])
    paths = [getattr(item, "filename", "") if _is_pil(item) else item for item in items]
    if not paths or not all(isinstance(path, str | os.PathLike) and is_picture(str(path)) for path in paths):
        return PictureList(entries, None)
    names = below_shared_folder([Path(os.path.abspath(path)).as_posix() for path in paths])
    return PictureList(entries, names if len(set(names)) == len(names) else None)


def as_entries(items: Any) -> list[Entry]:
    entries = []
    for at, item in enumerate(items):
        with located(f"{TITLE}, image {at + 1}"):
            entries.append(_as_entry(item))
    return entries


def _as_entry(item: Any) -> Entry:
    if isinstance(item, bytes | Deferred):
        return item
    if isinstance(item, str | os.PathLike):
        if os.path.isdir(path := os.path.abspath(os.path.expanduser(item))):
            raise InputError(f"{item} is a folder. Give it alone, or list the pictures in it.")
        return Path(path)
    if _is_pil(item):
        return Deferred(partial(as_png, item), item.size)
    if not is_array(item):
        raise InputError(f"expected a path, an array or a PIL image, but got a {type(item).__name__}.")
    shape = tuple(item.shape)
    if len(shape) not in (2, 3) or 0 in shape or not (len(shape) == 2 or {shape[0], shape[2]} & {*_CHANNELS}):
        raise InputError(f"its shape is {shape}. Give H × W, H × W × 3 or 3 × H × W.")
    height, width = shape[1:] if _has_channels_first(shape) else shape[:2]
    return Deferred(partial(as_png, item), (width, height))


def _is_pil(item: Any) -> bool:
    return hasattr(item, "getbands")


def _has_channels_first(shape: tuple[int, ...]) -> bool:
    return len(shape) == 3 and shape[2] not in _CHANNELS


def as_png(item: Any) -> bytes:
    """As PNG, with the pixels as the model saw them: a PIL image's EXIF rotation is not applied."""
    from PIL import Image

    picture = item if _is_pil(item) else Image.fromarray(_as_bytes(as_array(item, TITLE)))
    if picture.mode in ("F", "I"):
        picture = Image.fromarray(_as_bytes(np.asarray(picture)))
    elif picture.mode not in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16"):
        picture = picture.convert("RGB")
    stream = io.BytesIO()
    picture.save(stream, "PNG", compress_level=1)
    return stream.getvalue()


def _as_bytes(values: np.ndarray) -> np.ndarray:
    """Values run to 1 or to 255. Those that a model's normalisation has shifted are stretched to fit."""
    values = np.moveaxis(values, 0, 2) if _has_channels_first(values.shape) else values
    values = values[..., 0] if values.shape[2:] == (1,) else values
    if values.dtype == np.uint8 or (values.dtype == np.uint16 and values.ndim == 2):
        return np.ascontiguousarray(values)
    values = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
    low, high = float(values.min()), float(values.max())
    if low < -0.01 or high > 256:
        values = (values - low) / ((high - low) or 1) * 255
    elif high <= 1.01:
        values = values * 255
    return np.ascontiguousarray(values.round().clip(0, 255), np.uint8)


def placed(pictures: Files | PictureList, truth: RawAnnotations, predicted: RawAnnotations | None) -> Files:
    """A list runs beside each side that has no names, and gives it its own if it has any."""
    if isinstance(pictures, Files):
        return pictures
    paths = (entry for entry in pictures.entries if isinstance(entry, Path))
    if absent := [path.name for path in paths if not os.path.isfile(path)]:
        truth.note(f"found no file for {counted(len(absent), 'picture')}: {examples(absent)}.")
    written, own = truth.written_images, pictures.names
    is_from_file = truth.listed_rows is None and truth.names_its_images
    rows = np.arange(len(written), dtype=np.int32) if truth.listed_rows is None else truth.listed_rows
    if own is None or not (is_from_file or (truth.image_names and (find(written, own).rows >= 0).any())):
        files = pictures.called([written[row] for row in rows.tolist()])
        if is_from_file:
            _require_one_order(truth)
            truth.note(f"the pictures were taken to be in the order of its images: {examples(written)}.")
        if own is None or truth.image_names:
            return files
        truth.listed_rows, truth.image_names = rows, [own[at] for at in np.argsort(rows).tolist()]
    is_beside = predicted is not None and not predicted.names_its_images and predicted.image_count == len(own)
    if predicted is not None and is_beside and is_from_file:
        predicted.image_names = list(own)
    return pictures.by_name()


def _require_one_order(truth: RawAnnotations) -> None:
    """A COCO file's images have two usual orders: as it lists them, and by id."""
    images = parse(truth.document(), dict[str, Any], truth.source).get("images") if truth.document else None
    if images and [as_key(image["id"]) for image in images] != truth.image_ids:
        raise InputError(
            f"{truth.source} does not list its images by ascending id, so the order of a list of pictures is "
            'not plain. Give "images" as a dict by their names, or as paths.'
        )
