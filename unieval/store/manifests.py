"""Saved runs: one small JSON file each, replaced whole at every change."""

import re
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from unieval.store.home import StoreError, home, write_atomically
from unieval.store.run import Run
from unieval.store.sources import InPlace

FORMAT = 2  # It only adds fields to format 1.
_ID = re.compile(r"[0-9a-f]{16,32}")


class _Manifest(msgspec.Struct):
    format: int
    run: msgspec.Raw = msgspec.Raw(b"null")


def find(run_id: str) -> Run | None:
    """The saved run, or None. Raises StoreError if its manifest is damaged or too new."""
    return read(path_of(run_id)) if is_id(run_id) else None


def read(path: Path) -> Run | None:
    try:
        manifest = msgspec.json.decode(path.read_bytes(), type=_Manifest)
        if manifest.format <= FORMAT:
            run = replace(msgspec.json.decode(manifest.run, type=Run), id=path.stem)
            return _from_format_1(run) if manifest.format == 1 else run
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise StoreError(f"runs/{path.name} is damaged ({error}). Restore it from a backup.") from None
    except OSError as error:
        raise StoreError(f"runs/{path.name} cannot be read: {error.strerror}.") from None
    raise StoreError(
        f"runs/{path.name} was saved by a newer unieval, in format {manifest.format}. This one reads format "
        f"{FORMAT}. Upgrade unieval to open it."
    )


def _from_format_1(run: Run) -> Run:
    """Where it names a data.yaml, the whole folder is read, so the links in all of that must be checked."""
    meant = run.with_sources(lambda source: source.as_meant() if isinstance(source, InPlace) else source)
    return replace(meant, extras=run.extras)


def saved_runs(report: Callable[[StoreError], object] = lambda error: None) -> list[Run]:
    """Every saved run, newest first. One that cannot be opened is reported, and hides no other."""
    runs = []
    for path in (home() / "runs").glob("*.json"):
        try:
            if run := find(path.stem):
                runs.append(run)
        except StoreError as error:
            report(error)
    return sorted(runs, key=lambda run: run.created, reverse=True)


def find_named(name: str) -> Run | None:
    """The operator's run with this id or name. A visitor's upload of that name does not count."""
    if (run := find(name)) and run.kind == "saved":
        return run
    named = [run for run in saved_runs() if (run.name, run.kind, run.owner) == (name, "saved", None)]
    if len(named) > 1:
        ids = ", ".join(run.id for run in named)
        raise StoreError(f"{len(named)} saved runs are called “{name}”. Give the id of one instead: {ids}.")
    return named[0] if named else None


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def path_of(run_id: str) -> Path:
    return home() / "runs" / f"{run_id}.json"


def write(run: Run) -> None:
    """Needs the lock."""
    text = msgspec.json.format(msgspec.json.encode({"format": FORMAT, "run": run}), indent=1)
    write_atomically(path_of(run.id), text + b"\n")
