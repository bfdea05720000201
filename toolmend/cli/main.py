"""The commands. Those that need mitmproxy import it when they run, since that takes a second."""

from pathlib import Path
from typing import IO

import click

from toolmend.cli.explain import explain_reply
from toolmend.cli.options import FOLDER, BadInput, load_mender, rule_options
from toolmend.cli.replay import replay
from toolmend.cli.report import report
from toolmend.cli.run import run
from toolmend.cli.scopes import scopes
from toolmend.cli.serve import addon, serve
from toolmend.cli.transparent import transparent
from toolmend.mend.examples import failing_examples
from toolmend.mend.mender import Mender
from toolmend.report import printable
from toolmend.rules.source import RuleError


@click.group(commands=[serve, run, addon, transparent, replay, report, scopes])
@click.version_option(package_name="toolmend")
def main() -> None:
    """Make tool calling work between any LLM client and any model."""


@main.command()
def demo() -> None:
    """Show the repairs on a stand-in model behind the real proxy. Needs no key and no network."""
    from toolmend.cli.demo import run_demo

    run_demo()


@main.command()
@click.argument("folder", required=False, type=FOLDER)
def check(folder: Path | None) -> None:
    """Validate the rule files in FOLDER with the shipped ones, and run every dialect's examples."""
    try:
        book = Mender(folder).book
        errors = failing_examples(book)
    except RuleError as error:
        errors = [error]
    for each in errors:
        click.echo(printable(str(each)), err=True)
    if errors:
        raise SystemExit(1)
    examples = sum(len(dialect.examples) for dialect in book.dialects.values())
    click.echo(f"ok: {len(book.providers)} providers, {len(book.dialects)} dialects, {examples} examples")


@main.command()
@click.argument("file", type=click.File("rb"), default="-")
@click.option("--tools", metavar="FILE", help="JSON with the declared tools: a list of them, or a whole request.")
@rule_options
@click.option("--model", default="", help="The model's name, for rules that depend on it.")
@click.option("--cut-off", is_flag=True, help="The reply was stopped by its token limit.")
def explain(
    file: IO[bytes], tools: str | None, rules: Path | None, provider: str | None, model: str, cut_off: bool
) -> None:
    """Show which spans of a reply's text become calls, by which rule, and why others do not.

    The text comes from FILE or standard input.
    """
    try:
        lines = explain_reply(load_mender(rules, provider), file.read(), tools, model=model, cut_off=cut_off)
    except ValueError as error:
        raise BadInput(printable(str(error))) from None
    click.echo("\n".join(lines))
