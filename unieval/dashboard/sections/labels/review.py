"""The review of suggested label fixes: the queue, the decisions, and what they add up to."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any

import msgspec
import pandas as pd
import streamlit as st
from msgspec.structs import replace

from unieval.analysis.label_issues.correction import Correction
from unieval.analysis.label_issues.decisions import settled_since, undecided
from unieval.analysis.label_issues.fixes import KIND_TITLES, Fix, Kind, fixes_of, kinds_of
from unieval.analysis.label_issues.ranking import rank_suspects, within
from unieval.analysis.metrics import Metrics
from unieval.core.errors import InputError
from unieval.core.words import counted
from unieval.dashboard import state, widgets
from unieval.dashboard.sections.labels import downloads
from unieval.dashboard.server import hosting
from unieval.dashboard.state import caches
from unieval.dashboard.state.on_screen import Offer
from unieval.dashboard.state.session import Session
from unieval.dashboard.widgets import component
from unieval.evaluation import Evaluation
from unieval.evaluation.labels import suspects_table, truth_has_masks
from unieval.export.spreadsheet import to_csv
from unieval.geometry.masks import Masks
from unieval.store import Run
from unieval.views.common.markup import empty
from unieval.views.label_issues import suggestions

_STYLES = ("tiles", "table", "labels")
_UP_NEXT, _MOST_DECIDED = 8, 200
_USUAL_OPINIONS = 2  # each is one more model in memory


class LabelsOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    boxes_as_masks: bool = False
    issue: Kind | None = None
    at: Annotated[int, msgspec.Meta(ge=0)] = 0  # a place in the whole ranking, which no decision shifts
    opinions: tuple[str, ...] | None = None  # the ids of the other models that are asked


@dataclass
class Trail:
    """What this tab has done on one run."""

    decisions: list[tuple[str, bool]] = field(default_factory=list)  # for Undo, the latest last
    taken_back: Fix | None = None


@dataclass(frozen=True, eq=False)
class Review:
    session: Session
    asked: int  # how many models
    waiting: pd.DataFrame  # the undecided suspects under the filters
    queue: pd.DataFrame  # those of the chosen kind
    at: int  # the place in the queue
    taken_back: Fix | None  # what Undo has reopened, if the queue does not hold it

    @property
    def accepted(self) -> tuple[str, ...]:
        return tuple(key for key, accepted in self.session.run.decisions.items() if accepted)

    def fixes(self, suspects: pd.DataFrame) -> list[Fix]:
        return list(fixes_of(suspects, self.session.whole.matches.overlaps))

    def offer(self) -> Offer:
        words = f"The {counted(len(self.queue), 'suspect')} in the queue"
        return Offer(words, lambda: to_csv(suspects_table(self.queue, self.session.whole.distribution)))


@caches.analysis("Looking for label errors")
def _suspects(evaluation: Evaluation, *others: Evaluation) -> pd.DataFrame:
    return rank_suspects(evaluation.matches.overlaps, [other.matches.overlaps for other in others])


@caches.analysis("Measuring")
def _metrics(evaluation: Evaluation, accepted: tuple[str, ...], boxes_as_masks: bool = False) -> Metrics:
    if accepted:
        evaluation = evaluation.corrected(accepted, boxes_as_masks=boxes_as_masks).evaluation
    return evaluation.metrics()


@caches.analysis("Reading the truth")
def _has_masks(evaluation: Evaluation) -> bool:
    return truth_has_masks(evaluation.dataset)


def _opinions(session: Session) -> list[str]:
    others = [model for model in session.run.models if model != session.model]
    chosen = state.options(LabelsOptions).opinions
    if chosen is None:
        return others[:_USUAL_OPINIONS]
    return [model for model in others if model in map(session.run.find_model, chosen)]


def review(session: Session) -> Review:
    whole, others = session.whole, []
    for model in _opinions(session):
        with suppress(InputError):  # a model that cannot be read has no opinion; choosing it says why
            others.append(session.other(model, whole.task))
    suspects = within(_suspects(whole, *others), session.focused.distribution)
    waiting = undecided(suspects, whole.matches.overlaps, session.run.decisions)
    _return_to_taken_back(session, waiting)
    options = state.options(LabelsOptions)
    has_kinds = options.issue in kinds_of(whole.dataset.task)
    queue = waiting[waiting["kind"] == options.issue] if has_kinds else waiting
    at = min(int(queue.index.searchsorted(options.at)), max(len(queue) - 1, 0))
    return Review(session, 1 + len(others), waiting, queue, at, _trail(session.run).taken_back)


def _return_to_taken_back(session: Session, waiting: pd.DataFrame) -> None:
    """Put the very suggestion that Undo has reopened on screen, if it is among those waiting."""
    fix, names = _trail(session.run).taken_back, session.whole.dataset.images.names
    if fix is None or fix.image not in names:
        return
    near = waiting[waiting["image"] == names.index(fix.image)]
    places = dict(zip(fixes_of(near, session.whole.matches.overlaps), near.index.tolist(), strict=True))
    if fix in places:
        _move_to(session.run, places[fix])
        if state.options(LabelsOptions).issue != fix.kind:
            state.set_options(LabelsOptions, issue=None)


def choices(review: Review) -> None:
    session, counts = review.session, review.waiting["kind"].value_counts()
    others = [model for model in session.run.models if model != session.model]
    if len(review.waiting):
        has_scores = session.whole.dataset.predictions.score is not None
        st.caption(suggestions.what_waits(review.waiting["score"].to_numpy(), has_scores or review.asked > 1))
    kinds = kinds_of(session.whole.dataset.task)
    if len(kinds) < 2 and len(others) < 2:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(kinds) > 1:
            titles = {"all": f"All suspects · {len(review.waiting):,}"}
            titles |= {kind: f"{KIND_TITLES[kind]} · {counts.get(kind, 0):,}" for kind in kinds}
            widgets.bound(
                st.segmented_control,
                "Kind of issue",
                list(titles),
                key="label-kind",
                value=state.options(LabelsOptions).issue or "all",
                on_change=lambda kind: _move_to(session.run, 0, issue=None if kind == "all" else kind),
                format_func=titles.get,
                label_visibility="collapsed",
            )
        if len(others) > 1:
            with st.popover("Second opinions", type="tertiary"):
                widgets.bound(
                    st.multiselect,
                    "Models whose agreement counts",
                    others,
                    key="label-opinions",
                    value=_opinions(session),
                    on_change=lambda models: state.set_options(
                        LabelsOptions, opinions=tuple(map(session.run.model_id, models)), at=0
                    ),
                )


def _trail(run: Run) -> Trail:
    return st.session_state.setdefault(f"label_trail_{run.id}", Trail())


def _move_to(run: Run, at: int, **changes: Any) -> None:
    _trail(run).taken_back = None
    state.set_options(LabelsOptions, at=at, **changes)


def _decide(run: Run, fix: Fix, accepted: bool) -> None:
    """`run` is as it was when the suggestion was drawn."""

    def still_open(now: Run) -> None:
        if (verdict := settled_since(fix, run.decisions, now.decisions)) is not None:
            raise InputError(suggestions.overtaken(fix, verdict))

    key = replace(fix, by=hosting.visitor()).key
    try:
        hosting.decide(run, key, accepted, still_open)
        _trail(run).decisions.append((key, accepted))
    except InputError as error:
        state.notify(str(error))


def _take_back(run: Run, key: str, accepted: bool) -> None:
    fix, trail = replace(Fix.of_key(key), by=None), _trail(run)

    def still_stands(now: Run) -> None:
        if now.decisions.get(key) != accepted:
            trail.decisions = [each for each in trail.decisions if each != (key, accepted)]
            raise InputError(suggestions.already_reopened(fix))

    try:
        hosting.decide(run, key, None, still_stands)
    except InputError as error:
        state.notify(str(error))
        return
    trail.decisions = [each for each in trail.decisions if each[0] != key]
    trail.taken_back = fix


def _undo(run: Run) -> None:
    if decisions := _trail(run).decisions:
        _take_back(run, *decisions[-1])


def suggestion(review: Review) -> None:
    session, at, run = review.session, review.at, review.session.run
    fix = None
    if review.taken_back:
        markup = suggestions.taken_back(review.taken_back)
    elif review.queue.empty:
        narrowed = session.focused.conditions or len(review.waiting)
        words = "Nothing is left to review" if run.decisions else "No label looks wrong"
        if (task := session.whole.dataset.task).has_shapes and not task.can_redraw:
            words = f"{task.title} are checked only for wrong classes and repeats. {words}"
        markup = empty(f"{words}{' in this selection' if narrowed else ''}.")
    else:
        (fix,), suspect = review.fixes(review.queue.iloc[at : at + 1]), review.queue.iloc[at]
        markup = suggestions.suggestion(
            session.whole.distribution, fix, suspect["score"], suspect["models"], review.asked
        )
    component.show(markup, *_STYLES, key="label-suggestion")

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if hosting.read_only():
            st.caption("This server is read-only, so it takes no decisions.", width="content")
        else:
            _verdict_buttons(run, fix)
        st.space("stretch")
        if review.taken_back:
            place = state.options(LabelsOptions).at
            st.button(
                "Back to the queue",
                key="label-resume",
                shortcut="Right",
                on_click=_move_to,
                args=(run, place),
            )
        elif fix is not None:
            _step_button(review, at - 1, key="label-previous", shortcut="Left", help="Previous")
            st.caption(f"{at + 1:,} of {len(review.queue):,}", width="content")
            _step_button(review, at + 1, key="label-next", shortcut="Right", help="Skip")


def _step_button(review: Review, to: int, **looks: Any) -> None:
    exists = 0 <= to < len(review.queue)
    move = partial(_move_to, review.session.run, int(review.queue.index[to if exists else review.at]))
    st.button("", type="tertiary", on_click=move, disabled=not exists, **looks)


def _verdict_buttons(run: Run, fix: Fix | None) -> None:
    if fix is not None:
        # Keyed by the fix, so that a double press cannot decide on the next one, unseen.
        name = fix.id
        verdict = partial(st.button, on_click=partial(_decide, run, fix))
        verdict("Accept", key=f"label-accept-{name}", shortcut="A", type="primary", args=(True,))
        verdict("Reject", key=f"label-reject-{name}", shortcut="X", args=(False,))
    undo = partial(st.button, "Undo", key="label-undo", shortcut="Z", type="tertiary")
    undo(disabled=not _trail(run).decisions, on_click=_undo, args=(run,))


def _asks_for_boxes_as_masks(review: Review) -> bool:
    """Offer the choice only where it matters: a label without a mask joins labels that have them."""
    whole, fixes = review.session.whole, [*map(Fix.of_key, review.accepted)]
    if all(fix.kind != "missing_object" or fix.new_mask for fix in fixes) or not _has_masks(whole):
        return False
    count = sum(fix.new_mask is None for fix in Correction.of(whole.dataset, fixes, True).added)
    if not count:
        return False
    chosen = state.options(LabelsOptions).boxes_as_masks
    st.caption(suggestions.without_masks(count, whole.dataset.task.shapes is Masks, chosen))
    widgets.option(st.checkbox, "Use boxes as masks", of=LabelsOptions, field="boxes_as_masks")
    return chosen


def effect(review: Review) -> None:
    session, accepted = review.session, review.accepted
    whole, decisions = session.whole, session.run.decisions
    st.text(f"{len(accepted):,} accepted · {len(decisions) - len(accepted):,} rejected")
    as_masks = _asks_for_boxes_as_masks(review)
    markup = suggestions.effect(
        _metrics(whole, ()), _metrics(whole, accepted, as_masks) if accepted else None
    )
    component.show(markup, *_STYLES, key="label-effect")
    st.caption("On all images. These fixes came from the model, so the new figures favour it.")

    downloads.controls(session, accepted, as_masks)


def up_next(review: Review) -> None:
    run, first = review.session.run, review.at + (not review.taken_back)
    suspects = review.queue.iloc[first : first + _UP_NEXT]
    if suspects.empty:
        st.caption("Nothing comes after this one.")
        return
    markup = suggestions.queue(review.fixes(suspects), suspects["score"].tolist(), suspects.index.tolist())
    component.show(markup, *_STYLES, key="label-queue", on_event=lambda sent: _move_to(run, int(sent[0])))


def decided(review: Review) -> None:
    run = review.session.run
    if not run.decisions:
        st.caption("Nothing has been accepted or rejected yet.")
        return
    latest = list(run.decisions.items())[::-1][:_MOST_DECIDED]
    fixes, as_masks = map(Fix.of_key, review.accepted), state.options(LabelsOptions).boxes_as_masks
    statuses = Correction.of(review.session.whole.dataset, fixes, as_masks).statuses()
    markup = suggestions.decided(latest, statuses, None if hosting.read_only() else hosting.visitor())
    component.show(
        markup,
        *_STYLES,
        key="label-decided",
        on_event=lambda sent: _take_back(run, str(sent[0]), bool(sent[1])),
    )
    if len(latest) < len(run.decisions):
        st.caption(f"The latest {len(latest):,} of {len(run.decisions):,}.")
