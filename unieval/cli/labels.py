"""`unieval labels`: how many labels are wrong, and which."""

import click

from unieval.cli.inputs import Inputs, command, many_models
from unieval.cli.options import json_option

_SHOWN = 20


@command(many_models)
@click.option("--all", "everything", is_flag=True, help="Also those that are more likely the model's fault.")
@click.option("-o", "--output", metavar="FILE", help="Write the list as CSV.")
@json_option
def labels(inputs: Inputs, everything: bool, output: str | None, as_json: bool) -> None:
    """Estimate how many labels are wrong, and list them. The first model suggests, and others may agree."""
    from unieval.analysis.label_issues.blame import LIKELY
    from unieval.analysis.label_issues.fixes import KIND_TITLES
    from unieval.analysis.wording import percent
    from unieval.cli import terminal
    from unieval.export.selection import protect_inputs, write_file
    from unieval.export.spreadsheet import to_csv

    if output and not output.lower().endswith(".csv"):
        raise click.UsageError("--output writes CSV. Give it a name that ends in .csv.")
    models = list(inputs.models().values())
    first, *others = models
    found = first.label_estimate(*others)
    issues = first.label_issues(*others, min_probability=0 if everything else LIKELY)
    if output:
        protect_inputs(output, *(model.dataset for model in models))
        write_file(output, to_csv(issues))
        terminal.say(f"Wrote {output}", stderr=True)

    kinds = terminal.records(found.by_kind.reset_index())
    if as_json:
        words = {"sentence": found.sentence, "limits": found.limits}
        terminal.print_result(first, **words, by_kind=kinds, issues=terminal.records(issues))
        return
    terminal.say_headline(found.sentence, *models)
    if estimated := [row for row in kinds if row["estimate"] is not None]:
        terminal.say(found.limits)
        cells = ("{estimate:,}", "{low:,} to {high:,}", "{likely:,}", "{suspects:,}")
        terminal.print_table(
            ["Kind", "Errors", "Range", "Likely", "Suspects"],
            ([KIND_TITLES[row["kind"]], *(cell.format(**row) for cell in cells)] for row in estimated),
        )
    rows = [
        [
            row["image"],
            KIND_TITLES[row["kind"]],
            row["true_class"] or "",
            row["suggested_class"] or "",
            percent(row["probability"], 0),
        ]
        for row in terminal.records(issues.head(_SHOWN))
    ]
    if rows:
        terminal.print_table(["Image", "Kind", "Label", "Suggested", "Probability"], rows, texts=range(4))
    if len(issues) > _SHOWN:
        terminal.say(f"These are the first {_SHOWN} of {len(issues):,}. --output and --json give them all.")
    if len(issues) < found.by_kind["suspects"].sum():
        terminal.say("--all lists the other suspects too, likeliest first.")
