"""Which of the truth's classes each predicted class is.

Names win where there are any. Numbers are read literally unless a usual other numbering agrees with the
objects far better; two classes that merely trade places are a model's confusion, and are never repaired.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from unieval.model.dataset import Classes
from unieval.model.errors import AmbiguousInput, InputError
from unieval.model.words import counted, examples
from unieval.readers import limits
from unieval.readers.side import Key, Side, as_key, places
from unieval.readers.tables import plain

_FEW = 5
_ALPHABETICAL = "places in alphabetical order"

COCO_IDS = tuple(sorted(set(range(1, 91)) - {12, 26, 29, 30, 45, 66, 68, 69, 71, 83}))
VOC_CLASSES = (
    *("aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow", "diningtable"),
    *("dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa", "train", "tvmonitor"),
)


@dataclass(frozen=True, eq=False)
class _Numbering:
    description: str
    names: list[str]  # the class that each of the predictions' classes stands for
    rows: np.ndarray  # that class's row in the truth, or -1


def truth_classes(truth: Side, listed: Mapping[Key, str] | None) -> Classes:
    """The truth's classes, each with a name of its own. Renumbers `truth.label` to match."""
    if truth.class_names is None and listed:
        ids = truth.class_ids or ()
        if not set(ids) <= listed.keys() and all(isinstance(i, int) and i - 1 in listed for i in ids):
            listed = {key + 1: name for key, name in listed.items() if isinstance(key, int)}
            truth.note("classes are numbered from 1, so 1 was given the first name in the list.")
        truth.label = places(ids, listed)[truth.label]
        truth.refuse(
            truth.label < 0, f"its class is not among the {len(listed):,} class names. Complete that list."
        )
        truth.class_ids, truth.class_names = list(listed), list(listed.values())
    elif truth.class_ids is None and listed and set(truth.written_classes) <= set(listed.values()):
        ordered = list(dict.fromkeys(listed.values()))
        truth.label, truth.class_names = places(truth.written_classes, ordered)[truth.label], ordered
    names = truth.written_classes
    limits.check(len(names), limits.CLASSES, truth.source, "classes")
    uses = Counter(names)
    if len(uses) < len(names):
        truth.note(
            f"several classes are named {examples(n for n in uses if uses[n] > 1)}; ids tell them apart."
        )
        keys = truth.class_ids or range(len(names))
        names = [f"{name} ({key})" if uses[name] > 1 else name for name, key in zip(names, keys, strict=True)]
    spellings = Counter(map(_spelling, names))
    if alike := [name for name in names if spellings[_spelling(name)] > 1]:
        truth.note(f"classes that differ only in spelling were kept apart: {examples(alike, 6)}.")
    ids_are_coco = truth.document is not None and truth.class_ids is not None
    return Classes(
        tuple(names),
        tuple(truth.groups) if truth.groups else None,
        tuple(truth.class_ids or ()) if ids_are_coco else None,
    )


def link_classes(
    truth: Side,
    classes: Classes,
    side: Side,
    pairs: tuple[np.ndarray, np.ndarray],
    listed: Mapping[Key, str] | None,
    chosen: Mapping[str, str],
) -> list[str]:
    """The name of each of the predictions' classes. `pairs` holds true and predicted labels that coincide."""
    written = side.written_classes
    limits.check(len(written), limits.CLASSES, side.source, "classes")
    is_used = np.bincount(side.label, minlength=len(written)) > 0
    if side.class_scores is not None:
        is_used[:] = True
    if side.class_names is not None and not (truth.class_names is None and side.class_ids is not None):
        names = _by_name(truth, classes, side, bool(chosen), is_used)
    else:
        numberings = _numberings(truth, classes, side.class_ids or (), listed)
        names = numberings[0].names
        if any(is_in_use and key not in chosen for key, is_in_use in zip(written, is_used, strict=True)):
            try:
                names = _choose(numberings, side, classes, is_used, pairs, bool(listed)).names
            except AmbiguousInput:
                if not chosen:  # a user who has linked some classes has answered for the rest
                    raise
    return _as_chosen(truth, side, names, chosen)


def _as_chosen(truth: Side, side: Side, names: list[str], chosen: Mapping[str, str]) -> list[str]:
    """A user may call a predicted class what the file does, or by the name that its number was read as."""
    written = side.written_classes
    known = {*written, *names, *truth.written_classes, *map(str, truth.class_ids or ())}
    if unused := [key for key in chosen if key not in known]:
        side.note(f"the class mapping has {examples(unused)}, but no prediction has such a class.")
    as_written = set(written)
    by_name = {key: name for key, name in chosen.items() if key not in as_written and not key.isdecimal()}
    return [chosen.get(key, by_name.get(name, name)) for key, name in zip(written, names, strict=True)]


