"""Counts, examples and models' names, for messages in every layer."""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any


def counted(count: int, noun: str) -> str:
    """Such as "1 object" or "1,204 objects"."""
    plural = noun + ("es" if noun.endswith(("s", "x")) else "s")
    return f"{count:,} {noun if count == 1 else plural}"


def number_in(text: str) -> float:
    """NaN if the text is no number."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def digits_between_0_and_1(share: float, at_least: int) -> int:
    """The decimals that keep a share from being rounded to none or to all."""
    return next((digits for digits in range(at_least, 10) if 0 < round(share, digits) < 1), at_least)


def examples(values: Iterable[Any], count: int = 3) -> str:
    """A few values, in quotes."""
    listed = list(values)
    return ", ".join(f'"{str(value)[:80]}"' for value in listed[:count]) + (", …" * (len(listed) > count))


def printable(text: str) -> str:
    """Control characters are spelled out, for a terminal or an XML file."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def code_span(text: str) -> str:
    """Users' text for a place that renders Markdown. Only a code span leaves all of it alone."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {' '.join(text.split())} {fence}"


def listed(names: Sequence[str], conjunction: str = "and", most: int = 3) -> str:
    """Such as "car, bus and van", or "car, bus and 4 more"."""
    shown = names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def stem(file_name: str) -> str:
    """The name that a file gives its run or model."""
    return PurePath(file_name).stem.strip() or "unnamed"


def model_names(paths: Sequence[PurePath]) -> list[str]:
    """Tools give all their results one file name. The nearest folder that differs then tells them apart."""
    stems = [stem(path.name) for path in paths]
    folders = zip(*(reversed(path.parent.parts) for path in paths), strict=False)
    numbered = [name if name not in stems[:at] else f"{name} ({at + 1})" for at, name in enumerate(stems)]
    return list(next((names for names in (stems, *folders) if len(set(names)) == len(paths)), numbered))
