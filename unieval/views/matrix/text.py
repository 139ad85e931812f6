"""Text in SVG, which neither wraps nor clips by itself."""

import re
import unicodedata

_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def clean(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)


def width(text: str, size: float) -> float:
    """A generous estimate, as the font is the viewer's."""
    return size * sum(map(_ems, text))


def _ems(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF" or letter in "MWmw…@%":
        return 1.0 if not letter.isascii() else 0.88
    return 0.32 if letter in " ijlftrI.,:;'()/-" else 0.68 if letter.isupper() else 0.57


def shortened(text: str, size: float, room: float) -> str:
    """The end stays, since long names often differ only there."""
    if width(text[:80], size) <= room + 0.01:
        return text
    for kept in range(min(len(text), 60), 0, -1):
        tail = kept // 3
        short = f"{text[: kept - tail]}…{text[len(text) - tail :]}"
        if width(short, size) <= room:
            return short
    return "…"


def compact(count: int, letters: int, signed: bool = False) -> str:
    """A count in about so many letters: "1204", "12,040", or "1.2k"."""
    sign, size = "−" if count < 0 else "+" if signed and count else "", abs(count)
    whole = f"{sign}{size:,}" if size >= 10_000 else f"{sign}{size}"
    if size < 1000 or len(whole) <= letters:
        return whole
    number, unit = (size / 1e3, "k") if size < 999_500 else (size / 1e6, "M")
    return f"{sign}{number:.{int(number < 9.95)}f}{unit}"


def short_percent(value: float) -> str:
    """Only none and all round to 0% and 100%."""
    return "<1%" if 0 < value < 0.005 else ">99%" if 0.995 <= value < 1 else f"{value:.0%}"
