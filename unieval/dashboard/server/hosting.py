"""Which runs a visitor may see, and what they may change."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st
from msgspec.structs import replace

from unieval import store
from unieval.dashboard.server.options import VISITOR_COOKIE, read_only
from unieval.store import Held, InPlace, Model, Run, Source, StoreError

if TYPE_CHECKING:
    from unieval.core.dataset import Dataset

__all__ = ["SITE", "annotate", "find_run", "listed_runs", "own_runs", "read_only"]

_PACKAGE = Path(__file__).resolve().parents[2]
# The folder of app.py, pages/ and sample_data/: inside the package in a wheel, above it in a checkout.
SITE = _PACKAGE / "site" if (_PACKAGE / "site").is_dir() else _PACKAGE.parent


def _sample(folder: str, name: str, truth: str, models: list[str], id: str = "", **extras: str) -> Run:
    def file(file_name: str) -> Source:
        return InPlace(os.fspath(SITE / "sample_data" / folder / file_name))

    return Run(
        id=id or folder,
        name=name,
        kind="sample",
        truth=file(truth),
        by_model={Path(model).stem: Model(file(model)) for model in models},
        extras={role: file(file_name) for role, file_name in extras.items()},
    )


_SAMPLES = (
    _sample("groceries", "Groceries", "truth.json", ["baseline.json", "augmented.json"], images="images.zip"),
    _sample(
        "fashion",
        "Fashion",
        "truth.csv",
        ["linear.csv", "cnn.csv"],
        images="images.zip",
        hierarchy="hierarchy.yaml",
    ),
    _sample(
        "groceries",
        "Groceries as label maps",
        "maps/truth.zip",
        ["maps/baseline.zip", "maps/augmented.zip"],
        id="grocery_maps",
        images="images.zip",
        classes="maps/classes.txt",
        metadata="maps/metadata.csv",
    ),
    _sample(
        "grocery_labels",
        "Grocery labels",
        "truth.csv",
        ["baseline.csv", "augmented.csv"],
        images="../groceries/images.zip",
    ),
)
_offered: list[Run] = []


def offer(run: Run) -> None:
    """List a run from the command line for as long as this server lives."""
    _offered.append(run)


def is_temporary() -> bool:
    """Whether this server shows what a program has in memory, and ends with it."""
    return any(isinstance(run.truth, Held) for run in _offered)


def _unsaved() -> list[Run]:
    return _offered if is_temporary() else [*_offered, *_SAMPLES]


def find_run(run_id: str) -> Run | None:
    """The run behind a link. Raises StoreError if it is saved but cannot be opened."""
    for run in _unsaved():
        if run.id == run_id:
            return _annotated(run)
    saved = store.find(run_id)
    # An earlier command line's run is saved only for its decisions, and its id is no secret.
    return saved if saved and saved.kind == "saved" else None


def listed_runs() -> list[Run]:
    """The runs that every visitor sees."""
    published = [run for run in store.saved_runs() if run.published and run.kind == "saved"]
    return [*map(_annotated, _unsaved()), *published]


def own_runs() -> list[Run]:
    """What this browser uploaded, newest first."""
    return [run for run in store.saved_runs() if owns(run)]


def visitor() -> str:
    """Stands for this browser in manifests. The cookie itself stays out of them, and out of backups."""
    secret = st.context.cookies.get(VISITOR_COOKIE)
    if not isinstance(secret, str):
        secret = st.session_state.setdefault("visitor_without_cookie", store.new_id())
    return hashlib.sha256(secret.encode()).hexdigest()[:32]


def owns(run: Run) -> bool:
    return run.owner == visitor()


def annotate(run: Run, change: Callable[[Run], Run]) -> None:
    """Change a run's label decisions or slices, as anyone who can open it may."""
    require_writable()
    if run.kind == "sample":
        st.session_state[f"annotated_{run.id}"] = change(_annotated(run))
        return
    if run.kind == "command":
        store.add(run)
    store.update(run.id, change)


def settle(run: Run, model: str, task: str | None, dataset: "Dataset") -> None:
    """Store a reading that the run lacks: one of format 1, of another task, or of files that have changed."""
    if run.kind != "saved" or read_only() or run.is_settled(model, task):
        return

    def change(now: Run) -> Run:
        is_as_read = model in now.models and now.digest(model) == run.digest(model)
        return now.with_settled(model, task, dataset) if is_as_read else now

    with suppress(StoreError):  # A full disk must not keep a run from being shown.
        store.update(run.id, change)


def save_as_own(run: Run) -> Run:
    """Save under a new link, as this visitor's unpublished run."""
    require_writable()
    return store.add(replace(run, id=store.new_id(), kind="saved", owner=visitor(), published=False))


def change_own(run: Run, change: Callable[[Run], Run]) -> Run:
    _require_owner(run)
    return store.update(run.id, change)


def delete_own(run: Run) -> None:
    _require_owner(run)
    store.remove(run.id)


def require_writable() -> None:
    if read_only():
        raise StoreError("This server is read-only: it takes no uploads and no changes.")


def _require_owner(run: Run) -> None:
    require_writable()
    if not owns(run):
        raise StoreError("Only the browser that uploaded this run can change it.")


def _annotated(run: Run) -> Run:
    # A sample's last for the visit, so that one visitor's clicks change nobody else's demo.
    kept = st.session_state.get(f"annotated_{run.id}") if run.kind == "sample" else store.find(run.id)
    return replace(run, decisions=kept.decisions, slices=kept.slices) if kept else run
