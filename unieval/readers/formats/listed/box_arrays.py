"""Which column of an N × 5 or N × 6 array is the class, and which the score. Libraries differ in it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from unieval.core.answers import Answer
from unieval.core.errors import AmbiguousInput, InputError
from unieval.readers.boxes import are_reversed, looks_normalised
from unieval.readers.formats.format import Request
from unieval.readers.options import option_for


class Order(NamedTuple):
    title: str
    label: int
    score: int | None = None

    def boxes(self, table: np.ndarray) -> np.ndarray:
        return table[:, [at for at in range(table.shape[1]) if at not in (self.label, self.score)]]

    def box_format(self, table: np.ndarray) -> str:
        """Corners, except in YOLO's lines."""
        is_yolo = self.label == 0 and self.score != 1 and looks_normalised(self.boxes(table))
        return "cxcywh_normalised" if is_yolo else "xyxy"


ORDERS = {
    5: (Order("box, class", 4), Order("class, box", 0)),
    6: (
        Order("box, score, class", 5, 4),  # Ultralytics
        Order("box, class, score", 4, 5),  # supervision's tensors
        Order("class, box, score", 0, 5),  # YOLO's text
        Order("class, score, box", 0, 1),  # PaddleDetection
    ),
}


def find_order(table: np.ndarray, request: Request, where: Callable[[int], str]) -> Order:
    """From the numbers alone: classes are whole, scores are fractions, and corners are not reversed."""
    role = "label" if request.role == "truth" else "prediction"
    option, orders = option_for(request.role, "columns"), ORDERS[table.shape[1]]

    def answer(order: Order) -> Answer:
        columns = {role: str(order.label)} | ({} if order.score is None else {"score": str(order.score)})
        return Answer(f"Each row is {order.title}", {option: columns})

    chosen = request.options.columns_of(request.role)
    if role in chosen:
        for order in orders:
            if str(order.label) == chosen[role] and chosen.get("score") in (None, str(order.score)):
                return order
        raise AmbiguousInput(f"{request.title}: its columns cannot be those.", map(answer, orders))
    if not (is_finite := np.isfinite(table).all(axis=1)).all():
        raise InputError(f"{where(int(is_finite.argmin()))}: it holds NaN or infinity. Correct or remove it.")
    probed = table[:: len(table) // 5000 + 1]
    possible = [order for order in orders if _are_classes(probed[:, order.label])]
    if not possible:
        raise InputError(
            f"{request.title}: neither the first column nor the last ones hold class numbers. Give each row "
            "as left, top, right, bottom, a prediction's score, and the class."
        )
    possible = [order for order in possible if _are_scores(probed, order)] or possible
    if getattr(request.options, option_for(request.role, "box_format")) in (None, "xyxy"):
        possible = [order for order in possible if not _has_reversed_boxes(probed, order)] or possible
    if len(possible) > 1 and len(table):
        raise AmbiguousInput(f"{request.title}: its columns can be in several orders.", map(answer, possible))
    return possible[0]


def _are_classes(values: np.ndarray) -> bool:
    return bool(((values % 1 == 0) & (values >= 0)).all())


def _are_scores(table: np.ndarray, order: Order) -> bool:
    return order.score is None or bool(((table[:, order.score] >= 0) & (table[:, order.score] <= 1)).all())


def _has_reversed_boxes(table: np.ndarray, order: Order) -> bool:
    return bool(are_reversed(order.boxes(table), order.box_format(table)).sum() > len(table) / 100)
