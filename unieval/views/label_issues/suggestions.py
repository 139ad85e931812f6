"""A suggested fix in words and pictures, and the lists around it. Styles: "labels", "tiles" and "table"."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from unieval.analysis import wording
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.label_issues.correction import APPLIED
from unieval.analysis.label_issues.fixes import KIND_TITLES, Fix, Labels
from unieval.analysis.metrics import METRICS, Metrics, leading
from unieval.core.conditions import one_of
from unieval.views.common import picture, table
from unieval.views.common.markup import NOTHING, Markup, empty, tag
from unieval.views.common.outlines import line_key
from unieval.views.common.tiles import strip, true_labels

SCORE_HELP = (
    "How strongly the predictions speak against the label, from 0 to 1. It ranks; it is no probability."
)
_HEIGHT, _EXAMPLES = 330, 5
_WEAK, _STRONG = 0.5, 0.8


def what_waits(scores: np.ndarray, is_ranked: bool) -> str:
    """Keeps the length of the queue from being read as a count of wrong labels."""
    suspects = f"{wording.counted(len(scores), 'suspect')} to review"
    if not is_ranked:
        return f"{suspects}. Without scores they cannot be ranked, and most will be the model's own mistakes."
    return (
        f"{suspects}, likeliest first; {np.count_nonzero(scores >= _STRONG):,} with a score of {_STRONG} or "
        "more. Further down, most are the model's own mistakes: stop when you keep rejecting."
    )


def question(fix: Fix) -> str:
    match fix.kind:
        case "wrong_class":
            return f"Is this “{fix.new_class}” rather than “{fix.true_class}”?"
        case "missing_object":
            return f"Is this an unlabelled “{fix.new_class}”?"
        case "bad_box":
            return f"Does the blue {'outline' if fix.of_masks else 'box'} fit this “{fix.true_class}” better?"
        case "repeated_label":
            return f"Is this one “{fix.true_class}”, labelled twice?"
        case "forgotten_label":
            return f"Should this image also have “{fix.new_class}”?"
        case "stray_label":
            return f"Is “{fix.true_class}” wrong for this image?"
        case _:
            return f"{change(fix)}?"


def change(fix: Fix) -> str:
    match fix.kind:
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
            return f"Redraw the {'outline' if fix.of_masks else 'box'} of “{fix.true_class}”"
        case "repeated_label":
            return f"Remove a repeated “{fix.true_class}”"


def _reason(fix: Fix, score: float, agreeing: int, asked: int) -> str:
    if fix.kind == "repeated_label":
        return "Two labels lie almost exactly on each other. Accepting removes the later one."
    if asked == 1:
        who = "The model says so."
    elif agreeing == asked:
        who = "Both models say so." if asked == 2 else f"All {asked} models say so."
    else:
        who = f"{agreeing} of {asked} models {'says' if agreeing == 1 else 'say'} so."
    does = {
        "wrong_class": "changes the label",
        "missing_object": "adds the label" if fix.of_masks else "adds the label, as a box",
        "forgotten_label": "adds the label",
        "stray_label": "removes the label",
        "bad_box": "redraws the label" if fix.of_masks else "redraws the box, and nothing else",
    }
    doubt = " The evidence is weak." if score < _WEAK else ""
    return f"{who}{doubt} Accepting {does[fix.kind]}."


def suggestion(whole: Distribution, fix: Fix, score: float, agreeing: int, asked: int) -> Markup:
    """The question, and what it takes to answer it. `agreeing` of the `asked` models suggest the fix."""
    labels = Labels(whole.dataset)
    shown = _marked(labels, fix) if whole.dataset.task.has_shapes else _with_examples(whole, labels, fix)
    scored = tag("span", f"score {score:.2f}", tabindex=0, tip=SCORE_HELP)
    source = tag("span.source", f"{fix.image} · ", scored)
    reason = tag("p.muted", _reason(fix, score, agreeing, asked), " ", source)
    return tag("div.label-suggestion", tag("h3", question(fix)), reason, shown)


def _marked(labels: Labels, fix: Fix) -> Markup:
    dataset, image, row = labels.dataset, labels.image_rows[fix.image], labels.find(fix)
    own = [] if row is None or row < 0 else [row]
    marks = [picture.object_mark(dataset, each) for each in own]
    if fix.new_box is not None:
        shape = fix.new_shape(dataset)
        marks.append(picture.Mark(fix.new_box, "predicted", fix.new_class or "suggested", shape=shape))
    elif fix.kind == "wrong_class":
        marks += [replace(mark, role="predicted", label=f"{fix.new_class}?") for mark in marks]
    elif own and (twin := labels.twin(own[0], fix)) is not None:
        marks = [picture.object_mark(dataset, twin), replace(marks[0], role="predicted", label="repeat")]
        own.append(twin)
    neighbours = np.setdiff1d(labels.on_image(image), own)[: picture.MOST_MARKS]
    context = [replace(picture.object_mark(dataset, each, faint=True), label="") for each in neighbours]
    close = picture.marked(dataset, image, context + marks, zoom=True, height=_HEIGHT)
    wide = picture.marked(dataset, image, context + [replace(m, label="") for m in marks], height=_HEIGHT)
    keys = line_key("truth", "Labels as they are"), line_key("predicted", "Suggestion")
    return tag("div.pictures", close, tag("div", wide)) + tag("div.legend.crop-legend", keys)


def _with_examples(whole: Distribution, labels: Labels, fix: Fix) -> Markup:
    """The picture, beside undisputed ones of both classes."""
    examples, image = NOTHING, labels.image_rows[fix.image]
    if whole.dataset.task.is_multilabel:
        examples = tag("p", f"Its labels now: {true_labels(whole.dataset, image)}")
    for name, title in ((fix.true_class, "Its label"), (fix.new_class, "The suggestion")):
        rows = whole.where([one_of("true_class", name), one_of("outcome", "correct")]).members[:_EXAMPLES]
        if name and len(rows) and whole.dataset.pictures is not None:
            examples += tag("p.muted", f"{title}: other pictures of “{name}”")
            examples += strip(whole, rows, 76)
    own = picture.marked(whole.dataset, image, [], height=_HEIGHT)
    return tag("div.pictures", own, tag("div.examples", examples))


def queue(fixes: Sequence[Fix], scores: Sequence[float], places: Sequence[int]) -> Markup:
    """A row sends its place."""
    headers = [*map(table.Header, ("Issue", "Fix", "Image")), table.Header("Score", SCORE_HELP)]
    rows = [
        table.Row(
            [
                *map(table.text, (KIND_TITLES[fix.kind], change(fix), fix.image)),
                table.bar(f"{score:.2f}", score),
            ],
            sends=[at],
        )
        for fix, score, at in zip(fixes, scores, places, strict=True)
    ]
    return table.table(headers, rows)


def overtaken(fix: Fix, accepted: bool) -> str:
    return (
        f"Your decision was not saved: another tab was first, and {'accepted' if accepted else 'rejected'} "
        f"a fix that settles it ({change(fix)}, on {fix.image}). You can reopen it under Decided."
    )


def already_reopened(fix: Fix) -> str:
    return (
        f"{change(fix)} on {fix.image}: that decision was already taken back elsewhere. Nothing was undone."
    )


def without_masks(count: int, on_masks: bool, boxes_as_masks: bool) -> str:
    """What becomes of labels that were added from boxes to a truth with masks."""
    added = f"{wording.counted(count, 'new label')} came from boxes"
    if boxes_as_masks:
        return f"{added}. Each gets its box as its mask."
    if on_masks:
        return f"{added}, with no mask: left out of these figures and this download."
    return f"{added}: in the download with no mask, unlike your other labels."


def taken_back(fix: Fix) -> Markup:
    """In place of a suggestion that Undo has reopened, but that the queue does not hold."""
    return empty(
        f"Taken back: {change(fix)} on {fix.image}. "
        "It is not in this queue: it may belong to another model, task or filter."
    )


def decided(
    decisions: Sequence[tuple[str, bool]], statuses: Mapping[Fix, str], visitor: str | None
) -> Markup:
    """An "Undo" sends its decision's key and verdict. With no `visitor`, nothing can be undone."""
    rows = []
    for key, accepted in decisions:
        fix = Fix.of_key(key)
        is_anothers = visitor is not None and fix.by not in (None, visitor)
        verdict = ("Accepted" if accepted else "Rejected") + (" by someone else" if is_anothers else "")
        if (status := statuses.get(fix, APPLIED)) != APPLIED:
            verdict += f", but {status}"
        action = "Undo" if fix.by == visitor else "Reopen"
        undo = tag("span.label-undo", action, sends=[key, accepted]) if visitor else ""
        rows.append(table.Row([verdict, *map(table.text, (change(fix), fix.image)), undo]))
    return table.table([*map(table.Header, ("Decision", "Fix", "Image", ""))], rows)


def effect(before: Metrics, after: Metrics | None) -> Markup:
    """The main metrics against the truth as it was given, and with the accepted fixes."""
    names = dict.fromkeys(
        [*leading(before)[:2], *(name for name in ("precision", "recall") if name in before)]
    )
    rows = [
        table.Row(
            [
                table.text(METRICS[name].title),
                wording.metric_value(name, before[name]),
                tag("b", wording.metric_value(name, after[name]), data_metric=name) if after else "–",
            ],
            help=METRICS[name].help,
        )
        for name in names
    ]
    headers = [*map(table.Header, ("", "As given", "With fixes"))]
    return tag("div.label-effect", table.table(headers, rows))
