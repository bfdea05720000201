"""`toolmend scopes`."""

import click


@click.command()
def scopes() -> None:
    raise click.ClickException("not available yet")
