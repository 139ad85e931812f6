"""Options that several commands share."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def _as_mapping(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> Any:
    if not all("=" in each for each in given):
        raise click.BadParameter(f"write each as {parameter.metavar}.")
    return dict(each.split("=", 1) for each in given) or None


def _as_columns(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> Any:
    """Several columns can be metadata, or scores for a class."""
    columns = _as_mapping(context, parameter, given)
    for role in {"metadata", "class_scores"} & set(columns or ()):
        columns[role] = [each.partition("=")[2] for each in given if each.partition("=")[0] == role]
    return columns


def _as_confidence(context: click.Context, parameter: click.Parameter, given: str | None) -> Any:
    from unieval.core.threshold import read_confidence

    try:
        return None if given is None else float(given)
    except ValueError:
        return read_confidence(str(given))


def _as_numbers(context: click.Context, parameter: click.Parameter, given: str | None) -> list[float] | None:
    return None if given is None else [click.FLOAT(each, parameter, context) for each in given.split(",")]


def option(name: str, **settings: Any) -> Callable[[Command], Command]:
    """It can also be typed as its keyword is, with underscores."""
    return click.option(*dict.fromkeys([f"--{name}", f"--{name.replace('-', '_')}"]), **settings)


_columns_option = partial(option, multiple=True, metavar="ROLE=HEADER", callback=_as_columns)

_READING = (
    option("images", metavar="PATH", help="Folder or ZIP of the images."),
    option(
        "task",
        metavar="NAME",
        help="Such as detection. By default, what the files hold; keypoints or masks if both have them.",
    ),
    option(
        "protocol", metavar="NAME", help="Such as coco, lvis or open_images. By default, the truth's own."
    ),
    option("iou", type=float, help="Overlap that a correct prediction needs.  [default: 0.5]"),
    option(
        "confidence",
        metavar="NUMBER|FILE",
        callback=_as_confidence,
        help="Drop predictions with a lower score. A JSON file gives one by class.  [default: best F1]",
    ),
    option(
        "pairing",
        type=click.Choice(["tide", "paper"]),
        help="How errors find their object.  [default: tide]",
    ),
    option("min-overlap", type=float, help="The least overlap that pairs an error with an object."),
    option("class-weight", type=float, help="What the same class counts for in choosing that object."),
    option("iou-weight", type=float, help="What overlap counts for in choosing it."),
    option("size-tolerance", type=float, help="An area within this factor of the truth's is precise."),
    option("shift-tolerance", type=float, help="So is a centre within this share of its width and height."),
    option("classes", metavar="PATH", help="Class names, in the order of the class ids."),
    option("hierarchy", metavar="PATH", help="Groups of classes, as JSON, YAML or a table."),
    option("metadata", metavar="PATH", help="A table with a row for each image."),
    option(
        "group",
        metavar="COLUMN",
        help='The metadata column whose images are not independent, such as video; or "folder" or "image".',
    ),
    option("embeddings", metavar="PATH", help="An .npy array with a row for each image or object."),
    option("training", metavar="PATH", help="The training set's labels, in any format."),
    option("training-images", metavar="PATH", help="Its images, unless they lie with its labels."),
    option("training-metadata", metavar="PATH", help="A table with a row for each of its images."),
    option("training-box-format", metavar="NAME", help="How its boxes are written."),
    _columns_option(
        "training-columns", help="Which of its table's columns is which.  [default: as the truth's]"
    ),
    option("image-labels", metavar="PATH", help="Open Images' table of verified classes by image."),
    option("box-format", metavar="NAME", help="How predicted boxes are written, such as xyxy."),
    option("truth-box-format", metavar="NAME", help="How the truth's boxes are written."),
    option(
        "score-position",
        type=click.Choice(["first", "last"]),
        help="Whether a line of text has the score before its box or after it.",
    ),
    _columns_option("columns", help="Which of a table's columns is which, such as label=Tier. Repeatable."),
    _columns_option("truth-columns", help="The same, for the truth's table alone."),
    option(
        "class-mapping",
        multiple=True,
        metavar="PREDICTED=TRUE",
        callback=_as_mapping,
        help="The true class that a predicted name or number stands for. Repeatable.",
    ),
    option(
        "class-numbering", metavar="NAME", help="How the model numbers its classes, such as ids+1 or natural."
    ),
    option("positive-class", metavar="CLASS", help="Of two classes, the one that a lone score is for."),
    option(
        "match-images-by",
        type=click.Choice(["id", "name", "order"]),
        help="How predictions find their image.",
    ),
    option("split", metavar="NAME", help="The split of the truth that the model was run on, such as val."),
    option(
        "only-predicted-images", flag_value=True, default=None, help="Leave out images with no predictions."
    ),
    option(
        "ignore",
        metavar="VALUES",
        help='In label maps, the true values or classes that do not count, such as 0,255; or "none".',
    ),
    option(
        "max-predictions",
        type=int,
        metavar="COUNT",
        help="The most predictions that AP counts for an image and class.  [default: 100; keypoints: 20]",
    ),
    option(
        "sigmas",
        metavar="NUMBERS",
        callback=_as_numbers,
        help="For keypoints, OKS's tolerance: one number, or one for each point with commas between.",
    ),
)


def reading_options(command: Command) -> Command:
    """An option for each keyword of `evaluate`. One that is not given arrives as None."""
    for add in _READING if isinstance(command, click.Command) else reversed(_READING):
        command = add(command)
    return command


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON rather than tables.")
