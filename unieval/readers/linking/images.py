"""Which of the truth's images each prediction is for: by name, by id, by a shared key, or by order."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unieval.core.answers import Answer
from unieval.core.errors import AmbiguousInput, InputError
from unieval.core.words import counted, examples
from unieval.readers.io.files import suffix, without_ending
from unieval.readers.keys import as_key, places
from unieval.readers.linking import geometry, names, splits
from unieval.readers.linking.pictures import set_images
from unieval.readers.linking.shared_keys import by_shared_key
from unieval.readers.options import Options
from unieval.readers.raw import RawAnnotations

_BY_ORDER = Answer("Both are in one order", {"match_images_by": "order"})
_NUMBERED = re.compile(r"(?:^|[/\\])([0-9]{1,30})(?:\.\w+)?$")


def find_images(
    truth: RawAnnotations,
    predicted: RawAnnotations,
    by_split: dict[str, np.ndarray],
    sizes: np.ndarray,
    options: Options,
) -> np.ndarray:
    """The truth's row for each of the predictions' images, or -1."""
    if options.split:
        splits.chosen_split(truth, by_split, options.split)
        truth.settled["split"] = options.split
    if not predicted.written_images:
        return np.zeros(0, np.int32)
    way, are_named = options.match_images_by, truth.names_its_images and predicted.names_its_images
    if way is None and _go_side_by_side(truth, predicted):
        way = "order"
    rows = _by_name_or_id(truth, predicted, by_split, sizes, way) if are_named and way != "order" else None
    if way is None and (shared := by_shared_key(truth, predicted, rows, options)) is not None:
        return shared
    if rows is None:
        rows = _by_order(truth, predicted)
        if way is None:
            _ask_unless_order_is_plain(truth, predicted)
    return rows


def _go_side_by_side(truth: RawAnnotations, predicted: RawAnnotations) -> bool:
    """Two lists in memory do, unless both have ids or both have names."""
    if truth.listed_rows is None or predicted.listed_rows is None:
        return False
    if (truth.image_ids and predicted.image_ids) or (truth.image_names and predicted.image_names):
        return False
    if not (truth.names_its_images and predicted.names_its_images):
        return True
    if truth.image_count != predicted.image_count:
        return False
    rows = names.find(predicted.written_images, truth.written_images).rows
    if (rows >= 0).all() and not np.array_equal(rows, truth.listed_rows):
        raise AmbiguousInput(
            f"{predicted.source} have the names of the truth's ids, but in another order.",
            [_BY_ORDER, Answer("An image's id is its name", {"match_images_by": "name"})],
        )
    return True


def _ask_unless_order_is_plain(truth: RawAnnotations, predicted: RawAnnotations) -> None:
    """A loader need not take the images in the order that a file has them in."""
    listed, other = (truth, predicted) if truth.listed_rows is not None else (predicted, truth)
    if listed.listed_rows is None or listed.is_classification or listed.image_count == 1:
        return
    if other.names_its_images:
        raise AmbiguousInput(
            f"{listed.source}: the list does not name its images. They can only be paired by their order, "
            f"which is {examples(other.written_images)} in {other.source}.",
            [_BY_ORDER],
            'Otherwise give each image its "image_id" or "file_name", or list their paths as "images".',
        )


def _by_order(truth: RawAnnotations, predicted: RawAnnotations) -> np.ndarray:
    count, predicted_count = len(truth.written_images), len(predicted.written_images)
    if count != predicted_count:
        raise InputError(
            f"{truth.source} has {counted(count, 'row')}, but {predicted.source} has {predicted_count:,}. "
            "Without image names, rows are matched by their order, so both need the same number."
        )
    is_plain = truth.listed_rows is not None and (predicted.listed_rows is not None or not predicted.columns)
    if not is_plain and (
        truth.names_its_images
        or predicted.names_its_images
        or (truth.columns and predicted.columns and truth.source != predicted.source)
    ):
        predicted.note("images were matched to the truth's by their order.")
    predicted.settled["match_images_by"] = "order"
    return np.arange(count, dtype=np.int32) if truth.listed_rows is None else truth.listed_rows


def _by_name_or_id(
    truth: RawAnnotations,
    predicted: RawAnnotations,
    by_split: dict[str, np.ndarray],
    sizes: np.ndarray,
    way: str | None,
) -> np.ndarray:
    written, true_names = predicted.written_images, truth.written_images
    by_id = places(predicted.image_ids or map(as_key, written), truth.image_ids or ())
    has_names = predicted.image_names is not None and truth.image_names is not None
    is_complete = bool((by_id >= 0).all())
    if way is None and is_complete:
        way = (
            "id"
            if (len(set(true_names)) < len(true_names) if has_names else not _stems_differ_from_ids(truth))
            else None
        )
    if way == "id":
        predicted.settled["match_images_by"] = "id"
        return by_id
    found = _by_name(truth, predicted, by_split, sizes)
    named, numbered = int((found.rows >= 0).sum()), int((by_id >= 0).sum())
    if way == "name" or (has_names and predicted.image_ids is not None):
        numbered = 0  # a file with names of its own has ids of its own
    is_open = min(named, numbered) > 0.9 * max(named, numbered) and not found.collision
    if is_open and not np.array_equal(found.rows, by_id):
        _ask_unless_ids_fit(truth, predicted, by_id, found.rows, sizes)
    if numbered and (numbered >= named or is_open):
        predicted.settled["match_images_by"] = "id"
        return by_id
    found.unambiguous(predicted.source)
    rule = found.rule or "their names" * (not has_names)
    if rule and suffix(written[0]) not in (".txt", ".xml", ".json"):
        predicted.note(f"images were matched to the truth's by {rule}.")
    predicted.settled["match_images_by"] = "name"
    return found.rows


def _ask_unless_ids_fit(
    truth: RawAnnotations,
    predicted: RawAnnotations,
    by_id: np.ndarray,
    by_name: np.ndarray,
    sizes: np.ndarray,
) -> None:
    """A number can be an image's id, which is the literal reading, or its file's name."""
    literal, other = geometry.fits_by_image(truth, predicted, [by_id, by_name], sizes)
    if literal.wins_over(other) >= 4 * other.wins_over(literal) + 3:
        return
    at = int(np.argmax((by_id != by_name) & (by_id >= 0) & (by_name >= 0)))
    true_names = truth.written_images
    raise AmbiguousInput(
        f"{predicted.source}: the image {predicted.written_images[at]} can be the one with that id, "
        f'"{true_names[by_id[at]]}", or the one with that name, "{true_names[by_name[at]]}".',
        [
            Answer("The numbers are the truth's ids", {"match_images_by": "id"}),
            Answer("The numbers are the files' names", {"match_images_by": "name"}),
        ],
    )


def _by_name(
    truth: RawAnnotations, predicted: RawAnnotations, by_split: dict[str, np.ndarray], sizes: np.ndarray
) -> names.Found:
    """Splits can use the same file names, and Ultralytics writes no more than those."""
    written, true_names = predicted.written_images, truth.written_images
    if split := truth.settled.get("split"):
        return _within(written, true_names, by_split[split])
    found = names.find(written, true_names)
    if not found.collision or not by_split:
        return found
    tried = {split: _within(written, true_names, is_in) for split, is_in in by_split.items()}
    counts = {split: (each.rows >= 0).sum() * (not each.collision) for split, each in tried.items()}
    possible = {
        tried[split].rows.tobytes(): split
        for split, count in counts.items()
        if count == max(counts.values()) > 0
    }
    candidates = list(possible.values())
    if len(candidates) > 1 and not truth.is_classification:
        fits = geometry.fits_by_image(truth, predicted, [tried[split].rows for split in candidates], sizes)
        (best, split), (second, _) = sorted(
            zip(fits, candidates, strict=True), key=lambda pair: -pair[0].found
        )[:2]
        if best.is_convincing and best.found >= 2 * second.found + 3:
            candidates = [split]
    if len(candidates) > 1:
        raise AmbiguousInput(
            f"{predicted.source}: its images' names occur in each of the splits {examples(candidates)}.",
            splits.ask_for(candidates),
        )
    if candidates:
        truth.settled["split"] = candidates[0]
    return tried[candidates[0]] if candidates else found


def _within(written: Sequence[str], true_names: Sequence[str], is_in: np.ndarray) -> names.Found:
    rows = np.flatnonzero(is_in)
    found = names.find(written, [true_names[row] for row in rows.tolist()])
    return replace(found, rows=np.where(found.rows >= 0, rows[found.rows], -1).astype(np.int32))


def _stems_differ_from_ids(truth: RawAnnotations) -> bool:
    """Whether a file is named after a number that is not its id."""
    stems = map(_NUMBERED.search, truth.written_images)
    return any(stem and int(stem[1]) != key for stem, key in zip(stems, truth.image_ids or (), strict=False))


def on_true_images(
    truth: RawAnnotations, predicted: RawAnnotations, rows: np.ndarray, has_pictures: bool
) -> tuple[RawAnnotations, np.ndarray]:
    """The predictions on the truth's images, and whether each of those images was predicted on."""
    written, true_names = predicted.written_images, truth.written_images
    if len(predicted) and not (rows >= 0).any():
        ids = (
            f" with the ids {examples(truth.image_ids)}"
            if truth.image_ids and predicted.image_names is None
            else ""
        )
        raise InputError(
            f"{truth.source} and {predicted.source} have no image in common. The truth has "
            f"{examples(true_names)}{ids}, and the predictions have {examples(written)}. Check that both are "
            "for the same images."
        )
    unknown = np.flatnonzero((rows < 0) & (np.bincount(predicted.image, minlength=len(rows)) > 0))
    if len(unknown):
        strays = [written[index] for index in unknown]
        lacked = f"{counted(len(strays), 'image')} that the truth lacks ({examples(strays)})"
        say = predicted.alert if len(unknown) > len(rows) / 2 else predicted.note
        if truth.omits_empty_images and not has_pictures and not truth.settled.get("split"):
            rows = rows.copy()
            rows[unknown] = len(true_names) + np.arange(len(unknown))
            set_images(truth, [*true_names, *map(without_ending, strays)])
            say(f"{lacked} counted as having no objects, since its format lists no empty images.")
        else:
            say(f"left out the predictions for {lacked}.")
    is_predicted = np.zeros(len(truth.written_images), bool)
    is_predicted[rows[rows >= 0]] = True
    linked = replace(predicted, image=rows[predicted.image])
    return (linked.keep(linked.image >= 0) if len(unknown) else linked), is_predicted


def unique_names(truth: RawAnnotations) -> list[str]:
    written = truth.written_images
    uses, keys = Counter(written), truth.image_ids or range(len(written))
    return [f"{name} ({key})" if uses[name] > 1 else name for name, key in zip(written, keys, strict=True)]
