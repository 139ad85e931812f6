"""Saves a visitor's decisions and edits with the run, unless another reviewer was first, and undoes them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import streamlit as st
from msgspec.structs import replace

from unieval.analysis.label_issues.decisions import settled_since
from unieval.analysis.label_issues.fixes import Fix
from unieval.dashboard.server import hosting
from unieval.store import Run
from unieval.store.decisions import with_decisions

Verdict = tuple[Fix, bool]  # and whether it is accepted
Step = Mapping[str, bool]  # the decisions that one Undo takes back


@dataclass
class Trail:
    """What this tab has done on one run."""

    steps: list[Step] = field(default_factory=list)  # the latest last
    taken_back: Fix | None = None  # the suggestion that Undo has reopened


def trail(run: Run) -> Trail:
    return st.session_state.setdefault(f"label_trail_{run.id}", Trail())


def record(run: Run, make: Callable[[Run], Iterable[Verdict]]) -> list[Verdict]:
    """Save, as one step, what `make` gives for the run as it is now. `run` is as the visitor saw it.

    Returns the fixes that were not saved, each with the verdict that overtook it.
    """
    step: dict[str, bool] = {}
    overtaken, visitor = [], hosting.visitor()
    own = {key: accepted for earlier in trail(run).steps for key, accepted in earlier.items()}

    def change(now: Run) -> Run:
        for fix, accepted in make(now):
            seen = run.decisions | own if fix.edit else run.decisions  # edits come faster than redrawing
            if (verdict := settled_since(fix, seen, now.decisions)) is None:
                step[replace(fix, by=visitor).key] = accepted
            else:
                overtaken.append((fix, verdict))
        return with_decisions(now, step)

    hosting.annotate(run, change)
    if step:
        trail(run).steps.append(step)
    return overtaken


def take_back(run: Run, step: Step) -> list[Fix]:
    """Returns the fixes that were reopened: those whose decision still stood."""
    standing: list[str] = []

    def change(now: Run) -> Run:
        standing.extend(key for key, accepted in step.items() if now.decisions.get(key) == accepted)
        return with_decisions(now, dict.fromkeys(standing))

    hosting.annotate(run, change)
    left = ({key: each[key] for key in each if key not in step} for each in trail(run).steps)
    trail(run).steps = list(filter(None, left))
    return [replace(Fix.of_key(key), by=None) for key in standing]


def last_edit(run: Run, image: str) -> Step | None:
    """This tab's latest edit to an image."""
    for step in reversed(trail(run).steps):
        fix = Fix.of_key(next(iter(step)))
        if fix.edit and fix.image == image:
            return step
    return None
