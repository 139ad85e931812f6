"""The tables of the Labels page. Styles: "labels" and "table"."""

from collections.abc import Sequence

import pandas as pd

from unieval.analysis import wording
from unieval.analysis.label_issues.correction import APPLIED, Correction
from unieval.analysis.label_issues.fixes import KIND_TITLES, Fix
from unieval.analysis.metrics import METRICS, Metrics, leading
from unieval.views.common import table
from unieval.views.common.markup import NOTHING, Markup, tag
from unieval.views.label_issues.suggestions import strength
from unieval.views.label_issues.words import change


def _listed(headers: Sequence[table.Header | str], rows: Sequence[table.Row]) -> Markup:
    return tag("div.label-list", table.table(headers, rows))


def _edit(image: str) -> Markup:
    return tag("span.label-edit", "Edit", sends=["edit", image])


def up_next(fixes: Sequence[Fix], suspects: pd.DataFrame) -> Markup:
    """A row sends its place."""
    strengths = [strength(suspect) for _, suspect in suspects.iterrows()]
    rows = [
        table.Row(
            [KIND_TITLES[fix.kind], change(fix), fix.image, table.bar(sure.words, sure.share)], sends=[at]
        )
        for fix, sure, at in zip(fixes, strengths, suspects.index.tolist(), strict=True)
    ]
    return _listed(["Issue", "Fix", "Image", table.Header(*strengths[0][:2])], rows)


def decided(decisions: Sequence[tuple[str, bool]], correction: Correction, visitor: str | None) -> Markup:
    """An "Undo" sends its decision's key and verdict. With no `visitor`, nothing can be changed."""
    rows, statuses, images = [], correction.statuses(), set(correction.dataset.images.names)
    for key, accepted in decisions:
        fix = Fix.of_key(key)
        verdict = "Accepted" if accepted else "Rejected"
        if fix.edit:
            verdict = "Edited" if fix.comment is None else "Flagged"
        verdict += " by someone else" * (visitor is not None and fix.by not in (None, visitor))
        if (status := statuses.get(fix, APPLIED)) != APPLIED:
            verdict += f", but {status}"
        undo = tag(
            "span.label-undo", "Undo" if fix.by == visitor or fix.edit else "Reopen", sends=[key, accepted]
        )
        actions = tag("span.actions", _edit(fix.image) * (fix.image in images), undo) if visitor else NOTHING
        rows.append(table.Row([verdict, change(fix), fix.image, actions]))
    return _listed(["Decision", "Fix", "Image", ""], rows)


def flagged(flags: Sequence[tuple[str, str]], can_edit: bool) -> Markup:
    rows = [
        table.Row([image, comment, tag("span.actions", _edit(image) * can_edit)]) for image, comment in flags
    ]
    return _listed(["Image", "Comment", ""], rows)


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
    return tag("div.label-effect", table.table(["", "As given", "With fixes"], rows))
