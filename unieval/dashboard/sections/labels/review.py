"""What is left to review, where the visitor is in it, and their decisions on it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import pandas as pd

from unieval.analysis.label_issues.decisions import undecided
from unieval.analysis.label_issues.fixes import Fix, Kind, fixes_in, fixes_of, kinds_of
from unieval.analysis.label_issues.ranking import likely, rank_suspects, within
from unieval.core.errors import InputError
from unieval.core.words import counted
from unieval.dashboard import state
from unieval.dashboard.state import caches, decisions
from unieval.dashboard.state.on_screen import Offer
from unieval.dashboard.state.session import Session
from unieval.evaluation import Evaluation
from unieval.evaluation.labels import suspects_table
from unieval.export.spreadsheet import to_csv
from unieval.store import Run
from unieval.store.decisions import accepted
from unieval.views.label_issues import words

STYLES = ("tiles", "table", "grid", "labels")
EDITOR = "labels"  # the key of this page's editor
_USUAL_OPINIONS = 2  # each is one more model in memory


class LabelsOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    boxes_as_masks: bool = False
    issue: Kind | None = None
    in_bulk: bool = False
    rest: bool = False  # the list goes on where the model is more likely at fault
    at: Annotated[int, msgspec.Meta(ge=0)] = 0  # a place in the whole ranking, which no decision shifts
    opinions: tuple[str, ...] | None = None  # the ids of the other models that are asked


@dataclass(frozen=True, eq=False)
class Review:
    session: Session
    asked: int  # how many models
    suspects: pd.DataFrame  # under the filters
    waiting: pd.DataFrame  # those that are listed and undecided
    queue: pd.DataFrame  # those of the chosen kind
    unlikely: int  # how many undecided ones of that kind lie beyond the default list, if there is one
    at: int  # the place in the queue
    taken_back: Fix | None  # what Undo has reopened, if the queue does not hold it

    @property
    def accepted(self) -> tuple[str, ...]:
        return accepted(self.session.run)

    def fixes(self, suspects: pd.DataFrame) -> list[Fix]:
        return list(fixes_of(suspects, self.session.whole.matches.overlaps))

    def offer(self) -> Offer:
        title = f"The {counted(len(self.queue), 'suspect')} in the queue"
        return Offer(title, lambda: to_csv(suspects_table(self.queue, self.session.whole.distribution)))


@caches.analysis("Looking for label errors")
def _suspects(evaluation: Evaluation, *others: Evaluation) -> pd.DataFrame:
    return rank_suspects(evaluation.matches.overlaps, [other.matches.overlaps for other in others])


def opinions(session: Session) -> list[str]:
    chosen = state.options(LabelsOptions).opinions
    if chosen is None:
        return session.other_models[:_USUAL_OPINIONS]
    return [model for model in session.other_models if model in map(session.run.find_model, chosen)]


def current(session: Session) -> Review:
    whole, others = session.whole, []
    for model in opinions(session):
        with suppress(InputError):  # a model that cannot be read has no opinion; choosing it says why
            others.append(session.other(model, whole.task))
    suspects = within(_suspects(whole, *others), session.focused.distribution)
    still_open = undecided(suspects, whole.matches.overlaps, session.run.decisions)
    _return_to_taken_back(session, still_open)
    options, kinds = state.options(LabelsOptions), kinds_of(whole.dataset.task)
    has_likely = not likely(suspects).empty  # with none, the less likely ones are the list
    waiting = likely(still_open) if has_likely and not options.rest else still_open
    if options.in_bulk and options.issue not in kinds and len(kinds) > 1:  # a page is of one kind
        ahead = waiting["kind"][waiting.index >= options.at]
        state.set_options(LabelsOptions, issue=next(iter(ahead), kinds[0]), at=0)
        options = state.options(LabelsOptions)
    of_kind = still_open[still_open["kind"] == options.issue] if options.issue in kinds else still_open
    queue = of_kind[of_kind.index.isin(waiting.index)]
    unlikely = len(of_kind) - len(likely(of_kind)) if has_likely else 0
    at = int(queue.index.searchsorted(options.at))
    if at == len(queue):
        at = 0 if options.in_bulk else max(at - 1, 0)
    taken_back = decisions.trail(session.run).taken_back
    return Review(session, 1 + len(others), suspects, waiting, queue, unlikely, at, taken_back)


def _return_to_taken_back(session: Session, waiting: pd.DataFrame) -> None:
    """Put the very suggestion that Undo has reopened on screen, if it is among those waiting."""
    fix, names = decisions.trail(session.run).taken_back, session.whole.dataset.images.names
    if fix is None or fix.image not in names:
        return
    near = waiting[waiting["image"] == names.index(fix.image)]
    places = dict(zip(fixes_of(near, session.whole.matches.overlaps), near.index.tolist(), strict=True))
    if fix in places:
        move_to(session.run, places[fix])
        if places[fix] not in likely(near).index:
            state.set_options(LabelsOptions, rest=True)
        if state.options(LabelsOptions).issue != fix.kind:
            state.set_options(LabelsOptions, issue=fix.kind if state.options(LabelsOptions).in_bulk else None)


def move_to(run: Run, at: int, **changes: Any) -> None:
    decisions.trail(run).taken_back = None
    state.set_options(LabelsOptions, at=at, **changes)


def decide(run: Run, verdicts: Sequence[decisions.Verdict]) -> None:
    """`run` is as it was when the suggestions were drawn."""
    with state.notifying():
        if overtaken := decisions.record(run, lambda now: verdicts):
            state.notify(words.overtaken(overtaken))


def take_back(run: Run, step: decisions.Step) -> None:
    with state.notifying():
        reopened = decisions.take_back(run, step)
        if not reopened:
            state.notify(words.already_reopened(fixes_in(step)))
        elif reopened[0].edit:
            state.notify(f"Taken back: {words.described(reopened)}.")
        else:
            decisions.trail(run).taken_back = reopened[0]


def undo(run: Run) -> None:
    if steps := decisions.trail(run).steps:
        take_back(run, steps[-1])
