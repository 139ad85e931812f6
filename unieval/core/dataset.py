"""Ground truth and one model's predictions, as columns. Readers make these; nothing changes them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

import numpy as np
import pandas as pd

from unieval.core.reading import Reading
from unieval.core.shapes import Shapes
from unieval.core.task import ScoringRules, Task

# LVIS's groups of classes, by how many training images have the class.
FREQUENCIES = {"rare": "1 to 10", "common": "11 to 100", "frequent": "over 100"}


@dataclass(frozen=True, eq=False)
class Images:
    """One row an image. Equal confidences rank in this order, which for COCO is by ascending id."""

    names: tuple[str, ...]  # unique
    width: np.ndarray  # float64 pixels; NaN where unknown
    height: np.ndarray
    metadata: pd.DataFrame = field(default_factory=pd.DataFrame)  # one row an image, or no columns
    ids: tuple[int | str, ...] | None = None  # as in the truth's COCO file
    is_listed_by_model: np.ndarray | None = None  # the predictions' files name it, if only to say "nothing"
    shot: np.ndarray | None = None  # equal for frames that the truth shows to be of one scene of a video
    # Where only some classes are labelled in each image, rows of Classes:
    checked: tuple[tuple[int, ...], ...] | None = None  # looked for, besides those that have objects there
    partly_labelled: tuple[tuple[int, ...], ...] | None = None  # not all of their objects are labelled

    def __len__(self) -> int:
        return len(self.names)


@dataclass(frozen=True, eq=False)
class Classes:
    """The truth's classes, then any that are only predicted."""

    names: tuple[str, ...]  # unique
    groups: tuple[tuple[str, ...], ...] | None = None  # each class's ancestors, outermost first
    ids: tuple[int | str | None, ...] | None = None  # as in the truth's COCO file
    frequency: tuple[str | None, ...] | None = None  # one of FREQUENCIES

    def __len__(self) -> int:
        return len(self.names)

    def plus(self, names: tuple[str, ...]) -> "Classes":
        """These, and some that the truth does not know."""
        return replace(
            self,
            names=self.names + names,
            groups=self.groups and self.groups + ((),) * len(names),
            ids=self.ids and self.ids + (None,) * len(names),
            frequency=self.frequency and self.frequency + (None,) * len(names),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Annotations:
    """What objects and predictions share, in file order."""

    image: np.ndarray  # int32 row of Images
    label: np.ndarray  # int32 row of Classes
    weight: np.ndarray | None = None  # int64: how many, such as pixels, each stands for; partners' are equal
    shapes: Shapes

    def __len__(self) -> int:
        return len(self.image)

    @property
    def box(self) -> np.ndarray:
        return self.shapes.box

    @property
    def area(self) -> np.ndarray:
        return self.shapes.area


@dataclass(frozen=True, eq=False, kw_only=True)
class Objects(Annotations):
    """The ground truth."""

    crowd: np.ndarray  # bool
    difficult: np.ndarray  # bool
    group_of: np.ndarray | None = None  # bool: one box around several things, which counts as one object
    stated_area: np.ndarray | None = None  # COCO's `area` field, which decides small, medium and large
    record: np.ndarray | None = None  # position among the annotations of the truth's COCO file
    metadata: pd.DataFrame = field(default_factory=pd.DataFrame)  # one row an object, or no columns

    @property
    def ignored(self) -> np.ndarray:
        """Regions that nobody has to find."""
        return self.crowd | self.difficult | self.shapes.is_blank

    @property
    def groups(self) -> np.ndarray:
        return np.zeros(len(self), bool) if self.group_of is None else self.group_of

    @property
    def holds_several(self) -> np.ndarray:
        """Crowds and groups. A prediction overlaps one by the share of its own area that lies inside."""
        return self.crowd if self.group_of is None else self.crowd | self.group_of


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictions(Annotations):
    """One model's output."""

    score: np.ndarray | None = None  # float64 in [0, 1]
    class_scores: np.ndarray | None = None  # classification: (n, classes) probabilities, float32 or float64


class Pictures(Protocol):
    """The image files, by row of Images. Safe to use from several threads."""

    @property
    def found(self) -> np.ndarray:
        """Whether each image has a file."""

    def read(self, image: int) -> bytes | None:
        """The file's bytes, or None if it is absent or unreadable."""


@dataclass(frozen=True, eq=False)
class Embeddings:
    """The user's own features."""

    values: np.ndarray  # (rows, dimensions)
    per: Literal["image", "object"]


@dataclass(frozen=True, eq=False)
class Training:
    """What the model learned from."""

    labels: "Dataset"  # with no predictions
    repeated: Mapping[str, str]  # by test image, the training image with the same file or the same boxes


@dataclass(frozen=True, eq=False)
class Dataset:
    """Both sides, linked by image and class."""

    task: Task
    images: Images
    classes: Classes
    objects: Objects
    predictions: Predictions
    reading: Reading = field(default_factory=Reading)
    normalised: bool = False  # coordinates are shares of an image whose size is unknown, not pixels
    voc: bool = False  # VOC-style truth, which also gets VOC's mAP
    max_predictions: int | None = None  # the user's own cap for each image and class, in COCO's numbers
    group: str | None = None  # the user's unit of independence: a metadata column, "folder" or "image"
    pictures: Pictures | None = None
    embeddings: Embeddings | None = None
    training: Training | None = None
    coco_truth: Callable[[], bytes] | None = None  # the truth's COCO document as UTF-8, if it was one
    whole_truth: Callable[[], "Dataset"] | None = None  # with every image, where some are not evaluated
    origin: Any = None  # the readers' `Origin`, if the truth came from files

    @property
    def protocols(self) -> list[type[ScoringRules]]:
        """Those in force."""
        return [each for each in self.task.protocols if each.applies_to(self)]

    @property
    def protocol_title(self) -> str:
        """Such as "COCO and Pascal VOC"; empty where there are only plain counts."""
        return " and ".join(each.TITLE for each in self.protocols if each.TITLE)

    @property
    def predicted_images(self) -> np.ndarray:
        """Whether the model is known to have been run on each image."""
        has_predictions = np.bincount(self.predictions.image, minlength=len(self.images)) > 0
        listed = self.images.is_listed_by_model
        return has_predictions if listed is None else has_predictions | listed
