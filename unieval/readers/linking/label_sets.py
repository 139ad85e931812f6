"""Both sides as several labels an image: which tags there are, and which of them means "none"."""

import re
from dataclasses import replace

import numpy as np

from unieval.core.dataset import Dataset, Predictions
from unieval.core.errors import AmbiguousInput, InputError
from unieval.core.words import examples
from unieval.geometry.tags import Tags
from unieval.readers.formats.label_sets import JOINED, SEVERAL, from_columns
from unieval.readers.keys import spelling
from unieval.readers.linking.numbering import Pairs
from unieval.readers.options import Options
from unieval.readers.origin import PredictedTags
from unieval.readers.raw import RawAnnotations
from unieval.readers.tag_text import separator_of

_NOTHING = re.compile(r"no(ne|thing|(finding|label|tag|class|defect)s?)|normal|negative|empty|background")
_MANY_JOINED = 5  # "tiger shark" can be a class that a model of "tiger" and "shark" lacks
_ENOUGH = 20  # images to judge a numbering by


def are_joined(truth: RawAnnotations, predicted: RawAnnotations, options: Options) -> bool:
    """Whether the predictions' classes show that what was read as the truth's classes are several each."""
    if options.predicted_classes or (options.task and not options.wants_label_sets):
        return False
    if not (truth.is_classification and truth.class_names and predicted.class_names):
        return False
    if (separator := separator_of(truth.class_names, predicted.class_names)) is None:
        return False
    joined = [name for name in truth.class_names if separator in name and name not in predicted.class_names]
    if truth.label_sets or options.task or (predicted.scores_every_class and len(joined) >= _MANY_JOINED):
        return True
    raise AmbiguousInput(
        f"{truth.source} has {examples(joined)}, of which {predicted.source} has only the parts.",
        [SEVERAL, JOINED],
    )


def as_label_sets(
    truth: RawAnnotations, predicted: RawAnnotations, options: Options
) -> tuple[RawAnnotations, RawAnnotations]:
    """Where the truth or the user says so, both sides with a row a label. Otherwise as they are."""
    is_meant = truth.label_sets or options.wants_label_sets
    if not (is_meant and truth.is_classification and (predicted.is_classification or not len(predicted))):
        return truth, predicted
    if "positive_class" in predicted.settled:
        raise InputError(f"{predicted.source} has one score an image. Give a score column for each label.")
    if predicted.class_scores is not None:
        if not options.task and separator_of(predicted.written_classes, truth.written_classes):
            raise AmbiguousInput(
                f"{truth.source} has several labels an image, but {predicted.source} scores combinations.",
                [JOINED],
                "Otherwise give a score column for each label.",
            )
        predicted = from_columns(predicted)
    truth, predicted = (replace(side, label_sets=side.label_sets or "listed") for side in (truth, predicted))
    return _without_none(truth, predicted, options)


def _without_none(
    truth: RawAnnotations, predicted: RawAnnotations, options: Options
) -> tuple[RawAnnotations, RawAnnotations]:
    tags = _predicted_tags(predicted, options)
    truth = replace(truth, files=truth.files and replace(truth.files, predicted_tags=tags))
    if not (none := meaning_none(truth, tags)):
        return truth, predicted
    if all(map(_says_nothing, none)):
        truth.note(f"{examples(none)} always stands alone, so it was read as no label.")
    else:
        truth.alert(
            f"{examples(none)} always stands alone and no column scores it, so it was read as no label. If "
            "it is a label, add its scores."
        )
    return _without(truth, none), _without(predicted, none)


def _predicted_tags(predicted: RawAnnotations, options: Options) -> PredictedTags:
    if predicted.label_sets == "listed":
        in_company = frozenset(predicted.written_classes).difference(_always_alone(predicted))
        return PredictedTags(frozenset(), in_company)
    names = predicted.class_names or (options.listed_classes or {}).values()
    return PredictedTags(frozenset(map(spelling, [*names, *options.class_mapping.values()])), frozenset())


def meaning_none(truth: RawAnnotations, tags: PredictedTags) -> list[str]:
    """A tag that always stands alone, and that no column scores, says that its image has no label."""
    lone = [name for name in _always_alone(truth) if spelling(name) not in tags.scored]
    if (none := list(filter(_says_nothing, lone))) and tags.in_company.isdisjoint(none):
        return none
    is_only_one_unscored = sum(spelling(name) not in tags.scored for name in truth.written_classes) == 1
    return lone if tags.scored and is_only_one_unscored else []


def _says_nothing(tag: str) -> bool:
    return bool(_NOTHING.fullmatch(spelling(tag)))


def _always_alone(raw: RawAnnotations) -> list[str]:
    if raw.class_names is None or raw.label_sets != "listed":
        return []
    in_company = raw.label[np.bincount(raw.image)[raw.image] > 1]
    return [raw.class_names[label] for label in np.setdiff1d(raw.label, in_company).tolist()]


def _without(raw: RawAnnotations, names: list[str]) -> RawAnnotations:
    is_kept = np.array([name not in names for name in raw.written_classes], bool)
    if is_kept.all():
        return raw
    raw, kept = raw.keep(is_kept[raw.label]), np.flatnonzero(is_kept).tolist()
    return replace(
        raw,
        label=(np.cumsum(is_kept) - 1).astype(np.int32)[raw.label],
        class_names=[raw.written_classes[at] for at in kept],
        class_ids=raw.class_ids and [raw.class_ids[at] for at in kept],
        groups=raw.groups and [raw.groups[at] for at in kept],
    )


def telling_pairs(truth: RawAnnotations, predicted: RawAnnotations, images: int) -> Pairs:
    """True labels, each with its image's top prediction: of the images with one label, if they are enough."""
    rising = np.arange(len(predicted)) if predicted.score is None else np.argsort(predicted.score)
    top = np.full(images, -1)
    top[predicted.image[rising]] = predicted.label[rising]
    is_told = top[truth.image] >= 0
    is_alone = is_told & (np.bincount(truth.image)[truth.image] == 1)
    rows = is_alone if np.count_nonzero(is_alone) >= _ENOUGH else is_told
    return truth.label[rows], top[truth.image[rows]]


def one_row_a_label(dataset: Dataset) -> Dataset:
    """By image and class, so that no file's order matters. Of classes mapped to one, the top score holds."""
    predictions, objects = dataset.predictions, dataset.objects
    score = predictions.score
    order = np.arange(len(predictions)) if score is None else np.argsort(-score)
    cells = predictions.image.astype(np.int64) << 32 | predictions.label
    rows = order[np.unique(cells[order], return_index=True)[1]]
    own = np.unique(objects.image.astype(np.int64) << 32 | objects.label, return_index=True)[1]
    flags = np.zeros(len(own), bool)
    return replace(
        dataset,
        objects=replace(
            objects,
            image=objects.image[own],
            label=objects.label[own],
            shapes=Tags.of(len(own)),
            crowd=flags,
            difficult=flags,
        ),
        predictions=Predictions(
            image=predictions.image[rows],
            label=predictions.label[rows],
            score=None if score is None else score[rows],
            shapes=Tags.of(len(rows)),
        ),
    )
