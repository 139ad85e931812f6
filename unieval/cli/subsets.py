"""`unieval subsets`: the subsets of the data where a model does worst."""

from typing import Any

import click

from unieval.cli.inputs import Inputs, command, one_model
from unieval.cli.options import json_option
from unieval.core.words import counted

_COLUMNS = ("rule", "excess_errors", "objects", "predictions", "precision", "recall", "gap")


@command(one_model)
@click.option(
    "--attribute", "attributes", multiple=True, metavar="NAME", help="Search only these. Repeatable."
)
@click.option("--bins", type=int, help="Ranges that each number is cut into.  [default: 4]")
@click.option("--max-conditions", type=int, help="The longest rule, class included.  [default: 3]")
@click.option("--min-count", type=int, help="Objects or predictions that a subset needs.  [default: 30]")
@click.option("--min-share", type=float, help="And the share of its class that it needs.  [default: 0.01]")
@click.option("--top", type=click.IntRange(1), default=20, show_default=True, help="How many rules to print.")
@click.option(
    "--all", "everything", is_flag=True, help="Also rules that repeat a better one, or could be chance."
)
@json_option
def subsets(
    inputs: Inputs, attributes: tuple[str, ...], top: int, everything: bool, as_json: bool, **options: Any
) -> None:
    """Print the subsets of the data where the model does worst."""
    from unieval.analysis import wording
    from unieval.analysis.causes.verdicts import standing
    from unieval.analysis.subsets.measures import measures_of
    from unieval.analysis.subsets.search import findings
    from unieval.analysis.subsets.settings import SubsetSettings
    from unieval.cli import terminal
    from unieval.views.subsets.summary import NONE_STANDS_OUT, left_out, why_none

    chosen = {name: value for name, value in options.items() if value is not None}
    chosen["limit"] = max(top, SubsetSettings().limit or 0)
    settings = SubsetSettings(**chosen)
    evaluation = inputs.model()
    with terminal.progress_bar() as progress:
        rules = evaluation.subsets(attributes=attributes or None, progress=progress, **chosen)
    if note := left_out(rules, evaluation.variables):
        terminal.note(note)
    listed = (rules if everything else findings(rules)).head(top)

    if as_json:
        terminal.print_result(evaluation, searched=rules.attrs["searched"], subsets=terminal.records(listed))
        return
    searched = counted(rules.attrs["searched"], "rule")
    terminal.say_headline(f"{wording.summary(evaluation.distribution)} · {searched} searched", evaluation)
    if rules.empty:
        terminal.say(why_none(evaluation.distribution, settings))
    elif listed.empty:
        terminal.say(f"{NONE_STANDS_OUT} --all lists the worst of them anyway.")
    else:
        measures = measures_of(listed, evaluation.variables, evaluation.dataset.task)
        shown = [measures[name] for name in _COLUMNS]
        rows = [
            [*(measure.words(row) for measure in shown), standing(rule)]
            + ["yes" if rule["significant"] else "no"] * everything
            for row, rule in enumerate(listed.to_dict("records"))
        ]
        headers = [*(measure.title for measure in shown), "Verdict"] + ["Significant"] * everything
        terminal.print_table(headers, rows)
