"""Random fixes, and the check that files hold exactly those."""

import numpy as np
import pandas as pd
from pycocotools import mask as rle

import unieval
from unieval.analysis.label_issues.correction import UNKNOWN_SIDE
from unieval.analysis.label_issues.fixes import Fix, Mask
from unieval.geometry.keypoints import Keypoints
from unieval.geometry.masks import Masks
from unieval.geometry.oriented import OrientedBoxes, turned


def fix_of(dataset, row, kind, **fields):
    """An edit by hand to one of a dataset's labels."""
    objects, shapes = dataset.objects, dataset.task.shapes
    return Fix(
        kind=kind,
        image=dataset.images.names[objects.image[row]],
        true_class=dataset.classes.names[objects.label[row]],
        place=int((objects.image[:row] == objects.image[row]).sum()),
        box=tuple(objects.box[row].round(6).tolist()) if dataset.task.has_shapes else None,
        of_masks=shapes is Masks,
        of_oriented=shapes is OrientedBoxes,
        edit=1,
        **fields,
    ).key


def addition(dataset, image, name, **shape):
    kind = "missing_object" if dataset.task.has_shapes else "forgotten_label"
    return Fix(kind=kind, image=dataset.images.names[image], new_class=name, edit=1, **shape).key


def random_mask(random, width, height):
    """Speckled, so that it has holes, islands, and pixels that touch only at a corner."""
    pixels = np.zeros((height, width), np.uint8, order="F")
    left, top = random.integers(0, width - 20), random.integers(0, height - 20)
    pixels[top : top + 20, left : left + 20] = random.random((20, 20)) < random.choice([0.6, 0.97, 1])
    return rle.encode(pixels)


def random_shape(random, dataset, image):
    size = np.nan_to_num([dataset.images.width[image], dataset.images.height[image]], nan=200)
    size = np.ones(2) if dataset.normalised else size
    box = tuple(
        (random.uniform([0.2, 0.2, 0.1, 0.1], [0.5, 0.5, 0.3, 0.3]) * np.tile(size, 2)).round(6).tolist()
    )
    shape = {"new_box": box, "new_area": box[2] * box[3]}
    if dataset.task.shapes is Masks:
        unit = UNKNOWN_SIDE if dataset.normalised else 1
        mask = random_mask(random, *(size * unit).astype(int))
        box, area = tuple((rle.toBbox(mask) / unit).tolist()), float(rle.area(mask) / unit**2)
        return {
            "new_box": box,
            "new_area": area,
            "new_mask": Mask(tuple(mask["size"]), mask["counts"].decode()),
        }
    if dataset.task.shapes is OrientedBoxes:
        corners = turned(box, random.uniform(0, 360))
        bounds = (*corners.min(axis=0).tolist(), *np.ptp(corners, axis=0).tolist())
        return shape | {"new_box": bounds, "new_corners": tuple(corners.ravel().tolist())}
    if dataset.task.shapes is Keypoints:
        count = dataset.objects.shapes.points.shape[1]
        points = np.column_stack([box[:2] + random.random((count, 2)) * box[2:], np.full(count, 2)])
        return shape | {"new_points": tuple(points.ravel().tolist()), "new_area": 0.53 * box[2] * box[3]}
    return shape


def random_fixes(dataset, seed, count=12, new_class="new one"):
    """Of each kind that the task has, also several on one label, and one that empties an image."""
    random, task, objects = np.random.default_rng(seed), dataset.task, dataset.objects
    names = [*dataset.classes.names[: objects.label.max() + 1], *filter(None, [new_class])]
    fixes, plain = [], np.flatnonzero(~objects.crowd)
    for turn, row in enumerate(random.choice(plain, count).tolist()):
        name = names[-1] if turn == 0 else str(random.choice(names))
        if task.is_single_label or turn % 4 == 0:
            fixes.append(fix_of(dataset, row, "wrong_class", new_class=name))
        elif turn % 4 == 1:
            fixes.append(fix_of(dataset, row, "deleted_label"))
        elif turn % 4 == 2 or not task.has_shapes:
            image = int(random.integers(len(dataset.images)))
            shape = random_shape(random, dataset, image) if task.has_shapes else {}
            fixes.append(addition(dataset, image, name, **shape))
        else:
            shape = random_shape(random, dataset, objects.image[row])
            if task.shapes is Keypoints:
                shape |= {"new_box": tuple(objects.box[row].round(6).tolist()), "new_area": None}
            fixes += [
                fix_of(dataset, row, "bad_box", **shape),
                fix_of(dataset, row, "wrong_class", new_class=name),
            ]
    if task.is_multilabel:  # a class that only ever stands alone would be read as "no label"
        fixes += [addition(dataset, 7, name) for name in (names[0], names[-1])]
    emptied = plain[objects.image[plain] == objects.image[random.choice(plain)]]
    return fixes + [fix_of(dataset, row, "deleted_label") for row in emptied if not task.is_single_label]


def labels(dataset):
    """Each label's image, class and box, in an order of their own."""
    objects = dataset.objects
    images = [name.rpartition("/")[2].partition(".")[0] for name in dataset.images.names]
    boxes = np.nan_to_num(objects.box).tolist()
    every = zip(objects.image, objects.label, boxes, objects.crowd, strict=True)
    found = [
        (images[image], dataset.classes.names[label], box) for image, label, box, crowd in every if not crowd
    ]
    return sorted(found, key=lambda label: label[:2])


def assert_same(again, shown):
    """Two evaluations have the same labels and the same metrics."""
    read, wanted = labels(again.dataset), labels(shown.dataset)
    np.testing.assert_equal([label[:2] for label in read], [label[:2] for label in wanted])
    slack = 1e-5 if shown.dataset.normalised else 0.01
    np.testing.assert_allclose([label[2] for label in read], [label[2] for label in wanted], atol=slack)
    pd.testing.assert_series_equal(*(pd.Series(dict(each.metrics())) for each in (again, shown)), atol=1e-9)


def round_trip(evaluation, fixes, predictions, **options):
    """The corrected truth, which is checked to come back in its own format."""
    corrected = evaluation.corrected(fixes)
    assert not any("own format" in note for note in corrected.notes), corrected.notes
    again = unieval.evaluate(corrected.files(), predictions, **options).at(confidence=evaluation.threshold)
    assert again.dataset.reading.truth_format == evaluation.dataset.reading.truth_format
    assert_same(again, corrected.evaluation)
    return corrected
