"""`toolmend transparent`."""

import click


@click.command()
def transparent() -> None:
    raise click.ClickException("not available yet")
