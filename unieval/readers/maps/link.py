"""Joins true and predicted label maps into one dataset."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from unieval.core.answers import Answer
from unieval.core.dataset import Classes, Dataset, Images
from unieval.core.errors import InputError
from unieval.core.progress import Progress
from unieval.core.reading import Note, Reading
from unieval.core.words import counted, examples
from unieval.geometry.regions import NO_CLASS, LabelMaps, sides
from unieval.readers.io.files import Files
from unieval.readers.io.pictures import PictureFiles
from unieval.readers.linking import names
from unieval.readers.linking.pictures import SIZES_CHECKED, size_text
from unieval.readers.maps.cutting import Side, cut_maps
from unieval.readers.maps.decoding import COLOUR, spelled
from unieval.readers.maps.finding import MapSet, image_names
from unieval.readers.maps.shots import shots
from unieval.readers.maps.values import Names, predicted_names, read_class_list, true_legend
from unieval.readers.options import Options
from unieval.tasks.semantic import TASK


def link_maps(
    true: MapSet,
    predicted: MapSet,
    pictures: Files | None,
    classes: Any,
    options: Options,
    progress: Progress,
) -> Dataset:
    if options.protocol:
        raise InputError('Label maps are scored in one way only. Leave out the option "protocol".')
    classes = true.classes if classes is None else classes
    listed = {} if classes is None else read_class_list(classes)
    colours, notes = [value for value in listed if value >= COLOUR], []
    images, partner = true.images, _partners(true, predicted)
    if extra := len(predicted.names) - int(np.count_nonzero(partner >= 0)):
        finding = f"{predicted.source}: left out {counted(extra, 'map')} that the truth lacks."
        notes.append(Note(finding, extra > len(predicted.names) / 2))
    sources = np.flatnonzero((partner >= 0) | (not options.only_predicted_images or not predicted.names))
    if left_out := len(images) - len(sources):
        notes.append(Note(f"Left out {counted(left_out, 'image')} with no predicted map."))
    sizes = np.zeros((len(images), 2), int)
    true_side = Side(true, colours, np.arange(len(images)), sizes)
    predicted_side = Side(predicted, colours, partner, sizes)
    pieces, sketches = cut_maps(true_side, predicted_side, sources.tolist(), progress)

    def first_with(side: int, title: Callable[[int], str]) -> Callable[[int], str]:
        return lambda value: title(int(pieces["source"][pieces[side] == value].iloc[0]))

    is_cityscapes = all(name.endswith("_labelIds.png") for name in true.names)
    values = np.unique(pieces[0]).tolist()
    legend, true_names = true_legend(values, listed, options, first_with(0, true.title), is_cityscapes)
    if not any(true_names.values()):
        raise InputError(f'{true.source}: every pixel is ignored. See the option "ignore".')
    pixels = pieces.groupby([0, 1])["pixels"].sum()
    where = first_with(1, predicted_side.title)
    said, more = predicted_names(pixels, true_names, legend, options, where)
    every = list(dict.fromkeys([*legend.classes, *filter(None, said.values())]))
    maps = _label_maps(true_side, true_names, every), _label_maps(predicted_side, said, every)
    objects, predictions = sides(pieces, maps, sources)

    kept, (width, height) = [images[at] for at in sources], sizes[sources].T.astype(float)
    shown, about_pictures = _pictures(pictures or true.pictures, kept, sizes[sources])
    dataset = Dataset(
        task=TASK,
        images=Images(
            tuple(kept), width, height, is_listed_by_model=partner[sources] >= 0, shot=shots(kept, sketches)
        ),
        classes=Classes(tuple(every)),
        objects=objects,
        predictions=predictions,
        pictures=shown,
    )
    notes += [*legend.notes, *more, *about_pictures, *_audit(dataset)]
    mapping = tuple((spelled(value), name) for value, name in said.items() if name and value >= 0)
    return replace(dataset, reading=Reading(TASK.title, TASK.title, (TASK.name,), mapping, tuple(notes)))


def _partners(true: MapSet, predicted: MapSet) -> np.ndarray:
    """For each true map, its predicted one or -1."""
    partner = np.full(len(true.names), -1)
    if not predicted.names:
        return partner
    if not (true.is_named and predicted.is_named) or len(true.names) == len(predicted.names) == 1:
        if true.is_named != predicted.is_named and len(true.names) > 1:
            raise InputError(
                "The maps have names on one side only. Give the arrays as a dict, by their images' names."
            )
        if len(true.names) != len(predicted.names):
            raise InputError(
                f"{true.source} has {counted(len(true.names), 'map')}, and {predicted.source.lower()} "
                f"{len(predicted.names):,}. Without names they go by their order: give one for each image."
            )
        return np.arange(len(partner))
    rows = names.find(predicted.images, true.images).unambiguous(predicted.source)
    if not (rows >= 0).any():
        raise InputError(
            f"{predicted.source} and {true.source} have no image in common: {examples(predicted.images)} "
            f"against {examples(true.images)}. Name each predicted map as its true one is."
        )
    partner[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
    return partner


def _label_maps(side: Side, by_value: Names, classes: list[str]) -> LabelMaps:
    values = sorted(by_value)
    label: dict[str | None, int] = {None: NO_CLASS} | {name: at for at, name in enumerate(classes)}
    return LabelMaps(side, np.array(values), np.array([label[by_value[v]] for v in values], np.int32))


def _pictures(files: Files | None, images: list[str], sizes: np.ndarray) -> tuple[Any, list[Note]]:
    if files is None:
        return None, []
    available = files.pictures
    found = names.find(images, image_names(available)).picked(available)
    lacking = [image for image, name in zip(images, found, strict=True) if name is None]
    notes = [Note(f"Found no picture for {counted(len(lacking), 'image')}: {examples(lacking)}.")]
    notes *= bool(lacking)
    if not any(found):
        return None, notes
    pictures = PictureFiles(files.only(filter(None, found)), found)
    for at in np.flatnonzero(pictures.found)[:SIZES_CHECKED].tolist():
        if (np.abs(sizes[at] - (size := pictures.size(at))) > 1).any():
            shown, mapped = size_text(size), size_text(sizes[at])
            notes.append(Note(f'The picture "{found[at]}" is {shown}, and its maps are {mapped}.', True))
            break
    return pictures, notes


def _audit(dataset: Dataset) -> Iterator[Note]:
    """Signs that the maps are the wrong ones, counted in pixels."""
    objects, predictions, classes = dataset.objects, dataset.predictions, len(dataset.classes)
    assert objects.weight is not None and predictions.weight is not None and TASK.given_pairs
    if not len(predictions):
        yield Note("There are no predictions, so everything is missed.", True)
        return
    if lacking := int(np.count_nonzero(~dataset.predicted_images)):
        yield Note(
            f"{lacking:,} of the {counted(len(dataset.images), 'image')} have no predicted map. They count "
            "as missed.",
            True,
            Answer("If the model was not run on them", {"only_predicted_images": True}),
        )
    true, weight = objects.label[TASK.given_pairs(dataset)[0]], predictions.weight / predictions.weight.sum()
    right = weight[true == predictions.label].sum()
    by_chance = np.bincount(true, weight, classes) @ np.bincount(predictions.label, weight, classes)
    if (true == predictions.label).all() and len(set(true.tolist())) > 1:
        yield Note("The predictions equal the ground truth. See that they are a model's, and no copy.", True)
    elif len(set(true.tolist())) > 1 and right - by_chance <= 0.02 * (1 - by_chance):
        yield Note(
            f"The class is right in {right:.1%} of the pixels, where chance would give {by_chance:.1%}. See "
            "that the classes and the images are linked as they should be.",
            True,
        )
