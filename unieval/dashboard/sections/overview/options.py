"""What a visitor chose among the Overview's details."""

from typing import Annotated, Literal

import msgspec

MOST_CURVES = 7
Detail = Literal["errors", "classes", "curves", "confidence"]


class OverviewOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    detail: Detail = "errors"
    curves: Annotated[tuple[str, ...], msgspec.Meta(max_length=MOST_CURVES)] = ()
    by: str | None = None  # the column that the classes are sorted by
    falling: bool = False
