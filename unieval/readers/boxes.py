"""The ways to write a box as four numbers."""

import numpy as np

from unieval.readers.side import Side

BOX_FORMATS = {
    "xywh": "left, top, width and height in pixels (COCO)",
    "xyxy": "left, top, right and bottom in pixels",
    "cxcywh": "centre, width and height in pixels",
    "voc": "left, top, right and bottom in pixels counted from 1 (Pascal VOC)",
    "xywh_normalised": "left, top, width and height as shares of the image",
    "xyxy_normalised": "left, top, right and bottom as shares of the image",
    "cxcywh_normalised": "centre, width and height as shares of the image (YOLO)",
}
NORMALISED = "_normalised"


def to_xywh(numbers: np.ndarray, box_format: str, sizes: np.ndarray, image: np.ndarray) -> np.ndarray:
    """Boxes as left, top, width and height. `sizes` holds each image's width and height."""
    if box_format == "xywh":
        return numbers
    first, second = numbers[:, :2], numbers[:, 2:]
    if box_format == "voc":
        first = first - 1
    if box_format.startswith("cxcywh"):
        first = first - second / 2
    elif not box_format.startswith("xywh"):
        second = second - first
    boxes = np.hstack([first, second])
    return boxes * np.tile(sizes, 2)[image] if box_format.endswith(NORMALISED) else boxes


def in_shares(box_format: str) -> str:
    return box_format.removesuffix(NORMALISED).replace("voc", "xyxy") + NORMALISED


def looks_normalised(numbers: np.ndarray) -> bool:
    """Whether the numbers are too small for pixels. Boxes may stick out of the image a little."""
    opening = numbers[:1000]
    if not len(numbers) or np.fmax.reduce(opening, axis=None) > 2:
        return False
    return bool(np.fmax.reduce(numbers, axis=None) <= 2 and (numbers % 1 > 0).any())


def checked_boxes(side: Side, sizes: np.ndarray) -> np.ndarray:
    """A side's boxes as left, top, width and height, all of them finite and the right way round."""
    assert side.boxes is not None
    if len(side) and not -1e9 < side.boxes.min() <= side.boxes.max() < 1e9:
        faulty = ~(np.abs(side.boxes) < 1e9).all(axis=1)
        side.refuse(faulty, "its box is missing, NaN or absurdly large. Correct or remove it.")
    boxes = to_xywh(side.boxes, side.box_format, sizes, side.image)
    reversed_by = 1 if side.box_format == "voc" else 0
    side.refuse(
        (boxes[:, 2] < reversed_by) | (boxes[:, 3] < reversed_by),
        f"read as {BOX_FORMATS[side.box_format]}, its corners are reversed: the width or height is negative. "
        'Correct it, or set "box_format" if the predictions are written another way.',
    )
    return boxes
