"""The suggestions on screen, one or a page of them, and the buttons that decide."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from unieval.analysis.label_issues.fixes import Fix
from unieval.analysis.label_issues.ranking import likely
from unieval.dashboard import state, widgets
from unieval.dashboard.sections.labels.review import (
    EDITOR,
    STYLES,
    LabelsOptions,
    Review,
    decide,
    move_to,
    undo,
)
from unieval.dashboard.server import hosting
from unieval.dashboard.state import decisions
from unieval.dashboard.widgets import component, editor
from unieval.views.common.markup import Markup, empty
from unieval.views.label_issues import bulk, suggestions

PAGE = 18


def on_screen(review: Review) -> pd.DataFrame:
    count = 0 if review.taken_back else PAGE if state.options(LabelsOptions).in_bulk else 1
    return review.queue.iloc[review.at : review.at + count]


def draw(review: Review) -> None:
    suspects, run = on_screen(review), review.session.run
    fixes, in_bulk = review.fixes(suspects), state.options(LabelsOptions).in_bulk
    if fixes and in_bulk:
        _page(review, suspects, fixes)
    else:
        component.show(_single(review, suspects, fixes), *STYLES, key="label-suggestion")

    with widgets.row(key="label-buttons"):
        if hosting.read_only():
            st.caption("This server is read-only, so it takes no decisions.", width="content")
        else:
            if fixes and not in_bulk:
                _verdict_buttons(review, suspects.index[0], fixes[0])
            is_idle = not decisions.trail(run).steps
            st.button(
                "Undo",
                "label-undo",
                on_click=undo,
                args=(run,),
                shortcut="Z",
                type="tertiary",
                disabled=is_idle,
            )
        st.space("stretch")
        if review.taken_back:
            resume = partial(move_to, run, state.options(LabelsOptions).at)
            st.button("Back to the queue", key="label-resume", shortcut="Right", on_click=resume)
        elif fixes:
            _steppers(review, len(fixes), in_bulk)
        if review.unlikely and not review.taken_back:
            _rest_button(review)


def _single(review: Review, suspects: pd.DataFrame, fixes: list[Fix]) -> Markup:
    session = review.session
    if review.taken_back:
        return suggestions.taken_back(review.taken_back)
    if fixes:
        changes = editor.changes_to(session.whole, fixes[0].image) or 0
        return suggestions.suggestion(
            session.whole.distribution, fixes[0], suspects.iloc[0], review.asked, changes
        )
    narrowed = session.focused.conditions or len(review.waiting)
    said = "Nothing is left to review" if session.run.decisions else "No label looks wrong"
    if review.unlikely:
        said = (
            "No likely error is left" if session.run.decisions else "This kind has only less likely suspects"
        )
    if (task := session.whole.dataset.task).has_shapes and not task.can_redraw:
        said = f"{task.title} are checked only for wrong classes and repeats. {said}"
    further = " The first of the less likely ones are often worth a look." * bool(review.unlikely)
    return empty(f"{said}{' in this selection' if narrowed else ''}.{further}")


def _page(review: Review, suspects: pd.DataFrame, fixes: list[Fix]) -> None:
    by_id = {fix.id: (place, fix) for place, fix in zip(suspects.index, fixes, strict=True)}

    def act(action: list[Any]) -> None:
        match action:
            case ["decide", dict(ticks)]:  # only what the browser showed, should it lag behind
                verdicts = [(fix, bool(ticks[id])) for id, (_, fix) in by_id.items() if id in ticks]
                decide(review.session.run, verdicts)
            case ["edit", str(id)] if id in by_id:
                _edit(review, *by_id[id])
            case ["undo"]:
                undo(review.session.run)

    ticked = suspects.index.isin(likely(suspects).index).tolist()
    markup = bulk.page(review.session.whole.dataset, fixes, ticked, not hosting.read_only())
    component.show(markup, *STYLES, key="label-page", script="label_page", on_event=act)


def _edit(review: Review, place: Hashable, fix: Fix) -> None:
    found, rank = (int(review.queue[name].loc[[place]].item()) for name in ("object", "rank"))
    prediction = review.session.whole.matches.overlaps.order[rank] if rank >= 0 else -1
    editor.open_on(EDITOR, fix.image, found, prediction)


def _verdict_buttons(review: Review, place: Hashable, fix: Fix) -> None:
    # Keyed by the fix, so that a double press cannot decide on the next one, unseen.
    verdict = partial(st.button, on_click=lambda accepted: decide(review.session.run, [(fix, accepted)]))
    verdict("Accept", key=f"label-accept-{fix.id}", shortcut="A", type="primary", args=(True,))
    verdict("Reject", key=f"label-reject-{fix.id}", shortcut="X", args=(False,))
    st.button("Edit", key=f"label-edit-{fix.id}", shortcut="E", on_click=_edit, args=(review, place, fix))


def _rest_button(review: Review) -> None:
    rest = state.options(LabelsOptions).rest
    st.button(
        "Only the likely ones" if rest else f"Show {review.unlikely:,} less likely",
        key="label-rest",
        type="primary" if review.queue.empty and not rest else "tertiary",
        icon=":material/unfold_less:" if rest else ":material/unfold_more:",
        help="Beyond the default list, a suggestion is more likely the model's mistake than the label's.",
        on_click=lambda: state.set_options(
            LabelsOptions, rest=not rest, at=0 if rest else state.options(LabelsOptions).at
        ),
    )


def _steppers(review: Review, shown: int, in_bulk: bool) -> None:
    at, queue = review.at, review.queue

    def step(to: int, label: str, shortcut: str, **looks: Any) -> None:
        exists = to != at and to < len(queue)
        move = partial(move_to, review.session.run, int(queue.index[to if exists else at]))
        button = partial(st.button, type="tertiary", on_click=move, disabled=not exists, **looks)
        if in_bulk:  # the arrow keys move among the tiles
            button(label=label)
        else:
            button(label="", shortcut=shortcut, help=label)

    step(max(at - (PAGE if in_bulk else 1), 0), "Previous", "Left", key="label-previous")
    last = f"–{at + shown:,}" * (shown > 1)
    st.caption(f"{at + 1:,}{last} of {len(queue):,}", width="content")
    step(at + shown, "Skip", "Right", key="label-next")
