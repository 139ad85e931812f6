"""A small instance segmenter: every cell on an object votes for its class and its box.

Cells that vote for the same box form the object's mask.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from backbone import CHANNELS
from scenes import PRODUCTS
from surfaces import HEIGHT, WIDTH
from torch import Tensor, nn
from torch.nn import functional

CELL = 6  # the side of an output cell, in scene pixels
CELL_Y, CELL_X = (torch.from_numpy(np.mgrid[: HEIGHT // CELL, : WIDTH // CELL]).float() + 0.5) * CELL
SCORE_FLOOR = 0.05
SAME_OBJECT_IOU = 0.5
MOST_DETECTIONS = 100


class Votes(NamedTuple):
    classes: Tensor  # logits: image, row, column, class
    boxes: Tensor  # left, top, right and bottom: image, row, column, 4
    foreground: Tensor  # logits at twice the cells' resolution: image, row, column


class Detection(NamedTuple):
    product: int
    score: float
    box: list[float]  # left, top, width, height
    mask: np.ndarray


def layer(inputs: int, outputs: int, kernel: int, dilation: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2 * dilation, dilation=dilation)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def resize(maps: Tensor, size: tuple[int, ...]) -> Tensor:
    return functional.interpolate(maps, size, mode="bilinear")


class Head(nn.Module):
    """Merges the backbone's maps from coarse to fine, and votes."""

    def __init__(self) -> None:
        super().__init__()
        fine, middle, coarse = CHANNELS
        self.coarse = nn.Sequential(layer(coarse, 64, 1), layer(64, 64, 3), layer(64, 64, 3, dilation=2))
        self.middle_in = layer(middle, 64, 1)
        self.middle = nn.Sequential(layer(64, 64, 3), layer(64, 32, 3))
        self.fine_in = layer(fine, 32, 1)
        self.fine = layer(32, 32, 3)
        self.classes = nn.Linear(32, len(PRODUCTS))
        self.reach = nn.Linear(32, 4)
        self.foreground = nn.Conv2d(32, 4, 1)
        nn.init.constant_(self.classes.bias, -4)  # nearly every cell is background

    def forward(self, fine: Tensor, middle: Tensor, coarse: Tensor) -> Votes:
        x = self.middle(self.middle_in(middle) + resize(self.coarse(coarse), middle.shape[2:]))
        x = self.fine(self.fine_in(fine) + resize(x, fine.shape[2:]))
        cells = x.permute(0, 2, 3, 1)
        left, up, right, down = (40 * functional.softplus(self.reach(cells))).unbind(-1)
        boxes = torch.stack([CELL_X - left, CELL_Y - up, CELL_X + right, CELL_Y + down], -1)
        return Votes(self.classes(cells), boxes, functional.pixel_shuffle(self.foreground(x), 2)[:, 0])


def box_iou(a: Tensor, b: Tensor) -> Tensor:
    sides = torch.minimum(a[..., 2:], b[..., 2:]) - torch.maximum(a[..., :2], b[..., :2])
    shared = sides.clamp(min=0).prod(-1)
    return shared / ((a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1) - shared)


def to_pixels(cells: Tensor) -> Tensor:
    return resize(cells[None, None], (HEIGHT, WIDTH))[0, 0]


def detect(head: Head, maps: list[Tensor]) -> Iterator[Detection]:
    """One image's detections, by greedy suppression of the votes for the same box."""
    with torch.no_grad():
        classes, boxes, foreground = (part[0] for part in head(*maps))
    scores, products = classes.sigmoid().max(-1)
    on_object = to_pixels(foreground) > 0
    # Only local peaks start a detection: a cell on the border of two objects votes for neither.
    is_open = scores == functional.max_pool2d(scores[None], 3, 1, 1)[0]
    is_open &= scores >= SCORE_FLOOR
    for _ in range(MOST_DETECTIONS):
        if not is_open.any():
            return
        best = torch.unravel_index((scores * is_open).argmax(), scores.shape)
        agreement = box_iou(boxes, boxes[best])
        is_open &= agreement < SAME_OBJECT_IOU
        mask = on_object & (to_pixels(agreement) > SAME_OBJECT_IOU)
        if mask.any():
            weights = (scores**2 * (agreement > 0.7))[..., None]
            box = ((boxes * weights).sum((0, 1)) / weights.sum()).clamp(min=0)
            left, top, right, bottom = box.minimum(torch.tensor([WIDTH, HEIGHT] * 2)).tolist()
            yield Detection(
                int(products[best]),
                float(scores[best]),
                [left, top, right - left, bottom - top],
                mask.numpy(),
            )
