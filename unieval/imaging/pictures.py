"""Image files as RGB pictures, the right way up, and decoded no larger than they are needed."""

import io
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import ExifTags, Image, ImageOps

from unieval.core.dataset import Dataset

MAX_PIXELS = 120_000_000
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM", "AVIF")
_WHITES = (1, 255, 4095, 65535)  # deep files often hold fewer bits, and would look black
_QUARTER_TURNS = (5, 6, 7, 8)
_BEHIND_TRANSPARENCY = (200, 204, 210)  # neither black nor white artwork vanishes on it

Size = tuple[float, float]


@dataclass(frozen=True)
class Opened:
    picture: Image.Image
    size: Size  # the whole image in the annotations' pixels, however much smaller `picture` is


def open_picture(
    dataset: Dataset, image: int, most_pixels: int, content: bytes | None = None
) -> Image.Image | None:
    """The whole picture, never enlarged. None if its file is absent, broken or over `MAX_PIXELS`."""
    opened = open_scaled(dataset, image, lambda size: most_pixels / max(size), content)
    if opened is None:
        return None
    opened.picture.thumbnail((most_pixels, most_pixels), Image.Resampling.BILINEAR)
    return opened.picture


def open_scaled(
    dataset: Dataset, image: int, scale_for: Callable[[Size], float], content: bytes | None = None
) -> Opened | None:
    """A picture at no less than the scale that `scale_for` gives for its size, if the file has that much.

    `content` is the file's, where that has been read already.
    """
    content = content or (dataset.pictures.read(image) if dataset.pictures else None)
    if content is None:
        return None
    try:
        return _decode(content, declared_size(dataset, image), scale_for)
    except Exception:  # Pillow's decoders raise many kinds, and each means a broken file
        return None


def declared_size(dataset: Dataset, image: int) -> Size | None:
    width, height = float(dataset.images.width[image]), float(dataset.images.height[image])
    return (width, height) if width > 0 and height > 0 else None


def _decode(content: bytes, declared: Size | None, scale_for: Callable[[Size], float]) -> Opened | None:
    picture = Image.open(io.BytesIO(content), formats=_FORMATS)
    if picture.width * picture.height > MAX_PIXELS:
        return None
    orientation = picture.getexif().get(ExifTags.Base.Orientation, 1) if "exif" in picture.info else 1
    if orientation in _QUARTER_TURNS and declared and _lie_alike(declared, picture.size):
        orientation = 1  # it was annotated as it is stored
    size = declared or (picture.size[::-1] if orientation in _QUARTER_TURNS else picture.size)

    scale = min(1.0, scale_for(size) * max(size) / max(picture.size))
    picture.draft(None, (math.ceil(picture.width * scale), math.ceil(picture.height * scale)))
    picture.load()
    if orientation != 1:
        ImageOps.exif_transpose(picture, in_place=True)
    return Opened(_as_rgb(picture), size)


def _lie_alike(a: Size, b: Size) -> bool:
    """Whether both are wide, or both are tall."""
    return (a[0] - a[1]) * (b[0] - b[1]) > 0


def _as_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.asarray(picture, np.float32), posinf=0, neginf=0)
        values -= min(values.min(), 0)
        highest = float(values.max())
        values *= 255 / next((white for white in _WHITES if white >= highest), highest)
        values += 0.5
        picture = Image.fromarray(values.astype(np.uint8))
    if picture.has_transparency_data:
        layer = picture.convert("RGBA")
        picture = Image.new("RGB", layer.size, _BEHIND_TRANSPARENCY)
        picture.paste(layer, mask=layer)
    return picture if picture.mode == "RGB" else picture.convert("RGB")
