"""`unieval serve`: the dashboard."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unieval.cli.options import reading_options
from unieval.core.answers import as_flags
from unieval.core.errors import AmbiguousInput

if TYPE_CHECKING:
    from unieval.store import Run


@click.command()
@click.argument("files", nargs=-1, type=click.Path(path_type=Path), metavar="[TRUTH PREDICTIONS...]")
@reading_options
@click.option("--host", help="Address to listen on. Any but loopback needs a token.  [default: 127.0.0.1]")
@click.option("--port", type=click.IntRange(0, 65535), help="[default: the first free one from 8501]")
@click.option("--base-path", metavar="PATH", help="Serve under this sub-path, behind a proxy.")
@click.option(
    "--root",
    "roots",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    help="Let visitors choose files under this folder. Repeat for several.",
)
@click.option("--read-only", is_flag=True, help="Take no uploads and no changes.")
@click.option("--no-auth", is_flag=True, help="Ask for no token, because a proxy signs people in.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
def serve(
    files: tuple[Path, ...],
    host: str | None,
    port: int | None,
    base_path: str | None,
    roots: tuple[str, ...],
    read_only: bool,
    no_auth: bool,
    no_browser: bool,
    **options: Any,
) -> None:
    """Open the dashboard, on your files or on the samples."""
    from unieval.dashboard.server import hosting
    from unieval.dashboard.server.launch import import_first_screen, launch
    from unieval.store import run_in_place

    if files:
        import_first_screen()
        run = run_in_place(files[0], files[1:], options)
        _read_ahead(run)
        hosting.offer(run)
    elif given := [name for name, value in options.items() if value is not None]:
        raise click.UsageError(f"--{given[0].replace('_', '-')} needs files: give TRUTH and PREDICTIONS.")
    switches = {"UNIEVAL_READ_ONLY": read_only, "UNIEVAL_NO_AUTH": no_auth}
    os.environ.update({variable: "1" for variable, on in switches.items() if on})
    if roots:
        os.environ["UNIEVAL_ROOTS"] = os.pathsep.join(roots)
    settings = {"server.address": host, "server.port": port, "server.baseUrlPath": base_path}
    launch(settings, browser=not no_browser)


def _read_ahead(run: "Run") -> None:
    """Bad files stop the start, and good ones are in the cache when the first page opens."""
    from unieval.cli.terminal import progress_bar, say, say_notes
    from unieval.dashboard.state import caches

    for model in reversed(run.models):
        try:
            with progress_bar() as progress:
                evaluation = caches.loaded(run, model, None, progress)
            run.threshold(model).check_classes(evaluation.dataset.classes.names)
        except AmbiguousInput as question:
            for line in (*question.spelled(as_flags).splitlines(), "The Data page can settle this too."):
                say(line, stderr=True)
        else:
            say_notes(evaluation)
