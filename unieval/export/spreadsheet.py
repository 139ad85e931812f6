"""CSV that a spreadsheet opens as it was meant: accents intact, text as text, numbers as numbers."""

import re
from typing import Any

import pandas as pd

# Text that already starts with apostrophes gets one more, so that removing one always restores it.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def to_csv(frame: pd.DataFrame, index: bool = False) -> bytes:
    """An apostrophe goes before any text that a spreadsheet would run as a formula."""
    table = frame.reset_index(allow_duplicates=True) if index else frame.copy(deep=False)
    for at, kind in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            table.isetitem(at, table.iloc[:, at].map(as_text, na_action="ignore").array)
    table.columns = table.columns.map(as_text)
    # Excel takes a file without the byte order mark for the system's own encoding.
    return table.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig", "replace")


def as_text(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
