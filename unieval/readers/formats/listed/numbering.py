"""torchvision counts classes from 1, with 0 for the background. Hugging Face counts from 0."""

import re

from unieval.core.errors import InputError
from unieval.readers.options import Options
from unieval.readers.raw import RawAnnotations

_BACKGROUND = re.compile(r"[\W_]*(back_?ground|bg|n/a|none|void)?[\W_]*", re.IGNORECASE)
DICTS = "Lists of dicts"


def check_first_class(truth: RawAnnotations, predicted: RawAnnotations, options: Options) -> None:
    """Where the truth has neither the first nor the last of `classes`, each name may be the next one's."""
    ids, names = truth.class_ids or (), truth.written_classes
    if truth.format != DICTS or not (truth.is_named_by_user and len(truth)) or options.class_mapping:
        return
    said = predicted.class_ids or ()
    if ids[0] != 0 or truth.label.min() == 0 or 0 in said or _BACKGROUND.fullmatch(names[0]):
        return
    way_out = 'If labels count from 1, as in torchvision, put "background" first in "classes".'
    if len(ids) in said:
        raise InputError(
            f"{predicted.source} have the label {len(ids)}, which is past the {len(ids)} names of the "
            f"classes, and nothing has the label 0. {way_out} Otherwise add the lacking name."
        )
    truth.alert(
        f'nothing has the label 0, "{names[0]}", and the label 1 was taken for "{names[1]}". {way_out}'
    )
