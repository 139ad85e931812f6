"""`unieval compare`: is the second model better than the first, and where is it worse?"""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from unieval.cli.gating import check_json, exit_if_failed, gates_of, gates_option, min_loss_option
from unieval.cli.inputs import Inputs, command
from unieval.cli.options import json_option, option
from unieval.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from unieval.evaluation.comparison import Comparison

_CLASSES_SHOWN, _SUBSETS_SHOWN = 20, 10

precision_option = click.option(
    "--precision", type=float, help="Put each model at the threshold that promises this, such as 0.9."
)
shared_images_option = option(
    "shared-images",
    is_flag=True,
    help="If the models cover different images, compare them on those that they share.",
)


@command(click.argument("predictions_a"), click.argument("predictions_b"))
@precision_option
@shared_images_option
@json_option
@click.option(
    "--fail-on-regression",
    is_flag=True,
    help="Exit 1 if B has clearly lost overall, in a class or in a slice.",
)
@gates_option
@min_loss_option
def compare(
    inputs: Inputs,
    precision: float | None,
    shared_images: bool,
    as_json: bool,
    fail_on_regression: bool,
    gates_file: str | None,
    min_loss: float | None,
) -> None:
    """Compare model B with model A. Each has its own best threshold, unless --confidence sets both."""
    from unieval.analysis.comparison.subsets import leading
    from unieval.cli import terminal
    from unieval.evaluation import comparison
    from unieval.evaluation.gates import by_default_at, judge

    if not fail_on_regression and (gates_file or min_loss is not None):
        raise click.UsageError("--gates and --min-loss go with --fail-on-regression.")
    gates = gates_of(gates_file, min_loss)
    (name_a, a), (name_b, b) = inputs.models().items()
    a, b = by_default_at(a, gates.baseline_threshold), by_default_at(b, gates.threshold)
    with terminal.progress_bar() as progress:
        compared = comparison.compare(
            a, b, names=(name_a, name_b), shared_images=shared_images, progress=progress
        )
        compared = compared if precision is None else compared.at_precision(precision)
        verdict = compared.verdict()
        checked = judge(compared.b, gates, compared) if fail_on_regression else None
        worse, better = (
            leading(rules).drop(columns="folded_under")
            for rules in (compared.subsets(), compared.subsets(direction="better"))
        )
    terminal.note(*compared.caveats)

    if as_json:
        tables = {"metrics": compared.metrics(), "classes": compared.classes()}
        terminal.print_json(
            {
                "task": a.task,
                "models": {"a": name_a, "b": name_b},
                "confidence": {"a": compared.a.confidence, "b": compared.b.confidence},
                "class_confidence": {"a": compared.a.class_confidence, "b": compared.b.class_confidence},
                "verdict": asdict(verdict),
                "class_metric": tables["classes"].attrs["metric"],
                **{name: terminal.by_index(each) for name, each in tables.items()},
                "changes": compared.changes(),
                "subsets": terminal.records(worse),
                "better_subsets": terminal.records(better),
                **({} if checked is None else {"gate": check_json(checked)}),
                **terminal.about_files(a, b),
                "notes": list(dict.fromkeys(a.notes + b.notes + compared.caveats)),
            }
        )
    else:
        terminal.say_headline(str(verdict), a, b)
        _print_tables(compared)
        for rules in (worse, better):
            _print_subsets(compared, rules)

    if fail_on_regression and verdict.metric is None:
        raise InputError("--fail-on-regression has nothing to judge by: the ground truth has no objects.")
    if checked is not None:
        exit_if_failed(checked)


def _print_tables(compared: "Comparison") -> None:
    from unieval.analysis import wording
    from unieval.analysis.comparison.verdict import direction, interval, signed
    from unieval.analysis.metrics import METRICS
    from unieval.cli import terminal
    from unieval.views.comparison.differences import COULD_BE_CHANCE, worst_first

    def cells(name: str, metric: str, row: dict[Any, Any]) -> list[str]:
        way = direction(metric, row["low"], row["high"])
        said = "" if way == "unclear" else way if row.get("clear", True) else COULD_BE_CHANCE
        values = (wording.metric_value(metric, row[side]) for side in "ab")
        change = signed(metric, row["difference"]), interval(metric, row["low"], row["high"])
        return [name, *values, *change, said]

    if thresholds := compared.describe_thresholds():
        terminal.say(thresholds)
    headers = [*compared.names, "Change", "95% interval", "Clearly"]
    metrics = compared.metrics().to_dict("index")
    terminal.print_table(
        ["Metric", *headers], (cells(str(name), str(name), row) for name, row in metrics.items())
    )

    classes = compared.classes()
    metric, ordered = classes.attrs["metric"], worst_first(classes)
    shown = ordered.head(_CLASSES_SHOWN).to_dict("index")
    title = f"{METRICS[metric].title} by class"
    terminal.print_table([title, *headers], (cells(str(name), metric, row) for name, row in shown.items()))
    if len(ordered) > len(shown):
        terminal.say(f"These are {len(shown)} of {len(ordered):,} classes; --json has them all.")

    items = f"{compared.a.dataset.task.noun.capitalize()}s"
    changes = compared.changes().items()
    terminal.print_table([items, "Count"], ([change.capitalize(), f"{count:,}"] for change, count in changes))


def _print_subsets(compared: "Comparison", rules: "pd.DataFrame") -> None:
    from unieval.analysis.causes.verdicts import standing
    from unieval.cli import terminal
    from unieval.views.comparison.subsets import evidence

    way, items = rules.attrs["direction"], f"{compared.a.dataset.task.noun.capitalize()}s"
    columns = {
        "objects": {"objects": items, "broken": "Broken", "fixed": "Fixed"},
        "predictions": {"errors_a": compared.names[0], "errors_b": compared.names[1]},
    }
    titles = {"objects": f"Where it is {way}", "predictions": f"Where it is {way}: wrong predictions"}
    for side, counts in columns.items():
        part = rules[rules["side"] == side]
        rows = [
            [rule["rule"], *(f"{rule[count]:,}" for count in counts), evidence(rule, way), standing(rule)]
            for rule in part.head(_SUBSETS_SHOWN).to_dict("records")
        ]
        if rows:
            terminal.print_table([titles[side], *counts.values(), "Evidence", "Verdict"], rows)
        if len(part) > len(rows):
            terminal.say(f"These are {len(rows)} of {len(part):,} subsets; --json has them all.")
