"""The ways to write a box as four numbers."""

import numpy as np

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
    if box_format == "xyxy":  # a column at a time is several times quicker than pairs of them
        boxes = numbers.copy()
        boxes[:, 2] -= boxes[:, 0]
        boxes[:, 3] -= boxes[:, 1]
        return boxes
    first, second = numbers[:, :2], numbers[:, 2:]
    if box_format == "voc":
        first = first - 1
    if box_format.startswith("cxcywh"):
        first = first - second / 2
    elif not box_format.startswith("xywh"):
        second = second - first
    boxes = np.hstack([first, second])
    return boxes * np.tile(sizes, 2)[image] if box_format.endswith(NORMALISED) else boxes


def from_xywh(box: np.ndarray, box_format: str, size: np.ndarray) -> np.ndarray:
    """One box as a format writes it. `size` is its image's width and height."""
    corner, sides = np.split(box / np.tile(size, 2) if box_format.endswith(NORMALISED) else box, 2)
    if layout(box_format) == "xyxy":
        return np.hstack([corner + (box_format == "voc"), corner + sides])
    return np.hstack([corner + sides / 2 * (layout(box_format) == "cxcywh"), sides])


def layout(box_format: str) -> str:
    """xywh, xyxy or cxcywh, whatever the unit."""
    return box_format.removesuffix(NORMALISED).replace("voc", "xyxy")


def laid_out(box_format: str, other_layout: str) -> str:
    """Another layout in the same unit."""
    if layout(box_format) == other_layout:
        return box_format
    return other_layout + NORMALISED * box_format.endswith(NORMALISED)


def looks_normalised(numbers: np.ndarray) -> bool:
    """Whether the numbers are too small for pixels. Boxes may stick out of the image a little."""
    opening = numbers[:1000]
    if not len(numbers) or np.fmax.reduce(opening, axis=None) > 2:
        return False
    return bool(np.fmax.reduce(numbers, axis=None) <= 2 and (numbers % 1 > 0).any())


def are_reversed(numbers: np.ndarray, box_format: str) -> np.ndarray:
    """Whether each box has a negative width or height."""
    if layout(box_format) == "xyxy":
        return (numbers[:, 2] < numbers[:, 0]) | (numbers[:, 3] < numbers[:, 1])
    return (numbers[:, 2] < 0) | (numbers[:, 3] < 0)


def leave_image(boxes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Whether a twentieth of each box's width or height, or more, lies outside its image of known size."""
    slack = 0.05 * boxes[:, 2:] + 0.005 * sizes
    return ((boxes[:, :2] < -slack) | (boxes[:, :2] + boxes[:, 2:] > sizes + slack)).any(axis=1)
