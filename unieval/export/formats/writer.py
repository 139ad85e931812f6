"""What a format's writer provides, and what it is given."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from unieval.core.errors import InputError
from unieval.readers.boxes import from_xywh
from unieval.readers.formats.format import Request
from unieval.readers.io.files import Entry, base, folder, without_ending
from unieval.readers.keys import Key
from unieval.readers.linking.classes import true_classes
from unieval.readers.origin import Origin
from unieval.readers.raw import RawAnnotations


class Unwritable(InputError):
    """The fixes cannot be put into the truth's own files. The message is the reason."""


@dataclass(frozen=True, eq=False, kw_only=True)
class NewShape:
    """In pixels, or in shares of an image whose size is unknown."""

    box: np.ndarray
    scale: np.ndarray  # the image's width and height, in that unit
    corners: np.ndarray | None = None  # (4, 2), of an oriented box
    mask: Mapping[str, Any] | None = None  # as pycocotools encodes it
    points: np.ndarray | None = None  # (K, 3): keypoints and their visibility
    area: float | None = None  # for COCO's `area`, if that changes

    def numbers(self, box_format: str) -> list[float]:
        return from_xywh(self.box, box_format, self.scale).tolist()


@dataclass(frozen=True, eq=False, kw_only=True)
class Edit:
    """All that changes about one label."""

    image: int  # its place among the images that the files list; past their end if it has no record yet
    row: int | None = None  # as the files were read; None for a new label
    name: str | None = None  # a new class
    shape: NewShape | None = None
    removes: bool = False


@dataclass(eq=False, kw_only=True)
class WriteJob:
    origin: Origin
    raw: RawAnnotations  # the files, freshly read
    request: Request  # by which they were
    edits: list[Edit]
    pictures: dict[int, str]  # each image's name in the dataset, by its place
    images: dict[int, str]  # and its name in the files, which a writer updates if it adds or moves one
    no_label: list[str]  # classes that were read as saying that an image has no label
    written: dict[str, Entry | None] = field(default_factory=dict)  # the files that change; None if one goes
    notes: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)  # what to do, or the files will give other metrics
    more_classes: dict[Key, str] = field(default_factory=dict)  # numbers given to new classes

    @property
    def file(self) -> str:
        """Of a format with one file."""
        return self.origin.truth.members[0]

    def read(self, name: str) -> bytes:
        return self.origin.truth.files.read(name)

    def note(self, text: str) -> None:
        self.notes += [text] * (text not in self.notes)

    @cached_property
    def by_image(self) -> dict[int, list[Edit]]:
        found = defaultdict(list)
        for edit in self.edits:
            found[edit.image].append(edit)
        return dict(found)

    def rows_on(self, image: int) -> np.ndarray:
        order, images = self._by_image
        return order[slice(*images.searchsorted([image, image + 1]))]

    @cached_property
    def _by_image(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.raw.image, kind="stable")
        return order, self.raw.image[order]

    def record(self, row: int) -> int:
        """The number, from 1, of a row's line, table row, task, or object in its image."""
        return int(self.raw.where(row).rpartition(" ")[2])

    @cached_property
    def classes(self) -> dict[str, int]:
        """Each class's place among those that were read."""
        return {name: at for at, name in enumerate(true_classes(self.raw).names)}

    def spelled(self, name: str) -> str:
        """A class as its files name it: without the id that tells namesakes apart."""
        return self.raw.written_classes[self.classes[name]] if name in self.classes else name

    def labels_of(self, image: int) -> list[str]:
        """An image's classes once its edits are made."""
        edits, names = self.by_image.get(image, []), list(self.classes)
        now = {int(row): names[self.raw.label[row]] for row in self.rows_on(image)}
        changed = now | {edit.row: edit.name for edit in edits if edit.row is not None}
        new = [edit.name for edit in edits if edit.row is None]
        return list(dict.fromkeys(filter(None, [*changed.values(), *new])))

    def has_record(self, image: int) -> bool:
        return image < len(self.origin.truth.listed_images)

    def file_of(self, image: int) -> str:
        """Of a format with a file an image. One that has none yet gets it beside its neighbours'."""
        home, files = self._files_by_stem
        if not self.has_record(image):
            picture = self.pictures[image]
            place = self._label_folders.get(folder(picture), "")
            self.images[image] = f"{place}/{base(without_ending(picture))}".lstrip("/")
            return f"{home}{self.images[image]}.txt"
        name = home + self.images[image]
        return files.get(name) or files[without_ending(name)]

    @cached_property
    def _label_folders(self) -> dict[str, str]:
        listed = (image for image in self.pictures if self.has_record(image))
        return {folder(self.pictures[image]): folder(self.images[image]) for image in listed}

    @cached_property
    def _files_by_stem(self) -> tuple[str, dict[str, str]]:
        files = {without_ending(name): name for name in self.origin.truth.members}
        first = self.images[0]
        endings = first, without_ending(first)
        homes = (stem[: -len(end)] for end in endings for stem in files if f"/{stem}".endswith(f"/{end}"))
        return min(homes, key=len), files


@dataclass(frozen=True, kw_only=True)
class Writer:
    formats: tuple[str, ...]  # as their readers report them
    write: Callable[[WriteJob], None]
    keeps_whole_pixels: bool = False  # where all boxes are whole numbers, programs may rely on that
    counts_repeats_once: bool = False
    has_box_beside_mask: bool = False
    has_regions: bool = False  # one record stands for a crowd of each class
