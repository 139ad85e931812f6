"""Whether two inputs are label maps, and which of their files are."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unieval.core.answers import Answer
from unieval.core.errors import AmbiguousInput, InputError
from unieval.readers.contents import Contents
from unieval.readers.io.arrays import load_array
from unieval.readers.io.files import (
    Files,
    as_files,
    base,
    below_shared_folder,
    folder,
    is_stored,
    suffix,
    without_ending,
)
from unieval.readers.maps.decoding import decode, from_array
from unieval.readers.options import Options
from unieval.tasks import TASKS, classification, semantic

_SAMPLED, _MOST_VALUES, _LEAST_FLAT = 4, 512, 0.6
_ENDING = re.compile(
    r"[_.-](l|p|m|gt|masks?|labels?|seg|segmentation|pred|predicted|prediction|truth|map|gtFine|gtCoarse|"
    r"labelIds|labelTrainIds|leftImg8bit|img|image|sat)$",
    re.I,
)
_HOLDS_PICTURES = re.compile(r"(images?|imgs?|img_dir|pictures|photos|JPEGImages|leftImg8bit)/", re.I)
_LISTS_CLASSES = re.compile(r".*(class|colou?r|palette|labelmap|names).*\.(txt|csv|json|ya?ml)", re.I)


@dataclass(frozen=True, eq=False)
class MapSet:
    """One side's maps, none of them read yet."""

    source: str
    names: Sequence[str]  # as written
    is_named: bool = True  # otherwise they go by their order
    files: Files | None = None
    arrays: Any = None  # where there are no files
    pictures: Files | None = None  # those beside the maps
    classes: Files | None = None

    @property
    def images(self) -> list[str]:
        return image_names(below_shared_folder(self.names)) if self.files else list(self.names)

    def title(self, at: int) -> str:
        return self.files.title(self.names[at]) if self.files else f"{self.source}, map {self.names[at]}"

    def read(self, at: int, colours: Collection[int]) -> np.ndarray:
        """`colours` are those that have a class."""
        if self.files:
            return decode(self.files, self.names[at], colours)
        return from_array(self.arrays[at], self.title(at))


def image_names(names: Sequence[str]) -> list[str]:
    """Without the endings, such as _mask, that all of them have."""
    stems = [name[: len(name) - len(suffix(name))] for name in names]
    while stems and (found := _ENDING.search(stems[0])) and all(each.endswith(found[0]) for each in stems):
        stems = [each.removesuffix(found[0]) for each in stems]
    return [stem + suffix(name) for stem, name in zip(stems, names, strict=True)]


def find_maps(truth: Any, predictions: Any, options: Options) -> tuple[MapSet, MapSet] | None:
    """Both sides, if they are label maps."""
    is_wanted = TASKS.get(options.task or "") is semantic.TASK
    if (options.task and not is_wanted) or predictions is None:
        return None
    true = _map_set(truth, "The ground truth", is_wanted)
    if true is None:
        return None
    is_flat = len(set(map(folder, true.names))) == 1
    if isinstance(predictions, list | tuple) and not predictions:
        nothing = MapSet("The predictions", [])
        return (true, nothing) if is_wanted or (is_flat and _looks_like_maps(true)) else None
    predicted = _map_set(predictions, "The predictions", is_wanted)
    if predicted is None:
        if is_wanted or (is_flat and not true.pictures and _looks_like_maps(true)):
            raise InputError(
                f"{true.source} holds label maps, and the predictions do not. Give a map for each image, as "
                "PNG files or arrays. If these are pictures to classify, put each in its class's folder."
            )
        return None
    if is_wanted or is_flat or len(set(map(folder, predicted.names))) == 1:
        return true, predicted
    return (true, predicted) if _are_no_class_folders(true, predicted) else None


