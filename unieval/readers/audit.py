"""Signs that the files are wrong, though the numbers are right for them. Each becomes an alert."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from unieval.core.answers import Answer
from unieval.core.dataset import Annotations, Dataset
from unieval.core.outcomes import Outcome
from unieval.core.reading import Note
from unieval.core.words import counted, examples
from unieval.matching.arrays import rank_in_group
from unieval.readers.boxes import leave_image
from unieval.readers.keys import spelling

_ENOUGH = 20  # images or objects to judge a model by
_NO_VALUE = {"#n/a", "n/a", "nan", "null", "#ref!", "#value!", "#name?", "#div/0!", "?", "-"}


@dataclass(frozen=True, eq=False)
class Matched:
    """A dataset's predictions in falling confidence, as matched at the usual IoU."""

    dataset: Dataset
    order: np.ndarray
    outcome: np.ndarray
    partner: np.ndarray  # the object's row, or -1
    cap: int | None  # the most predictions that COCO's numbers count for an image and class

    @cached_property
    def wanted(self) -> int:
        return int(np.count_nonzero(~self.dataset.objects.ignored))

    @cached_property
    def hits(self) -> np.ndarray:
        return np.flatnonzero(self.outcome == Outcome.CORRECT)


def audit(matched: Matched) -> list[Note]:
    checks = (_copy, _chance, _repeats, _unpredicted_images, _cap, _outside, _areas, _stray_classes)
    if matched.dataset.task.is_dense:  # label maps are audited as they are read, by their pixels
        return []
    return [alert for check in checks for alert in check(matched)]


def _alert(finding: str, answer: Answer | None = None) -> Note:
    return Note(finding, True, answer)


def _copy(matched: Matched) -> Iterator[Note]:
    objects, predictions = matched.dataset.objects, matched.dataset.predictions
    if not matched.dataset.task.has_shapes:
        scores = predictions.class_scores
        has_doubts = scores is not None and bool((scores.max(axis=1) < 1).any())
        is_copy = len(matched.hits) == len(predictions) >= _ENOUGH and not has_doubts
        is_copy &= not matched.dataset.task.is_multilabel or len(matched.hits) == matched.wanted
    else:
        gaps = predictions.box[matched.order[matched.hits]] - objects.box[matched.partner[matched.hits]]
        pixel = 1e-6 if matched.dataset.normalised else 0.01
        same, enough = matched.hits[(np.abs(gaps) <= pixel).all(axis=1)], max(5, 0.95 * matched.wanted)
        if is_copy := len(same) >= enough:  # a model may have been given the true boxes to work in
            rows, found = matched.order[same], matched.partner[same]
            similarity = predictions.shapes.similarity(rows, objects.shapes, found, objects.crowd[found])
            is_copy = int((similarity > 0.98).sum()) >= enough
    if is_copy:
        yield _alert(
            "The predictions equal the ground truth. See that they are a model's, and not a copy of the "
            "labels."
        )


def _chance(matched: Matched) -> Iterator[Note]:
    """Judged on the most confident predictions, as many as there are objects."""
    dataset = matched.dataset
    if dataset.task.is_multilabel:
        yield from _chance_of_labels(matched)
        return
    top = np.flatnonzero(matched.outcome[: 4 * matched.wanted] != Outcome.IGNORED)[: matched.wanted]
    placed = top[np.isin(matched.outcome[top], (Outcome.CORRECT, Outcome.CLASSIFICATION, Outcome.DUPLICATE))]
    if len(top) >= _ENOUGH / 2 and len(placed) < 0.1 * len(top) and len(matched.hits) < 0.5 * matched.wanted:
        yield _alert(
            f"Only {len(placed):,} of the {len(top):,} most confident predictions lie on an object, which is "
            "about chance. See that both sides use the same image sizes and ids, and that x comes before y."
        )
        return
    true, predicted = (
        dataset.objects.label[matched.partner[placed]],
        dataset.predictions.label[matched.order[placed]],
    )
    counts = (np.bincount(labels, minlength=len(dataset.classes)) for labels in (true, predicted))
    right, by_chance = np.count_nonzero(true == predicted), np.dot(*counts) / max(len(placed), 1)
    if len(placed) >= _ENOUGH / 2 and by_chance < 0.95 * len(placed):
        margin = min(2 * np.sqrt(by_chance * (1 - by_chance / len(placed))), 0.25 * (len(placed) - by_chance))
        if right - by_chance <= max(margin, 0.02 * (len(placed) - by_chance)):
            yield _alert(
                f"The class is right in {right:,} of {len(placed):,} predictions, where chance would give "
                f"{by_chance:,.0f}. See that the classes and the images are linked as they should be."
            )


