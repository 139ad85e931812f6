"""How the files were read: what was assumed, what looks wrong, and what each column was taken for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from unieval.core.answers import Answer, Spelling, as_keywords

Role = Literal["truth", "predictions"]

# The options that are about the truth, and so hold for every model of a run.
TRUTH_OPTIONS = (
    "ignore",
    "protocol",
    "truth_box_format",
    "truth_columns",
    "split",
    "sigmas",
    "group",
    "training_box_format",
    "training_columns",
)
# The keywords of the training set's labels, pictures and metadata.
TRAINING_FILES = ("training", "training_images", "training_metadata")
# The files that go with the truth, by their keyword in `read`.
SIDE_FILES = ("images", "classes", "hierarchy", "metadata", "embeddings", "image_labels", *TRAINING_FILES)


@dataclass(frozen=True)
class Note:
    """Something assumed, repaired or left out. An alert says that the files look wrong."""

    finding: str
    is_alert: bool = False
    answer: Answer | None = field(default=None, hash=False)  # for a user who sees it otherwise

    def spelled(self, spelling: Spelling) -> str:
        if self.answer is None:
            return self.finding
        return f"{self.finding} {self.answer.title}: {spelling(self.answer.options)}."

    @property
    def text(self) -> str:
        return self.spelled(as_keywords)


@dataclass(frozen=True)
class TableReading:
    """A table's first columns: the role of each, and its first cells."""

    role: Role
    source: str
    roles: Mapping[str, str]  # by header
    cells: Mapping[str, list[str]]
    headers: tuple[str, ...]  # all of them


@dataclass(frozen=True)
class Reading:
    truth_format: str = ""
    prediction_format: str = ""
    tasks: tuple[str, ...] = ()  # the name of every task that the files allow
    class_mapping: tuple[tuple[str, str], ...] = ()  # a class as the predictions write it, and its name
    notes: tuple[Note, ...] = ()
    tables: tuple[TableReading, ...] = ()
    settled: Mapping[str, Any] = field(default_factory=dict)  # options that leave nothing to infer
    paths: tuple[Path, ...] = ()  # the inputs that were given as paths, resolved
