"""What the pages call each option, so that a message names the control and not the library's keyword."""

import re

LABELS = {
    "min_overlap": "Least overlap (α)",
    "class_weight": "Weight of class (λ1)",
    "iou_weight": "Weight of overlap (λ2)",
    "size_tolerance": "Size tolerance",
    "shift_tolerance": "Shift tolerance",
    "classes": "The model's classes",
    "class_mapping": "Which class is which",
    "group": "Images belong together by",
    "positive_class": "A lone score is the probability of",
    "protocol": "The protocol, for every model, is",
    "only_predicted_images": "Keep only the images that have predictions",
    "training": "Training labels",
}
_OPTION = re.compile(r'(with )?([Tt])he option "(\w+)"')
# Only a keyword with an underscore cannot be a plain word. One in quotes is the user's own text.
_KEYWORD = re.compile(rf"(?<![^\s(])({'|'.join(name for name in LABELS if '_' in name)})(?= )")


def naming_controls(text: str) -> str:
    return _KEYWORD.sub(lambda found: f"“{LABELS[found[1]]}”", _OPTION.sub(_control, text))


def _control(found: re.Match[str]) -> str:
    is_with, initial, name = found.groups("")
    if is_with and name == "columns":
        return "above their first cells"
    if name not in LABELS:
        return f"{is_with}{initial}he command's --{name.replace('_', '-')}"
    return f"{'under ' * bool(is_with)}“{LABELS[name]}”"