def _chance_of_labels(matched: Matched) -> Iterator[Note]:
    """By chance, a predicted label is right as often as images have it."""
    dataset = matched.dataset
    top = matched.order[: np.count_nonzero(dataset.predicted_images[dataset.objects.image])]
    usual = np.bincount(dataset.objects.label, minlength=len(dataset.classes)) / len(dataset.images)
    chances, right = usual[dataset.predictions.label[top]], np.count_nonzero(matched.hits < len(top))
    by_chance, spread = chances.sum(), np.sqrt((chances * (1 - chances)).sum())
    margin = min(3 * spread, 0.25 * (len(top) - by_chance))
    if len(top) >= _ENOUGH and by_chance < 0.95 * len(top) and right - by_chance <= margin:
        yield _alert(
            f"{right:,} of the {len(top):,} most confident labels are right, where chance would give "
            f"{by_chance:,.0f}. See that the classes and the images are linked as they should be."
        )


def _repeats(matched: Matched) -> Iterator[Note]:
    dataset = matched.dataset
    for rows, score, noun in (
        (dataset.predictions, dataset.predictions.score, "prediction"),
        (dataset.objects, None, "object"),
    ):
        if dataset.task.has_shapes and (count := _count_repeats(rows, score)) >= max(1, len(rows) / 100):
            yield _alert(
                f"{count:,} of the {counted(len(rows), noun)} repeat another exactly. Each counts as "
                f"{'an error' if noun == 'prediction' else 'one more to find'}. See that no file was written "
                "twice."
            )


def _count_repeats(rows: Annotations, score: np.ndarray | None) -> int:
    # Repeats share an image, so a large file is judged on some of its images.
    step = len(rows) // 50_000 + 1
    kept = np.flatnonzero(rows.image % step == 0) if step > 1 else slice(None)
    columns = [each for each in (rows.image, rows.label, rows.box, rows.area, score) if each is not None]
    sample = pd.DataFrame(np.column_stack([column[kept] for column in columns]))
    if not sample.duplicated().mean() >= 0.005:
        return 0
    return int(pd.DataFrame(np.column_stack(columns)).duplicated().sum())


def _unpredicted_images(matched: Matched) -> Iterator[Note]:
    dataset, objects = matched.dataset, matched.dataset.objects
    if not len(dataset.predictions):
        yield _alert("There are no predictions, so everything is missed.")
        return
    counts = np.bincount(objects.image[~objects.ignored], minlength=len(dataset.images))
    is_lacking = (counts > 0) & ~dataset.predicted_images
    lacking, labelled = int(is_lacking.sum()), int(np.count_nonzero(counts))
    if dataset.task.has_shapes:
        # An image is empty when all its objects are missed, as often as those of the other images are.
        missed = _miss_rate(matched, counts, is_lacking)
        expected = (missed ** counts[counts > 0]).sum()
        if lacking <= max(1.5 * expected + 3 * np.sqrt(expected), labelled / 50, 1):
            return
    if lacking:
        beyond = ", which is more than the model's other misses explain" if dataset.task.has_shapes else ""
        yield _alert(
            f"{lacking:,} of the {counted(labelled, 'labelled image')} have no predictions{beyond}. They "
            "count as missed.",
            Answer("If the model was not run on them", {"only_predicted_images": True}),
        )


def _miss_rate(matched: Matched, counts: np.ndarray, is_lacking: np.ndarray) -> float:
    """Of the objects in the images with predictions, allowing for each of those having found something."""
    found = np.bincount(matched.dataset.objects.image[matched.partner[matched.hits]], minlength=len(counts))
    plain = 1 - len(matched.hits) / (counts[~is_lacking].sum() + 1)
    several = (found > 0) & (counts > 1)
    rate = plain
    for _ in range(50 if several.any() else 0):
        rate = min(0.99, 1 - found[several].sum() / (counts[several] / (1 - rate ** counts[several])).sum())
    return float(max(plain, rate))


