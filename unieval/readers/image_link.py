"""Which images are evaluated, which file shows each, and which of them each prediction is for."""

from collections import Counter
from dataclasses import replace

import numpy as np

from unieval.model.errors import InputError
from unieval.model.words import counted, examples
from unieval.readers import limits, names
from unieval.readers.pictures import PictureFiles
from unieval.readers.side import Side, as_key, places, take_rows
from unieval.readers.sources import Files, folder, is_picture, shared_folder, suffix

_SPLITS = {"train", "val", "valid", "validation", "test"}


def find_pictures(truth: Side, files: Files | None, is_given: bool) -> list[str | None]:
    """Each image's file. Where the truth has no record for an empty image, its picture adds the image."""
    written = truth.written_images
    limits.check(len(written), limits.IMAGES, truth.source, "images")
    available = files.pictures if files else []
    if not available:
        if is_given and files:
            truth.note(f"{files.name} holds no pictures.")
        return [None] * len(written)
    found = names.find(written, available)
    if found.collision and truth.home:  # splits can share file names; the labels' own folder tells them apart
        found = names.find([f"{truth.home}/{name}" for name in written], available)
    pictures = [available[row] if row >= 0 else None for row in found.rows.tolist()]
    if how := found.loose_match(written, available):
        truth.note(f"pictures were {how}")
    shown = [name for name in pictures if name is not None]
    if len(shown) < len(written) and (shown or is_given):
        lacking = [name for name, picture in zip(written, pictures, strict=True) if picture is None]
        reason = f" ({found.collision})" if found.collision else ""
        truth.note(f"found no picture for {counted(len(lacking), 'image')}: {examples(lacking)}{reason}.")
    if truth.omits_empty_images and shown:
        folders, taken = set(map(folder, shown)), set(shown)
        empty = [name for name in available if folder(name) in folders and name not in taken]
        shared = len(shared_folder(shown))
        pictures += empty
        renamed = [
            name[shared:].lstrip("/") if name and (old is None or not is_picture(old)) else old or ""
            for old, name in zip([*written, *[None] * len(empty)], pictures, strict=True)
        ]
        _set_images(truth, renamed)
        if empty:
            truth.note(f"{counted(len(empty), 'picture')} with no labels counted as having no objects.")
    return pictures


def _set_images(truth: Side, image_names: list[str]) -> None:
    """Rename the truth's images, and add to their end."""
    if truth.sizes is not None:
        truth.sizes = np.vstack([truth.sizes, np.full((len(image_names) - len(truth.sizes), 2), np.nan)])
    truth.image_names = image_names
    truth.image_metadata = take_rows(truth.image_metadata, np.arange(len(image_names)))


def image_readings(truth: Side, side: Side) -> list[tuple[np.ndarray, str]]:
    """The truth's row for each of the predictions' images, and how it was found. The likeliest way first."""
    true_names, written = truth.written_images, side.written_images
    if any(one.image_names is None and one.image_ids is None for one in (truth, side)):
        if len(written) != len(true_names):
            raise InputError(
                f"{truth.source} has {counted(len(true_names), 'row')}, but {side.source} has "
                f"{len(written):,}. "
                "Without image names, rows are matched by their order, so both need the same number."
            )
        is_mixed = truth.image_names is not None or side.image_names is not None
        return [(np.arange(len(written), dtype=np.int32), "their order" * is_mixed)]
    by_id = places(side.image_ids or map(as_key, written), truth.image_ids or ())
    has_names = side.image_names is not None and truth.image_names is not None
    if has_names and len(set(true_names)) < len(true_names) and (by_id >= 0).all():
        return [(by_id, "")]
    if not has_names and (by_id >= 0).all() and not _stems_differ_from_ids(truth):
        return [(by_id, "")]
    found = names.find(written, true_names)
    is_file_an_image = bool(written) and suffix(written[0]) in (".txt", ".xml", ".json")
    by_name = (found.rows, "" if is_file_an_image else found.rule or "their names" * (not has_names))
    named, numbered = int((found.rows >= 0).sum()), int((by_id >= 0).sum())
    if has_names and side.image_ids is not None:
        numbered = 0  # a file with names of its own has ids of its own
    if numbered and numbered >= named:
        is_open = named == numbered and not found.collision and not np.array_equal(found.rows, by_id)
        return [(by_id, ""), by_name] if is_open else [(by_id, "")]
    found.unambiguous(side.source)
    return [by_name, (by_id, "")] if numbered > named / 2 else [by_name]


