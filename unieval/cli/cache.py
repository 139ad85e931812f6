"""`unieval cache`: what is kept on disk to save time."""

import click


@click.command()
@click.option("--clear", is_flag=True, help="Delete all of it. Saved runs stay.")
def cache(clear: bool) -> None:
    """Show the cache of parsed files and measured pictures, or empty it."""
    from unieval.cache import folder

    if clear:
        folder.clear()
    used = sum(state.st_size for state in folder.states(folder.folder()).values())
    click.echo(
        f"The cache in {folder.folder()} takes {used / 2**20:,.1f} MB of {folder.limit() / 2**20:,.0f} MB."
    )
