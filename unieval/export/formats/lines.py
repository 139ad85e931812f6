"""What the writers of a text file an image share: each label is a line of cells."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property

from unieval.export.editing.text import LineFile, NumberStyle
from unieval.export.formats.writer import Edit, NewShape, Unwritable, WriteJob


class TextLine:
    """Cells, and what stands between them."""

    def __init__(self, text: str, between: str) -> None:
        body = text.strip().rstrip(",;")
        self._before, _, self._after = text.partition(body)
        pieces = re.split(f"({between})", body)
        self.cells, self._gaps = pieces[::2], pieces[1::2]

    def __str__(self) -> str:
        gaps = [*self._gaps, *self._gaps[-1:] * len(self.cells)][: len(self.cells) - 1]
        return self._before + "".join(map(str.__add__, self.cells, [*gaps, self._after]))


class LineWriter(ABC):
    BETWEEN = r"\s+"
    BLANK: str  # what a new line is modelled on if the files have none

    def __init__(self, job: WriteJob) -> None:
        self.job = job

    @abstractmethod
    def relabel(self, line: TextLine, name: str) -> None: ...

    @abstractmethod
    def redraw(self, line: TextLine, shape: NewShape) -> None: ...

    @abstractmethod
    def blank(self, line: TextLine) -> None:
        """Take from a copy of another label's line what was that label's own."""

    def copies(self, file: LineFile, number: int, read: set[int]) -> list[int]:
        """Further lines that were read as the same label as this one."""
        return []

    def numbers(self, values: Iterable[float]) -> list[str]:
        return list(map(self._numbers, values))

    @cached_property
    def _model(self) -> tuple[LineFile, str]:
        """The first label's file and line."""
        job = self.job
        if not len(job.raw):
            return LineFile(b""), self.BLANK
        file = LineFile(job.read(job.file_of(int(job.raw.image[0]))))
        return file, file.lines[job.record(0)]

    @cached_property
    def _numbers(self) -> NumberStyle:
        cells = TextLine(self._model[1], self.BETWEEN).cells
        return NumberStyle.like(self.measures(cells))

    @abstractmethod
    def measures(self, cells: list[str]) -> list[str]:
        """The cells of a line that place its box."""

    def write(self) -> None:
        job = self.job
        for image, edits in job.by_image.items():
            name = job.file_of(image)
            if not job.has_record(image) and name in job.origin.truth.files.entries:
                raise Unwritable(f'the labels of "{job.pictures[image]}" have no file name of their own')
            data = job.read(name) if job.has_record(image) else b""
            file = LineFile(data) if data.strip() else self._model[0].emptied()
            read = set(map(job.record, job.rows_on(image).tolist()))
            numbers = {e: job.record(e.row) for e in edits if e.row is not None}
            same = {edit: [number, *self.copies(file, number, read)] for edit, number in numbers.items()}
            for edit in edits:
                if edit.row is None:
                    self.blank(line := TextLine(self._model[1], self.BETWEEN))
                    file.add(self._edited(line, edit))
                for number in same.get(edit, ()):
                    if edit.removes:
                        del file.lines[number]
                    else:
                        file.lines[number] = self._edited(TextLine(file.lines[number], self.BETWEEN), edit)
            job.written[name] = file.to_bytes()

    def _edited(self, line: TextLine, edit: Edit) -> str:
        if edit.shape is not None:
            self.redraw(line, edit.shape)
        if edit.name is not None:
            self.relabel(line, edit.name)
        return str(line)
