"""Text annotations: YOLO boxes and polygons, Pascal VOC's text files, and Uni-Evaluator's folders."""

import re
from typing import Any

import numpy as np
import pandas as pd

from unieval.model.errors import InputError
from unieval.model.words import counted, examples
from unieval.readers.boxes import looks_normalised
from unieval.readers.side import Role, Side, as_key, class_columns, factorize
from unieval.readers.sources import Files, base, below_shared_folder
from unieval.readers.text_lines import NUMBER, Lines, split_lines

_CLASS_FILE = re.compile(r"(?:comp\d+_)?(?:[0-9a-f-]{36}_)?det_[a-z]+\d*_(.+)\.txt", re.IGNORECASE)
_ANNOTATION = re.compile(rf"\s*\Z|\s*\d+\s*\Z|.*[ \t]{NUMBER}(?:\s|\Z)|\s*#.*\n", re.IGNORECASE)
_HAS_BOX = re.compile(rf"(?:[ \t]+{NUMBER}){{4}}")


def read_text(
    files: Files, names: list[str], role: Role, true_classes: list[str], is_paper_layout: bool
) -> Side:
    texts = {name: files.text(name) for name in names}
    prose = [
        name
        for name, text in texts.items()
        if not _ANNOTATION.match(text[:500]) and not _HAS_BOX.search(text)
    ]
    for name in prose:
        del texts[name]
    lines = split_lines(list(texts.values()), [files.title(name) for name in texts], files.name)
    lines.refuse(
        lines.count < 4, "expected a class and at least four numbers. Is the file cut off? Correct the line."
    )
    stems = [found[1] if (found := _CLASS_FILE.fullmatch(base(name))) else None for name in texts]
    plain_stems = [base(name)[:-4] for name in texts]
    if not all(stems) and set(plain_stems) <= set(true_classes) and not any(map(str.isdigit, plain_stems)):
        stems = list(plain_stems)
    if texts and all(stems):
        side = _file_a_class(files, lines, stems)
    else:
        side = _file_an_image(files, lines, list(texts), role, is_paper_layout)
    if prose:
        side.note(f"left out {examples(prose)}, with no annotations in it.")
    return side


def _side(files: Files, lines: Lines, format: str, **columns: Any) -> Side:
    titles, file, number = lines.titles, lines.file, lines.number
    return Side(
        source=files.name,
        format=format,
        where=lambda row: f"{titles[file[row]]}, line {number[row]}",
        omits_empty_images=True,
        **columns,
    )


def _file_a_class(files: Files, lines: Lines, classes: list[Any]) -> Side:
    lines.refuse(lines.count != 5, "expected an image, a score and four corners. Correct the line.")
    numbers, (image, image_names), named = lines.columns(5), factorize(lines.words), class_columns(classes)
    named["label"] = named["label"][lines.file]
    return _side(
        files,
        lines,
        "Pascal VOC results",
        image=image,
        image_names=image_names,
        boxes=numbers[:, 1:],
        box_format="voc",
        score=numbers[:, 0],
        **named,
    )


def _file_an_image(files: Files, lines: Lines, names: list[str], role: Role, is_paper_layout: bool) -> Side:
    image_names = below_shared_folder(names)
    side = _side(
        files,
        lines,
        "YOLO",
        image=lines.file,
        image_names=[name[:-4] for name in image_names] if role == "truth" else image_names,
        boxes=lines.columns(4),
        box_format="cxcywh_normalised",
        difficult=lines.difficult,
        **class_columns(_whole(lines)),
    )
    if not len(side):
        return side
    if (lines.count == 6).all() and np.isin(lines.columns(5)[:, 4], (0, 1)).all() and role == "truth":
        side.format, side.crowd = "Uni-Evaluator", lines.columns(5)[:, 4] == 1
        return side
    if lines.count.max() > 5:
        _read_polygons(side, lines)
    else:
        _read_boxes(side, lines, role, is_paper_layout)
    return _without_repeats(side) if role == "truth" and side.format.startswith("YOLO") else side


def _whole(lines: Lines) -> Any:
    """The classes, where numpy may have written 3 as 3.000e+00."""
    codes, words = factorize(lines.words)
    is_number = [bool(re.fullmatch(NUMBER, word)) for word in words]
    if not words or not all(is_number) or all(word.isdigit() for word in words):
        if sum(is_number) > len(words) / 2:
            odd = np.array([" " in word and word.split()[0].isdigit() for word in words])
            lines.refuse(odd[codes], "a word stands among its numbers. Correct the line.")
        return lines.words
    keys = [as_key(float(word.replace(",", "."))) for word in words]
    is_fraction = np.array([isinstance(key, str) for key in keys])
    lines.refuse(
        is_fraction[codes], "it starts with a fraction, where the class should be. Put the class first."
    )
    return np.array(keys, object)[codes]


