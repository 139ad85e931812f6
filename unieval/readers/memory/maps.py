"""Label maps that are kept for a while, in a small part of their memory."""

import zlib
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from unieval.readers.io.arrays import as_array
from unieval.readers.maps.decoding import LIKELY, UNLIKELY, from_array


@dataclass(frozen=True)
class PackedMap:
    """It passes for the array that it holds."""

    data: bytes
    shape: tuple[int, ...]
    dtype: str

    @classmethod
    def of(cls, given: Any, title: str) -> Self:
        written = as_array(given, title)
        values = from_array(written, title)
        if written.ndim == 3 and written.shape[2] == 3 and written.shape[0] > 1:  # colours
            values = written
        elif values.flat[0] in (UNLIKELY, LIKELY):  # of a probability, only its side of a half counts
            values = np.where(values == LIKELY, np.float16(0.75), np.float16(0.25))
        elif 0 <= values.min() <= values.max() <= 255:
            values = values.astype(np.uint8)
        return cls(zlib.compress(np.ascontiguousarray(values).data, 1), values.shape, values.dtype.str)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.frombuffer(zlib.decompress(self.data), self.dtype).reshape(self.shape)
