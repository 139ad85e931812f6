"""The image files, read only when they are shown or a format needs their size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from unieval.core.errors import InputError
from unieval.readers import limits
from unieval.readers.io.files import Deferred, Files, suffix

_ORIENTATION, _TURNED_A_QUARTER = 0x0112, (5, 6, 7, 8)


@dataclass(frozen=True, eq=False)
class PictureFiles:
    files: Files
    names: Sequence[str | None]  # each image's file

    @property
    def found(self) -> np.ndarray:
        return np.array([name is not None for name in self.names], bool)

    def read(self, image: int) -> bytes | None:
        name = self.names[image]
        try:
            return None if name is None else self.files.read(name, limits.PICTURE_BYTES)
        except InputError:
            return None

    def size(self, image: int) -> tuple[float, float]:
        """Width and height as the picture is shown, from its header. NaN if it is absent or broken."""
        name = self.names[image]
        if name is None:
            return np.nan, np.nan
        if isinstance(entry := self.files.entries[name], Deferred) and entry.pixels:
            return entry.pixels
        try:
            with self.files.open(name) as stream, _opened(stream, name) as picture:
                # Asking a PNG for EXIF that it has not shown yet would decode all of it.
                turned = "exif" in picture.info and picture.getexif().get(_ORIENTATION) in _TURNED_A_QUARTER
                return (picture.height, picture.width) if turned else picture.size
        except Exception:  # Pillow's plugins raise many kinds, and each means "no size"
            return np.nan, np.nan


def _opened(stream: IO[bytes], name: str) -> Any:
    """A picture's header, also where `Image.open` would refuse to go on to so many pixels."""
    from PIL import Image

    try:
        return Image.open(stream)
    except Image.DecompressionBombError:
        stream.seek(0)
        return Image.OPEN[Image.registered_extensions()[suffix(name)]][0](stream, "")
