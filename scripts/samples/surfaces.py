"""Paint the backgrounds of the grocery scenes."""

import numpy as np
from PIL import Image

WIDTH, HEIGHT = 480, 360
SHELF_TOPS = (160, 335)
WOODS = np.array([(222, 184, 135), (196, 150, 104), (160, 114, 78), (232, 210, 174)])
PASTELS = np.array([(168, 204, 226), (176, 212, 190), (238, 186, 180), (240, 218, 160), (196, 192, 226)])
ROWS, COLUMNS = np.mgrid[:HEIGHT, :WIDTH]


def smooth_noise(rng: np.random.Generator, rows: int, columns: int) -> np.ndarray:
    coarse = Image.fromarray(rng.normal(size=(rows, columns)).astype(np.float32))
    return np.asarray(coarse.resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC))


def wood(rng: np.random.Generator) -> np.ndarray:
    grain = 1 + 0.025 * smooth_noise(rng, 110, 5) + 0.02 * smooth_noise(rng, 20, 3)
    return grain[..., None] * rng.choice(WOODS)


def table(rng: np.random.Generator) -> np.ndarray:
    plank, depth = np.divmod(ROWS + rng.integers(60), rng.integers(64, 100))
    tone = rng.uniform(0.93, 1.05, plank.max() + 1)[plank]
    return wood(rng) * np.where(depth < 2, 0.72, tone)[..., None]


def cloth(rng: np.random.Generator) -> np.ndarray:
    angle, check = rng.uniform(-0.5, 0.5), rng.uniform(8, 14)
    along = COLUMNS * np.cos(angle) + ROWS * np.sin(angle)
    across = ROWS * np.cos(angle) - COLUMNS * np.sin(angle)
    dye = np.clip(0.5 + 8 * np.sin(np.stack([along, across]) / check), 0, 1).mean(axis=0)[..., None]
    folds = 1 + 0.015 * smooth_noise(rng, 5, 7)[..., None]
    return (dye * rng.choice(PASTELS) + (1 - dye) * (250, 247, 240)) * folds


def shelf(rng: np.random.Generator) -> np.ndarray:
    grout = (ROWS % 44 < 2) | ((COLUMNS + ROWS // 44 * 44 + rng.integers(88)) % 88 < 2)
    pixels = np.where(grout[..., None], 244, 0.7 * rng.choice(PASTELS) + 0.3 * 250)
    boards = wood(rng)
    for top in SHELF_TOPS:
        back, front, bottom = top - 16, top + 8, top + 22
        pixels[back:front] = boards[back:front]
        pixels[front:bottom] = 0.8 * boards[front:bottom]
        pixels[bottom:] *= 1 - 0.3 * np.exp((bottom - ROWS[bottom:, :, None]) / 22)
    return pixels


SURFACES = {"table": table, "cloth": cloth, "shelf": shelf}


def paint(surface: str, rng: np.random.Generator) -> Image.Image:
    """One of `SURFACES`, lit from a random point."""
    x, y = rng.uniform(0.2, 0.8, 2)
    light = 1.03 - 0.2 * ((COLUMNS / WIDTH - x) ** 2 + (ROWS / HEIGHT - y) ** 2)
    return Image.fromarray((SURFACES[surface](rng) * light[..., None]).clip(0, 255).astype(np.uint8))
