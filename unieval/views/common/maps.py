"""An image's two label maps, and their difference, over its picture. Its styles are "tiles"."""

import colorsys
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageColor

from unieval.core.dataset import Dataset
from unieval.core.outcomes import OUTCOMES, Outcome
from unieval.geometry.regions import NO_CLASS, near_boundary, regions_of
from unieval.imaging.crops import BACKDROP, view_through
from unieval.imaging.marks import Mark
from unieval.imaging.pictures import open_scaled
from unieval.views.common.markup import NOTHING, Markup, swatch, tag
from unieval.views.common.outlines import data_uri, lines, outcome_keys
from unieval.views.common.palette import OUTCOME_COLOURS, SERIES

_WIDTH, _HEIGHT, _COVER, _MOST_KEYS = 640, 260, 0.65, 24
_ERRORS = ("location", "classification", "missed")


def class_colour(label: int) -> str:
    """The first class is mostly the background, and gets a grey."""
    if label < len(SERIES):
        return SERIES[label - 1]
    rgb = colorsys.hls_to_rgb(label * 0.618 % 1, (0.3, 0.75, 0.5)[label % 3], 0.75)
    return "#" + bytes(round(255 * each) for each in rgb).hex()


def panels(
    dataset: Dataset,
    image: int,
    marks: Sequence[Mark] = (),
    rival: Dataset | None = None,
    names: Sequence[str] = (),
) -> Markup:
    """`marks` are drawn on a panel of their own. A `rival` is another model, and `names` has both's."""
    if not (dataset.objects.image == image).any():
        return NOTHING
    width, tall = int(dataset.images.width[image]), int(dataset.images.height[image])
    size = _WIDTH, max(min(round(_WIDTH * tall / width), 2 * _WIDTH), 1)
    at = np.ix_(
        *((np.arange(n) * 2 + 1) * whole // (2 * n) for n, whole in ((size[1], tall), (_WIDTH, width)))
    )
    opened = open_scaled(dataset, image, lambda own: _WIDTH / own[0])
    window = (0, 0, width, tall)
    picture = view_through(dataset, opened, window, size) if opened else Image.new("RGB", size, BACKDROP)
    grey = np.asarray(picture.convert("L"))[..., None] if opened else np.asarray(picture)

    def panel(title: str, shown: Image.Image, over: Markup = NOTHING) -> Markup:
        inside = tag("img", src=data_uri(shown), alt=f"{title}: {dataset.images.names[image]}") + over
        style = f"aspect-ratio:{width / tall:.4f}"
        return tag("figure", tag("figcaption", title), tag("div.marked-picture", inside, style=style))

    def painted(title: str, codes: np.ndarray, colours: Sequence[str]) -> Markup:
        paint = np.array([ImageColor.getrgb(each) for each in colours])[codes]
        mixed = np.where(codes[..., None] < 0, 0.6 * grey, _COVER * paint + (1 - _COVER) * grey)
        return panel(title, Image.fromarray(mixed.astype(np.uint8)))

    def classes_in(model: Dataset, side: int) -> tuple[np.ndarray, np.ndarray]:
        regions = regions_of(model.objects)
        values = regions.maps[side].read(int(regions.source[np.argmax(model.objects.image == image)]))
        place = [*(every.index(name) for name in model.classes.names), NO_CLASS]
        return values, np.array(place)[regions.maps[side].classes_of(values[at])]

    models = [dataset] if rival is None else [dataset, rival]
    every = list(dict.fromkeys(name for model in models for name in model.classes.names))
    colours = [class_colour(label) for label in range(len(every))]
    (values, true), said = classes_in(dataset, 0), [classes_in(model, 1)[1] for model in models]
    error = np.where(near_boundary(values)[at], Outcome.LOCATION, Outcome.CLASSIFICATION)
    error = np.where(said[0] == NO_CLASS, Outcome.MISSED, error)
    error[(true == said[0]) | (true == NO_CLASS)] = -1

    figures = [painted("Truth", true, colours)]
    titles = ["Prediction"] if rival is None else names
    figures += [painted(title, each, colours) for title, each in zip(titles, said, strict=True)]
    title = "Difference" if rival is None else f"Errors of {names[0]}"
    figures.append(painted(title, error, [OUTCOME_COLOURS[name] for name in OUTCOMES]))
    if marks and rival is None:
        figures.append(panel("These pixels", picture, lines(marks, window, size)))
    counts = np.bincount(np.ravel([true, *said]) + 1, minlength=1)[1:]
    shown = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_KEYS)]
    keys = [tag("span.key", swatch(colours[label]), every[label]) for label in shown]
    widest = (
        f"max-width:calc(min({_HEIGHT}px,50vh - 140px)*{width / tall * (2 if len(figures) > 3 else 3):.3f})"
    )
    return (
        tag(f"div.map-panels{'.three' * (len(figures) == 3)}", figures, style=widest)
        + tag("div.legend.crop-legend", keys)
        + tag("div.legend.crop-legend", "Errors:", outcome_keys(_ERRORS, task=dataset.task))
    )
