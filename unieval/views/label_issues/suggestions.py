"""A suggested fix in words and pictures. Styles: "labels" and "tiles"."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.label_issues.blame import LIKELY
from unieval.analysis.label_issues.fixes import Fix, Labels
from unieval.core.conditions import one_of
from unieval.core.words import counted
from unieval.views.common import picture
from unieval.views.common.markup import NOTHING, Markup, empty, tag
from unieval.views.common.outlines import line_key
from unieval.views.common.tiles import strip, true_labels
from unieval.views.label_issues.words import described, question

_SCORE_HELP = (
    "How strongly the predictions speak against the label, from 0 to 1. It ranks; it is no probability."
)
_PROBABILITY_HELP = "An estimate of the chance that the label is at fault, rather than the model."
_HEIGHT, _EXAMPLES = 330, 5


class Strength(NamedTuple):
    title: str
    help: str
    share: float
    words: str


def strength(suspect: pd.Series) -> Strength:
    """Its probability, unless the data set is too small for one."""
    score, probability = suspect["score"], suspect["probability"]
    if np.isnan(probability):
        return Strength("Score", _SCORE_HELP, score, f"{score:.2f}")
    # Rounded down, so that it never reads as certain, nor as reaching the default list.
    return Strength("Likelihood", _PROBABILITY_HELP, probability, f"{min(int(100 * probability), 99)}%")


def _reason(fix: Fix, is_weak: bool, agreeing: int, asked: int) -> str:
    if fix.kind == "repeated_label":
        return "Two labels lie almost exactly on each other. Accepting removes the later one."
    if asked == 1:
        who = "The model says so"
    elif agreeing == asked:
        who = "Both models say so" if asked == 2 else f"All {asked} models say so"
    else:
        who = f"{agreeing} of {asked} models {'says' if agreeing == 1 else 'say'} so"
    does = {
        "wrong_class": "changes the label",
        "missing_object": "adds the label" if fix.of_masks else "adds the label, as a box",
        "forgotten_label": "adds the label",
        "stray_label": "removes the label",
        "bad_box": "redraws the label" if fix.of_masks else "redraws the box, and nothing else",
    }
    doubt = ", but that may be a model's mistake: judge by the picture" if is_weak else ""
    return f"{who}{doubt}. Accepting {does[fix.kind]}."


def suggestion(whole: Distribution, fix: Fix, suspect: pd.Series, asked: int, changes: int = 0) -> Markup:
    """The question, and what it takes to answer it. `asked` is how many models were, and `changes` how many
    fixes the image has had.
    """
    labels, sure = Labels(whole.dataset), strength(suspect)
    shown = _marked(labels, fix) if whole.dataset.task.has_shapes else _with_examples(whole, labels, fix)
    scored = tag("span", f"{sure.title.lower()} {sure.words}", tabindex=0, tip=sure.help)
    unseen = tag("b", f" · shown without its {counted(changes, 'saved change')}: see Edit") * bool(changes)
    source = tag("span.source", f"{fix.image} · ", scored, unseen)
    is_less_likely = suspect["probability"] < LIKELY and whole.dataset.predictions.score is not None
    mark = tag("b.less-likely", "Less likely") if is_less_likely else NOTHING
    why = tag("span", mark, _reason(fix, sure.share < LIKELY, suspect["models"], asked))
    reason = tag("p.muted", why, " ", source)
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
