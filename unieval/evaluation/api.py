"""`evaluate`: from files, or what is in memory, to an `Evaluation`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from unieval import readers
from unieval.core.errors import refuses_unknown_keywords
from unieval.core.progress import Progress, silent
from unieval.core.reading import Note
from unieval.core.settings import Pairing, Settings
from unieval.core.threshold import Confidence
from unieval.evaluation.core import Evaluation
from unieval.readers.options import Columns

_DEFAULT = Settings()


@refuses_unknown_keywords
def evaluate(
    truth: Any,
    predictions: Any = None,
    *,
    images: Any = None,
    task: str | None = None,
    protocol: str | None = None,
    iou: float = _DEFAULT.iou,
    confidence: "Confidence | None" = None,
    classes: Any = None,
    hierarchy: Any = None,
    metadata: Any = None,
    group: str | None = None,
    embeddings: Any = None,
    image_labels: Any = None,
    training: Any = None,
    training_images: Any = None,
    training_metadata: Any = None,
    training_box_format: str | None = None,
    training_columns: Columns | None = None,
    box_format: str | None = None,
    truth_box_format: str | None = None,
    score_position: str | None = None,
    columns: Columns | None = None,
    truth_columns: Columns | None = None,
    class_mapping: Mapping[str, str] | None = None,
    class_numbering: str | None = None,
    positive_class: str | None = None,
    match_images_by: str | None = None,
    split: str | None = None,
    only_predicted_images: bool = False,
    max_predictions: int | None = None,
    ignore: str | int | Sequence[str | int] | None = None,
    sigmas: float | Sequence[float] | None = None,
    pairing: Pairing = _DEFAULT.pairing,
    min_overlap: float = _DEFAULT.min_overlap,
    class_weight: float = _DEFAULT.class_weight,
    iou_weight: float = _DEFAULT.iou_weight,
    size_tolerance: float = _DEFAULT.size_tolerance,
    shift_tolerance: float = _DEFAULT.shift_tolerance,
    progress: Progress = silent,
) -> Evaluation:
    """Read the ground truth and one model's predictions, and match them.

    Whatever you leave unsaid about the files is recognised from them. Where they can be read in several
    ways, the error names the keywords that settle it.

    Parameters
    ----------
    truth, predictions
        Each is a file, folder or ZIP, a COCO dict or list, a DataFrame, an array or a tensor. Or it is a
        list with an item for each image: a dict with "boxes", "labels" and "scores", Ultralytics' `Results`,
        supervision's `Detections` or an N × 6 array. Or it is a Hugging Face or supervision data set. Without
        `predictions`, `truth` holds both.
    images
        A folder or ZIP of the images, or a list of paths, arrays or PIL images, or a dict of those by name.
    task
        Such as "classification", "detection" or "segmentation". By default, what the files hold.
    protocol
        The rules to score by, such as "coco", "lvis" or "open_images". By default, the truth's own.
    iou
        The overlap that a correct prediction needs.
    confidence
        Predictions with a lower score are dropped. By default, the threshold with the best F1. A mapping
        such as {"person": 0.92}, or a JSON file of one, gives those classes their own.
    classes
        The class names in the order of their ids, or a file of them.
    hierarchy
        Groups of classes: a dict, or a JSON, YAML or table file.
    metadata
        A table with a row for each image.
    group
        The metadata column whose images are not independent, such as "video"; or "folder" or "image".
    embeddings
        An array, or an .npy file, with a row for each image or object.
    image_labels
        Open Images' table of the classes that were verified in each image.
    training
        The training set's labels, in any form that `truth` takes. It tells what is rare from what is hard.
    training_images, training_metadata, training_box_format, training_columns
        As `images`, `metadata`, `truth_box_format` and `truth_columns`, for the training set.
    box_format, truth_box_format
        How the predicted boxes, and the true ones, are written, such as "xyxy".
    score_position
        Whether a line of text has the score "first", before its box, or "last".
    columns, truth_columns
        Which of a table's columns is which, as in {"label": "Tier"}. The second is for the truth alone.
    class_mapping
        The true class that each predicted name or number stands for.
    class_numbering
        How the model numbers its classes, such as "ids+1" or "natural".
    positive_class
        Of two classes, the one that a lone score is for.
    match_images_by
        How predictions find their image: "id", "name" or "order".
    split
        The split of the truth that the model was run on, such as "val".
    only_predicted_images
        Leave out the images that have no predictions.
    max_predictions
        The most predictions that AP counts for an image and class. By default 100, unless the truth has more.
        With LVIS's protocol it is for a whole image, and 300.
        For keypoints, 20.
    sigmas
        For keypoints, OKS's tolerance: one number, or one for each point.
    ignore
        In label maps, the true values or classes that do not count, or "none". By default 255 and "void".
    pairing
        How wrong predictions find their object: "tide" or "paper".
    min_overlap
        The least overlap that pairs a wrong prediction with an object.
    class_weight, iou_weight
        What the same class, and overlap, count for in the choice of that object.
    size_tolerance, shift_tolerance
        Precise means within this factor of the object's area, and this share of its width and height.
    progress
        It is called with the name of each step, and the share that is done.

    Returns
    -------
    Evaluation
        Its `notes` say what was assumed, repaired or left out.

    Raises
    ------
    InputError
        With the file, the record and the cause.

    Examples
    --------
    >>> ev = unieval.evaluate("truth.json", "baseline.json", images="images.zip")
    >>> round(ev.metrics()["AP"], 2)
    0.53
    """
    return evaluation_of(dict(locals()))


def evaluation_of(given: dict[str, Any], notes: Sequence[Note] = ()) -> Evaluation:
    """From the arguments of `evaluate`, by name. `notes` tell what was done to them before."""
    confidence = given.pop("confidence", None)
    settings = Settings(**{name: given.pop(name) for name in Settings.__struct_fields__ if name in given})
    dataset = readers.read(**given)
    if notes:
        dataset = replace(dataset, reading=replace(dataset.reading, notes=(*notes, *dataset.reading.notes)))
    given.get("progress", silent)("Matching", 0.9)
    return Evaluation.of(dataset, settings, confidence)
