"""The memory that label maps take: python -m benchmarks.label_maps [MAPS [WIDTH HEIGHT]].

It fails if evaluating, diagnosing and drawing them peaks above 1 GB. The default is Cityscapes' size.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

import unieval
from benchmarks.measure import empty_cache

CLASSES, LIMIT_BYTES = 19, 10**9


def write(folder: Path, maps: int, size: tuple[int, int]) -> None:
    """Patches of classes. The model's are a little off, and one in ten has another class."""
    rng = np.random.default_rng(0)
    for side in ("truth", "model"):
        (folder / side).mkdir()
    for at in range(maps):
        true = rng.integers(0, CLASSES, (12, 24), np.uint8)
        said = np.where(rng.random(true.shape) < 0.1, rng.integers(0, CLASSES, true.shape, np.uint8), true)
        for side, patches, offset in (("truth", true, 0), ("model", said, 3)):
            values = np.asarray(Image.fromarray(patches).resize(size, Image.Resampling.NEAREST))
            Image.fromarray(np.roll(values, offset, (0, 1))).save(
                folder / side / f"{at}.png", compress_level=1
            )


@empty_cache()
def main(maps: int = 500, width: int = 2048, height: int = 1024) -> bool:
    with tempfile.TemporaryDirectory() as name:
        write(folder := Path(name), maps, (width, height))
        started = time.perf_counter()
        evaluation = unieval.evaluate(folder / "truth", folder / "model")
        evaluation.metrics(), evaluation.findings(), evaluation.matrix().to_svg()
        evaluation.grid(tiles=36)._repr_html_()
        seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    rows = len(evaluation.pairs)
    print(
        f"{maps:,} maps of {width} × {height}: {rows:,} rows, {seconds:.0f} s, {peak / 1e6:,.0f} MB at most"
    )
    return peak < LIMIT_BYTES


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
