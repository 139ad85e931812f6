"""Which class each of a model's class numbers is.

The literal reading stands unless the truth lacks its numbers, or its writer has several conventions. Only
then do overlaps choose, among the numberings that place every number. If another fits far better, it asks.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress

import numpy as np

from unieval.core.answers import Answer
from unieval.core.dataset import Classes
from unieval.core.errors import AmbiguousInput, InputError
from unieval.core.order import natural_key
from unieval.core.words import counted, examples
from unieval.readers.keys import Key, as_key, spelling
from unieval.readers.options import NUMBERINGS, OFFSETS, Options
from unieval.readers.raw import RawAnnotations

COCO_IDS = tuple(sorted(set(range(1, 91)) - {12, 26, 29, 30, 45, 66, 68, 69, 71, 83}))
VOC_CLASSES = (
    *("aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow", "diningtable"),
    *("dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa", "train", "tvmonitor"),
)
OWN_ORDER = 'Give the class names in the order of their numbers with the option "classes".'
_FEW = 5
_MOST_MAPPED = 30  # classes in a mapping that a message spells out
_ALPHABETS = ("sorted", "natural")
_ULTRALYTICS = ("list", "list+1", "ids", "ids+1", "places", "places+1", "coco91")

Pairs = tuple[np.ndarray, np.ndarray]  # the labels of objects, and of the predictions on them
Table = Mapping[Key, str | None]  # None for a class that the truth lacks


@dataclass(frozen=True, eq=False)
class _Numbering:
    option: str
    names: list[str | None]  # the class that each of the predictions' numbers stands for
    rows: np.ndarray  # that class's row in the truth, or -1
    is_possible: bool  # it has a place for every number in use
    agrees: np.ndarray  # for each pair

    @property
    def order(self) -> str:
        return self.option.removesuffix("+1").removesuffix("-1")

    def __str__(self) -> str:
        return (
            NUMBERINGS[self.order]
            + {"": "", "+1": ", plus 1", "-1": ", minus 1"}[self.option[len(self.order) :]]
        )

    def wins_over(self, other: "_Numbering") -> int:
        return int(np.count_nonzero(self.agrees & ~other.agrees))

    def answer(self) -> Answer:
        return Answer(f"They are {self}", {"class_numbering": self.option})


def by_number(
    truth: RawAnnotations,
    classes: Classes,
    predicted: RawAnnotations,
    is_used: np.ndarray,
    pairs: Pairs,
    options: Options,
) -> list[str]:
    keys, row_of = predicted.class_ids or (), {name: row for row, name in enumerate(classes.names)}
    listed = (
        predicted.listed_names if truth.is_named_by_user else options.listed_classes or predicted.listed_names
    )
    tables = _tables(truth, classes, keys, listed)

    def numbering(order: str, offset: str) -> _Numbering:
        table, shift = tables[order](), OFFSETS[offset]
        wanted = [key - shift if isinstance(key, int) else key for key in keys] if shift else keys
        names = list(map(table.get, wanted))
        rows = np.array([row_of.get(name, -1) for name in names], np.int32)  # type: ignore[arg-type]
        is_possible = bool(np.fromiter(map(table.__contains__, wanted), bool, len(keys))[is_used].all())
        # A list in memory shows only the classes that its images happen to have.
        is_possible |= order + offset == "ids" and truth.listed_rows is not None and truth.class_names is None
        return _Numbering(order + offset, names, rows, is_possible, rows[pairs[1]] == pairs[0])

    def others() -> Iterator[_Numbering]:
        for order in tables:
            for offset in {"ids": OFFSETS, "names": [""], "coco91": [""]}.get(order, ["", "+1"]):
                yield numbering(order, offset)

    if option := options.class_numbering:
        order = option.removesuffix("+1").removesuffix("-1")
        if order not in tables:
            raise InputError(
                f'class_numbering cannot be "{option}" for these files. It can be {", ".join(tables)}.'
            )
        chosen = numbering(order, option[len(order) :])
    else:
        chosen = numbering(next(iter(tables)), "")
        is_guess = chosen.order in _ALPHABETS or truth.numbers_are_names
        if is_guess or not chosen.is_possible or not chosen.agrees.all() or not len(pairs[0]):
            choice = _Choice(predicted, classes, list(others()), is_used, pairs, is_guess)
            chosen = choice.standing(_is_from_ultralytics(predicted), bool(listed or truth.is_named_by_user))
            # A user who has given the model's list, or linked some classes, has answered for the rest.
            if not (options.class_mapping or (listed and chosen.order == "list" and options.listed_classes)):
                choice.ask_if_another_fits(chosen)
    return [
        name or (str(key) if str(key) not in row_of else f"id {key}")
        for name, key in zip(chosen.names, keys, strict=True)
    ]


def _is_from_ultralytics(predicted: RawAnnotations) -> bool:
    """Its JSON names images after their files, and has counted classes from 0 and from 1."""
    return predicted.format == "COCO results" and predicted.settled.get("match_images_by") == "name"


def _tables(
    truth: RawAnnotations, classes: Classes, keys: Sequence[Key], listed: Mapping[Key, str] | None
) -> dict[str, Callable[[], Table]]:
    """The usual ways to number the truth's classes, the literal one first."""
    names = classes.names
    own = dict(zip(truth.class_ids or map(as_key, names), names, strict=True))
    tables: dict[str, Callable[[], Table]] = {}
    if listed and listed != own:
        spelled = {spelling(name): name for name in names} | {name: name for name in names}
        tables["list"] = lambda: {
            key: spelled.get(name) or spelled.get(spelling(name), name) for key, name in listed.items()
        }
    if truth.class_ids is not None or not own.keys().isdisjoint(keys):
        tables["ids"] = lambda: own
    tables["sorted"] = lambda: dict(enumerate(sorted(names)))
    tables["natural"] = lambda: dict(enumerate(sorted(names, key=lambda name: natural_key(name.lower()))))
    tables["places"] = lambda: dict(enumerate(names))
    if truth.class_ids is not None and truth.class_names is not None:
        tables["names"] = lambda: {as_key(name): name for name in names}
    if len(names) == len(COCO_IDS):
        tables["coco91"] = lambda: dict(zip(COCO_IDS, names, strict=True))
    elif truth.document and own and set(own) <= set(COCO_IDS):
        tables["coco80"] = lambda: {place: own.get(key) for place, key in enumerate(COCO_IDS)}
    if set(names) <= set(VOC_CLASSES):
        tables["voc"] = lambda: dict(enumerate(VOC_CLASSES))
    return {order: cache(table) for order, table in tables.items()}


