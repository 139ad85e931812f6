"""Both sides' keypoints in pixels, on the truth's skeleton."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unieval.core.errors import InputError
from unieval.core.reading import Role
from unieval.core.words import counted
from unieval.geometry.batches import by_rows
from unieval.geometry.boxes import bounds_of
from unieval.geometry.keypoints import Keypoints
from unieval.geometry.skeletons import COCO_PERSON, Skeleton
from unieval.readers.boxes import NORMALISED, layout
from unieval.readers.raw import RawAnnotations

_BODY_SHARE = 0.53  # of a person's box, on average in COCO; Ultralytics' stand-in for the area


def settle(
    truth: RawAnnotations, predicted: RawAnnotations, sigmas: Sequence[float] | None, normalised: bool
) -> None:
    """Checks both sides, and gives them the truth's skeleton with whatever it leaves unsaid filled in."""
    _refuse_faulty(truth)
    _refuse_faulty(predicted)
    if normalised and len(predicted):
        raise InputError(
            f"{truth.source} gives keypoints as shares of images whose size is unknown, and OKS needs "
            'pixels. Add the images, or set the option "task" to detection to judge the boxes.'
        )
    count, said = truth.coordinates[Keypoints].shape[1], predicted.coordinates[Keypoints].shape[1]
    if said != count:
        raise InputError(
            f"{predicted.where(0)}: it has {counted(said, 'keypoint')}, and {truth.source} has {count}. "
            "Export the truth's points, in its order."
        )
    own = truth.skeleton or Skeleton()
    names = own.names if len(set(own.names)) == len(own.names) == count else ()
    spelled = tuple(name.lower().replace(" ", "_") for name in names)
    is_person = count == len(COCO_PERSON.names) and spelled in ((), COCO_PERSON.names)
    usual = COCO_PERSON if is_person else Skeleton(tuple(str(at + 1) for at in range(count)))
    truth.skeleton = predicted.skeleton = replace(
        own,
        names=names or usual.names,
        sigmas=_sigmas(truth, count, own.sigmas if sigmas is None else sigmas, is_person and bool(names)),
        limbs=tuple(limb for limb in own.limbs if 0 <= min(limb) <= max(limb) < count) or usual.limbs,
        flipped=own.flipped if sorted(own.flipped) == list(range(count)) else (),
    )


def _sigmas(truth: RawAnnotations, count: int, given: Sequence[float], is_person: bool) -> tuple[float, ...]:
    if len(given):
        if len(given) not in (1, count) or not all(0 < sigma < np.inf for sigma in given):
            raise InputError(
                f"{truth.source} has {counted(count, 'keypoint')}, but {counted(len(given), 'sigma')} were "
                'given. Set the option "sigmas" to one positive number for all points, or one for each.'
            )
        return tuple(np.broadcast_to(np.array(given, float), count).tolist())
    is_coco = count == len(COCO_PERSON.sigmas)
    if not is_person:
        taken = "COCO's for people were used" if is_coco else f"each is 1/{count}, as in Ultralytics"
        truth.note(f'it gives no sigmas for its points, so {taken}. The option "sigmas" sets them.')
    return COCO_PERSON.sigmas if is_coco else (1 / count,) * count


def boxed(raw: RawAnnotations) -> RawAnnotations:
    """A record with a mask but no box gets the bounds of its points."""
    assert raw.boxes is not None
    lacks_box = np.isnan(raw.boxes).all(axis=1, keepdims=True)
    if not lacks_box.any():
        return raw
    return replace(raw, boxes=np.where(lacks_box, bounds_of(raw.coordinates[Keypoints][..., :2]), raw.boxes))


def read_keypoints(raw: RawAnnotations, boxes: np.ndarray, sizes: np.ndarray, role: Role) -> Keypoints:
    """`boxes` are in pixels."""
    assert raw.skeleton is not None
    written = raw.coordinates[Keypoints]
    is_in_shares = raw.box_format.endswith(NORMALISED) and np.abs(written[..., :2]).max(initial=0) <= 4
    points = np.empty((*written.shape[:2], 2))
    for axis in (0, 1):
        np.multiply(
            written[..., axis], sizes[raw.image, axis, None] if is_in_shares else 1, out=points[..., axis]
        )
    area = boxes[:, 2] * boxes[:, 3]
    if role != "truth":
        return Keypoints(boxes, area, points, np.full(points.shape[:2], 2, np.int8), area, raw.skeleton)
    visibility = np.ceil(written[..., 2]).clip(0, 2).astype(np.int8)
    is_labelled, body_area = visibility.any(axis=1), _BODY_SHARE * area
    is_stated = np.zeros(len(raw), bool)
    if raw.stated_area is not None and (
        raw.box_format == layout(raw.box_format) or raw.listed_rows is not None
    ):
        is_stated = raw.stated_area > 0
        body_area = np.where(is_stated, raw.stated_area, body_area)
    raw.refuse(
        is_labelled & (body_area <= 0), "it has keypoints but no area, which OKS needs. Correct its box."
    )
    if lacking := int((is_labelled & ~is_stated).sum()):
        raw.note(
            f"the area of {counted(lacking, 'object')}, which OKS needs, was taken as {_BODY_SHARE} of the "
            "box, as in Ultralytics."
        )
    return Keypoints(boxes, area, points, visibility, body_area, raw.skeleton)


def _refuse_faulty(raw: RawAnnotations) -> None:
    written = raw.coordinates[Keypoints]
    raw.refuse(
        ~by_rows(lambda part: (np.abs(part) < 1e9).all(axis=(1, 2)), written),
        f"expected {counted(written.shape[1], 'keypoint')}, each of three finite numbers: x, y and its "
        "visibility or score. Correct or remove it.",
    )