def _by_name(truth: Side, classes: Classes, side: Side, is_settled: bool, is_used: np.ndarray) -> list[str]:
    written, known = side.written_classes, set(classes.names)
    by_name_and_id = dict(zip(zip(truth.written_classes, truth.class_ids or ()), classes.names))  # noqa: B905
    spellings = Counter(map(_spelling, classes.names))
    free = known - set(written)
    loosely = {_spelling(name): name for name in free if spellings[_spelling(name)] == 1}
    ids = side.class_ids or written
    names = [
        name if name in known else by_name_and_id.get((name, key)) or loosely.get(_spelling(name), name)
        for name, key in zip(written, ids, strict=True)
    ]
    if respelled := [f'{old}" as "{new}' for old, new in zip(written, names, strict=True) if old != new]:
        side.note(f"classes were matched in spite of their spelling: {examples(respelled)}.")
    used = [name for name, is_in_use in zip(names, is_used, strict=True) if is_in_use]
    is_unnamed = truth.class_names is None
    if not is_settled and used and len(truth) and known.isdisjoint(used) and (is_unnamed or len(used) > 1):
        raise AmbiguousInput(
            f"{side.source} has the classes {examples(used)}, but the truth has "
            f"{examples(classes.names)}. Give "
            'a list of the class names, or say which is which, with the option "classes".',
            "classes",
            used,
        )
    return names


def _spelling(name: str) -> str:
    return re.sub(r"[\s_]+|(?<=.)-(?=.)|\.$", "", unicodedata.normalize("NFKC", name).casefold())


def _numberings(
    truth: Side, classes: Classes, keys: Sequence[Key], listed: Mapping[Key, str] | None
) -> list[_Numbering]:
    """The usual ways to number the truth's classes, the literal one first."""
    names = classes.names
    own = dict(zip(truth.class_ids or map(as_key, names), names, strict=True))
    tables: dict[str, Mapping[Key, str]] = {}

    def add(description: str, table: Mapping[Key, str]) -> None:
        tables[description] = table
        tables[f"{description}, plus 1"] = {
            key + 1: name for key, name in table.items() if isinstance(key, int)
        }

    if listed and listed != own:
        spelled = {plain(name): name for name in names}
        known = set(names)
        add(
            "places in the list of classes",
            {k: n if n in known else spelled.get(plain(n), n) for k, n in listed.items()},
        )
    if truth.class_ids is not None or not own.keys().isdisjoint(keys):
        add("the truth's ids", own)
        tables["the truth's ids, minus 1"] = {
            key - 1: name for key, name in own.items() if isinstance(key, int)
        }
    if truth.class_ids is not None:
        add("places in the truth's list of classes", dict(enumerate(names)))
        tables["the classes' names"] = {as_key(name): name for name in names}
    if len(names) == len(COCO_IDS):
        tables["COCO's ids, which run to 90"] = dict(zip(COCO_IDS, names, strict=True))
    elif own and set(own) <= set(COCO_IDS):
        add("places among COCO's 80 classes", {n: own[key] for n, key in enumerate(COCO_IDS) if key in own})
    if truth.class_names is not None:
        add(_ALPHABETICAL, dict(enumerate(sorted(names))))
    if set(names) <= set(VOC_CLASSES):
        add("places among Pascal VOC's 20 classes", dict(enumerate(VOC_CLASSES)))
    numberings = []
    for description, table in tables.items():
        meant = [table.get(key, str(key) if str(key) not in names else f"id {key}") for key in keys]
        numberings.append(_Numbering(description, meant, places(meant, names)))
    return numberings


