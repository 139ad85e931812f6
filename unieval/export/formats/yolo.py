"""Lines of a class and numbers: YOLO's boxes, polygons, oriented boxes and poses, and their relatives."""

import re
from functools import cached_property
from itertools import count

import numpy as np

from unieval.export.editing.text import LineFile
from unieval.export.formats import outlines
from unieval.export.formats.class_lists import class_number
from unieval.export.formats.lines import LineWriter, TextLine
from unieval.export.formats.writer import NewShape, WriteJob, Writer
from unieval.geometry.keypoints import Keypoints
from unieval.geometry.oriented import turned
from unieval.readers.io.text_lines import NUMBER

_FIRST_TRACK = 1_000_000  # far from the ids that a tracker gives


class _Text(LineWriter):
    BLANK = "0 0.5 0.5 0.5 0.5"

    def __init__(self, job: WriteJob) -> None:
        super().__init__(job)
        self._tracks = count(_FIRST_TRACK)

    @cached_property
    def _names(self) -> set[str]:
        return set(self.job.raw.written_classes)

    def _class_cells(self, cells: list[str]) -> int:
        """How many cells the class takes: a name can have spaces."""
        if self.job.raw.class_ids is not None:
            return 1
        return max((n for n in range(2, len(cells) - 3) if " ".join(cells[:n]) in self._names), default=1)

    def _start(self, cells: list[str]) -> int:
        return self._class_cells(cells) + (self.job.raw.score_position == "first")

    def _stop(self, cells: list[str]) -> int:
        """Where the shape ends. A score, a flag or a track's id may follow."""
        start, raw = self._start(cells), self.job.raw
        numbers = len(cells) - start - (cells[-1] == "difficult")
        if (points := raw.coordinates.get(Keypoints)) is not None:
            return start + 4 + points.shape[1] * (3 if numbers >= 4 + 3 * points.shape[1] else 2)
        if raw.shapes is None:
            return start + 4
        numbers -= self._is_tracked
        return start + numbers - numbers % 2

    @cached_property
    def _is_tracked(self) -> bool:
        return any("track's id" in note.finding for note in self.job.raw.notes)

    def measures(self, cells: list[str]) -> list[str]:
        return cells[self._start(cells) :][:4]

    def relabel(self, line: TextLine, name: str) -> None:
        is_numbered = self.job.raw.class_ids is not None
        line.cells[: self._class_cells(line.cells)] = [
            str(class_number(self.job, name)) if is_numbered else name
        ]

    def blank(self, line: TextLine) -> None:
        cells, raw = line.cells, self.job.raw
        start, stop = self._start(cells), self._stop(cells)
        rest = ["1" if raw.score is not None else "0" for cell in cells[stop:] if cell != "difficult"]
        if self._is_tracked:
            rest[-1] = str(next(self._tracks))
        if raw.score_position == "first":
            cells[start - 1] = "1"
        cells[start:] = ["0"] * (stop - start if Keypoints in raw.coordinates else 4) + rest

    def redraw(self, line: TextLine, shape: NewShape) -> None:
        cells, raw = line.cells, self.job.raw
        start, stop = self._start(cells), self._stop(cells)
        if raw.shapes is not None:
            cells[start:stop] = self.numbers((self._outline(cells[start:stop], shape) / shape.scale).ravel())
            return
        cells[start : start + 4] = self.numbers(shape.numbers(self.job.origin.box_format))
        if shape.points is not None and Keypoints in raw.coordinates:
            points = shape.points / (*shape.scale, 1) * (shape.points[:, 2:] > 0)
            cells[start + 4 : stop] = self.numbers(points[:, : (stop - start - 4) // len(points)].ravel())
        if raw.format == "Uni-Evaluator" and len(cells) == start + 6 and (shape.scale > 1).all():
            cells[-1] = self.numbers([shape.box[2] * shape.box[3]])[0]

    def _outline(self, old: list[str], shape: NewShape) -> np.ndarray:
        """Ultralytics takes every line of a file for a polygon if any is one, so a box is four corners."""
        if shape.corners is not None:
            return shape.corners
        if shape.mask is not None:
            return outlines.polygon_of(shape)
        if len(old) > 4 and self.job.raw.four_points != "turned":
            self.job.note(outlines.STRETCHED)
            return outlines.stretched([np.reshape(_values(old), (-1, 2))], shape.box)[0]
        if self.job.raw.four_points != "turned":
            self.job.note("Its lines are polygons, so a box was written as its four corners.")
        return turned(shape.box, 0)

    def copies(self, file: LineFile, number: int, read: set[int]) -> list[int]:
        unread = (other for other in file.lines if other > number and other not in read)
        return [
            other for other in unread if self._label(file.lines[other]) == self._label(file.lines[number])
        ]

    def _label(self, line: str) -> list[float | str]:
        cells = line.split()
        return _values(cells[: self._stop(cells)]) if cells else []


def _values(cells: list[str]) -> list[float | str]:
    return [float(cell.replace(",", ".")) if re.fullmatch(NUMBER, cell) else cell for cell in cells]


def _write(job: WriteJob) -> None:
    _Text(job).write()


WRITERS = (
    Writer(
        formats=("YOLO", "YOLO polygons", "YOLO oriented boxes", "YOLO pose"),
        write=_write,
        counts_repeats_once=True,
    ),
    Writer(formats=("Pascal VOC text", "Text boxes", "Uni-Evaluator"), write=_write, keeps_whole_pixels=True),
)
