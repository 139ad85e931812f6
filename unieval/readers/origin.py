"""Where a truth came from: enough to read it again when fixes are written back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unieval.readers.io.files import Files
from unieval.readers.options import Options


@dataclass(frozen=True)
class PredictedTags:
    """What the predictions show of whether a tag is a label, or the truth's word for having none."""

    scored: frozenset[str]  # by a column, as `spelling` writes them
    in_company: frozenset[str]  # not always alone, in predictions that list their tags


@dataclass(frozen=True, eq=False)
class TruthFiles:
    files: Files  # all that was given as the truth
    members: Sequence[str]  # those that were read
    names_file: str | None
    listed_images: Sequence[str]  # as the files name them
    listed_objects: int
    predicted_tags: PredictedTags | None = None  # with several labels an image


@dataclass(frozen=True, eq=False, kw_only=True)
class Origin:
    """The truth's files, and what linking made of them."""

    truth: TruthFiles
    options: Options
    box_format: str
    is_expanded: bool  # a protocol has added objects that the files do not list
    image_names: Sequence[str]  # as the dataset names them
    image_rows: np.ndarray  # the place of each among the listed images; past their end if it has no record

    @cached_property
    def place_of(self) -> dict[str, int]:
        return dict(zip(self.image_names, self.image_rows.tolist(), strict=True))
