"""Wide views of an image round an object, which show what the object is part of."""

import math

from PIL import Image

from unieval.core.dataset import Dataset
from unieval.imaging.crops import Framing, view_through, whole_image, window_round
from unieval.imaging.marks import Box
from unieval.imaging.pictures import Size, declared_size, open_scaled

SHAPE = 4 / 3
_CONTEXT = 2.4
_SHARE_OF_IMAGE, _MOST_PIXELS = 0.6, 520  # a small object's scene; in a huge image it would be lost in more


def scene_of(dataset: Dataset, framing: Framing, pixels: int) -> tuple[Image.Image | None, Box]:
    """A picture that is `pixels` wide at most, unless it cannot be read, and the window that it shows."""

    def window_for(size: Size | None) -> Box:
        least = min(_SHARE_OF_IMAGE * size[0], _MOST_PIXELS) if size else 0
        return window_round(dataset, framing.around, size, _CONTEXT, least, SHAPE)

    def width_in_file(size: Size) -> float:
        return window_for(size)[2] / whole_image(dataset, size)[2] * size[0]

    opened = open_scaled(dataset, framing.image, lambda size: pixels / width_in_file(size))
    if opened is None:
        return None, window_for(declared_size(dataset, framing.image))
    width = min(pixels, math.ceil(2 * width_in_file(opened.size)))  # a browser can enlarge it further
    window = window_for(opened.size)
    return view_through(dataset, opened, window, (width, math.ceil(width / SHAPE))), window
