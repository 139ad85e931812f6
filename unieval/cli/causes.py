"""`unieval causes`: why a model fails, in sentences."""

from unieval.cli.inputs import Inputs, command, one_model
from unieval.cli.options import json_option


@command(one_model)
@json_option
def causes(inputs: Inputs, as_json: bool) -> None:
    """Print why the model fails: the findings, and the causes behind them."""
    from unieval.analysis import wording
    from unieval.analysis.findings import why_none
    from unieval.analysis.findings.phrases import side_noun
    from unieval.cli import terminal

    evaluation = inputs.model()
    with terminal.progress_bar() as progress:
        evaluation.diagnosis(progress=progress)
    found, table = evaluation.findings(), evaluation.causes()
    if as_json:
        terminal.print_result(
            evaluation,
            findings=found,
            causes=terminal.records(table),
            signatures=terminal.records(evaluation.signatures()),
        )
        return
    terminal.say_headline(wording.summary(evaluation.distribution), evaluation)
    if evaluation.groups.note:
        terminal.say(evaluation.groups.note)
    for finding in found:
        terminal.say("")
        terminal.say(f"{finding.sentence}.")
        terminal.say(f"  {finding.evidence}")
    if not found:
        terminal.say(why_none(evaluation.distribution))
    rows = [
        [
            row["rule"],
            f"{side_noun(evaluation.dataset.task, row['side'])}s".capitalize(),
            f"{row['count']:,}",
            wording.percent(row["observed"]),
            wording.percent(row["expected"]),
            f"{row['excess_errors']:,.0f}",
        ]
        for row in table.to_dict("records")
    ]
    if rows:
        terminal.print_table(["Cause", "Among", "Count", "Right", "Expected", "Extra errors"], rows)
