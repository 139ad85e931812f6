"""What a visitor is looking at, as one small value that goes in the URL."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec

from unieval.core.conditions import Conditions
from unieval.core.settings import Settings
from unieval.core.threshold import Threshold


class View(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """None leaves a choice to the run: its first model, its richest task, its best threshold."""

    run: str | None = None
    model: str | None = None  # its id: see `Run.model_id`
    task: str | None = None
    confidence: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    thresholds: dict[str, Threshold] = {}  # by model id; `confidence` takes the place of its overall one
    settings: Settings | None = None
    filters: Conditions = ()  # narrow every page
    subset: Conditions = ()  # the chosen weak subset: narrows every page but the ranking it came from
    selection: Conditions = ()  # a cell or a finding: narrows the grid and the histograms
    present: Annotated[int, msgspec.Meta(ge=1)] | None = None  # while presenting, the slide's number
    options: dict[str, Any] = {}  # each page's own choices, such as the matrix's mode and open groups


_TEXT = ("run", "model", "task")
_TYPES = {field.name: field.type for field in msgspec.structs.fields(View)}


def to_query(view: View) -> dict[str, str]:
    fields = msgspec.to_builtins(view)
    return {
        name: value if name in _TEXT else msgspec.json.encode(value).decode()
        for name, value in fields.items()
    }


def from_query(query: Mapping[str, str]) -> tuple[View, list[str]]:
    """The view that a link stands for, and the names of its parts that could not be read."""
    fields, garbled = {}, []
    for name in _TYPES.keys() & query.keys():
        try:
            value = query[name] if name in _TEXT else msgspec.json.decode(query[name])
            fields[name] = msgspec.convert(value, _TYPES[name])
        except (msgspec.DecodeError, RecursionError):
            garbled.append(name)
    return View(**fields), sorted(garbled)
