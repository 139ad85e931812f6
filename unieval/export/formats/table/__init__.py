"""Tables of boxes and of classes: CSV, Excel, Parquet and JSON."""

from unieval.export.formats.table.boxes import write_boxes
from unieval.export.formats.table.classes import write_classes
from unieval.export.formats.table.rows import TableRows
from unieval.export.formats.writer import WriteJob, Writer


def _write(job: WriteJob) -> None:
    rows = TableRows(job)
    (write_classes if job.raw.is_classification else write_boxes)(rows)
    job.written[job.file] = rows.sheet.to_bytes()
    if job.raw.format == "Excel table":
        job.note("The workbook keeps its cells, formulas and formats. Check any charts, pictures or macros.")


WRITER = Writer(
    formats=("CSV table", "Excel table", "Parquet table", "JSON table"), write=_write, keeps_whole_pixels=True
)
