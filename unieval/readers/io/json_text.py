"""JSON into typed records, with errors that name the record."""

import json
import re
from dataclasses import dataclass
from typing import Any

import msgspec

from unieval.core.errors import InputError
from unieval.readers.io.files import Files, decode

# Python writes these, though JSON has no such numbers.
_NOT_FINITE = re.compile(rb"(?<=[:,\[\s])(?:NaN|-?Infinity)(?=\s*[,\]}])")


def json_bytes(files: Files, name: str) -> bytes:
    """A file as UTF-8, without a copy if it already is."""
    data = files.read(name)
    return data if json.detect_encoding(data) == "utf-8" else decode(data, files.title(name)).encode()


@dataclass(frozen=True, eq=False)
class JsonSource:
    """Its bytes when called. Unlike a function, it can be stored with a dataset."""

    files: Files
    name: str

    def __call__(self) -> bytes:
        return json_bytes(self.files, self.name)


def to_json(data: Any, source: str) -> bytes:
    """Data in memory as JSON, so that it is read and checked like a file."""
    try:
        return msgspec.json.encode(data, enc_hook=lambda value: value.tolist())
    except (TypeError, AttributeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{source} holds something other than numbers, text, lists and dicts.") from error


def parse(data: bytes | msgspec.Raw, kind: Any, source: str, lines: bool = False) -> Any:
    decoder = msgspec.json.Decoder(kind, strict=False)
    try:
        return decoder.decode_lines(data) if lines else decoder.decode(data)
    except msgspec.ValidationError as error:
        raise InputError(_explain(str(error), source)) from error
    except msgspec.DecodeError as error:
        text, replaced = _NOT_FINITE.subn(b"null", bytes(data))
        if replaced:
            return parse(text, kind, source, lines)
        position = re.search(r"byte (\d+)", str(error))
        if position is None:
            raise InputError(
                f"{source} is cut off: its JSON ends too early. Export or copy it again."
            ) from error
        offset = int(position[1])
        line, near = text.count(b"\n", 0, offset) + 1, text[max(0, offset - 30) : offset + 10]
        raise InputError(
            f"{source}, line {line}: this is not valid JSON, near {near.decode(errors='replace')!r}. "
            "Correct it, or export it again."
        ) from error
    except UnicodeDecodeError as error:
        raise InputError(f"{source} is not UTF-8 or UTF-16 text. Save it with the encoding UTF-8.") from error
    except RecursionError as error:
        raise InputError(f"{source} is nested too deeply to be annotations. Check the file.") from error


def _explain(problem: str, source: str) -> str:
    cause, _, path = problem.partition(" - at `$")
    place = re.match(r"\.?(\w*)\[(\d+)\]\.?(\w*)", path)
    if place:
        section = place[1].removesuffix("s").replace("categorie", "category") or "record"
        source += f", {section} {int(place[2]) + 1}" + (f', "{place[3]}"' if place[3] else "")
    cause = cause.replace("got `null`", "got null or NaN").replace("`", "")
    return f"{source}: {cause[0].lower()}{cause[1:]}. Correct or remove that record."
