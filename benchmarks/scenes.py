"""Seeded scenes, and a simulated detector's output on them, as columns."""

from dataclasses import dataclass

import numpy as np

CORNERS = 20  # of each polygon
METADATA = {
    "light": {"day": 0.65, "dusk": 0.2, "night": 0.15},
    "weather": {"clear": 0.55, "cloud": 0.25, "rain": 0.15, "fog": 0.05},
    "camera": dict.fromkeys("ABCDEF", 1 / 6),
}


@dataclass(frozen=True)
class Shape:
    images: int
    objects: float = 7.4  # an image, on average
    predictions: int = 100  # an image
    classes: int = 80
    size: tuple[int, int] = (640, 480)
    typical_side: float = 0.13  # as a share of the image
    even: bool = False  # every image has the same number of objects


@dataclass(frozen=True)
class Shapes:
    image: np.ndarray
    label: np.ndarray
    box: np.ndarray
    radii: np.ndarray  # how far each corner of the outline reaches towards the box's inner ellipse

    def polygons(self) -> np.ndarray:
        angle = np.linspace(0, 2 * np.pi, CORNERS, endpoint=False)
        unit = self.radii[..., None] * np.column_stack([np.cos(angle), np.sin(angle)])
        low, high = unit.min(axis=1, keepdims=True), unit.max(axis=1, keepdims=True)
        points = self.box[:, None, :2] + (unit - low) / (high - low) * self.box[:, None, 2:]
        return points.reshape(len(points), 2 * CORNERS)


@dataclass(frozen=True)
class Scenes:
    shape: Shape
    metadata: dict[str, np.ndarray]
    objects: Shapes
    crowd: np.ndarray


def _labels(rng: np.random.Generator, shape: Shape, count: int) -> np.ndarray:
    weights = 1 / np.arange(1, shape.classes + 1)
    return rng.choice(shape.classes, count, p=weights / weights.sum())


def _boxes(rng: np.random.Generator, shape: Shape, count: int) -> np.ndarray:
    sides = shape.typical_side * np.exp(rng.normal(0, 0.8, (count, 1)) + rng.normal(0, 0.3, (count, 2)))
    sides = np.clip(sides * shape.size, 4, np.multiply(shape.size, 0.95))
    return np.hstack([rng.random((count, 2)) * (shape.size - sides), sides])


def scenes(shape: Shape, seed: int) -> Scenes:
    rng = np.random.default_rng([seed, 0])
    metadata = {
        name: rng.choice(list(shares), shape.images, p=list(shares.values()))
        for name, shares in METADATA.items()
    }
    metadata["speed"] = rng.gamma(3, 12, shape.images).round(1)
    counts = rng.negative_binomial(1.5, 1.5 / (1.5 + shape.objects), shape.images)
    image = np.repeat(np.arange(shape.images), int(shape.objects) if shape.even else np.minimum(counts, 80))
    count = len(image)
    radii = rng.uniform(0.75, 1, (count, CORNERS)).astype(np.float32)
    objects = Shapes(image, _labels(rng, shape, count), _boxes(rng, shape, count), radii)
    return Scenes(shape, metadata, objects, rng.random(count) < 0.01)


def detect(truth: Scenes, each: int, night_penalty: float, seed: int) -> tuple[Shapes, np.ndarray]:
    """`each` scored predictions an image, best first. The detector is worse at night and on small objects."""
    rng, shape, objects = np.random.default_rng([seed, 1]), truth.shape, truth.objects
    is_small = objects.box[:, 2:].prod(axis=1) < 0.2 * shape.typical_side**2 * np.prod(shape.size)
    hardship = 0.15 + 0.2 * is_small + night_penalty * (truth.metadata["light"][objects.image] == "night")
    found = np.flatnonzero(rng.random(len(hardship)) > hardship / 2)
    echoes = rng.choice(found, min(5 * len(found), each * shape.images // 3))  # duplicates and loose fits
    source = np.concatenate([found, echoes])
    is_echo = np.arange(len(source)) >= len(found)

    spread = (0.03 + 0.12 * hardship[source] + 0.15 * is_echo)[:, None]
    box = objects.box[source]
    sides = box[:, 2:] * np.exp(rng.normal(0, spread, (len(source), 2)))
    corner = box[:, :2] + (box[:, 2:] - sides) / 2 + box[:, 2:] * rng.normal(0, spread, (len(source), 2))
    corner = np.clip(corner, 0, np.subtract(shape.size, 4))
    box = np.hstack([corner, np.clip(sides, 3, shape.size - corner)])
    is_confused = rng.random(len(source)) < 0.3 * hardship[source] + 0.3 * is_echo
    label = (objects.label[source] + is_confused * rng.integers(1, 4, len(source))) % shape.classes
    score = np.where(
        is_echo, rng.beta(1.2, 7, len(source)), rng.beta(6 - 5 * hardship[source], 1.5 + is_confused)
    )

    room = each - np.bincount(objects.image[source], minlength=shape.images)
    strays = np.repeat(np.arange(shape.images), np.maximum(room, 0))
    image = np.concatenate([objects.image[source], strays])
    score = np.concatenate([score, rng.beta(1, 14, len(strays))]) * 0.999 + 0.001
    order = np.lexsort((-score, image))
    kept = order[np.arange(len(order)) - np.searchsorted(image[order], image[order]) < each]
    predictions = Shapes(
        image[kept],
        np.concatenate([label, _labels(rng, shape, len(strays))])[kept],
        np.vstack([box, _boxes(rng, shape, len(strays))])[kept],
        objects.radii[np.concatenate([source, rng.choice(len(hardship), len(strays))])[kept]],
    )
    return predictions, score[kept]
