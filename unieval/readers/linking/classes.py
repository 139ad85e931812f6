"""The truth's classes, and which of them each predicted class is. Names win where there are any."""

from collections import Counter
from collections.abc import Mapping
from itertools import compress

import numpy as np

from unieval.core.answers import Answer
from unieval.core.dataset import Classes
from unieval.core.errors import AmbiguousInput
from unieval.core.words import examples
from unieval.readers import limits
from unieval.readers.keys import places, spelling
from unieval.readers.linking.numbering import OWN_ORDER, Pairs, by_number
from unieval.readers.options import Options
from unieval.readers.raw import RawAnnotations


def name_true_classes(truth: RawAnnotations, options: Options) -> None:
    """Give the truth's class numbers their names, from the list beside them or the user's."""
    truth.tidy_class_names()
    listed = truth.listed_names or options.listed_classes
    if truth.numbers_are_names and listed and set(truth.written_classes) <= set(listed.values()):
        truth.class_names, truth.class_ids = truth.written_classes, None
    if truth.class_names is None and listed:
        ids = truth.class_ids or ()
        truth.is_named_by_user = not truth.listed_names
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


def true_classes(truth: RawAnnotations) -> Classes:
    """Each with a name of its own."""
    names = truth.written_classes
    limits.check(len(names), limits.CLASSES, truth.source, "classes")
    uses = Counter(names)
    if len(uses) < len(names):
        truth.note(
            f"several classes are named {examples(n for n in uses if uses[n] > 1)}; ids tell them apart."
        )
        keys = truth.class_ids or range(len(names))
        names = [f"{name} ({key})" if uses[name] > 1 else name for name, key in zip(names, keys, strict=True)]
    spelled = list(map(spelling, names))
    spellings = Counter(spelled)
    if alike := [name for name, its in zip(names, spelled, strict=True) if spellings[its] > 1]:
        truth.note(f"classes that differ only in spelling were kept apart: {examples(alike, 6)}.")
    ids_are_coco = truth.document is not None and truth.class_ids is not None
    return Classes(
        tuple(names),
        tuple(truth.groups) if truth.groups else None,
        tuple(truth.class_ids or ()) if ids_are_coco else None,
        tuple(map(truth.frequency.get, truth.class_ids or ())) if truth.frequency else None,
    )


def link_classes(
    truth: RawAnnotations, classes: Classes, predicted: RawAnnotations, pairs: Pairs, options: Options
) -> list[str]:
    """The name of each of the predictions' classes. `pairs` holds true and predicted labels that coincide."""
    written, chosen = predicted.written_classes, options.class_mapping
    limits.check(len(written), limits.CLASSES, predicted.source, "classes")
    is_used = predicted.classes_in_use()
    used = list(compress(written, is_used))
    if all(name in chosen for name in used):
        names = written
    elif not (truth.has_classes and predicted.has_classes):
        names = _as_one_class(truth, classes, predicted, used, bool(chosen))
    elif predicted.class_names is not None and not (
        truth.class_names is None and predicted.class_ids is not None
    ):
        names = _by_name(truth, classes, predicted, bool(chosen), is_used)
    else:
        names = by_number(truth, classes, predicted, is_used, pairs, options)
    names = _as_chosen(truth, predicted, names, chosen)
    labelled = {classes.names[label] for label in np.flatnonzero(np.bincount(truth.label)).tolist()}
    if predicted.scores_every_class and len(predicted) and (unscored := sorted(labelled - set(names))):
        predicted.alert(f"no column scores {examples(unscored)}, so the model can never predict that.")
    return names


def _as_chosen(
    truth: RawAnnotations, predicted: RawAnnotations, names: list[str], chosen: Mapping[str, str]
) -> list[str]:
    """A user may call a predicted class what the file does, or by the name that its number was read as."""
    if not chosen:
        return names
    written = predicted.written_classes
    known = {*written, *names, *truth.written_classes, *map(str, truth.class_ids or ())}
    if unused := [key for key in chosen if key not in known]:
        predicted.note(f"the class mapping has {examples(unused)}, but no prediction has such a class.")
    as_written = set(written)
    by_name = {key: name for key, name in chosen.items() if key not in as_written and not key.isdecimal()}
    return [chosen.get(key, by_name.get(name, name)) for key, name in zip(written, names, strict=True)]


def _as_one_class(
    truth: RawAnnotations, classes: Classes, predicted: RawAnnotations, used: list[str], is_settled: bool
) -> list[str]:
    """Where one side names no classes, the other must have only one."""
    labelled = [classes.names[label] for label in np.unique(truth.label).tolist()] or list(classes.names)
    if len(labelled) == 1 and len(used) <= 1:
        return labelled * len(predicted.written_classes)
    if is_settled or not labelled:
        return predicted.written_classes
    if predicted.has_classes:
        mappings = [dict.fromkeys(used, labelled[0])] + [{name: labelled[0]} for name in used]
        titles = ["All of them"] + [f'Only "{name}"' for name in used]
        question = f"{truth.source} names no classes. Which of the predicted ones are its objects?"
    else:
        mappings, titles = [{used[0]: name} for name in labelled], [f'They are "{name}"' for name in labelled]
        question = f"{predicted.source} names no classes, and the truth has several. Which are its boxes?"
    answers = [Answer(title, {"class_mapping": each}) for title, each in zip(titles, mappings, strict=True)]
    raise AmbiguousInput(
        question, [a for a in answers if len(a.options["class_mapping"]) <= 20][:6], classes=(used, labelled)
    )


def _by_name(
    truth: RawAnnotations, classes: Classes, predicted: RawAnnotations, is_settled: bool, is_used: np.ndarray
) -> list[str]:
    written, known = predicted.written_classes, set(classes.names)
    if known.issuperset(written):
        return written
    by_name_and_id = dict(zip(zip(truth.written_classes, truth.class_ids or ()), classes.names))  # noqa: B905
    spellings = Counter(map(spelling, classes.names))
    loosely = {spelling(name): name for name in known if spellings[spelling(name)] == 1}
    ids = predicted.class_ids or written
    names = [
        name if name in known else by_name_and_id.get((name, key)) or loosely.get(spelling(name), name)
        for name, key in zip(written, ids, strict=True)
    ]
    if respelled := [f'{old}" as "{new}' for old, new in zip(written, names, strict=True) if old != new]:
        predicted.note(f"classes were matched in spite of their spelling: {examples(respelled)}.")
    used = list(compress(names, is_used))
    is_unnamed = truth.class_names is None
    if not is_settled and used and len(truth) and known.isdisjoint(used) and (is_unnamed or len(used) > 1):
        raise AmbiguousInput(
            f"{predicted.source} has the classes {examples(used)}, but the truth has "
            f"{examples(classes.names)}.",
            otherwise=OWN_ORDER if is_unnamed else 'Say which is which with the option "class_mapping".',
            classes=(used, classes.names),
        )
    return names
