"""`toolmend run`."""

import click


@click.command()
def run() -> None:
    raise click.ClickException("not available yet")
