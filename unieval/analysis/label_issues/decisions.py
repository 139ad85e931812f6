"""Which suggestions are settled by a run's decisions: fixes' keys, and whether each was accepted."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd

from unieval.analysis.label_issues.evidence import SAME_PLACE
from unieval.analysis.label_issues.fixes import REMOVALS, Fix, Labels, fixes_of
from unieval.geometry.boxes import box_iou
from unieval.matching.overlaps import Overlaps

Decisions = Mapping[str, bool]


def undecided(suspects: pd.DataFrame, overlaps: Overlaps, decisions: Decisions) -> pd.DataFrame:
    """The suspects that no decision or edit has settled, whichever model or task it was made on."""
    labels, about, edits = Labels(overlaps.dataset), defaultdict(list), defaultdict(list)
    for key, accepted in decisions.items():
        decided = Fix.of_key(key)
        if decided.kind == "flag" or (row := labels.find(decided)) is None:
            continue
        image = labels.image_rows[decided.image]
        if not decided.of_added:
            about[image, row].append((decided, accepted))
        if decided.edit:
            edits[image].append(decided)
    if not about:
        return suspects
    targets = pd.MultiIndex.from_frame(suspects[["image", "object"]])
    touched = np.flatnonzero(targets.isin(list(about)) | suspects["image"].isin(list(edits)))
    fixes, is_open = fixes_of(suspects.iloc[touched], overlaps), np.ones(len(suspects), bool)
    for at, target, fix in zip(touched, targets[touched], fixes, strict=True):
        is_decided = any(_settles(decided, accepted, fix) for decided, accepted in about[target])
        is_open[at] = not is_decided and not any(_forestalls(edit, fix) for edit in edits[target[0]])
    return suspects[is_open]


def settled_since(fix: Fix, seen: Decisions, now: Decisions) -> bool | None:
    """The verdict that has overtaken a suggestion or an edit since it was shown, or None if it is open."""
    for key, accepted in now.items():
        if seen.get(key) == accepted or (fix.edit and not accepted):
            continue
        decided = Fix.of_key(key)
        deletes_unseen_work = fix.kind == "deleted_label"
        if decided.subject == fix.subject and (deletes_unseen_work or _settles(decided, accepted, fix)):
            return accepted
        if decided.edit and decided.image == fix.image and _forestalls(decided, fix):
            return accepted
    return None


def _forestalls(edit: Fix, fix: Fix) -> bool:
    """Whether an edit to another of the image's labels has done the fix's work, or would make it harmful."""
    if fix.kind == "missing_object":
        return edit.kind == "bad_box" and not edit.is_apart_from(fix)
    if fix.kind == "repeated_label" and edit.box and fix.box:  # its twin is no longer what it was
        return edit.true_class == fix.true_class and bool(box_iou(edit.box, fix.box) >= SAME_PLACE)
    return fix.kind == "forgotten_label" and edit.new_class == fix.new_class


def _settles(decided: Fix, accepted: bool, fix: Fix) -> bool:
    """Both fixes are about one label, or both add a label to one image."""
    if accepted and decided.kind in REMOVALS:  # a label that is gone needs no other fix
        return True
    if accepted and (decided.kind, fix.kind) == ("wrong_class", "stray_label"):
        return True
    if decided.kind != fix.kind:
        return False
    if fix.kind == "missing_object" and decided.is_apart_from(fix):
        return False
    if accepted and fix.kind != "forgotten_label":  # a mask brings its box along, but a box brings no mask
        return (decided.new_mask is not None or fix.new_mask is None) and (
            decided.new_corners is not None or fix.new_corners is None
        )
    if fix.kind == "bad_box":  # a good box can hold a bad mask, and the other way round
        return (decided.of_masks, decided.of_oriented) == (fix.of_masks, fix.of_oriented)
    return decided.new_class == fix.new_class  # another class may yet be the right one
