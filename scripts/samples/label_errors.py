"""Plant label errors in the grocery truth, for the dashboard to find."""

from collections.abc import Callable

import numpy as np
from files import Record, encode_mask
from pycocotools import mask as coco_mask
from scenes import PRODUCTS
from surfaces import HEIGHT, WIDTH

NAMES = {index + 1: product.name for index, product in enumerate(PRODUCTS)}
IDS = {name: category for category, name in NAMES.items()}
MISTAKEN_FOR = {"red apple": "tomato", "tomato": "red apple", "orange": "peach", "croissant": "bread"}
ERRORS_OF_EACH_KIND = 4


def shape_fields(mask: np.ndarray) -> Record:
    rle = encode_mask(mask)
    box = [int(value) for value in coco_mask.toBbox(rle)]
    return {"bbox": box, "area": int(mask.sum()), "segmentation": rle}


def shifted(label: Record, share: float) -> Record:
    """The label moved diagonally towards the image's centre, by a share of its size."""
    left, top, width, height = label["bbox"]
    right = round(share * width) * (1 if left + width / 2 < WIDTH / 2 else -1)
    down = round(share * height) * (1 if top + height / 2 < HEIGHT / 2 else -1)
    return label | shape_fields(np.roll(coco_mask.decode(label["segmentation"]), (down, right), (0, 1)))


# What each kind of error puts in a right label's place.
KINDS: dict[str, Callable[[Record], list[Record]]] = {
    "wrong class": lambda label: [label | {"category_id": IDS[MISTAKEN_FOR[NAMES[label["category_id"]]]]}],
    "missing label": lambda label: [],
    "badly drawn box": lambda label: [shifted(label, 0.25)],
    "repeated label": lambda label: [label, shifted(label, 0.02)],
}


def is_plain_to_see(label: Record) -> bool:
    _, _, width, height = label["bbox"]
    return bool(label["area"] > max(2500, 0.6 * width * height))


def plant(images: list[Record], labels: list[Record], rng: np.random.Generator) -> list[Record]:
    """The labels with errors, at most one to a normal scene. Prints the README's table rows."""
    candidates = {
        label["image_id"]: index
        for index, label in enumerate(labels)
        if is_plain_to_see(label) and NAMES[label["category_id"]] in MISTAKEN_FOR
    }
    eligible = [image for image in images if image["scene"] == "normal" and image["id"] in candidates]
    chosen = rng.choice(len(eligible), (len(KINDS), ERRORS_OF_EACH_KIND), replace=False)
    written = [[label] for label in labels]
    for (kind, spoil), places in zip(KINDS.items(), chosen, strict=True):
        for image in (eligible[place] for place in sorted(places)):
            index = candidates[image["id"]]
            label = labels[index]
            written[index] = spoil(label)
            true_name = NAMES[label["category_id"]]
            names = ", ".join(NAMES[wrong["category_id"]] for wrong in written[index]) or "nothing"
            print(f"| {image['file_name']} | {kind} | {true_name} | {label['bbox']} | {names} |")
    return [label for group in written for label in group]
