"""`unieval serve`: the dashboard."""

import os
from pathlib import Path
from typing import Any

import click
from unieval.cli.options import reading_options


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
    from unieval.dashboard import hosting
    from unieval.dashboard.launch import launch
    from unieval.store import run_in_place

    if files:
        hosting.offer(run_in_place(files[0], files[1:], options))
    switches = {"UNIEVAL_READ_ONLY": read_only, "UNIEVAL_NO_AUTH": no_auth}
    os.environ.update({variable: "1" for variable, on in switches.items() if on})
    if roots:
        os.environ["UNIEVAL_ROOTS"] = os.pathsep.join(roots)
    settings = {"server.address": host, "server.port": port, "server.baseUrlPath": base_path}
    launch(settings, browser=not no_browser)
