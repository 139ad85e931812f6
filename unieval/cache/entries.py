"""One entry's file: a head and some arrays of bytes, each followed by a checksum.

Nothing is flushed to the disk. What a power cut leaves fails its checksum, and is worked out again.
"""

import os
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import msgspec
import numpy as np
from blake3 import blake3

DRAFT = ".draft"
_LENGTH_BYTES, _CHECKSUM_BYTES = 8, 32


class Damaged(OSError):
    """It is not what was written under that name."""


class Head(msgspec.Struct, frozen=True):
    origins: list[bytes]  # the files and folders that it was worked out from
    label: bytes  # whatever must be known of it without loading it
    sizes: list[int]


def write(path: Path, head: Head, parts: Sequence[np.ndarray]) -> None:
    """Another process sees the whole entry or none."""
    encoded, checksum = msgspec.msgpack.encode(head), _checksum(path)
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}{DRAFT}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            checksum.update(encoded)
            file.write(len(encoded).to_bytes(_LENGTH_BYTES) + encoded + checksum.digest())
            for part in parts:
                checksum.update(part.data)
                file.write(part.data)
            file.write(checksum.digest())
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def read_head(path: Path) -> Head:
    with path.open("rb") as file:
        return _head(file, _checksum(path))


def read_parts(path: Path) -> list[np.ndarray]:
    with path.open("rb") as file:
        checksum = _checksum(path)
        parts = [np.empty(size, np.uint8) for size in _head(file, checksum).sizes]
        for part in parts:
            file.readinto(part.data)
            checksum.update(part.data)
        _check(file, checksum)
    return parts


def _checksum(path: Path) -> blake3:
    """It covers the name, so that no entry passes for another."""
    return blake3(os.fsencode(path.name.partition(".")[0]))


def _head(file: IO[bytes], checksum: blake3) -> Head:
    length = int.from_bytes(file.read(_LENGTH_BYTES))
    if length > os.fstat(file.fileno()).st_size:
        raise Damaged
    checksum.update(encoded := file.read(length))
    _check(file, checksum)
    return msgspec.msgpack.decode(encoded, type=Head)


def _check(file: IO[bytes], checksum: blake3) -> None:
    if file.read(_CHECKSUM_BYTES) != checksum.digest():
        raise Damaged
