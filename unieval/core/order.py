"""The order of models that are numbered, such as the checkpoints of one training."""

import re
from collections.abc import Iterable

_NUMBER = re.compile(r"(\d{1,30})")  # `int` refuses thousands of digits


def natural_key(name: str) -> list[str | int]:
    """Sorts "epoch 2" before "epoch 10"."""
    return [int(part) if at % 2 else part for at, part in enumerate(_NUMBER.split(name))]


def in_natural_order(names: Iterable[str]) -> list[str]:
    """Names that differ only in their numbers are sorted by those. Any other keeps its place."""
    given = list(names)
    series: dict[str, list[str]] = {}
    for name in sorted(given, key=natural_key, reverse=True):
        series.setdefault(_NUMBER.sub("0", name), []).append(name)
    return [series[_NUMBER.sub("0", name)].pop() for name in given]
