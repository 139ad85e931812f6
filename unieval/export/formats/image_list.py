"""A line an image, of its name and its classes' numbers."""

from unieval.export.editing.text import LineFile
from unieval.export.formats.class_lists import class_number
from unieval.export.formats.writer import WriteJob, Writer
from unieval.readers.formats.image_list import LINE, NAME


def _write(job: WriteJob) -> None:
    file = LineFile(job.read(job.file))
    left = {job.images[image]: job.labels_of(image) for image in job.by_image}
    changed = set(left)
    for number, line in list(file.lines.items()):
        if (parts := LINE.fullmatch(line.strip())) and parts[1] in changed:
            if parts[1] not in left:  # the image has a line for each label, and the first now has them all
                del file.lines[number]
                continue
            numbers = (f"{parts[2][:1] or ' '}{class_number(job, name)}" for name in left.pop(parts[1]))
            file.lines[number] = line.rstrip().removesuffix(parts[2]) + "".join(numbers)
    job.written[job.file] = file.to_bytes()


WRITER = Writer(formats=(NAME,), write=_write)
