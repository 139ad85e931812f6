"""Compose grocery scenes from emoji, with the visible mask of every item."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps
from surfaces import HEIGHT, SHELF_TOPS, SURFACES, WIDTH, paint


class Product(NamedTuple):
    name: str
    group: str
    emoji: str
    frequency: int
    scale: float


PRODUCTS = (
    Product("red apple", "fruit", "1f34e", 40, 1.0),
    Product("orange", "fruit", "1f34a", 24, 1.0),
    Product("banana", "fruit", "1f34c", 17, 1.2),
    Product("green apple", "fruit", "1f34f", 10, 1.0),
    Product("lemon", "fruit", "1f34b", 7, 0.85),
    Product("peach", "fruit", "1f351", 4, 0.9),
    Product("tomato", "vegetable", "1f345", 20, 0.9),
    Product("carrot", "vegetable", "1f955", 14, 1.15),
    Product("broccoli", "vegetable", "1f966", 9, 1.15),
    Product("potato", "vegetable", "1f954", 5, 0.9),
    Product("bread", "bakery", "1f35e", 15, 1.25),
    Product("croissant", "bakery", "1f950", 11, 1.05),
    Product("doughnut", "bakery", "1f369", 6, 1.0),
    Product("baguette", "bakery", "1f956", 3, 1.4),
    Product("bagel", "bakery", "1f96f", 2, 1.0),
)
# A basketball, a softball, a ball of yarn and a teddy bear: never labelled, easily taken for food.
CLUTTER = ("1f3c0", "1f94e", "1f9f6", "1f9f8")
CLUTTER_SHARE = 0.05
LEAST_VISIBLE_SHARE = 0.6


@dataclass
class Scene:
    image: Image.Image
    surface: str
    products: list[int]  # each item's index in PRODUCTS
    owner: np.ndarray  # for each pixel, 1 + the index of the item seen there, or 0

    def masks(self) -> list[np.ndarray]:
        return [self.owner == item + 1 for item in range(len(self.products))]


def load_art(folder: Path) -> dict[str, Image.Image]:
    codes = [product.emoji for product in PRODUCTS] + list(CLUTTER)
    return {code: Image.open(folder / f"{code}.webp").convert("RGBA") for code in codes}


def pose(art: Image.Image, size: int, tilt: float, rng: np.random.Generator) -> Image.Image:
    sprite = ImageOps.mirror(art) if rng.random() < 0.5 else art
    sprite = sprite.resize((size, size), Image.Resampling.LANCZOS)
    sprite = sprite.rotate(rng.normal(0, tilt), Image.Resampling.BICUBIC, expand=True)
    sprite = ImageEnhance.Color(sprite).enhance(rng.uniform(0.85, 1.15))
    return sprite.crop(sprite.getbbox())


def position(sprite: Image.Image, surface: str, rng: np.random.Generator) -> tuple[int, int]:
    left = rng.uniform(-0.15 * sprite.width, WIDTH - 0.85 * sprite.width)
    if surface == "shelf":
        top = rng.choice(SHELF_TOPS) + rng.uniform(-6, 4) - sprite.height
    else:
        top = rng.uniform(-0.15 * sprite.height, HEIGHT - 0.85 * sprite.height)
    return round(left), round(top)


def compose(art: dict[str, Image.Image], rng: np.random.Generator) -> Scene:
    """A well-lit, sharp scene."""
    surface = str(rng.choice(list(SURFACES)))
    scene = Scene(paint(surface, rng), surface, [], np.zeros((HEIGHT, WIDTH), np.uint8))
    frequencies = np.array([product.frequency for product in PRODUCTS])
    full_areas: list[int] = []
    # Large items go down first, so that small ones lie in front.
    for size in np.sort(rng.lognormal(np.log(72), 0.5, rng.integers(9, 18)).clip(24, 170))[::-1]:
        index = int(rng.choice(len(PRODUCTS), p=frequencies / frequencies.sum()))
        product, is_clutter = PRODUCTS[index], rng.random() < CLUTTER_SHARE
        emoji = str(rng.choice(CLUTTER)) if is_clutter else product.emoji
        largest, tilt = (145, 10) if surface == "shelf" else (200, 40)
        sprite = pose(art[emoji], min(round(size * product.scale), largest), tilt, rng)
        corner = position(sprite, surface, rng)

        alpha = Image.new("L", scene.image.size)
        alpha.paste(sprite.getchannel("A"), corner)
        covered = np.asarray(alpha) > 127
        owner = np.where(covered, np.uint8(0 if is_clutter else len(full_areas) + 1), scene.owner)
        visible = np.bincount(owner.ravel(), minlength=len(full_areas) + 1)[1 : len(full_areas) + 1]
        if (visible < LEAST_VISIBLE_SHARE * np.array(full_areas)).any():
            continue

        cast_shadow(scene.image, sprite, corner)
        scene.image.paste(sprite, corner, sprite)
        scene.owner = owner
        if not is_clutter:
            scene.products.append(index)
            full_areas.append(int(covered.sum()))
    return scene


def cast_shadow(image: Image.Image, sprite: Image.Image, corner: tuple[int, int]) -> None:
    softness = 1 + sprite.height // 22
    margin = 3 * softness
    shadow = ImageOps.expand(sprite.getchannel("A"), margin).filter(ImageFilter.GaussianBlur(softness))
    left, top = corner[0] - margin + softness // 2, corner[1] - margin + softness
    image.paste((45, 28, 20), (left, top), shadow.point(lambda value: value * 0.45))


def expose(image: Image.Image, gain: np.ndarray, noise: float, rng: np.random.Generator) -> Image.Image:
    """Scale each colour channel, then add sensor noise."""
    pixels = np.asarray(image) * gain + rng.normal(0, noise, (HEIGHT, WIDTH, 1))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def photograph(image: Image.Image, condition: str, rng: np.random.Generator) -> Image.Image:
    """A test scene as the camera sees it: normal, dark (dim, blue and grainy) or blurred."""
    if condition == "dark":
        return expose(image, rng.uniform(0.26, 0.4) * np.array([0.7, 0.9, 1.3]), 8, rng)
    if condition == "blurred":
        return image.filter(ImageFilter.GaussianBlur(rng.uniform(1.8, 3.6)))
    return image


def augment(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    """A training scene with, at random, less light, a colour cast, noise and blur."""
    if rng.random() < 0.25:
        image = image.filter(ImageFilter.GaussianBlur(rng.uniform(0.5, 4)))
    if rng.random() < 0.45:
        image = expose(image, rng.uniform(0.2, 0.7) * rng.uniform(0.85, 1.15, 3), rng.uniform(0, 4), rng)
    return image
