"""`unieval history`: many models' trends, and where each is clearly below an earlier one."""

from typing import TYPE_CHECKING

import click

from unieval.cli.inputs import Inputs, command
from unieval.cli.options import json_option

if TYPE_CHECKING:
    from unieval.evaluation.history import History

_DROPS_SHOWN = 40


@command(click.argument("predictions", nargs=-1, required=True))
@click.option("--slices", metavar="FILE", help="A gates file, whose slices are followed too.")
@click.option("--precision", type=float, default=0.9, show_default=True, help="Compare recall at this one.")
@json_option
def history(inputs: Inputs, slices: str | None, precision: float, as_json: bool) -> None:
    """Follow many models, such as checkpoints: files, a folder of them, or a pattern in quotes."""
    from unieval.cli import terminal

    found = follow(inputs, slices, precision)
    never_right = None if found[found.models[-1]].dataset.task.is_dense else len(found.never_right())
    terminal.note(*found.notes)
    if not as_json:
        terminal.say(str(found))
        for alert in found.alerts:
            terminal.say(f"Alert: {alert}")
        _print_tables(found)
        if never_right is not None:
            terminal.say(f"Labels that no model gets right: {never_right:,}.")
        return
    tables = {
        "metrics": found.leaderboard().loc[found.models],
        "classes": found.classes(),
        "slices": found.slices(),
    }
    terminal.print_json(
        {
            "models": found.models,
            "summary": str(found),
            "ranking": list(found.leaderboard().index),
            "precision": precision,
            **{name: terminal.by_index(each) for name, each in tables.items()},
            "class_metric": tables["classes"].attrs["metric"],
            "slice_metric": tables["slices"].attrs["metric"],
            "regressions": terminal.records(found.regressions().drop(columns="conditions")),
            "never_right": never_right,
            "notes": found.notes,
            "alerts": found.alerts,
        }
    )


def follow(inputs: Inputs, slices: str | None = None, precision: float = 0.9) -> "History":
    """It reads one model at a time."""
    from unieval.cli import terminal
    from unieval.evaluation.comparison import under
    from unieval.evaluation.history import history_of
    from unieval.evaluation.history_api import reader_of
    from unieval.evaluation.slices import read_slices
    from unieval.readers.several import named_models

    named, paths = read_slices(slices) if slices else {}, named_models(inputs.predictions, inputs.truth)
    read = reader_of(inputs.truth, inputs.options)
    conditions = inputs.narrowed([read(next(iter(paths.values())))])[0].conditions if inputs.where else ()
    with terminal.progress_bar() as progress:
        return history_of(
            list(paths), lambda name: under(read(paths[name]), conditions), named, precision, progress
        )


def _print_tables(found: "History") -> None:
    from unieval.analysis.comparison.verdict import signed
    from unieval.analysis.wording import percent
    from unieval.cli import terminal
    from unieval.views.history.board import drop_words, metric_titles

    titles, ranked = metric_titles(found.timeline), found.leaderboard()
    rows = (
        [name, str(ranked.index.get_loc(name) + 1), *(percent(row[each]) for each in titles), row["flag"]]
        for name, row in ranked.loc[found.models].to_dict("index").items()
    )
    terminal.print_table(["Model", "Rank", *titles.values(), "But it"], rows, texts=(0, len(titles) + 2))
    drops = found.regressions().to_dict("records")
    rows = (
        [
            drop["model"],
            drop["on"],
            signed(drop["metric"], drop["difference"]),
            drop_words(drop),
            drop["against"],
        ]
        for drop in drops[-_DROPS_SHOWN:]
    )
    if drops:
        terminal.print_table(["Clear drop of", "On", "Points", "Change", "Against"], rows, texts=(0, 1, 3, 4))
    if len(drops) > _DROPS_SHOWN:
        terminal.say(f"These are the latest {_DROPS_SHOWN} of {len(drops):,} drops; --json has them all.")
