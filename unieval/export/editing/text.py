"""Text files with their encoding and line ends, and numbers written like their neighbours."""

import codecs
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")
LINE_END = re.compile(r"\r\n|\r|\n")
DECIMALS = 6


@dataclass(frozen=True)
class Encoding:
    mark: bytes = b""
    codec: str = "utf-8"

    @classmethod
    def of(cls, data: bytes) -> Self:
        mark = next(filter(data.startswith, _MARKS), b"")
        declared = _DECLARED.match(data)
        return cls(
            mark, _MARKS.get(mark) or (declared[1].decode() if declared else json.detect_encoding(data))
        )

    def decode(self, data: bytes) -> str:
        return data.removeprefix(self.mark).decode(self.codec)

    def encode(self, text: str) -> bytes:
        # Only XML can have an encoding that lacks some letters.
        return self.mark + text.encode(self.codec, "xmlcharrefreplace")


def line_end(text: str) -> str:
    found = LINE_END.search(text)
    return found[0] if found else "\n"


@dataclass(frozen=True)
class NumberStyle:
    """A way to write numbers."""

    point: str = "."
    least_decimals: int = 0

    @classmethod
    def like(cls, samples: Iterable[str]) -> Self:
        found = [re.search(r"([.,])(\d*)", sample) for sample in samples]
        point = next((each[1] for each in found if each), ".")
        return cls(point, min((len(each[2]) if each else 0 for each in found), default=0))

    def __call__(self, value: float) -> str:
        whole, _, decimals = f"{round(value, DECIMALS) + 0.0:.{DECIMALS}f}".partition(".")
        decimals = decimals.rstrip("0").ljust(min(self.least_decimals, DECIMALS), "0")
        return whole + self.point + decimals if decimals else whole


def plain(value: float) -> float:
    """For JSON and spreadsheets: rounded, and an int if it is whole."""
    rounded = round(float(value), DECIMALS)
    return int(rounded) if rounded.is_integer() else rounded


class LineFile:
    """A file's lines without their ends, by their number from 1."""

    def __init__(self, data: bytes, record: str = r"[^\r\n]*") -> None:
        """`record` matches one line, which in a CSV can hold line ends between quotes."""
        self._encoding = Encoding.of(data)
        text = self._encoding.decode(data)
        found = re.findall(rf"(?!\Z)({record})({LINE_END.pattern}|\Z)", text)
        self.lines: dict[int, str] = {number: line for number, (line, _) in enumerate(found, 1)}
        self._ends = [end for _, end in found]
        self._usual_end = next(filter(None, self._ends), "\n")
        self._added: dict[int, list[str]] = {}
        self._last = max((number for number, line in self.lines.items() if line.strip()), default=0)

    def emptied(self) -> "LineFile":
        """A new file with the same encoding and line ends."""
        new = LineFile(b"")
        new._encoding, new._usual_end = self._encoding, self._usual_end
        return new

    def add(self, line: str, after: int | None = None) -> None:
        """By default, after the last line that holds anything."""
        self._added.setdefault(self._last if after is None else after, []).append(line)

    def to_bytes(self) -> bytes:
        written = []
        for number, end in enumerate(["", *self._ends]):
            if number in self.lines:
                written += [self.lines[number], end or self._usual_end]
            for line in self._added.get(number, ()):
                written += [line, self._usual_end]
        is_open_ended = self._ends[-1:] == [""]
        return self._encoding.encode("".join(written[:-1] if is_open_ended else written)) if written else b""
