"""`unieval check`: does the model pass its gates? And `unieval slices`: its metrics on each slice."""

from dataclasses import replace
from pathlib import Path

import click

from unieval.cli.compare import shared_images_option
from unieval.cli.gating import check_json, exit_if_failed, gates_of, gates_option, min_loss_option
from unieval.cli.inputs import Inputs, command, many_models, one_model
from unieval.cli.options import json_option
from unieval.core.errors import InputError


@command(one_model)
@gates_option
@click.option("--baseline", metavar="PREDICTIONS", help="The old model. A clear loss against it fails.")
@min_loss_option
@click.option("--markdown", metavar="FILE", help="Write the result for a pull request.")
@click.option("--junit", metavar="FILE", help="Write the result as JUnit XML.")
@shared_images_option
@json_option
def check(
    inputs: Inputs,
    gates_file: str | None,
    baseline: str | None,
    min_loss: float | None,
    markdown: str | None,
    junit: str | None,
    shared_images: bool,
    as_json: bool,
) -> None:
    """Hold a model to its gates, and exit 1 if one fails."""
    from unieval.cli import terminal
    from unieval.evaluation import gates as checking
    from unieval.export.selection import protect_inputs, write_file

    if gates_file is None and baseline is None:
        raise click.UsageError("Give --gates FILE, --baseline PREDICTIONS, or both.")
    if baseline and not inputs.predictions:
        raise click.UsageError("--baseline needs PREDICTIONS to compare with it.")
    gates = gates_of(gates_file, min_loss)
    model, *old = (
        replace(inputs, predictions=[*inputs.predictions, *filter(None, [baseline])]).models().values()
    )
    outputs = [(markdown, checking.Check.to_markdown), (junit, checking.Check.to_junit)]
    for path in filter(None, (markdown, junit)):
        protect_inputs(path, model.dataset, *(each.dataset for each in old))
        if gates_file and Path(path).resolve() == Path(gates_file).resolve():
            raise InputError(f"{path} is the gates file. Write to another name.")
    with terminal.progress_bar() as progress:
        checked = checking.check(
            model, gates, baseline=old[0] if old else None, shared_images=shared_images, progress=progress
        )
    for target, write in outputs:
        if target:
            write_file(target, write(checked).encode())

    if as_json:
        notes = [*terminal.about_files(model, *old)["notes"], *checked.notes]
        terminal.print_json(check_json(checked) | {"alerts": checked.alerts, "notes": notes})
    else:
        for line in (checked.headline, *(f"Alert: {alert}" for alert in checked.alerts), *checked.notes):
            terminal.say(line)
        terminal.print_table(checked.HEADERS, (each.cells for each in checked.results), texts=(0, 1, 2, 3, 6))
    exit_if_failed(checked)


@command(many_models)
@click.option("--gates", "gates_file", metavar="FILE", required=True, help="The TOML file that names them.")
@json_option
def slices(inputs: Inputs, gates_file: str, as_json: bool) -> None:
    """Print each model's metrics on each named slice, with 95% intervals."""
    from unieval.analysis.metrics import METRICS
    from unieval.cli import terminal
    from unieval.views.slices.table import count_text, interval_text, shown_metrics, value_text

    named = gates_of(gates_file, None).slices
    models = inputs.models()
    tables = {name: model.slices(named) for name, model in models.items()}
    if as_json:
        by_model = {name: terminal.by_index(table) for name, table in tables.items()}
        terminal.print_json({"slices": by_model, **terminal.about_files(*models.values())})
        return
    terminal.say_headline("Each metric is followed by its 95% interval.", *models.values())
    for name, table in tables.items():
        task, rows = models[name].dataset.task, terminal.records(table)
        metrics = shown_metrics(task, rows)
        terminal.print_table(
            [name, f"{task.noun.capitalize()}s", "Predictions", *(METRICS[each].title for each in metrics)],
            (
                [
                    str(slice_name),
                    *(count_text(row[side]) for side in ("objects", "predictions")),
                    *(f"{value_text(row, each)} {interval_text(row, each)}".strip() for each in metrics),
                ]
                for slice_name, row in zip(table.index, rows, strict=True)
            ),
        )