def _cap(matched: Matched) -> Iterator[Note]:
    predictions, cap = matched.dataset.predictions, matched.cap
    if cap is None or predictions.score is None or np.bincount(predictions.image, minlength=1).max() <= cap:
        return
    group = predictions.image.astype(np.int64) * len(matched.dataset.classes) + predictions.label
    turn = rank_in_group(group[matched.order])
    if cut := int(np.count_nonzero(turn[matched.hits] >= cap)):
        yield _alert(
            f"COCO's numbers count only the best {cap} predictions for an image and class, which leaves out "
            f"{counted(cut, 'correct one')}.",
            Answer("To count them all", {"max_predictions": max(1000, int(turn.max()) + 1)}),
        )


def _outside(matched: Matched) -> Iterator[Note]:
    dataset = matched.dataset
    sizes = np.column_stack([dataset.images.width, dataset.images.height])
    for rows, whose in ((dataset.objects, "true"), (dataset.predictions, "predicted")):
        if dataset.task.has_shapes and len(rows) >= 5:
            step = len(rows) // 5000 + 1
            bounds = np.ones((1, 2)) if dataset.normalised else sizes[rows.image[::step]]
            if (share := leave_image(rows.box[::step], bounds).mean()) > 0.5:
                yield _alert(
                    f"{share:.0%} of the {whose} boxes leave their image. See that they are for images of "
                    "this size, and how their four numbers are written."
                )


def _areas(matched: Matched) -> Iterator[Note]:
    """An area can be a mask's, so it can be well under its box's, but never over."""
    objects = matched.dataset.objects
    if objects.stated_area is None:
        return
    room = (objects.box[:, 2:] + 1).prod(axis=1)
    is_odd = (objects.stated_area > 1.25 * room) | ((objects.stated_area < room / 500) & ~objects.crowd)
    if is_odd.sum() > len(objects) / 10:
        yield _alert(
            f'The "area" of {int(is_odd.sum()):,} of the {counted(len(objects), "object")} does not fit its '
            "box. It decides which are small, medium and large. See that the labels were not resized without "
            "it."
        )


def _stray_classes(matched: Matched) -> Iterator[Note]:
    dataset = matched.dataset
    names = dataset.classes.names
    labels, predicted = (
        np.bincount(rows.label, minlength=len(names)) for rows in (dataset.objects, dataset.predictions)
    )
    rare = [names[row] for row in np.flatnonzero((labels > 0) & (labels <= 2) & (predicted == 0))]
    common: dict[str, list[str]] = defaultdict(list)
    for row in np.flatnonzero(labels > 2) if rare else ():
        for variant in _less_one_letter(spelling(names[row])):
            common[variant].append(names[row])
    slips = {}
    for name in rare:
        near = (other for variant in _less_one_letter(spelling(name)) for other in common.get(variant, ()))
        if meant := next((other for other in near if _is_slip(spelling(name), spelling(other))), None):
            slips[name] = meant
    if empty := [name for name in rare if name.casefold() in _NO_VALUE]:
        yield _alert(f"The class {examples(empty)} looks like an empty cell. Correct or remove its labels.")
    if slips:
        yield _alert(
            f"The class {examples(slips)}, with one or two labels, looks like a misspelling of "
            f"{examples(slips.values())}. It counts as a class of its own."
        )


def _less_one_letter(word: str) -> list[str]:
    return [word, *(word[:at] + word[at + 1 :] for at in range(min(len(word), 60)))]


def _is_slip(word: str, meant: str) -> bool:
    """Of two near words: "class 1" and "class 2", or "cat" and "car", are no slips."""
    digits = ["".join(filter(str.isdigit, each)) for each in (word, meant)]
    is_replaced = len(word) == len(meant) and sorted(word) != sorted(meant)
    is_marked = is_replaced and word[:-1] == meant[:-1] and len(word) > 6  # "type a" and "type b"
    return word == meant or (
        digits[0] == digits[1] and len(meant) >= (5 if is_replaced else 3) and not is_marked
    )
