"""What the text formats of benchmarks such as KITTI, MOT, VisDrone and DOTA share."""

import re
from typing import Any

import numpy as np

from unieval.core.errors import InputError
from unieval.core.words import counted
from unieval.readers import limits
from unieval.readers.formats.format import Opening, Request
from unieval.readers.io.text_lines import Lines, split_lines
from unieval.readers.keys import factorize
from unieval.readers.raw import RawAnnotations, class_columns

_BETWEEN = re.compile(r"[,;\t]")


def opening_numbers(opening: Opening) -> list[float]:
    """The first line, if it is numbers between commas."""
    try:
        return [float(cell) for cell in _BETWEEN.split(opening.lines[0].rstrip(",;"))]
    except (IndexError, ValueError):
        return []


def comma_lines(request: Request, least: int) -> tuple[Lines, np.ndarray]:
    """Lines of numbers between commas, all as long, and those numbers."""
    files = request.files
    # Each line gains a first word, where other text formats have their class.
    texts = [
        "\n".join(
            f"0 {line}" if line.strip() else "" for line in _BETWEEN.sub(" ", files.text(name)).splitlines()
        )
        for name in request.members
    ]
    lines = split_lines(texts, [files.title(name) for name in request.members], files.name)
    count = max(least, int(np.bincount(lines.count, minlength=1).argmax()))
    lines.refuse(lines.count != count, f"expected {count} numbers between commas. Correct the line.")
    numbers = lines.columns(count)
    lines.refuse(~(np.abs(numbers) < 1e9).all(axis=1), "a number is NaN or absurdly large. Correct the line.")
    return lines, numbers


def matching_lines(
    request: Request, pattern: re.Pattern[str], expected: str, headers: tuple[str, ...] = ()
) -> tuple[list[tuple[str, ...]], dict[str, Any]]:
    """In a file an image: each line's groups, "0" for one that is absent; and the fields that place them."""
    files, places, groups = request.files, [], []
    titles = list(map(files.title, request.members))
    for image, name in enumerate(request.members):
        for number, line in enumerate(map(str.strip, files.text(name).splitlines()), 1):
            if not line or line.startswith(headers):
                continue
            if not (found := pattern.fullmatch(line)):
                raise InputError(f"{titles[image]}, line {number}: expected {expected}. Correct the line.")
            places.append((image, number))
            groups.append(found.groups("0"))
        limits.check(len(groups), limits.ANNOTATIONS, files.name, "lines")
    place = np.array(places, np.int32).reshape(-1, 2)
    return groups, {
        "source": files.name,
        "where": lambda row: f"{titles[place[row, 0]]}, line {place[row, 1]}",
        "image": place[:, 0].copy(),
        "image_names": request.image_names,
        "omits_empty_images": True,
    }


def from_class_files(
    source: str, format: str, lines: Lines, classes: list[Any], **geometry: Any
) -> RawAnnotations:
    """Results in a file a class, whose lines begin with an image and a score."""
    (image, image_names), named = factorize(lines.words), class_columns(classes)
    return RawAnnotations(
        source=source,
        format=format,
        where=lines.locator(),
        image=image,
        image_names=image_names,
        omits_empty_images=True,
        score=lines.values[lines.start],
        **named | {"label": named["label"][lines.file]},
        **geometry,
    )


def from_lines(request: Request, lines: Lines, format: str, **columns: Any) -> RawAnnotations:
    raw = RawAnnotations(
        source=request.files.name,
        format=format,
        where=lines.locator(),
        omits_empty_images=True,
        convention="named",
        **columns,
    )
    if request.role == "truth":
        raw.note(f"the scores follow COCO's rule, so they differ from those of the {format} benchmark.")
    return raw


def with_ignored_regions(raw: RawAnnotations, is_region: np.ndarray) -> RawAnnotations:
    """A region in which nothing counts becomes a crowd of each class, as a crowd absorbs only its own."""
    if not is_region.any():
        return raw
    objects, regions, classes = (
        np.flatnonzero(~is_region),
        np.flatnonzero(is_region),
        len(raw.written_classes),
    )
    limits.check(len(objects) + len(regions) * classes, limits.ANNOTATIONS, raw.source, "objects and regions")
    raw = raw.take(np.concatenate([objects, np.repeat(regions, classes)]))
    raw.label[len(objects) :] = np.tile(np.arange(classes), len(regions))
    raw.crowd = np.arange(len(raw)) >= len(objects)
    raw.note(
        f"predictions inside {counted(len(regions), 'ignored region')} do not count, whatever their class."
    )
    return raw
