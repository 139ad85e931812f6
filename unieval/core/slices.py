"""Conditions as people write them: in a gates file, and on the command line."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import msgspec
import numpy as np

from unieval.core.conditions import Condition, Conditions, Value, from_keywords
from unieval.core.errors import InputError
from unieval.core.words import number_in

Slices = Mapping[str, Conditions]  # by name

_ABSENT = {"absent": True}  # TOML has no null
_WHERE = re.compile(r"(.+?)\s*(!=|<=|>=|==?|<|>)\s*(.+)", re.S)


def read_slice(written: Any) -> Conditions:
    """From `{"class": "car", "size": {"max": 0.01}}`, or a list of such tables or of conditions."""
    return tuple(_conditions(written))


def _conditions(written: Any) -> Iterator[Condition]:
    match written:
        case Condition():
            yield written
        case Mapping():
            yield from (_condition(str(variable), wanted) for variable, wanted in written.items())
        case list() | tuple():
            for part in written:
                yield from _conditions(part)
        case _:
            raise InputError(
                f'A slice is a table of conditions, such as {{ scene = "dark" }}, not {written!r}.'
            )


def _condition(variable: str, wanted: Any) -> Condition:
    if not isinstance(wanted, Mapping) or wanted == _ABSENT:
        if not isinstance(wanted, tuple):  # the library's range
            wanted = [_value(variable, each) for each in (wanted if isinstance(wanted, list) else [wanted])]
        return from_keywords({variable: wanted})[0]
    if wanted.keys() == {"not"}:
        inner = _condition(variable, wanted["not"])
        return msgspec.structs.replace(inner, exclude=not inner.exclude)
    if wanted.keys() <= {"min", "max"} and all(isinstance(end, Real) for end in wanted.values()):
        return from_keywords({variable: (wanted.get("min"), wanted.get("max"))})[0]
    raise InputError(
        f"{variable} takes a value, a list of values, numbers as {{ min = 0, max = 1 }}, or {{ not = … }}, "
        f"but has {dict(wanted)!r}."
    )


def _value(variable: str, written: Any) -> Any:
    if written is None or written == _ABSENT:
        return None
    if not isinstance(written, str | int | float | np.generic):
        raise InputError(f"{variable}: a value is text, a number, true or false, not {written!r}.")
    return written


def write_slice(conditions: Conditions) -> dict[str, Any] | list[dict[str, Any]]:
    """What `read_slice` reads. A table cannot name one variable twice, but a list of them can."""
    tables = [{each.variable: _wanted(each)} for each in conditions]
    joined = {variable: wanted for table in tables for variable, wanted in table.items()}
    return joined if len(joined) == len(tables) else tables


def _wanted(condition: Condition) -> Any:
    wanted: Any
    if condition.values is None:
        ends = {"min": condition.low, "max": condition.high}
        wanted = {name: end for name, end in ends.items() if end is not None}
    else:
        values = [_ABSENT if value is None else value for value in condition.values]
        wanted = values[0] if len(values) == 1 else values
    return {"not": wanted} if condition.exclude else wanted


def read_where(text: str, values_of: Callable[[str], Sequence[Value] | None]) -> Condition:
    """From `scene=dark`, `class!=car,bus` or `size<=0.01`. `values_of` gives None for a number."""
    found = _WHERE.fullmatch(text.strip())
    if not found or found[2] in "<>":
        raise InputError(
            f"--where takes NAME=VALUE, NAME!=VALUE, NAME<=NUMBER or NAME>=NUMBER, not {text!r}."
        )
    variable, sign, wanted = found.groups()
    if sign in ("<=", ">="):
        bound = _number(variable, wanted)
        return Condition(variable, high=bound) if sign == "<=" else Condition(variable, low=bound)
    known = values_of(variable)
    words = [wanted] if wanted in (known or ()) else [each.strip() for each in wanted.split(",")]
    values = (_number(variable, word) if known is None else _known_value(word, known) for word in words)
    return Condition(variable, tuple(values), exclude=sign == "!=")


def _number(variable: str, text: str) -> float:
    number = number_in(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not math.isfinite(number):
        raise InputError(f"--where needs a number for {variable}, not {text!r}.")
    return number


def _known_value(word: str, known: Sequence[Value]) -> Value:
    flags = {"true": True, "yes": True, "false": False, "no": False}
    return flags.get(word.lower(), word) if any(isinstance(each, bool) for each in known) else word
