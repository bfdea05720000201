"""`toolmend report`."""

import click


@click.command()
def report() -> None:
    raise click.ClickException("not available yet")