def _are_no_class_folders(true: MapSet, predicted: MapSet) -> bool:
    """A classifier's folders hold the truth's own pictures, some of them in another class's folder."""
    if not (true.files and predicted.files):
        return _looks_like_maps(true)
    own, theirs = (
        dict(zip(map(without_ending, side.images), side.names, strict=True)) for side in (true, predicted)
    )
    stems, folders = set(map(base, own)), set(map(folder, own))
    if any(base(name) in stems and folder(name) in folders for name in theirs.keys() - own.keys()):
        return False
    shared = sorted(own.keys() & theirs.keys())
    if not shared:
        return _looks_like_maps(true)
    sample = shared[:: len(shared) // 50 + 1]
    are_copies = all(true.files.read(own[name]) == predicted.files.read(theirs[name]) for name in sample)
    if _looks_like_maps(true) != are_copies:
        return not are_copies
    raise AmbiguousInput(
        f"{true.source} and {predicted.source} have files of the same names in the same folders. They could "
        "be label maps, or pictures in a folder a class.",
        [
            Answer("They are label maps", {"task": semantic.TASK.name}),
            Answer("Each folder is a class", {"task": classification.TASK.name}),
        ],
    )


def _looks_like_maps(maps: MapSet) -> bool:
    """A map has few values, and most pixels equal their neighbour."""
    for at in range(0, len(maps.names), len(maps.names) // _SAMPLED + 1):
        try:
            values = maps.read(at, ())
        except InputError:
            return False
        differs = values[:, 1:] != values[:, :-1]
        if differs.sum() > (1 - _LEAST_FLAT) * values.size:
            return False
        if len(np.unique(values[:, 1:][differs])) > _MOST_VALUES:
            return False
    return True


def _map_set(source: Any, title: str, is_expected: bool) -> MapSet | None:
    """What would be the maps, if this side held any."""
    if not is_stored(source):
        return _in_memory(source, title, is_expected)
    files = as_files(source)
    arrays = [name for name in files.entries if suffix(name) == ".npy"]
    if len(files.entries) == len(arrays) == 1:
        return _in_memory(load_array(files, arrays[0]), files.name, is_expected) if _axes(files) > 2 else None
    if arrays and len(arrays) == len(files.entries):
        return _in_files(files, arrays) if _axes(files) > 1 else None
    if not files.pictures or has_annotations(files):
        return None
    # Only a folder that says so holds pictures: a faulty map must be named, and never left out.
    below = zip(files.pictures, below_shared_folder(files.pictures), strict=True)
    pictures = [name for name, own in below if _HOLDS_PICTURES.match(own)]
    maps = _in_files(files, _one_kind(sorted(set(files.pictures) - set(pictures)) or pictures))
    return replace(maps, pictures=files.only(pictures) if pictures else None, classes=class_list(files))


def _axes(files: Files) -> int:
    """Of the first .npy file, from its header."""
    shape = re.search(rb"'shape': \(([\d, ]*)\)", files.head(next(iter(files.entries)), 512))
    return len(re.findall(rb"\d+", shape[1])) if shape else 0


def has_annotations(files: Files) -> bool:
    """Whether there are labels in another format. Cityscapes keeps polygons beside its maps."""
    rest = (name for name in files.entries if not _LISTS_CLASSES.fullmatch(base(name)))
    return bool(
        Contents(files.only(name for name in rest if not name.endswith("_polygons.json"))).annotations
    )


def class_list(files: Files) -> Files | None:
    lists = [name for name in files.entries if _LISTS_CLASSES.fullmatch(base(name))]
    return files.only(lists, base(lists[0])) if len(lists) == 1 else None


def map_folders(files: Files) -> dict[str, list[str]]:
    """The files of each topmost folder that holds maps."""
    by_folder = defaultdict(list)
    for name, below in zip(files.pictures, below_shared_folder(files.pictures), strict=True):
        if not _HOLDS_PICTURES.match(below):
            by_folder[below.partition("/")[0] if "/" in below else ""].append(name)
    return {top: own for top, own in by_folder.items() if _looks_like_maps(_in_files(files, _one_kind(own)))}


def _one_kind(names: list[str]) -> list[str]:
    """Of the several files that Cityscapes has for an image, the one with its classes."""
    kinds = (
        [name for name in names if name.endswith(end)] for end in ("_labelIds.png", "_labelTrainIds.png")
    )
    return next(filter(None, kinds), names)


def _in_files(files: Files, names: list[str]) -> MapSet:
    return MapSet(files.name, names, files=files)


def _in_memory(source: Any, title: str, is_expected: bool) -> MapSet | None:
    """A stack of maps, a list of them, or a mapping from each image's name."""
    if isinstance(source, Mapping):
        names, maps = [str(name) for name in source], list(source.values())
    elif isinstance(source, list | tuple) or getattr(source, "ndim", 0) > 2:
        names, maps = None, source
    elif is_expected and isinstance(source, np.ndarray) and source.ndim == 2:
        names, maps = None, [source]
    else:
        return None
    if not len(maps) or getattr(maps[0], "ndim", 0) < 2 or hasattr(maps[0], "columns"):
        return None
    return MapSet(title, names or [str(at) for at in range(len(maps))], bool(names), arrays=maps)