def _stems_differ_from_ids(truth: Side) -> bool:
    """Whether a file is named after a number that is not its id, as judged on a few."""
    step = len(truth.image_ids or ()) // 50 + 1
    stems = [
        names.without_ending(name).replace("\\", "/").rpartition("/")[2]
        for name in truth.written_images[::step]
    ]
    ids = (truth.image_ids or ())[::step]
    return any(
        stem.isdigit() and stem.lstrip("0") != str(key).lstrip("0")
        for stem, key in zip(stems, ids, strict=False)
    )


def link_images(
    truth: Side, side: Side, rows: np.ndarray, rule: str, has_pictures: bool
) -> tuple[Side, np.ndarray]:
    """The predictions on the truth's images, and whether each of those images was predicted on."""
    written, true_names = side.written_images, truth.written_images
    if len(side) and not (rows >= 0).any():
        ids = (
            f" with the ids {examples(truth.image_ids)}"
            if truth.image_ids and side.image_names is None
            else ""
        )
        raise InputError(
            f"{truth.source} and {side.source} have no image in common. The truth has "
            f"{examples(true_names)}{ids}, "
            f"and the predictions have {examples(written)}. Check that both are for the same images."
        )
    if rule:
        side.note(f"images were matched to the truth's by {rule}.")
    unknown = np.flatnonzero((rows < 0) & (np.bincount(side.image, minlength=len(rows)) > 0))
    if len(unknown):
        strays = [written[index] for index in unknown]
        lacked = f"{counted(len(strays), 'image')} that the truth lacks ({examples(strays)})"
        if truth.omits_empty_images and not has_pictures:
            rows = rows.copy()
            rows[unknown] = len(true_names) + np.arange(len(unknown))
            _set_images(truth, [*true_names, *map(names.without_ending, strays)])
            side.note(f"{lacked} counted as having no objects, since its format lists no empty images.", True)
        else:
            side.note(f"left out the predictions for {lacked}.", True)
    is_predicted = np.zeros(len(truth.written_images), bool)
    is_predicted[rows[rows >= 0]] = True
    linked = replace(side, image=rows[side.image])
    return (linked.keep(linked.image >= 0) if len(unknown) else linked), is_predicted


def image_sizes(truth: Side, side: Side, rows: np.ndarray, pictures: PictureFiles | None) -> np.ndarray:
    """Each image's width and height: from the truth, else its picture, else the predictions."""
    sizes = np.full((len(truth.written_images), 2), np.nan)
    if truth.sizes is not None:
        is_size = ((truth.sizes > 0) & np.isfinite(truth.sizes)).all(axis=1)
        sizes[is_size] = truth.sizes[is_size]
    if pictures and not truth.is_classification:
        for image in np.flatnonzero(np.isnan(sizes[:, 0])).tolist():
            sizes[image] = pictures.size(image)
    if side.sizes is not None:
        is_needed = (
            (rows >= 0) & np.isnan(sizes[rows, 0]) & ((side.sizes > 0) & np.isfinite(side.sizes)).all(axis=1)
        )
        sizes[rows[is_needed]] = side.sizes[is_needed]
    return sizes


def note_other_sizes(side: Side, rows: np.ndarray, sizes: np.ndarray) -> None:
    if side.sizes is None or len(side.sizes) != len(rows):
        return
    differs = (rows >= 0) & ((side.sizes > 0) & (np.abs(side.sizes - sizes[rows]) > 1)).any(axis=1)
    if differs.any():
        side.note(
            f"it gives {counted(int(differs.sum()), 'image')} another size than the truth "
            "does. Boxes were not "
            "rescaled: if the model saw resized images, export its boxes at the original size."
        )


def evaluated_images(truth: Side, is_predicted: np.ndarray, only_predicted: bool) -> np.ndarray:
    """Whether each image is evaluated: all, less any whole split that the model was not run on."""
    if only_predicted and is_predicted.any():
        if left_out := int(np.count_nonzero(~is_predicted)):
            truth.note(f"left out {counted(left_out, 'image')} with no predictions, as asked.", True)
        return is_predicted
    if truth.image_ids is None and is_predicted.any() and not is_predicted.all():
        splits = np.array([_split(name) for name in truth.written_images])
        unused = set(splits) - set(splits[is_predicted]) - {""}
        if unused and all(splits[is_predicted]):
            truth.note(f"left out the split {examples(sorted(unused))}, which has no predictions.", True)
            return ~np.isin(splits, list(unused))
    return np.ones(len(is_predicted), bool)


def _split(name: str) -> str:
    return next((part for part in name.split("/")[:-1] if part.rstrip("0123456789") in _SPLITS), "")


def unique_names(truth: Side) -> list[str]:
    written = truth.written_images
    uses, keys = Counter(written), truth.image_ids or range(len(written))
    return [f"{name} ({key})" if uses[name] > 1 else name for name, key in zip(written, keys, strict=True)]
