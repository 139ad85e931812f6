"""Rebuild sample_data/fashion: train two classifiers on Fashion-MNIST, write their probabilities."""

import argparse
import csv
import gzip
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
import yaml
from files import SAMPLE_DATA, encode_image, write_zip
from PIL import Image
from torch import Tensor, nn

FOLDER = SAMPLE_DATA / "fashion"
CLASSES = (
    "T-shirt",
    "trousers",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "ankle boot",
)
HIERARCHY = {
    "clothes": {"tops": ["T-shirt", "shirt", "pullover", "coat"], "other clothes": ["dress", "trousers"]},
    "shoes": ["sandal", "sneaker", "ankle boot"],
    "accessories": ["bag"],
}
TEST_IMAGES = 2000
EPOCHS = 3
BATCH = 128


def read_split(folder: Path, split: str) -> tuple[Tensor, Tensor]:
    """Images and labels, from IDX files: a header of fixed length, then bytes."""
    pixels = gzip.decompress((folder / f"{split}-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((folder / f"{split}-labels-idx1-ubyte.gz").read_bytes())
    return (
        torch.tensor(np.frombuffer(pixels, np.uint8, offset=16)).view(-1, 1, 28, 28),
        torch.tensor(np.frombuffer(labels, np.uint8, offset=8)).long(),
    )


def linear() -> nn.Module:
    return nn.Sequential(nn.Flatten(), nn.Linear(28 * 28, len(CLASSES)))


def cnn() -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(1, 16, 3), nn.MaxPool2d(2), nn.BatchNorm2d(16), nn.ReLU()),
        *(nn.Conv2d(16, 32, 4), nn.MaxPool2d(2), nn.BatchNorm2d(32), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(32 * 5 * 5, 96), nn.ReLU(), nn.Linear(96, len(CLASSES))),
    ).to(memory_format=torch.channels_last)


def train(model: nn.Module, images: Tensor, labels: Tensor) -> nn.Module:
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, EPOCHS * len(labels.split(BATCH)))
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(labels)).split(BATCH):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(images[batch] / 255), labels[batch]).backward()
            optimizer.step()
            schedule.step()
    return model.eval()


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of Fashion-MNIST's four .gz files")
    data = parser.parse_args().data
    torch.set_num_threads(1)  # sums then add up in the same order, whatever the number of cores
    FOLDER.mkdir(parents=True, exist_ok=True)

    images, labels = (part[:TEST_IMAGES] for part in read_split(data, "t10k"))
    pngs = {f"{i:04}.png": encode_image(Image.fromarray(x[0].numpy()), "PNG") for i, x in enumerate(images)}
    write_zip(FOLDER / "images.zip", pngs)
    write_csv(FOLDER / "truth.csv", ["image", "label"], zip(pngs, (CLASSES[i] for i in labels), strict=True))
    (FOLDER / "hierarchy.yaml").write_text(yaml.safe_dump(HIERARCHY, sort_keys=False))

    training_set = read_split(data, "train")
    for build in (linear, cnn):
        torch.manual_seed(0)
        probabilities = train(build(), *training_set)(images / 255).softmax(1).tolist()
        rows = ([name, *(f"{p:.5g}" for p in row)] for name, row in zip(pngs, probabilities, strict=True))
        write_csv(FOLDER / f"{build.__name__}.csv", ["image", *CLASSES], rows)


if __name__ == "__main__":
    main()
