"""Adding, changing and deleting saved runs, one writer at a time."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from unieval.store.blobs import sweep
from unieval.store.home import StoreError, locked, sync_folder
from unieval.store.manifests import find, find_named, is_id, path_of, write
from unieval.store.run import Run
from unieval.store.sources import blob_path


def add(run: Run) -> Run:
    """Save a run, unless one with its id is saved already. Returns the saved one."""
    with locked():
        return find(run.id) or _save(replace(run, created=time.time()), set())


def add_named(run: Run) -> Run:
    """Save a run, unless `find_named` finds one by its name. Returns the saved one."""
    with locked():
        return find_named(run.name) or _save(replace(run, created=time.time()), set())


def update(run_id: str, change: Callable[[Run], Run]) -> Run:
    """Apply a change to the run as it is now, so that two visitors never undo each other."""
    with locked():
        before = find(run_id)
        if before is None:
            raise StoreError("This run has been deleted.")
        after = _save(change(before), before.blobs())
        if before.blobs() - after.blobs():
            sweep()
        return after


def remove(run_id: str) -> bool:
    """Delete a run, and the files that no other run uses. Returns whether there was one."""
    if not is_id(run_id):
        return False
    with locked():
        path = path_of(run_id)
        if not path.exists():
            return False
        path.unlink()
        sync_folder(path.parent)
        sweep()
        return True


def _save(run: Run, named_before: set[str]) -> Run:
    if not all(blob_path(blob).exists() for blob in run.blobs() - named_before):
        raise StoreError("Some of this run's files are no longer saved. Upload them again.")
    write(run)
    return run
