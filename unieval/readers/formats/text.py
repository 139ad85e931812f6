"""Lines of a class and numbers: YOLO, Pascal VOC's text files, and Uni-Evaluator's boxes."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from unieval.core.answers import Answer
from unieval.core.words import counted, examples
from unieval.readers.boxes import looks_normalised
from unieval.readers.formats.benchmarks import from_class_files
from unieval.readers.formats.format import Format, Opening, Request
from unieval.readers.formats.yolo_polygons import read_polygons
from unieval.readers.formats.yolo_pose import layout_of, read_pose
from unieval.readers.io.files import base, below_shared_folder
from unieval.readers.io.text_lines import NUMBER, Lines, split_lines
from unieval.readers.keys import as_key, factorize
from unieval.readers.raw import RawAnnotations, class_columns

_CLASS_FILE = re.compile(r"(?:comp\d+_)?(?:[0-9a-f-]{36}_)?det_[a-z]+\d*_(.+)\.txt", re.IGNORECASE)
_ANNOTATION = re.compile(rf"\s*\Z|\s*\d+\s*\Z|.*[ \t]{NUMBER}(?:\s|\Z)|\s*#.*\n", re.IGNORECASE)
_HAS_BOX = re.compile(rf"(?:[ \t]+{NUMBER}){{4}}")
_BOX_LINE = re.compile(rf"^.*?\S(?:[ \t]+{NUMBER}){{4}}", re.MULTILINE)


def _recognises(opening: Opening) -> bool:
    first = opening.text.partition("\n")[0]
    has_header = not first.startswith("#") and not _BOX_LINE.match(first) and len(first.split()) > 4
    return opening.ending == ".txt" and _BOX_LINE.search(opening.text[:2000]) is not None and not has_header


def _has_scores(opening: Opening) -> bool:
    numbers = re.findall(rf"(?<=[ \t]){NUMBER}(?!\S)", opening.text.partition("\n")[0])
    if len(numbers) > 9 and (pose := layout_of(np.array([[n.replace(",", ".") for n in numbers]], float))):
        return len(numbers) > pose.length
    is_tracked = len(numbers) == 6 and numbers[5].isdigit() and numbers[4] not in ("0", "1")
    return is_tracked or (len(numbers) % 2 == 1 and not (len(numbers) == 5 and numbers[4] in ("0", "1")))


def _read(request: Request) -> RawAnnotations:
    files = request.files
    texts = {name: files.text(name) for name in request.members}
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
    if (
        not all(stems)
        and set(plain_stems) <= set(request.true_classes)
        and not any(map(str.isdigit, plain_stems))
    ):
        stems = list(plain_stems)
    if texts and all(stems):
        raw = _file_a_class(files.name, lines, stems)
    else:
        raw = _file_an_image(request, lines, list(texts))
    if prose:
        raw.note(f"left out {examples(prose)}, with no annotations in it.")
    return raw


def _file_a_class(source: str, lines: Lines, classes: list[Any]) -> RawAnnotations:
    lines.refuse(lines.count != 5, "expected an image, a score and four corners. Correct the line.")
    boxes = lines.columns(5)[:, 1:]
    return from_class_files(source, "Pascal VOC results", lines, classes, boxes=boxes, box_format="voc")


def _file_an_image(request: Request, lines: Lines, names: list[str]) -> RawAnnotations:
    image_names, is_truth = below_shared_folder(names), request.role == "truth"
    raw = RawAnnotations(
        source=request.files.name,
        format="YOLO",
        where=lines.locator(),
        image=lines.file,
        image_names=[name[:-4] for name in image_names] if is_truth else image_names,
        omits_empty_images=True,
        boxes=lines.columns(4),
        box_format="cxcywh_normalised",
        difficult=lines.difficult,
        **class_columns(_whole(lines)),
    )
    if not len(raw):
        return raw
    if is_truth and (lines.count == 6).all() and np.isin(lines.columns(5)[:, 4], (0, 1)).all():
        raw.format, raw.crowd = "Uni-Evaluator", lines.columns(5)[:, 4] == 1
        return raw
    if read_pose(raw, lines, request):
        return _without_repeats(raw, lines) if is_truth else raw
    if _ends_in_track_ids(lines, request):
        lines = replace(lines, count=lines.count - 1)
        is_in_place = lines.count.max() == 4 and not is_truth
        raw.note(
            "the last number of each line was read as a track's id, and not used.",
            Answer("If it is the score", {"score_position": "last"}) if is_in_place else None,
        )
    if lines.count.max() > 5:
        read_polygons(raw, lines)
    else:
        _read_boxes(raw, lines, request)
    return _without_repeats(raw, lines) if is_truth and raw.format.startswith("YOLO") else raw


def _ends_in_track_ids(lines: Lines, request: Request) -> bool:
    """Ultralytics' trackers end each line with a whole number from 1, after the score if there is one."""
    last = lines.values[lines.start + lines.count - 1]
    if lines.count.min() < 5 or not ((last >= 1) & (last % 1 == 0)).all() or lines.columns(4).max() > 2:
        return False
    if (lines.count != 5).any():
        return bool(last.max() > 1 or (lines.count == 6).all())
    # Scores in percent are whole numbers too, but they tie within an image, and seldom start so low.
    ties = pd.DataFrame({"file": lines.file, "id": last}).duplicated().any()
    is_percent = last.max() <= 100 and (ties or last.min() > 5) and request.role == "predictions"
    return bool(last.max() > 1 and not is_percent and request.options.score_position is None)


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


