"""What the Labels page and the editor say about fixes."""

from collections.abc import Sequence

from unieval.analysis.label_issues.decisions import Decisions
from unieval.analysis.label_issues.fixes import Fix
from unieval.analysis.wording import counted
from unieval.core.dataset import Dataset
from unieval.core.words import examples

_LATEST = 20


def _shape(fix: Fix) -> str:
    return "keypoints" if fix.new_points else "outline" if fix.of_masks else "box"


def question(fix: Fix) -> str:
    return {
        "wrong_class": f"Is this “{fix.new_class}” rather than “{fix.true_class}”?",
        "missing_object": f"Is this an unlabelled “{fix.new_class}”?",
        "bad_box": f"Does the blue {_shape(fix)} fit this “{fix.true_class}” better?",
        "repeated_label": f"Is this one “{fix.true_class}”, labelled twice?",
        "forgotten_label": f"Should this image also have “{fix.new_class}”?",
        "stray_label": f"Is “{fix.true_class}” wrong for this image?",
    }[fix.kind]


def page_question(fix: Fix) -> str:
    """For a page of fixes like this one."""
    return {
        "wrong_class": "Which are of the class after the arrow?",
        "missing_object": "Which are unlabelled objects of that class?",
        "bad_box": f"Where does the blue {_shape(fix)} fit better?",
        "repeated_label": "Which are one object, labelled twice?",
        "forgotten_label": "Which images should also have that label?",
        "stray_label": "Which images should lose that label?",
    }[fix.kind]


def change(fix: Fix) -> str:
    match fix.kind:
        case "wrong_class" if fix.new_class == fix.true_class:
            return f"Change back to “{fix.new_class}”"
        case "wrong_class":
            return f"Change “{fix.true_class}” to “{fix.new_class}”"
        case "flag":
            said = f": “{fix.comment}”" if fix.comment else ""
            return "Take the flag away" if fix.comment is None else f"Flag the image{said}"
        case "stray_label" | "deleted_label":
            return f"Remove “{fix.true_class}”"
        case "missing_object" | "forgotten_label":
            return f"Add “{fix.new_class}”"
        case "bad_box":
            return f"Redraw the {_shape(fix)} of “{fix.true_class}”"
        case "repeated_label":
            return f"Remove a repeated “{fix.true_class}”"


def described(fixes: Sequence[Fix]) -> str:
    return f"{change(fixes[0])} on {fixes[0].image}" if len(fixes) == 1 else counted(len(fixes), "suggestion")


def overtaken(verdicts: Sequence[tuple[Fix, bool]]) -> str:
    (fix, accepted), what = verdicts[0], described([fix for fix, _ in verdicts])
    if fix.edit:
        return f"Not saved: {what}. Another tab changed that first; this is how it is now."
    if len(verdicts) > 1:
        return f"Another tab was first on {what}, so your decisions on those were not saved. See Decided."
    return (
        f"Your decision was not saved: another tab was first, and {'accepted' if accepted else 'rejected'} "
        f"a fix that settles it ({what}). You can reopen it under Decided."
    )


def already_reopened(fixes: Sequence[Fix]) -> str:
    return f"{described(fixes)}: that was already taken back elsewhere. Nothing was undone."


def saved(changes: int, is_sample: bool) -> str:
    """The editor's line about one image."""
    kept = "kept for this visit" if is_sample else "saved"
    return f"{counted(changes, 'change')} {kept}" if changes else "No changes yet"


def progress(decisions: Decisions) -> list[str]:
    """Lines on how the suggestions have fared, and on what was done by hand."""
    fixes = {Fix.of_key(key): accepted for key, accepted in decisions.items()}
    verdicts = [accepted for fix, accepted in fixes.items() if not fix.edit]
    lines = [f"{sum(verdicts):,} accepted · {len(verdicts) - sum(verdicts):,} rejected"]
    if edits := sum(bool(fix.edit) and fix.kind != "flag" for fix in fixes):
        lines[0] += f" · {counted(edits, 'edit')}"
    if verdicts:
        lately = f"; {sum(verdicts[-_LATEST:])} of the last {_LATEST}" * (len(verdicts) > _LATEST)
        lines.append(f"{sum(verdicts) / len(verdicts):.0%} accepted so far{lately}")
    return lines


def never_predicted(names: Sequence[str], dataset: Dataset) -> str:
    """Why one label of a new class can move the metrics far."""
    has_ap = dataset.task.has_shapes and dataset.predictions.score is not None
    counts = "counts as AP 0, and weighs" if has_ap else "is always missed, and weighs"
    return (
        f"The model never predicts {examples(names)}, which your fixes bring in. Such a class {counts} as "
        "much as any other in a mean over classes."
    )


def without_masks(count: int, on_masks: bool, boxes_as_masks: bool) -> str:
    """What becomes of labels that were added from boxes to a truth with masks."""
    added = f"{counted(count, 'new label')} came from boxes"
    if boxes_as_masks:
        return f"{added}. Each gets its box as its mask."
    if on_masks:
        return f"{added}, with no mask: left out of these figures and this download."
    return f"{added}: in the download with no mask, unlike your other labels."
