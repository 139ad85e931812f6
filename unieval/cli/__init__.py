"""The `unieval` command. Heavy imports wait inside each command, so that help comes at once."""

import atexit
import gc
import os
import sys
from typing import Any

import click

from unieval.cli.cache import cache
from unieval.cli.causes import causes
from unieval.cli.check import check, slices
from unieval.cli.compare import compare
from unieval.cli.evaluate import evaluate
from unieval.cli.history import history
from unieval.cli.labels import labels
from unieval.cli.remedies import remedies, training
from unieval.cli.report import report
from unieval.cli.runs import runs
from unieval.cli.serve import serve
from unieval.cli.subsets import subsets
from unieval.cli.thresholds import thresholds
from unieval.core.answers import as_flags
from unieval.core.errors import AmbiguousInput, InputError

# Never 1, which a pipeline reads as a failed gate.
BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            raise SystemExit(INTERRUPTED) from None
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the last flush fails too
            raise SystemExit(PIPE_CLOSED) from None
        except (InputError, OSError) as error:
            failure = click.ClickException(
                error.spelled(as_flags) if isinstance(error, AmbiguousInput) else str(error)
            )
            failure.exit_code = BAD_INPUT  # type: ignore[misc]
            raise failure from error


@click.group(
    "unieval",
    cls=_Commands,
    commands=[
        serve,
        evaluate,
        causes,
        subsets,
        remedies,
        training,
        labels,
        thresholds,
        slices,
        compare,
        history,
        check,
        report,
        runs,
        cache,
    ],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="unieval")
@click.pass_context
def main(context: click.Context) -> None:
    """See where a classification, detection or segmentation model fails, and why.

    With no command, opens the dashboard on the samples.
    """
    atexit.register(gc.freeze)  # collecting the libraries' own objects would hold up every exit
    if context.invoked_subcommand is None:
        # Parsed, since `context.invoke` would skip the options' callbacks.
        with serve.make_context("serve", [], parent=context) as parsed:
            serve.invoke(parsed)
