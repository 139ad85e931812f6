"""`unieval thresholds`: confidence thresholds that hold on new images."""

import math
from typing import Any

import click

from unieval.cli.inputs import Inputs, command, one_model
from unieval.cli.options import json_option, option


@command(one_model)
@click.option("--precision", type=float, help="The precision to promise, such as 0.9.")
@click.option("--recall", type=float, help="The recall to promise.")
@option("miss-cost", type=float, help="What a miss costs.  [default: 1]")
@option("false-alarm-cost", type=float, help="And a false alarm.  [default: 1]")
@click.option("--by-class/--overall", default=True, help="A threshold for each class, or one for all.")
@click.option("-o", "--output", metavar="FILE", help="Write them as JSON, for --confidence FILE.")
@json_option
def thresholds(inputs: Inputs, output: str | None, as_json: bool, **options: Any) -> None:
    """Find thresholds for a precision, a recall or the lowest cost; or else for the best F1."""
    from unieval.analysis.thresholds import sentences
    from unieval.analysis.thresholds.advice import advise
    from unieval.analysis.thresholds.goal import Goal
    from unieval.cli import terminal
    from unieval.export.selection import protect_inputs, write_file

    goal = Goal(**options)
    evaluation = inputs.model()
    advice = advise(evaluation.distribution, goal)
    if output:
        protect_inputs(output, evaluation.dataset)
        write_file(output, advice.to_json())
        terminal.say(f"Wrote {output}", stderr=True)

    if as_json:
        terminal.print_json(
            {
                "task": evaluation.task,
                "goal": goal,
                "thresholds": advice.thresholds,
                "classes": terminal.by_index(advice.classes),
                "overall": advice.overall,
                "held_out_gain": advice.gain and advice.gain._asdict(),
                **terminal.about_files(evaluation),
            }
        )
        return
    terminal.say_headline(
        " ".join([f"{sentences.headline(advice)}.", *sentences.details(advice)]), evaluation
    )
    columns, rows = sentences.columns(advice), sentences.ordered(advice)
    unset = {name: row for name, row in rows.items() if math.isnan(row["threshold"])}
    if len(unset) < len(rows):
        terminal.print_table(
            ["Class", *(title for title, _ in columns.values())],
            (
                [name, *(sentences.cell(rows[name], each) for each in columns)]
                for name in rows
                if name not in unset
            ),
        )
        terminal.say("The two counts of errors are per 100 images.")
    if unset and goal.by_class:
        terminal.print_table(
            ["No promise for", columns["objects"][0], "Why"],
            (
                [name, sentences.cell(row, "objects"), sentences.why_none(advice, row)]
                for name, row in unset.items()
            ),
        )
