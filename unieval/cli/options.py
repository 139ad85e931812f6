"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def _as_mapping(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    if not all("=" in each for each in given):
        raise click.BadParameter(f"write each as {option.metavar}.")
    return dict(each.split("=", 1) for each in given) or None


_READING = (
    click.option("--images", metavar="PATH", help="Folder or ZIP of the images."),
    click.option(
        "--task",
        type=click.Choice(["classification", "detection", "segmentation"]),
        help="By default, what the files hold; masks if both sides have them.",
    ),
    click.option("--iou", type=float, help="Overlap that a correct prediction needs.  [default: 0.5]"),
    click.option("--confidence", type=float, help="Drop predictions with a lower score.  [default: best F1]"),
    click.option(
        "--pairing",
        type=click.Choice(["tide", "paper"]),
        help="How errors find their object.  [default: tide]",
    ),
    click.option("--classes", metavar="PATH", help="Class names, in the order of the class ids."),
    click.option("--hierarchy", metavar="PATH", help="Groups of classes, as JSON, YAML or a table."),
    click.option("--metadata", metavar="PATH", help="A table with a row for each image."),
    click.option("--embeddings", metavar="PATH", help="An .npy array with a row for each image or object."),
    click.option(
        "--box-format", "--box_format", metavar="NAME", help="How predicted boxes are written, such as xyxy."
    ),
    click.option(
        "--class-mapping",
        "--class_mapping",
        multiple=True,
        metavar="PREDICTED=TRUE",
        callback=_as_mapping,
        help="The true class that a predicted name or number stands for. Repeatable.",
    ),
    click.option(
        "--columns",
        multiple=True,
        metavar="ROLE=HEADER",
        callback=_as_mapping,
        help="Which of a table's columns is which, such as label=Tier. Repeatable.",
    ),
    click.option(
        "--only-predicted-images",
        "--only_predicted_images",
        flag_value=True,
        default=None,
        help="Leave out the images that have no predictions.",
    ),
)


def reading_options(command: Command) -> Command:
    """An option for each keyword of `evaluate`. One that is not given arrives as None."""
    for option in reversed(_READING):
        command = option(command)
    return command


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON rather than tables.")
