"""`unieval evaluate`: metrics, outcomes and classes, with gates for pipelines."""

from typing import TYPE_CHECKING

import click

from unieval.cli.inputs import Inputs, command, one_model
from unieval.cli.options import json_option
from unieval.core.errors import InputError
from unieval.core.words import number_in

if TYPE_CHECKING:
    from unieval.evaluation import Evaluation

GATE_FAILED = 1


def _gate(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    if not -1 <= (floor := number_in(value)) <= 1:
        raise InputError(f"--fail-under takes METRIC=VALUE with a fraction, such as AP50=0.6, not {text!r}.")
    return name.strip(), floor


@command(one_model)
@json_option
@click.option(
    "--fail-under", multiple=True, metavar="METRIC=VALUE", help="Exit 1 if it is lower, or n/a. Repeatable."
)
def evaluate(inputs: Inputs, as_json: bool, fail_under: tuple[str, ...]) -> None:
    """Print the metrics, the outcomes and a table of the classes."""
    from unieval.analysis.metrics import METRICS
    from unieval.analysis.wording import NOT_APPLICABLE
    from unieval.cli import terminal

    gates = [_gate(text) for text in fail_under]
    evaluation = inputs.model()
    metrics = evaluation.metrics()
    gated = [name for name in metrics if not METRICS[name].lower_is_better]
    if unknown := [name for name, _ in gates if name not in gated]:
        raise InputError(
            f"--fail-under cannot gate {unknown[0]!r}. For these files it takes: {', '.join(gated)}."
        )

    if as_json:
        terminal.print_result(
            evaluation,
            metrics=metrics,
            outcomes=evaluation.outcomes(),
            error_costs=evaluation.error_costs(),
            classes=terminal.by_index(evaluation.classes()),
        )
    else:
        _print_tables(evaluation, metrics)

    failed = [(name, floor) for name, floor in gates if (value := metrics[name]) is None or value < floor]
    for name, floor in failed:
        reached = NOT_APPLICABLE if metrics[name] is None else f"{metrics[name]:.6g}"
        terminal.say(f"Failed: {name} is {reached}, and must reach {floor:g}.", stderr=True)
    if failed:
        raise SystemExit(GATE_FAILED)


def _print_tables(evaluation: "Evaluation", metrics: dict[str, float | None]) -> None:
    from unieval.analysis import wording
    from unieval.analysis.metrics import METRICS, costed_errors
    from unieval.cli import terminal
    from unieval.core.outcomes import OUTCOME_TITLES

    terminal.say_headline(wording.summary(evaluation.distribution), evaluation)
    terminal.print_table(
        ["Metric", "Value"], ([name, wording.metric_value(name, value)] for name, value in metrics.items())
    )

    costs = evaluation.error_costs()
    costed = (
        costed_errors(evaluation.distribution) if any(each is not None for each in costs.values()) else {}
    )
    outcomes = [[OUTCOME_TITLES[name], f"{count:,}"] for name, count in evaluation.outcomes().items()]
    for row, name in zip(outcomes, evaluation.outcomes() if costed else (), strict=False):
        row += [f"{costed[name]:,}", wording.points(costs[name])] if name in costs else ["", ""]
    cost_headers = [wording.UNTHRESHOLDED, f"Cost in {wording.ap_title(evaluation.settings.iou)}"]
    terminal.print_table(["Outcome", "Count", *(cost_headers if costed else ())], outcomes)
    if costed:
        terminal.say(wording.COST_NOTE)

    classes = evaluation.classes().query("objects + predictions > 0").dropna(axis="columns", how="all")
    rates = [name for name in classes if name in METRICS]
    terminal.print_table(
        [
            "Class",
            f"{evaluation.dataset.task.noun.capitalize()}s",
            "Predictions",
            *(METRICS[name].title for name in rates),
        ],
        (
            [
                str(name),
                f"{row['objects']:,}",
                f"{row['predictions']:,}",
                *(wording.percent(row[rate]) for rate in rates),
            ]
            for name, row in classes.to_dict("index").items()
        ),
    )
