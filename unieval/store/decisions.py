"""What reviewers decided about a run's labels."""

from collections.abc import Mapping

from msgspec.structs import replace

from unieval.store.home import StoreError, home
from unieval.store.manifests import find
from unieval.store.run import Run


def with_decisions(run: Run, verdicts: Mapping[str, bool | None]) -> Run:
    """Accept or reject fixes by their keys, or with None take decisions back. The latest come last."""
    kept = {key: verdict for key, verdict in run.decisions.items() if key not in verdicts}
    return replace(run, decisions=kept | {key: each for key, each in verdicts.items() if each is not None})


def accepted(run: Run) -> tuple[str, ...]:
    """The keys of its accepted suggestions, edits and flags, in the order in which they were made."""
    return tuple(key for key, is_accepted in run.decisions.items() if is_accepted)


def saved_fixes(run: str) -> tuple[str, ...]:
    """The fixes, edits and flags that were made in the dashboard, for `Evaluation.corrected` and `edits`.

    `run` is the id in the page's address, or in the list that `unieval runs` prints.
    """
    saved = find(run)
    if saved is None:
        raise StoreError(f"There is no run {run!r} in {home()}. `unieval runs` lists those that are.")
    return accepted(saved)
