"""Metadata as columns that can be filtered on: numbers, yes/no or text."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import pandas as pd

from unieval.core.reading import Note
from unieval.core.words import examples


def almost_numeric(table: pd.DataFrame) -> list[Note]:
    """A note for each column that is text although most of it looks like numbers."""
    notes = []
    for name in table.select_dtypes(exclude=["number", "bool"]):
        cells = table[name].dropna().head(10_000).astype(str)
        counts = Counter(cells.tolist())
        odd = [cell for cell in counts if not re.fullmatch(r"-?\d+([.,]\d+)?", cell)]
        alike = sum(count for cell, count in counts.items() if re.fullmatch(r"-?[\d.,\s\xa0]+", cell))
        if odd and alike > len(cells) / 2:
            notes.append(
                Note(
                    f'The metadata "{name}" was read as text, because {examples(odd[:1])} is no plain number.'
                )
            )
    return notes


def scalar_columns(columns: Mapping[str, list[Any]]) -> pd.DataFrame:
    """The columns that hold single values. Mixed ones become text, and empty ones are left out."""
    kept = {}
    for name, values in columns.items():
        kinds = set(map(type, values)) - {type(None)}
        if not kinds or kinds & {list, dict}:
            continue
        if kinds <= {int, float}:
            kept[name] = pd.to_numeric(pd.Series(values), errors="coerce")
        elif kinds == {bool} and None not in values:
            kept[name] = pd.Series(values, dtype=bool)
        else:
            kept[name] = pd.Series([None if value in (None, "") else str(value) for value in values])
    return pd.DataFrame(kept)
