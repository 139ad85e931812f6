"""Metadata as columns that can be filtered on: numbers, yes/no or text."""

from collections.abc import Mapping
from typing import Any

import pandas as pd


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
