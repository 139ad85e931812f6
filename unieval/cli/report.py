"""`unieval report`: one HTML file to hand to someone else."""

from dataclasses import replace
from typing import Any

import click

from unieval.cli.compare import precision_option, shared_images_option
from unieval.cli.history import follow
from unieval.cli.inputs import Inputs, command, many_models


@command(many_models)
@click.option(
    "-o", "--output", default="report.html", show_default=True, metavar="FILE", help="Where to write it."
)
@click.option("--brief", is_flag=True, help="Write one A4 page, in everyday words.")
@precision_option
@shared_images_option
def report(inputs: Inputs, output: str, brief: bool, precision: float | None, shared_images: bool) -> None:
    """Write a report on the first model, with a comparison for each further one.

    A folder or a pattern in quotes gives several models. Of more than two, the brief is about the latest and
    the best of the earlier ones.
    """
    from unieval.cli import terminal
    from unieval.evaluation.reports import write_brief_of
    from unieval.export.report import check_destination
    from unieval.readers.several import named_models

    check_destination(output)
    inputs = replace(
        inputs, predictions=list(map(str, named_models(inputs.predictions, inputs.truth).values()))
    )
    if brief and len(inputs.predictions) > 2:
        write_brief_of(output, follow(inputs), precision)
    else:
        (name, first), *others = inputs.models().items()
        how: dict[str, Any] = {"brief": brief, "precision": precision, "shared_images": shared_images}
        with terminal.progress_bar() as progress:
            first.report(output, name=name, others=dict(others), progress=progress, **how)
    terminal.say(f"Wrote {output}")
