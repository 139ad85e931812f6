"""Write the samples' files so that the same content gives the same bytes."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask

SAMPLE_DATA = Path(__file__).resolve().parents[2] / "sample_data"

Record = dict[str, Any]


def encode_image(image: Image.Image, file_format: str, **options: int) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, file_format, optimize=True, **options)
    return buffer.getvalue()


def encode_mask(mask: np.ndarray) -> Record:
    """A boolean mask as COCO's compressed RLE."""
    rle = coco_mask.encode(np.asfortranarray(mask, dtype=np.uint8))
    return {"size": rle["size"], "counts": rle["counts"].decode()}


def write_zip(path: Path, members: dict[str, bytes]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            # A bare ZipInfo is stored uncompressed, with a fixed date.
            archive.writestr(zipfile.ZipInfo(name), content)


def write_json(path: Path, content: object) -> None:
    path.write_text(json.dumps(content, separators=(",", ":")) + "\n")
