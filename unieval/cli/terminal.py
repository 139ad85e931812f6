"""Results to stdout, as tables or JSON; progress and notes to stderr."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec
import pandas as pd
from rich import box
from rich.console import Console
from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as ProgressBar
from rich.table import Column, Table

from unieval.core.answers import as_flags
from unieval.core.progress import Progress, silent
from unieval.core.words import printable
from unieval.evaluation import Evaluation

_PIPE_WIDTH = 200


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with 1


def _console(stderr: bool = False) -> Console:
    """Users' text is never read as markup."""
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return _Console(
        stderr=stderr, markup=False, emoji=False, highlight=False, width=None if is_terminal else _PIPE_WIDTH
    )


def _printable(text: str) -> str:
    return printable(text).encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)


def say(text: str, *, stderr: bool = False) -> None:
    _console(stderr).print(_printable(text), soft_wrap=True)


def note(*texts: str) -> None:
    for text in texts:
        say(f"Note: {text}", stderr=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    console = _console(stderr=True)
    if not console.is_terminal:
        yield silent
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with ProgressBar(*columns, console=console, transient=True) as bar:
        task = bar.add_task("Reading", total=1)
        yield lambda step, done: bar.update(task, description=_printable(step), completed=done)


def say_notes(evaluation: Evaluation) -> None:
    for note in evaluation.reading_notes:
        say(f"{'Alert' if note.is_alert else 'Note'}: {note.spelled(as_flags)}", stderr=True)


def about_files(*evaluations: Evaluation) -> dict[str, list[str]]:
    """The notes and alerts, for --json."""
    return {
        "notes": list(dict.fromkeys(note for each in evaluations for note in each.notes)),
        "alerts": list(dict.fromkeys(alert for each in evaluations for alert in each.alerts)),
    }


def say_headline(text: str, *evaluations: Evaluation) -> None:
    """Alerts stand beside the result, also where stderr is not kept."""
    say(text)
    alerts = (note.finding for each in evaluations for note in each.reading_notes if note.is_alert)
    for alert in dict.fromkeys(alerts) if not (sys.stdout.isatty() and sys.stderr.isatty()) else ():
        say(f"Alert: {alert}")


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]], texts: Sequence[int] = (0,)) -> None:
    """`texts` are the columns that hold words rather than numbers."""
    columns = [
        Column(header, justify="left" if at in texts else "right", overflow="fold")
        for at, header in enumerate(headers)
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*map(_printable, row))
    _console().print("", table)


def records(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def by_index(frame: pd.DataFrame) -> dict[Any, dict[Any, Any]]:
    return dict(zip(frame.index, records(frame), strict=True))


def print_result(evaluation: Evaluation, **result: Any) -> None:
    """As JSON, between the model's thresholds and its notes."""
    head = {name: getattr(evaluation, name) for name in ("task", "confidence", "class_confidence")}
    print_json(head | result | about_files(evaluation))


def print_json(result: Any) -> None:
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(result)) + b"\n")
    sys.stdout.flush()
