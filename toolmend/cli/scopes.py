"""`toolmend scopes`."""

import re
import sys
from pathlib import Path

import click

from toolmend.cli.options import BadInput, load_mender, rule_options
from toolmend.oauth.scopes import widen
from toolmend.report import printable

_ADDRESS = re.compile(r"https?://(?P<host>[^/]+?)(?::\d+)?(?P<path>/.*)?", re.IGNORECASE)


@click.command()
@click.argument("url")
@rule_options
def scopes(url: str, rules: Path | None, provider: str | None) -> None:
    """Print a sign-in URL with the scopes that the rules want.

    It is for a browser that does not use the proxy. Put quotes around URL, or give - to read it from standard input.
    What was changed goes to standard error.
    """
    if url == "-":
        url = sys.stdin.read()
    # A terminal may have wrapped the URL that was copied from it.
    url = "".join(line.strip() for line in url.splitlines())
    located, hash_sign, fragment = url.partition("#")
    address, _, query = located.partition("?")
    parts = _ADDRESS.fullmatch(address)
    if not query or not parts:
        raise BadInput("give the whole sign-in URL, in quotes, from https:// to the end of its query")
    target, report = widen(parts["host"], f"{parts['path'] or '/'}?{query}", load_mender(rules, provider).providers)
    notes = [*(each.summary for each in report.repairs), *report.warnings] if report else []
    for note in notes or ["unchanged: no rule wants other scopes for this endpoint, client and scope"]:
        click.echo(printable(note), err=True)
    click.echo(f"{address}?{target.partition('?')[2]}{hash_sign}{fragment}")