def _read_boxes(side: Side, lines: Lines, role: Role, is_paper_layout: bool) -> None:
    count = int(np.bincount(lines.count).argmax())
    lines.refuse(
        lines.count != count, f"the other lines have {count} numbers after the class. Correct this one."
    )
    numbers = lines.columns(count)
    is_normalised = looks_normalised(numbers[:, 1:4]) or not (np.abs(numbers) > 1).any()
    if count == 5 and role == "truth" and not is_normalised and np.isin(numbers[:, 4], (0, 1)).all():
        side.difficult = numbers[:, 4] == 1
    elif count == 5:
        first_fits, last_fits = (not ((column < 0) | (column > 1)).any() for column in numbers.T[[0, 4]])
        if is_normalised and numbers.max() > 2:
            is_first = numbers[:, 0].max() > numbers[:, 4].max()
        elif is_normalised:
            is_first = is_paper_layout or side.class_names is not None
        else:
            is_first = first_fits or not last_fits
        side.score_place = "first" if is_first else "last"
        side.score, side.boxes = (
            (numbers[:, 0], numbers[:, 1:]) if is_first else (numbers[:, 4], numbers[:, :4])
        )
    if is_paper_layout:
        side.format = "Uni-Evaluator"
    if not is_normalised and side.score_place == "last":
        side.format, side.box_format = "Text boxes", "xyxy"
    elif not is_normalised:
        side.format, side.box_format, side.voc = "Pascal VOC text", "voc", True


def _read_polygons(side: Side, lines: Lines) -> None:
    _refuse_look_alikes(lines, side.source)
    has_score = lines.count % 2 == 1
    is_scored = bool(has_score.mean() > 0.5)
    lines.refuse(has_score != is_scored, "a number is missing from its polygon. Correct the line.")
    values, start, stop = lines.values, lines.start, lines.start + lines.count - is_scored
    outlines = [values[a:b].reshape(-1, 2) if b - a > 4 else None for a, b in zip(start, stop, strict=True)]
    assert side.boxes is not None
    for row, points in enumerate(outlines):
        if points is not None:
            low, high = points.min(axis=0), points.max(axis=0)
            side.boxes[row] = *((low + high) / 2), *(high - low)
    side.refuse(
        (np.abs(side.boxes) > 2).any(axis=1),
        "it has too many numbers for a box, and a YOLO polygon's are shares of the image, from 0 to 1. "
        "Write a class, four box numbers and a score at most.",
    )
    side.format, side.box_format_is_stated, side.shapes_are_normalised = "YOLO polygons", True, True
    side.score = values[stop] if is_scored else None
    side.shapes = lambda: [None if points is None else [points] for points in outlines]
    side.has_masks = bool(np.mean(stop - start > 4) >= 0.5)


def _refuse_look_alikes(lines: Lines, source: str) -> None:
    """Pose and oriented-box lines have the form of polygons, but all have one length."""
    count = int(lines.count[0])
    if (lines.count != count).any():
        return
    numbers = lines.columns(count)
    if count in (8, 9):
        a, b, c, d = numbers[:, :8].reshape(-1, 4, 2).transpose(1, 0, 2)
        is_tilted = np.abs(b - a).min(axis=1) > 1e-4
        if np.allclose(a + c, b + d, atol=1e-4) and is_tilted.any():
            raise InputError(
                f"{source} holds oriented boxes, which are not supported. Export upright boxes or masks."
            )
    for step in (3, 2):
        points = numbers[:, 4 : count - (count - 4) % step].reshape(len(numbers), -1, step)
        if (count - 4) % step < 2 and points.shape[1] > 1 and _are_keypoints(numbers[:, :4], points):
            raise InputError(
                f"{source} holds pose keypoints, which are not supported. Export boxes or "
                "masks, or keep only the "
                "class and the first four numbers of each line."
            )


def _are_keypoints(boxes: np.ndarray, points: np.ndarray) -> bool:
    if points.shape[2] == 3 and np.isin(points[..., 2], (0, 1, 2)).all() and points[..., 2].max() == 2:
        return True
    place, centre, size = points[..., :2], boxes[:, None, :2], boxes[:, None, 2:]
    is_seen = place.min(axis=2) > 0
    reach = (np.abs(place - centre) - 0.6 * size).max(axis=2)
    # In a polygon, what would be the box's size is a second point, close to the others.
    spread = np.where(is_seen[..., None], np.abs(place - centre), 0).max(axis=1)
    is_no_point = (np.abs(size - centre)[:, 0] > 1.5 * spread).any(axis=1)
    return bool(is_seen.any() and np.mean(reach[is_seen] <= 0) > 0.95 and is_no_point.mean() > 0.5)


def _without_repeats(side: Side) -> Side:
    assert side.boxes is not None
    is_repeat = pd.DataFrame(np.column_stack([side.image, side.label, side.boxes])).duplicated().to_numpy()
    if is_repeat.any():
        side.note(f"{counted(int(is_repeat.sum()), 'repeated line')} counted once, as in Ultralytics.", True)
    return side.keep(~is_repeat)
