"""Which of the truth's images are evaluated: all, or the split that the model was run on."""

import numpy as np

from unieval.core.answers import Answer
from unieval.core.errors import InputError
from unieval.core.words import counted, examples
from unieval.readers.io.files import shared_folder
from unieval.readers.linking import names
from unieval.readers.raw import RawAnnotations

_SPLITS = {"train", "val", "valid", "validation", "test"}
_SAYS_NOTHING = {"", ".", "..", "images", "labels"}


def find_splits(truth: RawAnnotations, paths: list[str] | None = None) -> dict[str, np.ndarray]:
    """Whether each image is in each split: as the data set lists them, else by the names of its folders."""
    if truth.image_ids is not None or truth.image_names is None:
        return {}
    written = paths or truth.written_images
    splits = {split: _members(entries, written, truth.home) for split, entries in truth.splits.items()}
    if splits := {split: is_in for split, is_in in splits.items() if is_in.any()}:
        return splits
    folders = [name.rpartition("/")[0] for name in written]
    split_of = {
        place: next((part for part in place.split("/") if part.rstrip("0123456789") in _SPLITS), "")
        for place in set(folders)
    }
    return {
        split: np.array([split_of[place] == split for place in folders])
        for split in sorted(set(split_of.values()) - {""})
    }


def with_label_folders(listed: list[str], renamed: list[str], pictures: list[str | None]) -> list[str]:
    """Images take their pictures' names. Where only one split has pictures, those lack its folder."""
    lost = shared_folder(name for name, picture in zip(listed, pictures, strict=False) if picture)
    return [
        f"{lost}/{name}" if lost and picture else name
        for name, picture in zip(renamed, pictures, strict=True)
    ]


def _members(entries: list[str], written: list[str], home: str) -> np.ndarray:
    is_in = np.zeros(len(written), bool)
    if pictures := [entry for entry in entries if not entry.endswith("/")]:
        rows = names.find(pictures, written, one_to_one=False).rows
        is_in[rows[rows >= 0]] = True
    for entry in entries:
        # The start of the path is where the data set once lay, so only its end can be compared.
        ends = [step for step in entry.split("/") if step not in _SAYS_NOTHING][-1:]
        if entry.endswith("/") and ends:
            is_in |= np.array([f"/{ends[0]}/" in f"/{home}/{name}" for name in written])
    return is_in


def chosen_split(truth: RawAnnotations, splits: dict[str, np.ndarray], split: str) -> np.ndarray:
    if split not in splits:
        has = f"It has {examples(splits, 5)}." if splits else "It has none."
        raise InputError(f'{truth.source} has no split "{split}". {has}')
    return splits[split]


def evaluated_images(
    truth: RawAnnotations, splits: dict[str, np.ndarray], is_predicted: np.ndarray, only_predicted: bool
) -> np.ndarray:
    """`is_predicted` can be longer than the splits, by images that only the predictions name."""
    everything = np.ones(len(is_predicted), bool)
    if only_predicted and is_predicted.any():
        if left_out := int(np.count_nonzero(~is_predicted)):
            truth.note(f"left out {counted(left_out, 'image')} with no predictions, as asked.")
        return is_predicted
    is_known = is_predicted[: max(map(len, splits.values()), default=0)]
    whole = [name for name, is_in in splits.items() if is_known.any() and is_in[is_known].all()]
    split = truth.settled.get("split") or min(whole, key=lambda name: splits[name].sum(), default=None)
    used = [split] if split else [name for name, is_in in splits.items() if is_in[is_known].any()]
    kept = everything.copy()
    if used:
        kept[: len(is_known)] = np.logical_or.reduce([splits[name] for name in used])
    if kept.all() or (is_predicted & ~kept).any():
        return everything
    if split:
        truth.settled["split"] = split
    others = [name for name, is_in in splits.items() if (is_in & ~kept[: len(is_in)]).any()]
    where = f"the split {examples(others)}" if others else "no split"
    truth.note(f"left out {counted(int((~kept).sum()), 'image')} in {where}, which the model was not run on.")
    return kept


def ask_for(splits: list[str]) -> list[Answer]:
    return [Answer(f'The model was run on "{split}"', {"split": split}) for split in splits]