@dataclass(eq=False)
class _Choice:
    predicted: RawAnnotations
    classes: Classes
    numberings: list[_Numbering]  # the literal one first
    is_used: np.ndarray
    pairs: Pairs
    is_guess: bool  # the truth has no numbers to read literally

    def standing(self, is_ultralytics: bool, is_listed: bool) -> _Numbering:
        literal = self.numberings[0]
        # Which alphabet a model used is never for its score to say.
        possible = [
            one
            for one in self.numberings
            if one.is_possible and (one.order == literal.order or one.order not in _ALPHABETS)
        ]
        known = [one for one in possible if is_ultralytics and one.option in _ULTRALYTICS]
        possible = [literal, *known] if literal.is_possible else known or possible
        best = max(possible, key=lambda one: one.agrees.sum(), default=literal)
        wins, losses = best.wins_over(literal), literal.wins_over(best)
        is_whole_list = self.predicted.scores_every_class and len(self.is_used) == len(self.classes)
        # One class alone never beats chance, but boxes that lie on its objects are evidence.
        is_plain = wins and not self.predicted.is_classification and best.agrees.mean() >= 0.9
        is_shown = wins > 2 * losses and (is_plain or self._beats_chance(best))
        if not is_shown and not literal.is_possible and (is_listed or is_whole_list or is_ultralytics):
            usual = ("list", "ids", "places", literal.order)
            best, is_shown = next((one for one in possible if one.order in usual), literal), True
        chosen = best if is_shown else literal
        if chosen is not literal:
            self.predicted.note(
                f"class numbers were read as {chosen}: {self._evidence(chosen, literal, 'that way')}."
            )
        elif literal.order in _ALPHABETS:
            self.predicted.note(f"class numbers were read as {literal}, because the truth has only names.")
        return chosen

    def ask_if_another_fits(self, chosen: _Numbering) -> None:
        rivals = {chosen.rows[self.is_used].tobytes(): chosen}
        for one in sorted(self.numberings, key=lambda one: (-one.agrees.sum(), not one.is_possible)):
            if self._is_rival(one, chosen):
                rivals.setdefault(one.rows[self.is_used].tobytes(), one)
        better, targets = list(rivals.values())[1:3], self._steady_targets()

        def strays(one: _Numbering) -> int:
            return sum(one.rows[key] != row for key, row in targets.items())

        is_alphabet = chosen.order in _ALPHABETS
        judged = np.count_nonzero(np.bincount(self.pairs[1]) >= _FEW)
        is_reordered = strays(chosen) >= (2 if is_alphabet else max(3, judged / 2))
        if better and not (is_reordered and strays(better[0])):
            evidence = self._evidence(better[0], chosen, f"as {better[0]}")
            raise self._ask(
                f"can be read in several ways: {evidence}", [one.answer() for one in (*better, chosen)]
            )
        if is_reordered:
            written, answers = self.predicted.written_classes, [chosen.answer()]
            mapping = {written[key]: self.classes.names[row] for key, row in targets.items()}
            if len(mapping) == self.is_used.sum() <= _MOST_MAPPED:
                answers.append(Answer("Each is the class that it lies on", {"class_mapping": mapping}))
            raise self._ask("follow the objects closely, but in another order than the truth's", answers)
        is_other_list = self.predicted.scores_every_class and len(self.is_used) != len(self.classes)
        if is_alphabet and (not chosen.is_possible or is_other_list):
            raise self._ask("cannot be told from the truth, which has only names", [])

    def _is_rival(self, one: _Numbering, chosen: _Numbering) -> bool:
        wins, losses = one.wins_over(chosen), chosen.wins_over(one)
        is_usual = one.order in (*_ALPHABETS, "places") and one.option.endswith(
            "+1"
        ) == chosen.option.endswith("+1")
        if (
            self.is_guess
            and is_usual
            and one.is_possible
            and chosen.order in (*_ALPHABETS, "ids")
            and len(one.agrees)
        ):
            return wins >= losses
        return wins >= 2 * losses + _FEW and self._beats_chance(one)

    def _evidence(self, one: _Numbering, other: _Numbering, way: str) -> str:
        noun = "image" if self.predicted.is_classification else "object"
        return (
            f"of {counted(len(one.agrees), noun)} checked, {one.agrees.sum():,} get their own class {way}, "
            f"and {other.agrees.sum():,} as {other}"
        )

    def _ask(self, problem: str, answers: list[Answer]) -> AmbiguousInput:
        used = list(compress(self.predicted.written_classes, self.is_used))
        return AmbiguousInput(
            f"{self.predicted.source}: the class numbers ({examples(used)}) {problem}.",
            answers,
            ("Otherwise g" + OWN_ORDER[1:]) if answers else OWN_ORDER,
            (used, self.classes.names),
        )

    def _beats_chance(self, numbering: _Numbering) -> bool:
        """Whether classes agree far more often than if the predicted ones were dealt out at random."""
        true, meant = self.pairs[0], numbering.rows[self.pairs[1]]
        share = np.bincount(true, minlength=len(self.classes) + 1) / max(len(true), 1)  # the last is for -1
        expected, agreeing = share[meant].sum(), numbering.agrees.sum()
        is_perfect = agreeing == len(true) >= 6 and expected < 0.9 * len(true)
        return bool(
            is_perfect or agreeing - expected >= max(0.2 * (len(true) - expected), 3 * np.sqrt(expected), 3)
        )

    def _steady_targets(self) -> dict[int, int]:
        """For each predicted class that steadily lies on one of the truth's, that one."""
        true, predicted = self.pairs
        cells, counts = np.unique(predicted.astype(np.int64) * len(self.classes) + true, return_counts=True)
        key, target = np.divmod(cells, max(len(self.classes), 1))
        share, usual = counts / np.bincount(predicted)[key], np.bincount(true)[target] / max(len(true), 1)
        is_steady = (counts >= _FEW) & (share >= np.clip(np.minimum(4 * usual, 0.6 + usual / 2), 0.5, None))
        return dict(zip(key[is_steady].tolist(), target[is_steady].tolist(), strict=True))
