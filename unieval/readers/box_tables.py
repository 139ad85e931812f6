"""Tables with a row a box."""

import re
from typing import Any

import numpy as np
import pandas as pd

from unieval.model.errors import InputError
from unieval.readers.side import Role, Side, class_columns, factorize, places
from unieval.readers.tables import Table, plain

_LAYOUTS = {
    "xyxy": ("xmin", "ymin", "xmax", "ymax"),
    "cxcywh": ("cx", "cy", "width", "height"),
    "xywh": ("xmin", "ymin", "width", "height"),
}
_EDGES = ("xmin", "ymin", "xmax", "ymax", "cx", "cy")


def holds_boxes(table: Table) -> bool:
    """Whether the table has box columns. A score column for a class called "top" or "box" is none."""
    if sum(table.header(role) is not None for role in (*_EDGES, "width", "height")) >= 3:
        is_classed = any(map(table.header, ("label", "prediction", "class")))
        return is_classed or len(table.headers) <= 8
    header = table.header("bbox")
    return header is not None and (table.frame.empty or table.maybe_numbers(header) is None)


def read_box_table(table: Table, role: Role) -> Side:
    image_header = table.header("image")
    if image_header is None:
        raise table.missing("image")
    class_header = _class_header(table, role)
    box_format, box_headers = _box_headers(table)
    codes, written = factorize(table.keys(image_header))
    image_names = sorted({str(name) for name in written})
    image = places(map(str, written), image_names)[codes]
    sizes, size_headers = _sizes(table, box_format, box_headers, image, len(image_names))

    # A row with no box names an image that has no objects.
    has_box = ~np.logical_and.reduce([table.blank(header) for header in box_headers])
    table = Table(table.source, table.format, table.frame[has_box], table.chosen)
    score = table.header("score")
    side = Side(
        source=table.source,
        format=table.format,
        where=table.locator(),
        image=image[has_box],
        image_names=image_names,
        sizes=sizes,
        omits_empty_images=True,
        boxes=_boxes(table, box_headers),
        box_format=box_format,
        box_format_is_stated=box_format != "xywh",
        score=table.numbers(score) if score and not table.blank(score).all() else None,
        crowd=table.flags("crowd"),
        difficult=table.flags("difficult"),
        voc=table.header("difficult") is not None,
        **class_columns(table.keys(class_header)),
    )
    if role == "truth":
        used = {image_header, class_header, *box_headers, *size_headers}
        used |= {table.header(role) or "" for role in ("score", "crowd", "difficult", "class")}
        extra = [
            name for name in table.named_headers if name not in used and plain(name) not in ("id", "area")
        ]
        side.metadata = table.typed(extra)
    return side


def _class_header(table: Table, role: Role) -> str:
    own = table.header("label" if role == "truth" else "prediction")
    header = own or table.header("class")
    if header is None:
        raise table.missing("label" if role == "truth" else "prediction")
    name = next((name for name in table.headers if plain(name) == "name"), None)
    has_only_numbers = not own and table.maybe_numbers(header) is not None
    return name if name and has_only_numbers else header


def _box_headers(table: Table) -> tuple[str, list[str]]:
    found = {name: [table.header(role) for role in roles] for name, roles in _LAYOUTS.items()}
    chosen_first = sorted(found, key=lambda name: -sum(role in table.chosen for role in _LAYOUTS[name]))
    for name in chosen_first:
        if all(found[name]):
            return name, [header or "" for header in found[name]]
    if header := table.header("bbox"):
        return "xywh", [header]
    nearest = min(found, key=lambda name: found[name].count(None))
    raise table.missing(_LAYOUTS[nearest][found[nearest].index(None)])


def _boxes(table: Table, headers: list[str]) -> np.ndarray:
    if len(headers) == 4:
        return np.column_stack([table.numbers(header) for header in headers])
    cells: list[Any] = table.frame[headers[0]].tolist()
    boxes = np.empty((len(cells), 4))
    for row, cell in enumerate(cells):
        try:
            left, top, width, height = (
                re.split(r"[,;\s]+", cell.strip("[]() ")) if isinstance(cell, str) else cell
            )
            boxes[row] = float(left), float(top), float(width), float(height)
        except (TypeError, ValueError):
            raise InputError(f'{table.where(row)}: "{headers[0]}" is not four numbers. Correct it.') from None
    return boxes


def _sizes(
    table: Table, box_format: str, box_headers: list[str], image: np.ndarray, count: int
) -> tuple[np.ndarray | None, list[str]]:
    headers = [table.header("image_width"), table.header("image_height")]
    is_implied = not all(headers)
    if is_implied:  # beside corners or "bbox_width", a plain "width" is the image's
        headers = [
            next((h for h in table.headers if plain(h) == key and h not in box_headers), None)
            for key in ("width", "height")
        ]
    if not all(headers):
        return None, []
    named = [header or "" for header in headers]
    stated = np.column_stack([table.numbers(header) for header in named])
    if is_implied and box_format == "xyxy":
        corners = _boxes(table, box_headers)
        if np.allclose(np.nan_to_num(corners[:, 2:] - corners[:, :2] - stated), 0, atol=1.01):
            return None, named  # unless it is the box's own
    sizes = np.full((count, 2), np.nan)
    sizes[image] = stated
    is_steady = pd.DataFrame(stated).fillna(0).eq(np.nan_to_num(sizes[image])).all(axis=None)
    return (sizes if is_steady else None), named
