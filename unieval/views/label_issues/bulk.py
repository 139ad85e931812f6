"""A page of suggestions of one kind, as tiles to untick. Styles: "tiles", "grid" and "labels"."""

from collections.abc import Sequence

from PIL import Image

from unieval.analysis.label_issues.fixes import Fix, Labels
from unieval.core.dataset import Dataset
from unieval.imaging.crops import Crop, Framing, cut
from unieval.imaging.marks import Mark, bounds
from unieval.views.common.markup import NOTHING, Markup, muted, tag
from unieval.views.common.outlines import data_uri, lines
from unieval.views.common.picture import why_absent
from unieval.views.common.tiles import true_labels
from unieval.views.label_issues import words
from unieval.views.label_issues.suggestions import legend, marks_of

_PIXELS = 240


def page(dataset: Dataset, fixes: Sequence[Fix], ticked: Sequence[bool], can_decide: bool) -> Markup:
    """Fixes to one class stand together. A tile is named by its fix's `id`."""
    labels = Labels(dataset)
    marks = [marks_of(labels, fix) if dataset.task.has_shapes else [] for fix in fixes]
    framings = [
        Framing(labels.image_rows[fix.image], bounds([mark.box for mark in own if not mark.faint]))
        for fix, own in zip(fixes, marks, strict=True)
    ]
    parts = zip(fixes, marks, cut(dataset, framings, _PIXELS), ticked, strict=True)
    by_class = sorted(parts, key=lambda part: (part[0].new_class or "", part[0].true_class or ""))
    tiles = [_tile(labels, *part, can_decide) for part in by_class]
    how = "Untick the wrong suggestions." if all(ticked) else "The less likely ones start unticked."
    how = how if any(ticked) else "These are less likely. Tick the right ones."
    head = tag("header", tag("h3", words.page_question(fixes[0])), muted(how) * can_decide)
    buttons = [
        tag("button.decide", tag("span"), tag("kbd", aria_hidden=True)),
        tag("button.grid-button", "Tick all", data_tick="all"),
        tag("button.grid-button", "Tick none", data_tick="none"),
    ]
    foot = tag(
        "div.grid-bar", buttons * can_decide, tag("span.grid-options", legend() * dataset.task.has_shapes)
    )
    return tag("div.label-page", head, tag("div.fix-tiles", tiles), foot)


def _tile(
    labels: Labels, fix: Fix, marks: list[Mark], crop: Crop, is_ticked: bool, can_decide: bool
) -> Markup:
    dataset, about = labels.dataset, words.described([fix])
    if dataset.task.is_multilabel:
        about += f"\nIts labels now: {true_labels(dataset, labels.image_rows[fix.image])}"
    if crop.pixels is None:
        shown = tag("span.absent", why_absent(dataset))
    else:
        shown = tag("img", src=data_uri(Image.fromarray(crop.pixels), 78), alt="")
    box = tag("input", type="checkbox", value=fix.id, checked=is_ticked, aria_label=about)
    picture = tag(
        "span.fix-picture", tag("span.crop.blank", shown, lines(marks, crop.window, (_PIXELS, _PIXELS)))
    )
    names = [tag("span", fix.true_class) if fix.true_class else NOTHING]
    if fix.new_class:
        names.append(tag("b", "→ " * bool(fix.true_class), fix.new_class))
    edit = tag("span.edit", "✎", sends=["edit", fix.id], tip="Edit this image (E)", aria_label="Edit")
    caption = tag("span.fix-caption", names, tip=about)
    return tag("div.fix-tile", tag("label", box * can_decide, picture, caption), edit * can_decide)
