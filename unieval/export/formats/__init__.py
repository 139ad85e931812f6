"""Writing fixes into the truth's own files. A format's writer is a module and a line here."""

from unieval.export.formats import (
    benchmarks,
    class_folders,
    coco,
    cvat,
    image_list,
    label_studio,
    labelme,
    table,
    voc,
    yolo,
)

WRITERS = (
    coco.WRITER,
    *yolo.WRITERS,
    voc.WRITER,
    cvat.WRITER,
    labelme.WRITER,
    label_studio.WRITER,
    *benchmarks.WRITERS,
    table.WRITER,
    image_list.WRITER,
    class_folders.WRITER,
)
