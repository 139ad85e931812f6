"""Train the detector's head on backbone features that are computed once."""

from typing import NamedTuple

import numpy as np
import torch
from detector import CELL, Head, Votes, box_iou
from scenes import Scene
from torch import Tensor
from torch.nn import functional

EPOCHS = 8
BATCH = 4
LEARNING_RATE = 0.01


class Targets(NamedTuple):
    products: Tensor  # a cell's index in PRODUCTS, or -1
    boxes: Tensor
    weights: Tensor  # more for the cells of a small object, which has few
    foreground: Tensor


def targets_of(scene: Scene) -> Targets:
    boxes = [[0, 0, 0, 0]]
    for mask in scene.masks():
        rows, columns = np.nonzero(mask)
        boxes.append([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
    owner = torch.from_numpy(scene.owner[CELL // 2 :: CELL, CELL // 2 :: CELL]).long()
    weights = 10 / owner.flatten().bincount().sqrt()
    weights[0] = 1
    foreground = functional.avg_pool2d(torch.from_numpy(scene.owner > 0).float()[None], CELL // 2)[0]
    products = torch.tensor([-1, *scene.products])
    return Targets(products[owner], torch.tensor(boxes).float()[owner], weights[owner], foreground)


def loss(votes: Votes, targets: Targets) -> Tensor:
    on_object = targets.products >= 0
    weights = targets.weights[on_object]
    iou = box_iou(votes.boxes[on_object], targets.boxes[on_object])
    box_loss = (weights * -(iou + 0.01).log()).sum()

    # The true class should score the IoU of the cell's box, so that scores rank good boxes first.
    wanted = torch.zeros_like(votes.classes)
    wanted[(*on_object.nonzero(as_tuple=True), targets.products[on_object])] = iou.detach()
    class_loss = functional.binary_cross_entropy_with_logits(
        votes.classes, wanted, targets.weights[..., None], reduction="sum"
    )
    mask_loss = functional.binary_cross_entropy_with_logits(votes.foreground, targets.foreground)
    return (class_loss + 2 * box_loss) / weights.sum() + 4 * mask_loss


def train(features: list[list[Tensor]], targets: list[Targets]) -> Head:
    torch.manual_seed(0)
    head = Head()
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=0.05)
    steps = EPOCHS * len(range(0, len(targets), BATCH))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, steps, pct_start=0.1)
    for epoch in range(EPOCHS):
        losses = []
        for batch in torch.randperm(len(targets)).split(BATCH):
            maps = (torch.cat(level) for level in zip(*(features[i] for i in batch), strict=True))
            wanted = Targets(*(torch.stack(part) for part in zip(*(targets[i] for i in batch), strict=True)))
            value = loss(head(*maps), wanted)
            optimizer.zero_grad()
            value.backward()
            optimizer.step()
            schedule.step()
            losses.append(value.item())
        print(f"epoch {epoch + 1} of {EPOCHS}: loss {np.mean(losses):.3f}", flush=True)
    return head.eval()
