"""What a program and the server that shows its evaluations say to each other."""

import struct
from typing import IO, TypeVar

import msgspec

from unieval.core.conditions import Conditions
from unieval.core.threshold import Threshold
from unieval.store import Start

Message = TypeVar("Message")
_LENGTH = struct.Struct("!Q")


class Shown(msgspec.Struct):
    """A model's `Parts`. Its pictures and label maps stay in the program until they are asked for."""

    threshold: Threshold
    columns: dict[str, bytes]
    found: dict[str, bytes]  # by series, a flag for each image


class FirstMessage(msgspec.Struct):
    models: dict[str, Shown]
    start: Start
    conditions: Conditions
    port: int


class Ready(msgspec.Struct):
    url: str
    for_frame: str
    for_browser: str | None  # None where there is no screen


class Wanted(msgspec.Struct):
    model: str
    series: str
    image: int


class Given(msgspec.Struct):
    content: bytes | None = None
    refusal: str = ""


def send(pipe: IO[bytes], message: msgspec.Struct) -> None:
    content = msgspec.msgpack.encode(message, enc_hook=lambda number: number.item())
    pipe.write(_LENGTH.pack(len(content)))
    pipe.write(content)
    pipe.flush()


def receive(pipe: IO[bytes], kind: type[Message]) -> Message:
    """Raises EOFError once the other end is gone."""
    (length,) = _LENGTH.unpack(_exactly(pipe, _LENGTH.size))
    return msgspec.msgpack.decode(_exactly(pipe, length), type=kind)


def _exactly(pipe: IO[bytes], count: int) -> bytes:
    if len(content := pipe.read(count)) < count:
        raise EOFError
    return content
