"""A suggested fix in words and pictures. Styles: "labels" and "tiles"."""

from dataclasses import replace

import numpy as np
import pandas as pd

from unieval.analysis import wording
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.label_issues.fixes import Fix, Labels
from unieval.core.conditions import one_of
from unieval.views.common import picture
from unieval.views.common.markup import NOTHING, Markup, empty, tag
from unieval.views.common.outlines import line_key
from unieval.views.common.tiles import strip, true_labels
from unieval.views.label_issues.words import described, question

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


def suggestion(whole: Distribution, fix: Fix, suspect: pd.Series, asked: int) -> Markup:
    """The question, and what it takes to answer it. `asked` is how many models were."""
    labels, score, agreeing = Labels(whole.dataset), suspect["score"], suspect["models"]
    shown = _marked(labels, fix) if whole.dataset.task.has_shapes else _with_examples(whole, labels, fix)
    scored = tag("span", f"score {score:.2f}", tabindex=0, tip=SCORE_HELP)
    source = tag("span.source", f"{fix.image} · ", scored)
    reason = tag("p.muted", _reason(fix, score, agreeing, asked), " ", source)
    return tag("div.label-suggestion", tag("h3", question(fix)), reason, shown)


def marks_of(labels: Labels, fix: Fix) -> list[picture.Mark]:
    """The image's other labels, faint, then the label in question and the suggestion."""
    dataset, row = labels.dataset, labels.find(fix)
    own = [] if row is None or row < 0 else [row]
    marks = [picture.object_mark(dataset, each) for each in own]
    if fix.new_box is not None:
        name = fix.new_class or "suggested"
        marks.append(picture.Mark(fix.new_box, "predicted", name, shape=fix.new_shape(dataset)))
    elif fix.kind == "wrong_class":
        marks += [replace(mark, role="predicted", label=f"{fix.new_class}?") for mark in marks]
    elif own and (twin := labels.twin(own[0], fix)) is not None:
        marks = [picture.object_mark(dataset, twin), replace(marks[0], role="predicted", label="repeat")]
        own.append(twin)
    neighbours = np.setdiff1d(labels.on_image(labels.image_rows[fix.image]), own)[: picture.MOST_MARKS]
    return [replace(picture.object_mark(dataset, each, faint=True), label="") for each in neighbours] + marks


def legend() -> Markup:
    keys = line_key("truth", "Labels as given"), line_key("predicted", "Suggestion")
    return tag("div.legend.crop-legend.label-legend", keys)


def _marked(labels: Labels, fix: Fix) -> Markup:
    dataset, image, marks = labels.dataset, labels.image_rows[fix.image], marks_of(labels, fix)
    close = picture.marked(dataset, image, marks, zoom=True, height=_HEIGHT)
    wide = picture.marked(dataset, image, [replace(mark, label="") for mark in marks], height=_HEIGHT)
    return tag("div.pictures", close, tag("div", wide)) + legend()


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


def taken_back(fix: Fix) -> Markup:
    """In place of a suggestion that Undo has reopened, but that the queue does not hold."""
    return empty(
        f"Taken back: {described([fix])}. "
        "It is not in this queue: it may belong to another model, task or filter."
    )
