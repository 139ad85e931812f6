"""`unieval remedies` and `unieval training`: what to do next, and whether a weakness is rare or hard."""

import click

from unieval.cli.inputs import Inputs, command, one_model
from unieval.cli.options import json_option


@command(one_model)
@click.option("--apply", "kind", metavar="KIND", help="One of thresholds, duplicates, boxes and calibration.")
@click.option("-o", "--output", metavar="FILE", help="Write the predictions with that remedy applied.")
@click.option("--settings", metavar="FILE", help="Write that remedy's settings, as JSON.")
@json_option
def remedies(
    inputs: Inputs, kind: str | None, output: str | None, settings: str | None, as_json: bool
) -> None:
    """Rank the remedies that need no training by their gain on held-out images."""
    from unieval.analysis.remedies import search, wording
    from unieval.cli import terminal
    from unieval.export.selection import protect_inputs, write_file

    if bool(kind) != bool(output or settings):
        raise click.UsageError("--apply goes with --output or --settings.")
    evaluation = inputs.model()
    found = search.remedies(evaluation.distribution)
    if kind:
        fix = search.tuned(evaluation.distribution, kind)
        if output and not fix.changes_predictions:
            raise click.UsageError("These thresholds change no prediction. Write them with --settings.")
        if kind not in [each.fix.KIND for each in found]:
            terminal.note(f'The remedy "{kind}" does not clearly help on held-out images.')
        if settings:
            protect_inputs(settings, evaluation.dataset)
            write_file(settings, fix.to_json())
        if output:
            evaluation.remedied(kind).save_predictions(output)
        terminal.say(f"Wrote {' and '.join(filter(None, (output, settings)))}", stderr=True)

    advice = evaluation.advice()
    if as_json:
        rows = zip(terminal.records(search.as_table(found)), found, strict=True)
        measured = [row | {"settings": each.fix.settings()} for row, each in rows]
        terminal.print_json({"remedies": measured, "advice": advice, **terminal.about_files(evaluation)})
        return
    terminal.say_headline(wording.footnote(evaluation.distribution, found), evaluation)
    for each in found:
        terminal.say(f"  {each.fix.KIND}: {each.sentence}")
        terminal.say(f"    {wording.gain_words(each)} ({wording.interval_words(each)}).")
    if advice:
        terminal.say(f"{wording.UNMEASURED}:")
    for step in advice:
        terminal.say(f"  {step.sentence}.")
        terminal.say(f"    {step.evidence}")


@command(one_model)
@json_option
def training(inputs: Inputs, as_json: bool) -> None:
    """Tell rare from hard with --training, and list the test images that it also has."""
    from unieval.analysis.training import ordered_classes, summary
    from unieval.analysis.wording import percent
    from unieval.cli import terminal

    if "training" not in inputs.options:
        raise click.UsageError("Give the training set's labels with --training.")
    evaluation = inputs.model()
    found = evaluation.training()
    classes = ordered_classes(found).reset_index()
    if as_json:
        tables = {"classes": classes, "causes": found.causes, "repeated": found.repeated}
        records = {name: terminal.records(table) for name, table in tables.items()}
        terminal.print_json(records | terminal.about_files(evaluation))
        return
    terminal.say_headline(summary(evaluation.distribution, found), evaluation)
    shares = {"training_share": "Share of training", "test_share": "Share of test"}
    for table, name, title, rates in (
        (found.causes, "rule", "Cause", shares | {"observed": "Right"}),
        (classes, "class", "Class", shares | {"recall": "Recall", "precision": "Precision"}),
    ):
        rows = [
            [row[name], row["verdict"], *(percent(row[at]) for at in rates)]
            for row in table.to_dict("records")
        ]
        if rows:
            terminal.print_table([title, "Verdict", *rates.values()], rows)
    if len(found.repeated):
        terminal.print_table(["Test image", "In training as"], found.repeated.to_numpy().tolist())