def _read_boxes(raw: RawAnnotations, lines: Lines, request: Request) -> None:
    count = int(np.bincount(lines.count).argmax())
    lines.refuse(
        lines.count != count, f"the other lines have {count} numbers after the class. Correct this one."
    )
    numbers = lines.columns(count)
    is_normalised = looks_normalised(numbers[:, 1:4]) or not (np.abs(numbers) > 1).any()
    is_paper_layout = base(request.names_file or "") == "meta.json" or request.folder_name == "predicts"
    if count == 5 and request.role == "truth" and not is_normalised and np.isin(numbers[:, 4], (0, 1)).all():
        raw.difficult = numbers[:, 4] == 1
    elif count == 5:
        first_fits, last_fits = (not ((column < 0) | (column > 1)).any() for column in numbers.T[[0, 4]])
        if request.role == "predictions" and request.options.score_position:
            is_first = request.options.score_position == "first"
        elif is_normalised and numbers.max() > 2:
            is_first = numbers[:, 0].max() > numbers[:, 4].max()
        elif is_normalised:
            is_first = is_paper_layout or raw.class_names is not None
        else:
            is_first = first_fits or not last_fits
        raw.score_position = "first" if is_first else "last"
        raw.score, raw.boxes = (
            (numbers[:, 0], numbers[:, 1:]) if is_first else (numbers[:, 4], numbers[:, :4])
        )
    if is_paper_layout:
        raw.format = "Uni-Evaluator"
    if not is_normalised and raw.score_position == "last":
        raw.format, raw.box_format, raw.convention = "Text boxes", "xyxy", "habit"
    elif not is_normalised:
        raw.format, raw.box_format, raw.convention, raw.voc = "Pascal VOC text", "voc", "habit", True


def _without_repeats(raw: RawAnnotations, lines: Lines) -> RawAnnotations:
    assert raw.boxes is not None
    frame = pd.DataFrame(np.column_stack([raw.image, raw.label, raw.boxes]))
    is_repeat = frame.duplicated().to_numpy(copy=True)
    if (raw.shapes or raw.coordinates) and is_repeat.any():  # different shapes can have one bounding box
        rows = np.flatnonzero(frame.duplicated(keep=False))
        points = [lines.values[lines.start[row] :][: lines.count[row]].tobytes() for row in rows]
        is_repeat[rows] = frame.iloc[rows].assign(points=points).duplicated()
    if is_repeat.any():
        raw.note(f"{counted(int(is_repeat.sum()), 'repeated line')} counted once, as in Ultralytics.")
    return raw.keep(~is_repeat)


FORMAT = Format(name="Text", recognises=_recognises, read=_read, has_scores=_has_scores, is_many_files=True)
