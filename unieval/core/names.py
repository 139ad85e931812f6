"""Short names for runs and models: their files' names, without the words that every such file has."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from unieval.core.words import stem

_ROLES = r"preds?|predicted|predictions?|results?|outputs?|dets|detections"
_KINDS = r"bbox|boxes|segm|masks|keypoints|instances"
_TRUTH = rf"{_KINDS}|gt|ground|truth|groundtruth|labels?|annotations?|anns?"
_PLACES = r"train|val|valid|validation|test|data|datasets?|json|xml|txt|runs?|tmp|downloads|desktop"
_FITS = 24  # letters that the sidebar has room for


def _trimmed(name: str, words: str) -> str:
    """Without such words at either end."""
    return re.sub(rf"(?i)^(({words})([-_. ]+|$))+|([-_. ]+({words}))+$", "", name)


def _has_letters(name: str) -> bool:
    return any(map(str.isalpha, name))


def _without_shared_start(names: list[str]) -> list[str]:
    """Only where a name would be cut off, and so that "epoch_3" never becomes "3"."""
    while len(names) > 1 and max(map(len, names)) > _FITS:
        parted = [re.fullmatch(r"([^-_. ]+)[-_. ]+(.*[^\W\d_]{3}.*)", name) for name in names]
        if len({each and each[1] for each in parted}) > 1 or not parted[0]:
            break
        names = [each[2] for each in parted if each]
    return names


def short_model_names(names: Sequence[str]) -> list[str]:
    """ "pred_detr_bbox" is "detr", unless that leaves two models with one name."""
    for words in (f"{_ROLES}|{_KINDS}", _ROLES):
        trimmed = {name: _trimmed(name, words) for name in names}
        short = [trimmed[name] if _has_letters(trimmed[name]) else name for name in names]
        if len(set(short)) == len(names):
            return _without_shared_start(short)
    return list(names)


def short_run_name(truth: PurePath) -> str | None:
    """From the truth's file or the folders just above it: "coco/instances_gt.json" is "coco".

    None if none of them has a name of its own.
    """
    for name in (stem(truth.name), *truth.parent.parts[:-3:-1]):
        if _has_letters(_trimmed(name, f"{_TRUTH}|{_PLACES}")):
            return _trimmed(name, _TRUTH)
    return None
