"""The text files of DOTA, KITTI and VisDrone."""

from unieval.export.formats.lines import LineWriter, TextLine
from unieval.export.formats.writer import NewShape, Unwritable, WriteJob, Writer
from unieval.geometry.oriented import turned


def _one_word(name: str) -> str:
    if len(name.split()) > 1:
        raise Unwritable(f'its classes cannot have a space in their name, as "{name}" has')
    return name


class _Dota(LineWriter):
    BLANK = "0 0 0 0 0 0 0 0 class 0"

    def measures(self, cells: list[str]) -> list[str]:
        return cells[:8]

    def relabel(self, line: TextLine, name: str) -> None:
        line.cells[8 : len(line.cells) - self._is_flagged(line)] = [name]

    def redraw(self, line: TextLine, shape: NewShape) -> None:
        corners = turned(shape.box, 0) if shape.corners is None else shape.corners
        line.cells[:8] = self.numbers(corners.ravel())

    def blank(self, line: TextLine) -> None:
        if self._is_flagged(line):
            line.cells[-1] = "0"

    def _is_flagged(self, line: TextLine) -> bool:
        """Whether it ends in the digit that says how difficult it is."""
        return len(line.cells) > 9 and len(line.cells[-1]) == 1 and line.cells[-1].isdigit()


class _Kitti(LineWriter):
    # The development kit's own values for what is unknown.
    BLANK = "Car 0.00 3 -10 0.00 0.00 0.00 0.00 -1 -1 -1 -1000 -1000 -1000 -10"

    def measures(self, cells: list[str]) -> list[str]:
        return cells[4:8]

    def relabel(self, line: TextLine, name: str) -> None:
        line.cells[0] = _one_word(name)

    def redraw(self, line: TextLine, shape: NewShape) -> None:
        line.cells[4:8] = self.numbers(shape.numbers(self.job.origin.box_format))
        self.job.note("Only 2D boxes changed. A new label has KITTI's values for an unknown 3D box.")

    def blank(self, line: TextLine) -> None:
        line.cells[:] = self.BLANK.split() + ["1"] * (self.job.raw.score is not None)


class _VisDrone(LineWriter):
    BETWEEN = r"\s*[,;\t]\s*"
    BLANK = "0,0,0,0,1,0,0,0"

    def write(self) -> None:
        if len(TextLine(self._model[1], self.BETWEEN).cells) != len(self.BLANK.split(",")):
            raise Unwritable("its labels belong to tracks in videos")
        super().write()

    def measures(self, cells: list[str]) -> list[str]:
        return cells[:4]

    def relabel(self, line: TextLine, name: str) -> None:
        if name not in self.job.classes:
            raise Unwritable(f'VisDrone has no class "{name}"')
        line.cells[5] = str(self.job.classes[name] + 1)

    def redraw(self, line: TextLine, shape: NewShape) -> None:
        line.cells[:4] = self.numbers(shape.numbers(self.job.origin.box_format))

    def blank(self, line: TextLine) -> None:
        line.cells[:] = self.BLANK.split(",")


def _writer(name: str, lines: type[LineWriter], has_regions: bool) -> Writer:
    def write(job: WriteJob) -> None:
        crowd = job.raw.crowd
        if crowd is not None and any(edit.row is not None and crowd[edit.row] for edit in job.edits):
            raise Unwritable("a fix changes an ignored region for one class, and its files hold it for all")
        lines(job).write()

    return Writer(formats=(name,), write=write, keeps_whole_pixels=True, has_regions=has_regions)


WRITERS = (
    _writer("DOTA", _Dota, False),
    _writer("KITTI", _Kitti, True),
    _writer("VisDrone", _VisDrone, True),
)
