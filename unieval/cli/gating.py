"""What `check` and `compare --fail-on-regression` share."""

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from unieval.cli.evaluate import GATE_FAILED
from unieval.cli.options import option
from unieval.core.errors import InputError

if TYPE_CHECKING:
    from unieval.core.gates import Gates
    from unieval.evaluation.gates import Check

gates_option = click.option("--gates", "gates_file", metavar="FILE", help="Slices and gates, in TOML.")
min_loss_option = option(
    "min-loss",
    type=click.FloatRange(0, 1),
    metavar="FRACTION",
    help="The smallest clear loss against the baseline that fails.  [default: 0.01]",
)


def gates_of(path: str | None, min_loss: float | None) -> "Gates":
    from msgspec.structs import replace

    from unieval.core.gates import Gates, read_gates

    gates = Gates() if path is None else read_gates(path)
    if min_loss is not None and math.isnan(min_loss):
        raise InputError("--min-loss must be a number.")
    return gates if min_loss is None else replace(gates, min_loss=min_loss)


def check_json(checked: "Check") -> dict[str, Any]:
    return {"passed": checked.passed, "results": [asdict(each) for each in checked.results]}


def exit_if_failed(checked: "Check") -> None:
    from unieval.cli import terminal

    for failure in checked.failures:
        terminal.say(f"Failed: {failure}", stderr=True)
    if not checked.passed:
        raise SystemExit(GATE_FAILED)
