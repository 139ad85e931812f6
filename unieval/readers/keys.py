"""Ids and names: one spelling for each, and their places in lists."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

Key = int | str


def as_key(value: Any) -> Key:
    """An id in one spelling: "7", 7.0 and 7 are the same, and "007" stays text."""
    if type(value) is int:
        return value
    if isinstance(value, str):
        whole = value.removesuffix(".0")
        digits = whole.removeprefix("-")
        is_number = digits.isascii() and digits.isdigit() and len(digits) < 30 and str(int(whole)) == whole
        return int(whole) if is_number else value
    if isinstance(value, bool | np.bool_) or not isinstance(value, int | float | np.number):
        return str(value)
    return int(value) if float(value).is_integer() else str(value)


def spelling(name: str) -> str:
    """A name without its case, spaces and joining marks. A sign stays: "CD4-" is not "CD4"."""
    return re.sub(r"[\s_]+|(?<=.)-(?=.)|\.$", "", unicodedata.normalize("NFKC", name).casefold())


def factorize(values: Any) -> tuple[np.ndarray, list[Any]]:
    """Each value's place among the distinct values, and those, in order of appearance."""
    values = np.array(values, object) if isinstance(values, list) else values
    codes, distinct = pd.factorize(values, size_hint=2**10)  # or it makes room for all to be distinct
    return codes.astype(np.int32), distinct.tolist()


def places(keys: Iterable[Any], among: Iterable[Any]) -> np.ndarray:
    """Each key's place among others, or -1."""
    place = {key: index for index, key in enumerate(among)}
    return np.array([place.get(key, -1) for key in keys], np.int32)


def repeated(keys: Iterable[Any]) -> Any | None:
    """The first key that occurs twice."""
    seen = set()
    for key in keys:
        if key in seen:
            return key
        seen.add(key)
    return None