def _choose(
    numberings: list[_Numbering],
    side: Side,
    classes: Classes,
    is_used: np.ndarray,
    pairs: tuple[np.ndarray, np.ndarray],
    is_listed: bool,
) -> _Numbering:
    true, predicted = pairs
    literal = numberings[0]
    agrees = {one: one.rows[predicted] == true for one in numberings}
    unknown = {one: np.count_nonzero(one.rows[is_used] < 0) for one in numberings}
    best = min(numberings, key=lambda one: (-agrees[one].sum(), unknown[one] if agrees[one].any() else 0))
    wins, losses = (np.count_nonzero(agrees[a] & ~agrees[b]) for a, b in ((best, literal), (literal, best)))
    evidence = (
        f"of {counted(len(true), 'object')} checked, {agrees[best].sum():,} get their own "
        "class that way, and "
        f"{agrees[literal].sum():,} as {literal.description}"
    )
    is_guess = literal.description == _ALPHABETICAL  # the truth has no numbers to read literally
    is_impossible = is_guess or unknown[literal] > unknown[best]
    # One class alone never beats chance, but boxes on the objects of the only class there is are evidence.
    is_plain = is_impossible and wins and not side.is_classification and agrees[best].mean() >= 0.9
    is_better = wins > losses and (is_plain or _beats_chance(best, pairs))
    if is_better and (is_guess or not _is_swap(literal, best, is_used)):
        # The alphabet gives the model's numbers only if the truth has every class that the model has.
        is_fragile = best.description.startswith(_ALPHABETICAL)
        is_sound = not (is_fragile and unknown[best]) and len(_strays(best, pairs)) < _many(pairs, 0.25, 2)
        if is_sound and wins >= 4 * losses + (1 if is_impossible else 6):
            side.note(f"class numbers were read as {best.description}: {evidence}.", True)
            return best
        if not is_listed and wins >= 2 * losses + (1 if is_impossible else 5):
            raise _ask(side, is_used, f"may be {best.description} ({evidence}), or in another order")

    strays = _strays(literal, pairs)
    if not is_listed and len(strays) >= _many(pairs, 0.5, 3):
        raise _ask(side, is_used, "follow the objects closely, but in another order than the truth's classes")
    if len(strays) > 1:
        side.note(
            f"objects of {examples(classes.names[row] for row in strays)} are steadily predicted "
            "as another class. "
            'If the model numbers its classes differently, give its order with the option "classes".'
        )
    is_whole_list = side.class_scores is not None and len(is_used) == len(classes)
    if unknown[literal] and (is_listed or is_whole_list):
        complete = next((one for one in numberings if not unknown[one]), literal)
        if complete is not literal and agrees[complete].sum() >= agrees[literal].sum() / 2:
            side.note(f"class numbers were read as {complete.description}, which gives each a class.", True)
            return complete
    if is_guess:
        if unknown[literal] or len(strays) > 2 or (side.class_scores is not None and not is_whole_list):
            raise _ask(side, is_used, "cannot be told from the truth, which has only names")
        side.note(f"class numbers were read as {_ALPHABETICAL}, because the truth has only names.", True)
    return literal


def _ask(side: Side, is_used: np.ndarray, problem: str) -> InputError:
    return AmbiguousInput(
        f"{side.source}: the class numbers {problem}. Give the model's class names in its own order, or say "
        'which number is which class, with the option "classes".',
        "classes",
        [key for key, is_in_use in zip(side.written_classes, is_used, strict=True) if is_in_use],
    )


def _beats_chance(numbering: _Numbering, pairs: tuple[np.ndarray, np.ndarray]) -> bool:
    """Whether classes agree far more often than if the predicted ones were dealt out at random."""
    true, meant = pairs[0], numbering.rows[pairs[1]]
    share = np.bincount(true, minlength=max(meant.max(), true.max()) + 2) / len(true)  # the last is for -1
    expected, agreeing = share[meant].sum(), np.count_nonzero(meant == true)
    is_perfect = agreeing == len(true) >= 6 and expected < 0.9 * len(true)
    return is_perfect or agreeing - expected >= max(0.2 * (len(true) - expected), 3 * np.sqrt(expected), 3)


def _is_swap(literal: _Numbering, other: _Numbering, is_used: np.ndarray) -> bool:
    moved = is_used & (literal.rows != other.rows)
    return (literal.rows[moved] >= 0).all() and len({*literal.rows[moved], *other.rows[moved]}) <= 2


def _strays(numbering: _Numbering, pairs: tuple[np.ndarray, np.ndarray]) -> list[int]:
    """The truth's classes that a predicted class steadily lies on, though it is read as another."""
    true, predicted = pairs
    if not len(true):
        return []
    width = int(true.max()) + 1
    cells, counts = np.unique(predicted.astype(np.int64) * width + true, return_counts=True)
    key, target = np.divmod(cells, width)
    share, usual = counts / np.bincount(predicted)[key], np.bincount(true)[target] / len(true)
    is_steady = (counts >= _FEW) & ((share >= 0.85) | ((share >= 0.5) & (share >= 4 * usual)))
    return np.unique(target[is_steady & (numbering.rows[key] != target)]).tolist()


def _many(pairs: tuple[np.ndarray, np.ndarray], share: float, least: int) -> float:
    """A share of the predicted classes that were seen often enough to judge."""
    return max(least, share * int(np.count_nonzero(np.bincount(pairs[1]) >= _FEW)))
